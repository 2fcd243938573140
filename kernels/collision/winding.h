/* What both ways of finding winding numbers by a tree share. */
#ifndef PAL_COLLISION_WINDING_H
#define PAL_COLLISION_WINDING_H

#include "collision/solid_angle.h"
#include "collision/walk.h"
#include "runtime/spacing.h"

/* Of the bits for slots from `first` on, leaves those of triangles that count. */
static inline uint counted_slots(tree t, pal_winding_job job, __global const uint *repeats,
                                 uint first, uint slots)
{
    slots &= filled_slots(t, first);
    for (uint left = job.has_repeats ? slots : 0; left; left ^= 1U << highest_bit(left))
        slots ^= is_repeat(repeats, t.names[first + highest_bit(left)]) << highest_bit(left);
    return slots;
}

/* The answer is the bits of a float, or a flag. */
static inline void give_answer(pal_winding_job job, float winding, __global uint *answer)
{
    const bool inside = fabs(winding) > 0.5f;
    if (job.answer == PAL_WINDING_NUMBER)
        *answer = fabs(winding) < 0x1p-40f ? 0 : as_uint(winding);
    else if (job.answer == PAL_INSIDE_FLAG)
        *answer = inside;
    else if (inside && *answer)
        *answer |= 0x80000000U;
}

#endif
