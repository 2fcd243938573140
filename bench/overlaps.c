/* The overlapping pairs of boxes that move, in no order. A frame's time is from its boxes on the
 * host to its sorted pairs on the host. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/bench.h"

enum {
    FRAMES = 3 /* as in peers/embree.cpp */
};

typedef enum layout {
    MIXED,      /* sides from 0.25 to 4 */
    SIX_ORDERS, /* of magnitude between the sizes, and one box around all */
    RODS,       /* along the three axes, 1000 times as long as they are thick */
    FLAT,
    CLUSTERS
} layout;

typedef struct scene {
    const char *name;
    layout kind;
    size_t count;
    double room; /* for each box, along each axis that they spread over */
} scene;

typedef struct job {
    palpa_broad_phase *phase;
    float (*boxes)[6]; /* one frame after another */
    size_t count, frame;
    palpa_overlaps found;
} job;

static double draw_side(const scene *s, double scale, bool is_long, uint64_t *counter)
{
    const double jitter = exp2(bench_uniform(counter) - 0.5);
    if (s->kind == SIX_ORDERS)
        return 10 * pow(10, -6 * scale) * jitter;
    return jitter * (s->kind == RODS ? (is_long ? 20 : 0.02) : exp2(3 * scale - 1.5));
}

/* Each frame moves a box by up to its shortest side along each axis. */
static void draw_box(const scene *s, size_t i, uint64_t *counter, job *j)
{
    const double scale = bench_uniform(counter), count = (double)s->count;
    const double width = s->room * (s->kind == FLAT ? sqrt(count) : cbrt(count));
    double sides[3];
    for (size_t axis = 0; axis < 3; axis++)
        sides[axis] = s->kind == SIX_ORDERS && i == 0 ? 3 * width
                                                      : draw_side(s, scale, axis == i % 3, counter);
    const double shortest = fmin(fmin(sides[0], sides[1]), fmin(sides[2], 1));
    uint64_t cluster = 3 * (i % 64);
    for (size_t axis = 0; axis < 3; axis++) {
        const double step = shortest * (2 * bench_uniform(counter) - 1);
        double middle = width * bench_uniform(counter);
        if (s->kind == CLUSTERS)
            middle = middle / 4 + 1e5 * bench_uniform(&cluster);
        for (size_t frame = 0; frame < FRAMES; frame++) {
            const double at = middle + step * (double)frame;
            float *box = j->boxes[frame * s->count + i];
            const bool flat = s->kind == FLAT && axis == 2;
            box[axis] = flat ? 0 : (float)(at - sides[axis] / 2);
            box[3 + axis] = flat ? 0 : (float)(at + sides[axis] / 2);
        }
    }
}

static palpa_status next_frame(void *user)
{
    job *j = user;
    const float *boxes = j->boxes[j->frame++ % FRAMES * j->count];
    return palpa_find_overlaps(j->phase, palpa_floats(boxes, j->count), NULL, &j->found);
}

static void measure(bench *b, const scene *s)
{
    job j = {.boxes = bench_allocate(FRAMES * s->count, sizeof *j.boxes), .count = s->count};
    uint64_t counter = 1000;
    for (size_t i = 0; i < s->count; i++)
        draw_box(s, i, &counter, &j);
    char name[64];
    snprintf(name, sizeof name, "%s.boxes", s->name);
    bench_save_array(b, name, j.boxes, FRAMES * s->count * sizeof *j.boxes);
    bench_check(b, palpa_create_broad_phase(b->context, &j.phase));
    for (size_t frame = 0; frame < FRAMES; frame++) {
        bench_check(b, next_frame(&j));
        snprintf(name, sizeof name, "%s.pairs%zu", s->name, frame);
        bench_save_array(b, name, j.found.pairs, j.found.count * sizeof *j.found.pairs);
    }
    bench_report_part(b, s->name, "pairs", (double)j.found.count);
    bench_report_part(b, s->name, "ms", bench_median_ms(b, next_frame, &j));
    bench_report_part(b, s->name, "bytes_per_box",
                      (double)palpa_context_memory(b->context) / (double)s->count);
    palpa_free_overlaps(&j.found);
    palpa_destroy_broad_phase(j.phase);
    free(j.boxes);
}

void run_benchmark(bench *b)
{
    static const scene scenes[] = {{"1k", MIXED, 1000, 2.25},
                                   {"100k", MIXED, 100000, 2.25},
                                   {"1m", MIXED, 1000000, 2.25},
                                   {"dense", MIXED, 100000, 0.8},
                                   {"six_orders", SIX_ORDERS, 100000, 4},
                                   {"rods", RODS, 100000, 2},
                                   {"flat", FLAT, 100000, 2},
                                   {"clusters", CLUSTERS, 100000, 2.25}};
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        measure(b, scenes + i);
}
