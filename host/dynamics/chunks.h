/* On a CPU, a large batch goes through a run of substeps some scenes at a time, so that those stay
 * in the cache. Scenes share no number, so the cuts change no bit. */
#ifndef PAL_DYNAMICS_CHUNKS_H
#define PAL_DYNAMICS_CHUNKS_H

#include "dynamics/world.h"

/* Consecutive scenes, and their items in the arrays that a substep's launches go over. */
typedef struct pal_chunk {
    pal_part scenes, bodies, clusters, slots, pairs;
} pal_chunk;

/* For a new world: the bytes at which a chunk is full. */
size_t pal_chunk_size(const palpa_context *context);

pal_chunk pal_whole_world(const palpa_world *world);

/* The chunk that follows `last`, or for one of zeros the first. Together they hold every chosen
 * scene, and may hold others. Past the end, it has no scenes. */
pal_chunk pal_next_chunk(palpa_world *world, pal_chunk last, pal_scene_test is_chosen);

#endif
