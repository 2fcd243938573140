/* A mesh against itself between two frames, from host arrays until the answer is on the host. Each
 * time includes the refit. Then the same for ten copies side by side in one mesh. */
#include <math.h>
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/frames.h"

enum {
    COPIES = 10
};

static double zigzag(double x)
{
    return fabs(4 * (x - floor(x)) - 2) - 1;
}

/* A sphere becomes a flat bag, whose sides slide along and pass through each other in patches. */
static double *flatten_and_move(palpa_mesh *mesh)
{
    double *end = bench_allocate(mesh->vertex_count, 3 * sizeof *end);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        double *p = mesh->vertices + 3 * v;
        const double fold = 0.05 * zigzag(3 * p[0]) * zigzag(2 * p[1]), z = p[2];
        end[3 * v] = p[0] + 0.02 * z;
        end[3 * v + 1] = p[1] + 0.01 * z;
        end[3 * v + 2] = fold + 0.01 * z * (0.4 + zigzag(5 * p[0]) * zigzag(7 * p[1]));
        p[2] = fold + 0.02 * z;
    }
    return end;
}

/* In a grid of 3 by 2 by 2 about the origin, which keeps the rounding small. */
static bench_frames make_copies(const bench_frames *one)
{
    const size_t numbers = 3 * one->mesh.vertex_count, corners = 3 * one->mesh.triangle_count;
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < numbers; i++) {
        low[i % 3] = fmin(low[i % 3], fmin(one->mesh.vertices[i], one->end[i]));
        high[i % 3] = fmax(high[i % 3], fmax(one->mesh.vertices[i], one->end[i]));
    }
    bench_frames ten = {.mesh = {.vertices = bench_allocate(COPIES * numbers, sizeof(double)),
                                 .triangles = bench_allocate(COPIES * corners, sizeof(uint32_t)),
                                 .vertex_count = COPIES * one->mesh.vertex_count,
                                 .triangle_count = COPIES * one->mesh.triangle_count},
                        .end = bench_allocate(COPIES * numbers, sizeof(double))};
    for (size_t copy = 0; copy < COPIES; copy++) {
        const size_t column = copy / 4, row = copy / 2 % 2;
        const double cell[3] = {(double)column - 1, (double)row - 0.5, (double)(copy % 2) - 0.5};
        for (size_t i = 0; i < numbers; i++) {
            const double shift = 1.1 * cell[i % 3] * (high[i % 3] - low[i % 3]);
            ten.mesh.vertices[copy * numbers + i] = one->mesh.vertices[i] + shift;
            ten.end[copy * numbers + i] = one->end[i] + shift;
        }
        for (size_t i = 0; i < corners; i++)
            ten.mesh.triangles[copy * corners + i] =
                one->mesh.triangles[i] + (uint32_t)(copy * one->mesh.vertex_count);
    }
    return ten;
}

static double mean_edge(const palpa_mesh *mesh)
{
    double sum = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const double *p = mesh->vertices + 3 * (size_t)mesh->triangles[3 * t];
        const double *q = mesh->vertices + 3 * (size_t)mesh->triangles[3 * t + 1];
        double squared = 0;
        for (size_t k = 0; k < 3; k++)
            squared += (p[k] - q[k]) * (p[k] - q[k]);
        sum += sqrt(squared);
    }
    return sum / (double)mesh->triangle_count;
}

static double time_float64(bench *b, bench_frames *s)
{
    bench_use_float64(s);
    s->search.def.thickness = 0;
    return bench_median_ms(b, bench_find_impacts, &s->search);
}

/* A thickness, and contacts, at a twentieth of an edge. */
static void time_nearness(bench *b, bench_frames *s)
{
    bench_search *search = &s->search;
    search->distance = search->def.thickness = mean_edge(&s->mesh) / 20;
    bench_report(b, "thick_ms", bench_median_ms(b, bench_find_impacts, search));
    bench_report(b, "thick_pairs",
                 (double)(search->impacts.hit_count + search->impacts.resting_count));
    bench_report(b, "contacts_ms", bench_median_ms(b, bench_find_contacts, search));
    bench_report(b, "contacts", (double)search->contacts.count);
}

void run_benchmark(bench *b)
{
    bench_check_frames(b);
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 76;
    bench_frames one = {.mesh = bench_mesh(b, &shape)};
    one.end = b->end_file ? bench_read_end(b, &one.mesh) : flatten_and_move(&one.mesh);
    bench_save_frames(b, &one);

    bench_open_frames(b, &one);
    const palpa_impacts *found = &one.search.impacts;
    bench_report(b, "impacts_ms", bench_median_ms(b, bench_find_impacts, &one.search));
    bench_report(b, "hits", (double)found->hit_count);
    bench_report(b, "tests", (double)found->tests);
    bench_report_hash(b, "hash", XXH3_64bits(found->hits, found->hit_count * sizeof *found->hits));
    bench_report(b, "first_ms", bench_time_first_impact(b, &one.search));
    const double memory = (double)palpa_context_memory(b->context);
    bench_report(b, "device_mb", memory / 1e6);
    time_nearness(b, &one);

    const double ms = time_float64(b, &one), hits = (double)found->hit_count;
    bench_report(b, "float64_ms", ms);
    bench_report(b, "float64_hits", hits);
    bench_report(b, "first_time", fmin(found->first_time, 1));

    /* In float64, since rounding the shifted copies would add hits. */
    bench_frames ten = make_copies(&one);
    bench_close_frames(&one);
    bench_open_frames(b, &ten);
    bench_report(b, "tenfold_time", time_float64(b, &ten) / ms);
    bench_report(b, "tenfold_memory", (double)palpa_context_memory(b->context) / memory);
    if (fabs((double)ten.search.impacts.hit_count - COPIES * hits) > 0.01 * COPIES * hits)
        bench_fail("ten copies have %zu hits, and one has %.0f", ten.search.impacts.hit_count,
                   hits);
    bench_close_frames(&ten);
}
