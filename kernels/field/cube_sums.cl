/* Signs for a mesh whose rim is too long to bound anything, from one sum over the tree for all the
 * points of a cube. Triangles that are far from the whole cube add to one number and its gradient.
 * Only the others are taken for each point, and only if the cube is a brick. */
#include "collision/moments.h"
#include "common/closest.h"
#include "field/brick_layout.h"

enum {
    PACKETS = PAL_BRICK_POINTS / LANES,
    FEW_POINTS = 4 /* that cost less one by one than a finer sum for their brick */
};

typedef struct mesh {
    tree t;
    __global const pal_moments *moments;
    pal_winding_job job;
    __global const uint *repeats;
    float unit;
} mesh;

/* The ball round a cube, and the sums of what is far from it. Lengths are scaled. */
typedef struct far_part {
    vec3 middle;
    float radius;
    float allowed; /* the error that one cluster or triangle may have */
    float least;   /* distance, since the errors of many small ones would add up */
    tally share, bound, x, y, z;
} far_part;

INLINED void add_far(far_part *sum, uint turn, mask far, estimate e)
{
    const vec3 gradient = pick3(far, flush3(e.gradient, 0x1p-80f), zero3());
    sum->share.turns[turn] += pick(far, e.share, (real)0.0f);
    sum->bound.turns[turn] += pick(far, e.bound, (real)0.0f);
    sum->x.turns[turn] += gradient.x;
    sum->y.turns[turn] += gradient.y;
    sum->z.turns[turn] += gradient.z;
}

/* To move the point is to move the cluster the other way. So within the ball, the number and its
 * gradient are off by no more than for a cluster that is wider by the radius. Returns a bit for
 * each child that is near. */
INLINED uint add_far_children(__global const pal_moments *node, far_part *sum)
{
    uint near = 0;
#pragma unroll
    for (uint turn = 0; turn < TURNS; turn++) {
        cluster c = load_clusters(node, turn * LANES);
        const vec3 to = sub3(c.centre, sum->middle);
        const real least = c.radius + sum->least;
        c.radius += sum->radius;
        c.inertia += c.area * sum->radius * sum->radius;
        const mask far = is_far_from(c, sum->middle, sum->allowed) & (dot3(to, to) > least * least);
        near |= lane_bits((far == 0) & (c.area > 0.0f)) << turn * LANES;
        add_far(sum, turn, far, share_of_cluster(c, sum->middle));
    }
    return near;
}

/* An edge's part of a solid angle's gradient at the origin, by the law of Biot and Savart. */
INLINED vec3 gradient_of_edge(vec3 a, vec3 b)
{
    const real a_length = length3(a), b_length = length3(b), both = a_length * b_length;
    return scale3(cross3(a, b), divide(divide(a_length + b_length, both), both + dot3(a, b)));
}

/* The same for some triangles of a leaf, whose shares and gradients are exact. What is left is at
 * most 3 radius^2 times the integral of 1 / d^4, which over a whole plane is pi / gap^2. The
 * gradient loses its precision beside an edge that is far longer than the gap. */
INLINED uint add_far_triangles(mesh m, uint first, uint slots, far_part *sum)
{
    const vec3 middle = scale3(sum->middle, divide((real)1.0f, (real)m.unit));
    uint near = 0;
#pragma unroll 1
    for (uint turn = 0; turn < TURNS; turn++) {
        const triangle f = load_slots(m.t, first + turn * LANES);
        const vec3 scale = spread3(m.unit, m.unit, m.unit), a = seen_from(f.a, middle, scale);
        const vec3 b = seen_from(f.b, middle, scale), c = seen_from(f.c, middle, scale);
        const real distance = root(point_to_triangle(zero3(), a, b, c).squared);
        const real gap = distance - sum->radius, ratio = divide((real)sum->radius, gap);
        const real area = 0.5f * length3(cross3(sub3(b, a), sub3(c, a)));
        const vec3 gradient =
            add3(add3(gradient_of_edge(a, b), gradient_of_edge(b, c)), gradient_of_edge(c, a));
        const estimate e = {share_of_triangle(f, middle, m.unit),
                            3.0f * PER_SPHERE * ratio * ratio *
                                    lesser(divide(area, gap * gap), (real)3.15f) +
                                0x1p-60f,
                            scale3(gradient, (real)PER_SPHERE)};
        const mask counts = ((whole)slots >> (turn * LANES + LANE_NUMBERS) & 1) != 0;
        const mask far = counts & (distance > sum->least) & (e.bound < sum->allowed) &
                         (256.0f * gap > length3(a) + length3(b) + length3(c));
        near |= lane_bits(counts & (far == 0)) << turn * LANES;
        add_far(sum, turn, far, e);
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

INLINED real share_of_slots(mesh m, uint first, uint slots, vec3 points)
{
    real sum = 0.0f;
    for (; slots; slots ^= 1U << highest_bit(slots))
        sum += share_of_triangle(spread_slot(m.t, first + highest_bit(slots)), points, m.unit);
    return sum;
}

INLINED bool is_far_from_all(cluster c, const packet *packets, float allowed)
{
    mask near = 0;
    for (uint k = 0; k < PACKETS; k++)
        near |= is_far_from(c, packets[k].scaled, allowed) == 0;
    return !any_lane(near);
}

/* For each point, adds the cluster if it may and that is far enough, and else the slots. */
INLINED void add_near(mesh m, cluster c, bool may_cluster, uint first, uint slots, float allowed,
                      packet *packets)
{
    for (packet *p = packets; p < packets + PACKETS; p++) {
        const mask far = may_cluster ? is_far_from(c, p->scaled, allowed) : (mask)0;
        estimate e = share_of_cluster(c, p->scaled);
        if (any_lane(far == 0))
            e.share = pick(far, e.share, share_of_slots(m, first, slots, p->points));
        p->share += e.share;
        p->bound += pick(far, e.bound, (real)0.0f);
    }
}

/* Without packets, gives up at a triangle that is near. */
INLINED bool sum_tree(mesh m, far_part *far, packet *packets)
{
    for (walk w = {add_far_children(m.moments, far), 0}; w.waiting;) {
        const uint child = take_child(&w);
        const cluster c = spread_cluster(m.moments, child);
        const bool is_small = packets && first_lane(c.radius) < 2.0f * far->radius;
        uint first = 0, slots = 0;
        if (child >= m.t.shape.first_leaf) {
            first = first_slot(m.t, child);
            slots = counted_slots(m.t, m.job, m.repeats, first, 255);
            if (!is_small && !(slots = add_far_triangles(m, first, slots, far)))
                continue;
            if (!packets)
                return false;
        } else if (!is_small || !is_far_from_all(c, packets, far->allowed)) {
            walk_into(&w, child, add_far_children(m.moments + child, far));
            continue;
        }
        add_near(m, c, is_small, first, slots, far->allowed, packets);
    }
    return true;
}

/* A bit for each point. */
typedef struct sides {
    ulong inside, outside;
} sides;

INLINED sides sum_cube(mesh m, pal_grid grid, pal_cube cube, float slack, bool finely)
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
    far_part far = {.middle = middle,
                    .radius = ball.w,
                    .allowed = finely ? 0x1p-11f : 0x1p-8f,
                    .least = (finely ? 4.5f : 2.5f) * ball.w};
    sides found = {0, 0};
    if (!sum_tree(m, &far, is_brick ? packets : 0))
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
        const pal_cube cube = cubes[start + i];
        sides found = {0, 0};
#pragma unroll 1
        for (uint pass = 0; pass < (cube.side == PAL_BRICK ? 2 : 1) &&
                            popcount(~(found.inside | found.outside)) > FEW_POINTS;
             pass++)
            found = sum_cube(m, grid, cube, slack, pass > 0);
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
