/* A rippled sheet is built, refitted and queried. A vertex far away crowds it into one cell. */
#include <stdlib.h>

#include "collision/closest.h"
#include "tune/workload.h"

typedef struct job {
    palpa_context *context;
    uint32_t side; /* vertices along an edge of the sheet */
    size_t vertex_count, triangle_count, point_count, ray_count;
    float *vertices, *points, *answers;
    uint32_t *triangles;
    pal_buffer on_device;
    palpa_hierarchy *tree, *patch;
    palpa_pairs pairs;
} job;

static void make_input(job *j)
{
    for (uint32_t v = 0, *corners = j->triangles; v < j->side * j->side; v++) {
        const uint32_t x = v % j->side, y = v / j->side, above = v + j->side;
        float *p = j->vertices + 3 * v;
        p[0] = (float)x, p[1] = (float)y,
        p[2] = pal_scattered(v) + (float)abs((int)(x + y) % 16 - 8);
        const uint32_t cell[6] = {v, v + 1, above + 1, v, above + 1, above};
        for (int k = 0; k < 6 && x + 1 < j->side && y + 1 < j->side; k++)
            *corners++ = cell[k];
    }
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
    PAL_TRY(palpa_find_self_pairs(j->patch, 0.875, &j->pairs));
    pal_hash_bytes(hash, j->pairs.pairs, j->pairs.count * sizeof(palpa_pair));
    return PALPA_OK;
}

static palpa_status run_job(job *j, uint64_t *hash)
{
    palpa_context *context = j->context;
    const size_t size = 3 * j->vertex_count * sizeof(float);
    const palpa_array vertices = palpa_floats(j->vertices, j->vertex_count);
    make_input(j);
    PAL_TRY(pal_upload(context, &j->on_device, size, j->vertices));
    PAL_TRY(palpa_create_hierarchy(context, vertices,
                                   palpa_indices(j->triangles, j->triangle_count), &j->tree));
    PAL_TRY(palpa_refit_hierarchy(j->tree, (palpa_array){.buffer = j->on_device.memory,
                                                         .count = j->vertex_count,
                                                         .type = PALPA_FLOAT32}));
    pal_hash_bytes(hash, &j->tree->built_looseness, sizeof j->tree->built_looseness);
    PAL_TRY(pal_hash_buffer(context, hash, j->tree->names, j->triangle_count * sizeof(uint32_t)));

    const size_t patch = 67 + j->triangle_count / 16;
    j->vertices[3 * j->vertex_count - 1] = 1e6F;
    PAL_TRY(
        palpa_create_hierarchy(context, vertices, palpa_indices(j->triangles, patch), &j->patch));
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
    j.vertex_count = (size_t)j.side * j.side + 1;
    j.triangle_count = 2 * (size_t)(j.side - 1) * (j.side - 1);
    j.vertices = calloc(3 * j.vertex_count, sizeof(float));
    j.triangles = calloc(3 * j.triangle_count, sizeof(uint32_t));
    j.points = calloc(3 * j.point_count, sizeof(float));
    j.answers = calloc(5 * j.point_count, sizeof(float));
    const palpa_status status = j.vertices && j.triangles && j.points && j.answers
                                    ? run_job(&j, hash)
                                    : PAL_NO_MEMORY(pal_error(context));
    palpa_destroy_hierarchy(j.tree);
    palpa_destroy_hierarchy(j.patch);
    palpa_free_pairs(&j.pairs);
    pal_release(context, &j.on_device);
    free(j.vertices);
    free(j.triangles);
    free(j.points);
    free(j.answers);
    return status;
}

const pal_workload pal_collision_workload = {"collision", run_collision};
