/* Reading and setting the state of bodies. */
#include <stdlib.h>
#include <xxhash.h>

#include "dynamics/elements/tangles.h"
#include "dynamics/motion.h"
#include "dynamics/state.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

/* Each fills in three doubles a vertex. */
typedef palpa_status (*vertex_getter)(palpa_body *body, double *vectors);

static palpa_status get_positions(palpa_body *body, double *positions)
{
    if (pal_is_posed(body)) {
        const pal_transform placement = pal_pose_transform(body->pose);
        for (size_t v = 0; v < body->vertex_count; v++)
            dvec_put(positions, v, pal_transform_point(&placement, dvec_at(body->rigid.points, v)));
        return PALPA_OK;
    }
    state_slice *state = NULL;
    const palpa_status status = pal_fetch_state(body, &state);
    for (size_t v = 0; v < body->vertex_count && status == PALPA_OK; v++)
        dvec_put(positions, v, pal_get_position(&body->soft, state, v));
    free(state);
    return status;
}

/* Of a posed body: in its own coordinates, the point that palpa_body_state calls its centre. */
static dvec pivot_of(const palpa_body *body)
{
    return pal_is_movable(body) ? body->rigid.centre : (dvec){0};
}

static palpa_status get_motion(palpa_body *body, dvec *velocity, dvec *spin)
{
    *velocity = body->rigid.last_velocity;
    *spin = body->rigid.last_spin;
    return pal_is_movable(body) ? pal_fetch_motion(body, velocity, spin) : PALPA_OK;
}

static palpa_status get_velocities(palpa_body *body, double *velocities)
{
    if (!pal_is_posed(body))
        return pal_fetch_velocities(body, velocities);
    dvec velocity, spin;
    PAL_TRY(get_motion(body, &velocity, &spin));
    const pal_transform placement = pal_pose_transform(body->pose);
    for (size_t v = 0; v < body->vertex_count; v++) {
        const dvec arm = pal_transform_vector(
            &placement, dvec_sub(dvec_at(body->rigid.points, v), pivot_of(body)));
        dvec_put(velocities, v, dvec_add(velocity, dvec_cross(spin, arm)));
    }
    return PALPA_OK;
}

static palpa_status get_masses(palpa_body *body, double *masses)
{
    for (size_t v = 0; v < body->vertex_count; v++)
        masses[3 * v] = pal_is_soft(body) ? body->soft.masses[v] * pal_mass_unit(&body->soft) : 0;
    return PALPA_OK;
}

static palpa_status read_vertices(palpa_body *body, vertex_getter get, size_t width, palpa_array to)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = body->world->context;
    double *vectors = calloc(body->vertex_count, 3 * sizeof *vectors);
    if (!vectors)
        return PAL_NO_MEMORY(pal_error(context));
    const fenv_t callers = pal_enter_default_mode();
    palpa_status status = get(body, vectors);
    if (status == PALPA_OK)
        status = pal_deliver(
            context,
            palpa_host_array(vectors, PALPA_FLOAT64, body->vertex_count, 3 * sizeof *vectors), to,
            width, body->name);
    free(vectors);
    return pal_leave_default_mode(&callers, status);
}

palpa_status palpa_read_positions(palpa_body *body, palpa_array positions)
{
    return read_vertices(body, get_positions, 3, positions);
}

palpa_status palpa_read_velocities(palpa_body *body, palpa_array velocities)
{
    return read_vertices(body, get_velocities, 3, velocities);
}

palpa_status palpa_read_masses(palpa_body *body, palpa_array masses)
{
    return read_vertices(body, get_masses, 1, masses);
}

palpa_status palpa_read_triangles(palpa_body *body, palpa_array triangles)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    return pal_deliver(body->world->context, palpa_indices(body->triangles, body->triangle_count),
                       triangles, 3, body->name);
}

/* Each checks three doubles a vertex, and puts them in the body's state. */
typedef palpa_status (*vertex_setter)(palpa_body *body, const double *vectors, state_slice *state);

static palpa_status put_positions(palpa_body *body, const double *positions, state_slice *state)
{
    pal_soft *soft = &body->soft;
    dvec mean = {0};
    size_t used = 0;
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        PAL_TRY(pal_check_position(body, v, dvec_at(positions, v)));
        mean = dvec_add(mean, dvec_sub(dvec_at(positions, v), dvec_at(soft->rest, v)));
        used++;
    }
    mean = dvec_scale(mean, 1 / (double)used);
    for (size_t v = 0; v < body->vertex_count; v++) {
        const dvec shift = dvec_sub(dvec_sub(dvec_at(positions, v), dvec_at(soft->rest, v)), mean);
        if (soft->slots[v] != PAL_NO_SLOT && dvec_length(shift) > 100 * soft->size)
            return PAL_REFUSE_BODY(body,
                                   "vertex %zu would be %g m from the rest of the body, which is "
                                   "%g m across; check the units",
                                   v, dvec_length(shift), soft->size);
    }
    soft->now.offset = mean;
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        const size_t i = soft->slots[v] - soft->first_slot;
        pal_put_position(soft, state, v, dvec_at(positions, v));
        pal_put_floats(state[i / SLICE].pushed[i % SLICE], 1, (dvec){0});
    }
    pal_scene_of(body)->parted = false;
    soft->elements.was_set = true;
    return PALPA_OK;
}

static palpa_status put_velocities(palpa_body *body, const double *velocities, state_slice *state)
{
    pal_soft *soft = &body->soft;
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (!(dvec_length(dvec_at(velocities, v)) <= PAL_MAX_SPEED))
            return PAL_REFUSE_BODY(body, "vertex %zu is faster than the limit of %g m/s", v,
                                   PAL_MAX_SPEED);
        if (soft->slots[v] != PAL_NO_SLOT && soft->pins[v] == PAL_UNPINNED)
            pal_put_velocity(soft, state, v, dvec_at(velocities, v));
    }
    soft->now.last_substep = 0;
    return PALPA_OK;
}

static palpa_status set_vertices(palpa_body *body, vertex_setter put, palpa_array from)
{
    PAL_TRY(pal_require_type(body, PALPA_SOFT));
    if (from.count != body->vertex_count)
        return PAL_REFUSE_BODY(body, "the array has %zu items, but there are %zu vertices",
                               from.count, body->vertex_count);
    const fenv_t callers = pal_enter_default_mode();
    double *vectors = NULL;
    state_slice *state = NULL;
    palpa_status status = pal_copy_reals(body->world->context, from, 3, body->name, &vectors);
    if (status == PALPA_OK)
        status = pal_fetch_state(body, &state);
    if (status == PALPA_OK)
        status = put(body, vectors, state);
    if (status == PALPA_OK)
        status = pal_store_state(body, state);
    free(vectors);
    free(state);
    return pal_leave_default_mode(&callers, status);
}

palpa_status palpa_set_positions(palpa_body *body, palpa_array positions)
{
    return set_vertices(body, put_positions, positions);
}

palpa_status palpa_set_velocities(palpa_body *body, palpa_array velocities)
{
    return set_vertices(body, put_velocities, velocities);
}

palpa_wrench palpa_body_wrench(const palpa_body *body)
{
    return body ? body->wrench : (palpa_wrench){{0}, {0}};
}

static palpa_status measure_motion(palpa_body *body, palpa_body_state *state)
{
    const pal_transform placement = pal_pose_transform(body->pose);
    dvec velocity, spin;
    PAL_TRY(get_motion(body, &velocity, &spin));
    dvec_put(state->center, 0, pal_transform_point(&placement, pivot_of(body)));
    dvec_put(state->velocity, 0, velocity);
    dvec_put(state->spin, 0, spin);
    for (size_t i = 0; i < 3; i++)
        for (size_t j = 0; j < 3; j++)
            state->inertia[i][j] = body->rigid.inertia[i == j ? i : 6 - i - j];
    return PALPA_OK;
}

/* `vectors` has room for three doubles a vertex. */
static palpa_status measure(palpa_body *body, double *vectors, palpa_body_state *state)
{
    const pal_soft *soft = &body->soft;
    const bool is_soft = pal_is_soft(body);
    PAL_TRY(get_positions(body, vectors));
    dvec min = {INFINITY, INFINITY, INFINITY}, max = dvec_scale(min, -1), moment = {0};
    for (size_t i = 0; i < 3 * body->triangle_count; i++) {
        min = dvec_min(min, dvec_at(vectors, body->triangles[i]));
        max = dvec_max(max, dvec_at(vectors, body->triangles[i]));
    }
    double mass = 0;
    for (size_t v = 0; is_soft && v < body->vertex_count; v++) {
        mass += soft->masses[v];
        moment = dvec_add(moment, dvec_scale(dvec_at(vectors, v), soft->masses[v]));
        state->pinned_count += soft->pins[v] != PAL_UNPINNED && soft->slots[v] != PAL_NO_SLOT;
    }
    dvec_put(state->min, 0, min);
    dvec_put(state->max, 0, max);
    dvec_put(state->center, 0,
             is_soft ? dvec_scale(moment, 1 / mass) : dvec_at(body->pose.position, 0));
    state->mass = soft->mass;
    state->volume = is_soft ? soft->rest_volume : body->rigid.volume;

    PAL_TRY(get_velocities(body, vectors));
    for (size_t v = 0; v < body->vertex_count; v++)
        state->max_speed = fmax(state->max_speed, dvec_length(dvec_at(vectors, v)));
    if (pal_is_posed(body))
        return measure_motion(body, state);
    return body->tet_count ? pal_measure_tets(body, state) : PALPA_OK;
}

palpa_status palpa_read_body_state(palpa_body *body, palpa_body_state *state)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    palpa_error *error = pal_error(body->world->context);
    PAL_TRY(pal_check_size(error, state ? &state->size : NULL, sizeof *state,
                           "set state.size to sizeof state"));
    *state = (palpa_body_state){.size = sizeof *state,
                                .type = body->type,
                                .vertex_count = body->vertex_count,
                                .triangle_count = body->triangle_count,
                                .tet_count = body->tet_count,
                                .contact_thickness = body->thickness,
                                .pose = body->pose};
    double *vectors = calloc(body->vertex_count, 3 * sizeof *vectors);
    if (!vectors)
        return PAL_NO_MEMORY(error);
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = measure(body, vectors, state);
    free(vectors);
    return pal_leave_default_mode(&callers, status);
}

static palpa_status hash_body(palpa_body *body, uint64_t *hash)
{
    if (pal_is_posed(body) && !pal_is_movable(body)) {
        *hash = XXH3_64bits_withSeed(&body->pose, sizeof body->pose, *hash);
        return PALPA_OK;
    }
    state_slice *state = NULL;
    const palpa_status status = pal_fetch_state(body, &state);
    if (status == PALPA_OK) {
        const double frame[] = {body->soft.unit, pal_frame_origin(&body->soft).x,
                                pal_frame_origin(&body->soft).y, pal_frame_origin(&body->soft).z};
        *hash = XXH3_64bits_withSeed(frame, sizeof frame, *hash);
        *hash = XXH3_64bits_withSeed(pal_is_posed(body) ? body->rigid.points : body->soft.rest,
                                     3 * body->vertex_count * sizeof(double), *hash);
        for (size_t i = 0; i < body->soft.slot_count / SLICE; i++)
            *hash = XXH3_64bits_withSeed(&state[i], offsetof(state_slice, pushed), *hash);
    }
    free(state);
    return status;
}

palpa_status palpa_hash_world(palpa_world *world, uint64_t *hash)
{
    if (!world || !hash)
        return world ? PAL_REFUSE(world->context, "the place for the hash is NULL")
                     : PALPA_INVALID_ARGUMENT;
    const fenv_t callers = pal_enter_default_mode();
    palpa_status status = PALPA_OK;
    *hash = 0;
    for (size_t i = 0; i < world->body_count && status == PALPA_OK; i++)
        status = hash_body(world->bodies[i], hash);
    return pal_leave_default_mode(&callers, status);
}
