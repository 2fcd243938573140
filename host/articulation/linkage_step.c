/* One step of a linkage. */
#include <string.h>

#include "articulation/linkage_joint.h"
#include "runtime/float_mode.h"

/* m/s or rad/s by which a constraint may be missed. */
#define SPEED_TOLERANCE 1e-6
/* m/s by which a contact is unmet when frozen joints jam. */
#define JAM_SPEED 1e-4
#define MOST_CONTACTS 100000000

static palpa_status check_link(const palpa_linkage *linkage, uint32_t link, const char *what,
                               size_t i, palpa_error *error)
{
    if (link >= linkage->robot->info.def.link_count)
        return PAL_REFUSE_LINKAGE(error,
                                  "%s %zu is on link %u, but there are %zu links, numbered from 0",
                                  what, i, link, linkage->robot->info.def.link_count);
    return PALPA_OK;
}

palpa_status pal_check_linkage_dt(double dt, palpa_error *error)
{
    if (!(dt >= 1e-12 && dt <= 1e6))
        return PAL_REFUSE_LINKAGE(error, "dt is %g, but must be from 1e-12 to 1e6 s", dt);
    return PALPA_OK;
}

palpa_status pal_check_linkage_forces(const palpa_linkage *linkage,
                                      const palpa_linkage_input *input, palpa_error *error)
{
    const palpa_link_load *loads = input->loads;
    const size_t count = input->load_count;
    for (size_t i = 0; input->efforts && i < linkage->robot->info.speed_count; i++)
        if (!pal_are_bounded(input->efforts + i, 1))
            return PAL_REFUSE_LINKAGE(error, "effort %zu is %g, but must be finite", i,
                                      input->efforts[i]);
    if (count && !loads)
        return PAL_REFUSE_LINKAGE(error, "load_count is %zu, but loads is NULL", count);
    for (size_t i = 0; i < count; i++) {
        PAL_TRY(check_link(linkage, loads[i].link, "load", i, error));
        if (!pal_are_bounded(loads[i].point, 3) || !pal_are_bounded(loads[i].force, 3) ||
            !pal_are_bounded(loads[i].torque, 3))
            return PAL_REFUSE_LINKAGE(error,
                                      "the point, force and torque of load %zu must be finite", i);
    }
    return PALPA_OK;
}

static palpa_status check_contact(const palpa_linkage *linkage, const palpa_link_contact *c,
                                  size_t i, palpa_error *error)
{
    PAL_TRY(check_link(linkage, c->links[0], "contact", i, error));
    if (c->links[1] != PALPA_NO_LINK)
        PAL_TRY(check_link(linkage, c->links[1], "contact", i, error));
    if (!pal_are_bounded(c->point, 3) || !pal_are_bounded(c->normal, 3) ||
        !pal_are_bounded(c->velocity, 3) || !pal_are_bounded(c->force, 3) ||
        !pal_are_bounded((const double[]){c->gap, c->compliance, c->friction}, 3))
        return PAL_REFUSE_LINKAGE(error, "every number of contact %zu must be finite", i);
    if (!(dvec_largest(dvec_at(c->normal, 0)) > 1e-100))
        return PAL_REFUSE_LINKAGE(error, "the normal of contact %zu is 0; a tie needs one too", i);
    if (c->compliance < 0 || c->friction < 0)
        return PAL_REFUSE_LINKAGE(
            error, "contact %zu has compliance %g and friction %g, but neither may be negative", i,
            c->compliance, c->friction);
    return PALPA_OK;
}

static palpa_status check_step(const palpa_linkage *linkage, double dt,
                               const palpa_linkage_input *input, palpa_error *error)
{
    PAL_TRY(pal_check_linkage_dt(dt, error));
    PAL_TRY(pal_check_linkage_forces(linkage, input, error));
    if (input->contact_count > (input->contacts ? MOST_CONTACTS : 0))
        return PAL_REFUSE_LINKAGE(error, "contact_count is %zu, but %s", input->contact_count,
                                  input->contacts ? "at most 1e8 are allowed" : "contacts is NULL");
    for (size_t i = 0; i < input->contact_count; i++)
        PAL_TRY(check_contact(linkage, &input->contacts[i], i, error));
    return PALPA_OK;
}

static void remember_joints(palpa_linkage *linkage)
{
    linkage->undo_count = linkage->body_count;
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const pal_rigid_body *body = &linkage->bodies[b];
        const pal_limb *limb = &linkage->limbs[body->segment];
        pal_undo *undo = &linkage->undo[b];
        undo->segment = body->freedom_count ? body->segment : PAL_NONE;
        for (uint32_t k = 0; k < body->freedom_count; k++)
            undo->speeds[k] = linkage->v[limb->segment->first_v + k];
    }
}

static void stop_joints(palpa_linkage *linkage)
{
    for (uint32_t b = 0; b < linkage->body_count; b++)
        for (uint32_t k = 0; k < linkage->bodies[b].freedom_count; k++)
            linkage->v[linkage->limbs[linkage->bodies[b].segment].segment->first_v + k] = 0;
    linkage->is_placed = false;
}

static void put_back_joints(palpa_linkage *linkage)
{
    stop_joints(linkage);
    for (uint32_t b = 0; b < linkage->body_count; b++)
        pal_set_joint_active(linkage, linkage->bodies[b].segment, false);
    for (const pal_undo *undo = linkage->undo; undo < linkage->undo + linkage->undo_count; undo++)
        if (undo->segment != PAL_NONE) {
            const pal_limb *limb = &linkage->limbs[undo->segment];
            pal_set_joint_active(linkage, undo->segment, true);
            memcpy(linkage->v + limb->segment->first_v, undo->speeds,
                   limb->freedom_count * sizeof(double));
        }
}

static palpa_status find_accelerations(palpa_linkage *linkage, double dt,
                                       const palpa_linkage_input *input,
                                       palpa_linkage_report *report, palpa_error *error)
{
    pal_place_hybrid(linkage);
    for (int attempt = 0; !attempt || (attempt == 1 && pal_passes_a_limit(linkage, dt));
         attempt++) {
        linkage->has_all_limits = attempt;
        pal_load_hybrid(linkage, dt, input);
        pal_add_contact_rows(linkage, dt, input->contacts, input->contact_count);
        pal_add_joint_rows(linkage, dt);
        *report = pal_solve_rows(linkage, SPEED_TOLERANCE / dt);
    }
    report->residual *= dt;
    report->unmet = pal_unmet_distance(linkage, dt, input->contacts, input->contact_count);
    bool is_sound = true;
    for (const pal_freedom *f = linkage->freedoms; f < linkage->freedoms + linkage->freedom_count;
         f++)
        is_sound &= fabs(f->speed + dt * f->acceleration) * dt <= LARGEST_ANGLE;
    for (size_t r = 0; r < linkage->row_count; r++)
        is_sound &= pal_are_bounded(&linkage->rows[r].applied, 1);
    if (!is_sound)
        return PAL_FAIL(error, PALPA_STEP_FAILED,
                        "linkage: in a step of %g s a joint would move by more than %g; check the "
                        "units of its forces and masses, or take shorter steps",
                        dt, LARGEST_ANGLE);
    return PALPA_OK;
}

palpa_status pal_solve_linkage(palpa_linkage *linkage, double dt, const palpa_linkage_input *input,
                               palpa_error *error)
{
    PAL_TRY(pal_reserve_rows(linkage, input->contact_count, error));
    return find_accelerations(linkage, dt, input, &linkage->report, error);
}

/* What the next step starts from: the rows' forces, and the pull at each joint. */
void pal_keep_linkage_forces(palpa_linkage *linkage, const palpa_linkage_input *input)
{
    pal_rigid_body *bodies = linkage->bodies;
    for (uint32_t b = 0; linkage->burdens && b < linkage->body_count; b++)
        bodies[b].force =
            sub6(bodies[b].force, apply_sym6(linkage->burdens[b].inertia, bodies[b].acceleration));
    for (size_t r = 3 * input->contact_count; r < linkage->row_count; r++)
        *linkage->rows[r].memory = linkage->rows[r].applied;
    for (size_t c = 0; c < input->contact_count; c++) {
        const vec3 force = pal_contact_force(linkage, c);
        const uint32_t *on = linkage->rows[3 * c].on;
        vec3_put(input->contacts[c].force, force);
        for (int side = 0; side < 2 && on[side] != PAL_NONE; side++)
            bodies[on[side]].force.linear =
                along3(bodies[on[side]].force.linear, force, side ? -1 : 1);
    }
    for (uint32_t b = linkage->body_count; --b;) {
        const pal_rigid_body *body = &bodies[b];
        const vec3 pull =
            along3(body->force.linear, motion_at(body->acceleration, body->mass.centre).linear,
                   -body->mass.amount);
        bodies[body->parent].force.linear = add3(bodies[body->parent].force.linear, pull);
        linkage->limbs[body->segment].tension = lesser(norm3(pull), PAL_LARGEST_INPUT);
    }
}

void pal_speed_up_hybrid(palpa_linkage *linkage, double dt)
{
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const pal_rigid_body *body = &linkage->bodies[b];
        const pal_segment *segment = &linkage->robot->segments[body->segment];
        for (uint32_t k = 0; segment->leader == body->segment && k < body->freedom_count; k++)
            linkage->v[segment->first_v + k] +=
                dt * linkage->freedoms[body->first_freedom + k].acceleration;
    }
    linkage->is_placed = false;
}

/* Returns the turn that it adds to the rotation. */
static dquat spin_for(double *rotation, const double *spin, double dt)
{
    const dquat step = turn_for(vec3_at(spin), dt);
    const dquat next = dquat_unit(dquat_multiply(dquat_at(rotation), step));
    rotation[0] = next.w;
    dvec_put(rotation + 1, 0, next.v);
    return step;
}

static void move_joint(palpa_linkage *linkage, const pal_limb *limb, double dt)
{
    double *q = linkage->q + limb->segment->first_q, *v = linkage->v + limb->segment->first_v;
    if (limb->freedom_count == 6) {
        const dvec velocity = dvec_at(v, 0);
        vec3_put(q, along3(vec3_at(q), vec3_of(dquat_apply(dquat_at(q + 3), velocity)), dt));
        dvec_put(v, 0, dquat_apply(dquat_invert(spin_for(q + 3, v + 3, dt)), velocity));
    } else if (limb->freedom_count == 3) {
        spin_for(q, v, dt);
    } else if (limb->is_constrained && limb->segment->type != PALPA_CONTINUOUS_JOINT) {
        /* This only takes off what the solver left. */
        *q = greater(lesser(*q, limb->joint->lower),
                     lesser(*q + dt * *v, greater(*q, limb->joint->upper)));
    } else {
        *q += dt * *v;
    }
}

void pal_move_linkage(palpa_linkage *linkage, double dt)
{
    pal_speed_up_hybrid(linkage, dt);
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const pal_limb *limb = &linkage->limbs[linkage->bodies[b].segment];
        if (limb->is_active && limb->segment->leader == linkage->bodies[b].segment)
            move_joint(linkage, limb, dt);
    }
}

/* Whether frozen joints may be why the contacts cannot be met. */
static bool is_jammed(const palpa_linkage *linkage, double dt, const palpa_linkage_input *input,
                      const palpa_linkage_report *report)
{
    return input->contact_count && (report->unmet > JAM_SPEED * dt || !report->converged) &&
           palpa_read_active_joints(linkage, NULL) < linkage->free_joint_count;
}

/* Finds the accelerations, with other joints if a choice is due, and with more while they jam.
 * Contacts count in a choice with the forces that the present ones give them. */
static palpa_status choose_and_solve(palpa_linkage *linkage, double dt,
                                     const palpa_linkage_input *input, palpa_linkage_report *report,
                                     palpa_error *error)
{
    const bool is_at_rest = linkage->def.is_quasi_static;
    const uint32_t mark = pal_mark_loads(input);
    const bool is_due = !linkage->countdown || mark != linkage->load_mark;
    PAL_TRY(pal_reserve_conquest(linkage, true, error));
    if (!is_due || input->contact_count)
        PAL_TRY(find_accelerations(linkage, dt, input, report, error));
    if (!is_at_rest && (is_due || is_jammed(linkage, dt, input, report)))
        remember_joints(linkage);
    for (bool widens = !is_due; !widens || is_jammed(linkage, dt, input, report); widens = true) {
        pal_choose_joints(linkage, dt, input, input->contact_count, widens);
        PAL_TRY(find_accelerations(linkage, dt, input, report, error));
    }
    linkage->countdown = (is_due ? linkage->def.choice_interval : linkage->countdown) - 1;
    linkage->load_mark = mark;
    return PALPA_OK;
}

static palpa_status step(palpa_linkage *linkage, double dt, const palpa_linkage_input *input,
                         palpa_error *error)
{
    PAL_TRY(check_step(linkage, dt, input, error));
    PAL_TRY(pal_reserve_rows(linkage, input->contact_count, error));
    if (!linkage->is_built)
        pal_build_hybrid(linkage);
    linkage->undo_count = 0;
    if (linkage->def.is_quasi_static) {
        remember_joints(linkage);
        stop_joints(linkage);
    }
    palpa_linkage_report report = {0};
    const palpa_status status = pal_is_adaptive(linkage)
                                    ? choose_and_solve(linkage, dt, input, &report, error)
                                    : find_accelerations(linkage, dt, input, &report, error);
    if (status != PALPA_OK) {
        if (linkage->undo_count)
            put_back_joints(linkage);
        return status;
    }
    linkage->report = report;
    pal_keep_linkage_forces(linkage, input);
    pal_move_linkage(linkage, dt);
    return PALPA_OK;
}

palpa_status palpa_step_linkage(palpa_linkage *linkage, double dt, const palpa_linkage_input *input,
                                palpa_error *error)
{
    if (!linkage)
        return PAL_REFUSE_LINKAGE(error, "it is NULL");
    const palpa_linkage_input nothing = {0};
    if (pal_is_default_mode())
        return step(linkage, dt, input ? input : &nothing, error);
    const fenv_t mode = pal_enter_default_mode();
    return pal_leave_default_mode(&mode, step(linkage, dt, input ? input : &nothing, error));
}

palpa_linkage_report palpa_report_linkage_step(const palpa_linkage *linkage)
{
    return linkage ? linkage->report : (palpa_linkage_report){.converged = true};
}
