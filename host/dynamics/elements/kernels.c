#include "dynamics/elements/kernels.h"

#include "dynamics/layout.h"

extern const pal_text pal_clusters_program[], pal_stiffness_program[], pal_blocks_program[],
    pal_stress_program[];

#define ROW(name, program, arguments, flags)                                                       \
    const pal_kernel pal_##name = {#name, pal_##program##_program, arguments, flags,               \
                                   sizeof(cluster)}

#define OVER_CLUSTERS (PAL_TUNE_GROUP | PAL_TUNE_LANES | PAL_COUNTS_GROUPS)

ROW(press_clusters, clusters, "bbbbbbbbu", OVER_CLUSTERS);
ROW(bound_clusters, stiffness, "bbbbbbbuubu", OVER_CLUSTERS);
ROW(bound_vertices, stiffness, "bbbbbuubu", PAL_IN_LANES);
ROW(find_element_blocks, blocks, "bbbbbb", OVER_CLUSTERS);
ROW(sum_blocks, blocks, "bbbbbbbbbb", PAL_IN_LANES);
ROW(measure_stresses, stress, "sbbbb", PAL_SCALAR);

const pal_kernel *const pal_element_kernels[] = {&pal_press_clusters,
                                                 &pal_bound_clusters,
                                                 &pal_bound_vertices,
                                                 &pal_find_element_blocks,
                                                 &pal_sum_blocks,
                                                 &pal_measure_stresses,
                                                 NULL};
