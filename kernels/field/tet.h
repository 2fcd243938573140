/* Tets, one in each lane: where a point lies in one, and the slope of values at its corners. */
#ifndef PAL_FIELD_TET_H
#define PAL_FIELD_TET_H

#include "collision/tree.h"

/* Volumes below this count as zero, since devices differ on denormals. */
#define LEAST_VOLUME 0x1p-100f

typedef struct tet {
    vec3 a, b, c, d;
} tet;

/* The same in every lane. */
static inline tet spread_tet(__global const float *vertices, uint4 corners)
{
    const tet found = {spread_point(vertices + 3 * (size_t)corners.x),
                       spread_point(vertices + 3 * (size_t)corners.y),
                       spread_point(vertices + 3 * (size_t)corners.z),
                       spread_point(vertices + 3 * (size_t)corners.w)};
    return found;
}

/* The cross product of magnitudes, with nothing taken away. */
static inline vec3 cross_bound(vec3 a, vec3 b)
{
    return make3(a.y * b.z + a.z * b.y, a.z * b.x + a.x * b.z, a.x * b.y + a.y * b.x);
}

static inline real sum_of(quad q)
{
    return (q.a + q.b) + (q.c + q.d);
}

typedef struct location {
    quad parts; /* six times the volume with the point in place of each corner, if not inverted */
    mask holds;
    mask sound; /* neither inverted nor nearly flat */
} location;

/* A part is off by fewer than 8 roundings of its bound, and may be that far below zero. So no point
 * of the tet is missed, even on its faces. */
INLINED location locate(tet t, vec3 p)
{
    const vec3 a = sub3(t.a, p), b = sub3(t.b, p), c = sub3(t.c, p), d = sub3(t.d, p);
    const vec3 ab = cross3(a, b), cd = cross3(c, d);
    const quad parts = {dot3(b, cd), -dot3(a, cd), dot3(d, ab), -dot3(c, ab)};
    const vec3 ma = magnitude3(a), mb = magnitude3(b), mc = magnitude3(c), md = magnitude3(d);
    const vec3 mab = cross_bound(ma, mb), mcd = cross_bound(mc, md);
    const quad bounds = {dot3(mb, mcd), dot3(ma, mcd), dot3(md, mab), dot3(mc, mab)};

    const real volume = sum_of(parts), bound = sum_of(bounds);
    const real sign = pick(volume < 0.0f, (real)-1.0f, (real)1.0f);
    const quad upright = {sign * parts.a, sign * parts.b, sign * parts.c, sign * parts.d};
    const real least =
        lesser(lesser(upright.a + 0x1p-21f * bounds.a, upright.b + 0x1p-21f * bounds.b),
               lesser(upright.c + 0x1p-21f * bounds.c, upright.d + 0x1p-21f * bounds.d));
    /* The box keeps a sliver from claiming points that are only in its plane. */
    const vec3 low = lesser3(lesser3(a, b), lesser3(c, d));
    const vec3 high = greater3(greater3(a, b), greater3(c, d));
    const vec3 beyond = greater3(low, sub3(zero3(), high));
    const real outside = greater(greater(beyond.x, beyond.y), greater(beyond.z, -least));
    const location found = {
        upright, (outside < LEAST_VOLUME) & (sign * volume > 0x1p-19f * bound + LEAST_VOLUME),
        volume > 0x1p-12f * bound};
    return found;
}

static inline real share_of(real part, real total)
{
    return flush(divide(part, total), 0x1p-60f);
}

/* For a tet that holds the point. None is negative. */
static inline quad weights_of(quad parts)
{
    const real zero = (real)0.0f;
    const quad kept = {
        greater(flush(parts.a, 0x1p-120f), zero), greater(flush(parts.b, 0x1p-120f), zero),
        greater(flush(parts.c, 0x1p-120f), zero), greater(flush(parts.d, 0x1p-120f), zero)};
    const real total = sum_of(kept);
    const quad weights = {share_of(kept.a, total), share_of(kept.b, total), share_of(kept.c, total),
                          share_of(kept.d, total)};
    return weights;
}

static inline vec3 point_in_tet(tet t, quad weights)
{
    const vec3 way = along3(scale3(sub3(t.b, t.a), weights.b), sub3(t.c, t.a), weights.c);
    return add3(t.a, along3(way, sub3(t.d, t.a), weights.d));
}

typedef struct slope {
    vec3 downhill;  /* of unit length */
    real steepness; /* 0 in a tet that is flat or inverted */
} slope;

INLINED slope slope_in_tet(tet t, quad values)
{
    const vec3 ab = sub3(t.b, t.a), ac = sub3(t.c, t.a), ad = sub3(t.d, t.a);
    const vec3 across = cross3(ac, ad);
    vec3 fall = scale3(across, values.a - values.b);
    fall = along3(fall, cross3(ad, ab), values.a - values.c);
    fall = along3(fall, cross3(ab, ac), values.a - values.d);
    const vec3 downhill = direction3(fall);
    const real volume = dot3(ab, across);
    const real steepness = divide(dot3(fall, downhill), greater(volume, (real)LEAST_VOLUME));
    const slope found = {downhill, pick(volume > LEAST_VOLUME, steepness, (real)0.0f)};
    return found;
}

#endif
