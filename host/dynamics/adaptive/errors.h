/* How far a finer cloth might lie from each active triangle. */
#ifndef PAL_DYNAMICS_ADAPTIVE_ERRORS_H
#define PAL_DYNAMICS_ADAPTIVE_ERRORS_H

#include "dynamics/adaptive/survey.h"

/* Fills in an estimate (m) for each, from its folds, its compression and its contacts. `held` has
 * those of the scene, and `errors` starts zeroed. */
palpa_status pal_estimate_errors(const pal_cloth_survey *survey, pal_held_list held,
                                 double *errors);

#endif
