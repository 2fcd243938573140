/* Faces as a search sees them. For LANES of 1. */
#ifndef PAL_DYNAMICS_ANCHORED_H
#define PAL_DYNAMICS_ANCHORED_H

#include "dynamics/contact_layout.h"
#include "dynamics/rigid.h"

/* A face at the centres of its balls, in its body's frame. */
typedef struct anchored {
    corners at;
    vec3 radius; /* within which each corner may come to act */
    vec3 movable;
} anchored;

INLINED anchored anchor_face(__global const face *f, __global const body_search *body,
                             __global const track_slice *tracks,
                             __global const float4 *rigid_points)
{
    vec3 at[3];
    float radius[3], movable[3];
#pragma unroll
    for (uint k = 0; k < 3; k++) {
        const uint slot = body->kind & BODY_POSED ? body->first_slot : f->corner[k];
        const quad ball = load_quads(QUAD(tracks, ball, slot));
        at[k] = first_three(ball);
        if (body->kind & BODY_POSED)
            at[k] = add3(at[k],
                         apply(load_corners(QUAD(tracks, ball, slot) + 1),
                               scale3(load_points(rigid_points + f->corner[k]), body->per_metre)));
        radius[k] = ball.d + body->reach;
        movable[k] = QUAD(tracks, from, slot)->w;
    }
    const anchored a = {make_corners(at[0], at[1], at[2]), make3(radius[0], radius[1], radius[2]),
                        make3(movable[0], movable[1], movable[2])};
    return a;
}

static inline corners shifted(corners t, vec3 by)
{
    return make_corners(add3(t.a, by), add3(t.b, by), add3(t.c, by));
}

#endif
