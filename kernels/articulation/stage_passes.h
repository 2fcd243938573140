/* Featherstone's articulated-body algorithm, and the Newton-Euler one, as passes over the stages.
 * Geared joints are first held still. A small dense system then gives their accelerations. */
#ifndef PAL_ARTICULATION_STAGE_PASSES_H
#define PAL_ARTICULATION_STAGE_PASSES_H

#include "articulation/stage_work.h"

/* A float is too coarse for an angle of many turns. The NaN hands the state to the host. */
INLINED turn turn_of_joint(real angle)
{
#ifdef REAL_IS_DOUBLE
    return turn_by(magnitude(angle) < LARGEST_ANGLE ? angle
                                                    : remainder(angle, 0x1.921fb54442d18p+2));
#else
    return turn_by(pick(magnitude(angle) < 64.0f, angle, (real)NAN));
#endif
}

/* What a stage's own joint adds to its parent's motion. */
typedef struct joint_motion {
    frame place;
    vec3 spin;
    vec6 drift;
} joint_motion;

/* w, x, y, z, scaled so that their squares neither overflow nor vanish. */
INLINED vec3 read_quaternion(numbers_in q, uint first, real *w)
{
    const vec3 v = get3(q, first + 1);
    const real scale = divide((real)1.0f, greater(magnitude(NUMBER(q, first)), largest3(v)));
    *w = NUMBER(q, first) * scale;
    return scale3(v, scale);
}

/* In the first stage of a ball or floating joint, whose z is the link's x. */
INLINED vec3 renamed(vec3 a)
{
    return make3(a.y, a.z, a.x);
}

INLINED joint_motion roll_stage(stage s, frame place, vec3 outer_spin, numbers_in q, numbers_in v)
{
    const uint skipped = s.flags & STAGE_FLOATS ? 3 : 0;
    const vec3 own_spin = renamed(get3(v, s.speed + skipped));
    vec3 swerve = zero3();
    if (skipped) {
        place.origin = add3(place.origin, apply33(place.axes, get3(q, s.coordinate)));
        swerve = cross3(own_spin, renamed(get3(v, s.speed)));
    }
    real w;
    const vec3 part = read_quaternion(q, s.coordinate + skipped, &w);
    const mat3 axes = times33(place.axes, quaternion_axes(w, part));
    place.axes = make33(axes.y, axes.z, axes.x);
    const vec3 spin = apply_transposed33(place.axes, outer_spin);
    const joint_motion m = {place, add3(spin, own_spin), make6(cross3(spin, own_spin), swerve)};
    return m;
}

INLINED joint_motion move_stage(stage s, constants c, vec3 outer_spin, numbers_in q, numbers_in v)
{
    joint_motion m = {rest_frame(c), outer_spin, zero6()};
    if (s.flags & STAGE_ROLLS)
        return roll_stage(s, m.place, outer_spin, q, v);
    if (s.flags & STAGE_STILL) {
        m.spin = renamed(outer_spin);
        return m;
    }
    const real at = c[GEAR_RATIO] * NUMBER(q, s.coordinate) + c[GEAR_OFFSET];
    const real speed = c[GEAR_RATIO] * NUMBER(v, s.speed);
    if (s.flags & STAGE_SLIDES) {
        m.place.origin = along3(m.place.origin, m.place.axes.z, at);
        m.spin = apply_transposed33(m.place.axes, outer_spin);
        m.drift.linear = scale3(make3(m.spin.y, -m.spin.x, (real)0.0f), speed + speed);
    } else {
        m.place.axes = turn_about_z(m.place.axes, turn_of_joint(at));
        m.spin = apply_transposed33(m.place.axes, outer_spin);
        m.drift.angular = make3(m.spin.y * speed, -m.spin.x * speed, (real)0.0f);
        m.spin.z += speed;
    }
    return m;
}

/* Outwards: frames, drifts, biases and efforts. */
static inline void place_stages(const stage_work *w, numbers_in q, numbers_in v, numbers_in tau)
{
    put3(pile_numbers(w, 0), 0, zero3());
    for (uint i = 0; i < w->counts.stages; i++) {
        const stage s = w->stages[i];
        constants c = constants_of(w, i);
        numbers_out own = stage_numbers(w, i);
        const vec3 outer = get3(pile_numbers(w, s.parent_pile), 0);
        const joint_motion m = move_stage(s, c, outer, q, v);
        put3(pile_numbers(w, s.pile), 0, m.spin);
        put33(own, AT_FRAME, m.place.axes);
        put3(own, AT_FRAME + 9, m.place.origin);

        const vec3 inwards = cross3(outer, cross3(outer, m.place.origin));
        put3(own, AT_DRIFT, m.drift.angular);
        put3(own, AT_DRIFT + 3, add3(m.drift.linear, apply_transposed33(m.place.axes, inwards)));
        const rigid_inertia body = own_inertia(c);
        put3(own, AT_BIAS, cross3(m.spin, apply_sym3(body.rotary, m.spin)));
        put3(own, AT_BIAS + 3, cross3(m.spin, cross3(m.spin, body.moment)));
        NUMBER(own, AT_EFFORT) = s.flags & STAGE_FOLLOWS ? (real)0.0f : NUMBER(tau, s.speed);
    }
}

/* The axis of a ball joint's shorter turn, times its angle. */
INLINED vec3 turn_of_ball(numbers_in q, uint first)
{
    real w;
    const vec3 part = read_quaternion(q, first, &w);
    const real length = length3(part);
    const real ratio = divide(acute_angle(magnitude(w), length), greater(length, (real)0x1p-60f));
    return scale3(part, pick(w < 0.0f, -2.0f * ratio, 2.0f * ratio));
}

static inline void add_springs(const stage_work *w, numbers_in q, numbers_in v)
{
    vec3 bend = zero3();
    for (uint i = 0; i < w->counts.stages; i++) {
        const stage s = w->stages[i];
        constants c = constants_of(w, i);
        if (s.flags & STAGE_STILL)
            bend = renamed(bend);
        else if (s.flags & STAGE_ROLLS)
            bend = s.flags & STAGE_FLOATS ? zero3() : turn_of_ball(q, s.coordinate);
        else
            bend.x = c[GEAR_RATIO] * NUMBER(q, s.coordinate) + c[GEAR_OFFSET] - c[SPRING_REST];
        NUMBER(stage_numbers(w, i), AT_EFFORT) -=
            c[SPRING_RATE] * bend.x + c[DAMPER_RATE] * (c[GEAR_RATIO] * NUMBER(v, s.speed));
    }
}

/* The part of a force that acts on the stage's freedom. */
INLINED real effort_of(stage s, vec6 force)
{
    return s.flags & STAGE_SLIDES ? force.linear.z : force.angular.z;
}

INLINED vec6 speed_up(stage s, vec6 motion, real by)
{
    if (s.flags & STAGE_SLIDES)
        motion.linear.z += by;
    else
        motion.angular.z += by;
    return motion;
}

INLINED vec6 with_childrens_force(const stage_work *w, stage s, vec6 force)
{
    return s.flags & STAGE_IS_LEAF ? force : add6(force, get6(pile_numbers(w, s.pile), 0));
}

INLINED void pass_force(const stage_work *w, stage s, numbers_in own, vec6 force)
{
    numbers_out pile = pile_numbers(w, s.parent_pile);
    force = force_to_parent(get_frame(own), force);
    put6(pile, 0, s.flags & STAGE_IS_LAST ? force : add6(force, get6(pile, 0)));
}

INLINED vec6 inherit_motion(const stage_work *w, stage s, numbers_in own)
{
    return motion_to_child(get_frame(own), get6(pile_numbers(w, s.parent_pile), 0));
}

INLINED real yield_of(real pivot, real heft)
{
    return pick(pivot > LEAST_PIVOT * heft + SMALLEST_PIVOT, divide((real)1.0f, pivot), (real)NAN);
}

/* The size of a stage's inertia, or of those just beyond it, whose rounding errors it has. Those
 * fade along a chain, as each joint takes a part away. Passes both hefts on to the parent. */
INLINED real weigh_stage(const stage_work *w, stage s, numbers_in own, sym6 inertia)
{
    real turning = trace33(whole_sym3(inertia.angular));
    real sliding = trace33(whole_sym3(inertia.linear));
    if (!(s.flags & STAGE_IS_LEAF)) {
        turning = greater(turning, 0.875f * NUMBER(pile_numbers(w, s.pile), PILED_HEFTS));
        sliding = greater(sliding, 0.875f * NUMBER(pile_numbers(w, s.pile), PILED_HEFTS + 1));
    }
    numbers_out to = &NUMBER(pile_numbers(w, s.parent_pile), PILED_HEFTS);
    const vec3 lever = get_frame(own).origin;
    const real shifted = turning + sliding * dot3(lever, lever);
    const bool is_first = s.flags & (STAGE_IS_LAST | STAGE_ON_BASE);
    NUMBER(to, 0) = is_first ? shifted : shifted + NUMBER(to, 0);
    NUMBER(to, 1) = is_first ? sliding : sliding + NUMBER(to, 1);
    return s.flags & STAGE_SLIDES ? sliding : turning;
}

/* Inwards: articulated inertias and biases. */
static inline void gather_inertias(const stage_work *w)
{
    for (uint i = w->counts.stages; i-- > 0;) {
        const stage s = w->stages[i];
        constants c = constants_of(w, i);
        numbers_out own = stage_numbers(w, i);
        sym6 inertia = whole_rigid(own_inertia(c));
        if (!(s.flags & STAGE_IS_LEAF))
            inertia = add_sym6(inertia, get_sym6(pile_numbers(w, s.pile), PILED_INERTIA));
        const vec6 bias = with_childrens_force(w, s, get6(own, AT_BIAS));

        const vec6 column =
            s.flags & STAGE_SLIDES
                ? make6(inertia.mixed.z, whole_sym3(inertia.linear).z)
                : make6(whole_sym3(inertia.angular).z, transpose33(inertia.mixed).z);
        const real heft = weigh_stage(w, s, own, inertia);
        const real yield =
            s.flags & STAGE_GEARED ? (real)0.0f : yield_of(effort_of(s, column), heft);
        const real surplus = NUMBER(own, AT_EFFORT) - effort_of(s, bias);
        put6(own, AT_COLUMN, column);
        NUMBER(own, AT_YIELD) = yield;
        NUMBER(own, AT_HEFT) = heft;
        NUMBER(own, AT_SURPLUS) = surplus;
        if (s.flags & STAGE_ON_BASE)
            continue;

        const vec6 lever = scale6(column, yield);
        /* A ball's softest axis need not be one of its stages'. */
        if (s.flags & STAGE_STILL && !(s.flags & STAGE_SLIDES))
            NUMBER(pile_numbers(w, s.pile), PILED_HEFTS) *= dot3(lever.angular, lever.angular);
        inertia = sub_sym6(inertia, outer6(column, lever));
        pass_force(w, s, own,
                   along6(add6(bias, apply_sym6(inertia, get6(own, AT_DRIFT))), lever, surplus));
        numbers_out pile = pile_numbers(w, s.parent_pile);
        inertia = inertia_to_parent(get_frame(own), inertia);
        if (!(s.flags & STAGE_IS_LAST))
            inertia = add_sym6(inertia, get_sym6(pile, PILED_INERTIA));
        put_sym6(pile, PILED_INERTIA, inertia);
    }
}

INLINED real geared_acceleration(const stage_work *w, uint i)
{
    return constants_of(w, i)[GEAR_RATIO] *
           NUMBER(gear_numbers(w, w->stages[i].gear), GEAR_ACCELERATION);
}

/* Inwards, at rest and weightless: the biases from the gears' accelerations, and perhaps efforts.
 */
static inline void gather_pushes(const stage_work *w, bool has_efforts)
{
    for (uint i = w->counts.stages; i-- > 0;) {
        const stage s = w->stages[i];
        numbers_out own = stage_numbers(w, i);
        const vec6 bias = s.flags & STAGE_IS_LEAF ? zero6() : get6(pile_numbers(w, s.pile), 0);
        const real effort = has_efforts ? NUMBER(own, AT_EFFORT) : (real)0.0f;
        const real surplus = effort - effort_of(s, bias);
        NUMBER(own, AT_SURPLUS) = surplus;
        const real push =
            s.flags & STAGE_GEARED ? geared_acceleration(w, i) : surplus * NUMBER(own, AT_YIELD);
        if (!(s.flags & STAGE_ON_BASE))
            pass_force(w, s, own, along6(bias, get6(own, AT_COLUMN), push));
    }
}

typedef enum spreading {
    SPREAD_IN_MOTION, /* after gather_inertias(); the others follow gather_pushes() */
    SPREAD_AT_REST,
    SPREAD_AND_ADD
} spreading;

/* Outwards: each joint's acceleration, into its number `to`, and the effort that each gear has to
 * spare. Gravity is a `lift` of the base. */
static inline void spread_accelerations(const stage_work *w, vec3 lift, spreading how, uint to)
{
    put6(pile_numbers(w, 0), 0, make6(zero3(), lift));
    for (uint g = 0; g < w->counts.gears; g++)
        NUMBER(gear_numbers(w, g), GEAR_SURPLUS) = (real)0.0f;
    for (uint i = 0; i < w->counts.stages; i++) {
        const stage s = w->stages[i];
        numbers_out own = stage_numbers(w, i);
        vec6 motion = inherit_motion(w, s, own);
        if (how == SPREAD_IN_MOTION)
            motion = add6(motion, get6(own, AT_DRIFT));
        const vec6 column = get6(own, AT_COLUMN);
        const real surplus = NUMBER(own, AT_SURPLUS) - dot6(column, motion);
        real step = surplus * NUMBER(own, AT_YIELD);
        if (s.flags & STAGE_GEARED) {
            step = geared_acceleration(w, i);
            NUMBER(gear_numbers(w, s.gear), GEAR_SURPLUS) +=
                constants_of(w, i)[GEAR_RATIO] * (surplus - effort_of(s, column) * step);
        }
        NUMBER(own, to) = how == SPREAD_AND_ADD ? NUMBER(own, to) + step : step;
        put6(pile_numbers(w, s.pile), 0, speed_up(s, motion, step));
    }
}

/* All but the one `driven`, if that is any, which gets an acceleration of 1. */
static inline void hold_gears(const stage_work *w, uint driven)
{
    for (uint g = 0; g < w->counts.gears; g++)
        NUMBER(gear_numbers(w, g), GEAR_ACCELERATION) = (real)(g == driven ? 1.0f : 0.0f);
}

static inline void note_gears_needs(const stage_work *w)
{
    for (uint g = 0; g < w->counts.gears; g++)
        NUMBER(gear_numbers(w, g), GEAR_NEED) = NUMBER(gear_numbers(w, g), GEAR_SURPLUS);
}

static inline real heft_of_gear(const stage_work *w, uint gear)
{
    real sum = (real)0.0f;
    for (uint i = 0; i < w->counts.stages; i++) {
        const scalar ratio = constants_of(w, i)[GEAR_RATIO];
        if (w->stages[i].flags & STAGE_GEARED && w->stages[i].gear == gear)
            sum += ratio * ratio * NUMBER(stage_numbers(w, i), AT_HEFT);
    }
    return sum;
}

/* Measures the gears' inertia a row at a time, and factorises it. */
static inline void weigh_gears(const stage_work *w)
{
    for (uint g = 0; g < w->counts.gears; g++) {
        hold_gears(w, g);
        gather_pushes(w, false);
        spread_accelerations(w, zero3(), SPREAD_AT_REST, AT_CORRECTION);
        numbers_out row = gear_numbers(w, g);
        real pivot = -NUMBER(row, GEAR_SURPLUS);
        for (uint j = 0; j < g; j++) {
            numbers_in other = gear_numbers(w, j);
            real entry = -NUMBER(other, GEAR_SURPLUS);
            for (uint k = 0; k < j; k++)
                entry -= NUMBER(row, GEAR_NUMBERS + k) * NUMBER(other, GEAR_NUMBERS + k);
            NUMBER(row, GEAR_NUMBERS + j) = entry;
        }
        for (uint j = 0; j < g; j++) {
            const real entry = NUMBER(row, GEAR_NUMBERS + j);
            NUMBER(row, GEAR_NUMBERS + j) = entry * NUMBER(gear_numbers(w, j), GEAR_YIELD);
            pivot -= entry * NUMBER(row, GEAR_NUMBERS + j);
        }
        NUMBER(row, GEAR_YIELD) = yield_of(pivot, heft_of_gear(w, g));
    }
}

/* Lets the gears go under their needs, and adds what that does to each joint's number `to`. */
static inline void release_gears(const stage_work *w, uint to)
{
    const uint count = w->counts.gears;
    for (uint g = 0; g < count; g++) {
        numbers_out row = gear_numbers(w, g);
        for (uint j = 0; j < g; j++)
            NUMBER(row, GEAR_NEED) -=
                NUMBER(row, GEAR_NUMBERS + j) * NUMBER(gear_numbers(w, j), GEAR_NEED);
        NUMBER(row, GEAR_ACCELERATION) = NUMBER(row, GEAR_NEED) * NUMBER(row, GEAR_YIELD);
    }
    for (uint g = count; g-- > 0;) {
        numbers_in row = gear_numbers(w, g);
        for (uint j = 0; j < g; j++)
            NUMBER(gear_numbers(w, j), GEAR_ACCELERATION) -=
                NUMBER(row, GEAR_NUMBERS + j) * NUMBER(row, GEAR_ACCELERATION);
    }
    gather_pushes(w, false);
    spread_accelerations(w, zero3(), SPREAD_AND_ADD, to);
}

/* Forward dynamics, into AT_ANSWER. It follows place_stages(). */
static inline void accelerate_stages(const stage_work *w, vec3 lift)
{
    gather_inertias(w);
    hold_gears(w, w->counts.gears);
    spread_accelerations(w, lift, SPREAD_IN_MOTION, AT_ANSWER);
    if (w->counts.gears) {
        note_gears_needs(w);
        weigh_gears(w);
        release_gears(w, AT_ANSWER);
    }
}

/* Inverse dynamics: takes from each effort what the accelerations in AT_ANSWER need. It uses up
 * the biases. */
static inline void spend_efforts(const stage_work *w, vec3 lift)
{
    put6(pile_numbers(w, 0), 0, make6(zero3(), lift));
    for (uint i = 0; i < w->counts.stages; i++) {
        const stage s = w->stages[i];
        numbers_out own = stage_numbers(w, i);
        const vec6 motion = speed_up(s, add6(inherit_motion(w, s, own), get6(own, AT_DRIFT)),
                                     NUMBER(own, AT_ANSWER));
        put6(pile_numbers(w, s.pile), 0, motion);
        put6(own, AT_BIAS,
             add6(get6(own, AT_BIAS), apply_rigid(own_inertia(constants_of(w, i)), motion)));
    }
    for (uint i = w->counts.stages; i-- > 0;) {
        const stage s = w->stages[i];
        numbers_out own = stage_numbers(w, i);
        const vec6 force = with_childrens_force(w, s, get6(own, AT_BIAS));
        NUMBER(own, AT_EFFORT) -= effort_of(s, force);
        if (!(s.flags & STAGE_ON_BASE))
            pass_force(w, s, own, force);
    }
}

/* After accelerate_stages(): what the efforts alone would do, into AT_CORRECTION. */
static inline void answer_efforts(const stage_work *w)
{
    hold_gears(w, w->counts.gears);
    gather_pushes(w, true);
    spread_accelerations(w, zero3(), SPREAD_AT_REST, AT_CORRECTION);
    if (w->counts.gears) {
        note_gears_needs(w);
        release_gears(w, AT_CORRECTION);
    }
}

#endif
