/* Sums of doubles and of their products, with no rounding: the expansions of Shewchuk, "Adaptive
 * Precision Floating-Point Arithmetic and Fast Robust Geometric Predicates". They hold polynomials
 * of degree up to four in floats, which can neither overflow nor underflow a double. The
 * floating-point mode must be the default one. */
#ifndef PAL_GEOMETRY_EXACT_SUM_H
#define PAL_GEOMETRY_EXACT_SUM_H

#include <math.h>

/* Such a polynomial spans under 1152 bits, and a zero bit lies between any two parts. */
#define PAL_MAX_SUM_PARTS 576

/* Set `count` to 0 to start, and leave the parts as they are: clearing them costs more than a sum.
 */
typedef struct pal_exact_sum {
    int count;
    double parts[PAL_MAX_SUM_PARTS]; /* none is zero; the smallest comes first */
} pal_exact_sum;

/* What rounding took from sum = a + b. */
static inline double pal_lost_in_sum(double a, double b, double sum)
{
    const double from_b = sum - a;
    return (a - (sum - from_b)) + (b - from_b);
}

static inline void pal_add_exactly(pal_exact_sum *sum, double term)
{
    if (term == 0)
        return;
    int kept = 0;
    for (int i = 0; i < sum->count; i++) {
        const double total = term + sum->parts[i];
        const double lost = pal_lost_in_sum(term, sum->parts[i], total);
        if (lost != 0)
            sum->parts[kept++] = lost;
        term = total;
    }
    if (term != 0)
        sum->parts[kept++] = term;
    sum->count = kept;
}

static inline void pal_add_product(pal_exact_sum *sum, double a, double b)
{
    const double product = a * b;
    if (product == 0)
        return;
    pal_add_exactly(sum, fma(a, b, -product));
    pal_add_exactly(sum, product);
}

static inline void pal_add_multiple(pal_exact_sum *sum, const pal_exact_sum *other, double factor)
{
    for (int i = 0; i < other->count; i++)
        pal_add_product(sum, other->parts[i], factor);
}

/* Has the sum's sign, and is within 2^-50 of it, relatively. */
static inline double pal_sum_value(const pal_exact_sum *sum)
{
    double value = 0;
    for (int i = 0; i < sum->count; i++)
        value += sum->parts[i];
    return value;
}

#endif
