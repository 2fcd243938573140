/* What the solvers share of a contact. For LANES of 1. */
#ifndef PAL_DYNAMICS_CONTACT_H
#define PAL_DYNAMICS_CONTACT_H

#include "dynamics/contact_layout.h"
#include "dynamics/features.h"
#include "dynamics/tracks.h"

/* Written out, since llvmpipe counts the turns of loops, and a solver has many. */
#define FOR_EACH_NODE(k, c)                                                                        \
    _Pragma("unroll") for (uint k = 0; k < CONTACT_NODES; k++) if (k < (c)->node_count)
#define FOR_EACH_SPIN(side, c)                                                                     \
    _Pragma("unroll") for (uint side = 0; side < 2; side++) if ((c)->spin[side] != NOTHING)

/* Sets `sum` to J u, where U(slot) gives a vec3 and may use the slot more than once. */
#define RELATIVE_MOVE(sum, c, U)                                                                   \
    do {                                                                                           \
        sum = zero3();                                                                             \
        FOR_EACH_NODE (node_, c)                                                                   \
            sum = along3(sum, U((c)->node[node_]), (c)->weight[node_]);                            \
        FOR_EACH_SPIN (side_, c)                                                                   \
            sum = add3(sum, cross3(U((c)->spin[side_]), spread_point((c)->arm[side_])));           \
    } while (0)

/* The push in `wanted`, and its sideways part up to `most`. */
static inline vec3 clamp_sideways(vec3 wanted, vec3 normal, float most)
{
    const float along = dot3(wanted, normal);
    const vec3 sideways = flush3(along3(wanted, normal, -along), 0x1p-50f);
    const float squared = dot3(sideways, sideways);
    return along3(scale3(normal, along > 0x1p-50f ? along : 0.0f), sideways,
                  squared > most * most ? divide(most, root(squared)) : 1.0f);
}

/* `wanted` if it pushes, with its sideways part cut back to Coulomb's limit. */
static inline vec3 clamp_to_cone(vec3 wanted, vec3 normal, float friction)
{
    const float along = dot3(wanted, normal);
    return along > 0x1p-50f ? clamp_sideways(wanted, normal, friction * along) : zero3();
}

/* Adds what the force does in this long to the contact's sums. */
static inline void add_impulse(__global contact *c, float time)
{
    const vec3 impulse = flush3(scale3(spread_point(c->force), time), 0x1p-80f);
    store_point(c->impulse, add3(spread_point(c->impulse), impulse));
    store_point(
        c->moment,
        flush3(add3(spread_point(c->moment), cross3(spread_point(c->point), impulse)), 0x1p-100f));
}

enum {
    MOST_ITEMS = 256 /* in a group */
};

/* Lists the active pairs, rising, and returns their count. Every work-item calls it. */
INLINED uint list_active(__global const pair_word *words, uint first, uint end, __global uint *list,
                         __local uint *counts)
{
    const uint item = get_local_id(0), items = get_local_size(0);
    const uint each = (end - first + items - 1) / items;
    const uint start = min(first + item * each, end), stop = min(start + each, end);
    uint own = 0, place = 0, total = 0;
    for (uint w = start; w < stop; w++)
        own += popcount(words[w].active);
    counts[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < items; k++) {
        place += k < item ? counts[k] : 0;
        total += counts[k];
    }
    for (uint w = start; w < stop; w++)
        for (uint left = words[w].active; left; left &= left - 1)
            list[place++] = w * WORD_PAIRS + lowest_bit(left);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return total;
}

#endif
