/* The least joint motion that frees a robot from an obstacle.
 *
 * A link's share of a motion is its mean squared displacement over its volume, or over its area if
 * it is open. The depth is the root of the sum over all links that have a surface.
 *
 * The answer is within the joints' limits. There no link touches the obstacle, by the exact
 * intersection query, and neither is inside the other. Nor do two links touch that were apart. It
 * is the least of many local minima, and so an upper bound on the true depth. */
#ifndef PALPA_ROBOT_DEPTH_H
#define PALPA_ROBOT_DEPTH_H

#include "palpa/hierarchy.h"
#include "palpa/robot.h"

#define PALPA_MAX_DEPTH_SPEEDS 256 /* of a robot: one for each hinge, three for a ball joint */
#define PALPA_MAX_DEPTH_LINKS 1024 /* that have a surface */

/* For one robot and one obstacle. It keeps its last answers, and starts from them. */
typedef struct palpa_robot_depth_finder palpa_robot_depth_finder;

typedef struct palpa_robot_depth_def {
    size_t size;
    const palpa_robot *robot;
    palpa_hierarchy *obstacle;
    /* Lets links that no joint moves touch the obstacle, as a base does its table. */
    bool ignores_fixed_links;
} palpa_robot_depth_def;

PALPA_API palpa_robot_depth_def palpa_default_robot_depth_def(void);

/* Borrows the robot and the obstacle, which must outlive it, and leaves its messages in the
 * obstacle's context. Compiles the kernel and prepares the meshes, which a query does again after a
 * refit. On failure *finder is NULL. */
PALPA_API palpa_status palpa_create_robot_depth_finder(const palpa_robot_depth_def *def,
                                                       palpa_robot_depth_finder **finder);

/* Accepts NULL. */
PALPA_API void palpa_destroy_robot_depth_finder(palpa_robot_depth_finder *finder);

/* Makes the next query a cold one, whose answer depends on no earlier one. */
PALPA_API void palpa_reset_robot_depth_finder(palpa_robot_depth_finder *finder);

typedef struct palpa_robot_depth {
    /* Of the motion to the freed coordinates, which keep a clearance of about 1e-5 of the scene's
     * size. It is 0 if the robot is free, and INFINITY if it is stuck. */
    double depth;
    uint32_t stuck_link; /* that no motion was found to free, or PALPA_NO_LINK */
    bool is_fixed;       /* no joint moves that link, so there is no such motion */
    bool was_tracked;    /* the search went on from the last answer */
} palpa_robot_depth;

/* `pose` places the obstacle in the robot's frame, and may be NULL. `freed` gets coordinates like
 * q, and may be q. They are q's own if the robot is free or stuck. A joint that q has beyond a
 * limit goes no farther beyond it. A query goes on from the last one unless something has jumped
 * since, by a fifth of a link's radius. Waits. */
PALPA_API palpa_status palpa_find_robot_depth(palpa_robot_depth_finder *finder, const double *q,
                                              const palpa_pose *pose, double *freed,
                                              palpa_robot_depth *found);

#endif
