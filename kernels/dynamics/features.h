/* The distance between a corner and a face, or two edges, and how far they can move before they
 * meet. For LANES of 1. */
#ifndef PAL_DYNAMICS_FEATURES_H
#define PAL_DYNAMICS_FEATURES_H

#include "collision/advance.h"
#include "dynamics/contact_layout.h"
#include "dynamics/rigid.h"

enum {
    MOST_PLANES = 24
};

static inline vec3 corner_at(corners t, uint k)
{
    return pick3(k % 3 == 0, t.a, pick3(k % 3 == 1, t.b, t.c));
}

static inline float least_of(vec3 a)
{
    return lesser(lesser(a.x, a.y), a.z);
}

static inline float greatest_of(vec3 a)
{
    return greater(greater(a.x, a.y), a.z);
}

static inline vec3 unit_weight(uint k)
{
    return make3(k % 3 == 0 ? 1.0f : 0.0f, k % 3 == 1 ? 1.0f : 0.0f, k % 3 == 2 ? 1.0f : 0.0f);
}

static inline uint lowest_bit(uint bits)
{
    return 31U - clz(bits & (0U - bits));
}

/* Which side has point k of a feature. */
static inline uint side_of(uint feature, uint k)
{
    return feature < 3 ? k > 0 : feature < FIRST_EDGES ? k == 0 : k > 1;
}

/* Which of that side's corners it is. */
static inline uint corner_of(uint feature, uint k)
{
    if (feature < FIRST_EDGES)
        return k ? k - 1 : feature % 3;
    return ((k < 2 ? feature / 3 - 2 : feature) + k % 2) % 3;
}

static inline polygon polygon_of(corners first, corners second, uint feature)
{
    if (feature >= FIRST_EDGES)
        return differences(corner_at(first, feature / 3 - 2), corner_at(first, feature / 3 - 1),
                           corner_at(second, feature), corner_at(second, feature + 1), true);
    const corners t = feature < 3 ? second : first;
    return differences(corner_at(feature < 3 ? first : second, feature), t.a, t.b, t.c, false);
}

typedef struct gap {
    vec3 normal; /* towards the corner, or the first edge */
    float distance;
    float s, t;    /* as nearest_in() gives them */
    bool is_inner; /* not at the rim of the face, or the end of an edge */
} gap;

/* The offset between two close points is mostly rounding error sideways. Inside a face or across
 * two edges, and within `rounding` of that, a cross product gives the direction without it. So a
 * seam of a large flat face does not tilt the normal. */
INLINED gap measure_gap(polygon x, bool edges, float rounding)
{
    const closest c = nearest_in(x, edges);
    const vec3 u = sub3(x.b, x.a), v = sub3(x.c, x.a), across = cross3(u, v);
    const vec3 aside = cross3(across, c.offset);
    const float squared = dot3(across, across);
    const bool inner = is_inner(c, edges, edges ? 0x1p-16f : 0.0f);
    /* Rounding can put the nearest point of an edge's end just within the edge. */
    const float leeway =
        inner ? 256.0f * rounding * rounding + 0x1p-12f * c.squared : 4.0f * rounding * rounding;
    const bool sharp = squared > 0x1p-14f * dot3(u, u) * dot3(v, v) + 0x1p-110f &&
                       dot3(aside, aside) < leeway * squared;
    const vec3 direction =
        sharp ? scale3(across, dot3(across, c.offset) < 0.0f ? -1.0f : 1.0f) : c.offset;
    const vec3 normal =
        scale3(direction, divide(1.0f, root(dot3(direction, direction) + 0x1p-120f)));
    const gap g = {normal, flush(dot3(normal, c.offset), 0x1p-40f), c.s, c.t, inner};
    return g;
}

/* The weight of point k in the difference between the two nearest points. */
static inline float weight_of(gap g, bool edges, uint k)
{
    if (edges)
        return k == 0 ? 1.0f - g.s : k == 1 ? g.s : k == 2 ? g.t - 1.0f : -g.t;
    return k == 0 ? 1.0f : k == 1 ? lesser(g.s + g.t - 1.0f, 0.0f) : k == 2 ? -g.s : -g.t;
}

/* That difference, in another polygon of the same features. */
static inline vec3 point_in(polygon x, gap g)
{
    return along3(along3(x.a, sub3(x.b, x.a), g.s), sub3(x.c, x.a), g.t);
}

static inline polygon change_of(polygon from, polygon to)
{
    return move_polygon(to, from, -1.0f);
}

/* No point of the polygon moves farther. */
static inline float longest_move(polygon v)
{
    const float most =
        greater(greater(dot3(v.a, v.a), dot3(v.b, v.b)), greater(dot3(v.c, v.c), dot3(v.d, v.d)));
    return root(flush(most, 0x1p-90f)) * (1.0f + 0x1p-10f);
}

/* The share of the move for which the features stay more than `least` apart; 1 for all of it. */
static inline float free_share_of(polygon from, polygon change, bool edges, float least)
{
    const vec3 extent = add3(extent_of(from), extent_of(change));
    const float scale = divide(1.0f, largest3(extent) + 0x1p-60f);
    const polygon start = scale_polygon(from, scale);
    const approach by = {scale_polygon(change, scale), 0.0f,
                         scale3(extent, 20.0f * 0x1p-24f * scale), least * scale};
    float t = 0.0f;
    bool arrived = false;
    for (uint k = 0; k < MOST_PLANES && t < 1.0f && !arrived; k++) {
        const polygon x = move_polygon(start, by.velocity, t);
        const closest c = nearest_in(x, edges);
        const float next = next_time(x, by, c, parting_direction(x, c), edges, t, 1.0f);
        arrived = next < 1.0f && (next <= t || (k > 0 && c.squared < 1.5f * by.least * by.least));
        t = arrived ? t : next;
    }
    return flush(lesser(t, 1.0f), 0x1p-40f);
}

/* A point keeps only the share of the thickness that is not on pins, since a pin may lie right on
 * another body. Where that is lost in rounding, the point counts as pinned, and takes no force. */
static inline bool is_pinned(float share, float thickness, float touching)
{
    return share < 0.999f && share * thickness < 8.0f * touching;
}

#endif
