/* Makes a body's given shape its equilibrium under gravity.
 *
 * Linear elasticity on the given shape, held at its supports, says what stress in each tet would
 * bear the weight. Each tet then gets the unstressed shape from which its own law reaches just that
 * stress. So the preload is a part of the material: it has no net force or torque, it turns with
 * the tet, and the energy is still bounded below. */
#ifndef PAL_DYNAMICS_PRELOAD_H
#define PAL_DYNAMICS_PRELOAD_H

#include "dynamics/world.h"

/* The body's elements must be as pal_write_slices() leaves them. Its supports are found the first
 * time, and kept. */
palpa_status pal_preload(palpa_body *body);

/* For each of the body's slots: PAL_PINNED_SUPPORT, or the unit normal along which something bears
 * it, or zero. In memory from malloc. */
palpa_status pal_find_supports(palpa_body *body, dvec **supports);

#define PAL_PINNED_SUPPORT ((dvec){2, 2, 2})

static inline bool pal_is_pinned_support(dvec support)
{
    return support.x == 2;
}

#endif
