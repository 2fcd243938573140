/* Getting values out of a field. */
#include "collision/tree.h"
#include "field/adaptive.h"
#include "field/sampling_layout.h"
#include "runtime/spacing.h"

INLINED sample sample_adaptive(__global const pal_sampling *field, __global const uint *table,
                               __global const float *values, uint3 at, float3 within)
{
    return sum_levels(field->grid, field->levels, (__global const pal_patch_entry *)table,
                      (__global const uint *)values, at, within);
}

/* The grid's last points are the far corners of its last cells. */
INLINED float read_adaptive(__global const pal_sampling *field, __global const uint *table,
                            __global const float *values, uint3 point)
{
    const uint3 at = min(point, vload3(0, field->grid.shape) - 2);
    return sample_adaptive(field, table, values, at, convert_float3(point - at)).value;
}

/* One element is a run of up to PAL_BRICK points along z, in the rows from `first_row` on. */
__kernel void read_field(range all, __global const pal_sampling *field, uint first_row,
                         __global const uint *table, __global const float *values,
                         __global const uint *triangles, __global float *to_values,
                         pal_spacing value_at, __global uint *to_triangles, pal_spacing triangle_at)
{
    FOR_EACH (run, all) {
        const pal_grid grid = field->grid;
        const uint length = grid.shape[2], runs = (length + PAL_BRICK - 1) / PAL_BRICK;
        const uint row = first_row + run / runs, k = run % runs * PAL_BRICK;
        const uint i = row / grid.shape[1], j = row % grid.shape[1];
        const uint first = place_in_field(grid, table, i, j, k);
        for (uint n = 0; n < min((uint)PAL_BRICK, length - k); n++) {
            const uint place = first < PAL_ALL_INSIDE ? first + n : first;
            const uint item = run / runs * length + k + n;
            if (value_at.stride)
                to_values[place_of(value_at, item)] =
                    field->levels.quantum > 0.0f
                        ? read_adaptive(field, table, values, (uint3)(i, j, k + n))
                        : value_at_place(grid, values, place);
            if (triangle_at.stride)
                to_triangles[place_of(triangle_at, item)] =
                    place < PAL_ALL_INSIDE ? triangles[place] : NO_TRIANGLE;
        }
    }
}

/* No distance changes faster than its point moves, so each corner gives a bound. The sign is the
 * nearest corner's, which matters only across a hole. */
INLINED float bound_from_corners(cell c, float spacing, float rounding)
{
    float bound = 0.0f, nearest = INFINITY, sign = 1.0f;
#pragma unroll
    for (uint n = 0; n < 8; n++) {
        const float away = length3(sub3(c.within, make3(n / 4, n / 2 % 2, n % 2)));
        bound = greater(bound, magnitude(c.corners[n]) - away * spacing - rounding);
        sign = away < nearest ? pick(c.corners[n] < 0.0f, -1.0f, 1.0f) : sign;
        nearest = lesser(nearest, away);
    }
    return sign * bound;
}

/* For a point p whose nearest in the grid's box is `edge`, where `s` is a sample with a bound. */
INLINED sample sample_beyond(__global const pal_sampling *field, vec3 p, vec3 edge, sample s)
{
    const vec3 low = spread_point(field->min), high = spread_point(field->max);
    const vec3 outward = flush3(sub3(p, nearest_in_box(p, low, high)), 0x1p-50f);
    const float past = length3(flush3(sub3(p, edge), 0x1p-50f));
    const float there = field->exact ? magnitude(s.value) : 0.0f;
    /* A mesh that is within the grid lies behind the plane through `edge`. */
    const float bound = field->leaves_grid ? greater(there - past * (1.0f + 0x1p-20f), 0.0f)
                                           : length3(make3(flush(there, 0x1p-50f), past, 0.0f));
    if (largest3(outward) == 0.0f) {
        const sample within = {pick(s.value < 0.0f, -bound, bound), s.gradient};
        return within;
    }
    const sample outside = {greater(bound, length3(outward)) * (1.0f - 0x1p-20f),
                            direction3(outward)};
    return outside;
}

static inline bool reaches_band(cell c, float band)
{
    float largest = 0.0f;
#pragma unroll
    for (uint n = 0; n < 8; n++)
        largest = greater(largest, magnitude(c.corners[n]));
    return band > 0.0f && largest >= band;
}

/* These two are for a point of the grid's box, and give a bound if `past` has a flag. */
INLINED sample sample_cell(pal_grid grid, __global const uint *table, __global const float *values,
                           vec3 p, float rounding, uint *past)
{
    const cell c = cell_at(grid, table, values, p);
    *past |= reaches_band(c, grid.band) ? PAL_PAST_BAND : 0;
    sample s = interpolate(c, grid.spacing);
    if (*past)
        s.value = bound_from_corners(c, grid.spacing, rounding);
    return s;
}

INLINED sample sample_patches(__global const pal_sampling *field, __global const uint *table,
                              __global const float *values, vec3 p, uint past)
{
    const pal_grid grid = field->grid;
    const uint3 at =
        (uint3)(cell_along(grid, 0, p.x), cell_along(grid, 1, p.y), cell_along(grid, 2, p.z));
    const vec3 within = place_in_cell(grid, at.x, at.y, at.z, p);
    sample s = sample_adaptive(field, table, values, at, (float3)(within.x, within.y, within.z));
    if (past)
        s.value -= clamp(s.value, -field->levels.error, field->levels.error);
    return s;
}

/* One element is one point. */
__kernel void sample_field(range all, __global const float *points, pal_spacing point_at,
                           __global float *to_values, pal_spacing value_at,
                           __global float *gradients, pal_spacing gradient_at, __global uint *flags,
                           pal_spacing flag_at, __global const pal_sampling *field,
                           __global const uint *table, __global const float *values)
{
    if (all.count == 0)
        return;
    const pal_grid grid = field->grid;
    const vec3 low = grid_point(grid, 0, 0, 0);
    const vec3 high = grid_point(grid, grid.shape[0] - 1, grid.shape[1] - 1, grid.shape[2] - 1);
    const float rounding = 0x1p-20f * greater(largest3(low), largest3(high));
    FOR_EACH (i, all) {
        const vec3 p = flush3(spread_point(points + place_of(point_at, i)), LEAST);
        const vec3 edge = nearest_in_box(p, low, high);
        uint past = largest3(sub3(p, edge)) > 0.0f ? PAL_PAST_GRID : 0;
        sample s;
        if (field->levels.quantum > 0.0f)
            s = sample_patches(field, table, values, edge, past);
        else
            s = sample_cell(grid, table, values, edge, rounding, &past);
        if (past & PAL_PAST_GRID)
            s = sample_beyond(field, p, edge, s);

        const vec3 gradient = flush3(s.gradient, 0x1p-40f);
        if (value_at.stride)
            to_values[place_of(value_at, i)] = flush(s.value, LEAST);
        if (gradient_at.stride)
            vstore3((float3)(gradient.x, gradient.y, gradient.z), 0,
                    gradients + place_of(gradient_at, i));
        if (flag_at.stride)
            flags[place_of(flag_at, i)] = past;
    }
}
