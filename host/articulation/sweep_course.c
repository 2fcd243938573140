/* A motion, as what each segment does in its parent. */
#define REAL_IS_DOUBLE
#include "articulation/sweep.h"
#include "common/sine.h"

/* The first slice turns no path by more than this many radians. */
#define FIRST_TURN 1.0F

pal_float_pose pal_round_pose(palpa_pose pose)
{
    const double *r = pose.rotation, *p = pose.position;
    return (pal_float_pose){{(float)r[1], (float)r[2], (float)r[3], (float)r[0]},
                            {(float)p[0], (float)p[1], (float)p[2], 0}};
}

static pal_course course_of(const pal_segment *segment, const double *from, const double *to)
{
    const palpa_pose start = pal_segment_pose(segment, from);
    pal_course c = {{start.rotation[0], dvec_at(start.rotation + 1, 0)},
                    dvec_at(start.position, 0),
                    .axis = segment->axis};
    if (segment->type == PALPA_REVOLUTE_JOINT || segment->type == PALPA_CONTINUOUS_JOINT) {
        c.angle = segment->multiplier * (to[segment->first_q] - from[segment->first_q]);
    } else if (segment->type != PALPA_FIXED_JOINT) {
        const palpa_pose end = pal_segment_pose(segment, to);
        c.travel = dvec_sub(dvec_at(end.position, 0), c.at);
        bool turns = false;
        for (int k = 0; k < 4; k++)
            turns |= start.rotation[k] != end.rotation[k];
        const dvec spin = turns ? pal_turn_between(start, end) : (dvec){0, 0, 0};
        c.angle = dvec_length(spin);
        if (c.angle > 0)
            c.axis = dquat_apply(dquat_invert(c.turn), dvec_scale(spin, 1 / c.angle));
    }
    return c;
}

pal_path_sums pal_set_course(palpa_sweeper *sweeper, const double *from, const double *to,
                             pal_float_course *rounded)
{
    const palpa_robot *robot = sweeper->robot;
    pal_path_sums most = {0};
    for (uint32_t s = 0; s < robot->segment_count; s++) {
        pal_course c = course_of(robot->segments + s, from, to);
        const pal_course *parent = s ? sweeper->courses + robot->segments[s].parent : NULL;
        const double slide = dvec_length(c.travel);
        const double length =
            s ? fmax(dvec_length(c.at), dvec_length(dvec_add(c.at, c.travel))) : 0;
        c.turned = fabs(c.angle) + (parent ? parent->turned : 0);
        c.slid = slide + (parent ? parent->slid : 0);
        c.length = length + (parent ? parent->length : 0);
        sweeper->courses[s] = c;
        const pal_path_sums sums = {(float)c.turned, (float)c.slid, (float)c.length};
        rounded[s] = (pal_float_course){pal_round_pose(dquat_pose(c.turn, c.at)),
                                        {(float)c.axis.x, (float)c.axis.y, (float)c.axis.z},
                                        (float)c.angle,
                                        {(float)c.travel.x, (float)c.travel.y, (float)c.travel.z},
                                        (float)slide,
                                        sums,
                                        (float)length};
        most = (pal_path_sums){sums.turned > most.turned ? sums.turned : most.turned,
                               sums.slid > most.slid ? sums.slid : most.slid,
                               sums.length > most.length ? sums.length : most.length};
    }
    return most;
}

pal_sweep_march pal_start_sweep(const palpa_sweeper *sweeper, pal_path_sums most, bool probes)
{
    const pal_course *root = sweeper->courses;
    const bool is_state = most.turned == 0 && most.slid == 0;
    pal_sweep_march march = {
        .next_stage = is_state ? (probes ? PAL_FREE : PAL_LIST) : PAL_SEARCH,
        .next_end = most.turned > FIRST_TURN ? FIRST_TURN / most.turned : 1,
        .patience = 1,
        .farthest = (float)(dvec_largest(root->at) + root->slid + most.length + sweeper->reach),
        .probes = probes};
    march.stage = probes ? PAL_PROBE : march.next_stage;
    march.end = probes ? 1 : march.next_end;
    return march;
}

void pal_follow_course(const palpa_sweeper *sweeper, double time, palpa_pose *poses)
{
    for (uint32_t s = 0; s < sweeper->robot->segment_count; s++) {
        const pal_course *c = sweeper->courses + s;
        const turn half = turn_by(time * c->angle / 2);
        const dquat by = {half.cosine, dvec_scale(c->axis, half.sine)};
        const palpa_pose own =
            dquat_pose(dquat_multiply(c->turn, by), dvec_add(c->at, dvec_scale(c->travel, time)));
        poses[s] = s ? pal_compose_poses(poses[sweeper->joints[s].parent], own) : own;
    }
}
