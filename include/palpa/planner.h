/* Paths for robots and rigid parts. Waypoints are coordinates, as in palpa/robot.h. The motion from
 * each to the next is that of palpa/robot_sweep.h, and is free along its whole length. A rigid part
 * is a robot of one link, on a floating joint. */
#ifndef PALPA_PLANNER_H
#define PALPA_PLANNER_H

#include "palpa/path.h"
#include "palpa/robot_sweep.h"

/* A robot among obstacles, and the roadmap that its queries have grown. */
typedef struct palpa_planner palpa_planner;

typedef struct palpa_planner_def {
    size_t size;
    palpa_sweeper_def scene; /* the robot, obstacles, held objects, allowed pairs and clearances */
    /* m: the box that a floating root's origin keeps to. If it is all 0, the default, it holds the
     * obstacles, the start and the goal, with room to go round. */
    double min[3], max[3];
    const char *const *object_names; /* NULL; or one for each, by which reasons call them. Copied */
} palpa_planner_def;

PALPA_API palpa_planner_def palpa_default_planner_def(void);

/* Compiles the kernels, and waits. On failure *planner is NULL. */
PALPA_API palpa_status palpa_create_planner(palpa_context *context, const palpa_planner_def *def,
                                            palpa_planner **planner);

/* Accepts NULL. */
PALPA_API void palpa_destroy_planner(palpa_planner *planner);

typedef enum palpa_plan_method {
    PALPA_TREES,  /* one from each end; keeps nothing */
    PALPA_ROADMAP /* is kept for later queries, whose paths then depend on the earlier ones */
} palpa_plan_method;

typedef struct palpa_plan_def {
    size_t size;
    palpa_search search; /* default: seed 0, and 10 s */
    const double *start;
    const double *goal; /* coordinates; or NULL, to put `link` at `pose` */
    uint32_t link;
    palpa_pose pose;   /* in the robot's frame */
    bool turns_freely; /* only the pose's position counts */
    palpa_plan_method method;
    bool slides;   /* an edge that hits goes on along the contact; default true */
    bool shortens; /* default true */
} palpa_plan_def;

PALPA_API palpa_plan_def palpa_default_plan_def(void);

/* Free the path with palpa_free_path(). On failure it is empty. Its length is the sum of the
 * Euclidean distances between coordinates, with an angle for each quaternion. */
PALPA_API palpa_status palpa_plan_path(palpa_planner *planner, const palpa_plan_def *def,
                                       palpa_path *path);

#endif
