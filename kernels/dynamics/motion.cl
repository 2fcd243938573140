/* One explicit substep, by leapfrog. Each vertex gathers its forces in a stored order, so there
 * are no atomics, and the bits are the same on every run. A viscous spring needs the neighbours'
 * velocities, which doubles the gathering: the kernel has a twin for worlds that have some. */
#include "common/launch.h"
#include "dynamics/forces.h"
#include "dynamics/tracks.h"

INLINED void move_vertices_at(uint v, __global vertex_slice *vertices,
                              __global const spring_row *springs,
                              __global const share_row *share_rows, __global const float4 *shares,
                              __global const body_span *bodies, __global const state_slice *before,
                              __global state_slice *after, __global scene_state *scenes,
                              __global track_slice *tracks, uint i, bool tracking, bool viscous)
{
    __global const vertex_slice *slice = vertices + v / SLICE;
    __global const body_span *body = bodies + slice->body;
    const uint lane = v % SLICE;
    if (body->idle || slice->role == POSED_SLICE)
        return;
    __global scene_state *scene = scenes + body->scene;
    const uint is_first = i == 0 && scene->is_first;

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
    store_shift(after, v, shift);
    /* A substep of no length only reads velocities, and must leave no trace. */
    if (!tracking || slice->role != TRACKED_SLICE || body->substep == 0.0f)
        return;

    /* Contact is measured where the vertex will be if it is pushed as before. That is close to
     * where it will really be, however hard the push. */
    const vec3 ahead = along3(velocity.high, load_points(QUAD(before, pushed, v)), gain * mobility);
    store_with(QUAD(after, pushed, v), zero3(), gain * mobility);
    advance_tracks(tracks, v, load_position(vertices, before, v), scale3(ahead, substep), scene, i,
                   body->thickness);
}

/* One element for each vertex from `first`: takes it from `before` to `after` under every force but
 * contact. */
__kernel IN_LANES void
move_vertices(range all, __global vertex_slice *vertices, __global const spring_row *springs,
              __global const share_row *share_rows, __global const float4 *shares,
              __global const body_span *bodies, __global const state_slice *before,
              __global state_slice *after, __global scene_state *scenes,
              __global track_slice *tracks, uint i, uint tracking, uint first)
{
    FOR_EACH (v, all)
        move_vertices_at(first + v, vertices, springs, share_rows, shares, bodies, before, after,
                         scenes, tracks, i, tracking, false);
}

__kernel IN_LANES void
move_viscous_vertices(range all, __global vertex_slice *vertices,
                      __global const spring_row *springs, __global const share_row *share_rows,
                      __global const float4 *shares, __global const body_span *bodies,
                      __global const state_slice *before, __global state_slice *after,
                      __global scene_state *scenes, __global track_slice *tracks, uint i,
                      uint tracking, uint first)
{
    FOR_EACH (v, all)
        move_vertices_at(first + v, vertices, springs, share_rows, shares, bodies, before, after,
                         scenes, tracks, i, tracking, true);
}
