/* The pointwise depth of one mesh in another, along a passage. */
#include "support/passage.h"

enum {
    FRAMES = BENCH_PASSAGE_FRAMES
};

typedef struct job {
    bench_passage passage;
    palpa_array vertices; /* of the first */
    palpa_pointwise *pointwise;
    palpa_pointwise_def def;
    bool deforms;
    double depth_sum, region_sum;
} job;

static palpa_status follow_path(void *user)
{
    job *j = user;
    palpa_status status = PALPA_OK;
    j->depth_sum = j->region_sum = 0;
    for (int frame = 0; frame < FRAMES && status == PALPA_OK; frame++) {
        palpa_pointwise_depth found = {0};
        if (j->deforms)
            status = palpa_refit_hierarchy(j->passage.trees[0], j->vertices);
        if (status == PALPA_OK)
            status = palpa_find_pointwise_depth(j->pointwise, NULL, &j->passage.path[frame],
                                                &j->def, &found);
        j->depth_sum += found.depth;
        j->region_sum += (double)found.region_count;
    }
    return status;
}

void run_benchmark(bench *b)
{
    job j = {.passage = bench_start_passage(b), .def = palpa_default_pointwise_def()};
    j.vertices = palpa_doubles(j.passage.meshes[0].vertices, j.passage.meshes[0].vertex_count);
    bench_check(b, palpa_create_pointwise(j.passage.trees[0], j.passage.trees[1], &j.pointwise));

    bench_report(b, "cold_ms", bench_median_ms(b, follow_path, &j) / FRAMES);
    bench_report(b, "cold_mean_depth", j.depth_sum / FRAMES);
    j.def.track = true;
    bench_report(b, "tracked_ms", bench_median_ms(b, follow_path, &j) / FRAMES);
    bench_report(b, "mean_depth", j.depth_sum / FRAMES);
    bench_report(b, "mean_regions", j.region_sum / FRAMES);
    j.deforms = true;
    bench_report(b, "deforming_ms", bench_median_ms(b, follow_path, &j) / FRAMES);

    palpa_destroy_pointwise(j.pointwise);
    bench_end_passage(&j.passage);
}
