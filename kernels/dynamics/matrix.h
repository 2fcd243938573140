/* Reading the stiffness matrix, LANES at a time from vertex v. */
#ifndef PAL_DYNAMICS_MATRIX_H
#define PAL_DYNAMICS_MATRIX_H

#include "common/points.h"
#include "dynamics/matrix_layout.h"
#include "dynamics/singular.h"

INLINED mat3 load_block(__global const block_row *row, uint v)
{
    return make33(load_rows(row->column[0][0] + v % SLICE, SLICE),
                  load_rows(row->column[1][0] + v % SLICE, SLICE),
                  load_rows(row->column[2][0] + v % SLICE, SLICE));
}

/* K p, where p has a float4 for each slot. */
INLINED vec3 multiply_stiffness(uint v, __global const matrix_slice *slices,
                                __global const neighbour_row *neighbours,
                                __global const block_row *blocks, __global const float4 *p)
{
    const matrix_slice slice = slices[v / SLICE];
    const vec3 own = load_points(p + v);
    vec3 sum = zero3();
    for (uint r = slice.first_row; r < slice.first_row + slice.row_count; r++) {
        const vec3 other = gather_points(p, neighbours[r].slot + v % SLICE);
        sum = add3(sum, apply33(load_block(blocks + r, v), sub3(other, own)));
    }
    return sum;
}

#endif
