/* Two rippled sheets cross each other, and one moves through the other and through itself. */
#include <stdlib.h>

#include "palpa/chromatic.h"
#include "palpa/contact.h"
#include "palpa/impact.h"
#include "palpa/intersection.h"
#include "tune/workload.h"

typedef struct job {
    palpa_context *context;
    pal_sheet sheet;
    float *ends;
    palpa_hierarchy *tree;
    palpa_collider *collider;
    palpa_intersections intersections;
    palpa_contacts contacts;
    palpa_impacts impacts;
    palpa_pairs pairs;
} job;

/* What the depth buffers leave is part of the answer, since it shows every pixel's arithmetic. */
static palpa_status cull_chromatically(job *j, uint64_t *hash)
{
    const palpa_pose pose = {{0.375, 0.25, 0.25}, {1, 0, 0, 0x1p-4}};
    const palpa_object objects[] = {{.mesh = j->tree, .self = true},
                                    {.mesh = j->tree, .pose = &pose}};
    palpa_query_def def = palpa_default_query_def();
    def.culling = PALPA_CHROMATIC;
    PAL_TRY(palpa_find_intersections(j->collider, objects, 2, &def, &j->intersections));
    pal_hash_bytes(hash, j->intersections.pairs,
                   j->intersections.count * sizeof(palpa_intersection));
    for (int stage = 0; stage < PALPA_STAGES; stage++) {
        const uint64_t pairs = palpa_describe_chromatic(j->collider)->stages[stage].pairs;
        pal_hash_bytes(hash, &pairs, sizeof pairs);
    }
    return PALPA_OK;
}

static palpa_status run_job(job *j, uint64_t *hash)
{
    const pal_sheet *sheet = &j->sheet;
    for (size_t i = 0; i < 3 * sheet->vertex_count; i++)
        j->ends[i] = sheet->vertices[i] + pal_scattered(i + 7) * (i % 3 == 2 ? 2.0F : 1.25F);
    PAL_TRY(palpa_create_hierarchy(j->context, palpa_floats(sheet->vertices, sheet->vertex_count),
                                   palpa_indices(sheet->triangles, sheet->triangle_count),
                                   &j->tree));
    PAL_TRY(palpa_create_collider(j->context, &j->collider));
    const palpa_pose pose = {{0.375, 0.25, 0.125}, {1, 0, 0, 0x1p-4}};
    palpa_object objects[] = {{.mesh = j->tree, .self = true}, {.mesh = j->tree, .pose = &pose}};

    PAL_TRY(palpa_find_intersections(j->collider, objects, 2, NULL, &j->intersections));
    pal_hash_bytes(hash, j->intersections.pairs,
                   j->intersections.count * sizeof(palpa_intersection));
    PAL_TRY(palpa_find_contacts(j->collider, objects, 2, 0.125, NULL, &j->contacts));
    pal_hash_bytes(hash, j->contacts.contacts, j->contacts.count * sizeof(palpa_contact));
    PAL_TRY(palpa_find_self_pairs(j->tree, 0.5, &j->pairs));
    pal_hash_bytes(hash, j->pairs.pairs, j->pairs.count * sizeof(palpa_pair));

    palpa_query_def def = palpa_default_query_def();
    def.thickness = 0x1p-6;
    objects[0].end = objects[1].end = palpa_floats(j->ends, sheet->vertex_count);
    PAL_TRY(palpa_find_impacts(j->collider, objects, 2, &def, &j->impacts));
    pal_hash_bytes(hash, j->impacts.hits, j->impacts.hit_count * sizeof(palpa_impact));
    pal_hash_bytes(hash, j->impacts.resting, j->impacts.resting_count * sizeof(palpa_impact));
    return cull_chromatically(j, hash);
}

static palpa_status run_collider(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    job j = {.context = context, .sheet = pal_make_sheet(size == PAL_TINY ? 4 : 80)};
    j.ends = calloc(3 * j.sheet.vertex_count, sizeof(float));
    const palpa_status status = j.sheet.vertices && j.sheet.triangles && j.ends
                                    ? run_job(&j, hash)
                                    : PAL_NO_MEMORY(pal_error(context));
    palpa_destroy_collider(j.collider);
    palpa_destroy_hierarchy(j.tree);
    palpa_free_intersections(&j.intersections);
    palpa_free_contacts(&j.contacts);
    palpa_free_impacts(&j.impacts);
    palpa_free_pairs(&j.pairs);
    pal_free_sheet(&j.sheet);
    free(j.ends);
    return status;
}

const pal_workload pal_collider_workload = {"collider", run_collider};
