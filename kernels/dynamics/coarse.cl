/* The preconditioner's coarse level: for each stiff body, the inverse of the matrix in which every
 * aggregate of its vertices moves as a rigid one. */
#include "dynamics/linear.h"
#include "dynamics/matrix_layout.h"

/* A 3 x MODES matrix. */
typedef struct mode_rows {
    float8 x, y, z;
} mode_rows;

static inline float4 arm_of(__global const node_slice *nodes, __global const float4 *places, uint v)
{
    return places[v] - places[*ROW(nodes, anchor, v)];
}

/* A block, given by its columns, times the move that each mode gives a node at `arm`. */
static inline mode_rows times_modes(float4 x, float4 y, float4 z, float4 arm)
{
    const float4 a = z * arm.y - y * arm.z, b = x * arm.z - z * arm.x, c = y * arm.x - x * arm.y;
    const mode_rows m = {(float8)(x.x, y.x, z.x, a.x, b.x, c.x, 0.0f, 0.0f),
                         (float8)(x.y, y.y, z.y, a.y, b.y, c.y, 0.0f, 0.0f),
                         (float8)(x.z, y.z, z.z, a.z, b.z, c.z, 0.0f, 0.0f)};
    return m;
}

/* Adds the forces `m` on a node at `arm` to its aggregate's block. */
static inline void add_modes(__global float8 *block, mode_rows m, float4 arm)
{
    block[0] += m.x, block[1] += m.y, block[2] += m.z;
    block[3] += m.z * arm.y - m.y * arm.z;
    block[4] += m.x * arm.z - m.z * arm.x;
    block[5] += m.y * arm.x - m.x * arm.y;
}

static inline mode_rows add_rows(mode_rows a, mode_rows b)
{
    const mode_rows sum = {a.x + b.x, a.y + b.y, a.z + b.z};
    return sum;
}

static inline float4 block_column(__global const block_row *row, uint column, uint v)
{
    return (float4)(row->column[column][0][v % SLICE], row->column[column][1][v % SLICE],
                    row->column[column][2][v % SLICE], 0.0f);
}

static inline uint aggregate_of(__global const node_slice *nodes, __global const solver_part *part,
                                uint v)
{
    return (*ROW(nodes, modes, v) - part->first_coarse - 2 * part->order) / MODES;
}

/* One element for each bundle: its members' part of their aggregate's rows of the coarse matrix.
 * Within an aggregate it takes differences of moves, so that K adds no rounding to the mass. */
__kernel void coarsen_bundles(range all, __global const solver_bundle *bundles,
                              __global const uint *members, __global const solver_part *parts,
                              __global const part_state *states, __global const solve_state *solves,
                              __global const matrix_slice *slices,
                              __global const neighbour_row *neighbours,
                              __global const block_row *blocks, __global const coupling *couplings,
                              __global const node_slice *nodes, __global const float4 *places,
                              __global float8 *sums)
{
    FOR_EACH (b, all) {
        const solver_bundle bundle = bundles[b];
        __global const solver_part *part = parts + bundle.part;
        if (!needs_coarse(solves + bundle.scene, states + bundle.part))
            continue;
        const uint home = (b - part->first_bundle) / part->bundles_each;
        const float scale = states[bundle.part].scale;
        __global float8 *row = sums + bundle.first_sum * MODES;
        for (uint i = 0; i < part->aggregates * MODES; i++)
            row[i] = (float8)0.0f;
        for (uint i = bundle.first_member; i < bundle.end_member; i++) {
            const uint v = members[i];
            if (*ROW(nodes, weight, v) == 0.0f)
                continue;
            const float4 arm = places[v] - places[bundle.anchor], none = (float4)0.0f;
            const float mass = *ROW(nodes, mass, v);
            float4 held_x = (float4)(mass, 0.0f, 0.0f, 0.0f), held_y = held_x.yxzw,
                   held_z = held_x.zyxw, about_x = none, about_y = none, about_z = none;
            const matrix_slice slice = slices[v / SLICE];
            for (uint r = slice.first_row; r < slice.first_row + slice.row_count; r++) {
                const uint u = neighbours[r].slot[v % SLICE], other = aggregate_of(nodes, part, u);
                const bool is_free = *ROW(nodes, weight, u) > 0.0f;
                const float4 x = block_column(blocks + r, 0, v) * scale,
                             y = block_column(blocks + r, 1, v) * scale,
                             z = block_column(blocks + r, 2, v) * scale;
                if (is_free && other == home) {
                    const float4 edge = places[u] - places[v];
                    about_x += z * edge.y - y * edge.z;
                    about_y += x * edge.z - z * edge.x;
                    about_z += y * edge.x - x * edge.y;
                    continue;
                }
                held_x -= x, held_y -= y, held_z -= z;
                if (is_free)
                    add_modes(row + other * MODES, times_modes(x, y, z, arm_of(nodes, places, u)),
                              arm);
            }
            const mode_rows turning = {
                (float8)(0.0f, 0.0f, 0.0f, about_x.x, about_y.x, about_z.x, 0.0f, 0.0f),
                (float8)(0.0f, 0.0f, 0.0f, about_x.y, about_y.y, about_z.y, 0.0f, 0.0f),
                (float8)(0.0f, 0.0f, 0.0f, about_x.z, about_y.z, about_z.z, 0.0f, 0.0f)};
            add_modes(row + home * MODES,
                      add_rows(times_modes(held_x, held_y, held_z, arm), turning), arm);

            FOR_EACH_END(end, *ROW(nodes, first_end, v), couplings)
            {
                __global const coupling *c = couplings + end / COUPLING_ENDS;
                for (uint k = 0; k < c->count; k++) {
                    const uint u = c->node[k];
                    if (u < part->first_slot || u >= part->end_slot)
                        continue;
                    const uint other = aggregate_of(nodes, part, u);
                    const float both = c->weight[k] * c->weight[end % COUPLING_ENDS];
                    add_modes(row + other * MODES,
                              times_modes(
                                  quad_at(c->stiffness[0]) * both, quad_at(c->stiffness[1]) * both,
                                  quad_at(c->stiffness[2]) * both, arm_of(nodes, places, u)),
                              arm);
                }
            }
        }
    }
}

/* Rows are worked on a slice at a time on every device, which also keeps the count of turns low. */
static inline float16 flush16(float16 a, float least)
{
    return fabs(a) < least ? (float16)0.0f : a;
}

static inline void scale_row(__global float *to, __global const float *from, float factor,
                             __global const float *scales, uint order, float least)
{
    for (uint j = 0; j < order / SLICE; j++)
        ((__global float16 *)to)[j] = flush16(((__global const float16 *)from)[j] * factor *
                                                  ((__global const float16 *)scales)[j],
                                              least);
}

/* One group for each part: sums its coarse matrix, and eliminates. Doing each step to whole rows
 * leaves the inverse of L below the diagonal. A mode whose pivot is lost in rounding, as when an
 * aggregate is all pins or lies on a line, is left out. */
__kernel __attribute__((vec_type_hint(float16))) void
factor_parts(range all, __global const solver_bundle *bundles, __global const solver_part *parts,
             __global const part_state *states, __global solve_state *solves,
             __global const float *sums, __global float *coarse, __global float *factors)
{
    const uint own = (uint)get_group_id(0);
    const bool runs = all.count && needs_coarse(solves + parts[own].scene, states + own);
    const solver_part none = {0}, part = runs ? parts[own] : none;
    const uint n = part.order, used = part.aggregates * MODES;
    __global float *lower = factors + part.first_factor, *upper = lower + n * n;
    __global float *scales = coarse + part.first_coarse + 3 * n;
    FOR_EACH_SHARED(i, 0, used)
    {
        __global const solver_bundle *first =
            bundles + part.first_bundle + i / MODES * part.bundles_each;
        for (uint j = used; j < n; j++)
            upper[i * n + j] = 0.0f;
        for (uint a = 0; a < part.aggregates; a++) {
            float8 sum = (float8)0.0f;
            for (uint b = 0; b < part.bundles_each; b++)
                sum += vload8((first[b].first_sum + a) * MODES + i % MODES, sums);
            vstore4(sum.lo, 0, upper + i * n + a * MODES);
            vstore2(sum.s45, 0, upper + i * n + a * MODES + 4);
        }
        /* To a diagonal of ones. */
        const float diagonal = upper[i * n + i];
        scales[i] = diagonal > 0x1p-60f ? divide(1.0f, root(diagonal)) : 0.0f;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    FOR_EACH_SHARED(i, 0, used)
    {
        scale_row(lower + i * n, upper + i * n, scales[i], scales, n, 0x1p-30f);
        lower[i * n + i] = 1.0f + 0x1p-19f;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint k = 0; k < used; k++) {
        __global const float *pivots = lower + k * n;
        const float per_pivot = pivots[k] > 0x1p-21f ? divide(1.0f, pivots[k]) : 0.0f;
        FOR_EACH_SHARED(i, k + 1, used)
        {
            /* By symmetry, the entry to clear is in the pivot's row too. */
            const float times = fabs(pivots[i]) > 0x1p-30f ? pivots[i] * per_pivot : 0.0f;
            __global float *row = lower + i * n;
            __global float16 *slices = (__global float16 *)row;
            for (uint j = 0; j < (times != 0.0f ? n / SLICE : 0); j++)
                slices[j] =
                    flush16(slices[j] - ((__global const float16 *)pivots)[j] * times, 0x1p-40f);
            row[k] = flush(-times, 0x1p-40f);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    /* Each row takes its pivot's root, and the scales. Then the inverse is upper times lower. */
    FOR_EACH_SHARED(i, 0, used)
    {
        __global float *row = lower + i * n;
        const float factor = row[i] > 0x1p-21f ? divide(1.0f, root(row[i])) : 0.0f;
        row[i] = 1.0f;
        for (uint j = i + 1; j < n; j++)
            row[j] = 0.0f;
        scale_row(row, row, factor, scales, n, 0x1p-60f);
        for (uint j = 0; j < n; j++)
            upper[j * n + i] = row[j];
    }
    if (runs && !has_turns_left(all.work + 2))
        atomic_or(&solves[part.scene].is_cut_short, 1U);
}
