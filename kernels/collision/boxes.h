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

INLINED mask meet_along(real low, real high, real end_low, real end_high, bool moving)
{
    return moving ? (low <= high) | (end_low <= end_high) : low <= high;
}

#define MEET_ALONG(axis)                                                                           \
    (meet_along(a.from.low.axis, b.from.high.axis, a.to.low.axis, b.to.high.axis, moving) &        \
     meet_along(b.from.low.axis, a.from.high.axis, b.to.low.axis, a.to.high.axis, moving))

INLINED mask boxes_meet(boxes a, boxes b, bool moving)
{
    return MEET_ALONG(x) & MEET_ALONG(y) & MEET_ALONG(z);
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
