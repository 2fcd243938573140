/* What the host and the device share of a search through a spherical hash. */
#ifndef PAL_DYNAMICS_HASHED_LAYOUT_H
#define PAL_DYNAMICS_HASHED_LAYOUT_H

#include "collision/bins_layout.h"

typedef struct rigid_reach {
    float apart[3]; /* from the soft body's frame to the rigid one's */
    float within;   /* the soft body's widest ball and its reach, with room for rounding */
    uint first_face;
} rigid_reach;

typedef struct hashed_search {
    rigid_reach reach;
    pal_bin_frame bins;
} hashed_search;

#endif
