/* The explicit integrator. */
#ifndef PAL_DYNAMICS_MOTION_H
#define PAL_DYNAMICS_MOTION_H

#include "dynamics/world.h"

/* The longest stable substep, given the body's greatest stiffness / mass on the device. */
double pal_stable_substep(const pal_soft *soft, double frequency);

/* The velocity that the body gains from unit acceleration in this time, against its drag. */
double pal_kick_gain(const pal_soft *soft, double time);

/* Queues the bodies' constants for substeps of this length. */
palpa_status pal_queue_constants(palpa_world *world, double substep);

/* Queues one substep without contact, into a spare state, which becomes the present one. */
palpa_status pal_queue_substep(palpa_world *world, bool is_first);

/* Each vertex's velocity at the time of its position, into an array of three doubles each. */
palpa_status pal_fetch_velocities(palpa_body *body, double *velocities);

#endif
