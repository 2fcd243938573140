/* Reading and advancing the state of vertices, LANES at a time from vertex v. */
#ifndef PAL_DYNAMICS_VERTEX_H
#define PAL_DYNAMICS_VERTEX_H

#include "common/points.h"
#include "dynamics/layout.h"

/* The address of vertex v's number in a field of one row, or of three. */
#define ROW(slices, field, v) ((slices)[(v) / SLICE].field + (v) % SLICE)
#define ROWS(slices, field, v) ROW(slices, field[0], v)

#define LOAD3(slices, field, v) load_rows(ROWS(slices, field, v), SLICE)
#define STORE3(slices, field, v, a) store_rows(ROWS(slices, field, v), SLICE, a)

/* Three adjacent floats. For LANES of 1. */
static inline void store_point(__global float *to, vec3 a)
{
    store_rows(to, 1, a);
}

/* A sum kept in two floats. */
typedef struct fine3 {
    vec3 high, low;
} fine3;

/* What is too small for `high` waits in `low`, and what is too small for that is dropped long
 * before it could become a denormal. */
static inline fine3 add_fine(fine3 sum, vec3 more)
{
    const vec3 owed = add3(more, sum.low);
    const vec3 high = flush3(add3(sum.high, owed), 0x1p-40f);
    const fine3 next = {high, flush3(sub3(owed, sub3(high, sum.high)), 0x1p-60f)};
    return next;
}

static inline fine3 load_shift(__global const state_slice *state, uint v)
{
    const fine3 shift = {load_points((__global const float4 *)ROW(state, shift, v)),
                         LOAD3(state, shift_low, v)};
    return shift;
}

static inline fine3 load_velocity(__global const state_slice *state, uint v)
{
    const fine3 velocity = {load_points((__global const float4 *)ROW(state, velocity, v)),
                            LOAD3(state, velocity_low, v)};
    return velocity;
}

static inline void store_shift(__global state_slice *state, uint v, fine3 shift)
{
    store_points((__global float4 *)ROW(state, shift, v), shift.high);
    STORE3(state, shift_low, v, shift.low);
}

static inline void store_velocity(__global state_slice *state, uint v, fine3 velocity)
{
    store_points((__global float4 *)ROW(state, velocity, v), velocity.high);
    STORE3(state, velocity_low, v, velocity.low);
}

/* The shifts, or the velocities, of the vertices at these state addresses. */
static inline vec3 gather_shifts(__global const state_slice *state, __global const uint *addresses)
{
    return gather_points((__global const float4 *)state, addresses);
}

static inline vec3 gather_velocities(__global const state_slice *state,
                                     __global const uint *addresses)
{
    return gather_points((__global const float4 *)state + SLICE, addresses);
}

static inline vec3 load_position(__global const vertex_slice *vertices,
                                 __global const state_slice *state, uint v)
{
    return add3(LOAD3(vertices, rest, v), load_shift(state, v).high);
}

#endif
