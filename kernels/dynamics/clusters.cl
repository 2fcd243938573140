/* The forces of all elements but springs. */
#include "common/launch.h"
#include "dynamics/elements.h"

/* On corners 1 to 3. */
INLINED mat3 measured_forces(cluster own, __global const element_slice *elements, uint e,
                             __global const state_slice *state, float viscosity)
{
    const measure m = measure_element(own, elements, e, edge_changes(elements, e, state));
    real value = m.value;
    if (viscosity > 0.0f)
        value += viscosity * dot33(m.gradients, edge_rates(elements, e, state));
    return scale33(m.gradients, -value * load_real(ROW(elements, lambda, e)));
}

INLINED mat3 stress_forces(cluster own, __global const element_slice *elements,
                           __global const preload_slice *preloads, uint e,
                           __global const state_slice *state, float viscosity)
{
    const deformed d = deform(own, elements, preloads, e, edge_changes(elements, e, state));
    const moduli m = moduli_of(own, elements, e);
    const response r = respond(own, d.strain, m);
    mat3 stress = r.stress;
    if (viscosity > 0.0f) {
        const mat3 rate = times33(edge_rates(elements, e, state), transpose33(d.gradients));
        stress = along33(stress, viscous_stress(d.strain, r, rate, m), (real)viscosity);
    }
    return scale33(times33(stress, d.gradients), (real)-1.0f);
}

/* A caller that gives `kind` as a constant gets a loop with nothing of the other kinds in it. */
INLINED void press_elements(cluster own, uint kind, __global const element_slice *elements,
                            __global const preload_slice *preloads,
                            __global const state_slice *state, float viscosity,
                            __local float4 *corners)
{
    cluster known = own;
    known.kind = kind;
    FOR_EACH_IN_GROUP (i, own.count) {
        mat3 forces;
        if (has_one_measure(known))
            forces = measured_forces(known, elements, own.first + i, state, viscosity);
        else
            forces = stress_forces(known, elements, preloads, own.first + i, state, viscosity);
        store_corners(corners, i, balance_of(forces), forces);
    }
}

/* One group for each cluster from `first`: writes its elements' forces in its shares. */
__kernel IN_LANES void
press_clusters(range all, __global const cluster *clusters, __global const element_slice *elements,
               __global const preload_slice *preloads, __global const state_slice *state,
               __global const share_slice *slices, __global const corner_row *rows,
               __global float4 *shares, __global const body_span *bodies, uint first)
{
    __local float4 corners[CLUSTER_CORNERS];
    const cluster own = busy_cluster(all.count, clusters, first, bodies);
    const float viscosity = own.count ? bodies[own.body].viscosity : 0.0f;
    clear_padding(corners);
    if (own.kind == SPRING_TETS)
        press_elements(own, SPRING_TETS, elements, preloads, state, viscosity, corners);
    else if (own.kind == COROTATED_TETS)
        press_elements(own, COROTATED_TETS, elements, preloads, state, viscosity, corners);
    else if (own.kind == NEO_HOOKEAN_TETS)
        press_elements(own, NEO_HOOKEAN_TETS, elements, preloads, state, viscosity, corners);
    else if (own.kind == TRIANGLES)
        press_elements(own, TRIANGLES, elements, preloads, state, viscosity, corners);
    else
        press_elements(own, HINGES, elements, preloads, state, viscosity, corners);
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH_IN_GROUP (i, own.share_count) {
        const uint share = own.first_share + i;
        const share_slice slice = slices[share / SLICE];
        vec3 sum = zero3();
        for (uint r = 0; r < slice.row_count; r++)
            sum = add3(sum, gather_corners(corners, rows, slice, r, share));
        store_points(shares + share, sum);
    }
}
