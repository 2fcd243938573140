/* The way out for points that are inside a solid. */
#include "collision/nearest.h"
#include "runtime/spacing.h"

/* One element for each point. The tree has triangles. */
__kernel IN_LANES void find_depths(range all, pal_tree_shape shape, __global const pal_node *nodes,
                                   __global const uint *corners, __global const uint *names,
                                   __global const float *vertices, __global const float *points,
                                   pal_spacing point_at, __global uint *depths,
                                   pal_spacing depth_at, __global uint *cut_short)
{
    const tree t = {shape, nodes, corners, names, vertices};
    FOR_EACH_QUERY (i, all) {
        const float3 p = vload3(0, points + place_of(point_at, i));
        const best found = find_nearest(t, 0, p);
        write_depth((__global pal_depth *)(depths + place_of(depth_at, i)), spread3(p.x, p.y, p.z),
                    found.name, corners + 3 * (size_t)found.slot, vertices);
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(cut_short, 1);
}
