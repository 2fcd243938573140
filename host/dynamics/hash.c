/* Hashes of the state, for a world or for each of its scenes. */
#include <stdlib.h>
#include <xxhash.h>

#include "dynamics/adaptive/adaptive.h"
#include "dynamics/choice.h"
#include "dynamics/jointed/keeping.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/state.h"
#include "palpa/batch.h"
#include "runtime/float_mode.h"

/* Padding goes along with its body's frame, and means nothing. */
static void clear_padding(const palpa_body *body, state_slice *state)
{
    size_t used = pal_is_posed(body) ? body->soft.slot_count : 0;
    for (size_t v = 0; v < body->vertex_count && !pal_is_posed(body); v++)
        used += body->soft.slots[v] != PAL_NO_SLOT;
    for (size_t i = used; i < body->soft.slot_count; i++) {
        for (size_t k = 0; k < 3; k++) {
            state_slice *slice = state + i / SLICE;
            slice->shift[i % SLICE][k] = slice->shift_low[k][i % SLICE] = 0;
            slice->velocity[i % SLICE][k] = slice->velocity_low[k][i % SLICE] = 0;
        }
    }
}

static uint64_t hash_body(const palpa_body *body, state_slice *state, uint64_t hash)
{
    if (body->layered)
        return pal_hash_layered(body, hash);
    if (pal_is_posed(body) && !pal_is_movable(body))
        return XXH3_64bits_withSeed(&body->pose, sizeof body->pose, hash);
    const dvec origin = pal_frame_origin(&body->soft);
    const double frame[] = {body->soft.unit, origin.x, origin.y, origin.z};
    hash = XXH3_64bits_withSeed(frame, sizeof frame, hash);
    hash = XXH3_64bits_withSeed(pal_is_posed(body) ? body->rigid.points : body->soft.rest,
                                3 * body->vertex_count * sizeof(double), hash);
    if (body->soft.adaptive)
        hash = XXH3_64bits_withSeed(body->soft.adaptive->active, body->vertex_count, hash);
    clear_padding(body, state);
    for (size_t i = 0; i < body->soft.slot_count / SLICE; i++)
        hash = XXH3_64bits_withSeed(&state[i], offsetof(state_slice, pushed), hash);
    return hash;
}

/* One hash for each scene; or, `as_one`, for all. */
static palpa_status hash_scenes(palpa_world *world, pal_choice choice, bool as_one,
                                uint64_t *hashes)
{
    pal_bodies all;
    state_slice *states = NULL;
    palpa_status status = pal_list_bodies(world, choice, &all);
    if (status == PALPA_OK)
        status = pal_fetch_states(world, all, PAL_NOW, &states);
    state_slice *next = states;
    uint64_t hash = 0;
    for (size_t i = 0; i < choice.count && status == PALPA_OK; i++) {
        hash = as_one ? hash : 0;
        FOR_EACH_BODY (body, world->scenes + choice.scenes[i]) {
            hash = hash_body(body, next, hash);
            next += body->soft.slot_count / SLICE;
        }
        hash = pal_hash_jointed(world->scenes + choice.scenes[i], hash);
        hashes[as_one ? 0 : i] = hash;
    }
    free(all.bodies);
    free(states);
    return status;
}

static palpa_status hash_chosen(palpa_world *world, const palpa_array *scenes, bool as_one,
                                uint64_t *hashes, size_t count)
{
    if (!world || (!hashes && count > 0))
        return world ? PAL_REFUSE(world->context, "the place for the hash is NULL")
                     : PALPA_INVALID_ARGUMENT;
    pal_choice choice;
    palpa_status status = pal_choose_scenes(world, scenes, false, &choice);
    if (status == PALPA_OK && !as_one && count != choice.count)
        status =
            PAL_REFUSE(world->context, "there is room for %zu hashes, but there are %zu scenes",
                       count, choice.count);
    const fenv_t callers = pal_enter_default_mode();
    if (status == PALPA_OK)
        status = hash_scenes(world, choice, as_one, hashes);
    free(choice.scenes);
    return pal_leave_default_mode(&callers, status);
}

palpa_status palpa_hash_world(palpa_world *world, uint64_t *hash)
{
    return hash_chosen(world, NULL, true, hash, 1);
}

palpa_status palpa_hash_batch(palpa_world *world, const palpa_array *scenes, uint64_t *hashes,
                              size_t count)
{
    return hash_chosen(world, scenes, false, hashes, count);
}
