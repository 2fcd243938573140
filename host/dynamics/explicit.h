/* The explicit integrator's way through a step. The scenes' substeps share launches, in runs that
 * the device takes without the host. A scene stops early when it must, and goes on in the next run.
 */
#ifndef PAL_DYNAMICS_EXPLICIT_H
#define PAL_DYNAMICS_EXPLICIT_H

#include "dynamics/world.h"

/* Takes each explicit scene that is stepping to the end of the step, or fails it. */
palpa_status pal_step_explicitly(palpa_world *world, double dt);

#endif
