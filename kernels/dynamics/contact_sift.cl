/* Most faces whose boxes meet are neighbours on one surface, and have no features near each other.
 * This rules those out with no branch, LANES at a time. */
#include "common/launch.h"
#include "dynamics/contact_layout.h"
#include "dynamics/tracks.h"

/* A bit for each feature of two faces of one body that has a vertex on both of its sides. */
static inline uint joined_features(__global const face *first, __global const face *second)
{
    uint joined = 0;
#pragma unroll
    for (uint i = 0; i < 3; i++) {
#pragma unroll
        for (uint j = 0; j < 3; j++) {
            const uint edges = 1U << j | 1U << (j + 2) % 3;
            if (first->corner[i] == second->corner[j])
                joined |= 1U << i | 8U << j | edges << (FIRST_EDGES + 3 * i) |
                          edges << (FIRST_EDGES + 3 * ((i + 2) % 3));
        }
    }
    return joined;
}

/* Whether the balls at p and q are more than `reach` beyond those at r, s and t, along the line
 * between their middles. */
INLINED mask lies_beyond(quad p, quad q, quad r, quad s, quad t, bool edges, real reach)
{
    const vec3 base = first_three(r), a = sub3(first_three(p), base),
               b = sub3(first_three(q), base);
    const vec3 c = sub3(first_three(s), base), d = sub3(first_three(t), base);
    const vec3 axis = edges ? sub3(add3(a, b), c) : sub3(scale3(a, (real)3.0f), add3(c, d));
    const real height = lesser(dot3(a, axis), dot3(b, axis)) -
                        greater(greater(dot3(c, axis), dot3(d, axis)), (real)0.0f);
    const real within = (greater(p.d, q.d) + greater(greater(r.d, s.d), t.d)) * 1.001f + reach;
    return height * magnitude(height) > within * within * dot3(axis, axis);
}

/* One element for each two listed faces whose boxes meet. For those of one body, it writes the
 * features that may be near, with the lower face first; and for others, 1. */
__kernel IN_LANES void sift_meetings(range all, __global const uint *firsts,
                                     __global const uint *seconds, __global const uint *listed,
                                     __global const face *faces, __global const body_search *bodies,
                                     __global const track_slice *tracks, __global uint *sifted)
{
    FOR_EACH (i, all) {
        uint slots[6][LANES], left[LANES];
        lane_array reach, far;
        for (uint k = 0; k < LANES; k++) {
            const uint meeting = min(i + k, all.count - 1);
            const uint one = listed[firsts[meeting]], two = listed[seconds[meeting]];
            __global const face *f = faces + min(one, two), *g = faces + max(one, two);
            const bool is_own = f->body == g->body && bodies[f->body].kind & BODY_MEETS_SELF;
            left[k] =
                is_own ? owned_features(f->owned, g->owned) & ~joined_features(f, g) : NOTHING;
            reach.lane[k] = own_reach(bodies + f->body);
#pragma unroll
            for (uint c = 0; c < 6; c++)
                slots[c][k] = is_own ? (c < 3 ? f : g)->corner[c % 3] : 0;
        }
        quad balls[6];
#define BALL_IN(k) *QUAD(tracks, ball, slots[c][k])
#pragma unroll
        for (uint c = 0; c < 6; c++)
            balls[c] = QUAD_FROM_LANES(BALL_IN);

        far.all = (real)0.0f;
#pragma unroll
        for (uint feature = 0; feature < FEATURES; feature++) {
            const bool edges = feature >= FIRST_EDGES;
            const uint p = edges ? feature / 3 - 2 : feature, r = edges         ? 3 + feature % 3
                                                                  : feature < 3 ? 3
                                                                                : 0;
            const uint s = edges ? 3 + (r + 1) % 3 : r + 1;
            const mask beyond = lies_beyond(balls[p], balls[edges ? (p + 1) % 3 : p], balls[r],
                                            balls[s], balls[edges ? s : r + 2], edges, reach.all);
            far.all += pick(beyond, (real)(float)(1U << feature), (real)0.0f);
        }
        for (uint k = 0; k < LANES; k++)
            sifted[i + k] = left[k] == NOTHING ? 1 : left[k] & ~(uint)far.lane[k];
    }
}
