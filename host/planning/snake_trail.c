/* Keeps as waypoints only those steps that a free motion cannot skip. */
#include <stdlib.h>
#include <string.h>

#include "planning/path.h"
#include "planning/snake.h"
#include "runtime/error.h"

#define LEAST_GAP 0.02 /* radii */

enum {
    MOST_STEPS = 64 /* that wait */
};

palpa_status pal_start_trail(const palpa_robot *robot, pal_wall_tree *walls, palpa_path *path,
                             pal_trail *trail, palpa_error *error)
{
    *trail = (pal_trail){.path = path};
    PAL_TRY(pal_start_chain(robot, walls, &trail->chain, error));
    trail->steps = malloc(MOST_STEPS * robot->info.coordinate_count * sizeof(double));
    return trail->steps ? PALPA_OK : PAL_NO_MEMORY(error);
}

void pal_free_trail(pal_trail *trail)
{
    pal_free_chain(&trail->chain);
    free(trail->steps);
    *trail = (pal_trail){0};
}

/* A ball joint takes the shorter turn, which may lead through the back of a wide cone. */
static bool keeps_to_cones(const palpa_robot *robot, const double *from, const double *to)
{
    for (uint32_t s = 1; s < robot->segment_count; s++) {
        const palpa_joint_def *joint = pal_joint_of(robot, s);
        if (joint->type != PALPA_BALL_JOINT || joint->upper >= PAL_PI)
            continue;
        const dquat a = dquat_at(from + robot->segments[s].first_q);
        const dquat b = dquat_at(to + robot->segments[s].first_q);
        if (a.w * b.w * (a.w * b.w + dvec_dot(a.v, b.v)) <= 0)
            return false;
    }
    return true;
}

/* From the waypoint that is so many before the end. */
static bool reaches(pal_trail *trail, size_t back, const double *q)
{
    const palpa_path *path = trail->path;
    const double *from = path->waypoints + (path->count - back) * path->width;
    return keeps_to_cones(trail->chain.robot, from, q) &&
           pal_is_chain_motion_free(&trail->chain, from, q);
}

static palpa_status add_waypoint(pal_trail *trail, palpa_error *error)
{
    palpa_path *path = trail->path;
    const size_t width = path->width;
    size_t taken = trail->count;
    while (taken > 1 && !reaches(trail, 1, trail->steps + (taken - 1) * width))
        taken = 2 * taken / 3;
    const double *q = trail->steps + (taken - 1) * width;
    const bool took_all = taken == trail->count;
    if (took_all && path->count > 1 && reaches(trail, 2, q))
        path->count--;
    PAL_TRY(pal_add_waypoint(path, q, error));
    trail->count -= taken;
    memmove(trail->steps, q + width, trail->count * width * sizeof *q);
    trail->stride = taken + (took_all ? 1 + taken / 2 : 0);
    return PALPA_OK;
}

palpa_status pal_extend_trail(pal_trail *trail, const double *q, palpa_error *error)
{
    palpa_path *path = trail->path;
    if (!path->count) {
        path->width = trail->chain.robot->info.coordinate_count;
        trail->chain.least_gap = LEAST_GAP * trail->chain.radius;
        trail->count = 0;
        trail->stride = MOST_STEPS / 4;
        return pal_add_waypoint(path, q, error);
    }
    memcpy(trail->steps + trail->count++ * path->width, q, path->width * sizeof *q);
    return trail->count >= trail->stride || trail->count == MOST_STEPS ? add_waypoint(trail, error)
                                                                       : PALPA_OK;
}

palpa_status pal_end_trail(pal_trail *trail, palpa_error *error)
{
    while (trail->count)
        PAL_TRY(add_waypoint(trail, error));
    palpa_path *path = trail->path;
    pal_chain *chain = &trail->chain;
    memset(chain->moves, 0, chain->count * sizeof *chain->moves);
    vec3 before = zero3();
    path->length = 0;
    for (size_t i = 0; i < path->count; i++) {
        const double *q = path->waypoints + i * path->width;
        pal_weld_chain(chain, q, false);
        pal_aim_chain(chain, q, NULL);
        pal_pose_chain(chain, 0, chain->postures);
        const vec3 tip = pal_axis_point(chain, chain->postures, chain->count);
        path->length += i ? norm3(sub3(tip, before)) : 0;
        before = tip;
    }
    return PALPA_OK;
}
