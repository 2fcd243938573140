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
    vec3 center, axis[3], halves;
} oriented_box;

/* Along some axes, from some origin. */
typedef struct extent {
    vec3 low, high;
} extent;

/* The lanes that differ, of a load of children or slots. */
#define SIBLING_LANES (LANES < PAL_WIDTH ? LANES : PAL_WIDTH)

/* From a macro that gives the lanes of one row. */
#define VECTOR_FROM(ROW, first) make3(ROW(first), ROW((first) + 1), ROW((first) + 2))
#define BOX_FROM(ROW)                                                                              \
    (oriented_box)                                                                                 \
    {                                                                                              \
        VECTOR_FROM(ROW, PAL_CENTER_ROW),                                                          \
            {VECTOR_FROM(ROW, PAL_AXIS_ROW), VECTOR_FROM(ROW, PAL_AXIS_ROW + 3),                   \
             VECTOR_FROM(ROW, PAL_AXIS_ROW + 6)},                                                  \
            VECTOR_FROM(ROW, PAL_HALF_ROW)                                                         \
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

/* The lowest number of a triangle in each child of a node, or in each slot of a leaf. */
INLINED __global const uint *names_of_children(tree t, __global const pal_oriented_node *nodes,
                                               uint part)
{
    return part < t.shape.first_leaf ? nodes[part].names : t.names + first_slot(t, part);
}

INLINED float lane_of(real a, uint k)
{
    const lane_array lanes = {a};
    return lanes.lane[k];
}

INLINED vec3 spread_lane(vec3 a, uint k)
{
    return spread3(lane_of(a.x, k), lane_of(a.y, k), lane_of(a.z, k));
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

INLINED vec3 negated(vec3 a)
{
    return make3(-a.x, -a.y, -a.z);
}

INLINED real sum_of_sizes(vec3 a)
{
    return magnitude(a.x) + magnitude(a.y) + magnitude(a.z);
}

/* Too small if `a` is next to nothing, and never too large. */
INLINED real inverse_length(vec3 a)
{
    return 1.0f / device_sqrt(fused_dot(a, a) + 0x1p-120f);
}

INLINED vec3 direction_of(vec3 a)
{
    return scale3(a, inverse_length(a));
}

INLINED vec3 padded(vec3 halves)
{
    const real pad = 2.0f * ROOM_FOR_ROUNDING * sum_of_sizes(halves);
    return add3(halves, make3(pad, pad, pad));
}

/* An upright box, with its shortest side last. */
INLINED oriented_box box_from_corners(vec3 low, vec3 high)
{
    const vec3 center = scale3(add3(low, high), (real)0.5f);
    const vec3 h = padded(greater3(sub3(high, center), sub3(center, low)));
    const mask is_x = (h.x < h.y) & (h.x < h.z), is_y = (h.y <= h.x) & (h.y < h.z);
    const vec3 x = spread3(1.0f, 0.0f, 0.0f), y = spread3(0.0f, 1.0f, 0.0f),
               z = spread3(0.0f, 0.0f, 1.0f);
    const oriented_box b = {
        center,
        {pick3(is_x, z, x), pick3(is_y, z, y), pick3(is_x, x, pick3(is_y, y, z))},
        make3(pick(is_x, h.z, h.x), pick(is_y, h.z, h.y), lesser(lesser(h.x, h.y), h.z))};
    return b;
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

INLINED triangle triangle_to_axes(const vec3 axis[3], triangle f)
{
    const triangle turned = {to_axes(axis, f.a), to_axes(axis, f.b), to_axes(axis, f.c)};
    return turned;
}

INLINED triangle shift_triangle(triangle f, vec3 origin)
{
    const triangle shifted = {sub3(f.a, origin), sub3(f.b, origin), sub3(f.c, origin)};
    return shifted;
}

/* Of the three corners. */
INLINED vec3 heights_of(triangle f, vec3 way)
{
    return make3(fused_dot(way, f.a), fused_dot(way, f.b), fused_dot(way, f.c));
}

/* The nearest point of a box, in its axes. */
INLINED vec3 clamp_into(vec3 p, vec3 halves)
{
    return lesser3(greater3(p, negated(halves)), halves);
}

/* From the box's nearest point to p, along its axes. */
INLINED vec3 gap_to_box(const oriented_box *box, vec3 p)
{
    const vec3 at = to_axes(box->axis, sub3(p, box->center));
    return sub3(at, clamp_into(at, box->halves));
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
