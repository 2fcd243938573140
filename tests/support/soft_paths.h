/* Scenes for soft robots, and a proof of their paths that shares nothing with the planner. */
#ifndef TESTS_SOFT_PATHS_H
#define TESTS_SOFT_PATHS_H

#include "palpa/course.h"
#include "palpa/soft_plan.h"
#include "support/worlds.h"

/* It owns its meshes. `def` sees them once the scene has been planned. */
typedef struct soft_scene {
    palpa_mesh robot, walls;
    palpa_soft_plan_def def;
} soft_scene;

/* With no time limit, so that no verdict depends on the machine. */
soft_scene soft_scene_of(palpa_mesh robot, palpa_mesh walls, dvec start, dvec goal);
void free_soft_scene(soft_scene *scene);

palpa_mesh solid_ball(double radius, uint32_t cells);
palpa_mesh solid_rod(double radius, double length, uint32_t around, uint32_t along); /* along x */

/* A rectangular hole. */
typedef struct window {
    double y, width, height;
} window;

/* A wall of plain boxes round x = 0, from -half to half in y and z, with holes at z = 0 that rise
 * in y. Sets the scene's bounds to leave no way round. */
void add_wall_with_windows(soft_scene *scene, double thickness, double half, const window *holes,
                           size_t count);

/* With the course's goal and bounds. The robot is so far behind its start. */
soft_scene soft_scene_in_course(palpa_mesh robot, const palpa_course_def *def, double behind);

palpa_status try_soft_scene(soft_scene *scene, palpa_path *path, palpa_soft_plan_report *report);
palpa_path plan_soft_scene(soft_scene *scene, palpa_soft_plan_report *report);

/* Whether no triangle of the robot meets a wall, at any time. */
bool soft_path_is_clear(const soft_scene *scene, const palpa_path *path);

/* Whether two triangles with no corner in common meet, at time t of a move. */
bool crosses_itself(const palpa_mesh *robot, const double *from, const double *to, double t);

/* It was found and starts at the robot's pose. All along it, no triangle meets a wall, no tet is
 * inverted, and the volume is within its bound. It is free of itself at each waypoint and half way
 * to the next. The robot must have tets. */
void assert_soft_path_is_sound(const soft_scene *scene, const palpa_path *path);

/* It ends in the shape that it has at rest, with its centre moved as the goal asks. */
void assert_ends_at_rest(const soft_scene *scene, const palpa_path *path);

/* A rod ends up through a vessel's inlet, at the origin. The middle of its end that is ahead in x
 * is at the goal, to a twentieth of its width. */
void assert_tip_is_at_goal(const soft_scene *scene, const palpa_path *path);

#endif
