/* How each kind of joint moves. */
#ifndef PAL_ARTICULATION_LINKAGE_JOINT_H
#define PAL_ARTICULATION_LINKAGE_JOINT_H

#include "articulation/linkage.h"

/* The segment's frame, from what it is with the joint at 0. */
INLINED pal_spot move_by_joint(const palpa_linkage *linkage, const pal_segment *segment,
                               pal_spot spot)
{
    if (segment->type == PALPA_FIXED_JOINT)
        return spot;
    const double *q = linkage->q + segment->first_q;
    if (segment->type == PALPA_FLOATING_JOINT)
        return chain_spots(spot, (pal_spot){dquat_at(q + 3), vec3_at(q)});
    if (segment->type == PALPA_BALL_JOINT)
        return (pal_spot){dquat_multiply(spot.turn, dquat_at(q)), spot.at};
    const double value = pal_joint_coordinate(linkage, segment);
    if (segment->type == PALPA_PRISMATIC_JOINT)
        return (pal_spot){spot.turn, spot_point(spot, scale3(vec3_of(segment->axis), value))};
    return (pal_spot){dquat_multiply(spot.turn, turn_about(segment->axis, value)), spot.at};
}

INLINED pal_spot joint_origin(const pal_segment *segment)
{
    return (pal_spot){dquat_at(segment->origin.rotation), vec3_at(segment->origin.position)};
}

/* The motion of freedom k at a speed of 1, where the segment has these axes. */
INLINED vec6 joint_axis(const pal_segment *segment, const mat3 *axes, uint32_t k)
{
    if (segment->type == PALPA_PRISMATIC_JOINT)
        return make6(zero3(), apply33(*axes, vec3_of(segment->axis)));
    if (segment->type < PALPA_PRISMATIC_JOINT)
        return make6(apply33(*axes, vec3_of(segment->axis)), zero3());
    const vec3 axis = k % 3 == 0 ? axes->x : k % 3 == 1 ? axes->y : axes->z;
    return segment->type == PALPA_FLOATING_JOINT && k < 3 ? make6(zero3(), axis)
                                                          : make6(axis, zero3());
}

INLINED double joint_speed(const palpa_linkage *linkage, const pal_segment *segment, uint32_t k)
{
    return segment->multiplier * linkage->v[segment->first_v + k];
}

/* The efforts of its spring and damper at the end of a step at unchanged speeds. Returns their
 * armature. */
INLINED double joint_spring(const palpa_linkage *linkage, uint32_t segment, double dt,
                            double *efforts)
{
    const pal_limb *limb = &linkage->limbs[segment];
    const double stiffness = limb->stiffness, drag = limb->damping + dt * stiffness;
    double errors[6] = {0};
    if (stiffness > 0)
        pal_joint_error(linkage, segment, NULL, errors);
    for (uint32_t k = 0; k < limb->freedom_count; k++)
        efforts[k] = stiffness * errors[k] - drag * joint_speed(linkage, limb->segment, k);
    return dt * drag;
}

#endif
