/* Time and memory for each tet, on boxes of 20 thousand to 2 million tets. */
#include <malloc.h>
#include <stdio.h>

#include "support/bench.h"
#include "support/soft.h"

/* Bytes that this process has allocated. A device that shares the host's memory counts here too. */
static double heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

static void report(bench *b, const char *key, const char *size, double value)
{
    char name[64];
    snprintf(name, sizeof name, "%s_%s", key, size);
    if (size[0])
        bench_report(b, name, value);
}

static void measure(bench *b, uint32_t cells, const char *size)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.solid = true;
    for (size_t k = 0; k < 3; k++) {
        shape.cells[k] = cells;
        shape.extent[k] = 0.004 * cells;
    }
    palpa_mesh mesh = bench_shape(&shape);
    const double tets = (double)mesh.tet_count;

    const double heap = heap_in_use(), device = (double)palpa_context_memory(b->context);
    const double began = bench_now_ms();
    palpa_world *world = NULL;
    bench_check(b, palpa_create_world(b->context, NULL, &world));
    const palpa_soft_body_def def = bench_tissue(&mesh);
    bench_check(b, palpa_add_soft_body(world, &def, NULL));
    bench_check(b, palpa_prepare_world(world));
    report(b, "setup_ns_per_tet", size, (bench_now_ms() - began) * 1e6 / tets);

    /* Long enough for several spans, so that every checkpoint is in use. */
    const double stepping = bench_now_ms();
    bench_check(b, palpa_step_world(world, 0.05));
    const double substeps = (double)bench_stats(b, world).substeps;
    report(b, "substep_ns_per_tet", size, (bench_now_ms() - stepping) * 1e6 / tets / substeps);
    const double on_device = (double)palpa_context_memory(b->context) - device;
    const bool shares_memory = palpa_context_device(b->context)->type == PALPA_CPU;
    report(b, "bytes_per_tet", size,
           (heap_in_use() - heap + (shares_memory ? 0 : on_device)) / tets);
    report(b, "device_bytes_per_tet", size, on_device / tets);
    palpa_destroy_world(world);
    palpa_free_mesh(&mesh);
}

void run_benchmark(bench *b)
{
    measure(b, 4, ""); /* compiles the kernels */
    measure(b, 12, "21k");
    measure(b, 26, "211k");
    measure(b, 39, "712k");
    measure(b, 56, "2107k");
}
