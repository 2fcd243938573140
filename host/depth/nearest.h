/* The nearest point that meets linear inequalities: the complementarity problem of contact. */
#ifndef PAL_DEPTH_NEAREST_H
#define PAL_DEPTH_NEAREST_H

#include <stdbool.h>
#include <stddef.h>

enum {
    PAL_MOST_FREEDOMS = 256
};

#define PAL_NEAREST_ROOM(size) (2 * (size) * ((size) + 1))

/* Row i is `size` factors and then a bound: factors . x >= bound. */
typedef struct pal_inequalities {
    size_t size, count;
    double *rows;
} pal_inequalities;

/* The rows that hold a solution back. */
typedef struct pal_binding {
    size_t count, rows[PAL_MOST_FREEDOMS];
} pal_binding;

double pal_long_dot(const double *a, const double *b, size_t size);

static inline double pal_dot(const double *a, const double *b, size_t size)
{
    if (size >= 8)
        return pal_long_dot(a, b, size);
    double sum = 0;
    for (size_t k = 0; k < size; k++)
        sum += a[k] * b[k];
    return sum;
}

/* Moves x to the nearest point that misses no row by more than `slack`. Returns whether there is
 * one. `room` has PAL_NEAREST_ROOM numbers. */
bool pal_move_to_nearest(const pal_inequalities *system, double slack, double *x,
                         pal_binding *binding, double *room);

#endif
