/* Finding the faces that are near each other. */
#ifndef PAL_DYNAMICS_CANDIDATES_H
#define PAL_DYNAMICS_CANDIDATES_H

#include "dynamics/world.h"

/* Drops each slot's ball, by its track, and fills world->pairs.candidates, sorted. With `at_rest`,
 * they are the faces of different bodies that are near right now, whoever owns their features.
 * Waits. */
palpa_status pal_find_candidates(palpa_world *world, bool at_rest);

#endif
