/* Which mesh an adaptive cloth needs, from its scene's present state alone. */
#ifndef PAL_DYNAMICS_ADAPTIVE_SIZING_H
#define PAL_DYNAMICS_ADAPTIVE_SIZING_H

#include "dynamics/adaptive/survey.h"

/* Fills in `wanted`, a mesh with no cracks that is to serve for `period` seconds. `held` has the
 * scene's contacts, and its bodies' boxes must be summarised. *worst is the greatest error that
 * refining can lessen, in tolerances. */
palpa_status pal_size_cloth(const pal_cloth_survey *survey, pal_held_list held, double period,
                            bool *wanted, double *worst);

#endif
