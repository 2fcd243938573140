/* A probe on its way. */
#ifndef PAL_DEPTH_MARCH_H
#define PAL_DEPTH_MARCH_H

#include "collision/branches.h"
#include "depth/probe_layout.h"

/* Along a path that turns, a pair's speed is a guess. So a jump is at least this, and this share of
 * the way so far. */
#define LEAST_JUMP 0x1p-10f
#define LEAST_SHARE 0x1p-4f

typedef struct march {
    const pal_probe_plan *plan;
    const side *sides;
    pal_probe probe;
    bool turns;
    frame frames[2]; /* from each mesh's coordinates into the other's */
    vec3 pivot, spin;
    pal_probe_result result;
    uint seen;
} march;

INLINED vec3 spread_own(const float *from)
{
    return spread3(from[0], from[1], from[2]);
}

INLINED float3 first_point(vec3 a)
{
    return (float3)(first_lane(a.x), first_lane(a.y), first_lane(a.z));
}

INLINED vec3 turn_by(vec3 a, vec3 turn, real scale)
{
    const vec3 across = cross3(turn, a);
    return along3(a, add3(across, cross3(turn, across)), scale);
}

INLINED void go_to(march *m, float s)
{
    frame to = frame_of(&m->probe.start);
    m->result.s = s;
    m->pivot = along3(to.origin, spread_own(m->probe.move), (real)s);
    if (m->turns) {
        const vec3 turn = scale3(spread_own(m->probe.turn), (real)s);
        const real scale = divide((real)2.0f, 1.0f + dot3(turn, turn));
        to.x = turn_by(to.x, turn, scale);
        to.y = turn_by(to.y, turn, scale);
        to.z = turn_by(to.z, turn, scale);
        m->spin = scale3(spread_own(m->probe.turn), scale);
    }
    to.origin = sub3(m->pivot, turn_vector(to, spread_own(m->plan->pivot)));
    frame back = {make3(to.x.x, to.y.x, to.z.x), make3(to.x.y, to.y.y, to.z.y),
                  make3(to.x.z, to.y.z, to.z.z), zero3()};
    back.origin = negated(turn_vector(back, to.origin));
    m->frames[0] = back;
    m->frames[1] = to;
}

INLINED void jump(march *m, float by)
{
    const float least = m->turns ? LEAST_JUMP + LEAST_SHARE * m->result.s : 0x1p-23f;
    go_to(m, LESSER(m->result.s + GREATER(GREATER(by, m->probe.stride), least), 1.0f));
}

/* Of the second mesh, at a point of the first's coordinates. */
INLINED vec3 velocity_at(const march *m, vec3 point)
{
    const vec3 move = spread_own(m->probe.move);
    return m->turns ? add3(move, cross3(m->spin, sub3(point, m->pivot))) : move;
}

#endif
