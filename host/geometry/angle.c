#define REAL_IS_DOUBLE
#include "geometry/angle.h"

#include "common/sine.h"

/* Taylor's series of the cosine (odd = 0), or of sin(x) / x (odd = 1), for |x| up to pi. */
static double sum_series(double x, int odd)
{
    double sum = 1;
    for (int n = 30 + odd; n > 1; n -= 2)
        sum = 1 - sum * (x * x / (n * (n - 1)));
    return sum;
}

double pal_sin(double angle)
{
    const double x = remainder(angle, 2 * PAL_PI); /* exact, by IEEE 754 */
    return x * sum_series(x, 1);
}

double pal_cos(double angle)
{
    return sum_series(remainder(angle, 2 * PAL_PI), 0);
}

double pal_acute_angle(double x, double y)
{
    return acute_angle(x, y);
}
