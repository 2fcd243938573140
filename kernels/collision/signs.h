/* Whether two triangles touch, where float32 is enough to be sure. Everything follows from signs of
 * determinants, and a sign counts only beyond all that rounding could explain. */
#ifndef PAL_COLLISION_SIGNS_H
#define PAL_COLLISION_SIGNS_H

#include "collision/tree.h"

/* Neither is true of a number that may be zero. */
typedef struct signum {
    mask above, below;
} signum;

/* `size` is the sum of the terms' magnitudes. A determinant of differences is off by at most 7
 * roundings of it. */
INLINED signum sign_of(real value, real size, float least)
{
    const real bound = 0x1p-21f * size + least;
    const signum s = {value > bound, value < -bound};
    return s;
}

INLINED mask is_known(signum s)
{
    return s.above | s.below;
}

INLINED signum negated(signum s)
{
    const signum n = {s.below, s.above};
    return n;
}

/* A cross product, and the sizes of its terms. */
typedef struct span {
    vec3 normal, size;
} span;

INLINED span span_of(vec3 u, vec3 v)
{
    const vec3 plus = make3(u.y * v.z, u.z * v.x, u.x * v.y);
    const vec3 minus = make3(u.z * v.y, u.x * v.z, u.y * v.x);
    const span s = {sub3(plus, minus), add3(magnitude3(plus), magnitude3(minus))};
    return s;
}

INLINED signum side_of_span(span s, vec3 w, float least)
{
    return sign_of(dot3(s.normal, w), dot3(s.size, magnitude3(w)), least);
}

/* The sides of a plane on which three corners lie. */
typedef struct straddle {
    signum a, b, c;
} straddle;

INLINED straddle straddle_of(triangle f, span plane, vec3 origin, float least)
{
    const straddle s = {side_of_span(plane, sub3(f.a, origin), least),
                        side_of_span(plane, sub3(f.b, origin), least),
                        side_of_span(plane, sub3(f.c, origin), least)};
    return s;
}

INLINED mask is_one_sided(straddle s)
{
    return (s.a.above & s.b.above & s.c.above) | (s.a.below & s.b.below & s.c.below);
}

typedef struct agreement {
    mask all, mixed; /* all four are known and alike; two are known and unlike */
} agreement;

INLINED agreement agreement_of(signum a, signum b, signum c, signum d)
{
    const agreement r = {
        (a.above & b.above & c.above & d.above) | (a.below & b.below & c.below & d.below),
        (a.above | b.above | c.above | d.above) & (a.below | b.below | c.below | d.below)};
    return r;
}

/* Brings corner b or corner c to the front. */
INLINED triangle turn_triangle(triangle f, mask to_b, mask to_c)
{
    const triangle turned = {pick3(to_b, f.b, pick3(to_c, f.c, f.a)),
                             pick3(to_b, f.c, pick3(to_c, f.a, f.b)),
                             pick3(to_b, f.a, pick3(to_c, f.b, f.c))};
    return turned;
}

INLINED triangle lone_corner_first(triangle f, straddle s)
{
    return turn_triangle(f, s.a.above == s.c.above, s.a.above == s.b.above);
}

/* Each triangle has its first corner alone on one side of the other's plane, so its two edges from
 * there cut an interval from the line that the planes share. Each sign orders an end of one
 * interval and an end of the other: if all agree, the intervals are apart. */
INLINED agreement order_of_cuts(triangle f, triangle g, float least)
{
    const vec3 ab = sub3(f.b, f.a), ac = sub3(f.c, f.a), pq = sub3(g.b, g.a), pr = sub3(g.c, g.a);
    const vec3 w = sub3(g.a, f.a);
    return agreement_of(
        side_of_span(span_of(ab, pq), w, least), side_of_span(span_of(ab, pr), w, least),
        side_of_span(span_of(ac, pq), w, least), side_of_span(span_of(ac, pr), w, least));
}

/* A triangle with one coordinate dropped. What is apart there is apart in space. */
typedef struct shadow {
    real x[3], y[3];
} shadow;

INLINED shadow shadow_of(triangle f, mask drop_x, mask drop_y)
{
    const shadow s = {
        {pick(drop_x, f.a.z, f.a.x), pick(drop_x, f.b.z, f.b.x), pick(drop_x, f.c.z, f.c.x)},
        {pick(drop_y, f.a.z, f.a.y), pick(drop_y, f.b.z, f.b.y), pick(drop_y, f.c.z, f.c.y)}};
    return s;
}

INLINED signum side_of_edge(const shadow *f, int edge, real x, real y, float least)
{
    const int next = (edge + 1) % 3;
    const real plus = (f->x[next] - f->x[edge]) * (y - f->y[edge]);
    const real minus = (f->y[next] - f->y[edge]) * (x - f->x[edge]);
    return sign_of(plus - minus, magnitude(plus) + magnitude(minus), least);
}

/* Bit 3 i + j tells whether corner j of g is beyond edge i of f. */
INLINED whole corners_outside(shadow f, shadow g, float least)
{
    const signum inward = side_of_edge(&f, 0, f.x[2], f.y[2], least);
    whole bits = 0U;
#pragma unroll
    for (int k = 0; k < 9; k++) {
        const signum s = side_of_edge(&f, k / 3, g.x[k % 3], g.y[k % 3], least);
        bits |= (s.above & inward.below) | (s.below & inward.above) ? (whole)(1U << k) : (whole)0U;
    }
    return bits;
}

INLINED mask an_edge_parts(whole outside)
{
    return (outside & outside >> 1 & outside >> 2 & 0111U) != 0U;
}

/* For triangles in about one plane, which the signs in space cannot tell apart. */
INLINED mask shadows_are_apart(triangle f, triangle g, vec3 normal, whole shared, float least)
{
    const vec3 n = magnitude3(normal);
    const mask drop_x = (n.x > n.y) & (n.x > n.z), drop_y = (n.y >= n.x) & (n.y > n.z);
    const shadow of_f = shadow_of(f, drop_x, drop_y), of_g = shadow_of(g, drop_x, drop_y);
    const whole past_f = corners_outside(of_f, of_g, least);
    const whole past_g = corners_outside(of_g, of_f, least);
    /* Wedges at a shared corner meet only if f holds a side of g, or g holds both sides of f. */
    const mask wedges =
        (((past_f | past_f >> 6) & 6U) == 6U) & (((past_g | past_g >> 6) & 6U) != 0U);
    return ((shared == 0U) & (an_edge_parts(past_f) | an_edge_parts(past_g))) |
           ((shared == 1U) & wedges) | ((shared == 2U) & ((past_f & 4U) != 0U));
}

/* Neither is true where the signs do not decide. */
typedef struct verdict {
    mask apart, touching;
} verdict;

INLINED mask is_open(verdict v)
{
    return (v.apart | v.touching) == 0;
}

/* The first `shared` corners of both are the same, and meeting there does not count. */
INLINED verdict judge_triangles(triangle f, triangle g, whole shared, mask ignored, float least)
{
    const span plane_f = span_of(sub3(f.b, f.a), sub3(f.c, f.a));
    const span plane_g = span_of(sub3(g.b, g.a), sub3(g.c, g.a));
    const straddle of_g = straddle_of(g, plane_f, f.a, least);
    const straddle of_f = straddle_of(f, plane_g, g.a, least);
    /* The four edges from a shared corner have one linear relation, with these for its factors.
     * The triangles share a ray just when the factors are alike. */
    const agreement rays = agreement_of(of_g.c, negated(of_g.b), negated(of_f.c), of_f.b);
    verdict v = {ignored | is_one_sided(of_f) | is_one_sided(of_g) | ((shared == 1U) & rays.mixed) |
                     ((shared == 2U) & is_known(of_g.c)) | (shared == 3U),
                 (ignored == 0) & (shared == 1U) & rays.all};

    const mask cutting = is_open(v) & is_known(of_f.a) & is_known(of_f.b) & is_known(of_f.c) &
                         is_known(of_g.a) & is_known(of_g.b) & is_known(of_g.c);
    if (any_lane(cutting)) {
        const agreement cuts =
            order_of_cuts(lone_corner_first(f, of_f), lone_corner_first(g, of_g), least);
        v.apart |= cutting & cuts.all;
        v.touching |= cutting & cuts.mixed;
    }
    if (any_lane(is_open(v)))
        v.apart |= shadows_are_apart(f, g, plane_f.normal, shared, least);
    return v;
}

#endif
