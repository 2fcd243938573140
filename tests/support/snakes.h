/* Judging the paths of snakes. */
#ifndef TESTS_SNAKES_H
#define TESTS_SNAKES_H

#include "geometry/vector.h"
#include "palpa/snake.h"
#include "support/paths.h"

palpa_walls walls_of_mesh(const palpa_mesh *mesh);

path_judge *open_snake_judge(const palpa_robot *robot, const palpa_mesh *walls);

/* In the world; `tip` is in the last link. */
dvec snake_tip_at(const palpa_robot *robot, const double *q, dvec tip);

/* It was found, has no fault, starts at `start`, and ends with the tip within `error` of the goal.
 */
void assert_snake_path_is_sound(const palpa_snake_def *def, const palpa_mesh *walls, dvec tip,
                                double error, const palpa_path *path);

#endif
