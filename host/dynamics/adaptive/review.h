/* The part that adaptive cloth has in a step of `dt`. */
#ifndef PAL_DYNAMICS_ADAPTIVE_REVIEW_H
#define PAL_DYNAMICS_ADAPTIVE_REVIEW_H

#include "dynamics/world.h"

/* At its start: gives the cloths the meshes that they need, if that is due. */
palpa_status pal_review_meshes(palpa_world *world, double dt);

/* A long step goes in pieces, with a review between each two. This takes all but the last, and
 * leaves every scene ready for the integrators to take the rest. */
palpa_status pal_lead_adaptive(palpa_world *world, double dt);

#endif
