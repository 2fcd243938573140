/* The time scheme at a node. newton_layout.h defines it. */
#ifndef PAL_DYNAMICS_NEWTON_H
#define PAL_DYNAMICS_NEWTON_H

#include "dynamics/linear.h"
#include "dynamics/newton_layout.h"
#include "dynamics/tracks.h"

static inline vec3 move_at_rest(__global const newton_state *newton,
                                __global const state_slice *state, uint v)
{
    return along3(scale3(LOAD3(state, last_move, v), (real)newton->of_move),
                  load_velocity(state, v).high, (real)newton->of_velocity);
}

static inline vec3 velocity_after(__global const newton_state *newton,
                                  __global const state_slice *state, uint v, vec3 move)
{
    return flush3(scale3(sub3(move, move_at_rest(newton, state, v)), (real)newton->rate), 0x1p-40f);
}

/* What the velocity, or the angular momentum, would be with no force. */
static inline vec3 coasting(__global const newton_state *newton, __global const state_slice *state,
                            uint v)
{
    return along3(scale3(load_velocity(state, v).high, (real)newton->kept),
                  LOAD3(state, last_gain, v), (real)newton->of_gain);
}

/* Inertia and drag, for each unit of mass. */
static inline vec3 resistance(__global const newton_state *newton, __global const body_span *body,
                              __global const state_slice *state, uint v, vec3 velocity)
{
    return along3(scale3(sub3(coasting(newton, state, v), velocity), (real)newton->per_time),
                  velocity, (real)-body->damping);
}

/* Minus the derivative of that by the move. */
static inline float inertia_rate(__global const newton_state *newton,
                                 __global const body_span *body)
{
    return newton->rate * (newton->per_time + body->damping);
}

/* The slot's next u. What forces cannot move goes at its velocity, and the rest starts so. */
static inline vec3 next_move(__global const newton_state *newton, __global const state_slice *state,
                             __global newton_slice *iterates, __global float4 *moves,
                             __global const float4 *solution, uint v, mask is_free)
{
    vec3 move;
    if (newton->action == NEWTON_START || newton->action == NEWTON_REST) {
        move = scale3(load_velocity(state, v).high,
                      pick(is_free, (real)(newton->kept * newton->time), (real)newton->time));
        move = newton->action == NEWTON_REST ? zero3() : flush3(move, LEAST_MOVE);
        STORE3(iterates, guess, v, move);
    } else {
        move = load_points(moves + v);
        move = pick3(
            is_free,
            flush3(along3(move, load_points(solution + v), (real)newton->advance), LEAST_MOVE),
            move);
    }
    store_points(moves + v, move);
    return move;
}

/* Ends a substep at a slot, which then has this velocity. */
static inline void accept_slot(__global state_slice *state, uint v, vec3 move, vec3 velocity)
{
    const fine3 level = {velocity, zero3()};
    STORE3(state, last_move, v, move);
    STORE3(state, last_gain, v, sub3(velocity, load_velocity(state, v).high));
    store_velocity(state, v, level);
    store_points(QUAD(state, pushed, v), zero3());
}

#endif
