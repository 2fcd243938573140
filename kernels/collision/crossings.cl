/* Winding numbers from a ray along an axis, through the tree, and the rim: see curtains.h. */
#include "collision/winding.h"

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

static inline int cross_leaf(tree t, pal_winding_job job, __global const uint *repeats, uint first,
                             upward_ray r)
{
    uint hit = 0, leaving = 0;
    for (uint k = 0; k < PAL_WIDTH; k += LANES) {
        const triangle f = load_slots(t, first + k);
        const triangle seen = {sighted(f.a, r), sighted(f.b, r), sighted(f.c, r)};
        const crossing found = cross_triangles(seen);
        if (!any_lane(found.hit))
            continue;
        hit |= lane_bits(found.hit) << k;
        leaving |= lane_bits(found.leaving) << k;
    }
    hit = counted_slots(t, job, repeats, first, hit);
    return (int)popcount(hit & leaving) - (int)popcount(hit & ~leaving);
}

/* The ray runs along `axis`: forward if `depth_scale` is positive, and else backward. */
static inline int count_crossings(tree t, pal_winding_job job, __global const uint *repeats,
                                  float3 p, uint axis, float depth_scale, float slack)
{
    const float unit = fabs(depth_scale);
    const upward_ray r = {upright(spread3(p.x, p.y, p.z), axis), spread3(unit, unit, depth_scale),
                          axis};
    const int4 along = (uint4)(0, 1, 2, 3) == axis;
    const float4 point = (float4)(p, 0.0f);
    const float4 low = along & (int4)(depth_scale < 0.0f ? -1 : 0) ? -FLT_MAX : point - slack;
    const float4 high = along & (int4)(depth_scale > 0.0f ? -1 : 0) ? FLT_MAX : point + slack;
    int count = 0;
    for (walk w = {children_met(t.nodes, low, high), 0}; w.waiting;) {
        const uint child = take_child(&w);
        if (child < t.shape.first_leaf)
            walk_into(&w, child, children_met(t.nodes + child, low, high));
        else
            count += cross_leaf(t, job, repeats, first_slot(t, child), r);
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
        lane_array crossings = {(real)0.0f};
        for (uint k = 0; k < count; k++)
            crossings.lane[k] =
                (float)count_crossings(t, job, repeats, p[k].xyz, axis, way.lane[k] * unit, slack);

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
