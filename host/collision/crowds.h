/* What trees of triangles and of plain boxes share: their shape, and finer curves for crowds. */
#ifndef PAL_COLLISION_CROWDS_H
#define PAL_COLLISION_CROWDS_H

#include "collision/layout.h"
#include "parallel/parallel.h"

static inline size_t pal_parent_of(size_t node)
{
    return (node - 1) / PAL_WIDTH;
}

static inline pal_tree_shape pal_shape_for(size_t slots)
{
    pal_tree_shape shape = {1, (uint)slots};
    for (size_t room = PAL_WIDTH; room < pal_blocks(slots, PAL_WIDTH); room *= PAL_WIDTH)
        shape.first_leaf += (uint)room;
    return shape;
}

/* The rounds of one build. Set the first two, and leave the rest zero. */
typedef struct pal_crowds {
    size_t count;          /* slots */
    unsigned corner_count; /* of each: 3 for triangles, or 1 for points */
    bool stuck;            /* the last round split nothing, so this one left the keys alone */
    uint32_t run_count;
    pal_buffer runs, boxes;
} pal_crowds;

/* Gives each run of equal keys a curve of its own. The new keys have 32 bits, and need sorting.
 * `corners` has the numbers of each slot's vertices. Waits. */
palpa_status pal_rekey_crowds(palpa_context *context, pal_crowds *crowds, pal_scratch *scratch,
                              pal_buffer keys, pal_buffer vertices, pal_buffer corners);

void pal_release_crowds(palpa_context *context, pal_crowds *crowds);

#endif
