/* Distances between triangles, and trees of balls, in doubles and with none of the library's code.
 */
#ifndef TESTS_GAPS_H
#define TESTS_GAPS_H

#include "geometry/vector.h"

/* Round one triangle, or round two other balls. */
typedef struct gap_ball {
    dvec center;
    double radius;
    const dvec *corners;             /* NULL if it has children */
    const struct gap_ball *children; /* two */
} gap_ball;

double gap_to_triangle(dvec point, const dvec corners[3]);

/* 0 if they cross. Either may have no area. */
double gap_between_triangles(const dvec a[3], const dvec b[3]);

/* Over at least one triangle. Reorders and borrows their corners. Free the root with free(). */
gap_ball *gap_tree(dvec *corners, size_t triangle_count);

#endif
