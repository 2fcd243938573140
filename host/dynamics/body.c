/* Reading and setting the state of bodies. */
#include "dynamics/body.h"

#include <stdlib.h>

#include "dynamics/adaptive/remesh.h"
#include "dynamics/choice.h"
#include "dynamics/drive.h"
#include "dynamics/elements/tangles.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/motion.h"
#include "dynamics/state.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

/* Each fills in three doubles for each vertex of each of the peers, of which there is at least one.
 */
typedef palpa_status (*vertex_getter)(pal_bodies peers, double *vectors);

static palpa_status get_positions(pal_bodies peers, double *positions)
{
    const palpa_body *model = peers.bodies[0];
    const size_t count = model->vertex_count;
    for (size_t i = 0; i < peers.count && model->layered; i++)
        pal_get_layered_positions(peers.bodies[i], positions + 3 * i * count);
    if (model->layered)
        return PALPA_OK;
    state_slice *states = NULL;
    const palpa_status status =
        pal_is_posed(model) ? PALPA_OK : pal_fetch_states(model->world, peers, PAL_NOW, &states);
    for (size_t i = 0, first = 0; i < peers.count && status == PALPA_OK; i++) {
        const palpa_body *body = peers.bodies[i];
        const pal_transform placement = pal_pose_transform(body->pose);
        for (size_t v = 0; v < count; v++)
            dvec_put(positions, i * count + v,
                     states ? pal_get_position(&body->soft, states + first, v)
                            : pal_transform_point(&placement, dvec_at(body->rigid.points, v)));
        pal_fill_inactive(body, positions + 3 * i * count);
        first += body->soft.slot_count / SLICE;
    }
    free(states);
    return status;
}

/* Of a posed body: in its own coordinates, the point that palpa_body_state calls its centre. */
static dvec pivot_of(const palpa_body *body)
{
    return pal_is_movable(body) ? pal_own_mass(body).centre : (dvec){0};
}

palpa_status pal_get_motions(pal_bodies peers, double *motions)
{
    if (peers.count > 0 && pal_is_movable(peers.bodies[0]))
        PAL_TRY(pal_fetch_motions(peers, motions));
    for (size_t i = 0; i < peers.count; i++) {
        const palpa_body *body = peers.bodies[i];
        if (body->rigid.drive) {
            const pal_transform placement = pal_pose_transform(body->pose);
            const dvec arm =
                pal_transform_vector(&placement, dvec_sub(pivot_of(body), body->rigid.centre));
            dvec_put(
                motions, 2 * i,
                dvec_add(dvec_at(motions, 2 * i), dvec_cross(dvec_at(motions, 2 * i + 1), arm)));
        } else if (!pal_is_movable(body)) {
            dvec_put(motions, 2 * i, body->rigid.last_velocity);
            dvec_put(motions, 2 * i + 1, body->rigid.last_spin);
        }
    }
    return PALPA_OK;
}

static void spread_motion(const palpa_body *body, const double motion[6], double *velocities)
{
    const pal_transform placement = pal_pose_transform(body->pose);
    for (size_t v = 0; v < body->vertex_count; v++) {
        const dvec arm = pal_transform_vector(
            &placement, dvec_sub(dvec_at(body->rigid.points, v), pivot_of(body)));
        dvec_put(velocities, v, dvec_add(dvec_at(motion, 0), dvec_cross(dvec_at(motion, 1), arm)));
    }
}

static palpa_status get_velocities(pal_bodies peers, double *velocities)
{
    const palpa_body *model = peers.bodies[0];
    for (size_t i = 0; i < peers.count && model->layered; i++)
        pal_get_layered_velocities(peers.bodies[i], velocities + 3 * i * model->vertex_count);
    if (model->layered)
        return PALPA_OK;
    if (!pal_is_posed(model))
        return pal_fetch_velocities(peers, velocities);
    double *motions = calloc(peers.count, sizeof(double[6]));
    const palpa_status status =
        motions ? pal_get_motions(peers, motions) : PAL_NO_MEMORY(pal_error(model->world->context));
    for (size_t i = 0; i < peers.count && status == PALPA_OK; i++)
        spread_motion(peers.bodies[i], motions + 6 * i, velocities + 3 * i * model->vertex_count);
    free(motions);
    return status;
}

static palpa_status get_masses(pal_bodies peers, double *masses)
{
    for (size_t i = 0; i < peers.count; i++) {
        const palpa_body *body = peers.bodies[i];
        for (size_t v = 0; v < body->vertex_count; v++, masses += 3)
            *masses = pal_is_soft(body) ? pal_callers_mass(body, v) : 0;
    }
    return PALPA_OK;
}

static palpa_status read_vertices(palpa_body *model, pal_bodies peers, vertex_getter get,
                                  size_t width, palpa_array to)
{
    if (!model)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = model->world->context;
    const size_t count = peers.count * model->vertex_count;
    double *vectors = calloc(count + 1, 3 * sizeof *vectors);
    if (!vectors)
        return PAL_NO_MEMORY(pal_error(context));
    const fenv_t callers = pal_enter_default_mode();
    palpa_status status = peers.count > 0 ? get(peers, vectors) : PALPA_OK;
    if (status == PALPA_OK)
        status = pal_deliver(context,
                             palpa_host_array(vectors, PALPA_FLOAT64, count, 3 * sizeof *vectors),
                             to, width, model->name);
    free(vectors);
    return pal_leave_default_mode(&callers, status);
}

palpa_status pal_read_positions(palpa_body *model, pal_bodies peers, palpa_array positions)
{
    return read_vertices(model, peers, get_positions, 3, positions);
}

palpa_status pal_read_velocities(palpa_body *model, pal_bodies peers, palpa_array velocities)
{
    return read_vertices(model, peers, get_velocities, 3, velocities);
}

palpa_status palpa_read_positions(palpa_body *body, palpa_array positions)
{
    return pal_read_positions(body, (pal_bodies){&body, 1}, positions);
}

palpa_status palpa_read_velocities(palpa_body *body, palpa_array velocities)
{
    return pal_read_velocities(body, (pal_bodies){&body, 1}, velocities);
}

palpa_status palpa_read_masses(palpa_body *body, palpa_array masses)
{
    return read_vertices(body, (pal_bodies){&body, 1}, get_masses, 1, masses);
}

palpa_status palpa_read_active_triangles(palpa_body *body, palpa_array triangles)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    return pal_deliver(body->world->context, palpa_indices(body->triangles, body->triangle_count),
                       triangles, 3, body->name);
}

palpa_status palpa_read_triangles(palpa_body *body, palpa_array triangles)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    const pal_level mesh = pal_callers_mesh(body);
    return pal_deliver(body->world->context, palpa_indices(mesh.triangles, mesh.triangle_count),
                       triangles, 3, body->name);
}

/* Each takes three doubles a vertex. `put` may count on what `check` has passed. */
typedef struct vertex_setter {
    palpa_status (*check)(const palpa_body *body, const double *vectors);
    void (*put)(palpa_body *body, const double *vectors, state_slice *state);
} vertex_setter;

static dvec mean_shift(const palpa_body *body, const double *positions)
{
    dvec sum = {0};
    size_t used = 0;
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (body->soft.slots[v] == PAL_NO_SLOT)
            continue;
        sum = dvec_add(sum, dvec_sub(dvec_at(positions, v), dvec_at(body->soft.rest, v)));
        used++;
    }
    return dvec_scale(sum, 1 / (double)used);
}

static palpa_status check_positions(const palpa_body *body, const double *positions)
{
    const pal_soft *soft = &body->soft;
    for (size_t v = 0; v < body->vertex_count; v++)
        if (soft->slots[v] != PAL_NO_SLOT)
            PAL_TRY(pal_check_position(body, v, dvec_at(positions, v)));
    const dvec mean = mean_shift(body, positions);
    for (size_t v = 0; v < body->vertex_count; v++) {
        const dvec shift = dvec_sub(dvec_sub(dvec_at(positions, v), dvec_at(soft->rest, v)), mean);
        if (soft->slots[v] != PAL_NO_SLOT && dvec_length(shift) > 100 * soft->size)
            return PAL_REFUSE_BODY(body,
                                   "vertex %zu would be %g m from the rest of the body, which is "
                                   "%g m across; check the units",
                                   v, dvec_length(shift), soft->size);
    }
    return PALPA_OK;
}

static void put_positions(palpa_body *body, const double *positions, state_slice *state)
{
    pal_soft *soft = &body->soft;
    soft->now.offset = mean_shift(body, positions);
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        const size_t i = soft->slots[v] - soft->first_slot;
        pal_put_position(soft, state, v, dvec_at(positions, v));
        pal_put_floats(state[i / SLICE].pushed[i % SLICE], 1, (dvec){0});
    }
    pal_scene_of(body)->parted = false;
    soft->elements.was_set = true;
}

static palpa_status check_velocities(const palpa_body *body, const double *velocities)
{
    for (size_t v = 0; v < body->vertex_count; v++)
        if (!(dvec_length(dvec_at(velocities, v)) <= PAL_MAX_SPEED))
            return PAL_REFUSE_BODY(body, "vertex %zu is faster than the limit of %g m/s", v,
                                   PAL_MAX_SPEED);
    return PALPA_OK;
}

static void put_velocities(palpa_body *body, const double *velocities, state_slice *state)
{
    pal_soft *soft = &body->soft;
    for (size_t v = 0; v < body->vertex_count; v++)
        if (soft->slots[v] != PAL_NO_SLOT && soft->pins[v] == PAL_UNPINNED)
            pal_put_velocity(soft, state, v, dvec_at(velocities, v));
    soft->now.last_substep = 0;
}

static palpa_status set_vertices(palpa_body *model, pal_bodies peers, vertex_setter setter,
                                 palpa_array from)
{
    PAL_TRY(pal_require_type(model, PALPA_SOFT));
    palpa_world *world = model->world;
    const size_t each = 3 * model->vertex_count;
    if (from.count != peers.count * model->vertex_count)
        return PAL_REFUSE_BODY(model, "the array has %zu items, but there are %zu vertices",
                               from.count, peers.count * model->vertex_count);
    const fenv_t callers = pal_enter_default_mode();
    double *vectors = NULL;
    state_slice *states = NULL;
    palpa_status status = pal_copy_reals(world->context, from, 3, model->name, &vectors);
    if (status == PALPA_OK)
        status = pal_activate_all(peers);
    for (size_t i = 0; i < peers.count && status == PALPA_OK; i++)
        status = pal_in_scene(world, peers.bodies[i]->scene,
                              setter.check(peers.bodies[i], vectors + i * each));
    if (status == PALPA_OK)
        status = pal_fetch_states(world, peers, PAL_NOW, &states);
    for (size_t i = 0; i < peers.count && status == PALPA_OK; i++)
        setter.put(peers.bodies[i], vectors + i * each,
                   states + i * peers.bodies[i]->soft.slot_count / SLICE);
    if (status == PALPA_OK)
        status = pal_store_states(world, peers, states);
    if (status == PALPA_OK)
        pal_note_edits(world, peers);
    free(vectors);
    free(states);
    return pal_leave_default_mode(&callers, pal_conclude_call(world, status));
}

palpa_status pal_set_positions(palpa_body *model, pal_bodies peers, palpa_array positions)
{
    return set_vertices(model, peers, (vertex_setter){check_positions, put_positions}, positions);
}

palpa_status pal_set_velocities(palpa_body *model, pal_bodies peers, palpa_array velocities)
{
    return set_vertices(model, peers, (vertex_setter){check_velocities, put_velocities},
                        velocities);
}

palpa_status palpa_set_positions(palpa_body *body, palpa_array positions)
{
    return pal_set_positions(body, (pal_bodies){&body, 1}, positions);
}

palpa_status palpa_set_velocities(palpa_body *body, palpa_array velocities)
{
    return pal_set_velocities(body, (pal_bodies){&body, 1}, velocities);
}

palpa_wrench palpa_body_wrench(const palpa_body *body)
{
    return body ? body->wrench : (palpa_wrench){{0}, {0}};
}

static palpa_status measure_motion(palpa_body *body, palpa_body_state *state)
{
    const pal_transform placement = pal_pose_transform(body->pose);
    double motion[6];
    PAL_TRY(pal_get_motions((pal_bodies){&body, 1}, motion));
    dvec_put(state->center, 0, pal_transform_point(&placement, pivot_of(body)));
    dvec_put(state->velocity, 0, dvec_at(motion, 0));
    dvec_put(state->spin, 0, dvec_at(motion, 1));
    for (size_t i = 0; i < 3; i++)
        for (size_t j = 0; j < 3; j++)
            state->inertia[i][j] = pal_own_mass(body).inertia[i == j ? i : 6 - i - j];
    return PALPA_OK;
}

/* `vectors` has room for three doubles a vertex. */
static palpa_status measure(palpa_body *body, double *vectors, palpa_body_state *state)
{
    const pal_soft *soft = &body->soft;
    const bool is_soft = pal_is_soft(body);
    PAL_TRY(get_positions((pal_bodies){&body, 1}, vectors));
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
    state->mass = pal_own_mass(body).mass;
    state->volume = is_soft ? soft->rest_volume : body->rigid.volume;

    PAL_TRY(get_velocities((pal_bodies){&body, 1}, vectors));
    for (size_t v = 0; v < body->vertex_count; v++)
        state->max_speed = fmax(state->max_speed, dvec_length(dvec_at(vectors, v)));
    if (body->layered)
        pal_measure_layered(body, state);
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
                                .triangle_count = pal_callers_mesh(body).triangle_count,
                                .active_triangle_count = body->triangle_count,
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
