/* The jobs that the tuner times, and that the tests run under every tuning and on every device.
 * Between them they launch every kernel. A folder's are in host/tune/FOLDER_workloads.c, and each
 * has a line here and in registry.c. */
#ifndef PAL_TUNE_WORKLOAD_H
#define PAL_TUNE_WORKLOAD_H

#include "palpa/hierarchy.h"
#include "runtime/kernel.h"

typedef enum pal_job_size {
    PAL_TINY, /* tens to hundreds of elements, for an interpreter; no multiple of 16 */
    PAL_FULL  /* as users' jobs are, and about 0.1 s in all on two cores, set-up included */
} pal_job_size;

typedef struct pal_workload {
    const char *name;
    /* Makes its input, which is the same on every machine, runs the job, mixes all of its output
     * into *hash and frees everything. Launches the same kernels at both sizes. Only the kernels
     * are timed. */
    palpa_status (*run)(palpa_context *context, pal_job_size size, uint64_t *hash);
} pal_workload;

extern const pal_workload pal_probe_workload;
extern const pal_workload pal_parallel_workload;
extern const pal_workload pal_collision_workload;
extern const pal_workload pal_inside_workload;
extern const pal_workload pal_spherical_workload;
extern const pal_workload pal_collider_workload, pal_levels_workload;
extern const pal_workload pal_separation_workload;
extern const pal_workload pal_hausdorff_workload, pal_depth_workload;
extern const pal_workload pal_overlap_workload;
extern const pal_workload pal_robot_sweep_workload;
extern const pal_workload pal_adaptive_workload;
extern const pal_workload pal_brick_workload;
extern const pal_workload pal_sampling_workload;
extern const pal_workload pal_marching_workload;
extern const pal_workload pal_dynamics_workload, pal_implicit_workload;
extern const pal_workload pal_touch_workload, pal_layered_workload;
extern const pal_workload pal_tet_field_workload;
extern const pal_workload pal_acceleration_workload;
extern const pal_workload pal_display_workload;
extern const pal_workload pal_render_workload;
extern const pal_workload pal_baker_workload;

/* Both lists end with NULL, and so does each table. */
extern const pal_workload *const pal_workloads[];
extern const pal_kernel *const *const pal_kernel_tables[];

/* The rows of all the tables, by one index; NULL past the last. */
const pal_kernel *pal_kernel_at(size_t index);

/* From 0 to 1. Every number here is exact, whatever the rounding mode. */
float pal_scattered(size_t i);

/* A rippled square, with `side` vertices a unit apart along each edge, and one more at the origin
 * that no triangle uses. An array is NULL if there was no memory for it. */
typedef struct pal_sheet {
    size_t vertex_count, triangle_count;
    float *vertices;
    uint32_t *triangles;
} pal_sheet;

pal_sheet pal_make_sheet(uint32_t side);
void pal_free_sheet(pal_sheet *sheet);

palpa_status pal_make_sphere(palpa_context *context, double radius, uint32_t cells,
                             palpa_hierarchy **tree);

/* Mixes bytes, on the host or at the start of a buffer, into a hash. */
void pal_hash_bytes(uint64_t *hash, const void *bytes, size_t size);
palpa_status pal_hash_buffer(palpa_context *context, uint64_t *hash, pal_buffer buffer,
                             size_t size);

#endif
