/* The steps of builds, refits and queries that take one thing at a time. */
#include "collision/pass.h"
#include "collision/tree.h"
#include "runtime/spacing.h"

#define SUM(a, b) ((a) + (b))

/* One element for each slot: copies in the corners of the triangle that the sort put there.
 * Sets *crowded if the curve was too coarse to order the triangles somewhere. */
__kernel void fill_slots(range all, uint count, __global const uint *keys,
                         __global const uint *triangles, __global uint *names,
                         __global uint *corners, __global uint *crowded)
{
    FOR_EACH (slot, all) {
        const uint name = names[min(slot, count - 1)];
        vstore3(vload3(name, triangles), slot, corners);
        if (slot >= count)
            names[slot] = name;
        if (slot % PAL_CROWD == 0 && slot + PAL_CROWD < count &&
            keys[slot] == keys[slot + PAL_CROWD])
            atomic_or(crowded, 1);
    }
}

/* Writes a node's box into its parent. */
static inline void fit_node(__global pal_node *nodes, uint node, bool exists)
{
    __global const pal_node *from = nodes + node;
    __global pal_node *to = nodes + parent_of(node);
    const uint place = (node - 1) % PAL_WIDTH;
    for (int axis = 0; axis < 3; axis++) {
        const float8 lows = exists ? load_row(from->min[axis]) : (float8)INFINITY;
        const float8 highs = exists ? load_row(from->max[axis]) : (float8)-INFINITY;
        to->min[axis][place] = FOLD_8(LESSER, lows);
        to->max[axis][place] = FOLD_8(GREATER, highs);
    }
    const float8 looseness = exists ? load_row(from->looseness) : (float8)0.0f;
    to->looseness[place] = FOLD_8(SUM, looseness);
}

/* From a level of `count` nodes that starts at `first`, refits PAL_LEVELS_AT_ONCE levels above,
 * or up to the root. Each group takes the nodes below one node of the last of them. */
__kernel void fit_nodes(range all, uint first, uint count, __global pal_node *nodes)
{
    uint span = 1U << (3 * PAL_LEVELS_AT_ONCE);
    for (; span > 1 && first > 0; span /= PAL_WIDTH) {
        const uint parents = (count + PAL_WIDTH - 1) / PAL_WIDTH;
        const uint start = get_group_id(0) * span, end = min(start + span, parents * PAL_WIDTH);
        for (uint i = start + get_local_id(0); i < end; i += get_local_size(0))
            fit_node(nodes, first + i, i < count);
        barrier(CLK_GLOBAL_MEM_FENCE);
        first = parent_of(first);
        count = parents;
    }
}

/* One element for each point: lowers *first_bad to its number if a coordinate is beyond `limit`,
 * or is NaN. */
__kernel void check_points(range all, float limit, __global const float *points, pal_spacing at,
                           __global uint *first_bad)
{
    FOR_EACH (i, all) {
        const float3 size = fabs(vload3(0, points + place_of(at, i)));
        if (!(size.x <= limit && size.y <= limit && size.z <= limit))
            atomic_min(first_bad, i);
    }
}

/* One element for each point. */
__kernel void pack_points(range all, __global const float *points, pal_spacing at,
                          __global float *packed)
{
    FOR_EACH (i, all)
        vstore3(vload3(0, points + place_of(at, i)), i, packed);
}

/* One element for each slot of a mesh: writes its place in a collider's pool, as pool.h has it.
 * Without `welded`, nothing is known of twins, tags or colours. */
__kernel void pool_slots(range all, uint first_slot, uint first_vertex, uint welded, uint coloured,
                         __global const uint *corners, __global const uint *names,
                         __global const uint *twins, __global const uchar *tags,
                         __global const uint *colours, __global uint *pool_corners,
                         __global uint *pool_welds)
{
    FOR_EACH (slot, all) {
        const uint3 v = vload3(slot, corners);
        const uint name = names[slot];
        vstore4((uint4)(v + first_vertex, name), first_slot + slot, pool_corners);
        const uint colour = coloured ? colours[name] << PAL_COLOUR_SHIFT : 0;
        vstore4(welded ? (uint4)(twins[v.x], twins[v.y], twins[v.z], tags[name] | colour)
                       : (uint4)(v, 0),
                first_slot + slot, pool_welds);
    }
}
