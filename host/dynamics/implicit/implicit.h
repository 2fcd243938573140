/* The implicit integrator. docs/integrators.md describes the method. */
#ifndef PAL_DYNAMICS_IMPLICIT_H
#define PAL_DYNAMICS_IMPLICIT_H

#include "dynamics/world.h"

/* Refuses settings of the integrators that are out of range. */
palpa_status pal_check_integrator(palpa_context *context, const palpa_world_def *def);

/* Makes all ready for the scenes whose state calls for the implicit integrator. With `for_step`, it
 * also sets each scene's `is_implicit`, and levels the velocities of those that switch. */
palpa_status pal_choose_integrators(palpa_world *world, bool for_step);

/* Within a step, after the world has been laid out anew: readies those that were chosen. */
palpa_status pal_renew_integrators(palpa_world *world);

/* Takes the implicit scenes through a step, or with implicit.settles to rest. A scene that fails
 * is marked so, and the others go on. */
palpa_status pal_step_implicitly(palpa_world *world, double dt);

void pal_free_implicit(palpa_world *world);

#endif
