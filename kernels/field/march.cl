/* What marching needs besides its sweeps, and redistancing. */
#include "field/tiles.h"
#include "runtime/spacing.h"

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

/* Denormals count as 0, as some devices would have it. */
static inline float level_at(__global const float *levels, pal_spacing at, uint point)
{
    return flush(levels[place_of(at, point)], FLT_MIN);
}

/* How far a point is from the zero level, in cells, if that passes between it and a neighbour; or
 * PAL_FAR. It is exact for a plane. Along an axis with no crossing, the slope is the gentler of the
 * two, so that a steep neighbour does not draw the level near. */
static inline float time_to_level(__global const float *levels, pal_spacing at, int3 p, int3 shape)
{
    const float own = level_at(levels, at, ravel(p, shape));
    if (own == 0.0f)
        return 0.0f;
    float squares = 0.0f;
    bool crosses = false;
    for (int axis = 0; axis < 3; axis++) {
        const int3 step = unit_along(axis);
        const bool first = along(p, axis) == 0, last = along(p, axis) == along(shape, axis) - 1;
        const float before = divide(level_at(levels, at, ravel(first ? p : p - step, shape)), own);
        const float after = divide(level_at(levels, at, ravel(last ? p : p + step, shape)), own);
        const float down = min(fabs(1.0f - before), 0x1p40f), up = min(fabs(1.0f - after), 0x1p40f);
        float slope = first                               ? up
                      : last                              ? down
                      : (before < 1.0f) != (after < 1.0f) ? min(down, up)
                                                          : 0.0f;
        if (min(before, after) < FLT_MIN) {
            slope = min(1.0f - min(before, after), 0x1p40f);
            crosses = true;
        }
        squares += slope * slope;
    }
    return crosses ? divide(1.0f, root(squares)) : PAL_FAR;
}

/* One element is a tile. Fixes the times next to the zero level, and leaves the others unreached.
 */
__kernel void seed_from_levels(range all, pal_tiling t, __global const float *levels, uint offset,
                               uint stride, __global float *times, __global uint *due,
                               __global uint *marks, __global pal_march_report *report)
{
    const pal_spacing at = {offset, stride};
    const int3 shape = TRIPLE(t.grid.shape);
    uint seeded = 0;
    FOR_EACH (n, all) {
        const int3 tile = tile_in_box(t, n), first = PAL_BRICK * tile, end = end_of_tile(t, tile);
        const int3 before = max(first - 1, 0), after = min(end + 1, shape);
        int least = INT_MAX, most = INT_MIN;
        uint largest = 0;
        FOR_POINTS(p, before, after)
        {
            const int bits = as_int(levels[place_of(at, ravel(POINT(p), shape))]);
            const int size = bits & INT_MAX, rank = bits < 0 ? -size : size;
            least = min(least, rank);
            most = max(most, rank);
            largest = max(largest, (uint)size);
        }
        const bool finite = largest <= as_uint(FLT_MAX);
        const bool near = finite && least < as_int(FLT_MIN) && most > -as_int(FLT_MIN);
        bool fixed = false;
        FOR_POINTS(p, first, end)
        {
            const float time = near ? time_to_level(levels, at, POINT(p), shape) : PAL_FAR;
            times[time_at(t, POINT(p))] = time < PAL_FAR ? -time : time;
            fixed |= time < PAL_FAR;
        }
        if (fixed)
            wake_around(t, due, marks, tile);
        if (!finite)
            atomic_or(&report->faulty, 1);
        seeded += fixed;
    }
    if (seeded)
        atomic_add(&report->seeded, seeded);
}

/* One element is a point. */
__kernel void sign_by_levels(range all, pal_tiling t, __global const float *times,
                             __global const float *levels, uint offset, uint stride,
                             __global float *distances, uint distance_offset, uint distance_stride)
{
    const pal_spacing at = {offset, stride}, distance_at = {distance_offset, distance_stride};
    FOR_EACH (n, all) {
        const float time = times[time_at(t, unravel(n, TRIPLE(t.grid.shape)))];
        const float distance = fabs(time) * t.grid.spacing;
        distances[place_of(distance_at, n)] = level_at(levels, at, n) < 0.0f ? -distance : distance;
    }
}
