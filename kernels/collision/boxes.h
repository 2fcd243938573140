/* For the stages that compare 8 boxes with 8 boxes: the children of two nodes, or the triangles of
 * two leaves. One element is one pair, and on every device the lanes are its 8 boxes.
 *
 * What moves has a box at the start and one at the end, and stays within their blend. So two things
 * are apart if one side of a box parts them at both times, however far they travel together. */
#ifndef PAL_COLLISION_BOXES_H
#define PAL_COLLISION_BOXES_H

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

/* Grows them by half the distance, and by more than the later stages allow for rounding. */
INLINED boxes pad_boxes(pal_pass pass, boxes a, float pad)
{
    if (!(pass.flags & PAL_PADDED))
        return a;
    const vec3 low = lesser3(a.from.low, a.to.low), high = greater3(a.from.high, a.to.high);
    const real by = pad + 0.5f * pass.distance + 0x1p-20f * greater(largest3(low), largest3(high)) +
                    0x1p-18f * largest3(sub3(high, low));
    const boxes grown = {grow_box(a.from, by), grow_box(blend_boxes(a.from, a.to, pass.until), by)};
    return grown;
}

/* Along each axis, how far a is beyond b at the least. */
INLINED vec3 lead_of(boxes a, boxes b, bool moving)
{
    const vec3 at_start = sub3(a.from.low, b.from.high);
    return moving ? lesser3(at_start, sub3(a.to.low, b.to.high)) : at_start;
}

/* With one comparison, since compilers pack and unpack the masks of many. */
INLINED mask boxes_meet(boxes a, boxes b, bool moving)
{
    const vec3 gap = greater3(lead_of(a, b, moving), lead_of(b, a, moving));
    return greater(greater(gap.x, gap.y), gap.z) <= 0.0f;
}

/* Six floats of private memory, a row apart, in every lane. */
INLINED box spread_box(const float (*rows)[PAL_WIDTH], uint k)
{
    const box one = {spread3(rows[0][k], rows[1][k], rows[2][k]),
                     spread3(rows[3][k], rows[4][k], rows[5][k])};
    return one;
}

/* Bit k of lane j tells whether box k of a meets box j of b. */
INLINED whole all_met(boxes a, boxes b, bool moving)
{
    const union {
        boxes all;
        float rows[12][PAL_WIDTH];
    } of_a = {a};
    whole bits = 0;
    /* Left as a loop, it spreads each number by a load and not by a shuffle. */
#pragma unroll 1
    for (uint k = 0; k < PAL_WIDTH; k++) {
        const boxes one = {spread_box(of_a.rows, k), spread_box(of_a.rows + 6, k)};
        bits |= as_uint8(boxes_meet(one, b, moving)) & (1U << k);
    }
    return bits;
}

/* Of the first box of a, as seen from the first of b. */
INLINED vec3 travel_of(boxes a, boxes b)
{
    return sub3(sub3(a.to.high, a.from.high), sub3(b.to.high, b.from.high));
}

/* Whether that is longer than the two are together. */
INLINED bool is_fast(boxes a, boxes b)
{
    const vec3 sizes = add3(sub3(a.from.high, a.from.low), sub3(b.from.high, b.from.low));
    return largest3(travel_of(a, b)).s0 > largest3(sizes).s0 + 0x1p-100f;
}

/* Things that pass each other fast and askew overlap along each axis, but at different times. Seen
 * across their relative motion, they do not. This is all_met() in that view. */
INLINED whole met_across(boxes a, boxes b)
{
    const vec3 travel = travel_of(a, b);
    const vec3 first = spread3(travel.x.s0, travel.y.s0, travel.z.s0);
    const vec3 v = scale3(first, unit_scale(largest3(first)));
    const real zero = 0.0f;
    const frame across = {make3(zero, v.z, -v.y), make3(-v.z, zero, v.x), make3(v.y, -v.x, zero),
                          zero3()};
    return all_met((boxes){place_box(across, a.from), place_box(across, a.to)},
                   (boxes){place_box(across, b.from), place_box(across, b.to)}, true);
}

INLINED whole without_passers(whole bits, boxes a, boxes b)
{
    return is_fast(a, b) && any_lane(bits != 0U) ? bits & met_across(a, b) : bits;
}

INLINED uint true_bits(mask m)
{
    const whole bits = as_uint8(m) & ((whole)1 << EIGHT_NUMBERS);
    return FOLD_8(EITHER, bits);
}

/* Bit k of lane j becomes bit 8 j + k. */
INLINED ulong pack_bits(whole bits)
{
    bits <<= EIGHT_NUMBERS % 4 * 8;
    return upsample(FOLD_4(EITHER, bits.hi), FOLD_4(EITHER, bits.lo));
}

/* Within one node or leaf, each pair counts once. */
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

#endif
