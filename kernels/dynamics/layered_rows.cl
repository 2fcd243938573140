/* The contacts and ties of layered bodies, and the projection of the skins' pushes on their bones.
 * Rows that share a node lie together in an island, which one work-item takes in order. */
#include "dynamics/layered.h"

static inline vec3 point_of(float4 a)
{
    return make3(a.x, a.y, a.z);
}

static inline float4 quad_of(vec3 a)
{
    return (float4)(a.x, a.y, a.z, 0.0f);
}

static inline void put_point(__global float *to, vec3 a)
{
    vstore4(quad_of(a), 0, to);
}

/* The normal and two tangents. */
static inline mat3 axes_of_row(__global const skin_row *row)
{
    const vec3 normal = spread_point(row->normal);
    const vec3 across = direction3(magnitude(normal.x) < 0.7f ? make3(0.0f, -normal.z, normal.y)
                                                              : make3(normal.z, 0.0f, -normal.x));
    return make33(normal, across, cross3(normal, across));
}

static inline vec3 fibre_of(__global const skin_slice *slices, uint node)
{
    return load_rows(slices[node / SKIN_SLICE].fibre[0] + node % SKIN_SLICE, SKIN_SLICE);
}

/* The part of a node's displacement that is not in its shift. */
static inline vec3 kept_of(__global const skin_slice *slices, __global const layer_step *steps,
                           __global const float4 *displacements, uint node)
{
    return scale3(point_of(displacements[node]), steps[slices[node / SKIN_SLICE].layer].lag);
}

/* One work-item for each row: takes it into the skins' axes. A `fresh` row has no push yet. */
__kernel void grip_rows(range all, __global const skin_row *rows, __global const skin_slice *slices,
                        __global const layer_step *steps, __global const skin_system *systems,
                        __global const float4 *displacements, __global const float4 *starts,
                        __global const float4 *bases, __global const float4 *turns, uint fresh,
                        __global skin_grip *grips)
{
    FOR_EACH (r, all) {
        __global const skin_row *row = rows + r;
        __global skin_grip *grip = grips + r;
        const mat3 axes = axes_of_row(row);
        vec3 offset = scale3(spread_point(row->target), -1.0f);
        if (row->kind == SKIN_TIE)
            offset = add3(offset, point_of(starts[row->nodes[0]]));
        for (uint k = 0; k < row->count; k++)
            offset = along3(offset, point_of(bases[row->nodes[k]]), row->weights[k]);
        offset = apply_transposed33(axes, offset);

        mat3 mobility = diagonal33(0.0f);
        for (uint k = 0; k < row->count; k++) {
            const uint node = row->nodes[k], slice = node / SKIN_SLICE, lane = node % SKIN_SLICE;
            mat3 gradients =
                scale33(times33(transpose33(load_axes(turns + node)), axes), row->weights[k]);
            if (row->kind == SKIN_STOP) {
                const vec3 fibre = fibre_of(slices, node);
                const float depth = divide(1.0f, length3(fibre));
                const float sunk = dot3(kept_of(slices, steps, displacements, node), fibre);
                gradients = make33(scale3(fibre, -depth), zero3(), zero3());
                offset = make3((SKIN_FLAT - sunk) * depth, 0.0f, 0.0f);
            }
            const mat3 inverse = whole_sym3(load_block(systems[slice].inverse[0] + lane));
            const mat3 responses =
                scale33(times33(inverse, gradients), divide(1.0f, slices[slice].mass[lane]));
            mobility = add33(mobility, times33(transpose33(gradients), responses));
            put_point(grip->gradients[k][0], gradients.x);
            put_point(grip->gradients[k][1], gradients.y);
            put_point(grip->gradients[k][2], gradients.z);
            put_point(grip->responses[k][0], responses.x);
            put_point(grip->responses[k][1], responses.y);
            put_point(grip->responses[k][2], responses.z);
        }
        put_point(grip->offset, offset);
        put_point(grip->mobility[0], mobility.x);
        put_point(grip->mobility[1], mobility.y);
        put_point(grip->mobility[2], mobility.z);
        if (fresh)
            put_point(grip->push, zero3());
    }
}

static inline float value_of(__global const skin_row *row, __global const skin_grip *grip,
                             __global const float4 *shifts, uint which)
{
    float value = grip->offset[which];
    for (uint k = 0; k < row->count; k++)
        value += dot3(spread_point(grip->gradients[k][which]), point_of(shifts[row->nodes[k]]));
    return value;
}

static inline void push_nodes(__global const skin_row *row, __global const skin_grip *grip,
                              vec3 push, __global float4 *shifts)
{
    for (uint k = 0; k < row->count; k++)
        shifts[row->nodes[k]] += (vload4(0, grip->responses[k][0]) * push.x +
                                  vload4(0, grip->responses[k][1]) * push.y) +
                                 vload4(0, grip->responses[k][2]) * push.z;
}

/* Meets one row, where a push moves the nodes by `stride` times their response: first its friction
 * and then its normal, so that it ends clear. Returns how far it had to move along that. */
static inline float meet_row(__global const skin_row *row, __global skin_grip *grip, float stride,
                             __global float4 *shifts)
{
    const vec3 before = spread_point(grip->push);
    const float clear = value_of(row, grip, shifts, 0);
    if (row->kind != SKIN_TIE && before.x == 0.0f && clear >= 0.0f)
        return 0.0f;
    const mat3 mobility =
        raise33(scale33(make33(spread_point(grip->mobility[0]), spread_point(grip->mobility[1]),
                               spread_point(grip->mobility[2])),
                        stride),
                row->compliance);
    const vec3 value =
        along3(make3(clear, value_of(row, grip, shifts, 1), value_of(row, grip, shifts, 2)), before,
               row->compliance);
    vec3 push = before;
    if (row->kind == SKIN_TIE) {
        const float scale = divide(1.0f, trace33(mobility));
        push =
            along3(push, apply_sym3(invert_sym3(half33(scale33(mobility, scale))), value), -scale);
    } else {
        const float stiffness = divide(1.0f, mobility.x.x);
        push.x = greater(before.x - value.x * stiffness, 0.0f);
        if (row->friction > 0.0f) {
            const float step =
                divide(1.0f, greater(mobility.y.y, mobility.z.z) + magnitude(mobility.y.z));
            push.y -= step * (value.y + mobility.x.y * (push.x - before.x));
            push.z -= step * (value.z + mobility.x.z * (push.x - before.x));
            const float size = root(push.y * push.y + push.z * push.z);
            const float bound = row->friction * push.x;
            const float share = size > bound ? divide(bound, size) : 1.0f;
            push.y *= share;
            push.z *= share;
            const float raised =
                mobility.x.y * (push.y - before.y) + mobility.x.z * (push.z - before.z);
            push.x = greater(before.x - (value.x + raised) * stiffness, 0.0f);
        }
    }
    push = flush3(push, LEAST_SHIFT);
    if (row->kind != SKIN_TIE && push.x == 0.0f)
        push = zero3();
    put_point(grip->push, push);
    push_nodes(row, grip, scale3(sub3(push, before), stride), shifts);
    return magnitude(push.x - before.x) * mobility.x.x;
}

/* Stops once no row moves by more than `enough`. */
static inline void meet_rows(__global const skin_row *rows, __global skin_grip *grips, uint first,
                             uint end, float stride, uint rounds, float enough,
                             __global float4 *shifts)
{
    for (uint round = 0; round < rounds; round++) {
        float most = 0.0f;
        for (uint r = first; r < end; r++)
            most = greater(most, meet_row(rows + r, grips + r, stride, shifts));
        if (most <= enough)
            break;
    }
}

/* One work-item for each island: adds the rows' pushes to a sweep, and mends them. */
__kernel void project_skins(range all, __global const uint *islands, __global const skin_row *rows,
                            float stride, uint rounds, float enough, __global skin_grip *grips,
                            __global float4 *shifts)
{
    FOR_EACH (i, all) {
        const uint first = islands[i], end = islands[i + 1];
        for (uint r = first; r < end; r++)
            if (grips[r].push[0] != 0.0f || rows[r].kind == SKIN_TIE)
                push_nodes(rows + r, grips + r, scale3(spread_point(grips[r].push), stride),
                           shifts);
        meet_rows(rows, grips, first, end, stride, rounds, enough, shifts);
    }
}

/* Likewise, for shifts that have the pushes already, and that the bones have moved since. What
 * that takes is no load, so the pushes are put back. */
__kernel void settle_skins(range all, __global const uint *islands, __global const skin_row *rows,
                           uint rounds, float enough, __global skin_grip *grips,
                           __global float4 *shifts)
{
    FOR_EACH (i, all) {
        const uint first = islands[i], end = islands[i + 1];
        for (uint r = first; r < end; r++)
            put_point(grips[r].spare, spread_point(grips[r].push));
        meet_rows(rows, grips, first, end, 1.0f, rounds, enough, shifts);
        for (uint r = first; r < end; r++)
            put_point(grips[r].push, spread_point(grips[r].spare));
    }
}

static inline bool holds(__global const skin_row *row, __global const skin_grip *grip)
{
    return row->kind == SKIN_TIE || (row->kind == SKIN_CONTACT && grip->push[0] > 0.0f);
}

/* One work-item for each island: sums for each node the weights of the rows that hold it. */
__kernel void claim_nodes(range all, __global const uint *islands, __global const skin_row *rows,
                          __global const skin_grip *grips, __global float *claims)
{
    FOR_EACH (i, all)
        for (uint r = islands[i]; r < islands[i + 1]; r++)
            for (uint k = 0; holds(rows + r, grips + r) && k < rows[r].count; k++)
                claims[rows[r].nodes[k]] += magnitude(rows[r].weights[k]);
}

/* How hard a held node resists its bones, in the skin's axes, for each unit of its mass. This is
 * about what it takes to move all held nodes and no others, which errs on the stiff side. A node
 * that is not held yet is taken to come with many. */
static inline mat3 resistance(__global const skin_slice *slices, __global const layer_step *steps,
                              __global const skin_link *links, __global const float *claims,
                              uint node, bool is_held)
{
    __global const skin_slice *slice = slices + node / SKIN_SLICE;
    const uint lane = node % SKIN_SLICE;
    float all = 0.0f, loose = 0.0f;
    for (uint k = 0; is_held && k < slice->link_count; k++) {
        const uint other = links[slice->first_link + k].other[lane];
        all += other != node ? 1.0f : 0.0f;
        loose += claims[other] == 0.0f ? 1.0f : 0.0f;
    }
    const mat3 bed = whole_sym3(load_block(slice->bed[0] + lane));
    const mat3 own = whole_sym3(load_block(slice->own[0] + lane));
    return raise33(scale33(along33(bed, sub33(own, bed), divide(loose, greater(all, 1.0f))),
                           steps[slice->layer].stiffening),
                   1.0f);
}

/* The sums over a row's nodes. All but the points have the signs of the weights. */
typedef struct row_sums {
    vec3 start, move;
    vec3 fibre, before, after; /* turned into the world: and the displacements at the two ends */
    float total, depth;
    float2 normal, tangent; /* the stiffness of each side */
    float2 sunk;            /* along the fibres, at the two ends */
} row_sums;

/* Two sides that both give are springs in series. */
static inline float both_sides(float2 stiffness)
{
    return stiffness.x > 0.0f && stiffness.y > 0.0f
               ? stiffness.x * divide(stiffness.y, stiffness.x + stiffness.y)
               : stiffness.x + stiffness.y;
}

/* How far a dent goes past where the core takes over, and how far it is from crushing the skin. One
 * that was too deep already comes out by the share `easing`. */
static inline float2 judge_dent(float before, float after, float depth, float easing)
{
    const float reached = CORE_REACHED * depth;
    return (float2)(after - greater(reached, before + easing * (reached - before)),
                    greater(SKIN_CRUSHED * depth, before) - after);
}

/* The dent must be deep both along the normal and along the fibres, or it is only shear. But a
 * broad face lies under the core too, however far the skin has sheared. */
static inline void find_excess(vec3 normal, bool is_broad, const row_sums *sums, float easing,
                               __global skin_load *load)
{
    const float2 a = judge_dent(dot3(normal, sums->before), dot3(normal, sums->after) - load->gap,
                                greater(dot3(normal, sums->fibre), 0.5f * sums->depth), easing);
    const float2 b =
        is_broad ? a : judge_dent(sums->sunk.x, sums->sunk.y - load->gap, sums->depth, easing);
    load->excess = lesser(a.x, b.x);
    load->room = load->excess + greater(a.y, b.y);
}

/* One work-item for each row: condenses the skin under it into a spring on the bones. */
__kernel void condense_rows(range all, __global const skin_row *rows,
                            __global const skin_grip *grips, __global const skin_slice *slices,
                            __global const layer_step *steps, __global const skin_link *links,
                            __global const float4 *displacements, __global const float4 *turns,
                            __global const float4 *shifts, __global const float *claims,
                            __global const float4 *starts, __global const float4 *bases,
                            float easing, __global skin_load *loads)
{
    FOR_EACH (r, all) {
        __global const skin_row *row = rows + r;
        __global const skin_grip *grip = grips + r;
        __global skin_load *load = loads + r;
        if (row->kind == SKIN_STOP)
            continue;
        const bool is_held = holds(row, grip);
        const mat3 axes = axes_of_row(row);
        row_sums s = {zero3(), zero3(), zero3(),      zero3(),      zero3(),
                      0.0f,    0.0f,    (float2)0.0f, (float2)0.0f, (float2)0.0f};
        for (uint k = 0; k < row->count; k++) {
            const uint node = row->nodes[k];
            const float weight = row->weights[k], share = magnitude(weight);
            const float mass = slices[node / SKIN_SLICE].mass[node % SKIN_SLICE];
            const mat3 stiffness =
                scale33(resistance(slices, steps, links, claims, node, is_held),
                        mass * divide(share, claims[node] + (is_held ? 0.0f : 1.0f)));
            const mat3 turning = load_axes(turns + node);
            const vec3 way = apply_transposed33(turning, axes.x);
            const float along = dot3(way, apply33(stiffness, way));
            const float2 side = weight > 0.0f ? (float2)(1.0f, 0.0f) : (float2)(0.0f, 1.0f);
            s.normal += side * along;
            s.tangent += side * (0.5f * (trace33(stiffness) - along));

            const vec3 shift = point_of(shifts[node]), fibre = fibre_of(slices, node);
            const vec3 after = add3(shift, kept_of(slices, steps, displacements, node));
            const float depth = divide(1.0f, length3(fibre));
            s.start = along3(s.start, point_of(starts[node]), share);
            s.move = along3(s.move, add3(point_of(bases[node]), apply33(turning, shift)), share);
            s.fibre = along3(s.fibre, apply33(turning, fibre), weight * depth * depth);
            s.before = along3(s.before, apply33(turning, point_of(displacements[node])), weight);
            s.after = along3(s.after, apply33(turning, after), weight);
            s.sunk += (float2)(dot3(point_of(displacements[node]), fibre), dot3(after, fibre)) *
                      (share * depth);
            s.total += share;
            s.depth += share * depth;
            if (row->kind == SKIN_TIE)
                load->excess = dot3(after, fibre) - 0.99f * SKIN_FLAT;
        }
        const vec3 slip =
            make3(0.0f, value_of(row, grip, shifts, 1), value_of(row, grip, shifts, 2));
        const vec3 slide = add3(apply33(axes, slip), sub3(s.before, s.after));
        put_point(load->points[0], scale3(s.start, divide(1.0f, s.total)));
        put_point(load->points[1], scale3(add3(s.start, s.move), divide(1.0f, s.total)));
        put_point(load->push, apply33(axes, spread_point(grip->push)));
        put_point(load->slide, slide);
        put_point(load->slip, apply33(axes, slip));
        load->normal_stiffness = both_sides(s.normal);
        load->tangent_stiffness = both_sides(s.tangent);
        load->gap = is_held ? 0.0f : greater(value_of(row, grip, shifts, 0), 0.0f);
        if (row->kind == SKIN_CONTACT)
            find_excess(axes.x, row->breadth > s.depth, &s, easing, load);
    }
}

/* One work-item for each run: sums the pushes on a bone's nodes, and their moment about it. */
__kernel void sum_bone_runs(range all, __global const bone_run *runs,
                            __global const bone_share *shares, __global const uint *nodes,
                            __global const bone_step *bones, __global const float4 *lifts,
                            __global const float4 *pushes, __global run_sum *sums)
{
    FOR_EACH (r, all) {
        const bone_run run = runs[r];
        const mat3 axes = load_axes((__global const float4 *)bones[run.bone].turns[0]);
        const float4 x = quad_of(axes.x), y = quad_of(axes.y), z = quad_of(axes.z);
        float4 sum = (float4)0.0f, moment = (float4)0.0f;
        for (uint s = run.first; s < run.first + run.count; s++) {
            const float4 share = vload4(s, (__global const float *)shares);
            const float4 push = pushes[nodes[s]] * share.w;
            const float4 arm = (x * share.x + y * share.y) + (z * share.z + lifts[nodes[s]]);
            sum += push;
            moment += arm.yzxw * push.zxyw - arm.zxyw * push.yzxw;
        }
        vstore4(sum, 0, sums[r].push);
        vstore4(moment, 0, sums[r].moment);
    }
}
