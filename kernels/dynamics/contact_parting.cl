/* How near bodies are before their first step. */
#include "common/launch.h"
#include "dynamics/anchored.h"
#include "dynamics/solid.h"

/* Whether an edge of either face passes through the other, where one of them is not pinned. An edge
 * that ends within rounding of the plane is left to the distances between features, since the signs
 * that tell whether it pierces are then noise. */
static inline bool faces_cross(anchored p, anchored q, __global const couple *c)
{
    bool crossed = false;
    for (uint k = 0; k < 6; k++) {
        const corners edges = k < 3 ? p.at : q.at, t = k < 3 ? q.at : p.at;
        const vec3 normal = cross3(sub3(t.b, t.a), sub3(t.c, t.a));
        const vec3 start = corner_at(edges, k), end = corner_at(edges, k + 1);
        const float before = magnitude(dot3(normal, sub3(start, t.a))),
                    after = magnitude(dot3(normal, sub3(end, t.a)));
        if (lesser(before, after) <= c->touching * length3(normal) ||
            !any_lane(segment_pierces_triangle(start, end, t.a, t.b, t.c)))
            continue;
        const vec3 point = along3(start, sub3(end, start), unit_ratio(before, before + after));
        const closest u = point_to_triangle(point, p.at.a, p.at.b, p.at.c),
                      v = point_to_triangle(point, q.at.a, q.at.b, q.at.c);
        const float share = greater(dot3(make3(1.0f - u.s - u.t, u.s, u.t), p.movable),
                                    dot3(make3(1.0f - v.s - v.t, v.s, v.t), q.movable));
        crossed |= !is_pinned(share, c->thickness, c->touching);
    }
    return crossed;
}

/* A distance, over the share of its point that is not pinned; or 0 if it is lost in rounding. */
static inline float free_distance(float distance, float share, __global const couple *c)
{
    if (is_pinned(share, c->thickness, c->touching))
        return FLT_MAX;
    return distance < 4.0f * c->touching ? 0.0f : divide(distance, share);
}

static inline float distance_between(anchored p, anchored q, __global const couple *c)
{
    float nearest = faces_cross(p, q, c) ? 0.0f : FLT_MAX;
    for (uint feature = 0; feature < FEATURES; feature++) {
        const gap g =
            measure_gap(polygon_of(p.at, q.at, feature), feature >= FIRST_EDGES, c->touching);
        float shares[2] = {0.0f, 0.0f};
        for (uint k = 0; k < 4; k++)
            shares[side_of(feature, k)] += magnitude(weight_of(g, feature >= FIRST_EDGES, k)) *
                                           dot3(unit_weight(corner_of(feature, k)),
                                                side_of(feature, k) ? q.movable : p.movable);
        nearest = lesser(nearest, free_distance(g.distance, greater(shares[0], shares[1]), c));
    }
    return nearest;
}

/* One element for each candidate of a search at rest: sets how near its faces are. Pinned vertices
 * do not count, since they may lie in another body, as an organ's base does in its table. */
__kernel void measure_candidates(range all, __global candidate *list,
                                 __global const couple *couples, __global const face *faces,
                                 __global const body_search *bodies,
                                 __global const track_slice *tracks,
                                 __global const float4 *rigid_points)
{
    FOR_EACH (i, all) {
        __global const couple *c = couples + list[i].couple;
        const anchored p =
            anchor_face(faces + list[i].face[0], bodies + list[i].body[0], tracks, rigid_points);
        float nearest = FLT_MAX;
        if (c->field) {
            const corners t = corners_within(load_placement(QUAD(tracks, ball, c->slot[1])),
                                             shifted(p.at, scale3(spread_point(c->apart), -1.0f)));
            for (uint left = list[i].features; left; left &= left - 1) {
                const deepest d = find_deepest(make_solid(rigid_points, c->field, c->per_metre), t,
                                               list[i].face[1], lowest_bit(left), c->touching);
                nearest =
                    lesser(nearest, free_distance(d.there.value, dot3(d.weight, p.movable), c));
            }
        } else {
            anchored q = anchor_face(faces + list[i].face[1], bodies + list[i].body[1], tracks,
                                     rigid_points);
            q.at = shifted(q.at, spread_point(c->apart));
            nearest = distance_between(p, q, c);
        }
        list[i].nearness = divide(lesser(nearest, c->thickness), c->thickness);
    }
}
