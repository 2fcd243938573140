/* The singular values of 3 x 3 matrices, one in each lane. */
#ifndef PAL_DYNAMICS_SINGULAR_H
#define PAL_DYNAMICS_SINGULAR_H

#include "common/mat3.h"

/* A bound on a symmetric matrix's, from the mean and the spread of its eigenvalues. Exact when the
 * two lesser ones are equal. */
INLINED real greatest_eigenvalue(mat3 m)
{
    const real mean = trace33(m) * 0x1.555556p-2f;
    const mat3 off = raise33(m, -mean);
    return mean + root(dot33(off, off) * 0x1.555556p-1f + 0x1p-120f);
}

/* The matrix is left diag(values) right', where both are rotations. The values fall in magnitude,
 * and only the last can be negative. */
typedef struct singular {
    mat3 left, right;
    vec3 values;
} singular;

/* Columns (x, y, z) become (c y + s x, z, c x - s y): a turn of two, and then the next two's turn.
 */
INLINED mat3 turn_columns(mat3 m, real c, real s)
{
    return make33(along3(scale3(m.y, c), m.x, s), m.z, along3(scale3(m.x, c), m.y, -s));
}

/* Where `swap` is set, exchanges the first two columns and keeps the determinant. */
INLINED mat3 swap_first(mat3 m, mask swap)
{
    return make33(pick3(swap, m.y, m.x), pick3(swap, scale3(m.x, (real)-1.0f), m.y), m.z);
}

INLINED mat3 swap_last(mat3 m, mask swap)
{
    return make33(m.x, pick3(swap, m.z, m.y), pick3(swap, scale3(m.y, (real)-1.0f), m.z));
}

/* By one-sided Jacobi rotations, which stay accurate for a matrix that is nearly flat. */
static inline singular decompose(mat3 given)
{
    mat3 right = diagonal33((real)1.0f);
    const real size = greater(
        largest3(make3(largest3(given.x), largest3(given.y), largest3(given.z))), (real)0x1p-100f);
    mat3 m = scale33(given, divide((real)1.0f, size));
    for (int turn = 0; turn < 12; turn++) {
        const real across = flush(2.0f * dot3(m.x, m.y), 0x1p-50f);
        const real apart = dot3(m.y, m.y) - dot3(m.x, m.x);
        const real run = magnitude(apart) + root(apart * apart + across * across + 0x1p-120f);
        const real tangent = divide(pick(apart < 0.0f, -across, across), run);
        const real c = divide((real)1.0f, root(1.0f + tangent * tangent));
        m = turn_columns(m, c, c * tangent);
        right = turn_columns(right, c, c * tangent);
    }
    for (int pass = 0; pass < 2; pass++) {
        const mask first = dot3(m.y, m.y) > dot3(m.x, m.x) + 0x1p-100f;
        m = swap_first(m, first);
        right = swap_first(right, first);
        const mask last = dot3(m.z, m.z) > dot3(m.y, m.y) + 0x1p-100f;
        m = swap_last(m, last);
        right = swap_last(right, last);
    }

    /* A column that is next to nothing has no direction, and any that is free will do. */
    const vec3 u = direction3(pick3(largest3(m.x) > 0x1p-40f, m.x, right.x));
    const vec3 normal = cross3(u, m.y);
    const vec3 any =
        pick3(magnitude(u.x) < 0.5f, spread3(1.0f, 0.0f, 0.0f), spread3(0.0f, 1.0f, 0.0f));
    const vec3 v = direction3(cross3(pick3(largest3(normal) > 0x1p-20f, normal, any), u));
    const vec3 w = cross3(u, v);
    const singular s = {make33(u, v, w), right,
                        scale3(make3(dot3(u, m.x), dot3(v, m.y), dot3(w, m.z)), size)};
    return s;
}

#endif
