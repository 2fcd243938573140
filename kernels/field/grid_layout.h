/* How a field lies in memory, for the host and the device.
 *
 * A dense field is one float for each point, in the order of palpa_grid. A band is bricks of 4
 * points a side, in that order within each. A block is 8 bricks a side. The table starts with an
 * entry for each block of the grid, which is where in the table the 512 entries for its bricks
 * start; each of those is a brick's number. An entry of either kind may instead say that nothing
 * there is near. */
#ifndef PAL_FIELD_GRID_LAYOUT_H
#define PAL_FIELD_GRID_LAYOUT_H

#include "common/portable.h"

enum {
    PAL_BRICK = 4,
    PAL_BRICK_POINTS = PAL_BRICK * PAL_BRICK * PAL_BRICK,
    PAL_BLOCK = 8,
    PAL_BLOCK_BRICKS = PAL_BLOCK * PAL_BLOCK * PAL_BLOCK,
    PAL_BLOCK_SIDE = PAL_BRICK * PAL_BLOCK
};

#define PAL_ALL_INSIDE 0xfffffffeU
#define PAL_ALL_OUTSIDE 0xffffffffU

typedef struct pal_grid {
    uint shape[3], blocks[3];
    float origin[3], spacing;
    float band; /* a length, to which values are clamped; 0 for a dense field */
} pal_grid;

/* Where point i is along an axis. */
static inline float grid_coordinate(pal_grid grid, int axis, uint i)
{
    return grid.origin[axis] + grid.spacing * (float)i;
}

/* Where point i, j, k is among the values; or for a band, either of the two entries above. */
static inline uint place_in_field(pal_grid grid, GLOBAL const uint *table, uint i, uint j, uint k)
{
    if (grid.band == 0.0f)
        return (i * grid.shape[1] + j) * grid.shape[2] + k;
    const uint block =
        table[(i / PAL_BLOCK_SIDE * grid.blocks[1] + j / PAL_BLOCK_SIDE) * grid.blocks[2] +
              k / PAL_BLOCK_SIDE];
    if (block >= PAL_ALL_INSIDE)
        return block;
    const uint brick =
        table[block +
              (i / PAL_BRICK % PAL_BLOCK * PAL_BLOCK + j / PAL_BRICK % PAL_BLOCK) * PAL_BLOCK +
              k / PAL_BRICK % PAL_BLOCK];
    if (brick >= PAL_ALL_INSIDE)
        return brick;
    return brick * PAL_BRICK_POINTS + (i % PAL_BRICK * PAL_BRICK + j % PAL_BRICK) * PAL_BRICK +
           k % PAL_BRICK;
}

static inline float value_at_place(pal_grid grid, GLOBAL const float *values, uint place)
{
    return place < PAL_ALL_INSIDE    ? values[place]
           : place == PAL_ALL_INSIDE ? -grid.band
                                     : grid.band;
}

#endif
