/* 3 x 3 matrices, one in each lane. */
#ifndef PAL_COMMON_MAT3_H
#define PAL_COMMON_MAT3_H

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

#endif
