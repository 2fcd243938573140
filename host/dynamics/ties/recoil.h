/* Taking back the velocity that easing has given. */
#ifndef PAL_DYNAMICS_TIES_RECOIL_H
#define PAL_DYNAMICS_TIES_RECOIL_H

#include "dynamics/world.h"

/* Gives the two bodies, each as a whole, the share of the opposite impulse that leaves them the
 * least energy. That keeps their momentum; and if nothing else has acted, it undoes all of it. */
palpa_status pal_recoil(const pal_overlap *overlap);

#endif
