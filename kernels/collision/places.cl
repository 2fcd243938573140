/* The step of crowds.cl that works in lanes. */
#include "collision/curve.h"

/* One element for each slot: turns its cell into a key, which is its run's number followed by its
 * place on that run's curve. */
__kernel IN_LANES void place_cells(range all, uint levels, __global const uint *runs,
                                   __global uint *keys)
{
    FOR_EACH (i, all)
        *(__global whole *)(keys + i) = *(__global const whole *)(runs + i) << (3 * levels) |
                                        place_on_curve(*(__global whole *)(keys + i), levels);
}
