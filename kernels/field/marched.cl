/* Marched fields of a mesh: from an exact band to fixed times, and from times to values. */
#include "field/tiles.h"

/* Of new minus old within a seam, in cells: the largest, and the largest step between neighbours.
 */
#define MOST_JUMP 0.125f
#define MOST_KINK 0.0625f

/* The faces' points are listed by axis, then by side, then by the two axes that follow. */
static inline int3 shape_of_faces(pal_grid grid, int axis)
{
    const int3 shape = TRIPLE(grid.shape);
    return (int3)(2, along(shape, (axis + 1) % 3), along(shape, (axis + 2) % 3));
}

/* One element is a point of the two faces across an axis, whose list starts at `start`. */
__kernel void place_face_points(range all, pal_grid grid, uint axis, uint start,
                                __global float *places)
{
    FOR_EACH (n, all) {
        int3 turned = unravel(n, shape_of_faces(grid, (int)axis));
        turned.x *= along(TRIPLE(grid.shape), (int)axis) - 1;
        const int3 p = axis == 0 ? turned : axis == 1 ? turned.zxy : turned.yzx;
        vstore3((float3)(grid_coordinate(grid, 0, p.x), grid_coordinate(grid, 1, p.y),
                         grid_coordinate(grid, 2, p.z)),
                start + n, places);
    }
}

/* PAL_FAR for a point that is on no face. */
static inline float distance_on_face(pal_grid grid, __global const float *faces, int3 p)
{
    float distance = PAL_FAR;
    for (int axis = 0; axis < 3; axis++) {
        const int across = along(p, axis);
        const int3 turned = (int3)(across > 0, along(p, (axis + 1) % 3), along(p, (axis + 2) % 3));
        if (across == 0 || across == along(TRIPLE(grid.shape), axis) - 1)
            distance = faces[ravel(turned, shape_of_faces(grid, axis))];
        faces += points_on_faces(grid, axis);
    }
    return distance;
}

static inline uint brick_of_tile(pal_tiling t, __global const uint *table, int3 tile)
{
    const int3 first = PAL_BRICK * tile;
    return place_in_field(t.grid, table, first.x, first.y, first.z);
}

/* Of a point in the tile whose brick starts at that place. */
static inline float value_in_brick(pal_tiling t, __global const float *band, uint brick, int3 p)
{
    const uint within = ravel(p & (PAL_BRICK - 1), (int3)PAL_BRICK);
    return value_at_place(t.grid, band, brick < PAL_ALL_INSIDE ? brick + within : brick);
}

/* One element is a tile of the grid. Fixes the times within the band, and if `has_faces`, on the
 * grid's faces. If `afresh`, the others are unreached. Otherwise they stay, and only tiles that
 * differ from `values` and the times so far count as seeded. `kinds` remembers the tiles with
 * nothing fixed, and their signs. */
__kernel void seed_from_band(range all, pal_tiling t, __global const uint *table,
                             __global const float *band, uint has_faces,
                             __global const float *faces, uint afresh, __global const float *values,
                             __global uint *kinds, __global float *times, __global uint *due,
                             __global uint *marks, __global pal_march_report *report)
{
    const int3 shape = TRIPLE(t.grid.shape), tiles = TRIPLE(t.tiles);
    const float per_cell = divide(1.0f, t.grid.spacing);
    int3 low = INT_MAX, high = 0;
    FOR_EACH (n, all) {
        const int3 tile = unravel(n, tiles), first = PAL_BRICK * tile, end = end_of_tile(t, tile);
        const uint brick = brick_of_tile(t, table, tile), slot = slot_of(t, tile);
        const bool on_face = has_faces && !is_within(tile, (int3)1, tiles - 1);
        const uint kind = on_face ? 0 : brick;
        if (kind >= PAL_ALL_INSIDE && !afresh && kinds[n] == kind)
            continue;
        kinds[n] = kind;
        bool changed = false, flipped = afresh;
        FOR_POINTS(p, first, end)
        {
            const float value = value_in_brick(t, band, brick, POINT(p));
            const float exact = fabs(value) < t.grid.band ? fabs(value)
                                : on_face ? distance_on_face(t.grid, faces, POINT(p))
                                          : PAL_FAR;
            __global float *time = times + time_at(t, POINT(p));
            const float old = afresh ? PAL_FAR : *time;
            const float freed = old > 0.0f ? old : max(-old, t.grid.band * per_cell);
            *time = exact < PAL_FAR ? -exact * per_cell : freed;
            changed |= *time != old;
            flipped = flipped || (values[ravel(POINT(p), shape)] < 0.0f) != (value < 0.0f);
        }
        if (changed)
            wake_around(t, due, marks, tile);
        if (changed || flipped) {
            atomic_or(marks + slot, PAL_TOUCHED);
            low = min(low, tile);
            high = max(high, tile + 1);
        }
    }
    for (int axis = 0; axis < 3 && high.x > 0; axis++) {
        atomic_min(report->low + axis, (uint)along(low, axis));
        atomic_max(report->high + axis, (uint)along(high, axis));
    }
}

/* How many points of the box lie between this one and a side; or very many, if the grid ends there.
 */
static inline float depth_from(pal_tiling t, int3 p, int side)
{
    const int low = along(TRIPLE(t.low), side / 2), high = along(TRIPLE(t.high), side / 2);
    if (side % 2 == 0)
        return low == 0 ? PAL_FAR : (float)(along(p, side / 2) - PAL_BRICK * low);
    return high == along(TRIPLE(t.tiles), side / 2)
               ? PAL_FAR
               : (float)(PAL_BRICK * high - 1 - along(p, side / 2));
}

/* A bit for each side whose seam, or the blend within that, reaches the points from first to last.
 */
static inline uint seams_at(pal_tiling t, int3 first, int3 last, float blend)
{
    uint sides = 0;
    for (int side = 0; side < 6; side++)
        sides |= (uint)(depth_from(t, side % 2 ? last : first, side) < PAL_SEAM + blend) << side;
    return sides;
}

/* A length. */
static inline float new_minus_old(pal_tiling t, __global const float *times,
                                  __global const float *values, int3 p)
{
    return fabs(times[time_at(t, p)]) * t.grid.spacing -
           fabs(values[ravel(p, TRIPLE(t.grid.shape))]);
}

/* One element is a tile of the box. */
__kernel void check_seam(range all, pal_tiling t, float blend, __global const float *values,
                         __global const float *times, __global const uint *marks,
                         __global pal_march_report *report)
{
    uint jumps = 0;
    FOR_EACH (n, all) {
        const int3 tile = tile_in_box(t, n), first = PAL_BRICK * tile, end = end_of_tile(t, tile);
        if (!(marks[slot_of(t, tile)] & PAL_TOUCHED) ||
            !(seams_at(t, first, end - 1, blend) & ~jumps))
            continue;
        FOR_POINTS(p, first, end)
        {
            const float here = new_minus_old(t, times, values, POINT(p));
            bool rough = fabs(here) > MOST_JUMP * t.grid.spacing;
            for (int axis = 0; axis < 3; axis++) {
                const int3 before = max(POINT(p) - unit_along(axis), 0);
                rough |= fabs(here - new_minus_old(t, times, values, before)) >
                         MOST_KINK * t.grid.spacing;
            }
            if (rough)
                jumps |= seams_at(t, POINT(p), POINT(p), blend);
        }
    }
    if (jumps)
        atomic_or(&report->jumps, jumps);
}

/* The share of the new value: 0 in the seam, and then rising smoothly from each side in turn. */
static inline float weight_at(pal_tiling t, int3 p, float blend)
{
    float weight = 1.0f;
    for (int side = 0; side < 6; side++) {
        const float past_seam = depth_from(t, p, side) - (float)(PAL_SEAM - 1);
        const float s = divide(min(max(past_seam, 0.0f), blend + 1.0f), blend + 1.0f);
        weight *= s * s * (3.0f - 2.0f * s);
    }
    return weight;
}

/* One element is a tile of the box. A tile that is only blended in stays touched, so that it is
 * written in full once the box has grown. */
__kernel void write_marched(range all, pal_tiling t, float blend, __global const uint *table,
                            __global const float *band, __global float *values,
                            __global const float *times, __global uint *marks,
                            __global pal_march_report *report)
{
    uint written = 0;
    FOR_EACH (n, all) {
        const int3 tile = tile_in_box(t, n), first = PAL_BRICK * tile, end = end_of_tile(t, tile);
        const uint slot = slot_of(t, tile);
        if (!(marks[slot] & PAL_TOUCHED))
            continue;
        const uint brick = brick_of_tile(t, table, tile);
        const bool blended = seams_at(t, first, end - 1, blend) != 0;
        FOR_POINTS(p, first, end)
        {
            __global float *value = values + ravel(POINT(p), TRIPLE(t.grid.shape));
            const float near = value_in_brick(t, band, brick, POINT(p));
            float distance = fabs(times[time_at(t, POINT(p))]) * t.grid.spacing;
            if (blended)
                distance = fabs(*value) + weight_at(t, POINT(p), blend) * (distance - fabs(*value));
            *value = fabs(near) < t.grid.band ? near : copysign(distance, near);
        }
        if (!blended)
            marks[slot] &= ~PAL_TOUCHED;
        written += (uint)((end.x - first.x) * (end.y - first.y) * (end.z - first.z));
    }
    if (written)
        atomic_add(&report->written, written);
}
