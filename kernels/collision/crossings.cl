/* Winding numbers from one ray and the mesh's rim.
 *
 * Hang a curtain from each open edge, down to infinity, and the mesh is closed. The winding number
 * of the whole is the signed count of its crossings with a ray that runs up, which never meets the
 * curtains. Taking their solid angles away leaves that of the mesh.
 *
 * Each of the two parts jumps where the ray passes an edge. Both ask side_of_edge(), which is
 * exact, so the jumps cancel.
 *
 * A stretch of the rim that the ray passes by may count as its chord. That is off by the solid
 * angle of the gap between the two, which has a bound. */
#include "collision/winding.h"

/* Turns the axes round, so that `axis` is the last. */
static inline vec3 upright(vec3 a, uint axis)
{
    return axis == 0 ? make3(a.y, a.z, a.x) : axis == 1 ? make3(a.z, a.x, a.y) : a;
}

/* What rounding takes from a b. */
static inline real product_error(real a, real b)
{
    const real a_high = bits_real(real_bits(a) & 0xfffff000U), a_low = a - a_high;
    const real b_high = bits_real(real_bits(b) & 0xfffff000U), b_low = b - b_high;
    return ((a_high * b_high - a * b) + a_high * b_low + a_low * b_high) + a_low * b_low;
}

/* Positive where the edge runs anticlockwise round the ray, and the opposite for its reverse. A
 * ray through the edge is moved aside. Zero only where the edge is parallel to the ray. */
static inline real side_of_edge(vec3 a, vec3 b)
{
    const real rough = a.x * b.y - a.y * b.x;
    if (!any_lane(rough == 0.0f))
        return rough;
    const real error = product_error(a.x, b.y) - product_error(a.y, b.x);
    const real aside = pick(a.y != b.y, b.y - a.y, a.x - b.x);
    return pick(rough != 0.0f, rough, pick(error != 0.0f, error, aside));
}

/* Twice the area between the edge and the ray, seen from above. It must keep its precision, or the
 * height of a hit on a steep triangle could be anywhere between those of the corners. */
static inline real area_of_edge(vec3 a, vec3 b)
{
    return magnitude((a.x * b.y - a.y * b.x) + (product_error(a.x, b.y) - product_error(a.y, b.x)));
}

typedef struct upward_ray {
    vec3 origin, scale; /* both upright */
    uint axis;
} upward_ray;

static inline int cross_leaf(tree t, pal_winding_job job, __global const uint *repeats, uint first,
                             upward_ray r)
{
    uint hit = 0, leaving = 0;
    for (uint k = 0; k < PAL_WIDTH; k += LANES) {
        const triangle f = load_slots(t, first + k);
        const vec3 a = seen_from(upright(f.a, r.axis), r.origin, r.scale);
        const vec3 b = seen_from(upright(f.b, r.axis), r.origin, r.scale);
        const vec3 c = seen_from(upright(f.c, r.axis), r.origin, r.scale);
        const real u = side_of_edge(b, c), v = side_of_edge(c, a), w = side_of_edge(a, b);
        const real least = lesser(lesser(u, v), w), most = greater(greater(u, v), w);
        mask crossed = (least > 0.0f) | (most < 0.0f);
        if (!any_lane(crossed))
            continue;
        const mask reaches_down = lesser(lesser(a.z, b.z), c.z) < 0.0f;
        if (any_lane(crossed & reaches_down)) {
            const real height = flush(area_of_edge(b, c) * a.z, 0x1p-100f) +
                                flush(area_of_edge(c, a) * b.z, 0x1p-100f) +
                                flush(area_of_edge(a, b) * c.z, 0x1p-100f);
            crossed &= (reaches_down == 0) | (height > 0.0f);
        }
        hit |= lane_bits(crossed) << k;
        leaving |= lane_bits(u > 0.0f) << k;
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

/* The length less the height, without cancellation. */
static inline real rise_of(vec3 a)
{
    const real across = a.x * a.x + a.y * a.y, sum = root(across + a.z * a.z) + magnitude(a.z);
    return pick(a.z > 0.0f, divide(across, sum), sum);
}

typedef struct rim {
    __global const float *vertices;
    __global const uint *loops;
    __global const pal_stretch *stretches;
    uint count;
} rim;

static inline vec3 rim_vertex(rim r, uint place)
{
    return spread_point(r.vertices + 3 * (size_t)r.loops[place]);
}

/* The share of the winding number of the curtains from `first` to `last`, by `stride` vertices. */
static inline real sum_curtains(rim r, uint first, uint last, uint stride, upward_ray up)
{
    vec3 a = seen_from(upright(rim_vertex(r, first), up.axis), up.origin, up.scale);
    real a_rise = rise_of(a), sum = 0.0f;
    for (uint place = first + stride; place <= last; place += stride) {
        const vec3 b = seen_from(upright(rim_vertex(r, place), up.axis), up.origin, up.scale);
        const real b_rise = rise_of(b), area = magnitude(a.x * b.y - a.y * b.x);
        sum += turns_of(pick(side_of_edge(a, b) < 0.0f, -area, area),
                        flush(a_rise * b_rise, 0x1p-100f) + (a.x * b.x + a.y * b.y));
        a = b;
        a_rise = b_rise;
    }
    return sum;
}

/* The curtains' share for a ray in each lane. A stretch counts as its chord where that is off by
 * less than `allowed`, and *bound gets the sum of those errors. */
static inline real sum_rim(rim r, upward_ray up, float allowed, real *bound)
{
    const float least = 0x1p-60f;
    real sum = 0.0f;
    *bound = 0.0f;
    for (__global const pal_stretch *s = r.stretches; s < r.stretches + r.count; s++) {
        const vec3 below = sub3(upright(spread_point(s->min), up.axis), up.origin);
        const vec3 above = sub3(up.origin, upright(spread_point(s->max), up.axis));
        const vec3 gap = greater3(scale3(greater3(below, above), up.scale.x), zero3());
        const real across = gap.x * gap.x + gap.y * gap.y, squared = across + gap.z * gap.z;
        const real behind = pick(up.scale.z > 0.0f, above.z, below.z) * up.scale.x;
        const float cover = PER_SPHERE * s->area;
        const mask far =
            ((across > least) | (behind > 0x1p-30f)) & (cover < flush(allowed * squared, least));
        real share = 0.0f;
        if (r.loops[s->first] != r.loops[s->last] && any_lane(far))
            share = sum_curtains(r, s->first, s->last, s->last - s->first, up);
        if (any_lane(far == 0))
            share = pick(far, share, sum_curtains(r, s->first, s->last, 1, up));
        sum += share;
        *bound += pick(far, divide((real)cover, greater(squared, (real)least)) + least, (real)0.0f);
    }
    return sum;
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
            mask unsure = way.all != 0.0f;
            for (int pass = 0; pass < 3 && any_lane(unsure); pass++) {
                const float allowed = pass == 0 ? 0x1p-4f : pass == 1 ? 0x1p-12f : 0.0f;
                real bound;
                const real sum = crossings.all - sum_rim(r, up, allowed * tolerance, &bound);
                windings.all = pick(unsure, sum, windings.all);
                unsure &= bound > error_allowed(job, tolerance, sum);
            }
        }
        for (uint k = 0; k < count; k++)
            give_answer(job, way.lane[k] * windings.lane[k],
                        answers + place_of(answer_at, items[k]));
        if (!has_turns_left(all.work + 2))
            atomic_or(cut_short, 1);
    }
}
