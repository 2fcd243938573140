/* What the benchmarks of a robot among obstacles share. */
#ifndef BENCH_ROBOTS_H
#define BENCH_ROBOTS_H

#include "support/bench.h"

/* The URDF file that was given, or else the generated arm. */
palpa_robot *bench_open_robot(const bench *b);

/* The mesh of --end, fitted round a robot; or else a generated room. */
palpa_mesh bench_room(const bench *b, bool is_crowded);

/* Within the limits, for joints of one number each. */
void bench_draw_coordinates(const palpa_robot_info *info, uint64_t *counter, double *q);

/* With --save, as bench/peers/robot.h reads it. */
void bench_save_robot(const bench *b, const palpa_robot_info *info);

#endif
