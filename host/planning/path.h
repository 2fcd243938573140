/* Filling in a planner's answer. */
#ifndef PAL_PLANNING_PATH_H
#define PAL_PLANNING_PATH_H

#include "palpa/path.h"

/* Copies `width` numbers to its end. */
palpa_status pal_add_waypoint(palpa_path *path, const double *waypoint, palpa_error *error);

/* Drops the waypoints, and says why there is no path. The arguments may include the old reason. */
__attribute__((format(printf, 3, 4))) void pal_give_up(palpa_path *path, palpa_plan_outcome outcome,
                                                       const char *format, ...);

#endif
