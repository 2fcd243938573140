/* What every benchmark shares. One defines run_benchmark(), and gets its main() from here:
 *
 *     bench_NAME [MESH] [--subdivide K] [--large] [--save FILE] [--device DEVICE]
 *
 * It prints one JSON object. Any failure here prints its cause and ends the program. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <jansson.h>

#include "palpa/palpa.h"
#include "palpa/shapes.h"

typedef struct bench {
    const char *mesh_file; /* NULL if none was given */
    char *end_file;        /* the mesh's next frame, or NULL */
    int subdivisions;
    int large;            /* whether to run the slow sizes, in a benchmark that has some */
    char *save_file;      /* where bench_mesh() leaves a copy, so that a peer gets the same mesh */
    double step;          /* s, of a trial's world; 0 for one step a frame */
    double seconds;       /* of each part of a benchmark in real time */
    char *reference_file; /* where a trial keeps its converged run, or NULL */
    int integrator;       /* a palpa_integrator, for the trials and bench_scaling */
    char *scene;          /* in a benchmark that has several, or NULL */
    double play;          /* percent, in the passages of bench_plan */
    int only_slides;      /* whether bench_plan leaves out its queries without sliding */
    palpa_context *context;
    json_t *result;
} bench;

void run_benchmark(bench *b);

__attribute__((format(printf, 1, 2))) _Noreturn void bench_fail(const char *format, ...);

/* For calls that leave their message in the context. */
void bench_check(const bench *b, palpa_status status);

/* Zeroed, and never NULL. */
void *bench_allocate(size_t count, size_t size);

palpa_mesh bench_shape(const palpa_shape_def *shape);

/* The mesh that was given, or else the shape; a surface is then subdivided as was asked. If the
 * shape is a solid, the mesh must be one too. Reports its counts. */
palpa_mesh bench_mesh(bench *b, const palpa_shape_def *otherwise);

/* For a mesh from elsewhere: reports its counts, and saves it as bench_mesh() does. */
void bench_use_mesh(bench *b, const palpa_mesh *mesh);

/* Splits each triangle in four at the middles of its edges. */
void bench_subdivide(palpa_mesh *mesh);

/* The mesh of --end, or else the shape. */
palpa_mesh bench_second_mesh(const bench *b, const palpa_shape_def *otherwise);

/* With --save FILE, writes FILE.NAME.ply. */
void bench_save_mesh(const bench *b, const char *name, const palpa_mesh *mesh);

/* Of its vertices and triangles. */
palpa_mesh bench_copy(const palpa_mesh *mesh);

typedef struct bench_ball {
    double center[3], diameter;
} bench_ball;

/* Round the mesh's box. */
bench_ball bench_ball_round(const palpa_mesh *mesh);

/* Scales and moves the mesh until that ball is this one, and turns it about the centre. */
void bench_fit_mesh(palpa_mesh *mesh, bench_ball into, palpa_pose turn);

/* A copy in which each triangle has shrunk a little, so that every edge is open. */
palpa_mesh bench_crack(const palpa_mesh *mesh);

void bench_write_file(const char *path, const void *bytes, size_t size);

/* With --save FILE, writes FILE.EXTENSION, so that a peer gets the same numbers. */
void bench_save_array(const bench *b, const char *extension, const void *bytes, size_t size);

/* The next of a sequence that is the same on every machine: any bits, or between 0 and 1. */
uint64_t bench_next_bits(uint64_t *counter);
double bench_uniform(uint64_t *counter);

/* Of the mesh's box. */
double bench_diagonal(const palpa_hierarchy *tree);

/* In no order: on random triangles, with Gaussian noise of that deviation. */
void bench_scatter_points(const palpa_mesh *mesh, double deviation, float *points, size_t count);

double bench_now_ms(void);

/* Reorders the values. */
double bench_median(double *values, size_t count);

/* By the rule that times the peers: warms up for 0.2 s, then takes the median of a second's worth
 * of runs, and at least 3. Each run includes a wait for the device. */
double bench_median_ms(bench *b, palpa_status (*work)(void *user), void *user);

void bench_report(bench *b, const char *key, double value);
/* Under the key PART_MEASURE. */
void bench_report_part(bench *b, const char *part, const char *measure, double value);
void bench_report_hash(bench *b, const char *key, uint64_t hash);

#endif
