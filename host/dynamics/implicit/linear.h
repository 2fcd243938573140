/* Solves one linear system for each scene, as kernels/dynamics/linear_layout.h defines it, by
 * conjugate gradients. It knows nothing of time or of contact. A caller
 *
 *  1. fills in the nodes' weight and mass (for a rigid body, `own` too), the blocks of K, and on
 *     the host each scene's solve_state and each part's part_state;
 *  2. calls pal_queue_weights(), after which the nodes' `give` may be read;
 *  3. fills in b and the couplings;
 *  4. calls pal_solve_linear(), and finds x in `solution`.
 *
 * A scene that solves again with the same matrix leaves `is_fresh` off. */
#ifndef PAL_DYNAMICS_IMPLICIT_LINEAR_H
#define PAL_DYNAMICS_IMPLICIT_LINEAR_H

#include "dynamics/linear_layout.h"
#include "dynamics/world.h"

/* Lays out the parts and their aggregates, unless linear.is_built. Waits. */
palpa_status pal_build_linear(palpa_world *world);
void pal_free_linear(palpa_world *world);

/* Starts the host's copy of a scene's solve_state, idle and with no couplings. */
solve_state *pal_clear_solve(palpa_world *world, const pal_scene *scene);

/* The scenes' couplings follow each other: until this call, `end_coupling` is a count. `state` is
 * the buffer of state_slice that K belongs to. */
palpa_status pal_queue_weights(palpa_world *world, pal_buffer state);

/* Waits, and leaves each scene's outcome in the host's copy of its solve_state. */
palpa_status pal_solve_linear(palpa_world *world);

static inline solve_state *pal_solve_of(const palpa_world *world, const pal_scene *scene)
{
    return world->implicit.linear.own_solves + (scene - world->scenes);
}

#endif
