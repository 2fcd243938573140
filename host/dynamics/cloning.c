/* Copies of scenes, and of bodies in other scenes. */
#include <stdlib.h>

#include "dynamics/adaptive/adaptive.h"
#include "dynamics/contact/hashed.h"
#include "dynamics/contact/held.h"
#include "dynamics/display.h"
#include "dynamics/drive.h"
#include "dynamics/jointed/keeping.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/parts.h"
#include "dynamics/scenes.h"
#include "dynamics/ties/store.h"
#include "geometry/list.h"
#include "palpa/batch.h"

/* Makes a copy of a body's struct own what it points to. It can be freed even if this fails. */
static bool duplicate_arrays(palpa_body *body)
{
    pal_soft *soft = &body->soft;
    pal_elements *elements = &soft->elements;
    const size_t vertices = body->vertex_count, cells = elements->runs[0].count;
    const size_t hinges = elements->runs[1].count ? elements->count - elements->runs[1].first : 0;
    bool whole = true;
#define OWN(array, count) (array) = pal_duplicate(array, (count) * sizeof *(array), &whole)
    OWN(body->triangles, 3 * body->triangle_count);
    OWN(body->rigid.points, 3 * vertices);
    OWN(soft->rest, 3 * vertices);
    OWN(soft->slots, vertices);
    OWN(soft->masses, vertices);
    OWN(soft->pins, vertices);
    OWN(soft->forces, 3 * vertices);
    OWN(soft->targets, 3 * vertices);
    OWN(soft->tets, 4 * body->tet_count);
    OWN(soft->meshing, 1);
    OWN(elements->youngs, cells);
    OWN(elements->poissons, cells);
    OWN(elements->densities, cells);
    OWN(elements->sources, elements->count + hinges);
    OWN(elements->supports, soft->slot_count);
    whole &= pal_duplicate_layered(body);
    whole &= pal_duplicate_adaptive(body);
    pal_share_display(body);
    soft->bins = NULL;
    soft->is_binned = false;
    body->next = NULL;
    return whole;
}

/* Bodies that the world has yet to take. */
typedef struct litter {
    palpa_body **bodies; /* the world's list, past its end */
    pal_move *moves;
    size_t count, ends[PAL_SHARED_ARRAYS];
} litter;

/* For so many copies of each original. A batch that is too large is refused here, at once. */
static palpa_status make_room(palpa_world *world, pal_bodies originals, size_t copies, litter *l)
{
    size_t more[PAL_SHARED_ARRAYS] = {0};
    for (size_t a = 0; a < PAL_SHARED_ARRAYS; a++) {
        l->ends[a] = pal_shared_array(&world->shared, a)->count;
        for (size_t i = 0; i < originals.count; i++)
            more[a] += copies * originals.bodies[i]->parts[a].count;
    }
    if ((l->ends[PAL_ELEMENTS] + more[PAL_ELEMENTS]) * SLICE > PAL_MAX_ELEMENTS)
        return PAL_REFUSE(world->context,
                          "%zu copies of %zu elements take the world past its limit of %u", copies,
                          more[PAL_ELEMENTS] / copies * SLICE, PAL_MAX_ELEMENTS);
    PAL_TRY(pal_make_room_for_parts(world, more));
    PAL_TRY(pal_make_room_for_bodies(world, copies * originals.count));
    l->bodies = world->bodies + world->body_count;
    l->moves = calloc(copies * originals.count + 1, sizeof *l->moves);
    return l->moves ? PALPA_OK : PAL_NO_MEMORY(pal_error(world->context));
}

static palpa_status add_copy(const palpa_body *original, size_t scene, litter *l)
{
    palpa_world *world = original->world;
    palpa_body *body = malloc(sizeof *body);
    if (!body)
        return PAL_NO_MEMORY(pal_error(world->context));
    *body = *original;
    body->scene = (uint32_t)scene;
    l->bodies[l->count++] = body;
    if (!duplicate_arrays(body))
        return PAL_NO_MEMORY(pal_error(world->context));
    l->moves[l->count - 1] = pal_assign_parts(body, world->body_count + l->count - 1, l->ends);
    return PALPA_OK;
}

/* A copy of each original for each of the scenes, which need not be there yet. */
static palpa_status breed(palpa_world *world, pal_bodies originals, pal_choice scenes, litter *l)
{
    PAL_TRY(make_room(world, originals, scenes.count, l));
    for (size_t k = 0; k < scenes.count; k++)
        for (size_t i = 0; i < originals.count; i++)
            PAL_TRY(add_copy(originals.bodies[i], scenes.scenes[k], l));
    PAL_TRY(pal_move_parts(world, l->moves, l->count, NULL));
    for (size_t i = 0; i < l->count; i++) {
        const pal_bins *bins = originals.bodies[i % originals.count]->soft.bins;
        if (bins)
            PAL_TRY(pal_make_hash(l->bodies[i], bins->frame.rows));
    }
    return PALPA_OK;
}

static void join_scenes(const litter *l)
{
    for (size_t i = 0; i < l->count; i++)
        pal_join_scene(l->bodies[i]);
}

/* The world takes the litter if all has gone well. */
static void settle(palpa_world *world, litter *l, palpa_status status)
{
    for (size_t i = 0; i < l->count; i++) {
        if (status == PALPA_OK)
            pal_enrol(l->bodies[i]);
        else
            pal_free_body(l->bodies[i]);
    }
    for (size_t a = 0; a < PAL_SHARED_ARRAYS && status == PALPA_OK; a++)
        pal_shared_array(&world->shared, a)->count = l->ends[a];
    free(l->moves);
}

/* Fills in the scenes past the world's last. */
static palpa_status copy_scenes(palpa_world *world, uint32_t source, pal_choice added,
                                const litter *l)
{
    join_scenes(l);
    pal_held_list held = {0};
    palpa_status status = pal_read_held(world, (pal_choice){&source, 1}, &held);
    bool whole = true;
    for (size_t k = 0; k < added.count && status == PALPA_OK; k++) {
        pal_scene *scene = world->scenes + added.scenes[k];
        pal_copy_history(scene, world->scenes + source);
        scene->held = (pal_held_list){
            pal_duplicate(held.items, held.count * sizeof(pal_held_contact), &whole), held.count};
        status = pal_copy_bonds(world, scene, world->scenes + source);
        if (status == PALPA_OK)
            status = pal_copy_jointed(scene, world->scenes + source);
    }
    free(held.items);
    return whole ? status : PAL_NO_MEMORY(pal_error(world->context));
}

static palpa_status grow(palpa_world *world, uint32_t source, pal_choice added)
{
    pal_scene *scenes = realloc(world->scenes, (world->scene_count + added.count) * sizeof *scenes);
    if (!scenes)
        return PAL_NO_MEMORY(pal_error(world->context));
    world->scenes = scenes;
    for (size_t k = 0; k < added.count; k++) {
        added.scenes[k] = (uint32_t)(world->scene_count + k);
        scenes[added.scenes[k]] = pal_empty_scene();
    }
    pal_bodies originals;
    litter l = {0};
    palpa_status status = pal_list_bodies(world, (pal_choice){&source, 1}, &originals);
    if (status == PALPA_OK)
        status = breed(world, originals, added, &l);
    if (status == PALPA_OK)
        status = copy_scenes(world, source, added, &l);
    free(originals.bodies);
    settle(world, &l, status);
    for (size_t k = 0; k < added.count && status != PALPA_OK; k++) {
        pal_free_all_jointed(scenes + added.scenes[k]);
        pal_free_scene(scenes + added.scenes[k]);
    }
    world->scene_count += status == PALPA_OK ? added.count : 0;
    world->laid_out = false;
    return status;
}

palpa_status palpa_grow_batch(palpa_world *world, size_t scene, size_t copies)
{
    PAL_TRY(pal_check_scene(world, scene));
    PAL_TRY(pal_refuse_drives(world->scenes + scene, "its scene cannot be copied"));
    if (copies > PALPA_MAX_SCENES - world->scene_count)
        return PAL_REFUSE(world->context, "%zu more scenes take the world past its limit of %d",
                          copies, PALPA_MAX_SCENES);
    if (copies == 0)
        return PALPA_OK;
    const pal_choice added = {malloc(copies * sizeof(uint32_t)), copies};
    const palpa_status status = added.scenes ? grow(world, (uint32_t)scene, added)
                                             : PAL_NO_MEMORY(pal_error(world->context));
    free(added.scenes);
    return status;
}

palpa_status palpa_copy_to_batch(palpa_body *body, const palpa_array *scenes)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_refuse_driven(body, "it cannot be copied"));
    palpa_world *world = body->world;
    pal_choice choice;
    palpa_status status = pal_choose_scenes(world, scenes, true, &choice);
    pal_choice lacking = {choice.scenes, 0};
    for (size_t k = 0; k < choice.count && status == PALPA_OK; k++)
        if (!palpa_batch_body(body, choice.scenes[k]))
            lacking.scenes[lacking.count++] = choice.scenes[k];
    litter l = {0};
    if (lacking.count > 0) {
        status = breed(world, (pal_bodies){&body, 1}, lacking, &l);
        if (status == PALPA_OK)
            join_scenes(&l);
        settle(world, &l, status);
    }
    free(choice.scenes);
    return status;
}
