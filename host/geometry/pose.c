#include "geometry/pose.h"

#include "geometry/angle.h"
#include "geometry/quaternion.h"
#include "runtime/error.h"
#include "runtime/float_mode.h"

palpa_pose palpa_pose_at(double x, double y, double z)
{
    return (palpa_pose){{x, y, z}, {1, 0, 0, 0}};
}

palpa_pose palpa_pose_turned(const double axis[3], double angle)
{
    const fenv_t callers = pal_enter_default_mode();
    palpa_pose pose = {.rotation = {0, axis[0], axis[1], axis[2]}};
    const dvec unit = dquat_of(pose).v;
    dquat_put(&pose, (dquat){pal_cos(angle / 2), dvec_scale(unit, pal_sin(angle / 2))});
    pal_leave_default_mode(&callers, PALPA_OK);
    return pose;
}

palpa_status pal_check_pose(palpa_pose pose, const char *what, palpa_error *error)
{
    const double *p = pose.position, *r = pose.rotation;
    if (!dvec_is_finite(dvec_at(p, 0)))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%s: the position is (%g, %g, %g), but must be finite", what, p[0], p[1],
                        p[2]);
    if (!isfinite(dquat_of(pose).w))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%s: the rotation is (%g, %g, %g, %g), but must be a finite quaternion w, "
                        "x, y, z other than zero; (1, 0, 0, 0) is no rotation",
                        what, r[0], r[1], r[2], r[3]);
    return PALPA_OK;
}

pal_transform pal_pose_transform(palpa_pose pose)
{
    const dquat q = dquat_of(pose);
    const double w = q.w, x = q.v.x, y = q.v.y, z = q.v.z;
    return (pal_transform){{{1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)},
                            {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)},
                            {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)}},
                           dvec_at(pose.position, 0)};
}

pal_transform pal_invert_rigid(pal_transform transform)
{
    const dvec *r = transform.rows;
    pal_transform inverse = {
        .rows = {{r[0].x, r[1].x, r[2].x}, {r[0].y, r[1].y, r[2].y}, {r[0].z, r[1].z, r[2].z}}};
    inverse.shift = dvec_scale(pal_transform_vector(&inverse, transform.shift), -1);
    return inverse;
}

void pal_transform_box(const pal_transform *transform, const double min[3], const double max[3],
                       dvec *low, dvec *high)
{
    double sides[2][3];
    for (int axis = 0; axis < 3; axis++) {
        const dvec row = transform->rows[axis];
        const dvec a = {row.x * min[0], row.y * min[1], row.z * min[2]};
        const dvec b = {row.x * max[0], row.y * max[1], row.z * max[2]};
        sides[0][axis] = dvec_dot(dvec_min(a, b), (dvec){1, 1, 1});
        sides[1][axis] = dvec_dot(dvec_max(a, b), (dvec){1, 1, 1});
    }
    *low = dvec_add(dvec_at(sides[0], 0), transform->shift);
    *high = dvec_add(dvec_at(sides[1], 0), transform->shift);
}

dvec pal_turn_between(palpa_pose a, palpa_pose b)
{
    const dquat from = dquat_of(a);
    const dquat turn = dquat_multiply(dquat_of(b), dquat_invert(from));
    const double sine = dvec_length(turn.v);
    if (sine == 0)
        return (dvec){0, 0, 0};
    const double angle = 2 * pal_acute_angle(fabs(turn.w), sine);
    return dvec_scale(turn.v, (turn.w < 0 ? -angle : angle) / sine);
}

static palpa_pose blend_poses(palpa_pose a, palpa_pose b, double t)
{
    /* The ends, and whatever does not change between them, come back to the bit. */
    if (t == 0 || t == 1)
        return t == 0 ? a : b;
    palpa_pose blend = a;
    for (int k = 0; k < 3; k++)
        blend.position[k] += t * (b.position[k] - a.position[k]);

    const dvec turn = pal_turn_between(a, b);
    const double angle = dvec_length(turn), half = t * angle / 2;
    if (angle > 0) {
        const dquat part = {pal_cos(half), dvec_scale(turn, pal_sin(half) / angle)};
        dquat_put(&blend, dquat_multiply(part, dquat_of(a)));
    }
    return blend;
}

palpa_pose palpa_blend_poses(palpa_pose a, palpa_pose b, double t)
{
    const fenv_t callers = pal_enter_default_mode();
    const palpa_pose result = blend_poses(a, b, t);
    pal_leave_default_mode(&callers, PALPA_OK);
    return result;
}

void palpa_place_point(palpa_pose pose, const double point[3], double placed[3])
{
    const fenv_t callers = pal_enter_default_mode();
    const pal_transform transform = pal_pose_transform(pose);
    dvec_put(placed, 0, pal_transform_point(&transform, dvec_at(point, 0)));
    pal_leave_default_mode(&callers, PALPA_OK);
}
