/* The last stage of a search for triangles within a distance. One element is one pair of them. */
#include "collision/pool.h"
#include "collision/triangles.h"

/* In an order that the caller's numbers fix, since the tree's would show in the rounding. */
static inline real distance_between(pool p, const sides *first, const sides *second)
{
    whole_array later;
    for (uint k = 0; k < LANES; k++)
        later.lane[k] = first->instance[k] == second->instance[k] &&
                        name_of(p, first, k) > name_of(p, second, k);
    const mask swap = later.all != 0U;
    const triangle f = placed_corners(p, first), g = placed_corners(p, second);
    const triangle lower = {pick3(swap, g.a, f.a), pick3(swap, g.b, f.b), pick3(swap, g.c, f.c)};
    const triangle higher = {pick3(swap, f.a, g.a), pick3(swap, f.b, g.b), pick3(swap, f.c, g.c)};
    return root(squared_between_triangles(lower, higher));
}

__kernel IN_LANES void measure_pairs(range all, pal_pass pass, __global uint *counts,
                                     __global const uint *from, __global uint *to,
                                     __global const pal_instance *instances,
                                     __global const uint *corners, __global const uint *welds,
                                     __global const float *vertices, __global const float *ends)
{
    const pool p = {pass, instances, corners, welds, vertices, ends};
    for (share turn = share_of(all, pass, counts, LANES); turn.next < turn.end;
         turn.next += turn.step) {
        const sides first = read_sides(p, from, pairs_of_turn(turn), 0, false);
        const sides second = read_sides(p, from, pairs_of_turn(turn), 1, false);
        mask shared = lanes_in_use(turn) & 0;
#pragma unroll
        for (int k = 0; k < 9; k++)
            shared |= load_whole(first.vertex[k / 3]) == load_whole(second.vertex[k % 3]);
        const mask wanted = lanes_in_use(turn) & ((shared & is_one_object(&first, &second)) == 0);
        if (!any_lane(wanted))
            continue;
        const lane_array apart = {distance_between(p, &first, &second)};
        const whole_array words = {
            bits_if(wanted & (apart.all <= pass.distance), PAL_WORDS(pal_near_triangles))};
        uint at = claim_lanes(pass, counts, words.all);
        for (uint k = 0; k < LANES && at != NO_ROOM; at += words.lane[k++]) {
            if (words.lane[k] == 0)
                continue;
            __global pal_near_triangles *found = (__global pal_near_triangles *)(to + at);
            write_triangles(&found->pair, p, &first, &second, k, 0);
            found->distance = apart.lane[k];
        }
    }
}
