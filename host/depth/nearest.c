/* Goldfarb and Idnani's dual method. It takes in the row that is missed by most, and on the way
 * lets go of those whose multipliers fall to zero. */
#include "depth/nearest.h"

#include <math.h>

/* A row with less than this share of its square left across the binding ones depends on them. */
#define DEPENDENT 1e-16

typedef struct solver {
    const pal_inequalities *system;
    pal_binding *binding;
    double multipliers[PAL_MOST_FREEDOMS + 1];
    /* Binding row i is the sum over j <= i of share (i, j) times row j of the basis, which is
     * orthogonal. */
    double *basis, *shares, squares[PAL_MOST_FREEDOMS + 1];
} solver;

/* In eight sums, which need not wait for each other. */
double pal_long_dot(const double *a, const double *b, size_t size)
{
    double sums[8] = {0}, rest = 0;
    size_t i = 0;
    for (; i + 8 <= size; i += 8)
        for (size_t k = 0; k < 8; k++)
            sums[k] += a[i + k] * b[i + k];
    for (; i < size; i++)
        rest += a[i] * b[i];
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) +
           ((sums[1] + sums[5]) + (sums[3] + sums[7])) + rest;
}

static const double *row_of(const pal_inequalities *system, size_t i)
{
    return system->rows + i * (system->size + 1);
}

static double miss_of(const pal_inequalities *system, size_t i, const double *x)
{
    return row_of(system, i)[system->size] - pal_dot(row_of(system, i), x, system->size);
}

static void orthogonalise(solver *s, size_t place, size_t row)
{
    const size_t size = s->system->size;
    double *left = s->basis + place * size;
    for (size_t k = 0; k < size; k++)
        left[k] = row_of(s->system, row)[k];
    for (size_t j = 0; j < place; j++) {
        const double *other = s->basis + j * size;
        const double share = pal_dot(left, other, size) / s->squares[j];
        s->shares[place * size + j] = share;
        for (size_t k = 0; k < size; k++)
            left[k] -= share * other[k];
    }
    s->squares[place] = pal_dot(left, left, size);
}

static void let_go(solver *s, size_t place)
{
    pal_binding *b = s->binding;
    for (b->count--; place < b->count; place++) {
        b->rows[place] = b->rows[place + 1];
        s->multipliers[place] = s->multipliers[place + 1];
        orthogonalise(s, place, b->rows[place]);
    }
}

static bool take_in(solver *s, size_t row, double *x)
{
    const size_t size = s->system->size;
    const double whole = pal_dot(row_of(s->system, row), row_of(s->system, row), size);
    pal_binding *b = s->binding;
    for (double multiplier = 0;;) {
        const size_t count = b->count;
        orthogonalise(s, count, row);
        const bool moves = count < size && s->squares[count] > DEPENDENT * whole;
        double step = moves ? miss_of(s->system, row, x) / s->squares[count] : INFINITY;
        double *falls = s->shares + count * size, rates[PAL_MOST_FREEDOMS];
        size_t first_out = count;
        for (size_t i = count; i-- > 0;) {
            rates[i] = falls[i];
            for (size_t j = i + 1; j < count; j++)
                rates[i] -= rates[j] * s->shares[j * size + i];
            if (rates[i] > 0 && s->multipliers[i] < step * rates[i])
                step = s->multipliers[i] / rates[i], first_out = i;
        }
        if (!isfinite(step))
            return false;
        for (size_t k = 0; k < size && moves; k++)
            x[k] += step * s->basis[count * size + k];
        for (size_t i = 0; i < count; i++)
            s->multipliers[i] -= step * rates[i];
        multiplier += step;
        if (first_out == count) {
            s->multipliers[count] = multiplier;
            b->rows[b->count++] = row;
            return true;
        }
        let_go(s, first_out);
    }
}

bool pal_move_to_nearest(const pal_inequalities *system, double slack, double *x,
                         pal_binding *binding, double *room)
{
    solver s; /* too large to clear, and read only where it has been written */
    s.system = system, s.binding = binding;
    s.basis = room, s.shares = room + PAL_NEAREST_ROOM(system->size) / 2;
    binding->count = 0;
    for (size_t turn = 0; turn < 4 * (system->count + 1); turn++) {
        size_t worst = system->count;
        double most = slack;
        for (size_t i = 0; i < system->count; i++) {
            const double miss = miss_of(system, i, x);
            if (miss > most)
                most = miss, worst = i;
        }
        if (worst == system->count)
            return true;
        if (!take_in(&s, worst, x))
            return false;
    }
    return false;
}
