/* A body that is removed leaves its scene at once. Its place in the arrays is closed later, so
 * that removing one from each of many scenes moves the rest only once. */
#ifndef PAL_DYNAMICS_REMOVAL_H
#define PAL_DYNAMICS_REMOVAL_H

#include "dynamics/world.h"

/* Frees the bodies that were removed, and moves the others down in their order. */
palpa_status pal_close_gaps(palpa_world *world);

#endif
