/* What linkages need beyond the spatial algebra, in doubles. */
#ifndef PAL_ARTICULATION_LINKAGE_ALGEBRA_H
#define PAL_ARTICULATION_LINKAGE_ALGEBRA_H

#include "geometry/angle.h"
#include "geometry/quaternion.h"

#define REAL_IS_DOUBLE
#include "articulation/spatial.h"

/* A pose. Its rotation is of unit length, but for rounding. */
typedef struct pal_spot {
    dquat turn;
    vec3 at;
} pal_spot;

typedef struct pal_mass {
    double amount;
    vec3 centre;
    sym3 central;
} pal_mass;

#define PAL_HOME ((pal_spot){{1, {0, 0, 0}}, {0, 0, 0}})

INLINED vec3 vec3_of(dvec a)
{
    return make3(a.x, a.y, a.z);
}

INLINED dvec dvec_of(vec3 a)
{
    return (dvec){a.x, a.y, a.z};
}

INLINED vec3 vec3_at(const double *numbers)
{
    return vec3_of(dvec_at(numbers, 0));
}

INLINED void vec3_put(double *numbers, vec3 a)
{
    dvec_put(numbers, 0, dvec_of(a));
}

INLINED double norm3(vec3 a)
{
    return sqrt(dot3(a, a));
}

INLINED dquat dquat_at(const double *numbers)
{
    return (dquat){numbers[0], dvec_at(numbers + 1, 0)};
}

INLINED mat3 axes_of(dquat q)
{
    return quaternion_axes(q.w, vec3_of(q.v));
}

INLINED pal_spot spot_of(palpa_pose pose)
{
    return (pal_spot){dquat_of(pose), vec3_at(pose.position)};
}

INLINED vec3 spot_point(pal_spot spot, vec3 point)
{
    return add3(spot.at, vec3_of(dquat_apply(spot.turn, dvec_of(point))));
}

INLINED pal_spot chain_spots(pal_spot outer, pal_spot inner)
{
    return (pal_spot){dquat_multiply(outer.turn, inner.turn), spot_point(outer, inner.at)};
}

INLINED dquat turn_about(dvec unit, double angle)
{
    const turn half = turn_by(0.5 * angle);
    return (dquat){half.cosine, dvec_scale(unit, half.sine)};
}

INLINED dquat turn_for(vec3 spin, double time)
{
    const double speed = norm3(spin);
    return speed > 0 ? turn_about(dvec_of(scale3(spin, 1 / speed)), speed * time) : PAL_HOME.turn;
}

INLINED vec3 turn_vector(dquat q, vec3 a)
{
    return vec3_of(dquat_apply(q, dvec_of(a)));
}

/* The axis times the angle, the shorter way. */
static inline vec3 rotation_vector(dquat q)
{
    const double sign = q.w < 0 ? -2 : 2, sine = dvec_length(q.v), cosine = fabs(q.w);
    if (sine > 0.01 * cosine)
        return scale3(vec3_of(q.v), sign * pal_acute_angle(cosine, sine) / sine);
    const double t = sine * sine / (cosine * cosine);
    return scale3(vec3_of(q.v), sign * (1 - t * (1.0 / 3 - t * (0.2 - t / 7))) / cosine);
}

/* The same motion, at a point that is `arm` further; and a force there, at the point before. */
INLINED vec6 motion_at(vec6 m, vec3 arm)
{
    return make6(m.angular, add3(m.linear, cross3(m.angular, arm)));
}

INLINED vec6 force_from(vec6 f, vec3 arm)
{
    return make6(add3(f.angular, cross3(arm, f.linear)), f.linear);
}

INLINED vec3 centripetal(vec3 spin, vec3 arm)
{
    return cross3(spin, cross3(spin, arm));
}

INLINED pal_mass turn_mass(mat3 axes, pal_mass m)
{
    return (pal_mass){m.amount, apply33(axes, m.centre), rotate_sym3(axes, m.central)};
}

INLINED rigid_inertia inertia_of(pal_mass m)
{
    return make_rigid_inertia(m.amount, m.centre, m.central);
}

INLINED pal_mass mass_of(rigid_inertia i)
{
    const vec3 centre = scale3(i.moment, 1 / i.mass);
    return (pal_mass){i.mass, centre, make_rigid_inertia(-i.mass, centre, i.rotary).rotary};
}

/* a + b, where b is about a point that is at `arm`. */
INLINED rigid_inertia add_rigid(rigid_inertia a, rigid_inertia b, vec3 arm)
{
    const vec3 h = along3(b.moment, arm, 0.5 * b.mass);
    const mat3 o = outer33(h, arm);
    const sym3 s = half33(add33(o, transpose33(o)));
    const sym3 gain = make_sym3(s.yy + s.zz, s.zz + s.xx, s.xx + s.yy, -s.yz, -s.zx, -s.xy);
    return (rigid_inertia){a.mass + b.mass, add3(a.moment, along3(b.moment, arm, b.mass)),
                           add_sym3(add_sym3(a.rotary, b.rotary), gain)};
}

/* The same, where b has the frame `spot`. */
INLINED rigid_inertia weld_rigid(rigid_inertia a, rigid_inertia b, pal_spot spot)
{
    const mat3 axes = axes_of(spot.turn);
    return add_rigid(
        a, (rigid_inertia){b.mass, apply33(axes, b.moment), rotate_sym3(axes, b.rotary)}, spot.at);
}

#endif
