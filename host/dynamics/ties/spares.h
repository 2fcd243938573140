/* Which anchors of a scene only repeat what another link between the same two bodies holds.
 *
 * Two meshes that each follow the other lock, and then fight over what neither can represent. A
 * spare anchor stays in its link and bears nothing, until the link that covers it is gone. */
#ifndef PAL_DYNAMICS_TIES_SPARES_H
#define PAL_DYNAMICS_TIES_SPARES_H

#include "dynamics/world.h"

/* Writes a flag for each of the scene's anchors. */
palpa_status pal_find_spares(palpa_world *world, const pal_scene *scene, bool *spare);

#endif
