/* The hybrid body's motion, and the articulated-body algorithm on it. */
#include "articulation/linkage_joint.h"

/* Radians in one step, squared, from which the forces of velocities are softened. */
#define FAST_TURN 0.01

void pal_place_hybrid(palpa_linkage *linkage)
{
    if (!linkage->is_built)
        pal_build_hybrid(linkage);
    if (linkage->is_placed)
        return;
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        pal_rigid_body *body = &linkage->bodies[b];
        const pal_segment *segment = &linkage->robot->segments[body->segment];
        const pal_spot local = move_by_joint(linkage, segment, body->mount);
        vec6 velocity = zero6();
        if (b) {
            const pal_rigid_body *parent = &linkage->bodies[body->parent];
            body->arm = apply33(parent->axes, local.at);
            body->spot = (pal_spot){dquat_multiply(parent->spot.turn, local.turn),
                                    add3(parent->spot.at, body->arm)};
            velocity = motion_at(parent->velocity, body->arm);
        } else {
            body->spot = local;
        }
        body->axes = axes_of(body->spot.turn);
        body->mass = turn_mass(body->axes, body->own_mass);
        for (uint32_t k = 0; k < body->freedom_count; k++) {
            pal_freedom *freedom = &linkage->freedoms[body->first_freedom + k];
            freedom->axis = joint_axis(segment, &body->axes, k);
            freedom->speed = joint_speed(linkage, segment, k);
            velocity = along6(velocity, freedom->axis, freedom->speed);
        }
        body->velocity = velocity;
    }
    linkage->is_placed = true;
    linkage->is_weighed = false;
}

/* How far a spin is from slow, from 0 to 1. */
INLINED double fastness(vec3 spin, double dt)
{
    const double turned = dt * dt * dot3(spin, spin);
    return turned / (turned + FAST_TURN);
}

/* The rate at which a vector changes as it spins. The tangent lengthens it a little in each step,
 * which a whip's tip cannot bear. So fast spins take the chord back to the step before, with which
 * links only ever lose energy to their joints. */
INLINED vec3 turning(vec3 spin, vec3 a, double dt)
{
    const double turned = dt * dt * dot3(spin, spin);
    const double share = 1 / ((1 + 0.25 * turned) * (turned + FAST_TURN));
    const vec3 tangent = cross3(spin, a);
    return along3(scale3(tangent, share * (turned + FAST_TURN)), cross3(spin, tangent),
                  -0.5 * dt * turned * share);
}

INLINED vec3 gyroscopic_moment(const pal_rigid_body *body, double dt)
{
    const sym3 central = body->mass.central;
    vec3 spin = body->velocity.angular;
    if (body->freedom_count == 6) /* in the middle of the step, or a tumbling body speeds up */
        spin =
            along3(spin, apply_sym3(invert_sym3(central), cross3(spin, apply_sym3(central, spin))),
                   -0.5 * dt * (1 - fastness(spin, dt)));
    const double fast = fastness(spin, dt);
    return scale3(cross3(spin, apply_sym3(central, spin)), 1 - fast * fast);
}

/* A link under tension is turned back into line, the faster the lighter it is. Taken implicitly,
 * that stiffness adds to its rotary inertia (Tournier et al. 2015). */
INLINED void stiffen(rigid_inertia *inertia, vec3 arm, double tension, double dt)
{
    const double length = norm3(arm);
    if (length > 0)
        inertia->rotary =
            make_rigid_inertia(dt * dt * tension / length, arm, inertia->rotary).rotary;
}

INLINED vec6 drift_from(const pal_rigid_body *parent, const pal_rigid_body *body, double dt)
{
    const vec3 spin = parent->velocity.angular, swing = cross3(spin, body->arm);
    vec6 own =
        make6(turning(spin, sub3(body->velocity.angular, spin), dt), turning(spin, swing, dt));
    if (body->type == PALPA_PRISMATIC_JOINT) {
        const vec3 slide = sub3(body->velocity.linear, add3(parent->velocity.linear, swing));
        own.linear = along3(own.linear, turning(spin, slide, dt), 2);
    }
    return add6(motion_at(parent->drift, body->arm), own);
}

void pal_load_hybrid(palpa_linkage *linkage, double dt)
{
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        pal_rigid_body *body = &linkage->bodies[b];
        const double tension = linkage->limbs[body->segment].tension;
        body->inertia = inertia_of(body->mass);
        if (b) {
            pal_rigid_body *parent = &linkage->bodies[body->parent];
            body->drift = drift_from(parent, body, dt);
            stiffen(&parent->inertia, body->arm, tension, dt);
        } else {
            body->drift = make6(zero3(), scale3(vec3_at(linkage->def.gravity), -1));
        }
        const vec3 spin = body->velocity.angular, centre = body->mass.centre;
        const vec3 pull =
            add3(motion_at(body->drift, centre).linear, turning(spin, cross3(spin, centre), dt));
        const vec3 twist =
            add3(apply_sym3(body->mass.central, body->drift.angular), gyroscopic_moment(body, dt));
        body->force = scale6(force_from(make6(twist, scale3(pull, body->mass.amount)), centre), -1);
        if (body->is_leaf && b)
            stiffen(&body->inertia, centre, tension, dt);

        double efforts[6];
        const double armature = joint_spring(linkage, body->segment, dt, efforts);
        for (uint32_t k = 0; k < body->freedom_count; k++) {
            linkage->freedoms[body->first_freedom + k].effort = efforts[k];
            linkage->freedoms[body->first_freedom + k].armature = armature;
        }
    }
    linkage->row_count = 0;
}

void pal_add_link_loads(palpa_linkage *linkage, const palpa_link_load *loads, size_t count)
{
    for (const palpa_link_load *load = loads; count--; load++) {
        pal_rigid_body *body = &linkage->bodies[pal_locate_segment(
            linkage, linkage->robot->seats[load->link].segment, NULL)];
        body->force =
            add6(body->force, force_from(make6(vec3_at(load->torque), vec3_at(load->force)),
                                         sub3(vec3_at(load->point), body->spot.at)));
    }
}

void pal_weigh_hybrid(palpa_linkage *linkage)
{
    if (linkage->is_weighed)
        return;
    pal_rigid_body *bodies = linkage->bodies;
    const vec6 lift = make6(zero3(), scale3(vec3_at(linkage->def.gravity), -1));
    for (uint32_t b = 0; b < linkage->body_count; b++)
        bodies[b].carried = inertia_of(bodies[b].mass);
    for (uint32_t b = linkage->body_count; b--;) {
        const pal_rigid_body *body = &bodies[b];
        for (uint32_t k = 0; k < body->freedom_count; k++) {
            pal_freedom *freedom = &linkage->freedoms[body->first_freedom + k];
            freedom->weight = dot6(freedom->axis, apply_rigid(body->carried, lift));
        }
        if (b)
            bodies[body->parent].carried =
                add_rigid(bodies[body->parent].carried, body->carried, body->arm);
    }
    linkage->is_weighed = true;
}

void pal_begin_factoring(palpa_linkage *linkage)
{
    for (uint32_t b = 0; b < linkage->body_count; b++)
        linkage->bodies[b].articulated = whole_rigid(linkage->bodies[b].inertia);
    for (uint32_t f = 0; f < linkage->freedom_count; f++)
        linkage->freedoms[f].pivot = linkage->freedoms[f].armature;
}

/* A joint of several freedoms is so many joints with nothing between them. */
void pal_factor_hybrid(palpa_linkage *linkage)
{
    for (uint32_t b = linkage->body_count; b--;) {
        const pal_rigid_body *body = &linkage->bodies[b];
        sym6 inertia = body->articulated;
        for (uint32_t k = body->freedom_count; k--;) {
            pal_freedom *freedom = &linkage->freedoms[body->first_freedom + k];
            const vec6 momentum = apply_sym6(inertia, freedom->axis);
            freedom->pivot = 1 / (freedom->pivot + dot6(freedom->axis, momentum));
            freedom->gain = scale6(momentum, freedom->pivot);
            inertia = sub_sym6(inertia, outer6(momentum, freedom->gain));
        }
        if (b) {
            sym6 *parent = &linkage->bodies[body->parent].articulated;
            *parent = add_sym6(*parent, shift_inertia(inertia, body->arm));
        }
    }
}

void pal_solve_hybrid(palpa_linkage *linkage)
{
    pal_rigid_body *bodies = linkage->bodies;
    for (uint32_t b = linkage->body_count; b--;) {
        const pal_rigid_body *body = &bodies[b];
        vec6 push = body->push;
        for (uint32_t k = body->freedom_count; k--;) {
            pal_freedom *freedom = &linkage->freedoms[body->first_freedom + k];
            freedom->push += dot6(freedom->axis, push);
            push = along6(push, freedom->gain, -freedom->push);
        }
        if (b)
            bodies[body->parent].push =
                add6(bodies[body->parent].push, force_from(push, body->arm));
    }
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        pal_rigid_body *body = &bodies[b];
        vec6 response = b ? motion_at(bodies[body->parent].response, body->arm) : zero6();
        for (uint32_t k = 0; k < body->freedom_count; k++) {
            pal_freedom *freedom = &linkage->freedoms[body->first_freedom + k];
            freedom->response = freedom->push * freedom->pivot - dot6(freedom->gain, response);
            response = along6(response, freedom->axis, freedom->response);
        }
        body->response = response;
    }
}
