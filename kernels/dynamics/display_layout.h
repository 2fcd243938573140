/* How a display mesh lies in device memory. */
#ifndef PAL_DYNAMICS_DISPLAY_LAYOUT_H
#define PAL_DYNAMICS_DISPLAY_LAYOUT_H

#include "common/portable.h"

typedef struct display_vertex {
    uint corners[4];  /* of its tet: state addresses, counted from the body's first */
    float weights[3]; /* of the last three */
    float rest[3];    /* in the body's frame and unit */
} display_vertex;

#endif
