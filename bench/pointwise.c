/* The pointwise depth of the mesh of --end, scaled to 0.6 of the first mesh's diagonal, as it goes
 * through that one and turns. */
#include <math.h>

#include "support/bench.h"
#include "support/search.h"

enum {
    FRAMES = 120
};

typedef struct job {
    palpa_hierarchy *trees[2];
    palpa_array vertices; /* of the first */
    palpa_pointwise *pointwise;
    palpa_pointwise_def def;
    palpa_pose path[FRAMES];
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
            status = palpa_refit_hierarchy(j->trees[0], j->vertices);
        if (status == PALPA_OK)
            status =
                palpa_find_pointwise_depth(j->pointwise, NULL, &j->path[frame], &j->def, &found);
        j->depth_sum += found.depth;
        j->region_sum += (double)found.region_count;
    }
    return status;
}

/* Along x, from a third of the diagonal before the centre to as far past it. */
static void make_path(job *j, bench_ball ball)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        const double share = (double)frame / (FRAMES - 1);
        palpa_pose *pose = &j->path[frame];
        *pose = palpa_pose_turned((double[]){1, 2, 3}, share);
        for (int k = 0; k < 3; k++)
            pose->position[k] = ball.center[k];
        pose->position[0] += (2 * share - 1) * ball.diameter / 3;
    }
}

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 60;
    palpa_mesh mesh = bench_mesh(b, &shape), second = bench_second_mesh(b, &shape);
    const bench_ball ball = bench_ball_round(&mesh);
    bench_fit_mesh(&second, (bench_ball){.diameter = 0.6 * ball.diameter}, palpa_pose_at(0, 0, 0));
    job j = {.trees = {bench_hierarchy(b, &mesh), bench_hierarchy(b, &second)},
             .vertices = palpa_doubles(mesh.vertices, mesh.vertex_count),
             .def = palpa_default_pointwise_def()};
    make_path(&j, ball);
    bench_save_mesh(b, "second", &second);
    bench_save_array(b, "path", j.path, sizeof j.path);
    bench_check(b, palpa_create_pointwise(j.trees[0], j.trees[1], &j.pointwise));

    bench_report(b, "cold_ms", bench_median_ms(b, follow_path, &j) / FRAMES);
    bench_report(b, "cold_mean_depth", j.depth_sum / FRAMES);
    j.def.track = true;
    bench_report(b, "tracked_ms", bench_median_ms(b, follow_path, &j) / FRAMES);
    bench_report(b, "mean_depth", j.depth_sum / FRAMES);
    bench_report(b, "mean_regions", j.region_sum / FRAMES);
    j.deforms = true;
    bench_report(b, "deforming_ms", bench_median_ms(b, follow_path, &j) / FRAMES);

    palpa_destroy_pointwise(j.pointwise);
    palpa_destroy_hierarchy(j.trees[0]);
    palpa_destroy_hierarchy(j.trees[1]);
    palpa_free_mesh(&mesh);
    palpa_free_mesh(&second);
}
