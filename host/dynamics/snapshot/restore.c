/* All is read and checked into copies of the scenes and bodies. Then those change places with the
 * world's own, and the device is brought into line. */
#include <stdlib.h>

#include "dynamics/adaptive/remesh.h"
#include "dynamics/contact/held.h"
#include "dynamics/drive.h"
#include "dynamics/elements/tangles.h"
#include "dynamics/jointed/keeping.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/pins.h"
#include "dynamics/rigid_body.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"
#include "dynamics/snapshot/envelope.h"
#include "dynamics/snapshot/record.h"
#include "dynamics/state.h"
#include "dynamics/ties/store.h"
#include "palpa/snapshot.h"
#include "runtime/float_mode.h"

typedef struct restoring {
    palpa_world *world;
    pal_envelope envelope;
    pal_codec only;     /* the record, if there is just one */
    pal_codec *sources; /* for each scene of the world, the record that is of it, or zeros */
    pal_choice saved, chosen;
    pal_bodies all;
    pal_record_list list;
    size_t read_count; /* of the list's records */
} restoring;

palpa_restore_def palpa_default_restore_def(void)
{
    return (palpa_restore_def){.size = sizeof(palpa_restore_def)};
}

static palpa_status find_records(restoring *r, pal_codec *codec)
{
    palpa_world *world = r->world;
    r->sources = calloc(world->scene_count, sizeof *r->sources);
    r->saved = (pal_choice){calloc(r->envelope.record_count + 1, sizeof(uint32_t)),
                            r->envelope.record_count};
    if (!r->sources || !r->saved.scenes)
        return PAL_NO_MEMORY(pal_error(world->context));
    for (size_t k = 0; k < r->saved.count && !pal_has_failed(codec); k++) {
        r->only = pal_take_frame(codec, r->saved.scenes + k);
        if (r->saved.scenes[k] >= world->scene_count)
            continue;
        pal_code_check(codec, !r->sources[r->saved.scenes[k]].reads, "a scene is in it twice");
        r->sources[r->saved.scenes[k]] = r->only;
    }
    pal_code_check(codec, codec->at == codec->size, "it goes on after its last record");
    return pal_codec_status(world, codec);
}

static palpa_status choose(restoring *r, const palpa_array *scenes)
{
    palpa_world *world = r->world;
    for (size_t k = 0; k < r->saved.count && !scenes; k++)
        if (r->saved.scenes[k] >= world->scene_count)
            return PAL_REFUSE(world->context,
                              "the snapshot has a scene %u, but the world has only %zu; grow the "
                              "batch, or list the scenes to restore",
                              r->saved.scenes[k], world->scene_count);
    const palpa_array saved = palpa_indices(r->saved.scenes, r->saved.count);
    PAL_TRY(pal_choose_scenes(world, scenes ? scenes : &saved, true, &r->chosen));
    for (size_t k = 0; k < r->chosen.count && r->saved.count != 1; k++)
        if (!r->sources[r->chosen.scenes[k]].reads)
            return PAL_REFUSE(world->context, "scene %u is not among the %zu of the snapshot",
                              r->chosen.scenes[k], r->saved.count);
    return PALPA_OK;
}

static palpa_status read_cast(restoring *r, size_t k, pal_pile *changes)
{
    palpa_world *world = r->world;
    pal_codec *codec = r->sources + r->chosen.scenes[k];
    if (r->saved.count == 1)
        *codec = r->only;
    PAL_TRY(pal_code_cast(codec, world, world->scenes + r->chosen.scenes[k], changes));
    if (r->envelope.unit != world->unit || r->envelope.mass_unit != world->mass_unit)
        return PAL_REFUSE(world->context,
                          "the snapshot is of a world whose first body with mass had another size "
                          "or mass; add that one first, as it was defined, even if it was removed");
    return pal_codec_status(world, codec);
}

/* Adaptive cloths take their meshes first, since the rest is read into the slots of those. */
static palpa_status read_casts(restoring *r)
{
    pal_pile changes = {0};
    palpa_status status = PALPA_OK;
    for (size_t k = 0; k < r->chosen.count && status == PALPA_OK; k++)
        status = pal_refuse_drives(r->world->scenes + r->chosen.scenes[k],
                                   "its scene cannot be saved or restored");
    for (size_t k = 0; k < r->chosen.count && status == PALPA_OK; k++)
        status = pal_in_scene(r->world, r->chosen.scenes[k], read_cast(r, k, &changes));
    return pal_remesh(r->world, &changes, PAL_NOW, status);
}

static palpa_status read_record(restoring *r, size_t k)
{
    palpa_world *world = r->world;
    const pal_scene *scene = world->scenes + r->chosen.scenes[k];
    pal_codec codec = r->sources[r->chosen.scenes[k]];
    r->read_count++;
    pal_code_record(&codec, world, scene, r->list.records + k);
    pal_code_check(&codec, codec.at == codec.size, "a record is too long");
    return pal_codec_status(world, &codec);
}

static void exchange_bodies(restoring *r, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const palpa_body own = *r->all.bodies[i];
        *r->all.bodies[i] = r->list.bodies[i];
        r->list.bodies[i] = own;
    }
}

static bool have_same_supports(const pal_soft *a, const pal_soft *b)
{
    const dvec *first = a->elements.supports, *second = b->elements.supports;
    bool same = !first == !second;
    for (size_t i = 0; first && second && i < a->slot_count; i++)
        same &= dvec_length(dvec_sub(first[i], second[i])) == 0;
    return same;
}

static bool is_same_material(const palpa_material *a, const palpa_material *b)
{
    return a->young == b->young && a->poisson == b->poisson && a->density == b->density &&
           a->damping == b->damping && a->viscosity == b->viscosity && a->friction == b->friction;
}

/* Makes the elements of a body that has been exchanged anew, if they would differ. The material
 * that is `given` may be NULL for its own. Sets *remade first. */
static palpa_status remake(palpa_body *body, const palpa_body *old, const palpa_material *given,
                           bool *remade)
{
    palpa_material own = {.size = sizeof own};
    if (!pal_has_elements(body))
        return PALPA_OK;
    PAL_TRY(palpa_read_material(body, &own));
    given = given ? given : &own;
    if (is_same_material(given, &own) && have_same_supports(&body->soft, &old->soft))
        return PALPA_OK;
    *remade = true;
    return palpa_set_material(body, given);
}

/* A material can still be refused, which undoes all. */
static palpa_status take_bodies(restoring *r, bool keep_materials)
{
    palpa_world *world = r->world;
    bool *remade = calloc(r->all.count + 1, sizeof *remade);
    if (!remade)
        return PAL_NO_MEMORY(pal_error(world->context));
    exchange_bodies(r, 0, r->all.count);
    palpa_status status = PALPA_OK;
    for (size_t i = 0; i < r->all.count && status == PALPA_OK; i++)
        status = pal_in_scene(world, r->all.bodies[i]->scene,
                              remake(r->all.bodies[i], r->list.bodies + i,
                                     keep_materials ? NULL : r->list.materials + i, remade + i));
    const palpa_error cause = *pal_error(world->context);
    for (size_t i = 0; i < r->all.count && status != PALPA_OK; i++) {
        palpa_material own = {.size = sizeof own};
        exchange_bodies(r, i, i + 1);
        if (remade[i] && palpa_read_material(r->all.bodies[i], &own) == PALPA_OK)
            palpa_set_material(r->all.bodies[i], &own);
    }
    *pal_error(world->context) = cause;
    free(remade);
    return status;
}

static palpa_status update_device(restoring *r)
{
    for (size_t i = 0; i < r->all.count; i++) {
        palpa_body *body = r->all.bodies[i];
        const pal_soft *old = &r->list.bodies[i].soft;
        if (pal_is_posed(body))
            pal_bound_rigid(body, body->pose, (dvec){0}, (dvec){0});
        if (body->soft.now.inset != old->now.inset)
            PAL_TRY(pal_upload_points(body));
        if (body->soft.elements.is_tangled != old->elements.is_tangled)
            PAL_TRY(pal_mark_tangles(body, body->soft.elements.is_tangled));
        if (body->soft.elements.is_preloaded && !body->soft.elements.supports)
            r->world->compiled = false;
    }
    PAL_TRY(pal_update_pins(r->world, r->all, r->list.bodies));
    return pal_store_states(r->world, r->all, r->list.states);
}

static void take_scenes(restoring *r)
{
    palpa_world *world = r->world;
    for (size_t k = 0; k < r->chosen.count; k++) {
        pal_scene *scene = world->scenes + r->chosen.scenes[k], *read = &r->list.records[k].scene;
        pal_copy_history(scene, read);
        pal_put_held(world, scene, read->held);
        read->held = (pal_held_list){0};
        pal_adopt_bonds(world, scene, &read->bonds);
        pal_restore_jointed(scene);
        pal_restore_layered(scene);
        scene->status = PALPA_OK;
    }
    if (r->chosen.count == world->scene_count && r->saved.count == world->scene_count) {
        world->stats.time = r->envelope.time;
        world->stats.steps = r->envelope.steps;
    }
}

static palpa_status restore(restoring *r, const void *bytes, size_t size,
                            const palpa_restore_def *def)
{
    palpa_world *world = r->world;
    pal_codec codec;
    PAL_TRY(pal_open_envelope(world, bytes, size, &codec, &r->envelope));
    PAL_TRY(find_records(r, &codec));
    PAL_TRY(choose(r, def->scenes));
    PAL_TRY(read_casts(r));
    PAL_TRY(pal_list_bodies(world, r->chosen, &r->all));
    PAL_TRY(pal_begin_records(world, r->chosen.scenes, r->chosen.count, r->all, &r->list));
    for (size_t k = 0; k < r->chosen.count; k++)
        PAL_TRY(pal_in_scene(world, r->chosen.scenes[k], read_record(r, k)));
    PAL_TRY(take_bodies(r, def->keep_materials));
    take_scenes(r);
    return update_device(r);
}

palpa_status palpa_restore_world(palpa_world *world, const void *bytes, size_t size,
                                 const palpa_restore_def *def)
{
    if (!world)
        return PALPA_INVALID_ARGUMENT;
    const palpa_restore_def defaults = palpa_default_restore_def();
    def = def ? def : &defaults;
    PAL_TRY(pal_check_size(pal_error(world->context), &def->size, sizeof *def,
                           "start from palpa_default_restore_def()"));
    const fenv_t callers = pal_enter_default_mode();
    restoring r = {.world = world};
    const palpa_status status = restore(&r, bytes, size, def);
    for (size_t k = 0; k < r.read_count; k++)
        pal_free_record(r.list.records + k, pal_body_count(world->scenes + r.chosen.scenes[k]));
    pal_end_records(&r.list);
    free(r.sources);
    free(r.saved.scenes);
    free(r.chosen.scenes);
    free(r.all.bodies);
    return pal_leave_default_mode(&callers, pal_conclude_call(world, status));
}
