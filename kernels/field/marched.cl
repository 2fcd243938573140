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

/* Of the tile whose brick starts at that place. */
static inline float4 row_of_band(pal_tiling t, __global const float *band, uint brick, int row)
{
    return brick < PAL_ALL_INSIDE ? vload4(row, band + brick)
                                  : (float4)value_at_place(t.grid, band, brick);
}

static inline float4 row_on_faces(pal_tiling t, __global const float *faces, int3 p)
{
    row_array row = {(float4)PAL_FAR};
    for (int k = 0; k < PAL_BRICK; k++)
        if (is_within(p + (int3)(0, 0, k), (int3)0, TRIPLE(t.grid.shape)))
            row.point[k] = distance_on_face(t.grid, faces, p + (int3)(0, 0, k));
    return row.all;
}

/* One element is a tile of the box. Fixes the times within the band, and if `has_faces`, on the
 * grid's faces. If `afresh`, the others are unreached. Otherwise they stay as they are, and only
 * the tiles that change are woken. */
__kernel void seed_from_band(range all, pal_tiling t, __global const uint *table,
                             __global const float *band, uint has_faces,
                             __global const float *faces, uint afresh,
                             __global pal_seeding *seedings, __global float *times,
                             __global uint *due, __global uint *marks,
                             __global pal_march_report *report)
{
    const int3 tiles = TRIPLE(t.tiles);
    const float per_cell = divide(1.0f, t.grid.spacing);
    int3 low = INT_MAX, high = 0;
    FOR_EACH (i, all) {
        const int3 tile = tile_in_box(t, i);
        const uint n = ravel(tile, tiles), brick = brick_of_tile(t, table, tile);
        const bool on_face = has_faces && !is_within(tile, (int3)1, tiles - 1);
        if (!afresh && !on_face && brick >= PAL_ALL_INSIDE && seedings[n].brick == brick)
            continue;
        __global float *own = times + times_of(t, tile);
        int4 changed = 0, negative = 0;
        for (int row = 0; row < ROWS; row++) {
            const int3 p = start_of_row(tile, row);
            const int4 inside = row_in_grid(t, p);
            const float4 value = row_of_band(t, band, brick, row);
            float4 exact = on_face ? row_on_faces(t, faces, p) : (float4)PAL_FAR;
            exact = fabs(value) < t.grid.band ? fabs(value) : exact;
            const float4 old = afresh ? (float4)PAL_FAR : vload4(row, own);
            const float4 freed = old > 0.0f ? old : max(-old, (float4)(t.grid.band * per_cell));
            const float4 time = exact < PAL_FAR ? -exact * per_cell : freed;
            vstore4(inside ? time : (float4)-PAL_FAR, row, own);
            changed |= inside & (as_int4(time) != as_int4(old));
            negative |= inside & (value < 0.0f) & (1 << row);
        }
        const uint2 signs = as_uint2(negative.xy) | as_uint2(negative.zw) << ROWS;
        if (any_in_row(changed))
            wake_around(t, due, marks, tile);
        if (afresh || any_in_row(changed) || seedings[n].negative[0] != signs.x ||
            seedings[n].negative[1] != signs.y) {
            atomic_or(marks + slot_of(t, tile), PAL_TOUCHED);
            low = min(low, tile);
            high = max(high, tile + 1);
        }
        seedings[n].brick = on_face ? 0 : brick;
        vstore2(signs, 0, seedings[n].negative);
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

static inline uint seams_in_tile(pal_tiling t, int3 tile, float blend)
{
    return seams_at(t, PAL_BRICK * tile, PAL_BRICK * tile + (PAL_BRICK - 1), blend);
}

/* Of the field's own values. */
static inline pal_spacing packed(void)
{
    const pal_spacing at = {0, 1};
    return at;
}

/* A length for each point of the row that starts at p. */
static inline float4 new_minus_old(pal_tiling t, __global const float *times,
                                   __global const float *values, int3 p)
{
    const int row = p.x % PAL_BRICK * PAL_BRICK + p.y % PAL_BRICK;
    return fabs(vload4(row, times + times_of(t, p / PAL_BRICK))) * t.grid.spacing -
           fabs(load_row(t, values, packed(), p));
}

/* Whether new minus old is large at each point of a row, or differs much from that at one of the
 * three points before. */
static inline int4 find_jumps(pal_tiling t, __global const float *times,
                              __global const float *values, int3 p)
{
    const float4 here = new_minus_old(t, times, values, p);
    int4 jumps = fabs(here) > MOST_JUMP * t.grid.spacing;
    for (int axis = 0; axis < 3; axis++) {
        const int3 step = (axis == 2 ? PAL_BRICK : 1) * unit_along(axis);
        float4 before = new_minus_old(t, times, values, max(p - step, (int3)0));
        if (axis == 2)
            before = (float4)(p.z > 0 ? before.w : here.x, here.xyz);
        jumps |= fabs(here - before) > MOST_KINK * t.grid.spacing;
    }
    return jumps & row_in_grid(t, p);
}

/* One element is a tile of the box. */
__kernel void check_seam(range all, pal_tiling t, float blend, __global const float *values,
                         __global const float *times, __global const uint *marks,
                         __global pal_march_report *report)
{
    uint sides = 0;
    FOR_EACH (n, all) {
        const int3 tile = tile_in_box(t, n);
        if (!(marks[slot_of(t, tile)] & PAL_TOUCHED) || !(seams_in_tile(t, tile, blend) & ~sides))
            continue;
        for (int row = 0; row < ROWS; row++) {
            const int3 p = start_of_row(tile, row);
            const row_array jumps = {find_jumps(t, times, values, p) ? (float4)1.0f : (float4)0.0f};
            for (int k = 0; k < PAL_BRICK; k++)
                if (jumps.point[k] != 0.0f)
                    sides |= seams_at(t, p + (int3)(0, 0, k), p + (int3)(0, 0, k), blend);
        }
    }
    if (sides)
        atomic_or(&report->jumps, sides);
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
        const int3 tile = tile_in_box(t, n);
        const uint slot = slot_of(t, tile);
        if (!(marks[slot] & PAL_TOUCHED))
            continue;
        const uint brick = brick_of_tile(t, table, tile);
        const bool blended = seams_in_tile(t, tile, blend) != 0;
        for (int row = 0; row < ROWS; row++) {
            const int3 p = start_of_row(tile, row);
            const float4 near = row_of_band(t, band, brick, row);
            float4 distance = fabs(vload4(row, times + times_of(t, tile))) * t.grid.spacing;
            if (blended && row_in_grid(t, p).x) {
                const float4 old = fabs(load_row(t, values, packed(), p));
                row_array weights;
                for (int k = 0; k < PAL_BRICK; k++)
                    weights.point[k] = weight_at(t, p + (int3)(0, 0, k), blend);
                distance = old + weights.all * (distance - old);
            }
            store_row(t, values, packed(), p,
                      fabs(near) < t.grid.band ? near
                      : near < 0.0f            ? -distance
                                               : distance);
        }
        if (!blended)
            marks[slot] &= ~PAL_TOUCHED;
        const int3 size = min(TRIPLE(t.grid.shape) - PAL_BRICK * tile, (int3)PAL_BRICK);
        written += (uint)(size.x * size.y * size.z);
    }
    if (written)
        atomic_add(&report->written, written);
}
