/* Features within a distance, as contact records. */
#include <stdlib.h>
#include <string.h>

#include "collision/collider.h"
#include "collision/depths.h"
#include "geometry/hash.h"
#include "palpa/contact.h"

enum {
    KEY_SIZE = offsetof(palpa_contact, weights) / sizeof(uint32_t)
};

uint64_t pal_contact_key(const palpa_contact *contact)
{
    uint64_t parts[KEY_SIZE / 2], key = 0;
    memcpy(parts, contact, sizeof parts);
    for (size_t i = 0; i < PAL_LENGTH(parts); i++)
        key = pal_mix_bits(key + parts[i] + 1);
    return key;
}

static palpa_status take_contact(pal_search *s, const uint32_t *finding, size_t *words)
{
    const pal_found_contact *found = (const pal_found_contact *)finding;
    *words = PAL_WORDS(pal_found_contact);
    pal_feature features[2];
    const unsigned changes = pal_name_features(s, &found->pair, features);
    if (pal_is_omitted(s, features))
        return PALPA_OK;

    const unsigned swapped = changes >> 2;
    palpa_contact contact = {.kind = *finding >> PAL_KIND_SHIFT & 3,
                             .triangle = features[1].triangle,
                             .gap = found->gap};
    for (unsigned side = 0; side < 2; side++) {
        const pal_feature *f = features + side;
        const unsigned was = side ^ swapped, turned = changes >> was & 1;
        contact.objects[side] = f->object;
        memset(contact.vertices[side], 0xff, sizeof contact.vertices[side]);
        for (unsigned k = 0; k < f->count; k++) {
            contact.vertices[side][k] = f->vertices[k];
            contact.weights[side][k] = found->weights[2 * was + (k ^ turned)];
        }
        memcpy(contact.points[side], found->points[was], sizeof contact.points[side]);
    }
    for (int axis = 0; axis < 3; axis++)
        contact.normal[axis] =
            swapped && !(*finding & PAL_UNSIDED) ? 0 - found->normal[axis] : found->normal[axis];
    contact.key = pal_contact_key(&contact);
    return pal_add_record(s->context, s->answer, &contact);
}

const pal_query_kind pal_contact_query = {&pal_make_contacts_kernel, .of_features = true,
                                          .take = take_contact};

/* Twins at one place give one contact. */
static void identify(const void *record, const void *search, uint32_t *key)
{
    const palpa_contact *c = record;
    pal_feature features[2];
    for (int side = 0; side < 2; side++) {
        const uint32_t *v = c->vertices[side];
        features[side] = (pal_feature){c->objects[side],
                                       1 + (v[1] != PALPA_NO_VERTEX) + (v[2] != PALPA_NO_VERTEX),
                                       {v[0], v[1], v[2]},
                                       c->triangle};
    }
    pal_identify_pair(search, features, key);
    key[PAL_PAIR_KEY_SIZE] = as_uint(c->gap);
}

static palpa_status run(pal_search *s)
{
    pal_records *list = s->answer;
    list->most = s->def.max_count;
    list->identify = s->pass.flags & PAL_TWINNED ? identify : NULL;
    list->data = s;
    PAL_TRY(pal_run_pass(s, (pal_part){0, 1}));
    return pal_finish_records(s->context, list);
}

palpa_status palpa_find_contacts(palpa_collider *collider, const palpa_object *objects,
                                 size_t object_count, double distance, const palpa_query_def *def,
                                 palpa_contacts *found)
{
    PAL_TRY(pal_check_output(collider, found));
    pal_records list = {.size = sizeof(palpa_contact), KEY_SIZE};
    pal_search s = {&pal_contact_query, collider, objects,
                    object_count,       &list,    .pass.flags = PAL_PADDED | PAL_PIERCING};
    PAL_TRY(pal_check_distance(collider->context, distance, "distance", &s.pass.distance));
    palpa_status status = pal_run_search(&s, def, run);
    if (status == PALPA_OK)
        status =
            pal_check_limit(s.context, list.count, s.def.max_count, "contacts", &found->needed);
    free(status == PALPA_OK ? found->contacts : list.items);
    if (status == PALPA_OK)
        *found = (palpa_contacts){list.items, list.count, 0};
    return status;
}

void palpa_free_contacts(palpa_contacts *list)
{
    if (!list)
        return;
    free(list->contacts);
    *list = (palpa_contacts){0};
}
