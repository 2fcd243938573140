/* Moves points between lanes and memory, where each is x, y, z and a fourth float. One wide load
 * for each point and a few shuffles are several times faster than a gather for each coordinate. */
#ifndef PAL_COMMON_POINTS_H
#define PAL_COMMON_POINTS_H

#include "common/vec3.h"

typedef struct quad {
    real a, b, c, d;
} quad;

/* QUAD_FROM_LANES(POINT) has POINT(k) in lane k, and FROM_LANES(POINT) its first three floats. */
#define FROM_LANES(POINT) first_three(QUAD_FROM_LANES(POINT))

static inline vec3 first_three(quad q)
{
    return make3(q.a, q.b, q.c);
}

#if LANES == 1
#define QUAD_FROM_LANES(POINT) from_one(POINT(0))
#define TO_LANES(STORE, a, b, c, d) STORE(0, ((float4)(a, b, c, d)))

static inline quad from_one(float4 p)
{
    const quad q = {p.x, p.y, p.z, p.w};
    return q;
}
#else
/* The shuffles act within each group of four lanes, as SIMD instructions do. */
#if LANES == 4
#define EVERY_FOURTH(POINT, k) POINT(k)
#define STORE_EVERY_FOURTH(STORE, k, r) STORE(k, r)
#define LOW_PAIRS(a, b) (real)(a.s0, b.s0, a.s1, b.s1)
#define HIGH_PAIRS(a, b) (real)(a.s2, b.s2, a.s3, b.s3)
#define LOW_HALVES(a, b) (real)(a.s01, b.s01)
#define HIGH_HALVES(a, b) (real)(a.s23, b.s23)
#elif LANES == 8
#define EVERY_FOURTH(POINT, k) (real)(POINT(k), POINT(k + 4))
#define STORE_EVERY_FOURTH(STORE, k, r) STORE(k, r.lo), STORE(k + 4, r.hi)
#define LOW_PAIRS(a, b) (real)(a.s0, b.s0, a.s1, b.s1, a.s4, b.s4, a.s5, b.s5)
#define HIGH_PAIRS(a, b) (real)(a.s2, b.s2, a.s3, b.s3, a.s6, b.s6, a.s7, b.s7)
#define LOW_HALVES(a, b) (real)(a.s01, b.s01, a.s45, b.s45)
#define HIGH_HALVES(a, b) (real)(a.s23, b.s23, a.s67, b.s67)
#else
#define EVERY_FOURTH(POINT, k) (real)(POINT(k), POINT(k + 4), POINT(k + 8), POINT(k + 12))
#define STORE_EVERY_FOURTH(STORE, k, r)                                                            \
    STORE(k, r.s0123), STORE(k + 4, r.s4567), STORE(k + 8, r.s89ab), STORE(k + 12, r.scdef)
#define LOW_PAIRS(a, b)                                                                            \
    (real)(a.s0, b.s0, a.s1, b.s1, a.s4, b.s4, a.s5, b.s5, a.s8, b.s8, a.s9, b.s9, a.sc, b.sc,     \
           a.sd, b.sd)
#define HIGH_PAIRS(a, b)                                                                           \
    (real)(a.s2, b.s2, a.s3, b.s3, a.s6, b.s6, a.s7, b.s7, a.sa, b.sa, a.sb, b.sb, a.se, b.se,     \
           a.sf, b.sf)
#define LOW_HALVES(a, b) (real)(a.s01, b.s01, a.s45, b.s45, a.s89, b.s89, a.scd, b.scd)
#define HIGH_HALVES(a, b) (real)(a.s23, b.s23, a.s67, b.s67, a.sab, b.sab, a.sef, b.sef)
#endif

static inline quad transpose(real a, real b, real c, real d)
{
    const real ab_low = LOW_PAIRS(a, b), ab_high = HIGH_PAIRS(a, b);
    const real cd_low = LOW_PAIRS(c, d), cd_high = HIGH_PAIRS(c, d);
    const quad t = {LOW_HALVES(ab_low, cd_low), HIGH_HALVES(ab_low, cd_low),
                    LOW_HALVES(ab_high, cd_high), HIGH_HALVES(ab_high, cd_high)};
    return t;
}

#define QUAD_FROM_LANES(POINT)                                                                     \
    transpose(EVERY_FOURTH(POINT, 0), EVERY_FOURTH(POINT, 1), EVERY_FOURTH(POINT, 2),              \
              EVERY_FOURTH(POINT, 3))
#define TO_LANES(STORE, x, y, z, w)                                                                \
    const quad t = transpose(x, y, z, w);                                                          \
    STORE_EVERY_FOURTH(STORE, 0, t.a), STORE_EVERY_FOURTH(STORE, 1, t.b),                          \
        STORE_EVERY_FOURTH(STORE, 2, t.c), STORE_EVERY_FOURTH(STORE, 3, t.d)
#endif

/* Lane k gets points[indices[k]]. */
static inline vec3 gather_points(__global const float4 *points, __global const uint *indices)
{
#define INDEXED(k) points[indices[k]]
    return FROM_LANES(INDEXED);
}

/* Lane k gets points[k]. */
static inline vec3 load_points(__global const float4 *points)
{
#define CONSECUTIVE(k) points[k]
    return FROM_LANES(CONSECUTIVE);
}

/* Lane k gets the three floats from floats[places[k]]. A fourth must be there to read. */
static inline vec3 gather_local(__local const float *floats, __global const ushort *places)
{
#if LANES == 1
    return make3(floats[places[0]], floats[places[0] + 1], floats[places[0] + 2]);
#else
#define PACKED(k) vload4(0, floats + places[k])
    return FROM_LANES(PACKED);
#endif
}

/* quads[k * stride] gets lane k of a, b, c and d. */
static inline void store_local(__local float4 *quads, uint stride, real a, real b, real c, real d)
{
#define STORE_STRIDED(k, value) quads[(k)*stride] = value
    TO_LANES(STORE_STRIDED, a, b, c, d);
}

/* quads[k] gets lane k of a, b, c and d. */
static inline void store_quads(__global float4 *quads, real a, real b, real c, real d)
{
#define STORE_CONSECUTIVE(k, value) quads[k] = value
    TO_LANES(STORE_CONSECUTIVE, a, b, c, d);
}

/* points[k] gets lane k, and a fourth float of zero. */
static inline void store_points(__global float4 *points, vec3 a)
{
    store_quads(points, a.x, a.y, a.z, (real)0.0f);
}

#endif
