/* Takes one mesh out of another along a path. A pair of triangles that overlap says how far it must
 * go at least, and the walk over the two trees goes on from there. A place is free once a whole
 * walk has met nothing. Children are taken in a fixed order, and boxes only skip work. */
#include "collision/branches.h"
#include "depth/axes.h"
#include "depth/holding.h"
#include "depth/probe_layout.h"

/* Boxes are tested with so many pads to spare, for a padded pair reaches farther at a sharp corner.
 */
#define BOX_PADS 32.0f

/* Along a path that turns, a pair's speed is a guess. So a jump is at least this, and this share of
 * the way so far. */
#define LEAST_JUMP 0x1p-10f
#define LEAST_SHARE 0x1p-4f

/* A jump by less than this share of the way that is left is worth a look for a longer one. */
#define SLOW 0.25f

/* A probe that lists pairs stops at so many, or once so many pairs of leaves have overlapped. */
#define MOST_LISTED 16
#define MOST_SEEN 2048

typedef struct march {
    const pal_probe_plan *plan;
    const side *sides;
    pal_probe probe;
    bool turns;
    frame frames[2]; /* from each mesh's coordinates into the other's */
    vec3 pivot, spin;
    pal_probe_result result;
    uint seen;
} march;

INLINED vec3 spread_own(const float *from)
{
    return spread3(from[0], from[1], from[2]);
}

INLINED float3 first_point(vec3 a)
{
    return (float3)(first_lane(a.x), first_lane(a.y), first_lane(a.z));
}

INLINED vec3 turn_by(vec3 a, vec3 turn, real scale)
{
    const vec3 across = cross3(turn, a);
    return along3(a, add3(across, cross3(turn, across)), scale);
}

INLINED void go_to(march *m, float s)
{
    frame to = frame_of(&m->probe.start);
    m->result.s = s;
    m->pivot = along3(to.origin, spread_own(m->probe.move), (real)s);
    if (m->turns) {
        const vec3 turn = scale3(spread_own(m->probe.turn), (real)s);
        const real scale = divide((real)2.0f, 1.0f + dot3(turn, turn));
        to.x = turn_by(to.x, turn, scale);
        to.y = turn_by(to.y, turn, scale);
        to.z = turn_by(to.z, turn, scale);
        m->spin = scale3(spread_own(m->probe.turn), scale);
    }
    to.origin = sub3(m->pivot, turn_vector(to, spread_own(m->plan->pivot)));
    frame back = {make3(to.x.x, to.y.x, to.z.x), make3(to.x.y, to.y.y, to.z.y),
                  make3(to.x.z, to.y.z, to.z.z), zero3()};
    back.origin = negated(turn_vector(back, to.origin));
    m->frames[0] = back;
    m->frames[1] = to;
}

INLINED void jump(march *m, float by)
{
    const float least = m->turns ? LEAST_JUMP + LEAST_SHARE * m->result.s : 0x1p-23f;
    go_to(m, LESSER(m->result.s + GREATER(GREATER(by, m->probe.stride), least), 1.0f));
}

/* Of the second mesh, at a point of the first's coordinates. */
INLINED vec3 velocity_at(const march *m, vec3 point)
{
    const vec3 move = spread_own(m->probe.move);
    return m->turns ? add3(move, cross3(m->spin, sub3(point, m->pivot))) : move;
}

/* Unless a face of one parts them. */
INLINED mask boxes_may_meet(const oriented_box *a, const oriented_box *b, float slack)
{
    const vec3 between = sub3(b->center, a->center);
    const vec3 x = magnitude3(to_axes(b->axis, a->axis[0])),
               y = magnitude3(to_axes(b->axis, a->axis[1])),
               z = magnitude3(to_axes(b->axis, a->axis[2]));
    const vec3 rows[3] = {x, y, z};
    const vec3 from_a =
        sub3(magnitude3(to_axes(a->axis, between)), add3(a->halves, to_axes(rows, b->halves)));
    const vec3 from_b =
        sub3(magnitude3(to_axes(b->axis, between)), add3(b->halves, from_axes(rows, a->halves)));
    return (most_of(from_a) <= slack) & (most_of(from_b) <= slack) & (b->halves.x >= 0.0f);
}

INLINED mask triangles_may_meet(const oriented_box *box, triangle f, float slack)
{
    const extent e = extent_of(triangle_to_axes(box->axis, shift_triangle(f, box->center)));
    return most_of(sub3(greater3(e.low, negated(e.high)), box->halves)) <= slack;
}

/* A bit for each child of a node or a leaf of side `own` that may meet a part of the other. */
INLINED uint children_near(const march *m, uint own, uint part, uint other_part)
{
    const side *s = m->sides + own, *other = m->sides + !own;
    const oriented_box box =
        place_box(m->frames[!own],
                  other_part ? spread_box(other->boxes, other_part) : box_of_root(other), true);
    const float slack = BOX_PADS * m->plan->pad;
    uint near = 0;
    for (uint k = 0; k < PAL_WIDTH; k += LANES) {
        if (is_node(s, part)) {
            const oriented_box children = load_boxes(s->boxes + part, k);
            near |= lane_bits(boxes_may_meet(&box, &children, slack)) << k;
        } else {
            near |= lane_bits(triangles_may_meet(&box, load_slots(s->t, first_slot(s->t, part) + k),
                                                 slack))
                    << k;
        }
    }
    return is_node(s, part) ? near : near & filled_slots(s->t, first_slot(s->t, part));
}

INLINED real spread_of(triangle f)
{
    return largest3(sub3(highest_corner(f), lowest_corner(f)));
}

/* How long g takes to get two pads clear of f, or -1 if it is one pad clear already or is not
 * `wanted`. For a probe that lists pairs, it is the share of its push that they need, or 0 if that
 * is too little. Lanes have the same bits whatever the others do. */
INLINED real time_to_part(const march *m, triangle f, triangle g, mask wanted)
{
    const float unit = m->plan->unit, pad = m->plan->pad * unit, push = m->probe.push;
    vec3 velocity = spread_own(m->probe.move);
    if (m->turns) {
        const triangle smaller = pick_triangle(spread_of(f) < spread_of(g), f, g);
        velocity = velocity_at(
            m, scale3(add3(add3(smaller.a, smaller.b), smaller.c), (real)0x1.555556p-2f));
    }
    velocity = scale3(velocity, (real)unit);
    g = scale_triangle(shift_triangle(g, f.a), unit);
    f = scale_triangle(shift_triangle(f, f.a), unit);
    f.a = zero3();
    const pair_edges edges = edges_of_pair(f, g);
    real time = 1.0f, share = 0.0f;
#pragma unroll
    for (uint k = 0; k < AXIS_COUNT; k++) {
        if ((k == EDGE_AXES || k == IN_PLANE_AXES) && !lane_bits(wanted))
            return (real)-1.0f;
        const vec3 axis = parting_axis(&edges, k);
        const axis_gaps gaps = gaps_along(f, g, axis);
        const real length = root(greater(dot3(axis, axis), (real)0x1p-90f)), clear = pad * length;
        const real speed = dot3(axis, velocity);
        wanted &= greater(gaps.ahead, gaps.behind) <= clear;
        time = lesser(time, divide(2.0f * clear - pick(speed > 0.0f, gaps.ahead, gaps.behind),
                                   greater(magnitude(speed), clear)));
        if (k < EDGE_AXES && k == m->probe.side && push != 0.0f)
            share = divide(2.0f * clear - ((push > 0.0f) == (k == 0) ? gaps.ahead : gaps.behind),
                           fabs(push) * unit * length);
    }
    if (push != 0.0f)
        time = pick(share < 1.0f, share, (real)0.0f);
    return pick(wanted, time, (real)-1.0f);
}

INLINED vec3 span_of(triangle f, float unit)
{
    return cross3(scale3(sub3(f.b, f.a), (real)unit), scale3(sub3(f.c, f.a), (real)unit));
}

/* How long a corner of one triangle stays within the other's solid, if it is going in. Among small
 * triangles, that is many times as long as the two overlap. */
INLINED float time_within(const march *m, uint own, uint slot, uint other_slot)
{
    const tree other = m->sides[!own].t;
    const float outward = m->plan->outwards[!own], unit = m->plan->unit;
    const triangle f = spread_slot(other, other_slot),
                   g = place_triangle(m->frames[own], spread_slot(m->sides[own].t, slot));
    const vec3 move = spread_own(m->probe.move),
               way = own ? move : negated(turn_vector(m->frames[0], move));
    const vec3 normal = scale3(span_of(f, unit), (real)outward);
    if (!(first_lane(dot3(normal, way)) < 0.0f))
        return 0.0f;
    const vec3 lower = pick3(dot3(normal, sub3(g.a, g.b)) < 0.0f, g.a, g.b);
    const ray r = make_ray(first_point(pick3(dot3(normal, sub3(lower, g.c)) < 0.0f, lower, g.c)),
                           first_point(way));
    const best found = find_hit(other, r, FLT_MAX, false);
    if (found.name == NO_TRIANGLE ||
        outward * first_lane(dot3(span_of(spread_slot(other, found.slot), unit), way)) <= 0.0f)
        return 0.0f;
    return divide_one(as_float(found.score), r.speed);
}

/* Jumps by the longest time among the pairs of two leaves. Returns whether any overlap. */
INLINED bool leave_leaves(march *m, uint leaf_a, uint leaf_b, uint slots_a, uint slots_b)
{
    const tree a = m->sides[0].t, b = m->sides[1].t;
    float longest = -1.0f;
    uint found_a = 0, found_b = 0;
    for (; slots_b; slots_b ^= 1U << highest_bit(slots_b)) {
        const uint slot = first_slot(b, leaf_b) + highest_bit(slots_b);
        const triangle g = place_triangle(m->frames[1], spread_slot(b, slot));
        for (uint k = 0; k < PAL_WIDTH; k += LANES) {
            const mask wanted = ((whole)(slots_a >> k) >> LANE_NUMBERS & 1U) != 0;
            if (!lane_bits(wanted))
                continue;
            const real times = time_to_part(m, load_slots(a, first_slot(a, leaf_a) + k), g, wanted);
            const float time = FOLD_LANES(GREATER, times);
            if (time > longest) {
                const uint lanes = lane_bits(times == time);
                longest = time, found_b = slot;
                found_a = first_slot(a, leaf_a) + k + highest_bit(lanes & -lanes);
            }
        }
    }
    if (longest < 0.0f)
        return false;
    if (longest > 0.0f) {
        const uint place = m->result.count++ % PAL_PROBE_PAIRS;
        m->result.pairs[place][0] = a.names[found_a];
        m->result.pairs[place][1] = b.names[found_b];
    }
    if (m->probe.push != 0.0f) {
        m->result.s = ++m->seen == MOST_SEEN || m->result.count == MOST_LISTED ? 1.0f : 0.0f;
        return true;
    }
    const bool is_slow = !m->turns && longest < SLOW * (1.0f - m->result.s);
#pragma unroll 1
    for (uint own = 0; own < 2 && is_slow; own++) {
        const float within = time_within(m, own, own ? found_b : found_a, own ? found_a : found_b);
        longest = GREATER(longest, within);
    }
    jump(m, longest);
    return true;
}

INLINED bool splits_second(const march *m, uint a, uint b)
{
    if (!is_node(m->sides, a) || !is_node(m->sides + 1, b))
        return !is_node(m->sides, a);
    /* Upright boxes have the same bits on every device, and turned ones need not. */
    if (a == 0 || b == 0)
        return a != 0;
    const extent first = spread_extent(m->sides, a), second = spread_extent(m->sides + 1, b);
    return first_lane(sum_of_sizes(sub3(second.high, second.low))) >
           first_lane(sum_of_sizes(sub3(first.high, first.low)));
}

/* A pair of parts, one of which has been split. */
typedef struct fork {
    uint parts[2], split;
    uint waiting; /* a bit for each child */
} fork;

/* Returns whether it met any pair. */
INLINED bool walk_trees(march *m)
{
    fork forks[2 * PAL_MAX_LEVELS];
    uint depth = 0, a = 0, b = 0;
    bool has_met = false;
    while (m->result.s < 1.0f) {
        const bool are_leaves = !is_node(m->sides, a) && !is_node(m->sides + 1, b);
        const uint split = are_leaves || splits_second(m, a, b);
        const uint near = children_near(m, split, split ? b : a, split ? a : b);
        if (near && are_leaves) {
            const uint others = children_near(m, 0, a, b);
            has_met |= others && leave_leaves(m, a, b, others, near);
        } else if (near) {
            const fork next = {{a, b}, split, near};
            forks[depth++] = next;
        }
        if (depth == 0)
            break;
        fork *top = forks + depth - 1;
        const uint later = top->waiting & 255U >> m->probe.order;
        const uint child = highest_bit(later ? later : top->waiting);
        a = top->split ? top->parts[0] : first_child(top->parts[0]) + child;
        b = top->split ? first_child(top->parts[1]) + child : top->parts[1];
        top->waiting ^= 1U << child;
        depth -= top->waiting == 0;
    }
    return has_met;
}

/* With the surfaces apart, a part of one may still lie within the other. Then it goes on until a
 * vertex of that part reaches the surface. Returns whether it did. */
INLINED bool leave_solids(march *m, __global const char *signs_a, __global const char *signs_b,
                          __global const uint *seeds)
{
#pragma unroll 1
    for (uint i = 0; i < m->plan->seed_ends[1]; i += m->plan->seed_step) {
        const uint own = i >= m->plan->seed_ends[0];
        const tree other = m->sides[!own].t;
        const vec3 seed = spread_point(m->sides[own].t.vertices + 3 * (size_t)seeds[i]);
        const vec3 point = place(m->frames[own], seed);
        if (!holds_point(other, own ? signs_a : signs_b, first_point(point)))
            continue;
        const vec3 velocity =
            own ? velocity_at(m, point) : negated(turn_vector(m->frames[0], velocity_at(m, seed)));
        const hit h = cast_ray(other, first_point(point), first_point(velocity), INFINITY, false);
        /* A ray that meets nothing has gone through a hole. */
        jump(m, h.triangle == NO_TRIANGLE && any(first_point(velocity) != 0.0f) ? LEAST_SHARE
                                                                                : h.distance);
        return true;
    }
    return false;
}

/* One group, of one work-item, for each probe. No two go the same way for long. */
__kernel IN_LANES void
march_probes(range all, pal_probe_plan plan, __global const pal_node *nodes_a,
             __global const uint *corners_a, __global const uint *names_a,
             __global const float *vertices_a, __global const pal_oriented_node *boxes_a,
             __global const pal_node *nodes_b, __global const uint *corners_b,
             __global const uint *names_b, __global const float *vertices_b,
             __global const pal_oriented_node *boxes_b, __global const char *signs_a,
             __global const char *signs_b, __global const uint *seeds,
             __global const pal_probe *probes, __global pal_probe_result *results)
{
    const side sides[2] = {
        {.t = {plan.shapes[0], nodes_a, corners_a, names_a, vertices_a}, .boxes = boxes_a},
        {.t = {plan.shapes[1], nodes_b, corners_b, names_b, vertices_b}, .boxes = boxes_b}};
    if (all.count == 0)
        return;
    march m = {.plan = &plan, .sides = sides, .probe = probes[get_group_id(0)]};
    m.turns = first_lane(largest3(spread_own(m.probe.turn))) > 0.0f;
    go_to(&m, 0.0f);
    for (bool has_met = true; has_met && m.result.s < 1.0f;) {
        has_met = walk_trees(&m) || leave_solids(&m, signs_a, signs_b, seeds);
        m.result.s = has_met && m.probe.push != 0.0f ? 1.0f : m.result.s;
    }
    if (!has_turns_left(2))
        m.result.s = NAN;
    results[get_group_id(0)] = m.result;
}
