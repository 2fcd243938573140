/* How the stiffness matrix lies in device memory. host/dynamics/elements/matrix.h defines it. */
#ifndef PAL_DYNAMICS_MATRIX_LAYOUT_H
#define PAL_DYNAMICS_MATRIX_LAYOUT_H

#include "dynamics/layout.h"

/* One for each vertex_slice. */
typedef struct matrix_slice {
    uint first_row, row_count; /* of neighbour_row, and of block_row */
} matrix_slice;

/* One neighbour for each vertex of a slice, by its slot. Padding is the vertex itself. */
typedef struct neighbour_row {
    uint slot[SLICE];
} neighbour_row;

/* Their blocks, by column and then row. Padding has zeros. */
typedef struct block_row {
    float column[3][3][SLICE];
} block_row;

/* The rest is for assembly. Each element writes a block for each two of its corners, in the order
 * 01 02 03 12 13 23, as three float4 columns. The block's rows belong to the lower slot. */
enum {
    ELEMENT_QUADS = 18
};

/* One for each neighbour_row. */
typedef struct term_list {
    uint first, count; /* of term_row */
} term_list;

/* Where one of the elements' blocks begins that each of a row's blocks sums. Padding names zeros.
 */
typedef struct term_row {
    uint quad[SLICE];
} term_row;

#endif
