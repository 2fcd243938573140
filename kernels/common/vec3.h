/* Three-vectors, one in each lane. Written out, since the built-ins differ between vendors. */
#ifndef PAL_COMMON_VEC3_H
#define PAL_COMMON_VEC3_H

#include "common/lanes.h"

typedef struct vec3 {
    real x, y, z;
} vec3;

static inline vec3 make3(real x, real y, real z)
{
    const vec3 a = {x, y, z};
    return a;
}

/* The same vector in every lane. */
static inline vec3 spread3(float x, float y, float z)
{
    return make3((real)x, (real)y, (real)z);
}

static inline vec3 zero3(void)
{
    return spread3(0.0f, 0.0f, 0.0f);
}

static inline vec3 add3(vec3 a, vec3 b)
{
    return make3(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline vec3 sub3(vec3 a, vec3 b)
{
    return make3(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline vec3 scale3(vec3 a, real s)
{
    return make3(a.x * s, a.y * s, a.z * s);
}

/* a + s b */
static inline vec3 along3(vec3 a, vec3 b, real s)
{
    return add3(a, scale3(b, s));
}

static inline real dot3(vec3 a, vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3 cross3(vec3 a, vec3 b)
{
    return make3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline real length3(vec3 a)
{
    return root(dot3(a, a));
}

static inline vec3 pick3(mask m, vec3 yes, vec3 no)
{
    return make3(pick(m, yes.x, no.x), pick(m, yes.y, no.y), pick(m, yes.z, no.z));
}

static inline vec3 lesser3(vec3 a, vec3 b)
{
    return make3(lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z));
}

static inline vec3 greater3(vec3 a, vec3 b)
{
    return make3(greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z));
}

static inline vec3 magnitude3(vec3 a)
{
    return make3(magnitude(a.x), magnitude(a.y), magnitude(a.z));
}

/* The largest magnitude of the three. */
static inline real largest3(vec3 a)
{
    return greater(greater(magnitude(a.x), magnitude(a.y)), magnitude(a.z));
}

/* Of unit length, to 3 roundings; or zero, if `a` is next to nothing. */
static inline vec3 direction3(vec3 a)
{
    const real largest = largest3(a);
    const vec3 b = scale3(a, pick(largest > 0x1p-100f, divide((real)1.0f, largest), (real)0.0f));
    return scale3(b, divide((real)1.0f, greater(length3(b), (real)0.5f)));
}

static inline vec3 flush3(vec3 a, float least)
{
    return make3(flush(a.x, least), flush(a.y, least), flush(a.z, least));
}

/* Three adjacent floats, the same in every lane. */
static inline vec3 spread_point(GLOBAL const float *from)
{
    return spread3(from[0], from[1], from[2]);
}

/* From three rows of floats, x, y and z, that start `stride` floats apart. */
static inline vec3 load_rows(GLOBAL const float *from, uint stride)
{
    return make3(load_real(from), load_real(from + stride), load_real(from + stride + stride));
}

static inline void store_rows(GLOBAL float *to, uint stride, vec3 a)
{
    store_real(to, a.x);
    store_real(to + stride, a.y);
    store_real(to + stride + stride, a.z);
}

#endif
