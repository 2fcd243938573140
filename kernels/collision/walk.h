/* A walk over chosen children of a tree, in a fixed order, with no stack. */
#ifndef PAL_COLLISION_WALK_H
#define PAL_COLLISION_WALK_H

#include "collision/tree.h"

/* The children that wait at each level are a byte of `waiting`, the deepest lowest. */
typedef struct walk {
    ulong waiting;
    uint node;
} walk;

static inline uint highest_bit(uint bits)
{
    return 31 - clz(bits);
}

/* A bit for each child. */
static inline uint children_met(__global const pal_node *node, float4 low, float4 high)
{
    const int8 met = (load_row(node->min[0]) <= high.x) & (load_row(node->max[0]) >= low.x) &
                     (load_row(node->min[1]) <= high.y) & (load_row(node->max[1]) >= low.y) &
                     (load_row(node->min[2]) <= high.z) & (load_row(node->max[2]) >= low.z);
    const uint8 bits = as_uint8(met) & ((uint8)1 << EIGHT_NUMBERS);
    return FOLD_8(EITHER, bits);
}

/* A bit for each slot that is no filler, in the leaf that starts at `first`. */
static inline uint filled_slots(tree t, uint first)
{
    return (1U << min(t.shape.count - first, (uint)PAL_WIDTH)) - 1;
}

/* `node` is the root, or the child that was taken last. */
static inline void walk_into(walk *w, uint node, uint children)
{
    w->node = node;
    w->waiting = w->waiting << PAL_WIDTH | children;
}

/* Some child must be waiting. */
static inline uint take_child(walk *w)
{
    for (; (w->waiting & 255) == 0; w->waiting >>= PAL_WIDTH)
        w->node = parent_of(w->node);
    const uint place = highest_bit((uint)w->waiting & 255);
    w->waiting ^= 1U << place;
    return first_child(w->node) + place;
}

#endif
