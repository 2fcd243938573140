/* Which tet holds a point, and the way out from there. */
#include "collision/nearest.h"
#include "collision/walk.h"
#include "field/tet.h"
#include "field/tet_layout.h"
#include "runtime/spacing.h"

/* Added to a tet's number, so that the lowest is the one to choose. */
#define UNSOUND 0x80000000U

/* A tet's rank has its number above its place. */
#define NO_RANK ULONG_MAX

typedef struct body {
    __global const uint4 *tets;
    __global const uint *names; /* the caller's number of the tet in each place */
    __global const float *vertices;
} body;

/* The least rank among a bunch's tets from `first` on, one in each lane, that hold the point and
 * lack the vertex `owner`. */
INLINED ulong rank_tets(body b, uint first, vec3 p, uint owner)
{
#define CORNERS_OF(k) b.tets[first + (k) % PAL_WIDTH]
#define FIRST_OF(k) load_vertex(b.vertices, CORNERS_OF(k).x)
#define SECOND_OF(k) load_vertex(b.vertices, CORNERS_OF(k).y)
#define THIRD_OF(k) load_vertex(b.vertices, CORNERS_OF(k).z)
#define FOURTH_OF(k) load_vertex(b.vertices, CORNERS_OF(k).w)
    const tet lanes = {FROM_LANES(FIRST_OF), FROM_LANES(SECOND_OF), FROM_LANES(THIRD_OF),
                       FROM_LANES(FOURTH_OF)};
    const location at = locate(lanes, p);
    if (!any_lane(at.holds))
        return NO_RANK;
    const uint sound = lane_bits(at.sound);
    ulong least = NO_RANK;
    for (uint held = lane_bits(at.holds); held; held ^= 1U << highest_bit(held)) {
        const uint k = highest_bit(held), place = first + k;
        const uint4 v = b.tets[place];
        const bool own = v.x == owner || v.y == owner || v.z == owner || v.w == owner;
        const ulong rank = upsample(b.names[place] | (sound >> k & 1 ? 0 : UNSOUND), place);
        least = min(least, own ? NO_RANK : rank);
    }
    return least;
}

/* A bit for each slot of the leaf that starts at `first`, if its bunch's box has the point. */
INLINED uint bunches_met(tree t, uint first, vec3 p)
{
    uint bits = 0;
    for (uint k = 0; k < PAL_WIDTH; k += LANES) {
        const triangle box = load_slots(t, first + k);
        const vec3 beyond = greater3(sub3(box.a, p), sub3(p, box.b));
        bits |= lane_bits(greater(greater(beyond.x, beyond.y), beyond.z) < LEAST_VOLUME) << k;
    }
    return bits & filled_slots(t, first);
}

/* The tet's place, or PAL_NOTHING. */
INLINED uint find_tet(tree t, body b, float3 point, uint owner)
{
    const float4 spot = (float4)(point, 0.0f);
    const vec3 p = spread3(point.x, point.y, point.z);
    ulong least = NO_RANK;
    walk w = {0, 0};
    for (walk_into(&w, 0, children_met(t.nodes, spot, spot)); w.waiting;) {
        const uint child = take_child(&w);
        if (child < t.shape.first_leaf) {
            walk_into(&w, child, children_met(t.nodes + child, spot, spot));
            continue;
        }
        const uint first = first_slot(t, child);
        for (uint met = bunches_met(t, first, p); met; met ^= 1U << highest_bit(met)) {
            const uint bunch = t.names[first + highest_bit(met)];
            for (uint k = 0; k < PAL_WIDTH; k += LANES)
                least = min(least, rank_tets(b, bunch * PAL_WIDTH + k, p, owner));
        }
    }
    return (uint)least;
}

/* One element for each point, on the tree of the bunches' boxes. Writes its tet's number if
 * `numbered`, and else its place plus 1, or 0 for none. If there are `owners`, each is the vertex
 * that the point is, or PAL_NOTHING to skip it. */
__kernel IN_LANES void
find_tets(range all, pal_tree_shape shape, __global const pal_node *nodes,
          __global const uint *corners, __global const uint *bunches, __global const float *boxes,
          __global const float *points, pal_spacing point_at, __global const uint *owners,
          pal_spacing owner_at, __global uint *holders, pal_spacing holder_at, uint ordered,
          __global const uint *order, __global uint *cut_short, __global const uint4 *tets,
          __global const uint *names, __global const float *vertices, uint numbered)
{
    const tree t = {shape, nodes, corners, bunches, boxes};
    const body b = {tets, names, vertices};
    FOR_EACH_QUERY (turn, all) {
        const uint i = ordered ? order[turn] : turn;
        const uint owner = owner_at.stride ? owners[place_of(owner_at, i)] : PAL_NOTHING;
        uint place = PAL_NOTHING;
        if (!owner_at.stride || owner != PAL_NOTHING)
            place = find_tet(t, b, vload3(0, points + place_of(point_at, i)), owner);
        const uint name = place == PAL_NOTHING ? place : names[place];
        holders[place_of(holder_at, i)] = numbered ? name : place + 1;
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(cut_short, 1);
}

/* A distance has a slope of 1. Far from that, the tet lies across the middle of the body, or along
 * its surface, or is a sliver, and its direction means little. */
static inline bool is_like_a_distance(slope s)
{
    return first_lane(s.steepness) >= 0.75f && first_lane(s.steepness) <= 1.25f;
}

static inline void write_interpolated(__global pal_held *to, vec3 point, uint name, uint4 corners,
                                      quad weights, vec3 normal, real depth)
{
    to->depth.triangle = name;
    vstore3(corners.xyz, 0, to->depth.vertices);
    to->last_vertex = corners.w;
    store_first(to->depth.weights, first_three(weights));
    to->last_weight = first_lane(weights.d);
    store_first(to->depth.points, flush3(point, 0x1p-100f));
    store_first(to->depth.points + 3, flush3(point, 0x1p-100f));
    store_first(to->depth.normal, flush3(normal, 0x1p-60f));
    to->depth.gap = gap_of(depth);
}

/* Takes a record from the rest shape to the deformed one, where its place has the same weights. */
static inline void carry_depth(__global pal_depth *to, vec3 point, __global const float *vertices)
{
    const vec3 a = spread_point(vertices + 3 * (size_t)to->vertices[0]);
    const vec3 ab = sub3(spread_point(vertices + 3 * (size_t)to->vertices[1]), a);
    const vec3 ac = sub3(spread_point(vertices + 3 * (size_t)to->vertices[2]), a);
    const vec3 across = along3(scale3(ab, (real)to->weights[1]), ac, (real)to->weights[2]);
    vec3 way = add3(sub3(a, point), across);
    const real depth = root(flush(dot3(way, way), LEAST_SQUARED));
    if (any_lane(depth <= 0x1p-19f * greater(largest3(ab), largest3(ac))))
        way = cross3(direction3(ab), direction3(ac));
    store_first(to->points, flush3(point, 0x1p-100f));
    store_first(to->points + 3, flush3(add3(a, across), 0x1p-100f));
    store_first(to->normal, flush3(direction3(way), 0x1p-60f));
    to->gap = gap_of(depth);
}

/* One element for each point that a tet holds. `holders` has each tet's place plus 1. The tree is
 * the boundary's. It and the depths are of the rest shape if `at_rest`, and else of `vertices`. */
__kernel IN_LANES void find_ways_out(
    range all, pal_tree_shape shape, __global const pal_node *nodes, __global const uint *corners,
    __global const uint *names, __global const float *measured, __global const uint *numbers,
    pal_spacing number_at, __global uint *records, pal_spacing record_at, __global uint *cut_short,
    __global const float *points, pal_spacing point_at, __global const uint *holders,
    __global const uint4 *tets, __global const uint *tet_names, __global const uchar *chords,
    __global const float *vertices, __global const float *depths, uint at_rest)
{
    const tree t = {shape, nodes, corners, names, measured};
    FOR_EACH_QUERY (i, all) {
        __global pal_held *to = (__global pal_held *)(records + place_of(record_at, i));
        const uint number = numbers[place_of(number_at, i)], place = holders[number] - 1;
        const uint name = tet_names[place];
        const uint4 v = tets[place];
        const vec3 p = spread_point(points + place_of(point_at, number));
        const tet now = spread_tet(vertices, v), then = spread_tet(measured, v);
        const location at = locate(now, p);
        const quad w = weights_of(at.parts);
        const quad d = {(real)depths[v.x], (real)depths[v.y], (real)depths[v.z], (real)depths[v.w]};
        const slope out = slope_in_tet(now, d), before = at_rest ? slope_in_tet(then, d) : out;
        to->point = number;
        if (!chords[name] && any_lane(at.sound & (out.steepness > 0.0f)) &&
            is_like_a_distance(before)) {
            /* A depth stretches as the tet does along the way out. */
            const real stretch = divide(before.steepness, out.steepness);
            const quad shares = {w.a * d.a, w.b * d.b, w.c * d.c, w.d * d.d};
            write_interpolated(to, p, name, v, w, out.downhill, stretch * sum_of(shares));
            continue;
        }
        const vec3 q = at_rest ? point_in_tet(then, w) : p;
        const best found =
            find_nearest(t, 0, (float3)(first_lane(q.x), first_lane(q.y), first_lane(q.z)));
        write_depth(&to->depth, q, found.name, corners + 3 * (size_t)found.slot, measured);
        if (at_rest)
            carry_depth(&to->depth, p, vertices);

        to->last_vertex = PAL_NOTHING;
        to->last_weight = 0.0f;
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(cut_short, 1);
}
