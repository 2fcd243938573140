/* Reading the elements of a cluster, LANES at a time from element e of the world. Strain comes from
 * rest edges and differences of shift, never from positions, so that it keeps its precision. */
#ifndef PAL_DYNAMICS_ELEMENTS_H
#define PAL_DYNAMICS_ELEMENTS_H

#include "dynamics/materials.h"
#include "dynamics/measures.h"
#include "dynamics/vertex.h"

INLINED mat3 rest_edges(__global const element_slice *elements, uint e)
{
    return make33(LOAD3(elements, edge[0], e), LOAD3(elements, edge[1], e),
                  LOAD3(elements, edge[2], e));
}

/* Of the points at corners 1 to 3, each less that at corner 0. */
INLINED mat3 corner_differences(__global const element_slice *elements, uint e,
                                __global const float4 *points)
{
    const vec3 base = gather_points(points, ROW(elements, corner[0], e));
    return make33(sub3(gather_points(points, ROW(elements, corner[1], e)), base),
                  sub3(gather_points(points, ROW(elements, corner[2], e)), base),
                  sub3(gather_points(points, ROW(elements, corner[3], e)), base));
}

INLINED mat3 edge_changes(__global const element_slice *elements, uint e,
                          __global const state_slice *state)
{
    return corner_differences(elements, e, (__global const float4 *)state);
}

INLINED mat3 edge_rates(__global const element_slice *elements, uint e,
                        __global const state_slice *state)
{
    return corner_differences(elements, e, (__global const float4 *)state + SLICE);
}

INLINED moduli moduli_of(cluster own, __global const element_slice *elements, uint e)
{
    const moduli m = {load_real(ROW(elements, mu, e)),
                      own.is_tangled ? (real)0.0f : load_real(ROW(elements, lambda, e))};
    return m;
}

/* Whether the elements are those of dynamics/measures.h, and not of dynamics/materials.h. */
static inline bool has_one_measure(cluster own)
{
    return own.kind == SPRING_TETS || own.kind == HINGES;
}

INLINED measure measure_element(cluster own, __global const element_slice *elements, uint e,
                                mat3 change)
{
    if (own.kind == HINGES)
        return measure_bend(rest_edges(elements, e), change, load_real(ROW(elements, inverse, e)));
    return measure_volume(rest_edges(elements, e), change);
}

typedef struct deformed {
    strain strain;
    mat3 gradients; /* of the shape functions of corners 1 to 3 */
} deformed;

INLINED deformed deform_triangle(__global const element_slice *elements, uint e, mat3 change)
{
    const mat3 rest = rest_edges(elements, e);
    const deformed d = {strain_sheet(rest.x, rest.y, scale3(change.x, rest.z.x),
                                     along3(scale3(change.x, rest.z.y), change.y, rest.z.z)),
                        make33(make3(rest.z.x, rest.z.y, (real)0.0f),
                               make3((real)0.0f, rest.z.z, (real)0.0f), zero3())};
    return d;
}

INLINED deformed deform_tet(cluster own, __global const element_slice *elements,
                            __global const preload_slice *preloads, uint e, mat3 given)
{
    mat3 rest = rest_edges(elements, e), change = given;
    if (own.is_preloaded) {
        const uint p = own.first_preload * SLICE + (e - own.first);
        const mat3 preload = make33(LOAD3(preloads, edge[0], p), LOAD3(preloads, edge[1], p),
                                    LOAD3(preloads, edge[2], p));
        rest = sub33(rest, preload);
        change = add33(change, preload);
    }
    const mat3 gradients =
        scale33(cofactors33(rest), load_real(ROW(elements, inverse, e)) * 0x1.555556p-3f);
    const deformed d = {strain_solid(times33(change, transpose33(gradients))), gradients};
    return d;
}

INLINED deformed deform(cluster own, __global const element_slice *elements,
                        __global const preload_slice *preloads, uint e, mat3 change)
{
    if (own.kind == TRIANGLES)
        return deform_triangle(elements, e, change);
    return deform_tet(own, elements, preloads, e, change);
}

INLINED response respond(cluster own, strain s, moduli m)
{
    if (own.kind == TRIANGLES)
        return membrane(s, m);
    if (own.kind == NEO_HOOKEAN_TETS)
        return neo_hookean(s, m);
    return corotated(s, m);
}

/* The volume term's modulus, lambda - mu, times the tet's volume; 0 if it is flat. */
INLINED real volume_modulus(__global const element_slice *elements, uint e)
{
    const real inverse = load_real(ROW(elements, inverse, e));
    const real six =
        pick(inverse > 0.0f, divide((real)6.0f, greater(inverse, (real)0x1p-60f)), (real)0.0f);
    return load_real(ROW(elements, lambda, e)) * six * six;
}

/* What corner 0 has, when the four add up to nothing. */
INLINED vec3 balance_of(mat3 others)
{
    return sub3(sub3(sub3(zero3(), others.x), others.y), others.z);
}

/* For kernels with one group for each cluster. */
#define CLUSTER_CORNERS (NO_CORNER / 4 + 1) /* float4s of local memory */

/* Runs i over this work-item's part of `count` elements of the cluster, LANES at a time. */
#define FOR_EACH_IN_GROUP(i, count)                                                                \
    for (uint i = (uint)get_local_id(0) * LANES; i < (count); i += (uint)get_local_size(0) * LANES)

/* This group's cluster, which is empty in a launch over none. */
static inline cluster own_cluster(uint count, __global const cluster *clusters, uint first)
{
    cluster own = {0, 0, 0, 0, 0, 0, 0, 0, 0};
    if (count)
        own = clusters[first + get_group_id(0)];
    return own;
}

/* The same, and empty too if its body is idle. */
static inline cluster busy_cluster(uint count, __global const cluster *clusters, uint first,
                                   __global const body_span *bodies)
{
    cluster own = own_cluster(count, clusters, first);
    if (count && bodies[own.body].idle)
        own.count = own.share_count = 0;
    return own;
}

static inline void clear_padding(__local float4 *corners)
{
    if (get_local_id(0) == 0)
        corners[NO_CORNER / 4] = (float4)0.0f;
}

/* A vector for each corner of the cluster's elements i onwards. */
INLINED void store_corners(__local float4 *corners, uint i, vec3 a, mat3 others)
{
    const vec3 b = others.x, c = others.y, d = others.z;
    store_local(corners + 3 * i, 3, a.x, a.y, a.z, b.x);
    store_local(corners + 3 * i + 1, 3, b.y, b.z, c.x, c.y);
    store_local(corners + 3 * i + 2, 3, c.z, d.x, d.y, d.z);
}

/* The corners in row r of shares `share` onwards. */
INLINED vec3 gather_corners(__local const float4 *corners, __global const corner_row *rows,
                            share_slice slice, uint r, uint share)
{
    return gather_local((__local const float *)corners,
                        rows[slice.first_row + r].place + share % SLICE);
}

/* quads[k * stride] gets lane k of a vector and a fourth float. */
INLINED void store_spaced(__global float4 *quads, uint stride, vec3 a, real fourth)
{
#define STORE_SPACED(k, value) quads[(k)*stride] = value
    TO_LANES(STORE_SPACED, a.x, a.y, a.z, fourth);
}

#endif
