/* Moving a display mesh with its tets. */
#include "common/launch.h"
#include "common/points.h"
#include "dynamics/display_layout.h"
#include "runtime/spacing.h"

static inline vec3 point_at(__global const float4 *points, uint i)
{
    const float4 p = points[i];
    return make3(p.x, p.y, p.z);
}

/* One element is a vertex. Writes its place in the body's frame to `places`, where float32 holds it
 * best, and that times `unit` plus the origin x, y, z to `positions`. */
__kernel void place_display(range all, __global const display_vertex *vertices,
                            __global const float4 *state, uint first_address, float unit, float x,
                            float y, float z, __global float4 *places, __global float *positions,
                            pal_spacing position_at)
{
    FOR_EACH (v, all) {
        __global const display_vertex *vertex = vertices + v;
        const vec3 first = point_at(state, first_address + vertex->corners[0]);
        vec3 shift = zero3();
#pragma unroll
        for (uint k = 0; k < 3; k++)
            shift =
                along3(shift, sub3(point_at(state, first_address + vertex->corners[k + 1]), first),
                       vertex->weights[k]);
        const vec3 place = flush3(add3(spread_point(vertex->rest), add3(first, shift)), 0x1p-36f);
        places[v] = (float4)(place.x, place.y, place.z, 0.0f);
        if (position_at.stride)
            store_rows(positions + place_of(position_at, v), 1,
                       along3(make3(x, y, z), place, unit));
    }
}

/* One element is a vertex. Items first[v] to first[v + 1] - 1 of `fans` are the other two corners
 * of each of its triangles. */
__kernel void find_display_normals(range all, __global const uint *first,
                                   __global const uint2 *fans, __global const float4 *places,
                                   __global float *normals, pal_spacing normal_at)
{
    FOR_EACH (v, all) {
        const vec3 here = point_at(places, v);
        vec3 sum = zero3();
        for (uint i = first[v]; i < first[v + 1]; i++)
            sum = add3(sum, cross3(sub3(point_at(places, fans[i].x), here),
                                   sub3(point_at(places, fans[i].y), here)));
        store_rows(normals + place_of(normal_at, v), 1, flush3(direction3(sum), 0x1p-24f));
    }
}
