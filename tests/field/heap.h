/* Fast marching as it was first published: in float64, one point at a time, from a heap. */
#ifndef TESTS_FIELD_HEAP_H
#define TESTS_FIELD_HEAP_H

#include "support/support.h"

/* `distances` has one for each point of the grid. Those that are INFINITY get what the others give
 * them. None is negative. */
void march_with_heap(const palpa_grid *grid, double *distances);

size_t count_points(const palpa_grid *grid);
void place_point(const palpa_grid *grid, size_t point, double place[3]);

/* The point a step away, to the low side of axis side / 2 if `side` is even; or SIZE_MAX. */
size_t neighbour_of(const palpa_grid *grid, size_t point, int side);

#endif
