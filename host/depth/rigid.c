#include "depth/rigid.h"

#include "geometry/integrals.h"

#include <string.h>

#define LONGEST_TURN 0.25 /* radians about each axis, in a step */
#define LEAST_COSINE 0.1  /* of half of a turn, in the Jacobian: at 0 it is infinite */

/* Added to the inertia, as a share of its trace, so that a line has some about itself. */
#define LEAST_INERTIA 1e-8

void pal_factor_inertia(pal_rigid_pair *pair)
{
    const double *t = pair->pieces[1].inertia, radius = pair->pieces[0].radius;
    const double added =
        LEAST_INERTIA * fabs(t[0] + t[1] + t[2]) + 1e-24 * radius * radius + 1e-100;
    pal_factor_tensor(t, added, pair->factor, pair->inverse);
    for (size_t i = 0; i < 3; i++)
        dvec_put(pair->limits[i], 1, dvec_scale(dvec_at(pair->inverse[i], 0), 1 / LONGEST_TURN));
}

static dvec multiply(const double matrix[3][3], dvec a)
{
    return (dvec){dvec_dot(dvec_at(matrix[0], 0), a), dvec_dot(dvec_at(matrix[1], 0), a),
                  dvec_dot(dvec_at(matrix[2], 0), a)};
}

/* In the second mesh's own axes. */
static dquat turn_of(const pal_rigid_pair *pair, const double *at)
{
    dvec v = dvec_scale(multiply(pair->inverse, dvec_at(at, 1)), 0.5);
    v = dvec_scale(v, 1 / fmax(dvec_length(v), 1));
    return (dquat){sqrt(fmax(1 - dvec_dot(v, v), 0)), v};
}

pal_attitude pal_attitude_of(const pal_rigid_pair *pair, pal_offset offset)
{
    return (pal_attitude){dvec_add(pair->given.centre, dvec_at(offset.at, 0)),
                          dquat_multiply(pair->given.rotation, turn_of(pair, offset.at))};
}

pal_offset pal_offset_of(const pal_rigid_pair *pair, pal_attitude attitude)
{
    const dquat turn = dquat_multiply(dquat_invert(pair->given.rotation), attitude.rotation);
    pal_offset offset = {0};
    dvec_put(offset.at, 0, dvec_sub(attitude.centre, pair->given.centre));
    if (dvec_largest(turn.v) > 1e-14)
        dvec_put(offset.at, 1, multiply(pair->factor, dvec_scale(turn.v, copysign(2, turn.w))));
    return offset;
}

static pal_transform transform_of(pal_attitude attitude)
{
    return pal_pose_transform(dquat_pose(attitude.rotation, attitude.centre));
}

static void pose(void *self, const double *configuration)
{
    pal_rigid_pair *pair = self;
    const pal_rigid_pair *fixed = pair;
    pal_offset offset;
    memcpy(offset.at, configuration, sizeof offset.at);
    const dquat turn = turn_of(pair, offset.at);
    pair->posed = transform_of(pal_attitude_of(pair, offset));
    for (size_t k = 0; k < 3; k++) {
        const dvec rate = multiply(fixed->inverse, (dvec){k == 0, k == 1, k == 2});
        const dquat change = {-dvec_dot(turn.v, rate) / fmax(turn.w, LEAST_COSINE), rate};
        pair->spins[k] =
            pal_transform_vector(&pair->posed, dquat_multiply(dquat_invert(turn), change).v);
    }
}

static void place(const void *self, const pal_obstacle *obstacle, dvec corners[2][3])
{
    const pal_rigid_pair *pair = self;
    const pal_piece *second = pair->pieces + 1;
    for (size_t k = 0; k < 3; k++) {
        corners[0][k] = pal_corner_of(pair->pieces, obstacle->triangles[0], k);
        corners[1][k] = pal_transform_point(
            &pair->posed,
            dvec_sub(pal_corner_of(second, obstacle->triangles[1], k), second->centre));
    }
}

static void shift(const void *self, const pal_obstacle *obstacle, dvec point, dvec normal,
                  double *row)
{
    (void)self, (void)obstacle, (void)point;
    dvec_put(row, 0, normal);
}

static void shift_and_turn(const void *self, const pal_obstacle *obstacle, dvec point, dvec normal,
                           double *row)
{
    const pal_rigid_pair *pair = self;
    const dvec lever = dvec_cross(dvec_sub(point, pair->posed.shift), normal);
    shift(self, obstacle, point, normal, row);
    for (size_t k = 0; k < 3; k++)
        row[PAL_SHIFTS + k] = dvec_dot(pair->spins[k], lever);
}

pal_mechanism pal_rigid_mechanism(pal_rigid_pair *pair, size_t free_count)
{
    const bool turns = free_count > PAL_SHIFTS;
    return (pal_mechanism){.size = PAL_RIGID_FREEDOMS,
                           .free_count = free_count,
                           .limits = (const double *)pair->limits,
                           .limit_count = turns ? 3 : 0,
                           .clearance = 2 * pair->pad,
                           .room = pair->room,
                           .self = pair,
                           .pose = pose,
                           .place = place,
                           .pull = turns ? shift_and_turn : shift};
}

/* As in a pal_probe. */
static dvec turn_between(const pal_rigid_pair *pair, pal_offset from, pal_offset to)
{
    if (dvec_largest(dvec_sub(dvec_at(from.at, 1), dvec_at(to.at, 1))) == 0)
        return (dvec){0};
    const dquat turn = dquat_multiply(pal_attitude_of(pair, to).rotation,
                                      dquat_invert(pal_attitude_of(pair, from).rotation));
    return dvec_scale(turn.v, copysign(1 / fmax(fabs(turn.w), 1e-3), turn.w));
}

void pal_round_vector(dvec a, float to[3])
{
    const double parts[3] = {a.x, a.y, a.z};
    for (size_t k = 0; k < 3; k++)
        to[k] = fabs(parts[k]) < 0x1p-40 * dvec_largest(a) ? 0 : (float)parts[k];
}

pal_probe pal_probe_between(const pal_rigid_pair *pair, pal_offset from, pal_offset to)
{
    const pal_transform start = transform_of(pal_attitude_of(pair, from));
    pal_probe probe = {.start = pal_round_transform(&start)};
    pal_round_vector(dvec_sub(dvec_at(to.at, 0), dvec_at(from.at, 0)), probe.move);
    pal_round_vector(turn_between(pair, from, to), probe.turn);
    return probe;
}

pal_offset pal_offset_between(const pal_rigid_pair *pair, pal_offset from, pal_offset to, double s)
{
    const dvec turn = dvec_scale(turn_between(pair, from, to), s);
    const pal_offset straight = pal_offset_along(from, pal_offset_along(to, from, -1), s);
    if (dvec_largest(turn) == 0)
        return straight;
    return pal_offset_of(pair,
                         (pal_attitude){pal_attitude_of(pair, straight).centre,
                                        dquat_multiply(dquat_unit((dquat){1, turn}),
                                                       pal_attitude_of(pair, from).rotation)});
}

bool pal_bulges(const pal_rigid_pair *pair, const uint32_t triangles[2], uint32_t side,
                double outward)
{
    const pal_piece *own = pair->pieces + side;
    const dquat into_own = side ? dquat_invert(pair->given.rotation) : pair->given.rotation;
    const dvec span = pal_span_of(own, triangles[side]);
    const dvec other = dquat_apply(into_own, pal_span_of(pair->pieces + !side, triangles[!side]));
    const dvec crossing = dvec_cross(span, other);
    double most = 1e-4 * dvec_length(span) * dvec_length(other);
    bool bulges = false;
    for (size_t k = 0; k < 3; k++) {
        const dvec edge = dvec_sub(pal_corner_of(own, triangles[side], (k + 1) % 3),
                                   pal_corner_of(own, triangles[side], (k + 2) % 3));
        const double share = fabs(dvec_dot(edge, crossing)) / dvec_length(edge);
        if (share > most)
            most = share, bulges = pal_bends(own, triangles[side], k, -outward);
    }
    return bulges;
}
