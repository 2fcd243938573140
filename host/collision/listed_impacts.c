/* Continuous collision for the caller's own pairs. The vertices go into the pool as a mesh without
 * triangles, and each pair gets two slots of its own for the last stage to read. */
#include <math.h>
#include <stdlib.h>

#include "collision/impacts.h"

enum {
    BATCH = 1 << 18,
    SLOT_WORDS = 4
};

typedef struct job {
    bool edges;
    size_t count;
    uint32_t *vertices; /* four for each pair */
    uint32_t *slots, *pairs;
    float *times;
    uint32_t *resting;
} job;

static palpa_status take_time(pal_search *s, const uint32_t *finding, size_t *words)
{
    job *j = s->answer;
    const uint32_t pair = ((const pal_found_features *)finding)->name;
    bool resting = false;
    *words = pal_impact_words(finding);
    j->times[pair] = pal_time_finding(s, finding, &resting);
    j->resting[pair] = resting;
    return PALPA_OK;
}

static void list_batch(job *j, size_t start, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint32_t *v = j->vertices + 4 * (start + i), *second = v + 1 + j->edges;
        const uint32_t name = (uint32_t)(start + i), slot = (uint32_t)(2 * i);
        const uint32_t slots[2 * SLOT_WORDS] = {v[0],      v[1],      v[1], name,
                                                second[0], second[1], v[3], name};
        for (size_t k = 0; k < PAL_LENGTH(slots); k++)
            j->slots[PAL_LENGTH(slots) * i + k] = slots[k];
        uint32_t *pair = j->pairs + PAL_PAIR_WORDS * i;
        pair[0] = pair[1] = 0;
        pair[2] = slot << PAL_FEATURE_BITS | (j->edges ? PAL_FIRST_EDGE : 0);
        pair[3] = (slot + 1) << PAL_FEATURE_BITS | (j->edges ? PAL_FIRST_EDGE : PAL_FACE);
        j->times[name] = INFINITY;
    }
}

static palpa_status run(pal_search *s)
{
    job *j = s->answer;
    PAL_TRY(pal_start_impacts(s));

    for (size_t start = 0; start < j->count; start += BATCH) {
        const size_t count = j->count - start < BATCH ? j->count - start : BATCH;
        list_batch(j, start, count);
        PAL_TRY(pal_upload(s->context, &s->collider->pool.corners,
                           count * 2 * SLOT_WORDS * sizeof *j->slots, j->slots));
        const pal_part part = {(double)start / (double)j->count, (double)count / (double)j->count};
        PAL_TRY(pal_run_stages(s, PAL_FEATURE_STAGE, j->pairs, count, part));
    }
    return PALPA_OK;
}

static palpa_status check_column(palpa_context *context, palpa_array column, size_t count,
                                 bool integers, const char *what)
{
    if (column.count != count)
        return PAL_REFUSE(context, "%s: the array has %zu items, but there are %zu pairs", what,
                          column.count, count);
    return pal_check_array(context, column, 1, integers, what);
}

static palpa_status time_pairs(palpa_collider *collider, palpa_object *object, job *j,
                               const palpa_query_def *def)
{
    static const pal_query_kind kind = {&pal_time_features_kernel, .of_features = true,
                                        .moves = true, .take = take_time};
    const size_t batch = j->count < BATCH ? j->count + 1 : BATCH;
    j->slots = malloc(batch * 2 * SLOT_WORDS * sizeof *j->slots);
    j->pairs = malloc(batch * PAL_PAIR_WORDS * sizeof *j->pairs);
    j->times = calloc(j->count + 1, sizeof *j->times);
    j->resting = calloc(j->count + 1, sizeof *j->resting);
    if (!j->slots || !j->pairs || !j->times || !j->resting)
        return PAL_NO_MEMORY(pal_error(collider->context));
    PAL_TRY(
        palpa_create_hierarchy(collider->context, object->start, (palpa_array){0}, &object->mesh));
    pal_search s = {.kind = &kind, collider, object, 1, j};
    return pal_run_search(&s, def, run);
}

palpa_status palpa_time_impacts(palpa_collider *collider, palpa_features kind, palpa_array start,
                                palpa_array end, palpa_array pairs, const palpa_query_def *def,
                                palpa_array times, palpa_array resting)
{
    if (!collider)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = collider->context;
    if (kind != PALPA_VERTEX_FACE && kind != PALPA_EDGE_EDGE)
        return PAL_REFUSE(context, "the kind must be PALPA_VERTEX_FACE or PALPA_EDGE_EDGE");
    if (end.count != start.count)
        return PAL_REFUSE(context, "end: the array has %zu vertices, but `start` has %zu",
                          end.count, start.count);
    PAL_TRY(check_column(context, times, pairs.count, false, "times"));
    if (resting.count)
        PAL_TRY(check_column(context, resting, pairs.count, true, "resting"));

    job j = {.edges = kind == PALPA_EDGE_EDGE, .count = pairs.count};
    palpa_object object = {.start = start, .end = end};
    palpa_status status = pal_copy_indices(context, pairs, 4, start.count, "pairs", &j.vertices);
    if (status == PALPA_OK)
        status = time_pairs(collider, &object, &j, def);
    if (status == PALPA_OK)
        status = pal_deliver(context, palpa_floats(j.times, j.count), times, 1, "times");
    if (status == PALPA_OK && resting.count)
        status = pal_deliver(context, palpa_indices(j.resting, j.count), resting, 1, "resting");
    palpa_destroy_hierarchy(object.mesh);
    void *arrays[] = {j.vertices, j.slots, j.pairs, j.times, j.resting};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
    return status;
}
