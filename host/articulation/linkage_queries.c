/* The accelerations, metrics and active joints of a linkage's present state. */
#include <string.h>

#include "articulation/linkage_conquest.h"
#include "runtime/float_mode.h"

static const palpa_linkage_input nothing;

static bool has_frozen_joints(const palpa_linkage *linkage)
{
    return linkage->nodes[0].active_count -
               (linkage->limbs[0].freedom_count % 6 && linkage->limbs[0].is_active) + 1 <
           linkage->count;
}

static palpa_status check_query(palpa_linkage *linkage, const palpa_linkage_input *input,
                                const void *answer, palpa_error *error)
{
    if (!linkage || !answer)
        return PAL_REFUSE_LINKAGE(error, "%s is NULL", linkage ? "the place for the answer" : "it");
    if (input->contact_count)
        return PAL_REFUSE_LINKAGE(error, "only a step takes contacts; give their forces as loads");
    PAL_TRY(pal_check_linkage_forces(linkage, input, error));
    return pal_reserve_rows(linkage, 0, error);
}

static void conquer_with(palpa_linkage *linkage, const palpa_linkage_input *input)
{
    for (size_t i = 0; i < input->load_count; i++)
        pal_load_link(linkage, &input->loads[i]);
    pal_conquer(linkage, 0, input->efforts);
}

static void find_exact(palpa_linkage *linkage, const palpa_linkage_input *input, double *qdd)
{
    conquer_with(linkage, input);
    uint32_t count = 0;
    linkage->stack[count++] = 0;
    while (count) {
        const uint32_t n = linkage->stack[--count];
        const pal_assembly *node = &linkage->nodes[n];
        if (n && !pal_is_open(node))
            pal_split_frozen(linkage, n);
        for (uint32_t k = 0; k < linkage->limbs[n].freedom_count; k++)
            qdd[linkage->limbs[n].segment->first_v + k] =
                linkage->conquest->verdicts[n].accelerations[k];
        if (node->far < linkage->count)
            linkage->stack[count++] = node->far;
        if (node->near < linkage->count)
            linkage->stack[count++] = node->near;
    }
    pal_unload_links(linkage);
}

static void find_hybrid(palpa_linkage *linkage, const palpa_linkage_input *input, double *qdd)
{
    pal_place_hybrid(linkage);
    pal_load_hybrid(linkage, 0, input);
    pal_add_joint_rows(linkage, 0);
    pal_solve_rows(linkage, 0);
    memset(qdd, 0, linkage->robot->info.speed_count * sizeof *qdd);
    for (uint32_t b = 0; b < linkage->body_count; b++) {
        const pal_rigid_body *body = &linkage->bodies[b];
        const pal_segment *segment = linkage->limbs[body->segment].segment;
        for (uint32_t k = 0; segment->leader == body->segment && k < body->freedom_count; k++)
            qdd[segment->first_v + k] = linkage->freedoms[body->first_freedom + k].acceleration;
    }
}

/* Mimics close loops, which divide and conquer cannot; and it is coarse for regularised links. */
static void find_exact_thawed(palpa_linkage *linkage, const palpa_linkage_input *input, double *qdd)
{
    uint32_t *thawed = linkage->stack, count = 0;
    for (uint32_t s = 0; s < linkage->count; s++)
        if (!linkage->limbs[s].is_active) {
            thawed[count++] = s;
            pal_set_joint_active(linkage, s, true);
        }
    find_hybrid(linkage, input, qdd);
    while (count)
        pal_set_joint_active(linkage, thawed[--count], false);
}

static palpa_status find_accelerations(palpa_linkage *linkage, const palpa_linkage_input *input,
                                       bool is_exact, double *qdd, palpa_error *error)
{
    if (!is_exact) {
        find_hybrid(linkage, input, qdd);
    } else if (linkage->robot->has_mimics || linkage->is_regularised) {
        find_exact_thawed(linkage, input, qdd);
    } else {
        PAL_TRY(pal_reserve_conquest(linkage, has_frozen_joints(linkage), error));
        find_exact(linkage, input, qdd);
    }
    /* A floating base's velocity is in axes that turn. */
    if (linkage->limbs[0].freedom_count == 6) {
        const uint32_t first = linkage->limbs[0].segment->first_v;
        const double *v = linkage->v + first;
        vec3_put(qdd + first, sub3(vec3_at(qdd + first), cross3(vec3_at(v + 3), vec3_at(v))));
    }
    return PALPA_OK;
}

palpa_status palpa_find_linkage_accelerations(palpa_linkage *linkage,
                                              const palpa_linkage_input *input,
                                              palpa_linkage_joints joints, double *qdd,
                                              palpa_error *error)
{
    input = input ? input : &nothing;
    PAL_TRY(check_query(linkage, input, qdd, error));
    if ((unsigned)joints > PALPA_ALL_JOINTS)
        return PAL_REFUSE_LINKAGE(
            error, "joints is %d, but must be PALPA_ACTIVE_JOINTS or PALPA_ALL_JOINTS", joints);
    const fenv_t mode = pal_enter_default_mode();
    return pal_leave_default_mode(
        &mode, find_accelerations(linkage, input, joints == PALPA_ALL_JOINTS, qdd, error));
}

palpa_status palpa_measure_linkage(palpa_linkage *linkage, const palpa_linkage_input *input,
                                   palpa_linkage_metrics *metrics, palpa_error *error)
{
    input = input ? input : &nothing;
    PAL_TRY(check_query(linkage, input, metrics, error));
    PAL_TRY(pal_reserve_conquest(linkage, has_frozen_joints(linkage), error));
    const fenv_t mode = pal_enter_default_mode();
    conquer_with(linkage, input);
    *metrics = (palpa_linkage_metrics){.velocity = pal_sum_metric(linkage, 1, 0)};
    metrics->acceleration = pal_sum_metric(linkage, 0, 1);
    for (uint32_t b = 0; b < linkage->body_count; b++)
        if (linkage->bodies[b].freedom_count)
            metrics->active_acceleration +=
                linkage->conquest->verdicts[linkage->bodies[b].segment].own;
    pal_unload_links(linkage);
    return pal_leave_default_mode(&mode, PALPA_OK);
}

size_t palpa_read_active_joints(const palpa_linkage *linkage, bool *is_active)
{
    if (!linkage)
        return 0;
    if (is_active)
        memset(is_active, 0, linkage->robot->info.def.link_count * sizeof *is_active);
    size_t count = 0;
    for (uint32_t s = 0; s < linkage->count; s++) {
        const pal_limb *limb = &linkage->limbs[s];
        count += limb->is_active && limb->freedom_count % 6 && limb->segment->leader == s;
        if (is_active)
            is_active[limb->segment->link] = limb->is_active;
    }
    return count;
}

palpa_status palpa_set_active_joints(palpa_linkage *linkage, const bool *is_active,
                                     palpa_error *error)
{
    PAL_TRY(check_query(linkage, &nothing, linkage, error));
    PAL_TRY(pal_reserve_conquest(linkage, false, error));
    linkage->is_chosen_by_hand = is_active != NULL;
    linkage->countdown = 0;
    if (pal_is_adaptive(linkage))
        return PALPA_OK;
    uint32_t count = 0;
    for (uint32_t s = 0; s < linkage->count; s++) {
        pal_limb *limb = &linkage->limbs[s];
        limb->is_wanted =
            limb->segment->leader == s && (!is_active || is_active[limb->segment->link]);
        if (limb->is_wanted)
            linkage->conquest->chosen[count++] = s;
    }
    const fenv_t mode = pal_enter_default_mode();
    pal_place_hybrid(linkage);
    pal_switch_joints(linkage, linkage->conquest->chosen, count);
    return pal_leave_default_mode(&mode, PALPA_OK);
}

palpa_status palpa_choose_active_joints(palpa_linkage *linkage, double dt,
                                        const palpa_linkage_input *input, palpa_error *error)
{
    input = input ? input : &nothing;
    PAL_TRY(check_query(linkage, input, linkage, error));
    PAL_TRY(pal_check_linkage_dt(dt, error));
    if (!pal_is_adaptive(linkage))
        return PALPA_OK;
    PAL_TRY(pal_reserve_conquest(linkage, true, error));
    const fenv_t mode = pal_enter_default_mode();
    pal_choose_joints(linkage, dt, input, 0, false);
    linkage->countdown = linkage->def.choice_interval;
    linkage->load_mark = pal_mark_loads(input);
    return pal_leave_default_mode(&mode, PALPA_OK);
}
