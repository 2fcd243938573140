/* Spares the last stage the pairs of features that plainly give nothing. */
#include "collision/sift.h"
#include "dynamics/touch_lists.h"

enum {
    FIRST_EDGES = 6,
    FREE = 1, /* it stays clear for the whole move */
    IDLE = 2  /* and gives nothing */
};

/* For each pair of features, a hexadecimal digit for each of its points, the first lowest: a corner
 * of the first triangle, or 4 plus one of the second. */
__constant ushort POINTS[15] = {0x6540, 0x6541, 0x6542, 0x2104, 0x2105, 0x2106, 0x5410, 0x6510,
                                0x4610, 0x5421, 0x6521, 0x4621, 0x5402, 0x6502, 0x4602};

/* A pair is free if the direction that parts it at the end does so throughout. It is then idle if
 * it is two edges that do not cross, or ends out of reach and does not start at rest. */
INLINED whole fate_of_near(polygon from, polygon to, mask edges, pal_touch_query q)
{
    const closest c = nearest_in(to, edges);
    const vec3 n = parting_direction(to, c);
    const mask is_free =
        lesser(lowest_along(from, n), lowest_along(to, n)) > RESTING_LEEWAY * q.thickness;
    const closest start = nearest_in(from, edges);
    const mask rests =
        (edges == 0) & is_inner(start, edges, 0.0f) & (start.squared < q.thickness * q.thickness);
    const mask is_idle = ((c.squared > 1.01f * q.pass.distance * q.pass.distance) & (rests == 0)) |
                         (edges & (is_inner(c, edges, 0.0f) == 0));
    return bits_if(is_free, FREE) | bits_if(is_free & is_idle, IDLE);
}

/* One element is a pair of features. */
__kernel IN_LANES void sift_touches(range all, pal_touch_query q, __global uint *counts,
                                    __global const uint4 *from, __global uint4 *to,
                                    __global const uint *slots, __global const float4 *places)
{
    outbox box;
    box.count = 0;
    for (share turn = share_of(all, q.pass, counts, LANES); turn.next < turn.end;
         turn.next += turn.step) {
        const chosen pairs = pairs_of_turn(turn);
        uint vertices[4][LANES];
        whole_array features;
        for (uint k = 0; k < LANES; k++) {
            const uint4 item = from[pairs.pair[k]];
            features.lane[k] = item.z;
#pragma unroll
            for (uint i = 0; i < 4; i++) {
                const uint point = POINTS[item.z] >> 4 * i;
                vertices[i][k] = slots[4 * (size_t)(point & 4 ? item.y : item.x) + (point & 3)];
            }
        }
        const mask edges = features.all >= (uint)FIRST_EDGES;
        polygon ends[2];
#pragma unroll
        for (int end = 0; end < 2; end++) {
            vec3 p[4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
#define PLACE_IN_LANE(k) places[2 * (size_t)vertices[i][k] + end]
                p[i] = FROM_LANES(PLACE_IN_LANE);
            }
            ends[end] = differences(p[0], p[1], p[2], p[3], edges);
        }

        const real size = largest3(greater3(extent_of(ends[0]), extent_of(ends[1])));
        const whole_array fates = {
            q.guards
                ? bits_if(stays_away(ends[0], ends[1], size, 1.001f * q.pass.distance + 0x1p-119f),
                          IDLE)
                : fate_of_near(ends[0], ends[1], edges, q)};
        for (uint k = 0; k < min((uint)LANES, turn.end - turn.next); k++)
            if (fates.lane[k] < IDLE)
                post(&box, (uint4)(from[turn.next + k].xyz, fates.lane[k]), q.pass, counts, to);
    }
    send(&box, q.pass, counts, to);
}
