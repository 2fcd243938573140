#include "haptics/members.h"

#include "geometry/angle.h"
#include "geometry/integrals.h"

/* s. Pressed deep, a projected tool is an upturned pendulum. It is let fall no faster than this, so
 * that each model has the planes that it falls on. */
#define TOPPLING_TIME 0.03

/* s: of the velocities that dampers see. Over a shorter tick, an encoder's step would be a blow. */
#define DAMPER_SMOOTHING 1e-3

dquat pal_turn_by(dquat rotation, dvec turn)
{
    const double angle = dvec_length(turn);
    if (angle == 0)
        return rotation;
    const dquat by = {pal_cos(angle / 2), dvec_scale(turn, pal_sin(angle / 2) / angle)};
    return dquat_unit(dquat_multiply(by, rotation));
}

void pal_place_parts(const pal_member *member, pal_mover *mover)
{
    const dquat rotation = member->stance.rotation;
    const pal_coupling *c = member->coupling;
    mover->parts[0] = pal_pose_transform(dquat_pose(rotation, (dvec){0}));
    for (uint32_t j = 0; c && j < c->jaw_count; j++) {
        const pal_hinge hinge = {
            dquat_apply(rotation, c->hinges[j].point),
            dvec_scale(dquat_apply(rotation, c->hinges[j].axis), 1.0 / c->jaw_count)};
        const dquat turned =
            pal_turn_by(rotation, dvec_scale(hinge.axis, member->stance.jaw - c->first_jaw_angle));
        const dvec shift = dvec_sub(hinge.point, dquat_apply(turned, c->hinges[j].point));
        mover->hinges[j] = hinge;
        mover->parts[1 + j] = pal_pose_transform(dquat_pose(turned, shift));
    }
}

/* Eliminated here, since beside a contact at the tip, its rows would be nearly parallel to that
 * one's and slow to solve. */
static void keep_through_trocar(const pal_member *member, pal_mover *mover, double move[6])
{
    const dvec shaft = dquat_apply(member->stance.rotation, member->coupling->shaft);
    const dvec to_trocar = dvec_sub(member->coupling->trocar, member->stance.position);
    const dvec arm = dvec_scale(shaft, dvec_dot(shaft, to_trocar));
    dvec across[2];
    double misses[2];
    dvec_tangents(shaft, across);
    for (size_t b = 0; b < 2; b++) {
        double *row = mover->barred[b];
        pal_scale_wrench(mover, across[b], dvec_cross(arm, across[b]), row);
        const double length = sqrt(dvec_dot(dvec_at(row, 0), dvec_at(row, 0)) +
                                   dvec_dot(dvec_at(row, 1), dvec_at(row, 1)));
        for (size_t k = 0; k < 6; k++)
            row[k] /= length;
        misses[b] = dvec_dot(to_trocar, across[b]) / length;
    }
    mover->has_trocar = true;
    pal_take_out_barred(mover, move);
    for (size_t k = 0; k < 6; k++)
        move[k] += misses[0] * mover->barred[0][k] + misses[1] * mover->barred[1][k];
}

/* Cuts a spring's stretch to what gives its greatest force. */
static dvec limited(dvec stretch, const pal_spring *spring, bool *is_saturated)
{
    const double force = spring->stiffness * dvec_length(stretch);
    *is_saturated |= force > spring->limit;
    return force > spring->limit ? dvec_scale(stretch, spring->limit / force) : stretch;
}

static dvec pull_of(const pal_spring *spring, dvec stretch, dvec velocity)
{
    return dvec_add(dvec_scale(stretch, spring->stiffness), dvec_scale(velocity, spring->damping));
}

static dvec smoothed(const pal_mover *mover, dvec old, dvec now)
{
    const dvec mean = dvec_add(dvec_scale(old, 1 - mover->fresh), dvec_scale(now, mover->fresh));
    return dvec_largest(mean) < 1e-30 ? (dvec){0} : mean; /* and never denormal */
}

static void add_loads(const pal_member *member, const pal_mover *mover, dvec *force, dvec *torque)
{
    const dvec arm = pal_transform_vector(mover->parts, member->load);
    *force = dvec_add(*force, dvec_add(member->weight, member->force));
    *torque = dvec_add(*torque, dvec_add(dvec_cross(arm, member->weight), member->torque));
}

static void begin_coupled(pal_member *member, pal_stance handle, double dt, pal_mover *mover,
                          double move[PAL_FREEDOMS])
{
    const pal_coupling *c = member->coupling;
    const pal_stance *now = &member->stance;
    const double inertia = c->mass * c->turning.stiffness / c->moving.stiffness;
    const double fresh = mover->fresh = fmin(dt / DAMPER_SMOOTHING, 1);
    const double turning =
        1 / sqrt(c->turning.stiffness + (fresh * c->turning.damping + inertia / dt) / dt);
    mover->moving = 1 / sqrt(c->moving.stiffness + (fresh * c->moving.damping + c->mass / dt) / dt);
    mover->turning[0].x = mover->turning[1].y = mover->turning[2].z = turning;
    mover->handle_velocity = dvec_scale(dvec_sub(handle.position, member->handle.position), 1 / dt);
    mover->handle_spin = dvec_scale(pal_turn_to(member->handle.rotation, handle.rotation), 1 / dt);
    const dvec rates[2] = {mover->handle_velocity, mover->handle_spin};
    dvec drags[2];
    for (size_t k = 0; k < 2; k++) {
        member->handle_rates[k] = smoothed(mover, member->handle_rates[k], rates[k]);
        drags[k] = smoothed(mover, dvec_scale(member->slips[k], -1), rates[k]);
    }

    const dvec stretch =
        limited(dvec_sub(handle.position, now->position), &c->moving, &mover->is_saturated);
    const dvec twist =
        limited(pal_turn_to(now->rotation, handle.rotation), &c->turning, &mover->is_saturated);
    mover->goal =
        (pal_stance){dvec_add(now->position, stretch), pal_turn_by(now->rotation, twist), now->jaw};
    dvec force = dvec_add(pull_of(&c->moving, stretch, drags[0]),
                          dvec_scale(member->velocity, c->mass / dt));
    dvec torque =
        dvec_add(pull_of(&c->turning, twist, drags[1]), dvec_scale(member->spin, inertia / dt));
    add_loads(member, mover, &force, &torque);
    pal_scale_wrench(mover, force, torque, move);
    if (c->has_trocar)
        keep_through_trocar(member, mover, move);
    if (c->jaw_count) {
        const double stiffness = c->jaw.stiffness / c->jaw_count, most = c->jaw.limit / stiffness;
        const double opening = fmin(fmax(handle.jaw - now->jaw, -most), most);
        mover->goal.jaw += opening;
        mover->opening = 1 / sqrt(stiffness);
        move[6] = opening / mover->opening;
    }
}

/* Sets the scale of turning from an inertia in the member's own axes. */
static void weigh_turning(const double inertia[6], double added, double scale, pal_mover *mover)
{
    double factor[3][3], inverse[3][3];
    pal_factor_tensor(inertia, added, factor, inverse);
    for (size_t k = 0; k < 3; k++) {
        const dvec own = {inverse[0][k], inverse[1][k], inverse[2][k]};
        mover->turning[k] = dvec_scale(pal_transform_vector(mover->parts, own), scale);
    }
}

/* Such an inertia times a turn, in the world's axes. */
static dvec moment_of(const double t[6], dquat rotation, dvec turn)
{
    const dvec own = dquat_apply(dquat_invert(rotation), turn);
    return dquat_apply(rotation, (dvec){dvec_dot((dvec){t[0], t[5], t[4]}, own),
                                        dvec_dot((dvec){t[5], t[1], t[3]}, own),
                                        dvec_dot((dvec){t[4], t[3], t[2]}, own)});
}

/* The gradient of half the stiffness times the squared depth, about the member's centre. */
static pal_reaction react_to_depth(const pal_member *member, pal_stance goal)
{
    const pal_coupling *c = member->coupling;
    const pal_stance *now = &member->stance;
    const dvec moment =
        moment_of(c->norm, now->rotation, pal_turn_to(goal.rotation, now->rotation));
    return (pal_reaction){dvec_scale(dvec_sub(now->position, goal.position), c->moving.stiffness),
                          dvec_scale(moment, c->moving.stiffness), 0, false};
}

static void begin_projected(pal_member *member, pal_stance handle, double dt, pal_mover *mover,
                            double move[PAL_FREEDOMS])
{
    const pal_coupling *c = member->coupling;
    mover->goal = handle;
    mover->goal.position = dvec_add(handle.position, dquat_apply(handle.rotation, member->centre));
    mover->moving = 1 / sqrt(c->moving.stiffness);
    if (pal_can_turn(member))
        weigh_turning(c->norm, member->toppling * (1 + TOPPLING_TIME / dt), mover->moving, mover);
    const pal_reaction r = react_to_depth(member, mover->goal);
    pal_scale_wrench(mover, dvec_scale(r.force, -1), dvec_scale(r.torque, -1), move);
}

static void begin_loose(const pal_member *member, double dt, pal_mover *mover,
                        double move[PAL_FREEDOMS])
{
    const double kept = 1 / (1 + member->drag * dt), scale = dt * sqrt(kept);
    mover->moving = scale / sqrt(member->mass);
    weigh_turning(member->inertia, 0, scale, mover);
    dvec force = dvec_scale(member->velocity, member->mass / dt);
    dvec torque =
        moment_of(member->inertia, member->stance.rotation, dvec_scale(member->spin, 1 / dt));
    add_loads(member, mover, &force, &torque);
    pal_scale_wrench(mover, force, torque, move);
}

void pal_begin_move(pal_member *member, pal_stance handle, double dt, pal_mover *mover,
                    pal_octet *move)
{
    double exact[PAL_FREEDOMS] = {0};
    *mover = (pal_mover){0};
    if (!pal_can_turn(member))
        member->stance.rotation = handle.rotation;
    pal_place_parts(member, mover);
    if (member->kind == PAL_COUPLED)
        begin_coupled(member, handle, dt, mover, exact);
    else if (member->kind == PAL_PROJECTED)
        begin_projected(member, handle, dt, mover, exact);
    else
        begin_loose(member, dt, mover, exact);
    member->handle = handle;
    for (size_t k = 0; k < PAL_FREEDOMS; k++)
        (*move)[k] = pal_flushed(exact[k]);
}

void pal_end_move(pal_member *member, const pal_mover *mover, const pal_octet *moved, double dt)
{
    const pal_octet move = *moved;
    const dvec way = dvec_scale((dvec){move[0], move[1], move[2]}, mover->moving);
    dvec turn = {0};
    for (size_t k = 0; k < 3; k++)
        turn = dvec_add(turn, dvec_scale(mover->turning[k], move[3 + k]));
    member->stance.position = dvec_add(member->stance.position, way);
    member->stance.rotation = pal_turn_by(member->stance.rotation, turn);
    member->stance.jaw += mover->opening * move[6];
    member->velocity = dvec_scale(way, 1 / dt);
    member->spin = dvec_scale(turn, 1 / dt);
    member->slips[0] =
        smoothed(mover, member->slips[0], dvec_sub(member->velocity, mover->handle_velocity));
    member->slips[1] =
        smoothed(mover, member->slips[1], dvec_sub(member->spin, mover->handle_spin));
}

pal_reaction pal_react(const pal_member *member, const pal_mover *mover)
{
    const pal_coupling *c = member->coupling;
    const dvec stretch = dvec_sub(member->stance.position, mover->goal.position);
    const dvec twist = pal_turn_to(mover->goal.rotation, member->stance.rotation);
    if (member->kind == PAL_PROJECTED) {
        pal_reaction r = react_to_depth(member, mover->goal);
        const dvec arm = dquat_apply(mover->goal.rotation, member->centre);
        r.torque = dvec_add(r.torque, dvec_cross(arm, r.force));
        return r;
    }
    const double opened = member->stance.jaw - mover->goal.jaw;
    return (pal_reaction){pull_of(&c->moving, stretch, member->slips[0]),
                          pull_of(&c->turning, twist, member->slips[1]),
                          c->jaw_count ? opened * c->jaw.stiffness / c->jaw_count : 0,
                          mover->is_saturated};
}
