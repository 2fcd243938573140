/* Coordinates that put a link at a pose, by damped least squares within the limits. */
#ifndef PAL_PLANNING_REACH_H
#define PAL_PLANNING_REACH_H

#include "palpa/planner.h"
#include "planning/space.h"

typedef struct pal_miss {
    double distance, angle;
} pal_miss;

typedef struct pal_reacher {
    const pal_space *space;
    const palpa_plan_def *def;
    double *jacobian, *speeds, *trial;
    pal_miss least; /* of all attempts so far */
    double least_size;
} pal_reacher;

/* For the def's link and pose. Returns whether there was memory. Either way it must be freed. */
bool pal_make_reacher(const pal_space *space, const palpa_plan_def *def, pal_reacher *reacher);
void pal_free_reacher(pal_reacher *reacher);

/* Puts the joints that do not move the link back where they start. */
void pal_rest_idle_joints(pal_reacher *reacher, double *q);

/* From the guess in q. Returns whether it got there. */
bool pal_reach_pose(pal_reacher *reacher, double *q);

#endif
