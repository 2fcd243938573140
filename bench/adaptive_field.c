/* An adaptive field beside the dense one of the same error. The error of each is the largest
 * difference from the exact signed distance, over the same million points, which are spread evenly
 * at random through the dense grid. The dense field's error is the adaptive field's tolerance. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/bench.h"

enum {
    POINTS = 1000000
};

typedef struct job {
    palpa_hierarchy *tree;
    palpa_field_def def;
    palpa_field *field;
    palpa_array points, exact, values, gradients;
} job;

static palpa_status create(void *user)
{
    job *j = user;
    palpa_destroy_field(j->field);
    return palpa_create_field(j->tree, &j->def, &j->field);
}

static palpa_status sample(void *user)
{
    const job *j = user;
    return palpa_sample_field(j->field, j->points, j->values, j->gradients, (palpa_array){0});
}

static palpa_array make_floats(size_t width)
{
    return palpa_floats(bench_allocate(width * POINTS, sizeof(float)), POINTS);
}

static void scatter(const bench *b, job *j, const palpa_grid *grid)
{
    uint64_t counter = 0;
    for (size_t i = 0; i < (size_t)3 * POINTS; i++)
        ((float *)j->points.data)[i] =
            (float)(grid->origin[i % 3] +
                    grid->spacing * (double)(grid->shape[i % 3] - 1) * bench_uniform(&counter));
    const palpa_array none = {0};
    bench_check(b, palpa_find_signed_distances(j->tree, j->points, j->exact, none, none));
}

/* Each grid rounds the padded box to its own cells, and past a grid a sample is only a lower bound.
 * So the adaptive field's grid grows by whole cells until it holds the dense one. */
static void cover(const bench *b, job *j, const palpa_grid *dense)
{
    palpa_grid grid;
    bench_check(b, palpa_choose_field_grid(j->tree, &j->def, &grid));
    for (int k = 0; k < 3; k++) {
        const double end = dense->origin[k] + dense->spacing * (double)(dense->shape[k] - 1);
        const double before = fmax(0, ceil((grid.origin[k] - dense->origin[k]) / grid.spacing));
        grid.origin[k] -= before * grid.spacing;
        grid.shape[k] = (size_t)fmax((double)grid.shape[k] + before,
                                     ceil((end - grid.origin[k]) / grid.spacing) + 1);
    }
    j->def.grid = grid;
}

/* Returns its error. Errors are reported in lengths of `cell`. */
static double time_field(bench *b, job *j, const char *name, double cell)
{
    bench_report_part(b, name, "build_ms", bench_median_ms(b, create, j));
    bench_report_part(b, name, "sample_ms", bench_median_ms(b, sample, j));
    bench_report_part(b, name, "bytes", (double)palpa_describe_field(j->field)->bytes);
    const float *values = j->values.data, *exact = j->exact.data;
    double worst = 0, sum = 0;
    for (size_t i = 0; i < POINTS; i++) {
        worst = fmax(worst, fabsf(values[i] - exact[i]));
        sum += fabsf(values[i] - exact[i]);
    }
    bench_report_part(b, name, "worst_error", worst / cell);
    bench_report_part(b, name, "mean_error", sum / POINTS / cell);
    return worst;
}

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_ORGAN);
    shape.solid = false;
    palpa_mesh mesh = bench_mesh(b, &shape);
    job j = {NULL,           palpa_default_field_def(),
             NULL,           make_floats(3),
             make_floats(1), make_floats(1),
             make_floats(3)};
    bench_check(
        b, palpa_create_hierarchy(b->context, palpa_doubles(mesh.vertices, mesh.vertex_count),
                                  palpa_indices(mesh.triangles, mesh.triangle_count), &j.tree));
    j.def.resolution = b->large ? 256 : 128;
    palpa_grid grid;
    bench_check(b, palpa_choose_field_grid(j.tree, &j.def, &grid));
    scatter(b, &j, &grid);
    j.def.tolerance = time_field(b, &j, "dense", grid.spacing);
    cover(b, &j, &grid);
    if (time_field(b, &j, "adaptive", grid.spacing) > j.def.tolerance)
        bench_fail("the adaptive field misses its tolerance");

    palpa_destroy_field(j.field);
    palpa_destroy_hierarchy(j.tree);
    palpa_free_mesh(&mesh);
    free(j.points.data);
    free(j.exact.data);
    free(j.values.data);
    free(j.gradients.data);
}
