/* The preconditioner's fine level: the inverse of each node's block, couplings included. */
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
    if (!has_turns_left(all.work + 2))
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
