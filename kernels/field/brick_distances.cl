/* The distances from the points of bricks to the mesh. In lanes, a brick is several packets that
 * walk the tree as one. Otherwise each point goes alone. */
#include "collision/packet.h"
#include "field/brick_layout.h"

typedef struct answers {
    __global float *values;
    __global uint *triangles; /* or 0 */
    float band;
} answers;

static inline void give_answer(answers to, uint place, float distance, uint name)
{
    to.values[place] = LESSER(distance, to.band);
    if (to.triangles)
        to.triangles[place] = distance < to.band ? name : NO_TRIANGLE;
}

#if LANES > 1
#include "field/brick_search.h"

/* The place among a brick's values of its nth point, in an order where each 8 make a cube. */
static inline uint point_in_turn(uint n)
{
    return (n & 33) | (n & 2) << 1 | (n & 4) << 2 | (n & 8) >> 2 | (n & 16) >> 1;
}

/* A far search starts from the triangle in slot `seed`. Returns a slot that suits the next brick.
 */
INLINED uint measure_brick(tree t, __global const pal_oriented_node *boxes, pal_grid grid,
                           pal_cube brick, float limit, uint seed, answers to)
{
    const float3 middle =
        0.5f * (point_of_brick(grid, brick, 0) + point_of_brick(grid, brick, PAL_BRICK_POINTS - 1));
    const bool far = grid.band == 0.0f || grid.band > 8.0f * grid.spacing;
    packet packets[PACKETS];
    for (uint k = 0; k < PACKETS; k++) {
#define POINT_OF_TURN(n) (float4)(point_of_brick(grid, brick, point_in_turn(k * LANES + (n))), 0.0f)
        packets[k] = make_packet_round(spread3(middle.x, middle.y, middle.z),
                                       FROM_LANES(POINT_OF_TURN), limit);
        if (far)
            try_slot(packets + k, t, seed);
    }
    search_as_one(packets, t, boxes, far);
    for (uint k = 0; k < PACKETS; k++) {
        const real distances = root(packets[k].found.squared);
        for (uint n = 0; n < LANES; n++)
            give_answer(to, point_in_turn(k * LANES + n), lane_of(distances, n),
                        as_uint(lane_of(bits_real(packets[k].found.name), n)));
    }
    return as_uint(first_lane(bits_real(packets[PACKETS - 1].found.slot)));
}
#endif

/* One turn for each brick from `start` on; or without lanes, for each of their points. */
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
#if LANES > 1
    uint seed = 0;
#endif
    FOR_EACH (i, all) {
        const size_t brick = start + i / (LANES > 1 ? LANES : PAL_BRICK_POINTS);
        const answers to = {values + brick * PAL_BRICK_POINTS,
                            keeps_triangles ? triangles + brick * PAL_BRICK_POINTS : 0, band};
#if LANES > 1
        seed = measure_brick(t, boxes, grid, bricks[brick], limit, seed, to);
#else
        const uint point = i % PAL_BRICK_POINTS;
        const best found =
            find_nearest_within(t, boxes, point_of_brick(grid, bricks[brick], point), limit, false);
        give_answer(to, point, root(as_float(found.score)), found.name);
#endif
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(notes + PAL_NOTE_CUT_SHORT, 1);
}

/* One element for each ball. Its answer is 1 if some triangle is within `band` of it, and may also
 * be if one nearly is. */
__kernel IN_LANES void probe_balls(range all, pal_tree_shape shape, __global const pal_node *nodes,
                                   __global const uint *corners, __global const uint *names,
                                   __global const float *vertices,
                                   __global const pal_oriented_node *boxes,
                                   __global const pal_piece *balls, float band, __global uint *near,
                                   __global uint *notes)
{
    const tree t = {shape, nodes, corners, names, vertices};
    FOR_EACH_QUERY (i, all) {
        const float reach = (band + balls[i].radius) * (1.0f + 0x1p-16f);
        near[i] =
            find_nearest_within(t, boxes, vload3(0, balls[i].centre), reach * reach, true).name !=
            NO_TRIANGLE;
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(notes + PAL_NOTE_CUT_SHORT, 1);
}
