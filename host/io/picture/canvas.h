/* Anti-aliased strokes. They are first traced into a stencil and then inked together, so that
 * joints and crossings are no darker than the rest. */
#ifndef PAL_IO_CANVAS_H
#define PAL_IO_CANVAS_H

#include "palpa/render.h"

/* In pixels, from the top left corner of the picture. */
typedef struct pal_point {
    double x, y;
} pal_point;

typedef struct pal_canvas {
    palpa_picture picture;
    uint8_t *stencil;             /* how much of each pixel is covered; starts as zeros */
    int left, top, right, bottom; /* hold all of the stencil that is not zero */
} pal_canvas;

/* A line with round ends, or a dot if they coincide. It may reach outside the picture. */
void pal_trace_line(pal_canvas *canvas, pal_point from, pal_point to, double width);

void pal_trace_ring(pal_canvas *canvas, pal_point middle, double radius, double width);

/* Paints what has been traced in a colour, 0xRRGGBB, and clears the stencil. */
void pal_ink(pal_canvas *canvas, uint32_t colour);

#endif
