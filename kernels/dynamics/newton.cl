/* The vertices in an implicit substep, and the sums by which the host judges an iterate. */
#include "dynamics/forces.h"
#include "dynamics/newton.h"

INLINED void track_vertices(__global track_slice *tracks, uint v, __global newton_state *newton,
                            __global scene_state *scene, vec3 start, vec3 move, mask is_free,
                            float thickness)
{
    const vec3 to = add3(start, move);
    const real movable = pick(is_free, (real)1.0f, (real)0.0f);
    if (newton->action != NEWTON_MOVE) {
        store_points(QUAD(tracks, past, v), start);
        store_with(QUAD(tracks, from, v), start, movable);
    } else if (newton->blend > 0.0f) {
        const vec3 old = load_points(QUAD(tracks, to, v));
        store_with(QUAD(tracks, from, v),
                   along3(old, sub3(load_points(QUAD(tracks, from, v)), old),
                          (real)(1.0f - newton->blend)),
                   movable);
    }
    store_points(QUAD(tracks, to, v), to);
    store_points(QUAD(tracks, move, v), move);
    raise_to(&newton->travel, way_of(sub3(move, spread_point(newton->way))));
    if (any_lane(leaves_ball(load_quads(QUAD(tracks, ball, v)), to, spread_point(scene->drifted),
                             (real)thickness)))
        atomic_or(&scene->strayed, 1U);
}

/* One element for each slot: puts a vertex's next iterate in `trial`, or its last in `state`. */
__kernel IN_LANES void place_vertices(range all, __global const vertex_slice *vertices,
                                      __global const body_span *bodies,
                                      __global newton_state *newtons, __global scene_state *scenes,
                                      __global state_slice *state, __global state_slice *trial,
                                      __global newton_slice *iterates, __global float4 *moves,
                                      __global const float4 *solution, __global track_slice *tracks,
                                      uint tracking)
{
    FOR_EACH (v, all) {
        __global const vertex_slice *slice = vertices + v / SLICE;
        __global const body_span *body = bodies + slice->body;
        __global newton_state *newton = newtons + body->scene;
        if (newton->action == NEWTON_IDLE || slice->role == POSED_SLICE)
            continue;
        const mask is_free = load_real(ROW(vertices, mobility, v)) > 0.0f;
        const vec3 move = newton->action == NEWTON_ACCEPT
                              ? load_points(moves + v)
                              : next_move(newton, state, iterates, moves, solution, v, is_free);
        const fine3 shift = add_fine(load_shift(state, v), move);
        const vec3 last = load_velocity(state, v).high;
        /* At rest, nothing has a velocity that viscosity could feel. */
        const vec3 velocity = scale3(pick3(is_free, velocity_after(newton, state, v, move), last),
                                     (real)newton->kept);
        if (newton->action == NEWTON_ACCEPT) {
            store_shift(state, v, shift);
            accept_slot(state, v, move, pick3(is_free, flush3(velocity, 0x1p-40f), last));
            continue;
        }
        store_points(QUAD(trial, shift, v), shift.high);
        store_points(QUAD(trial, velocity, v), velocity);
        if (tracking && slice->role == TRACKED_SLICE)
            track_vertices(tracks, v, newton, scenes + body->scene,
                           load_position(vertices, state, v), move, is_free, body->thickness);
    }
}

/* The tiles' sums, as in newton_state. */
enum {
    SLOPE,
    CORRECTION,
    MOTION,
    SHIFT,
    SPEED,
    BEND
};

/* SLICE elements for each tile: the forces on its vertices, and their blocks of M. A rigid body
 * has those already. */
__kernel IN_LANES void
balance_nodes(range all, __global const solver_tile *tiles, __global const solver_part *parts,
              __global const newton_state *newtons, __global const body_span *bodies,
              __global const vertex_slice *vertices, __global const spring_row *springs,
              __global const share_row *share_rows, __global const float4 *shares,
              __global const state_slice *state, __global const state_slice *trial,
              __global const float4 *moves, __global const float4 *solution,
              __global newton_slice *iterates, __global node_slice *nodes, __global float *sums)
{
    FOR_EACH (e, all) {
        const solver_tile tile = tiles[e / SLICE];
        __global const newton_state *newton = newtons + tile.scene;
        __global const solver_part *part = parts + tile.part;
        __global const body_span *body = bodies + part->body;
        if (newton->action != NEWTON_START && newton->action != NEWTON_MOVE)
            continue;
        real slope = (real)0.0f, correction = slope, motion = slope, shifted = slope, speed = slope,
             bend = slope;
        FOR_EACH_IN_COLUMN(v, tile, e)
        {
            const vec3 move = load_points(moves + v);
            vec3 force = LOAD3(iterates, force, v);
            if (!part->is_posed) {
                const mask is_free = load_real(ROW(vertices, mobility, v)) > 0.0f;
                const real mass = load_real(ROW(vertices, mass, v));
                const vec3 internal = internal_force(v, vertices, springs, share_rows, shares, body,
                                                     trial, body->viscosity > 0.0f);
                const vec3 last = load_velocity(state, v).high,
                           velocity = velocity_after(newton, state, v, move);
                const real share = pick(is_free, (real)part->weight, (real)0.0f);
                force = along3(
                    add3(body->has_forces ? LOAD3(vertices, applied, v) : zero3(), internal),
                    add3(spread_point(body->gravity), resistance(newton, body, state, v, velocity)),
                    mass);
                force = flush3(pick3(is_free, force, zero3()), LEAST_FORCE);
                STORE3(iterates, force, v, force);
                store_real(ROW(nodes, weight, v), share);
                store_real(ROW(nodes, mass, v), mass * inertia_rate(newton, body));
                speed += flush(share * dot3(last, last), 0x1p-100f);
                bend += flush(
                    share * dot3(last, along3(sub3(last, velocity), LOAD3(state, last_gain, v),
                                              (real)newton->ratio)),
                    0x1p-100f);
            }
            const real weight = load_real(ROW(nodes, weight, v));
            const vec3 corrected = sub3(move, LOAD3(iterates, guess, v)),
                       shift = load_shift(state, v).high;
            if (newton->action == NEWTON_MOVE)
                slope +=
                    dot3(sub3(LOAD3(iterates, last_force, v), force), load_points(solution + v));
            correction += weight * dot3(corrected, corrected);
            motion += weight * dot3(move, move);
            shifted += weight * dot3(shift, shift);
        }
        store_sum(sums, e, SLOPE, slope);
        store_sum(sums, e, CORRECTION, correction);
        store_sum(sums, e, MOTION, motion);
        store_sum(sums, e, SHIFT, shifted);
        store_sum(sums, e, SPEED, speed);
        store_sum(sums, e, BEND, bend);
    }
}

/* SLICE elements for each tile: the forces become b. */
__kernel IN_LANES void pose_systems(range all, __global const solver_tile *tiles,
                                    __global const solve_state *solves,
                                    __global newton_slice *iterates, __global node_slice *nodes)
{
    FOR_EACH (e, all) {
        const solver_tile tile = tiles[e / SLICE];
        if (solves[tile.scene].stage != SOLVE_RUNNING)
            continue;
        FOR_EACH_IN_COLUMN(v, tile, e)
        {
            const vec3 force = LOAD3(iterates, force, v);
            STORE3(iterates, last_force, v, force);
            STORE3(nodes, residual, v, force);
        }
    }
}
