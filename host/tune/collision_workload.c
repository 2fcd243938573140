/* A rippled sheet is built, refitted and queried. A vertex far away crowds it into one cell. */
#include <stdlib.h>

#include "collision/closest.h"
#include "tune/workload.h"

typedef struct job {
    palpa_context *context;
    uint32_t side; /* vertices along an edge of the sheet */
    pal_sheet sheet;
    size_t point_count, ray_count;
    float *points, *answers;
    pal_buffer on_device;
    palpa_hierarchy *tree, *patch;
} job;

static void scatter_points(job *j)
{
    for (size_t i = 0; i < 3 * j->point_count; i++)
        j->points[i] = pal_scattered(i) * (float)(i % 3 == 2 ? 9 : j->side) - 0.5F;
}

static palpa_status run_queries(job *j, uint64_t *hash)
{
    const size_t points = j->point_count, rays = j->ray_count;
    float *distances = j->answers, *triangles = distances + points, *places = triangles + points;
    PAL_TRY(pal_find_closest(
        j->tree, true, palpa_floats(j->points, points), palpa_floats(distances, points),
        palpa_host_array(triangles, PALPA_UINT32, points, 0), palpa_floats(places, points)));
    pal_hash_bytes(hash, j->answers, 5 * points * sizeof(float));
    PAL_TRY(palpa_cast_rays(j->tree, palpa_floats(j->points, rays),
                            palpa_floats(j->points + 1, rays), palpa_floats(distances, rays),
                            palpa_host_array(triangles, PALPA_UINT32, rays, 0),
                            palpa_floats(places, rays)));
    pal_hash_bytes(hash, j->answers, 5 * points * sizeof(float));
    return PALPA_OK;
}

static palpa_status run_job(job *j, uint64_t *hash)
{
    palpa_context *context = j->context;
    const size_t size = 3 * j->sheet.vertex_count * sizeof(float);
    const palpa_array vertices = palpa_floats(j->sheet.vertices, j->sheet.vertex_count);
    scatter_points(j);
    PAL_TRY(pal_upload(context, &j->on_device, size, j->sheet.vertices));
    PAL_TRY(palpa_create_hierarchy(
        context, vertices, palpa_indices(j->sheet.triangles, j->sheet.triangle_count), &j->tree));
    PAL_TRY(palpa_refit_hierarchy(j->tree, (palpa_array){.buffer = j->on_device.memory,
                                                         .count = j->sheet.vertex_count,
                                                         .type = PALPA_FLOAT32}));
    pal_hash_bytes(hash, &j->tree->built_looseness, sizeof j->tree->built_looseness);
    PAL_TRY(
        pal_hash_buffer(context, hash, j->tree->names, j->sheet.triangle_count * sizeof(uint32_t)));

    const size_t patch = 67 + j->sheet.triangle_count / 16;
    j->sheet.vertices[3 * j->sheet.vertex_count - 1] = 1e6F;
    PAL_TRY(palpa_create_hierarchy(context, vertices, palpa_indices(j->sheet.triangles, patch),
                                   &j->patch));
    PAL_TRY(pal_hash_buffer(context, hash, j->patch->names, patch * sizeof(uint32_t)));
    return run_queries(j, hash);
}

static palpa_status run_collision(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    const bool tiny = size == PAL_TINY;
    job j = {.context = context,
             .side = tiny ? 8 : 200,
             .point_count = tiny ? 259 : 20001,
             .ray_count = tiny ? 37 : 20000};
    j.sheet = pal_make_sheet(j.side);
    j.points = calloc(3 * j.point_count, sizeof(float));
    j.answers = calloc(5 * j.point_count, sizeof(float));
    const palpa_status status = j.sheet.vertices && j.sheet.triangles && j.points && j.answers
                                    ? run_job(&j, hash)
                                    : PAL_NO_MEMORY(pal_error(context));
    palpa_destroy_hierarchy(j.tree);
    palpa_destroy_hierarchy(j.patch);
    pal_release(context, &j.on_device);
    pal_free_sheet(&j.sheet);
    free(j.points);
    free(j.answers);
    return status;
}

const pal_workload pal_collision_workload = {"collision", run_collision};
