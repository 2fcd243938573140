#ifndef PAL_IO_GRID_CHECK_H
#define PAL_IO_GRID_CHECK_H

#include <math.h>

#include "palpa/field.h"
#include "runtime/error.h"

/* Looser than for a field, since nothing here is rounded to float32. `subject` starts a message. */
static inline palpa_status pal_check_host_grid(const char *subject, const palpa_grid *grid,
                                               const float *values, palpa_error *error)
{
    if (!grid || !values)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%s: grid or values is NULL", subject);
    for (int axis = 0; axis < 3; axis++) {
        if (grid->shape[axis] < 1 || grid->shape[axis] > PALPA_MAX_GRID_SIDE)
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                            "%s: the grid has %zu points along %c, but must have from 1 to %d",
                            subject, grid->shape[axis], 'x' + axis, PALPA_MAX_GRID_SIDE);
        const double end = grid->origin[axis] + grid->spacing * (double)grid->shape[axis];
        if (!(grid->spacing > 0) || !isfinite(end))
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                            "%s: the grid needs a finite origin, and a finite spacing above 0",
                            subject);
    }
    return PALPA_OK;
}

#endif
