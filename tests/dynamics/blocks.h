/* Boxes of each kind of body, and what they carry together. */
#ifndef TESTS_DYNAMICS_BLOCKS_H
#define TESTS_DYNAMICS_BLOCKS_H

#include "palpa/tie.h"
#include "support/worlds.h"

/* Has `add` put its tests in a group for each integrator, which world_under() then uses. */
void add_for_both_integrators(Suite *suite, void (*add)(TCase *group));
bool is_implicit(void);
palpa_world *world_under(double x, double y, double z);

/* A soft one has cells about `cell` wide, and so has a cloth, which lies level at min.z. Only
 * soft ones and cloth take the damping. All but cloth have a density of 1000. */
palpa_body *add_block(palpa_world *world, palpa_body_type type, dvec min, dvec max, double cell,
                      double damping);

/* The angular one is about the origin, and the energy is left out. */
momenta joint_momenta(palpa_body *first, palpa_body *second);

dvec centre_of(palpa_body *body);

#define ASSERT_WITHIN(a, b, distance) ck_assert_double_le(dvec_length(dvec_sub(a, b)), distance)

#endif
