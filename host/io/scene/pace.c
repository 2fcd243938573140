/* How long a playback takes from each waypoint to the next. */
#include <stdlib.h>

#include "io/scene/plan.h"

static const double top_speed = 1; /* rad/s, and a quarter as many m/s */
static const double top_acceleration =
    2; /* the same for each s; arms bear it beside their weight */
static const double kinematic_duration = 4; /* s, unless the joints are slower */

/* No less than the angle between two rotations, and at most 1.6 times that. */
static double turn_between(const double *from, const double *to)
{
    const dquat a = dquat_unit((dquat){from[0], dvec_at(from + 1, 0)}),
                b = dquat_unit((dquat){to[0], dvec_at(to + 1, 0)});
    return M_PI * dvec_length(dquat_multiply(dquat_invert(a), b).v);
}

/* A motor's eased move peaks at 1.5 times its mean speed, and accelerates by 6 moves / time^2. */
static double time_of_joints(const palpa_robot *robot, const double *from, const double *to,
                             bool has_motors)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    double time = 0;
    for (size_t l = 0; l < info->def.link_count; l++) {
        const palpa_joint_def *joint = &info->def.links[l].joint;
        const uint32_t first = info->first_coordinates[l];
        if (first == PALPA_NO_LINK || joint->type == PALPA_FLOATING_JOINT)
            continue;
        const double move = joint->type == PALPA_BALL_JOINT ? turn_between(from + first, to + first)
                                                            : fabs(to[first] - from[first]),
                     unit = joint->type == PALPA_PRISMATIC_JOINT ? 0.25 : 1,
                     limit = joint->max_speed > 0 ? joint->max_speed : INFINITY;
        time = fmax(time, has_motors ? fmax(1.6 * move / fmin(limit, unit * top_speed),
                                            sqrt(6 * move / (unit * top_acceleration)))
                                     : move / limit);
    }
    return time;
}

/* Puts in steps[i] how far the fastest vertex is at waypoint i from where it was at the last. */
static palpa_status measure_moves(const palpa_scene_plan *plan, double *steps, palpa_error *error)
{
    const size_t count = plan->stage.bodies[plan->mover].mesh.vertex_count;
    double *shapes = calloc(6 * count, sizeof *shapes);
    palpa_status status = shapes ? PALPA_OK : PAL_NO_MEMORY(error);
    for (size_t i = 0; i < plan->answer.path.count && status == PALPA_OK; i++) {
        status = pal_find_shape(plan, plan->mover, pal_waypoint(plan, i),
                                shapes + i % 2 * 3 * count, error);
        for (size_t v = 0; v < count && i > 0; v++)
            steps[i] = fmax(steps[i],
                            dvec_length(dvec_sub(dvec_at(shapes, v), dvec_at(shapes, count + v))));
    }
    free(shapes);
    return status;
}

palpa_status pal_pace_path(const palpa_scene_plan *plan, bool has_motors, double *steps,
                           palpa_error *error)
{
    const size_t count = plan->answer.path.count;
    PAL_TRY(has_motors ? PALPA_OK : measure_moves(plan, steps, error));
    double whole = 0;
    for (size_t i = 1; i < count; i++)
        whole += steps[i];
    for (size_t i = 1; i < count; i++) {
        double time = whole > 0 ? kinematic_duration * steps[i] / whole : 0;
        if (plan->robot)
            time = fmax(time, time_of_joints(plan->robot, pal_waypoint(plan, i - 1),
                                             pal_waypoint(plan, i), has_motors));
        steps[i] = steps[i - 1] + fmax(ceil(time / PAL_PLAYBACK_STEP), 1);
    }
    return PALPA_OK;
}
