/* Whether a solid holds a point that is clear of its surface. */
#ifndef PAL_DEPTH_HOLDING_H
#define PAL_DEPTH_HOLDING_H

#include "collision/ray.h"
#include "collision/walk.h"

static inline uint children_crossed(__global const pal_node *node, ray r)
{
    const uint8 bits = as_uint8(depth_bounds(node, r) < INFINITY) & ((uint8)1 << EIGHT_NUMBERS);
    return FOLD_8(EITHER, bits);
}

/* Triangles that the ray crosses from one side, less those from the other. Each counts times its
 * sign. */
static inline int count_crossed(tree t, __global const char *signs, ray r)
{
    int count = 0;
    for (walk w = {children_crossed(t.nodes, r), 0}; w.waiting;) {
        const uint child = take_child(&w);
        if (child < t.shape.first_leaf) {
            walk_into(&w, child, children_crossed(t.nodes + child, r));
            continue;
        }
        for (uint k = 0, first = first_slot(t, child); k < PAL_WIDTH; k += LANES) {
            const triangle f = from_origin(load_slots(t, first + k), r);
            const vec3 weights = corner_weights(f, r);
            const uint leaving = lane_bits(total_weight(weights) > 0.0f);
            uint hit =
                lane_bits(depth_of_hit(f, r, weights) < INFINITY) & filled_slots(t, first) >> k;
            for (; hit; hit ^= 1U << highest_bit(hit))
                count += signs[t.names[first + k + highest_bit(hit)]] *
                         (leaving >> highest_bit(hit) & 1U ? 1 : -1);
        }
    }
    return count;
}

/* The best of three rays, since one may pass through a small hole or along an edge. They go far
 * apart, and along nothing that a mesh is likely to have. */
static inline bool holds_point(tree t, __global const char *signs, float3 point)
{
    float3 way = (float3)(0.8191725f, -0.3710436f, -0.4597005f);
    uint votes = 0;
#pragma unroll 1
    for (uint k = 0; k < 2 || (k == 2 && votes == 1); k++, way = way.yzx)
        votes += count_crossed(t, signs, make_ray(point, way)) != 0;
    return votes >= 2;
}

#endif
