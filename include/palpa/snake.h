/* Paths for snakes and cables: long chains that are led by the head. */
#ifndef PALPA_SNAKE_H
#define PALPA_SNAKE_H

#include "palpa/guide.h"
#include "palpa/robot.h"

typedef struct palpa_snake_def {
    size_t size;
    palpa_search search;      /* default 60 s. Paths do not depend on the seed */
    const palpa_robot *robot; /* a chain with a floating root; its last link is the head */
    const double *start;      /* coordinates; the robot's frame is the world */
    palpa_walls walls;
    double min[3], max[3]; /* as for a guide */
    bool stays_inside;
    double goal[3]; /* of the head's tip */
    size_t active;  /* joints, as in palpa/linkage.h; the default, 0, is all */
} palpa_snake_def;

PALPA_API palpa_snake_def palpa_default_snake_def(void);

/* Waypoints are coordinates, and the motions between them are as in palpa/planner.h. The length is
 * that of the lines between the tip's places at the waypoints, in m. Free the path with
 * palpa_free_path(). On failure it is empty. */
PALPA_API palpa_status palpa_plan_snake(palpa_context *context, const palpa_snake_def *def,
                                        palpa_path *path);

#endif
