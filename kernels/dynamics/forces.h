/* The internal force on a vertex, for any integrator: its springs, and its shares of the clusters.
 * A spring's strain comes from its rest edge and a difference of shifts, never from positions, so
 * that it keeps its precision however small it is. */
#ifndef PAL_DYNAMICS_FORCES_H
#define PAL_DYNAMICS_FORCES_H

#include "dynamics/vertex.h"

typedef struct spring {
    vec3 edge;    /* now */
    real squared; /* its length, squared, and never 0 */
    real strain;  /* 1 - rest length / length */
} spring;

/* Rows that a vertex reads before it computes on any. A GPU has few work-items for a small body,
 * and would otherwise wait out each load in turn. */
#define ROWS_AT_ONCE (LANES == 1 ? 4 : 1)

typedef struct spring_input {
    vec3 rest, change;
    real stiffness;
} spring_input;

/* Row r of `count`. One past the last is a spring without stiffness. */
static inline spring_input read_spring(__global const spring_row *rows, uint r, uint count,
                                       uint lane, __global const state_slice *state, vec3 own_shift)
{
    __global const spring_row *row = rows + (r < count ? r : 0);
    const spring_input in = {load_rows(row->edge[0] + lane, SLICE),
                             sub3(gather_shifts(state, row->other + lane), own_shift),
                             r < count ? load_real(row->stiffness + lane) : (real)0.0f};
    return in;
}

static inline spring stretch_spring(spring_input in)
{
    const vec3 rest = in.rest, change = in.change;
    spring s;
    s.edge = add3(rest, change);
    s.squared = dot3(s.edge, s.edge) + 0x1p-60f;
    /* 1 - L0 / L = (L^2 - L0^2) / (L^2 + L L0) */
    s.strain =
        divide(dot3(change, add3(rest, s.edge)), s.squared + root(s.squared * dot3(rest, rest)));
    return s;
}

INLINED vec3 spring_force(__global const spring_row *rows, uint row_count, uint lane,
                          __global const state_slice *state, vec3 shift, vec3 velocity,
                          bool viscous, float viscosity)
{
    vec3 force = zero3();
    for (uint r = 0; r < row_count; r += ROWS_AT_ONCE) {
        spring_input in[ROWS_AT_ONCE];
        vec3 relative[ROWS_AT_ONCE];
#pragma unroll
        for (uint k = 0; k < ROWS_AT_ONCE; k++) {
            in[k] = read_spring(rows, r + k, row_count, lane, state, shift);
            if (viscous)
                relative[k] =
                    sub3(gather_velocities(state, rows[r + k < row_count ? r + k : 0].other + lane),
                         velocity);
        }
#pragma unroll
        for (uint k = 0; k < ROWS_AT_ONCE; k++) {
            const spring s = stretch_spring(in[k]);
            real strain = s.strain;
            if (viscous)
                strain += divide(viscosity * dot3(s.edge, relative[k]), s.squared);
            force = along3(force, s.edge, strain * in[k].stiffness);
        }
    }
    return force;
}

/* On vertices v onwards, all of `body`, in the world's units: elastic, viscous and from a preload.
 * pal_queue_forces() has filled `shares` from the same state. `viscous` may be false if no body has
 * viscosity, and should be a constant. */
INLINED vec3 internal_force(uint v, __global const vertex_slice *vertices,
                            __global const spring_row *springs,
                            __global const share_row *share_rows, __global const float4 *shares,
                            __global const body_span *body, __global const state_slice *state,
                            bool viscous)
{
    __global const vertex_slice *slice = vertices + v / SLICE;
    const uint lane = v % SLICE;
    vec3 force = spring_force(springs + slice->first_spring, slice->spring_rows, lane, state,
                              load_shift(state, v).high, load_velocity(state, v).high, viscous,
                              body->viscosity);
    for (uint r = 0; r < slice->share_rows; r++)
        force = add3(force, gather_points(shares, share_rows[slice->first_share + r].share + lane));
    return scale3(force, (real)body->elastic);
}

#endif
