/* The implicit integrator. docs/integrators.md describes the method. */
#ifndef PAL_DYNAMICS_IMPLICIT_H
#define PAL_DYNAMICS_IMPLICIT_H

#include "dynamics/world.h"

/* Sets each scene's `is_implicit` from its summarised state, and makes all ready for those that
 * are. With `for_step`, it also levels their velocities. */
palpa_status pal_choose_integrators(palpa_world *world, bool for_step);

/* Takes the implicit scenes through a step, or with implicit.settles to rest. A scene that fails
 * is marked so, and the others go on. */
palpa_status pal_step_implicitly(palpa_world *world, double dt);

void pal_free_implicit(palpa_world *world);

#endif
