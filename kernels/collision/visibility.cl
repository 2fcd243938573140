/* Culls each set against which its subject is fully visible. One element is one pair of strangers,
 * and the first of a set does the work for all of it. */
#include "collision/raster.h"
#include "collision/sets.h"

enum {
    LARGEST_SET =
        32,  /* a longer one is left to the other pass, so that no lane holds up the rest */
    BINS = 3 /* for sets of one, of two, and of more */
};

typedef struct strangers {
    __global const uint *pairs, *links;
    __global uint *marks;
} strangers;

INLINED uint next_in_set(strangers list, uint pair)
{
    return list.links[pair] & ~PAL_FOLLOWER;
}

/* The subjects of these pairs in the pass, or the other sides. */
INLINED sides sides_in(pool p, strangers list, const uint *pairs, bool reverse)
{
    sides s;
#pragma unroll
    for (uint k = 0; k < LANES; k++) {
        const uint4 pair = vload4(pairs[k], list.pairs);
        const int side = subject_of(pair, list.marks[pairs[k]], reverse);
        s.instance[k] = side ? pair.y : pair.x;
        s.slot[k] = side ? pair.w : pair.z;
#pragma unroll
        for (int i = 0; i < 3; i++)
            s.vertex[i][k] = p.corners[4 * (size_t)s.slot[k] + i];
    }
    return s;
}

/* Where a subject, which is drawn in `own`, is `hidden` already or is hidden by its set there. */
INLINED mask hide_by_sets(mask hidden, const tile *own, const view *v, pool p, strangers list,
                          const uint *firsts, const sides *subjects, pal_look look)
{
    const real rounding = 4.0f * p.pass.rounding * greater(largest3(v->from), largest3(v->to));
    tile rest;
    clear_tile(&rest, own->left, own->top, look.resolution);
    uint pairs[LANES];
    for (uint k = 0; k < LANES; k++)
        pairs[k] = firsts[k];
    for (bool more = true; more;) {
        const sides others = sides_in(p, list, pairs, !look.reverse);
        const shape s = shape_in(v, placed_sweep(p, &others),
                                 p.pass.distance + summed_pads(p, subjects, &others) + rounding);
        draw(&rest, &s);
        hidden |= s.too_far | is_hidden(own, &rest);

        /* A lane that is finished draws its last again. */
        const whole_array done = {bits_if(hidden, 1)};
        more = false;
#pragma unroll
        for (uint k = 0; k < LANES; k++) {
            const uint next = done.lane[k] ? PAL_NO_LINK : next_in_set(list, pairs[k]);
            more |= next != PAL_NO_LINK;
            pairs[k] = next != PAL_NO_LINK ? next : pairs[k];
        }
    }
    return hidden;
}

/* Returns how many strangers it culled. */
INLINED uint cull_sets(pool p, strangers list, const uint *firsts, uint count, pal_look look)
{
    const sides subjects = sides_in(p, list, firsts, look.reverse);
    const sweep subject = placed_sweep(p, &subjects);
    const view v = view_of(subject, look);
    const shape s = shape_in(&v, subject, (real)0.0f);
    const uint tiles = (look.resolution + PAL_TILE - 1) / PAL_TILE;
    mask hidden = 0;
    for (uint k = 0; k < tiles * tiles && any_lane(hidden == 0); k++) {
        tile own;
        clear_tile(&own, k % tiles * PAL_TILE, k / tiles * PAL_TILE, look.resolution);
        draw(&own, &s);
        hidden = hide_by_sets(hidden, &own, &v, p, list, firsts, &subjects, look);
    }
    /* A constant count of turns could be unrolled away. */
    const whole_array visible = {bits_if(hidden == 0, has_turns_left(2 * LARGEST_SET + tiles))};
    uint culled = 0;
    for (uint k = 0; k < count; k++)
        for (uint i = visible.lane[k] ? firsts[k] : PAL_NO_LINK; i != PAL_NO_LINK;
             i = next_in_set(list, i), culled++)
            list.marks[i] |= PAL_CULLED;
    return culled;
}

/* 0 unless the pair is the first of a set that is to be drawn. */
INLINED uint size_of_set(strangers list, uint pair)
{
    if (list.links[pair] & PAL_FOLLOWER || list.marks[pair] & PAL_CULLED)
        return 0;
    uint size = 0;
    for (; pair != PAL_NO_LINK && size <= LARGEST_SET; pair = next_in_set(list, pair))
        size++;
    return size <= LARGEST_SET ? size : 0;
}

__kernel IN_LANES void cull_visible(range all, pal_pass pass, uint reverse, uint direction,
                                    uint resolution, __global const uint *pairs,
                                    __global const uint *links, __global uint *marks,
                                    __global uint *culled_in_all,
                                    __global const pal_instance *instances,
                                    __global const uint *corners, __global const float *vertices,
                                    __global const float *ends)
{
    const pool p = {pass, instances, corners, 0, vertices, ends};
    const strangers list = {pairs, links, marks};
    const pal_look look = {reverse, direction, resolution};
    /* Sets of about one size wait to go through the lanes together. */
    uint firsts[BINS][LANES], waiting[BINS] = {0}, culled = 0;
    share turn = share_of(all, pass, 0, 1);
    for (uint last = 0; last < BINS;) {
        uint bin = last;
        if (turn.next < turn.end) {
            const uint size = size_of_set(list, turn.next);
            bin = min(size - 1, BINS - 1U);
            firsts[bin][waiting[bin]] = turn.next;
            waiting[bin] += size != 0;
            turn.next += turn.step;
            if (waiting[bin] < LANES)
                continue;
        } else if (!waiting[last++])
            continue;
        for (uint k = waiting[bin]; k < LANES; k++)
            firsts[bin][k] = firsts[bin][0];
        culled += cull_sets(p, list, firsts[bin], waiting[bin], look);
        waiting[bin] = 0;
    }
    if (culled)
        atomic_add(culled_in_all, culled);
}
