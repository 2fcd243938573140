/* How a tree lies in memory, for the host and the device.
 *
 * Triangles fill slots in the order of a space-filling curve. Each 8 slots are a leaf, and each 8
 * leaves or nodes have a parent. So the shape follows from the count alone: node n has the
 * children 8 n + 1 to 8 n + 8, there are no pointers, and no input can make the tree deep. */
#ifndef PAL_COLLISION_LAYOUT_H
#define PAL_COLLISION_LAYOUT_H

#include "common/portable.h"

enum {
    PAL_WIDTH = 8,          /* children of a node, and slots of a leaf */
    PAL_MAX_LEVELS = 8,     /* of nodes, for PALPA_MAX_TRIANGLES */
    PAL_LEVELS_AT_ONCE = 4, /* that one launch refits */
    PAL_CURVE_LEVELS = 10,  /* at most; each halves the cells along every axis */
    PAL_POINT_LEVELS = 8,   /* of the curve that puts query points in order */
    PAL_CROWD = 64          /* more triangles than this in one cell of the curve get a finer one */
};

/* The boxes of a node's children. A missing child's is from infinity to its negative. */
typedef struct pal_node {
    float min[3][PAL_WIDTH], max[3][PAL_WIDTH];
    float looseness[PAL_WIDTH]; /* summed over the child's leaves: see fit.cl */
} pal_node;

typedef struct pal_tree_shape {
    uint first_leaf; /* its number as a child; lower numbers are nodes */
    uint count;      /* triangles; the last leaf is filled up with copies of the last */
} pal_tree_shape;

/* Takes x to the first three numbers of each row of four times x, plus the fourth. */
typedef struct pal_placement {
    float rows[12]; /* flat, since rusticl miscounts an argument with arrays of arrays */
} pal_placement;

#endif
