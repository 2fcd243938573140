/* A device's own copy of a trajectory. */
#ifndef PAL_HAPTICS_TRAJECTORY_H
#define PAL_HAPTICS_TRAJECTORY_H

#include "palpa/hand.h"

/* Checks the rows, of which there may be none. Free the copy with pal_free_trajectory(). */
palpa_status pal_copy_trajectory(palpa_trajectory from, bool may_lose_readings,
                                 palpa_trajectory *copy, palpa_error *error);

void pal_free_trajectory(palpa_trajectory trajectory);

/* Returns false where the reading is lost. There must be a row. */
bool pal_follow_trajectory(palpa_trajectory trajectory, double time, palpa_handle *handle);

#endif
