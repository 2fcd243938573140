/* The distance between two triangles. Compiles as C too. */
#ifndef PAL_COLLISION_TRIANGLES_H
#define PAL_COLLISION_TRIANGLES_H

#include "collision/triangle.h"
#include "common/closest.h"

#ifdef __OPENCL_VERSION__
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED
#endif

static inline triangle next_corner(triangle f)
{
    const triangle turned = {f.b, f.c, f.a};
    return turned;
}

typedef struct nearest_points {
    vec3 first, second;
    vec3 offset;  /* from the second to the first, more precisely than their difference */
    real squared; /* its length, squared */
} nearest_points;

static inline nearest_points keep_nearer(nearest_points so_far, closest c, vec3 first, vec3 second)
{
    const mask m = c.squared < so_far.squared;
    const nearest_points kept = {pick3(m, first, so_far.first), pick3(m, second, so_far.second),
                                 pick3(m, c.offset, so_far.offset),
                                 pick(m, c.squared, so_far.squared)};
    return kept;
}

static inline nearest_points swap_points(nearest_points p)
{
    const nearest_points swapped = {p.second, p.first, scale3(p.offset, (real)-1.0f), p.squared};
    return swapped;
}

/* Of two edges, or a corner and a face. Those are the triangles' nearest unless they cross. */
static inline nearest_points between_features(triangle f, triangle g)
{
    nearest_points found = {f.a, g.a, zero3(), (real)INFINITY};
    ROLLED
    for (int i = 0; i < 9; i++) {
        const closest c = segment_to_segment(f.a, f.b, g.a, g.b);
        found = keep_nearer(found, c, along3(f.a, sub3(f.b, f.a), c.s),
                            along3(g.a, sub3(g.b, g.a), c.t));
        g = next_corner(g);
        if (i % 3 == 2)
            f = next_corner(f);
    }
    ROLLED
    for (int i = 0; i < 6; i++) {
        const closest c = point_to_triangle(f.a, g.a, g.b, g.c);
        const vec3 on_face = along3(along3(g.a, sub3(g.b, g.a), c.s), sub3(g.c, g.a), c.t);
        found = swap_points(keep_nearer(found, c, f.a, on_face));
        const triangle other = g;
        g = next_corner(f);
        f = other;
    }
    return found;
}

/* From where the edge `a b` of f crosses the plane of g, to g. That point is measured like any
 * other, since the signs that say whether an edge pierces a triangle are noise when the two lie in
 * one plane. Within rounding of the triangle, it is on it. */
static inline real from_crossing(triangle f, triangle g)
{
    const vec3 normal = cross3(sub3(g.b, g.a), sub3(g.c, g.a)), edge = sub3(f.b, f.a);
    const real before = dot3(normal, sub3(f.a, g.a)), after = dot3(normal, sub3(f.b, g.a));
    const mask crosses = ((before < 0.0f) & (after > 0.0f)) | ((before > 0.0f) & (after < 0.0f));
    if (!any_lane(crosses))
        return (real)INFINITY;
    const real along = unit_ratio(magnitude(before), magnitude(before) + magnitude(after));
    const vec3 b = sub3(g.b, g.a), c = sub3(g.c, g.a);
    const real crossing =
        point_to_triangle(along3(sub3(f.a, g.a), edge, along), zero3(), b, c).squared;
    const real rounding = 0x1p-40f * (dot3(edge, edge) + dot3(b, b) + dot3(c, c));
    const mask pierces = segment_pierces_triangle(f.a, f.b, g.a, g.b, g.c) & (crossing <= rounding);
    return pick(pierces, (real)0.0f, pick(crosses, crossing, (real)INFINITY));
}

static inline real squared_between_triangles(triangle f, triangle g)
{
    real squared = between_features(f, g).squared;
    ROLLED
    for (int i = 0; i < 6; i++) {
        squared = lesser(squared, from_crossing(f, g));
        const triangle other = g;
        g = next_corner(f);
        f = other;
    }
    return flush(squared, 0x1p-100f);
}

#endif
