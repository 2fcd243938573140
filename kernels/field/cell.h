/* Interpolating a field within one cell of its grid. For LANES of 1. */
#ifndef PAL_FIELD_CELL_H
#define PAL_FIELD_CELL_H

#include "common/points.h"
#include "field/grid_layout.h"

#define LEAST 0x1p-100f

static inline vec3 nearest_in_box(vec3 p, vec3 low, vec3 high)
{
    return lesser3(greater3(p, low), high);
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

/* Where a point is within that cell. */
INLINED vec3 place_in_cell(pal_grid grid, uint i, uint j, uint k, vec3 p)
{
    const vec3 low = grid_point(grid, i, j, k), offset = sub3(p, low);
    const vec3 size = sub3(grid_point(grid, i + 1, j + 1, k + 1), low);
    return flush3(
        make3(divide(offset.x, size.x), divide(offset.y, size.y), divide(offset.z, size.z)),
        0x1p-30f);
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
    c.within = place_in_cell(grid, i, j, k, p);
    return c;
}

/* Exact at both ends. */
static inline float between(float a, float b, float t)
{
    return flush(a * (1.0f - t), LEAST) + flush(b * t, LEAST);
}

static inline float between_four(float a, float b, float c, float d, float s, float t)
{
    return between(between(a, b, t), between(c, d, t), s);
}

typedef struct sample {
    float value;
    vec3 gradient;
} sample;

INLINED sample interpolate(cell c, float spacing)
{
    const float *v = c.corners;
    const vec3 t = c.within;
    const float low = between_four(v[0], v[1], v[2], v[3], t.y, t.z);
    const float high = between_four(v[4], v[5], v[6], v[7], t.y, t.z);
    const vec3 rise = make3(
        high - low, between_four(v[2] - v[0], v[3] - v[1], v[6] - v[4], v[7] - v[5], t.x, t.z),
        between_four(v[1] - v[0], v[3] - v[2], v[5] - v[4], v[7] - v[6], t.x, t.y));
    const sample s = {between(low, high, t.x), scale3(rise, divide(1.0f, spacing))};
    return s;
}

#endif
