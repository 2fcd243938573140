/* Watching bodies with the exact intersection query, in the suite's context. */
#ifndef TESTS_CROSSINGS_H
#define TESTS_CROSSINGS_H

#include "support/worlds.h"

/* How many pairs of triangles touch, among these bodies as they are now and within each. */
size_t count_crossings(palpa_body *const *bodies, size_t count);

/* Takes so many steps, and fails the test if any ends with a crossing. */
void run_uncrossed(palpa_world *world, palpa_body *const *bodies, size_t count, int steps,
                   double step);

#endif
