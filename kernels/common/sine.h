/* Trigonometry from arithmetic alone, with no branch, so with the same bits everywhere. */
#ifndef PAL_COMMON_SINE_H
#define PAL_COMMON_SINE_H

#include "common/lanes.h"

/* Up to LARGEST_ANGLE radians, either is within 4 roundings of 1 of the truth. */
#ifdef REAL_IS_DOUBLE
#define LARGEST_ANGLE 1e6
#define ROUNDER 0x1.8p52
#define INVERSE_PI 0x1.45f306dc9c883p-2
#define PI_HEAD 0x1.921fb544p+1
#define PI_MIDDLE 0x1.0b4611a6p-33
#define PI_TAIL 0x1.3198a2e037073p-68
/* Taylor's series in y = x^2, from the terms in x^13 and x^12 on. */
#define SINE_TAIL(y)                                                                               \
    (0x1.6124613a86d09p-33 +                                                                       \
     (y) * (-0x1.ae7f3e733b81fp-41 +                                                               \
            (y) * (0x1.952c77030ad4ap-49 +                                                         \
                   (y) * (-0x1.2f49b46814157p-57 + (y)*0x1.71b8ef6dcf572p-66))))
#define COSINE_TAIL(y)                                                                             \
    (0x1.1eed8eff8d898p-29 +                                                                       \
     (y) * (-0x1.93974a8c07c9dp-37 +                                                               \
            (y) * (0x1.ae7f3e733b81fp-45 +                                                         \
                   (y) * (-0x1.6827863b97d97p-53 + (y)*0x1.e542ba4020225p-62))))
#define EXACTLY(literal) literal
#else
#define LARGEST_ANGLE 1e4f
#define ROUNDER 0x1.8p23f
#define INVERSE_PI 0x1.45f306p-2f
#define PI_HEAD 0x1.92p+1f
#define PI_MIDDLE 0x1.fb4p-11f
#define PI_TAIL 0x1.4442d2p-23f
#define SINE_TAIL(y) 0x1.612462p-33f
#define COSINE_TAIL(y) 0x1.1eed8ep-29f
#define EXACTLY(literal) literal##f
#endif

typedef struct turn {
    real sine, cosine;
} turn;

INLINED real nearest_whole(real a)
{
    return (a + ROUNDER) - ROUNDER;
}

INLINED turn turn_by(real angle)
{
    const real half_turns = nearest_whole(angle * INVERSE_PI);
    const real x = angle - half_turns * PI_HEAD - half_turns * PI_MIDDLE - half_turns * PI_TAIL;
    const real odd = half_turns - 2.0f * nearest_whole(0.5f * half_turns);
    const real sign = 1.0f - 2.0f * odd * odd, y = x * x, yy = y * y;

    real s = EXACTLY(0x1.71de3a556c734p-19) - EXACTLY(0x1.ae64567f544e4p-26) * y;
    real c = EXACTLY(0x1.a01a01a01a01ap-16) - EXACTLY(0x1.27e4fb7789f5cp-22) * y;
    s = EXACTLY(0x1.1111111111111p-7) - EXACTLY(0x1.a01a01a01a01ap-13) * y +
        yy * (s + yy * SINE_TAIL(y));
    c = EXACTLY(0x1.5555555555555p-5) - EXACTLY(0x1.6c16c16c16c17p-10) * y +
        yy * (c + yy * COSINE_TAIL(y));
    const turn result = {sign * (x + x * y * (y * s - EXACTLY(0x1.5555555555555p-3))),
                         sign * (1.0f + y * (y * c - 0.5f))};
    return result;
}

/* The angle, from 0 to pi / 2, of the point (x, y). Neither is negative, and not both are 0. */
static inline real acute_angle(real x, real y)
{
    /* Three halvings leave a tangent below 0.2, where the series is short. */
    for (int i = 0; i < 3; i++)
        x += root(x * x + y * y);
    const real tangent = divide(y, x);
    real sum = (real)0.0f;
    for (int n = 25; n > 0; n -= 2)
        sum = divide((real)1.0f, (real)(float)n) - sum * tangent * tangent;
    return 8.0f * tangent * sum;
}

#endif
