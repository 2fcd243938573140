/* Where a robot's links are, and how they move with its joints. */
#include <string.h>

#include "articulation/robot_store.h"
#include "geometry/angle.h"
#include "geometry/quaternion.h"
#include "runtime/float_mode.h"

/* Beyond this a coordinate has lost all meaning, and sums of them could overflow. */
#define LARGEST 1e30

static dquat turn_of(palpa_pose pose)
{
    return (dquat){pose.rotation[0], dvec_at(pose.rotation + 1, 0)};
}

/* As pal_compose_poses(), for rotations that are of unit length already. */
static palpa_pose chain(palpa_pose outer, palpa_pose inner)
{
    const dquat turn = turn_of(outer);
    return dquat_pose(
        dquat_multiply(turn, turn_of(inner)),
        dvec_add(dvec_at(outer.position, 0), dquat_apply(turn, dvec_at(inner.position, 0))));
}

static dquat turn_at(const double *q)
{
    return dquat_of((palpa_pose){.rotation = {q[0], q[1], q[2], q[3]}});
}

palpa_pose pal_segment_pose(const pal_segment *segment, const double *q)
{
    if (segment->type == PALPA_FIXED_JOINT)
        return segment->origin;
    q += segment->first_q;
    const double value = segment->multiplier * q[0] + segment->offset;
    dquat turn = {1, {0, 0, 0}};
    dvec shift = {0, 0, 0};
    if (segment->type == PALPA_FLOATING_JOINT) {
        shift = dvec_at(q, 0);
        turn = turn_at(q + 3);
    } else if (segment->type == PALPA_BALL_JOINT) {
        turn = turn_at(q);
    } else if (segment->type == PALPA_PRISMATIC_JOINT) {
        shift = dvec_scale(segment->axis, value);
    } else {
        turn = (dquat){pal_cos(value / 2), dvec_scale(segment->axis, pal_sin(value / 2))};
    }
    return chain(segment->origin, dquat_pose(turn, shift));
}

void pal_place_segments(const palpa_robot *robot, palpa_pose base, const double *q,
                        palpa_pose *poses)
{
    poses[0] = pal_compose_poses(base, pal_segment_pose(&robot->segments[0], q));
    for (uint32_t s = 1; s < robot->segment_count; s++)
        poses[s] =
            chain(poses[robot->segments[s].parent], pal_segment_pose(&robot->segments[s], q));
}

palpa_status pal_check_coordinates(const palpa_robot *robot, const double *q, const char *what,
                                   palpa_error *error)
{
    if (!q && robot->info.coordinate_count)
        return PAL_REFUSE_ROBOT(error, "%s is NULL, but the robot has %zu coordinates", what,
                                robot->info.coordinate_count);
    for (uint32_t s = 0; q && s < robot->segment_count; s++) {
        const pal_segment *segment = &robot->segments[s];
        const uint32_t count = segment->leader == s ? pal_coordinate_count(segment->type) : 0;
        const uint32_t end = segment->first_q + count;
        for (uint32_t i = segment->first_q; i < end; i++)
            if (!(fabs(q[i]) <= LARGEST))
                return PAL_REFUSE_ROBOT(error,
                                        "%s: coordinate %u, of %s, is %g, but must be finite and "
                                        "within %g",
                                        what, i, pal_joint_label(robot, segment->link).text, q[i],
                                        LARGEST);
        if (count > 1 && !isfinite(turn_at(q + end - 4).w))
            return PAL_REFUSE_ROBOT(error,
                                    "%s: the rotation of %s is 0, 0, 0, 0; no rotation is 1, 0, "
                                    "0, 0",
                                    what, pal_joint_label(robot, segment->link).text);
    }
    return PALPA_OK;
}

void palpa_neutral_coordinates(const palpa_robot *robot, double *q)
{
    for (uint32_t s = 0; robot && q && s < robot->segment_count; s++) {
        const pal_segment *segment = &robot->segments[s];
        const palpa_joint_def *joint = pal_joint_of(robot, s);
        const uint32_t count = segment->leader == s ? pal_coordinate_count(segment->type) : 0;
        if (count == 1)
            q[segment->first_q] = fmin(fmax(0, joint->lower), joint->upper);
        for (uint32_t k = 0; count > 1 && k < count; k++)
            q[segment->first_q + k] = k == count - 4;
    }
}

static palpa_status check_call(const palpa_robot *robot, const double *q, const void *answer,
                               palpa_error *error)
{
    if (!robot || !answer)
        return PAL_REFUSE_ROBOT(error, "%s is NULL", robot ? "the answer's array" : "the robot");
    return pal_check_coordinates(robot, q, "q", error);
}

palpa_status palpa_find_link_poses(const palpa_robot *robot, const double *q, palpa_pose *poses,
                                   palpa_error *error)
{
    PAL_TRY(check_call(robot, q, poses, error));
    const fenv_t callers = pal_enter_default_mode();
    for (uint32_t s = 0; s < robot->segment_count; s++) {
        const pal_segment *segment = &robot->segments[s];
        const palpa_pose own = pal_segment_pose(segment, q);
        poses[segment->link] = s ? chain(poses[robot->segments[segment->parent].link], own) : own;
    }
    for (uint32_t link = 0; link < robot->info.def.link_count; link++) {
        const uint32_t first = robot->segments[robot->seats[link].segment].link;
        if (link != first)
            poses[link] = chain(poses[first], robot->seats[link].pose);
    }
    return pal_leave_default_mode(&callers, PALPA_OK);
}

/* `rows` is three rows of `width` numbers. */
static dvec column_of(const double *rows, size_t width, size_t column)
{
    return (dvec){rows[column], rows[width + column], rows[2 * width + column]};
}

static void put_column(double *rows, size_t width, size_t column, dvec a)
{
    rows[column] = a.x;
    rows[width + column] = a.y;
    rows[2 * width + column] = a.z;
}

/* In the axes of `probe`, which is the point's frame in the segment's. */
static void add_columns(const pal_segment *segment, palpa_pose probe, size_t width,
                        double *jacobian)
{
    const dquat back = dquat_invert(turn_of(probe));
    const uint32_t count = pal_speed_count(segment->type);
    for (uint32_t k = 0; k < count; k++) {
        const dvec unit = count == 1 ? dvec_scale(segment->axis, segment->multiplier)
                                     : (dvec){k % 3 == 0, k % 3 == 1, k % 3 == 2};
        const bool slides = segment->type == PALPA_PRISMATIC_JOINT || (count == 6 && k < 3);
        const dvec parts[2] = {slides ? unit : dvec_cross(unit, dvec_at(probe.position, 0)),
                               slides ? (dvec){0, 0, 0} : unit};
        for (size_t half = 0; half < 2; half++) {
            double *rows = jacobian + 3 * half * width;
            const dvec before = column_of(rows, width, segment->first_v + k);
            put_column(rows, width, segment->first_v + k,
                       dvec_add(before, dquat_apply(back, parts[half])));
        }
    }
}

palpa_status palpa_find_jacobian(const palpa_robot *robot, const double *q, uint32_t link,
                                 const double point[3], double *jacobian, palpa_error *error)
{
    PAL_TRY(check_call(robot, q, jacobian, error));
    if (link >= robot->info.def.link_count)
        return PAL_REFUSE_ROBOT(error, "the link is %u, but there are %zu, numbered from 0", link,
                                robot->info.def.link_count);
    const dvec at = point ? dvec_at(point, 0) : (dvec){0, 0, 0};
    palpa_pose probe = palpa_pose_at(at.x, at.y, at.z);
    PAL_TRY(pal_check_pose(probe, "the point", error));

    /* On the way to the root the columns are in the link's axes, so no poses need be kept. */
    const fenv_t callers = pal_enter_default_mode();
    const size_t width = robot->info.speed_count;
    memset(jacobian, 0, 6 * width * sizeof *jacobian);
    probe = chain(robot->seats[link].pose, probe);
    for (uint32_t s = robot->seats[link].segment; s != PAL_NO_SEGMENT;
         s = robot->segments[s].parent) {
        add_columns(&robot->segments[s], probe, width, jacobian);
        probe = chain(pal_segment_pose(&robot->segments[s], q), probe);
    }
    for (size_t half = 0; half < 2; half++) {
        double *rows = jacobian + 3 * half * width;
        for (size_t i = 0; i < width; i++)
            put_column(rows, width, i, dquat_apply(turn_of(probe), column_of(rows, width, i)));
    }
    return pal_leave_default_mode(&callers, PALPA_OK);
}
