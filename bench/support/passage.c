#include "support/passage.h"

#include "support/search.h"

bench_passage bench_start_passage(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 60;
    bench_passage p = {.meshes = {bench_mesh(b, &shape), bench_second_mesh(b, &shape)}};
    const bench_ball ball = bench_ball_round(p.meshes);
    bench_fit_mesh(p.meshes + 1, (bench_ball){.diameter = 0.6 * ball.diameter},
                   palpa_pose_at(0, 0, 0));
    for (int i = 0; i < 2; i++)
        p.trees[i] = bench_hierarchy(b, p.meshes + i);
    /* From a third of the diagonal before the centre, to as far past it. */
    for (int frame = 0; frame < BENCH_PASSAGE_FRAMES; frame++) {
        const double share = (double)frame / (BENCH_PASSAGE_FRAMES - 1);
        p.path[frame] = palpa_pose_turned((double[]){1, 2, 3}, share);
        for (int k = 0; k < 3; k++)
            p.path[frame].position[k] = ball.center[k];
        p.path[frame].position[0] += (2 * share - 1) * ball.diameter / 3;
    }
    bench_save_mesh(b, "second", p.meshes + 1);
    bench_save_array(b, "path", p.path, sizeof p.path);
    return p;
}

void bench_end_passage(bench_passage *passage)
{
    for (int i = 0; i < 2; i++) {
        palpa_destroy_hierarchy(passage->trees[i]);
        palpa_free_mesh(passage->meshes + i);
    }
}
