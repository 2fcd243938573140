#include "dynamics/contact/candidates.h"

#include <stdlib.h>

#include "collision/records.h"
#include "dynamics/contact/balls.h"
#include "dynamics/contact/hashed.h"
#include "dynamics/kernels.h"
#include "dynamics/ties/bonds.h"

#define MAX_MEETINGS 0x8000000U /* of boxes */
#define MAX_CANDIDATES 0x800000U

enum {
    FIRST_ROOM = 1024
};

static palpa_status read_counter(palpa_world *world, uint32_t *count)
{
    return pal_read(world->context, world->pairs.counter, 0, sizeof *count, count);
}

static palpa_status list_faces(palpa_world *world, bool has_shuns, uint32_t *count)
{
    palpa_context *context = world->context;
    pal_pairs *pairs = &world->pairs;
    const size_t faces = world->shared.faces.count;
    PAL_TRY(pal_reserve(context, &pairs->counter, sizeof *count));
    PAL_TRY(pal_reserve(context, &pairs->listed, faces * sizeof(uint32_t)));
    PAL_TRY(pal_reserve(context, &pairs->boxes, faces * sizeof(float[6])));
    PAL_TRY(pal_reserve(context, &pairs->masks, faces * sizeof(uint32_t[2])));
    PAL_TRY(pal_fill(context, pairs->counter, 0, sizeof *count, 0));
    PAL_TRY(PAL_LAUNCH(context, &pal_box_faces, faces, PAL_BUFFER(world->shared.faces.buffer),
                       PAL_BUFFER(pairs->searches), PAL_BUFFER(world->tracks),
                       PAL_BUFFER(world->shared.rigid_points.buffer), PAL_BUFFER(pairs->shuns),
                       PAL_UINT(has_shuns), PAL_BUFFER(pairs->counter), PAL_BUFFER(pairs->listed),
                       PAL_BUFFER(pairs->boxes), PAL_BUFFER(pairs->masks)));
    return read_counter(world, count);
}

static palpa_status refuse_crowd(palpa_world *world, uint32_t limit)
{
    return PAL_FAIL(pal_error(world->context), PALPA_STEP_FAILED,
                    "more than %u pairs of triangles are near each other; use coarser meshes, a "
                    "field for a fine "
                    "static one, or a smaller contact_thickness",
                    limit);
}

static palpa_status meet_boxes(palpa_world *world, uint32_t count)
{
    pal_pairs *pairs = &world->pairs;
    const palpa_array boxes = {
        .buffer = pairs->boxes.memory, .count = count, .type = PALPA_FLOAT32};
    const palpa_array masks = {.buffer = pairs->masks.memory, .count = count, .type = PALPA_UINT32};
    const pal_overlap_job job = {
        .end = count, .most_listed = MAX_MEETINGS, .most_counted = MAX_MEETINGS};
    PAL_TRY(pal_build_broad_tree(&pairs->broad, boxes, masks));
    if (count > 0)
        PAL_TRY(pal_search_boxes(&pairs->broad, &job));
    return pairs->broad.noted.pairs > MAX_MEETINGS ? refuse_crowd(world, MAX_MEETINGS) : PALPA_OK;
}

static palpa_status sift(palpa_world *world)
{
    pal_pairs *pairs = &world->pairs;
    const size_t count = pairs->broad.noted.pairs;
    PAL_TRY(pal_reserve(world->context, &pairs->sifted,
                        (pairs->broad.room + SLICE) * sizeof(uint32_t)));
    return PAL_LAUNCH(world->context, &pal_sift_meetings, count, PAL_BUFFER(pairs->broad.firsts),
                      PAL_BUFFER(pairs->broad.seconds), PAL_BUFFER(pairs->listed),
                      PAL_BUFFER(world->shared.faces.buffer), PAL_BUFFER(pairs->searches),
                      PAL_BUFFER(world->tracks), PAL_BUFFER(pairs->sifted));
}

static palpa_status choose(palpa_world *world, bool at_rest, uint32_t *count)
{
    const pal_shared_arrays *shared = &world->shared;
    const pal_pairs *pairs = &world->pairs;
    PAL_TRY(pal_fill(world->context, pairs->counter, 0, sizeof *count, 0));
    PAL_TRY(PAL_LAUNCH(
        world->context, &pal_choose_features, pairs->broad.noted.pairs,
        PAL_BUFFER(pairs->broad.firsts), PAL_BUFFER(pairs->broad.seconds),
        PAL_BUFFER(pairs->sifted), PAL_BUFFER(pairs->listed), PAL_BUFFER(shared->faces.buffer),
        PAL_BUFFER(pairs->searches), PAL_BUFFER(shared->vertices.buffer), PAL_BUFFER(world->tracks),
        PAL_BUFFER(shared->rigid_points.buffer), PAL_BUFFER(pairs->exempt),
        PAL_UINT(pairs->exemption_count), PAL_BUFFER(pairs->counter), PAL_BUFFER(pairs->chosen),
        PAL_UINT(pairs->chosen.size / sizeof(candidate)), PAL_UINT(at_rest)));
    return read_counter(world, count);
}

static palpa_status collect(palpa_world *world, bool at_rest)
{
    palpa_context *context = world->context;
    pal_pairs *pairs = &world->pairs;
    uint32_t count = 0;
    PAL_TRY(pal_reserve(context, &pairs->chosen, FIRST_ROOM * sizeof(candidate)));
    PAL_TRY(pal_upload(context, &pairs->exempt, pairs->exemption_count * sizeof(exemption),
                       pairs->exemptions));
    PAL_TRY(sift(world));
    PAL_TRY(choose(world, at_rest, &count));
    if (count > MAX_CANDIDATES)
        return refuse_crowd(world, MAX_CANDIDATES);
    const size_t size = count * sizeof(candidate);
    if (size > pairs->chosen.size) {
        PAL_TRY(pal_reserve(context, &pairs->chosen, size + size / 2));
        PAL_TRY(choose(world, at_rest, &count));
    }
    candidate *list = realloc(pairs->candidates, size + 1);
    if (!list)
        return PAL_NO_MEMORY(pal_error(context));
    pairs->candidates = list;
    PAL_TRY(pal_read(context, pairs->chosen, 0, size, list));
    pal_sort_records(&(pal_records){sizeof *list, CANDIDATE_KEY, .items = list, count});
    pairs->candidate_count = count;
    return PALPA_OK;
}

/* Merges in those of the scenes that were not searched. Their bonds' are made anew. */
static palpa_status add_standing(palpa_world *world)
{
    pal_pairs *pairs = &world->pairs;
    const candidate *found = pairs->candidates;
    if (world->scene_count == 1 && !world->scenes->is_found)
        return PALPA_OK;
    candidate *list = malloc((pairs->candidate_count + pairs->standing_count + 1) * sizeof *list);
    if (!list)
        return PAL_NO_MEMORY(pal_error(world->context));
    size_t count = 0, next = 0;
    for (size_t i = 0; i < pairs->standing_count; i++) {
        const candidate *old = pairs->standing + i;
        if (!world->scenes[old->scene].is_found || old->tie)
            continue;
        while (next < pairs->candidate_count && found[next].scene < old->scene)
            list[count++] = found[next++];
        list[count++] = *old;
    }
    while (next < pairs->candidate_count)
        list[count++] = found[next++];
    free(pairs->candidates);
    pairs->candidates = list;
    pairs->candidate_count = count;
    return PALPA_OK;
}

static palpa_status find(palpa_world *world, bool at_rest, body_search *searches)
{
    pal_pairs *pairs = &world->pairs;
    PAL_TRY(pal_list_exemptions(world));
    pal_plan_balls(world, at_rest, searches);
    PAL_TRY(pal_upload(world->context, &pairs->searches, world->body_count * sizeof *searches,
                       searches));
    PAL_TRY(PAL_LAUNCH(world->context, &pal_drop_balls, pal_slot_count(world),
                       PAL_BUFFER(pairs->searches), PAL_BUFFER(world->shared.vertices.buffer),
                       PAL_BUFFER(world->tracks)));
    bool has_shuns = false;
    if (!at_rest)
        PAL_TRY(pal_shun_far_faces(world, searches, &has_shuns));
    uint32_t count = 0;
    PAL_TRY(list_faces(world, has_shuns, &count));
    PAL_TRY(meet_boxes(world, count));
    if (pairs->broad.noted.pairs > 0)
        PAL_TRY(collect(world, at_rest));
    if (at_rest)
        return PALPA_OK;
    PAL_TRY(add_standing(world));
    return pal_add_bond_candidates(world);
}

palpa_status pal_find_candidates(palpa_world *world, bool at_rest)
{
    world->pairs.found = false;
    world->pairs.candidate_count = 0;
    body_search *searches = calloc(world->body_count + 1, sizeof *searches);
    const palpa_status status =
        searches ? find(world, at_rest, searches) : PAL_NO_MEMORY(pal_error(world->context));
    free(searches);
    return status;
}
