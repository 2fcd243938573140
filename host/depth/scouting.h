/* Where a search for depth looks: from nothing, or from the basins of the last one. */
#ifndef PAL_DEPTH_SCOUTING_H
#define PAL_DEPTH_SCOUTING_H

#include "depth/basins.h"

/* Each leaves at least one answer. `shifts` is NULL when `all` is translational, and is otherwise a
 * translational search that has been done. */
palpa_status pal_search_cold(pal_basins *all, pal_basins *shifts);

/* Of the pair's given attitude, since the last search. */
typedef struct pal_last_move {
    pal_attitude from;
    double length; /* the most that a point of the smaller mesh has moved against the other */
    double share;  /* of the length that calls for a cold search */
} pal_last_move;

/* `turn` counts the searches, whose scouts go different ways. */
palpa_status pal_search_on(pal_basins *all, pal_basins *shifts, pal_last_move move, uint64_t turn);

#endif
