/* What plots and slices share: a white page with a title and two labelled axes. */
#ifndef PAL_IO_CHART_H
#define PAL_IO_CHART_H

#include "io/picture/axis.h"
#include "io/picture/font.h"

enum {
    PAL_TITLE_INK = 0x1c2128,
    PAL_TEXT_INK = 0x3d444d,
    PAL_AXIS_INK = 0x8b949e,
    PAL_GRID_INK = 0xe6e9ed
};

typedef struct pal_chart {
    pal_canvas canvas;
    double em;                       /* pixels: the height of a capital, and the layout's unit */
    double left, top, right, bottom; /* of the area that the data are in */
    pal_axis x, y;
} pal_chart;

/* Checks and clears the picture, and calls `draw`, which has yet to set the area and the axes. */
palpa_status pal_draw_chart(palpa_picture picture, void (*draw)(pal_chart *plot, const void *data),
                            const void *data, palpa_error *error);

pal_text_style pal_chart_style(const pal_chart *plot, double anchor, double room);

double pal_widest_label(const pal_chart *plot, const pal_axis *axis);

void pal_draw_text(pal_chart *plot, const char *text, pal_point at, pal_text_style style);

/* Through the middle of pixels, so that it is sharp. */
void pal_draw_rule(pal_chart *plot, pal_point from, pal_point to, uint32_t colour);

void pal_draw_axes(pal_chart *plot, const char *x_label, const char *y_label);

void pal_draw_title(pal_chart *plot, const char *title, double left, double right);

#endif
