#include "dynamics/chunks.h"

#include "dynamics/parts.h"

/* For each compute unit. Smaller chunks lose more in launches than they gain in the cache. */
#define CHUNK_BYTES 0x800000U

size_t pal_chunk_size(const palpa_context *context)
{
    const palpa_device_info *device = palpa_context_device(context);
    return device->type == PALPA_CPU ? (size_t)CHUNK_BYTES * device->compute_units : SIZE_MAX;
}

pal_chunk pal_whole_world(const palpa_world *world)
{
    return (pal_chunk){{0, (uint32_t)world->scene_count},
                       {0, (uint32_t)world->body_count},
                       {0, (uint32_t)world->shared.clusters.count},
                       {0, (uint32_t)pal_slot_count(world)},
                       {0, world->pairs.pair_count}};
}

/* They are not, once a body has joined any scene but the last. */
static bool are_in_order(const palpa_world *world)
{
    for (size_t i = 1; i < world->body_count; i++)
        if (world->bodies[i]->scene < world->bodies[i - 1]->scene)
            return false;
    return true;
}

/* For items that come after the part's. */
static void extend(pal_part *part, uint32_t first, uint32_t count)
{
    if (count == 0)
        return;
    part->first = part->count ? part->first : first;
    part->count = first + count - part->first;
}

/* Returns roughly the bytes that its substeps go over. */
static size_t add_scene(palpa_world *world, const pal_scene *scene, pal_chunk *chunk)
{
    const uint32_t pairs = scene->end_pair - scene->first_pair;
    size_t size = pairs * (sizeof(pair) + sizeof(screen) + sizeof(contact));
    extend(&chunk->scenes, (uint32_t)(scene - world->scenes), 1);
    extend(&chunk->pairs, scene->first_pair, pairs);
    FOR_EACH_BODY (body, scene) {
        extend(&chunk->bodies, body->soft.index, 1);
        extend(&chunk->clusters, body->parts[PAL_CLUSTERS].first, body->parts[PAL_CLUSTERS].count);
        extend(&chunk->slots, body->soft.first_slot, body->soft.slot_count);
        size += pal_size_of_parts(world, body);
    }
    return size;
}

pal_chunk pal_next_chunk(palpa_world *world, pal_chunk last, pal_scene_test is_chosen)
{
    if (last.scenes.count == 0 && !are_in_order(world))
        return pal_whole_world(world);
    pal_chunk chunk = {0};
    for (size_t k = last.scenes.first + last.scenes.count, size = 0;
         k < world->scene_count && size < world->chunk_size; k++)
        if (is_chosen(world->scenes + k))
            size += add_scene(world, world->scenes + k, &chunk);
    return chunk;
}
