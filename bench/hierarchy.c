/* Builds, refits and queries of the hierarchy, from host arrays until the answer is on the host.
 * A build is a full one from new vertices, in a hierarchy that exists. */
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/bench.h"

enum {
    POINTS = 1000000,
    RAYS_ACROSS = 1000
};

typedef struct job {
    palpa_context *context;
    palpa_hierarchy *tree;
    palpa_array vertices, triangles;
    float *points, *directions, *distances;
    uint32_t *found;
    palpa_pairs pairs;
    double pair_distance;
} job;

static palpa_status create(void *user)
{
    job *j = user;
    palpa_destroy_hierarchy(j->tree);
    return palpa_create_hierarchy(j->context, j->vertices, j->triangles, &j->tree);
}

static palpa_status rebuild(void *user)
{
    const job *j = user;
    return palpa_rebuild_hierarchy(j->tree, j->vertices);
}

static palpa_status refit(void *user)
{
    const job *j = user;
    return palpa_refit_hierarchy(j->tree, j->vertices);
}

static palpa_status find_closest(void *user)
{
    const job *j = user;
    return palpa_find_closest(j->tree, palpa_floats(j->points, POINTS),
                              palpa_floats(j->distances, POINTS), palpa_indices(j->found, POINTS),
                              (palpa_array){0});
}

static palpa_status cast_rays(void *user)
{
    const job *j = user;
    return palpa_cast_rays(j->tree, palpa_floats(j->points, POINTS),
                           palpa_floats(j->directions, POINTS), palpa_floats(j->distances, POINTS),
                           palpa_indices(j->found, POINTS), (palpa_array){0});
}

static palpa_status find_pairs(void *user)
{
    job *j = user;
    return palpa_find_self_pairs(j->tree, j->pair_distance, &j->pairs);
}

/* From one eye above the mesh, through a grid over the middle of its box. */
static void aim_rays(job *j)
{
    const palpa_hierarchy_info *info = palpa_describe_hierarchy(j->tree);
    const double height = 2 * bench_diagonal(j->tree);
    for (size_t i = 0; i < POINTS; i++) {
        const size_t row = i / RAYS_ACROSS;
        const double at[3] = {(double)(i % RAYS_ACROSS) / RAYS_ACROSS, (double)row / RAYS_ACROSS,
                              0.5};
        for (size_t k = 0; k < 3; k++) {
            const double eye = (info->min[k] + info->max[k]) / 2 + (k == 2) * height;
            j->points[3 * i + k] = (float)eye;
            j->directions[3 * i + k] =
                (float)(info->min[k] + at[k] * (info->max[k] - info->min[k]) - eye);
        }
    }
}

static uint64_t hash_answers(const job *j, uint64_t hash)
{
    hash = XXH3_64bits_withSeed(j->distances, POINTS * sizeof *j->distances, hash);
    return XXH3_64bits_withSeed(j->found, POINTS * sizeof *j->found, hash);
}

static void report_memory(bench *b, const job *j, const char *key)
{
    bench_report(b, key, (double)palpa_context_memory(b->context) / (double)j->triangles.count);
}

static void time_queries(bench *b, job *j, const palpa_mesh *mesh)
{
    bench_scatter_points(mesh, 0.005 * bench_diagonal(j->tree), j->points, POINTS);
    bench_save_array(b, "points", j->points, POINTS * 3 * sizeof(float));
    bench_report(b, "closest_ms", bench_median_ms(b, find_closest, j));
    bench_save_array(b, "distances", j->distances, POINTS * sizeof(float));
    uint64_t hash = hash_answers(j, 0);

    aim_rays(j);
    bench_report(b, "rays_ms", bench_median_ms(b, cast_rays, j));
    hash = hash_answers(j, hash);

    j->pair_distance = 1e-4 * bench_diagonal(j->tree);
    bench_report(b, "self_pairs_ms", bench_median_ms(b, find_pairs, j));
    bench_report(b, "self_pairs", (double)j->pairs.count);
    bench_report_hash(
        b, "hash", XXH3_64bits_withSeed(j->pairs.pairs, j->pairs.count * sizeof(palpa_pair), hash));
}

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 76;
    palpa_mesh mesh = bench_mesh(b, &shape);
    float *vertices = bench_allocate(3 * mesh.vertex_count, sizeof *vertices);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        vertices[i] = (float)mesh.vertices[i];
    job j = {.context = b->context,
             .vertices = palpa_floats(vertices, mesh.vertex_count),
             .triangles = palpa_indices(mesh.triangles, mesh.triangle_count),
             .points = bench_allocate(POINTS, 3 * sizeof(float)),
             .directions = bench_allocate(POINTS, 3 * sizeof(float)),
             .distances = bench_allocate(POINTS, sizeof(float)),
             .found = bench_allocate(POINTS, sizeof(uint32_t))};

    bench_report(b, "create_ms", bench_median_ms(b, create, &j));
    report_memory(b, &j, "bytes_per_triangle");
    bench_report(b, "refit_ms", bench_median_ms(b, refit, &j));
    bench_report(b, "build_ms", bench_median_ms(b, rebuild, &j));
    report_memory(b, &j, "build_bytes_per_triangle");
    time_queries(b, &j, &mesh);

    palpa_destroy_hierarchy(j.tree);
    palpa_free_pairs(&j.pairs);
    palpa_free_mesh(&mesh);
    free(vertices);
    free(j.points);
    free(j.directions);
    free(j.distances);
    free(j.found);
}
