/* The line that bends the least, near evenly spaced places that each hold it with a weight. */
#ifndef PAL_PLANNING_SPLINE_H
#define PAL_PLANNING_SPLINE_H

#include "geometry/vector.h"

typedef struct pal_spline_knot {
    dvec place;
    double weight;  /* of the square of its shift; above 0 */
    dvec shift;     /* the answer */
    double band[3]; /* its row of the matrix, from the diagonal on */
} pal_spline_knot;

/* Finds the shifts that minimise the squares of the second differences, and their own weighted
 * ones. There must be room for two more knots than `count`. */
void pal_fit_spline(pal_spline_knot *knots, size_t count);

#endif
