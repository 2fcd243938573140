#include "dynamics/contact/held.h"

#include <stdlib.h>
#include <string.h>

#include "collision/records.h"
#include "dynamics/contact/pairs.h"
#include "dynamics/copies.h"

/* What the faces of a couple's side are counted from. A field's patches and bonds need nothing. */
static uint32_t first_face_of(const pal_couple *c, size_t side)
{
    return c->tie || c->sides[side]->rigid.field ? 0 : c->sides[side]->soft.first_face;
}

/* The active pairs of the chosen scenes, in order. */
typedef struct survey {
    size_t first_word, count;
    pair_word *words;
    pal_copies pair_copies, contact_copies;
    pair *pairs;
    contact *contacts;
} survey;

static bool is_active(const survey *s, size_t p)
{
    return s->words[p / WORD_PAIRS - s->first_word].active >> p % WORD_PAIRS & 1U;
}

static palpa_status read_range(palpa_world *world, size_t first, size_t end, survey *s)
{
    const size_t count = end > first ? (end - first) / WORD_PAIRS : 0;
    s->first_word = first / WORD_PAIRS;
    s->words = calloc(count + 1, sizeof *s->words);
    if (!s->words)
        return PAL_NO_MEMORY(pal_error(world->context));
    return pal_read(world->context, world->pairs.words, s->first_word * sizeof *s->words,
                    count * sizeof *s->words, s->words);
}

static palpa_status read_words(palpa_world *world, pal_choice choice, survey *s)
{
    size_t first = world->pairs.pair_count, end = 0;
    for (size_t i = 0; i < choice.count; i++) {
        FOR_EACH_COUPLE (c, world, world->scenes + choice.scenes[i]) {
            first = c->first_pair < first ? c->first_pair : first;
            end = c->first_pair + c->pair_count > end ? c->first_pair + c->pair_count : end;
        }
    }
    return read_range(world, first, end, s);
}

/* Returns the count of the scene's. */
static size_t plan_scene(const palpa_world *world, const pal_scene *scene, survey *s)
{
    const size_t before = s->count;
    FOR_EACH_COUPLE (c, world, scene) {
        for (size_t p = c->first_pair; p < c->first_pair + c->pair_count; p++) {
            if (!is_active(s, p))
                continue;
            pal_plan_copy(&s->pair_copies, s->count, p, 1, sizeof(pair), NULL);
            pal_plan_copy(&s->contact_copies, s->count++, p, 1, sizeof(contact), NULL);
        }
    }
    return s->count - before;
}

/* From the survey's `next`, which it advances. */
static void take_scene(const palpa_world *world, const pal_scene *scene, const survey *s,
                       size_t *next, pal_held_contact *held)
{
    if (scene->held.count)
        memcpy(held, scene->held.items, scene->held.count * sizeof *held);
    FOR_EACH_COUPLE (c, world, scene) {
        for (size_t p = c->first_pair; p < c->first_pair + c->pair_count; p++) {
            if (!is_active(s, p))
                continue;
            for (size_t side = 0; side < 2; side++) {
                held->body[side] = c->sides[side]->rank;
                held->face[side] = s->pairs[*next].face[side] - first_face_of(c, side);
            }
            held->tie = c->tie;
            held->feature = s->pairs[*next].feature;
            memcpy(held->force, s->contacts[*next].force, sizeof held->force);
            held->load = s->contacts[*next].load;
            if (!c->tie && c->sides[1]->rigid.field && !pal_is_posed(c->sides[0]))
                memcpy(held->weight, s->contacts[*next].weight, sizeof held->weight);
            held++, ++*next;
        }
    }
}

static palpa_status read_held(palpa_world *world, pal_choice choice, pal_held_list *lists,
                              survey *s)
{
    PAL_TRY(read_words(world, choice, s));
    bool has_room = true;
    for (size_t i = 0; i < choice.count; i++) {
        const pal_scene *scene = world->scenes + choice.scenes[i];
        lists[i].count = scene->held.count + plan_scene(world, scene, s);
        lists[i].items = calloc(lists[i].count + 1, sizeof(pal_held_contact));
        has_room &= lists[i].items != NULL;
    }
    s->pairs = malloc((s->count + 1) * sizeof *s->pairs);
    s->contacts = malloc((s->count + 1) * sizeof *s->contacts);
    if (!has_room || !s->pairs || !s->contacts)
        return PAL_NO_MEMORY(pal_error(world->context));
    PAL_TRY(
        pal_gather(world, &s->pair_copies, s->pairs, s->count * sizeof(pair), world->pairs.pairs));
    PAL_TRY(pal_gather(world, &s->contact_copies, s->contacts, s->count * sizeof(contact),
                       world->pairs.contacts));
    for (size_t i = 0, next = 0; i < choice.count; i++)
        take_scene(world, world->scenes + choice.scenes[i], s, &next, lists[i].items);
    return PALPA_OK;
}

palpa_status pal_read_held(palpa_world *world, pal_choice choice, pal_held_list *lists)
{
    survey s = {0};
    const palpa_status status = read_held(world, choice, lists, &s);
    free(s.words);
    free(s.pair_copies.list);
    free(s.contact_copies.list);
    free(s.pairs);
    free(s.contacts);
    return status;
}

static palpa_status read_actives(palpa_world *world, bool (*is_wanted)(const pal_couple *c),
                                 pal_actives *actives, survey *s)
{
    size_t first = world->pairs.pair_count, end = 0, most = 0;
    FOR_EACH_SCENE (scene, world) {
        FOR_EACH_COUPLE (c, world, scene) {
            first = c->first_pair < first && is_wanted(c) ? c->first_pair : first;
            end = is_wanted(c) ? c->first_pair + c->pair_count : end;
        }
    }
    if (end > first)
        PAL_TRY(read_range(world, first, end, s));
    for (size_t w = 0; first + w * WORD_PAIRS < end; w++)
        most += (size_t)__builtin_popcount(s->words[w].active);
    actives->couples = malloc((most + 1) * sizeof(pal_couple *));
    actives->contacts = malloc((most + 1) * sizeof(contact));
    if (!actives->couples || !actives->contacts)
        return PAL_NO_MEMORY(pal_error(world->context));
    if (most == 0)
        return PALPA_OK;
    FOR_EACH_SCENE (scene, world) {
        FOR_EACH_COUPLE (c, world, scene) {
            const size_t stop = is_wanted(c) ? c->first_pair + c->pair_count : 0;
            for (size_t p = c->first_pair; p < stop; p++) {
                if (!is_active(s, p))
                    continue;
                pal_plan_copy(&s->contact_copies, actives->count, p, 1, sizeof(contact), NULL);
                actives->couples[actives->count++] = c;
            }
        }
    }
    return pal_gather(world, &s->contact_copies, actives->contacts,
                      actives->count * sizeof(contact), world->pairs.contacts);
}

palpa_status pal_read_actives(palpa_world *world, bool (*is_wanted)(const pal_couple *c),
                              pal_actives *actives)
{
    survey s = {0};
    const palpa_status status = read_actives(world, is_wanted, actives, &s);
    free(s.words);
    free(s.contact_copies.list);
    return status;
}

void pal_put_held(palpa_world *world, pal_scene *scene, pal_held_list list)
{
    pal_forget_contacts(world, scene);
    scene->held = list;
}

palpa_status pal_hold_contacts(palpa_world *world, pal_choice choice)
{
    pal_held_list *lists = calloc(choice.count + 1, sizeof *lists);
    if (!lists)
        return PAL_NO_MEMORY(pal_error(world->context));
    const palpa_status status = pal_read_held(world, choice, lists);
    for (size_t i = 0; i < choice.count; i++) {
        if (status == PALPA_OK)
            pal_put_held(world, world->scenes + choice.scenes[i], lists[i]);
        else
            free(lists[i].items);
    }
    free(lists);
    return status;
}

palpa_status pal_hold_all_contacts(palpa_world *world)
{
    pal_choice all;
    palpa_status status = pal_choose_scenes(world, NULL, false, &all);
    if (status == PALPA_OK)
        status = pal_hold_contacts(world, all);
    free(all.scenes);
    return status;
}

void pal_drop_held_of(const palpa_body *body)
{
    pal_held_list *list = &pal_scene_of(body)->held;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].body[0] != body->rank && list->items[i].body[1] != body->rank)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

/* Pairs that follow those which the world has, and their couples. */
typedef struct revival {
    pair *pairs;
    contact *contacts;
    pal_couple *couples;
    size_t count, couple_count;
} revival;

static void revive_scene(const palpa_world *world, const pal_scene *scene, revival *r)
{
    for (const pal_held_contact *held = scene->held.items;
         held < scene->held.items + scene->held.count; held++) {
        if (held == scene->held.items || pal_compare_keys(held - 1, held, 3) != 0)
            r->couples[r->couple_count++] =
                (pal_couple){{pal_body_at(scene, held->body[0]), pal_body_at(scene, held->body[1])},
                             world->pairs.pair_count + (uint32_t)r->count,
                             0,
                             held->tie};
        pal_couple *c = r->couples + r->couple_count - 1;
        c->pair_count++;
        r->pairs[r->count] = (pair){
            .couple = NOTHING,
            .wake = ACTIVE,
            .face = {held->face[0] + first_face_of(c, 0), held->face[1] + first_face_of(c, 1)},
            .feature = held->feature};
        r->contacts[r->count].load = held->load;
        memcpy(r->contacts[r->count].force, held->force, sizeof held->force);
        memcpy(r->contacts[r->count++].weight, held->weight, sizeof held->weight);
    }
}

static palpa_status revive(palpa_world *world, revival *r, size_t count)
{
    pal_pairs *pairs = &world->pairs;
    FOR_EACH_SCENE (scene, world) {
        FOR_EACH_COUPLE (c, world, scene)
            r->couples[r->couple_count++] = *c;
        if (scene->held.count)
            revive_scene(world, scene, r);
    }
    pal_shared arrays[2] = {{pairs->pairs, pairs->pair_count},
                            {pairs->contacts, pairs->pair_count}};
    palpa_status status = pal_append(world->context, arrays, r->pairs, count, sizeof(pair));
    if (status == PALPA_OK)
        status = pal_append(world->context, arrays + 1, r->contacts, count, sizeof(contact));
    pairs->pairs = arrays[0].buffer;
    pairs->contacts = arrays[1].buffer;
    return status;
}

palpa_status pal_revive_contacts(palpa_world *world)
{
    size_t count = 0;
    FOR_EACH_SCENE (scene, world)
        count += scene->held.count;
    if (count == 0)
        return PALPA_OK;
    revival r = {calloc(count, sizeof(pair)), calloc(count, sizeof(contact)),
                 calloc(world->pairs.couple_count + count, sizeof(pal_couple)), 0, 0};
    const palpa_status status = r.pairs && r.contacts && r.couples
                                    ? revive(world, &r, count)
                                    : PAL_NO_MEMORY(pal_error(world->context));
    free(r.pairs);
    free(r.contacts);
    if (status == PALPA_OK)
        pal_adopt_couples(world, r.couples, r.couple_count);
    else
        free(r.couples);
    return status;
}
