#include "haptics/members.h"

#include "geometry/angle.h"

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
    const double turning =
        1 / sqrt(c->turning.stiffness + (c->turning.damping + inertia / dt) / dt);
    mover->moving = 1 / sqrt(c->moving.stiffness + (c->moving.damping + c->mass / dt) / dt);
    mover->turning[0].x = mover->turning[1].y = mover->turning[2].z = turning;
    mover->handle_velocity = dvec_scale(dvec_sub(handle.position, member->handle.position), 1 / dt);
    mover->handle_spin = dvec_scale(pal_turn_to(member->handle.rotation, handle.rotation), 1 / dt);

    const dvec stretch =
        limited(dvec_sub(handle.position, now->position), &c->moving, &mover->is_saturated);
    const dvec twist =
        limited(pal_turn_to(now->rotation, handle.rotation), &c->turning, &mover->is_saturated);
    mover->goal =
        (pal_stance){dvec_add(now->position, stretch), pal_turn_by(now->rotation, twist), now->jaw};
    dvec force = dvec_add(pull_of(&c->moving, stretch, mover->handle_velocity),
                          dvec_scale(member->velocity, c->mass / dt));
    dvec torque = dvec_add(pull_of(&c->turning, twist, mover->handle_spin),
                           dvec_scale(member->spin, inertia / dt));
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

/* Sets the scale of turning from the member's inertia, and gives the freedoms of this turn. */
static void scale_turn(const pal_member *member, double scale, dvec turn, pal_mover *mover,
                       double scaled[3])
{
    dvec *axes = mover->turning;
    for (size_t k = 0; k < 3; k++)
        axes[k] = dvec_scale(pal_transform_vector(mover->parts, member->turning[k]), scale);
    const double volume = dvec_dot(axes[0], dvec_cross(axes[1], axes[2]));
    for (size_t k = 0; k < 3 && volume != 0; k++)
        scaled[k] = dvec_dot(turn, dvec_cross(axes[(k + 1) % 3], axes[(k + 2) % 3])) / volume;
}

static void begin_projected(pal_member *member, pal_stance handle, pal_mover *mover,
                            double move[PAL_FREEDOMS])
{
    mover->goal = handle;
    mover->goal.position = dvec_add(handle.position, dquat_apply(handle.rotation, member->centre));
    mover->moving = 1 / sqrt(member->coupling->moving.stiffness);
    const dvec way = dvec_sub(mover->goal.position, member->stance.position);
    dvec_put(move, 0, dvec_scale(way, 1 / mover->moving));
    scale_turn(member, mover->moving, pal_turn_to(member->stance.rotation, handle.rotation), mover,
               move + 3);
}

static void begin_loose(const pal_member *member, double dt, pal_mover *mover,
                        double move[PAL_FREEDOMS])
{
    const double kept = 1 / (1 + member->drag * dt), scale = dt * sqrt(kept);
    double coasting[3] = {0};
    mover->moving = scale / sqrt(member->mass);
    scale_turn(member, scale, dvec_scale(member->spin, dt * kept), mover, coasting);
    dvec force = dvec_scale(member->velocity, member->mass / dt), torque = {0};
    add_loads(member, mover, &force, &torque);
    pal_scale_wrench(mover, force, torque, move);
    dvec_put(move, 1, dvec_add(dvec_at(move, 1), dvec_at(coasting, 0)));
}

void pal_begin_move(pal_member *member, pal_stance handle, double dt, pal_mover *mover,
                    pal_octet *move)
{
    double exact[PAL_FREEDOMS] = {0};
    *mover = (pal_mover){0};
    if (member->kind == PAL_PROJECTED && !pal_can_turn(member))
        member->stance.rotation = handle.rotation;
    pal_place_parts(member, mover);
    if (member->kind == PAL_COUPLED)
        begin_coupled(member, handle, dt, mover, exact);
    else if (member->kind == PAL_PROJECTED)
        begin_projected(member, handle, mover, exact);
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
}

/* The gradient of half the stiffness times the squared depth. */
static pal_reaction react_to_depth(const pal_member *member, const pal_mover *mover, dvec stretch,
                                   dvec twist)
{
    const double stiffness = member->coupling->moving.stiffness;
    pal_reaction r = {.force = dvec_scale(stretch, stiffness)};
    r.torque = dvec_cross(dquat_apply(mover->goal.rotation, member->centre), r.force);
    const dvec *axes = mover->turning;
    const double volume = dvec_dot(axes[0], dvec_cross(axes[1], axes[2]));
    for (size_t k = 0; k < 3 && volume != 0; k++) {
        const dvec dual = dvec_scale(dvec_cross(axes[(k + 1) % 3], axes[(k + 2) % 3]), 1 / volume);
        r.torque = dvec_add(r.torque, dvec_scale(dual, dvec_dot(dual, twist)));
    }
    return r;
}

pal_reaction pal_react(const pal_member *member, const pal_mover *mover)
{
    const pal_coupling *c = member->coupling;
    const dvec stretch = dvec_sub(member->stance.position, mover->goal.position);
    const dvec twist = pal_turn_to(mover->goal.rotation, member->stance.rotation);
    if (member->kind == PAL_PROJECTED)
        return react_to_depth(member, mover, stretch, twist);
    const double opened = member->stance.jaw - mover->goal.jaw;
    return (pal_reaction){
        pull_of(&c->moving, stretch, dvec_sub(member->velocity, mover->handle_velocity)),
        pull_of(&c->turning, twist, dvec_sub(member->spin, mover->handle_spin)),
        c->jaw_count ? opened * c->jaw.stiffness / c->jaw_count : 0, mover->is_saturated};
}
