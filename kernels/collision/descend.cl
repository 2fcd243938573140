/* From a pair of nodes to the pairs of their children that may meet. */
#include "collision/boxes.h"

INLINED box box_of_node(__global const pal_node *node)
{
    const box a = {load_rows(node->min[0], PAL_WIDTH), load_rows(node->max[0], PAL_WIDTH)};
    return a;
}

typedef struct children {
    boxes boxes;
    uint first; /* the number of the one in lane 0 */
    mask present;
} children;

/* A leaf stands for itself, and so waits for the other tree to reach its leaves. */
INLINED children children_of(pal_pass pass, __global const pal_instance *instance,
                             __global const pal_node *nodes, __global const pal_node *end_nodes,
                             uint part)
{
    const bool leaf = part >= instance->shape.first_leaf;
    const uint node = leaf ? parent_of(part) : part;
    const box start = box_of_node(nodes + instance->first_node + node);
    const box end = box_of_node(end_nodes + instance->first_node + node);
    boxes a = {start, end};
    if (pass.flags & PAL_SLICED)
        a = (boxes){blend_boxes(start, end, pass.from), blend_boxes(start, end, pass.to)};
    if (pass.flags & PAL_PLACED)
        a = (boxes){place_box(instance_frame(instance, 0), a.from),
                    place_box(instance_frame(instance, 1), a.to)};
    const children c = {pad_boxes(pass, a, instance->pad), first_child(node),
                        leaf ? EIGHT_NUMBERS == (part - 1) % PAL_WIDTH
                             : start.low.x <= start.high.x};
    return c;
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
        const children a = children_of(pass, instances + pair.x, nodes, end_nodes, pair.z);
        const children b = children_of(pass, instances + pair.y, nodes, end_nodes, pair.w);
        const whole bits = pass.flags & PAL_MOVING
                               ? without_passers(all_met(a.boxes, b.boxes, true), a.boxes, b.boxes)
                               : all_met(a.boxes, b.boxes, false);
        const ulong met = pack_bits(bits & as_uint8(b.present) & true_bits(a.present));
        const bool one = pair.x == pair.y && pair.z == pair.w;
        hold(&h, (uint4)(pair.xy, a.first, b.first), one ? met & UP_TO_DIAGONAL : met);
        write_when_due(&h, turn, pass, counts, to);
    }
}
