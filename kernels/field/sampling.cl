/* Getting values out of a field. */
#include "collision/tree.h"
#include "field/sampling_layout.h"
#include "runtime/spacing.h"

#define LEAST 0x1p-100f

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
        const uint first = place_in_field(grid, table, row / grid.shape[1], row % grid.shape[1], k);
        for (uint n = 0; n < min((uint)PAL_BRICK, length - k); n++) {
            const uint place = first < PAL_ALL_INSIDE ? first + n : first;
            const uint item = run / runs * length + k + n;
            if (value_at.stride)
                to_values[place_of(value_at, item)] = value_at_place(grid, values, place);
            if (triangle_at.stride)
                to_triangles[place_of(triangle_at, item)] =
                    place < PAL_ALL_INSIDE ? triangles[place] : NO_TRIANGLE;
        }
    }
}

/* The values at a cell's corners, with bit 2 of their numbers for x, and a place within it. */
typedef struct cell {
    float corners[8];
    vec3 within; /* from 0 to 1 */
} cell;

static inline vec3 grid_point(pal_grid grid, uint i, uint j, uint k)
{
    return make3(grid_coordinate(grid, 0, i), grid_coordinate(grid, 1, j),
                 grid_coordinate(grid, 2, k));
}

static inline uint cell_along(pal_grid grid, int axis, float p)
{
    return min((uint)divide(p - grid.origin[axis], grid.spacing), grid.shape[axis] - 2);
}

/* For a point of the grid's box. */
INLINED cell cell_at(pal_grid grid, __global const uint *table, __global const float *values,
                     vec3 p)
{
    const uint i = cell_along(grid, 0, p.x), j = cell_along(grid, 1, p.y),
               k = cell_along(grid, 2, p.z);
    cell c;
#pragma unroll
    for (uint n = 0; n < 8; n++)
        c.corners[n] = value_at_place(
            grid, values, place_in_field(grid, table, i + n / 4, j + n / 2 % 2, k + n % 2));
    const vec3 low = grid_point(grid, i, j, k), offset = sub3(p, low);
    const vec3 size = sub3(grid_point(grid, i + 1, j + 1, k + 1), low);
    c.within =
        flush3(make3(divide(offset.x, size.x), divide(offset.y, size.y), divide(offset.z, size.z)),
               0x1p-30f);
    return c;
}

/* Exact at both ends. */
static inline float blend(float a, float b, float t)
{
    return flush(a * (1.0f - t), LEAST) + flush(b * t, LEAST);
}

static inline float blend_square(float a, float b, float c, float d, float s, float t)
{
    return blend(blend(a, b, t), blend(c, d, t), s);
}

typedef struct sample {
    float value;
    vec3 gradient;
} sample;

INLINED sample interpolate(cell c, float spacing)
{
    const float *v = c.corners;
    const vec3 t = c.within;
    const float low = blend_square(v[0], v[1], v[2], v[3], t.y, t.z);
    const float high = blend_square(v[4], v[5], v[6], v[7], t.y, t.z);
    const vec3 rise = make3(
        high - low, blend_square(v[2] - v[0], v[3] - v[1], v[6] - v[4], v[7] - v[5], t.x, t.z),
        blend_square(v[1] - v[0], v[3] - v[2], v[5] - v[4], v[7] - v[6], t.x, t.y));
    const sample s = {blend(low, high, t.x), scale3(rise, divide(1.0f, spacing))};
    return s;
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

static inline vec3 nearest_in_box(vec3 p, vec3 low, vec3 high)
{
    return lesser3(greater3(p, low), high);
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
        const cell c = cell_at(grid, table, values, edge);
        const uint past = (reaches_band(c, grid.band) ? PAL_PAST_BAND : 0) |
                          (largest3(sub3(p, edge)) > 0.0f ? PAL_PAST_GRID : 0);
        sample s = interpolate(c, grid.spacing);
        if (past)
            s.value = bound_from_corners(c, grid.spacing, rounding);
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
