/* The last stage of a search for contacts. One element is one pair of features. */
#include "collision/couples.h"

/* Features this near, as a part of their size, touch. */
#define TOUCHING 0x1p-19f

typedef struct nearness {
    real weights[5]; /* of the first feature's two vertices, and the second's three */
    vec3 normal;     /* from the second to the first; zero where they touch */
    vec3 across;     /* the normal of the plane that both lie along, with either sign */
    real gap;
    mask counts;
} nearness;

/* The weight of the point that was at `place` before the four were put in order. */
INLINED real weight_at(const path *p, const real *weights, float place)
{
    return pick(
        p[0].place == place, weights[0],
        pick(p[1].place == place, weights[1], pick(p[2].place == place, weights[2], weights[3])));
}

INLINED nearness measure_features(triangle f, triangle g, mask edges, float distance)
{
    path p[4];
    list_paths((sweep){f, f}, (sweep){g, g}, edges, p);
    order_paths(p, edges);
    const polygon unscaled = differences(p[0].from, p[1].from, p[2].from, p[3].from, edges);
    const real size = largest3(extent_of(unscaled)), scale = unit_scale(size);
    const polygon x = scale_polygon(unscaled, scale);
    const closest c = nearest_in(x, edges);
    const real gap = root(c.squared), touching = TOUCHING * (size * scale);

    const real w[4] = {pick(edges, 1.0f - c.s, (real)1.0f),
                       pick(edges, c.s, greater(1.0f - c.s - c.t, (real)0.0f)),
                       pick(edges, 1.0f - c.t, c.s), c.t};
    const real second = weight_at(p, w, 1.0f), third = weight_at(p, w, 2.0f);
    const real fourth = weight_at(p, w, 3.0f), zero = 0.0f;
    const real forward = pick(p[0].place < 2.0f, (real)1.0f, (real)-1.0f);
    const nearness n = {
        {weight_at(p, w, 0.0f), pick(edges, second, zero), pick(edges, third, second),
         pick(edges, fourth, third), pick(edges, zero, fourth)},
        scale3(parting_direction(x, c), pick(gap > touching, forward, zero)),
        direction3(normal_of(x)),
        divide(gap, scale),
        (gap <= distance * scale + touching) & ((edges == 0) | is_inner(c, edges, 0.0f))};
    return n;
}

/* The point where the edge crosses the face's plane is measured like any other, since the signs
 * that say whether it pierces the face are noise when the two lie in one plane. */
INLINED void measure_piercing(triangle f, triangle g, mask piercing, nearness *n)
{
    const mask turned = precedes((path){f.b, f.b, (real)0.0f}, (path){f.a, f.a, (real)0.0f});
    const polygon unscaled = {sub3(pick3(turned, f.b, f.a), g.a),
                              sub3(pick3(turned, f.a, f.b), g.a), sub3(g.b, g.a), sub3(g.c, g.a)};
    const polygon x = scale_polygon(unscaled, unit_scale(largest3(extent_of(unscaled))));
    const vec3 normal = direction3(cross3(x.c, x.d));
    const real before = dot3(normal, x.a), after = dot3(normal, x.b);
    const real along = unit_ratio(magnitude(before), magnitude(before) + magnitude(after));
    const closest c = point_to_triangle(along3(x.a, sub3(x.b, x.a), along), zero3(), x.c, x.d);
    const real weights[5] = {pick(turned, along, 1.0f - along), pick(turned, 1.0f - along, along),
                             greater(1.0f - c.s - c.t, (real)0.0f), c.s, c.t};
    for (int i = 0; i < 5; i++)
        n->weights[i] = pick(piercing, weights[i], n->weights[i]);
    n->normal = pick3(piercing, zero3(), n->normal);
    n->gap = pick(piercing, (real)0.0f, n->gap);
    n->counts = piercing ? (lesser(before, after) < 0.0f) & (greater(before, after) > 0.0f) &
                               (root(c.squared) <= 2.0f * TOUCHING)
                         : n->counts;
}

/* The normals of the triangles that this turn's features belong to. */
INLINED vec3 outward_of(pool p, const sides *of)
{
    sides s = *of;
    for (uint k = 0; k < LANES; k++)
        for (int i = 0; i < 3; i++)
            s.vertex[i][k] = p.corners[4 * (size_t)s.slot[k] + i];
    const triangle f = placed_corners(p, &s);
    return direction3(cross3(direction3(sub3(f.b, f.a)), direction3(sub3(f.c, f.a))));
}

/* Where features touch, only their triangles' winding tells which way is out. */
INLINED vec3 normal_by_winding(vec3 of_first, vec3 of_second, vec3 across, mask edges,
                               mask *unsided)
{
    const vec3 out = direction3(sub3(of_second, of_first));
    const real side = dot3(across, out);
    const vec3 of_edges =
        pick3(side == 0.0f, out, scale3(across, pick(side < 0.0f, (real)-1.0f, (real)1.0f)));
    *unsided = edges & (largest3(of_edges) == 0.0f); /* both triangles face the same way */
    return pick3(edges & (largest3(of_edges) > 0.0f), of_edges, of_second);
}

/* From the lower end of an edge, so that it does not matter which way the edge runs. A coordinate
 * that all corners have comes back exactly. */
INLINED vec3 point_of(triangle f, real a, real b, real c, mask edge)
{
    const mask turned = edge & precedes((path){f.b, f.b, a}, (path){f.a, f.a, a});
    const vec3 base = pick3(turned, f.b, f.a);
    const vec3 along = scale3(sub3(pick3(turned, f.a, f.b), base), pick(turned, a, b));
    return flush3(add3(base, along3(along, sub3(f.c, base), c)), 0x1p-100f);
}

__kernel IN_LANES void make_contacts(range all, pal_pass pass, __global uint *counts,
                                     __global const uint *from, __global uint *to,
                                     __global const pal_instance *instances,
                                     __global const uint *corners, __global const uint *welds,
                                     __global const float *vertices, __global const float *ends)
{
    const pool p = {pass, instances, corners, welds, vertices, ends};
    for (share turn = share_of(all, pass, counts, LANES); turn.next < turn.end;
         turn.next += turn.step) {
        const sides first = read_sides(p, from, pairs_of_turn(turn), 0, true);
        const sides second = read_sides(p, from, pairs_of_turn(turn), 1, true);
        const whole_array kinds = {kinds_of(from, pairs_of_turn(turn))};
        const mask edges = kinds.all == (uint)EDGE_EDGE, piercing = kinds.all == (uint)EDGE_FACE;
        const triangle f = placed_corners(p, &first), g = placed_corners(p, &second);
        nearness n = measure_features(f, g, edges, pass.distance);
        if (any_lane(piercing))
            measure_piercing(f, g, piercing, &n);
        const mask touching = n.counts & (largest3(n.normal) == 0.0f);
        mask unsided = touching;
        if (any_lane(touching))
            n.normal = pick3(touching,
                             normal_by_winding(outward_of(p, &first), outward_of(p, &second),
                                               n.across, edges, &unsided),
                             n.normal);

        const vec3 on_f = point_of(f, n.weights[0], n.weights[1], (real)0.0f, edges | piercing);
        const vec3 on_g = point_of(g, n.weights[2], n.weights[3], n.weights[4], edges);
        const whole_array words = {
            bits_if(n.counts & lanes_in_use(turn), PAL_WORDS(pal_found_contact))};
        const whole_array bits = {kinds.all << PAL_KIND_SHIFT |
                                  bits_if(touching & unsided, PAL_UNSIDED)};
        uint at = claim_lanes(pass, counts, words.all);
        for (uint k = 0; k < LANES && at != NO_ROOM; at += words.lane[k++]) {
            if (words.lane[k] == 0)
                continue;
            __global pal_found_contact *found = (__global pal_found_contact *)(to + at);
            write_features(&found->pair, p, &first, &second, k, bits.lane[k]);
            for (int i = 0; i < 5; i++)
                found->weights[i] = (lane_array){flush(n.weights[i], 0x1p-60f)}.lane[k];
            write_lane(found->normal, flush3(n.normal, 0x1p-60f), k);
            found->gap = (lane_array){flush(n.gap, 0x1p-100f)}.lane[k];
            write_lane(found->points[0], on_f, k);
            write_lane(found->points[1], on_g, k);
        }
    }
}
