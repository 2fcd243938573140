/* Reading a tree on the device. One work-item walks it for one query. It tests the 8 children of
 * a node as one vector, and the 8 triangles of a leaf LANES at a time. */
#ifndef PAL_COLLISION_TREE_H
#define PAL_COLLISION_TREE_H

#include "collision/layout.h"
#include "collision/triangle.h"
#include "common/launch.h"
#include "common/points.h"

#define NO_TRIANGLE 0xffffffffU

/* For functions of many vectors, which a call would pass through memory. */
#define INLINED static inline __attribute__((always_inline))

typedef struct tree {
    pal_tree_shape shape;
    __global const pal_node *nodes;
    __global const uint *corners;   /* three vertices for each slot */
    __global const uint *names;     /* the caller's number of the triangle in each slot */
    __global const float *vertices; /* x, y, z each, and one spare float at the end */
} tree;

/* For a kernel whose elements are queries: runs over them one at a time, at any LANES. */
#define FOR_EACH_QUERY(i, all)                                                                     \
    FOR_EACH (JOIN(i, _first), all)                                                                \
        for (uint i = JOIN(i, _first); i < min(JOIN(i, _first) + LANES, all.count); i++)

#define EIGHT_NUMBERS (uint8)(0, 1, 2, 3, 4, 5, 6, 7)
#define FOLD_2(join, a) join((a).x, (a).y)
#define FOLD_4(join, a) FOLD_2(join, join((a).lo, (a).hi))
#define FOLD_8(join, a) FOLD_4(join, join((a).lo, (a).hi))
#define EITHER(a, b) ((a) | (b))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* FOLD_LANES and LOAD_LANES are for a leaf: with 16 lanes, the second 8 repeat the first. */
#if LANES == 1
#define LANE_NUMBERS 0U
#define FOLD_LANES(join, a) (a)
#define LOAD_LANES(from) (from)[0]
#elif LANES == 4
#define LANE_NUMBERS (uint4)(0, 1, 2, 3)
#define FOLD_LANES FOLD_4
#define LOAD_LANES(from) vload4(0, from)
#elif LANES == 8
#define LANE_NUMBERS EIGHT_NUMBERS
#define FOLD_LANES FOLD_8
#define LOAD_LANES(from) vload8(0, from)
#else
#define LANE_NUMBERS (uint16)(EIGHT_NUMBERS, EIGHT_NUMBERS + 8)
#define FOLD_LANES(join, a) FOLD_8(join, (a).lo)
#define LOAD_LANES(from) vload8(0, from).s0123456701234567
#endif

static inline float first_lane(real a)
{
    const lane_array lanes = {a};
    return lanes.lane[0];
}

/* A bit for each lane, of a mask over children or slots. */
static inline uint lane_bits(mask m)
{
    const whole bits = m ? (whole)1 << LANE_NUMBERS : (whole)0;
    return FOLD_LANES(EITHER, bits);
}

static inline float8 load_row(__global const float *row)
{
    return *(__global const float8 *)row;
}

/* The fourth float means nothing. */
static inline float4 load_vertex(__global const float *vertices, uint v)
{
    return vload4(0, vertices + 3 * (size_t)v);
}

/* Lane k gets the vertex corners[3 * triangles[k]]. */
INLINED vec3 gather_corner(__global const float *vertices, __global const uint *corners,
                           const uint *triangles)
{
#define CORNER_OF_LISTED(k) load_vertex(vertices, corners[3 * (size_t)triangles[k]])
    return FROM_LANES(CORNER_OF_LISTED);
}

static inline triangle gather_triangles(__global const float *vertices,
                                        __global const uint *corners, const uint *triangles)
{
    const triangle found = {gather_corner(vertices, corners, triangles),
                            gather_corner(vertices, corners + 1, triangles),
                            gather_corner(vertices, corners + 2, triangles)};
    return found;
}

static inline vec3 load_corner(__global const float *vertices, __global const uint *corners,
                               uint period)
{
#define CORNER_IN_A_ROW(k) load_vertex(vertices, corners[3 * ((k) % period)])
    return FROM_LANES(CORNER_IN_A_ROW);
}

/* Consecutive triangles, one in each lane, starting again after `period` of them. */
static inline triangle load_triangles(__global const float *vertices, __global const uint *corners,
                                      uint period)
{
    const triangle found = {load_corner(vertices, corners, period),
                            load_corner(vertices, corners + 1, period),
                            load_corner(vertices, corners + 2, period)};
    return found;
}

/* The triangles of a leaf from `slot` on. */
INLINED triangle load_slots(tree t, uint slot)
{
    return load_triangles(t.vertices, t.corners + 3 * (size_t)slot, PAL_WIDTH);
}

/* One triangle, the same in every lane. */
static inline triangle spread_slot(tree t, uint slot)
{
    __global const uint *corners = t.corners + 3 * (size_t)slot;
    const triangle found = {spread_point(t.vertices + 3 * (size_t)corners[0]),
                            spread_point(t.vertices + 3 * (size_t)corners[1]),
                            spread_point(t.vertices + 3 * (size_t)corners[2])};
    return found;
}

static inline uint first_child(uint node)
{
    return PAL_WIDTH * node + 1;
}

static inline uint parent_of(uint node)
{
    return (node - 1) / PAL_WIDTH;
}

static inline uint first_slot(tree t, uint leaf)
{
    return (leaf - t.shape.first_leaf) * PAL_WIDTH;
}

#endif
