/* Where a pair's features are, and how near they come in a move. For LANES of 1. */
#ifndef PAL_DYNAMICS_READING_H
#define PAL_DYNAMICS_READING_H

#include "dynamics/solid.h"

/* A move is free until it has closed a pair to this share of its distance, or of what it keeps. */
#define NEAREST 0.3f

enum {
    PAST = 0,
    FROM = SLICE,
    TO = 2 * SLICE
};

/* All that is needed to place a pair's points. */
typedef struct scope {
    __global const pair *pair;
    __global const couple *couple;
    __global const track_slice *tracks;
    __global const float4 *rigid_points;
    uint sides, posed; /* a bit for each point: whether it is of side 1, and of a posed body */
    uint4 slots;       /* that move them */
} scope;

INLINED scope scope_of(__global const pair *p, __global const couple *c,
                       __global const track_slice *tracks, __global const float4 *rigid_points)
{
    const uint sides = c->field ? 8U : p->feature < 3 ? 14U : p->feature < FIRST_EDGES ? 1U : 12U;
    const uint posed =
        (c->slot[0] == NOTHING ? 0 : 15U ^ sides) | (c->slot[1] == NOTHING ? 0 : sides);
#define SLOT_OF(k) (posed >> (k)&1U ? c->slot[sides >> (k)&1U] : p->point[k])
    const scope s = {p,
                     c,
                     tracks,
                     rigid_points,
                     sides,
                     posed,
                     (uint4)(SLOT_OF(0), SLOT_OF(1), SLOT_OF(2), SLOT_OF(3))};
    return s;
}

INLINED __global const float4 *track_at(scope s, uint moment, uint slot)
{
    return QUAD(s.tracks, past, slot) + moment;
}

INLINED uint side_in(scope s, uint k)
{
    return s.sides >> k & 1U;
}

INLINED uint slot_in(scope s, uint k)
{
    return k == 0 ? s.slots.x : k == 1 ? s.slots.y : k == 2 ? s.slots.z : s.slots.w;
}

/* From a posed body's centre. */
INLINED vec3 arm_at(scope s, uint moment, uint k)
{
    return apply(load_corners(track_at(s, moment, slot_in(s, k)) + 1),
                 scale3(load_points(s.rigid_points + s.pair->point[k]), s.couple->per_metre));
}

INLINED vec3 point_at(scope s, uint moment, uint k)
{
    const vec3 point = along3(load_points(track_at(s, moment, slot_in(s, k))),
                              spread_point(s.couple->apart), (float)side_in(s, k));
    return s.posed >> k & 1U ? add3(point, arm_at(s, moment, k)) : point;
}

/* A pair's four points, side by side. Which of them are posed changes from one pair to the next,
 * and a CPU that goes through many scenes would guess the branches wrong. */
typedef struct foursome {
    float4 x, y, z;
} foursome;

INLINED foursome side_by_side(float4 a, float4 b, float4 c, float4 d)
{
    const foursome f = {(float4)(a.x, b.x, c.x, d.x), (float4)(a.y, b.y, c.y, d.y),
                        (float4)(a.z, b.z, c.z, d.z)};
    return f;
}

INLINED int4 each_bit(uint bits)
{
    return ((uint4)bits & (uint4)(1, 2, 4, 8)) != 0U;
}

INLINED float4 along_row(foursome f, float4 row)
{
    return row.x * f.x + row.y * f.y + row.z * f.z;
}

/* The posed ones, in their bodies' axes. */
INLINED foursome own_points(scope s)
{
    if (!s.posed)
        return side_by_side((float4)0.0f, (float4)0.0f, (float4)0.0f, (float4)0.0f);
    const uint4 k = vload4(0, s.pair->point) & as_uint4(each_bit(s.posed));
    const float scale = s.couple->per_metre;
    return side_by_side(s.rigid_points[k.x] * scale, s.rigid_points[k.y] * scale,
                        s.rigid_points[k.z] * scale, s.rigid_points[k.w] * scale);
}

INLINED polygon polygon_at(scope s, foursome own, uint moment)
{
    foursome f = side_by_side(*track_at(s, moment, s.slots.x), *track_at(s, moment, s.slots.y),
                              *track_at(s, moment, s.slots.z), *track_at(s, moment, s.slots.w));
    const float4 sides = each_bit(s.sides) ? (float4)1.0f : (float4)0.0f;
    f.x += s.couple->apart[0] * sides;
    f.y += s.couple->apart[1] * sides;
    f.z += s.couple->apart[2] * sides;
#pragma unroll
    for (uint side = 0; side < 2; side++) {
        if (s.couple->slot[side] == NOTHING)
            continue;
        __global const float4 *rows = track_at(s, moment, s.couple->slot[side]) + 1;
        const int4 turns = each_bit(side ? s.sides : ~s.sides);
        f.x = turns ? f.x + along_row(own, rows[0]) : f.x;
        f.y = turns ? f.y + along_row(own, rows[1]) : f.y;
        f.z = turns ? f.z + along_row(own, rows[2]) : f.z;
    }
    return differences(make3(f.x.s0, f.y.s0, f.z.s0), make3(f.x.s1, f.y.s1, f.z.s1),
                       make3(f.x.s2, f.y.s2, f.z.s2), make3(f.x.s3, f.y.s3, f.z.s3),
                       s.pair->feature >= FIRST_EDGES);
}

/* What has been found out about a pair. */
typedef struct reading {
    bool acts;
    uint trouble;
    float room;   /* if it does not act: how far its points may move before it might */
    float share;  /* of the way from `from` to `to` that is free */
    float height; /* the least that the way has, along the normal, if there is room */
    /* If it acts. The rest is as of that share. */
    float weight[4]; /* of its points: those of side 1 are negative */
    vec3 normal;     /* towards side 0 */
    float distance, kept;
    float before; /* the distance at the substep's start */
    float ahead;  /* the distance at `to`, as the normal and the weights have it */
} reading;

/* The greater of the two sides' shares of weight on what forces can move. */
INLINED float movable_share(scope s, const float *weight)
{
    float first = 0.0f, second = 0.0f;
#pragma unroll
    for (uint k = 0; k < 4; k++) {
        const float part = weight[k] * track_at(s, FROM, slot_in(s, k))->w;
        first += greater(part, 0.0f);
        second += greater(-part, 0.0f);
    }
    return lesser(greater(first, second), 1.0f);
}

static inline void weigh_gap(gap g, uint feature, float *weight)
{
    const float sign = side_of(feature, 0) ? -1.0f : 1.0f;
#pragma unroll
    for (uint k = 0; k < 4; k++)
        weight[k] = flush(sign * weight_of(g, feature >= FIRST_EDGES, k), 0x1p-30f);
}

/* What starts in touch has no side to stay on, and may go anywhere. Nothing else gets that near. */
static inline uint check_last_substep(scope s, polygon past, polygon from, gap now)
{
    const bool edges = s.pair->feature >= FIRST_EDGES;
    const float touching = s.couple->touching;
    const float before = measure_gap(past, edges, touching).distance;
    if (before < touching ||
        (now.distance >= touching &&
         free_share_of(past, change_of(past, from), edges, 0.5f * touching) == 1.0f))
        return 0;
    float weight[4];
    weigh_gap(now, s.pair->feature, weight);
    return is_pinned(movable_share(s, weight), s.pair->kept, touching) ? TROUBLE_PINNED
           : now.distance < touching                                   ? TROUBLE_NO_ROOM
                                                                       : TROUBLE_TOO_FAST;
}

/* Goes on from a share at which no plane could be shown to part the features, as with edges that
 * are parallel and very near: no point closes faster than it moves. */
static inline float creep_on(polygon from, polygon change, bool edges, float touching, float least,
                             float share)
{
    const float move = longest_move(change), nearest = greater(least, 0.5f * touching);
    bool arrived = false;
    for (uint k = 0; k < 32 && share < 1.0f && !arrived; k++) {
        const float distance =
            measure_gap(move_polygon(from, change, share), edges, touching).distance;
        arrived = distance < 1.25f * nearest;
        share = arrived ? share : share + divide(distance - nearest, move);
    }
    return lesser(share, 1.0f);
}

INLINED reading read_features(scope s, float near, bool implicit, bool only_checks)
{
    const uint feature = s.pair->feature;
    const bool edges = feature >= FIRST_EDGES;
    const float touching = s.couple->touching;
    const foursome own = own_points(s);
    const polygon past = polygon_at(s, own, PAST), from = polygon_at(s, own, FROM),
                  to = polygon_at(s, own, TO);
    const polygon change = change_of(from, to);
    const float move = longest_move(change);
    const float last_move = implicit ? 0.0f : longest_move(change_of(past, from));
    gap g = measure_gap(to, edges, touching);
    reading r = {.room = g.distance - move - near - 4.0f * touching, .share = 1.0f};
    if (r.room > 0.0f && g.distance - move - last_move > 2.0f * touching) {
        r.normal = g.normal;
        r.ahead = lowest_along(to, g.normal);
        r.height = lesser(r.ahead, lowest_along(from, g.normal));
        return r;
    }

    /* At an edge's end, the corner there has a contact of its own. */
    const bool is_near = g.distance <= near && (g.is_inner || !edges);
    /* One that will not act, and has stayed well apart, need not be measured at its start too. */
    if (!implicit && (only_checks || !is_near) &&
        g.distance - move - last_move > NEAREST * s.pair->kept + 32.0f * touching)
        return r;

    const gap now = measure_gap(from, edges, touching);
    if (!implicit && !(now.distance - last_move > 2.0f * touching))
        r.trouble = check_last_substep(s, past, from, now);
    if (now.distance < touching || only_checks)
        return r;
    const float least = NEAREST * lesser(now.distance, s.pair->kept);
    if (!(now.distance + g.distance - move > 2.0f * least))
        r.share = free_share_of(from, change, edges, least);
    if (implicit && r.share < 1.0f)
        r.share = creep_on(from, change, edges, touching, least, r.share);
    /* Iterates may close a pair many times over, but never to where it would count as in touch. */
    if (implicit && now.distance < 16.0f * touching &&
        (r.share < 1.0f ||
         g.distance < lesser(4.0f * touching, greater(0.95f * now.distance, 1.125f * touching))))
        r.share = 0.0f;
    if (r.share < 1.0f)
        g = measure_gap(move_polygon(from, change, r.share), edges, touching);
    r.acts = r.share < 1.0f || is_near;

    weigh_gap(g, feature, r.weight);
    r.normal = scale3(g.normal, side_of(feature, 0) ? -1.0f : 1.0f);
    r.distance = g.distance;
    r.before = implicit ? measure_gap(past, edges, touching).distance : now.distance;
    r.ahead = g.distance + (1.0f - r.share) * dot3(g.normal, point_in(change, g));
    return r;
}

/* Side 0's face, in the axes of side 1's field. */
static inline corners face_within(scope s, uint moment)
{
    placement p = load_placement(track_at(s, moment, s.couple->slot[1]));
    p.centre = add3(p.centre, spread_point(s.couple->apart));
    return corners_within(
        p, make_corners(point_at(s, moment, 0), point_at(s, moment, 1), point_at(s, moment, 2)));
}

static inline float corners_move(corners a, corners b)
{
    return greatest_of(
        make3(way_of(sub3(a.a, b.a)), way_of(sub3(a.b, b.b)), way_of(sub3(a.c, b.c))));
}

/* A field has an inside, so a point may sink a little and still be pushed out the right way. */
static inline reading read_solid(scope s, __global const contact *followed, float near,
                                 bool implicit, bool only_checks)
{
    const solid field = make_solid(s.rigid_points, s.couple->field, s.couple->per_metre);
    const float touching = s.couple->touching, slack = s.couple->slack;
    const uint patch = s.pair->face[1], feature = s.pair->feature;
    const corners past = face_within(s, PAST), from = face_within(s, FROM), to = face_within(s, TO);
    const float move = STEEPEST * corners_move(from, to);
    const float last_move = implicit ? 0.0f : STEEPEST * corners_move(past, from);
    deepest d = followed && s.couple->slot[0] == NOTHING
                    ? descend_patch(field, to, patch, spread_point(followed->weight), touching)
                    : find_deepest(field, to, patch, feature, touching);
    reading r = {.room = divide(d.there.value - move - near, STEEPEST) - 4.0f * touching,
                 .share = 1.0f,
                 .weight = {d.weight.x, d.weight.y, d.weight.z, -1.0f}};
    if (r.room > 0.0f && d.there.value - move - last_move > 0.0f)
        return r;

    const float now = sample_solid(field, blend(from, d.weight)).value;
    const float before = sample_solid(field, blend(past, d.weight)).value;
    const bool pinned = is_pinned(movable_share(s, r.weight), s.pair->kept, touching);
    const float lowest = pinned ? 2.0f * touching : -slack;
    if (!implicit && before >= lowest && (now < lowest || before + now + 2.0f * slack < last_move))
        r.trouble = pinned ? TROUBLE_PINNED : now < lowest ? TROUBLE_NO_ROOM : TROUBLE_TOO_FAST;
    if (now < lowest || only_checks)
        return r;
    if (now + d.there.value + slack < move || d.there.value < 0.5f * (lesser(now, 0.0f) + lowest))
        r.share = lesser(divide(0.5f * (now - lowest), move + 0x1p-60f), 1.0f);
    const vec3 end = blend(to, d.weight),
               point = along3(end, sub3(blend(from, d.weight), end), 1.0f - r.share);
    d.there = sample_solid(field, point);
    r.acts = r.share < 1.0f || d.there.value <= near;
    r.normal = apply(load_corners(track_at(s, TO, s.couple->slot[1]) + 1), d.there.gradient);
    r.distance = d.there.value;
    r.before = implicit ? before : now;
    r.ahead = d.there.value + dot3(d.there.gradient, sub3(end, point));
    return r;
}

#endif
