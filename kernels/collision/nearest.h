/* The triangle nearest to a point. */
#ifndef PAL_COLLISION_NEAREST_H
#define PAL_COLLISION_NEAREST_H

#include "collision/depth.h"
#include "collision/oriented.h"
#include "collision/search.h"

/* The gap along one axis, less 16 roundings of the span from the point to the box's far side.
 * The offset that point_to_triangle() finds is off by fewer than 10 of those, so it is never
 * shorter than this for a triangle in the box. */
static inline float8 squared_gaps(__global const pal_node *node, int axis, float p)
{
    const float8 below = load_row(node->min[axis]) - p, above = p - load_row(node->max[axis]);
    const float8 gap = GREATER(below, above) + 0x1p-20f * LESSER(below, above);
    const float8 outside = GREATER(gap, (float8)0.0f);
    return outside * outside;
}

static inline float8 squared_bounds(__global const pal_node *node, float3 p)
{
    return squared_gaps(node, 0, p.x) + squared_gaps(node, 1, p.y) + squared_gaps(node, 2, p.z);
}

INLINED float8 bounds_in(tree t, __global const pal_oriented_node *boxes, uint node, float3 p)
{
    return boxes ? oriented_bounds(boxes + node, p) : squared_bounds(t.nodes + node, p);
}

/* The score is the squared distance, and those above `limit`, which is finite, do not count. If
 * `any_will_do`, the first leaf with one that counts ends the search. Goes by the tree's own boxes
 * if `boxes` is 0. */
INLINED best find_nearest_within(tree t, __global const pal_oriented_node *boxes, float3 p,
                                 float limit, bool any_will_do)
{
    best found = none_yet(limit);
    uint8 above[PAL_MAX_LEVELS];
    search s = start_search(bounds_in(t, boxes, 0, p));
    for (uint child; (child = next_child(&s, above, max(found.score, as_uint(LEAST_SQUARED))));) {
        if (child < t.shape.first_leaf) {
            enter_node(&s, above, child, bounds_in(t, boxes, child, p));
            continue;
        }
        for (uint k = 0; k < PAL_WIDTH; k += LANES) {
            const uint slot = first_slot(t, child) + k;
            found = keep_best(found, t, slot,
                              squared_to_triangle(spread3(p.x, p.y, p.z), load_slots(t, slot)));
        }
        if (any_will_do && found.name != NO_TRIANGLE)
            return found;
    }
    return found;
}

static inline best find_nearest(tree t, __global const pal_oriented_node *boxes, float3 p)
{
    return find_nearest_within(t, boxes, p, FLT_MAX, false);
}

#endif
