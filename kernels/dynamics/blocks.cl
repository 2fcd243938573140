/* The stiffness matrix: each element writes its blocks, and each vertex sums those of its rows. */
#include "common/launch.h"
#include "dynamics/elements.h"
#include "dynamics/forces.h"
#include "dynamics/matrix_layout.h"

INLINED whole load_whole(__global const uint *from)
{
    return *(__global const whole *)from;
}

/* An element's Hessian: that of `curve` in the axes `left`, or where `is_direct`, stiffness g g'.
 */
typedef struct hessian {
    curvature curve;
    mat3 left;
    mat3 gradients; /* of corners 1 to 3; unless direct, in the axes of the singular values */
    mask is_direct;
} hessian;

INLINED hessian hessian_of(cluster own, __global const element_slice *elements,
                           __global const preload_slice *preloads, uint e, mat3 change,
                           float concavity)
{
    const mat3 none = diagonal33((real)0.0f);
    hessian h = {{zero3(), none, zero3(), zero3()}, none, none, (real)1.0f > 0.0f};
    moduli m = moduli_of(own, elements, e);
    if (has_one_measure(own))
        h.gradients = measure_element(own, elements, e, change).gradients;
    if (own.kind == HINGES)
        return h;
    if (own.kind == SPRING_TETS)
        m.lambda = volume_modulus(elements, e);
    const deformed d = deform(own, elements, preloads, e, change);
    const singular parts = decompose(d.strain.f);
    const curvature whole_curve = curvature_of(own.kind, parts.values, m);
    h.curve = make_convex(whole_curve);
    if (concavity > 0.0f) {
        const real kept = (real)concavity;
        h.curve.scaling =
            along33(h.curve.scaling, sub33(whole_curve.scaling, h.curve.scaling), kept);
        h.curve.twist = along3(h.curve.twist, sub3(whole_curve.twist, h.curve.twist), kept);
        h.curve.shear = along3(h.curve.shear, sub3(whole_curve.shear, h.curve.shear), kept);
    }
    h.left = parts.left;
    /* A flat tet has no F. Only among springs has it any stiffness. */
    h.is_direct = load_real(ROW(elements, inverse, e)) == 0.0f;
    h.gradients = pick33(h.is_direct, h.gradients, times33(transpose33(parts.right), d.gradients));
    return h;
}

/* One group for each cluster: writes the blocks of its elements. */
__kernel IN_LANES void find_element_blocks(range all, __global const cluster *clusters,
                                           __global const element_slice *elements,
                                           __global const preload_slice *preloads,
                                           __global const state_slice *state,
                                           __global const body_span *bodies, __global float4 *terms)
{
    const cluster own = busy_cluster(all.count, clusters, 0, bodies);
    FOR_EACH_IN_GROUP (i, own.count) {
        const uint e = own.first + i;
        const hessian h = hessian_of(own, elements, preloads, e, edge_changes(elements, e, state),
                                     bodies[own.body].concavity);
        const vec3 g[4] = {balance_of(h.gradients), h.gradients.x, h.gradients.y, h.gradients.z};
        const real stiffness = load_real(ROW(elements, lambda, e));
        for (uint pair = 0; pair < 6; pair++) {
            const uint a = (pair > 2) + (pair > 4), b = pair < 3 ? pair + 1 : pair == 3 ? 2 : 3;
            if (own.kind == TRIANGLES && b == 3)
                continue;
            const mask in_order =
                load_whole(ROW(elements, corner[a], e)) < load_whole(ROW(elements, corner[b], e));
            const vec3 lower = pick3(in_order, g[a], g[b]), upper = pick3(in_order, g[b], g[a]);
            mat3 block = outer33(scale3(lower, stiffness), upper);
            if (own.kind != HINGES)
                block = pick33(h.is_direct, block,
                               times33(times33(h.left, curvature_block(h.curve, lower, upper)),
                                       transpose33(h.left)));
            __global float4 *to = terms + e * ELEMENT_QUADS + 3 * pair;
            store_spaced(to, ELEMENT_QUADS, block.x, (real)0.0f);
            store_spaced(to + 1, ELEMENT_QUADS, block.y, (real)0.0f);
            store_spaced(to + 2, ELEMENT_QUADS, block.z, (real)0.0f);
        }
    }
}

/* A slack spring resists only along itself, and a taut one in every direction. */
INLINED mat3 spring_block(spring_input in, float concavity)
{
    const spring s = stretch_spring(in);
    const real taut =
        in.stiffness * greater(s.strain, concavity > 0.0f ? concavity * s.strain : (real)0.0f);
    return raise33(scale33(outer33(s.edge, s.edge), divide(taut - in.stiffness, s.squared)), -taut);
}

/* One element for each vertex: writes the blocks of its rows. Its springs lie in the same order. */
__kernel IN_LANES void
sum_blocks(range all, __global const vertex_slice *vertices, __global const spring_row *springs,
           __global const state_slice *state, __global const body_span *bodies,
           __global const matrix_slice *slices, __global const neighbour_row *neighbours,
           __global const term_list *lists, __global const term_row *rows,
           __global const float4 *terms, __global block_row *blocks)
{
    FOR_EACH (v, all) {
        __global const vertex_slice *own = vertices + v / SLICE;
        const matrix_slice slice = slices[v / SLICE];
        const uint lane = v % SLICE, count = bodies[own->body].idle ? 0 : slice.row_count;
        for (uint r = 0; r < count; r++) {
            const uint row = slice.first_row + r;
            const term_list list = lists[row];
            mat3 sum = diagonal33((real)0.0f);
            for (uint t = list.first; t < list.first + list.count; t++) {
                __global const uint *quads = rows[t].quad + lane;
                sum =
                    add33(sum, make33(gather_points(terms, quads), gather_points(terms + 1, quads),
                                      gather_points(terms + 2, quads)));
            }
            lane_array is_lower;
            for (uint k = 0; k < LANES; k++)
                is_lower.lane[k] = v + k < neighbours[row].slot[lane + k] ? 1.0f : 0.0f;
            sum = pick33(is_lower.all > 0.0f, sum, transpose33(sum));
            if (r < own->spring_rows)
                sum = add33(
                    sum, spring_block(read_spring(springs + own->first_spring, r, own->spring_rows,
                                                  lane, state, load_shift(state, v).high),
                                      bodies[own->body].concavity));
            sum = scale33(sum, (real)bodies[own->body].elastic);
            store_rows(blocks[row].column[0][0] + lane, SLICE, flush3(sum.x, 0x1p-60f));
            store_rows(blocks[row].column[1][0] + lane, SLICE, flush3(sum.y, 0x1p-60f));
            store_rows(blocks[row].column[2][0] + lane, SLICE, flush3(sum.z, 0x1p-60f));
        }
    }
}
