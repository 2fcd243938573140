/* One explicit substep, by leapfrog. Each vertex gathers its forces in a stored order, so there
 * are no atomics, and the bits are the same on every run. Viscosity needs the neighbours'
 * velocities, which doubles the gathering: each kernel has a twin for worlds that have some. */
#include "common/launch.h"
#include "dynamics/elements.h"
#include "dynamics/tracks.h"

INLINED void press_tets_at(uint i, tet_cluster cluster, __global const tet_slice *tets,
                           __global const state_slice *state, __local float4 *corners, bool viscous)
{
    __global const tet_slice *slice = tets + (cluster.first_tet + i) / SLICE;
    const uint lane = i % SLICE;
    const tet t = deform_tet(slice, lane, state);
    real growth = t.growth;
    if (viscous) {
        const vec3 base = gather_velocities(state, slice->corner[0] + lane);
        const real rate =
            dot3(t.gradient1, sub3(gather_velocities(state, slice->corner[1] + lane), base)) +
            dot3(t.gradient2, sub3(gather_velocities(state, slice->corner[2] + lane), base)) +
            dot3(t.gradient3, sub3(gather_velocities(state, slice->corner[3] + lane), base));
        growth += cluster.viscosity * rate;
    }
    const real pressure = -growth * load_real(slice->stiffness + lane);
    const vec3 b = scale3(t.gradient1, pressure), c = scale3(t.gradient2, pressure),
               d = scale3(t.gradient3, pressure);
    store_corners(corners, i, sub3(sub3(sub3(zero3(), b), c), d), b, c, d);
}

INLINED void sum_forces(tet_cluster cluster, __global const share_slice *slices,
                        __global const corner_row *rows, __local const float4 *corners,
                        __global float4 *shares)
{
    FOR_EACH_IN_GROUP (i, cluster.share_count) {
        const uint share = cluster.first_share + i;
        const share_slice slice = slices[share / SLICE];
        vec3 sum = zero3();
        for (uint r = 0; r < slice.row_count; r++)
            sum = add3(sum, gather_corners(corners, rows, slice, r, share));
        store_points(shares + share, sum);
    }
}

/* One group for each cluster: writes the volume term's force in its shares. */
__kernel IN_LANES void press_tets(range all, __global const tet_cluster *clusters,
                                  __global const tet_slice *tets,
                                  __global const share_slice *slices,
                                  __global const corner_row *rows,
                                  __global const state_slice *state, __global float4 *shares)
{
    __local float4 corners[CLUSTER_CORNERS];
    const tet_cluster cluster = begin_cluster(all.count, clusters, corners);
    FOR_EACH_IN_GROUP (i, cluster.tet_count)
        press_tets_at(i, cluster, tets, state, corners, false);
    barrier(CLK_LOCAL_MEM_FENCE);
    sum_forces(cluster, slices, rows, corners, shares);
}

__kernel IN_LANES void
press_viscous_tets(range all, __global const tet_cluster *clusters, __global const tet_slice *tets,
                   __global const share_slice *slices, __global const corner_row *rows,
                   __global const state_slice *state, __global float4 *shares)
{
    __local float4 corners[CLUSTER_CORNERS];
    const tet_cluster cluster = begin_cluster(all.count, clusters, corners);
    FOR_EACH_IN_GROUP (i, cluster.tet_count)
        press_tets_at(i, cluster, tets, state, corners, true);
    barrier(CLK_LOCAL_MEM_FENCE);
    sum_forces(cluster, slices, rows, corners, shares);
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

    vec3 elastic = spring_force(springs + slice->first_spring, slice->spring_rows, lane, before,
                                load_shift(before, v).high, load_velocity(before, v).high, viscous,
                                body->viscosity);
    for (uint r = 0; r < slice->share_rows; r++)
        elastic =
            add3(elastic, gather_points(shares, share_rows[slice->first_share + r].share + lane));

    const real mobility = load_real(slice->mobility + lane);
    const real gain = pick(mobility > 0.0f, (real)body->gain[is_first], (real)0.0f);
    const real loss = pick(mobility > 0.0f, (real)body->loss[is_first], (real)0.0f);
    const real substep = (real)body->substep;
    const vec3 force = along3(body->has_forces ? LOAD3(vertices, applied, v) : zero3(), elastic,
                              (real)body->elastic);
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

/* One element for each vertex: takes it from `before` to `after` under every force but contact. */
__kernel IN_LANES void
move_vertices(range all, __global vertex_slice *vertices, __global const spring_row *springs,
              __global const share_row *share_rows, __global const float4 *shares,
              __global const body_span *bodies, __global const state_slice *before,
              __global state_slice *after, __global scene_state *scenes,
              __global track_slice *tracks, uint i, uint tracking)
{
    FOR_EACH (v, all)
        move_vertices_at(v, vertices, springs, share_rows, shares, bodies, before, after, scenes,
                         tracks, i, tracking, false);
}

__kernel IN_LANES void
move_viscous_vertices(range all, __global vertex_slice *vertices,
                      __global const spring_row *springs, __global const share_row *share_rows,
                      __global const float4 *shares, __global const body_span *bodies,
                      __global const state_slice *before, __global state_slice *after,
                      __global scene_state *scenes, __global track_slice *tracks, uint i,
                      uint tracking)
{
    FOR_EACH (v, all)
        move_vertices_at(v, vertices, springs, share_rows, shares, bodies, before, after, scenes,
                         tracks, i, tracking, true);
}
