/* The first stage: proxies find the regions in which surfaces may meet. */
#include "collision/pool.h"
#include "dynamics/touch_lists.h"

#define ROW_OF(rows, row, k) load_real(rows[row] + (k))

/* The rows of one proxy's boxes. */
typedef struct hull {
    float sides[12];
} hull;

INLINED hull hull_of(__global const pal_touch_proxies *a, uint j)
{
    hull h;
#pragma unroll
    for (int i = 0; i < 12; i++)
        h.sides[i] = a->boxes[i][j];
    return h;
}

/* Whether it may come within the distance of each proxy of `b` from k on. */
INLINED mask boxes_may_meet(const hull *a, __global const pal_touch_proxies *b, uint k,
                            float distance)
{
    real gap = -INFINITY;
#pragma unroll
    for (int x = 0; x < 3; x++) {
        const real above = lesser(a->sides[x] - ROW_OF(b->boxes, x + 3, k),
                                  a->sides[x + 6] - ROW_OF(b->boxes, x + 9, k));
        const real below = lesser(ROW_OF(b->boxes, x, k) - a->sides[x + 3],
                                  ROW_OF(b->boxes, x + 6, k) - a->sides[x + 9]);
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
    const hull own = hull_of(a, j);
    whole bits = 0;
    for (uint k = 0; k < PAL_TOUCH_WIDTH; k += LANES) {
        mask met = boxes_may_meet(&own, b, k, distance);
        if (a->bone[j] >= 0.0f && any_lane(met))
            met &= are_calm(a, j, b, k, distance) == 0;
        bits |= bits_if(met, 1U << k) << LANE_NUMBERS;
    }
    return bits_of_all(bits);
}

INLINED hull hull_of_all(__global const pal_touch_proxies *a, uint count)
{
    hull h = hull_of(a, 0);
    for (uint j = 1; j < count; j++)
#pragma unroll
        for (int i = 0; i < 12; i++)
            h.sides[i] = (a->boxes[i][j] < h.sides[i]) == (i % 6 < 3) ? a->boxes[i][j] : h.sides[i];
    return h;
}

/* One element is a block of sixteen groups of skins, and a stretch of blocks. A group meets those
 * that are not before it. `tested` has a row for each skin, with a flag for each surface. */
__kernel IN_LANES void pair_touch_groups(range all, pal_touch_query q, __global uint *counts,
                                         __global uint4 *to,
                                         __global const pal_touch_proxies *groups,
                                         __global const uchar *tested)
{
    outbox box;
    box.count = 0;
    for (share turn = share_of(all, q.pass, counts, 1);
         turn.next < turn.end && !counts[PAL_TOUCH_NOT_FINITE]; turn.next += turn.step) {
        const uint block = turn.next / pal_touch_stretches(q), first = PAL_TOUCH_WIDTH * block;
        const uint start = turn.next % pal_touch_stretches(q) * PAL_TOUCH_STRETCH;
        const uint end = min(start + PAL_TOUCH_STRETCH, (q.group_count - 1) / PAL_TOUCH_WIDTH + 1);
        const uint count = min(q.skin_groups - first, (uint)PAL_TOUCH_WIDTH);
        __global const pal_touch_proxies *own = groups + block;
        const hull whole_block = hull_of_all(own, count);
        for (uint b = max(start, block); b < end; b++) {
            whole bits = 0;
            for (uint k = 0; k < PAL_TOUCH_WIDTH; k += LANES)
                bits |=
                    bits_if(boxes_may_meet(&whole_block, groups + b, k, q.pass.distance), 1U << k)
                    << LANE_NUMBERS;
            for (uint near = bits_of_all(bits); near; near &= near - 1) {
                const uint j = lowest_bit(near), other = PAL_TOUCH_WIDTH * b + j;
                __global const uchar *flags = tested + (uint)groups[b].surface[j];
                uint met = proxies_met(groups + b, j, own, q.pass.distance);
                for (met &= (1U << min(count, other - first + 1)) - 1; met; met &= met - 1)
                    if (flags[(size_t)own->surface[lowest_bit(met)] * q.surface_count])
                        post(&box, (uint4)(first + lowest_bit(met), other, 0, 0), q.pass, counts,
                             to);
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
