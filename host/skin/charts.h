/* Cutting a surface into flat charts, and packing them. */
#ifndef PAL_SKIN_CHARTS_H
#define PAL_SKIN_CHARTS_H

#include "skin/skin.h"

/* No length on a chart is longer or shorter than on the surface by more than this factor. */
#define PAL_MOST_STRETCH 1.35

typedef struct pal_flat {
    double x, y;
} pal_flat;

typedef struct pal_charts {
    uint32_t count;
    uint32_t *of;      /* for each triangle */
    pal_flat *corners; /* m; three for each triangle */
} pal_charts;

static inline pal_flat pal_flat_sub(pal_flat a, pal_flat b)
{
    return (pal_flat){a.x - b.x, a.y - b.y};
}

static inline double pal_flat_cross(pal_flat a, pal_flat b)
{
    return a.x * b.y - a.y * b.x;
}

/* The weights of a triangle's corners that give a point. It must have an area. */
static inline void pal_flat_weights(const pal_flat corners[3], pal_flat point, double weights[3])
{
    const pal_flat a = pal_flat_sub(corners[1], corners[0]),
                   b = pal_flat_sub(corners[2], corners[0]);
    const pal_flat to = pal_flat_sub(point, corners[0]);
    weights[1] = pal_flat_cross(to, b) / pal_flat_cross(a, b);
    weights[2] = pal_flat_cross(a, to) / pal_flat_cross(a, b);
    weights[0] = 1 - weights[1] - weights[2];
}

/* The square of the distance from a point to a triangle; 0 within it. */
double pal_flat_gap(const pal_flat corners[3], pal_flat point);

/* The cells, of a grid `across` wide, whose centres are within `margin` of a triangle's box: from
 * span[0] up to span[1] in x, and from span[2] up to span[3] in y. Lengths are in cells. */
void pal_flat_span(const pal_flat corners[3], double margin, uint32_t across, uint32_t span[4]);

/* Where corner k of a triangle lies if it keeps its shape, with the next two at a and b. */
pal_flat pal_unfold(const palpa_mesh *surface, size_t t, size_t k, pal_flat a, pal_flat b);

/* Fills the arrays of `charts`. `texel` (m) is about how large those will be. */
palpa_status pal_grow_charts(const pal_skin_work *work, double texel, pal_charts *charts);

#endif
