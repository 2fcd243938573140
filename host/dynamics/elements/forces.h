/* The internal forces of all soft bodies and cloth, for any integrator.
 *
 * To find them for a state, queue the bodies' constants (body_span: `elastic`, `viscosity` and
 * `idle` are read), then pal_queue_forces(), and then a kernel that calls internal_force() of
 * kernels/dynamics/forces.h on the same state. Forces are in mass_unit * unit / s^2. Their
 * derivative is in dynamics/elements/matrix.h. */
#ifndef PAL_DYNAMICS_ELEMENTS_FORCES_H
#define PAL_DYNAMICS_ELEMENTS_FORCES_H

#include "dynamics/world.h"

/* The first arguments of every kernel over clusters. */
#define PAL_CLUSTER_ARGUMENTS(world, state)                                                        \
    PAL_BUFFER((world)->shared.clusters.buffer), PAL_BUFFER((world)->shared.elements.buffer),      \
        PAL_BUFFER((world)->shared.preloads.buffer), PAL_BUFFER(state)

/* Compiles what the world's bodies need, and preloads those that are waiting for it. */
palpa_status pal_prepare_elements(palpa_world *world);

/* Queues the clusters' forces into world->shares, from the shifts and velocities of any buffer
 * of state_slice. The shares of an idle body are left as they are. */
palpa_status pal_queue_forces(palpa_world *world, pal_part clusters, pal_buffer state);

/* Queues the bound on each vertex's stiffness in the present state. It overwrites the shares. */
palpa_status pal_queue_stiffness(palpa_world *world, bool only_ending); /* as in body_span */

/* The same for one body alone, in any state. */
palpa_status pal_queue_body_stiffness(const palpa_body *body, pal_buffer state);

#endif
