/* What a body and its world keep of their elements. */
#ifndef PAL_DYNAMICS_RECORDS_H
#define PAL_DYNAMICS_RECORDS_H

#include "geometry/vector.h"
#include "runtime/buffer.h"

/* Elements of one kind. `first` counts within the body, and begins a slice. */
typedef struct pal_run {
    uint32_t kind, first, count;
} pal_run;

typedef struct pal_elements {
    double young, poisson;
    double sheet, bending; /* of cloth: its thickness (m), and its stiffness (N m) or else -1 */
    /* For each tet or triangle, in the caller's order, or NULL. Moduli and densities follow the
     * body's own, in proportion to what that was when they were given. */
    double *youngs, *poissons, *densities;
    double given_young, given_density;

    pal_run runs[2]; /* tets; or triangles and hinges */
    /* The caller's tet or triangle for each element. Hinges' second triangles follow. */
    uint32_t *sources;
    /* Its part of the shared arrays, padding included. */
    uint32_t first, count, first_cluster, cluster_count, first_preload;

    bool was_set, is_tangled; /* see dynamics/elements/tangles.h */
    bool is_preloaded;
    dvec *supports; /* for each slot, the way in which it is held up; NULL until preloaded */
} pal_elements;

/* dynamics/elements/matrix.h describes it. */
typedef struct pal_matrix {
    bool is_built; /* for the bodies that there are */
    size_t row_count;
    pal_buffer slices;     /* matrix_slice */
    pal_buffer neighbours; /* neighbour_row */
    pal_buffer blocks;     /* block_row */
    pal_buffer lists, rows, terms;
} pal_matrix;

#endif
