/* For the stages that compare 8 boxes with 8 boxes: the children of two nodes, or the triangles of
 * two leaves. One element is one pair, and its boxes go through the lanes, 8 at most.
 *
 * What moves has a box at the start and one at the end, and stays within their blend. So two things
 * are apart if one side of a box parts them at both times, however far they travel together. */
#ifndef PAL_COLLISION_BOXES_H
#define PAL_COLLISION_BOXES_H

#if LANES == 16
#undef LANES
#define LANES 8
#endif
#include "collision/pool.h"

/* Runs over 8 boxes, LANES at a time from k. Unrolled at one lane, it would overflow a GPU's
 * registers, and take AMD's compiler a minute. */
#define FOR_EACH_BOX(k) _Pragma("unroll 1") for (uint k = 0; k < PAL_WIDTH; k += LANES)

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

/* The boxes of one side of a pair, in private memory. */
typedef union eight_boxes {
    real parts[12][PAL_WIDTH / LANES];
    float rows[12][PAL_WIDTH];
} eight_boxes;

INLINED void put_box(eight_boxes *to, int row, uint k, box a)
{
    const real sides[6] = {a.low.x, a.low.y, a.low.z, a.high.x, a.high.y, a.high.z};
#pragma unroll
    for (int i = 0; i < 6; i++)
        to->parts[row + i][k / LANES] = sides[i];
}

INLINED void put_boxes(eight_boxes *to, uint k, boxes a, bool moving)
{
    put_box(to, 0, k, a.from);
    if (moving)
        put_box(to, 6, k, a.to);
}

#define BOX_OF_ROWS(ROW, first)                                                                    \
    {                                                                                              \
        make3(ROW(first), ROW(first + 1), ROW(first + 2)),                                         \
            make3(ROW(first + 3), ROW(first + 4), ROW(first + 5))                                  \
    }

/* Those from k on. */
INLINED boxes get_boxes(const eight_boxes *from, uint k, bool moving)
{
#define PART_OF_ROW(row) from->parts[row][k / LANES]
    const boxes a = {BOX_OF_ROWS(PART_OF_ROW, 0), BOX_OF_ROWS(PART_OF_ROW, 6 * moving)};
    return a;
}

/* Box k, in every lane. */
INLINED boxes spread_boxes(const eight_boxes *from, uint k, bool moving)
{
#define ONE_OF_ROW(row) (real) from->rows[row][k]
    const boxes a = {BOX_OF_ROWS(ONE_OF_ROW, 0), BOX_OF_ROWS(ONE_OF_ROW, 6 * moving)};
    return a;
}

/* Bit k of lane j becomes bit 8 j + k. */
INLINED ulong pack_bits(whole bits)
{
    bits <<= LANE_NUMBERS % 4 * 8;
#if LANES == 8
    return upsample(FOLD_4(EITHER, bits.hi), FOLD_4(EITHER, bits.lo));
#else
    return FOLD_LANES(EITHER, bits);
#endif
}

/* Bit 8 j + k tells whether box k of the first side meets box j of the second. */
INLINED ulong all_met(const eight_boxes *sides, bool moving)
{
    ulong met = 0;
    FOR_EACH_BOX (j) {
        const boxes b = get_boxes(sides + 1, j, moving);
        whole bits = 0;
        /* Left as a loop, it spreads each number by a load and not by a shuffle. */
#pragma unroll 1
        for (uint k = 0; k < PAL_WIDTH; k++)
            bits |= bits_if(boxes_meet(spread_boxes(sides, k, moving), b, moving), 1U << k);
        met |= pack_bits(bits) << PAL_WIDTH * j;
    }
    return met;
}

/* Of a, as seen from b. */
INLINED vec3 travel_of(boxes a, boxes b)
{
    return sub3(sub3(a.to.high, a.from.high), sub3(b.to.high, b.from.high));
}

/* Whether that is longer than the two are together, in the first lane. */
INLINED bool is_fast(boxes a, boxes b)
{
    const vec3 sizes = add3(sub3(a.from.high, a.from.low), sub3(b.from.high, b.from.low));
    return first_lane(largest3(travel_of(a, b))) > first_lane(largest3(sizes)) + 0x1p-100f;
}

/* Things that pass each other fast and askew overlap along each axis, but at different times. Seen
 * across their relative motion, they do not. This turns both sides to that view, and is all_met()
 * there. */
INLINED ulong met_across(eight_boxes *sides)
{
    const vec3 travel = travel_of(spread_boxes(sides, 0, true), spread_boxes(sides + 1, 0, true));
    const vec3 v = scale3(travel, unit_scale(largest3(travel)));
    const real zero = 0.0f;
    const frame across = {make3(zero, v.z, -v.y), make3(-v.z, zero, v.x), make3(v.y, -v.x, zero),
                          zero3()};
#pragma unroll 1
    for (int side = 0; side < 2; side++)
        FOR_EACH_BOX (k) {
            const boxes a = get_boxes(sides + side, k, true);
            put_boxes(sides + side, k, (boxes){place_box(across, a.from), place_box(across, a.to)},
                      true);
        }
    return all_met(sides, true);
}

/* The bits of all_met() that are `wanted`, less those that pass each other. Spoils the sides. */
INLINED ulong boxes_met(eight_boxes *sides, ulong wanted, bool moving)
{
    const ulong met = all_met(sides, moving) & wanted;
    const bool passing =
        moving && is_fast(get_boxes(sides, 0, true), get_boxes(sides + 1, 0, true));
    return passing && met ? met & met_across(sides) : met;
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

INLINED void write_held(held *h, pal_pass pass, __global uint *counts, __global uint *to)
{
    const uint at = claim(pass, counts, PAL_PAIR_WORDS * h->children);
    for (uint i = 0, next = at / PAL_PAIR_WORDS; i < h->count && at != NO_ROOM; i++)
        for (ulong met = h->met[i]; met; met &= met - 1) {
            const uint bit = lowest_bit(met);
            vstore4(h->firsts[i] + (uint4)(0, 0, bit % PAL_WIDTH, bit / PAL_WIDTH), next++, to);
        }
    h->count = h->children = 0;
}

#endif
