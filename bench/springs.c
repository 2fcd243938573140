/* Time for one spring and one substep, at Poisson's ratio 0.25, where there is no volume term.
 * As for the peers, the body starts stretched by a tenth in z, and nothing touches it. */
#include <math.h>
#include <stdlib.h>

#include "support/bench.h"
#include "support/soft.h"

enum {
    ROUNDS = 15
};

void run_benchmark(bench *b)
{
    const palpa_shape_def organ = palpa_default_shape_def(PALPA_ORGAN);
    palpa_mesh mesh = bench_mesh(b, &organ);
    bench_resize(&mesh, 0.2);
    palpa_world *world = bench_weightless_world(b);
    palpa_soft_body_def def = bench_tissue(&mesh);
    def.model = PALPA_SPRINGS;
    def.poisson = 0.25;
    def.self_contact = false; /* as in the peers */
    palpa_body *body = NULL;
    bench_check(b, palpa_add_soft_body(world, &def, &body));
    for (size_t v = 0; v < mesh.vertex_count; v++)
        mesh.vertices[3 * v + 2] *= 1.1;
    bench_check(b, palpa_set_positions(body, palpa_doubles(mesh.vertices, mesh.vertex_count)));
    bench_check(b, palpa_step_world(world, 0.05));

    double integrating[ROUNDS], whole[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++) {
        const palpa_world_stats before = bench_stats(b, world);
        const double began = bench_now_ms();
        bench_check(b, palpa_step_world(world, 0.05));
        const double ms = bench_now_ms() - began;
        const palpa_world_stats after = bench_stats(b, world);
        const double work = (double)(after.springs * (after.substeps - before.substeps));
        integrating[i] = (after.integrate_ms - before.integrate_ms) * 1e6 / work;
        whole[i] = ms * 1e6 / work;
    }
    /* The figure that is compared is that of the whole call, stability checks included. */
    bench_report(b, "ns_per_spring", bench_median(whole, ROUNDS));
    bench_report(b, "integration_ns_per_spring", bench_median(integrating, ROUNDS));
    bench_report(b, "springs", (double)bench_stats(b, world).springs);
    bench_report_world_hash(b, world);
    palpa_destroy_world(world);
    palpa_free_mesh(&mesh);
}
