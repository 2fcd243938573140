/* One explicit substep, by leapfrog. Each vertex gathers its forces in a stored order, so there
 * are no atomics, and the bits are the same on every run. A viscous spring needs the neighbours'
 * velocities, which doubles the gathering: the kernel has a twin for worlds that have some. */
#include "common/launch.h"
#include "dynamics/forces.h"

INLINED void move_vertices_at(uint v, __global vertex_slice *vertices,
                              __global const spring_row *springs,
                              __global const share_row *share_rows, __global const float4 *shares,
                              __global const body_span *bodies, __global const state_slice *before,
                              __global state_slice *after, uint is_first, bool viscous)
{
    __global const vertex_slice *slice = vertices + v / SLICE;
    __global const body_span *body = bodies + slice->body;
    const uint lane = v % SLICE;

    const vec3 internal =
        internal_force(v, vertices, springs, share_rows, shares, body, before, viscous);

    const real mobility = load_real(slice->mobility + lane);
    const real gain = pick(mobility > 0.0f, (real)body->gain[is_first], (real)0.0f);
    const real loss = pick(mobility > 0.0f, (real)body->loss[is_first], (real)0.0f);
    const real substep = (real)body->substep;
    const vec3 force = add3(body->has_forces ? LOAD3(vertices, applied, v) : zero3(), internal);
    const vec3 acceleration = along3(spread_point(body->gravity), force, mobility);
    fine3 velocity = load_velocity(before, v);
    velocity = add_fine(velocity, along3(scale3(acceleration, gain), velocity.high, -loss));
    const fine3 shift = add_fine(load_shift(before, v), scale3(velocity.high, substep));
    store_velocity(after, v, velocity);
    store_shift(after, v, shift, 0.0f);

    vec3 ahead = shift.high;
    if (slice->watch & WATCH_CONTACT) {
        /* Contact is measured where the vertex will be if it is pushed as before. That is close
         * to where it will really be, however hard the push. */
        const vec3 kick = scale3(load_pushed(before, v), gain * mobility);
        ahead = along3(ahead, kick, substep);
        STORE3(vertices, ahead, v, add3(LOAD3(vertices, rest, v), ahead));
        STORE3(vertices, ahead_velocity, v, add3(velocity.high, kick));
        STORE3(after, pushed, v, zero3());
        store_real((__global float *)ROW(vertices, corrected, v), (real)0.0f);
    }
    /* A substep of no length only reads velocities, and must leave no trace. */
    if (slice->watch && body->substep > 0.0f) {
        const vec3 away = sub3(ahead, LOAD3(vertices, anchor, v));
        store_real(ROW(vertices, strayed, v),
                   greater(load_real(ROW(vertices, strayed, v)), dot3(away, away)));
    }
}

/* One element for each vertex: takes it from `before` to `after` under every force but contact. */
__kernel IN_LANES void
move_vertices(range all, __global vertex_slice *vertices, __global const spring_row *springs,
              __global const share_row *share_rows, __global const float4 *shares,
              __global const body_span *bodies, __global const state_slice *before,
              __global state_slice *after, uint is_first)
{
    FOR_EACH (v, all)
        move_vertices_at(v, vertices, springs, share_rows, shares, bodies, before, after, is_first,
                         false);
}

__kernel IN_LANES void move_viscous_vertices(range all, __global vertex_slice *vertices,
                                             __global const spring_row *springs,
                                             __global const share_row *share_rows,
                                             __global const float4 *shares,
                                             __global const body_span *bodies,
                                             __global const state_slice *before,
                                             __global state_slice *after, uint is_first)
{
    FOR_EACH (v, all)
        move_vertices_at(v, vertices, springs, share_rows, shares, bodies, before, after, is_first,
                         true);
}
