/* Applying a pose in float32. Every query does it so, and so sees the same vertices. */
#ifndef PAL_COLLISION_PLACEMENT_H
#define PAL_COLLISION_PLACEMENT_H

#include "collision/layout.h"
#include "collision/triangle.h"

typedef struct frame {
    vec3 x, y, z, origin;
} frame;

/* The same in every lane. */
static inline frame frame_of(const pal_placement *by)
{
    const float *r = by->rows;
    const frame f = {spread3(r[0], r[4], r[8]), spread3(r[1], r[5], r[9]),
                     spread3(r[2], r[6], r[10]), spread3(r[3], r[7], r[11])};
    return f;
}

static inline vec3 turn_vector(frame by, vec3 p)
{
    return along3(along3(scale3(by.x, p.x), by.y, p.y), by.z, p.z);
}

/* Every step rounds monotonically, so the same steps on a box's sides give a box that holds all
 * that it held. */
static inline vec3 place(frame by, vec3 p)
{
    return add3(turn_vector(by, p), by.origin);
}

static inline triangle place_triangle(frame by, triangle f)
{
    const triangle placed = {place(by, f.a), place(by, f.b), place(by, f.c)};
    return placed;
}

#endif
