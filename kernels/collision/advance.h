/* Continuous collision of a vertex and a face, or of two edges. The device runs this in float32,
 * and the host in float64 on what that leaves open.
 *
 * The differences between the points of the two form a polygon, and they touch when it holds the
 * origin. While all of its corners are high along some direction, they are apart, and the time for
 * which that lasts is solved directly. Any direction is safe, fixed or turning; only the dot
 * products are trusted. */
#ifndef PAL_COLLISION_ADVANCE_H
#define PAL_COLLISION_ADVANCE_H

#include "common/closest.h"

/* A pair that starts within the thickness hits when it has closed to this part of its distance. */
#define RESTING_LEEWAY 0.875f

typedef struct path {
    vec3 from, to;
    real place; /* which of the four it was, before they were put in order */
} path;

INLINED mask precedes(path a, path b)
{
    mask before = a.to.z < b.to.z;
    before = (a.to.y < b.to.y) | ((a.to.y == b.to.y) & before);
    before = (a.to.x < b.to.x) | ((a.to.x == b.to.x) & before);
    before = (a.from.z < b.from.z) | ((a.from.z == b.from.z) & before);
    before = (a.from.y < b.from.y) | ((a.from.y == b.from.y) & before);
    return (a.from.x < b.from.x) | ((a.from.x == b.from.x) & before);
}

INLINED void swap_paths(mask m, path *a, path *b)
{
    const path x = *a, y = *b;
    *a = (path){pick3(m, y.from, x.from), pick3(m, y.to, x.to), pick(m, y.place, x.place)};
    *b = (path){pick3(m, x.from, y.from), pick3(m, x.to, y.to), pick(m, x.place, y.place)};
}

/* Puts a vertex and a face, or two edges, in an order that their coordinates fix, so that rounding
 * does not depend on how they were given. */
INLINED void order_paths(path *p, mask edges)
{
    const mask face = edges == 0;
    if (any_lane(face))
        swap_paths(face & precedes(p[2], p[1]), p + 1, p + 2);
    swap_paths(precedes(p[3], p[2]), p + 2, p + 3);
    if (any_lane(face))
        swap_paths(face & precedes(p[2], p[1]), p + 1, p + 2);
    if (any_lane(edges)) {
        swap_paths(edges & precedes(p[1], p[0]), p, p + 1);
        const mask later =
            edges & (precedes(p[2], p[0]) | ((precedes(p[0], p[2]) == 0) & precedes(p[3], p[1])));
        swap_paths(later, p, p + 2);
        swap_paths(later, p + 1, p + 3);
    }
}

/* A parallelogram, with d opposite a; or a triangle, with d equal to c. */
typedef struct polygon {
    vec3 a, b, c, d;
} polygon;

INLINED polygon differences(vec3 p, vec3 q, vec3 r, vec3 s, mask edges)
{
    const vec3 end = pick3(edges, q, p);
    const polygon x = {sub3(p, pick3(edges, r, q)), sub3(end, r), sub3(p, s), sub3(end, s)};
    return x;
}

INLINED polygon scale_polygon(polygon x, real by)
{
    const polygon scaled = {scale3(x.a, by), scale3(x.b, by), scale3(x.c, by), scale3(x.d, by)};
    return scaled;
}

/* x + t v */
INLINED polygon move_polygon(polygon x, polygon v, real t)
{
    const polygon moved = {along3(x.a, v.a, t), along3(x.b, v.b, t), along3(x.c, v.c, t),
                           along3(x.d, v.d, t)};
    return moved;
}

/* The largest magnitude along each axis. */
INLINED vec3 extent_of(polygon x)
{
    return greater3(greater3(magnitude3(x.a), magnitude3(x.b)),
                    greater3(magnitude3(x.c), magnitude3(x.d)));
}

/* Its offset is the polygon's point a + s (b - a) + t (c - a) that is nearest to the origin. */
INLINED closest nearest_in(polygon x, mask edges)
{
    closest c = make_closest(zero3(), (real)0.0f, (real)0.0f);
    if (any_lane(edges == 0)) {
        c = point_to_triangle(zero3(), x.a, x.b, x.c);
        c.offset = scale3(c.offset, (real)-1.0f);
    }
    if (any_lane(edges))
        c = pick_closest(edges, segment_to_segment(x.a, x.b, zero3(), sub3(x.a, x.c)), c);
    return c;
}

/* Whether that point is more than `margin` from the rim, as a part of the polygon's width. */
INLINED mask is_inner(closest c, mask edges, float margin)
{
    const real low = lesser(c.s, c.t), high = pick(edges, greater(c.s, c.t), c.s + c.t);
    return (low > margin) & (high < 1.0f - margin);
}

INLINED real lowest_along(polygon x, vec3 n)
{
    return lesser(lesser(dot3(x.a, n), dot3(x.b, n)), lesser(dot3(x.c, n), dot3(x.d, n)));
}

/* For a vector of the polygon's scale: of unit length, or shorter if it is next to nothing. */
INLINED vec3 shrink_to_unit(vec3 a, real side)
{
    return scale3(a, divide(side, greater(length3(a), (real)0x1p-60f)));
}

/* The polygon's normal, on the side away from the origin. */
INLINED vec3 normal_of(polygon x)
{
    const vec3 n = cross3(sub3(x.b, x.a), sub3(x.c, x.a));
    return shrink_to_unit(n, pick(dot3(n, x.a) < 0.0f, (real)-1.0f, (real)1.0f));
}

/* The direction, of unit length at most, along which the polygon is highest. Near the origin, the
 * way to the nearest point is mostly rounding, and the normal is better. */
INLINED vec3 parting_direction(polygon x, closest c)
{
    const vec3 towards = shrink_to_unit(c.offset, (real)1.0f), normal = normal_of(x);
    return pick3(lowest_along(x, towards) > lowest_along(x, normal), towards, normal);
}

/* How fast n must turn for the face or the edge that is nearest to stay level along it. A fixed
 * direction is held up by the far corners, and so only creeps up on a hit. */
INLINED vec3 turning_of(polygon x, polygon v, closest c, vec3 n, mask edges)
{
    const vec3 ab = sub3(x.b, x.a), ac = sub3(x.c, x.a), normal = cross3(ab, ac);
    const real ab_tips = dot3(n, sub3(v.a, v.b)), ac_tips = dot3(n, sub3(v.a, v.c));
    const vec3 of_face = cross3(sub3(scale3(ac, ab_tips), scale3(ab, ac_tips)), normal);

    const mask inner = is_inner(c, edges, 0.0f), across = edges & (c.t == 1.0f);
    const mask on_ab = (c.t == 0.0f) | across, on_ac = (c.s == 0.0f) | edges;
    const vec3 edge = pick3(on_ab, ab, pick3(on_ac, ac, sub3(ac, ab)));
    const real tips = pick(on_ab, ab_tips, pick(on_ac, ac_tips, ac_tips - ab_tips));
    const real squared = pick(inner, dot3(normal, normal), dot3(edge, edge));
    return scale3(pick3(inner, of_face, scale3(edge, tips)),
                  divide((real)1.0f, greater(squared, (real)0x1p-40f)));
}

/* What a height must stay above, as time goes on: height + slope t + curve t^2. */
typedef struct floor_of {
    real height, slope, curve;
} floor_of;

/* How long a height that goes as height + slope t - fall t^2 stays above 0. */
INLINED real span_above(real height, real slope, real fall)
{
    const real sum = magnitude(slope) + root(slope * slope + 4.0f * fall * magnitude(height));
    const mask rises = slope > 0.0f;
    const real span = divide(pick(rises, sum + 0x1p-60f, 2.0f * height),
                             greater(pick(rises, 2.0f * fall, sum), (real)0x1p-80f));
    return pick(height > 0.0f, span, (real)0.0f);
}

/* How long a corner stays above it along n + t w. */
INLINED real turning_span(vec3 x, vec3 v, vec3 n, vec3 w, floor_of floor)
{
    return span_above(dot3(n, x) - floor.height, dot3(n, v) + dot3(w, x) - floor.slope,
                      greater(floor.curve - dot3(w, v), (real)0.0f));
}

/* The same along n alone. Only the host follows curved paths. */
INLINED real fixed_span(vec3 x, vec3 v, vec3 n, floor_of floor)
{
    const real height = dot3(n, x) - floor.height, slope = dot3(n, v);
#ifdef REAL_IS_DOUBLE
    if (floor.curve > 0)
        return span_above(height, slope, floor.curve);
#endif
    return divide(greater(height, (real)0.0f), greater(-slope, (real)0x1p-80f));
}

/* How a polygon moves, and how near it may come. Lengths are in a unit near its size. */
typedef struct approach {
    polygon velocity;
    real acceleration; /* of its corners, at most */
    vec3 rounding;     /* 20 roundings of the largest that its coordinates get */
    real least;        /* the distance that counts as a hit */
} approach;

INLINED real after_least(real t, real a, real b, real c, real d)
{
    const real span = lesser(lesser(a, b), lesser(c, d));
    return t + span * (1.0f - 0x1p-21f);
}

/* The time until which nothing hits, from a polygon at time t with its nearest point and parting
 * direction. It is t if no progress can be made. Any time beyond `until` is as good as another. */
INLINED real next_time(polygon x, approach by, closest c, vec3 n, mask edges, real t, real until)
{
    const polygon v = by.velocity;
    floor_of floor = {by.least + dot3(magnitude3(n), by.rounding), (real)0.0f,
                      0.5f * by.acceleration};
    const real fixed =
        after_least(t, fixed_span(x.a, v.a, n, floor), fixed_span(x.b, v.b, n, floor),
                    fixed_span(x.c, v.c, n, floor), fixed_span(x.d, v.d, n, floor));
    if (!any_lane(fixed <= until))
        return fixed;

    /* The direction n + t w is no longer than 1 + t |n w| + t^2 w w / 2. */
    const vec3 w = turning_of(x, v, c, n, edges), size = magnitude3(w);
    floor.slope = by.least * magnitude(dot3(n, w)) + dot3(size, by.rounding);
    floor.curve = 0.5f * by.least * dot3(w, w) + floor.curve * (1.0f + size.x + size.y + size.z);
    return greater(
        after_least(t, turning_span(x.a, v.a, n, w, floor), turning_span(x.b, v.b, n, w, floor),
                    turning_span(x.c, v.c, n, w, floor), turning_span(x.d, v.d, n, w, floor)),
        fixed);
}

#endif
