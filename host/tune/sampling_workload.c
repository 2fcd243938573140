/* The dense or the adaptive field of a rippled sheet, read whole, and sampled in and around its
 * grid. */
#include <stdlib.h>

#include "palpa/field.h"
#include "tune/workload.h"

typedef struct job {
    palpa_context *context;
    uint32_t side;
    size_t count;
    double tolerance;
    pal_sheet sheet;
    float *points, *answers; /* room for the grid, and for five numbers a point */
    palpa_hierarchy *tree;
    palpa_field *field;
} job;

static palpa_status run_job(job *j, uint64_t *hash)
{
    const pal_sheet *sheet = &j->sheet;
    const size_t side = j->side, count = j->count;
    PAL_TRY(palpa_create_hierarchy(j->context, palpa_floats(sheet->vertices, sheet->vertex_count),
                                   palpa_indices(sheet->triangles, sheet->triangle_count),
                                   &j->tree));
    palpa_field_def def = palpa_default_field_def();
    def.grid = (palpa_grid){{side, side, side}, {-0.25, 0.125, -1}, 1};
    def.signs = false;
    def.tolerance = j->tolerance;
    PAL_TRY(palpa_create_field(j->tree, &def, &j->field));
    PAL_TRY(
        palpa_read_field(j->field, palpa_floats(j->answers, side * side * side), (palpa_array){0}));
    pal_hash_bytes(hash, j->answers, side * side * side * sizeof *j->answers);

    for (size_t i = 0; i < 3 * count; i++)
        j->points[i] = (1.25F * pal_scattered(i) - 0.25F) * (float)side;
    PAL_TRY(palpa_sample_field(j->field, palpa_floats(j->points, count),
                               palpa_floats(j->answers, count),
                               palpa_floats(j->answers + count, count),
                               palpa_host_array(j->answers + 4 * count, PALPA_UINT32, count, 0)));
    pal_hash_bytes(hash, j->answers, 5 * count * sizeof *j->answers);
    return PALPA_OK;
}

static palpa_status run_field(palpa_context *context, pal_job_size size, double tolerance,
                              uint64_t *hash)
{
    const bool tiny = size == PAL_TINY;
    job j = {.context = context, tiny ? 3 : 41, tiny ? 19 : 100001, tolerance};
    j.sheet = pal_make_sheet(j.side);
    j.points = calloc(3 * j.count, sizeof(float));
    j.answers = calloc(5 * j.count, sizeof(float));
    const palpa_status status = j.sheet.vertices && j.sheet.triangles && j.points && j.answers
                                    ? run_job(&j, hash)
                                    : PAL_NO_MEMORY(pal_error(context));
    palpa_destroy_field(j.field);
    palpa_destroy_hierarchy(j.tree);
    pal_free_sheet(&j.sheet);
    free(j.points);
    free(j.answers);
    return status;
}

static palpa_status run_sampling(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    return run_field(context, size, 0, hash);
}

static palpa_status run_adaptive(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    return run_field(context, size, 0.5, hash);
}

const pal_workload pal_adaptive_workload = {"adaptive", run_adaptive};
const pal_workload pal_sampling_workload = {"sampling", run_sampling};
