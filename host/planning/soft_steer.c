/* The forces on a simulated robot: a pull along the track, springs that keep it near the track, and
 * a squeeze that grows while it is held up. */
#include <stdlib.h>
#include <string.h>

#include "planning/soft_lead.h"
#include "planning/soft_measures.h"
#include "runtime/context.h"

enum {
    PATIENCE = 24,   /* steps without progress, once the squeeze can grow no more */
    GLIDE_EVERY = 4, /* steps between tries to glide again */
    RELAXING_STEPS = 60
};

static const double pull = 0.12; /* as the stretch of a spring; and so its speed when free */
static const double narrowing_step = 0.008;

/* A slice of a long robot, across its axis; or the whole of any other. */
typedef struct slice {
    double along; /* of the posture that it is in */
    double lag, mass;
} slice;

typedef struct steering {
    pal_leader *leader;
    slice *slices;
    size_t slice_count;
    double along, narrowing;
} steering;

static slice *slice_of(const steering *s, size_t vertex)
{
    const pal_soft_robot *robot = s->leader->trail->robot;
    const double ahead = dvec_dot(dvec_at(robot->mesh.vertices, vertex), robot->axes[0]);
    return s->slices + (size_t)fmin(fmax(ahead - robot->low[0], 0), (double)(s->slice_count - 1));
}

/* From a vertex to its place on the track. */
static dvec way_to_track(const steering *s, size_t vertex, pal_station *station)
{
    const pal_leader *leader = s->leader;
    const pal_soft_posture posture = {slice_of(s, vertex)->along, 1, leader->at.turn};
    return dvec_sub(pal_pose_vertex(&leader->track, posture, vertex, station),
                    dvec_at(pal_last_shape(leader->trail), vertex));
}

static void locate(steering *s)
{
    const pal_soft_robot *robot = s->leader->trail->robot;
    for (size_t v = 0; v < robot->mesh.vertex_count; v++) {
        pal_station station;
        const dvec way = way_to_track(s, v, &station);
        slice_of(s, v)->lag += robot->shares[v] * dvec_dot(way, station.tangent);
        slice_of(s, v)->mass += robot->shares[v];
    }
    for (slice *it = s->slices; it < s->slices + s->slice_count; it++)
        *it = (slice){.along = it->mass > 0 ? it->along - it->lag / it->mass : INFINITY};
    s->along = 0;
    for (size_t v = 0; v < robot->mesh.vertex_count; v++)
        if (robot->shares[v] > 0)
            s->along += s->leader->lead_weights[v] * slice_of(s, v)->along;
}

/* Slices wait for the one that lags most, so that the stress does not grow with the length. */
static void apply_forces(const steering *s)
{
    pal_leader *leader = s->leader;
    const pal_soft_robot *robot = leader->trail->robot;
    const slice *last = s->slices;
    for (const slice *it = s->slices; it < s->slices + s->slice_count; it++)
        last = it->along < last->along ? it : last;
    const double most = fmin(pull, leader->track.end - s->along);
    pal_clear_forces(leader->pusher);
    for (size_t v = 0; v < robot->mesh.vertex_count; v++) {
        dvec_put(leader->spare, v, (dvec){0, 0, 0});
        if (robot->shares[v] == 0)
            continue;
        pal_station at;
        const slice *it = slice_of(s, v);
        const dvec way = way_to_track(s, v, &at);
        const double slack = (0.1 + 3 * s->narrowing) * (it > last ? (double)(it - last) : 0);
        const double ahead = fmin(most, fmax(last->along + 2 * pull + slack - it->along, 0));
        pal_pull_vertex(leader->pusher, v,
                        dvec_add(way, dvec_scale(at.tangent, ahead - dvec_dot(way, at.tangent))));
        /* A long robot is squeezed only where the walls are near. */
        const double need = robot->is_long ? fmin(fmax(4 - 2.5 * at.room / robot->reach, 0), 1) : 1;
        dvec_put(leader->spare, v, dvec_scale(at.tangent, sqrt(need * s->narrowing)));
    }
    pal_press_robot(leader->pusher, leader->spare);
}

/* Only if the way on is free too. */
static palpa_status try_to_glide(const steering *s, bool *glides)
{
    pal_leader *leader = s->leader;
    const size_t count = leader->trail->shapes.count;
    pal_soft_posture posture = leader->at;
    const pal_soft_posture before = posture;
    posture.along = fmin(s->along + 0.2, leader->track.end);
    PAL_TRY(pal_try_posture(leader, posture, glides));
    posture.along = fmin(posture.along + 0.3, leader->track.end);
    if (*glides)
        PAL_TRY(pal_try_posture(leader, posture, glides));
    if (!*glides)
        leader->trail->shapes.count = count, leader->at = before;
    return PALPA_OK;
}

static palpa_status steer(steering *s, double blocked, bool *passed)
{
    pal_leader *leader = s->leader;
    const double hardest = 1.5 * leader->squeeze; /* a large strain falls short of its stress */
    double farthest = -INFINITY;
    bool jammed = false;
    PAL_TRY(pal_start_pushing(leader->pusher, 1));
    locate(s);
    for (int step = 1, idle = 0; !jammed && idle < PATIENCE; step++) {
        const double before = s->along, free_travel = pull * leader->pusher->step;
        apply_forces(s);
        PAL_TRY(pal_push_once(leader->pusher, &jammed));
        locate(s);
        const bool is_at_end = s->along > leader->track.end - pull;
        if (is_at_end || (step % GLIDE_EVERY == 0 && s->along + 0.2 >= blocked))
            PAL_TRY(try_to_glide(s, passed));
        if (!*passed && is_at_end && leader->trail->robot->is_long)
            leader->at.along = leader->track.end, *passed = true;
        if (*passed)
            break;
        const double pace = (s->along - before) / free_travel;
        if (step > 3)
            s->narrowing += narrowing_step * (pace < 0.5 ? 1 : pace > 0.9 ? -0.5 : 0);
        s->narrowing = fmin(fmax(s->narrowing, 0), hardest);
        idle += s->narrowing >= hardest || is_at_end;
        if (s->along > farthest + 0.1)
            farthest = s->along, idle = 0;
    }
    return PALPA_OK;
}

palpa_status pal_steer_soft_robot(pal_leader *leader, double blocked, bool *passed)
{
    const pal_soft_robot *robot = leader->trail->robot;
    steering s = {.leader = leader,
                  .slice_count = robot->is_long ? (size_t)(robot->high[0] - robot->low[0]) : 1};
    if (!(s.slices = calloc(s.slice_count, sizeof *s.slices)))
        return PAL_NO_MEMORY(pal_error(leader->trail->context));
    for (size_t i = 0; i < s.slice_count; i++)
        s.slices[i].along = leader->at.along;
    *passed = false;
    const palpa_status status = steer(&s, blocked, passed);
    free(s.slices);
    return status;
}

static dvec way_to_goal(const pal_leader *leader, const double *shape, dvec goal)
{
    return dvec_sub(goal, pal_mean_of_shape(leader->trail->robot, leader->lead_weights, shape));
}

/* Shifts the leader's shape to the goal first. */
static palpa_status try_at_goal(pal_leader *leader, dvec goal, bool *added)
{
    pal_shift_shape(leader->trail->robot, way_to_goal(leader, leader->shape, goal), leader->shape);
    return pal_try_shape(leader->trail, leader->shape, added);
}

static palpa_status try_at_rest(pal_leader *leader, dvec goal, bool *rests)
{
    pal_fit_rest_shape(leader->trail->robot, pal_last_shape(leader->trail), leader->shape);
    return try_at_goal(leader, goal, rests);
}

palpa_status pal_relax_soft_robot(pal_leader *leader, dvec goal, double *miss)
{
    pal_soft_trail *trail = leader->trail;
    bool rests = false, jammed = false;
    PAL_TRY(try_at_rest(leader, goal, &rests));
    if (!rests)
        PAL_TRY(pal_start_pushing(leader->pusher, 0.2));
    for (int step = 1; step <= RELAXING_STEPS && !rests && !jammed; step++) {
        const dvec way = way_to_goal(leader, pal_last_shape(trail), goal);
        pal_clear_forces(leader->pusher);
        for (size_t v = 0; v < trail->robot->mesh.vertex_count; v++)
            if (leader->lead_weights[v] > 0)
                pal_pull_vertex(leader->pusher, v, dvec_scale(way, 2));
        pal_press_robot(leader->pusher, NULL);
        PAL_TRY(pal_push_once(leader->pusher, &jammed));
        if (step % GLIDE_EVERY == 0)
            PAL_TRY(try_at_rest(leader, goal, &rests));
    }
    if (!rests) {
        memcpy(leader->shape, pal_last_shape(trail), trail->shapes.width * sizeof *leader->shape);
        PAL_TRY(try_at_goal(leader, goal, &rests));
    }
    *miss = dvec_length(way_to_goal(leader, pal_last_shape(trail), goal));
    return PALPA_OK;
}
