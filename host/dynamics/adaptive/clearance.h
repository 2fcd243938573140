/* Coarsening moves the surface, and so must not take it through or too near anything. */
#ifndef PAL_DYNAMICS_ADAPTIVE_CLEARANCE_H
#define PAL_DYNAMICS_ADAPTIVE_CLEARANCE_H

#include "dynamics/adaptive/adaptive.h"

/* For any body, before its first step: compiles what the search needs. */
palpa_status pal_prepare_clearance(palpa_body *body);

/* `wanted` is a mesh with no cracks, for each of the scene's bodies by rank, or NULL for one that
 * stays. Adds to them the active vertices that are not free to go. `share` of the step is over. */
palpa_status pal_clear_coarsening(const pal_scene *scene, double share, bool *const *wanted);

#endif
