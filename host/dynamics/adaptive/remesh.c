/* A new mesh is appended to the shared arrays as a new body's would be, and then moved into the
 * place of the old one. So the device holds nothing of what is not active. */
#include "dynamics/adaptive/remesh.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/adaptive/transfer.h"
#include "dynamics/contact/held.h"
#include "dynamics/parts.h"
#include "dynamics/pins.h"
#include "dynamics/scenes.h"
#include "dynamics/soft_body.h"
#include "dynamics/state.h"
#include "dynamics/ties/store.h"
#include "geometry/list.h"

/* Searches for pairs go by a body's mean edge, and find many too many among smaller triangles. A
 * graded mesh gives them this share of its own. */
#define SHORT_EDGE 0.8

/* A body as it was, which borrows all that has not been made anew. */
typedef struct former {
    palpa_body body;
    bool *active;
    pal_patch *patches;
} former;

palpa_status pal_plan_change(pal_pile *changes, palpa_body *body, bool *active)
{
    const pal_change change = {body, active, NULL};
    const bool differs =
        memcmp(active, body->soft.adaptive->active, body->vertex_count * sizeof *active) != 0;
    const palpa_status status = differs ? PAL_PILE_UP(body->world, changes, change) : PALPA_OK;
    if (!differs || status != PALPA_OK)
        free(active);
    return status;
}

static palpa_status keep_mesh(palpa_body *body, unsigned start)
{
    pal_adaptive *adaptive = body->soft.adaptive;
    const pal_held_list held = pal_scene_of(body)->held;
    if (adaptive->kept.active)
        return PALPA_OK;
    bool whole = true;
    pal_kept_mesh kept = {
        pal_duplicate(adaptive->active, body->vertex_count * sizeof(bool), &whole),
        NULL,
        {pal_duplicate(held.items, held.count * sizeof *held.items, &whole), held.count},
        pal_scene_of(body)->substep};
    const palpa_status status =
        whole ? pal_fetch_states(body->world, (pal_bodies){&body, 1}, start, &kept.state)
              : PAL_NO_MEMORY(pal_error(body->world->context));
    if (status == PALPA_OK)
        adaptive->kept = kept;
    else
        pal_free_kept_mesh(&kept);
    return status;
}

/* What belongs to one mesh of a body. */
static void free_mesh(const palpa_body *body, pal_patch *patches)
{
    const pal_elements *elements = &body->soft.elements;
    void *owned[] = {body->triangles,  body->soft.slots,   body->soft.masses,   elements->sources,
                     elements->youngs, elements->poissons, elements->densities, patches};
    for (size_t i = 0; i < PAL_LENGTH(owned); i++)
        free(owned[i]);
}

/* Replaces all that free_mesh() frees, even if it fails. */
static palpa_status take_triangles(palpa_body *body)
{
    pal_soft *soft = &body->soft;
    pal_adaptive *adaptive = soft->adaptive;
    const pal_weave *weave = adaptive->weave;
    const size_t count = pal_list_patches(&weave->levels, adaptive->active, NULL);
    double **values[] = {&soft->elements.youngs, &soft->elements.poissons,
                         &soft->elements.densities};
    adaptive->patches = calloc(count, sizeof *adaptive->patches);
    body->triangles = calloc(count, 3 * sizeof *body->triangles);
    soft->slots = calloc(body->vertex_count, sizeof *soft->slots);
    soft->masses = calloc(body->vertex_count, sizeof *soft->masses);
    soft->elements.sources = NULL;
    bool whole = adaptive->patches && body->triangles && soft->slots && soft->masses;
    for (size_t k = 0; k < PAL_LENGTH(values); k++) {
        *values[k] = weave->values[k] ? calloc(count, sizeof(double)) : NULL;
        whole &= *values[k] || !weave->values[k];
    }
    if (!whole)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    pal_list_patches(&weave->levels, adaptive->active, adaptive->patches);
    double edges = 0;
    for (size_t t = 0; t < count; t++) {
        const uint32_t *corners = adaptive->patches[t].corners;
        for (size_t k = 0; k < 3; k++) {
            body->triangles[3 * t + k] = corners[k];
            edges += dvec_length(dvec_sub(dvec_at(soft->rest, corners[(k + 1) % 3]),
                                          dvec_at(soft->rest, corners[k])));
            if (*values[k])
                (*values[k])[t] = weave->values[k][pal_triangles_in(body, t).first];
        }
    }
    body->triangle_count = soft->elements.runs[0].count = (uint32_t)count;
    soft->mean_edge = SHORT_EDGE * edges / (double)(3 * count);
    return PALPA_OK;
}

static palpa_status append_state(const pal_change *change, former *old)
{
    palpa_body *body = change->body;
    if (change->state)
        return pal_append_state(body, change->state);
    state_slice *from = NULL, *to = calloc(body->soft.slot_count / SLICE, sizeof *to);
    palpa_status status =
        to ? pal_fetch_state(&old->body, &from) : PAL_NO_MEMORY(pal_error(body->world->context));
    if (status == PALPA_OK)
        status = pal_transfer_state(&old->body, old->active, from, body, to);
    if (status == PALPA_OK)
        status = pal_append_state(body, to);
    free(from);
    free(to);
    return status;
}

static palpa_status append_mesh(const pal_change *change, former *old)
{
    palpa_body *body = change->body;
    pal_adaptive *adaptive = body->soft.adaptive;
    pal_shared_arrays before = body->world->shared;
    *old = (former){*body, adaptive->active, adaptive->patches};
    adaptive->active = change->active;
    PAL_TRY(take_triangles(body));
    PAL_TRY(pal_append_cloth(body));
    pal_note_parts(body, &before);
    palpa_body unloaded = *body;
    unloaded.soft.forces = NULL;
    if (body->soft.forces)
        PAL_TRY(pal_update_pins(body->world, (pal_bodies){&body, 1}, &unloaded));
    return append_state(change, old);
}

/* All of them, or none. Leaves the old flags in the changes. */
static palpa_status append_meshes(palpa_world *world, pal_change *changes, size_t count,
                                  former *olds)
{
    pal_shared_arrays before = world->shared;
    palpa_status status = PALPA_OK;
    size_t begun = 0;
    for (; begun < count && status == PALPA_OK; begun++)
        status = append_mesh(changes + begun, olds + begun);
    for (size_t i = 0; i < begun; i++) {
        palpa_body *body = changes[i].body;
        pal_adaptive *adaptive = body->soft.adaptive;
        if (status == PALPA_OK) {
            world->removed_size += pal_size_of_parts(world, &olds[i].body);
            free_mesh(&olds[i].body, olds[i].patches);
            changes[i].active = olds[i].active;
            body->is_displaced = true;
            pal_drop_held_of(body);
            pal_scene_of(body)->substep = 0;
        } else {
            free_mesh(body, adaptive->patches);
            *body = olds[i].body;
            adaptive->active = olds[i].active;
            adaptive->patches = olds[i].patches;
        }
    }
    for (size_t a = 0; a < PAL_SHARED_ARRAYS && status != PALPA_OK; a++)
        pal_shared_array(&world->shared, a)->count = pal_shared_array(&before, a)->count;
    world->summarised = false;
    return status;
}

/* Laying out clears the state of the step's start, which a scene that fails will need. `firsts` has
 * each body's first slice in that. A new mesh has none there, and gets its present state. */
static palpa_status lay_out(palpa_world *world, uint32_t *firsts)
{
    for (size_t i = 0; i < world->body_count; i++)
        firsts[i] =
            world->bodies[i]->is_displaced ? NOTHING : world->bodies[i]->parts[PAL_VERTICES].first;
    pal_buffer old = world->states[PAL_AT_STEP_START];
    world->states[PAL_AT_STEP_START] = (pal_buffer){0};
    world->laid_out = false;
    palpa_status status = pal_lay_out(world);
    for (int is_new = 0; is_new < 2 && status == PALPA_OK; is_new++) {
        pal_copies copies = {0};
        for (size_t i = 0; i < world->body_count; i++) {
            const pal_part part = world->bodies[i]->parts[PAL_VERTICES];
            if ((firsts[i] == NOTHING) == is_new)
                pal_plan_copy(&copies, part.first, is_new ? part.first : firsts[i], part.count,
                              sizeof(state_slice), NULL);
        }
        status = pal_queue_copies(world, &copies, world->states[PAL_AT_STEP_START],
                                  is_new ? world->states[PAL_NOW] : old);
    }
    pal_release(world->context, &old);
    return status;
}

static palpa_status remesh(palpa_world *world, pal_change *changes, size_t count, unsigned start)
{
    PAL_TRY(pal_lay_out(world));
    PAL_TRY(pal_hold_all_contacts(world));
    world->keeps_meshes = true;
    for (size_t i = 0; i < count; i++)
        PAL_TRY(keep_mesh(changes[i].body, start));
    former *olds = calloc(count, sizeof *olds);
    uint32_t *firsts = calloc(world->body_count, sizeof *firsts);
    palpa_status status = olds && firsts ? append_meshes(world, changes, count, olds)
                                         : PAL_NO_MEMORY(pal_error(world->context));
    if (status == PALPA_OK)
        status = lay_out(world, firsts);
    free(olds);
    free(firsts);
    return status;
}

palpa_status pal_remesh(palpa_world *world, pal_pile *changes, unsigned start, palpa_status status)
{
    if (status == PALPA_OK && changes->count > 0)
        status = remesh(world, changes->items, changes->count, start);
    FOR_EACH_ITEM (pal_change, change, *changes)
        free(change->active);
    free(changes->items);
    *changes = (pal_pile){0};
    return status;
}

palpa_status pal_activate(palpa_body *body, const uint32_t *vertices, size_t count)
{
    const pal_adaptive *adaptive = body->soft.adaptive;
    if (!adaptive || count == 0)
        return PALPA_OK;
    bool whole = true;
    bool *active = pal_duplicate(adaptive->active, body->vertex_count * sizeof *active, &whole);
    bool *marked = calloc(body->vertex_count, sizeof *marked);
    if (!active || !marked) {
        free(active);
        free(marked);
        return PAL_NO_MEMORY(pal_error(body->world->context));
    }
    for (size_t i = 0; i < count; i++)
        marked[vertices[i]] = true;
    pal_select_round(&adaptive->weave->levels, marked, active);
    free(marked);
    pal_close_selection(&adaptive->weave->levels, active);
    pal_pile changes = {0};
    return pal_remesh(body->world, &changes, PAL_NOW, pal_plan_change(&changes, body, active));
}

static palpa_status plan_finest(pal_pile *changes, palpa_body *body)
{
    bool *active = malloc(body->vertex_count * sizeof *active);
    if (!active)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    memset(active, true, body->vertex_count * sizeof *active);
    return pal_plan_change(changes, body, active);
}

palpa_status pal_activate_all(pal_bodies bodies)
{
    pal_pile changes = {0};
    palpa_status status = PALPA_OK;
    for (size_t i = 0; i < bodies.count && status == PALPA_OK; i++)
        if (bodies.bodies[i]->soft.adaptive)
            status = plan_finest(&changes, bodies.bodies[i]);
    return bodies.count ? pal_remesh(bodies.bodies[0]->world, &changes, PAL_NOW, status) : status;
}

static palpa_status plan_return(pal_pile *changes, palpa_body *body)
{
    const pal_kept_mesh *kept = &body->soft.adaptive->kept;
    bool whole = true;
    const pal_change change = {
        body, pal_duplicate(kept->active, body->vertex_count * sizeof(bool), &whole), kept->state};
    const palpa_status status = whole ? PAL_PILE_UP(body->world, changes, change)
                                      : PAL_NO_MEMORY(pal_error(body->world->context));
    if (status != PALPA_OK)
        free(change.active);
    return status;
}

void pal_conclude_meshes(palpa_world *world, pal_scene_test goes_back)
{
    if (!world->keeps_meshes)
        return;
    const palpa_error cause = *pal_error(world->context);
    pal_pile changes = {0};
    palpa_status status = PALPA_OK;
    FOR_EACH_SCENE (scene, world)
        FOR_EACH_BODY (body, scene)
            if (status == PALPA_OK && body->soft.adaptive && body->soft.adaptive->kept.active &&
                goes_back(scene))
                status = plan_return(&changes, body);
    status = pal_remesh(world, &changes, PAL_NOW, status);
    FOR_EACH_SCENE (scene, world) {
        FOR_EACH_BODY (body, scene) {
            pal_kept_mesh *kept = body->soft.adaptive ? &body->soft.adaptive->kept : NULL;
            if (kept && kept->active && goes_back(scene) && status == PALPA_OK) {
                pal_put_held(world, scene, kept->held);
                kept->held = (pal_held_list){0};
                scene->substep = kept->substep;
            }
            if (kept)
                pal_free_kept_mesh(kept);
        }
    }
    world->keeps_meshes = false;
    *pal_error(world->context) = cause;
}

static bool is_none(const pal_scene *scene)
{
    return !scene;
}

static bool is_any(const pal_scene *scene)
{
    return scene;
}

palpa_status pal_conclude_call(palpa_world *world, palpa_status status)
{
    pal_conclude_meshes(world, status == PALPA_OK ? is_none : is_any);
    return status;
}
