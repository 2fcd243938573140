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

/* A bit for each point that has a triangle within its reach. One that has found any drops out. */
INLINED uint probe_together(tree t, __global const pal_oriented_node *boxes, vec3 points,
                            real reach)
{
    packet p = make_packet(points, 0.0f);
    p.found.squared = reach * reach;
    note_reach(&p);
    uint8 above[PAL_MAX_LEVELS];
    search s = start_search(rank_children(&p, boxes));
    uint near = 0;
    for (uint child; (child = next_child(&s, above, as_uint(FLT_MAX)));) {
        const oriented_box box = spread_box(boxes, child);
        const uint lanes = ~near & true_lanes(squared_to_box(&box, points) <=
                                              greater(p.found.squared, (real)LEAST_SQUARED));
        if (lanes && child < t.shape.first_leaf) {
            enter_node(&s, above, child, rank_children(&p, boxes + child));
        } else if (lanes) {
            for (uint k = 0; k < PAL_WIDTH; k += LANES) {
                const triangle f = load_slots(t, first_slot(t, child) + k);
                FOR_EACH_PACKET (n, lanes)
                    near |= (uint)any_lane(squared_to_triangle(spread_lane(points, n), f) <=
                                           lane_of(p.found.squared, n))
                            << n;
            }
            if (near == (1U << LANES) - 1)
                break;
            p.reach = pick(((whole)near >> LANE_NUMBERS & 1) != 0, (real)-INFINITY, p.reach);
        }
    }
    return near;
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

/* One element for each cube. Its answer is 1 if some triangle is within the band of the ball round
 * it, and may also be if one nearly is. */
__kernel IN_LANES void probe_cubes(range all, uint first_leaf, uint triangle_count,
                                   __global const pal_node *nodes, __global const uint *corners,
                                   __global const uint *names, __global const float *vertices,
                                   __global const pal_oriented_node *boxes, pal_grid grid,
                                   __global const pal_cube *cubes, float slack, __global uint *near,
                                   __global uint *notes)
{
    const tree t = {{first_leaf, triangle_count}, nodes, corners, names, vertices};
    FOR_EACH (first, all) {
        const uint count = min((uint)LANES, all.count - first);
        float4 balls[LANES];
        for (uint k = 0; k < LANES; k++)
            balls[k] = ball_round(grid, cubes[first + min(k, count - 1)], slack);
#define BALL_OF_TURN(k) balls[k]
        const quad q = QUAD_FROM_LANES(BALL_OF_TURN);
        const real reach = (grid.band + slack + q.d) * (1.0f + 0x1p-16f);
#if LANES > 1
        const uint found = probe_together(t, boxes, first_three(q), reach);
#else
        const uint found =
            find_nearest_within(t, boxes, balls[0].xyz, reach * reach, true).name != NO_TRIANGLE;
#endif
        for (uint k = 0; k < count; k++)
            near[first + k] = found >> k & 1;
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(notes + PAL_NOTE_CUT_SHORT, 1);
}
