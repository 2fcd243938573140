/* The distance to a bowl, from a function that only passes through 0 there. Then the marched field
 * of a sheet that leaves its grid, before and after one corner is lifted. */
#include <stdlib.h>

#include "palpa/field.h"
#include "tune/workload.h"

static palpa_status redistance_bowl(palpa_context *context, size_t side, uint64_t *hash)
{
    const palpa_grid grid = {{side, side - 1, side + 3}, {0}, 0.25};
    const size_t row = grid.shape[2], plane = grid.shape[1] * row, count = side * plane;
    float *levels = calloc(count, sizeof *levels);
    if (!levels)
        return PAL_NO_MEMORY(pal_error(context));
    for (size_t n = 0; n < count; n++) {
        const size_t i = n / plane, j = n % plane / row, k = n % row;
        levels[n] = (float)(i * i + 2 * j * j + side) - (float)(k * side) + 0.5F;
    }
    const palpa_array both = palpa_floats(levels, count);
    const palpa_status status = palpa_redistance(context, &grid, both, both);
    pal_hash_bytes(hash, levels, count * sizeof *levels);
    free(levels);
    return status;
}

typedef struct job {
    pal_sheet sheet;
    palpa_hierarchy *tree;
    palpa_field *field;
    float *values;
} job;

static palpa_status lift_sheet(palpa_context *context, job *j, const palpa_field_def *def,
                               size_t count, uint64_t *hash)
{
    const palpa_array vertices = palpa_floats(j->sheet.vertices, j->sheet.vertex_count);
    PAL_TRY(palpa_create_hierarchy(
        context, vertices, palpa_indices(j->sheet.triangles, j->sheet.triangle_count), &j->tree));
    PAL_TRY(palpa_create_field(j->tree, def, &j->field));
    j->sheet.vertices[2] += 0.25F;
    PAL_TRY(palpa_update_field(j->field, vertices));
    PAL_TRY(palpa_read_field(j->field, palpa_floats(j->values, count), (palpa_array){0}));
    pal_hash_bytes(hash, j->values, count * sizeof *j->values);
    return PALPA_OK;
}

static palpa_status march_sheet(palpa_context *context, bool tiny, uint64_t *hash)
{
    palpa_field_def def = palpa_default_field_def();
    def.method = PALPA_MARCHING;
    def.signs = false;
    def.blend = 1;
    def.grid = tiny ? (palpa_grid){{9, 2, 7}, {0, 0, 5}, 0.5}
                    : (palpa_grid){{64, 64, 48}, {0, 0, -2}, 0.375};
    const size_t count = def.grid.shape[0] * def.grid.shape[1] * def.grid.shape[2];
    job j = {.sheet = pal_make_sheet(tiny ? 5 : 26), .values = calloc(count, sizeof(float))};
    const palpa_status status = j.sheet.vertices && j.sheet.triangles && j.values
                                    ? lift_sheet(context, &j, &def, count, hash)
                                    : PAL_NO_MEMORY(pal_error(context));
    palpa_destroy_field(j.field);
    palpa_destroy_hierarchy(j.tree);
    pal_free_sheet(&j.sheet);
    free(j.values);
    return status;
}

static palpa_status run_marching(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    PAL_TRY(redistance_bowl(context, size == PAL_TINY ? 4 : 64, hash));
    return march_sheet(context, size == PAL_TINY, hash);
}

const pal_workload pal_marching_workload = {"marching", run_marching};
