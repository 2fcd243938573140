/* A small space of displacements that holds a matrix's response to loads on a few nodes.
 *
 * It has every displacement of a patch round those nodes, and a bundle of shapes of the whole: the
 * responses to a load along each axis on each of five groups of the nodes. Within the patch each
 * shape is made to bear no force, so the two parts' compliances just add. Their sum is the exact
 * compliance of the matrix in that space, and so never more than the true one. */
#ifndef PAL_HAPTICS_SHAPES_H
#define PAL_HAPTICS_SHAPES_H

#include "haptics/cholesky.h"

#define PAL_GROUPS (PAL_BUNDLE / 3)

/* Zeroed, it is empty. */
typedef struct pal_shapes {
    const pal_sparse *matrix;
    pal_subset all, patch, rim; /* the rim is the patch and its neighbours */
    uint8_t *roles;             /* of each node: 1 + its group if it bears a load, and more */
    pal_cholesky near, whole;   /* the second may be of an earlier matrix */
    bool has_whole, has_patch, is_aimed;
    bool is_unstable; /* whether the matrix has proved indefinite; nothing else then holds */
    double debt;      /* solves that a new factor of the whole would have spared */
    size_t wholes;    /* factors of the whole so far */
    unsigned age;     /* matrices since the shapes were improved */

    pal_entries *shapes, *forces, *loads, *way, *push, *spare; /* bundles; `forces` hold `shapes` */
    double root[PAL_BUNDLE][PAL_BUNDLE]; /* L of the shapes' stiffness, as in pal_cholesky */
    pal_room room, columns;
} pal_shapes;

/* All return false if memory ran out, and the shapes must then be started again. */

/* For a matrix with new nodes. */
bool pal_start_shapes(pal_shapes *shapes, const pal_sparse *matrix, pal_subset all);

/* Factorises the whole matrix now, if that will be needed. */
bool pal_prepare_shapes(pal_shapes *shapes);

/* Whether all those nodes are well within the patch. */
bool pal_shapes_cover(const pal_shapes *shapes, pal_subset nodes);

/* After the matrix has changed, or for nodes that are not covered. */
bool pal_fit_shapes(pal_shapes *shapes, pal_subset nodes);

/* Only finds whether another matrix is unstable in their space. They must be fitted again. */
bool pal_try_shapes(pal_shapes *shapes);

/* The block of the inverse for covered nodes, with 3 nodes.count rows and columns. */
bool pal_shapes_compliance(pal_shapes *shapes, pal_subset nodes, double *compliance);

void pal_free_shapes(pal_shapes *shapes);

#endif
