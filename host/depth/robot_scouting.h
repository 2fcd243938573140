/* Where a search for a robot's depth looks: from nothing, or from the basins of the last one. */
#ifndef PAL_DEPTH_ROBOT_SCOUTING_H
#define PAL_DEPTH_ROBOT_SCOUTING_H

#include "depth/robot_seekers.h"

typedef struct pal_robot_search {
    pal_seekers *seekers;
    const bool *is_held; /* for each limb: whether the obstacle holds it, as it is given */
    uint64_t key;        /* of the next random number */
} pal_robot_search;

/* Either may leave no answer. */
palpa_status pal_search_robot_cold(pal_robot_search *search);
palpa_status pal_search_robot_on(pal_robot_search *search);

#endif
