/* Away from the triangles, the winding number changes only as the rim's solid angle does, and that
 * has a bound. So one number decides a whole ball, unless it is within that bound of 1/2. */
#include "collision/solid_angle.h"
#include "collision/tree.h"
#include "common/closest.h"
#include "field/brick_layout.h"

/* A ball in each lane, and the rim as it looks from there: in lengths of its radius. */
typedef struct view {
    vec3 centre;
    real scale;
    __global const float *vertices;
    __global const uint *loops;
} view;

INLINED vec3 seen_in(view v, __global const float *point)
{
    return flush3(scale3(sub3(spread_point(point), v.centre), v.scale), 0x1p-30f);
}

INLINED vec3 seen_on_rim(view v, uint place)
{
    return seen_in(v, v.vertices + 3 * (size_t)v.loops[place]);
}

/* One over the distance from the ball to a point. */
INLINED real nearness_of(vec3 point)
{
    return divide((real)1.0f, greater(length3(point) - 1.0f, (real)0x1p-10f));
}

/* A solid angle's gradient is the field of a current round its rim, by the law of Biot and Savart.
 * A straight edge adds at most its length over the squared distance, and 2 over the distance. */
INLINED real slope_of_edges(view v, uint first, uint last)
{
    real slope = 0.0f;
    vec3 a = seen_on_rim(v, first);
    for (uint place = first + 1; place <= last; place++) {
        const vec3 b = seen_on_rim(v, place), edge = sub3(b, a);
        const real squared = dot3(edge, edge);
        const real nearness = nearness_of(along3(a, edge, unit_ratio(-dot3(a, edge), squared)));
        slope += nearness * lesser(root(squared) * nearness, (real)2.0f);
        a = b;
    }
    return slope;
}

/* A stretch is its chord, and a loop round the area between the two. That adds at most twice the
 * area over the distance cubed. `area_scale` is the ball's scale over that of areas. */
INLINED real slope_of_stretch(view v, __global const pal_stretch *s, real area_scale)
{
    const vec3 gap = greater3(seen_in(v, s->min), sub3(zero3(), seen_in(v, s->max)));
    const real nearness = nearness_of(greater3(gap, zero3()));
    const real chord = length3(sub3(seen_on_rim(v, s->last), seen_on_rim(v, s->first)));
    const real rough =
        nearness * nearness * (chord + 2.0f * s->area * area_scale * area_scale * nearness);
    const mask small = rough < 0.25f;
    return any_lane(small == 0) ? pick(small, rough, slope_of_edges(v, s->first, s->last)) : rough;
}

/* One element for each ball. Its answer holds the winding number at its centre, to within
 * `tolerance`, and becomes PAL_INSIDE, PAL_OUTSIDE or PAL_UNDECIDED. */
__kernel IN_LANES void judge_balls(range all, __global const float4 *balls, __global uint *answers,
                                   float tolerance, float unit, __global const float *vertices,
                                   __global const uint *loops,
                                   __global const pal_stretch *stretches, uint stretch_count,
                                   __global uint *notes)
{
    FOR_EACH (first, all) {
        const uint count = min((uint)LANES, all.count - first);
        lane_array numbers;
        for (uint k = 0; k < LANES; k++)
            numbers.lane[k] = fabs(as_float(answers[first + min(k, count - 1)]));
#define BALL_OF_TURN(k) balls[first + min((uint)(k), count - 1)]
        const quad q = QUAD_FROM_LANES(BALL_OF_TURN);
        const view v = {first_three(q), divide((real)1.0f, q.d), vertices, loops};
        const real area_scale = divide(v.scale, (real)unit);
        const real margin = magnitude(numbers.all - 0.5f) - (tolerance + PAL_WINDING_ROUNDING);
        lane_array room = {divide(margin, (real)PER_SPHERE)};
        for (uint s = 0; s < stretch_count && any_lane(room.all > 0.0f); s++)
            room.all -= slope_of_stretch(v, stretches + s, area_scale);
        for (uint k = 0; k < count; k++)
            answers[first + k] = !(room.lane[k] > 0.0f)   ? PAL_UNDECIDED
                                 : numbers.lane[k] > 0.5f ? PAL_INSIDE
                                                          : PAL_OUTSIDE;
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(notes + PAL_NOTE_CUT_SHORT, 1);
}
