/* A bound on the highest frequency of a body as it is deformed now, which limits the substep.
 *
 * Part of an element's stiffness is k g g', where g has a part g_i at each of its vertices. By
 * Cauchy-Schwarz that is at most the block diagonal k (sum of |g_j|) g_i g_i' / |g_i|. The rest is
 * at most a multiple of |dF|^2, and so likewise of the identity at each vertex. So no squared
 * frequency exceeds the greatest eigenvalue of any vertex's summed block, over its mass. */
#include "common/launch.h"
#include "dynamics/elements.h"
#include "dynamics/forces.h"

typedef struct symmetric {
    vec3 diagonal, across; /* xx, yy, zz and yz, zx, xy */
} symmetric;

/* m + weight a a' */
static inline symmetric add_outer(symmetric m, vec3 a, real weight)
{
    const symmetric sum = {along3(m.diagonal, make3(a.x * a.x, a.y * a.y, a.z * a.z), weight),
                           along3(m.across, make3(a.y * a.z, a.z * a.x, a.x * a.y), weight)};
    return sum;
}

static inline real greatest_of(symmetric m)
{
    return greatest_eigenvalue(symmetric33(m.diagonal, m.across.x, m.across.y, m.across.z));
}

static inline real padded_length(vec3 a)
{
    return root(dot3(a, a) + 0x1p-100f);
}

/* Of the vectors at corners 0 to 3, given those at 1 to 3. */
INLINED quad corner_lengths(mat3 g)
{
    const quad q = {padded_length(balance_of(g)), padded_length(g.x), padded_length(g.y),
                    padded_length(g.z)};
    return q;
}

static inline vec3 corner_bound(vec3 gradient, real length, real direct, real turning)
{
    return scale3(gradient, divide(root(direct * length + turning + 0x1p-100f), length));
}

/* For each corner a vector w, whose w w' bounds its block of k g g'. */
INLINED void bound_direct(__local float4 *corners, uint i, mat3 g, real stiffness, real turning)
{
    const quad n = corner_lengths(g);
    const real direct = stiffness * (n.a + n.b + n.c + n.d);
    store_corners(corners, i, corner_bound(balance_of(g), n.a, direct, turning),
                  make33(corner_bound(g.x, n.b, direct, turning),
                         corner_bound(g.y, n.c, direct, turning),
                         corner_bound(g.z, n.d, direct, turning)));
}

/* For each corner, as its x, a multiple of the identity that bounds its block of firm |dF|^2. */
INLINED void bound_firmness(__local float4 *corners, uint i, mat3 g, real firm)
{
    const quad n = corner_lengths(g);
    symmetric sum = {zero3(), zero3()};
    sum = add_outer(sum, balance_of(g), divide((real)1.0f, n.a));
    sum = add_outer(sum, g.x, divide((real)1.0f, n.b));
    sum = add_outer(sum, g.y, divide((real)1.0f, n.c));
    sum = add_outer(sum, g.z, divide((real)1.0f, n.d));
    const real most = firm * greatest_of(sum);
    const vec3 along = make3(most, (real)0.0f, (real)0.0f);
    store_corners(corners, i, scale3(along, n.a),
                  make33(scale3(along, n.b), scale3(along, n.c), scale3(along, n.d)));
}

/* One group for each cluster from `first`: sums its corners' bounds. Each share's diagonal goes in
 * its usual place, and the rest after all the shares. */
__kernel IN_LANES void
bound_clusters(range all, __global const cluster *clusters, __global const element_slice *elements,
               __global const preload_slice *preloads, __global const state_slice *state,
               __global const share_slice *slices, __global const corner_row *rows,
               __global float4 *shares, uint share_count, uint first,
               __global const body_span *bodies, uint only_ending)
{
    __local float4 directs[CLUSTER_CORNERS], firms[CLUSTER_CORNERS];
    cluster own = own_cluster(all.count, clusters, first);
    if (all.count && only_ending && !bodies[own.body].ends)
        own.count = own.share_count = 0;
    clear_padding(directs);
    clear_padding(firms);
    FOR_EACH_IN_GROUP (i, own.count) {
        const uint e = own.first + i;
        const mat3 change = edge_changes(elements, e, state);
        const moduli m = moduli_of(own, elements, e);
        mat3 gradients;
        real stiffness = m.lambda, turning = (real)0.0f;
        if (has_one_measure(own)) {
            const measure one = measure_element(own, elements, e, change);
            const mat3 now = add33(rest_edges(elements, e), change);
            gradients = one.gradients;
            /* Pressure also resists the turning of faces, by about the length of their edges, and a
             * moment that of a hinge's triangles. */
            turning = 2.0f * stiffness * magnitude(one.value) *
                      (own.kind == HINGES ? dot33(gradients, gradients) : root(dot33(now, now)));
        } else {
            const deformed d = deform(own, elements, preloads, e, change);
            const response r = respond(own, d.strain, m);
            gradients = times33(r.swelling, d.gradients);
            stiffness = r.bulk;
            bound_firmness(firms, i, d.gradients, r.firm);
        }
        bound_direct(directs, i, gradients, stiffness, turning);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH_IN_GROUP (i, own.share_count) {
        const uint share = own.first_share + i;
        const share_slice slice = slices[share / SLICE];
        symmetric block = {zero3(), zero3()};
        real firm = (real)0.0f;
        for (uint r = 0; r < slice.row_count; r++) {
            block = add_outer(block, gather_corners(directs, rows, slice, r, share), (real)1.0f);
            if (!has_one_measure(own))
                firm += gather_corners(firms, rows, slice, r, share).x;
        }
        store_points(shares + share, add3(block.diagonal, make3(firm, firm, firm)));
        store_points(shares + share_count + share, block.across);
    }
}

/* One element for each vertex from `first`: writes its stiffness. */
__kernel IN_LANES void
bound_vertices(range all, __global vertex_slice *vertices, __global const spring_row *springs,
               __global const share_row *share_rows, __global const float4 *shares,
               __global const state_slice *state, uint share_count, uint first,
               __global const body_span *bodies, uint only_ending)
{
    FOR_EACH (i, all) {
        const uint v = first + i;
        __global const vertex_slice *slice = vertices + v / SLICE;
        if (only_ending && !bodies[slice->body].ends)
            continue;
        const uint lane = v % SLICE;
        const vec3 shift = load_shift(state, v).high;
        symmetric block = {zero3(), zero3()};
        real sideways = (real)0.0f; /* a taut spring is stiff in every direction */
        for (uint r = 0; r < slice->spring_rows; r++) {
            const spring_input in = read_spring(springs + slice->first_spring, r,
                                                slice->spring_rows, lane, state, shift);
            const spring s = stretch_spring(in);
            const real both_ends = 2.0f * in.stiffness;
            const real taut = both_ends * greater(s.strain, (real)0.0f);
            block = add_outer(block, s.edge, divide(both_ends - taut, s.squared));
            sideways += taut;
        }

        for (uint r = 0; r < slice->share_rows; r++) {
            __global const uint *own = share_rows[slice->first_share + r].share + lane;
            block.diagonal = add3(block.diagonal, gather_points(shares, own));
            block.across = add3(block.across, gather_points(shares + share_count, own));
        }
        store_real(ROW(vertices, stiffness, v), greatest_of(block) + sideways);
    }
}
