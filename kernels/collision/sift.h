/* Quick proofs that a moving polygon of advance.h stays away from the origin. They have no loop and
 * no division, and clear most of the pairs that do not hit. */
#ifndef PAL_COLLISION_SIFT_H
#define PAL_COLLISION_SIFT_H

#include "collision/couples.h"

/* Whether four numbers are all above `reach`, or all below its negative. */
INLINED mask are_beyond(real a, real b, real c, real d, real reach)
{
    return (lesser(lesser(a, b), lesser(c, d)) > reach) |
           (greater(greater(a, b), greater(c, d)) < -reach);
}

INLINED real sum_of_sizes(vec3 a)
{
    return magnitude(a.x) + magnitude(a.y) + magnitude(a.z);
}

/* Whether the polygon is on one side along n at both ends, and so throughout. */
INLINED mask stays_aside(polygon from, polygon to, vec3 n, real reach)
{
    const real a[2] = {dot3(from.a, n), dot3(to.a, n)}, b[2] = {dot3(from.b, n), dot3(to.b, n)};
    const real c[2] = {dot3(from.c, n), dot3(to.c, n)}, d[2] = {dot3(from.d, n), dot3(to.d, n)};
    const real floor = reach * sum_of_sizes(n) + 0x1p-100f;
    return are_beyond(a[0], a[1], b[0], b[1], floor) & are_beyond(c[0], c[1], d[0], d[1], floor) &
           ((a[0] > 0.0f) == (c[0] > 0.0f));
}

/* `size` is the polygon's largest coordinate. */
INLINED mask stays_away(polygon from, polygon to, real size, real reach)
{
    const vec3 ab[2] = {sub3(from.b, from.a), sub3(to.b, to.a)};
    const vec3 ac[2] = {sub3(from.c, from.a), sub3(to.c, to.a)};
    const real longest = greater(greater(largest3(ab[0]), largest3(ab[1])),
                                 greater(largest3(ac[0]), largest3(ac[1])));

    /* The normal is a parabola in time, and the plane's height times its length is a cubic. Each
     * stays among its control values. */
    const vec3 first = cross3(ab[0], ac[0]), last = cross3(ab[1], ac[1]);
    const vec3 middle = add3(cross3(ab[0], ac[1]), cross3(ab[1], ac[0]));
    const real widest =
        greater(greater(sum_of_sizes(first), sum_of_sizes(last)), 0.5f * sum_of_sizes(middle));
    const real rounding = 0x1p-16f * longest * size * (size + reach) + 0x1p-100f;
    const mask off_plane =
        are_beyond(dot3(first, from.a), (dot3(first, to.a) + dot3(middle, from.a)) * (1.0f / 3),
                   (dot3(last, from.a) + dot3(middle, to.a)) * (1.0f / 3), dot3(last, to.a),
                   reach * widest + rounding);

    /* What goes through the plane may pass beside an edge. */
    const vec3 normal = scale3(add3(add3(first, last), middle), unit_scale(widest));
    const vec3 u = add3(ab[0], ab[1]), v = add3(ac[0], ac[1]);
    reach += 0x1p-19f * size;
    return off_plane | stays_aside(from, to, cross3(normal, u), reach) |
           stays_aside(from, to, cross3(normal, v), reach) |
           stays_aside(from, to, cross3(normal, sub3(v, u)), reach);
}

#endif
