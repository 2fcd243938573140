/* Triangles that touch. The device decides most pairs, and exact arithmetic the rest. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collision/collider.h"
#include "collision/exact.h"
#include "palpa/intersection.h"

enum {
    KEY_SIZE = sizeof(palpa_intersection) / sizeof(uint32_t)
};

static palpa_intersection name_pair(const pal_search *s, const pal_found_triangles *found)
{
    const uint32_t first = pal_object_of(s, found->instances[0]);
    const uint32_t second = pal_object_of(s, found->instances[1]);
    const bool swapped = first == second && found->names[0] > found->names[1];
    return (palpa_intersection){{first, second}, {found->names[swapped], found->names[!swapped]}};
}

static bool is_omitted(const pal_search *s, palpa_intersection pair)
{
    const pal_feature faces[2] = {{pair.objects[0], 3, .triangle = pair.triangles[0]},
                                  {pair.objects[1], 3, .triangle = pair.triangles[1]}};
    return pal_is_omitted(s, faces);
}

/* Twins that have moved apart are brought together to see whether the triangles meet beyond them.
 * They must then touch where they really are, too. */
static bool meet(const pal_triangle *f, const pal_triangle *g, int shared)
{
    pal_triangle joined[2] = {*f, *g};
    bool parted = false;
    for (int k = 0; k < 3 * shared; k++) {
        float *a = &joined[0].corners[k / 3][k % 3], *b = &joined[1].corners[k / 3][k % 3];
        parted |= *a != *b;
        *a = *b = *a < *b ? *a : *b;
    }
    return pal_triangles_meet(joined, joined + 1, shared) &&
           (!parted || pal_triangles_meet(f, g, 0));
}

static palpa_status take_pair(pal_search *s, const uint32_t *finding, size_t *words)
{
    const bool doubtful = *finding & PAL_DOUBTFUL;
    *words = doubtful ? PAL_WORDS(pal_doubtful_triangles) : PAL_WORDS(pal_found_triangles);
    palpa_segment found = {.pair = name_pair(s, (const pal_found_triangles *)finding)};
    if (is_omitted(s, found.pair))
        return PALPA_OK;
    if (doubtful) {
        pal_triangle two[2];
        memcpy(two, finding + PAL_WORDS(pal_found_triangles), sizeof two);
        if (!meet(two, two + 1, (int)(*finding >> PAL_KIND_SHIFT & 3)))
            return PALPA_OK;
        if (s->pass.flags & PAL_VERBOSE)
            found.area = pal_common_segment(two, two + 1, found.ends);
    }
    s->done = s->eager;
    return pal_add_record(s->context, s->answer, &found);
}

const pal_query_kind pal_intersection_query = {&pal_intersect_triangles_kernel, .take = take_pair};

static palpa_status run(pal_search *s)
{
    pal_records *list = s->answer;
    list->most = s->eager ? 0 : s->def.max_count;
    return pal_run_pass(s, (pal_part){0, 1});
}

/* Leaves the sorted records in `list`, or else nothing to free. */
static palpa_status find(pal_search *s, const palpa_query_def *def, pal_records *list,
                         size_t *needed)
{
    s->kind = &pal_intersection_query;
    s->answer = list;
    palpa_status status = pal_run_search(s, def, run);
    if (status == PALPA_OK)
        status = pal_check_limit(s->context, list->count, list->most, "intersections", needed);
    if (status == PALPA_OK)
        pal_sort_records(list);
    else
        free(list->items);
    return status;
}

palpa_status palpa_find_intersections(palpa_collider *collider, const palpa_object *objects,
                                      size_t object_count, const palpa_query_def *def,
                                      palpa_intersections *found)
{
    PAL_TRY(pal_check_output(collider, found));
    pal_search s = {.collider = collider, objects, object_count};
    pal_records list = {.size = sizeof(palpa_intersection), KEY_SIZE};
    PAL_TRY(find(&s, def, &list, &found->needed));
    free(found->pairs);
    *found = (palpa_intersections){list.items, list.count, 0};
    return PALPA_OK;
}

palpa_status palpa_find_segments(palpa_collider *collider, const palpa_object *objects,
                                 size_t object_count, const palpa_query_def *def,
                                 palpa_segments *found)
{
    PAL_TRY(pal_check_output(collider, found));
    pal_search s = {.collider = collider, objects, object_count, .pass.flags = PAL_VERBOSE};
    pal_records list = {.size = sizeof(palpa_segment), KEY_SIZE};
    PAL_TRY(find(&s, def, &list, &found->needed));
    free(found->segments);
    *found = (palpa_segments){list.items, list.count, 0};
    return PALPA_OK;
}

palpa_status palpa_any_intersection(palpa_collider *collider, const palpa_object *objects,
                                    size_t object_count, const palpa_query_def *def, bool *touching)
{
    PAL_TRY(pal_check_output(collider, touching));
    pal_records list = {0};
    pal_search s = {&pal_intersection_query, collider, objects, object_count, &list, .eager = true};
    PAL_TRY(pal_run_search(&s, def, run));
    *touching = list.count > 0;
    return PALPA_OK;
}

void palpa_free_intersections(palpa_intersections *list)
{
    if (!list)
        return;
    free(list->pairs);
    *list = (palpa_intersections){0};
}

void palpa_free_segments(palpa_segments *list)
{
    if (!list)
        return;
    free(list->segments);
    *list = (palpa_segments){0};
}
