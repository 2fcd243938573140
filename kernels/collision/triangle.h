/* Triangles, one in each lane. */
#ifndef PAL_COLLISION_TRIANGLE_H
#define PAL_COLLISION_TRIANGLE_H

#include "common/vec3.h"

typedef struct triangle {
    vec3 a, b, c;
} triangle;

static inline vec3 lowest_corner(triangle f)
{
    return lesser3(lesser3(f.a, f.b), f.c);
}

static inline vec3 highest_corner(triangle f)
{
    return greater3(greater3(f.a, f.b), f.c);
}

#endif
