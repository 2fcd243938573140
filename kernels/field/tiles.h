/* Finding and waking the tiles of march_layout.h. */
#ifndef PAL_FIELD_TILES_H
#define PAL_FIELD_TILES_H

#include "common/launch.h"
#include "field/march_layout.h"
#include "runtime/spacing.h"

#define TRIPLE(numbers) (int3)((int)(numbers)[0], (int)(numbers)[1], (int)(numbers)[2])

/* A row is the points of a tile that differ only in z. */
#define ROWS (PAL_BRICK * PAL_BRICK)

static inline int along(int3 a, int axis)
{
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}

static inline int3 unit_along(int axis)
{
    return (int3)(axis == 0, axis == 1, axis == 2);
}

static inline int3 step_to(int side)
{
    return (side % 2 ? 1 : -1) * unit_along(side / 2);
}

static inline bool is_within(int3 p, int3 low, int3 high)
{
    return p.x >= low.x && p.y >= low.y && p.z >= low.z && p.x < high.x && p.y < high.y &&
           p.z < high.z;
}

/* Item n of an array of that shape, and the way back. */
static inline int3 unravel(uint n, int3 shape)
{
    const uint row = n / (uint)shape.z, plane = row / (uint)shape.y;
    return (int3)((int)plane, (int)(row - plane * shape.y), (int)(n - row * shape.z));
}

static inline uint ravel(int3 p, int3 shape)
{
    return ((uint)p.x * (uint)shape.y + (uint)p.y) * (uint)shape.z + (uint)p.z;
}

static inline bool any_in_row(int4 m)
{
    return (m.x | m.y | m.z | m.w) != 0;
}

/* Where a tile's times start. */
static inline size_t times_of(pal_tiling t, int3 tile)
{
    const bool inside = is_within(tile, (int3)0, TRIPLE(t.tiles));
    return (size_t)(inside ? ravel(tile, TRIPLE(t.tiles)) : count_tiles(t)) * PAL_BRICK_POINTS;
}

static inline int3 start_of_row(int3 tile, int row)
{
    return PAL_BRICK * tile + (int3)(row / PAL_BRICK, row % PAL_BRICK, 0);
}

/* Which of the four points from p on belong to the grid. */
static inline int4 row_in_grid(pal_tiling t, int3 p)
{
    const int3 shape = TRIPLE(t.grid.shape);
    return p.z + (int4)(0, 1, 2, 3) < (p.x < shape.x && p.y < shape.y ? shape.z : 0);
}

/* Four points from p on, of an array in the order of palpa_grid. A point outside the grid reads as
 * the nearest one within it. */
static inline float4 load_row(pal_tiling t, __global const float *from, pal_spacing at, int3 p)
{
    const int3 shape = TRIPLE(t.grid.shape);
    from += place_of(
        at, ravel((int3)(max(min(p.x, shape.x - 1), 0), max(min(p.y, shape.y - 1), 0), 0), shape));
    if (at.stride == 1 && p.z >= 0 && p.z + PAL_BRICK <= shape.z)
        return vload4(0, from + p.z);
    const ulong4 k =
        convert_ulong4(max(min(p.z + (int4)(0, 1, 2, 3), shape.zzzz - 1), (int4)0)) * at.stride;
    return (float4)(from[k.x], from[k.y], from[k.z], from[k.w]);
}

/* Leaves out the points past the grid's end. */
static inline void store_row(pal_tiling t, __global float *to, pal_spacing at, int3 p, float4 row)
{
    const int4 inside = row_in_grid(t, p);
    if (!inside.x)
        return;
    to += place_of(at, ravel(p, TRIPLE(t.grid.shape)));
    to[0] = row.x;
    if (inside.y)
        to[at.stride] = row.y;
    if (inside.z)
        to[2 * (ulong)at.stride] = row.z;
    if (inside.w)
        to[3 * (ulong)at.stride] = row.w;
}

/* For work on one point at a time. */
typedef union row_array {
    float4 all;
    float point[PAL_BRICK];
} row_array;

/* Tiles are numbered in rows of odd length, so a number's last bit is the colour. */
static inline uint slot_of(pal_tiling t, int3 tile)
{
    const uint number = ravel(tile, TRIPLE(t.tiles) | 1);
    return number % 2 * t.slots + number / 2;
}

static inline int3 tile_in_slot(pal_tiling t, uint colour, uint slot)
{
    return unravel(2 * slot + colour, TRIPLE(t.tiles) | 1);
}

/* Tile n of the box. */
static inline int3 tile_in_box(pal_tiling t, uint n)
{
    return TRIPLE(t.low) + unravel(n, TRIPLE(t.high) - TRIPLE(t.low));
}

/* Tells the tile beyond one side of this one of a change, at that time. */
static inline void wake_neighbour(pal_tiling t, __global uint *due, __global uint *marks, int3 tile,
                                  int side, float time)
{
    const int3 next = tile + step_to(side);
    if (!is_within(next, (int3)0, TRIPLE(t.tiles)))
        return;
    const uint slot = slot_of(t, next);
    atomic_min(due + slot, as_uint(time));
    atomic_or(marks + slot, 1U << (side ^ 1));
}

/* For a tile whose fixed times have changed. */
static inline void wake_around(pal_tiling t, __global uint *due, __global uint *marks, int3 tile)
{
    atomic_min(due + slot_of(t, tile), 0);
    for (int side = 0; side < 6; side++)
        wake_neighbour(t, due, marks, tile, side, 1.0f);
}

#endif
