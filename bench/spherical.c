/* A tool presses into an organ and withdraws. Each frame goes from the host's vertices to answers
 * on the host, once by the spherical hash and once by a refit, and the answers must be the same. A
 * time is the mean over the frames, rebins and fallbacks included.
 *
 * The organ gives way round the tip, which ends up a little inside it. It also sways, breathes and
 * bends: slightly, or for the measures called "writhing", by a third of its size. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/bench.h"
#include "support/soft.h"

/* In sizes of the organ. */
#define DEPTH 0.12
#define DENT_RADIUS 0.12
#define TIP_INSIDE 0.015

enum {
    FRAMES = 200,
    PASSES = 3
};

typedef struct scene {
    const char *name;
    uint32_t tool_cells;
    double bend;
    bool contacts;
} scene;

typedef struct job {
    bench *b;
    const palpa_mesh *organ;
    palpa_mesh tool;
    const double *top;
    double swing; /* from -1 to 1 */
    float *vertices, *points;
    palpa_hierarchy *trees[2]; /* the second is the hash's */
    palpa_spherical_hash *hash;
    uint32_t *flags[2];
    palpa_contacts contacts[2];
} job;

static void move_with_organ(const job *j, const scene *s, double phase, const double p[3],
                            float *to)
{
    const double x = p[0] - j->top[0], y = p[1] - j->top[1], swing = j->swing;
    const double z = (p[2] - j->top[2]) * (1 + 0.05 * swing) + s->bend * swing * (x * x + y * y);
    const double sine = 0.2 * swing, cosine = sqrt(1 - sine * sine);
    to[0] = (float)(cosine * x - sine * y + 0.1 * phase);
    to[1] = (float)(sine * x + cosine * y);
    to[2] = (float)z;
}

static void make_frame(job *j, const scene *s, int frame)
{
    const double phase = (double)frame / FRAMES, down = DEPTH * (1 - fabs(2 * phase - 1));
    j->swing = sin(2 * M_PI * phase);
    for (size_t v = 0; v < j->organ->vertex_count; v++) {
        const double *p = j->organ->vertices + 3 * v;
        const double x = p[0] - j->top[0], y = p[1] - j->top[1], z = p[2] - j->top[2];
        const double fall = 1 / (1 + (x * x + y * y + z * z) / (2 * DENT_RADIUS * DENT_RADIUS));
        const double dented[3] = {p[0], p[1], p[2] - down * fall * fall};
        move_with_organ(j, s, phase, dented, j->vertices + 3 * v);
    }
    for (size_t v = 0; v < j->tool.vertex_count; v++) {
        const double *p = j->tool.vertices + 3 * v;
        const double placed[3] = {p[0] + j->top[0], p[1] + j->top[1],
                                  p[2] + j->top[2] - down * (1 + TIP_INSIDE / DEPTH)};
        move_with_organ(j, s, phase, placed, j->points + 3 * v);
    }
}

static double time_frame(job *j, const scene *s, int hashed)
{
    const palpa_array vertices = palpa_floats(j->vertices, j->organ->vertex_count);
    const palpa_array points = palpa_floats(j->points, j->tool.vertex_count);
    const palpa_array flags = palpa_indices(j->flags[hashed], points.count);
    const double began = bench_now_ms();
    if (hashed) {
        bench_check(j->b, palpa_update_spherical_hash(j->hash, vertices));
        bench_check(j->b, s->contacts
                              ? palpa_find_spherical_contacts(j->hash, points, &j->contacts[1])
                              : palpa_find_spherical_inside(j->hash, points, flags));
    } else {
        bench_check(j->b, palpa_refit_hierarchy(j->trees[0], vertices));
        bench_check(j->b, s->contacts
                              ? palpa_find_inside_contacts(j->trees[0], points, &j->contacts[0])
                              : palpa_find_inside(j->trees[0], points, flags));
    }
    return bench_now_ms() - began;
}

/* Returns how many points are inside. */
static size_t compare(const job *j, const scene *s, int frame)
{
    const palpa_contacts *c = j->contacts;
    const void *first = s->contacts ? (const void *)c[0].contacts : j->flags[0];
    const void *second = s->contacts ? (const void *)c[1].contacts : j->flags[1];
    const size_t size =
        s->contacts ? c[0].count * sizeof(palpa_contact) : j->tool.vertex_count * sizeof(uint32_t);
    if (c[0].count != c[1].count || memcmp(first, second, size) != 0)
        bench_fail("%s: the two methods disagree in frame %d", s->name, frame);
    size_t inside = c[0].count;
    for (size_t v = 0; v < j->tool.vertex_count; v++)
        inside += j->flags[0][v];
    return inside;
}

static void report(bench *b, const scene *s, const char *measure, double value)
{
    char key[64];
    snprintf(key, sizeof key, "%s_%s", s->name, measure);
    bench_report(b, key, value);
}

static void run_frames(job *j, const scene *s)
{
    const palpa_array rest = palpa_floats(j->vertices, j->organ->vertex_count);
    double ms[2][PASSES + 1] = {{0}}, inside = 0, handed = 0;
    palpa_spherical_report did;
    for (int pass = 0; pass <= PASSES; pass++) {
        make_frame(j, s, 0);
        bench_check(j->b, palpa_rebuild_hierarchy(j->trees[0], rest));
        bench_check(j->b, palpa_rebuild_spherical_hash(j->hash, rest));
        inside = handed = 0;
        for (int frame = 1; frame <= FRAMES; frame++) {
            make_frame(j, s, frame);
            for (int turn = frame; turn < frame + 2; turn++)
                ms[turn % 2][pass] += time_frame(j, s, turn % 2) / FRAMES;
            inside += (double)compare(j, s, frame) / FRAMES;
            bench_check(j->b, palpa_read_spherical_report(j->hash, &did));
            handed += did.handed_over > 0;
        }
    }
    report(j->b, s, "refit_ms", bench_median(ms[0] + 1, PASSES));
    report(j->b, s, "ms", bench_median(ms[1] + 1, PASSES));
    report(j->b, s, "points", (double)j->tool.vertex_count);
    report(j->b, s, "inside", inside);
    report(j->b, s, "rebins", (double)did.rebins);
    report(j->b, s, "fallback_share", (double)did.fallbacks / FRAMES);
    report(j->b, s, "handover_share", handed / FRAMES);
}

static void run_scene(job *j, const scene *s)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_TOOL);
    shape.radius = 0.03;
    shape.length = 0.6;
    shape.cells[0] = shape.cells[1] = s->tool_cells;
    palpa_error error;
    if (palpa_make_shape(&shape, &j->tool, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    j->points = bench_allocate(j->tool.vertex_count, 3 * sizeof(float));
    for (int k = 0; k < 2; k++)
        j->flags[k] = bench_allocate(j->tool.vertex_count, sizeof(uint32_t));
    run_frames(j, s);
    for (int k = 0; k < 2; k++) {
        free(j->flags[k]);
        palpa_free_contacts(&j->contacts[k]);
    }
    free(j->points);
    palpa_free_mesh(&j->tool);
}

void run_benchmark(bench *b)
{
    static const scene scenes[] = {
        {"tiny_flags", 10, 0.05, false},     {"flags", 26, 0.05, false},
        {"contacts", 26, 0.05, true},        {"large_flags", 100, 0.05, false},
        {"large_contacts", 100, 0.05, true}, {"writhing_flags", 26, 0.6, false}};
    palpa_shape_def shape = palpa_default_shape_def(PALPA_ORGAN);
    shape.solid = false;
    palpa_mesh organ = bench_mesh(b, &shape);
    const palpa_mesh_measures box = bench_resize(&organ, 1);
    job j = {.b = b,
             .organ = &organ,
             .top = bench_summit(&organ, &box),
             .vertices = bench_allocate(organ.vertex_count, 3 * sizeof(float))};
    for (int k = 0; k < 2; k++)
        bench_check(b, palpa_create_hierarchy(
                           b->context, palpa_doubles(organ.vertices, organ.vertex_count),
                           palpa_indices(organ.triangles, organ.triangle_count), &j.trees[k]));
    bench_check(b, palpa_create_spherical_hash(j.trees[1], NULL, &j.hash));
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        run_scene(&j, scenes + i);

    palpa_destroy_spherical_hash(j.hash);
    palpa_destroy_hierarchy(j.trees[0]);
    palpa_destroy_hierarchy(j.trees[1]);
    free(j.vertices);
    palpa_free_mesh(&organ);
}
