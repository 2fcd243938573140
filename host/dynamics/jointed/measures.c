/* A jointed body, measured as one. */
#include <stdlib.h>

#include "dynamics/jointed/coupling.h"
#include "dynamics/jointed/jointed.h"
#include "geometry/quaternion.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

palpa_wrench palpa_jointed_wrench(const palpa_jointed_body *jointed)
{
    const fenv_t callers = pal_enter_default_mode();
    dvec force = {0}, torque = {0};
    for (size_t s = 0; jointed && s < jointed->robot->segment_count; s++) {
        const palpa_body *body = jointed->bodies[s];
        if (!body)
            continue;
        const dvec own = dvec_at(body->wrench.force, 0);
        const dvec lever =
            dvec_sub(dvec_at(body->pose.position, 0), dvec_at(jointed->def.pose.position, 0));
        force = dvec_add(force, own);
        torque =
            dvec_add(torque, dvec_add(dvec_at(body->wrench.torque, 0), dvec_cross(lever, own)));
    }
    pal_leave_default_mode(&callers, PALPA_OK);
    return (palpa_wrench){{force.x, force.y, force.z}, {torque.x, torque.y, torque.z}};
}

/* Returns their count. `points` may be NULL. */
static size_t place_vertices(const palpa_jointed_body *jointed, double *points)
{
    const palpa_robot *robot = jointed->robot;
    size_t count = 0;
    for (uint32_t l = 0; l < robot->info.def.link_count; l++) {
        const palpa_link_def *link = robot->info.def.links + l;
        if (link->triangles.count == 0)
            continue;
        const pal_transform placement = pal_pose_transform(
            pal_compose_poses(palpa_link_body(jointed, l)->pose, robot->seats[l].pose));
        for (size_t v = 0; v < link->vertices.count && points; v++)
            dvec_put(points, count + v,
                     pal_transform_point(&placement, dvec_at(link->vertices.data, v)));
        count += link->vertices.count;
    }
    return count;
}

palpa_status palpa_read_jointed_positions(palpa_jointed_body *jointed, palpa_array positions)
{
    if (!jointed)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = jointed->world->context;
    const fenv_t callers = pal_enter_default_mode();
    const size_t count = place_vertices(jointed, NULL);
    double *points = calloc(count + 1, sizeof(double[3]));
    place_vertices(jointed, points);
    const palpa_status status =
        points ? pal_deliver(context, palpa_doubles(points, count), positions, 3, jointed->name)
               : PAL_NO_MEMORY(pal_error(context));
    free(points);
    return pal_leave_default_mode(&callers, status);
}

static void measure_surface(const palpa_body *body, pal_bearing at, palpa_body_state *state)
{
    const pal_transform placement = pal_pose_transform(body->pose);
    for (size_t i = 0; i < 3 * body->triangle_count; i++) {
        const dvec point =
            pal_transform_point(&placement, dvec_at(body->rigid.points, body->triangles[i]));
        const dvec turning = dvec_cross(at.spin, dvec_sub(point, at.centre));
        dvec_put(state->min, 0, dvec_min(dvec_at(state->min, 0), point));
        dvec_put(state->max, 0, dvec_max(dvec_at(state->max, 0), point));
        state->max_speed = fmax(state->max_speed, dvec_length(dvec_add(at.velocity, turning)));
    }
    state->triangle_count += body->triangle_count;
    state->volume += body->rigid.volume;
    state->contact_thickness = fmax(state->contact_thickness, body->thickness);
}

static palpa_status measure(palpa_jointed_body *jointed, palpa_body_state *state)
{
    const palpa_robot *robot = jointed->robot;
    PAL_TRY(palpa_read_jointed_motion(jointed, PALPA_NO_LINK, jointed->after));
    *state = (palpa_body_state){.size = sizeof *state,
                                .type = PALPA_JOINTED,
                                .vertex_count = place_vertices(jointed, NULL),
                                .min = {INFINITY, INFINITY, INFINITY},
                                .max = {-INFINITY, -INFINITY, -INFINITY},
                                .pose = jointed->after[robot->segments->link].pose};
    dvec moment = {0}, momentum = {0};
    for (uint32_t s = 0; s < robot->segment_count; s++) {
        const pal_bearing at = pal_bearing_of(jointed, jointed->after, s);
        const double mass = robot->segments[s].mass;
        state->mass += mass;
        moment = dvec_add(moment, dvec_scale(at.centre, mass));
        momentum = dvec_add(momentum, dvec_scale(at.velocity, mass));
        if (jointed->bodies[s])
            measure_surface(jointed->bodies[s], at, state);
    }
    dvec_put(state->center, 0, dvec_scale(moment, 1 / state->mass));
    dvec_put(state->velocity, 0, dvec_scale(momentum, 1 / state->mass));
    dvec_put(state->spin, 0, pal_bearing_of(jointed, jointed->after, 0).spin);
    return PALPA_OK;
}

palpa_status palpa_measure_jointed_body(palpa_jointed_body *jointed, palpa_body_state *state)
{
    if (!jointed)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_check_size(pal_error(jointed->world->context), state ? &state->size : NULL,
                           sizeof *state, "set state.size to sizeof state"));
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, measure(jointed, state));
}
