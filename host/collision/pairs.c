/* Pairs of triangles within a distance. */
#include <stdlib.h>

#include "collision/collider.h"

static palpa_status take_pair(pal_search *s, const uint32_t *finding, size_t *words)
{
    const pal_near_triangles *found = (const pal_near_triangles *)finding;
    const uint32_t *names = found->pair.names;
    const bool swapped = s->object_count == 1 && names[0] > names[1];
    *words = PAL_WORDS(pal_near_triangles);
    return pal_add_record(s->context, s->answer,
                          &(palpa_pair){names[swapped], names[!swapped], found->distance});
}

static palpa_status run(pal_search *s)
{
    PAL_TRY(pal_check_distance(s->context, s->def.thickness, "distance", &s->pass.distance));
    s->pass.distance =
        (float)(s->def.thickness < s->pass.distance ? s->def.thickness : s->pass.distance);
    return pal_run_pass(s, (pal_part){0, 1});
}

static palpa_status find(const palpa_object *objects, size_t count, double distance,
                         palpa_pairs *found)
{
    static const pal_query_kind kind = {&pal_measure_pairs_kernel, .take = take_pair};
    pal_records list = {sizeof(palpa_pair), 2, PALPA_MAX_PAIRS, .items = NULL};
    pal_search s = {&kind, NULL, objects, count, &list, .pass.flags = PAL_PADDED};
    palpa_query_def def = palpa_default_query_def();
    def.thickness = distance;
    PAL_TRY(palpa_create_collider(objects->mesh->context, &s.collider));
    palpa_status status = pal_check_output(s.collider, found);
    if (status == PALPA_OK)
        status = pal_run_search(&s, &def, run);
    palpa_destroy_collider(s.collider);
    if (status != PALPA_OK) {
        free(list.items);
        return status;
    }
    pal_sort_records(&list);
    free(found->pairs);
    *found = (palpa_pairs){list.items, list.count};
    return PALPA_OK;
}

palpa_status palpa_find_pairs(palpa_hierarchy *first, palpa_hierarchy *second,
                              const palpa_pose *pose, double distance, palpa_pairs *found)
{
    const palpa_object objects[] = {{.mesh = first, .pose = pose}, {.mesh = second}};
    return first ? find(objects, 2, distance, found) : PALPA_INVALID_ARGUMENT;
}

palpa_status palpa_find_self_pairs(palpa_hierarchy *hierarchy, double distance, palpa_pairs *found)
{
    const palpa_object object = {.mesh = hierarchy, .self = true};
    return hierarchy ? find(&object, 1, distance, found) : PALPA_INVALID_ARGUMENT;
}

void palpa_free_pairs(palpa_pairs *pairs)
{
    if (!pairs)
        return;
    free(pairs->pairs);
    *pairs = (palpa_pairs){0};
}
