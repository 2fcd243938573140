/* What the host and the device share of a search through a spherical hash. */
#ifndef PAL_DYNAMICS_HASHED_LAYOUT_H
#define PAL_DYNAMICS_HASHED_LAYOUT_H

#include "collision/bins_layout.h"

/* As in a couple_search, but `within` has room for rounding. */
typedef struct rigid_reach {
    float turn[9], offset[3], per_metre, within;
    uint first_face;
} rigid_reach;

typedef struct hashed_search {
    rigid_reach reach;
    pal_bin_frame bins;
} hashed_search;

#endif
