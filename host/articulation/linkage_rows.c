/* Motors, limits, dry friction, mimics and contacts, each as bounded forces with a target. */
#include <stdlib.h>

#include "articulation/linkage_joint.h"
#include "geometry/angle.h"

/* Nothing is quite rigid, so that demands which contradict each other still have an answer. These
 * are shares of the mobility. */
#define JOINT_SOFTNESS 1e-10
#define MIMIC_SOFTNESS 1e-14
#define CONTACT_SOFTNESS 1e-6

/* And these are what the solver starts from. */
#define JOINT_GIVE 1e-6
#define CONTACT_GIVE 1e-2

void pal_joint_error(const palpa_linkage *linkage, uint32_t segment, const double *target,
                     double *errors)
{
    const pal_limb *limb = &linkage->limbs[segment];
    if (limb->freedom_count == 1) {
        errors[0] =
            (target ? *target : limb->joint->rest) - pal_joint_coordinate(linkage, limb->segment);
        return;
    }
    dquat way = dquat_invert(dquat_at(linkage->q + limb->segment->first_q));
    if (target)
        way = dquat_multiply(way, dquat_at(target));
    vec3_put(errors, rotation_vector(way));
}

static double within(double value, double bound)
{
    return greater(-bound, lesser(value, bound));
}

double pal_aim_motor(const palpa_linkage *linkage, uint32_t segment, double dt, double *speeds)
{
    const pal_limb *limb = &linkage->limbs[segment];
    const palpa_motor *motor = &limb->motor;
    double gain = motor->damping, rate = 1;
    const double *wanted = motor->target;
    if (motor->mode == PALPA_MOTOR_POSITION) {
        pal_joint_error(linkage, segment, motor->target, speeds);
        wanted = speeds;
        gain += dt * motor->stiffness;
        rate = gain > 0 ? motor->stiffness / gain : 1 / dt;
    }
    for (uint32_t k = 0; k < limb->freedom_count; k++)
        speeds[k] = within(rate * wanted[k], limb->joint->max_speed);
    return gain > 0 ? gain : INFINITY;
}

palpa_status pal_reserve_rows(palpa_linkage *linkage, size_t contact_count, palpa_error *error)
{
    const size_t needed = linkage->joint_row_count + 3 * contact_count;
    if (needed <= linkage->row_capacity)
        return PALPA_OK;
    const size_t capacity = needed + 3 * (contact_count / 2);
    pal_link_row *rows = malloc(capacity * sizeof *rows);
    if (!rows)
        return PAL_NO_MEMORY(error);
    free(linkage->rows);
    linkage->rows = rows;
    linkage->row_capacity = capacity;
    return PALPA_OK;
}

static double mobility_of(const pal_rigid_body *body, const pal_freedom *freedom)
{
    return 1 / (dot6(freedom->axis, apply_rigid(body->carried, freedom->axis)) + freedom->armature);
}

/* For freedom k of a body, with an effort from 0 up. */
static pal_link_row *add_joint_row(palpa_linkage *linkage, const pal_rigid_body *body, uint32_t k,
                                   int memory)
{
    pal_link_row *row = &linkage->rows[linkage->row_count++];
    row->on[0] = body->first_freedom + k;
    row->on[1] = PAL_NONE;
    row->is_on_bodies = false;
    row->ratios[0] = 1;
    row->target = row->low = row->friction = 0;
    row->high = INFINITY;
    pal_weigh_hybrid(linkage);
    row->mobility = mobility_of(body, &linkage->freedoms[row->on[0]]);
    row->softness = JOINT_SOFTNESS * row->mobility;
    row->give = JOINT_GIVE * row->mobility;
    row->memory = &linkage->limbs[body->segment].memory[memory + k];
    row->applied = *row->memory;
    return row;
}

static const pal_rigid_body *body_of(const palpa_linkage *linkage, uint32_t active_segment)
{
    return &linkage->bodies[pal_locate_segment(linkage, active_segment, NULL)];
}

/* The effort that holds a freedom, and its mimics, against gravity. */
static double weight_on(const palpa_linkage *linkage, const pal_limb *limb,
                        const pal_freedom *freedom)
{
    double weight = freedom->weight;
    for (uint32_t s = limb->follower; s != PAL_NONE; s = linkage->limbs[s].follower)
        weight += linkage->limbs[s].segment->multiplier *
                  linkage->freedoms[body_of(linkage, s)->first_freedom].weight;
    return weight;
}

/* A motor that always ran at its target flat out would swing about it for ever. So unless it can
 * keep up, it goes no faster than half of its spare effort can brake from. */
static double braked_speed(double aim, double speed, double error, double deceleration, double dt)
{
    if (fabs(error / dt - speed) <= 2 * deceleration * dt)
        return aim;
    return within(aim, sqrt(2 * deceleration * fabs(error)));
}

static void add_motor_rows(palpa_linkage *linkage, const pal_rigid_body *body, double dt)
{
    const pal_limb *limb = &linkage->limbs[body->segment];
    const palpa_motor *motor = &limb->motor;
    const double most = limb->joint->max_effort, fastest = limb->joint->max_speed;
    const bool is_servo =
        motor->mode == PALPA_MOTOR_POSITION || motor->mode == PALPA_MOTOR_VELOCITY;
    pal_weigh_hybrid(linkage);
    double aims[3] = {0}, errors[3] = {0};
    const double gain = is_servo ? pal_aim_motor(linkage, body->segment, dt, aims) : 0;
    const bool brakes = motor->mode == PALPA_MOTOR_POSITION && isinf(gain) && isfinite(most);
    if (brakes)
        pal_joint_error(linkage, body->segment, motor->target, errors);
    for (uint32_t k = 0; k < body->freedom_count; k++) {
        pal_freedom *freedom = &linkage->freedoms[body->first_freedom + k];
        const double weight = weight_on(linkage, limb, freedom);
        const double lift = motor->compensates_gravity ? weight : 0;
        const double asked = motor->mode == PALPA_MOTOR_TORQUE ? motor->target[k] : 0;
        const double steady = within(lift, most), own = within(lift + asked, most) - steady;
        freedom->effort += steady;
        if (is_servo) {
            pal_link_row *row = add_joint_row(linkage, body, k, PAL_MOTOR_MEMORY);
            const double spare = greater(most + (errors[k] > 0 ? weight : -weight), 0.1 * most);
            if (brakes)
                aims[k] = braked_speed(aims[k], freedom->speed, errors[k],
                                       0.5 * lesser(spare, most) * row->mobility, dt);
            row->target = (aims[k] - freedom->speed) / dt;
            row->low = -most - steady;
            row->high = most - steady;
            row->softness += 1 / (gain * dt);
        } else if (own != 0 && isfinite(fastest)) {
            pal_link_row *row = add_joint_row(linkage, body, k, PAL_MOTOR_MEMORY);
            row->ratios[0] = own > 0 ? 1 : -1;
            row->target = (fastest - row->ratios[0] * freedom->speed) / dt;
            row->applied = row->high = fabs(own);
        } else {
            freedom->effort += own;
        }
    }
}

/* A joint that is past a limit may come back, but goes no further. */
static double limit_target(double room, double speed, double dt)
{
    const double rate = 1 / dt;
    return -(greater(room, 0) * rate + speed) * rate;
}

static bool has_range(const pal_rigid_body *body)
{
    return body->freedom_count &&
           (body->type == PALPA_REVOLUTE_JOINT || body->type == PALPA_PRISMATIC_JOINT);
}

/* The least acceleration away from the lower limit, which is side 0, or from the upper. */
static double range_target(const palpa_linkage *linkage, const pal_rigid_body *body, int side,
                           double dt)
{
    const pal_limb *limb = &linkage->limbs[body->segment];
    const double value = pal_joint_coordinate(linkage, limb->segment);
    const double speed = linkage->freedoms[body->first_freedom].speed;
    return side ? limit_target(limb->joint->upper - value, -speed, dt)
                : limit_target(value - limb->joint->lower, speed, dt);
}

static void add_limit_rows(palpa_linkage *linkage, const pal_rigid_body *body, double dt)
{
    for (int side = 0; side < 2; side++) {
        const double target = range_target(linkage, body, side, dt);
        const bool is_near =
            target >= 0 || linkage->limbs[body->segment].memory[PAL_LIMIT_MEMORY + side] > 0;
        if (isfinite(target) && (is_near || linkage->has_all_limits)) {
            pal_link_row *row = add_joint_row(linkage, body, 0, PAL_LIMIT_MEMORY + side);
            row->ratios[0] = side ? -1 : 1;
            row->target = target;
        }
    }
}

bool pal_passes_a_limit(const palpa_linkage *linkage, double dt)
{
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const pal_rigid_body *body = &linkage->bodies[b];
        for (int side = 0; side < 2 && has_range(body); side++) {
            const double away =
                (side ? -1 : 1) * linkage->freedoms[body->first_freedom].acceleration;
            const double target = range_target(linkage, body, side, dt);
            if (away < target && target < 0 &&
                !(linkage->limbs[body->segment].memory[PAL_LIMIT_MEMORY + side] > 0))
                return true;
        }
    }
    return false;
}

static void add_cone_row(palpa_linkage *linkage, uint32_t b, double dt)
{
    const pal_rigid_body *body = &linkage->bodies[b];
    const pal_freedom *freedoms = &linkage->freedoms[body->first_freedom];
    const vec3 speeds = make3(freedoms[0].speed, freedoms[1].speed, freedoms[2].speed);
    double back[3];
    pal_joint_error(linkage, body->segment, NULL, back);
    const double angle = norm3(vec3_at(back));
    const vec3 inwards = angle > 0 ? vec3_at(back) : scale3(speeds, -1);
    if (!(norm3(inwards) > 0))
        return;
    const vec3 unit = scale3(inwards, 1 / norm3(inwards));
    pal_link_row *row = add_joint_row(linkage, body, 0, PAL_LIMIT_MEMORY);
    row->is_on_bodies = true;
    row->on[0] = b;
    row->on[1] = body->parent;
    row->wrenches[0] = make6(apply33(body->axes, unit), zero3());
    row->wrenches[1] = scale6(row->wrenches[0], -1);
    row->target =
        limit_target(linkage->limbs[body->segment].joint->upper - angle, dot3(unit, speeds), dt);
}

static void add_mimic_row(palpa_linkage *linkage, const pal_rigid_body *body)
{
    const pal_segment *segment = linkage->limbs[body->segment].segment;
    pal_link_row *row = add_joint_row(linkage, body, 0, PAL_MIMIC_MEMORY);
    row->on[1] = body_of(linkage, segment->leader)->first_freedom;
    row->ratios[1] = -segment->multiplier;
    row->low = -INFINITY;
    row->give = row->softness = MIMIC_SOFTNESS * row->mobility;
}

void pal_add_joint_rows(palpa_linkage *linkage, double dt)
{
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const pal_rigid_body *body = &linkage->bodies[b];
        const pal_limb *limb = &linkage->limbs[body->segment];
        const bool is_driven = limb->motor.mode != PALPA_MOTOR_OFF;
        if (!body->freedom_count || !(limb->is_constrained || is_driven))
            continue;
        if (limb->segment->leader != body->segment)
            add_mimic_row(linkage, body);
        if (!(dt > 0))
            continue;
        if (is_driven)
            add_motor_rows(linkage, body, dt);
        for (uint32_t k = 0; limb->joint->friction > 0 && k < body->freedom_count; k++) {
            pal_link_row *row = add_joint_row(linkage, body, k, PAL_FRICTION_MEMORY);
            row->target = -linkage->freedoms[row->on[0]].speed / dt;
            row->high = limb->joint->friction;
            row->low = -row->high;
        }
        if (has_range(body))
            add_limit_rows(linkage, body, dt);
        else if (body->type == PALPA_BALL_JOINT && limb->joint->upper < PAL_PI)
            add_cone_row(linkage, b, dt);
    }
}

static void add_contact(palpa_linkage *linkage, double dt, const palpa_link_contact *contact)
{
    uint32_t on[2] = {PAL_NONE, PAL_NONE}, segments[2] = {PAL_NONE, PAL_NONE};
    vec3 arms[2] = {zero3(), zero3()};
    vec3 velocity =
        contact->links[1] == PALPA_NO_LINK ? scale3(vec3_at(contact->velocity), -1) : zero3();
    for (int side = 0; side < 2 && contact->links[side] != PALPA_NO_LINK; side++) {
        segments[side] = linkage->robot->seats[contact->links[side]].segment;
        on[side] = pal_locate_segment(linkage, segments[side], NULL);
        const pal_rigid_body *body = &linkage->bodies[on[side]];
        arms[side] = sub3(vec3_at(contact->point), body->spot.at);
        velocity = along3(velocity, motion_at(body->velocity, arms[side]).linear, side ? -1 : 1);
    }
    /* No force is of use where nothing could ever give. */
    const bool is_grounded = !segments[0] && !linkage->limbs[0].freedom_count && on[1] == PAL_NONE;
    const bool is_idle = segments[0] == segments[1] || (is_grounded && contact->compliance == 0);
    const double most = is_idle ? 0 : INFINITY;

    dvec directions[3] = {dvec_at(contact->normal, 0)};
    directions[0] = dvec_scale(directions[0], 1 / dvec_length(directions[0]));
    dvec_tangents(directions[0], directions + 1);
    for (int k = 0; k < 3; k++) {
        pal_link_row *row = &linkage->rows[linkage->row_count++];
        const vec3 direction = vec3_of(directions[k]);
        row->is_on_bodies = true;
        row->direction = direction;
        for (int side = 0; side < 2; side++) {
            row->on[side] = on[side];
            row->wrenches[side] =
                force_from(make6(zero3(), scale3(direction, side ? -1 : 1)), arms[side]);
        }
        row->target = -((k ? 0 : contact->gap / dt) + dot3(direction, velocity)) / dt;
        row->low = contact->is_tie ? -most : 0;
        row->high = contact->is_tie || !k ? most : 0;
        row->friction = contact->is_tie || k ? 0 : contact->friction;
        row->mobility = 1 / linkage->robot->info.mass;
        row->softness = contact->compliance / (dt * dt) + CONTACT_SOFTNESS * row->mobility;
        row->give = CONTACT_GIVE * row->mobility;
        row->memory = NULL;
        row->applied = dot3(direction, vec3_at(contact->force));
    }
}

/* They come first, so that their places do not depend on the joints'. */
void pal_add_contact_rows(palpa_linkage *linkage, double dt, const palpa_link_contact *contacts,
                          size_t count)
{
    for (size_t c = 0; c < count; c++)
        add_contact(linkage, dt, &contacts[c]);
}

vec3 pal_contact_force(const palpa_linkage *linkage, size_t contact)
{
    vec3 force = zero3();
    for (const pal_link_row *row = &linkage->rows[3 * contact], *end = row + 3; row < end; row++)
        force = along3(force, row->direction, row->applied);
    return force;
}

double pal_unmet_distance(const palpa_linkage *linkage, double dt,
                          const palpa_link_contact *contacts, size_t count)
{
    double most = 0;
    for (size_t c = 0; c < count; c++) {
        const pal_link_row *row = &linkage->rows[3 * c];
        const bool is_tie = contacts[c].is_tie;
        for (int k = 0; row->high > 0 && k < (is_tie ? 3 : 1); k++) {
            const double gave =
                (row[k].target - row[k].value) * dt * dt - contacts[c].compliance * row[k].applied;
            most = greater(most, is_tie ? fabs(gave) : gave);
        }
    }
    return most;
}
