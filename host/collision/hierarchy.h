/* What the rest of the library may ask of a hierarchy, beyond palpa/hierarchy.h. */
#ifndef PAL_COLLISION_HIERARCHY_H
#define PAL_COLLISION_HIERARCHY_H

#include "collision/layout.h"
#include "collision/separation.h"
#include "palpa/hierarchy.h"
#include "parallel/parallel.h"

/* What inside.c keeps between queries. Zeroed is empty. */
typedef struct pal_solid {
    /* The place_stamp for which each part is known to hold. */
    uint64_t rim_stamp, stretches_stamp, moments_stamp;
    uint64_t made_stamp;                  /* new each time that the rim is found */
    pal_buffer loops, stretches, repeats; /* as in rim.h */
    size_t rim_length, stretch_count;
    bool has_repeats;
    uint32_t *twins;    /* the vertex that stands for each, or NULL if each stands for itself */
    pal_buffer moments; /* a pal_moments for each node */
} pal_solid;

/* How the triangles connect, once a query has needed to know. */
typedef struct pal_welds {
    bool known;
    pal_buffer rest;                /* until then, the first vertices, if they have been replaced */
    double *precise_rest;           /* or on the host, if they had to be rounded */
    pal_buffer first_twins;         /* for each vertex, the first that was at the same place */
    pal_buffer tags;                /* a byte for each triangle: see kernels/collision/pass.h */
    uint32_t *twins;                /* the first twins on the host; NULL if each is its own */
    pal_buffer rings, ring_lengths; /* as check_fans() takes them; only for tests against itself */
    bool colours_known;
    pal_buffer colours; /* a uint for each triangle, in the caller's order: see palpa/chromatic.h */
    uint32_t colour_count;
} pal_welds;

typedef struct pal_subdivision pal_subdivision;

/* Only host/collision changes it. kernels/collision/layout.h says how the tree is laid out. */
struct palpa_hierarchy {
    palpa_context *context;
    palpa_hierarchy_info info;
    pal_buffer vertices;  /* x, y, z each, and one spare float */
    pal_buffer triangles; /* three vertices each, in the caller's order; zeros pad them to 16 */
    pal_tree_shape shape;
    pal_buffer nodes, corners, names;
    double built_looseness; /* of the leaves, right after the latest build */
    pal_buffer word;        /* for a kernel to report in */
    pal_buffer keys, box;   /* these and the scratch serve builds */
    pal_scratch scratch;
    pal_welds welds;
    bool has_shape;               /* before the latest vertices, it was once more than a point */
    bool rounded;                 /* the vertices lost digits on their way to float32 */
    uint64_t order_stamp;         /* new with each build */
    uint64_t refined_stamp;       /* that of the order, if pal_refine_tree() made it */
    size_t searches;              /* for pairs, so far */
    uint64_t place_stamp;         /* new with each build or refit */
    pal_buffer oriented;          /* see pal_orient_boxes() */
    uint64_t oriented_stamp;      /* the place_stamp for which those hold */
    uint64_t oriented_order;      /* and the order_stamp */
    pal_subdivision *subdivision; /* NULL unless palpa_create_levels() made it */
    uint32_t finest; /* its slots then go in runs of 4^finest, one for each given triangle */
    pal_solid solid;
    pal_separation_memory separation;
};

/* The arguments "sbbbb", from which a kernel makes the `tree` of kernels/collision/tree.h. */
#define PAL_TREE(tree)                                                                             \
    PAL_STRUCT((tree)->shape), PAL_BUFFER((tree)->nodes), PAL_BUFFER((tree)->corners),             \
        PAL_BUFFER((tree)->names), PAL_BUFFER((tree)->vertices)

extern const pal_kernel *const pal_collision_kernels[], *const pal_stage_kernels[],
                                                            *const pal_level_kernels[];

#endif
