#include "io/picture/chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/picture.h"

pal_text_style pal_chart_style(const pal_chart *plot, double anchor, double room)
{
    return (pal_text_style){.size = plot->em, .weight = 0.115, .room = room, .anchor = anchor};
}

double pal_widest_label(const pal_chart *plot, const pal_axis *axis)
{
    const pal_text_style style = pal_chart_style(plot, 0, INFINITY);
    return fmax(pal_text_width(pal_label_tick(axis, axis->first).text, style),
                pal_text_width(pal_label_tick(axis, axis->last).text, style));
}

void pal_draw_text(pal_chart *plot, const char *text, pal_point at, pal_text_style style)
{
    pal_trace_text(&plot->canvas, text, at, style);
    pal_ink(&plot->canvas, PAL_TEXT_INK);
}

void pal_draw_rule(pal_chart *plot, pal_point from, pal_point to, uint32_t colour)
{
    const double width = fmax(round(plot->em / 14), 1), middle = fmod(width, 2) / 2;
    pal_trace_line(&plot->canvas, (pal_point){floor(from.x) + middle, floor(from.y) + middle},
                   (pal_point){floor(to.x) + middle, floor(to.y) + middle}, width);
    pal_ink(&plot->canvas, colour);
}

void pal_draw_axes(pal_chart *plot, const char *x_label, const char *y_label)
{
    const double em = plot->em, width = plot->right - plot->left, height = plot->bottom - plot->top;
    for (long long tick = plot->x.first; tick <= plot->x.last; tick++) {
        const double x = plot->left + pal_place_tick(&plot->x, tick) * width;
        const pal_point foot = {x, plot->bottom};
        pal_draw_rule(plot, (pal_point){x, plot->top}, foot, PAL_GRID_INK);
        pal_draw_rule(plot, foot, (pal_point){x, plot->bottom + 0.4 * em}, PAL_AXIS_INK);
        pal_draw_text(plot, pal_label_tick(&plot->x, tick).text,
                      (pal_point){x, plot->bottom + 2 * em}, pal_chart_style(plot, 0.5, INFINITY));
    }
    for (long long tick = plot->y.first; tick <= plot->y.last; tick++) {
        const double y = plot->bottom - pal_place_tick(&plot->y, tick) * height;
        const pal_point foot = {plot->left, y};
        pal_draw_rule(plot, foot, (pal_point){plot->right, y},
                      tick == 0 ? PAL_AXIS_INK : PAL_GRID_INK);
        pal_draw_rule(plot, foot, (pal_point){plot->left - 0.4 * em, y}, PAL_AXIS_INK);
        pal_draw_text(plot, pal_label_tick(&plot->y, tick).text,
                      (pal_point){plot->left - em, y + em / 2}, pal_chart_style(plot, 1, INFINITY));
    }
    const pal_point corner = {plot->left, plot->bottom};
    pal_draw_rule(plot, corner, (pal_point){plot->left, plot->top}, PAL_AXIS_INK);
    pal_draw_rule(plot, corner, (pal_point){plot->right, plot->bottom}, PAL_AXIS_INK);

    pal_draw_text(plot, x_label, (pal_point){plot->left + width / 2, plot->bottom + 4.3 * em},
                  pal_chart_style(plot, 0.5, width));
    pal_text_style upward = pal_chart_style(plot, 0.5, height);
    upward.upward = true;
    const double x = plot->left - pal_widest_label(plot, &plot->y) - 2.5 * em;
    pal_draw_text(plot, y_label, (pal_point){x, plot->top + height / 2}, upward);
}

void pal_draw_title(pal_chart *plot, const char *title, double left, double right)
{
    const pal_text_style style = {.size = 1.4 * plot->em, .weight = 0.135, .room = right - left};
    pal_trace_text(&plot->canvas, title, (pal_point){left, 3 * plot->em}, style);
    pal_ink(&plot->canvas, PAL_TITLE_INK);
}

palpa_status pal_draw_chart(palpa_picture picture, void (*draw)(pal_chart *plot, const void *data),
                            const void *data, palpa_error *error)
{
    PAL_TRY(pal_check_picture(picture, 320, 240, error));
    pal_chart plot = {
        .canvas = {.picture = picture, .stencil = calloc(picture.width, picture.height)},
        .em = fmax(round(fmin((double)picture.width / 72, (double)picture.height / 50)), 7)};
    if (!plot.canvas.stencil)
        return PAL_NO_MEMORY(error);
    memset(picture.pixels, 255, 3 * picture.width * picture.height);
    draw(&plot, data);
    free(plot.canvas.stencil);
    return PALPA_OK;
}
