/* What the host and the device share while exact values are worked out.
 *
 * The work goes by a list of bricks. Its values and triangles lie brick after brick, in the order
 * of a band's. Where a brick reaches past the grid, it repeats the grid's last points. */
#ifndef PAL_FIELD_BRICK_LAYOUT_H
#define PAL_FIELD_BRICK_LAYOUT_H

#include "field/grid_layout.h"

/* Of grid points. The side is a power of two, and divides the first point's numbers. */
typedef struct pal_cube {
    ushort first[3], side;
} pal_cube;

/* Points within a ball, which can be reached from its centre without passing through a triangle or
 * leaving the ball. */
typedef struct pal_piece {
    float centre[3], radius;
    ulong points; /* a bit for each of them, in the order of a brick's values */
    uint brick;   /* its place in the list */
    uint unused;
} pal_piece;

/* The first two are as palpa_find_inside() gives them. */
enum {
    PAL_OUTSIDE,
    PAL_INSIDE,
    PAL_UNDECIDED
};

/* Of a brick, after the mesh has moved. The distances of the last two are as they were. */
enum {
    PAL_STALE,
    PAL_STILL_RIGHT,
    PAL_NOT_STORED
};

/* The words of a buffer in which kernels leave notes. */
enum {
    PAL_NOTE_CUT_SHORT, /* the driver ended a loop early */
    PAL_NOTE_RIM_MOVED,
    PAL_NOTE_PIECES, /* how many have been listed */
    PAL_NOTES
};

/* Along an axis, of the brick's point with that place among its values. */
static inline uint step_in_brick(int axis, uint point)
{
    return point >> (4 - 2 * axis) & (PAL_BRICK - 1);
}

/* Where the point is that lies so many steps into a cube. */
static inline float coordinate_in_cube(pal_grid grid, pal_cube cube, int axis, uint steps)
{
    const uint i = cube.first[axis] + steps;
    return grid_coordinate(grid, axis, i < grid.shape[axis] ? i : grid.shape[axis] - 1);
}

#ifdef __OPENCL_VERSION__
static inline float3 point_of_brick(pal_grid grid, pal_cube brick, uint point)
{
    return (float3)(coordinate_in_cube(grid, brick, 0, step_in_brick(0, point)),
                    coordinate_in_cube(grid, brick, 1, step_in_brick(1, point)),
                    coordinate_in_cube(grid, brick, 2, step_in_brick(2, point)));
}
#endif

#endif
