/* The search of two trees for their nearest pair of triangles. A work-item goes depth first from
 * one branch. It splits the larger part of a branch, and bounds the 8 children in lanes. */
#include "collision/branches.h"

#ifdef LOOPS_ARE_LIMITED
#define MOST_STEPS (16U / LANES) /* far from the limit of has_turns_left() */
#else
#define MOST_STEPS UINT_MAX
#endif

typedef struct descent {
    pal_branch branches[PAL_BRANCH_ROOM]; /* the most promising last */
    uint count;
    pal_rank best;
    bool has_doubts;
} descent;

/* Negative for a slot, which cannot be split. */
INLINED float size_of(const side *s, uint part)
{
    if (part == 0 || is_slot(s, part))
        return part == 0 ? INFINITY : -1.0f;
    return first_lane(sum_of_sizes(spread_box(s->boxes, part).halves));
}

INLINED triangle named_triangle(const side *s, uint name)
{
    tree by_name = s->t;
    by_name.corners = s->triangles;
    return spread_slot(by_name, name);
}

INLINED void report(const side *sides, pal_rank rank, __global pal_tally *tally)
{
    __global pal_finding *finding = tally->findings;
    finding += atomic_inc(&tally->finding_count);
    finding->rank = rank;
#pragma unroll 1
    for (uint i = 0; i < 6; i++) {
        const side *s = sides + i / 3;
        const uint vertex = s->triangles[3 * (size_t)finding->rank.names[i / 3] + i % 3];
        const vec3 p =
            place(frame_of(&s->placement), spread_point(s->t.vertices + 3 * (size_t)vertex));
        vstore3((float3)(first_lane(p.x), first_lane(p.y), first_lane(p.z)), i % 3,
                finding->corners[i / 3]);
    }
}

/* Keeps the branches from `bottom` up in order. */
INLINED void push_branch(descent *w, uint bottom, pal_branch branch)
{
    uint place = w->count++;
    for (; place > bottom && pal_ranks_before(w->branches[place - 1].least, branch.least); place--)
        w->branches[place] = w->branches[place - 1];
    w->branches[place] = branch;
}

/* Splits the larger part. For the guess, measures the pair that the branch's names give. */
INLINED void take_step(descent *w, const side *sides, const pal_separation_plan *plan,
                       pal_branch branch, bool is_guess, __global pal_tally *tally)
{
    const uint a = branch.parts[0], b = branch.parts[1];
    const uint name_a = branch.least.names[0], name_b = branch.least.names[1];
    const bool splits_b = size_of(sides + 1, b) > size_of(sides, a);
    division d = {plan, sides + splits_b, sides + !splits_b, splits_b ? b : a, splits_b ? a : b,
                  0.0f};
    const bool are_pairs = is_guess || (!is_node(d.own, d.part) && is_slot(d.other, d.other_part));
    __global const uint *names = names_of_children(d.own->t, d.own->boxes, d.part);
    const uint bottom = w->count;
    for (uint k = 0; k < (is_guess ? 1 : PAL_WIDTH); k += LANES) {
        d.best = as_float(w->best.score);
        lane_array scores = {(real)as_float(branch.least.score)};
        if (are_pairs) {
            const triangle f =
                is_guess ? named_triangle(d.other, name_b) : triangle_of(d.other, d.other_part);
            const triangle g = is_guess ? named_triangle(d.own, name_a)
                                        : load_slots(d.own->t, first_slot(d.own->t, d.part) + k);
            scores.all = score_pairs(d, f, g, scores.all);
        } else {
            scores.all = bound_children(d, k, scores.all);
        }
        for (uint open = is_guess ? 1 : lane_bits(scores.all <= d.best); open;) {
            const uint lane = highest_bit(open), child = first_child(d.part) + k + lane;
            const uint name = is_guess ? name_a : names[k + lane];
            open ^= 1U << lane;
            const pal_branch next = {
                {splits_b ? a : child, splits_b ? child : b},
                {as_uint(scores.lane[lane]), {splits_b ? name_a : name, splits_b ? name : name_b}}};
            if (name == NO_TRIANGLE || !pal_ranks_before(next.least, w->best))
                continue;
            if (!are_pairs) {
                push_branch(w, bottom, next);
            } else if (next.least.score > 0 || plan->hopeful) {
                w->best = next.least;
            } else {
                report(sides, next.least, tally);
                w->has_doubts = true;
            }
        }
    }
}

/* One element for each branch in `taken`, the last first. Reports its best pair, and those that it
 * doubts. Adds the branches that it has no steps left for to `branches`. */
__kernel IN_LANES void
search_branches(range all, pal_separation_plan plan, __global const pal_node *nodes_a,
                __global const uint *corners_a, __global const uint *names_a,
                __global const float *vertices_a, __global const uint *triangles_a,
                __global const pal_oriented_node *boxes_a, __global const pal_node *nodes_b,
                __global const uint *corners_b, __global const uint *names_b,
                __global const float *vertices_b, __global const uint *triangles_b,
                __global const pal_oriented_node *boxes_b, __global const pal_branch *taken,
                __global pal_branch *branches, __global pal_tally *tally)
{
    const side sides[2] = {{{plan.shapes[0], nodes_a, corners_a, names_a, vertices_a},
                            triangles_a,
                            boxes_a,
                            plan.placements[0],
                            plan.into_other[0]},
                           {{plan.shapes[1], nodes_b, corners_b, names_b, vertices_b},
                            triangles_b,
                            boxes_b,
                            plan.placements[1],
                            plan.into_other[1]}};
    FOR_EACH_QUERY (i, all) {
        descent w;
        w.best = plan.best;
        w.has_doubts = false;
        w.count = 1;
        if (plan.is_first) {
            const pal_branch roots = {{0, 0}, {0, {0, 0}}},
                             guess = {{0, 0}, {0, {plan.guess[0], plan.guess[1]}}};
            w.branches[0] = roots;
            if (plan.guess[0] != NO_TRIANGLE)
                w.branches[w.count++] = guess;
            tally->finding_count = tally->branch_count = tally->inverted_score = 0;
        } else {
            w.branches[0] = taken[all.count - 1 - i];
            const pal_rank others = {~atomic_max(&tally->inverted_score, 0),
                                     {NO_TRIANGLE, NO_TRIANGLE}};
            w.best = pal_ranks_before(others, w.best) ? others : w.best;
        }

        const pal_rank before = w.best;
        for (uint steps = 0; w.count > 0;) {
            const pal_branch branch = w.branches[w.count - 1];
            const bool is_open = pal_ranks_before(branch.least, w.best);
            if (is_open && (steps >= min(plan.steps, MOST_STEPS) || w.has_doubts))
                break;
            w.count--;
            if (is_open) {
                take_step(&w, sides, &plan, branch, plan.is_first && steps == 0 && w.count == 1,
                          tally);
                steps++;
            }
        }

        if (pal_ranks_before(w.best, before) &&
            ~w.best.score >= atomic_max(&tally->inverted_score, ~w.best.score))
            report(sides, w.best, tally);
        const uint start = w.count ? plan.kept + atomic_add(&tally->branch_count, w.count) : 0;
        for (uint k = 0; k < w.count; k++)
            branches[start + k] = w.branches[k];
    }
}
