/* A stiff bar 0.2 m long, clamped at x = 0, is let go under gravity and swings five times. */
#include "support/soft.h"
#include "support/trial.h"

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.solid = true;
    const uint32_t cells[3] = {30, 2, 3};
    const double extent[3] = {10, 0.5, 1};
    for (size_t k = 0; k < 3; k++) {
        shape.cells[k] = cells[k];
        shape.extent[k] = extent[k];
    }
    bench_trial trial = {.mesh = bench_mesh(b, &shape),
                         .young = 2e7,
                         .poisson = 0.3,
                         .density = 1000,
                         .clamped = true,
                         .frames = 40,
                         .converged_step = 2.5e-6};
    const palpa_mesh_measures box = bench_resize(&trial.mesh, 0.2);
    bench_place(&trial.mesh, &box, (double[]){0, 0, 0});
    bench_run_trial(b, &trial);
}
