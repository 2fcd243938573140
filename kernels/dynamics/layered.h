/* What the kernels of layered bodies share. */
#ifndef PAL_DYNAMICS_LAYERED_H
#define PAL_DYNAMICS_LAYERED_H

#include "articulation/spatial.h"
#include "common/launch.h"
#include "common/points.h"
#include "dynamics/layered_layout.h"

/* In the stage's units. */
#define LEAST_SHIFT 0x1p-50f

/* From six rows of a slice. */
INLINED sym3 load_block(__global const float *from)
{
    const vec3 a = load_rows(from, SKIN_SLICE), b = load_rows(from + 3 * SKIN_SLICE, SKIN_SLICE);
    return make_sym3(a.x, a.y, a.z, b.x, b.y, b.z);
}

/* The axes of the nodes from this one on, whose turns are x, y, z, w. */
INLINED mat3 load_axes(__global const float4 *turns)
{
#define TURN(k) turns[k]
    const quad q = QUAD_FROM_LANES(TURN);
    return quaternion_axes(q.d, first_three(q));
}

#endif
