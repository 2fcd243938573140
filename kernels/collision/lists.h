/* Reading one list of a search and appending to the next. */
#ifndef PAL_COLLISION_LISTS_H
#define PAL_COLLISION_LISTS_H

#include "collision/pass.h"
#include "common/launch.h"

#define NO_ROOM 0xffffffffU

/* Turns whose outputs a work-item appends together, since cores wait on each other's atomics. */
#define HELD_TURNS 32

/* A work-item's pairs: from `next` to before `end`, a step apart. */
typedef struct share {
    uint next, end, step;
} share;

/* The host does not wait to learn a list's length, so a launch of any size shares out all of it,
 * `width` pairs to a turn. A list that overflowed counts as empty. */
static inline share share_of(range all, pal_pass pass, __global const uint *counts, uint width)
{
    uint count = all.count ? pass.count : 0;
    if (count == PAL_COUNTED)
        count = counts[pass.stage] <= pass.room_in ? counts[pass.stage] / PAL_PAIR_WORDS : 0;
    const uint step = (uint)get_local_size(0) * width, all_take = step * (uint)get_num_groups(0);
    const uint each = (count + all_take - 1) / all_take * step, start = each * get_group_id(0);
    const share mine = {pass.first + start + (uint)get_local_id(0) * width,
                        pass.first + min(start + each, count), step};
    return mine;
}

/* Where to write so many uints, or NO_ROOM. They are counted either way. */
static inline uint claim(pal_pass pass, __global uint *counts, uint words)
{
    if (words == 0)
        return NO_ROOM;
    const uint at = atomic_add(counts + pass.stage + 1, words);
    return at + words <= pass.room_out ? at : NO_ROOM;
}

static inline uint lowest_bit(ulong bits)
{
    return (uint)popcount(~bits & (bits - 1));
}

#endif
