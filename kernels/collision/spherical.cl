/* The queries of a spherical hash. cells.h has what each element does. */
#include "common/launch.h"

#include "collision/cells.h"

#define KERNEL_OF_STEP(name, step)                                                                 \
    __kernel void name(range all, pal_bin_frame frame, __global uint *words,                       \
                       __global const float *points, __global uint *answers,                       \
                       __global pal_depth *depths, __global const uint *repeats,                   \
                       __global const uint *loops, __global const pal_stretch *stretches)          \
    {                                                                                              \
        const rim r = {(__global const float *)words, loops, stretches, frame.stretch_count};      \
        const point_query q = {open_bins(frame, words), points, answers, depths, repeats, r};      \
        FOR_EACH (i, all)                                                                          \
            step(&q, i);                                                                           \
    }

KERNEL_OF_STEP(bound_rim, bound_whole_rim)
KERNEL_OF_STEP(mark_points, mark_point)
KERNEL_OF_STEP(cross_cells, cross_cell)
KERNEL_OF_STEP(bound_depths, bound_depth)
KERNEL_OF_STEP(mark_balls, mark_ball)
KERNEL_OF_STEP(search_balls, search_ball)
