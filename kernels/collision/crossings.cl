/* Winding numbers from a ray along an axis, through the tree, and the rim: see curtains.h. */
#include "collision/packet.h"
#include "collision/winding.h"

enum {
    MANY_RAYS = 4 /* that meet a leaf, and are quicker to take its triangles together */
};

/* Turns the axes round, so that `axis` is the last. */
static inline vec3 upright(vec3 a, uint axis)
{
    return axis == 0 ? make3(a.y, a.z, a.x) : axis == 1 ? make3(a.z, a.x, a.y) : a;
}

typedef struct upward_ray {
    vec3 origin, scale; /* both upright */
    uint axis;
} upward_ray;

static inline vec3 sighted(vec3 vertex, upward_ray up)
{
    return seen_from(upright(vertex, up.axis), up.origin, up.scale);
}

static inline mask misses_stretch(__global const pal_stretch *s, upward_ray up, real *squared)
{
    const vec3 below = sub3(upright(spread_point(s->min), up.axis), up.origin);
    const vec3 above = sub3(up.origin, upright(spread_point(s->max), up.axis));
    const vec3 gap = greater3(scale3(greater3(below, above), up.scale.x), zero3());
    const real across = gap.x * gap.x + gap.y * gap.y;
    const real behind = pick(up.scale.z > 0.0f, above.z, below.z) * up.scale.x;
    *squared = across + gap.z * gap.z;
    return (across > 0x1p-60f) | (behind > 0x1p-30f);
}

#include "collision/curtains.h"

/* One ray, the same in every lane, and triangles of which `counted` has a bit for each. */
INLINED int cross_slots(triangle f, uint counted, upward_ray r)
{
    const triangle seen = {sighted(f.a, r), sighted(f.b, r), sighted(f.c, r)};
    const crossing found = cross_triangles(seen);
    if (!any_lane(found.hit))
        return 0;
    const uint hit = lane_bits(found.hit) & counted, leaving = lane_bits(found.leaving);
    return (int)popcount(hit & leaving) - (int)popcount(hit & ~leaving);
}

/* A ray in each lane, and the box round each. */
typedef struct rays {
    upward_ray up;
    vec3 low, high;
} rays;

INLINED mask meets_child(const rays *r, __global const pal_node *node, uint k)
{
    return (node->min[0][k] <= r->high.x) & (node->max[0][k] >= r->low.x) &
           (node->min[1][k] <= r->high.y) & (node->max[1][k] >= r->low.y) &
           (node->min[2][k] <= r->high.z) & (node->max[2][k] >= r->low.z);
}

INLINED uint children_met_by(const rays *r, __global const pal_node *node)
{
#if LANES == 1
    return children_met(node, (float4)(r->low.x, r->low.y, r->low.z, 0.0f),
                        (float4)(r->high.x, r->high.y, r->high.z, 0.0f));
#else
    whole met = 0;
#pragma unroll
    for (uint k = 0; k < PAL_WIDTH; k++)
        met |= meets_child(r, node, k) ? (whole)(1U << k) : (whole)0;
    return FOLD_ALL(EITHER, met);
#endif
}

INLINED real cross_leaf(tree t, pal_winding_job job, __global const uint *repeats, uint leaf,
                        const rays *r)
{
    const uint first = first_slot(t, leaf), counted = counted_slots(t, job, repeats, first, 255);
    const mask met = meets_child(r, t.nodes + parent_of(leaf), (leaf - 1) % PAL_WIDTH);
    const uint lanes = true_lanes(met);
    real sum = 0.0f;
    if (LANES == 1 || popcount(lanes) >= MANY_RAYS) {
        for (uint left = counted; left; left ^= 1U << highest_bit(left)) {
            const triangle f = spread_slot(t, first + highest_bit(left));
            const triangle seen = {sighted(f.a, r->up), sighted(f.b, r->up), sighted(f.c, r->up)};
            const crossing found = cross_triangles(seen);
            sum += pick(found.hit & met, pick(found.leaving, (real)1.0f, (real)-1.0f), (real)0.0f);
        }
        return sum;
    }
    for (uint k = 0; k < PAL_WIDTH; k += LANES) {
        const triangle f = load_slots(t, first + k);
        for (uint left = lanes; left; left ^= 1U << highest_bit(left)) {
            const uint n = highest_bit(left);
            const upward_ray one = {spread_lane(r->up.origin, n), spread_lane(r->up.scale, n),
                                    r->up.axis};
            sum +=
                pick(LANE_NUMBERS == n, (real)(float)cross_slots(f, counted >> k, one), (real)0.0f);
        }
    }
    return sum;
}

/* The rays walk the tree together. Each runs along `axis`: forward if its `way` is positive, and
 * else backward. */
INLINED real count_crossings(tree t, pal_winding_job job, __global const uint *repeats, vec3 points,
                             uint axis, real way, float unit, float slack)
{
    const vec3 around = spread3(slack, slack, slack);
    const vec3 low = sub3(points, around), high = add3(points, around);
    const vec3 ahead = scale3(spread3(axis == 0, axis == 1, axis == 2), way);
    const real most = FLT_MAX;
    const rays r = {{upright(points, axis), make3((real)unit, (real)unit, way * unit), axis},
                    make3(pick(ahead.x < 0.0f, -most, low.x), pick(ahead.y < 0.0f, -most, low.y),
                          pick(ahead.z < 0.0f, -most, low.z)),
                    make3(pick(ahead.x > 0.0f, most, high.x), pick(ahead.y > 0.0f, most, high.y),
                          pick(ahead.z > 0.0f, most, high.z))};
    real count = 0.0f;
    for (walk w = {children_met_by(&r, t.nodes), 0}; w.waiting;) {
        const uint child = take_child(&w);
        if (child < t.shape.first_leaf)
            walk_into(&w, child, children_met_by(&r, t.nodes + child));
        else
            count += cross_leaf(t, job, repeats, child, &r);
    }
    return count;
}

/* One element for each point. Its ray runs along `axis`, away from `middle`. A mirror makes that
 * up, and changes the winding number's sign. Sets *cut_short if the driver ended a loop early. */
__kernel IN_LANES void count_windings(range all, pal_tree_shape shape,
                                      __global const pal_node *nodes, __global const uint *corners,
                                      __global const uint *names, __global const float *vertices,
                                      __global const float *points, pal_spacing point_at,
                                      __global uint *answers, pal_spacing answer_at, uint ordered,
                                      __global const uint *order, __global uint *cut_short,
                                      pal_winding_job job, __global const uint *repeats, float unit,
                                      float tolerance, __global const pal_stretch *stretches,
                                      uint stretch_count, __global const uint *loops, uint axis,
                                      float middle)
{
    const tree t = {shape, nodes, corners, names, vertices};
    const rim r = {vertices, loops, stretches, stretch_count};
    const float slack = first_lane(divide((real)(2.0f * NUDGE), (real)unit));
    FOR_EACH (first, all) {
        const uint count = min((uint)LANES, all.count - first);
        uint items[LANES];
        float4 p[LANES];
        for (uint k = 0; k < LANES; k++) {
            const uint i = first + min(k, count - 1);
            items[k] = ordered ? order[i] : i;
            p[k] = (float4)(vload3(0, points + place_of(point_at, items[k])), 0.0f);
        }
#define POINT_OF_TURN(k) p[k]
        vec3 origins = FROM_LANES(POINT_OF_TURN);
        const real depth = (upright(origins, axis).z - middle) * unit;
        const lane_array way = {pick(depth < -1.0f, (real)-1.0f, (real)1.0f)};
        const lane_array crossings = {
            count_crossings(t, job, repeats, origins, axis, way.all, unit, slack)};
        lane_array windings = crossings;
        if (stretch_count) {
            origins = upright(within_reach(origins, rim_vertex(r, 0), unit), axis);
            const upward_ray up = {origins, make3((real)unit, (real)unit, way.all * unit), axis};
            windings.all = take_curtains(crossings.all, r, up, job, tolerance, 0.0f);
        }
        for (uint k = 0; k < count; k++)
            give_answer(job, way.lane[k] * windings.lane[k],
                        answers + place_of(answer_at, items[k]));
        if (!has_turns_left(all.work + 2))
            atomic_or(cut_short, 1);
    }
}
