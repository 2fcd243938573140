/* Which side of a pair of strangers is the subject. */
#ifndef PAL_COLLISION_SETS_H
#define PAL_COLLISION_SETS_H

#include "collision/chromatic_layout.h"
#include "collision/lists.h"

static inline uint colour_of(uint mark, int side)
{
    return mark >> PAL_COLOUR_BITS * side & PAL_COLOUR_MASK;
}

/* Triangles are in the order of their objects, and then of their colours. The forward pass tests
 * each against the sets before it, and the reverse pass against those after it. */
static inline int subject_of(uint4 pair, uint mark, bool reverse)
{
    const uint a = colour_of(mark, 0), b = colour_of(mark, 1);
    const bool second_is_later = pair.x != pair.y ? pair.x < pair.y
                                 : a != b         ? a < b
                                                  : pair.z < pair.w;
    return second_is_later != reverse;
}

#endif
