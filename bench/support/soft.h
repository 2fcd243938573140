/* What the benchmarks of soft bodies share. */
#ifndef BENCH_SOFT_H
#define BENCH_SOFT_H

#include "support/bench.h"

/* Scales the mesh so that the longest side of its box is `size`. Returns its new measures. */
palpa_mesh_measures bench_resize(palpa_mesh *mesh, double size);

/* The highest vertex above the middle of the box, so that a probe does not glance off. */
const double *bench_summit(const palpa_mesh *mesh, const palpa_mesh_measures *box);

palpa_world *bench_world(bench *b, palpa_integrator integrator);
palpa_world *bench_weightless_world(bench *b);

/* 5 kPa, and Poisson's ratio 0.45. Borrows the mesh. */
palpa_soft_body_def bench_tissue(const palpa_mesh *mesh);

/* A weightless world with the mesh as such tissue, pinned in the lowest tenth of its box. */
palpa_world *bench_pinned_organ(bench *b, const palpa_mesh *mesh, const palpa_mesh_measures *box,
                                palpa_contact_method method);

palpa_body *bench_rigid_body(bench *b, palpa_world *world, const palpa_mesh *mesh,
                             palpa_body_type type, palpa_pose pose);

palpa_world_stats bench_stats(bench *b, const palpa_world *world);
void bench_report_world_hash(bench *b, palpa_world *world);

/* What its steps have done, where their time went, and its hash. */
void bench_report_stages(bench *b, palpa_world *world);

#endif
