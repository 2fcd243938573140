/* The steps of adding a cloth that a change of its mesh takes again. */
#ifndef PAL_DYNAMICS_SOFT_BODY_H
#define PAL_DYNAMICS_SOFT_BODY_H

#include "dynamics/world.h"

/* Appends its triangles, and all that follows from them, to the shared arrays. */
palpa_status pal_append_cloth(palpa_body *body);

/* Adds the part of the present state that belongs to the body which was appended last. */
palpa_status pal_append_state(palpa_body *body, const state_slice *slices);

#endif
