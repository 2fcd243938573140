/* Bounds on the distance u throughout a cell of side s, from its corners alone.
 *
 * Let D be the trilinear value of u, and p the offset of a corner from its nearest point of the
 * mesh. Below, d is a change along an edge of the cell, and the sums are over the axes.
 *
 * u^2 - |x|^2 is a minimum of linear functions, and so concave. That gives
 *     u^2 >= D^2 - sum of (s^2 - du^2) / 4, with the least du.
 * No point is farther from the mesh than from the corners' nearest points. That gives
 *     u^2 <= D^2 + sum of (s^2 - 2 s dp + du^2) / 4, at the worst edge,
 * where dp is of p's part along the edge. It is tight at a kink. Where the surface may cross the
 * cell, all that is known is that u changes no faster than its point moves. */
#include "field/brick_layout.h"
#include "field/patch.h"

#define HALF_DIAGONAL 0.8661f

enum {
    PADDING = 32 /* holds the step from a cell's first corner to its last */
};

/* In quanta. */
typedef struct corners {
    float values[PAL_PATCH_ROOM + PADDING], offsets[3][PAL_PATCH_ROOM + PADDING];
} corners;

/* Of the cell at each point, after the padding. */
typedef struct cells {
    float above[PADDING + PAL_PATCH_ROOM], below[PADDING + PAL_PATCH_ROOM];
} cells;

typedef struct measured {
    pal_grid grid; /* of the patch's level */
    __global const float *values, *vertices;
    __global const uint *nearest, *triangles;
} measured;

static inline uint stride_of(int axis)
{
    return axis == 0 ? PAL_PATCH_LAYER : axis == 1 ? PAL_PATCH_SIDE : 1;
}

static inline uint corner_of(uint k)
{
    return k / 4 * PAL_PATCH_LAYER + k / 2 % 2 * PAL_PATCH_SIDE + k % 2;
}

INLINED real coordinates_of(pal_grid grid, pal_patch patch, uint n, int axis)
{
    return grid.origin[axis] + grid.spacing * REAL_OF(patch.first[axis] + steps_of(n, axis));
}

/* `bricks` are the numbers of the patch's own, and of the seven that hold its far sides. */
INLINED void gather_corners(corners *to, measured from, pal_patch patch,
                            __global const uint *bricks, float per_quantum)
{
    FOR_EACH_POINT(n)
    {
        uint names[LANES];
        for (uint lane = 0; lane < LANES; lane++) {
            const uint i = patch_steps[0][n + lane], j = patch_steps[1][n + lane],
                       k = patch_steps[2][n + lane];
            const uint place = bricks[i / 4 * 4 + j / 4 * 2 + k / 4] * PAL_BRICK_POINTS +
                               i % 4 * 16 + j % 4 * 4 + k % 4;
            to->values[n + lane] = from.values[place] * per_quantum;
            names[lane] = from.nearest[place];
        }
        const triangle f = gather_triangles(from.vertices, from.triangles, names);
        const vec3 at =
            make3(coordinates_of(from.grid, patch, n, 0), coordinates_of(from.grid, patch, n, 1),
                  coordinates_of(from.grid, patch, n, 2));
        const vec3 offset = scale3(point_to_triangle(at, f.a, f.b, f.c).offset, (real)per_quantum);
        STORE_RUN(to->offsets[0] + n, offset.x);
        STORE_RUN(to->offsets[1] + n, offset.y);
        STORE_RUN(to->offsets[2] + n, offset.z);
    }
    for (uint n = PAL_PATCH_ROOM; n < PAL_PATCH_ROOM + PADDING; n++)
        to->values[n] = to->offsets[0][n] = to->offsets[1][n] = to->offsets[2][n] = 0.0f;
}

typedef struct verdict {
    doubts doubt;
    mask crossed, jumps;
} verdict;

/* For the cells whose first corners are the points from n on. */
INLINED verdict bound_cells(const corners *c, uint n, float side, float rounding)
{
    real values[8], least = INFINITY, most = -INFINITY;
#pragma unroll
    for (uint k = 0; k < 8; k++) {
        values[k] = LOAD_RUN(c->values + n + corner_of(k));
        least = lesser(least, values[k]);
        most = greater(most, values[k]);
    }
    const real zero = 0.0f;
    real over = zero, under = zero, steepest = zero;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        real bend = zero, low = INFINITY, high = -INFINITY;
#pragma unroll
        for (uint k = 0; k < 8; k++) {
            if (k & 4U >> axis)
                continue;
            const float *offsets = c->offsets[axis] + n + corner_of(k);
            const real dp = LOAD_RUN(offsets + stride_of(axis)) - LOAD_RUN(offsets);
            const real du = values[k | 4U >> axis] - values[k];
            bend = greater(bend, side * (side - 2.0f * dp) + du * du);
            low = lesser(low, du);
            high = greater(high, du);
        }
        const real gentlest = greater(greater(low, -high), zero);
        over += 0.25f * bend;
        under += 0.25f * greater(side * side - gentlest * gentlest, zero);
        steepest = greater(steepest, greater(high, -low));
    }
    const real near = greater(greater(least, -most) - rounding, zero), squared = near * near;
    const mask crossed = squared <= under, inside = most < 0.0f;
    const real widest = HALF_DIAGONAL * side;
    const real farther = pick(crossed, widest, lesser(root(squared + over) - near, widest));
    const real nearer =
        pick(crossed, widest, lesser(near - root(greater(squared - under, zero)), widest));
    const real some = 0x1p-10f; /* so that a doubt of 0 can mean that there is no cell */
    const verdict v = {{greater(pick(inside, nearer, farther), some),
                        greater(pick(inside, farther, nearer), some)},
                       crossed,
                       (steepest > side + 2.0f * rounding) & (least < 0.0f) & (most > 0.0f)};
    return v;
}

INLINED whole eighths_of(uint n)
{
    return (whole)1 << (steps_of(n, 0) / 2 * 4 + steps_of(n, 1) / 2 * 2 + steps_of(n, 2) / 2) % 8;
}

INLINED mask has_cell(pal_grid grid, pal_patch patch, uint n, int axis)
{
    return steps_of(n, axis) < min((uint)PAL_BRICK, grid.shape[axis] - patch.first[axis]);
}

/* The shape of `counted` is that of the level's cells that meet the field's grid. */
INLINED pal_patch_survey survey_cells(cells *to, const corners *c, pal_grid counted,
                                      pal_patch patch, float side, pal_patch_limits limits)
{
    whole split = 0, jumps = 0, crossed = 0;
    FOR_EACH_POINT(n)
    {
        const verdict v = bound_cells(c, n, side, limits.rounding);
        const mask there = has_cell(counted, patch, n, 0) & has_cell(counted, patch, n, 1) &
                           has_cell(counted, patch, n, 2);
        const mask open = v.jumps | (greater(v.doubt.above, v.doubt.below) > limits.doubt);
        split |= there & open ? eighths_of(n) : (whole)0;
        jumps += there & v.jumps ? (whole)1 : (whole)0;
        crossed |= there & v.crossed ? (whole)1 : (whole)0;
        STORE_RUN(to->above + PADDING + n, pick(there, v.doubt.above, (real)0.0f));
        STORE_RUN(to->below + PADDING + n, pick(there, v.doubt.below, (real)0.0f));
    }
    const pal_patch_survey survey = {patch.level ? FOLD_ALL(EITHER, split) : 0,
                                     FOLD_ALL(SUM, jumps), FOLD_ALL(EITHER, crossed), 0};
    return survey;
}

/* Gives each point the doubts of the cells round it that are not split. A step back from a patch's
 * side lands on a point that starts no cell. */
INLINED void share_doubts(cells *c, uint split, __global uint *to)
{
    for (uint n = 0; n < PADDING; n++)
        c->above[n] = c->below[n] = 0.0f;
    FOR_EACH_POINT(n)
    {
        float *above = c->above + PADDING + n, *below = c->below + PADDING + n;
        const mask whole_cell = (eighths_of(n) & split) == 0;
        STORE_RUN(above, pick(whole_cell, LOAD_RUN(above), (real)0.0f));
        STORE_RUN(below, pick(whole_cell, LOAD_RUN(below), (real)0.0f));
    }
    FOR_EACH_POINT(n)
    {
        doubts d = {0.0f, 0.0f};
#pragma unroll
        for (uint k = 0; k < 8; k++) {
            d.above = greater(d.above, LOAD_RUN(c->above + PADDING + n - corner_of(k)));
            d.below = greater(d.below, LOAD_RUN(c->below + PADDING + n - corner_of(k)));
        }
        STORE_RUN(to + n, pack_doubts(d));
    }
}

/* LANES elements for each patch from `start` on, all of one level, whose bricks have been measured.
 * `grid` is that level's, but its shape counts the cells that meet the field's grid. Writes the
 * patch's exact values and its doubts, both in quanta, and from 0 on its survey. */
__kernel IN_LANES void survey_patches(range all, pal_grid grid, float per_quantum,
                                      __global const pal_patch_limits *limits,
                                      __global const float *vertices,
                                      __global const uint *triangles, __global const float *values,
                                      __global const uint *nearest, __global const uint *bricks,
                                      __global const pal_patch *patches, uint start,
                                      __global float *exact, __global uint *point_doubts,
                                      __global pal_patch_survey *surveys)
{
    const measured from = {grid, values, vertices, nearest, triangles};
    FOR_EACH (element, all) {
        const uint i = element / LANES;
        const size_t place = (size_t)(start + i) * PAL_PATCH_ROOM;
        corners own;
        cells bounds;
        gather_corners(&own, from, patches[i], bricks + 8 * i, per_quantum);
        surveys[i] =
            survey_cells(&bounds, &own, grid, patches[i], grid.spacing * per_quantum, *limits);
        share_doubts(&bounds, surveys[i].split, point_doubts + place);
        FOR_EACH_POINT(n)
        STORE_RUN(exact + place + n, LOAD_RUN(own.values + n));
    }
}
