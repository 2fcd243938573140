/* What all ways of finding winding numbers share. Compiles as C too. */
#ifndef PAL_COLLISION_SOLID_ANGLE_H
#define PAL_COLLISION_SOLID_ANGLE_H

#include "collision/triangle.h"
#include "collision/winding_layout.h"

#define NUDGE 0x1p-36f
#define PER_SPHERE 0.0795774715f /* 1 / (4 pi) */

/* A vertex as seen from a point. No coordinate is left near zero, so no vertex lies on an axis and
 * no product is a denormal. Triangles that share the vertex see it in the same place. */
static inline vec3 seen_from(vec3 vertex, vec3 point, vec3 scale)
{
    const vec3 a = sub3(vertex, point);
    const real x = a.x * scale.x, y = a.y * scale.y, z = a.z * scale.z, nudge = (real)NUDGE;
    return make3(pick(magnitude(x) < nudge, nudge, x), pick(magnitude(y) < nudge, nudge, y),
                 pick(magnitude(z) < nudge, nudge, z));
}

/* Brings a point to within a million mesh sizes of a point on the mesh, so that no square
 * overflows. Its winding number stays 0. */
static inline vec3 within_reach(vec3 point, vec3 anchor, float unit)
{
    const real reach = divide((real)0x1p40f, (real)unit);
    const vec3 around = make3(reach, reach, reach);
    return lesser3(greater3(point, sub3(anchor, around)), add3(anchor, around));
}

/* atan2(y, x) in whole turns, good to 3 parts in 10^7. The sign is that of y, even of a zero. */
static inline real turns_of(real y, real x)
{
    const real rise = magnitude(y), run = magnitude(x);
    const real t =
        flush(divide(lesser(rise, run), greater(greater(rise, run), (real)0x1p-120f)), 0x1p-50f);
    /* The polynomial of least relative error, in two halves that a CPU overlaps. */
    const real s = t * t, s2 = s * s;
    const real even =
        0.159154927f + s2 * (0.0317828021f + s2 * (0.0157790783f + s2 * 0.00385988099f));
    const real odd =
        0.0530495109f + s2 * (0.0223126935f + s2 * (0.0094675411f + s2 * 0.000746955573f));
    const real least = t * (even - s * odd), acute = pick(rise > run, 0.25f - least, least);
    const real turns = pick(x < 0.0f, 0.5f - acute, acute);
    return bits_real(real_bits(turns) | (real_bits(y) & 0x80000000U));
}

/* 1 if the triangle is left out, and else 0. */
static inline uint is_repeat(GLOBAL const uint *repeats, uint name)
{
    return repeats[name / 32] >> name % 32 & 1;
}

/* The most by which a number may be off: for a flag or a sign, not enough to cross 1/2. */
static inline real error_allowed(pal_winding_job job, float tolerance, real winding)
{
    return job.answer == PAL_WINDING_NUMBER ? (real)tolerance
                                            : magnitude(magnitude(winding) - 0.5f);
}

#endif
