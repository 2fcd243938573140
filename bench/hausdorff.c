/* The two-sided Hausdorff distance, at 1e-4 of the diagonal, between a mesh and five others. Each
 * run builds both hierarchies from host arrays, as CGAL does. */
#include "support/bench.h"
#include "support/search.h"

typedef struct job {
    bench *b;
    const palpa_mesh *meshes[2];
    palpa_hausdorff_def def;
    palpa_hausdorff found;
} job;

static palpa_status build_and_find(void *user)
{
    job *j = user;
    palpa_hierarchy *first = bench_hierarchy(j->b, j->meshes[0]);
    palpa_hierarchy *second = bench_hierarchy(j->b, j->meshes[1]);
    const palpa_status status = palpa_find_hausdorff(first, NULL, second, NULL, &j->def, &j->found);
    palpa_destroy_hierarchy(first);
    palpa_destroy_hierarchy(second);
    return status;
}

/* Frees `other`. */
static void compare(bench *b, const char *name, const palpa_mesh *mesh, palpa_mesh other)
{
    job j = {.b = b, .meshes = {mesh, &other}, .def = palpa_default_hausdorff_def()};
    j.def.tolerance = 1e-4 * bench_ball_round(mesh).diameter;
    bench_save_mesh(b, name, &other);
    bench_save_array(b, "tolerance", &j.def.tolerance, sizeof j.def.tolerance);
    bench_report_part(b, name, "ms", bench_median_ms(b, build_and_find, &j));
    bench_report_part(b, name, "lower", j.found.larger.lower);
    bench_report_part(b, name, "upper", j.found.larger.upper);
    bench_report(b, "tolerance", j.def.tolerance);
    palpa_free_mesh(&other);
}

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 40;
    palpa_mesh mesh = bench_mesh(b, &shape), other = bench_copy(&mesh);
    const bench_ball ball = bench_ball_round(&mesh);
    const palpa_pose still = palpa_pose_at(0, 0, 0);
    compare(b, "identical", &mesh, other);

    other = bench_copy(&mesh);
    bench_subdivide(&other);
    compare(b, "subdivided", &mesh, other);

    bench_ball beside = ball;
    beside.center[0] += 0.004 * ball.diameter;
    other = bench_copy(&mesh);
    bench_fit_mesh(&other, beside, still);
    compare(b, "shifted", &mesh, other);

    other = bench_copy(&mesh);
    bench_fit_mesh(&other, ball, palpa_pose_turned((double[]){1, 2, 3}, 0.02));
    compare(b, "turned", &mesh, other);

    shape = palpa_default_shape_def(PALPA_TOOL);
    other = bench_second_mesh(b, &shape);
    bench_fit_mesh(&other, ball, still);
    compare(b, "other", &mesh, other);
    palpa_free_mesh(&mesh);
}
