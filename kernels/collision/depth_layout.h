/* What the device finds for a point that is inside a solid. */
#ifndef PAL_COLLISION_DEPTH_LAYOUT_H
#define PAL_COLLISION_DEPTH_LAYOUT_H

#include "common/portable.h"

#define PAL_NO_DEPTH 0xffffffffU

/* The fields are those of a palpa_contact. */
typedef struct pal_depth {
    uint triangle; /* PAL_NO_DEPTH if the search gave up */
    uint vertices[3];
    float weights[3], points[6], normal[3], gap;
} pal_depth;

#endif
