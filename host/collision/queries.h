/* Running a kernel over the caller's arrays, in batches, with one element for each query. */
#ifndef PAL_COLLISION_QUERIES_H
#define PAL_COLLISION_QUERIES_H

#include "collision/internal.h"

enum {
    PAL_MAX_COLUMNS = 5,
    PAL_MAX_EXTRAS = 10
};

/* One array of a query, with an item for each element. */
typedef struct pal_column {
    const char *name;
    palpa_array array;
    size_t width;
    enum {
        PAL_INPUT,
        PAL_REALS,
        PAL_INDICES,
        PAL_UPDATED /* reals that the kernel reads and then writes */
    } kind;
    pal_view view;
} pal_column;

/* Its kernel takes the tree, unless it goes without, a view of each column, the order and the guard
 * if it takes them, and the extras. */
typedef struct pal_query {
    const pal_kernel *kernel;
    size_t column_count;
    pal_column columns[PAL_MAX_COLUMNS];
    bool without_tree;
    bool takes_order; /* "ub": whether the points of the first column were sorted, and how */
    bool in_order;    /* they are near their neighbours as they are, and need no sort */
    bool takes_guard; /* "b": a uint to set if has_turns_left() fails, which fails the query */
    pal_argument extras[PAL_MAX_EXTRAS];
    pal_buffer keys, order;
    pal_scratch scratch;
} pal_query;

/* Checks the views, and that each has as many items as the first, or is an output left out. */
palpa_status pal_check_columns(palpa_context *context, const pal_query *q);

/* Waits if any array is on the host. */
palpa_status pal_run_query(palpa_hierarchy *tree, pal_query *q);

#endif
