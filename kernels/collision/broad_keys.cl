/* The keys that put boxes in order. */
#include "collision/broad.h"
#include "collision/curve.h"

/* A box is large if it would meet more than so many, were they spread evenly. */
#define MANY 1024.0f

static inline mask is_ordered(real low, real high)
{
    const mask from = as_mask(low), to = as_mask(high);
    return (low == low) & (high == high) & (IN_ORDER(from, INT_MAX) <= IN_ORDER(to, INT_MAX));
}

static inline vec3 size_of(sides b)
{
    return lesser3(sub3(b.high, b.low), spread3(FAR_OFF, FAR_OFF, FAR_OFF));
}

/* If `size` is above `least`, rounds to a multiple of the power of two below it. */
static inline real snap(real middle, real size, real least)
{
    const real shift = bits_real(real_bits(size) & 0x7f800000U) * 0x1.8p23f;
    return pick(size > least, (middle + shift) - shift, middle);
}

/* The point that stands for a box on the curve. Along its long sides it is rounded, so that rods
 * and plates of one direction come together. A leaf of crossed rods would be a large box. */
INLINED vec3 anchor_of(sides b)
{
    const vec3 size = size_of(b);
    const real least = 4.0f * lesser(lesser(size.x, size.y), size.z);
    return make3(snap(middle_between(b.low.x, b.high.x), size.x, least),
                 snap(middle_between(b.low.y, b.high.y), size.y, least),
                 snap(middle_between(b.low.z, b.high.z), size.z, least));
}

/* One element for each box: writes its number, and its place on the curve. Large boxes come before
 * all others. So the many that meet one each find it, and it need not find them all by itself.
 * `spacing` is the distance between neighbours, as a share of the scene's. */
__kernel IN_LANES void key_boxes(range all, uint levels, float spacing, __global const float *boxes,
                                 pal_spacing at, __global pal_broad_notes *notes,
                                 __global uint *keys, __global uint *names)
{
    if (all.count == 0)
        return;
    const vec3 low = spread_point(notes->low), high = spread_point(notes->high);
    const curve c = curve_through(low, high, levels);
    const vec3 scene = greater3(sub3(high, low), spread3(0x1p-100f, 0x1p-100f, 0x1p-100f));
    const vec3 per_scene = make3(divide((real)1.0f, scene.x), divide((real)1.0f, scene.y),
                                 divide((real)1.0f, scene.z));
    whole first_bad = UINT_MAX;
    FOR_EACH (i, all) {
        const sides b = load_sides(boxes, at, i, all.count);
        const mask sound = is_ordered(b.low.x, b.high.x) & is_ordered(b.low.y, b.high.y) &
                           is_ordered(b.low.z, b.high.z);
        first_bad = min(first_bad, sound ? (whole)UINT_MAX : i + LANE_NUMBERS);
        const vec3 size = size_of(b);
        const real share = lesser(size.x * per_scene.x + spacing, (real)1.0f) *
                           lesser(size.y * per_scene.y + spacing, (real)1.0f) *
                           lesser(size.z * per_scene.z + spacing, (real)1.0f);
        *(__global whole *)(keys + i) = cell_at(c, anchor_of(b));
        *(__global whole *)(names + i) = share * (float)all.count > MANY ? (whole)0 : (whole)1;
    }
    /* In a loop of its own, so that a CPU overlaps the turns of both. */
    FOR_EACH (i, all) {
        __global whole *key = (__global whole *)(keys + i), *name = (__global whole *)(names + i);
        *key = *name << (3 * levels) | place_on_curve(*key, levels);
        *name = i + LANE_NUMBERS;
    }
    const lane_array bad = {bits_real(first_bad)};
    for (int k = 0; k < LANES; k++)
        if (as_uint(bad.lane[k]) != UINT_MAX)
            atomic_min(&notes->first_bad, as_uint(bad.lane[k]));
}

/* One element for each box: writes its x, y and z on the curve. */
__kernel IN_LANES void anchor_boxes(range all, __global const float *boxes, pal_spacing at,
                                    __global float *anchors)
{
    FOR_EACH (i, all) {
        const vec3 p = anchor_of(load_sides(boxes, at, i, all.count));
#define STORE_ANCHOR(k, value) vstore3((value).xyz, i + (k), anchors)
        TO_LANES(STORE_ANCHOR, p.x, p.y, p.z, p.z);
    }
}
