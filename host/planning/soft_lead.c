#include "planning/soft_lead.h"

#include "geometry/angle.h"
#include "runtime/context.h"

enum {
    ROLLS = 12 /* in half a turn */
};

static const double least_stride = 0.1;
static const double width_step = 0.03;

/* A place on the trail to go back to. */
typedef struct mark {
    size_t count;
    pal_soft_posture at;
} mark;

static mark set_mark(const pal_leader *leader)
{
    return (mark){leader->trail->shapes.count, leader->at};
}

static void go_back(pal_leader *leader, mark to)
{
    leader->trail->shapes.count = to.count;
    leader->at = to.at;
}

palpa_status pal_try_posture(pal_leader *leader, pal_soft_posture posture, bool *moved)
{
    pal_pose_shape(&leader->track, posture, leader->shape);
    PAL_TRY(pal_try_shape(leader->trail, leader->shape, moved));
    if (*moved)
        leader->at = posture;
    return PALPA_OK;
}

static palpa_status report(pal_leader *leader)
{
    const pal_soft_track *track = &leader->track;
    const double done = (leader->at.along - track->start) / fmax(track->end - track->start, 1);
    return pal_report_search(&leader->trail->watch, 0.8 * done, pal_error(leader->trail->context));
}

static pal_soft_posture blend_postures(pal_soft_posture a, pal_soft_posture b, double t)
{
    const dvec none = {0, 0, 0};
    return (pal_soft_posture){
        a.along + t * (b.along - a.along), a.width + t * (b.width - a.width),
        dquat_of(palpa_blend_poses(dquat_pose(a.turn, none), dquat_pose(b.turn, none), t))};
}

/* As far towards a posture as it can, in strides that halve when they fail and then grow. */
static palpa_status glide(pal_leader *leader, pal_soft_posture to, bool *arrived)
{
    const pal_soft_posture from = leader->at;
    const double travel = fabs(to.along - from.along);
    const double least = travel > 0 ? least_stride / travel : 1.0 / 64;
    double done = 0, stride = travel > 2 ? 2 / travel : 1;
    while (done < 1) {
        const double next = fmin(done + stride, 1);
        PAL_TRY(pal_try_posture(leader, next < 1 ? blend_postures(from, to, next) : to, arrived));
        if (!*arrived && next - done <= least)
            break;
        stride = *arrived ? 1.25 * stride : (next - done) / 2;
        done = *arrived ? next : done;
        PAL_TRY(report(leader));
    }
    return PALPA_OK;
}

static palpa_status glide_to(pal_leader *leader, double along, bool *arrived)
{
    pal_soft_posture to = leader->at;
    to.along = fmin(fmax(along, leader->track.start), leader->track.end);
    return glide(leader, to, arrived);
}

/* Takes another width or turn, after backing off as far as that needs. */
static palpa_status reshape(pal_leader *leader, double width, dquat turn, bool *done)
{
    const double from = leader->at.along;
    *done = false;
    for (int tries = 0; tries < 4 && !*done; tries++) {
        bool backed = false;
        PAL_TRY(glide_to(leader, from - 0.3 * (1 << tries) * leader->trail->robot->reach, &backed));
        const mark before = set_mark(leader);
        PAL_TRY(glide(leader, (pal_soft_posture){leader->at.along, width, turn}, done));
        if (!*done)
            go_back(leader, before);
    }
    return PALPA_OK;
}

/* Glides on, narrowed, until it can widen again. */
static palpa_status slip_through(pal_leader *leader, double blocked, bool *passed)
{
    const double end = leader->track.end;
    bool moves = true;
    PAL_TRY(glide_to(leader, blocked, &moves));
    while (moves) {
        PAL_TRY(glide_to(leader, leader->at.along + 0.5 * leader->trail->robot->reach, &moves));
        const mark narrow = set_mark(leader);
        PAL_TRY(glide(leader, (pal_soft_posture){narrow.at.along, 1, narrow.at.turn}, passed));
        if (*passed)
            return PALPA_OK;
        go_back(leader, narrow);
        if (narrow.at.along >= end) {
            *passed = leader->trail->robot->is_long; /* which may rest against the walls */
            break;
        }
    }
    return PALPA_OK;
}

/* Keeps off the walls altogether, by the least even narrowing that does. It costs more energy than
 * leaning on them, but no edge can catch. */
static palpa_status pass_narrowed(pal_leader *leader, double blocked, bool *passed)
{
    const mark entry = set_mark(leader);
    for (int k = 1; k * width_step <= leader->squeeze + width_step && !*passed; k++) {
        bool narrowed = false;
        go_back(leader, entry);
        PAL_TRY(reshape(leader, 1 - k * width_step, entry.at.turn, &narrowed));
        if (narrowed)
            PAL_TRY(slip_through(leader, blocked, passed));
    }
    return PALPA_OK;
}

static palpa_status pass_turned(pal_leader *leader, dquat turn, double blocked, bool *passed)
{
    const mark entry = set_mark(leader);
    bool turned = false;
    PAL_TRY(reshape(leader, 1, turn, &turned));
    const mark ready = set_mark(leader);
    if (turned)
        PAL_TRY(pal_steer_soft_robot(leader, blocked, passed));
    if (!*passed) {
        go_back(leader, ready);
        if (turned)
            PAL_TRY(pass_narrowed(leader, blocked, passed));
    }
    if (!*passed)
        go_back(leader, entry);
    return PALPA_OK;
}

/* The share of its width that fits round here: how far it can swell from the track's line before it
 * meets a wall. Stops once that is under `enough`. */
static palpa_status measure_fit(pal_leader *leader, dquat turn, double enough, double *fit)
{
    *fit = 1;
    for (int k = 0; k < 9 && *fit > enough; k++) {
        const double ahead = (0.35 * ((k + 6) % 9) - 1.1) * leader->trail->robot->reach;
        const pal_soft_posture posture = {fmin(leader->at.along + ahead, leader->track.end), 1,
                                          turn};
        double time = 0;
        pal_pose_needle(&leader->track, posture, leader->spare);
        pal_pose_shape(&leader->track, posture, leader->shape);
        PAL_TRY(pal_time_to_walls(leader->trail, leader->spare, leader->shape, &time));
        *fit = fmin(*fit, time);
    }
    return PALPA_OK;
}

/* The shortest turn that lays a line along another. */
static dquat align(dvec line, dvec with)
{
    const dvec nearer = dvec_scale(line, dvec_dot(line, with) < 0 ? -1 : 1);
    return dquat_unit((dquat){1 + dvec_dot(nearer, with), dvec_cross(nearer, with)});
}

/* Tries each of its axes along the passage, and rolls about that. */
static palpa_status find_best_turn(pal_leader *leader, dquat *best, bool *is_better)
{
    const pal_soft_robot *robot = leader->trail->robot;
    const dvec way = robot->is_long
                         ? robot->axes[0]
                         : pal_tightest_station(&leader->track, leader->at.along).tangent;
    double to_beat = 0;
    PAL_TRY(measure_fit(leader, leader->at.turn, 0, &to_beat));
    const bool is_tight = to_beat < 0.82;
    to_beat += 0.03;
    for (int k = 0; is_tight && k < (robot->is_long ? 1 : 3) * ROLLS; k++) {
        const double half = PAL_PI / 2 * (k % ROLLS) / ROLLS;
        const dquat roll = {pal_cos(half), dvec_scale(way, pal_sin(half))};
        const dquat turn = dquat_multiply(roll, align(robot->axes[k / ROLLS], way));
        double fit = 0;
        PAL_TRY(measure_fit(leader, turn, to_beat, &fit));
        if (fit > to_beat)
            *best = turn, *is_better = true, to_beat = fit;
    }
    return PALPA_OK;
}

static palpa_status pass(pal_leader *leader, bool *passed)
{
    const double blocked = fmin(leader->at.along + least_stride, leader->track.end);
    dquat best = leader->at.turn;
    bool is_better = false;
    *passed = false;
    PAL_TRY(find_best_turn(leader, &best, &is_better));
    if (is_better)
        PAL_TRY(pass_turned(leader, best, blocked, passed));
    return *passed ? PALPA_OK : pass_turned(leader, leader->at.turn, blocked, passed);
}

palpa_status pal_lead_soft_robot(pal_leader *leader, bool *arrived)
{
    const double end = leader->track.end;
    leader->at = (pal_soft_posture){leader->track.start, 1, {1, {0, 0, 0}}};
    /* The track may bend where a long robot starts. */
    PAL_TRY(pal_try_posture(leader, leader->at, arrived));
    if (!*arrived)
        PAL_TRY(pal_steer_soft_robot(leader, leader->at.along, arrived));
    while (*arrived && leader->at.along < end) {
        PAL_TRY(glide_to(leader, end, arrived));
        if (!*arrived)
            PAL_TRY(pass(leader, arrived));
    }
    return PALPA_OK;
}
