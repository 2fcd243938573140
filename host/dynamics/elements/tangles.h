/* Tets that are inside out.
 *
 * A scrambled mesh comes undone only if tets can pass through zero volume on the way. Where lambda
 * is several times mu they cannot, and it locks with a few inverted. So a body that is put in such
 * a state is neo-Hookean, with a Poisson's ratio of 0, until none is and it has most of its volume.
 */
#ifndef PAL_DYNAMICS_TANGLES_H
#define PAL_DYNAMICS_TANGLES_H

#include "dynamics/world.h"

/* Sets the volume of a body that has tets, and adds those that are inverted to the count. */
palpa_status pal_measure_tets(palpa_body *body, palpa_body_state *state);

/* Tells the device, and the body, whether it is in that state. */
palpa_status pal_mark_tangles(palpa_body *body, bool is_tangled);

/* Before each step: begins or ends that. Costs nothing unless positions have been set. */
palpa_status pal_watch_tangles(palpa_world *world);

#endif
