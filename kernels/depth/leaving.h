/* How far a probe jumps for the triangles of two leaves. */
#ifndef PAL_DEPTH_LEAVING_H
#define PAL_DEPTH_LEAVING_H

#include "collision/ray.h"
#include "collision/walk.h"
#include "depth/axes.h"
#include "depth/march.h"

/* A jump by less than this share of the way that is left is worth a look for a longer one. */
#define SLOW 0.25f

/* A probe that lists pairs stops at so many, or once so many pairs of leaves have overlapped. */
#define MOST_LISTED 16
#define MOST_SEEN 2048

INLINED real spread_of(triangle f)
{
    return largest3(sub3(highest_corner(f), lowest_corner(f)));
}

/* A quick look along the first 11 axes, which parts most pairs. */
INLINED mask may_overlap(triangle f, triangle g, float pad, mask wanted)
{
    const pair_edges edges = edges_of_pair(f, g);
#pragma unroll
    for (uint k = 0; k < IN_PLANE_AXES; k++) {
        if ((k == SECOND_FACE_AXIS || k % 3 == EDGE_AXES) && !lane_bits(wanted))
            return wanted;
        const vec3 axis = parting_axis(&edges, k);
        const axis_gaps gaps = gaps_along(f, g, axis);
        wanted &= greater(gaps.ahead, gaps.behind) <= pad * sum_of_sizes(axis) + 0x1p-50f;
    }
    return wanted;
}

/* How long g takes to get two pads clear of f, or -1 if it is one pad clear already or is not
 * `wanted`. For a probe that lists pairs, it is the share of its push that they need, or 0 if that
 * is too little. Both are scaled, and start from `origin`. */
INLINED real time_to_part(const march *m, triangle f, triangle g, vec3 origin, mask wanted)
{
    const float unit = m->plan->unit, pad = m->plan->pad * unit, push = m->probe.push;
    const triangle smaller = pick_triangle(spread_of(f) < spread_of(g), f, g);
    const vec3 middle = along3(origin, add3(add3(smaller.a, smaller.b), smaller.c),
                               divide((real)0x1.555556p-2f, (real)unit));
    const vec3 velocity = scale3(velocity_at(m, middle), (real)unit);
    const pair_edges edges = edges_of_pair(f, g);
    real time = 1.0f, share = 0.0f;
#pragma unroll 1
    for (uint k = 0; k < AXIS_COUNT; k++) {
        const vec3 axis = parting_axis(&edges, k);
        const axis_gaps gaps = gaps_along(f, g, axis);
        const real length = root(greater(dot3(axis, axis), (real)0x1p-90f)), clear = pad * length;
        const real speed = dot3(axis, velocity);
        wanted &= greater(gaps.ahead, gaps.behind) <= clear;
        time = lesser(time, divide(2.0f * clear - pick(speed > 0.0f, gaps.ahead, gaps.behind),
                                   greater(magnitude(speed), clear)));
        if (k == m->probe.side && push != 0.0f)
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
    const float unit = m->plan->unit;
    for (uint k = 0; k < PAL_WIDTH; k += LANES) {
        const mask present = ((whole)(slots_a >> k) >> LANE_NUMBERS & 1U) != 0;
        if (!lane_bits(present))
            continue;
        const triangle own = load_slots(a, first_slot(a, leaf_a) + k);
        triangle f = scale_triangle(shift_triangle(own, own.a), unit);
        f.a = zero3();
        for (uint left = slots_b; left; left ^= 1U << highest_bit(left)) {
            const uint slot = first_slot(b, leaf_b) + highest_bit(left);
            const triangle g = scale_triangle(
                shift_triangle(place_triangle(m->frames[1], spread_slot(b, slot)), own.a), unit);
            const mask wanted = may_overlap(f, g, m->plan->pad * unit, present);
            if (!lane_bits(wanted))
                continue;
            const real times = time_to_part(m, f, g, own.a, wanted);
            const float time = FOLD_LANES(GREATER, times);
            /* Ties go the same way at any width. */
            if (time > longest || (time == longest && slot > found_b)) {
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

#endif
