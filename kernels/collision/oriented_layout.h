/* A second box for each child of a tree's node, turned to fit what the child holds. A piece of
 * surface has a thin one, which is what rules it out for something that is far away. */
#ifndef PAL_COLLISION_ORIENTED_LAYOUT_H
#define PAL_COLLISION_ORIENTED_LAYOUT_H

#include "collision/layout.h"

/* The first of the rows that hold each vector. The box is where |axis . (x - center)| <= half for
 * all three axes. A missing child's halves are minus infinity. */
enum {
    PAL_CENTER_ROW = 0,
    PAL_AXIS_ROW = 3, /* three vectors; the last is across the surface */
    PAL_HALF_ROW = 12,
    PAL_ORIENTED_ROWS = 15
};

/* Numbered as the tree's nodes are. */
typedef struct pal_oriented_node {
    float rows[PAL_ORIENTED_ROWS][PAL_WIDTH];
    uint names[PAL_WIDTH]; /* the lowest number of a child's triangles; all ones if it is missing */
} pal_oriented_node;

#endif
