/* Points of a space, and the motions between them. */
#include "geometry/angle.h"
#include "geometry/hash.h"
#include "planning/space.h"

/* Coordinates that went through text or float32 may pass a limit by this share of it. */
#define ROUNDING 0x1p-22

/* rad: nearer to half a turn, rounding might decide which way round a motion goes. */
#define MOST_TURN 3.1

#define EACH_FREEDOM(f, space)                                                                     \
    for (const pal_freedom *(f) = (space)->freedoms; (f) < (space)->freedoms + (space)->count;     \
         (f)++)

static const double unturned[4] = {1, 0, 0, 0};

/* Where the quaternion of a ball or a float starts. */
static size_t turn_of(const pal_freedom *f)
{
    return f->q + (f->kind == PAL_FLOAT ? 3 : 0);
}

static palpa_pose as_pose(const double *q)
{
    return (palpa_pose){.rotation = {q[0], q[1], q[2], q[3]}};
}

static dquat rotation_at(const double *q)
{
    return dquat_of(as_pose(q));
}

static void put_rotation(double *q, dquat turn)
{
    q[0] = turn.w;
    dvec_put(q + 1, 0, turn.v);
}

static dvec turn_between(const double *from, const double *to)
{
    return pal_turn_between(as_pose(from), as_pose(to));
}

/* About the axis times the angle. */
static dquat turned_by(dvec spin)
{
    const double half = dvec_length(spin) / 2;
    return (dquat){pal_cos(half), dvec_scale(dvec_direction(spin), pal_sin(half))};
}

double pal_roll(pal_dice *dice)
{
    return pal_fraction_of(pal_mix_bits(dice->seed) + dice->drawn++);
}

dvec pal_centre_at(const pal_space *space, const double *q)
{
    q += space->freedoms->q;
    return dvec_add(dvec_at(q, 0), dquat_apply(rotation_at(q + 3), space->centre));
}

static dvec roll_in_box(pal_dice *dice, dvec low, dvec high)
{
    const double x = pal_roll(dice), y = pal_roll(dice), z = pal_roll(dice);
    const dvec across = dvec_sub(high, low);
    return dvec_min(dvec_add(low, (dvec){x * across.x, y * across.y, z * across.z}), high);
}

/* Even over all rotations; or over the axes times the angles, up to a lesser angle. */
static dquat roll_rotation(pal_dice *dice, double most)
{
    for (;;) {
        const dvec v = roll_in_box(dice, (dvec){-1, -1, -1}, (dvec){1, 1, 1});
        const double w = most < PAL_PI ? 0 : pal_roll(dice), squared = w * w + dvec_dot(v, v);
        if (squared < 1 && squared > 1e-6)
            return most < PAL_PI ? turned_by(dvec_scale(v, most)) : dquat_unit((dquat){w, v});
    }
}

void pal_sample_space(const pal_space *space, pal_dice *dice, double *q)
{
    EACH_FREEDOM(f, space)
    {
        if (f->kind < PAL_BALL) {
            q[f->q] = fmin(f->low + pal_roll(dice) * (f->high - f->low), f->high);
            continue;
        }
        const dquat turn = roll_rotation(dice, f->high);
        put_rotation(q + turn_of(f), turn);
        if (f->kind == PAL_FLOAT) {
            const dvec at = roll_in_box(dice, space->low, space->high);
            dvec_put(q + f->q, 0,
                     space->is_boxed ? at : dvec_sub(at, dquat_apply(turn, space->centre)));
        }
    }
}

void pal_wind_near(const pal_space *space, const double *from, double *to)
{
    EACH_FREEDOM(f, space)
    {
        if (f->kind == PAL_WHEEL && fabs(to[f->q] - from[f->q]) > PAL_PI)
            to[f->q] -= 2 * PAL_PI * round((to[f->q] - from[f->q]) / (2 * PAL_PI));
    }
}

/* Of a float, the angle alone. */
static double change_of(const pal_freedom *f, const double *from, const double *to)
{
    return f->kind < PAL_BALL ? to[f->q] - from[f->q]
                              : dvec_length(turn_between(from + turn_of(f), to + turn_of(f)));
}

static double measure(const pal_space *space, const double *from, const double *to, bool weighs)
{
    double squared = 0;
    EACH_FREEDOM(f, space)
    {
        const double change = change_of(f, from, to);
        const double way = weighs ? f->weight * change : change;
        squared += way * way;
        if (f->kind == PAL_FLOAT) {
            const dvec shift = weighs
                                   ? dvec_sub(pal_centre_at(space, to), pal_centre_at(space, from))
                                   : dvec_sub(dvec_at(to + f->q, 0), dvec_at(from + f->q, 0));
            squared += dvec_dot(shift, shift);
        }
    }
    return sqrt(squared);
}

double pal_space_distance(const pal_space *space, const double *from, const double *to)
{
    return measure(space, from, to, true);
}

double pal_coordinate_distance(const pal_space *space, const double *from, const double *to)
{
    return measure(space, from, to, false);
}

/* Of the wheels, balls and floats, which all take the shorter way round. */
static double widest_turn(const pal_space *space, const double *from, const double *to)
{
    double widest = 0;
    EACH_FREEDOM(f, space)
    {
        if (f->kind >= PAL_WHEEL)
            widest = fmax(widest, fabs(change_of(f, from, to)));
    }
    return widest;
}

void pal_blend_space(const pal_space *space, const double *from, const double *to, double t,
                     double *q)
{
    EACH_FREEDOM(f, space)
    {
        const size_t turn = turn_of(f), end = f->kind < PAL_BALL ? f->q + 1 : turn;
        for (size_t i = f->q; i < end; i++)
            q[i] = t == 1 ? to[i] : from[i] + t * (to[i] - from[i]);
        if (f->kind >= PAL_BALL) {
            const dquat part = turned_by(dvec_scale(turn_between(from + turn, to + turn), t));
            put_rotation(q + turn, dquat_multiply(part, rotation_at(from + turn)));
        }
    }
}

void pal_step_space(const pal_space *space, const double *from, const double *v, double time,
                    double *q)
{
    EACH_FREEDOM(f, space)
    {
        if (f->kind < PAL_BALL) {
            q[f->q] = from[f->q] + time * v[f->v];
            continue;
        }
        const dquat turn = rotation_at(from + turn_of(f));
        const dvec spin = dvec_scale(dvec_at(v + f->v, f->kind == PAL_FLOAT), time);
        put_rotation(q + turn_of(f), dquat_multiply(turn, turned_by(spin)));
        if (f->kind == PAL_FLOAT)
            dvec_put(q + f->q, 0,
                     dvec_add(dvec_at(from + f->q, 0),
                              dquat_apply(turn, dvec_scale(dvec_at(v + f->v, 0), time))));
    }
}

void pal_speeds_between(const pal_space *space, const double *from, const double *to, double *v)
{
    EACH_FREEDOM(f, space)
    {
        if (f->kind < PAL_BALL) {
            v[f->v] = to[f->q] - from[f->q];
            continue;
        }
        const dquat back = dquat_invert(rotation_at(from + turn_of(f)));
        dvec_put(v + f->v, f->kind == PAL_FLOAT,
                 dquat_apply(back, turn_between(from + turn_of(f), to + turn_of(f))));
        if (f->kind == PAL_FLOAT)
            dvec_put(v + f->v, 0,
                     dquat_apply(back, dvec_sub(dvec_at(to + f->q, 0), dvec_at(from + f->q, 0))));
    }
}

void pal_clamp_space(const pal_space *space, double *q)
{
    EACH_FREEDOM(f, space)
    {
        double *own = q + f->q;
        if (f->kind < PAL_BALL) {
            *own = fmin(fmax(*own, f->lower), f->upper);
        } else if (f->kind == PAL_BALL) {
            const dvec spin = turn_between(unturned, own);
            if (dvec_length(spin) > f->upper)
                put_rotation(own, turned_by(dvec_scale(dvec_direction(spin), f->upper)));
        } else if (space->is_boxed) {
            dvec_put(own, 0, dvec_min(dvec_max(dvec_at(own, 0), space->low), space->high));
        }
    }
}

static bool is_past(double value, double lower, double upper)
{
    return value < lower - ROUNDING * fabs(lower) || value > upper + ROUNDING * fabs(upper);
}

static bool is_past_cone(const pal_freedom *ball, const double *q)
{
    return is_past(dvec_length(turn_between(unturned, q + ball->q)), 0, ball->upper);
}

const pal_freedom *pal_find_excess(const pal_space *space, const double *q)
{
    const dvec low = space->low, high = space->high;
    EACH_FREEDOM(f, space)
    {
        const double *own = q + f->q;
        if (f->kind < PAL_BALL && is_past(*own, f->lower, f->upper))
            return f;
        if (f->kind == PAL_BALL && is_past_cone(f, q))
            return f;
        if (f->kind == PAL_FLOAT && space->is_boxed &&
            (is_past(own[0], low.x, high.x) || is_past(own[1], low.y, high.y) ||
             is_past(own[2], low.z, high.z)))
            return f;
    }
    return NULL;
}

/* A ball's limit is a convex cap of quaternions. The shorter turn may lead to its opposite, or
 * end on the way there. */
bool pal_may_move(const pal_space *space, const double *from, const double *to)
{
    if (widest_turn(space, from, to) > MOST_TURN)
        return false;
    EACH_FREEDOM(f, space)
    {
        if (f->kind != PAL_BALL || f->upper >= PAL_PI)
            continue;
        const dquat a = rotation_at(from + f->q), b = rotation_at(to + f->q);
        if ((a.w * b.w + dvec_dot(a.v, b.v)) * a.w * b.w <= 0 || is_past_cone(f, to))
            return false;
    }
    return true;
}

static float *put_key(float *key, dvec a)
{
    key[0] = (float)a.x, key[1] = (float)a.y, key[2] = (float)a.z;
    return key + 3;
}

void pal_space_key(const pal_space *space, const double *q, float *key)
{
    EACH_FREEDOM(f, space)
    {
        if (f->kind == PAL_WHEEL) {
            *key++ = (float)(f->weight * pal_cos(q[f->q]));
            *key++ = (float)(f->weight * pal_sin(q[f->q]));
        } else if (f->kind < PAL_WHEEL) {
            *key++ = (float)(f->weight * q[f->q]);
        } else {
            /* Unlike a quaternion, the axes of a rotation have only one sign. */
            const dquat turn = rotation_at(q + turn_of(f));
            const double length = f->weight * sqrt(0.5);
            if (f->kind == PAL_FLOAT)
                key = put_key(key, pal_centre_at(space, q));
            for (int k = 0; k < 3; k++)
                key = put_key(
                    key, dquat_apply(turn, dvec_scale((dvec){k == 0, k == 1, k == 2}, length)));
        }
    }
}
