/* Translational and generalized depth along a passage, tracked and cold. */
#include <math.h>

#include "support/passage.h"

enum {
    STEPS = 2 * BENCH_PASSAGE_FRAMES - 2
};

typedef struct job {
    bench_passage passage;
    palpa_depth_finder *finder;
    palpa_depth_kind kind;
    bool is_cold;
    double depths[BENCH_PASSAGE_FRAMES], times[BENCH_PASSAGE_FRAMES];
} job;

/* There and back, so that every frame follows on from another. */
static palpa_status follow_path(void *user)
{
    job *j = user;
    palpa_status status = PALPA_OK;
    for (int i = 0; i < STEPS && status == PALPA_OK; i++) {
        const int frame = i < BENCH_PASSAGE_FRAMES ? i : STEPS - i;
        const double began = bench_now_ms();
        palpa_depth found = {0};
        if (j->is_cold)
            palpa_reset_depth_finder(j->finder);
        status = palpa_find_depth(j->finder, NULL, &j->passage.path[frame], j->kind, &found);
        j->depths[frame] = found.depth;
        j->times[frame] = fmin(j->times[frame], bench_now_ms() - began);
    }
    return status;
}

/* The slowest frame's time is its best of all the runs, which leaves out the machine's noise. */
static void time_path(bench *b, job *j, const char *name)
{
    for (int frame = 0; frame < BENCH_PASSAGE_FRAMES; frame++)
        j->times[frame] = INFINITY;
    bench_report_part(b, name, "ms", bench_median_ms(b, follow_path, j) / STEPS);
    double sum = 0, slowest = 0;
    for (int frame = 0; frame < BENCH_PASSAGE_FRAMES; frame++) {
        sum += j->depths[frame];
        slowest = fmax(slowest, j->times[frame]);
    }
    bench_report_part(b, name, "slowest_ms", slowest);
    bench_report_part(b, name, "mean_depth", sum / BENCH_PASSAGE_FRAMES);
}

void run_benchmark(bench *b)
{
    static const char *const names[2][2] = {{"tracked", "cold"},
                                            {"generalized", "generalized_cold"}};
    job j = {.passage = bench_start_passage(b)};
    bench_check(b, palpa_create_depth_finder(j.passage.trees[0], j.passage.trees[1], &j.finder));
    for (int i = 0; i < 4; i++) {
        j.kind = (palpa_depth_kind)(i / 2);
        j.is_cold = i % 2;
        time_path(b, &j, names[i / 2][i % 2]);
    }
    palpa_destroy_depth_finder(j.finder);
    bench_end_passage(&j.passage);
}
