/* The first stage: proxies find the regions in which surfaces may meet. */
#include "collision/pool.h"
#include "dynamics/touch_lists.h"

#define ROW_OF(rows, row, k) load_real(rows[row] + (k))

/* Whether proxy j of `a` and each of those of `b` from k on may come within the distance. */
INLINED mask boxes_may_meet(__global const pal_touch_proxies *a, uint j,
                            __global const pal_touch_proxies *b, uint k, float distance)
{
    real gap = -INFINITY;
#pragma unroll
    for (int x = 0; x < 3; x++) {
        const real above = lesser(a->boxes[x][j] - ROW_OF(b->boxes, x + 3, k),
                                  a->boxes[x + 6][j] - ROW_OF(b->boxes, x + 9, k));
        const real below = lesser(ROW_OF(b->boxes, x, k) - a->boxes[x + 3][j],
                                  ROW_OF(b->boxes, x + 6, k) - a->boxes[x + 9][j]);
        gap = greater(gap, greater(above, below));
    }
    return (gap <= 1.001f * distance + 0x1p-100f) & (load_real(b->surface + k) >= 0.0f);
}

/* Two parts of a skin that one bone carries keep their distance at rest, less the difference of
 * their displacements. So they are calm, even as neighbours, unless that difference is large. */
INLINED mask are_calm(__global const pal_touch_proxies *a, uint j,
                      __global const pal_touch_proxies *b, uint k, float distance)
{
    real squared[2] = {0.0f, 0.0f};
    float size = 0.0f;
#pragma unroll
    for (int i = 0; i < 6; i++) {
        const int low = i % 3 + i / 3 * 6, high = low + 3;
        const real span = greater(a->strays[high][j] - ROW_OF(b->strays, low, k),
                                  ROW_OF(b->strays, high, k) - a->strays[low][j]);
        squared[i / 3] += span * span;
        size += fabs(a->boxes[low][j]) + fabs(a->strays[low][j]);
    }
    const real clearance = greater(load_real(b->clearance + k), (real)a->clearance[j]);
    const real room = a->shrink[j] * clearance - 0x1p-21f * size -
                      1.001f * lesser((real)distance, PAL_TOUCH_OWN_REACH * clearance);
    return (load_real(b->bone + k) == a->bone[j]) & (room > 0x1p-50f) &
           (1.001f * greater(squared[0], squared[1]) < room * room);
}

/* A bit for each proxy of `b` that must be compared with proxy j of `a`. */
INLINED uint proxies_met(__global const pal_touch_proxies *a, uint j,
                         __global const pal_touch_proxies *b, float distance)
{
    whole_array bits = {0};
    for (uint k = 0; k < PAL_TOUCH_WIDTH; k += LANES) {
        mask met = boxes_may_meet(a, j, b, k, distance);
        if (a->bone[j] >= 0.0f && any_lane(met))
            met &= are_calm(a, j, b, k, distance) == 0;
        bits.all |= bits_if(met, 1U << k) << LANE_NUMBERS;
    }
#if LANES == 16
    return FOLD_8(EITHER, bits.all.lo | bits.all.hi);
#else
    return FOLD_LANES(EITHER, bits.all);
#endif
}

/* One element is a group of a skin, which meets those that are not before it. `tested` has a row
 * for each skin, with a flag for each surface. */
__kernel IN_LANES void pair_touch_groups(range all, pal_touch_query q, __global uint *counts,
                                         __global uint4 *to,
                                         __global const pal_touch_proxies *groups,
                                         __global const uchar *tested)
{
    outbox box;
    box.count = 0;
    for (share turn = share_of(all, q.pass, counts, 1);
         turn.next < turn.end && !counts[PAL_TOUCH_NOT_FINITE]; turn.next += turn.step) {
        const uint g = turn.next, j = g % PAL_TOUCH_WIDTH;
        __global const pal_touch_proxies *own = groups + g / PAL_TOUCH_WIDTH;
        __global const uchar *flags = tested + (size_t)own->surface[j] * q.surface_count;
        for (uint first = g - j; first < q.group_count; first += PAL_TOUCH_WIDTH) {
            __global const pal_touch_proxies *others = groups + first / PAL_TOUCH_WIDTH;
            for (uint met = proxies_met(own, j, others, q.pass.distance); met; met &= met - 1) {
                const uint k = lowest_bit(met);
                if (first + k >= g && flags[(uint)others->surface[k]])
                    post(&box, (uint4)(g, first + k, 0, 0), q.pass, counts, to);
            }
        }
    }
    send(&box, q.pass, counts, to);
}

/* One element is a pair of groups. */
__kernel IN_LANES void pair_touch_patches(range all, pal_touch_query q, __global uint *counts,
                                          __global const uint4 *from, __global uint4 *to,
                                          __global const pal_touch_proxies *patches)
{
    outbox box;
    box.count = 0;
    for (share turn = share_of(all, q.pass, counts, 1); turn.next < turn.end;
         turn.next += turn.step) {
        const uint4 pair = from[turn.next];
        __global const pal_touch_proxies *first = patches + pair.x, *second = patches + pair.y;
        const uint same = first->surface[0] == second->surface[0];
        for (uint j = 0; j < PAL_TOUCH_WIDTH && second->surface[j] >= 0.0f; j++) {
            const uint met = proxies_met(second, j, first, q.pass.distance) &
                             (pair.x == pair.y ? (2U << j) - 1 : ~0U);
            if (met)
                post(&box, (uint4)(PAL_TOUCH_WIDTH * pair.y + j, pair.x, met, same), q.pass, counts,
                     to);
        }
    }
    send(&box, q.pass, counts, to);
}
