/* The stages that compare 8 boxes with 8 boxes: the children of two nodes, or the triangles of two
 * leaves. One element is one pair, and on every device the lanes are its 8 boxes.
 *
 * What moves has a box at the start and one at the end, and stays within their blend. So two things
 * are apart if one side of a box parts them at both times, however far they travel together. */
#undef LANES
#define LANES 8
#include "collision/pool.h"

typedef struct box {
    vec3 low, high;
} box;

typedef struct boxes {
    box from, to; /* `to` means nothing in a pass without motion */
} boxes;

INLINED box blend_boxes(box a, box b, float t)
{
    const box blend = {blend3(a.low, b.low, t), blend3(a.high, b.high, t)};
    return blend;
}

INLINED box grow_box(box a, real by)
{
    const box grown = {sub3(a.low, make3(by, by, by)), add3(a.high, make3(by, by, by))};
    return grown;
}

/* Grows them by `pad`, and by more than the later stages allow for rounding. */
INLINED boxes pad_boxes(pal_pass pass, boxes a, float pad)
{
    if (!(pass.flags & PAL_PADDED))
        return a;
    const vec3 low = lesser3(a.from.low, a.to.low), high = greater3(a.from.high, a.to.high);
    const real by = pad + 0x1p-20f * greater(largest3(low), largest3(high)) +
                    0x1p-18f * largest3(sub3(high, low));
    const boxes grown = {grow_box(a.from, by), grow_box(blend_boxes(a.from, a.to, pass.until), by)};
    return grown;
}

INLINED real spread_lane(real a, int lane)
{
    const lane_array lanes = {a};
    return (real)lanes.lane[lane];
}

INLINED mask reaches(real low, real high, real end_low, real end_high, bool moving)
{
    return moving ? (low <= high) | (end_low <= end_high) : low <= high;
}

#define MEETS_ALONG(axis)                                                                          \
    (reaches(spread_lane(a.from.low.axis, k), b.from.high.axis, spread_lane(a.to.low.axis, k),     \
             b.to.high.axis, moving) &                                                             \
     reaches(b.from.low.axis, spread_lane(a.from.high.axis, k), b.to.low.axis,                     \
             spread_lane(a.to.high.axis, k), moving))

/* Bit 8 j + k tells whether box k of a meets box j of b. */
INLINED ulong boxes_met(boxes a, boxes b, bool moving)
{
    whole bits = 0;
#pragma unroll
    for (int k = 0; k < PAL_WIDTH; k++)
        bits |= as_uint8(MEETS_ALONG(x) & MEETS_ALONG(y) & MEETS_ALONG(z)) & (1U << k);
    bits <<= EIGHT_NUMBERS % 4 * 8;
    return upsample(FOLD_4(EITHER, bits.hi), FOLD_4(EITHER, bits.lo));
}

/* The bits of boxes_met() that count, given which boxes of each side do. Within one node or leaf,
 * that is each pair once. */
INLINED ulong wanted(uint of_a, uint of_b, ulong within_one)
{
    const ulong each_byte = 0x0101010101010101UL;
    const ulong rows = ((of_b * each_byte & 0x8040201008040201UL) + 0x7f * each_byte) >> 7;
    return (rows & each_byte) * of_a & within_one;
}

#define BELOW_DIAGONAL 0x7f3f1f0f07030100UL
#define UP_TO_DIAGONAL 0xff7f3f1f0f070301UL

/* Pairs whose children are yet to be written. */
typedef struct held {
    uint4 firsts[HELD_TURNS]; /* the instances, and the first child of each side */
    ulong met[HELD_TURNS];
    uint count, children;
} held;

INLINED void hold(held *h, uint4 firsts, ulong met)
{
    h->firsts[h->count] = firsts;
    h->met[h->count] = met;
    h->count += met != 0;
    h->children += (uint)popcount(met);
}

INLINED void write_when_due(held *h, share turn, pal_pass pass, __global uint *counts,
                            __global uint *to)
{
    if (h->count < HELD_TURNS && turn.next + turn.step < turn.end)
        return;
    const uint at = claim(pass, counts, PAL_PAIR_WORDS * h->children);
    for (uint i = 0, next = at / PAL_PAIR_WORDS; i < h->count && at != NO_ROOM; i++)
        for (ulong met = h->met[i]; met; met &= met - 1) {
            const uint bit = lowest_bit(met);
            vstore4(h->firsts[i] + (uint4)(0, 0, bit % PAL_WIDTH, bit / PAL_WIDTH), next++, to);
        }
    h->count = h->children = 0;
}

INLINED frame spread_frame(__global const pal_instance *instance, int when)
{
    __global const float(*columns)[4] = instance->frames[when];
    const frame by = {spread_point(columns[0]), spread_point(columns[1]), spread_point(columns[2]),
                      spread_point(columns[3])};
    return by;
}

INLINED box box_of_node(__global const pal_node *node)
{
    const box a = {load_rows(node->min[0], PAL_WIDTH), load_rows(node->max[0], PAL_WIDTH)};
    return a;
}

INLINED box place_box(frame by, box a)
{
    const vec3 x[2] = {scale3(by.x, a.low.x), scale3(by.x, a.high.x)};
    const vec3 y[2] = {scale3(by.y, a.low.y), scale3(by.y, a.high.y)};
    const vec3 z[2] = {scale3(by.z, a.low.z), scale3(by.z, a.high.z)};
    const box placed = {
        add3(add3(add3(lesser3(x[0], x[1]), lesser3(y[0], y[1])), lesser3(z[0], z[1])), by.origin),
        add3(add3(add3(greater3(x[0], x[1]), greater3(y[0], y[1])), greater3(z[0], z[1])),
             by.origin)};
    return placed;
}

typedef struct children {
    boxes boxes;
    uint first; /* the number of the one in lane 0 */
    uint bits;  /* which lanes count */
} children;

/* A leaf stands for itself, and so waits for the other tree to reach its leaves. */
INLINED children children_of(pal_pass pass, __global const pal_instance *instance,
                             __global const pal_node *nodes, __global const pal_node *end_nodes,
                             uint part, float distance)
{
    const bool leaf = part >= instance->shape.first_leaf;
    const uint node = leaf ? parent_of(part) : part;
    const box start = box_of_node(nodes + instance->first_node + node);
    const box end = box_of_node(end_nodes + instance->first_node + node);
    boxes a = {start, end};
    if (pass.flags & PAL_SLICED)
        a = (boxes){blend_boxes(start, end, pass.from), blend_boxes(start, end, pass.to)};
    if (pass.flags & PAL_PLACED)
        a = (boxes){place_box(spread_frame(instance, 0), a.from),
                    place_box(spread_frame(instance, 1), a.to)};
    const whole present = as_uint8(start.low.x <= start.high.x) & ((whole)1 << EIGHT_NUMBERS);
    const children c = {pad_boxes(pass, a, instance->pad + distance), first_child(node),
                        leaf ? 1U << (part - 1) % PAL_WIDTH : FOLD_8(EITHER, present)};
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
        const children a =
            children_of(pass, instances + pair.x, nodes, end_nodes, pair.z, pass.distance);
        const children b = children_of(pass, instances + pair.y, nodes, end_nodes, pair.w, 0.0f);
        const ulong met = pass.flags & PAL_MOVING ? boxes_met(a.boxes, b.boxes, true)
                                                  : boxes_met(a.boxes, b.boxes, false);
        const bool one = pair.x == pair.y && pair.z == pair.w;
        hold(&h, (uint4)(pair.xy, a.first, b.first),
             met & wanted(a.bits, b.bits, one ? UP_TO_DIAGONAL : ULONG_MAX));
        write_when_due(&h, turn, pass, counts, to);
    }
}

INLINED vec3 corner_in_leaf(__global const float *vertices, __global const uint *corner)
{
#define CORNER_IN_LEAF(k) load_vertex(vertices, corner[4 * (k)])
    return FROM_LANES(CORNER_IN_LEAF);
}

INLINED triangle triangles_in_leaf(__global const float *vertices, __global const uint *corners)
{
    const triangle f = {corner_in_leaf(vertices, corners), corner_in_leaf(vertices, corners + 1),
                        corner_in_leaf(vertices, corners + 2)};
    return f;
}

INLINED children triangles_of(pool p, __global const pal_instance *instance, uint leaf,
                              float distance, bool moving)
{
    const uint own = (leaf - instance->shape.first_leaf) * PAL_WIDTH;
    __global const uint *corners = p.corners + 4 * (size_t)(instance->first_slot + own);
    const triangle start = triangles_in_leaf(p.vertices, corners);
    sweep s = {start, start};
    if (moving)
        s = slice_sweep(p.pass, start, triangles_in_leaf(p.ends, corners));
    if (p.pass.flags & PAL_PLACED)
        s = (sweep){place_triangle(spread_frame(instance, 0), s.from),
                    place_triangle(spread_frame(instance, moving), s.to)};
    const boxes a = {{lowest_corner(s.from), highest_corner(s.from)},
                     {lowest_corner(s.to), highest_corner(s.to)}};
    const children c = {pad_boxes(p.pass, a, instance->pad + distance), instance->first_slot + own,
                        (1U << min(instance->shape.count - own, (uint)PAL_WIDTH)) - 1};
    return c;
}

INLINED void pair_leaves(range all, pool p, __global uint *counts, __global const uint *from,
                         __global uint *to, bool moving)
{
    held h;
    h.count = h.children = 0;
    for (share turn = share_of(all, p.pass, counts, 1); turn.next < turn.end;
         turn.next += turn.step) {
        const uint4 pair = vload4(turn.next, from);
        const children a = triangles_of(p, p.instances + pair.x, pair.z, p.pass.distance, moving);
        const children b = triangles_of(p, p.instances + pair.y, pair.w, 0.0f, moving);
        const bool one = pair.x == pair.y && pair.z == pair.w;
        hold(&h, (uint4)(pair.xy, a.first, b.first),
             boxes_met(a.boxes, b.boxes, moving) &
                 wanted(a.bits, b.bits, one ? BELOW_DIAGONAL : ULONG_MAX));
        write_when_due(&h, turn, p.pass, counts, to);
    }
}

__kernel IN_LANES void pair_still_leaves(range all, pal_pass pass, __global uint *counts,
                                         __global const uint *from, __global uint *to,
                                         __global const pal_instance *instances,
                                         __global const uint *corners, __global const uint *welds,
                                         __global const float *vertices, __global const float *ends)
{
    const pool p = {pass, instances, corners, welds, vertices, ends};
    pair_leaves(all, p, counts, from, to, false);
}

__kernel IN_LANES void pair_moving_leaves(range all, pal_pass pass, __global uint *counts,
                                          __global const uint *from, __global uint *to,
                                          __global const pal_instance *instances,
                                          __global const uint *corners, __global const uint *welds,
                                          __global const float *vertices,
                                          __global const float *ends)
{
    const pool p = {pass, instances, corners, welds, vertices, ends};
    pair_leaves(all, p, counts, from, to, true);
}
