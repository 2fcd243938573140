/* A square of the default cloth, 0.6 m wide and of 32,768 triangles, drapes over a ball until its
 * folds meet. */
#include "support/trial.h"

#define RADIUS 0.1

void run_benchmark(bench *b)
{
    if (b->mesh_file)
        bench_fail("this benchmark makes its own mesh");
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
    shape.extent[0] = shape.extent[1] = 0.6;
    shape.cells[0] = shape.cells[1] = 128;
    const palpa_cloth_def cloth = palpa_default_cloth_def();
    bench_trial trial = {.mesh = bench_mesh(b, &shape),
                         .young = cloth.young,
                         .poisson = cloth.poisson,
                         .density = cloth.density,
                         .thickness = cloth.thickness,
                         .damping = 2,
                         .friction = 0.5,
                         .contact_thickness = 5e-4,
                         .radius = RADIUS,
                         .center = {0, 0, -RADIUS - 0.002},
                         .frames = 40,
                         .converged_step = 4e-5};
    bench_run_trial(b, &trial);
}
