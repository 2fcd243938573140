/* How near a point is to a triangle, and the record of that. Compiles as C too. */
#ifndef PAL_COLLISION_DEPTH_H
#define PAL_COLLISION_DEPTH_H

#include "collision/depth_layout.h"
#include "collision/triangle.h"
#include "common/closest.h"

/* Squared distances below this count as zero, since devices differ on denormals. */
#define LEAST_SQUARED 0x1p-100f

INLINED real squared_to_triangle(vec3 p, triangle f)
{
    return flush(point_to_triangle(p, f.a, f.b, f.c).squared, LEAST_SQUARED);
}

static inline void store_first(GLOBAL float *to, vec3 a)
{
    const lane_array x = {a.x}, y = {a.y}, z = {a.z};
    to[0] = x.lane[0];
    to[1] = y.lane[0];
    to[2] = z.lane[0];
}

/* Never -0, which Mesa gives for 0 - 0. */
static inline float gap_of(real depth)
{
    const lane_array gap = {flush(-depth, 0x1p-100f)};
    return gap.lane[0];
}

/* For a point inside a solid, the same in every lane, and the triangle that is nearest to it. */
static inline void write_depth(GLOBAL pal_depth *to, vec3 point, uint name,
                               GLOBAL const uint *corners, GLOBAL const float *vertices)
{
    const vec3 a = spread_point(vertices + 3 * (size_t)corners[0]);
    const vec3 b = spread_point(vertices + 3 * (size_t)corners[1]);
    const vec3 c = spread_point(vertices + 3 * (size_t)corners[2]);
    const closest near = point_to_triangle(point, a, b, c);
    const vec3 ab = sub3(b, a), ac = sub3(c, a);
    const real depth = root(flush(near.squared, LEAST_SQUARED));
    /* The direction of an offset that is as short as its rounding means nothing. */
    const mask touching = depth <= 0x1p-19f * greater(largest3(ab), largest3(ac));
    vec3 normal = sub3(zero3(), near.offset);
    if (any_lane(touching))
        normal = cross3(direction3(ab), direction3(ac));
    const vec3 weights = make3(greater(1.0f - near.s - near.t, (real)0.0f), near.s, near.t);
    to->triangle = name;
    for (int k = 0; k < 3; k++)
        to->vertices[k] = corners[k];
    store_first(to->weights, flush3(weights, 0x1p-60f));
    store_first(to->points, flush3(point, 0x1p-100f));
    store_first(to->points + 3, flush3(add3(a, along3(scale3(ab, near.s), ac, near.t)), 0x1p-100f));
    store_first(to->normal, flush3(direction3(normal), 0x1p-60f));
    to->gap = gap_of(depth);
}

#endif
