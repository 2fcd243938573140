/* Elements whose energy is stiffness * value^2 / 2, for one measure of their four corners: the
 * volume term among springs, and the hinges of cloth. Each takes the three edges from corner 0 at
 * rest, and their changes, from which the value comes with full precision however small it is. */
#ifndef PAL_DYNAMICS_MEASURES_H
#define PAL_DYNAMICS_MEASURES_H

#include "dynamics/singular.h"

typedef struct measure {
    real value;
    mat3 gradients; /* by corners 1 to 3 */
} measure;

/* The growth of six times a tet's volume. */
INLINED measure measure_volume(mat3 rest, mat3 change)
{
    const mat3 now = add33(rest, change), gradients = cofactors33(now);
    /* The determinant's change as its edges go from rest to now, one at a time. */
    const measure m = {dot3(change.x, gradients.x) + dot3(change.y, cross3(now.z, rest.x)) +
                           dot3(change.z, cross3(rest.x, rest.y)),
                       gradients};
    return m;
}

/* From -pi to pi: halved three times, and then by its series. */
INLINED real angle_of(real x, real y)
{
    const real far = magnitude(x) + root(x * x + y * y + 0x1p-100f);
    const real rise = pick(x < 0.0f, pick(y < 0.0f, -far, far), y);
    real run = pick(x < 0.0f, magnitude(y), far);
    run += root(run * run + rise * rise);
    run += root(run * run + rise * rise);
    const real t = divide(rise, run), tt = t * t;
    real series = (real)(-0x1.111112p-4f);
    series = series * tt + 0x1.3b13b2p-4f;
    series = series * tt - 0x1.745d18p-4f;
    series = series * tt + 0x1.c71c72p-4f;
    series = series * tt - 0x1.24924ap-3f;
    series = series * tt + 0x1.99999ap-3f;
    series = series * tt - 0x1.555556p-2f;
    return 8.0f * t * (series * tt + 1.0f);
}

/* How far two triangles have turned about the edge from corner 0 to 1, which they share. Its length
 * at rest is 1 / `inverse`. */
INLINED measure measure_bend(mat3 edges, mat3 changes, real inverse)
{
    const mat3 rest = scale33(edges, inverse), change = scale33(changes, inverse);
    const mat3 now = add33(rest, change);
    const vec3 first_was = cross3(rest.x, rest.y), second_was = cross3(rest.z, rest.x);
    const vec3 first_change = add3(cross3(change.x, now.y), cross3(rest.x, change.y));
    const vec3 second_change = add3(cross3(change.z, now.x), cross3(rest.z, change.x));
    const vec3 first = add3(first_was, first_change), second = add3(second_was, second_change);
    const real squared = dot3(now.x, now.x) + 0x1p-40f, length = root(squared);

    /* The cosine and sine of the angle between the normals, both times the normals' lengths. */
    const real cosine = dot3(first_was, second_was), sine = dot3(first_was, rest.z);
    const real more_cosine = dot3(first_change, second) + dot3(first_was, second_change);
    const real more_sine = length * (dot3(first_change, now.z) + dot3(first_was, change.z)) +
                           sine * divide(dot3(change.x, add3(rest.x, now.x)), length + 1.0f);
    const real angle = angle_of(cosine * (cosine + more_cosine) + sine * (sine + more_sine),
                                cosine * more_sine - sine * more_cosine);

    /* A triangle that is crushed to a line would be boundlessly stiff, so the hinge lets go. */
    const real a = dot3(first, first) + 0x1p-50f, b = dot3(second, second) + 0x1p-50f;
    const real over_a = divide((real)1.0f, a), over_b = divide((real)1.0f, b);
    const real crushed = 0x1p-6f * greater(dot3(first_was, first_was) * over_a,
                                           dot3(second_was, second_was) * over_b);
    const real lever = divide(length * inverse, greater(crushed, (real)1.0f));
    const vec3 by_first = scale3(first, lever * over_a), by_second = scale3(second, lever * over_b);
    const vec3 by_end = along3(scale3(by_first, dot3(now.y, now.x)), by_second, dot3(now.z, now.x));
    const measure m = {angle,
                       make33(scale3(by_end, divide((real)-1.0f, squared)), by_first, by_second)};
    return m;
}

#endif
