/* Patches: the coarse triangles that the low nodes of a subdivided mesh's tree stand for.
 *
 * Its slots follow the subdivision, so a leaf is a triangle bisected 3 times, its parent one
 * bisected 6 times, and so on. The fine surface over a patch is the flat triangle plus a deviation,
 * which is 0 at the corners. A step on it is measured by the most that a corner's weight changes.
 */
#ifndef PAL_COLLISION_PATCH_LAYOUT_H
#define PAL_COLLISION_PATCH_LAYOUT_H

#include "common/portable.h"

#define PAL_NO_PATCH 0xffffffffU

/* Rows of four floats. */
enum {
    PAL_PATCH_FROM = 0,   /* the corners at the start */
    PAL_PATCH_TO = 3,     /* and at the end */
    PAL_PATCH_NORMAL = 6, /* of length 1 or 0; then 1 over the least step between fine features */
    /* The most deviation, along the normal and across it; and the most for each unit of step. */
    PAL_PATCH_BOUNDS = 7,
    PAL_PATCH_CORNERS = 8, /* their vertices, as uints, and the last again */
    PAL_PATCH_ROWS = 9
};

/* The vertices of three bisections: the corners a, b and c; the middles m of bc, p of ab and q of
 * ca; and the middles of am, bm and cm. */
enum {
    PAL_PATCH_VERTICES = 9
};

/* Triangles of one size, each of 2^bisections slots. */
typedef struct pal_tier {
    uint bisections;
    uint places[PAL_PATCH_VERTICES]; /* in the tree's corners, from those of the first slot */
    uint first_vertex;
    uint first, first_below; /* patches: its own, and those of the tier below or PAL_NO_PATCH */
    uint moves;
} pal_tier;

#endif
