#include "dynamics/elements/tangles.h"

#include <stdlib.h>

#include "dynamics/kernels.h"

/* With fewer inverted than this share, the state may be one that the body's own law has led to. */
#define TANGLED_SHARE 0.1

/* With less of its volume than this, a body may still be wound round itself. */
#define UNFOLDED_SHARE 0.75

palpa_status pal_measure_tets(palpa_body *body, palpa_body_state *state)
{
    palpa_world *world = body->world;
    const pal_soft *soft = &body->soft;
    const size_t batches = (body->tet_count + TET_BATCH - 1) / TET_BATCH;
    const size_t size = batches * sizeof(tet_summary);
    PAL_TRY(pal_stage(world, &world->staged_summaries, size));
    PAL_TRY(pal_reserve(world->context, &world->summaries, size));
    PAL_TRY(PAL_LAUNCH(world->context, &pal_summarise_tets, batches,
                       PAL_BUFFER(world->shared.elements.buffer), PAL_UINT(soft->elements.first),
                       PAL_UINT(soft->elements.first + body->tet_count),
                       PAL_BUFFER(world->states[PAL_NOW]), PAL_BUFFER(world->summaries)));
    tet_summary *summaries = world->staged_summaries.bytes;
    PAL_TRY(pal_read(world->context, world->summaries, 0, size, summaries));
    double growth = 0;
    for (size_t i = 0; i < batches; i++) {
        growth += summaries[i].growth;
        state->inverted_tets += summaries[i].inverted;
    }
    state->volume = soft->rest_volume + growth / 6 * soft->unit * soft->unit * soft->unit;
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

palpa_status pal_watch_tangles(palpa_world *world)
{
    for (size_t i = 0; i < world->body_count; i++) {
        palpa_body *body = world->bodies[i];
        pal_elements *elements = &body->soft.elements;
        if (body->tet_count == 0 || elements->runs[0].kind == SPRING_TETS ||
            !(elements->was_set || elements->is_tangled))
            continue;
        palpa_body_state state = {.inverted_tets = 0};
        PAL_TRY(pal_measure_tets(body, &state));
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
