/* Exact signs and correctly rounded crossings, for points of three finite floats. Each is tried in
 * double precision first. The floating-point mode must be the default one. */
#ifndef PAL_GEOMETRY_ORIENTATION_H
#define PAL_GEOMETRY_ORIENTATION_H

#include <stdbool.h>

static inline bool pal_same_point(const float *p, const float *q)
{
    return p[0] == q[0] && p[1] == q[1] && p[2] == q[2];
}

/* -1, 0 or 1: whether p comes before or after q in x, then y, then z. Along any line, that is the
 * order of its points. */
static inline int pal_compare_points(const float *p, const float *q)
{
    const int k = p[0] != q[0] ? 0 : p[1] != q[1] ? 1 : 2;
    return (p[k] > q[k]) - (p[k] < q[k]);
}

/* 1 if a, b, c run anticlockwise as seen from far up the axis, -1 if clockwise, 0 if in line. */
int pal_turn(const float *a, const float *b, const float *c, int axis);

/* 1 if they run anticlockwise as seen from p, -1 if clockwise, 0 if all four are in one plane. */
int pal_side(const float *a, const float *b, const float *c, const float *p);

/* (b - a) x (c - a) . (p - a), whose sign that is, to within 2^-50 of itself. */
double pal_volume(const float *a, const float *b, const float *c, const float *p);

/* The sign of (b - a) x (q - p) . way. */
int pal_side_of_way(const float *a, const float *b, const float *p, const float *q,
                    const float *way);

/* The point between p and q where pal_turn(a, b, point, axis) is 0. They must turn opposite ways.
 */
void pal_cross_line(const float *a, const float *b, int axis, const float *p, const float *q,
                    float point[3]);

/* The point between p and q where pal_side(a, b, c, point) is 0. They must be on opposite sides. */
void pal_cross_plane(const float *a, const float *b, const float *c, const float *p, const float *q,
                     float point[3]);

#endif
