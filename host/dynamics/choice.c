#include "dynamics/choice.h"

#include <stdlib.h>

#include "palpa/batch.h"
#include "runtime/array.h"

static palpa_status refuse_repeats(palpa_world *world, pal_choice choice)
{
    bool *seen = calloc(world->scene_count, sizeof *seen);
    if (!seen)
        return PAL_NO_MEMORY(pal_error(world->context));
    size_t i = 0;
    for (; i < choice.count && !seen[choice.scenes[i]]; i++)
        seen[choice.scenes[i]] = true;
    free(seen);
    return i < choice.count
               ? PAL_REFUSE(world->context, "scenes: scene %u is listed twice", choice.scenes[i])
               : PALPA_OK;
}

palpa_status pal_choose_scenes(palpa_world *world, const palpa_array *scenes, bool each_once,
                               pal_choice *choice)
{
    *choice = (pal_choice){NULL, scenes ? scenes->count : world->scene_count};
    if (scenes && scenes->count > 0) {
        PAL_TRY(pal_copy_numbers(world->context, *scenes, 1, world->scene_count, "scenes", "scenes",
                                 &choice->scenes));
        return each_once ? refuse_repeats(world, *choice) : PALPA_OK;
    }
    choice->scenes = calloc(choice->count + 1, sizeof *choice->scenes);
    if (!choice->scenes)
        return PAL_NO_MEMORY(pal_error(world->context));
    for (size_t i = 0; i < choice->count; i++)
        choice->scenes[i] = (uint32_t)i;
    return PALPA_OK;
}

palpa_status pal_check_scene(const palpa_world *world, size_t scene)
{
    if (!world)
        return PALPA_INVALID_ARGUMENT;
    if (scene < world->scene_count)
        return PALPA_OK;
    return PAL_REFUSE(world->context, "there is no scene %zu: the world's are numbered 0 to %zu",
                      scene, world->scene_count - 1);
}

palpa_body *palpa_batch_body(const palpa_body *body, size_t scene)
{
    if (!body || scene >= body->world->scene_count)
        return NULL;
    FOR_EACH_BODY (other, body->world->scenes + scene)
        if (other->lineage == body->lineage)
            return other;
    return NULL;
}

static palpa_status find_peers(palpa_body *body, pal_choice choice, pal_bodies *peers)
{
    peers->bodies = calloc(choice.count + 1, sizeof(palpa_body *));
    if (!peers->bodies)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    for (; peers->count < choice.count; peers->count++) {
        const uint32_t scene = choice.scenes[peers->count];
        peers->bodies[peers->count] = palpa_batch_body(body, scene);
        if (!peers->bodies[peers->count])
            return PAL_REFUSE_BODY(body, "it has no counterpart in scene %u", scene);
    }
    return PALPA_OK;
}

palpa_status pal_choose_peers(palpa_body *body, const palpa_array *scenes, bool each_once,
                              pal_bodies *peers)
{
    *peers = (pal_bodies){0};
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    pal_choice choice;
    palpa_status status = pal_choose_scenes(body->world, scenes, each_once, &choice);
    if (status == PALPA_OK)
        status = find_peers(body, choice, peers);
    free(choice.scenes);
    return status;
}

palpa_status pal_list_bodies(palpa_world *world, pal_choice choice, pal_bodies *all)
{
    size_t count = 0;
    for (size_t i = 0; i < choice.count; i++)
        count += pal_body_count(world->scenes + choice.scenes[i]);
    *all = (pal_bodies){calloc(count + 1, sizeof(palpa_body *)), 0};
    if (!all->bodies)
        return PAL_NO_MEMORY(pal_error(world->context));
    for (size_t i = 0; i < choice.count; i++)
        FOR_EACH_BODY (body, world->scenes + choice.scenes[i])
            all->bodies[all->count++] = body;
    return PALPA_OK;
}

palpa_status pal_in_scene(const palpa_world *world, size_t scene, palpa_status status)
{
    if (status == PALPA_OK || world->scene_count == 1)
        return status;
    const palpa_error cause = *pal_error(world->context);
    return PAL_FAIL(pal_error(world->context), status, "in scene %zu, %s", scene, cause.message);
}
