#include <math.h>

#include "io/picture/chart.h"
#include "palpa/picture_file.h"
#include "runtime/error.h"

enum {
    LEGEND_ROWS = 3
};

static const uint32_t palette[] = {0x1f6fc4, 0xe8710a, 0x1a9a5c, 0xcf2f4a, 0x8355c7,
                                   0x13a5b8, 0xb8960c, 0xd65fb0, 0x7a5236, 0x59636e};

/* Traces a line from point to point. */
typedef struct tracer {
    pal_chart *plot;
    pal_point at;
    bool dashed;
    double travelled; /* pixels since the last dash began */
} tracer;

palpa_plot_def palpa_default_plot_def(void)
{
    return (palpa_plot_def){.size = sizeof(palpa_plot_def)};
}

static palpa_status check_series(const palpa_series *series, size_t index, palpa_error *error)
{
    if (series->count && !(series->x && series->y))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "plot: series %zu has %zu points, but its x or y is NULL", index,
                        series->count);
    for (size_t i = 0; i < series->count; i++)
        if (!isfinite(series->x[i]) || !isfinite(series->y[i]))
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                            "plot: point %zu of series %zu is NaN or infinite", i, index);
    return PALPA_OK;
}

static palpa_status check_def(const palpa_plot_def *def, palpa_error *error)
{
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_plot_def()"));
    if (def->series_count && !def->series)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "plot: series_count is %zu, but series is NULL", def->series_count);
    for (size_t s = 0; s < def->series_count; s++)
        PAL_TRY(check_series(&def->series[s], s, error));
    return PALPA_OK;
}

/* The box of all points, or the unit square if there are none. */
static void measure(const palpa_plot_def *def, pal_point *low, pal_point *high)
{
    *low = (pal_point){INFINITY, INFINITY};
    *high = (pal_point){-INFINITY, -INFINITY};
    for (size_t s = 0; s < def->series_count; s++)
        for (size_t i = 0; i < def->series[s].count; i++) {
            const double x = def->series[s].x[i], y = def->series[s].y[i];
            *low = (pal_point){fmin(low->x, x), fmin(low->y, y)};
            *high = (pal_point){fmax(high->x, x), fmax(high->y, y)};
        }
    if (low->x > high->x) {
        *low = (pal_point){0, 0};
        *high = (pal_point){1, 1};
    }
}

static pal_point locate(const pal_chart *plot, const palpa_series *series, size_t i)
{
    return (pal_point){
        plot->left + pal_place_value(&plot->x, series->x[i]) * (plot->right - plot->left),
        plot->bottom + pal_place_value(&plot->y, series->y[i]) * (plot->top - plot->bottom)};
}

static void trace_to(tracer *line, pal_point to)
{
    const double width = fmax(0.2 * line->plot->em, 1.5), dash = 3 * width, period = 7 * width;
    const pal_point from = line->at, way = {to.x - from.x, to.y - from.y};
    const double length = hypot(way.x, way.y);
    line->at = to;
    if (!line->dashed || length == 0) {
        if (line->travelled <= dash)
            pal_trace_line(&line->plot->canvas, from, to, width);
        return;
    }
    for (int i = 0; i * period - line->travelled < length; i++) {
        const double start = i * period - line->travelled;
        const double a = fmax(start / length, 0), b = fmin((start + dash) / length, 1);
        if (a <= b)
            pal_trace_line(&line->plot->canvas, (pal_point){from.x + a * way.x, from.y + a * way.y},
                           (pal_point){from.x + b * way.x, from.y + b * way.y}, width);
    }
    line->travelled = fmod(line->travelled + length, period);
}

/* Points that crowd within half a pixel across are drawn as their highest, lowest and last. */
static void trace_series(pal_chart *plot, const palpa_series *series, bool dashed)
{
    tracer line = {plot, locate(plot, series, 0), dashed, 0};
    const pal_point start = line.at;
    double extent = 0;
    for (size_t i = 0; i < series->count;) {
        const pal_point first = locate(plot, series, i++);
        pal_point highest = first, lowest = first, last = first;
        for (; i < series->count && fabs(locate(plot, series, i).x - first.x) < 0.5; i++) {
            last = locate(plot, series, i);
            highest = last.y < highest.y ? last : highest;
            lowest = last.y > lowest.y ? last : lowest;
        }
        trace_to(&line, first);
        trace_to(&line, last.y < first.y ? lowest : highest);
        trace_to(&line, last.y < first.y ? highest : lowest);
        trace_to(&line, last);
        extent = fmax(extent, fabs(last.x - start.x) + fabs(highest.y - start.y) +
                                  fabs(lowest.y - start.y));
    }
    if (extent < 1)
        pal_trace_line(&plot->canvas, start, start, 0.6 * plot->em);
}

static bool coincide(const palpa_series *a, const palpa_series *b, const pal_axis *y)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->x[i] != b->x[i] ||
            fabs(pal_place_value(y, a->y[i]) - pal_place_value(y, b->y[i])) > 0.004)
            return false;
    return true;
}

/* A line is dashed if its colour is in use, or if it would hide another, as the force on a body
 * would hide the reaction to it. */
static bool is_dashed(const pal_chart *plot, const palpa_plot_def *def, size_t index)
{
    if (index >= PAL_LENGTH(palette))
        return true;
    for (size_t s = 0; s < index; s++)
        if (coincide(&def->series[s], &def->series[index], &plot->y))
            return true;
    return false;
}

static void draw_lines(pal_chart *plot, const palpa_plot_def *def)
{
    for (size_t s = 0; s < def->series_count; s++)
        if (def->series[s].count) {
            trace_series(plot, &def->series[s], is_dashed(plot, def, s));
            pal_ink(&plot->canvas, palette[s % PAL_LENGTH(palette)]);
        }
}

/* Lists the named series in rows from the baseline `y`, and returns the rows' height. Those
 * for which there is no room are counted at the end. */
static double draw_legend(pal_chart *plot, const palpa_plot_def *def, double y)
{
    const double em = plot->em, key = 3 * em, row_height = 2 * em, room_for_rest = 9 * em;
    const pal_text_style style = pal_chart_style(plot, 0, (plot->right - plot->left) / 2);
    double x = plot->left;
    size_t row = 0, shown = 0, rest = 0;
    for (size_t s = 0; s < def->series_count; s++) {
        const char *name = def->series[s].name;
        if (!name)
            continue;
        const double width = key + pal_text_width(name, style);
        if (row + 1 < LEGEND_ROWS && x + width > plot->right) {
            x = plot->left;
            row++;
        }
        if (rest || (row + 1 == LEGEND_ROWS && x + width + room_for_rest > plot->right)) {
            rest++;
            continue;
        }
        const double baseline = y + (double)row * row_height;
        tracer line = {plot, {x, baseline - 0.4 * em}, is_dashed(plot, def, s), 0};
        trace_to(&line, (pal_point){x + key - em, line.at.y});
        pal_ink(&plot->canvas, palette[s % PAL_LENGTH(palette)]);
        pal_draw_text(plot, name, (pal_point){x + key, baseline}, style);
        x += width + 2 * em;
        shown++;
    }
    if (rest) {
        char note[40];
        snprintf(note, sizeof note, "+%zu more", rest);
        pal_draw_text(plot, note, (pal_point){x, y + (double)row * row_height}, style);
    }
    return shown ? (double)(row + 1) * row_height : 0;
}

/* Sets the axes and three sides of the area. The margins depend on the labels, and the number
 * of labels across on the margins. */
static void fit_axes(pal_chart *plot, const palpa_plot_def *def)
{
    const double em = plot->em, width = (double)plot->canvas.picture.width;
    const double height = (double)plot->canvas.picture.height;
    pal_point low, high;
    measure(def, &low, &high);
    plot->y = pal_fit_axis(low.y, high.y, fmin((height - 15 * em) / (4 * em), 9), true);
    plot->bottom = round(height - (def->x_label ? 6 : 3.5) * em);
    plot->left = round((def->y_label ? 5 : 2.5) * em + pal_widest_label(plot, &plot->y));
    plot->x = pal_fit_axis(low.x, high.x, 12, false);
    const double label = pal_widest_label(plot, &plot->x);
    plot->left = fmax(plot->left, round(label / 2 + em));
    plot->right = round(width - fmax(3 * em, label / 2 + em));
    plot->x =
        pal_fit_axis(low.x, high.x, fmin((plot->right - plot->left) / (label + 3 * em), 12), false);
}

static void draw_chart(pal_chart *plot, const void *data)
{
    const palpa_plot_def *def = data;
    fit_axes(plot, def);
    const double legend = (def->title ? 5.5 : 2.5) * plot->em;
    plot->top = round(legend + draw_legend(plot, def, legend) - 0.4 * plot->em);
    pal_draw_title(plot, def->title, plot->left, plot->right);
    pal_draw_axes(plot, def->x_label, def->y_label);
    draw_lines(plot, def);
}

palpa_status palpa_draw_plot(const palpa_plot_def *def, palpa_picture picture, palpa_error *error)
{
    PAL_TRY(check_def(def, error));
    return pal_draw_chart(picture, draw_chart, def, error);
}
