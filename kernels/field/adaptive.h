/* Interpolating an adaptive field: see adaptive_layout.h. For LANES of 1. */
#ifndef PAL_FIELD_ADAPTIVE_H
#define PAL_FIELD_ADAPTIVE_H

#include "field/adaptive_layout.h"
#include "field/cell.h"

/* How many points each of a cell's corners comes after its first, and a bit for each of those. */
#define CORNER_STEPS (uint8)(0, 1, 5, 6, 25, 26, 30, 31)
#define CORNER_BITS 0xc6000063U

#define EIGHT_OF(from, at)                                                                         \
    (int8)((from)[at.s0], (from)[at.s1], (from)[at.s2], (from)[at.s3], (from)[at.s4],              \
           (from)[at.s5], (from)[at.s6], (from)[at.s7])

/* The 32 bits of a set from that of a cell's first corner on. */
static inline uint bits_from(__global const uint *set, uint point)
{
    return (uint)(upsample(set[point / 32 + 1], set[point / 32]) >> point % 32);
}

/* Of the cell whose first corner is that point of a patch. */
INLINED float8 corners_in_patch(__global const uint *set, uint width, uint point)
{
    const uint word = point / 32;
    const uint before = popcount(word > 0 ? set[0] : 0) + popcount(word > 1 ? set[1] : 0) +
                        popcount(set[word] & ((1U << point % 32) - 1));
    const uint8 bits = bits_from(set, point), own = (uint8)1 << CORNER_STEPS;
    const uint8 at = before + popcount(bits & (own - 1));
    __global const int *numbers = (__global const int *)set + PAL_PATCH_ROOM / 32;
    const int8 found = width == 1   ? EIGHT_OF((__global const char *)numbers, at)
                       : width == 2 ? EIGHT_OF((__global const short *)numbers, at)
                                    : EIGHT_OF(numbers, at);
    return convert_float8(found & ((bits & own) != 0));
}

/* The slopes along x, y and z, and the value. */
INLINED float4 blend_corners(float8 v, float3 t)
{
    const float4 rise = v.hi - v.lo, square = v.lo + t.x * rise;
    const float4 low = (float4)(rise.lo, square.lo), up = (float4)(rise.hi, square.hi) - low;
    const float4 line = low + t.y * up;
    const float4 first = (float4)(line.x, up.z, line.w - line.z, line.z);
    return first + t.z * ((float4)(line.y, up.w, first.z, line.w) - first);
}

/* At a place from 0 to 1 within a cell of the grid. */
INLINED sample sum_levels(pal_grid grid, pal_levels levels, __global const pal_patch_entry *table,
                          __global const uint *numbers, uint3 at, float3 within)
{
    const uint3 top = (at >> levels.top) / PAL_BRICK;
    uint patch = (top.x * patches_along(grid.shape[1], levels.top) + top.y) *
                     patches_along(grid.shape[2], levels.top) +
                 top.z;
    float4 sum = 0.0f;
    for (uint level = levels.top; patch != UINT_MAX; level--) {
        const pal_patch_entry entry = table[patch];
        const uint3 own = (at >> level) % PAL_BRICK;
        const uint point = own.x * PAL_PATCH_LAYER + own.y * PAL_PATCH_SIDE + own.z;
        __global const uint *set = numbers + entry.numbers / 4;
        if (entry.numbers && bits_from(set, point) & CORNER_BITS) {
            const float scale = as_float((127 - level) << 23);
            const float3 t = (convert_float3(as_int3(at & ((1U << level) - 1))) + within) * scale;
            sum += blend_corners(corners_in_patch(set, entry.numbers % 4, point), t) *
                   (float4)(scale, scale, scale, 1.0f);
        }
        const uint bit = 1U << (own.x / 2 * 4 + own.y / 2 * 2 + own.z / 2);
        patch = entry.children & bit ? entry.children / 256 + popcount(entry.children & (bit - 1))
                                     : UINT_MAX;
    }
    const vec3 rise = flush3(make3(sum.x, sum.y, sum.z), 0x1p-30f);
    const sample s = {greater(flush(sum.w, 0x1p-30f) * levels.quantum, levels.least),
                      scale3(rise, divide(levels.quantum, grid.spacing))};
    return s;
}

#endif
