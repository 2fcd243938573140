/* Finding and waking the tiles of march_layout.h. */
#ifndef PAL_FIELD_TILES_H
#define PAL_FIELD_TILES_H

#include "common/launch.h"
#include "field/march_layout.h"

#define TRIPLE(numbers) (int3)((int)(numbers)[0], (int)(numbers)[1], (int)(numbers)[2])

/* Over the points p from `from` to before `to`, in the order of memory. */
#define FOR_POINTS(p, from, to)                                                                    \
    for (int p##x = (from).x; p##x < (to).x; p##x++)                                               \
        for (int p##y = (from).y; p##y < (to).y; p##y++)                                           \
            for (int p##z = (from).z; p##z < (to).z; p##z++)

#define POINT(p) (int3)(p##x, p##y, p##z)

static inline int along(int3 a, int axis)
{
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}

static inline int3 unit_along(int axis)
{
    return (int3)(axis == 0, axis == 1, axis == 2);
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

static inline int3 padded_shape(pal_tiling t)
{
    return PAL_BRICK * TRIPLE(t.tiles) + 2;
}

static inline uint time_at(pal_tiling t, int3 p)
{
    return ravel(p + 1, padded_shape(t));
}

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

/* Past the last of a tile's points that belong to the grid. */
static inline int3 end_of_tile(pal_tiling t, int3 tile)
{
    return min(PAL_BRICK * (tile + 1), TRIPLE(t.grid.shape));
}

/* Tells the tile beyond one side of this one of a change, at that time. */
static inline void wake_neighbour(pal_tiling t, __global uint *due, __global uint *marks, int3 tile,
                                  int side, float time)
{
    const int3 next = tile + (side % 2 ? 1 : -1) * unit_along(side / 2);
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
