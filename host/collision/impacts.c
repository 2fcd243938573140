/* Continuous collision between objects: all hits, or the first. */
#include "collision/impacts.h"

#include <math.h>
#include <stdlib.h>

#include "collision/settle.h"

enum {
    KEY_SIZE = sizeof(palpa_impact) / sizeof(uint32_t) /* times are in the order of their bits */
};

/* A hit that the device times itself has surely happened this much after that time. */
#define LATEST 0x1p-13

typedef struct answer {
    pal_records hits, resting;
    palpa_impact first;
} answer;

/* Whether its vertices are roundings of others that are not at hand. */
static bool has_lost_digits(const pal_search *s, const palpa_object *object)
{
    return s->def.rounded || (!object->start.count && object->mesh->rounded);
}

static palpa_array end_of(const palpa_object *object)
{
    return object->end.count ? object->end : object->start;
}

/* With them the device times float64 hits as well as it does others. */
static palpa_status upload_residues(pal_search *s)
{
    pal_pool *pool = &s->collider->pool;
    const pal_pooled *last = pool->meshes + pool->count - 1;
    const size_t count = last->first_vertex + last->user->mesh->info.vertex_count;
    float *residues = calloc(6 * count + 1, sizeof *residues);
    if (!residues)
        return PAL_NO_MEMORY(pal_error(s->context));
    for (const pal_pooled *mesh = pool->meshes; mesh <= last; mesh++) {
        pal_find_residues(mesh->user->start, 3, residues + 3 * mesh->first_vertex);
        pal_find_residues(end_of(mesh->user), 3, residues + 3 * (count + mesh->first_vertex));
    }
    s->pass.flags |= PAL_RESIDUES;
    s->pass.vertex_count = (uint)count;
    const palpa_status status =
        pal_upload(s->context, &pool->residues, (6 * count + 1) * sizeof *residues, residues);
    free(residues);
    return status;
}

palpa_status pal_start_impacts(pal_search *s)
{
    bool rounded = false, lost = false;
    for (size_t i = 0; i < s->object_count; i++) {
        rounded |= pal_mesh_of(s, i)->rounded;
        lost |= has_lost_digits(s, s->objects + i);
    }
    s->pass.flags |= PAL_MOVING | PAL_PADDED;
    s->pass.rounding = rounded || lost ? 0x1p-22F : 0;
    return rounded && !lost ? upload_residues(s) : PALPA_OK;
}

/* One vertex at one end, with all the digits that are at hand. */
static dvec point_of(const pal_search *s, uint32_t object, palpa_array given, uint32_t vertex,
                     const float *rounded)
{
    double p[3] = {rounded[0], rounded[1], rounded[2]};
    if (pal_mesh_of(s, object)->rounded && given.count && given.type == PALPA_FLOAT64)
        pal_read_item(given, 3, vertex - pal_mesh_of(s, object)->first_vertex, p);
    return dvec_at(p, 0);
}

/* Fills in one feature, and returns how far its points may be from the unrounded ones. */
static double set_feature(const pal_search *s, const pal_doubtful_impact *found, int side,
                          pal_approach *a)
{
    const pal_found_features *pair = &found->impact.pair;
    const uint32_t i = pal_object_of(s, pair->instances[side]);
    const palpa_object *object = s->objects + i;
    const int first = side ? 1 + a->edges : 0, count = side ? 3 - a->edges : 1 + a->edges;
    double largest = 0;
    for (int k = 0; k < count; k++) {
        const uint32_t vertex = side ? pair->second[k] : pair->first[k];
        const float(*points)[3] = found->points[2 * side + k];
        a->from[first + k] = point_of(s, i, object->start, vertex, points[0]);
        a->to[first + k] = point_of(s, i, end_of(object), vertex, points[1]);
        largest =
            fmax(largest, fmax(dvec_length(a->from[first + k]), dvec_length(a->to[first + k])));
    }
    const bool alone = i == pal_object_of(s, pair->instances[!side]);
    a->motions[side] = !alone && (object->pose || object->end_pose) ? s->motions + i : NULL;
    return has_lost_digits(s, object) ? 0x1p-24 * largest : 0;
}

float pal_time_finding(const pal_search *s, const uint32_t *finding, bool *resting)
{
    const pal_doubtful_impact *found = (const pal_doubtful_impact *)finding;
    *resting = *finding & PAL_RESTING;
    if (!(*finding & PAL_DOUBTFUL))
        return ((const pal_found_impact *)finding)->time;
    pal_approach a = {.edges = (*finding >> PAL_KIND_SHIFT & 3) == PALPA_EDGE_EDGE,
                      .thickness = fmin(s->def.thickness, s->pass.distance)};
    a.slack = set_feature(s, found, 0, &a) + set_feature(s, found, 1, &a);
    const double from = s->pass.from, to = s->pass.to;
    const double time = pal_settle(&a, from + (to - from) * found->impact.time, to, resting);
    const float rounded = (float)time;
    return rounded > time ? nextafterf(rounded, 0) : rounded;
}

static bool comes_before(const palpa_impact *a, const palpa_impact *b)
{
    return a->time < b->time || (a->time == b->time && pal_compare_keys(a, b, KEY_SIZE) < 0);
}

static palpa_status take_impact(pal_search *s, const uint32_t *finding, size_t *words)
{
    const pal_found_impact *impact = (const pal_found_impact *)finding;
    answer *found = s->answer;
    *words = pal_impact_words(finding);
    if (s->eager && s->pass.from + (double)(s->pass.to - s->pass.from) * impact->time > s->latest)
        return PALPA_OK;
    pal_feature f[2];
    pal_name_features(s, &impact->pair, f);
    if (pal_is_omitted(s, f))
        return PALPA_OK;

    bool resting = false;
    palpa_impact hit = {f[0].count == 2 ? PALPA_EDGE_EDGE : PALPA_VERTEX_FACE,
                        {f[0].object, f[1].object},
                        {0},
                        f[1].triangle,
                        pal_time_finding(s, finding, &resting)};
    for (uint32_t k = 0; k < 4; k++)
        hit.vertices[k] = k < f[0].count ? f[0].vertices[k] : f[1].vertices[k - f[0].count];
    if (hit.time < INFINITY && comes_before(&hit, &found->first))
        found->first = hit;
    if (s->eager) {
        s->latest = found->first.time + LATEST;
        pal_limit_pass(s);
        return PALPA_OK;
    }
    if (resting)
        PAL_TRY(pal_add_record(s->context, &found->resting, &hit));
    return hit.time < INFINITY ? pal_add_record(s->context, &found->hits, &hit) : PALPA_OK;
}

const pal_query_kind pal_impact_query = {&pal_time_features_kernel, .of_features = true,
                                         .moves = true, .take = take_impact};

/* Twins that move together give one hit. So does a pair that hits in several slices. */
static void identify(const void *record, const void *search, uint32_t *key)
{
    const palpa_impact *hit = record;
    const uint32_t *v = hit->vertices, edges = hit->kind == PALPA_EDGE_EDGE;
    const pal_feature features[2] = {{hit->objects[0], 1 + edges, {v[0], v[1]}, PALPA_NO_TRIANGLE},
                                     {hit->objects[1], 3 - edges, {v[2], v[3]}, hit->triangle}};
    pal_identify_pair(search, features, key);
    if (hit->objects[0] == hit->objects[1])
        key[PAL_PAIR_KEY_SIZE] = as_uint(hit->time);
}

palpa_status pal_start_motion(pal_search *s)
{
    s->motions = calloc(s->object_count + 1, sizeof *s->motions);
    if (!s->motions)
        return PAL_NO_MEMORY(pal_error(s->context));
    for (size_t i = 0; i < s->object_count; i++)
        s->motions[i] = pal_motion_of(s, i);
    return pal_start_impacts(s);
}

palpa_status pal_search_motion(pal_search *s, unsigned slices)
{
    const double straight = 1.0 / (slices + 1);
    PAL_TRY(pal_run_pass(s, (pal_part){0, straight}));
    return slices ? pal_search_turning(s, slices, (pal_part){straight, 1 - straight}) : PALPA_OK;
}

static palpa_status run(pal_search *s)
{
    answer *found = s->answer;
    PAL_TRY(pal_start_motion(s));
    const unsigned slices = pal_count_slices(s);
    const bool repeats = slices > 1 || s->pass.flags & PAL_TWINNED;
    found->hits = found->resting = (pal_records){sizeof(palpa_impact), KEY_SIZE, s->def.max_count,
                                                 .identify = repeats ? identify : NULL, s};
    PAL_TRY(pal_search_motion(s, slices));
    PAL_TRY(pal_finish_records(s->context, &found->hits));
    return pal_finish_records(s->context, &found->resting);
}

palpa_status palpa_find_impacts(palpa_collider *collider, const palpa_object *objects,
                                size_t object_count, const palpa_query_def *def,
                                palpa_impacts *found)
{
    PAL_TRY(pal_check_output(collider, found));
    answer a = {.first.time = INFINITY};
    pal_search s = {.kind = &pal_impact_query, collider, objects, object_count, &a};
    palpa_status status = pal_run_search(&s, def, run);
    if (status == PALPA_OK)
        status = pal_check_limit(s.context, a.hits.count + a.resting.count, s.def.max_count,
                                 "pairs that hit or rest", &found->needed);
    palpa_impacts fresh = {a.hits.items,    a.resting.items,  a.hits.count,
                           a.resting.count, .tests = s.tests, a.first.time};
    palpa_free_impacts(status == PALPA_OK ? found : &fresh);
    if (status == PALPA_OK)
        *found = fresh;
    return status;
}

palpa_status palpa_find_first_impact(palpa_collider *collider, const palpa_object *objects,
                                     size_t object_count, const palpa_query_def *def,
                                     palpa_impact *first)
{
    PAL_TRY(pal_check_output(collider, first));
    answer a = {.first.time = INFINITY};
    pal_search s = {&pal_impact_query,           collider,     objects, object_count, &a,
                    .pass.flags = PAL_ONLY_HITS, .eager = true};
    PAL_TRY(pal_run_search(&s, def, run));
    *first = a.first;
    return PALPA_OK;
}

void palpa_free_impacts(palpa_impacts *list)
{
    if (!list)
        return;
    free(list->hits);
    free(list->resting);
    *list = (palpa_impacts){0};
}
