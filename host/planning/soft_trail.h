/* The shapes that a soft robot has taken so far. Each is added only once the straight move to it is
 * proven: no contact, no tet near inversion, and the volume within its bound. */
#ifndef PAL_PLANNING_SOFT_TRAIL_H
#define PAL_PLANNING_SOFT_TRAIL_H

#include "palpa/collider.h"
#include "palpa/soft_plan.h"
#include "planning/soft_robot.h"
#include "planning/watch.h"

typedef struct pal_soft_trail {
    palpa_context *context;
    const pal_soft_robot *robot;
    pal_watch watch;
    double volume_change;
    palpa_mesh walls; /* in the robot's units */
    palpa_hierarchy *wall_tree, *robot_tree;
    palpa_collider *collider;
    bool watches_self;
    palpa_path shapes; /* to go back, lower the count */
} pal_soft_trail;

/* What the calls below return when the time is up. It never reaches a caller of the library. */
#define PAL_TIME_IS_UP PALPA_TOO_MANY

/* Its one shape is the robot's start. Free the trail even on failure. */
palpa_status pal_start_soft_trail(palpa_context *context, const palpa_soft_plan_def *def,
                                  const pal_soft_robot *robot, pal_soft_trail *trail);
void pal_free_soft_trail(pal_soft_trail *trail);

static inline const double *pal_last_shape(const pal_soft_trail *trail)
{
    return trail->shapes.waypoints + (trail->shapes.count - 1) * trail->shapes.width;
}

/* Whether a shape touches a wall, or holds a piece of one. */
palpa_status pal_is_shape_blocked(pal_soft_trail *trail, const double *shape, bool *blocked);

/* When a straight move first meets a wall, from 0 to 1; or INFINITY. */
palpa_status pal_time_to_walls(pal_soft_trail *trail, const double *from, const double *to,
                               double *time);

/* Adds the shape if the move to it is proven. */
palpa_status pal_try_shape(pal_soft_trail *trail, const double *shape, bool *added);

/* Drops the shapes that proven moves can skip. The trail is whole even on failure. */
palpa_status pal_shorten_soft_trail(pal_soft_trail *trail);

#endif
