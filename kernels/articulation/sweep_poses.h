/* Where the segments are at both ends of a slice, and how far their paths bend between. */
#ifndef PAL_ARTICULATION_SWEEP_POSES_H
#define PAL_ARTICULATION_SWEEP_POSES_H

#include "articulation/sweep_layout.h"
#include "collision/branches.h"
#include "common/sine.h"

typedef struct pose {
    float4 turn;
    float3 at;
} pose;

INLINED pose load_pose(__global const pal_float_pose *from)
{
    const pose p = {vload4(0, from->turn), vload4(0, from->at).xyz};
    return p;
}

INLINED void store_pose(__global pal_float_pose *to, pose p)
{
    vstore4(p.turn, 0, to->turn);
    vstore4((float4)(p.at, 0.0f), 0, to->at);
}

INLINED float3 across(float3 a, float3 b)
{
    return a.yzx * b.zxy - a.zxy * b.yzx;
}

INLINED float inner(float3 a, float3 b)
{
    const float3 terms = a * b;
    return terms.x + terms.y + terms.z;
}

INLINED float3 turned(float4 turn, float3 a)
{
    const float3 twice = 2.0f * across(turn.xyz, a);
    return a + turn.w * twice + across(turn.xyz, twice);
}

/* b, and then a. */
INLINED float4 joined_turns(float4 a, float4 b)
{
    return (float4)(a.w * b.xyz + b.w * a.xyz + across(a.xyz, b.xyz),
                    a.w * b.w - inner(a.xyz, b.xyz));
}

/* One step of Newton's method keeps the rotation of unit length. */
INLINED pose joined_poses(pose outer, pose own)
{
    const float4 turn = joined_turns(outer.turn, own.turn);
    const pose p = {turn * (1.5f - 0.5f * (inner(turn.xyz, turn.xyz) + turn.w * turn.w)),
                    outer.at + turned(outer.turn, own.at)};
    return p;
}

INLINED vec3 spread_vector(float3 a)
{
    return spread3(a.x, a.y, a.z);
}

/* From the coordinates of `own` into those of `other`. */
INLINED frame frame_between(pose own, pose other)
{
    const float4 back = (float4)(-other.turn.xyz, other.turn.w);
    const float4 turn = joined_turns(back, own.turn);
    const frame f = {spread_vector(turned(turn, (float3)(1.0f, 0.0f, 0.0f))),
                     spread_vector(turned(turn, (float3)(0.0f, 1.0f, 0.0f))),
                     spread_vector(turned(turn, (float3)(0.0f, 0.0f, 1.0f))),
                     spread_vector(turned(back, own.at - other.at))};
    return f;
}

INLINED pose pose_on(__global const pal_float_course *course, float time)
{
    pose p = load_pose(&course->start);
    const turn by = turn_by((real)(0.5f * time * course->angle));
    p.turn = joined_turns(
        p.turn, (float4)(first_lane(by.sine) * vload3(0, course->axis), first_lane(by.cosine)));
    p.at += time * vload3(0, course->travel);
    return p;
}

/* Spins along a long chain mostly cancel. So the bounds start from the true spin, where that is
 * better than the sum of the joints' rates. */
INLINED void bound_stance(__global pal_stance *own, __global const pal_stance *parent,
                          __global const pal_float_course *course, float width)
{
    const float rate = fabs(course->angle), sum = course->sums.turned;
    float3 spin = turned(vload4(0, own->poses[0].turn), course->angle * vload3(0, course->axis));
    float most_spin = rate, wobble = 0.0f, acceleration = 0.0f;
    if (parent != own) {
        spin += vload3(0, parent->spin);
        wobble = parent->most_wobble + parent->most_spin * rate;
        most_spin = LESSER(parent->most_spin + rate,
                           sqrt(inner(spin, spin)) + width * wobble + 0x1p-8f * sum);
        acceleration = parent->acceleration + parent->per_length * course->length +
                       2.0f * parent->most_spin * course->slide;
    }
    vstore3(spin, 0, own->spin);
    own->most_spin = most_spin;
    own->most_wobble = wobble;
    own->acceleration = acceleration;
    own->per_length = LESSER(wobble + most_spin * most_spin, sum * sum);
}

#endif
