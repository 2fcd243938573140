/* The update of a spherical hash: one pass over its vertices. Compiles as C too. */
#ifndef PAL_COLLISION_STRAYS_H
#define PAL_COLLISION_STRAYS_H

#include "collision/headings.h"

typedef struct drift {
    real turn, squared; /* see turn_of(); and the radius, squared */
} drift;

/* Zero for a vertex that is in no triangle. */
INLINED drift drift_of(const pal_bin_frame *frame, vec3 vertex, vec3 heading)
{
    const vec3 u = to_local(frame, vertex);
    /* Of all headings' numbers, only 2 has this bit. A select would keep a C compiler from lanes.
     */
    const whole used = ((real_bits(heading.x) >> 30 & 1U) - 1U) & 0x7fffffffU;
    const drift d = {bits_real(real_bits(turn_of(u, heading)) & used),
                     bits_real(real_bits(dot3(u, u)) & used)};
    return d;
}

static inline void note_stray(const pal_bin_frame *frame, GLOBAL uint *words, uint v, float turn)
{
    GLOBAL pal_bin_state *states = (GLOBAL pal_bin_state *)(words + frame->at.states);
    raise_to(&states[words[frame->at.homes + v]].turn, as_uint(turn));
}

#endif
