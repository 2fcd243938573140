/* Most faces whose boxes meet are neighbours on one surface. This finds which of their features are
 * near each other, LANES at a time and with hardly a branch. */
#include "collision/advance.h"
#include "common/launch.h"
#include "dynamics/contact_layout.h"
#include "dynamics/tracks.h"

typedef struct corner_ball {
    whole slot;
    quad ball;
} corner_ball;

/* A face, seen from one of its corners. */
typedef struct face_balls {
    corner_ball a, b, c;
} face_balls;

INLINED face_balls from_next_corner(face_balls f)
{
    const face_balls next = {f.b, f.c, f.a};
    return next;
}

INLINED corner_ball gather_balls(const whole_array *slots, __global const track_slice *tracks)
{
#define BALL_IN(k) *QUAD(tracks, ball, slots->lane[k])
    const corner_ball c = {slots->all, QUAD_FROM_LANES(BALL_IN)};
    return c;
}

/* `bit` where the feature is owned, has no vertex on both of its sides, and its balls come within
 * reach. It is p and the face q r s, or the edges p q and r s. */
INLINED whole bit_if_near(uint bit, mask owned, corner_ball p, corner_ball q, corner_ball r,
                          corner_ball s, bool edges, real reach)
{
    const corner_ball end = edges ? q : p, start = edges ? r : q;
    const mask counts = owned & (p.slot != start.slot) & (p.slot != s.slot) & (end.slot != r.slot) &
                        (end.slot != s.slot);
    if (!any_lane(counts))
        return (whole)0U;
    const mask kind = (mask)(edges ? -1 : 0);
    const polygon x = differences(first_three(p.ball), first_three(q.ball), first_three(r.ball),
                                  first_three(s.ball), kind);
    const real radii =
        greater(p.ball.d, end.ball.d) + greater(greater(start.ball.d, r.ball.d), s.ball.d);
    const real within = radii * 1.001f + reach;
    return bits_if(counts & (nearest_in(x, kind).squared <= within * within), bit);
}

/* One element for each two listed faces whose boxes meet. For those of one body, it writes the
 * features that are near, with the lower face first; and for others, 1. */
__kernel IN_LANES void sift_meetings(range all, __global const uint *firsts,
                                     __global const uint *seconds, __global const uint *listed,
                                     __global const face *faces, __global const body_search *bodies,
                                     __global const track_slice *tracks, __global uint *sifted)
{
    FOR_EACH (i, all) {
        whole_array slots[6], owned[2], near;
        lane_array reach;
        for (uint k = 0; k < LANES; k++) {
            const uint meeting = min(i + k, all.count - 1);
            const uint one = listed[firsts[meeting]], two = listed[seconds[meeting]];
            __global const face *f = faces + min(one, two), *g = faces + max(one, two);
            const bool is_own = f->body == g->body && bodies[f->body].kind & BODY_MEETS_SELF;
            near.lane[k] = !is_own;
            owned[0].lane[k] = f->owned, owned[1].lane[k] = g->owned;
            reach.lane[k] = own_reach(bodies + f->body);
#pragma unroll
            for (uint c = 0; c < 6; c++) /* all in one slot, no feature counts */
                slots[c].lane[k] = is_own ? (c < 3 ? f : g)->corner[c % 3] : 0;
        }
        face_balls f = {gather_balls(slots, tracks), gather_balls(slots + 1, tracks),
                        gather_balls(slots + 2, tracks)};
        face_balls g = {gather_balls(slots + 3, tracks), gather_balls(slots + 4, tracks),
                        gather_balls(slots + 5, tracks)};
        for (uint k = 0; k < 3; k++) {
            near.all |= bit_if_near(1U << k, (owned[0].all & 1U << k) != 0U, f.a, g.a, g.b, g.c,
                                    false, reach.all) |
                        bit_if_near(8U << k, (owned[1].all & 1U << k) != 0U, g.a, f.a, f.b, f.c,
                                    false, reach.all);
#pragma unroll
            for (uint turn = 0; turn < 3; turn++) {
                const uint j = (k + turn) % 3;
                near.all |=
                    bit_if_near(1U << (FIRST_EDGES + 3 * k + j),
                                ((owned[0].all & 8U << k) != 0U) & ((owned[1].all & 8U << j) != 0U),
                                f.a, f.b, g.a, g.b, true, reach.all);
                g = from_next_corner(g);
            }
            f = from_next_corner(f), g = from_next_corner(g);
        }
        for (uint k = 0; k < LANES; k++)
            sifted[i + k] = near.lane[k];
    }
}
