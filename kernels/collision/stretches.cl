/* Measuring the rim for crossings.cl. */
#include "collision/stretch.h"
#include "common/launch.h"

/* One element for each stretch. */
__kernel void fit_stretches(range all, float unit, __global const float *vertices,
                            __global const uint *loops, __global pal_stretch *stretches)
{
    FOR_EACH (i, all)
        fit_stretch(stretches + i, unit, vertices, loops);
}
