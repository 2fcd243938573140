/* The last stage of a search for triangles that touch. One element is one pair of triangles. */
#include "collision/pool.h"
#include "collision/signs.h"

INLINED mask has_twin(weld w, whole twin)
{
    return (w.twin[0] == twin) | (w.twin[1] == twin) | (w.twin[2] == twin);
}

/* Puts the corners that the triangles share first, in the same order in both, and counts them. */
INLINED whole shared_first(triangle *f, triangle *g, weld of_f, weld of_g, mask one_object)
{
    const mask a = one_object & has_twin(of_g, of_f.twin[0]);
    const mask b = one_object & has_twin(of_g, of_f.twin[1]);
    const mask c = one_object & has_twin(of_g, of_f.twin[2]);
    const mask to_b = b & (a == 0), to_c = c & (b == 0);
    *f = turn_triangle(*f, to_b, to_c);
    const whole first = to_b ? of_f.twin[1] : to_c ? of_f.twin[2] : of_f.twin[0];
    const whole second = to_b ? of_f.twin[2] : to_c ? of_f.twin[0] : of_f.twin[1];

    const mask to_q = of_g.twin[1] == first, to_r = of_g.twin[2] == first;
    const triangle turned = turn_triangle(*g, to_q, to_r);
    const mask swap = (to_q ? of_g.twin[0] : to_r ? of_g.twin[1] : of_g.twin[2]) == second;
    *g = (triangle){turned.a, pick3(swap, turned.c, turned.b), pick3(swap, turned.b, turned.c)};
    return bits_if(a, 1) + bits_if(b, 1) + bits_if(c, 1);
}

/* Twins may have moved apart. Brings them to one place, and tells whether that moved them. */
INLINED mask join_twins(vec3 *a, vec3 *b, mask twins)
{
    const mask parted = twins & ((a->x != b->x) | (a->y != b->y) | (a->z != b->z));
    const vec3 joined = lesser3(*a, *b);
    *a = pick3(twins, joined, *a);
    *b = pick3(twins, joined, *b);
    return parted;
}

INLINED void write_corners(__global float (*to)[3], triangle f, uint lane)
{
    write_lane(to[0], f.a, lane);
    write_lane(to[1], f.b, lane);
    write_lane(to[2], f.c, lane);
}

__kernel IN_LANES void intersect_triangles(range all, pal_pass pass, __global uint *counts,
                                           __global const uint *from, __global uint *to,
                                           __global const pal_instance *instances,
                                           __global const uint *corners, __global const uint *welds,
                                           __global const float *vertices,
                                           __global const float *ends)
{
    const pool p = {pass, instances, corners, welds, vertices, ends};
    for (share turn = share_of(all, pass, counts, LANES); turn.next < turn.end;
         turn.next += turn.step) {
        const sides first = read_sides(p, from, pairs_of_turn(turn), 0, false);
        const sides second = read_sides(p, from, pairs_of_turn(turn), 1, false);
        triangle f = placed_corners(p, &first), g = placed_corners(p, &second);
        const mask one_object = is_one_object(&first, &second);
        mask ignored = lanes_in_use(turn) == 0;
        whole_array shared = {0U};
        if (any_lane(one_object)) {
            const weld of_f = gather_welds(p, &first), of_g = gather_welds(p, &second);
            shared.all = shared_first(&f, &g, of_f, of_g, one_object);
            ignored |= one_object & either_is_skipped(of_f, of_g);
        }

        triangle joined_f = f, joined_g = g;
        mask unsure = (whole)(pass.flags & PAL_VERBOSE) != 0U;
        if (pass.flags & PAL_TWINNED)
            unsure |= join_twins(&joined_f.a, &joined_g.a, shared.all > 0U) |
                      join_twins(&joined_f.b, &joined_g.b, shared.all > 1U);
        const verdict v = judge_triangles(joined_f, joined_g, shared.all, ignored, pass.least);

        const whole_array words = {v.apart ? (whole)0U
                                   : (v.touching & (unsure == 0))
                                       ? (whole)PAL_WORDS(pal_found_triangles)
                                       : (whole)PAL_WORDS(pal_doubtful_triangles)};
        uint at = claim_lanes(pass, counts, words.all);
        for (uint k = 0; k < LANES && at != NO_ROOM; at += words.lane[k++]) {
            __global pal_doubtful_triangles *found = (__global pal_doubtful_triangles *)(to + at);
            const bool doubtful = words.lane[k] == PAL_WORDS(pal_doubtful_triangles);
            if (words.lane[k])
                write_triangles(&found->pair, p, &first, &second, k,
                                doubtful ? PAL_DOUBTFUL | shared.lane[k] << PAL_KIND_SHIFT : 0);
            if (doubtful) {
                write_corners(found->corners[0], f, k);
                write_corners(found->corners[1], g, k);
            }
        }
    }
}
