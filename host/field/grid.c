#include <math.h>

#include "field/field.h"

#define PADDING 0.05 /* of the longest side */

/* A finer grid's points could not be told apart in float32. */
#define LEAST_SPACING 0x1p-20 /* of its largest coordinate */
#define SMALLEST 1e-12

palpa_status pal_check_grid(palpa_context *context, const palpa_grid *grid, pal_grid *rounded)
{
    if (!grid)
        return PAL_REFUSE(context, "the grid is NULL");
    if (!(grid->spacing >= SMALLEST && grid->spacing <= PALPA_MAX_COORDINATE))
        return PAL_REFUSE(context, "the grid's spacing is %g, but must be from %g to %g",
                          grid->spacing, SMALLEST, PALPA_MAX_COORDINATE);
    *rounded = (pal_grid){.spacing = (float)grid->spacing};
    for (int axis = 0; axis < 3; axis++) {
        const size_t side = grid->shape[axis];
        if (side < 2 || side > PALPA_MAX_GRID_SIDE)
            return PAL_REFUSE(context,
                              "the grid has %zu points along %c, but must have from 2 to %d", side,
                              'x' + axis, PALPA_MAX_GRID_SIDE);
        const double first = grid->origin[axis], last = first + grid->spacing * (double)(side - 1);
        if (!(fabs(first) <= PALPA_MAX_COORDINATE && fabs(last) <= PALPA_MAX_COORDINATE))
            return PAL_REFUSE(context,
                              "the grid runs from %g to %g along %c, but must stay within %g "
                              "of the origin",
                              first, last, 'x' + axis, PALPA_MAX_COORDINATE);
        if (grid->spacing < LEAST_SPACING * fmax(fabs(first), fabs(last)))
            return PAL_REFUSE(context,
                              "a spacing of %g is too fine for float32 at %c = %g; move the mesh "
                              "nearer to the origin",
                              grid->spacing, 'x' + axis, first);
        rounded->shape[axis] = (uint)side;
        rounded->blocks[axis] = (uint)pal_blocks(side, PAL_BLOCK_SIDE);
        rounded->origin[axis] = (float)first;
    }
    return PALPA_OK;
}

palpa_status palpa_choose_grid(palpa_hierarchy *hierarchy, size_t resolution, palpa_grid *grid)
{
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    if (!grid)
        return PAL_REFUSE(hierarchy->context, "the place for the grid is NULL");
    const double *low = hierarchy->info.min, *high = hierarchy->info.max;
    const double longest = fmax(fmax(high[0] - low[0], high[1] - low[1]), high[2] - low[2]);
    if (resolution < 2 || resolution > PALPA_MAX_GRID_SIDE)
        return PAL_REFUSE(hierarchy->context, "the resolution is %zu, but must be from 2 to %d",
                          resolution, PALPA_MAX_GRID_SIDE);
    if (longest == 0)
        return PAL_REFUSE(hierarchy->context,
                          "the mesh is one point, and has no size to fit a grid to");
    grid->spacing = longest * (1 + 2 * PADDING) / (double)resolution;
    for (int axis = 0; axis < 3; axis++) {
        const double padded = high[axis] - low[axis] + 2 * PADDING * longest;
        const double side = fmax(ceil(padded / grid->spacing - 1e-9), 2);
        grid->shape[axis] = (size_t)side;
        grid->origin[axis] = (low[axis] + high[axis] - (side - 1) * grid->spacing) / 2;
    }
    return PALPA_OK;
}

palpa_status pal_check_dense(palpa_context *context, const pal_grid *grid, size_t bytes_each)
{
    const size_t points = pal_grid_points(grid);
    const uint64_t memory = palpa_context_device(context)->memory;
    const uint64_t largest = (uint64_t)fmin((double)pal_largest_buffer(context),
                                            (double)PAL_MOST_FIELD_POINTS * sizeof(float));
    if (points * sizeof(float) <= largest && points * bytes_each <= memory)
        return PALPA_OK;
    return PAL_FAIL(pal_error(context), PALPA_OUT_OF_MEMORY,
                    "a dense grid of %u x %u x %u needs %zu bytes, but the device has %llu, and at "
                    "most %llu in one buffer; keep only a band round the surface, or lower the "
                    "resolution",
                    grid->shape[0], grid->shape[1], grid->shape[2], points * bytes_each,
                    (unsigned long long)memory, (unsigned long long)largest);
}
