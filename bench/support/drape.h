/* A square of cloth that has fallen over a ball, and still swings a little. */
#ifndef BENCH_DRAPE_H
#define BENCH_DRAPE_H

#include "bench.h"

/* 2 m wide, in 20,000 triangles with all diagonals one way. The ball is not in the mesh. *end gets
 * the vertices of 1/30 s later, from malloc. All are float32 values, the same on every machine. */
palpa_mesh bench_drape(double **end);

#endif
