/* Featherstone's spatial algebra, one in each lane; or in doubles, with REAL_IS_DOUBLE. */
#ifndef PAL_ARTICULATION_SPATIAL_H
#define PAL_ARTICULATION_SPATIAL_H

#include "common/mat3.h"
#include "common/sine.h"

/* A motion: spin, and the velocity at the origin. Or a force: moment about the origin, and sum. */
typedef struct vec6 {
    vec3 angular, linear;
} vec6;

/* Of a child in its parent: it takes the child's x to axes x + origin. */
typedef struct frame {
    mat3 axes;
    vec3 origin;
} frame;

typedef struct sym3 {
    real xx, yy, zz, yz, zx, xy;
} sym3;

/* A rigid body's inertia, about the origin. */
typedef struct rigid_inertia {
    real mass;
    vec3 moment; /* mass times centre */
    sym3 rotary;
} rigid_inertia;

/* The symmetric matrix [angular, mixed; mixed', linear]: an articulated inertia, which takes
 * motions to forces, or its inverse. */
typedef struct sym6 {
    sym3 angular;
    mat3 mixed;
    sym3 linear;
} sym6;

INLINED vec6 make6(vec3 angular, vec3 linear)
{
    const vec6 a = {angular, linear};
    return a;
}

INLINED vec6 zero6(void)
{
    return make6(zero3(), zero3());
}

INLINED vec6 add6(vec6 a, vec6 b)
{
    return make6(add3(a.angular, b.angular), add3(a.linear, b.linear));
}

INLINED vec6 sub6(vec6 a, vec6 b)
{
    return make6(sub3(a.angular, b.angular), sub3(a.linear, b.linear));
}

INLINED vec6 scale6(vec6 a, real s)
{
    return make6(scale3(a.angular, s), scale3(a.linear, s));
}

/* a + s b */
INLINED vec6 along6(vec6 a, vec6 b, real s)
{
    return add6(a, scale6(b, s));
}

/* The power of a force on a motion. */
INLINED real dot6(vec6 a, vec6 b)
{
    return dot3(a.angular, b.angular) + dot3(a.linear, b.linear);
}

/* The rates of change of a motion and of a force that move with the velocity v. */
INLINED vec6 cross_motion(vec6 v, vec6 m)
{
    return make6(cross3(v.angular, m.angular),
                 add3(cross3(v.angular, m.linear), cross3(v.linear, m.angular)));
}

INLINED vec6 cross_force(vec6 v, vec6 f)
{
    return make6(add3(cross3(v.angular, f.angular), cross3(v.linear, f.linear)),
                 cross3(v.angular, f.linear));
}

/* m' a */
INLINED vec3 apply_transposed33(mat3 m, vec3 a)
{
    return make3(dot3(m.x, a), dot3(m.y, a), dot3(m.z, a));
}

/* From a quaternion of any length but 0. */
INLINED mat3 quaternion_axes(real w, vec3 v)
{
    const vec3 t = scale3(v, divide((real)2.0f, w * w + dot3(v, v))), wt = scale3(t, w);
    const real xx = t.x * v.x, yy = t.y * v.y, zz = t.z * v.z;
    const real yz = t.y * v.z, zx = t.z * v.x, xy = t.x * v.y;
    return make33(make3(1.0f - (yy + zz), xy + wt.z, zx - wt.y),
                  make3(xy - wt.z, 1.0f - (zz + xx), yz + wt.x),
                  make3(zx + wt.y, yz - wt.x, 1.0f - (xx + yy)));
}

/* The axes, turned about their own z. */
INLINED mat3 turn_about_z(mat3 axes, turn t)
{
    return make33(along3(scale3(axes.x, t.cosine), axes.y, t.sine),
                  sub3(scale3(axes.y, t.cosine), scale3(axes.x, t.sine)), axes.z);
}

INLINED frame make_frame(mat3 axes, vec3 origin)
{
    const frame f = {axes, origin};
    return f;
}

/* Of a grandchild in the parent. */
INLINED frame compose_frames(frame outer, frame inner)
{
    return make_frame(times33(outer.axes, inner.axes),
                      add3(outer.origin, apply33(outer.axes, inner.origin)));
}

INLINED frame invert_frame(frame f)
{
    return make_frame(transpose33(f.axes), sub3(zero3(), apply_transposed33(f.axes, f.origin)));
}

INLINED vec6 motion_to_child(frame f, vec6 m)
{
    return make6(apply_transposed33(f.axes, m.angular),
                 apply_transposed33(f.axes, add3(m.linear, cross3(m.angular, f.origin))));
}

INLINED vec6 motion_to_parent(frame f, vec6 m)
{
    const vec3 spin = apply33(f.axes, m.angular);
    return make6(spin, add3(apply33(f.axes, m.linear), cross3(f.origin, spin)));
}

INLINED vec6 force_to_child(frame f, vec6 a)
{
    return make6(apply_transposed33(f.axes, add3(a.angular, cross3(a.linear, f.origin))),
                 apply_transposed33(f.axes, a.linear));
}

INLINED vec6 force_to_parent(frame f, vec6 a)
{
    const vec3 sum = apply33(f.axes, a.linear);
    return make6(add3(apply33(f.axes, a.angular), cross3(f.origin, sum)), sum);
}

INLINED sym3 make_sym3(real xx, real yy, real zz, real yz, real zx, real xy)
{
    const sym3 s = {xx, yy, zz, yz, zx, xy};
    return s;
}

INLINED sym3 diagonal_sym3(real a)
{
    return make_sym3(a, a, a, (real)0.0f, (real)0.0f, (real)0.0f);
}

INLINED mat3 whole_sym3(sym3 s)
{
    return symmetric33(make3(s.xx, s.yy, s.zz), s.yz, s.zx, s.xy);
}

/* Of a matrix that is known to be symmetric. */
INLINED sym3 half33(mat3 m)
{
    return make_sym3(m.x.x, m.y.y, m.z.z, m.z.y, m.z.x, m.y.x);
}

INLINED sym3 add_sym3(sym3 a, sym3 b)
{
    return half33(add33(whole_sym3(a), whole_sym3(b)));
}

INLINED sym3 sub_sym3(sym3 a, sym3 b)
{
    return half33(sub33(whole_sym3(a), whole_sym3(b)));
}

INLINED vec3 apply_sym3(sym3 s, vec3 a)
{
    return apply33(whole_sym3(s), a);
}

INLINED sym3 invert_sym3(sym3 s)
{
    const mat3 m = whole_sym3(s), c = cofactors33(m);
    return half33(scale33(c, divide((real)1.0f, dot3(m.x, c.x))));
}

/* r m r' */
INLINED mat3 rotate33(mat3 r, mat3 m)
{
    return times33(times33(r, m), transpose33(r));
}

INLINED sym3 rotate_sym3(mat3 r, sym3 s)
{
    return half33(rotate33(r, whole_sym3(s)));
}

/* `central` is about the centre. */
INLINED rigid_inertia make_rigid_inertia(real mass, vec3 centre, sym3 central)
{
    const vec3 h = scale3(centre, mass);
    const sym3 o = half33(outer33(h, centre));
    const rigid_inertia i = {
        mass, h,
        add_sym3(central, make_sym3(o.yy + o.zz, o.zz + o.xx, o.xx + o.yy, -o.yz, -o.zx, -o.xy))};
    return i;
}

/* The momentum of a motion. */
INLINED vec6 apply_rigid(rigid_inertia i, vec6 m)
{
    return make6(add3(apply_sym3(i.rotary, m.angular), cross3(i.moment, m.linear)),
                 add3(scale3(m.linear, i.mass), cross3(m.angular, i.moment)));
}

INLINED sym6 make_sym6(sym3 angular, mat3 mixed, sym3 linear)
{
    const sym6 s = {angular, mixed, linear};
    return s;
}

INLINED sym6 whole_rigid(rigid_inertia i)
{
    const vec3 h = i.moment;
    const real o = (real)0.0f;
    return make_sym6(i.rotary,
                     make33(make3(o, h.z, -h.y), make3(-h.z, o, h.x), make3(h.y, -h.x, o)),
                     diagonal_sym3(i.mass));
}

INLINED sym6 add_sym6(sym6 a, sym6 b)
{
    return make_sym6(add_sym3(a.angular, b.angular), add33(a.mixed, b.mixed),
                     add_sym3(a.linear, b.linear));
}

INLINED sym6 sub_sym6(sym6 a, sym6 b)
{
    return make_sym6(sub_sym3(a.angular, b.angular), sub33(a.mixed, b.mixed),
                     sub_sym3(a.linear, b.linear));
}

/* a b', where b is a multiple of a. */
INLINED sym6 outer6(vec6 a, vec6 b)
{
    return make_sym6(half33(outer33(a.angular, b.angular)), outer33(a.angular, b.linear),
                     half33(outer33(a.linear, b.linear)));
}

INLINED vec6 apply_sym6(sym6 s, vec6 a)
{
    return make6(add3(apply_sym3(s.angular, a.angular), apply33(s.mixed, a.linear)),
                 add3(apply_transposed33(s.mixed, a.angular), apply_sym3(s.linear, a.linear)));
}

/* Through the Schur complement of its linear block, which must be regular too. */
INLINED sym6 invert_sym6(sym6 s)
{
    const sym3 linear = invert_sym3(s.linear);
    const mat3 lever = times33(s.mixed, whole_sym3(linear));
    const sym3 angular =
        invert_sym3(sub_sym3(s.angular, half33(times33(lever, transpose33(s.mixed)))));
    const mat3 mixed = scale33(times33(whole_sym3(angular), lever), (real)-1.0f);
    return make_sym6(angular, mixed, sub_sym3(linear, half33(times33(transpose33(lever), mixed))));
}

/* a x each column */
INLINED mat3 cross33(vec3 a, mat3 m)
{
    return make33(cross3(a, m.x), cross3(a, m.y), cross3(a, m.z));
}

/* An inertia about a point, as it is about the origin, from which that point is at p. */
INLINED sym6 shift_inertia(sym6 i, vec3 p)
{
    const mat3 mixed = add33(i.mixed, cross33(p, whole_sym3(i.linear)));
    const mat3 gain =
        add33(cross33(p, transpose33(i.mixed)), transpose33(cross33(p, transpose33(mixed))));
    return make_sym6(add_sym3(i.angular, half33(gain)), mixed, i.linear);
}

INLINED sym6 rotate_sym6(mat3 r, sym6 s)
{
    return make_sym6(rotate_sym3(r, s.angular), rotate33(r, s.mixed), rotate_sym3(r, s.linear));
}

INLINED sym6 inertia_to_parent(frame f, sym6 i)
{
    return shift_inertia(rotate_sym6(f.axes, i), f.origin);
}

/* With its angular and linear parts exchanged, which makes a motion transform as a force does. */
INLINED sym6 swap_sym6(sym6 s)
{
    return make_sym6(s.linear, transpose33(s.mixed), s.angular);
}

INLINED sym6 inverse_inertia_to_parent(frame f, sym6 s)
{
    return swap_sym6(inertia_to_parent(f, swap_sym6(s)));
}

#endif
