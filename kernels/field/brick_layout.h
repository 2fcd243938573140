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

typedef struct pal_ball {
    float centre[3], radius;
} pal_ball;

enum {
    PAL_HALVES = 8 /* of a cube */
};

/* Points of bricks that are halves of one cube. A piece has a ball, from whose centre they can all
 * be reached without passing through a triangle or leaving the ball. */
typedef struct pal_piece {
    ulong points[PAL_HALVES]; /* for one brick after another, a bit for each of its values */
    uint brick;               /* the place of the first in the batch */
    uint unused;
} pal_piece;

/* Of the winding number that is added up for a point, or is found at a ball's centre. */
#define PAL_WINDING_ROUNDING 0x1p-8f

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
    PAL_NOTE_LISTED,    /* how many pieces or points */
    PAL_NOTE_UNDECIDED, /* some piece was */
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

static inline bool are_halves_of_one(pal_cube a, pal_cube b)
{
    return ((a.first[0] ^ b.first[0]) | (a.first[1] ^ b.first[1]) | (a.first[2] ^ b.first[2])) <
           2 * a.side;
}

#ifdef __OPENCL_VERSION__
#include "common/lanes.h"

/* The place among a brick's values of its nth point, in an order where each 8 make a cube. */
static inline uint point_in_turn(uint n)
{
    return (n & 33) | (n & 2) << 1 | (n & 4) << 2 | (n & 8) >> 2 | (n & 16) >> 1;
}

static inline uint last_point(ulong points)
{
    return 63 - (uint)clz(points);
}

static inline void put_inside(__global float *value)
{
    *value = *value > 0.0f ? -*value : 0.0f;
}

/* Round the cube's points. `slack` allows for rounding. */
static inline float4 ball_round(pal_grid grid, pal_cube cube, float slack)
{
    float middle[3], squared = 0.0f;
    for (int axis = 0; axis < 3; axis++) {
        const uint steps = min((uint)cube.side, grid.shape[axis] - cube.first[axis]) - 1;
        middle[axis] = 0.5f * (coordinate_in_cube(grid, cube, axis, 0) +
                               coordinate_in_cube(grid, cube, axis, steps));
        squared += (float)(steps * steps);
    }
    const lane_array diagonal = {root((real)squared)};
    const float radius = (0.5f + 0x1p-20f) * grid.spacing * diagonal.lane[0] + slack;
    return (float4)(middle[0], middle[1], middle[2], radius);
}

static inline float3 point_of_brick(pal_grid grid, pal_cube brick, uint point)
{
    return (float3)(coordinate_in_cube(grid, brick, 0, step_in_brick(0, point)),
                    coordinate_in_cube(grid, brick, 1, step_in_brick(1, point)),
                    coordinate_in_cube(grid, brick, 2, step_in_brick(2, point)));
}
#endif

#endif
