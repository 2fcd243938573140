/* What marching needs besides its sweeps, and redistancing. */
#include "field/tiles.h"

/* One element is a row of the box's tiles. */
__kernel void find_next_due(range all, pal_tiling t, __global const uint *due,
                            __global pal_march_report *report)
{
    uint next = as_uint(PAL_FAR);
    FOR_EACH (n, all) {
        const int3 row = TRIPLE(t.low) + unravel(n, (int3)(1, t.high[1] - t.low[1], 1));
        for (int z = row.z; z < (int)t.high[2]; z++)
            next = min(next, due[slot_of(t, (int3)(row.xy, z))]);
    }
    if (next < as_uint(PAL_FAR))
        atomic_min(&report->next, next);
}

/* How far a point is from the zero level, in cells, given that this passes between it and a
 * neighbour. It is exact for a plane. Along an axis with no crossing, the slope is the gentler of
 * the two, so that a steep neighbour does not draw the level near. Denormals count as 0, as some
 * devices would have it. */
static inline float time_to_level(const row_array *around, int k, float own, int3 p, int3 shape)
{
    if (fabs(own) < FLT_MIN)
        return 0.0f;
    float squares = 0.0f;
    for (int axis = 0; axis < 3; axis++) {
        const float before = divide(flush(around[2 * axis].point[k], FLT_MIN), own);
        const float after = divide(flush(around[2 * axis + 1].point[k], FLT_MIN), own);
        const float down = fabs(1.0f - before), up = fabs(1.0f - after);
        float slope = (before < 1.0f) != (after < 1.0f) ? lesser(down, up) : 0.0f;
        if (along(p, axis) == 0 || along(p, axis) == along(shape, axis) - 1)
            slope = greater(down, up);
        if (lesser(before, after) < FLT_MIN)
            slope = 1.0f - lesser(before, after);
        slope = lesser(slope, 0x1p40f);
        squares += slope * slope;
    }
    return divide(1.0f, root(squares));
}

/* One element is a tile. Fixes the times next to the zero level, and leaves the others unreached.
 */
__kernel void seed_from_levels(range all, pal_tiling t, __global const float *levels, uint offset,
                               uint stride, __global float *times, __global uint *due,
                               __global uint *marks, __global pal_march_report *report)
{
    const pal_spacing at = {offset, stride};
    uint seeded = 0;
    int4 faulty = 0;
    FOR_EACH (n, all) {
        const int3 tile = tile_in_box(t, n);
        bool fixed = false;
        for (int row = 0; row < ROWS; row++) {
            const int3 p = start_of_row(tile, row);
            const row_array own = {load_row(t, levels, at, p)};
            row_array around[6];
            float4 least = own.all, most = own.all;
#pragma unroll
            for (int side = 0; side < 6; side++) {
                around[side].all = load_row(t, levels, at, p + step_to(side));
                least = around[side].all < least ? around[side].all : least;
                most = around[side].all > most ? around[side].all : most;
            }
            faulty |= ~(fabs(own.all) <= FLT_MAX);
            const int4 inside = row_in_grid(t, p);
            const int4 near = inside & (least < FLT_MIN) & (most > -FLT_MIN);
            row_array time = {near ? (float4)0.0f : inside ? (float4)PAL_FAR : (float4)-PAL_FAR};
            if (any_in_row(near)) {
                fixed = true;
                for (int k = 0; k < PAL_BRICK; k++)
                    if (time.point[k] == 0.0f)
                        time.point[k] = -time_to_level(around, k, own.point[k], p + (int3)(0, 0, k),
                                                       TRIPLE(t.grid.shape));
            }
            vstore4(time.all, row, times + times_of(t, tile));
        }
        if (fixed)
            wake_around(t, due, marks, tile);
        seeded += fixed;
    }
    if (seeded)
        atomic_add(&report->seeded, seeded);
    if (any_in_row(faulty))
        atomic_or(&report->faulty, 1);
}

/* One element is a tile. */
__kernel void sign_by_levels(range all, pal_tiling t, __global const float *times,
                             __global const float *levels, uint offset, uint stride,
                             __global float *distances, uint distance_offset, uint distance_stride)
{
    const pal_spacing at = {offset, stride}, distance_at = {distance_offset, distance_stride};
    FOR_EACH (n, all) {
        const int3 tile = tile_in_box(t, n);
        for (int row = 0; row < ROWS; row++) {
            const int3 p = start_of_row(tile, row);
            const float4 distance = fabs(vload4(row, times + times_of(t, tile))) * t.grid.spacing;
            store_row(t, distances, distance_at, p,
                      load_row(t, levels, at, p) <= -FLT_MIN ? -distance : distance);
        }
    }
}
