/* The skins of layered bodies, node by node. See docs/layered_method.md.
 *
 * A node is where its bones carry its rest position, plus its displacement, turned by the blend of
 * their rotations. Over a substep it goes straight, by its `base` plus its turned shift. */
#include "dynamics/layered.h"

#define BONE_QUADS 8U

/* Quad `which` of each lane's bone. */
INLINED quad gather_bones(__global const bone_step *bones, __global const uint *indices, uint which)
{
    __global const float4 *quads = (__global const float4 *)bones + which;
#define OF_BONE(k) quads[BONE_QUADS * indices[k]]
    return QUAD_FROM_LANES(OF_BONE);
}

INLINED real apply_row(quad row, vec3 point)
{
    return dot3(first_three(row), point) + row.d;
}

typedef struct carriage {
    vec3 point;
    quad turn;
} carriage;

/* At end 0, where the bones have the nodes. At end 1, how far they take them from there. */
INLINED carriage carry(__global const skin_slice *slice, uint lane, __global const bone_step *bones,
                       uint end)
{
    const vec3 rest = load_rows(slice->rest[0] + lane, SKIN_SLICE);
    const quad first = gather_bones(bones, slice->bones[0] + lane, 6 + end);
    vec3 point = zero3(), axis = zero3();
    real cosine = (real)0.0f;
    for (uint k = 0; k < slice->bone_count; k++) {
        __global const uint *indices = slice->bones[k] + lane;
        const real weight = load_real(slice->weights[k] + lane);
        point = along3(point,
                       make3(apply_row(gather_bones(bones, indices, 3 * end), rest),
                             apply_row(gather_bones(bones, indices, 3 * end + 1), rest),
                             apply_row(gather_bones(bones, indices, 3 * end + 2), rest)),
                       weight);
        const quad q = gather_bones(bones, indices, 6 + end);
        const real side = dot3(first_three(q), first_three(first)) + q.d * first.d;
        const real share = pick(side < 0.0f, -weight, weight);
        axis = along3(axis, first_three(q), share);
        cosine += q.d * share;
    }
    const carriage c = {point, {axis.x, axis.y, axis.z, cosine}};
    return c;
}

/* The way out along their fibres that leaves these displacements no deeper than a share of the
 * skin. */
INLINED vec3 way_out(vec3 fibre, vec3 displacement, real deepest)
{
    const real excess = greater(dot3(displacement, fibre) - deepest, (real)0.0f);
    return scale3(fibre, -divide(excess, dot3(fibre, fibre)));
}

/* Finds where each node starts, its turned displacement there, how far it would fly alone, and the
 * inverse of its block. `pulls` are the applied forces over the masses. */
__kernel IN_LANES void
begin_skins(range all, __global const skin_slice *slices, __global const layer_step *steps,
            __global const bone_step *bones, __global const float4 *displacements,
            __global const float4 *velocities, __global const float4 *pulls, float h,
            __global float4 *starts, __global float4 *lifts, __global float4 *flights,
            __global float4 *shifts, __global skin_system *systems)
{
    FOR_EACH (i, all) {
        __global const skin_slice *slice = slices + i / SKIN_SLICE;
        __global const layer_step *step = steps + slice->layer;
        const uint lane = i % SKIN_SLICE;
        const carriage c = carry(slice, lane, bones, 0);
        const vec3 displacement = load_points(displacements + i);
        const vec3 lift = apply33(quaternion_axes(c.turn.d, first_three(c.turn)), displacement);
        store_points(starts + i, add3(c.point, lift));
        store_points(lifts + i, lift);
        store_points(flights + i, along3(along3(spread_point(step->fall),
                                                load_points(velocities + i), (real)step->coasting),
                                         load_points(pulls + i), (real)(h * h)));
        store_points(shifts + i, scale3(displacement, (real)(1.0f - step->lag)));

        const mat3 block = raise33(
            scale33(whole_sym3(load_block(slice->own[0] + lane)), (real)step->stiffening), 1.0f);
        const real scale = divide((real)1.0f, trace33(block));
        const sym3 inverse =
            half33(scale33(whole_sym3(invert_sym3(half33(scale33(block, scale)))), scale));
        __global float *to = systems[i / SKIN_SLICE].inverse[0] + lane;
        store_rows(to, SKIN_SLICE, make3(inverse.xx, inverse.yy, inverse.zz));
        store_rows(to + 3 * SKIN_SLICE, SKIN_SLICE, make3(inverse.yz, inverse.zx, inverse.xy));
    }
}

/* Takes the bones' latest move. If they had another before, it distributes the difference. */
__kernel IN_LANES void
place_skins(range all, __global const skin_slice *slices, __global const layer_step *steps,
            __global const bone_step *bones, __global const float4 *displacements,
            __global const float4 *lifts, __global const float4 *flights, uint distributes,
            __global float4 *bases, __global float4 *turns, __global float4 *shifts,
            __global skin_system *systems, __global float *claims)
{
    FOR_EACH (i, all) {
        __global const skin_slice *slice = slices + i / SKIN_SLICE;
        __global const layer_step *step = steps + slice->layer;
        const uint lane = i % SKIN_SLICE;
        const carriage c = carry(slice, lane, bones, 1);
        const mat3 axes = quaternion_axes(c.turn.d, first_three(c.turn));
        const vec3 kept = scale3(load_points(displacements + i), (real)step->lag);
        const vec3 base = add3(c.point, sub3(apply33(axes, kept), load_points(lifts + i)));
        vec3 shift = load_points(shifts + i);
        if (distributes) {
            const vec3 before = add3(load_points(bases + i), apply33(load_axes(turns + i), shift));
            shift = along3(shift, sub3(apply_transposed33(axes, sub3(before, base)), shift),
                           (real)step->staying);
        }
        const vec3 fibre = load_rows(slice->fibre[0] + lane, SKIN_SLICE);
        const real deepest = greater(dot3(load_points(displacements + i), fibre), (real)SKIN_FLAT);
        shift = add3(shift, way_out(fibre, add3(shift, kept), deepest));
        store_points(shifts + i, flush3(shift, LEAST_SHIFT));
        store_points(bases + i, base);
        store_quads(turns + i, c.turn.a, c.turn.b, c.turn.c, c.turn.d);
        store_rows(systems[i / SKIN_SLICE].aim[0] + lane, SKIN_SLICE,
                   apply_transposed33(axes, sub3(load_points(flights + i), base)));
        store_real(claims + i, (real)0.0f);
    }
}

/* One block Jacobi sweep with momentum. `others` has the shifts of the sweep before, and gets the
 * next. */
__kernel IN_LANES void
relax_skins(range all, __global const skin_slice *slices, __global const layer_step *steps,
            __global const skin_link *links, __global const skin_system *systems,
            __global const float4 *shifts, float stride, float momentum, __global float4 *others)
{
    FOR_EACH (i, all) {
        __global const skin_slice *slice = slices + i / SKIN_SLICE;
        __global const skin_system *system = systems + i / SKIN_SLICE;
        const uint lane = i % SKIN_SLICE;
        vec3 force = zero3();
        for (uint k = 0; k < slice->link_count; k++) {
            __global const skin_link *link = links + slice->first_link + k;
            const mat3 block = make33(load_rows(link->block[0] + lane, SKIN_SLICE),
                                      load_rows(link->block[3] + lane, SKIN_SLICE),
                                      load_rows(link->block[6] + lane, SKIN_SLICE));
            force = add3(force, apply33(block, gather_points(shifts, link->other + lane)));
        }
        const vec3 alone = apply_sym3(load_block(system->inverse[0] + lane),
                                      along3(load_rows(system->aim[0] + lane, SKIN_SLICE), force,
                                             (real)-steps[slice->layer].stiffening));
        const vec3 shift = load_points(shifts + i);
        vec3 next = along3(shift, sub3(alone, shift), (real)stride);
        if (momentum > 0.0f)
            next = along3(next, sub3(shift, load_points(others + i)), (real)momentum);
        store_points(others + i, flush3(next, LEAST_SHIFT));
    }
}

/* Finds where each node ends, and the push that takes it off its flight. If the skin `swells`, its
 * dents come out as far as they could in the time, for a search for contacts. */
__kernel IN_LANES void land_skins(range all, __global const skin_slice *slices,
                                  __global const layer_step *steps, __global const float4 *starts,
                                  __global const float4 *flights, __global const float4 *bases,
                                  __global const float4 *turns, __global const float4 *shifts,
                                  uint swells, __global float4 *ends, __global float4 *pushes)
{
    FOR_EACH (i, all) {
        __global const skin_slice *slice = slices + i / SKIN_SLICE;
        const real mass = load_real(slice->mass + i % SKIN_SLICE);
        vec3 shift = load_points(shifts + i);
        if (swells) {
            const vec3 fibre = load_rows(slice->fibre[0] + i % SKIN_SLICE, SKIN_SLICE);
            shift = along3(shift, way_out(fibre, shift, (real)0.0f),
                           (real)(1.0f - steps[slice->layer].staying));
        }
        const vec3 move = add3(load_points(bases + i), apply33(load_axes(turns + i), shift));
        store_points(ends + i, add3(load_points(starts + i), move));
        store_points(pushes + i,
                     flush3(scale3(sub3(move, load_points(flights + i)), mass), LEAST_SHIFT));
    }
}

/* Takes the move as the new state. */
__kernel IN_LANES void finish_skins(range all, __global const skin_slice *slices,
                                    __global const layer_step *steps, __global const float4 *ends,
                                    __global const float4 *bases, __global const float4 *turns,
                                    __global const float4 *shifts, __global float4 *displacements,
                                    __global float4 *velocities)
{
    FOR_EACH (i, all) {
        __global const layer_step *step = steps + slices[i / SKIN_SLICE].layer;
        const vec3 shift = load_points(shifts + i);
        const vec3 move = add3(load_points(bases + i), apply33(load_axes(turns + i), shift));
        const vec3 added = add3(spread_point(step->drift),
                                cross3(spread_point(step->spin), load_points(ends + i)));
        store_points(velocities + i, flush3(along3(added, move, (real)step->rate), LEAST_SHIFT));
        store_points(
            displacements + i,
            flush3(along3(shift, load_points(displacements + i), (real)step->lag), LEAST_SHIFT));
    }
}
