/* Finding the pairs of features that may come into contact. */
#ifndef PAL_DYNAMICS_PAIRS_H
#define PAL_DYNAMICS_PAIRS_H

#include "dynamics/world.h"

/* Anchors every vertex where it is, and finds each couple's pairs within its margin, when this
 * share of the step has gone. Pairs that were there before keep their forces. Waits. */
palpa_status pal_find_pairs(palpa_world *world, double share);

/* Drops the pairs and their forces, which belong to a state that has been given up. */
void pal_forget_pairs(palpa_world *world);

palpa_status pal_queue_anchors(palpa_world *world);

/* Fills world->pairs.candidates for a couple, from the anchors, and fills in `search`. If `hashed`,
 * the soft body's spherical hash first drops faces that are beyond the margin. */
palpa_status pal_find_candidates(palpa_world *world, const pal_couple *couple, palpa_pose pose,
                                 bool hashed, couple_search *search);

void pal_free_pairs(palpa_context *context, pal_pairs *pairs);

#endif
