/* Continuous collision of a vertex and a face, or of two edges. The device runs this in float32,
 * and the host in float64 on what that leaves open.
 *
 * The differences between the points of the two form a polygon, and they touch when it holds the
 * origin. While all of its corners are high along some direction, they are apart. Corners move
 * linearly, so the time for which that lasts is solved directly. Any direction is safe; only the
 * dot products are trusted. */
#ifndef PAL_COLLISION_ADVANCE_H
#define PAL_COLLISION_ADVANCE_H

#include "common/closest.h"

/* A pair that starts within the thickness hits when it has closed to this part of its distance. */
#define RESTING_LEEWAY 0.875f

typedef struct path {
    vec3 from, to;
    real place; /* which of the four it was, before they were put in order */
} path;

static inline mask precedes(path a, path b)
{
    mask before = a.to.z < b.to.z;
    before = (a.to.y < b.to.y) | ((a.to.y == b.to.y) & before);
    before = (a.to.x < b.to.x) | ((a.to.x == b.to.x) & before);
    before = (a.from.z < b.from.z) | ((a.from.z == b.from.z) & before);
    before = (a.from.y < b.from.y) | ((a.from.y == b.from.y) & before);
    return (a.from.x < b.from.x) | ((a.from.x == b.from.x) & before);
}

static inline void swap_paths(mask m, path *a, path *b)
{
    const path x = *a, y = *b;
    *a = (path){pick3(m, y.from, x.from), pick3(m, y.to, x.to), pick(m, y.place, x.place)};
    *b = (path){pick3(m, x.from, y.from), pick3(m, x.to, y.to), pick(m, x.place, y.place)};
}

/* Puts a vertex and a face, or two edges, in an order that their coordinates fix, so that rounding
 * does not depend on how they were given. */
static inline void order_paths(path *p, mask edges)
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

static inline polygon differences(vec3 p, vec3 q, vec3 r, vec3 s, mask edges)
{
    const vec3 end = pick3(edges, q, p);
    const polygon x = {sub3(p, pick3(edges, r, q)), sub3(end, r), sub3(p, s), sub3(end, s)};
    return x;
}

static inline polygon scale_polygon(polygon x, real by)
{
    const polygon scaled = {scale3(x.a, by), scale3(x.b, by), scale3(x.c, by), scale3(x.d, by)};
    return scaled;
}

static inline polygon polygon_at(polygon from, polygon to, real t)
{
    const polygon x = {along3(from.a, sub3(to.a, from.a), t), along3(from.b, sub3(to.b, from.b), t),
                       along3(from.c, sub3(to.c, from.c), t),
                       along3(from.d, sub3(to.d, from.d), t)};
    return x;
}

/* The largest magnitude along each axis. */
static inline vec3 extent_of(polygon x)
{
    return greater3(greater3(magnitude3(x.a), magnitude3(x.b)),
                    greater3(magnitude3(x.c), magnitude3(x.d)));
}

/* Its offset is the polygon's point a + s (b - a) + t (c - a) that is nearest to the origin. */
static inline closest nearest_in(polygon x, mask edges)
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
static inline mask is_inner(closest c, mask edges, float margin)
{
    return (lesser(c.s, c.t) > margin) &
           (pick(edges, greater(c.s, c.t), c.s + c.t) < 1.0f - margin);
}

static inline real lowest_along(polygon x, vec3 n)
{
    return lesser(lesser(dot3(x.a, n), dot3(x.b, n)), lesser(dot3(x.c, n), dot3(x.d, n)));
}

/* The polygon's normal, on the side away from the origin. */
static inline vec3 normal_of(polygon x)
{
    const vec3 n = direction3(cross3(sub3(x.b, x.a), sub3(x.c, x.a)));
    return scale3(n, pick(dot3(n, x.a) < 0.0f, (real)-1.0f, (real)1.0f));
}

/* The direction, of unit length or zero, along which the polygon is highest. Near the origin, the
 * way to the nearest point is mostly rounding, and the normal is better. */
static inline vec3 parting_direction(polygon x, closest c)
{
    const vec3 towards = direction3(c.offset), normal = normal_of(x);
    return pick3(lowest_along(x, towards) > lowest_along(x, normal), towards, normal);
}

/* For a corner that goes from one height to another, and is above 0 at time t. */
static inline real time_above(real from, real to, real t)
{
    const real falls = divide(greater(from, (real)0.0f), greater(from - to, (real)0x1p-100f));
    return pick(from + (to - from) * t > 0.0f, pick(to > 0.0f, (real)INFINITY, falls), t);
}

/* The time until which, from t on, the polygon stays above `floor` along n; INFINITY if that is
 * past the end. It errs by fewer than 12 roundings of n times the polygon's extent. */
static inline real safe_until(polygon from, polygon to, vec3 n, real floor, real t)
{
    return lesser(lesser(time_above(dot3(from.a, n) - floor, dot3(to.a, n) - floor, t),
                         time_above(dot3(from.b, n) - floor, dot3(to.b, n) - floor, t)),
                  lesser(time_above(dot3(from.c, n) - floor, dot3(to.c, n) - floor, t),
                         time_above(dot3(from.d, n) - floor, dot3(to.d, n) - floor, t)));
}

#endif
