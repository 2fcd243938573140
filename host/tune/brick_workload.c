/* A band round a rippled sheet, with signs and triangles. Then a corner of the sheet moves, and
 * at last a crack opens round each triangle of another. */
#include <stdlib.h>

#include "palpa/field.h"
#include "tune/workload.h"

typedef struct job {
    palpa_context *context;
    uint32_t side;
    palpa_grid grid;
    size_t count;
    pal_sheet sheet;
    float *answers; /* values, and then triangles */
    palpa_hierarchy *tree;
    palpa_field *field;
} job;

static palpa_status hash_field(const job *j, uint64_t *hash)
{
    PAL_TRY(palpa_read_field(j->field, palpa_floats(j->answers, j->count),
                             palpa_host_array(j->answers + j->count, PALPA_UINT32, j->count, 0)));
    pal_hash_bytes(hash, j->answers, 2 * j->count * sizeof *j->answers);
    return PALPA_OK;
}

static palpa_status build_field(job *j, palpa_array vertices, uint64_t *hash)
{
    const pal_sheet *sheet = &j->sheet;
    PAL_TRY(palpa_create_hierarchy(
        j->context, vertices, palpa_indices(sheet->triangles, sheet->triangle_count), &j->tree));
    palpa_field_def def = palpa_default_field_def();
    def.grid = j->grid;
    def.band = 2;
    def.triangles = true;
    PAL_TRY(palpa_create_field(j->tree, &def, &j->field));
    return hash_field(j, hash);
}

static palpa_status lift_corner(job *j, uint64_t *hash)
{
    const pal_sheet *sheet = &j->sheet;
    const palpa_array vertices = palpa_floats(sheet->vertices, sheet->vertex_count);
    PAL_TRY(build_field(j, vertices, hash));
    sheet->vertices[3 * ((size_t)j->side * j->side - 1) + 2] += 0.125F;
    PAL_TRY(palpa_update_field(j->field, vertices));
    return hash_field(j, hash);
}

static palpa_status crack_sheet(job *j, uint64_t *hash)
{
    const pal_sheet *sheet = &j->sheet;
    const size_t count = 3 * sheet->triangle_count;
    float *corners = calloc(3 * count, sizeof *corners);
    if (!corners)
        return PAL_NO_MEMORY(pal_error(j->context));
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++)
            corners[3 * i + axis] = sheet->vertices[3 * (size_t)sheet->triangles[i] + axis] +
                                    pal_scattered(3 * i + axis) / 64;
        sheet->triangles[i] = (uint32_t)i;
    }
    const palpa_status status = build_field(j, palpa_floats(corners, count), hash);
    free(corners);
    return status;
}

static palpa_status run_job(palpa_context *context, uint32_t side, palpa_grid grid,
                            palpa_status (*work)(job *j, uint64_t *hash), uint64_t *hash)
{
    job j = {.context = context, side, grid, grid.shape[0] * grid.shape[1] * grid.shape[2]};
    j.sheet = pal_make_sheet(j.side);
    j.answers = calloc(2 * j.count, sizeof(float));
    const palpa_status status = j.sheet.vertices && j.sheet.triangles && j.answers
                                    ? work(&j, hash)
                                    : PAL_NO_MEMORY(pal_error(context));
    palpa_destroy_field(j.field);
    palpa_destroy_hierarchy(j.tree);
    pal_free_sheet(&j.sheet);
    free(j.answers);
    return status;
}

static palpa_status run_bricks(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    const bool tiny = size == PAL_TINY;
    const palpa_grid few = {{2, 7, 2}, {1.75, -0.375, 6}, 0.25};
    const palpa_grid many = {{67, 67, 27}, {-1.25, -1.25, -2.125}, 0.5};
    PAL_TRY(run_job(context, tiny ? 3 : 31, tiny ? few : many, lift_corner, hash));
    const palpa_grid brick = {{2, 3, 2}, {0.25, 0.125, 8}, 0.0625};
    const palpa_grid bricks = {{24, 24, 24}, {-1.25, -1.25, -2.125}, 0.5};
    return run_job(context, 9, tiny ? brick : bricks, crack_sheet, hash);
}

const pal_workload pal_brick_workload = {"bricks", run_bricks};
