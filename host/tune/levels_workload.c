/* A subdivided sheet is roughened along one side, and moves through itself there. */
#include <stdlib.h>

#include "collision/levels.h"
#include "palpa/contact.h"
#include "palpa/impact.h"
#include "tune/workload.h"

typedef struct job {
    palpa_context *context;
    pal_sheet sheet;
    float *points; /* at the start and at the end, and then bounds */
    palpa_hierarchy *tree;
    palpa_collider *collider;
    palpa_contacts contacts;
    palpa_impacts impacts;
} job;

static palpa_status run_job(job *j, uint32_t finest, uint64_t *hash)
{
    const pal_sheet *sheet = &j->sheet;
    PAL_TRY(palpa_create_levels(j->context, palpa_floats(sheet->vertices, sheet->vertex_count),
                                palpa_indices(sheet->triangles, sheet->triangle_count), finest,
                                &j->tree));
    PAL_TRY(palpa_create_collider(j->context, &j->collider));
    const size_t count = j->tree->info.vertex_count;
    const float cell = 1.0F / (float)(1U << finest);
    j->points = calloc(7 * count, sizeof *j->points);
    if (!j->points)
        return PAL_NO_MEMORY(pal_error(j->context));
    float *start = j->points, *end = start + 3 * count, *bounds = end + 3 * count;
    PAL_TRY(pal_read(j->context, j->tree->vertices, 0, 3 * count * sizeof *start, start));
    for (size_t i = 0; i < 3 * count; i++)
        end[i] = start[i] + pal_scattered(i) * cell * (start[i - i % 3] < 0.2F ? 1.5F : 0.0625F);

    const palpa_object object = {.mesh = j->tree, .self = true, .end = palpa_floats(end, count)};
    PAL_TRY(palpa_find_impacts(j->collider, &object, 1, NULL, &j->impacts));
    pal_hash_bytes(hash, j->impacts.hits, j->impacts.hit_count * sizeof(palpa_impact));
    for (uint32_t level = 0; level < 2; level++) {
        const size_t triangles = palpa_describe_level(j->tree, level)->triangle_count;
        PAL_TRY(palpa_bound_level(j->tree, level, object.end, palpa_floats(bounds, triangles)));
        pal_hash_bytes(hash, bounds, triangles * sizeof *bounds);
    }
    PAL_TRY(palpa_refit_hierarchy(j->tree, object.end));
    PAL_TRY(palpa_find_contacts(j->collider, &object, 1, cell / 16, NULL, &j->contacts));
    pal_hash_bytes(hash, j->contacts.contacts, j->contacts.count * sizeof(palpa_contact));
    return PALPA_OK;
}

static palpa_status run_levels(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    job j = {.context = context, .sheet = pal_make_sheet(size == PAL_TINY ? 2 : 12)};
    const palpa_status status = j.sheet.vertices && j.sheet.triangles
                                    ? run_job(&j, size == PAL_TINY ? 3 : 4, hash)
                                    : PAL_NO_MEMORY(pal_error(context));
    palpa_destroy_collider(j.collider);
    palpa_destroy_hierarchy(j.tree);
    palpa_free_contacts(&j.contacts);
    palpa_free_impacts(&j.impacts);
    pal_free_sheet(&j.sheet);
    free(j.points);
    return status;
}

const pal_workload pal_levels_workload = {"levels", run_levels};
