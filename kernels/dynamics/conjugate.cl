/* Preconditioned conjugate gradients, with one point in each iteration at which sums meet. The
 * next r . z follows from sums over this r and q = A p, so that alpha and beta come together.
 *
 * Each stage is a kernel, for large scenes. One more kernel runs them all in a group for each
 * scene, with no launch between them. Both ways give the same bits. */
#include "dynamics/linear.h"
#include "dynamics/matrix.h"

/* Every kernel here takes all the solver's buffers. */
typedef struct solver {
    __global const solver_tile *tiles;
    __global const solver_bundle *bundles;
    __global const uint *members;
    __global const solver_part *parts;
    __global part_state *states;
    __global solve_state *solves;
    __global const matrix_slice *slices;
    __global const neighbour_row *neighbours;
    __global const block_row *blocks;
    __global coupling *couplings;
    __global node_slice *nodes;
    __global const float4 *places;
    __global float4 *directions;
    __global float4 *products;
    __global float4 *solution;
    __global float *sums;
    __global float *bundle_sums;
    __global float *coarse;
    __global const float *factors;
} solver;

#define SOLVER_PARAMETERS                                                                          \
    __global const solver_tile *tiles, __global const solver_bundle *bundles,                      \
        __global const uint *members, __global const solver_part *parts,                           \
        __global part_state *states, __global solve_state *solves,                                 \
        __global const matrix_slice *slices, __global const neighbour_row *neighbours,             \
        __global const block_row *blocks, __global coupling *couplings,                            \
        __global node_slice *nodes, __global const float4 *places, __global float4 *directions,    \
        __global float4 *products, __global float4 *solution, __global float *sums,                \
        __global float *bundle_sums, __global float *coarse, __global const float *factors
#define SOLVER                                                                                     \
    {                                                                                              \
        tiles, bundles, members, parts, states, solves, slices, neighbours, blocks, couplings,     \
            nodes, places, directions, products, solution, sums, bundle_sums, coarse, factors      \
    }

/* The tiles' sums. D is the inverse of the diagonal blocks, and the last two have weights. */
enum {
    R_D_R,
    P_Q,
    P_R,
    Q_D_R,
    Q_D_Q,
    P_P,
    X_P
};

static inline float ratio(float a, float b)
{
    const lane_array quotient = {flush(divide((real)a, (real)b), 0x1p-60f)};
    return b > 0x1p-110f ? quotient.lane[0] : 0.0f;
}

INLINED void pull_coupling(solver s, uint i)
{
    __global coupling *c = s.couplings + i;
    if (c->count)
        *(__global float4 *)c->pull =
            flush4(coupled_force(c, coupled_move(c, s.directions)), LEAST_FORCE);
}

INLINED void multiply_column(solver s, uint e)
{
    const solver_tile tile = s.tiles[e / SLICE];
    const real scale = (real)s.states[tile.part].scale;
    const bool is_posed = s.parts[tile.part].is_posed;
    real rdr = (real)0.0f, pq = rdr, pr = rdr, qdr = rdr, qdq = rdr, pp = rdr, xp = rdr;
    FOR_EACH_IN_COLUMN(v, tile, e)
    {
        const vec3 p = load_points(s.directions + v), r = LOAD3(s.nodes, residual, v);
        const real weight = load_real(ROW(s.nodes, weight, v));
        vec3 q = gather_pulls(s.nodes, s.couplings, v);
        if (is_posed)
            q = add3(q, apply33(load_symmetric(ROWS(s.nodes, own, v)), p));
        else
            q = along3(along3(q, p, load_real(ROW(s.nodes, mass, v))),
                       multiply_stiffness(v, s.slices, s.neighbours, s.blocks, s.directions),
                       scale);
        q = flush3(pick3(weight > 0.0f, q, zero3()), LEAST_FORCE);
        store_points(s.products + v, q);
        const mat3 inverse = load_symmetric(ROWS(s.nodes, inverse, v));
        const vec3 z = flush3(apply33(inverse, r), LEAST_MOVE);
        rdr += dot3(r, z), pq += dot3(p, q), pr += dot3(p, r), qdr += dot3(q, z);
        qdq += dot3(q, flush3(apply33(inverse, q), LEAST_MOVE));
        pp += weight * dot3(p, p), xp += weight * dot3(load_points(s.solution + v), p);
    }
    store_sum(s.sums, e, R_D_R, rdr);
    store_sum(s.sums, e, P_Q, pq);
    store_sum(s.sums, e, P_R, pr);
    store_sum(s.sums, e, Q_D_R, qdr);
    store_sum(s.sums, e, Q_D_Q, qdq);
    store_sum(s.sums, e, P_P, pp);
    store_sum(s.sums, e, X_P, xp);
}

/* The force and the torque that q is on the bundle's members. */
INLINED void restrict_bundle(solver s, uint b)
{
    const solver_bundle bundle = s.bundles[b];
    const float4 anchor = s.places[bundle.anchor];
    float4 force = (float4)0.0f, torque = force;
    for (uint i = bundle.first_member; i < bundle.end_member; i++) {
        const float4 q = s.products[s.members[i]];
        force += q;
        torque += cross4(s.places[s.members[i]] - anchor, q);
    }
    vstore8((float8)(force.xyz, torque.xyz, 0.0f, 0.0f), b, s.bundle_sums);
}

/* The first turn, which only finds a direction. */
static inline void begin_steering(solver s, __global solve_state *solve)
{
    solve->fine_energy = add_up(s.sums, solve->first_tile, solve->end_tile).s0;
    for (uint p = solve->first_part; p < solve->end_part; p++) {
        const float8 total = add_up(s.sums, s.parts[p].first_tile, s.parts[p].end_tile);
        s.states[p].mass = total.s2 > 0.0f ? 0.0f : total.s1;
        s.states[p].is_coupled = total.s3 > 0.0f;
    }
}

/* Finds alpha, and leaves the last r . z in beta. The error that is left is taken to be a few of
 * the last steps, and more of them the longer the solve has needed. */
static inline void choose_step(solver s, __global solve_state *solve)
{
    const float8 total = add_up(s.sums, solve->first_tile, solve->end_tile);
    const float alpha = ratio(total.s2, total.s1), step = alpha * alpha * total.s5;
    const float steps = 1.0f + 0.125f * (float)solve->iterations;
    solve->alpha = alpha;
    solve->beta = total.s0 + solve->coarse_energy;
    solve->fine_energy = max(total.s0 + alpha * (alpha * total.s4 - 2.0f * total.s3), 0.0f);
    solve->size = max(solve->size + (2.0f * alpha * total.s6 + step), 0.0f);
    solve->work += alpha * total.s2;
    solve->has_converged = (step + solve->last_step) * (steps * steps) <=
                           max(solve->share * solve->size, solve->enough);
    solve->last_step = step;
}

static inline float4 unbalanced_force(solver s, __global const solver_part *part)
{
    float4 sum = (float4)0.0f;
    for (uint a = 0; a < part->aggregates; a++)
        sum += vload4(0, s.coarse + part->first_coarse + a * MODES);
    return (float4)(sum.xyz, 0.0f);
}

/* Nothing but its mass resists a shift of what is held by nothing, so the shift that leaves it
 * no force is known. That keeps momentum, however early the solve ends. */
static inline void balance_parts(solver s, __global const solve_state *solve)
{
    float4 force = (float4)0.0f;
    float mass = 0.0f;
    bool is_held = solve->is_anchored;
    for (uint p = solve->first_part; p < solve->end_part; p++) {
        if (!s.states[p].is_coupled)
            continue;
        force += unbalanced_force(s, s.parts + p);
        mass += s.states[p].mass;
        is_held |= s.states[p].mass == 0.0f;
    }
    const float4 together = force * ratio(1.0f, is_held ? 0.0f : mass);
    for (uint p = solve->first_part; p < solve->end_part; p++)
        vstore4(s.states[p].is_coupled
                    ? together
                    : unbalanced_force(s, s.parts + p) * ratio(1.0f, s.states[p].mass),
                0, s.states[p].shift);
}

/* Finds beta, or ends the solve. Small steps alone prove nothing while r . z has not fallen. */
static inline void choose_direction(solver s, __global solve_state *solve)
{
    float4 squares = (float4)0.0f;
    for (uint p = solve->first_part; p < solve->end_part; p++) {
        __global const float *halfway = s.coarse + s.parts[p].first_coarse + s.parts[p].order;
        for (uint i = 0; s.states[p].has_coarse && i < s.parts[p].order; i += 4)
            squares += quad_at(halfway + i) * quad_at(halfway + i);
    }
    solve->coarse_energy = (squares.x + squares.y) + (squares.z + squares.w);
    const float energy = solve->fine_energy + solve->coarse_energy;
    const bool is_first = solve->iterations++ == 0;
    /* The coarse level does not see a heavy body that rests on a light one. */
    const float fall = solve->end_coupling > solve->first_coupling ? 0x1p-9f : 0x1p-4f;
    if (is_first)
        solve->first_energy = energy;
    solve->beta = ratio(energy, solve->beta);
    solve->has_converged = (solve->has_converged && energy <= fall * solve->first_energy) ||
                           !(energy > 0x1p-40f * solve->first_energy) ||
                           (!is_first && solve->alpha == 0.0f);
    if (!solve->has_converged && solve->iterations <= solve->most_iterations)
        return;
    solve->stage = SOLVE_ENDING;
    balance_parts(s, solve);
}

/* `to` gets the sum of a triangular matrix's rows, each times its number in `from`. */
INLINED void combine_rows(__global float *to, __global const float *rows,
                          __global const float *from, __global const solver_part *part,
                          bool is_lower)
{
    const uint n = part->order, used = part->aggregates * MODES;
    for (uint j = (uint)get_local_id(0) * LANES; j < n; j += (uint)get_local_size(0) * LANES) {
        const uint slice = j / SLICE * SLICE, end = is_lower ? used : min(slice + SLICE, used);
        real even = (real)0.0f, odd = even;
        for (uint i = is_lower ? slice : 0; i < end; i += 2) {
            even += load_real(rows + i * n + j) * from[i];
            odd += load_real(rows + (i + 1) * n + j) * from[i + 1];
        }
        store_real(to + j, flush(even + odd, 0x1p-56f));
    }
}

/* All that is done once for a scene in an iteration. Every work-item of its group calls it. */
INLINED void steer(solver s, __global solve_state *solve, bool runs)
{
    const bool leads = runs && get_local_id(0) == 0, is_first = runs && solve->iterations == 0;
    const uint first = runs ? solve->first_part : 0, end = runs ? solve->end_part : 0;
    fold_sums(s.sums, runs ? solve->first_tile : 0, runs ? solve->end_tile : 0);
    if (leads && is_first)
        begin_steering(s, solve);
    else if (leads)
        choose_step(s, solve);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint p = first; p < end; p++) {
        __global const solver_part *part = s.parts + p;
        __global float *residual = s.coarse + part->first_coarse;
        FOR_EACH_SHARED(a, 0, part->aggregates)
        {
            float8 sum = (float8)0.0f;
            for (uint b = 0; b < part->bundles_each; b++)
                sum += vload8(part->first_bundle + a * part->bundles_each + b, s.bundle_sums);
            if (!is_first) {
                sum.lo = vload4(0, residual + a * MODES) - sum.lo * solve->alpha;
                sum.s45 = vload2(0, residual + a * MODES + 4) - sum.s45 * solve->alpha;
            }
            vstore4(flush4(sum.lo, LEAST_FORCE), 0, residual + a * MODES);
            vstore2(flush4(sum.hi, LEAST_FORCE).xy, 0, residual + a * MODES + 4);
        }
    }
    for (uint pass = 0; pass < 2; pass++) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (uint p = first; p < end; p++) {
            __global const solver_part *part = s.parts + p;
            __global float *from = s.coarse + part->first_coarse + pass * part->order;
            if (s.states[p].has_coarse)
                combine_rows(from + part->order,
                             s.factors + part->first_factor +
                                 (1 - pass) * part->order * part->order,
                             from, part, pass);
        }
    }
    if (leads)
        choose_direction(s, solve);
    barrier(CLK_GLOBAL_MEM_FENCE);
}

/* What the coarse solution moves nodes v onwards by. Its turns are about the aggregates' anchors.
 */
INLINED vec3 coarse_move(solver s, uint v)
{
    __global const uint *modes = ROW(s.nodes, modes, v), *anchors = ROW(s.nodes, anchor, v);
#define SHIFT_AT(k) vload4(0, s.coarse + modes[k])
#define TURN_AT(k) vload4(0, s.coarse + modes[k] + 3)
    return add3(FROM_LANES(SHIFT_AT),
                cross3(FROM_LANES(TURN_AT),
                       sub3(load_points(s.places + v), gather_points(s.places, anchors))));
}

INLINED void advance_column(solver s, uint e)
{
    const solver_tile tile = s.tiles[e / SLICE];
    __global solve_state *solve = s.solves + tile.scene;
    __global const part_state *state = s.states + tile.part;
    const bool is_first = solve->iterations == 1, is_last = solve->stage == SOLVE_ENDING;
    const real alpha = (real)solve->alpha, beta = (real)solve->beta;
    real longest = (real)0.0f;
    FOR_EACH_IN_COLUMN(v, tile, e)
    {
        const mask is_free = load_real(ROW(s.nodes, weight, v)) > 0.0f;
        const vec3 p = is_first ? zero3() : load_points(s.directions + v);
        vec3 x = is_first ? zero3() : along3(load_points(s.solution + v), p, alpha);
        if (is_last) {
            x = pick3(is_free & (load_real(ROW(s.nodes, mass, v)) > 0.0f),
                      add3(x, spread_point(state->shift)), x);
            longest = greater(longest, dot3(x, x));
        }
        store_points(s.solution + v, flush3(x, LEAST_MOVE));
        if (is_last)
            continue;
        const vec3 r = flush3(
            along3(LOAD3(s.nodes, residual, v), load_points(s.products + v), -alpha), LEAST_FORCE);
        vec3 z = apply33(load_symmetric(ROWS(s.nodes, inverse, v)), r);
        if (state->has_coarse)
            z = pick3(is_free, add3(z, coarse_move(s, v)), z);
        STORE3(s.nodes, residual, v, r);
        store_points(s.directions + v, flush3(along3(z, p, beta), LEAST_MOVE));
    }
    if (is_last)
        raise_to(&solve->longest, flush(longest, 0x1p-100f));
}

/* One element for each coupling. */
__kernel void pull_couplings(range all, SOLVER_PARAMETERS)
{
    const solver s = SOLVER;
    FOR_EACH (i, all)
        if (solves[couplings[i].scene].stage == SOLVE_RUNNING)
            pull_coupling(s, i);
}

/* SLICE elements for each tile. */
__kernel IN_LANES void multiply_tiles(range all, SOLVER_PARAMETERS)
{
    const solver s = SOLVER;
    FOR_EACH (e, all)
        if (solves[tiles[e / SLICE].scene].stage == SOLVE_RUNNING)
            multiply_column(s, e);
}

/* One element for each bundle. */
__kernel void restrict_bundles(range all, SOLVER_PARAMETERS)
{
    const solver s = SOLVER;
    FOR_EACH (b, all)
        if (solves[bundles[b].scene].stage == SOLVE_RUNNING)
            restrict_bundle(s, b);
}

/* One group for each scene. */
__kernel IN_LANES void steer_scenes(range all, SOLVER_PARAMETERS)
{
    const solver s = SOLVER;
    __global solve_state *solve = solves + get_group_id(0);
    const uint stage = all.count ? solve->stage : SOLVE_IDLE;
    steer(s, solve, stage == SOLVE_RUNNING);
    if (stage == SOLVE_ENDING && get_local_id(0) == 0)
        solve->stage = SOLVE_DONE;
}

/* SLICE elements for each tile. */
__kernel IN_LANES void advance_tiles(range all, SOLVER_PARAMETERS)
{
    const solver s = SOLVER;
    FOR_EACH (e, all) {
        const uint stage = solves[tiles[e / SLICE].scene].stage;
        if (stage == SOLVE_RUNNING || stage == SOLVE_ENDING)
            advance_column(s, e);
    }
}

#define FOR_EACH_COLUMN(e, solve)                                                                  \
    for (uint e = (solve)->first_tile * SLICE + (uint)get_local_id(0) * LANES;                     \
         e < (solve)->end_tile * SLICE; e += (uint)get_local_size(0) * LANES)

/* One group for each scene: up to so many whole turns. */
__kernel IN_LANES void iterate_scenes(range all, SOLVER_PARAMETERS, uint turns)
{
    const solver s = SOLVER;
    __global solve_state *solve = solves + get_group_id(0);
    bool runs = all.count && solve->stage == SOLVE_RUNNING;
    for (uint turn = 0; turn < turns && runs; turn++) {
        const bool multiplies = solve->iterations > 0;
        FOR_EACH_SHARED(i, solve->first_coupling, multiplies ? solve->end_coupling : 0)
        pull_coupling(s, i);
        barrier(CLK_GLOBAL_MEM_FENCE);
        FOR_EACH_COLUMN(e, solve)
        if (multiplies)
            multiply_column(s, e);
        barrier(CLK_GLOBAL_MEM_FENCE);
        FOR_EACH_SHARED(b, solve->first_bundle, solve->end_bundle)
        restrict_bundle(s, b);
        steer(s, solve, true);
        FOR_EACH_COLUMN(e, solve)
        advance_column(s, e);
        runs = solve->stage == SOLVE_RUNNING;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
