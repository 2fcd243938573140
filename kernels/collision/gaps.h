/* Lower bounds on the distances between turned boxes and triangles. Each tries a few planes, and is
 * negative if none parts the two. The boxes' padding covers the rounding of their own sizes. */
#ifndef PAL_COLLISION_GAPS_H
#define PAL_COLLISION_GAPS_H

#include "collision/oriented.h"
#include "collision/walk.h"
#include "common/closest.h"

/* 32 roundings. Of the other lengths that go into a bound, this covers its own error, axes that are
 * not quite orthonormal, and how far a measured distance may fall short. */
#define SLACK 0x1p-19f

INLINED real least_of(vec3 a)
{
    return lesser(lesser(a.x, a.y), a.z);
}

INLINED real most_of(vec3 a)
{
    return greater(greater(a.x, a.y), a.z);
}

/* More than the distance of any point of f from the origin. */
INLINED real reach_of(triangle f)
{
    return sum_of_sizes(greater3(highest_corner(f), negated(lowest_corner(f))));
}

INLINED vec3 normal_of(triangle f)
{
    return direction_of(cross3(sub3(f.b, f.a), sub3(f.c, f.a)));
}

INLINED bool is_long(const oriented_box *b)
{
    return lane_bits(b->halves.x > 8.0f * b->halves.y) != 0;
}

/* Across an edge and the first axis. Only this parts two long things that lie askew. */
INLINED vec3 across_both(vec3 edge)
{
    return make3((real)0.0f, edge.z, -edge.y);
}

/* Along a way of any length. All is in the axes of `a`: b's centre, its axes, and the way. */
INLINED real boxes_apart(const oriented_box *a, const oriented_box *b, vec3 center,
                         const vec3 axis[3], vec3 way)
{
    return inverse_length(way) *
           (magnitude(fused_dot(way, center)) - fused_dot(magnitude3(way), a->halves) -
            fused_dot(magnitude3(to_axes(axis, way)), b->halves));
}

/* Tries the boxes' normals, and the way to the first from the second's point that is nearest to
 * its centre. */
INLINED real gap_between_boxes(const oriented_box *a, const oriented_box *b)
{
    const vec3 between = sub3(b->center, a->center);
    const vec3 in_a = to_axes(a->axis, between), in_b = to_axes(b->axis, between);
    const vec3 turned[3] = {to_axes(a->axis, b->axis[0]), to_axes(a->axis, b->axis[1]),
                            to_axes(a->axis, b->axis[2])};
    const vec3 normal_in_b = make3(turned[0].z, turned[1].z, turned[2].z);
    const real across_a =
        magnitude(in_a.z) - a->halves.z - fused_dot(magnitude3(normal_in_b), b->halves);
    const real across_b =
        magnitude(in_b.z) - b->halves.z - fused_dot(magnitude3(turned[2]), a->halves);

    const vec3 p = sub3(in_a, from_axes(turned, clamp_into(in_b, b->halves)));
    real gap = boxes_apart(a, b, in_a, turned, sub3(p, clamp_into(p, a->halves)));
    if (is_long(a))
        gap = greater(boxes_apart(a, b, in_a, turned, across_both(turned[0])), gap);
    return greater(gap, greater(across_a, across_b)) - SLACK * sum_of_sizes(between);
}

INLINED real gap_to_halves(triangle f, vec3 halves, vec3 way)
{
    const vec3 heights = heights_of(f, way);
    return greater(least_of(heights), -most_of(heights)) - fused_dot(magnitude3(way), halves);
}

/* Tries the box's axes, the triangle's normal, and the way from it to the box's centre. */
INLINED real gap_from_triangle(triangle f, const oriented_box *b)
{
    f = triangle_to_axes(b->axis, shift_triangle(f, b->center));
    const vec3 beyond = sub3(greater3(lowest_corner(f), negated(highest_corner(f))), b->halves);
    const vec3 outside = greater3(beyond, zero3());
    const vec3 way = direction_of(point_to_triangle(zero3(), f.a, f.b, f.c).offset);
    real gap = greater(gap_to_halves(f, b->halves, way), gap_to_halves(f, b->halves, normal_of(f)));
    if (is_long(b)) {
        const vec3 ab = sub3(f.b, f.a), ac = sub3(f.c, f.a);
        const vec3 edge = pick3(sum_of_sizes(ab) > sum_of_sizes(ac), ab, ac);
        gap = greater(gap_to_halves(f, b->halves, direction_of(across_both(edge))), gap);
    }
    return greater(gap, device_sqrt(fused_dot(outside, outside))) - SLACK * reach_of(f);
}

/* Along a way of at most length 1, and before any slack. */
INLINED real gap_along(triangle f, triangle g, vec3 way)
{
    const vec3 first = heights_of(f, way), second = heights_of(g, way);
    return greater(least_of(first) - most_of(second), least_of(second) - most_of(first));
}

#endif
