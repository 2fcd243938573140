/* The motion of posed bodies. For LANES of 1. */
#ifndef PAL_DYNAMICS_RIGID_H
#define PAL_DYNAMICS_RIGID_H

#include "dynamics/tracks.h"

/* A free body's turn goes into its quaternion once it is this long. Shorter ones would be lost in
 * the quaternion's rounding. */
#define LONGEST_TURN 0x1p-9f

/* Three points, or the rows of a matrix. */
typedef struct corners {
    vec3 a, b, c;
} corners;

static inline corners make_corners(vec3 a, vec3 b, vec3 c)
{
    const corners t = {a, b, c};
    return t;
}

static inline corners load_corners(__global const float4 *quads)
{
    return make_corners(load_points(quads), load_points(quads + 1), load_points(quads + 2));
}

static inline void store_rows_of(__global float4 *quads, corners m)
{
    store_points(quads, m.a);
    store_points(quads + 1, m.b);
    store_points(quads + 2, m.c);
}

/* The matrix times a. */
static inline vec3 apply(corners m, vec3 a)
{
    return make3(dot3(m.a, a), dot3(m.b, a), dot3(m.c, a));
}

/* The weighted sum of points, or the transpose of a matrix times `weight`. */
static inline vec3 blend(corners t, vec3 weight)
{
    return along3(along3(scale3(t.a, weight.x), t.b, weight.y), t.c, weight.z);
}

/* With `left` of the way from one to the other still to go. */
static inline corners blend_corners(corners from, corners to, float left)
{
    return make_corners(along3(to.a, sub3(from.a, to.a), left),
                        along3(to.b, sub3(from.b, to.b), left),
                        along3(to.c, sub3(from.c, to.c), left));
}

typedef struct quaternion {
    vec3 axis;
    float w;
} quaternion;

/* q, and then a turn of at most half a round or so. No device's own sine is used. */
static inline quaternion turned(quaternion q, vec3 turn)
{
    const vec3 half_turn = flush3(scale3(turn, 0.5f), 0x1p-40f);
    const float squared = dot3(half_turn, half_turn);
    float cosine = 1.0f, sine = 1.0f; /* the sine over its angle */
    /* Rounding leaves nothing of the series for a turn this short, as most are. */
    for (uint k = squared < 0x1p-26f ? 0 : 12; k > 0; k -= 2) {
        cosine = 1.0f - divide(squared * cosine, (float)(k * (k - 1)));
        sine = 1.0f - divide(squared * sine, (float)(k * (k + 1)));
    }
    const vec3 s = scale3(half_turn, sine);
    const vec3 axis = add3(along3(scale3(q.axis, cosine), s, q.w), cross3(s, q.axis));
    const quaternion product = {flush3(axis, 0x1p-40f),
                                flush(cosine * q.w - dot3(s, q.axis), 0x1p-40f)};
    return product;
}

static inline quaternion normalised(quaternion q)
{
    const float scale = divide(1.0f, root(dot3(q.axis, q.axis) + q.w * q.w));
    const quaternion unit = {scale3(q.axis, scale), q.w * scale};
    return unit;
}

static inline corners rotation_of(quaternion q)
{
    const vec3 a = q.axis, d = scale3(a, divide(2.0f, dot3(a, a) + q.w * q.w));
    return make_corners(
        make3(1.0f - (a.y * d.y + a.z * d.z), a.x * d.y - q.w * d.z, a.x * d.z + q.w * d.y),
        make3(a.x * d.y + q.w * d.z, 1.0f - (a.z * d.z + a.x * d.x), a.y * d.z - q.w * d.x),
        make3(a.x * d.z - q.w * d.y, a.y * d.z + q.w * d.x, 1.0f - (a.x * d.x + a.y * d.y)));
}

static inline quaternion load_base(__global const state_slice *state, uint slot)
{
    const quad base = load_quads(QUAD(state, shift, slot + BASE_SLOT));
    const quaternion q = {first_three(base), base.d};
    return q;
}

static inline void store_base(__global state_slice *state, uint slot, quaternion q)
{
    store_with(QUAD(state, shift, slot + BASE_SLOT), q.axis, q.w);
}

static inline quaternion orientation_of(__global const state_slice *state, uint slot)
{
    return turned(load_base(state, slot), load_shift(state, slot + SPIN_SLOT).high);
}

/* A tensor of a body_facts, in the world's axes, times `scale`. */
static inline corners turn_tensor(__global const float *t, corners r, float scale)
{
    const corners own =
        make_corners(make3(t[0], t[5], t[4]), make3(t[5], t[1], t[3]), make3(t[4], t[3], t[2]));
    return make_corners(apply(r, scale3(apply(own, r.a), scale)),
                        apply(r, scale3(apply(own, r.b), scale)),
                        apply(r, scale3(apply(own, r.c), scale)));
}

/* Where a posed body is, in its own frame. */
typedef struct placement {
    vec3 centre;
    corners rotation;
} placement;

static inline placement load_placement(__global const float4 *quads)
{
    const placement p = {load_points(quads), load_corners(quads + 1)};
    return p;
}

static inline void store_placement(__global float4 *quads, placement p, float fourth)
{
    store_with(quads, p.centre, fourth);
    store_rows_of(quads + 1, p.rotation);
}

static inline placement placement_of(__global const state_slice *state, uint slot)
{
    const placement p = {load_shift(state, slot).high, rotation_of(orientation_of(state, slot))};
    return p;
}

/* At least how far any point within `radius` goes, by turning from a to b. */
static inline float turning_way(corners a, corners b, float radius)
{
    return radius *
           way_of(make3(way_of(sub3(a.a, b.a)), way_of(sub3(a.b, b.b)), way_of(sub3(a.c, b.c))));
}

/* The same for the points that are also within `extent` along each of the body's axes. That is far
 * less for a long body that rolls. */
static inline float swinging_way(corners a, corners b, float radius, vec3 extent)
{
    const vec3 x = sub3(a.a, b.a), y = sub3(a.b, b.b), z = sub3(a.c, b.c);
    const vec3 ways = make3(way_of(make3(x.x, y.x, z.x)), way_of(make3(x.y, y.y, z.y)),
                            way_of(make3(x.z, y.z, z.z)));
    return lesser(dot3(ways, extent), turning_way(a, b, radius));
}

static inline float way_between(placement a, placement b, vec3 drift, float radius)
{
    return way_of(sub3(sub3(b.centre, a.centre), drift)) +
           turning_way(a.rotation, b.rotation, radius);
}

static inline bool body_leaves_ball(__global const track_slice *tracks,
                                    __global const body_facts *body, placement p, vec3 drifted)
{
    __global const float4 *ball = QUAD(tracks, ball, body->first_slot);
    return leaves_ball(load_quads(ball), p.centre, drifted,
                       body->thickness + swinging_way(load_corners(ball + 1), p.rotation,
                                                      body->radius, spread_point(body->extent)));
}

#endif
