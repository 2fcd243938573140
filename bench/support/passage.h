/* The mesh of --end, scaled to 0.6 of the first mesh's diagonal, as it goes through that one along
 * x and turns by a radian. With --save, a peer gets both meshes and the path. */
#ifndef BENCH_PASSAGE_H
#define BENCH_PASSAGE_H

#include "support/bench.h"

enum {
    BENCH_PASSAGE_FRAMES = 120
};

typedef struct bench_passage {
    palpa_mesh meshes[2];
    palpa_hierarchy *trees[2];
    palpa_pose path[BENCH_PASSAGE_FRAMES];
} bench_passage;

bench_passage bench_start_passage(bench *b);
void bench_end_passage(bench_passage *passage);

#endif
