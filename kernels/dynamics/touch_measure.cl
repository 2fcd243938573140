/* The last stage: measures each pair of features as far along its move as it is free. */
#define lowest_bit lowest_of_64_bits /* features.h has one for 32 */
#include "dynamics/touch_lists.h"
#undef lowest_bit

#include "dynamics/features.h"

/* The values of palpa_features, PALPA_NO_TRIANGLE and PALPA_NO_VERTEX. */
enum {
    VERTEX_FACE,
    EDGE_EDGE
};
#define NO_FACE 0xffffffffU
#define NO_VERTEX 0xffffffffU

/* The sines by which the surface round a tip or an edge may rise towards the other side: on the
 * side that stands out, and on the side that it presses into. */
#define PROUD_RISE 0.05f
#define PRESSED_RISE 0.5f

/* A tip or an edge needs a contact if it stands out between nodes by this part of the thickness. */
#define LEAST_SAG 0.25f

#define MOST_STEPS 4 /* from a face to a nearer one */

typedef struct meeting {
    bool edges;
    uint vertices[4]; /* in the pool */
    uint slots[2];
    uint wings[2][2]; /* of each edge: the third corners of its two triangles */
} meeting;

static inline uint part_of(uint4 a, uint k)
{
    return k % 3 == 0 ? a.x : k % 3 == 1 ? a.y : a.z;
}

/* In an order that does not depend on which triangles gave the features. The first of two slots
 * is a skin's. `wings` has for each slot the vertex across each edge, and the triangle's number. */
static inline meeting meeting_of(uint4 item, __global const uint4 *slots,
                                 __global const uint4 *wings)
{
    const uint feature = item.z;
    meeting c = {.edges = feature >= FIRST_EDGES};
    if (!c.edges) {
        c.slots[0] = feature < 3 ? item.x : item.y, c.slots[1] = feature < 3 ? item.y : item.x;
        c.vertices[0] = part_of(slots[c.slots[0]], feature);
        for (uint k = 0; k < 3; k++)
            c.vertices[k + 1] = part_of(slots[c.slots[1]], k);
        return c;
    }
    const uint4 pair[2] = {slots[item.x], slots[item.y]};
    const uint edge[2] = {feature / 3 - 2, feature % 3};
    const uint swapped = min(part_of(pair[1], edge[1]), part_of(pair[1], edge[1] + 1)) <
                         min(part_of(pair[0], edge[0]), part_of(pair[0], edge[0] + 1));
    for (uint side = 0; side < 2; side++) {
        const uint i = side ^ swapped;
        const uint p = part_of(pair[i], edge[i]), q = part_of(pair[i], edge[i] + 1);
        c.vertices[2 * side] = min(p, q), c.vertices[2 * side + 1] = max(p, q);
        c.slots[side] = i ? item.y : item.x;
        c.wings[side][0] = part_of(pair[i], edge[i] + 2);
        c.wings[side][1] = part_of(wings[c.slots[side]], edge[i]);
    }
    return c;
}

/* `stride` is in points. */
static inline polygon polygon_in(__global const float4 *points, size_t stride, const meeting *c)
{
    return differences(load_points(points + stride * c->vertices[0]),
                       load_points(points + stride * c->vertices[1]),
                       load_points(points + stride * c->vertices[2]),
                       load_points(points + stride * c->vertices[3]), c->edges);
}

static inline gap gap_in(polygon x, bool edges)
{
    return measure_gap(x, edges, 0x1p-22f * largest3(extent_of(x)));
}

/* From vertex a to vertex b, at a time. */
static inline vec3 way_at(__global const float4 *places, uint a, uint b, float t)
{
    const float4 from = places[2 * (size_t)b] - places[2 * (size_t)a];
    const float4 to = places[2 * (size_t)b + 1] - places[2 * (size_t)a + 1];
    const float4 way = from + (to - from) * t;
    return make3(way.x, way.y, way.z);
}

/* How the surface round a feature rises along a direction. */
typedef struct relief {
    float steepest, sum, widths, count;
} relief;

static inline void survey(relief *r, vec3 way, vec3 towards)
{
    const float width = length3(way), sine = divide(dot3(way, towards), width + 0x1p-60f);
    r->steepest = greater(r->steepest, sine);
    r->sum += sine, r->widths += width, r->count += 1.0f;
}

/* Whether it would press far into a side of that length, whose ends lay on the surface. Where the
 * surface is the finer, it is taken to curve on as it does here. */
static inline bool stands_out(relief r, float length, float thickness)
{
    const float fall = divide(-r.sum, r.count);
    const float widths = divide(0.5f * length * r.count, r.widths + 0x1p-60f);
    return r.steepest <= PROUD_RISE &&
           0.5f * length * fall * greater(widths, 1.0f) > LEAST_SAG * thickness;
}

static inline bool is_needed_edge(const meeting *c, __global const float4 *places, gap g, float t,
                                  float thickness, bool of_skins)
{
    relief r[2] = {{.steepest = -1.0f}, {.steepest = -1.0f}};
    float lengths[2];
    for (uint side = 0; side < 2; side++) {
        const uint p = c->vertices[2 * side];
        const vec3 edge = way_at(places, p, c->vertices[2 * side + 1], t);
        const vec3 along = direction3(edge);
        lengths[side] = dot3(edge, along);
        for (uint k = 0; k < 2; k++) {
            const vec3 way = way_at(places, p, c->wings[side][k], t);
            survey(r + side, along3(way, along, -dot3(way, along)),
                   scale3(g.normal, side ? 1.0f : -1.0f));
        }
        /* The rim of an open surface stands out, whichever way it is met. */
        if (c->wings[side][0] == c->wings[side][1])
            r[side].sum -= 2.0f;
    }
    return (r[0].steepest <= PRESSED_RISE && stands_out(r[1], lengths[0], thickness)) ||
           (of_skins && r[1].steepest <= PRESSED_RISE && stands_out(r[0], lengths[1], thickness));
}

/* The slots round each vertex. */
typedef struct fans_of {
    __global const uint *first, *items;
    __global const uint4 *slots;
} fans_of;

/* A vertex that arrives askew comes near the rim of a face while it is over another. This goes
 * on to the face that is nearest at that time, since the rim's direction would catch it. */
static inline void leave_rim(meeting *c, gap *g, fans_of fans, __global const float4 *places,
                             float t)
{
    const uint v = c->vertices[0];
    for (uint step = 0, was = NO_FACE; step < MOST_STEPS && !g->is_inner && was != c->slots[1];
         step++) {
        const uint corner = c->vertices[1.0f - g->s - g->t >= greater(g->s, g->t) ? 1
                                        : g->s > g->t                             ? 2
                                                                                  : 3];
        was = c->slots[1];
        for (uint i = fans.first[corner]; i < fans.first[corner + 1] && !g->is_inner; i++) {
            const uint4 f = fans.slots[fans.items[i]];
            if (fans.items[i] == was || f.x == v || f.y == v || f.z == v)
                continue;
            const vec3 last = way_at(places, f.z, v, t);
            const gap next = gap_in(
                (polygon){way_at(places, f.x, v, t), way_at(places, f.y, v, t), last, last}, false);
            if (next.distance < g->distance * (1.0f - 0x1p-16f)) {
                *g = next;
                c->slots[1] = fans.items[i];
                c->vertices[1] = f.x, c->vertices[2] = f.y, c->vertices[3] = f.z;
            }
        }
    }
}

/* Whether, at the end, a face across the nearest part of the rim is nearer still. */
static inline bool is_seam(const meeting *c, uint4 wings, __global const float4 *places, gap g)
{
    const vec3 weights = make3(g.t, 1.0f - g.s - g.t, g.s); /* of the corner that each edge lacks */
    for (uint k = 0; k < 3; k++) {
        if ((k == 0   ? weights.x
             : k == 1 ? weights.y
                      : weights.z) > 0x1p-20f ||
            part_of(wings, k) == c->vertices[0])
            continue;
        const vec3 way =
            along3(way_at(places, c->vertices[0], part_of(wings, k), 1.0f), g.normal, g.distance);
        if (dot3(way, g.normal) > PROUD_RISE * length3(way))
            return true;
    }
    return false;
}

static inline bool is_needed_tip(const meeting *c, __global const float4 *places, fans_of fans,
                                 gap g, float t, float thickness)
{
    const uint tip = c->vertices[0];
    relief r = {.steepest = -1.0f};
    for (uint i = 3 * fans.first[tip]; i < 3 * fans.first[tip + 1] && r.steepest <= PROUD_RISE;
         i++) {
        const uint other = part_of(fans.slots[fans.items[i / 3]], i);
        if (other != tip)
            survey(&r, way_at(places, tip, other, t), scale3(g.normal, -1.0f));
    }
    const float length = greater(length3(way_at(places, c->vertices[1], c->vertices[2], t)),
                                 length3(way_at(places, c->vertices[1], c->vertices[3], t)));
    return r.count == 0.0f || stands_out(r, length, thickness);
}

static inline void put3(float *to, vec3 a)
{
    to[0] = flush(a.x, 0x1p-60f), to[1] = flush(a.y, 0x1p-60f), to[2] = flush(a.z, 0x1p-60f);
}

/* A side's point, at the start or at the end. */
static inline vec3 point_of(const meeting *c, const float *weights, uint side,
                            __global const float4 *places)
{
    const uint first = side ? 1 + c->edges : 0, end = side ? 4 : 1 + c->edges;
    const vec3 base = load_points(places + 2 * (size_t)c->vertices[first]);
    vec3 offset = zero3();
    for (uint k = first + 1; k < end; k++)
        offset = along3(offset, sub3(load_points(places + 2 * (size_t)c->vertices[k]), base),
                        magnitude(weights[k]));
    return add3(base, offset);
}

/* The arguments of the kernel that all pairs share. */
typedef struct setting {
    pal_touch_query q;
    fans_of fans;
    __global const float4 *places, *rests;
    __global const uint4 *wings;
    __global const pal_touch_bone *bones;
} setting;

/* A pair, as far as it has been measured. */
typedef struct measured {
    meeting m;
    __global const pal_touch_bone *owners[2];
    bool skins[2];
    float thickness, reach; /* the query's, or less within a skin */
    polygon start, end;
    float time;
    gap g;
    uint flags;
} measured;

INLINED void load_ends(measured *p, const setting *s)
{
    p->start = polygon_in(s->places, 2, &p->m), p->end = polygon_in(s->places + 1, 2, &p->m);
}

INLINED void begin(measured *p, const setting *s, uint4 item)
{
    p->m = meeting_of(item, s->fans.slots, s->wings);
    for (uint side = 0; side < 2; side++) {
        const uint v = p->m.vertices[3 * side];
        p->owners[side] = s->bones + (uint)s->rests[v].w;
        p->skins[side] = v < s->q.skin_vertices;
    }
    p->flags = p->skins[0] && p->skins[1] ? 0 : PAL_TOUCH_OBSTRUCTED;
    p->thickness = s->q.thickness, p->reach = s->q.pass.distance;
    if (p->owners[0]->surface == p->owners[1]->surface) {
        const float at_rest = root(nearest_in(polygon_in(s->rests, 1, &p->m), p->m.edges).squared);
        p->thickness = lesser(p->thickness, PAL_TOUCH_OWN_THICKNESS * at_rest);
        p->reach = s->q.guards ? p->reach * divide(p->thickness, s->q.thickness)
                               : lesser(p->reach, PAL_TOUCH_OWN_REACH * at_rest);
    }
    load_ends(p, s);
}

/* Goes as far as the two stay apart, and measures them there. free_share_of() stops a little
 * short, which tilts the normal at a rim, so that is approached twice. */
INLINED void arrive(measured *p, bool guards, bool is_free)
{
    const bool edges = p->m.edges;
    p->time = 1.0f;
    if (is_free) {
        p->g = gap_in(p->end, edges);
        return;
    }
    const float least =
        guards ? 1.001f * p->reach
               : RESTING_LEEWAY * lesser(p->thickness, root(nearest_in(p->start, edges).squared));
    polygon x = p->start;
    p->time = 0.0f;
#pragma unroll 1
    for (uint turn = 0; turn < 2; turn++) {
        const polygon left = change_of(x, p->end);
        const float share = free_share_of(x, left, edges, least);
        x = move_polygon(x, left, share);
        p->time = share == 1.0f ? 1.0f : lesser(p->time + share * (1.0f - p->time), 0x1.fffffep-1f);
        p->g = gap_in(x, edges);
        if (guards || edges || p->g.is_inner || share == 1.0f)
            break;
    }
}

/* Whether a pair that was measured gives a contact. It may become a better one. */
INLINED bool is_needed(measured *p, const setting *s)
{
    const bool is_far = p->time == 1.0f && p->g.distance > p->reach;
    if (p->m.edges)
        return !is_far && p->g.is_inner &&
               is_needed_edge(&p->m, s->places, p->g, p->time, p->thickness, p->skins[1]);
    if (is_far || (p->time == 1.0f && !p->g.is_inner &&
                   is_seam(&p->m, s->wings[p->m.slots[1]], s->places, p->g))) {
        p->time = 0.0f, p->g = gap_in(p->start, false), p->flags |= PAL_TOUCH_SPARE;
        return !p->skins[1] && p->g.is_inner && p->g.distance < p->thickness;
    }
    if (p->time < 1.0f && !p->g.is_inner) {
        leave_rim(&p->m, &p->g, s->fans, s->places, p->time);
        load_ends(p, s);
    }
    return p->skins[0] || is_needed_tip(&p->m, s->places, s->fans, p->g, p->time, p->thickness);
}

/* Sets `anchor` and `obstacle` as pal_touch_near has them. */
INLINED pal_touch_contact contact_of(const measured *p, const setting *s, vec3 *anchor,
                                     vec3 *obstacle)
{
    const meeting *m = &p->m;
    pal_touch_contact c = {m->edges ? EDGE_EDGE : VERTEX_FACE,
                           {p->owners[0]->surface, p->owners[1]->surface},
                           .triangle = m->edges ? NO_FACE : s->wings[m->slots[1]].w,
                           .thickness = p->thickness,
                           .gap = flush(dot3(p->g.normal, point_in(p->start, p->g)), 0x1p-60f),
                           .end_gap = flush(dot3(p->g.normal, point_in(p->end, p->g)), 0x1p-60f),
                           .time = p->time,
                           .distance = p->g.distance};
    for (uint k = 0; k < 4; k++) {
        c.vertices[k] = m->vertices[k] - p->owners[k > m->edges]->first_vertex;
        c.weights[k] = flush(weight_of(p->g, m->edges, k), 0x1p-40f);
    }
    put3(c.normal, p->g.normal);
    *anchor = *obstacle = point_of(m, c.weights, 1, s->places);
    const vec3 travel = sub3(point_of(m, c.weights, 1, s->places + 1), *anchor);
    put3(c.point, along3(*anchor, travel, p->time));
    if (!p->skins[1])
        put3(c.carried, travel);
    if (!p->skins[0]) {
        *obstacle = point_of(m, c.weights, 0, s->places);
        put3(c.carried, sub3(point_of(m, c.weights, 0, s->places + 1), *obstacle));
    }
    return c;
}

typedef union finding {
    pal_touch_near near;
    pal_touch_doubt doubt;
    uint words[PAL_WORDS(pal_touch_doubt)];
} finding;

INLINED void describe(finding *to, const measured *p, const setting *s)
{
    vec3 anchor, obstacle;
    const pal_touch_contact contact = contact_of(p, s, &anchor, &obstacle);
    const uint *vertices = p->m.vertices;
    if (s->q.guards) {
        to->doubt = (pal_touch_doubt){contact, .clearance = p->reach};
        for (uint k = 0; k < 8; k++)
            vstore3(s->places[2 * (size_t)vertices[k / 2] + k % 2].xyz, 0,
                    to->doubt.points[k / 2][k % 2]);
        return;
    }
    to->near = (pal_touch_near){p->m.edges ? NO_VERTEX : vertices[0], contact,
                                .flags = p->flags | (p->g.is_inner ? PAL_TOUCH_INNER : 0)};
    put3(to->near.anchor, anchor);
    put3(to->near.obstacle, obstacle);
    for (uint k = 0; k < 3; k++)
        vstore3(s->places[2 * (size_t)vertices[k + !p->m.edges] + 1].xyz, 0, to->near.ends[k]);
}

#define HELD_WORDS (8 * PAL_WORDS(finding))

static inline void send_words(const uint *held, uint count, pal_pass pass, __global uint *counts,
                              __global uint *to)
{
    const uint at = claim_or_flag(pass, counts, count);
    for (uint k = 0; k < count && at != NO_ROOM; k += 4)
        vstore4(vload4(0, held + k), 0, to + at + k);
}

__kernel void measure_touches(range all, pal_touch_query q, __global uint *counts,
                              __global const uint4 *from, __global uint *to,
                              __global const uint4 *slots, __global const float4 *places,
                              __global const uint4 *wings, __global const float4 *rests,
                              __global const pal_touch_bone *bones,
                              __global const uint *first_in_fan, __global const uint *in_fans)
{
    const setting s = {q, {first_in_fan, in_fans, slots}, places, rests, wings, bones};
    const uint words = q.guards ? PAL_WORDS(pal_touch_doubt) : PAL_WORDS(pal_touch_near);
    uint held[HELD_WORDS], count = 0;
    for (share turn = share_of(all, q.pass, counts, 1); turn.next < turn.end;
         turn.next += turn.step) {
        measured p;
        begin(&p, &s, from[turn.next]);
        arrive(&p, q.guards, from[turn.next].w);
        if (q.guards ? p.time == 1.0f : !is_needed(&p, &s))
            continue;

        finding found;
        describe(&found, &p, &s);
        for (uint k = 0; k < words; k += 4)
            vstore4(vload4(0, found.words + k), 0, held + count + k);
        count += words;
        if (count + words > HELD_WORDS) {
            send_words(held, count, q.pass, counts, to);
            count = 0;
        }
    }
    send_words(held, count, q.pass, counts, to);
}
