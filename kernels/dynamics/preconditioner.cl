/* The preconditioner: the inverse of each node's block, plus an exact solve for each stiff body in
 * which every aggregate of its vertices moves as a rigid one. */
#include "dynamics/linear.h"
#include "dynamics/matrix.h"

/* SLICE elements for each tile: finds each node's own block, and where it is in its aggregate. */
__kernel IN_LANES void
weigh_nodes(range all, __global const solver_tile *tiles, __global const solver_part *parts,
            __global const part_state *states, __global const solve_state *solves,
            __global const vertex_slice *vertices, __global const state_slice *state,
            __global const matrix_slice *slices, __global const block_row *blocks,
            __global node_slice *nodes, __global float4 *places)
{
    FOR_EACH (e, all) {
        const solver_tile tile = tiles[e / SLICE];
        if (solves[tile.scene].stage != SOLVE_RUNNING)
            continue;
        FOR_EACH_IN_COLUMN(v, tile, e)
        {
            *(__global whole *)ROW(nodes, first_end, v) = (whole)NOTHING;
            if (!solves[tile.scene].is_fresh)
                continue;
            const matrix_slice slice = slices[v / SLICE];
            mat3 own = diagonal33((real)0.0f);
            for (uint r = slice.first_row; r < slice.first_row + slice.row_count; r++)
                own = sub33(own, load_block(blocks + r, v));
            own = raise33(scale33(own, (real)states[tile.part].scale),
                          load_real(ROW(nodes, mass, v)));
            if (parts[tile.part].is_posed)
                own = load_symmetric(ROWS(nodes, own, v));
            store_symmetric(ROWS(nodes, own, v), own);
            store_symmetric(ROWS(nodes, give, v),
                            pick33(load_real(ROW(nodes, weight, v)) > 0.0f, invert_block(own),
                                   diagonal33((real)0.0f)));
            const vec3 place = flush3(load_position(vertices, state, v), 0x1p-24f);
            store_points(places + v, parts[tile.part].is_posed ? zero3() : place);
        }
    }
}

/* One group for each scene: chains the ends at each node, in the order of their couplings. Every
 * work-item goes through them all, and takes those at its own nodes. */
__kernel void chain_ends(range all, __global solve_state *solves, __global coupling *couplings,
                         __global node_slice *nodes)
{
    __global solve_state *solve = solves + get_group_id(0);
    if (!all.count || solve->stage != SOLVE_RUNNING)
        return;
    const uint others = (uint)get_local_size(0) - 1, own = (uint)get_local_id(0);
    for (uint i = solve->end_coupling; i-- > solve->first_coupling;) {
        __global coupling *c = couplings + i;
#pragma unroll
        for (uint k = 0; k < COUPLING_ENDS; k++) {
            const uint node = c->node[k];
            if (node == NOTHING || (node & others) != own)
                continue;
            c->next[k] = *ROW(nodes, first_end, node);
            *ROW(nodes, first_end, node) = i * COUPLING_ENDS + k;
        }
    }
    if (!has_turns_left(2))
        atomic_or(&solve->is_cut_short, 1U);
}

/* Column `axis` of J' W J on the diagonal, at end k. */
static inline float4 end_column(__global const coupling *c, uint k, float4 axis)
{
    const float4 move =
        k < CONTACT_NODES ? axis * c->weight[k] : cross4(axis, quad_at(c->arm[k - CONTACT_NODES]));
    return force_at_end(c, k, coupled_force(c, move));
}

INLINED mat3 gather_blocks(__global const node_slice *nodes, __global const coupling *couplings,
                           uint v)
{
    float4 columns[3][LANES];
    for (uint k = 0; k < LANES; k++) {
        float4 x = (float4)0.0f, y = x, z = x;
        FOR_EACH_END(end, ROW(nodes, first_end, v)[k], couplings)
        {
            __global const coupling *c = couplings + end / COUPLING_ENDS;
            x += end_column(c, end % COUPLING_ENDS, (float4)(1.0f, 0.0f, 0.0f, 0.0f));
            y += end_column(c, end % COUPLING_ENDS, (float4)(0.0f, 1.0f, 0.0f, 0.0f));
            z += end_column(c, end % COUPLING_ENDS, (float4)(0.0f, 0.0f, 1.0f, 0.0f));
        }
        columns[0][k] = x, columns[1][k] = y, columns[2][k] = z;
    }
#define X_AT(k) columns[0][k]
#define Y_AT(k) columns[1][k]
#define Z_AT(k) columns[2][k]
    return make33(FROM_LANES(X_AT), FROM_LANES(Y_AT), FROM_LANES(Z_AT));
}

/* SLICE elements for each tile: adds the couplings to b and to the blocks, and starts the solve.
 * The first turn of the iteration then finds b where later ones find A p. */
__kernel IN_LANES void load_nodes(range all, __global const solver_tile *tiles,
                                  __global const solve_state *solves,
                                  __global const coupling *couplings, __global node_slice *nodes,
                                  __global float4 *products, __global float *sums)
{
    FOR_EACH (e, all) {
        const solver_tile tile = tiles[e / SLICE];
        if (solves[tile.scene].stage != SOLVE_RUNNING)
            continue;
        real energy = (real)0.0f, mass = energy, pinned = energy, coupled = energy;
        FOR_EACH_IN_COLUMN(v, tile, e)
        {
            const mask is_free = load_real(ROW(nodes, weight, v)) > 0.0f, ends = has_ends(nodes, v);
            const real own_mass = load_real(ROW(nodes, mass, v));
            mat3 inverse = load_symmetric(ROWS(nodes, give, v));
            if (any_lane(ends))
                inverse = pick33(ends,
                                 invert_block(add33(load_symmetric(ROWS(nodes, own, v)),
                                                    gather_blocks(nodes, couplings, v))),
                                 inverse);
            const vec3 b = flush3(
                pick3(is_free, add3(LOAD3(nodes, residual, v), gather_pulls(nodes, couplings, v)),
                      zero3()),
                LEAST_FORCE);
            store_symmetric(ROWS(nodes, inverse, v), inverse);
            STORE3(nodes, residual, v, b);
            store_points(products + v, b);
            energy += dot3(b, flush3(apply33(inverse, b), LEAST_MOVE));
            mass += own_mass;
            pinned += pick(is_free, (real)0.0f, own_mass);
            coupled += pick(ends, (real)1.0f, (real)0.0f);
        }
        store_sum(sums, e, 0, energy);
        store_sum(sums, e, 1, mass);
        store_sum(sums, e, 2, pinned);
        store_sum(sums, e, 3, coupled);
    }
}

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

/* One group for each part: sums its coarse matrix, and eliminates. Doing each step to whole rows
 * leaves the inverse of L below the diagonal. A mode whose pivot is lost in rounding, as when an
 * aggregate is all pins or lies on a line, is left out. */
__kernel IN_LANES void factor_parts(range all, __global const solver_bundle *bundles,
                                    __global const solver_part *parts,
                                    __global const part_state *states, __global solve_state *solves,
                                    __global const float *sums, __global float *coarse,
                                    __global float *factors)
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
        const lane_array scale = {divide((real)1.0f, root((real)diagonal))};
        scales[i] = diagonal > 0x1p-60f ? scale.lane[0] : 0.0f;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    FOR_EACH_SHARED(i, 0, used)
    {
        for (uint j = 0; j < n; j += LANES)
            store_real(
                lower + i * n + j,
                flush(load_real(upper + i * n + j) * scales[i] * load_real(scales + j), 0x1p-30f));
        lower[i * n + i] = 1.0f + 0x1p-19f;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint k = 0; k < used; k++) {
        __global const float *pivots = lower + k * n;
        const lane_array inverse = {divide((real)1.0f, (real)pivots[k])};
        const float per_pivot = pivots[k] > 0x1p-21f ? inverse.lane[0] : 0.0f;
        FOR_EACH_SHARED(i, k + 1, used)
        {
            /* By symmetry, the entry to clear is in the pivot's row too. */
            const float times = fabs(pivots[i]) > 0x1p-30f ? pivots[i] * per_pivot : 0.0f;
            __global float *row = lower + i * n;
            if (times != 0.0f)
                for (uint j = 0; j < n; j += LANES)
                    store_real(row + j,
                               flush(load_real(row + j) - load_real(pivots + j) * times, 0x1p-40f));
            row[k] = 0.0f - times;
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    /* Each row takes its pivot's root, and the scales. Then the inverse is upper times lower. */
    FOR_EACH_SHARED(i, 0, used)
    {
        __global float *row = lower + i * n;
        const lane_array inverse = {divide((real)1.0f, root((real)row[i]))};
        const float factor = row[i] > 0x1p-21f ? inverse.lane[0] : 0.0f;
        row[i] = 1.0f;
        for (uint j = i + 1; j < n; j++)
            row[j] = 0.0f;
        for (uint j = 0; j < n; j += LANES)
            store_real(row + j,
                       flush(load_real(row + j) * factor * load_real(scales + j), 0x1p-60f));
        for (uint j = 0; j < n; j++)
            upper[j * n + i] = row[j];
    }
    if (runs && !has_turns_left(2))
        atomic_or(&solves[part.scene].is_cut_short, 1U);
}
