/* The forces on the hybrid body that do not depend on its accelerations.
 *
 * Those of the velocities are taken along the tangent of the motion while it is slow, which keeps
 * energy well. A whip's tip turns by radians in a step, and there the tangent explodes. So a fast
 * step takes the chord back to the step before. Each body then tries to keep the velocity that it
 * had, the joints project that, and a projection can only lose energy. */
#include "articulation/linkage_joint.h"

/* Where the chord sets in, and where it takes over: radians in a step, added up over the bodies as
 * squares, since the errors of a long chain add up too. */
#define SLOW_TURN 0.03
#define FAST_TURN 0.06

/* Beyond this a body is spun without its gyroscopic moment. */
#define WILD_TURN 0.5

/* Radians by which the order of two turns may matter in a step. */
#define MOST_TWIST 1e-3

static double chord_share(const palpa_linkage *linkage, double dt)
{
    double squares = 0;
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const vec3 spin = linkage->bodies[b].velocity.angular;
        squares += dot3(spin, spin);
    }
    return greater(0, lesser((dt * sqrt(squares) - SLOW_TURN) / (FAST_TURN - SLOW_TURN), 1));
}

/* How fast the spin of a free body changes. */
INLINED vec3 precession(sym3 central, vec3 spin)
{
    return apply_sym3(invert_sym3(central), cross3(apply_sym3(central, spin), spin));
}

INLINED vec3 slide_of(const pal_rigid_body *parent, const pal_rigid_body *body)
{
    return sub3(body->velocity.linear, motion_at(parent->velocity, body->arm).linear);
}

/* The force, about its centre, that the body takes while no joint accelerates. */
INLINED vec6 along_tangent(const pal_rigid_body *parent, pal_rigid_body *body, double dt)
{
    const sym3 central = body->mass.central;
    const vec3 spin = body->velocity.angular;
    body->drift = zero6();
    if (parent) {
        const vec3 before = parent->velocity.angular;
        body->drift = add6(motion_at(parent->drift, body->arm),
                           make6(cross3(before, spin), centripetal(before, body->arm)));
        if (body->type == PALPA_PRISMATIC_JOINT)
            body->drift.linear =
                along3(body->drift.linear, cross3(before, slide_of(parent, body)), 2);
    }
    /* In the middle of the step, or a lone body that tumbles speeds up. */
    const vec3 middle =
        body->freedom_count == 6 ? along3(spin, precession(central, spin), dt / 2) : spin;
    const vec3 pull = add3(motion_at(body->drift, body->mass.centre).linear,
                           centripetal(spin, body->mass.centre));
    return make6(
        add3(apply_sym3(central, body->drift.angular), cross3(middle, apply_sym3(central, middle))),
        scale3(pull, body->mass.amount));
}

/* Finds `back` and `earlier`. */
INLINED void look_back(const pal_rigid_body *parent, pal_rigid_body *body, double dt)
{
    if (!parent) {
        body->back = turn_for(body->velocity.angular, -dt);
        body->earlier = body->velocity;
        return;
    }
    const vec3 spin = sub3(body->velocity.angular, parent->velocity.angular);
    vec3 arm = body->arm;
    vec6 own = make6(turn_vector(parent->back, spin), zero3());
    if (body->type == PALPA_PRISMATIC_JOINT) {
        arm = along3(arm, slide_of(parent, body), -dt);
        own.linear = turn_vector(parent->back, slide_of(parent, body));
    }
    body->back = dquat_multiply(parent->back, turn_for(spin, -dt));
    body->earlier = add6(motion_at(parent->earlier, turn_vector(parent->back, arm)), own);
}

INLINED vec6 along_chord(const pal_rigid_body *parent, pal_rigid_body *body, double dt)
{
    look_back(parent, body, dt);
    const sym3 central = body->mass.central;
    const vec3 centre = body->mass.centre;
    vec3 spin = turn_vector(dquat_invert(body->back), body->earlier.angular);
    const double energy = dot3(spin, apply_sym3(central, spin));
    if (energy > 0 && dt * dt * dot3(spin, spin) < WILD_TURN * WILD_TURN) {
        spin = along3(spin, precession(central, spin), dt);
        spin = scale3(spin, sqrt(energy / dot3(spin, apply_sym3(central, spin))));
    }
    const vec3 gain = sub3(motion_at(body->velocity, centre).linear,
                           motion_at(body->earlier, turn_vector(body->back, centre)).linear);
    return scale6(make6(apply_sym3(central, sub3(body->velocity.angular, spin)),
                        scale3(gain, body->mass.amount)),
                  1 / dt);
}

/* A body under tension is turned back into line, the faster the lighter it is. What of that
 * stiffness its own inertia cannot bear in a step is taken implicitly (Tournier et al. 2015). */
INLINED void stiffen(pal_rigid_body *body, vec3 arm, double tension, double dt)
{
    const sym3 c = body->mass.central;
    const double square = dot3(arm, arm), pull = dt * dt * tension;
    const double borne = 0.25 * (square * (c.xx + c.yy + c.zz) - dot3(arm, apply_sym3(c, arm)));
    if (!(pull * pull * square * square * square > borne * borne))
        return;
    const double mass = (pull * sqrt(square) - borne / square) / square;
    const sym3 added = make_rigid_inertia(mass, arm, diagonal_sym3(0)).rotary;
    body->inertia.rotary = add_sym3(body->inertia.rotary, added);
    body->force.angular =
        along3(body->force.angular, apply_sym3(added, body->velocity.angular), -1 / dt);
}

/* Turns about different axes do not add up as their speeds do, and what is amiss swings all the
 * links beyond. Returns the armature of a damper that keeps that small. */
INLINED double twist_drag(const pal_rigid_body *parent, const pal_rigid_body *body, double dt)
{
    const vec3 amiss =
        scale3(cross3(parent->velocity.angular, body->velocity.angular), dt * dt / MOST_TWIST);
    const sym3 c = body->mass.central;
    return body->is_leaf ? 0 : greater(dot3(amiss, amiss) - 1, 0) * (c.xx + c.yy + c.zz);
}

static void add_loads(palpa_linkage *linkage, const palpa_link_load *loads, size_t count)
{
    for (const palpa_link_load *load = loads; count--; load++) {
        pal_rigid_body *body = &linkage->bodies[pal_locate_segment(
            linkage, linkage->robot->seats[load->link].segment, NULL)];
        body->force =
            add6(body->force, force_from(make6(vec3_at(load->torque), vec3_at(load->force)),
                                         sub3(vec3_at(load->point), body->spot.at)));
    }
}

static void add_efforts(palpa_linkage *linkage, const double *efforts)
{
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const pal_rigid_body *body = &linkage->bodies[b];
        const pal_segment *segment = linkage->limbs[body->segment].segment;
        for (uint32_t k = 0; segment->leader == body->segment && k < body->freedom_count; k++)
            linkage->freedoms[body->first_freedom + k].effort += efforts[segment->first_v + k];
    }
}

void pal_load_hybrid(palpa_linkage *linkage, double dt, const palpa_linkage_input *input)
{
    const double share = chord_share(linkage, dt);
    const vec3 gravity = vec3_at(linkage->def.gravity);
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        pal_rigid_body *body = &linkage->bodies[b];
        pal_rigid_body *parent = b ? &linkage->bodies[body->parent] : NULL;
        vec6 force = make6(zero3(), scale3(gravity, body->mass.amount));
        if (share < 1)
            force = along6(force, along_tangent(parent, body, dt), share - 1);
        if (share > 0)
            force = along6(force, along_chord(parent, body, dt), -share);
        body->force = force_from(force, body->mass.centre);
        body->inertia = inertia_of(body->mass);

        const double tension = linkage->limbs[body->segment].tension;
        if (parent)
            stiffen(parent, body->arm, tension, dt);
        if (body->is_leaf)
            stiffen(body, body->mass.centre, tension, dt);

        double efforts[6] = {0};
        const double armature = joint_spring(linkage, body->segment, dt, efforts);
        const double drag = parent && share > 0 ? twist_drag(parent, body, dt) : 0;
        for (uint32_t k = 0; k < body->freedom_count; k++) {
            pal_freedom *freedom = &linkage->freedoms[body->first_freedom + k];
            freedom->effort = efforts[k] - (drag > 0 ? drag * freedom->speed / dt : 0);
            freedom->armature = armature + drag;
        }
    }
    for (uint32_t b = 0; linkage->burdens && b < linkage->body_count; b++)
        linkage->bodies[b].force = add6(linkage->bodies[b].force, linkage->burdens[b].force);
    add_loads(linkage, input->loads, input->load_count);
    if (input->efforts)
        add_efforts(linkage, input->efforts);
    linkage->row_count = 0;
}
