/* Pins, and forces on vertices. */
#include "dynamics/pins.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/adaptive/remesh.h"
#include "dynamics/kernels.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/motion.h"
#include "dynamics/state.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

/* A caller's list of vertices, with a vector for each or with none. */
typedef struct selection {
    size_t count;
    uint32_t *indices;
    double *vectors;
} selection;

typedef palpa_status (*selection_use)(palpa_body *body, selection chosen);

static palpa_status copy_selection(palpa_body *body, palpa_array indices,
                                   const palpa_array *vectors, selection *chosen)
{
    palpa_context *context = body->world->context;
    if (vectors && vectors->count != indices.count)
        return PAL_REFUSE_BODY(body, "there are %zu indices but %zu vectors", indices.count,
                               vectors->count);
    chosen->count = indices.count;
    PAL_TRY(
        pal_copy_indices(context, indices, 1, body->vertex_count, body->name, &chosen->indices));
    return vectors ? pal_copy_reals(context, *vectors, 3, body->name, &chosen->vectors) : PALPA_OK;
}

static palpa_status set_layered_forces(palpa_body *body, selection chosen)
{
    return pal_set_layered_forces(body, chosen.count, chosen.indices, chosen.vectors);
}

static palpa_status with_selection(palpa_body *body, palpa_array indices,
                                   const palpa_array *vectors, selection_use use)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_require_type(body, use == set_layered_forces ? PALPA_LAYERED : PALPA_SOFT));
    const fenv_t callers = pal_enter_default_mode();
    selection chosen = {0};
    palpa_status status = copy_selection(body, indices, vectors, &chosen);
    if (status == PALPA_OK)
        status = pal_conclude_call(body->world, use(body, chosen));
    free(chosen.indices);
    free(chosen.vectors);
    return pal_leave_default_mode(&callers, status);
}

/* Sets one float of a slot's vertex_slice; `row` is the byte offset of the row. */
static word_edit edit_of(uint32_t slot, size_t row, float value)
{
    return (word_edit){(uint32_t)((slot / SLICE * sizeof(vertex_slice) + row) / sizeof(float)) +
                           slot % SLICE,
                       value};
}

static word_edit mobility_edit(const pal_soft *soft, size_t v)
{
    return edit_of(soft->slots[v], offsetof(vertex_slice, mobility),
                   soft->pins[v] == PAL_UNPINNED ? 1 / soft->masses[v] : 0);
}

/* Makes three edits. */
static void edit_force(word_edit *edits, uint32_t slot, dvec force)
{
    float parts[3];
    pal_put_floats(parts, 1, force);
    for (size_t k = 0; k < 3; k++)
        edits[k] =
            edit_of(slot, offsetof(vertex_slice, applied) + k * SLICE * sizeof(float), parts[k]);
}

static dvec force_on(const pal_soft *soft, size_t v)
{
    return soft->forces ? dvec_at(soft->forces, v) : (dvec){0};
}

static palpa_status apply_edits(palpa_world *world, const word_edit *edits, size_t count)
{
    PAL_TRY(pal_upload(world->context, &world->edits, count * sizeof *edits, edits));
    return PAL_LAUNCH(world->context, &pal_edit_words, count, PAL_BUFFER(world->edits),
                      PAL_BUFFER(world->shared.vertices.buffer));
}

static palpa_status apply_aims(palpa_world *world, const pin_aim *aims, size_t count)
{
    PAL_TRY(pal_upload(world->context, &world->edits, count * sizeof *aims, aims));
    return PAL_LAUNCH(world->context, &pal_aim_pins, count, PAL_BUFFER(world->edits),
                      PAL_BUFFER(world->states[PAL_NOW]));
}

static palpa_status set_pins(palpa_body *body, selection chosen, pal_pin pin)
{
    palpa_world *world = body->world;
    pal_soft *soft = &body->soft;
    word_edit *edits = calloc(chosen.count + 1, sizeof *edits);
    pin_aim *stops = calloc(chosen.count + 1, sizeof *stops);
    palpa_status status = edits && stops ? PALPA_OK : PAL_NO_MEMORY(pal_error(world->context));
    size_t count = 0;
    for (size_t i = 0; i < chosen.count && status == PALPA_OK; i++) {
        const uint32_t v = chosen.indices[i], slot = soft->slots[v];
        const bool changes = (soft->pins[v] == PAL_UNPINNED) != (pin == PAL_UNPINNED);
        soft->pins[v] = (uint8_t)pin;
        if (slot == PAL_NO_SLOT || !changes)
            continue;
        stops[count].vertex = slot;
        edits[count++] = mobility_edit(soft, v);
    }
    if (status == PALPA_OK)
        status = apply_edits(world, edits, count);
    if (status == PALPA_OK && pin != PAL_UNPINNED)
        status = apply_aims(world, stops, count);
    free(edits);
    free(stops);
    if (count > 0)
        pal_note_edits(world, (pal_bodies){&body, 1});
    /* Pinned vertices may lie in other bodies. */
    world->summarised = false;
    pal_scene_of(body)->parted &= pin != PAL_UNPINNED;
    return status;
}

static palpa_status pin(palpa_body *body, selection chosen)
{
    PAL_TRY(pal_activate(body, chosen.indices, chosen.count));
    /* As coasting, so that the next step stops one that was on its way somewhere. */
    body->soft.pins_move |= body->soft.targets != NULL;
    return set_pins(body, chosen, body->soft.targets ? PAL_COASTING : PAL_HELD);
}

static palpa_status unpin(palpa_body *body, selection chosen)
{
    return set_pins(body, chosen, PAL_UNPINNED);
}

palpa_status palpa_pin_vertices(palpa_body *body, palpa_array indices)
{
    return with_selection(body, indices, NULL, pin);
}

palpa_status palpa_unpin_vertices(palpa_body *body, palpa_array indices)
{
    return with_selection(body, indices, NULL, unpin);
}

static palpa_status pin_box(palpa_body *body, dvec min, dvec max, const double *points,
                            uint32_t *indices)
{
    const pal_soft *soft = &body->soft;
    /* So that a box which ends exactly on a face of the body takes it, however scaling rounded. */
    const double slack =
        soft->meshing ? PALPA_PIN_SLACK * soft->meshing->tet_size : 1e-7 * soft->unit;
    dvec low = {INFINITY, INFINITY, INFINITY}, high = dvec_scale(low, -1);
    size_t count = 0;
    for (uint32_t v = 0; v < body->vertex_count; v++) {
        if (!pal_is_in_use(body, v))
            continue;
        const dvec p = dvec_at(points, v);
        low = dvec_min(low, p);
        high = dvec_max(high, p);
        const dvec out = dvec_max(dvec_sub(min, p), dvec_sub(p, max));
        if (out.x <= slack && out.y <= slack && out.z <= slack)
            indices[count++] = v;
    }
    if (count == 0)
        return PAL_REFUSE_BODY(body,
                               "the pin box from (%g, %g, %g) to (%g, %g, %g) holds no vertex; the "
                               "body reaches from (%g, %g, %g) to (%g, %g, %g)",
                               min.x, min.y, min.z, max.x, max.y, max.z, low.x, low.y, low.z,
                               high.x, high.y, high.z);
    return palpa_pin_vertices(body, palpa_indices(indices, count));
}

palpa_status palpa_pin_box(palpa_body *body, const double min[3], const double max[3])
{
    PAL_TRY(pal_require_type(body, PALPA_SOFT));
    if (!min || !max || isnan(min[0]) || isnan(min[1]) || isnan(min[2]) || isnan(max[0]) ||
        isnan(max[1]) || isnan(max[2]))
        return PAL_REFUSE_BODY(body, "%s", "a corner of the pin box is NULL or NaN");
    double *points = calloc(body->vertex_count, 3 * sizeof *points);
    uint32_t *indices = calloc(body->vertex_count, sizeof *indices);
    palpa_status status =
        points && indices ? palpa_read_positions(body, palpa_doubles(points, body->vertex_count))
                          : PAL_NO_MEMORY(pal_error(body->world->context));
    if (status == PALPA_OK)
        status = pin_box(body, dvec_at(min, 0), dvec_at(max, 0), points, indices);
    free(points);
    free(indices);
    return status;
}

static palpa_status move_pins(palpa_body *body, selection chosen)
{
    pal_soft *soft = &body->soft;
    for (size_t i = 0; i < chosen.count; i++) {
        const uint32_t v = chosen.indices[i];
        if (soft->pins[v] == PAL_UNPINNED && pal_is_in_use(body, v))
            return PAL_REFUSE_BODY(body, "vertex %u is not pinned; pin it before moving it", v);
        PAL_TRY(pal_check_position(body, v, dvec_at(chosen.vectors, i)));
    }
    if (!soft->targets)
        soft->targets = calloc(body->vertex_count, 3 * sizeof(double));
    if (!soft->targets)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    for (size_t i = 0; i < chosen.count; i++) {
        if (soft->slots[chosen.indices[i]] == PAL_NO_SLOT)
            continue;
        dvec_put(soft->targets, chosen.indices[i], dvec_at(chosen.vectors, i));
        soft->pins[chosen.indices[i]] = PAL_AIMED;
        soft->pins_move = true;
    }
    return PALPA_OK;
}

palpa_status palpa_move_pins(palpa_body *body, palpa_array indices, palpa_array positions)
{
    return with_selection(body, indices, &positions, move_pins);
}

palpa_status palpa_move_vertices(palpa_body *body, palpa_array positions)
{
    PAL_TRY(pal_require_type(body, PALPA_ANIMATED));
    if (positions.count != body->vertex_count)
        return PAL_REFUSE_BODY(body, "the array has %zu items, but there are %zu vertices",
                               positions.count, body->vertex_count);
    selection all = {body->vertex_count, malloc(body->vertex_count * sizeof(uint32_t)), NULL};
    for (uint32_t v = 0; all.indices && v < all.count; v++)
        all.indices[v] = v;
    palpa_status status =
        all.indices ? pal_copy_reals(body->world->context, positions, 3, body->name, &all.vectors)
                    : PAL_NO_MEMORY(pal_error(body->world->context));
    if (status == PALPA_OK)
        status = move_pins(body, all);
    free(all.indices);
    free(all.vectors);
    return status;
}

/* Returns the count of aims. */
static size_t aim_pins_of(const palpa_body *body, double dt, pin_aim *aims)
{
    const pal_soft *soft = &body->soft;
    size_t count = 0;
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT || soft->pins[v] < PAL_AIMED)
            continue;
        aims[count] = (pin_aim){.vertex = soft->slots[v]};
        if (soft->pins[v] == PAL_AIMED) {
            aims[count].rate = (float)(1 / dt);
            pal_put_floats(aims[count].shift, 1, pal_shift_to(soft, v, dvec_at(soft->targets, v)));
        }
        count++;
    }
    return count;
}

palpa_status pal_launch_pins(palpa_world *world, double dt)
{
    size_t room = 0, count = 0;
    for (size_t i = 0; i < world->body_count; i++)
        room += world->bodies[i]->soft.pins_move ? world->bodies[i]->vertex_count : 0;
    if (room == 0)
        return PALPA_OK;
    pin_aim *aims = malloc(room * sizeof *aims);
    if (!aims)
        return PAL_NO_MEMORY(pal_error(world->context));
    for (size_t i = 0; i < world->body_count; i++)
        if (world->bodies[i]->soft.pins_move)
            count += aim_pins_of(world->bodies[i], dt, aims + count);
    world->summarised = false;
    const palpa_status status = apply_aims(world, aims, count);
    free(aims);
    return status;
}

void pal_land_pins(const pal_scene *scene)
{
    FOR_EACH_BODY (body, scene) {
        pal_soft *soft = &body->soft;
        if (!soft->pins_move)
            continue;
        soft->pins_move = false;
        for (size_t v = 0; v < body->vertex_count; v++) {
            soft->pins_move |= soft->pins[v] == PAL_AIMED;
            if (soft->pins[v] >= PAL_AIMED)
                soft->pins[v] = soft->pins[v] == PAL_AIMED ? PAL_COASTING : PAL_HELD;
        }
    }
}

/* `sums` has three zeros a vertex. */
static palpa_status sum_forces(const palpa_body *body, selection chosen, double *sums)
{
    const double per_newton = 1 / (pal_mass_unit(&body->soft) * body->soft.unit);
    for (size_t i = 0; i < chosen.count; i++) {
        const uint32_t v = chosen.indices[i];
        const dvec sum =
            dvec_add(dvec_at(sums, v), dvec_scale(dvec_at(chosen.vectors, i), per_newton));
        if (!(dvec_length(sum) < 1e20))
            return PAL_REFUSE_BODY(body, "the force on vertex %u is absurdly large for its mass",
                                   v);
        dvec_put(sums, v, sum);
    }
    return PALPA_OK;
}

/* The next kick also covers the half substep before now, in which the old forces acted. So each
 * velocity is first given the difference, and a force's impulse is exactly its size times its time.
 */
static palpa_status replace_forces(palpa_body *body, const double *sums, state_slice *state,
                                   word_edit *edits)
{
    const pal_soft *soft = &body->soft;
    size_t count = 0;
    for (size_t v = 0; v < body->vertex_count; v++) {
        const dvec change = dvec_sub(dvec_at(sums, v), force_on(soft, v));
        if (dvec_length(change) == 0 || soft->slots[v] == PAL_NO_SLOT)
            continue;
        edit_force(edits + count, soft->slots[v], dvec_at(sums, v));
        count += 3;
        const double response =
            soft->unit * pal_kick_gain(soft, soft->now.last_substep / 2) / soft->masses[v];
        if (soft->pins[v] == PAL_UNPINNED)
            pal_put_velocity(
                soft, state, v,
                dvec_sub(pal_get_velocity(soft, state, v), dvec_scale(change, response)));
    }
    PAL_TRY(pal_store_state(body, state));
    return apply_edits(body->world, edits, count);
}

/* Shortens the list of indices to those that have a force. */
static palpa_status activate_loaded(palpa_body *body, selection chosen, const double *sums)
{
    size_t count = 0;
    for (size_t i = 0; i < chosen.count; i++)
        if (dvec_largest(dvec_at(sums, chosen.indices[i])) > 0)
            chosen.indices[count++] = chosen.indices[i];
    return pal_activate(body, chosen.indices, count);
}

static palpa_status set_forces(palpa_body *body, selection chosen)
{
    double *sums = calloc(body->vertex_count, 3 * sizeof *sums);
    word_edit *edits = malloc(3 * body->vertex_count * sizeof *edits);
    state_slice *state = NULL;
    palpa_status status = sums && edits ? sum_forces(body, chosen, sums)
                                        : PAL_NO_MEMORY(pal_error(body->world->context));
    if (status == PALPA_OK)
        status = activate_loaded(body, chosen, sums);
    if (status == PALPA_OK)
        status = pal_fetch_state(body, &state);
    if (status == PALPA_OK)
        status = replace_forces(body, sums, state, edits);
    free(status == PALPA_OK ? body->soft.forces : sums);
    if (status == PALPA_OK)
        body->soft.forces = sums;
    free(edits);
    free(state);
    return status;
}

palpa_status palpa_set_forces(palpa_body *body, palpa_array indices, palpa_array forces)
{
    return with_selection(body, indices, &forces,
                          body && body->layered ? set_layered_forces : set_forces);
}

/* Returns the count of edits. */
static size_t list_changes(const palpa_body *body, const pal_soft *old, word_edit *edits)
{
    const pal_soft *soft = &body->soft;
    size_t count = 0;
    for (size_t v = 0; v < body->vertex_count && pal_is_soft(body); v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        if ((soft->pins[v] == PAL_UNPINNED) != (old->pins[v] == PAL_UNPINNED))
            edits[count++] = mobility_edit(soft, v);
        if (dvec_length(dvec_sub(force_on(soft, v), force_on(old, v))) == 0)
            continue;
        edit_force(edits + count, soft->slots[v], force_on(soft, v));
        count += 3;
    }
    return count;
}

palpa_status pal_update_pins(palpa_world *world, pal_bodies all, const palpa_body *old)
{
    size_t room = 1, count = 0;
    for (size_t i = 0; i < all.count; i++)
        room += 4 * (size_t)all.bodies[i]->soft.slot_count;
    word_edit *edits = malloc(room * sizeof *edits);
    if (!edits)
        return PAL_NO_MEMORY(pal_error(world->context));
    for (size_t i = 0; i < all.count; i++)
        count += list_changes(all.bodies[i], &old[i].soft, edits + count);
    const palpa_status status = apply_edits(world, edits, count);
    free(edits);
    return status;
}
