/* How two overlapping bodies come apart.
 *
 * The nearest way out of each point is the gentlest, but those of a deep overlap contradict each
 * other: a rod through a wall is pushed to both sides. One direction for all never does. So points
 * go their own ways only where those agree, and where no short shift would do, as for a sleeve. */
#ifndef PAL_DYNAMICS_TIES_WAY_OUT_H
#define PAL_DYNAMICS_TIES_WAY_OUT_H

#include "dynamics/ties/survey.h"

/* Whether each point may go its own way. */
bool pal_exits_agree(const pal_survey *survey);

/* The shortest shift of side 0 that frees it, among some likely directions; or 0 if none does
 * within `longest`. */
palpa_status pal_find_way_out(pal_survey *survey, double longest, dvec *way);

/* Piles up the anchors that open the overlap, along `way` or for 0 each along its own, and those
 * within `margin` that keep it from growing. Lowers *least to their least distance. */
palpa_status pal_list_easings(pal_survey *survey, dvec way, double margin, pal_pile *anchors,
                              double *least);

#endif
