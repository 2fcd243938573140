/* The axes along which two triangles can be parted. Compiles as C too.
 *
 * The translations at which two triangles meet are a convex solid, and the first 11 axes are the
 * normals of its faces. The rest serve where it is flat: for triangles in parallel planes, and for
 * those of no area. */
#ifndef PAL_DEPTH_AXES_H
#define PAL_DEPTH_AXES_H

#include "collision/triangle.h"

enum {
    FIRST_FACE_AXIS,
    SECOND_FACE_AXIS,
    EDGE_AXES, /* 3 i + j from here, for edge i of the first and j of the second */
    IN_PLANE_AXES = EDGE_AXES + 9, /* across each edge, within the larger triangle's plane */
    UPRIGHT_AXES = IN_PLANE_AXES + 6,
    AXIS_COUNT = UPRIGHT_AXES + 3
};

/* Edge k runs from corner k to the next. */
typedef struct pair_edges {
    vec3 edges[6], normals[2];
} pair_edges;

INLINED pair_edges edges_of_pair(triangle f, triangle g)
{
    const vec3 ab = sub3(f.b, f.a), bc = sub3(f.c, f.b), pq = sub3(g.b, g.a), qr = sub3(g.c, g.b);
    const pair_edges e = {{ab, bc, sub3(f.a, f.c), pq, qr, sub3(g.a, g.c)},
                          {cross3(ab, bc), cross3(pq, qr)}};
    return e;
}

/* Of any length, and perhaps none. */
INLINED vec3 parting_axis(const pair_edges *e, uint k)
{
    if (k < EDGE_AXES)
        return e->normals[k];
    if (k < IN_PLANE_AXES)
        return cross3(e->edges[(k - EDGE_AXES) / 3], e->edges[3 + (k - EDGE_AXES) % 3]);
    if (k >= UPRIGHT_AXES)
        return spread3(k == UPRIGHT_AXES, k == UPRIGHT_AXES + 1, k == UPRIGHT_AXES + 2);
    const mask first = dot3(e->normals[0], e->normals[0]) > dot3(e->normals[1], e->normals[1]);
    return cross3(pick3(first, e->normals[0], e->normals[1]), e->edges[k - IN_PLANE_AXES]);
}

/* How far the second triangle is ahead of the first, and behind it, times the axis's length. Every
 * corner counts, so these hold however rounding has turned the axis. */
typedef struct axis_gaps {
    real ahead, behind;
} axis_gaps;

INLINED axis_gaps gaps_along(triangle f, triangle g, vec3 axis)
{
    const real a = dot3(axis, f.a), b = dot3(axis, f.b), c = dot3(axis, f.c);
    const real p = dot3(axis, g.a), q = dot3(axis, g.b), r = dot3(axis, g.c);
    const axis_gaps gaps = {lesser(lesser(p, q), r) - greater(greater(a, b), c),
                            lesser(lesser(a, b), c) - greater(greater(p, q), r)};
    return gaps;
}

#endif
