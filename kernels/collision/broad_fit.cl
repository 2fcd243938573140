/* The steps of building a tree of plain boxes that take one thing at a time. */
#include "collision/broad.h"

#define SAMPLES 256

#define PRECISE_INFINITY (0x7ffL << 52)

/* The bits of a float, from precise_side(). It only has to keep the order, ties aside. So the
 * distance from an origin may be a count of the doubles between, which needs no float64. */
static inline uint narrow(long side, long origin, float step)
{
    if (step > 0.0f && abs(side) < PRECISE_INFINITY)
        return as_uint((float)sub_sat(side, origin) * step);
    const long bits = (long)(abs(side) >> 29) - ((1023L - 127L) << 23);
    return (uint)clamp(bits, 0L, 0x7f800000L) | (side < 0 ? 0x80000000U : 0);
}

/* Whether narrow() from zero gives no other side the same bits, among those for which this holds.
 */
static inline bool is_narrow(long side)
{
    const ulong size = abs(side), exponent = size >> 52;
    return (size << 35 == 0) & ((size == 0) | (exponent - 897 < 254) | (exponent == 0x7ff));
}

/* One element for each box of doubles: writes it as floats, and as NaN if it is to be refused. */
__kernel void narrow_boxes(range all, pal_broad_origin origin, __global const long *precise,
                           __global uint *boxes, __global pal_broad_notes *notes)
{
    bool lossless = true;
    FOR_EACH (i, all) {
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            const long low = precise_side(precise, i, axis);
            const long high = precise_side(precise, i, 3 + axis);
            const bool sound =
                (-PRECISE_INFINITY <= low) & (low <= high) & (high <= PRECISE_INFINITY);
            const long bits = as_long(upsample(origin.upper[axis], origin.lower[axis]));
            const long from = IN_ORDER(bits, LONG_MAX);
            const float step = origin.step[axis];
            boxes[6 * (size_t)i + axis] = sound ? narrow(low, from, step) : UINT_MAX;
            boxes[6 * (size_t)i + 3 + axis] = narrow(high, from, step);
            lossless &= is_narrow(low) & is_narrow(high) & (step == 0.0f);
        }
    }
    if (!lossless)
        atomic_or(&notes->rounded, 1);
}

/* One element: starts the notes, all but `rounded`. A sample spares a pass over all boxes, and
 * seldom has the few that lie far out. Those count as at the edge of the curve. */
__kernel void sample_boxes(range all, uint count, __global const float *boxes, pal_spacing at,
                           __global pal_broad_notes *notes)
{
    FOR_EACH (only, all) {
        vec3 low = spread3(FAR_OFF, FAR_OFF, FAR_OFF), high = scale3(low, -1.0f);
        for (uint k = 0; k < SAMPLES; k++) {
            const sides b = load_sides(boxes, at, mul_hi(k * 0x9e3779b1U, count), count);
            const vec3 middle =
                make3(middle_between(b.low.x, b.high.x), middle_between(b.low.y, b.high.y),
                      middle_between(b.low.z, b.high.z));
            low = lesser3(low, middle);
            high = greater3(high, middle);
        }
        vstore3((float3)(low.x, low.y, low.z), 0, notes->low);
        vstore3((float3)(high.x, high.y, high.z), 0, notes->high);
        notes->first_bad = UINT_MAX;
        notes->crowding = notes->pairs = notes->refuted = notes->cut = notes->unsorted = 0;
    }
}

/* One element for each whole unit of sorted keys: counts the later units with the same key. */
__kernel void weigh_crowds(range all, __global const uint *keys, __global pal_broad_notes *notes)
{
    uint sum = 0;
    FOR_EACH (unit, all) {
        const uint key = keys[unit * PAL_CROWD_UNIT];
        uint later = 0;
        for (uint step = 1; step <= PAL_LONGEST_CROWD; step *= 2)
            later = unit + step < all.count && keys[(unit + step) * PAL_CROWD_UNIT] == key ? step
                                                                                           : later;
        sum += later;
    }
    if (sum)
        atomic_add(&notes->crowding, sum);
}

#define BOTH(a, b) ((a) & (b))

/* Gives a child, which is stored at `place`, its box and its bits in its parent. */
INLINED void report_to_parent(__global pal_eight *eights, __global pal_eight_masks *masks,
                              bool masked, uint child, uint place, bool exists)
{
    const uint parent = parent_of(child), k = (child - 1) % PAL_WIDTH;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const int8 lows = exists ? vload8(0, eights[place].min[axis]) : (int8)INT_MAX;
        const int8 highs = exists ? vload8(0, eights[place].max[axis]) : (int8)INT_MIN;
        eights[parent].min[axis][k] = FOLD_8(LESSER, lows);
        eights[parent].max[axis][k] = FOLD_8(GREATER, highs);
    }
    if (masked) {
        const uint8 groups = exists ? vload8(0, masks[place].groups) : (uint8)UINT_MAX;
        const uint8 ignores = exists ? vload8(0, masks[place].ignores) : (uint8)UINT_MAX;
        masks[parent].groups[k] = FOLD_8(BOTH, groups);
        masks[parent].ignores[k] = FOLD_8(BOTH, ignores);
        const uint8 any = exists ? vload8(0, masks[place].any_groups) : (uint8)0;
        masks[parent].any_groups[k] = FOLD_8(LESSER, any) ? FOLD_8(EITHER, any) : 0;
    }
}

/* One element for each child of the lowest nodes: gathers the boxes that the sort put there. */
__kernel void gather_boxes(range all, pal_broad_shape shape, uint count,
                           __global const int *restrict boxes, pal_spacing at,
                           __global const uint *restrict bits, pal_spacing bits_at,
                           __global const uint *restrict names, __global pal_eight *restrict eights,
                           __global pal_eight_masks *restrict masks)
{
    /* First just the copying, so that a CPU has many loads under way at once. */
    FOR_EACH (leaf, all) {
        __global int *to = (__global int *)(eights + shape.node_count + leaf);
#pragma unroll
        for (int k = 0; k < PAL_WIDTH; k++) {
            __global const int *from =
                boxes + place_of(at, names[min(leaf * PAL_WIDTH + k, count - 1)]);
            vstore4(vload4(0, from), 0, to + 6 * k);
            vstore2(vload2(2, from), 2, to + 6 * k);
        }
    }
    FOR_EACH (leaf, all) {
        const uint first = leaf * PAL_WIDTH, place = shape.node_count + leaf;
        const int8 filled = as_int8(first + EIGHT_NUMBERS) < (int)count;
        __global const int *from = (__global const int *)(eights + place);
#define EACH(ITEM, k)                                                                              \
    (ITEM(0, k), ITEM(1, k), ITEM(2, k), ITEM(3, k), ITEM(4, k), ITEM(5, k), ITEM(6, k), ITEM(7, k))
#define SIDE(slot, k) from[6 * (slot) + (k)]
#define BITS(slot, k) bits[place_of(bits_at, names[min(first + (slot), count - 1)]) + (k)]
        int8 rows[6];
#pragma unroll
        for (int k = 0; k < 6; k++)
            rows[k] = (int8)EACH(SIDE, k);
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            const int8 low = rows[axis], high = rows[3 + axis];
            vstore8(filled ? IN_ORDER(low, INT_MAX) : (int8)INT_MAX, 0, eights[place].min[axis]);
            vstore8(filled ? IN_ORDER(high, INT_MAX) : (int8)INT_MIN, 0, eights[place].max[axis]);
        }
        if (bits_at.stride) {
            const uint8 groups = (uint8)EACH(BITS, 0);
            vstore8(groups, 0, masks[place].groups);
            vstore8(groups, 0, masks[place].any_groups);
            vstore8((uint8)EACH(BITS, 1), 0, masks[place].ignores);
        }
        report_to_parent(eights, masks, bits_at.stride, shape.first_leaf + leaf, place, true);
    }
}

/* One element for each child of a level of nodes. The `count` that exist start at `first`. */
__kernel void fit_boxes(range all, uint first, uint count, uint masked, __global pal_eight *eights,
                        __global pal_eight_masks *masks)
{
    FOR_EACH (i, all)
        report_to_parent(eights, masks, masked, first + i, first + i, i < count);
}
