/* Rotations in double precision. */
#ifndef PAL_GEOMETRY_QUATERNION_H
#define PAL_GEOMETRY_QUATERNION_H

#include "geometry/vector.h"
#include "palpa/pose.h"

typedef struct dquat {
    double w;
    dvec v;
} dquat;

static inline dquat dquat_unit(dquat q)
{
    const double length = sqrt(q.w * q.w + dvec_dot(q.v, q.v));
    return (dquat){q.w / length, {q.v.x / length, q.v.y / length, q.v.z / length}};
}

/* Divides by the largest part first, so that no length overflows or vanishes when squared. */
static inline dquat dquat_of(palpa_pose pose)
{
    const double *r = pose.rotation;
    const double largest = fmax(fmax(fabs(r[0]), fabs(r[1])), fmax(fabs(r[2]), fabs(r[3])));
    return dquat_unit((dquat){r[0] / largest, {r[1] / largest, r[2] / largest, r[3] / largest}});
}

static inline void dquat_put(palpa_pose *pose, dquat q)
{
    pose->rotation[0] = q.w;
    dvec_put(pose->rotation + 1, 0, q.v);
}

static inline palpa_pose dquat_pose(dquat q, dvec position)
{
    return (palpa_pose){{position.x, position.y, position.z}, {q.w, q.v.x, q.v.y, q.v.z}};
}

/* b, and then a. */
static inline dquat dquat_multiply(dquat a, dquat b)
{
    const dvec along = dvec_add(dvec_scale(b.v, a.w), dvec_scale(a.v, b.w));
    return (dquat){a.w * b.w - dvec_dot(a.v, b.v), dvec_add(along, dvec_cross(a.v, b.v))};
}

static inline dquat dquat_invert(dquat q)
{
    return (dquat){q.w, dvec_scale(q.v, -1)};
}

static inline dvec dquat_apply(dquat q, dvec a)
{
    const dvec twice = dvec_scale(dvec_cross(q.v, a), 2);
    return dvec_add(a, dvec_add(dvec_scale(twice, q.w), dvec_cross(q.v, twice)));
}

/* `inner`, and then `outer`. */
static inline palpa_pose pal_compose_poses(palpa_pose outer, palpa_pose inner)
{
    const dquat turning = dquat_of(outer);
    return dquat_pose(
        dquat_multiply(turning, dquat_of(inner)),
        dvec_add(dvec_at(outer.position, 0), dquat_apply(turning, dvec_at(inner.position, 0))));
}

static inline palpa_pose pal_invert_pose(palpa_pose pose)
{
    const dquat back = dquat_invert(dquat_of(pose));
    return dquat_pose(back, dquat_apply(back, dvec_scale(dvec_at(pose.position, 0), -1)));
}

#endif
