/* Symmetric matrices of 3 x 3 blocks on the host, and bundles of vectors to go with them. */
#ifndef PAL_HAPTICS_SPARSE_H
#define PAL_HAPTICS_SPARSE_H

#include "geometry/vector.h"
#include "runtime/error.h"
#include "runtime/wide.h"

#define PAL_BUNDLE 16
#define PAL_NO_NODE UINT32_MAX

/* One entry of each of PAL_BUNDLE vectors. A bundle has three for each node. */
typedef float pal_entries __attribute__((vector_size(PAL_BUNDLE * sizeof(float))));

/* A block off the diagonal, by column and then row. A row may have several for one node. */
typedef struct pal_block {
    float at[3][3];
    uint32_t node;
} pal_block;

/* The diagonal is kept as the sum of its whole row, so that a stiff body's mass is not lost:
 *
 *     (A p)_i = sum_i p_i + the sum over its blocks of A_ij (p_j - p_i) */
typedef struct pal_sparse_row {
    double sum[3][3];
    uint32_t first, held, end; /* of blocks: from `held` on, those of ties and contacts */
    float give;                /* about 1 over its diagonal, as its own body has it */
    dvec place;                /* m: where the node is */
} pal_sparse_row;

typedef struct pal_sparse {
    uint32_t count;
    bool may_be_indefinite; /* or else only rounding makes it seem so */
    pal_sparse_row *rows;
    pal_block *blocks;
} pal_sparse;

/* Some of a matrix's nodes. */
typedef struct pal_subset {
    uint32_t *nodes, count;
} pal_subset;

/* Memory that is used again and again. Zeroed, it is empty. Free its bytes. */
typedef struct pal_room {
    void *bytes;
    size_t size;
} pal_room;

/* Returns at least `size` bytes, aligned for a bundle, or NULL. What they held is lost if they have
 * to grow. */
void *pal_room_for(pal_room *room, size_t size);

/* The block on the diagonal. */
void pal_diagonal_of(const pal_sparse *matrix, uint32_t node, double block[3][3]);

/* Those rows of the product. */
void pal_multiply_bundle(const pal_sparse *matrix, pal_subset rows, const pal_entries *given,
                         pal_entries *product);

/* The dot product of each vector of a with each of b, over so many entries. */
void pal_cross_bundles(const pal_entries *a, const pal_entries *b, size_t count,
                       double dots[PAL_BUNDLE][PAL_BUNDLE]);

/* The same of each vector of a with its own of b alone. */
void pal_dot_bundles(const pal_entries *a, const pal_entries *b, size_t count,
                     double dots[PAL_BUNDLE]);

/* a = keep a + add b, with factors for each vector. */
void pal_mix_bundles(pal_entries *a, const pal_entries *keep, const pal_entries *b,
                     const pal_entries *add, size_t count);

#endif
