/* One source for scalar and SIMD code. A `real` holds LANES floats, where LANES is 1, 4, 8 or 16,
 * and each lane gets the same bits at every width. As C, LANES is 1, and a file that
 * defines REAL_IS_DOUBLE first gets the same code in float64.
 *
 * A true comparison is 1 at width 1 and -1 otherwise. So combine masks with & and |, and read them
 * only through pick() and any_lane(). */
#ifndef PAL_COMMON_LANES_H
#define PAL_COMMON_LANES_H

#include "common/rounding.h"

#ifndef LANES
#define LANES 1
#endif

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)

#if LANES == 1
#ifdef REAL_IS_DOUBLE
typedef double real;
#define device_sqrt sqrt
#else
typedef float real;
#define device_sqrt scalar_sqrt
#endif
typedef int mask;
typedef uint whole;
#define any_lane(m) ((m) != 0)
#define real_bits as_uint
#define bits_real as_float
#else
typedef JOIN(float, LANES) real;
typedef JOIN(int, LANES) mask;
typedef JOIN(uint, LANES) whole;
#define any_lane JOIN(any_of_, LANES)
#define real_bits JOIN(as_uint, LANES)
#define bits_real JOIN(as_float, LANES)
#define device_sqrt sqrt

/* PoCL's any() branches on each lane in turn. */
static inline bool any_of_4(int4 m)
{
    return (as_long2(m).x | as_long2(m).y) != 0;
}

static inline bool any_of_8(int8 m)
{
    return any_of_4(m.lo | m.hi);
}

static inline bool any_of_16(int16 m)
{
    return any_of_8(m.lo | m.hi);
}
#endif

/* Marks a kernel that computes in lanes, so that the compiler does not widen it again. */
#define IN_LANES __attribute__((vec_type_hint(real)))

/* For a long function of many lanes, whose arguments a call would pass through memory. */
#define INLINED static inline __attribute__((always_inline))

static inline real pick(mask m, real yes, real no)
{
    return m ? yes : no;
}

static inline real lesser(real a, real b)
{
    return a < b ? a : b;
}

static inline real greater(real a, real b)
{
    return a > b ? a : b;
}

static inline real magnitude(real a)
{
#ifdef REAL_IS_DOUBLE
    return fabs(a);
#else
    return bits_real(real_bits(a) & 0x7fffffffU);
#endif
}

/* Zero, and never -0, where |a| < least. Devices differ in what they do with denormals. */
static inline real flush(real a, float least)
{
    return pick(magnitude(a) < least, (real)0.0f, a);
}

/* LANES consecutive numbers, from an address that is a multiple of their size. */
static inline real load_real(GLOBAL const float *from)
{
    return *(GLOBAL const real *)from;
}

static inline void store_real(GLOBAL float *to, real a)
{
    *(GLOBAL real *)to = a;
}

/* `bits` where the mask is true, and otherwise 0. */
INLINED whole bits_if(mask m, uint bits)
{
    return m ? (whole)bits : (whole)0;
}

/* For work on one lane at a time. */
typedef union whole_array {
    whole all;
    uint lane[LANES];
} whole_array;

typedef union lane_array {
    real all;
    float lane[LANES];
} lane_array;

/* Correctly rounded on every device. Use these, and never / or sqrt(), on floats. */
#ifdef CORRECT_ROUNDING_IN_SOFTWARE
static inline real divide(real a, real b)
{
    lane_array x = {a}, y = {b};
    for (int i = 0; i < LANES; i++)
        x.lane[i] = divide_in_software(x.lane[i], y.lane[i]);
    return x.all;
}

static inline real root(real a)
{
    lane_array x = {a};
    for (int i = 0; i < LANES; i++)
        x.lane[i] = root_in_software(x.lane[i]);
    return x.all;
}
#else
static inline real divide(real a, real b)
{
    return a / b;
}

static inline real root(real a)
{
    return device_sqrt(a);
}
#endif

#endif
