#include "dynamics/pairs.h"

#include <stdlib.h>

#include "dynamics/couple.h"
#include "dynamics/hashed.h"
#include "dynamics/kernels.h"

/* In a world at once. They take about 80 bytes each, twice over. */
#define MAX_PAIRS 0x2000000U

palpa_status pal_queue_anchors(palpa_world *world)
{
    for (size_t i = 0; i < world->body_count; i++)
        world->bodies[i]->soft.now.strayed = 0;
    world->pairs.anchor_stamp = pal_new_stamp(world->context);
    return PAL_LAUNCH(world->context, &pal_drop_anchors, pal_slot_count(world),
                      PAL_BUFFER(world->shared.vertices.buffer),
                      PAL_BUFFER(world->states[world->state]));
}

static palpa_status read_word(palpa_context *context, pal_buffer words, size_t place,
                              uint32_t *word)
{
    return pal_read(context, words, place * sizeof *word, sizeof *word, word);
}

static palpa_status queue_patches(palpa_world *world, size_t face_count, couple_search search,
                                  bool writes)
{
    const pal_shared_arrays *shared = &world->shared;
    const pal_pair_list *list = &world->pairs.candidates;
    return PAL_LAUNCH(world->context, &pal_list_patches, face_count, PAL_STRUCT(search),
                      PAL_BUFFER(shared->vertices.buffer), PAL_BUFFER(shared->faces.buffer),
                      PAL_BUFFER(shared->rigid_points.buffer), PAL_BUFFER(world->pairs.counts),
                      PAL_BUFFER(list->first), PAL_BUFFER(list->second), PAL_UINT(writes));
}

static palpa_status list_patches(palpa_world *world, size_t face_count, couple_search search)
{
    palpa_context *context = world->context;
    pal_pairs *pairs = &world->pairs;
    uint32_t count = 0;
    PAL_TRY(pal_reserve(context, &pairs->counts, (face_count + 1) * sizeof count));
    PAL_TRY(queue_patches(world, face_count, search, false));
    PAL_TRY(pal_scan(context, &pairs->scratch, pairs->counts, face_count));
    PAL_TRY(read_word(context, pairs->counts, face_count, &count));
    PAL_TRY(pal_reserve(context, &pairs->candidates.first, count * sizeof count));
    PAL_TRY(pal_reserve(context, &pairs->candidates.second, count * sizeof count));
    pairs->candidates.count = count;
    return queue_patches(world, count ? face_count : 0, search, true);
}

palpa_status pal_find_candidates(palpa_world *world, const pal_couple *couple, palpa_pose pose,
                                 bool hashed, couple_search *search)
{
    pal_pairs *pairs = &world->pairs;
    const pal_soft *soft = &couple->soft->soft;
    const size_t face_count = couple->soft->triangle_count;
    *search = (couple_search){
        .frame = pal_couple_frame(couple, pose),
        .within =
            (float)((ACTIVE_WITHIN * pal_couple_thickness(couple) + couple->margin) / soft->unit),
        .couple = pairs->frame_count,
        .first_face = soft->first_face,
        .first_phase = pairs->phase_count,
        .first_pair = pairs->pair_count,
        .first_block = pairs->block_count,
        .first_old = couple->first_pair,
        .end_old = couple->first_pair + couple->pair_count};
    pairs->candidates.count = 0;
    if (pal_couple_clearance(couple, pose) >= couple->margin)
        return PALPA_OK;
    if (search->frame.field)
        return list_patches(world, face_count, *search);
    PAL_TRY(pal_reserve(world->context, &pairs->boxes, face_count * 8 * sizeof(float)));
    PAL_TRY(PAL_LAUNCH(world->context, &pal_box_faces, face_count, PAL_STRUCT(*search),
                       PAL_BUFFER(world->shared.vertices.buffer),
                       PAL_BUFFER(world->shared.faces.buffer), PAL_BUFFER(pairs->boxes)));
    if (hashed)
        PAL_TRY(pal_drop_far_faces(world, couple, *search));
    return pal_overlap_boxes(couple->rigid->rigid.tree, pairs->boxes, face_count,
                             &pairs->candidates);
}

/* Makes room for `more` items after the `used` ones, which stay. */
static palpa_status extend(palpa_context *context, pal_buffer *buffer, size_t used, size_t more,
                           size_t item_size)
{
    return pal_grow(context, buffer, (used + more) * item_size, used * item_size);
}

static palpa_status write_pairs(palpa_world *world, pal_couple *couple, couple_search search)
{
    palpa_context *context = world->context;
    const pal_shared_arrays *shared = &world->shared;
    pal_pairs *pairs = &world->pairs;
    const pal_pair_list *candidates = &pairs->candidates;
    const size_t count = candidates->count;
    PAL_TRY(pal_reserve(context, &pairs->chosen, count * sizeof(uint32_t)));
    PAL_TRY(pal_reserve(context, &pairs->counts, (count + 1) * sizeof(uint32_t)));
    PAL_TRY(PAL_LAUNCH(context, &pal_choose_features, count, PAL_STRUCT(search),
                       PAL_BUFFER(candidates->first), PAL_BUFFER(candidates->second),
                       PAL_BUFFER(shared->vertices.buffer), PAL_BUFFER(shared->faces.buffer),
                       PAL_BUFFER(shared->rigid_points.buffer),
                       PAL_BUFFER(shared->rigid_faces.buffer), PAL_BUFFER(pairs->chosen),
                       PAL_BUFFER(pairs->counts)));
    PAL_TRY(pal_scan(context, &pairs->scratch, pairs->counts, count));
    PAL_TRY(read_word(context, pairs->counts, count, &couple->pair_count));
    if (couple->pair_count > MAX_PAIRS - pairs->pair_count)
        return PAL_FAIL(pal_error(context), PALPA_STEP_FAILED,
                        "%s and %s have %u pairs of features near each other, past the limit of "
                        "%u; use a coarser rigid mesh or a smaller contact_thickness",
                        couple->soft->name, couple->rigid->name, couple->pair_count, MAX_PAIRS);

    PAL_TRY(
        extend(context, &pairs->faces, pairs->pair_count, couple->pair_count, sizeof(uint32_t)));
    PAL_TRY(
        extend(context, &pairs->contacts, pairs->pair_count, couple->pair_count, sizeof(contact)));
    return PAL_LAUNCH(context, &pal_write_pairs, couple->pair_count ? count : 0, PAL_STRUCT(search),
                      PAL_BUFFER(candidates->first), PAL_BUFFER(candidates->second),
                      PAL_BUFFER(pairs->chosen), PAL_BUFFER(pairs->counts),
                      PAL_BUFFER(pairs->old_faces), PAL_BUFFER(pairs->old_contacts),
                      PAL_BUFFER(pairs->faces), PAL_BUFFER(pairs->contacts));
}

static palpa_status write_blocks(palpa_world *world, pal_couple *couple, couple_search search)
{
    palpa_context *context = world->context;
    const pal_shared_arrays *shared = &world->shared;
    pal_pairs *pairs = &world->pairs;
    const size_t count = couple->pair_count, colours = couple->soft->soft.colour_count;
    PAL_TRY(pal_reserve(context, &pairs->counts, (count + 1) * sizeof(uint32_t)));
    PAL_TRY(pal_reserve(context, &pairs->starts, count * sizeof(uint32_t)));
    PAL_TRY(PAL_LAUNCH(context, &pal_flag_blocks, count, PAL_UINT(pairs->pair_count),
                       PAL_BUFFER(pairs->faces), PAL_BUFFER(pairs->counts)));
    PAL_TRY(pal_compact(context, &pairs->scratch, pairs->counts, count, pairs->starts));
    PAL_TRY(read_word(context, pairs->counts, count, &couple->block_count));

    PAL_TRY(extend(context, &pairs->clearances, pairs->pair_count, count, sizeof(float)));
    PAL_TRY(extend(context, &pairs->blocks, pairs->block_count, couple->block_count,
                   sizeof(pair_block)));
    PAL_TRY(extend(context, &pairs->phases, pairs->phase_count, colours, sizeof(contact_phase)));
    PAL_TRY(pal_fill(context, pairs->phases, pairs->phase_count * sizeof(contact_phase),
                     colours * sizeof(contact_phase), 0));
    return PAL_LAUNCH(context, &pal_write_blocks, couple->block_count, PAL_STRUCT(search),
                      PAL_UINT(count), PAL_BUFFER(pairs->starts), PAL_BUFFER(pairs->faces),
                      PAL_BUFFER(pairs->contacts), PAL_BUFFER(shared->vertices.buffer),
                      PAL_BUFFER(shared->faces.buffer), PAL_BUFFER(shared->rigid_points.buffer),
                      PAL_BUFFER(shared->rigid_faces.buffer), PAL_BUFFER(pairs->blocks),
                      PAL_BUFFER(pairs->clearances), PAL_BUFFER(pairs->phases));
}

static palpa_status find_for_couple(palpa_world *world, pal_couple *couple, double share)
{
    pal_pairs *pairs = &world->pairs;
    couple_search search;
    PAL_TRY(pal_find_candidates(world, couple, pal_pose_during(couple->rigid, share),
                                couple->soft->soft.bins != NULL, &search));
    *couple = (pal_couple){.soft = couple->soft,
                           .rigid = couple->rigid,
                           .eased = couple->eased,
                           .margin = couple->margin,
                           .first_pair = pairs->pair_count,
                           .first_block = pairs->block_count,
                           .frame = pairs->frame_count};
    if (pairs->candidates.count > 0)
        PAL_TRY(write_pairs(world, couple, search));
    if (couple->pair_count == 0)
        return PALPA_OK;
    PAL_TRY(write_blocks(world, couple, search));
    pairs->pair_count += couple->pair_count;
    pairs->block_count += couple->block_count;
    pairs->phase_count += couple->soft->soft.colour_count;
    pairs->frame_count++;
    return PALPA_OK;
}

static void swap(pal_buffer *a, pal_buffer *b)
{
    const pal_buffer first = *a;
    *a = *b;
    *b = first;
}

static void empty_lists(pal_pairs *pairs)
{
    pairs->pair_count = pairs->block_count = pairs->phase_count = pairs->frame_count = 0;
    pairs->found = false;
}

palpa_status pal_find_pairs(palpa_world *world, double share)
{
    pal_pairs *pairs = &world->pairs;
    swap(&pairs->faces, &pairs->old_faces);
    swap(&pairs->contacts, &pairs->old_contacts);
    empty_lists(pairs);
    PAL_TRY(pal_queue_anchors(world));
    for (size_t i = 0; i < pairs->couple_count; i++) {
        pal_couple *couple = &pairs->couples[i];
        pal_soft *soft = &couple->soft->soft;
        if (i == 0 || couple[-1].soft != couple->soft) {
            soft->first_phase = pairs->phase_count;
            soft->least_thickness = 4 * soft->unit;
        }
        PAL_TRY(find_for_couple(world, couple, share));
        soft->end_phase = pairs->phase_count;
        if (couple->pair_count > 0)
            soft->least_thickness = fmin(soft->least_thickness, pal_couple_thickness(couple));
    }
    PAL_TRY(pal_reserve(world->context, &pairs->lists, pairs->block_count * sizeof(uint32_t)));
    pairs->found = true;
    world->stats.searches++;
    return palpa_finish(world->context);
}

void pal_forget_pairs(palpa_world *world)
{
    empty_lists(&world->pairs);
    for (size_t i = 0; i < world->pairs.couple_count; i++)
        world->pairs.couples[i].pair_count = 0;
}

void pal_free_pairs(palpa_context *context, pal_pairs *pairs)
{
    pal_buffer *buffers[] = {&pairs->faces,        &pairs->contacts,   &pairs->old_faces,
                             &pairs->old_contacts, &pairs->clearances, &pairs->blocks,
                             &pairs->lists,        &pairs->phases,     &pairs->frames,
                             &pairs->summaries,    &pairs->boxes,      &pairs->chosen,
                             &pairs->counts,       &pairs->starts};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(context, buffers[i]);
    pal_release_pairs(context, &pairs->candidates);
    pal_release_scratch(context, &pairs->scratch);
    free(pairs->couples);
}
