/* A square of cloth that has fallen over a ball, and still swings a little. */
#ifndef BENCH_DRAPE_H
#define BENCH_DRAPE_H

#include "bench.h"

#define BENCH_MOST_DRAPE_CELLS 128

/* So many cells of 2 cm each way, row by row, with all diagonals one way. The ball is not in the
 * mesh. *end gets the vertices of 1/30 s later, from malloc. All are float32 values, the same on
 * every machine. */
palpa_mesh bench_drape(uint32_t cells, double **end);

#endif
