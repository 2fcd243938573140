/* Filling a surface with tets, and carrying it as their display mesh. All from host arrays. */
#include <math.h>
#include <stdlib.h>

#include "support/bench.h"

typedef struct job {
    palpa_context *context;
    palpa_mesh surface, tets;
    palpa_meshing_def def;
    palpa_meshing_report report;
    palpa_body *body;
    palpa_display_def display;
    float *shown;
} job;

static palpa_status fill(void *user)
{
    job *j = user;
    palpa_free_mesh(&j->tets);
    return palpa_tetrahedralize(j->context, j->display.vertices, j->display.triangles, &j->def,
                                &j->tets, &j->report);
}

static palpa_status attach(void *user)
{
    const job *j = user;
    return palpa_attach_display(j->body, &j->display);
}

static palpa_status show(void *user)
{
    const job *j = user;
    const size_t count = j->surface.vertex_count;
    return palpa_read_display(j->body, palpa_floats(j->shown, count),
                              palpa_floats(j->shown + 3 * count, count));
}

static void time_filling(bench *b, job *j, const char *part)
{
    bench_report_part(b, part, "ms", bench_median_ms(b, fill, j));
    bench_report_part(b, part, "tets", (double)j->tets.tet_count);
    bench_report_part(b, part, "min_dihedral_degrees", j->report.min_dihedral_degrees);
}

static void time_display(bench *b, job *j)
{
    palpa_world *world = NULL;
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.vertices = palpa_doubles(j->tets.vertices, j->tets.vertex_count);
    def.tets = palpa_indices(j->tets.tets, j->tets.tet_count);
    bench_check(b, palpa_create_world(b->context, NULL, &world));
    bench_check(b, palpa_add_soft_body(world, &def, &j->body));
    j->shown = bench_allocate(j->surface.vertex_count, 6 * sizeof(float));
    bench_report(b, "attach_ms", bench_median_ms(b, attach, j));
    bench_report(b, "read_display_ms", bench_median_ms(b, show, j));
    free(j->shown);
    palpa_destroy_world(world);
}

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_ORGAN);
    shape.solid = false;
    job j = {.context = b->context,
             .surface = bench_mesh(b, &shape),
             .def = palpa_default_meshing_def(),
             .report.size = sizeof j.report,
             .display = palpa_default_display_def()};
    j.display.vertices = palpa_doubles(j.surface.vertices, j.surface.vertex_count);
    j.display.triangles = palpa_indices(j.surface.triangles, j.surface.triangle_count);
    time_filling(b, &j, "default");
    time_display(b, &j);
    j.def.tet_size = cbrt(12 * j.report.solid_volume / (b->large ? 1e6 : 1e5));
    time_filling(b, &j, "fine");
    palpa_free_mesh(&j.tets);
    palpa_free_mesh(&j.surface);
}
