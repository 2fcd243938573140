/* Reading a caller's boxes. */
#ifndef PAL_COLLISION_BROAD_H
#define PAL_COLLISION_BROAD_H

#include "collision/broad_layout.h"
#include "collision/tree.h"
#include "runtime/spacing.h"

#if LANES == 1
#define as_mask as_int
#else
#define as_mask JOIN(as_int, LANES)
#endif

/* For the bits of a float or a double: a signed number in the same order, with -0 as 0. */
#define IN_ORDER(bits, most) ((bits) < 0 ? -((bits) & (most)) : (bits))

/* Side k of a box of doubles, in that way. */
static inline long precise_side(__global const long *boxes, uint box, int k)
{
    const long bits = boxes[6 * (size_t)box + k];
    return IN_ORDER(bits, LONG_MAX);
}

typedef struct sides {
    vec3 low, high;
} sides;

/* The boxes from `first` on, with the last of the `count` in any lanes beyond it. */
INLINED sides load_sides(__global const float *boxes, pal_spacing at, uint first, uint count)
{
#define BOX_AT(k) (boxes + place_of(at, min(first + (k), count - 1)))
#define LOW_END(k) vload4(0, BOX_AT(k))
#define HIGH_END(k) vload4(0, BOX_AT(k) + 2).yzww
    const sides b = {FROM_LANES(LOW_END), FROM_LANES(HIGH_END)};
    return b;
}

#define FAR_OFF 0x1p100f /* sums of such coordinates do not overflow */

static inline real middle_between(real low, real high)
{
    const real from = pick(magnitude(low) < FAR_OFF, low, (real)0.0f);
    const real to = pick(magnitude(high) < FAR_OFF, high, from);
    return 0.5f * (pick(magnitude(low) < FAR_OFF, from, to) + to);
}

#endif
