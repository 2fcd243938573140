/* Robots for the suites of jointed bodies. They live until the suite ends. */
#ifndef TESTS_DYNAMICS_ROBOTS_H
#define TESTS_DYNAMICS_ROBOTS_H

#include "blocks.h"
#include "palpa/jointed.h"
#include "palpa/robot_shapes.h"

#define G 9.81

/* A link that is a box of water, or for a `max` of 0 has no surface. */
typedef struct box_link {
    uint32_t parent;
    palpa_joint_type type;
    dvec origin, axis, min, max;
    double max_effort; /* 0 for no limit */
} box_link;

const palpa_robot *robot_of_boxes(const box_link *boxes, size_t count);
const palpa_robot *robot_of_shape(palpa_robot_shape_def def);

/* A cube of 40 mm, from z = 0 upwards, that slides along z on link 1. */
const palpa_robot *plunger(double max_effort);

/* Of links 30 mm long that weigh 10 g, on hinges about x; or, unless it floats, x and y in turn. */
const palpa_robot *cable(size_t count, bool floats);

/* `q` may be NULL. */
palpa_jointed_body *add_robot(palpa_world *world, const palpa_robot *robot, palpa_pose pose,
                              const double *q, double friction);

/* Turned so that a chain lies along +x, with its own x along y. */
palpa_pose lying_at(double x, double y, double z);

void aim_motor(palpa_jointed_body *jointed, uint32_t link, palpa_motor_mode mode, double target);
palpa_body_state whole_state(palpa_jointed_body *jointed);

/* By brute force: that no link of it that moves crosses the body. */
void assert_clear_of(palpa_jointed_body *jointed, const palpa_robot *robot, palpa_body *body);

/* The generated arm's coordinates, with its fingers pointing down and "grip" at (0.45, 0, height).
 */
void reach_down(double height, double opening, double q[8]);

/* Gives its motors those positions. */
void aim_arm(palpa_jointed_body *arm, const double q[8]);

#endif
