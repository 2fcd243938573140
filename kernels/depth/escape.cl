/* Takes one mesh out of another along a path. A pair of triangles that overlap says how far it must
 * go at least, and the walk over the two trees goes on from there. A place is free once a whole
 * walk has met nothing. Children are taken in a fixed order, and boxes only skip work. */
#include "depth/box_tests.h"
#include "depth/holding.h"
#include "depth/leaving.h"

/* Boxes are tested with so many pads to spare, for a padded pair reaches farther at a sharp corner.
 */
#define BOX_PADS 32.0f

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
        const size_t vertex = seeds[i + m->plan->seed_shifts[own]];
        const vec3 seed = spread_point(m->sides[own].t.vertices + 3 * vertex);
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

INLINED side side_of(const pal_probe_plan *plan, uint own, __global const pal_node *nodes,
                     __global const uint *corners, __global const uint *names,
                     __global const float *vertices, __global const pal_oriented_node *boxes)
{
    const size_t node = plan->first_nodes[own], slot = plan->first_slots[own];
    const side s = {.t = {plan->shapes[own], nodes + node, corners + 3 * slot, names + slot,
                          vertices + 3 * (size_t)plan->first_vertices[own]},
                    .boxes = boxes + node};
    return s;
}

/* One group, of one work-item, for each probe. No two go the same way for long. They share `plan`,
 * unless that has no seed step: then each has its own. */
__kernel IN_LANES void
march_probes(range all, pal_probe_plan shared, __global const pal_probe_plan *plans,
             __global const pal_node *nodes_a, __global const uint *corners_a,
             __global const uint *names_a, __global const float *vertices_a,
             __global const pal_oriented_node *boxes_a, __global const pal_node *nodes_b,
             __global const uint *corners_b, __global const uint *names_b,
             __global const float *vertices_b, __global const pal_oriented_node *boxes_b,
             __global const char *signs_a, __global const char *signs_b, __global const uint *seeds,
             __global const pal_probe *probes, __global pal_probe_result *results)
{
    if (all.count == 0)
        return;
    pal_probe_plan plan = shared;
    if (shared.seed_step == 0)
        plan = plans[get_group_id(0)];
    const side sides[2] = {side_of(&plan, 0, nodes_a, corners_a, names_a, vertices_a, boxes_a),
                           side_of(&plan, 1, nodes_b, corners_b, names_b, vertices_b, boxes_b)};
    signs_a += plan.first_slots[0], signs_b += plan.first_slots[1];
    march m = {.plan = &plan, .sides = sides, .probe = probes[get_group_id(0)]};
    m.turns = first_lane(largest3(spread_own(m.probe.turn))) > 0.0f;
    go_to(&m, 0.0f);
    for (bool has_met = true; has_met && m.result.s < 1.0f;) {
        has_met = walk_trees(&m) || leave_solids(&m, signs_a, signs_b, seeds);
        m.result.s = has_met && m.probe.push != 0.0f ? 1.0f : m.result.s;
    }
    if (!has_turns_left(all.work + 2))
        m.result.s = NAN;
    results[get_group_id(0)] = m.result;
}
