/* Points and triangles in a plane. */
#ifndef PAL_SKIN_FLAT_H
#define PAL_SKIN_FLAT_H

typedef struct pal_flat {
    double x, y;
} pal_flat;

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

/* The square of the distance from a point to the line between two others. */
static inline double pal_flat_gap(pal_flat from, pal_flat to, pal_flat point)
{
    const pal_flat edge = pal_flat_sub(to, from), way = pal_flat_sub(point, from);
    const double along = edge.x * way.x + edge.y * way.y, whole = edge.x * edge.x + edge.y * edge.y;
    const double t = along <= 0 ? 0 : along >= whole ? 1 : along / whole;
    const double x = way.x - t * edge.x, y = way.y - t * edge.y;
    return x * x + y * y;
}

/* Positive if the point is to the left of the way from one to the other. */
static inline double pal_flat_side(pal_flat from, pal_flat to, pal_flat point)
{
    return pal_flat_cross(pal_flat_sub(to, from), pal_flat_sub(point, from));
}

#endif
