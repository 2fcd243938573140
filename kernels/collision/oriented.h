/* Distances to the turned boxes of oriented_layout.h.
 *
 * A bound only ever skips work, so its last bits may differ between devices, and it may use fused
 * arithmetic. It and point_to_triangle() are together off by fewer than 64 roundings of the
 * distance plus the size of what is bounded. ROOM_FOR_ROUNDING is twice that: boxes are padded by
 * so much of their size, and a bound must exceed a distance by so much of it. */
#ifndef PAL_COLLISION_ORIENTED_H
#define PAL_COLLISION_ORIENTED_H

#include "collision/oriented_layout.h"
#include "collision/tree.h"

#define ROOM_FOR_ROUNDING 0x1p-17f

typedef struct oriented_box {
    vec3 origin, axis[3], low, high;
} oriented_box;

/* From a macro that gives the lanes of one row. */
#define VECTOR_FROM(ROW, first) make3(ROW(first), ROW((first) + 1), ROW((first) + 2))
#define BOX_FROM(ROW)                                                                              \
    (oriented_box)                                                                                 \
    {                                                                                              \
        VECTOR_FROM(ROW, PAL_ORIGIN_ROW),                                                          \
            {VECTOR_FROM(ROW, PAL_AXIS_ROW), VECTOR_FROM(ROW, PAL_AXIS_ROW + 3),                   \
             VECTOR_FROM(ROW, PAL_AXIS_ROW + 6)},                                                  \
            VECTOR_FROM(ROW, PAL_LOW_ROW), VECTOR_FROM(ROW, PAL_HIGH_ROW)                          \
    }

/* The node's children from place `first` on, one in each lane. */
INLINED oriented_box load_boxes(__global const pal_oriented_node *node, uint first)
{
#define ROW_OF_CHILDREN(row) LOAD_LANES(node->rows[row] + first)
    return BOX_FROM(ROW_OF_CHILDREN);
}

/* One child's box, the same in every lane. */
INLINED oriented_box spread_box(__global const pal_oriented_node *nodes, uint child)
{
    __global const pal_oriented_node *node = nodes + parent_of(child);
    const size_t place = (child - 1) % PAL_WIDTH;
#define ROW_OF_ONE(row) (real)(node->rows[row][place])
    return BOX_FROM(ROW_OF_ONE);
}

/* a b + c, rounded once or twice as suits the device. */
INLINED real fused(real a, real b, real c)
{
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

INLINED real fused_dot(vec3 a, vec3 b)
{
    return fused(a.x, b.x, fused(a.y, b.y, a.z * b.z));
}

INLINED real sum_of_sizes(vec3 a)
{
    return magnitude(a.x) + magnitude(a.y) + magnitude(a.z);
}

INLINED vec3 to_axes(const vec3 axis[3], vec3 a)
{
    return make3(fused_dot(axis[0], a), fused_dot(axis[1], a), fused_dot(axis[2], a));
}

INLINED vec3 from_axes(const vec3 axis[3], vec3 a)
{
    return make3(fused_dot(make3(axis[0].x, axis[1].x, axis[2].x), a),
                 fused_dot(make3(axis[0].y, axis[1].y, axis[2].y), a),
                 fused_dot(make3(axis[0].z, axis[1].z, axis[2].z), a));
}

/* From the box's nearest point to p, along its axes. */
INLINED vec3 gap_to_box(const oriented_box *box, vec3 p)
{
    const vec3 at = to_axes(box->axis, sub3(p, box->origin));
    return sub3(at, lesser3(greater3(at, box->low), box->high));
}

/* Never more than the squared distance that is found for a triangle in the box. */
INLINED real squared_to_box(const oriented_box *box, vec3 p)
{
    const vec3 gap = gap_to_box(box, p);
    return fused_dot(gap, gap) * (1.0f - 2.0f * ROOM_FOR_ROUNDING);
}

/* Gathers a number for each of a node's children, LANES at a time. */
typedef union child_row {
    float8 all;
    real parts[(PAL_WIDTH + LANES - 1) / LANES];
} child_row;

INLINED float8 oriented_bounds(__global const pal_oriented_node *node, float3 p)
{
    child_row bounds;
#pragma unroll
    for (uint k = 0; k < PAL_WIDTH; k += LANES) {
        const oriented_box box = load_boxes(node, k);
        bounds.parts[k / LANES] = squared_to_box(&box, spread3(p.x, p.y, p.z));
    }
    return bounds.all;
}

#endif
