/* The distances from the points of bricks to the mesh. */
#include "collision/packet.h"
#include "field/brick_layout.h"

/* The place among a brick's values of its nth point, in an order where each 8 make a cube. */
static inline uint point_in_turn(uint n)
{
    return (n & 33) | (n & 2) << 1 | (n & 4) << 2 | (n & 8) >> 2 | (n & 16) >> 1;
}

/* One element for each point of the bricks, whose answers start with those of brick `start`. */
__kernel IN_LANES void measure_bricks(range all, uint first_leaf, uint triangle_count,
                                      __global const pal_node *nodes, __global const uint *corners,
                                      __global const uint *names, __global const float *vertices,
                                      __global const pal_oriented_node *boxes, pal_grid grid,
                                      __global const pal_cube *bricks, uint start,
                                      __global float *values, uint keeps_triangles,
                                      __global uint *triangles, __global uint *notes)
{
    const tree t = {{first_leaf, triangle_count}, nodes, corners, names, vertices};
    const float band = grid.band > 0.0f ? grid.band : INFINITY;
    const float limit = LESSER(band * band * (1.0f + 0x1p-20f), FLT_MAX);
    uint slot = 0;
    FOR_EACH (first, all) {
        const uint brick = start + first / PAL_BRICK_POINTS, turn = first % PAL_BRICK_POINTS;
        const pal_cube cube = bricks[brick];
#define POINT_OF_TURN(k) (float4)(point_of_brick(grid, cube, point_in_turn(turn + (k))), 0.0f)
        const vec3 points = FROM_LANES(POINT_OF_TURN);
        packet p = make_packet(points, limit);
        try_slot(&p, t, slot);
        search_together(&p, t, boxes);
        const real distances = root(p.found.squared);
        for (uint k = 0; k < LANES; k++) {
            const uint place = brick * PAL_BRICK_POINTS + point_in_turn(turn + k);
            const bool near = lane_of(distances, k) < band;
            values[place] = near ? lane_of(distances, k) : band;
            slot = near ? as_uint(lane_of(bits_real(p.found.slot), k)) : slot;
            if (keeps_triangles)
                triangles[place] =
                    near ? as_uint(lane_of(bits_real(p.found.name), k)) : NO_TRIANGLE;
        }
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(notes + PAL_NOTE_CUT_SHORT, 1);
}
