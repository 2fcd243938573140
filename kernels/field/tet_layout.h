/* What the host and the device share of a field that tets carry. Its tets lie in bunches of
 * PAL_WIDTH neighbours, and the last bunch is filled up with copies of the last tet. */
#ifndef PAL_FIELD_TET_LAYOUT_H
#define PAL_FIELD_TET_LAYOUT_H

#include "collision/depth_layout.h"

/* In place of a vertex, a triangle or a tet. */
#define PAL_NOTHING 0xffffffffU

/* The contact of a point that a tet holds. */
typedef struct pal_held {
    uint point;
    pal_depth depth;  /* against a triangle, or against a tet and its first three corners */
    uint last_vertex; /* the tet's fourth, or PAL_NOTHING for a triangle */
    float last_weight;
} pal_held;

#endif
