/* Closest points, from host arrays until the distances and triangles are on the host. Each run
 * includes a refit, so that it also pays for its turned boxes. */
#include <stdio.h>
#include <stdlib.h>

#include "support/bench.h"

enum {
    MOST_POINTS = 1000000
};

typedef struct job {
    palpa_hierarchy *tree;
    float *vertices, *points, *distances;
    uint32_t *found;
    size_t count;
} job;

static palpa_status find_closest(void *user)
{
    const job *j = user;
    const size_t vertex_count = palpa_describe_hierarchy(j->tree)->vertex_count;
    const palpa_status status =
        palpa_refit_hierarchy(j->tree, palpa_floats(j->vertices, vertex_count));
    if (status != PALPA_OK)
        return status;
    return palpa_find_closest(j->tree, palpa_floats(j->points, j->count),
                              palpa_floats(j->distances, j->count),
                              palpa_indices(j->found, j->count), (palpa_array){0});
}

/* Evenly through the mesh's box, grown so many times about its middle. */
static void fill_box(job *j, double growth)
{
    const palpa_hierarchy_info *info = palpa_describe_hierarchy(j->tree);
    uint64_t counter = 0;
    for (size_t i = 0; i < 3 * (size_t)MOST_POINTS; i++) {
        const double low = info->min[i % 3], high = info->max[i % 3];
        j->points[i] =
            (float)((low + high) / 2 + growth * (high - low) * (bench_uniform(&counter) - 0.5));
    }
}

static void time_set(bench *b, job *j, const char *name, size_t count)
{
    char key[64];
    j->count = count;
    snprintf(key, sizeof key, "%s_ms", name);
    bench_report(b, key, bench_median_ms(b, find_closest, j));
    snprintf(key, sizeof key, "%s.points", name);
    bench_save_array(b, key, j->points, 3 * count * sizeof(float));
    snprintf(key, sizeof key, "%s.distances", name);
    bench_save_array(b, key, j->distances, count * sizeof(float));
}

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 76;
    palpa_mesh mesh = bench_mesh(b, &shape);
    job j = {.vertices = bench_allocate(mesh.vertex_count, 3 * sizeof(float)),
             .points = bench_allocate(MOST_POINTS, 3 * sizeof(float)),
             .distances = bench_allocate(MOST_POINTS, sizeof(float)),
             .found = bench_allocate(MOST_POINTS, sizeof(uint32_t))};
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        j.vertices[i] = (float)mesh.vertices[i];
    bench_check(b, palpa_create_hierarchy(b->context, palpa_floats(j.vertices, mesh.vertex_count),
                                          palpa_indices(mesh.triangles, mesh.triangle_count),
                                          &j.tree));

    bench_scatter_points(&mesh, 0.005 * bench_diagonal(j.tree), j.points, MOST_POINTS);
    time_set(b, &j, "near", MOST_POINTS);
    time_set(b, &j, "near_10k", 10000);
    fill_box(&j, 1);
    time_set(b, &j, "in_box", MOST_POINTS);
    fill_box(&j, 3);
    time_set(b, &j, "far", MOST_POINTS);
    time_set(b, &j, "far_10k", 10000);

    palpa_destroy_hierarchy(j.tree);
    palpa_free_mesh(&mesh);
    free(j.vertices);
    free(j.points);
    free(j.distances);
    free(j.found);
}
