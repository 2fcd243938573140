/* The hybrid body's motion, and the articulated-body algorithm on it. */
#include "articulation/linkage_joint.h"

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
    for (uint32_t b = 0; linkage->burdens && b < linkage->body_count; b++)
        linkage->bodies[b].articulated =
            add_sym6(linkage->bodies[b].articulated, linkage->burdens[b].inertia);
    for (uint32_t f = 0; f < linkage->freedom_count; f++)
        linkage->freedoms[f].pivot = linkage->freedoms[f].armature;
}

/* Then one inverse replaces six eliminations. The springs of rows would cost it too many digits. */
static uint32_t is_base_free(const palpa_linkage *linkage)
{
    return linkage->bodies[0].freedom_count == 6 && !linkage->row_count &&
           linkage->freedoms[0].armature == 0;
}

static void solve_free_base(palpa_linkage *linkage)
{
    pal_rigid_body *base = linkage->bodies;
    vec6 push = base->push;
    for (int k = 0; k < 6; k++)
        push = along6(push, linkage->freedoms[k].axis, linkage->freedoms[k].push);
    base->response = apply_sym6(invert_sym6(base->articulated), push);
    for (int k = 0; k < 6; k++)
        linkage->freedoms[k].response = dot6(linkage->freedoms[k].axis, base->response);
}

/* A joint of several freedoms is so many joints with nothing between them. */
void pal_factor_hybrid(palpa_linkage *linkage)
{
    const uint32_t first = is_base_free(linkage);
    for (uint32_t b = linkage->body_count; b-- > first;) {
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
    const uint32_t first = is_base_free(linkage);
    for (uint32_t b = linkage->body_count; b-- > first;) {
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
    if (first)
        solve_free_base(linkage);
    for (uint32_t b = first; b < linkage->body_count; b++) {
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
