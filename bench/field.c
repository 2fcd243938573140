/* Distance fields from host arrays, as the peers make them. So each run builds the hierarchy and
 * the mesh's topology too, and fetches a dense grid. A band stays in its bricks. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/bench.h"

enum {
    BAND = 3,
    MOST_SAVED = 128 /* points along a side, for a peer to compare */
};

typedef struct job {
    palpa_context *context;
    const palpa_mesh *mesh;
    palpa_field_def def;
    palpa_hierarchy *tree;
    palpa_field *field;
    palpa_array values;
} job;

static palpa_status fetch(const job *j)
{
    return palpa_read_field(j->field, j->values, (palpa_array){0});
}

static palpa_status create(void *user)
{
    job *j = user;
    palpa_destroy_field(j->field);
    palpa_destroy_hierarchy(j->tree);
    j->field = NULL;
    palpa_status status = palpa_create_hierarchy(
        j->context, palpa_doubles(j->mesh->vertices, j->mesh->vertex_count),
        palpa_indices(j->mesh->triangles, j->mesh->triangle_count), &j->tree);
    if (status == PALPA_OK)
        status = palpa_create_field(j->tree, &j->def, &j->field);
    return status == PALPA_OK && j->def.band == 0 ? fetch(j) : status;
}

/* Writes NAME.layout and NAME.values, as bench/peers/openvdb.cpp takes them. */
static void save(const bench *b, const job *j, const char *name)
{
    const palpa_grid *grid = &palpa_describe_field(j->field)->grid;
    const size_t *shape = grid->shape, stride = j->def.resolution / MOST_SAVED;
    float *some = bench_allocate((size_t)MOST_SAVED * MOST_SAVED * MOST_SAVED, sizeof *some);
    size_t count = 0;
    for (size_t x = 0; x < shape[0]; x += stride)
        for (size_t y = 0; y < shape[1]; y += stride)
            for (size_t z = 0; z < shape[2]; z += stride)
                some[count++] = ((const float *)j->values.data)[(x * shape[1] + y) * shape[2] + z];
    const double layout[] = {(double)shape[0], (double)shape[1], (double)shape[2],
                             grid->origin[0],  grid->origin[1],  grid->origin[2],
                             grid->spacing,    j->def.band,      (double)stride};
    char extension[64];
    snprintf(extension, sizeof extension, "%s.layout", name);
    bench_save_array(b, extension, layout, sizeof layout);
    snprintf(extension, sizeof extension, "%s.values", name);
    bench_save_array(b, extension, some, count * sizeof *some);
    free(some);
}

/* Leaves its values in the job. */
static void time_exact(bench *b, job *j, size_t resolution, double band)
{
    char name[32];
    snprintf(name, sizeof name, "%s_%zu", band > 0 ? "band" : "dense", resolution);
    j->def = palpa_default_field_def();
    j->def.resolution = resolution;
    j->def.band = band;
    free(j->values.data);
    j->values = (palpa_array){0};
    bench_check(b, create(j));
    const size_t *shape = palpa_describe_field(j->field)->grid.shape;
    const size_t points = shape[0] * shape[1] * shape[2];
    j->values = palpa_floats(bench_allocate(points, sizeof(float)), points);

    bench_report_part(b, name, "ms", bench_median_ms(b, create, j));
    bench_report_part(b, name, "bytes", (double)palpa_describe_field(j->field)->bytes);
    bench_check(b, fetch(j));
    save(b, j, name);
}

typedef struct marching {
    job *j;
    palpa_array exact;
} marching;

static palpa_status redistance(void *user)
{
    const marching *m = user;
    return palpa_redistance(m->j->context, &palpa_describe_field(m->j->field)->grid, m->exact,
                            m->j->values);
}

/* In cells. */
static void report_errors(bench *b, const marching *m, const char *name)
{
    const float *found = m->j->values.data, *exact = m->exact.data;
    const double spacing = palpa_describe_field(m->j->field)->grid.spacing;
    double sum = 0, worst = 0;
    for (size_t i = 0; i < m->exact.count; i++) {
        const double error = fabsf(found[i] - exact[i]) / spacing;
        sum += error;
        worst = fmax(worst, error);
    }
    bench_report_part(b, name, "mean_error", sum / (double)m->exact.count);
    bench_report_part(b, name, "worst_error", worst);
}

/* On the grid of the job's dense field, and against its values. */
static void time_marching(bench *b, job *j)
{
    marching m = {j, j->values};
    j->values.data = bench_allocate(j->values.count, sizeof(float));
    j->def.method = PALPA_MARCHING;
    bench_report(b, "marching_ms", bench_median_ms(b, create, j));
    report_errors(b, &m, "marching");
    bench_report(b, "redistance_ms", bench_median_ms(b, redistance, &m));
    report_errors(b, &m, "redistance");
    free(m.exact.data);
}

/* The job's latest field again, with a crack round each triangle. */
static void time_cracked(bench *b, job *j)
{
    const palpa_mesh *whole = j->mesh;
    palpa_mesh cracked = bench_crack(whole);
    j->mesh = &cracked;
    bench_report(b, "cracked_256_ms", bench_median_ms(b, create, j));
    j->mesh = whole;
    free(cracked.vertices);
    free(cracked.triangles);
}

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_ORGAN);
    shape.solid = false;
    palpa_mesh mesh = bench_mesh(b, &shape);
    job j = {.context = b->context, .mesh = &mesh};
    if (b->large) {
        time_exact(b, &j, 256, 0);
        time_exact(b, &j, 512, BAND);
    } else {
        time_exact(b, &j, 128, 0);
        time_marching(b, &j);
        time_exact(b, &j, 128, BAND);
        time_exact(b, &j, 256, BAND);
        time_cracked(b, &j);
    }
    palpa_destroy_field(j.field);
    palpa_destroy_hierarchy(j.tree);
    palpa_free_mesh(&mesh);
    free(j.values.data);
}
