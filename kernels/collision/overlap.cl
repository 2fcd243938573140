/* The triangles whose boxes meet a given box. */
#include "collision/walk.h"

/* A bit for each slot of the leaf that starts at `first`. */
static inline uint slots_met(tree t, uint first, float4 low, float4 high)
{
    uint met = 0;
    for (uint k = 0; k < PAL_WIDTH; k += LANES) {
        const triangle f = load_slots(t, first + k);
        const vec3 least = lowest_corner(f), most = highest_corner(f);
        const mask meets = (least.x <= high.x) & (most.x >= low.x) & (least.y <= high.y) &
                           (most.y >= low.y) & (least.z <= high.z) & (most.z >= low.z);
        met |= lane_bits(meets) << k;
    }
    return met & filled_slots(t, first);
}

/* Counts the triangles, and lists the names of as many as fit. */
static inline uint list_triangles(tree t, float4 low, float4 high, __global uint *list, uint room)
{
    uint count = 0;
    for (walk w = {children_met(t.nodes, low, high), 0}; w.waiting;) {
        const uint child = take_child(&w);
        if (child < t.shape.first_leaf) {
            walk_into(&w, child, children_met(t.nodes + child, low, high));
            continue;
        }
        const uint first = first_slot(t, child), met = slots_met(t, first, low, high);
        const uint after = count + popcount(met);
        for (uint left = after <= room ? met : 0; left; left ^= 1U << highest_bit(left))
            list[count++] = t.names[first + highest_bit(left)];
        count = after;
    }
    return count;
}

static inline uint list_for_box(tree t, __global const float4 *box, __global uint *list, uint room)
{
    const float4 low = box[0], high = box[1];
    if (!(low.x <= high.x && low.y <= high.y && low.z <= high.z))
        return 0;
    /* An infinite box would meet the children that are missing. */
    return list_triangles(t, low, LESSER(high, (float4)FLT_MAX), list, room);
}

/* One element for each box: writes how many triangles it meets, and stashes them if they are few.
 */
__kernel IN_LANES void count_overlaps(range all, pal_tree_shape shape,
                                      __global const pal_node *nodes, __global const uint *corners,
                                      __global const uint *names, __global const float *vertices,
                                      __global const float4 *boxes, __global uint *counts,
                                      __global uint *stash)
{
    const tree t = {shape, nodes, corners, names, vertices};
    FOR_EACH_QUERY (i, all) {
        const uint count =
            list_for_box(t, boxes + 2 * (size_t)i, stash + PAL_STASH * (size_t)i, PAL_STASH);
        /* Listing them walks the tree again, and takes a turn more for each. */
        counts[i] = has_turns_left(count + PAL_STASH) ? count : UINT_MAX;
        if (i == 0)
            counts[all.count + 1] = 0;
    }
}

/* One element for each box: writes its pairs from starts[i] on, if there is room for all pairs. */
__kernel IN_LANES void list_overlaps(range all, pal_tree_shape shape,
                                     __global const pal_node *nodes, __global const uint *corners,
                                     __global const uint *names, __global const float *vertices,
                                     uint room, __global const float4 *boxes,
                                     __global const uint *starts, __global const uint *stash,
                                     __global uint *pair_boxes, __global uint *pair_triangles)
{
    const tree t = {shape, nodes, corners, names, vertices};
    if (all.count == 0 || starts[all.count] > room)
        return;
    FOR_EACH_QUERY (i, all) {
        const uint start = starts[i], count = starts[i + 1] - start;
        for (uint k = 0; k < count; k++) {
            pair_boxes[start + k] = i;
            if (count <= PAL_STASH)
                pair_triangles[start + k] = stash[PAL_STASH * (size_t)i + k];
        }
        if (count > PAL_STASH)
            list_for_box(t, boxes + 2 * (size_t)i, pair_triangles + start, count);
    }
}
