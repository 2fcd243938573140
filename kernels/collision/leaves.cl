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

/* Those from its slot k on. A slot past the last triangle gets a box that meets nothing. */
INLINED boxes boxes_of_leaf(pool p, __global const pal_instance *instance, uint leaf, uint k,
                            bool moving)
{
    const uint slot = first_slot_of(instance, leaf) + k;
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
    const mask present = slot - instance->first_slot + LANE_NUMBERS < instance->shape.count;
    a.from.low.x = pick(present, a.from.low.x, (real)INFINITY);
    a.to.low.x = pick(present, a.to.low.x, (real)INFINITY);
    return a;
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

/* Where in a leaf's rows its boxes start, at the start and at the end. */
INLINED uint boxes_at(bool end, bool moving)
{
    return (FAN_ROWS + (end && moving ? BOX_ROWS : 0)) * PAL_WIDTH;
}

/* Writes those from k on, and takes them into the box around all. */
INLINED void write_boxes(__global float *rows, uint k, box a, box *around)
{
    store_rows(rows + k, PAL_WIDTH, a.low);
    store_rows(rows + 3 * PAL_WIDTH + k, PAL_WIDTH, a.high);
    *around = k ? (box){lesser3(around->low, a.low), greater3(around->high, a.high)} : a;
}

INLINED void write_around(__global float *rows, box a)
{
    vstore8((float8)(FOLD_LANES(LESSER, a.low.x), FOLD_LANES(LESSER, a.low.y),
                     FOLD_LANES(LESSER, a.low.z), FOLD_LANES(GREATER, a.high.x),
                     FOLD_LANES(GREATER, a.high.y), FOLD_LANES(GREATER, a.high.z), 0.0f, 0.0f),
            BOX_ROWS - 1, rows);
}

/* One element for each leaf of one instance. `fans` is what check_fans() wrote. If the instance has
 * patches, only the leaves that are `wanted` are done. */
__kernel IN_LANES void table_leaves(range all, pal_pass pass, uint which, uint first_vertex,
                                    __global const pal_instance *instances,
                                    __global const uint *corners, __global const float *vertices,
                                    __global const float *ends, __global const uint *fans,
                                    __global float *tables, __global const uint *wanted)
{
    const pool p = {pass, instances, corners, 0, vertices, ends};
    const bool moving = pass.flags & PAL_MOVING;
    pass.first = 0, pass.count = all.count;
    for (share turn = share_of(all, pass, 0, 1); turn.next < turn.end; turn.next += turn.step) {
        const uint leaf = instances[which].shape.first_leaf + turn.next;
        if (leaf >= instances[which].first_patch_node && !wanted[leaf + instances[which].to_patch])
            continue;
        const uint slot = first_slot_of(instances + which, leaf);
        __global float *rows =
            tables + PAL_WIDTH * (size_t)row_of_leaf(instances + which, leaf, moving);
#pragma unroll
        for (uint k = 0; k < FAN_ROWS * PAL_WIDTH; k++) {
            const uint corner = 4 * (slot + k % PAL_WIDTH) + k / PAL_WIDTH;
            const uint vertex = corners[corner] - first_vertex;
            ((__global uint *)rows)[k] = fans[vertex] ? vertex : ~corner;
        }
        box from = {zero3(), zero3()}, to = from;
        FOR_EACH_BOX (k) {
            const boxes a = boxes_of_leaf(p, instances + which, leaf, k, moving);
            write_boxes(rows + boxes_at(false, moving), k, a.from, &from);
            if (moving)
                write_boxes(rows + boxes_at(true, moving), k, a.to, &to);
        }
        write_around(rows + boxes_at(false, moving), from);
        if (moving)
            write_around(rows + boxes_at(true, moving), to);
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

INLINED boxes listed_boxes(__global const float *leaf, bool moving)
{
    const boxes all = {listed_box(leaf + boxes_at(false, moving)),
                       listed_box(leaf + boxes_at(true, moving))};
    return all;
}

INLINED boxes spread_listed_boxes(__global const float *first, uint stride, bool moving)
{
    const boxes one = {spread_listed(first + boxes_at(false, moving), stride),
                       spread_listed(first + boxes_at(true, moving), stride)};
    return one;
}

/* A bit for each triangle of leaf a that triangle k of leaf b may meet. Two of a clear fan do not.
 */
INLINED uint listed_met(__global const float *a, __global const float *b, uint k, bool moving)
{
    uint bits = 0;
    FOR_EACH_BOX (j) {
        whole unlike = UINT_MAX;
#pragma unroll
        for (uint i = 0; i < FAN_ROWS * FAN_ROWS; i++)
            unlike = min(unlike, *(__global const whole *)(a + i % FAN_ROWS * PAL_WIDTH + j) ^
                                     ((__global const uint *)b)[i / FAN_ROWS * PAL_WIDTH + k]);
        const mask met = boxes_meet(listed_boxes(a + j, moving),
                                    spread_listed_boxes(b + k, PAL_WIDTH, moving), moving);
        bits |= lane_bits(met & (unlike != 0U)) << j;
    }
    return bits;
}

/* Pairs of leaves in the making. Those with a table leave a list of single triangles to test, which
 * is then worked through in one loop: a processor cannot foresee the lengths of many short ones. */
typedef struct batch {
    uint2 rows[HELD_TURNS];
    ulong met[HELD_TURNS], allowed[HELD_TURNS];
    uchar triangles[PAL_WIDTH * HELD_TURNS + 1]; /* 8 times the pair, plus the triangle */
    uint triangle_count;
} batch;

INLINED void start_pair(batch *w, uint i, pool p, uint4 pair, __global const float *tables,
                        bool moving)
{
    __global const pal_instance *a = p.instances + pair.x, *b = p.instances + pair.y;
    w->allowed[i] = a == b && pair.z == pair.w ? BELOW_DIAGONAL : ULONG_MAX;
    eight_boxes sides[2];
    if (a != b || a->table == PAL_NO_TABLE) {
        FOR_EACH_BOX (k) {
            put_boxes(sides, k, boxes_of_leaf(p, a, pair.z, k, moving), moving);
            put_boxes(sides + 1, k, boxes_of_leaf(p, b, pair.w, k, moving), moving);
        }
        w->met[i] = boxes_met(sides, ULONG_MAX, moving);
        return;
    }
    w->met[i] = 0;
    w->rows[i] = (uint2)(row_of_leaf(a, pair.z, moving), row_of_leaf(a, pair.w, moving));
    __global const float *first = tables + PAL_WIDTH * (size_t)w->rows[i].x;
    __global const float *second = tables + PAL_WIDTH * (size_t)w->rows[i].y;
    const boxes around_a = spread_listed_boxes(first + (BOX_ROWS - 1) * PAL_WIDTH, 1, moving);
    uint near = 0;
    FOR_EACH_BOX (k)
        near |= lane_bits(boxes_meet(around_a, listed_boxes(second + k, moving), moving)) << k;
    if (moving && is_fast(around_a, listed_boxes(second, moving)) && near) {
        FOR_EACH_BOX (k) {
            put_boxes(sides, k, listed_boxes(first + k, moving), moving);
            put_boxes(sides + 1, k, listed_boxes(second + k, moving), moving);
        }
        w->allowed[i] &= met_across(sides);
    }
    uint count = w->triangle_count;
#pragma unroll
    for (uint k = 0; k < PAL_WIDTH; k++) {
        w->triangles[count] = (uchar)(PAL_WIDTH * i + k);
        count += near >> k & 1;
    }
    w->triangle_count = count;
}

INLINED void pair_leaves(range all, pool p, __global uint *counts, __global const uint *from,
                         __global uint *to, __global const float *tables, bool moving)
{
    held h;
    h.count = h.children = 0;
    for (share turn = share_of(all, p.pass, counts, 1); turn.next < turn.end;) {
        batch w;
        w.triangle_count = 0;
        uint count = 0, kept[HELD_TURNS];
        for (; count < HELD_TURNS && turn.next < turn.end; turn.next += turn.step) {
            kept[count] = turn.next;
            count += from[PAL_PAIR_WORDS * (size_t)turn.next] != PAL_STRUCK;
        }
        for (uint i = 0; i < count; i++)
            start_pair(&w, i, p, vload4(kept[i], from), tables, moving);
        for (uint t = 0; t < w.triangle_count; t++) {
            const uint i = w.triangles[t] / PAL_WIDTH, k = w.triangles[t] % PAL_WIDTH;
            w.met[i] |= (ulong)listed_met(tables + PAL_WIDTH * (size_t)w.rows[i].x,
                                          tables + PAL_WIDTH * (size_t)w.rows[i].y, k, moving)
                        << PAL_WIDTH * k;
        }
        for (uint i = 0; i < count; i++) {
            const uint4 pair = vload4(kept[i], from);
            hold(&h,
                 (uint4)(pair.xy, first_slot_of(p.instances + pair.x, pair.z),
                         first_slot_of(p.instances + pair.y, pair.w)),
                 w.met[i] & w.allowed[i]);
            if (h.count == HELD_TURNS)
                write_held(&h, p.pass, counts, to);
        }
    }
    write_held(&h, p.pass, counts, to);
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
