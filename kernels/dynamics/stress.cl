/* The stress and strain of each element, for the caller to read. */
#include "common/launch.h"
#include "dynamics/elements.h"

/* One element for each of a body's tets or triangles, which `own` describes as one cluster. Writes
 * three float4s: the diagonals of Cauchy's stress and of Green's strain, each with its xy, and then
 * the yz and xz of each. */
__kernel void measure_stresses(range all, cluster own, __global const element_slice *elements,
                               __global const preload_slice *preloads,
                               __global const state_slice *state, __global float4 *tensors)
{
    FOR_EACH (i, all) {
        const uint e = own.first + i;
        const deformed d = deform(own, elements, preloads, e, edge_changes(elements, e, state));
        moduli m = moduli_of(own, elements, e);
        /* Springs have no stress of their own: this is that of the solid which they stand for. */
        if (own.kind == SPRING_TETS)
            m.lambda = m.mu + volume_modulus(elements, e);
        const float volume = greater(magnitude(1.0f + d.strain.growth), 0x1p-10f);
        const mat3 stress =
            scale33(times33(respond(own, d.strain, m).stress, transpose33(d.strain.f)),
                    divide(*ROW(elements, inverse, e), volume));
        mat3 green = scale33(d.strain.metric, 0.5f);
        if (own.kind == TRIANGLES) {
            const mat3 axes = rest_edges(elements, e);
            green = times33(times33(axes, green), transpose33(axes));
        }
        const float least = 0x1p-60f;
        store_spaced(tensors + 3 * i, 3, flush3(make3(stress.x.x, stress.y.y, stress.z.z), least),
                     flush(stress.x.y, least));
        store_spaced(tensors + 3 * i + 1, 3, flush3(make3(green.x.x, green.y.y, green.z.z), least),
                     flush(green.x.y, least));
        store_spaced(tensors + 3 * i + 2, 3,
                     flush3(make3(stress.y.z, stress.x.z, green.y.z), least),
                     flush(green.x.z, least));
    }
}
