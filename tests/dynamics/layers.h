/* Layered bodies for the suites that put them in worlds. Skins live until the suite ends. */
#ifndef TESTS_DYNAMICS_LAYERS_H
#define TESTS_DYNAMICS_LAYERS_H

#include "robots.h"

#define BALL_RADIUS 0.1
#define LAYERED_STEP 0.01

/* Of about 160 nodes, with a skin 20 mm deep, and its centre there. */
palpa_layered_def ball_at(double x, double y, double z);

/* Of four bones, 0.4 m long, that lies on the plane of that height with its nose at x, y. */
palpa_layered_def snake_at(double x, double y, double z);

palpa_body *add_layered(palpa_world *world, palpa_layered_def def);

/* Of a layered body, or else as in joint_momenta(). */
momenta momenta_about_origin(palpa_body *body);

/* With much drag and friction, on the z axis. */
palpa_layered_def calm_ball_at(double z);

double body_weight(palpa_body *body);

/* The mean upward force on `body` from `other`, over so many more steps without a crossing. */
double mean_lift(palpa_world *world, palpa_body *const bodies[3], size_t body, size_t other,
                 int steps);

#endif
