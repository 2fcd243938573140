#include "dynamics/snapshot/record.h"
#include "dynamics/drive.h"

#include <stdlib.h>

#include "collision/records.h"
#include "dynamics/adaptive/remesh.h"
#include "dynamics/jointed/keeping.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/scenes.h"
#include "dynamics/snapshot/fingerprint.h"
#include "dynamics/state.h"
#include "dynamics/ties/store.h"

enum {
    HELD_KEY = 6, /* words */
    HELD_SIZE = 56
};

palpa_status pal_begin_records(palpa_world *world, const uint32_t *scenes, size_t count,
                               pal_bodies all, pal_record_list *list)
{
    *list = (pal_record_list){calloc(count + 1, sizeof(pal_record)),
                              calloc(all.count + 1, sizeof(palpa_body)),
                              calloc(all.count + 1, sizeof(palpa_material)), NULL, count};
    if (!list->records || !list->bodies || !list->materials)
        return PAL_NO_MEMORY(pal_error(world->context));
    for (size_t k = 0; k < count; k++)
        PAL_TRY(
            pal_refuse_drives(world->scenes + scenes[k], "its scene cannot be saved or restored"));
    PAL_TRY(pal_fetch_states(world, all, PAL_NOW, &list->states));
    state_slice *states = list->states;
    for (size_t k = 0, i = 0; k < count; k++) {
        const pal_scene *scene = world->scenes + scenes[k];
        list->records[k] = (pal_record){*scene, list->bodies + i, list->materials + i, states};
        FOR_EACH_BODY (body, scene) {
            list->materials[i].size = sizeof(palpa_material);
            if (pal_has_elements(body))
                PAL_TRY(palpa_read_material(body, list->materials + i));
            list->bodies[i++] = *body;
            states += body->soft.slot_count / SLICE;
        }
    }
    return PALPA_OK;
}

void pal_end_records(pal_record_list *list)
{
    free(list->records);
    free(list->bodies);
    free(list->materials);
    free(list->states);
}

static palpa_status code_mesh(pal_codec *codec, palpa_body *body, pal_pile *changes)
{
    const pal_adaptive *adaptive = body->soft.adaptive;
    bool *active = pal_code_room(codec, adaptive->active, body->vertex_count, sizeof *active);
    if (!active)
        return PALPA_OK;
    size_t count = 0;
    for (size_t v = 0; v < body->vertex_count; v++) {
        pal_code_flag(codec, active + v);
        count += active[v];
    }
    if (!codec->reads)
        return PALPA_OK;
    pal_close_selection(&adaptive->weave->levels, active);
    for (size_t v = 0; v < body->vertex_count; v++)
        count -= active[v];
    pal_code_check(codec, count == 0, "a cloth has a crack");
    return pal_plan_change(changes, body, active);
}

palpa_status pal_code_cast(pal_codec *codec, palpa_world *world, const pal_scene *scene,
                           pal_pile *changes)
{
    uint32_t count = pal_body_count(scene);
    pal_code_words(codec, &count, 1);
    if (count != pal_body_count(scene))
        return PAL_REFUSE(world->context, "the snapshot has %u bodies, but there are %u", count,
                          pal_body_count(scene));
    FOR_EACH_BODY (body, scene) {
        PAL_TRY(pal_fingerprint_body(body));
        uint64_t fingerprint = body->fingerprint;
        pal_code_longs(codec, &fingerprint, 1);
        if (fingerprint != body->fingerprint)
            return PAL_REFUSE_BODY(body, "%s",
                                   "the snapshot has another body in its place; add the same "
                                   "meshes, with the same settings, in the same order");
        if (body->soft.adaptive)
            PAL_TRY(code_mesh(codec, body, changes));
    }
    return PALPA_OK;
}

void pal_code_pose(pal_codec *codec, palpa_pose *pose)
{
    palpa_error unused;
    pal_code_doubles(codec, pose->position, 3);
    pal_code_doubles(codec, pose->rotation, 4);
    pal_code_check(codec, pal_check_pose(*pose, "", &unused) == PALPA_OK, "a rotation is zero");
}

static void code_slot(pal_codec *codec, state_slice *slices, size_t slot)
{
    state_slice *slice = slices + slot / SLICE;
    const size_t lane = slot % SLICE;
    pal_code_floats(codec, slice->shift[lane], 4);
    pal_code_floats(codec, slice->velocity[lane], 4);
    pal_code_floats(codec, slice->pushed[lane], 4);
    for (size_t k = 0; k < 3; k++)
        pal_code_floats(codec, &slice->shift_low[k][lane], 1);
    for (size_t k = 0; k < 3; k++)
        pal_code_floats(codec, &slice->velocity_low[k][lane], 1);
    for (size_t k = 0; k < 3; k++) {
        pal_code_floats(codec, &slice->last_move[k][lane], 1);
        pal_code_floats(codec, &slice->last_gain[k][lane], 1);
    }
}

/* A flag for whether there are any, and then three for each vertex. */
static double *code_vectors(pal_codec *codec, double *vectors, size_t count)
{
    bool any = vectors != NULL;
    pal_code_flag(codec, &any);
    vectors = any ? pal_code_room(codec, vectors, count, sizeof(double[3])) : NULL;
    if (vectors)
        pal_code_doubles(codec, vectors, 3 * count);
    return vectors;
}

static void code_pins(pal_codec *codec, palpa_body *body)
{
    pal_soft *soft = &body->soft;
    const size_t count = body->vertex_count;
    soft->pins = pal_code_room(codec, soft->pins, count, sizeof *soft->pins);
    if (soft->pins)
        pal_code_bytes(codec, soft->pins, count);
    pal_code_flag(codec, &soft->pins_move);
    soft->targets = code_vectors(codec, soft->targets, count);
    soft->forces = code_vectors(codec, soft->forces, count);
    pal_code_check(codec, !soft->forces || pal_has_elements(body),
                   "a body has forces that it cannot have");
    for (size_t v = 0; v < count && soft->pins && !pal_has_failed(codec); v++)
        pal_code_check(codec,
                       soft->pins[v] <= (soft->targets ? PAL_COASTING : PAL_HELD) &&
                           (soft->pins[v] != PAL_UNPINNED || pal_is_soft(body)) &&
                           (soft->pins[v] == PAL_UNPINNED || !body->layered),
                       "a pin is of no known kind");
    for (size_t v = 0; v < count && soft->pins && soft->adaptive; v++)
        pal_code_check(codec, soft->adaptive->active[v] || soft->pins[v] == PAL_UNPINNED,
                       "a pinned vertex is not active");
}

static void code_elements(pal_codec *codec, palpa_body *body, palpa_material *material)
{
    const pal_soft *soft = &body->soft;
    pal_elements *elements = &body->soft.elements;
    double *numbers[] = {&material->young,   &material->poisson,   &material->density,
                         &material->damping, &material->viscosity, &material->friction};
    for (size_t i = 0; i < PAL_LENGTH(numbers); i++)
        pal_code_doubles(codec, numbers[i], 1);
    bool has_supports = elements->supports != NULL;
    pal_code_flag(codec, &elements->was_set);
    pal_code_flag(codec, &elements->is_tangled);
    pal_code_flag(codec, &has_supports);
    pal_code_check(codec,
                   (!has_supports || elements->is_preloaded) &&
                       (!elements->is_tangled ||
                        (body->tet_count > 0 && elements->runs[0].kind != SPRING_TETS)),
                   "a body has a state that its material cannot have");
    elements->supports =
        has_supports ? pal_code_room(codec, elements->supports, soft->slot_count, sizeof(dvec))
                     : NULL;
    for (size_t v = 0; v < body->vertex_count && elements->supports; v++)
        if (soft->slots[v] != PAL_NO_SLOT)
            pal_code_vector(codec, elements->supports + (soft->slots[v] - soft->first_slot));
}

static void code_posed(pal_codec *codec, palpa_body *body, state_slice *state)
{
    pal_code_vector(codec, &body->soft.origin);
    pal_code_pose(codec, &body->pose);
    pal_code_pose(codec, &body->rigid.target);
    pal_code_vector(codec, &body->rigid.last_velocity);
    pal_code_vector(codec, &body->rigid.last_spin);
    pal_code_doubles(codec, &body->soft.now.inset, 1);
    pal_code_check(codec, body->soft.now.inset == 0 || pal_is_movable(body),
                   "a fixed body is inset");
    for (size_t slot = 0; slot < POSED_SLOTS; slot++)
        code_slot(codec, state, slot);
}

static void code_implicit_history(pal_codec *codec, pal_history *history)
{
    pal_code_doubles(codec, &history->substep, 1);
    pal_code_doubles(codec, &history->longest, 1);
    pal_code_check(codec,
                   history->substep >= 0 && (history->longest == 0 || history->longest >= 1e-10),
                   "a substep is out of range");
    pal_code_doubles(codec, &history->swing.speed, 1);
    pal_code_doubles(codec, &history->swing.bend, 1);
    pal_code_doubles(codec, &history->swing.longest, 1);
    pal_code_flag(codec, &history->is_implicit);
    pal_code_flag(codec, &history->was_struck);
    pal_code_flag(codec, &history->was_first);
}

static void code_body(pal_codec *codec, palpa_body *body, palpa_material *material,
                      state_slice *state)
{
    pal_soft *soft = &body->soft;
    pal_code_vector(codec, &soft->now.offset);
    pal_code_doubles(codec, &soft->now.last_substep, 1);
    pal_code_doubles(codec, &soft->now.short_by, 1);
    pal_code_check(codec, soft->now.last_substep >= 0, "a time is negative");
    code_implicit_history(codec, &soft->now.history);
    pal_code_doubles(codec, body->wrench.force, 3);
    pal_code_doubles(codec, body->wrench.torque, 3);
    if (pal_is_posed(body)) {
        code_posed(codec, body, state);
        return;
    }
    /* A shell is written anew for each step. */
    for (size_t v = 0; v < body->vertex_count && !body->layered; v++)
        if (soft->slots[v] != PAL_NO_SLOT)
            code_slot(codec, state, soft->slots[v] - soft->first_slot);
    code_pins(codec, body);
    if (pal_has_elements(body))
        code_elements(codec, body, material);
}

static void code_history(pal_codec *codec, pal_scene *scene, double least)
{
    pal_caution *caution = &scene->caution;
    pal_code_doubles(codec, &scene->time, 1);
    pal_code_flag(codec, &scene->is_implicit);
    pal_code_flag(codec, &scene->parted);
    pal_code_bound(codec, &scene->age);
    pal_code_bound(codec, &scene->substep);
    pal_code_bound(codec, &caution->substep);
    pal_code_bound(codec, &caution->count);
    pal_code_bound(codec, &caution->next_substep);
    pal_code_check(codec,
                   scene->age <= 1 && (scene->substep == 0 || scene->substep >= least) &&
                       scene->substep <= 1 && caution->substep >= least && caution->count >= 1,
                   "a substep is out of range");
}

static void code_contacts(pal_codec *codec, pal_held_list *list, uint32_t body_count)
{
    pal_code_count(codec, &list->count, HELD_SIZE);
    list->items = pal_code_room(codec, list->items, list->count, sizeof *list->items);
    for (size_t i = 0; i < list->count && !pal_has_failed(codec); i++) {
        pal_held_contact *held = list->items + i;
        pal_code_words(codec, held->body, 2);
        pal_code_words(codec, &held->tie, 1);
        pal_code_words(codec, held->face, 2);
        pal_code_words(codec, &held->feature, 1);
        pal_code_floats(codec, held->force, 3);
        pal_code_floats(codec, held->weight, 3);
        pal_code_floats(codec, &held->load.mean, 1);
        pal_code_floats(codec, &held->load.age, 1);
        pal_code_check(codec, held->body[0] < body_count && held->body[1] < body_count,
                       "a contact names no body");
        pal_code_check(codec, i == 0 || pal_compare_keys(held - 1, held, HELD_KEY) < 0,
                       "the contacts are out of order");
    }
}

/* So that all which a reader's copies point to is either theirs or never freed with them. */
static void disown(pal_record *record, size_t body_count)
{
    record->scene.held = (pal_held_list){0};
    record->scene.bonds = (pal_bonds){0};
    for (palpa_body *body = record->bodies; body < record->bodies + body_count; body++) {
        body->soft.pins = NULL;
        body->soft.targets = body->soft.forces = NULL;
        body->soft.elements.supports = NULL;
    }
}

void pal_code_record(pal_codec *codec, const palpa_world *world, const pal_scene *scene,
                     pal_record *record)
{
    const uint32_t count = pal_body_count(scene);
    if (codec->reads)
        disown(record, count);
    code_history(codec, &record->scene, world->def.min_substep);
    state_slice *state = record->states;
    for (size_t i = 0; i < count; i++) {
        code_body(codec, record->bodies + i, record->materials + i, state);
        state += record->bodies[i].soft.slot_count / SLICE;
    }
    code_contacts(codec, &record->scene.held, count);
    pal_code_bonds(codec, scene, &record->scene.bonds);
    pal_code_jointed(codec, scene);
    pal_code_layered(codec, scene);
}

void pal_free_record(pal_record *record, size_t body_count)
{
    pal_free_scene(&record->scene);
    for (palpa_body *body = record->bodies; body < record->bodies + body_count; body++) {
        free(body->soft.pins);
        free(body->soft.targets);
        free(body->soft.forces);
        free(body->soft.elements.supports);
    }
}
