#include "dynamics/elements/tangles.h"

#include <stdlib.h>

#include "dynamics/kernels.h"

/* With fewer inverted than this share, the state may be one that the body's own law has led to. */
#define TANGLED_SHARE 0.1

/* With less of its volume than this, a body may still be wound round itself. */
#define UNFOLDED_SHARE 0.75

static size_t batch_count(const palpa_body *body)
{
    return pal_blocks(body->tet_count, TET_BATCH);
}

/* Leaves those of each body's batches in turn in world->staged_summaries. */
static palpa_status summarise_tets(palpa_world *world, pal_bodies all)
{
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++)
        count += batch_count(all.bodies[i]);
    const size_t size = count * sizeof(tet_summary);
    _Static_assert(sizeof(tet_summary) >= sizeof(uint32_t[2]), "batches are staged in their place");
    PAL_TRY(pal_reserve_staging(world, &world->staged_summaries, size));
    uint32_t(*batch)[2] = world->staged_summaries.bytes;
    for (size_t i = 0; i < all.count; i++) {
        const uint32_t first = all.bodies[i]->soft.elements.first,
                       end = first + (uint32_t)all.bodies[i]->tet_count;
        for (uint32_t start = first; start < end; start += TET_BATCH, batch++)
            (*batch)[0] = start, (*batch)[1] = end - start < TET_BATCH ? end : start + TET_BATCH;
    }
    PAL_TRY(pal_upload(world->context, &world->edits, count * sizeof *batch,
                       world->staged_summaries.bytes));
    PAL_TRY(pal_reserve(world->context, &world->summaries, size));
    PAL_TRY(PAL_LAUNCH(world->context, &pal_summarise_tets, count,
                       PAL_BUFFER(world->shared.elements.buffer), PAL_BUFFER(world->edits),
                       PAL_BUFFER(world->states[PAL_NOW]), PAL_BUFFER(world->summaries)));
    return pal_read(world->context, world->summaries, 0, size, world->staged_summaries.bytes);
}

static void add_up(const palpa_body *body, const tet_summary *summaries, palpa_body_state *state)
{
    const pal_soft *soft = &body->soft;
    double growth = 0;
    for (size_t i = 0; i < batch_count(body); i++) {
        growth += summaries[i].growth;
        state->inverted_tets += summaries[i].inverted;
    }
    state->volume = soft->rest_volume + growth / 6 * soft->unit * soft->unit * soft->unit;
}

palpa_status pal_measure_tets(palpa_body *body, palpa_body_state *state)
{
    PAL_TRY(summarise_tets(body->world, (pal_bodies){&body, 1}));
    add_up(body, body->world->staged_summaries.bytes, state);
    return PALPA_OK;
}

palpa_status pal_mark_tangles(palpa_body *body, bool is_tangled)
{
    palpa_world *world = body->world;
    pal_elements *elements = &body->soft.elements;
    const size_t offset = elements->first_cluster * sizeof(cluster);
    const size_t size = elements->cluster_count * sizeof(cluster);
    cluster *own = malloc(size);
    if (!own)
        return PAL_NO_MEMORY(pal_error(world->context));
    palpa_status status =
        pal_read(world->context, world->shared.clusters.buffer, offset, size, own);
    for (size_t i = 0; i < elements->cluster_count; i++) {
        own[i].kind = is_tangled ? NEO_HOOKEAN_TETS : elements->runs[0].kind;
        own[i].is_tangled = is_tangled;
    }
    if (status == PALPA_OK)
        status = pal_write(world->context, world->shared.clusters.buffer, offset, size, own);
    free(own);
    if (status == PALPA_OK)
        elements->is_tangled = is_tangled;
    world->summarised = false;
    return status;
}

static palpa_status watch(palpa_world *world, pal_bodies watched)
{
    PAL_TRY(summarise_tets(world, watched));
    const tet_summary *summaries = world->staged_summaries.bytes;
    for (size_t i = 0; i < watched.count; i++) {
        palpa_body *body = watched.bodies[i];
        pal_elements *elements = &body->soft.elements;
        palpa_body_state state = {.inverted_tets = 0};
        add_up(body, summaries, &state);
        summaries += batch_count(body);
        const bool is_tangled =
            elements->was_set
                ? (double)state.inverted_tets > TANGLED_SHARE * (double)body->tet_count
                : state.inverted_tets > 0 || state.volume < UNFOLDED_SHARE * body->soft.rest_volume;
        if (is_tangled != elements->is_tangled)
            PAL_TRY(pal_mark_tangles(body, is_tangled));
        elements->was_set = false;
    }
    return PALPA_OK;
}

palpa_status pal_watch_tangles(palpa_world *world)
{
    pal_bodies watched = {malloc((world->body_count + 1) * sizeof(palpa_body *)), 0};
    if (!watched.bodies)
        return PAL_NO_MEMORY(pal_error(world->context));
    for (size_t i = 0; i < world->body_count; i++) {
        const pal_elements *elements = &world->bodies[i]->soft.elements;
        if (world->bodies[i]->tet_count > 0 && elements->runs[0].kind != SPRING_TETS &&
            (elements->was_set || elements->is_tangled))
            watched.bodies[watched.count++] = world->bodies[i];
    }
    const palpa_status status = watched.count > 0 ? watch(world, watched) : PALPA_OK;
    free(watched.bodies);
    return status;
}
