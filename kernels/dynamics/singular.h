/* 3 x 3 matrices, one in each lane, and their singular values. */
#ifndef PAL_DYNAMICS_SINGULAR_H
#define PAL_DYNAMICS_SINGULAR_H

#include "common/vec3.h"

typedef struct mat3 {
    vec3 x, y, z; /* columns */
} mat3;

INLINED mat3 make33(vec3 x, vec3 y, vec3 z)
{
    const mat3 m = {x, y, z};
    return m;
}

INLINED mat3 symmetric33(vec3 diagonal, real yz, real zx, real xy)
{
    return make33(make3(diagonal.x, xy, zx), make3(xy, diagonal.y, yz), make3(zx, yz, diagonal.z));
}

INLINED mat3 diagonal33(real a)
{
    return symmetric33(make3(a, a, a), (real)0.0f, (real)0.0f, (real)0.0f);
}

INLINED mat3 add33(mat3 a, mat3 b)
{
    return make33(add3(a.x, b.x), add3(a.y, b.y), add3(a.z, b.z));
}

INLINED mat3 sub33(mat3 a, mat3 b)
{
    return make33(sub3(a.x, b.x), sub3(a.y, b.y), sub3(a.z, b.z));
}

INLINED mat3 scale33(mat3 a, real s)
{
    return make33(scale3(a.x, s), scale3(a.y, s), scale3(a.z, s));
}

/* a + s b */
INLINED mat3 along33(mat3 a, mat3 b, real s)
{
    return add33(a, scale33(b, s));
}

/* a + s I */
INLINED mat3 raise33(mat3 a, real s)
{
    return make33(make3(a.x.x + s, a.x.y, a.x.z), make3(a.y.x, a.y.y + s, a.y.z),
                  make3(a.z.x, a.z.y, a.z.z + s));
}

INLINED mat3 pick33(mask m, mat3 yes, mat3 no)
{
    return make33(pick3(m, yes.x, no.x), pick3(m, yes.y, no.y), pick3(m, yes.z, no.z));
}

INLINED mat3 transpose33(mat3 m)
{
    return make33(make3(m.x.x, m.y.x, m.z.x), make3(m.x.y, m.y.y, m.z.y),
                  make3(m.x.z, m.y.z, m.z.z));
}

INLINED vec3 apply33(mat3 m, vec3 a)
{
    return along3(along3(scale3(m.x, a.x), m.y, a.y), m.z, a.z);
}

INLINED mat3 times33(mat3 a, mat3 b)
{
    return make33(apply33(a, b.x), apply33(a, b.y), apply33(a, b.z));
}

/* a b' */
INLINED mat3 outer33(vec3 a, vec3 b)
{
    return make33(scale3(a, b.x), scale3(a, b.y), scale3(a, b.z));
}

/* a diag(s) b' */
INLINED mat3 compose33(mat3 a, vec3 s, mat3 b)
{
    return times33(make33(scale3(a.x, s.x), scale3(a.y, s.y), scale3(a.z, s.z)), transpose33(b));
}

/* The determinant's gradient. */
INLINED mat3 cofactors33(mat3 m)
{
    return make33(cross3(m.y, m.z), cross3(m.z, m.x), cross3(m.x, m.y));
}

INLINED real trace33(mat3 m)
{
    return m.x.x + m.y.y + m.z.z;
}

/* The sum of the products of their entries. */
INLINED real dot33(mat3 a, mat3 b)
{
    return dot3(a.x, b.x) + dot3(a.y, b.y) + dot3(a.z, b.z);
}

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
