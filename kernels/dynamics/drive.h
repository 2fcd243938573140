/* What a drive does in a substep, for both integrators. For LANES of 1. */
#ifndef PAL_DYNAMICS_DRIVE_H
#define PAL_DYNAMICS_DRIVE_H

#include "dynamics/drive_layout.h"
#include "dynamics/rigid.h"

/* A force or a torque at the substep's end if the body coasts, and how it falls for each unit by
 * which the body's move and its velocity exceed that. */
typedef struct tug {
    vec3 pull;
    float stiffness, damping;
} tug;

typedef struct tugs {
    tug moving, turning;
} tugs;

typedef struct drive_time {
    float start, length;
    float kept; /* as in a newton_state */
} drive_time;

static inline quaternion composed(quaternion a, quaternion b)
{
    const vec3 axis = add3(along3(scale3(a.axis, b.w), b.axis, a.w), cross3(a.axis, b.axis));
    const quaternion product = {flush3(axis, 0x1p-40f),
                                flush(a.w * b.w - dot3(a.axis, b.axis), 0x1p-40f)};
    return product;
}

/* The shorter one, as axis times angle: from a series for the arctangent of an eighth of it. */
static inline vec3 turn_between(quaternion from, quaternion to)
{
    const quaternion back = {scale3(from.axis, -1.0f), from.w};
    const quaternion q = normalised(composed(to, back));
    const vec3 quarter = scale3(q.axis, divide(q.w < 0.0f ? -1.0f : 1.0f, 1.0f + magnitude(q.w)));
    const vec3 eighth = scale3(quarter, divide(1.0f, 1.0f + root(1.0f + dot3(quarter, quarter))));
    const float squared = dot3(eighth, eighth);
    return scale3(eighth, 8.0f - squared * (8.0f / 3.0f - squared * (1.6f - squared)));
}

static inline float share_within(vec3 a, float limit)
{
    const float length = way_of(a);
    return length > limit ? divide(limit, length) : 1.0f;
}

/* From the stretch at the substep's start, to where the goal will be, and the velocities of the
 * goal and the body. Past its limit, a spring is taken as a softer one for the substep. The stretch
 * is limited first, so that the damper still bounds the speed of a body that is far from its goal.
 */
static inline tug tug_of(drive_spring spring, vec3 gap, vec3 wanted, vec3 velocity, float time)
{
    const vec3 stretch = flush3(along3(gap, velocity, -time), 0x1p-40f);
    const float within = share_within(scale3(stretch, spring.stiffness), spring.limit);
    /* A far goal that comes back must not push the body away from it. */
    if (within < 1.0f && dot3(wanted, stretch) < 0.0f)
        wanted = along3(wanted, stretch,
                        (within - 1.0f) * divide(dot3(wanted, stretch), dot3(stretch, stretch)));
    const vec3 pull = flush3(along3(scale3(stretch, within * spring.stiffness),
                                    flush3(sub3(wanted, velocity), 0x1p-40f), spring.damping),
                             0x1p-60f);
    const float share = share_within(pull, spring.limit);
    const tug t = {scale3(pull, share), share * within * spring.stiffness, share * spring.damping};
    return t;
}

static inline quaternion goal_of(__global const drive *d, float time)
{
    const quaternion base = {spread_point(d->base), d->base[3]};
    return turned(base, scale3(spread_point(d->spin), lesser(time, d->lasts)));
}

/* The same as turn_between() for a body that has a lead, but only about its axis. */
static inline float lag_behind(__global const drive *d, __global const state_slice *state,
                               quaternion lead, vec3 axis, float time)
{
    const vec3 turn =
        turn_between(orientation_of(state, d->slot), composed(lead, goal_of(d, time)));
    return flush(dot3(axis, turn), 0x1p-40f);
}

static inline vec3 axis_of(__global const drive *d, quaternion lead)
{
    return flush3(apply(rotation_of(lead), spread_point(d->axis)), 0x1p-30f);
}

static inline vec3 motion_at(__global const state_slice *state, uint slot, drive_time time)
{
    return scale3(load_velocity(state, slot).high, time.kept);
}

/* The share of the substep for which the goal moves. */
static inline float goal_pace(__global const drive *d, drive_time time)
{
    const float left = greater(d->lasts - time.start, 0.0f);
    return left < time.length ? time.kept * divide(left, time.length) : time.kept;
}

static inline tugs tugs_from_lead(__global const drive *d, __global const drive *lead,
                                  __global const state_slice *state, drive_time time)
{
    const quaternion turn = orientation_of(state, lead->slot);
    const vec3 axis = axis_of(d, turn);
    const float spin = dot3(axis, sub3(motion_at(state, d->slot + SPIN_SLOT, time),
                                       motion_at(state, lead->slot + SPIN_SLOT, time)));
    const float lag = lag_behind(d, state, turn, axis, time.start + time.length);
    const float wanted = dot3(spread_point(d->spin), spread_point(d->axis)) * goal_pace(d, time);
    const tugs t = {{zero3(), 0.0f, 0.0f},
                    tug_of(d->turning, scale3(axis, lag), scale3(axis, wanted), scale3(axis, spin),
                           time.length)};
    return t;
}

/* A lead bears the springs of those that it leads, as they are stretched at the substep's start. */
static inline tugs tugs_from_goal(__global const drive *d, __global const drive *drives,
                                  __global const state_slice *state, drive_time time)
{
    const float end = time.start + time.length, pace = goal_pace(d, time);
    const quaternion turn = orientation_of(state, d->slot);
    const vec3 velocity = motion_at(state, d->slot, time),
               spin = motion_at(state, d->slot + SPIN_SLOT, time);
    const vec3 gap = along3(sub3(spread_point(d->goal), load_shift(state, d->slot).high),
                            spread_point(d->velocity), lesser(end, d->lasts));
    tugs t = {
        tug_of(d->moving, gap, scale3(spread_point(d->velocity), pace), velocity, time.length),
        tug_of(d->turning, turn_between(turn, goal_of(d, end)), scale3(spread_point(d->spin), pace),
               spin, time.length)};
    for (uint b = d->next; b != NOTHING; b = drives[b].next) {
        const vec3 axis = axis_of(drives + b, turn);
        const float lag = lag_behind(drives + b, state, turn, axis, time.start);
        const tug led = tug_of(drives[b].turning, scale3(axis, lag), zero3(), zero3(), 0.0f);
        t.turning.pull = sub3(t.turning.pull, led.pull);
        t.turning.stiffness += led.stiffness;
    }
    return t;
}

/* On body b, with its weight. `state` is that of the substep's start. */
static inline tugs tugs_on(uint b, __global const drive *drives, __global const state_slice *state,
                           drive_time time)
{
    __global const drive *d = drives + b;
    tugs t = d->lead == NOTHING ? tugs_from_goal(d, drives, state, time)
                                : tugs_from_lead(d, drives + d->lead, state, time);
    const vec3 weight = spread_point(d->weight);
    const vec3 lever = flush3(
        apply(rotation_of(orientation_of(state, d->slot)), spread_point(d->lever)), 0x1p-40f);
    t.moving.pull = add3(t.moving.pull, weight);
    t.turning.pull = flush3(add3(t.turning.pull, cross3(lever, weight)), 0x1p-60f);
    return t;
}

/* The impulse for k of 0, and its moment for 1. */
static inline vec3 tally_of(__global const state_slice *state, uint slot, uint k)
{
    const quad sum = load_quads(QUAD(state, pushed, slot + TALLY_SLOT + k));
    return flush3(along3(first_three(sum), load_points(QUAD(state, pushed, slot + k)), sum.d),
                  0x1p-80f);
}

/* The velocity that a unit force adds to this much inertia in a substep of backward Euler. */
static inline float tugged_response(tug t, float inertia, float substep)
{
    return divide(substep, inertia + substep * (t.damping + substep * t.stiffness));
}

#endif
