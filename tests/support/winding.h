/* Winding numbers by brute force. */
#ifndef TESTS_WINDING_H
#define TESTS_WINDING_H

#include <stddef.h>
#include <stdint.h>

/* The sum of the triangles' solid angles over 4 pi, in doubles. */
double true_winding(const float *vertices, const uint32_t *triangles, size_t triangle_count,
                    const float point[3]);

#endif
