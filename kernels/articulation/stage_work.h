/* Where a state's numbers are kept between the passes over the stages. */
#ifndef PAL_ARTICULATION_STAGE_WORK_H
#define PAL_ARTICULATION_STAGE_WORK_H

#include "articulation/spatial.h"
#include "articulation/stage_layout.h"

/* A pivot counts only above LEAST_PIVOT times its heft, and above SMALLEST_PIVOT, so that no
 * denormal can reach an answer. */
#ifdef REAL_IS_DOUBLE
typedef double scalar;
#define LEAST_PIVOT 0x1p-46
#define SMALLEST_PIVOT 0x1p-900
#else
typedef float scalar;
#define LEAST_PIVOT 0x1p-15f
#define SMALLEST_PIVOT 0x1p-60f
#endif

/* Between one of a state's numbers and the next. */
#if defined(__OPENCL_VERSION__) && LANES == 1
#define PITCH STATES_ABREAST
#else
#define PITCH 1
#endif

#define NUMBER(numbers, k) (numbers)[(size_t)(k)*PITCH]

typedef GLOBAL const real *numbers_in;
typedef GLOBAL real *numbers_out;
typedef GLOBAL const scalar *constants;

typedef struct stage_work {
    stage_counts counts;
    GLOBAL const stage *stages;
    constants model;
    numbers_out numbers; /* count_work_numbers() */
} stage_work;

INLINED constants constants_of(const stage_work *w, uint i)
{
    return w->model + (size_t)i * STAGE_CONSTANTS;
}

INLINED numbers_out stage_numbers(const stage_work *w, uint i)
{
    return &NUMBER(w->numbers, (size_t)i * STAGE_NUMBERS);
}

INLINED numbers_out pile_numbers(const stage_work *w, uint pile)
{
    return &NUMBER(stage_numbers(w, w->counts.stages), (size_t)pile * PILE_NUMBERS);
}

INLINED numbers_out gear_numbers(const stage_work *w, uint gear)
{
    return &NUMBER(w->numbers,
                   first_gear_number(w->counts) + (size_t)gear * (GEAR_NUMBERS + w->counts.gears));
}

INLINED vec3 get3(numbers_in from, uint k)
{
    return make3(NUMBER(from, k), NUMBER(from, (size_t)k + 1), NUMBER(from, (size_t)k + 2));
}

INLINED void put3(numbers_out to, uint k, vec3 a)
{
    NUMBER(to, k) = a.x;
    NUMBER(to, k + 1) = a.y;
    NUMBER(to, k + 2) = a.z;
}

INLINED vec6 get6(numbers_in from, uint k)
{
    return make6(get3(from, k), get3(from, k + 3));
}

INLINED void put6(numbers_out to, uint k, vec6 a)
{
    put3(to, k, a.angular);
    put3(to, k + 3, a.linear);
}

INLINED mat3 get33(numbers_in from, uint k)
{
    return make33(get3(from, k), get3(from, k + 3), get3(from, k + 6));
}

INLINED void put33(numbers_out to, uint k, mat3 m)
{
    put6(to, k, make6(m.x, m.y));
    put3(to, k + 6, m.z);
}

INLINED sym3 get_sym3(numbers_in from, uint k)
{
    const vec6 a = get6(from, k);
    return make_sym3(a.angular.x, a.angular.y, a.angular.z, a.linear.x, a.linear.y, a.linear.z);
}

INLINED void put_sym3(numbers_out to, uint k, sym3 s)
{
    put6(to, k, make6(make3(s.xx, s.yy, s.zz), make3(s.yz, s.zx, s.xy)));
}

INLINED sym6 get_sym6(numbers_in from, uint k)
{
    return make_sym6(get_sym3(from, k), get33(from, k + 6), get_sym3(from, k + 15));
}

INLINED void put_sym6(numbers_out to, uint k, sym6 s)
{
    put_sym3(to, k, s.angular);
    put33(to, k + 6, s.mixed);
    put_sym3(to, k + 15, s.linear);
}

INLINED frame get_frame(numbers_in from)
{
    return make_frame(get33(from, AT_FRAME), get3(from, AT_FRAME + 9));
}

INLINED vec3 constant3(constants from)
{
    return make3((real)from[0], (real)from[1], (real)from[2]);
}

INLINED frame rest_frame(constants of_stage)
{
    constants c = of_stage + REST_FRAME;
    return make_frame(make33(constant3(c), constant3(c + 3), constant3(c + 6)), constant3(c + 9));
}

INLINED rigid_inertia own_inertia(constants of_stage)
{
    constants c = of_stage + OWN_INERTIA;
    const rigid_inertia i = {
        (real)c[0], constant3(c + 1),
        make_sym3((real)c[4], (real)c[5], (real)c[6], (real)c[7], (real)c[8], (real)c[9])};
    return i;
}

#endif
