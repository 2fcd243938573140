/* All that decides a linkage's later steps, to the bit, as numbers: for going back, for copies, and
 * for snapshots. */
#ifndef PAL_ARTICULATION_LINKAGE_STATE_H
#define PAL_ARTICULATION_LINKAGE_STATE_H

#include "palpa/linkage.h"

/* The same for all linkages of one robot. */
size_t pal_linkage_state_count(const palpa_robot *robot);

void pal_save_linkage(palpa_linkage *linkage, double *numbers);

/* Whether no joint is frozen in a saved state, and none was chosen by hand. */
bool pal_moves_all_joints(const palpa_robot *robot, const double *numbers);

/* Refuses numbers that no linkage of its robot could have saved, and then changes nothing. */
palpa_status pal_restore_linkage(palpa_linkage *linkage, const double *numbers, palpa_error *error);

#endif
