/* The points of a patch, LANES at a time. The three past its last repeat that. */
#ifndef PAL_FIELD_PATCH_H
#define PAL_FIELD_PATCH_H

#include "collision/packet.h"
#include "field/adaptive_layout.h"

#define FOR_EACH_POINT(n) for (uint n = 0; n < PAL_PATCH_ROOM; n += LANES)

#define SUM(a, b) ((a) + (b))

/* From and to any address. */
#if LANES == 1
#define LOAD_RUN(from) (*(from))
#define STORE_RUN(to, a) (*(to) = (a))
#define REAL_OF convert_float
#define WHOLE_OF convert_uint
#else
#define LOAD_RUN(from) JOIN(vload, LANES)(0, from)
#define STORE_RUN(to, a) JOIN(vstore, LANES)(a, 0, to)
#define REAL_OF JOIN(convert_float, LANES)
#define WHOLE_OF JOIN(convert_uint, LANES)
#endif

#define FIVE_TIMES(a) a, a, a, a, a
#define RISING 0, 1, 2, 3, 4
#define RISING_IN_ROWS RISING, RISING, RISING, RISING, RISING
#define RISING_BY_ROW FIVE_TIMES(0), FIVE_TIMES(1), FIVE_TIMES(2), FIVE_TIMES(3), FIVE_TIMES(4)
#define LAYER_OF(a) FIVE_TIMES(a), FIVE_TIMES(a), FIVE_TIMES(a), FIVE_TIMES(a), FIVE_TIMES(a)

__constant uint patch_steps[3][PAL_PATCH_ROOM] = {
    {LAYER_OF(0), LAYER_OF(1), LAYER_OF(2), LAYER_OF(3), LAYER_OF(4), 4, 4, 4},
    {RISING_BY_ROW, RISING_BY_ROW, RISING_BY_ROW, RISING_BY_ROW, RISING_BY_ROW, 4, 4, 4},
    {RISING_IN_ROWS, RISING_IN_ROWS, RISING_IN_ROWS, RISING_IN_ROWS, RISING_IN_ROWS, 4, 4, 4}};

/* How far into the patch they are along an axis. */
INLINED whole steps_of(uint n, int axis)
{
    return LOAD_RUN(patch_steps[axis] + n);
}

INLINED vec3 places_of(uint n)
{
    return make3(REAL_OF(steps_of(n, 0)), REAL_OF(steps_of(n, 1)), REAL_OF(steps_of(n, 2)));
}

/* How far the distance may be above and below the trilinear value of exact corners, in the cells
 * round a point. Both are 0 if all of those are split or past the grid. */
typedef struct doubts {
    real above, below;
} doubts;

/* Each is rounded up to the top half of its float. */
INLINED whole pack_doubts(doubts d)
{
    return ((real_bits(d.above) + 0xffffU) & 0xffff0000U) | (real_bits(d.below) + 0xffffU) >> 16;
}

INLINED doubts unpack_doubts(whole packed)
{
    const doubts d = {bits_real(packed & 0xffff0000U), bits_real(packed << 16)};
    return d;
}

#endif
