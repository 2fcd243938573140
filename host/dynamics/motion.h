/* The explicit integrator. */
#ifndef PAL_DYNAMICS_MOTION_H
#define PAL_DYNAMICS_MOTION_H

#include "dynamics/chunks.h"

/* The longest stable substep, given the body's greatest stiffness / mass on the device. */
double pal_stable_substep(const pal_soft *soft, double frequency);

/* The velocity that the body gains from unit acceleration in this time, against its drag. */
double pal_kick_gain(const pal_soft *soft, double time);

/* Queues the bodies' constants for their scenes' spans. Those of other scenes are idle. */
palpa_status pal_queue_constants(palpa_world *world, pal_scene_test is_chosen);

/* Queues substep i of a run, without contact. The even ones go from PAL_NOW to PAL_OTHER. */
palpa_status pal_queue_substep(palpa_world *world, pal_chunk chunk, uint32_t i);

/* For a body's counterparts, at least one: each vertex's velocity at the time of its position, into
 * an array of three doubles each. */
palpa_status pal_fetch_velocities(pal_bodies peers, double *velocities);

/* The same for free rigid bodies: the velocity of each one's centre, and its spin. */
palpa_status pal_fetch_motions(pal_bodies peers, double *motions);

#endif
