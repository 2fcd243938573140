#include "dynamics/contact/pairs.h"

#include <stdlib.h>

#include "collision/records.h"
#include "dynamics/contact/candidates.h"
#include "dynamics/contact/held.h"
#include "dynamics/kernels.h"
#include "runtime/timer.h"

/* In a world at once. They take about 250 bytes each, twice over. */
#define MAX_PAIRS 0x800000U

/* Contact is measured in floats about a body's centre, so its rounding grows with it. */
#define MOST_TIMES_LARGER 1e4

#define LONGEST_LAG 0.05 /* s */

palpa_status pal_check_sizes(const pal_scene *scene)
{
    const palpa_body *smallest = NULL;
    FOR_EACH_BODY (body, scene)
        if (pal_is_movable(body) && (!smallest || body->soft.size < smallest->soft.size))
            smallest = body;
    for (const palpa_body *body = smallest ? scene->first : NULL; body; body = body->next) {
        const double size = smallest->soft.size;
        if (body->soft.size > MOST_TIMES_LARGER * size)
            return PAL_REFUSE_BODY(body,
                                   "it is %g m across, over %g times the %g m of %s, whose contact "
                                   "would be lost in rounding; make it smaller, or check scale",
                                   body->soft.size, MOST_TIMES_LARGER, size, smallest->name);
        if (body->thickness > size && !pal_is_movable(body))
            return PAL_REFUSE_BODY(body,
                                   "contact_thickness is %g m, more than the whole %g m of %s",
                                   body->thickness, size, smallest->name);
    }
    return PALPA_OK;
}

/* s: the time for a shear wave to go half way across a soft solid. The modes that friction feeds
 * are faster than that. */
static double lag_of(const palpa_body *body)
{
    const pal_soft *soft = &body->soft;
    return body->type == PALPA_SOFT
               ? fmin(0.5 * soft->size * sqrt(soft->density / soft->shear), LONGEST_LAG)
               : 0;
}

static couple describe_couple(const palpa_body *first, const palpa_body *second)
{
    const double per_metre = 1 / first->world->unit,
                 thickness = first->thickness + second->thickness;
    const double rounding = 0x1p-24 * (first->soft.size + second->soft.size);
    couple c = {.scene = first->scene,
                .slot = {pal_is_posed(first) ? first->soft.first_slot : NOTHING,
                         pal_is_posed(second) ? second->soft.first_slot : NOTHING},
                .field = second->rigid.field,
                .is_self = first == second && !pal_is_posed(first),
                .has_screens = !pal_is_posed(first) &&
                               (!pal_is_posed(second) ||
                                (second->type == PALPA_STATIC && !second->rigid.field)),
                .eased = first == second ? 1 : (float)(1 - first->soft.now.short_by),
                .lag = pal_narrow(fmax(lag_of(first), lag_of(second))),
                .per_metre = (float)per_metre,
                .thickness = (float)(thickness * per_metre),
                .touching = (float)(fmax(thickness / 1024, rounding) * per_metre),
                .slack = (float)(0.5 * second->rigid.cell * per_metre),
                .friction = pal_narrow(fmin(sqrt(first->friction) * sqrt(second->friction), 1e6))};
    const dvec other = first == second && first->rigid.drive ? first->rigid.drive->pivot
                                                             : pal_frame_origin(&second->soft);
    pal_put_floats(c.apart, 1,
                   dvec_scale(dvec_sub(other, pal_frame_origin(&first->soft)), per_metre));
    return c;
}

static bool begins_couple(const candidate *list, size_t i)
{
    return i == 0 || pal_compare_keys(list + i - 1, list + i, COUPLE_KEY) != 0;
}

static int compare_couples(const pal_couple *a, const pal_couple *b)
{
    const uint32_t keys[2][COUPLE_KEY] = {
        {a->sides[0]->scene, a->sides[0]->soft.index, a->sides[1]->soft.index, a->tie},
        {b->sides[0]->scene, b->sides[0]->soft.index, b->sides[1]->soft.index, b->tie}};
    return pal_compare_keys(keys[0], keys[1], COUPLE_KEY);
}

static void number_pairs(palpa_world *world, pal_couple *couples)
{
    candidate *list = world->pairs.candidates;
    uint32_t count = 0, next = 0;
    for (size_t i = 0; i < world->pairs.candidate_count; i++) {
        if (begins_couple(list, i)) {
            next = (uint32_t)pal_blocks(next, WORD_PAIRS) * WORD_PAIRS;
            couples[count++] =
                (pal_couple){{world->bodies[list[i].body[0]], world->bodies[list[i].body[1]]},
                             next,
                             0,
                             list[i].tie};
        }
        list[i].couple = count - 1;
        list[i].first_pair = next;
        for (uint32_t left = list[i].features; left; left &= left - 1)
            next++;
        couples[count - 1].pair_count =
            (uint32_t)pal_blocks(next - couples[count - 1].first_pair, WORD_PAIRS) * WORD_PAIRS;
    }
}

static palpa_status upload_couples(palpa_world *world, const pal_couple *couples, size_t count,
                                   couple *records)
{
    pal_pairs *pairs = &world->pairs;
    for (size_t i = 0, old = 0; i < count; i++) {
        records[i] = describe_couple(couples[i].sides[0], couples[i].sides[1]);
        records[i].tie = couples[i].tie;
        records[i].is_kept = pal_scene_of(couples[i].sides[0])->is_found;
        while (old < pairs->couple_count && compare_couples(pairs->couples + old, couples + i) < 0)
            old++;
        if (old < pairs->couple_count && compare_couples(pairs->couples + old, couples + i) == 0) {
            records[i].first_old = pairs->couples[old].first_pair;
            records[i].end_old = records[i].first_old + pairs->couples[old].pair_count;
        }
    }
    PAL_TRY(pal_upload(world->context, &pairs->couple_records, count * sizeof *records, records));
    return pal_upload(world->context, &pairs->chosen, pairs->candidate_count * sizeof(candidate),
                      pairs->candidates);
}

palpa_status pal_list_couples(palpa_world *world, pal_couple **couples, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < world->pairs.candidate_count; i++)
        *count += begins_couple(world->pairs.candidates, i);
    *couples = calloc(*count + 1, sizeof **couples);
    couple *records = calloc(*count + 1, sizeof *records);
    palpa_status status = *couples && records ? PALPA_OK : PAL_NO_MEMORY(pal_error(world->context));
    if (status == PALPA_OK) {
        number_pairs(world, *couples);
        status = upload_couples(world, *couples, *count, records);
    }
    free(records);
    return status;
}

static void swap(pal_buffer *a, pal_buffer *b)
{
    const pal_buffer first = *a;
    *a = *b;
    *b = first;
}

/* With some to spare, since the count changes with every search. */
static palpa_status make_room(palpa_context *context, pal_buffer *buffer, size_t size)
{
    return size > buffer->size ? pal_reserve(context, buffer, size + size / 4) : PALPA_OK;
}

/* The new pairs go in the old ones' buffers, and then the two change places. */
static palpa_status write_pairs(palpa_world *world, size_t count)
{
    palpa_context *context = world->context;
    pal_pairs *pairs = &world->pairs;
    if (count > MAX_PAIRS)
        return PAL_FAIL(pal_error(context), PALPA_STEP_FAILED,
                        "%zu pairs of features are near each other, past the limit of %u; use "
                        "coarser meshes or a smaller contact_thickness",
                        count, MAX_PAIRS);
    PAL_TRY(make_room(context, &pairs->old_pairs, count * sizeof(pair)));
    PAL_TRY(make_room(context, &pairs->old_contacts, count * sizeof(contact)));
    PAL_TRY(make_room(context, &pairs->old_screens, count * sizeof(screen)));
    PAL_TRY(pal_fill(context, pairs->old_screens, 0, count * sizeof(screen), 0));
    PAL_TRY(make_room(context, &pairs->words, count / WORD_PAIRS * sizeof(pair_word)));
    PAL_TRY(make_room(context, &pairs->sums, count / WORD_PAIRS * sizeof(word_sums)));
    PAL_TRY(make_room(context, &pairs->lists, count * sizeof(uint32_t[3])));
    PAL_TRY(pal_fill(context, pairs->old_pairs, 0, count * sizeof(pair), NOTHING));
    PAL_TRY(pal_fill(context, pairs->words, 0, count / WORD_PAIRS * sizeof(pair_word), 0));
    PAL_TRY(PAL_LAUNCH(context, &pal_write_pairs, pairs->candidate_count, PAL_BUFFER(pairs->chosen),
                       PAL_BUFFER(pairs->couple_records), PAL_BUFFER(world->shared.faces.buffer),
                       PAL_BUFFER(world->shared.vertices.buffer), PAL_BUFFER(pairs->pairs),
                       PAL_BUFFER(pairs->contacts), PAL_BUFFER(pairs->old_pairs),
                       PAL_BUFFER(pairs->old_contacts), PAL_BUFFER(pairs->words),
                       PAL_BUFFER(pairs->screens), PAL_BUFFER(pairs->old_screens)));
    swap(&pairs->screens, &pairs->old_screens);
    swap(&pairs->pairs, &pairs->old_pairs);
    swap(&pairs->contacts, &pairs->old_contacts);
    pairs->pair_count = (uint32_t)count;
    return PALPA_OK;
}

static void drop_held(pal_scene *scene)
{
    free(scene->held.items);
    scene->held = (pal_held_list){0};
}

void pal_adopt_couples(palpa_world *world, pal_couple *couples, size_t count)
{
    free(world->pairs.couples);
    world->pairs.couples = couples;
    world->pairs.couple_count = count;
    FOR_EACH_SCENE (scene, world)
        scene->first_pair = scene->end_pair = scene->first_couple = scene->end_couple = 0;
    FOR_EACH_SCENE (scene, world)
        scene->clock = 0;
    for (const pal_couple *c = couples; c < couples + count; c++) {
        pal_scene *scene = pal_scene_of(c->sides[0]);
        scene->first_pair = scene->end_pair ? scene->first_pair : c->first_pair;
        scene->end_pair = c->first_pair + c->pair_count;
        scene->first_couple = scene->end_couple ? scene->first_couple : (uint32_t)(c - couples);
        scene->end_couple = (uint32_t)(c - couples) + 1;
        drop_held(scene);
    }
}

static void finish_search(palpa_world *world, bool succeeded)
{
    pal_pairs *pairs = &world->pairs;
    candidate *spare = pairs->standing;
    pairs->standing = pairs->candidates;
    pairs->standing_count = succeeded ? pairs->candidate_count : 0;
    pairs->candidates = spare;
    pairs->candidate_count = 0;
    pairs->found = succeeded;
    FOR_EACH_SCENE (scene, world)
        scene->is_found = succeeded;
    world->stats.searches++;
}

palpa_status pal_find_pairs(palpa_world *world)
{
    const double began = pal_now_ms();
    pal_couple *couples = NULL;
    size_t count = 0;
    palpa_status status = pal_find_candidates(world, false);
    if (status == PALPA_OK)
        status = pal_revive_contacts(world);
    if (status == PALPA_OK)
        status = pal_list_couples(world, &couples, &count);
    if (status == PALPA_OK)
        status = write_pairs(
            world, count ? couples[count - 1].first_pair + couples[count - 1].pair_count : 0);
    if (status == PALPA_OK)
        pal_adopt_couples(world, couples, count);
    else
        free(couples);
    finish_search(world, status == PALPA_OK);
    world->stats.search_ms += pal_now_ms() - began;
    return status;
}

void pal_forget_contacts(palpa_world *world, pal_scene *scene)
{
    FOR_EACH_COUPLE (c, world, scene)
        c->pair_count = 0;
    scene->first_couple = scene->end_couple = 0;
    drop_held(scene);
    pal_outdate_pairs(world, scene);
}

void pal_free_pairs(palpa_context *context, pal_pairs *pairs)
{
    pal_buffer *buffers[] = {&pairs->screens,      &pairs->old_screens, &pairs->couple_records,
                             &pairs->pairs,        &pairs->contacts,    &pairs->old_pairs,
                             &pairs->old_contacts, &pairs->words,       &pairs->sums,
                             &pairs->lists,        &pairs->claims,      &pairs->searches,
                             &pairs->shuns,        &pairs->exempt,      &pairs->counter,
                             &pairs->listed,       &pairs->boxes,       &pairs->masks,
                             &pairs->sifted,       &pairs->chosen,      &pairs->bonds};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(context, buffers[i]);
    pal_release_broad_phase(&pairs->broad);
    free(pairs->couples);
    free(pairs->candidates);
    free(pairs->standing);
    free(pairs->exemptions);
}
