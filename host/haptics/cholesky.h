/* L L' of a sparse matrix, by dense fronts. It is found in doubles, and kept and used in floats. */
#ifndef PAL_HAPTICS_CHOLESKY_H
#define PAL_HAPTICS_CHOLESKY_H

#include "haptics/dissection.h"

/* Zeroed, it is empty. */
typedef struct pal_cholesky {
    pal_dissection plan;
    double solves;   /* that would cost as much as finding it did */
    size_t failures; /* directions that had no stiffness left */
    pal_room tiles, work, places, stack;
} pal_cholesky;

/* Of the matrix with all other nodes fixed. A direction that has no stiffness left is fixed too.
 * Returns false if memory ran out. */
bool pal_factorise(const pal_sparse *matrix, pal_subset nodes, pal_cholesky *factor);

/* In place, and on the factor's nodes alone: by the inverse of L, and by that of L L'. */
void pal_solve_half(const pal_cholesky *factor, pal_entries *bundle);
void pal_solve_bundle(const pal_cholesky *factor, pal_entries *bundle);

void pal_free_cholesky(pal_cholesky *factor);

#endif
