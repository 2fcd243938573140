/* Points in and around a bumpy tube, open at both ends, with one triangle repeated. Then the same
 * triangles are pulled apart, so that every edge is open. */
#include <stdlib.h>

#include "palpa/inside.h"
#include "tune/workload.h"

typedef struct job {
    palpa_context *context;
    uint32_t side; /* cells along a wall, and along the tube */
    size_t triangle_count, point_count, cracked_point_count;
    float *vertices, *points, *answers; /* three vertices for each triangle */
    uint32_t *triangles;
    palpa_hierarchy *tree;
} job;

static void place_vertex(const job *j, uint32_t around, uint32_t along, float *to)
{
    around %= 4 * j->side;
    const uint32_t wall = around / j->side, step = around % j->side;
    const uint32_t across[4] = {step, j->side, j->side - step, 0};
    to[0] = (float)across[wall] + pal_scattered(around + 4 * j->side * along) / 4;
    to[1] = (float)across[(wall + 3) % 4];
    to[2] = (float)along;
}

static void make_input(job *j)
{
    for (uint32_t v = 0; v < 3 * j->triangle_count; v++) {
        const uint32_t corner = v % (3 * (j->triangle_count - 1)), cell = corner / 6;
        const uint32_t right[6] = {0, 1, 1, 0, 1, 0}, up[6] = {0, 0, 1, 0, 1, 1};
        place_vertex(j, cell / j->side + right[corner % 6], cell % j->side + up[corner % 6],
                     j->vertices + 3 * v);
        j->triangles[v] = v;
    }
    for (size_t i = 0; i < 3 * j->point_count; i++)
        j->points[i] = (1.5F * pal_scattered(i) - 0.25F) * (float)j->side;
}

static palpa_status query(job *j, size_t count, uint64_t *hash)
{
    PAL_TRY(palpa_find_winding_numbers(j->tree, palpa_floats(j->points, count), 0.5,
                                       palpa_floats(j->answers, count)));
    pal_hash_bytes(hash, j->answers, count * sizeof *j->answers);
    PAL_TRY(palpa_find_inside(j->tree, palpa_floats(j->points, count),
                              palpa_host_array(j->answers, PALPA_UINT32, count, 0)));
    pal_hash_bytes(hash, j->answers, count * sizeof *j->answers);
    return PALPA_OK;
}

static palpa_status run_job(job *j, uint64_t *hash)
{
    const palpa_array vertices = palpa_floats(j->vertices, 3 * j->triangle_count);
    make_input(j);
    PAL_TRY(palpa_create_hierarchy(j->context, vertices,
                                   palpa_indices(j->triangles, j->triangle_count), &j->tree));
    PAL_TRY(query(j, j->point_count, hash));
    for (size_t i = 0; i < 9 * j->triangle_count; i++)
        j->vertices[i] += pal_scattered(i) / 16;
    PAL_TRY(palpa_refit_hierarchy(j->tree, vertices));
    return query(j, j->cracked_point_count, hash);
}

static palpa_status run_inside(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    const bool tiny = size == PAL_TINY;
    job j = {.context = context,
             .side = tiny ? 4 : 32,
             .point_count = tiny ? 19 : 20001,
             .cracked_point_count = tiny ? 3 : 2001};
    j.triangle_count = 8 * (size_t)j.side * j.side + 1;
    j.vertices = calloc(9 * j.triangle_count, sizeof(float));
    j.triangles = calloc(3 * j.triangle_count, sizeof(uint32_t));
    j.points = calloc(3 * j.point_count, sizeof(float));
    j.answers = calloc(j.point_count, sizeof(float));
    const palpa_status status = j.vertices && j.triangles && j.points && j.answers
                                    ? run_job(&j, hash)
                                    : PAL_NO_MEMORY(pal_error(context));
    palpa_destroy_hierarchy(j.tree);
    free(j.vertices);
    free(j.triangles);
    free(j.points);
    free(j.answers);
    return status;
}

const pal_workload pal_inside_workload = {"inside", run_inside};
