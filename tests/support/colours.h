/* The rule of palpa/chromatic.h, checked as it is worded. */
#ifndef TESTS_SUPPORT_COLOURS_H
#define TESTS_SUPPORT_COLOURS_H

#include "support/support.h"

/* Colours a mesh, and checks that each triangle and its neighbours all differ in colour, and that
 * no colour is left out. Takes time in the sum of the squares of the valences. Returns the count.
 */
size_t check_colours(const float *vertices, size_t vertex_count, const uint32_t *triangles,
                     size_t triangle_count);

#endif
