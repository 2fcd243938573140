/* The simulated device. Moving and turning obey the same linear equation, in a short substep. */
#include <stdlib.h>

#include "geometry/pose.h"
#include "geometry/quaternion.h"
#include "haptics/trajectory.h"
#include "runtime/error.h"

static const double longest_substep = 2.5e-4; /* s */
static const double fastest_pace = 1e6;       /* 1/s */
static const double longest_gap = 10;         /* s between readings; more is passed over */

typedef struct freedom {
    double mass, damping, grip_stiffness, grip_damping;
} freedom;

struct palpa_hand {
    palpa_hand_def def; /* with a trajectory of its own */
    freedom moving, turning;
    double substep;
    palpa_hand_state state;
    palpa_feedback acting;
};

palpa_hand_def palpa_default_hand_def(void)
{
    return (palpa_hand_def){.size = sizeof(palpa_hand_def),
                            .start = {palpa_pose_at(0, 0, 0), 0},
                            .mass = 0.1,
                            .inertia = 1e-4,
                            .damping = 1,
                            .angular_damping = 1e-3,
                            .is_delayed = true,
                            .grip_stiffness = 200,
                            .grip_damping = 2,
                            .angular_grip_stiffness = 0.2,
                            .angular_grip_damping = 2e-3};
}

/* What acts through one substep. */
typedef struct drive {
    dvec rendered, pushed;
    dvec lead, travel; /* of the hand: ahead of the handle at the start, and in the substep */
} drive;

/* By the classical Runge-Kutta rule. Returns how far the handle went. */
static dvec advance(const freedom *f, const drive *by, double h, double velocity[3],
                    palpa_hand_state *state)
{
    static const double shares[] = {0, 0.5, 0.5, 1}, weights[] = {1, 2, 2, 1};
    const dvec first = dvec_at(velocity, 0), hand_speed = dvec_scale(by->travel, 1 / h);
    dvec speed = {0}, rate = {0}, moved = {0}, last = first;
    for (int i = 0; i < 4; i++) {
        const double t = shares[i] * h, weight = weights[i] * h / 6;
        const dvec stretch = dvec_add(by->lead, dvec_scale(dvec_sub(hand_speed, speed), t));
        speed = dvec_add(first, dvec_scale(rate, t));
        const dvec grip = dvec_add(dvec_scale(stretch, f->grip_stiffness),
                                   dvec_scale(dvec_sub(hand_speed, speed), f->grip_damping));
        const dvec others =
            dvec_sub(dvec_add(by->rendered, by->pushed), dvec_scale(speed, f->damping));
        rate = dvec_scale(dvec_add(grip, others), 1 / f->mass);
        moved = dvec_add(moved, dvec_scale(speed, weight));
        last = dvec_add(last, dvec_scale(rate, weight));
        state->dissipated += weight * f->damping * dvec_dot(speed, speed);
    }
    state->work += dvec_dot(by->rendered, moved);
    dvec_put(velocity, 0, last);
    return moved;
}

static dquat turn_by(dvec turn)
{
    const double angle = dvec_length(turn);
    return angle > 0 ? dquat_of(palpa_pose_turned((double[]){turn.x, turn.y, turn.z}, angle))
                     : (dquat){.w = 1};
}

static void take_substep(palpa_hand *hand, double time, double h)
{
    palpa_hand_state *state = &hand->state;
    const palpa_pose pose = state->handle.pose;
    drive moving = {.rendered = dvec_at(hand->acting.force, 0),
                    .pushed = dvec_at(hand->def.push, 0)};
    drive turning = {.rendered = dvec_at(hand->acting.torque, 0),
                     .pushed = dvec_at(hand->def.twist, 0)};
    if (hand->def.trajectory.count > 0) {
        palpa_handle from, to;
        pal_follow_trajectory(hand->def.trajectory, time, &from);
        pal_follow_trajectory(hand->def.trajectory, time + h, &to);
        moving.lead = dvec_sub(dvec_at(from.pose.position, 0), dvec_at(pose.position, 0));
        moving.travel = dvec_sub(dvec_at(to.pose.position, 0), dvec_at(from.pose.position, 0));
        turning.lead = pal_turn_between(pose, from.pose);
        turning.travel = pal_turn_between(from.pose, to.pose);
        state->handle.jaw = to.jaw;
    }
    const dvec moved = advance(&hand->moving, &moving, h, state->velocity, state);
    const dvec turned = advance(&hand->turning, &turning, h, state->spin, state);
    state->handle.pose = dquat_pose(dquat_multiply(turn_by(turned), dquat_of(pose)),
                                    dvec_add(dvec_at(pose.position, 0), moved));
}

static dvec round_to(dvec a, double step)
{
    return dvec_scale((dvec){round(a.x / step), round(a.y / step), round(a.z / step)}, step);
}

static palpa_handle encode(const palpa_hand_def *def, palpa_handle handle)
{
    if (def->encoder_step > 0)
        dvec_put(handle.pose.position, 0,
                 round_to(dvec_at(handle.pose.position, 0), def->encoder_step));
    if (def->angular_encoder_step > 0) {
        const dvec turn = pal_turn_between(palpa_pose_at(0, 0, 0), handle.pose);
        dquat_put(&handle.pose, turn_by(round_to(turn, def->angular_encoder_step)));
    }
    return handle;
}

static bool read_handle(void *user, double time, palpa_handle *handle)
{
    palpa_hand *hand = user;
    if (!isfinite(time))
        return false;
    const double gap = fmin(time - hand->state.time, longest_gap);
    const size_t count = gap > 0 ? (size_t)ceil(gap / hand->substep) : 0;
    for (size_t i = count; i > 0; i--)
        take_substep(hand, time - gap * (double)i / (double)count, gap / (double)count);
    hand->state.time = time;
    hand->acting = hand->state.feedback;
    *handle = encode(&hand->def, hand->state.handle);
    return true;
}

static void write_feedback(void *user, double time, const palpa_feedback *feedback)
{
    (void)time;
    palpa_hand *hand = user;
    hand->state.feedback = *feedback;
    if (!hand->def.is_delayed)
        hand->acting = *feedback;
}

static palpa_status check_def(const palpa_hand_def *def, palpa_error *error)
{
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_hand_def()"));
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"mass", def->mass},
                   {"inertia", def->inertia},
                   {"damping", def->damping},
                   {"angular_damping", def->angular_damping},
                   {"encoder_step", def->encoder_step},
                   {"angular_encoder_step", def->angular_encoder_step},
                   {"grip_stiffness", def->grip_stiffness},
                   {"grip_damping", def->grip_damping},
                   {"angular_grip_stiffness", def->angular_grip_stiffness},
                   {"angular_grip_damping", def->angular_grip_damping}};
    for (size_t i = 0; i < PAL_LENGTH(numbers); i++) {
        const double value = numbers[i].value;
        if (!isfinite(value) || value < 0 || (i < 2 && value == 0))
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                            "hand: %s is %g, but must be finite, and %s", numbers[i].name, value,
                            i < 2 ? "above 0" : "0 or more");
    }
    if (!dvec_is_finite(dvec_at(def->push, 0)) || !dvec_is_finite(dvec_at(def->twist, 0)) ||
        !isfinite(def->start.jaw))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "hand: the push, the twist and the starting jaw must be finite");
    return pal_check_pose(def->start.pose, "hand: start", error);
}

/* A bound on how fast the free motion changes, in 1/s. */
static double pace_of(const freedom *f)
{
    return sqrt(f->grip_stiffness / f->mass) + (f->damping + f->grip_damping) / f->mass;
}

palpa_status palpa_create_hand(const palpa_hand_def *def, palpa_haptic_device *device,
                               palpa_hand **hand, palpa_error *error)
{
    if (hand)
        *hand = NULL;
    if (!hand || !device)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the device or the hand to fill in is NULL");
    PAL_TRY(check_def(def, error));
    const double grips = def->trajectory.count > 0;
    palpa_hand made = {
        .def = *def,
        .moving = {def->mass, def->damping, grips * def->grip_stiffness, grips * def->grip_damping},
        .turning = {def->inertia, def->angular_damping, grips * def->angular_grip_stiffness,
                    grips * def->angular_grip_damping},
        .state.handle = def->start};
    const double pace = fmax(pace_of(&made.moving), pace_of(&made.turning));
    if (pace > fastest_pace)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "hand: the handle would respond in %g s, but the least is %g; raise its "
                        "mass or its inertia",
                        1 / pace, 1 / fastest_pace);
    made.substep = 1 / fmax(1 / longest_substep, 10 * pace);
    PAL_TRY(pal_copy_trajectory(def->trajectory, false, &made.def.trajectory, error));
    *hand = malloc(sizeof made);
    if (!*hand) {
        pal_free_trajectory(made.def.trajectory);
        return PAL_NO_MEMORY(error);
    }
    **hand = made;
    device->read = read_handle;
    device->write = write_feedback;
    device->user = *hand;
    return PALPA_OK;
}

void palpa_destroy_hand(palpa_hand *hand)
{
    if (hand)
        pal_free_trajectory(hand->def.trajectory);
    free(hand);
}

palpa_hand_state palpa_read_hand(const palpa_hand *hand)
{
    return hand ? hand->state : (palpa_hand_state){0};
}
