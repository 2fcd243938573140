/* A mesh that is tested against itself between two frames. */
#ifndef BENCH_FRAMES_H
#define BENCH_FRAMES_H

#include "search.h"

/* Of a mesh and its next frame, which it owns. */
typedef struct bench_frames {
    palpa_mesh mesh;
    double *end;
    float *rounded[2];
    palpa_object object;
    bench_search search;
} bench_frames;

/* Fails unless the arguments name two frames, or none. */
void bench_check_frames(const bench *b);

/* The vertices of --end, from malloc. */
double *bench_read_end(const bench *b, const palpa_mesh *start);

/* With --save, for the peers. */
void bench_save_frames(const bench *b, const bench_frames *s);

/* From `mesh` and `end`, fills in the rest, for a search in float32. */
void bench_open_frames(bench *b, bench_frames *s);
void bench_close_frames(bench_frames *s);

/* Later searches get the frames as they are. */
void bench_use_float64(bench_frames *s);

#endif
