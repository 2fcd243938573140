/* Filling a spherical hash, and linking its cells. bin_steps.h has what each element does. */
#include "common/launch.h"

#include "collision/bin_steps.h"

/* One element for each particle. */
__kernel void gather_particles(range all, __global const uint *particles,
                               __global const float *vertices, __global float *places)
{
    FOR_EACH (i, all)
        vstore3(vload3(particles[i], vertices), i, places);
}

#define KERNEL_OF_STEP(name, step)                                                                 \
    __kernel void name(range all, pal_bin_frame frame, __global uint *words)                       \
    {                                                                                              \
        const bins b = open_bins(frame, words);                                                    \
        FOR_EACH (i, all)                                                                          \
            step(&b, i);                                                                           \
    }

KERNEL_OF_STEP(empty_bins, empty_bin)
KERNEL_OF_STEP(home_vertices, home_vertex)
KERNEL_OF_STEP(file_triangles, file_triangle)
KERNEL_OF_STEP(bound_bins, bound_bin)
KERNEL_OF_STEP(calm_bins, calm_bin)
KERNEL_OF_STEP(choose_bins, choose_bin)
KERNEL_OF_STEP(link_bins, link_bin)
