/* A fine cloth passes the energy of its flutter on to ever shorter waves, which hardly show. A
 * coarse one keeps it in the shortest that it has, and would be refined for those. So that energy
 * is taken out where finer levels are left out. */
#ifndef PAL_DYNAMICS_ADAPTIVE_CALM_H
#define PAL_DYNAMICS_ADAPTIVE_CALM_H

#include "dynamics/adaptive/survey.h"

/* Changes the velocities, in the survey and on the device. That keeps momentum, never adds energy,
 * and leaves rigid motion and the finest level alone. */
palpa_status pal_calm_cloth(pal_cloth_survey *survey);

#endif
