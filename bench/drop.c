/* A body 0.2 m long falls 20 mm on to a floor, and a ball then presses into its back. A mesh that
 * is given has y up, as the bunny has. */
#include <math.h>

#include "support/soft.h"
#include "support/trial.h"

#define HEIGHT 0.02
#define RADIUS 0.03
#define DEPTH 0.02

static void stand_up(palpa_mesh *mesh)
{
    for (double *p = mesh->vertices; p < mesh->vertices + 3 * mesh->vertex_count; p += 3) {
        const double y = p[1];
        p[1] = -p[2];
        p[2] = y;
    }
}

/* Of the ball's centre, when it rests on the mesh above (x, y). */
static double resting_height(const palpa_mesh *mesh, double x, double y)
{
    double height = 0;
    for (const double *p = mesh->vertices; p < mesh->vertices + 3 * mesh->vertex_count; p += 3) {
        const double off = hypot(p[0] - x, p[1] - y);
        if (off < RADIUS)
            height = fmax(height, p[2] + sqrt(RADIUS * RADIUS - off * off));
    }
    return height;
}

void run_benchmark(bench *b)
{
    const palpa_shape_def shape = palpa_default_shape_def(PALPA_ORGAN);
    bench_trial trial = {.mesh = bench_mesh(b, &shape),
                         .young = 1e5,
                         .poisson = 0.4,
                         .density = 1000,
                         .damping = 5,
                         .friction = 0.5,
                         .contact_thickness = 3e-4,
                         .floor = true,
                         .radius = RADIUS,
                         .center = {0.135, 0.055, 0},
                         .stroke = HEIGHT + DEPTH,
                         .stroke_frame = 10,
                         .frames = 50,
                         .converged_step = 2e-5};
    if (b->mesh_file)
        stand_up(&trial.mesh);
    const palpa_mesh_measures box = bench_resize(&trial.mesh, 0.2);
    bench_place(&trial.mesh, &box, (double[]){0, 0, HEIGHT});
    trial.center[2] = resting_height(&trial.mesh, trial.center[0], trial.center[1]) + 0.001;
    if (trial.center[2] < trial.stroke + RADIUS)
        bench_fail("the ball would reach the floor: the mesh must stand over %g m high near "
                   "(%g, %g), once it is 0.2 m long",
                   DEPTH, trial.center[0], trial.center[1]);
    bench_run_trial(b, &trial);
}
