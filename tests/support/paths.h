/* A proof that a robot's path is free, which shares no search with the planner or the sweeper.
 *
 * Two parts are apart for a span of time if their gap in its middle is more than they can close in
 * half of it. Where it is not, the span is halved. The time taken grows as length over gap. */
#ifndef TESTS_PATHS_H
#define TESTS_PATHS_H

#include "palpa/planner.h"
#include "support/support.h"

typedef struct path_judge path_judge;

/* `meshes` has the surface of each of the scene's objects. `allowed` must be packed uint32. Only
 * the robot is borrowed. */
path_judge *open_judge(const palpa_sweeper_def *scene, const palpa_mesh *meshes);
void close_judge(path_judge *judge);

/* NULL if the waypoints are within the joints' limits, and the motions between them keep all but
 * a thousandth of the clearances. Otherwise what is wrong, valid until the next call. */
const char *fault_of_path(path_judge *judge, const double *waypoints, size_t count);

/* It was found, has no such fault, and starts and ends where the def asks. */
void assert_path_is_sound(path_judge *judge, const palpa_plan_def *def, const palpa_path *path);

#endif
