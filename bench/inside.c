/* Inside tests, from the host's arrays until the flags are on the host, creating the hierarchy
 * each time. The mesh is timed whole, and then cracked: with each triangle shrunk a little, so that
 * all of its edges are open. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/bench.h"

enum {
    FEW = 1000,
    MANY = 200000
};

typedef struct job {
    palpa_context *context;
    palpa_hierarchy *tree;
    palpa_array vertices, triangles;
    size_t count;
    float *points;
    uint32_t *inside;
} job;

static palpa_status query(void *user)
{
    const job *j = user;
    return palpa_find_inside(j->tree, palpa_floats(j->points, j->count),
                             palpa_indices(j->inside, j->count));
}

static palpa_status refit_and_query(void *user)
{
    const job *j = user;
    const palpa_status status = palpa_refit_hierarchy(j->tree, j->vertices);
    return status == PALPA_OK ? query(user) : status;
}

static palpa_status create_and_query(void *user)
{
    job *j = user;
    palpa_destroy_hierarchy(j->tree);
    const palpa_status status =
        palpa_create_hierarchy(j->context, j->vertices, j->triangles, &j->tree);
    return status == PALPA_OK ? query(user) : status;
}

/* In no order. Half fill the mesh's box, and half lie within 1% of its size from a vertex. */
static void scatter_points(const palpa_mesh *mesh, float *points)
{
    palpa_mesh_measures box;
    palpa_error error;
    if (palpa_measure_mesh(mesh, &box, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    uint64_t counter = 0;
    for (size_t i = 0; i < MANY; i++) {
        const size_t corner = (size_t)(bench_uniform(&counter) * 3 * (double)mesh->triangle_count);
        for (size_t k = 0; k < 3; k++) {
            const double size = box.max[k] - box.min[k], u = bench_uniform(&counter);
            const double vertex = mesh->vertices[3 * (size_t)mesh->triangles[corner] + k];
            points[3 * i + k] =
                (float)(i % 2 ? box.min[k] + u * size : vertex + (u - 0.5) * 0.02 * size);
        }
    }
}

static void report(bench *b, const char *name, const char *measure, double value)
{
    char key[64];
    snprintf(key, sizeof key, "%s_%s", name, measure);
    bench_report(b, key, value);
}

static void time_mesh(bench *b, job *j, const palpa_mesh *mesh, const char *name)
{
    j->vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    j->triangles = palpa_indices(mesh->triangles, mesh->triangle_count);
    j->count = FEW;
    report(b, name, "few_ms", bench_median_ms(b, create_and_query, j));
    j->count = MANY;
    report(b, name, "many_ms", bench_median_ms(b, create_and_query, j));
    report(b, name, "refitted_ms", bench_median_ms(b, refit_and_query, j));
    bench_save_array(b, name, j->inside, MANY * sizeof *j->inside);
}

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 76;
    palpa_mesh mesh = bench_mesh(b, &shape), cracked = bench_crack(&mesh);
    job j = {.context = b->context,
             .points = bench_allocate(MANY, 3 * sizeof(float)),
             .inside = bench_allocate(MANY, sizeof(uint32_t))};
    scatter_points(&mesh, j.points);
    bench_save_array(b, "points", j.points, MANY * 3 * sizeof(float));
    bench_save_array(b, "corners", cracked.vertices, cracked.vertex_count * 3 * sizeof(double));
    time_mesh(b, &j, &mesh, "whole");
    time_mesh(b, &j, &cracked, "cracked");

    palpa_destroy_hierarchy(j.tree);
    palpa_free_mesh(&mesh);
    palpa_free_mesh(&cracked);
    free(j.points);
    free(j.inside);
}
