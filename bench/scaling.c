/* Time and memory for each tet, on boxes of 20 thousand to 2 million tets, under each integrator.
 * Each box stands on its pinned base and starts to sag. */
#include <malloc.h>
#include <stdio.h>

#include "support/bench.h"
#include "support/soft.h"

#define CELL 0.004
#define DURATION 0.02 /* s: several spans or substeps, so that every checkpoint is in use */

/* Bytes that this process has allocated. A device that shares the host's memory counts here too. */
static double heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

/* Reports under keys that have the integrator's name and the size, unless that is NULL. */
static void measure(bench *b, palpa_integrator integrator, uint32_t cells, const char *size)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.solid = true;
    for (size_t k = 0; k < 3; k++) {
        shape.cells[k] = cells;
        shape.extent[k] = CELL * cells;
    }
    palpa_mesh mesh = bench_shape(&shape);
    const double tets = (double)mesh.tet_count;

    const double heap = heap_in_use(), device = (double)palpa_context_memory(b->context);
    const double began = bench_now_ms();
    palpa_world *world = bench_world(b, integrator);
    const palpa_soft_body_def def = bench_tissue(&mesh);
    palpa_body *body = NULL;
    bench_check(b, palpa_add_soft_body(world, &def, &body));
    const double base[3] = {1, 1, (0.25 * CELL - 0.5 * shape.extent[2])};
    bench_check(b, palpa_pin_box(body, (double[]){-1, -1, -1}, base));
    bench_check(b, palpa_prepare_world(world));

    const double stepping = bench_now_ms();
    bench_check(b, palpa_step_world(world, DURATION));
    const double ended = bench_now_ms(), substeps = (double)bench_stats(b, world).substeps;
    const double on_device = (double)palpa_context_memory(b->context) - device;
    const bool shares_memory = palpa_context_device(b->context)->type == PALPA_CPU;
    const double bytes = heap_in_use() - heap + (shares_memory ? 0 : on_device);
    palpa_destroy_world(world);
    palpa_free_mesh(&mesh);
    if (!size)
        return;
    char part[32];
    snprintf(part, sizeof part, "%s_%s", integrator == PALPA_IMPLICIT ? "implicit" : "explicit",
             size);
    bench_report_part(b, part, "setup_ns_per_tet", (stepping - began) * 1e6 / tets);
    bench_report_part(b, part, "substep_ns_per_tet", (ended - stepping) * 1e6 / tets / substeps);
    bench_report_part(b, part, "seconds_per_second", (ended - stepping) / 1e3 / DURATION);
    bench_report_part(b, part, "bytes_per_tet", bytes / tets);
    bench_report_part(b, part, "device_bytes_per_tet", on_device / tets);
}

void run_benchmark(bench *b)
{
    for (palpa_integrator each = PALPA_EXPLICIT; each <= PALPA_IMPLICIT; each++) {
        if (b->integrator != PALPA_AUTOMATIC && b->integrator != (int)each)
            continue;
        measure(b, each, 12, NULL); /* compiles the kernels */
        measure(b, each, 12, "21k");
        measure(b, each, 26, "211k");
        measure(b, each, 39, "712k");
        measure(b, each, 56, "2107k");
    }
}
