/* Which bins or cells of a spherical hash a box covers. For LANES of 1, and compiles as C too. */
#ifndef PAL_COLLISION_SPANS_H
#define PAL_COLLISION_SPANS_H

#include "collision/headings.h"

/* These two stand in for the angles: each rises with its own. This one goes from 0 to 1, for a
 * place at height z whose larger other coordinate has the size `across`. */
static inline float latitude(float z, float across)
{
    return 0.5f + 0.5f * divide(z, across + magnitude(z) + 0x1p-100f);
}

/* From 0 to 2, with the seam along -y. */
static inline float longitude(float x, float y)
{
    const float t = 0.5f * divide(y, magnitude(x) + magnitude(y) + 0x1p-100f);
    return pick(x < 0.0f, 1.5f - t, 0.5f + t);
}

static inline uint least_of_two(uint a, uint b)
{
    return a < b ? a : b;
}

static inline uint row_at(float lat, uint rows)
{
    return least_of_two((uint)(int)(lat * (float)(int)rows), rows - 1);
}

static inline uint column_at(float lon, uint rows)
{
    return (uint)(int)(lon * (float)(int)rows);
}

static inline uint wrapped(uint column, uint rows)
{
    return column < 2 * rows ? column : column - 2 * rows;
}

static inline uint number_at(uint row, uint column, uint rows)
{
    return 2 * rows * row + wrapped(column, rows);
}

static inline pal_bin_span span_of_place(vec3 u, uint rows)
{
    const pal_bin_span s = {row_at(latitude(u.z, greater(magnitude(u.x), magnitude(u.y))), rows),
                            column_at(longitude(u.x, u.y), rows), 1, 1};
    return s;
}

/* The size of the number nearest to 0 in a range. */
static inline float least_size(float low, float high)
{
    return greater(greater(low, -high), 0.0f);
}

/* From the origin to a box, along each axis. */
static inline vec3 gap_to(vec3 low, vec3 high)
{
    return make3(least_size(low.x, high.x), least_size(low.y, high.y), least_size(low.z, high.z));
}

/* Of a box in local coordinates. One that holds a pole covers every column. */
INLINED pal_bin_span span_of_box(vec3 low, vec3 high, uint rows)
{
    const float near = greater(least_size(low.x, high.x), least_size(low.y, high.y));
    const float far = greater(greater(-low.x, high.x), greater(-low.y, high.y));
    const uint south = row_at(latitude(low.z, pick(low.z > 0.0f, far, near)), rows);
    const uint north = row_at(latitude(high.z, pick(high.z < 0.0f, far, near)), rows);
    const float facing = pick(low.y > 0.0f, low.y, high.y);
    const float west_y = pick(low.x > 0.0f, low.y, pick(high.x < 0.0f, high.y, facing));
    const float east_y = pick(low.x > 0.0f, high.y, pick(high.x < 0.0f, low.y, facing));
    const float west = longitude(pick(west_y > 0.0f, high.x, low.x), west_y);
    const float east = longitude(pick(east_y > 0.0f, low.x, high.x), east_y);
    const uint first = column_at(west, rows);
    const uint last = column_at(east + pick(east < west, 2.0f, 0.0f), rows);
    const pal_bin_span s = {south, first, north - least_of_two(south, north) + 1,
                            near > 0.0f ? least_of_two(last - first + 1, 2 * rows) : 2 * rows};
    return s;
}

INLINED pal_bin_span span_of_padded(vec3 low, vec3 high, float pad, uint rows)
{
    return span_of_box(sub3(low, spread3(pad, pad, pad)), add3(high, spread3(pad, pad, pad)), rows);
}

/* The cells that a span of dots lies in, of which there are so many rows. */
static inline pal_bin_span cells_of(pal_bin_span dots, uint rows)
{
    const pal_bin_span s = {
        dots.row / PAL_DOTS, dots.column / PAL_DOTS,
        (dots.row % PAL_DOTS + dots.rows - 1) / PAL_DOTS + 1,
        least_of_two((dots.column % PAL_DOTS + dots.columns - 1) / PAL_DOTS + 1, 2 * rows)};
    return s;
}

/* A bit for each dot of a run that lies in the run's cell i. */
static inline uint dots_in(uint first, uint count, uint i)
{
    const uint end = least_of_two(first % PAL_DOTS + count - PAL_DOTS * i, PAL_DOTS);
    return (1U << end) - (1U << (i == 0 ? first % PAL_DOTS : 0));
}

/* The window of a span of dots in its cell i, j. A span that goes all the way round may end in the
 * cell where it starts. */
static inline uint window_of(pal_bin_span dots, pal_bin_span cells, uint rows, uint i, uint j)
{
    const uint columns =
        cells.columns == 2 * rows ? 0xffffU : dots_in(dots.column, dots.columns, j);
    return dots_in(dots.row, dots.rows, i) | columns << PAL_DOTS;
}

static inline bool windows_meet(uint a, uint b)
{
    return ((a & b & 0xffffU) != 0) & ((a & b) > 0xffffU);
}

#endif
