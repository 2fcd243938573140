/* Whether a turned box may meet others, or triangles. A missing box meets nothing. */
#ifndef PAL_DEPTH_BOX_TESTS_H
#define PAL_DEPTH_BOX_TESTS_H

#include "collision/branches.h"

/* The widest gap across one edge of a box and each edge of another. `next` and `last` are the
 * first's other two axes, and `way` leads between the centres; all in the second's axes. */
INLINED real gap_across_edges(vec3 own, vec3 next, vec3 last, real next_half, real last_half,
                              vec3 way, vec3 halves)
{
    const vec3 size = magnitude3(own);
    const vec3 reach = make3(fused(halves.y, size.z, halves.z * size.y),
                             fused(halves.z, size.x, halves.x * size.z),
                             fused(halves.x, size.y, halves.y * size.x));
    return most_of(sub3(sub3(magnitude3(cross3(way, own)), reach),
                        along3(scale3(magnitude3(last), next_half), magnitude3(next), last_half)));
}

INLINED mask boxes_may_meet(const oriented_box *a, const oriented_box *b, float slack)
{
    const vec3 between = sub3(b->center, a->center), way = to_axes(b->axis, between);
    const vec3 x = to_axes(b->axis, a->axis[0]), y = to_axes(b->axis, a->axis[1]),
               z = to_axes(b->axis, a->axis[2]);
    const vec3 rows[3] = {magnitude3(x), magnitude3(y), magnitude3(z)}, h = a->halves;
    const vec3 from_a =
        sub3(magnitude3(to_axes(a->axis, between)), add3(h, to_axes(rows, b->halves)));
    const vec3 from_b = sub3(magnitude3(way), add3(b->halves, from_axes(rows, h)));
    const vec3 from_edges = make3(gap_across_edges(x, y, z, h.y, h.z, way, b->halves),
                                  gap_across_edges(y, z, x, h.z, h.x, way, b->halves), (real)0.0f);
    return (most_of(greater3(greater3(from_a, from_b), from_edges)) <= slack) &
           (b->halves.x >= 0.0f);
}

INLINED mask triangles_may_meet(const oriented_box *box, triangle f, float slack)
{
    const extent e = extent_of(triangle_to_axes(box->axis, shift_triangle(f, box->center)));
    return most_of(sub3(greater3(e.low, negated(e.high)), box->halves)) <= slack;
}

#endif
