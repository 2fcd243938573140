/* A dent comes and goes, and a field of 128 across follows it: in part, or by a rebuild. Both
 * include the refit, and leave the field on the device. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/bench.h"

#define DEPTH 0.2 /* of a dent's radius */

typedef struct job {
    palpa_field *field;
    palpa_array frames[2]; /* at rest, and dented */
    palpa_status (*follow)(palpa_field *field, palpa_array vertices);
} job;

/* Presses a smooth bowl into the highest vertex. A cube round it has that share of the box. */
static double *dent(const palpa_mesh *mesh, const palpa_hierarchy_info *box, double share)
{
    for (int axis = 0; axis < 3; axis++)
        share *= box->max[axis] - box->min[axis];
    const double radius = cbrt(share) / 2, *top = mesh->vertices + 3 * (size_t)mesh->triangles[0];
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        const double *v = mesh->vertices + 3 * (size_t)mesh->triangles[i];
        top = v[2] > top[2] ? v : top;
    }
    double *dented = bench_allocate(mesh->vertex_count, 3 * sizeof *dented);
    memcpy(dented, mesh->vertices, mesh->vertex_count * 3 * sizeof *dented);
    for (double *v = dented; v < dented + 3 * mesh->vertex_count; v += 3) {
        const double away = hypot(hypot(v[0] - top[0], v[1] - top[1]), v[2] - top[2]) / radius;
        v[2] -= DEPTH * radius * pow(fmax(1 - away * away, 0), 2);
    }
    return dented;
}

/* There and back, since one way may cost more. */
static palpa_status cycle(void *user)
{
    const job *j = user;
    const palpa_status status = j->follow(j->field, j->frames[0]);
    return status == PALPA_OK ? j->follow(j->field, j->frames[1]) : status;
}

/* Gives the values for the dented mesh. */
static float *time_following(bench *b, job *j, const char *name, const char *measure, size_t points)
{
    bench_report_part(b, name, measure, bench_median_ms(b, cycle, j) / 2);
    float *values = bench_allocate(points, sizeof *values);
    bench_check(b, palpa_read_field(j->field, palpa_floats(values, points), (palpa_array){0}));
    return values;
}

static void time_scene(bench *b, const palpa_mesh *mesh, const palpa_field_def *def,
                       const char *name, double share)
{
    job j = {.frames = {palpa_doubles(mesh->vertices, mesh->vertex_count)}};
    palpa_hierarchy *tree = NULL;
    bench_check(b, palpa_create_hierarchy(b->context, j.frames[0],
                                          palpa_indices(mesh->triangles, mesh->triangle_count),
                                          &tree));
    j.frames[1] =
        palpa_doubles(dent(mesh, palpa_describe_hierarchy(tree), share), mesh->vertex_count);
    bench_check(b, palpa_create_field(tree, def, &j.field));
    const palpa_field_info *info = palpa_describe_field(j.field);
    const size_t points = info->grid.shape[0] * info->grid.shape[1] * info->grid.shape[2];

    j.follow = palpa_update_field;
    float *updated = time_following(b, &j, name, "ms", points);
    const size_t recomputed = info->recomputed;
    j.follow = palpa_rebuild_field;
    float *rebuilt = time_following(b, &j, name, "rebuild_ms", points);
    double worst = 0;
    for (size_t i = 0; i < points; i++)
        worst = fmax(worst, fabsf(updated[i] - rebuilt[i]) / info->grid.spacing);
    if (def->method == PALPA_EXACT && memcmp(updated, rebuilt, points * sizeof(float)) != 0)
        bench_fail("%s: an update and a rebuild differ, by up to %g cells", name, worst);
    bench_report_part(b, name, "error", worst);
    bench_report_part(b, name, "share", (double)recomputed / (double)info->recomputed);

    palpa_destroy_field(j.field);
    palpa_destroy_hierarchy(tree);
    free(j.frames[1].data);
    free(updated);
    free(rebuilt);
}

void run_benchmark(bench *b)
{
    static const struct {
        const char *name;
        palpa_field_method method;
        double band;
    } kinds[] = {
        {"dense", PALPA_EXACT, 0}, {"band", PALPA_EXACT, 3}, {"marched", PALPA_MARCHING, 0}};
    palpa_shape_def shape = palpa_default_shape_def(PALPA_ORGAN);
    shape.solid = false;
    palpa_mesh mesh = bench_mesh(b, &shape);
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
        palpa_field_def def = palpa_default_field_def();
        def.method = kinds[k].method;
        def.band = kinds[k].band;
        for (int parts = 8; parts <= 64; parts *= 8) {
            char name[32];
            snprintf(name, sizeof name, "%s_%dth", kinds[k].name, parts);
            time_scene(b, &mesh, &def, name, 1.0 / parts);
        }
    }
    palpa_free_mesh(&mesh);
}
