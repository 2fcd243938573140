/* Keeping the boxes of tets, and the depths of their nodes, in step with the vertices. */
#include "collision/nearest.h"
#include "collision/walk.h"
#include "field/tet_layout.h"
#include "runtime/spacing.h"

/* A node whose walk takes more steps than this is recomputed, which costs little more. */
#define LONGEST_WALK 64

/* One element for each vertex: flags it if its bits have changed, and then sets *some. */
__kernel void flag_moved_nodes(range all, __global const uint *next, pal_spacing next_at,
                               __global const uint *vertices, __global uchar *moved,
                               __global uint *some)
{
    uint seen = 0;
    FOR_EACH (v, all) {
        const uint3 change = vload3(0, next + place_of(next_at, v)) ^ vload3(v, vertices);
        const uint bits = change.x | change.y | change.z;
        moved[v] = bits != 0;
        seen |= bits;
    }
    if (seen)
        atomic_or(some, 1);
}

/* One element for each `size` tets in a row: writes the lowest and the highest corner of their box.
 */
__kernel void box_tets(range all, uint size, __global const uint4 *tets,
                       __global const float *vertices, __global float *boxes)
{
    FOR_EACH (i, all) {
        float4 low = INFINITY, high = -INFINITY;
        for (uint k = 0; k < size; k++) {
            const uint4 v = tets[i * size + k];
            const float4 a = load_vertex(vertices, v.x), b = load_vertex(vertices, v.y);
            const float4 c = load_vertex(vertices, v.z), d = load_vertex(vertices, v.w);
            low = LESSER(low, LESSER(LESSER(a, b), LESSER(c, d)));
            high = GREATER(high, GREATER(GREATER(a, b), GREATER(c, d)));
        }
        vstore4((float4)(low.xyz, high.x), 0, boxes + 6 * (size_t)i);
        vstore2(high.yz, 0, boxes + 6 * (size_t)i + 4);
    }
}

static inline bool has_moved(__global const uchar *moved, __global const uint *corners)
{
    return moved[corners[0]] | moved[corners[1]] | moved[corners[2]];
}

/* One element for each leaf of the boundary's tree. `stirred` starts as zeros, and gets a bit for
 * each child of each node below which a triangle has moved. */
__kernel void flag_moved_leaves(range all, uint first_leaf, __global const uint *corners,
                                __global const uchar *moved, __global uint *stirred)
{
    FOR_EACH (leaf, all) {
        bool climbs = false;
        for (uint k = 0; k < PAL_WIDTH; k++)
            climbs |= has_moved(moved, corners + 3 * ((size_t)leaf * PAL_WIDTH + k));
        /* Whoever sets a node's first bit goes on to its parent. */
        for (uint child = first_leaf + leaf; climbs && child > 0; child = parent_of(child))
            climbs = !atomic_or(stirred + parent_of(child), 1U << ((child - 1) % PAL_WIDTH));
    }
}

static inline uint children_within(__global const pal_node *node, float3 p, float squared)
{
    const uint8 bits = as_uint8(squared_bounds(node, p) <= squared) & ((uint8)1 << EIGHT_NUMBERS);
    return FOLD_8(EITHER, bits);
}

static inline bool is_leaf_within(tree t, uint leaf, __global const uchar *moved, float3 p,
                                  float squared)
{
    bool within = false;
    for (uint slot = first_slot(t, leaf); slot < first_slot(t, leaf + 1); slot++)
        if (!within && has_moved(moved, t.corners + 3 * (size_t)slot))
            within = squared_to_triangle(spread3(p.x, p.y, p.z), spread_slot(t, slot)) <= squared;
    return within;
}

/* Whether a triangle that has moved may now be as near as `depth`. */
static inline bool is_approached(tree t, __global const uchar *moved, __global const uint *stirred,
                                 float3 p, float depth)
{
    /* The depth is a rounded root. */
    const float squared = depth * depth * (1.0f + 0x1p-20f) + LEAST_SQUARED;
    walk w = {0, 0};
    walk_into(&w, 0, stirred[0] & children_within(t.nodes, p, squared));
    bool reached = false;
    for (uint steps = 0; w.waiting && !reached; steps++) {
        const uint child = take_child(&w);
        if (child < t.shape.first_leaf)
            walk_into(&w, child, stirred[child] & children_within(t.nodes + child, p, squared));
        else
            reached = is_leaf_within(t, child, moved, p, squared);
        reached |= steps == LONGEST_WALK;
    }
    return reached;
}

/* One element for each vertex. An inner one's depth can change only if it has moved, or its nearest
 * triangle has, or another has come as near. Lists those, or `every` one, in no order. */
__kernel void list_stale_nodes(range all, pal_tree_shape shape, __global const pal_node *nodes,
                               __global const uint *corners, __global const uint *names,
                               __global const float *vertices, __global const uint *triangles,
                               uint every, __global const uchar *moved,
                               __global const uint *stirred, __global const uint *nearest,
                               __global const float *depths, __global uint *count,
                               __global uint *numbers, __global float *points)
{
    const tree t = {shape, nodes, corners, names, vertices};
    FOR_EACH (v, all) {
        if (nearest[v] == PAL_NOTHING)
            continue;
        const float3 p = vload3(v, vertices);
        if (every || moved[v] || has_moved(moved, triangles + 3 * (size_t)nearest[v]) ||
            is_approached(t, moved, stirred, p, depths[v])) {
            const uint place = atomic_inc(count);
            numbers[place] = v;
            vstore3(p, place, points);
        }
    }
}

/* One element for each node that was listed. */
__kernel void store_node_depths(range all, __global const uint *numbers,
                                __global const float *distances, __global const uint *triangles,
                                __global float *depths, __global uint *nearest)
{
    FOR_EACH (i, all) {
        depths[numbers[i]] = distances[i];
        nearest[numbers[i]] = triangles[i];
    }
}
