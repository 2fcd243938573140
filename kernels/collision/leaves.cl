/* From a pair of leaves to the pairs of their triangles that may meet. */
#include "collision/boxes.h"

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

INLINED uint first_slot_of(__global const pal_instance *instance, uint leaf)
{
    return instance->first_slot + (leaf - instance->shape.first_leaf) * PAL_WIDTH;
}

/* A slot past the last triangle gets a box that meets nothing. */
INLINED boxes boxes_of_leaf(pool p, __global const pal_instance *instance, uint leaf, bool moving)
{
    const uint slot = first_slot_of(instance, leaf);
    const triangle start = triangles_in_leaf(p.vertices, p.corners + 4 * (size_t)slot);
    sweep s = {start, start};
    if (moving)
        s = slice_sweep(p.pass, start, triangles_in_leaf(p.ends, p.corners + 4 * (size_t)slot));
    if (p.pass.flags & PAL_PLACED)
        s = (sweep){place_triangle(instance_frame(instance, 0), s.from),
                    place_triangle(instance_frame(instance, moving), s.to)};
    boxes a = {{lowest_corner(s.from), highest_corner(s.from)},
               {lowest_corner(s.to), highest_corner(s.to)}};
    a = pad_boxes(p.pass, a, instance->pad);
    const mask present = slot - instance->first_slot + EIGHT_NUMBERS < instance->shape.count;
    a.from.low.x = pick(present, a.from.low.x, (real)INFINITY);
    a.to.low.x = pick(present, a.to.low.x, (real)INFINITY);
    return a;
}

INLINED box box_around(box a)
{
    const box around = {
        spread3(FOLD_8(LESSER, a.low.x), FOLD_8(LESSER, a.low.y), FOLD_8(LESSER, a.low.z)),
        spread3(FOLD_8(GREATER, a.high.x), FOLD_8(GREATER, a.high.y), FOLD_8(GREATER, a.high.z))};
    return around;
}

/* A leaf's part of a table, in rows: for each corner, its vertex if that has a clear fan, and else
 * a number of its own; the sides of the triangles' boxes, and the box around them; and for a pass
 * that moves, the same for the end. */
enum {
    FAN_ROWS = 3,
    BOX_ROWS = 7
};

INLINED uint row_of_leaf(__global const pal_instance *instance, uint leaf, bool moving)
{
    return instance->table +
           (leaf - instance->shape.first_leaf) * (moving ? PAL_MOVING_ROWS : PAL_STILL_ROWS);
}

INLINED void write_boxes(__global real *rows, box a)
{
    const box around = box_around(a);
    rows[0] = a.low.x, rows[1] = a.low.y, rows[2] = a.low.z;
    rows[3] = a.high.x, rows[4] = a.high.y, rows[5] = a.high.z;
    rows[6] = (real)(around.low.x.s0, around.low.y.s0, around.low.z.s0, around.high.x.s0,
                     around.high.y.s0, around.high.z.s0, 0.0f, 0.0f);
}

/* One element for each leaf of one instance. `fans` is what check_fans() wrote. */
__kernel IN_LANES void table_leaves(range all, pal_pass pass, uint which, uint first_vertex,
                                    __global const pal_instance *instances,
                                    __global const uint *corners, __global const float *vertices,
                                    __global const float *ends, __global const uint *fans,
                                    __global real *tables)
{
    const pool p = {pass, instances, corners, 0, vertices, ends};
    const bool moving = pass.flags & PAL_MOVING;
    pass.first = 0, pass.count = all.count;
    for (share turn = share_of(all, pass, 0, 1); turn.next < turn.end; turn.next += turn.step) {
        const uint leaf = instances[which].shape.first_leaf + turn.next;
        const uint slot = first_slot_of(instances + which, leaf);
        __global real *rows = tables + row_of_leaf(instances + which, leaf, moving);
#pragma unroll
        for (uint k = 0; k < FAN_ROWS * PAL_WIDTH; k++) {
            const uint corner = 4 * (slot + k % PAL_WIDTH) + k / PAL_WIDTH;
            const uint vertex = corners[corner] - first_vertex;
            ((__global uint *)rows)[k] = fans[vertex] ? vertex : ~corner;
        }
        const boxes a = boxes_of_leaf(p, instances + which, leaf, moving);
        write_boxes(rows + FAN_ROWS, a.from);
        if (moving)
            write_boxes(rows + FAN_ROWS + BOX_ROWS, a.to);
    }
}

INLINED box listed_box(__global const float *rows)
{
    const box a = {load_rows(rows, PAL_WIDTH), load_rows(rows + 3 * PAL_WIDTH, PAL_WIDTH)};
    return a;
}

/* Six floats, `stride` apart, in every lane. */
INLINED box spread_listed(__global const float *from, uint stride)
{
    const box one = {spread3(from[0], from[stride], from[2 * stride]),
                     spread3(from[3 * stride], from[4 * stride], from[5 * stride])};
    return one;
}

/* Two leaves of one instance, from its table. Two triangles of a clear fan are no pair. */
INLINED whole listed_met(__global const float *a, __global const float *b, bool moving)
{
    const uint from = FAN_ROWS * PAL_WIDTH, to = moving ? from + BOX_ROWS * PAL_WIDTH : from;
    const uint around = 6 * PAL_WIDTH;
    const boxes of_a = {listed_box(a + from), listed_box(a + to)};
    const boxes of_b = {listed_box(b + from), listed_box(b + to)};
    const boxes around_b = {spread_listed(b + from + around, 1), spread_listed(b + to + around, 1)};
    __global const uint *fans_a = (__global const uint *)a;
    __global const whole *fans_b = (__global const whole *)b;
    whole bits = 0;
    for (uint left = true_bits(boxes_meet(of_a, around_b, moving)); left; left &= left - 1) {
        const uint k = lowest_bit(left);
        const boxes one = {spread_listed(a + from + k, PAL_WIDTH),
                           spread_listed(a + to + k, PAL_WIDTH)};
        mask met = boxes_meet(one, of_b, moving);
#pragma unroll
        for (uint i = 0; i < FAN_ROWS * FAN_ROWS; i++)
            met &= fans_a[i / FAN_ROWS * PAL_WIDTH + k] != fans_b[i % FAN_ROWS];
        bits |= as_uint8(met) & (1U << k);
    }
    return moving ? without_passers(bits, of_a, of_b) : bits;
}

INLINED whole gathered_met(boxes a, boxes b, bool moving)
{
    return moving ? without_passers(all_met(a, b, true), a, b) : all_met(a, b, false);
}

INLINED void pair_leaves(range all, pool p, __global uint *counts, __global const uint *from,
                         __global uint *to, __global const float *tables, bool moving)
{
    held h;
    h.count = h.children = 0;
    for (share turn = share_of(all, p.pass, counts, 1); turn.next < turn.end;
         turn.next += turn.step) {
        const uint4 pair = vload4(turn.next, from);
        __global const pal_instance *a = p.instances + pair.x, *b = p.instances + pair.y;
        const ulong met = pack_bits(
            a == b && a->table != PAL_NO_TABLE
                ? listed_met(tables + PAL_WIDTH * (size_t)row_of_leaf(a, pair.z, moving),
                             tables + PAL_WIDTH * (size_t)row_of_leaf(a, pair.w, moving), moving)
                : gathered_met(boxes_of_leaf(p, a, pair.z, moving),
                               boxes_of_leaf(p, b, pair.w, moving), moving));
        hold(&h, (uint4)(pair.xy, first_slot_of(a, pair.z), first_slot_of(b, pair.w)),
             a == b && pair.z == pair.w ? met & BELOW_DIAGONAL : met);
        write_when_due(&h, turn, p.pass, counts, to);
    }
}

__kernel IN_LANES void pair_still_leaves(range all, pal_pass pass, __global uint *counts,
                                         __global const uint *from, __global uint *to,
                                         __global const pal_instance *instances,
                                         __global const uint *corners, __global const float *tables,
                                         __global const float *vertices, __global const float *ends)
{
    const pool p = {pass, instances, corners, 0, vertices, ends};
    pair_leaves(all, p, counts, from, to, tables, false);
}

__kernel IN_LANES void
pair_moving_leaves(range all, pal_pass pass, __global uint *counts, __global const uint *from,
                   __global uint *to, __global const pal_instance *instances,
                   __global const uint *corners, __global const float *tables,
                   __global const float *vertices, __global const float *ends)
{
    const pool p = {pass, instances, corners, 0, vertices, ends};
    pair_leaves(all, p, counts, from, to, tables, true);
}
