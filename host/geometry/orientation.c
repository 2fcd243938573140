#include "geometry/orientation.h"

#include <stdint.h>
#include <string.h>

#include "geometry/exact_sum.h"

/* No term of a determinant goes through more than eight roundings of 2^-53. This is twice that. */
#define ROUNDING 0x1p-49

typedef struct estimate {
    double value, error;
} estimate;

/* A difference of two floats is high + low, and low is 0 unless they differ greatly in size. */
typedef struct difference {
    double high, low;
} difference;

static int sign_of(double x)
{
    return (x > 0) - (x < 0);
}

/* The error is 0 only where every term is, as it is on planes and lines along the axes. */
static bool is_sure(estimate e)
{
    return fabs(e.value) >= e.error;
}

static difference subtract(double a, double b)
{
    return (difference){a - b, pal_lost_in_sum(a, -b, a - b)};
}

/* One component of (b - a) x (q - p). */
static inline estimate estimate_cross(const float *a, const float *b, const float *p,
                                      const float *q, int axis)
{
    const int u = axis == 2 ? 0 : axis + 1, v = axis == 0 ? 2 : axis - 1;
    const double left = ((double)b[u] - a[u]) * ((double)q[v] - p[v]);
    const double right = ((double)b[v] - a[v]) * ((double)q[u] - p[u]);
    return (estimate){left - right, ROUNDING * (fabs(left) + fabs(right))};
}

static inline estimate estimate_area(const float *a, const float *b, const float *c, int axis)
{
    return estimate_cross(a, b, a, c, axis);
}

/* (b - a) x (c - a) . (p - a) */
static inline estimate estimate_volume(const float *a, const float *b, const float *c,
                                       const float *p)
{
    const estimate x = estimate_area(a, b, c, 0), y = estimate_area(a, b, c, 1),
                   z = estimate_area(a, b, c, 2);
    const double dx = (double)p[0] - a[0], dy = (double)p[1] - a[1], dz = (double)p[2] - a[2];
    return (estimate){x.value * dx + y.value * dy + z.value * dz,
                      x.error * fabs(dx) + y.error * fabs(dy) + z.error * fabs(dz)};
}

static void add_product_of(pal_exact_sum *sum, difference a, difference b)
{
    pal_add_product(sum, a.high, b.high);
    if (a.low == 0 && b.low == 0)
        return;
    pal_add_product(sum, a.high, b.low);
    pal_add_product(sum, a.low, b.high);
    pal_add_product(sum, a.low, b.low);
}

static void exact_cross(const float *a, const float *b, const float *p, const float *q, int axis,
                        pal_exact_sum *area)
{
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    area->count = 0;
    add_product_of(area, subtract(b[u], a[u]), subtract(q[v], p[v]));
    add_product_of(area, subtract(a[v], b[v]), subtract(q[u], p[u]));
}

static void exact_area(const float *a, const float *b, const float *c, int axis,
                       pal_exact_sum *area)
{
    exact_cross(a, b, a, c, axis, area);
}

static void exact_volume(const float *a, const float *b, const float *c, const float *p,
                         pal_exact_sum *volume)
{
    volume->count = 0;
    for (int axis = 0; axis < 3; axis++) {
        pal_exact_sum area;
        exact_area(a, b, c, axis, &area);
        const difference height = subtract(p[axis], a[axis]);
        pal_add_multiple(volume, &area, height.high);
        pal_add_multiple(volume, &area, height.low);
    }
}

/* The largest power of two that divides x; infinity for 0. */
static inline float grain_of(float x)
{
    const float size = fabsf(x);
    uint32_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits &=
        bits - ((bits & 0x7fffff) != 0); /* clears the lowest 1, unless that is the hidden one */
    float rest;
    memcpy(&rest, &bits, sizeof rest);
    return size == 0 ? INFINITY : rest == size ? size : size - rest;
}

/* The volume is a whole multiple of this, so an estimate that is surely smaller stands for 0. That
 * spares the exact sum for points of a grid, whichever way its planes lie. */
static double grain_of_volume(const float *const points[4])
{
    double grain = 1;
    for (int k = 0; k < 3; k++) {
        float finest = INFINITY;
        for (int i = 0; i < 4; i++) {
            const float own = grain_of(points[i][k]);
            finest = own < finest ? own : finest;
        }
        grain *= finest;
    }
    return grain;
}

int pal_turn(const float *a, const float *b, const float *c, int axis)
{
    const estimate guess = estimate_area(a, b, c, axis);
    if (is_sure(guess))
        return sign_of(guess.value);
    if (pal_same_point(b, c))
        return 0;
    pal_exact_sum area;
    exact_area(a, b, c, axis, &area);
    return sign_of(pal_sum_value(&area));
}

int pal_side(const float *a, const float *b, const float *c, const float *p)
{
    const estimate guess = estimate_volume(a, b, c, p);
    if (is_sure(guess))
        return sign_of(guess.value);
    if (2 * guess.error < grain_of_volume((const float *[]){a, b, c, p}) || pal_same_point(p, b) ||
        pal_same_point(p, c) || pal_same_point(b, c))
        return 0;
    pal_exact_sum volume;
    exact_volume(a, b, c, p, &volume);
    return sign_of(pal_sum_value(&volume));
}

double pal_volume(const float *a, const float *b, const float *c, const float *p)
{
    pal_exact_sum volume;
    exact_volume(a, b, c, p, &volume);
    return pal_sum_value(&volume);
}

int pal_side_of_way(const float *a, const float *b, const float *p, const float *q,
                    const float *way)
{
    estimate guess = {0, 0};
    for (int axis = 0; axis < 3; axis++) {
        const estimate own = estimate_cross(a, b, p, q, axis);
        guess.value += own.value * way[axis];
        guess.error += own.error * fabsf(way[axis]);
    }
    if (is_sure(guess))
        return sign_of(guess.value);
    pal_exact_sum volume, area;
    volume.count = 0;
    for (int axis = 0; axis < 3; axis++) {
        exact_cross(a, b, p, q, axis, &area);
        pal_add_multiple(&volume, &area, way[axis]);
    }
    return sign_of(pal_sum_value(&volume));
}

/* Where a linear function with these values at p and q is 0. Fails if the rounding is in doubt. */
static bool estimate_crossing(const float *p, const float *q, estimate at_p, estimate at_q,
                              float point[3])
{
    const double rise = fabs(at_p.value) + fabs(at_q.value);
    if (rise <= at_p.error + at_q.error)
        return false;
    const double share = fabs(at_p.value) / rise;
    const double share_error = (at_p.error + at_q.error) / rise + ROUNDING;
    for (int k = 0; k < 3; k++) {
        const double run = (double)q[k] - p[k], x = p[k] + share * run;
        const double error = share_error * fabs(run) + ROUNDING * fabs(x);
        if ((float)(x - error) != (float)(x + error))
            return false;
        point[k] = (float)x;
    }
    return true;
}

/* The float nearest to top / bottom, the even one of two. Spoils `top`. */
static float rounded_quotient(pal_exact_sum *top, const pal_exact_sum *bottom)
{
    const double divisor = pal_sum_value(bottom), x = pal_sum_value(top) / divisor;
    const double error = 2 * ROUNDING * fabs(x);
    const float below = (float)(x - error), above = (float)(x + error);
    if (below == above)
        return below;
    const double middle = ((double)below + above) / 2;
    pal_add_multiple(top, bottom, -middle);
    const int past_middle = sign_of(pal_sum_value(top)) * sign_of(divisor);
    return past_middle > 0 ? above : past_middle < 0 ? below : (float)middle;
}

static void exact_crossing(const float *p, const float *q, const pal_exact_sum *at_p,
                           const pal_exact_sum *at_q, float point[3])
{
    pal_exact_sum top, bottom;
    bottom.count = 0;
    pal_add_multiple(&bottom, at_p, 1);
    pal_add_multiple(&bottom, at_q, -1);
    for (int k = 0; k < 3; k++) {
        top.count = 0;
        pal_add_multiple(&top, at_p, q[k]);
        pal_add_multiple(&top, at_q, -p[k]);
        point[k] = rounded_quotient(&top, &bottom);
    }
}

void pal_cross_line(const float *a, const float *b, int axis, const float *p, const float *q,
                    float point[3])
{
    if (estimate_crossing(p, q, estimate_area(a, b, p, axis), estimate_area(a, b, q, axis), point))
        return;
    pal_exact_sum at_p, at_q;
    exact_area(a, b, p, axis, &at_p);
    exact_area(a, b, q, axis, &at_q);
    exact_crossing(p, q, &at_p, &at_q, point);
}

void pal_cross_plane(const float *a, const float *b, const float *c, const float *p, const float *q,
                     float point[3])
{
    if (estimate_crossing(p, q, estimate_volume(a, b, c, p), estimate_volume(a, b, c, q), point))
        return;
    pal_exact_sum at_p, at_q;
    exact_volume(a, b, c, p, &at_p);
    exact_volume(a, b, c, q, &at_q);
    exact_crossing(p, q, &at_p, &at_q, point);
}
