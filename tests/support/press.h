/* The press scene, by both ways of finding contact. */
#ifndef TESTS_PRESS_H
#define TESTS_PRESS_H

#include "support/worlds.h"

/* Scales a solid to 0.2 m and pins its base on a table. A probe goes 15 mm into its top and out, in
 * so many steps of 10 ms. Requires the same pairs and state of both methods after each step, and a
 * fallback in under 5% of them. Frees the mesh. */
void check_press_by_both_methods(palpa_mesh solid, int steps, uint32_t bins);

#endif
