/* An order of elimination for a sparse matrix, by nested dissection: a plane splits the nodes, and
 * those that keep its two sides apart come last. */
#ifndef PAL_HAPTICS_DISSECTION_H
#define PAL_HAPTICS_DISSECTION_H

#include "haptics/sparse.h"

/* Nodes that are eliminated together, and their border: the later ones that they then join. */
typedef struct pal_front {
    uint32_t first, count; /* of the order */
    uint32_t children[2];  /* earlier fronts, or both PAL_NO_NODE */
    size_t first_border;   /* of the borders */
    uint32_t border_count;
    size_t first_tile; /* of a factor */
} pal_front;

/* Zeroed, it is empty. */
typedef struct pal_dissection {
    pal_subset order;
    uint32_t *ranks; /* each node's place in that, or PAL_NO_NODE */
    pal_front *fronts;
    uint32_t front_count;
    uint32_t *borders; /* ranks, rising within each */
    size_t border_count, border_room;
    pal_room room;
} pal_dissection;

/* Of those nodes alone, which must be at least one. Returns false if memory ran out. */
bool pal_dissect(const pal_sparse *matrix, pal_subset nodes, pal_dissection *dissection);

void pal_free_dissection(pal_dissection *dissection);

#endif
