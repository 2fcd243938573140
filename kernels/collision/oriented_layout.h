/* A second box for each child of a tree's node, turned to fit what the child holds. A piece of
 * surface has a thin one, which is what rules it out for a point that is far away. */
#ifndef PAL_COLLISION_ORIENTED_LAYOUT_H
#define PAL_COLLISION_ORIENTED_LAYOUT_H

#include "collision/layout.h"

/* The first of the rows that hold each vector. The box is where low <= axis . (x - origin) <= high
 * for all three axes. A missing child's is from infinity to its negative. */
enum {
    PAL_ORIGIN_ROW = 0,
    PAL_AXIS_ROW = 3, /* three vectors */
    PAL_LOW_ROW = 12,
    PAL_HIGH_ROW = 15,
    PAL_ORIENTED_ROWS = 18
};

/* Numbered as the tree's nodes are. */
typedef struct pal_oriented_node {
    float rows[PAL_ORIENTED_ROWS][PAL_WIDTH];
} pal_oriented_node;

#endif
