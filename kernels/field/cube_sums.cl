/* Signs for a mesh whose rim is too long to bound anything, from one sum over the tree for all the
 * points of a cube. Triangles that are far from the whole cube add to one number and its gradient.
 * Only the others are taken for each point, and only if the cube is a brick. */
#include "collision/moments.h"
#include "field/brick_layout.h"

/* The error that one cluster may have, and how many radii of a cube a far one is from its middle.
 */
#define ALLOWED 0x1p-8f
#define FAR_RADII 2.5f

enum {
    PACKETS = PAL_BRICK_POINTS / LANES
};

typedef struct mesh {
    tree t;
    __global const pal_moments *moments;
    pal_winding_job job;
    __global const uint *repeats;
    float unit;
} mesh;

typedef struct far_part {
    tally share, bound, x, y, z;
} far_part;

/* To move the point is to move the cluster the other way. So within the ball, the number and its
 * gradient are off by no more than for a cluster that is wider by the radius. Returns a bit for
 * each child that is near. */
INLINED uint add_far_children(__global const pal_moments *node, vec3 middle, float radius,
                              far_part *sum)
{
    uint near = 0;
#pragma unroll
    for (uint turn = 0; turn < TURNS; turn++) {
        cluster c = load_clusters(node, turn * LANES);
        const vec3 to = sub3(c.centre, middle);
        const real least = c.radius + FAR_RADII * radius;
        c.radius += radius;
        c.inertia += c.area * radius * radius;
        const mask far = is_far_from(c, middle, ALLOWED) & (dot3(to, to) > least * least);
        near |= lane_bits((far == 0) & (c.area > 0.0f)) << turn * LANES;
        const estimate e = share_of_cluster(c, middle);
        const vec3 gradient = pick3(far, flush3(e.gradient, 0x1p-80f), zero3());
        sum->share.turns[turn] += pick(far, e.share, (real)0.0f);
        sum->bound.turns[turn] += pick(far, e.bound, (real)0.0f);
        sum->x.turns[turn] += gradient.x;
        sum->y.turns[turn] += gradient.y;
        sum->z.turns[turn] += gradient.z;
    }
    return near;
}

/* Some points of a brick, and what the near triangles add for them. */
typedef struct packet {
    vec3 points, scaled;
    real share, bound;
} packet;

/* The same in every lane. */
INLINED cluster spread_cluster(__global const pal_moments *moments, uint child)
{
    __global const float *rows = moments[parent_of(child)].rows[0] + (child - 1) % PAL_WIDTH;
#define ROW(row) (real) rows[(row)*PAL_WIDTH]
#define THREE_ROWS(row) make3(ROW(row), ROW((row) + 1), ROW((row) + 2))
    const cluster c = {THREE_ROWS(PAL_CENTRE),   THREE_ROWS(PAL_DIPOLE), THREE_ROWS(PAL_SQUARES),
                       THREE_ROWS(PAL_PRODUCTS), ROW(PAL_AREA),          ROW(PAL_RADIUS),
                       ROW(PAL_INERTIA)};
    return c;
}

INLINED real share_of_leaf(mesh m, uint leaf, vec3 points)
{
    const uint first = first_slot(m.t, leaf);
    real sum = 0.0f;
    for (uint left = counted_slots(m.t, m.job, m.repeats, first, 255); left;
         left ^= 1U << highest_bit(left))
        sum += share_of_triangle(spread_slot(m.t, first + highest_bit(left)), points, m.unit);
    return sum;
}

/* Adds nothing, and returns false, for a node that is near to any one point. */
INLINED bool add_near_child(mesh m, uint child, packet *packets)
{
    const cluster c = spread_cluster(m.moments, child);
    for (uint k = 0; k < PACKETS && child < m.t.shape.first_leaf; k++)
        if (any_lane(is_far_from(c, packets[k].scaled, ALLOWED) == 0))
            return false;
    for (packet *p = packets; p < packets + PACKETS; p++) {
        const mask far = is_far_from(c, p->scaled, ALLOWED);
        estimate e = share_of_cluster(c, p->scaled);
        if (any_lane(far == 0))
            e.share = pick(far, e.share, share_of_leaf(m, child, p->points));
        p->share += e.share;
        p->bound += pick(far, e.bound, (real)0.0f);
    }
    return true;
}

/* Without packets, gives up at a leaf that is near. */
INLINED bool sum_tree(mesh m, vec3 middle, float radius, far_part *far, packet *packets)
{
    for (uint turn = 0; turn < TURNS; turn++)
        far->share.turns[turn] = far->bound.turns[turn] = far->x.turns[turn] = far->y.turns[turn] =
            far->z.turns[turn] = 0.0f;
    for (walk w = {add_far_children(m.moments, middle, radius, far), 0}; w.waiting;) {
        const uint child = take_child(&w);
        if (packets && add_near_child(m, child, packets))
            continue;
        if (child >= m.t.shape.first_leaf)
            return false;
        walk_into(&w, child, add_far_children(m.moments + child, middle, radius, far));
    }
    return true;
}

/* A bit for each point. */
typedef struct sides {
    ulong inside, outside;
} sides;

INLINED sides sum_cube(mesh m, pal_grid grid, pal_cube cube, float slack)
{
    const float4 ball = ball_round(grid, cube, slack) * m.unit;
    const vec3 middle = flush3(spread3(ball.x, ball.y, ball.z), NUDGE);
    const bool is_brick = cube.side == PAL_BRICK;
    packet packets[PACKETS];
    for (uint k = 0; k < PACKETS; k++) {
#define POINT_OF_TURN(n) (float4)(point_of_brick(grid, cube, point_in_turn(k * LANES + (n))), 0.0f)
        const vec3 points = FROM_LANES(POINT_OF_TURN);
        packets[k] = (packet){points, flush3(scale3(points, (real)m.unit), NUDGE), 0.0f, 0.0f};
    }
    far_part far;
    sides found = {0, 0};
    if (!sum_tree(m, middle, ball.w, &far, is_brick ? packets : 0))
        return found;
    const float share = total_of(&far.share), bound = total_of(&far.bound) + PAL_WINDING_ROUNDING;
    const vec3 gradient = spread3(total_of(&far.x), total_of(&far.y), total_of(&far.z));
    /* The first brick of a larger cube stands for all of it. */
    const real elsewhere = is_brick ? (real)0.0f : length3(scale3(gradient, (real)ball.w));
    for (uint k = 0; k < PACKETS; k++) {
        const real own = is_brick
                             ? packets[k].share + dot3(gradient, sub3(packets[k].scaled, middle))
                             : (real)0.0f;
        const lane_array excess = {magnitude(share + own) - 0.5f};
        const lane_array error = {bound + packets[k].bound + elsewhere};
        for (uint n = 0; n < LANES; n++) {
            found.inside |= (ulong)(excess.lane[n] > error.lane[n]) << point_in_turn(k * LANES + n);
            found.outside |= (ulong)(excess.lane[n] < -error.lane[n])
                             << point_in_turn(k * LANES + n);
        }
    }
    return found;
}

/* LANES elements for each cube from `start` on. Its answer is PAL_INSIDE or PAL_OUTSIDE if all of
 * it is. With `has_values` it is a brick: each point gets its sign there, or else is pending. */
__kernel IN_LANES void
sum_cubes(range all, uint first_leaf, uint triangle_count, __global const uint *corners,
          __global const uint *names, __global const float *vertices,
          __global const pal_moments *moments, uint has_repeats, __global const uint *repeats,
          float unit, pal_grid grid, __global const pal_cube *cubes, uint start, float slack,
          __global uint *answers, uint has_values, __global float *values, __global ulong *pending)
{
    const mesh m = {{{first_leaf, triangle_count}, 0, corners, names, vertices},
                    moments,
                    {PAL_INSIDE_FLAG, has_repeats},
                    repeats,
                    unit};
    FOR_EACH (first, all) {
        const uint i = first / LANES;
        sides found = sum_cube(m, grid, cubes[start + i], slack);
        if (!has_turns_left(all.work + 2))
            found = (sides){0, 0};
        answers[i] = !~found.inside ? PAL_INSIDE : !~found.outside ? PAL_OUTSIDE : PAL_UNDECIDED;
        if (!has_values)
            continue;
        pending[i] = ~(found.inside | found.outside);
        __global float *own = values + (size_t)(start + i) * PAL_BRICK_POINTS;
#pragma unroll
        for (uint point = 0; point < PAL_BRICK_POINTS; point++)
            if (found.inside >> point & 1)
                put_inside(own + point);
    }
}
