/* Winding numbers of a mesh with a long rim, as a sum over the tree. Triangles that are far away
 * together count by their first two moments, and the sum keeps a bound on what that leaves out. */
#include "collision/moments.h"

typedef union cluster_rows {
    cluster all;
    float rows[PAL_MOMENT_ROWS][LANES];
} cluster_rows;

static inline cluster cluster_of_triangle(triangle f, mask counts, float unit)
{
    const vec3 ab = flush3(scale3(sub3(f.b, f.a), (real)unit), NUDGE);
    const vec3 ac = flush3(scale3(sub3(f.c, f.a), (real)unit), NUDGE);
    const vec3 to_a = scale3(add3(ab, ac), (real)(-1.0f / 3.0f));
    const vec3 to_b = add3(to_a, ab), to_c = add3(to_a, ac);
    const real a = dot3(to_a, to_a), b = dot3(to_b, to_b), c = dot3(to_c, to_c);
    const vec3 dipole =
        flush3(scale3(cross3(ab, ac), pick(counts, (real)0.5f, (real)0.0f)), 0x1p-56f);
    const real area = length3(dipole);
    const cluster alone = {flush3(sub3(scale3(f.a, (real)unit), to_a), NUDGE),
                           dipole,
                           zero3(),
                           zero3(),
                           area,
                           root(greater(greater(a, b), c) + 0x1p-60f),
                           area * (a + b + c + 0x1p-60f) * (1.0f / 12.0f)};
    return alone;
}

static inline cluster merge(const cluster *parts)
{
    cluster sum = {zero3(), zero3(), zero3(), zero3(), 0.0f, 0.0f, 0.0f};
    for (int k = 0; k < PAL_WIDTH; k++) {
        sum.area += parts[k].area;
        const vec3 from_first = flush3(sub3(parts[k].centre, parts[0].centre), NUDGE);
        sum.centre = along3(sum.centre, from_first, parts[k].area);
    }
    const real per_area = divide((real)1.0f, greater(sum.area, (real)0x1p-60f));
    sum.centre = flush3(along3(parts[0].centre, sum.centre, per_area), NUDGE);
    const real rounding =
        0x1p-23f * (magnitude(sum.centre.x) + magnitude(sum.centre.y) + magnitude(sum.centre.z));
    for (int k = 0; k < PAL_WIDTH; k++) {
        const cluster part = parts[k];
        const vec3 lever = flush3(sub3(part.centre, sum.centre), NUDGE);
        const vec3 mixed =
            add3(mixed_products(part.dipole, lever), mixed_products(lever, part.dipole));
        const real trace = dot3(part.dipole, lever), reach = length3(lever) + rounding;
        const vec3 squares = along3(make3(trace, trace, trace), times3(part.dipole, lever), -3.0f);
        sum.dipole = add3(sum.dipole, part.dipole);
        sum.squares = add3(sum.squares, add3(part.squares, squares));
        sum.products = add3(sum.products, along3(part.products, mixed, -3.0f));
        sum.radius = greater(sum.radius, pick(part.area > 0.0f, reach + part.radius, (real)0.0f));
        sum.inertia += part.inertia + flush(part.area * reach * reach, 0x1p-100f);
    }
    sum.dipole = flush3(sum.dipole, 0x1p-56f);
    return sum;
}

/* One element for each child of a level's nodes. There are `count` that are not missing, numbered
 * from `first`. The level below must be done. */
__kernel IN_LANES void fit_moments(range all, pal_tree_shape shape, __global const pal_node *nodes,
                                   __global const uint *corners, __global const uint *names,
                                   __global const float *vertices, pal_winding_job job,
                                   __global const uint *repeats, float unit, uint first, uint count,
                                   __global pal_moments *moments)
{
    const tree t = {shape, nodes, corners, names, vertices};
    FOR_EACH (i, all) {
        cluster parts[PAL_WIDTH];
        uint children[LANES];
        for (uint k = 0; k < LANES; k++)
            children[k] = first + min(i + k, count - 1);
        if (first == shape.first_leaf) {
            uint slots[LANES];
            union {
                whole all;
                uint lane[LANES];
            } counted;
            for (uint k = 0; k < LANES; k++) {
                slots[k] = first_slot(t, children[k]);
                counted.lane[k] = counted_slots(t, job, repeats, slots[k], 255);
            }
            for (uint slot = 0; slot < PAL_WIDTH; slot++)
                parts[slot] =
                    cluster_of_triangle(gather_triangles(vertices, corners + 3 * slot, slots),
                                        (counted.all >> slot & 1) != 0, unit);
        } else {
            for (uint place = 0; place < PAL_WIDTH; place++) {
                cluster_rows part;
                for (uint row = 0; row < PAL_MOMENT_ROWS; row++)
                    for (uint k = 0; k < LANES; k++)
                        part.rows[row][k] = moments[children[k]].rows[row][place];
                parts[place] = part.all;
            }
        }
        const cluster_rows sum = {merge(parts)};
        for (uint k = i; k < min(i + LANES, all.count); k++)
            for (uint row = 0; row < PAL_MOMENT_ROWS; row++)
                moments[parent_of(first + k)].rows[row][k % PAL_WIDTH] =
                    k < count ? sum.rows[row][k - i] : 0.0f;
    }
}

/* Adds the children whose error is about `allowed` or less, and returns a bit for each of the
 * others. */
static inline uint add_far_children(__global const pal_moments *node, vec3 p, float allowed,
                                    tally *sums, tally *bounds)
{
    uint near = 0;
#pragma unroll
    for (uint turn = 0; turn < TURNS; turn++) {
        const cluster c = load_clusters(node, turn * LANES);
        const mask far = is_far_from(c, p, allowed);
        near |= lane_bits((far == 0) & (c.area > 0.0f)) << turn * LANES;
        const estimate e = share_of_cluster(c, p);
        sums->turns[turn] += pick(far, e.share, (real)0.0f);
        bounds->turns[turn] += pick(far, e.bound, (real)0.0f);
    }
    return near;
}

static inline void add_leaf(tree t, uint first, uint counted, vec3 p, float unit, tally *sums)
{
#pragma unroll 1
    for (uint turn = 0; turn < TURNS; turn++) {
        const mask counts = ((whole)counted >> (turn * LANES + LANE_NUMBERS) & 1) != 0;
        const real share = share_of_triangle(load_slots(t, first + turn * LANES), p, unit);
        sums->turns[turn] += pick(counts, share, (real)0.0f);
    }
}

/* The winding number, and the bound on its error. */
static inline float2 sum_tree(tree t, __global const pal_moments *moments, pal_winding_job job,
                              __global const uint *repeats, vec3 p, float unit, float allowed)
{
    tally sums, bounds;
    for (uint turn = 0; turn < TURNS; turn++)
        sums.turns[turn] = bounds.turns[turn] = 0.0f;
    const vec3 scaled = flush3(scale3(p, (real)unit), NUDGE);
    walk w = {0, 0};
    for (uint child = 0;; child = take_child(&w)) {
        if (child < t.shape.first_leaf) {
            walk_into(&w, child,
                      add_far_children(moments + child, scaled, allowed, &sums, &bounds));
        } else {
            const uint first = first_slot(t, child);
            add_leaf(t, first, counted_slots(t, job, repeats, first, 255), p, unit, &sums);
        }
        if (!w.waiting)
            return (float2)(total_of(&sums), total_of(&bounds));
    }
}

/* One element for each point. Sums again, more finely each time, until the bound is within
 * `tolerance`, or for a flag or a sign, until it cannot carry the number across 1/2. The bound goes
 * roughly as the root of what each cluster is allowed. */
__kernel IN_LANES void sum_windings(range all, pal_tree_shape shape, __global const pal_node *nodes,
                                    __global const uint *corners, __global const uint *names,
                                    __global const float *vertices, __global const float *points,
                                    pal_spacing point_at, __global uint *answers,
                                    pal_spacing answer_at, uint ordered, __global const uint *order,
                                    __global uint *cut_short, pal_winding_job job,
                                    __global const uint *repeats, float unit, float tolerance,
                                    __global const pal_moments *moments)
{
    const tree t = {shape, nodes, corners, names, vertices};
    FOR_EACH_QUERY (i, all) {
        const uint item = ordered ? order[i] : i;
        const vec3 p = within_reach(spread_point(points + place_of(point_at, item)),
                                    spread_point(vertices + 3 * (size_t)corners[0]), unit);
        /* llvmpipe loses what a loop leaves for after it, unless each turn hands that on. */
        float winding = 0.0f, allowed = 0x1p-5f * tolerance * tolerance;
        for (bool sure = false; !sure;) {
            allowed = allowed < 0x1p-40f ? -1.0f : allowed;
            const float2 sum = sum_tree(t, moments, job, repeats, p, unit, allowed);
            const float needed = first_lane(error_allowed(job, tolerance, (real)sum.x));
            const float ratio = first_lane(divide((real)needed, (real)(sum.y + 0x1p-60f)));
            winding = sum.x;
            sure = sum.y <= needed || allowed < 0.0f;
            allowed *= GREATER(0.5f * ratio * ratio, 0x1p-8f);
        }
        give_answer(job, winding, answers + place_of(answer_at, item));
        if (!has_turns_left(all.work + 2))
            atomic_or(cut_short, 1);
    }
}
