/* Finding pairs. Each slot gets a ball, and each face a box round its corners' balls. The broad
 * phase proposes faces, of which the near features become candidates. The host sorts those. */
#include "common/launch.h"
#include "dynamics/anchored.h"
#include "dynamics/solid.h"

/* Sets the rotation of a posed body's ball, and returns how far its points will swing from there.
 * Halfway between two rotations is no rotation, which only a field needs. */
static inline float centre_turn(__global const body_search *body, __global track_slice *tracks)
{
    const uint v = body->first_slot;
    const corners from = load_corners(QUAD(tracks, from, v) + 1);
    corners to = load_corners(QUAD(tracks, to, v) + 1);
    if (body->lead > 0.0f) {
        const vec3 turn = scale3(load_points(QUAD(tracks, move, v + SPIN_SLOT)), body->lead);
        to = make_corners(add3(from.a, blend(from, make3(0.0f, -turn.z, turn.y))),
                          add3(from.b, blend(from, make3(turn.z, 0.0f, -turn.x))),
                          add3(from.c, blend(from, make3(-turn.y, turn.x, 0.0f))));
    }
    const corners middle = body->field ? from : blend_corners(from, to, 0.5f);
    const vec3 extent = spread_point(body->extent);
    store_rows_of(QUAD(tracks, ball, v) + 1, middle);
    return greater(swinging_way(middle, from, body->radius, extent),
                   swinging_way(middle, to, body->radius, extent));
}

/* One element for each slot: its ball covers the way that it is expected to go. */
__kernel void drop_balls(range all, __global const body_search *bodies,
                         __global const vertex_slice *vertices, __global track_slice *tracks)
{
    FOR_EACH (v, all) {
        __global const body_search *body = bodies + vertices[v / SLICE].body;
        const bool posed = body->kind & BODY_POSED;
        if (!body->is_searched || (posed && v != body->first_slot))
            continue;
        const vec3 from = load_points(QUAD(tracks, from, v));
        const vec3 way =
            sub3(body->lead > 0.0f ? scale3(load_points(QUAD(tracks, move, v)), body->lead)
                                   : sub3(load_points(QUAD(tracks, to, v)), from),
                 spread_point(body->drift));
        const float radius =
            body->margin + 0.5f * way_of(way) + (posed ? centre_turn(body, tracks) : 0.0f);
        store_with(QUAD(tracks, ball, v), along3(from, way, 0.5f),
                   greater(radius, body->least_radius));
        QUAD(tracks, to, v)->w = 0.0f;
    }
}

static inline vec3 all_three(float a)
{
    return make3(a, a, a);
}

/* One element for each face: lists those that reach into their scene's region, each with its box
 * there and its masks. `shuns` has more bits for a face to ignore, if it is there. */
__kernel void box_faces(range all, __global const face *faces, __global const body_search *bodies,
                        __global const track_slice *tracks, __global const float4 *rigid_points,
                        __global const uint *shuns, uint has_shuns, __global uint *count,
                        __global uint *listed, __global float *boxes, __global uint2 *masks)
{
    FOR_EACH (f, all) {
        __global const body_search *body = bodies + faces[f].body;
        if (!body->is_searched)
            continue;
        const anchored a = anchor_face(faces + f, body, tracks, rigid_points);
        vec3 low = lesser3(lesser3(a.at.a, a.at.b), a.at.c),
             high = greater3(greater3(a.at.a, a.at.b), a.at.c);
        if (body->field) {
            const placement p = load_placement(QUAD(tracks, ball, body->first_slot));
            const vec3 own = scale3(sub3(load_points(rigid_points + faces[f].corner[1]),
                                         load_points(rigid_points + faces[f].corner[0])),
                                    0.5f * body->per_metre);
            const vec3 middle = scale3(add3(a.at.a, a.at.b), 0.5f);
            const vec3 reach =
                apply(make_corners(magnitude3(p.rotation.a), magnitude3(p.rotation.b),
                                   magnitude3(p.rotation.c)),
                      own);
            low = sub3(middle, reach), high = add3(middle, reach);
        }
        const vec3 place = spread_point(body->place), tile = spread_point(body->tile);
        const vec3 region = spread_point(body->half_region);
        const vec3 rounding = scale3(add3(add3(magnitude3(place), magnitude3(tile)),
                                          greater3(magnitude3(low), magnitude3(high))),
                                     0x1p-21f);
        const vec3 pad = add3(rounding, all_three(greatest_of(a.radius)));
        low = greater3(sub3(add3(low, place), pad), scale3(region, -1.0f));
        high = lesser3(add3(add3(high, place), pad), region);
        if (!(low.x <= high.x && low.y <= high.y && low.z <= high.z))
            continue;
        const uint i = atomic_inc(count);
        listed[i] = f;
        store_point(boxes + 6 * (size_t)i, add3(low, tile));
        store_point(boxes + 6 * (size_t)i + 3, add3(high, tile));
        masks[i] = (uint2)(body->groups, body->ignores | (has_shuns ? shuns[f] : 0));
    }
}

#define WHOLE_FACE ((2U << OWNED_BITS) - 1)

/* The parts of a face that make contact with the other body: bits as in `owned`, and then itself.
 */
static inline uint parts_left(__global const exemption *list, uint count, uint body, uint other,
                              uint f)
{
    uint low = 0, high = count;
    while (low < high) {
        const uint middle = low + (high - low) / 2;
        const exemption e = list[middle];
        if (e.body != body ? e.body < body : e.other != other ? e.other < other : e.face < f)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && list[low].body == body && list[low].other == other && list[low].face == f
               ? list[low].left
               : WHOLE_FACE;
}

/* Side 0 is the one that is lower by this. */
static inline uint firmness_of(__global const body_search *body)
{
    return body->field ? 4 : (body->kind & BODY_MOVABLE ? 0 : 2) + (body->kind & BODY_POSED);
}

static inline vec3 project(corners t, vec3 axis)
{
    return make3(dot3(t.a, axis), dot3(t.b, axis), dot3(t.c, axis));
}

/* Whether the faces are more than `within` apart along either one's normal. The boxes of long or
 * slanted faces meet far more often than the faces come near. */
INLINED bool are_apart(corners first, corners second, float within)
{
    const corners p = shifted(first, scale3(first.a, -1.0f)),
                  q = shifted(second, scale3(first.a, -1.0f));
    bool apart = false;
    for (uint k = 0; k < 2 && !apart; k++) {
        const vec3 axis = k ? cross3(sub3(q.b, q.a), sub3(q.c, q.a)) : cross3(p.b, p.c);
        const vec3 s = project(p, axis), r = project(q, axis);
        apart = greater(least_of(s) - greatest_of(r), least_of(r) - greatest_of(s)) >
                within * root(dot3(axis, axis) + 0x1p-100f);
    }
    return apart;
}

/* A quick test, along the line between the middles of the two features. */
INLINED bool is_far(polygon x, float within)
{
    const vec3 axis = add3(add3(x.a, x.b), add3(x.c, x.d));
    const float lowest = lowest_along(x, axis);
    return lowest > 0.0f && lowest * lowest > within * within * dot3(axis, axis);
}

INLINED uint near_features(corners first, corners second, uint left, float within)
{
    uint features = 0;
    for (left = left && are_apart(first, second, within) ? 0 : left; left; left &= left - 1) {
        const uint feature = lowest_bit(left);
        const polygon x = polygon_of(first, second, feature);
        if (!is_far(x, within) && nearest_in(x, feature >= FIRST_EDGES).squared <= within * within)
            features |= 1U << feature;
    }
    return features;
}

static inline void append(__global uint *count, __global candidate *list, uint room, candidate c)
{
    const uint i = c.features ? atomic_inc(count) : room;
    if (i < room)
        list[i] = c;
}

static inline bool nears_solid(solid s, corners t, float within)
{
    return sample_solid(s, middle_of(t)).value <= STEEPEST * (within + 0.67f * longest_edge(t));
}

/* `t` is in the field's axes, and `width` is the face's at rest. `owned` is as from parts_left().
 */
static inline void append_patches(solid s, corners t, float width, uint owned, float within,
                                  candidate faces, __global uint *count, __global candidate *list,
                                  uint room)
{
    candidate c = faces;
    if (!nears_solid(s, t, within))
        return;
    c.face[1] = 0;
    for (uint k = 0; k < 3; k++)
        if (owned >> k & 1U && sample_solid(s, corner_at(t, k)).value <= STEEPEST * within)
            c.features |= 1U << k;
    append(count, list, room, c);
    if (!(owned >> OWNED_BITS))
        return;
    const uint n =
        (uint)lesser(divide(width, PATCH_CELLS * s.grid->spacing * s.per_metre) + 1.0f, MOST_CUTS);
    for (uint i = 0; i < n; i++) {
        for (uint j = 0; j < 2 * (n - i) - 1; j++) {
            c.face[1] = patch_number(n, i, j);
            const bool near =
                nears_solid(s, patch_corners(t, patch_weights(c.face[1])), within) &&
                find_deepest(s, t, c.face[1], IN_PATCH, 0.0f).there.value <= STEEPEST * within;
            c.features = near ? 1U << IN_PATCH : 0;
            append(count, list, room, c);
        }
    }
}

static inline corners rest_corners(__global const face *f, __global const body_search *body,
                                   __global const vertex_slice *vertices,
                                   __global const float4 *rigid_points)
{
    vec3 at[3];
#pragma unroll
    for (uint k = 0; k < 3; k++)
        at[k] = body->kind & BODY_POSED
                    ? scale3(load_points(rigid_points + f->corner[k]), body->per_metre)
                    : LOAD3(vertices, rest, f->corner[k]);
    return make_corners(at[0], at[1], at[2]);
}

/* One element for each two listed faces whose boxes meet: appends their candidates. With `whole`,
 * faces of two bodies that are near give one, whoever owns their features. */
__kernel void choose_features(range all, __global const uint *firsts, __global const uint *seconds,
                              __global const uint *sifted, __global const uint *listed,
                              __global const face *faces, __global const body_search *bodies,
                              __global const vertex_slice *vertices,
                              __global const track_slice *tracks,
                              __global const float4 *rigid_points,
                              __global const exemption *exemptions, uint exemption_count,
                              __global uint *count, __global candidate *list, uint room, uint whole)
{
    FOR_EACH (i, all) {
        if (sifted[i] == 0)
            continue;
        const uint one = listed[firsts[i]], two = listed[seconds[i]];
        const uint lower = min(one, two), higher = max(one, two);
        const bool swaps =
            firmness_of(bodies + faces[higher].body) < firmness_of(bodies + faces[lower].body);
        const uint f = swaps ? higher : lower, g = swaps ? lower : higher;
        const uint a = faces[f].body, b = faces[g].body;
        __global const body_search *first = bodies + a, *second = bodies + b;
        uint left = a == b ? sifted[i] : owned_features(faces[f].owned, faces[g].owned);
        if (first->scene != second->scene ||
            !(first->kind & (a == b ? BODY_MEETS_SELF : BODY_MOVABLE)) ||
            (whole ? a == b : !left && !second->field))
            continue;
        const uint of_f = parts_left(exemptions, exemption_count, a, b, f),
                   of_g = parts_left(exemptions, exemption_count, b, a, g);
        if (!parts_left(exemptions, exemption_count, a, b, NOTHING) ||
            (whole && (of_f & of_g) != WHOLE_FACE))
            continue;
        left &= owned_features(of_f, of_g) & ~(of_f == WHOLE_FACE ? 0 : 0x38U) &
                ~(of_g == WHOLE_FACE ? 0 : 7U);

        candidate c = {first->scene, {a, b}, 0, {f, g}, 0, 0, 0, 0.0f};
        if (a == b) {
            c.features = left;
            append(count, list, room, c);
            continue;
        }
        const anchored p = anchor_face(faces + f, first, tracks, rigid_points);
        const anchored q = anchor_face(faces + g, second, tracks, rigid_points);
        const vec3 apart = sub3(spread_point(second->place), spread_point(first->place));
        const float extent = largest3(spread_point(first->place)) +
                             largest3(spread_point(second->place)) + first->radius + second->radius;
        const float within =
            (greatest_of(p.radius) + greatest_of(q.radius)) * 1.001f + 0x1p-20f * extent;
        if (second->field) {
            const corners t = corners_within(load_placement(QUAD(tracks, ball, second->first_slot)),
                                             shifted(p.at, scale3(apart, -1.0f)));
            append_patches(make_solid(rigid_points, second->field, second->per_metre), t,
                           longest_edge(rest_corners(faces + f, first, vertices, rigid_points)),
                           (faces[f].owned | 1U << OWNED_BITS) & of_f, within, c, count, list,
                           room);
        } else {
            const corners other = shifted(q.at, apart);
            c.features =
                whole ? !are_apart(p.at, other, within) : near_features(p.at, other, left, within);
            append(count, list, room, c);
        }
    }
}
