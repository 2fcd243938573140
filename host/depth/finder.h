/* What a depth finder holds. */
#ifndef PAL_DEPTH_FINDER_H
#define PAL_DEPTH_FINDER_H

#include "depth/basins.h"
#include "palpa/depth.h"

struct palpa_depth_finder {
    palpa_context *context;
    pal_rigid_pair pair;
    pal_probes probes;
    pal_basins searches[2]; /* for each kind */
    size_t tracked_kinds;   /* how many of those belong to the pair's given attitude */
    uint64_t turn;          /* queries since a cold one */

    bool has_answer; /* and if so: */
    palpa_pose first_pose;
    pal_offset freeing;
    double depth;
};

#endif
