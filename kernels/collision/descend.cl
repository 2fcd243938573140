/* From a pair of nodes to the pairs of their children that may meet. */
#include "collision/boxes.h"

INLINED box box_of_children(__global const pal_node *node, uint k)
{
    const box a = {load_rows(node->min[0] + k, PAL_WIDTH), load_rows(node->max[0] + k, PAL_WIDTH)};
    return a;
}

typedef struct children {
    uint first;   /* the number of the one that has box 0 */
    uint present; /* a bit for each */
} children;

/* A leaf stands for itself, and so waits for the other tree to reach its leaves. */
INLINED children box_children(pal_pass pass, __global const pal_instance *instance,
                              __global const pal_node *nodes, __global const pal_node *end_nodes,
                              uint part, eight_boxes *to)
{
    const bool leaf = part >= instance->shape.first_leaf;
    const uint node = leaf ? parent_of(part) : part;
    uint present = 0;
    FOR_EACH_BOX (k) {
        const box start = box_of_children(nodes + instance->first_node + node, k);
        const box end = box_of_children(end_nodes + instance->first_node + node, k);
        boxes a = {start, end};
        if (pass.flags & PAL_SLICED)
            a = (boxes){blend_boxes(start, end, pass.from), blend_boxes(start, end, pass.to)};
        if (pass.flags & PAL_PLACED)
            a = (boxes){place_box(instance_frame(instance, 0), a.from),
                        place_box(instance_frame(instance, 1), a.to)};
        put_boxes(to, k, pad_boxes(pass, a, instance->pad), true);
        present |= lane_bits(start.low.x <= start.high.x) << k;
    }
    const children c = {first_child(node), leaf ? 1U << (part - 1) % PAL_WIDTH : present};
    return c;
}

/* Bit 8 j + k, for each bit k of the first and j of the second. */
INLINED ulong all_pairs(uint first, uint second)
{
    const ulong ones = 0x0101010101010101UL;
    return ((((second * ones) & 0x8040201008040201UL) + 0x7f * ones) >> 7 & ones) * first;
}

__kernel IN_LANES void pair_nodes(range all, pal_pass pass, __global uint *counts,
                                  __global const uint *from, __global uint *to,
                                  __global const pal_instance *instances,
                                  __global const pal_node *nodes,
                                  __global const pal_node *end_nodes)
{
    held h;
    h.count = h.children = 0;
    for (share turn = share_of(all, pass, counts, 1); turn.next < turn.end;
         turn.next += turn.step) {
        const uint4 pair = vload4(turn.next, from);
        if (pair.x == PAL_STRUCK)
            continue;
        eight_boxes sides[2];
        const children a = box_children(pass, instances + pair.x, nodes, end_nodes, pair.z, sides);
        const children b =
            box_children(pass, instances + pair.y, nodes, end_nodes, pair.w, sides + 1);
        const bool one = pair.x == pair.y && pair.z == pair.w;
        const ulong wanted = all_pairs(a.present, b.present) & (one ? UP_TO_DIAGONAL : ULONG_MAX);
        hold(&h, (uint4)(pair.xy, a.first, b.first),
             pass.flags & PAL_MOVING ? boxes_met(sides, wanted, true)
                                     : boxes_met(sides, wanted, false));
        if (h.count == HELD_TURNS)
            write_held(&h, pass, counts, to);
    }
    write_held(&h, pass, counts, to);
}
