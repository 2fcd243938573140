/* The rows of the kernels that work on elements. */
#ifndef PAL_DYNAMICS_ELEMENTS_KERNELS_H
#define PAL_DYNAMICS_ELEMENTS_KERNELS_H

#include "runtime/kernel.h"

extern const pal_kernel pal_press_clusters, pal_bound_clusters, pal_bound_vertices,
    pal_find_element_blocks, pal_sum_blocks, pal_measure_stresses;

extern const pal_kernel *const pal_element_kernels[];

#endif
