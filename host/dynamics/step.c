/* Stepping the world. dynamics/span.h describes the method. */
#include "dynamics/contact.h"
#include "dynamics/couple.h"
#include "dynamics/elements/forces.h"
#include "dynamics/elements/tangles.h"
#include "dynamics/hashed.h"
#include "dynamics/kernels.h"
#include "dynamics/motion.h"
#include "dynamics/pairs.h"
#include "dynamics/parting.h"
#include "dynamics/pins.h"
#include "dynamics/state.h"
#include "dynamics/summary.h"
#include "runtime/float_mode.h"
#include "runtime/timer.h"

/* A span's substep may turn out this much above the stable one at its end: the bound has slack. */
#define STIFFENING 1.08

static void keep_step_start(palpa_world *world)
{
    world->state_at_step_start = world->state_at_span_start = world->state;
    for (size_t i = 0; i < world->body_count; i++)
        world->bodies[i]->soft.at_step_start = world->bodies[i]->soft.now;
}

static void return_to_step_start(palpa_world *world)
{
    world->state = world->state_at_step_start;
    for (size_t i = 0; i < world->body_count; i++)
        world->bodies[i]->soft.now = world->bodies[i]->soft.at_step_start;
    world->summarised = false;
    pal_forget_pairs(world);
}

static void keep_span_start(palpa_world *world)
{
    world->state_at_span_start = world->state;
    for (size_t i = 0; i < world->body_count; i++)
        world->bodies[i]->soft.at_span_start = world->bodies[i]->soft.now;
}

static void return_to_span_start(palpa_world *world)
{
    world->state = world->state_at_span_start;
    for (size_t i = 0; i < world->body_count; i++)
        world->bodies[i]->soft.now = world->bodies[i]->soft.at_span_start;
    pal_forget_pairs(world);
}

static palpa_status compile(palpa_world *world)
{
    const pal_kernel *const contacts[] = {&pal_drop_anchors,     &pal_box_faces,
                                          &pal_choose_features,  &pal_write_pairs,
                                          &pal_flag_blocks,      &pal_write_blocks,
                                          &pal_measure_contacts, &pal_solve_contacts,
                                          &pal_summarise_blocks, NULL};
    PAL_TRY(pal_prepare_elements(world));
    if (world->soft_count > 0 && world->body_count > world->soft_count) {
        PAL_TRY(pal_prepare_kernels(world->context, contacts));
        PAL_TRY(pal_prepare_overlap(world->context));
    }
    for (size_t i = 0; i < world->body_count && world->soft_count > 0; i++)
        if (world->bodies[i]->rigid.field)
            PAL_TRY(pal_prepare_kernels(world->context,
                                        (const pal_kernel *[]){&pal_list_patches, NULL}));
    for (size_t i = 0; i < world->body_count && world->body_count > world->soft_count; i++)
        if (world->bodies[i]->soft.bins) {
            PAL_TRY(pal_prepare_kernels(world->context, pal_bin_kernels));
            PAL_TRY(pal_prepare_kernels(world->context, pal_hashed_kernels));
        }
    world->compiled = true;
    return PALPA_OK;
}

/* May edit the state, after the caller has kept a checkpoint. */
static palpa_status prepare(palpa_world *world)
{
    if (!world->compiled)
        PAL_TRY(compile(world));
    PAL_TRY(pal_watch_tangles(world));
    if (!world->parted) {
        PAL_TRY(pal_list_couples(world));
        pal_forget_pairs(world);
        PAL_TRY(pal_fork_state(world));
        PAL_TRY(pal_summarise(world));
        PAL_TRY(pal_part_bodies(world));
    }
    return PALPA_OK;
}

/* Points in the queue, which split the device's time among the stages. One substep in the
 * middle of the span shows how the substeps' time divides: marking each would slow them. */
enum {
    SPAN_BEGINS,
    SAMPLE_BEGINS,
    SAMPLE_MOVED,
    SAMPLE_ENDS,
    SPAN_ENDS,
    STAMPS
};

static palpa_status queue_span(palpa_world *world, const pal_span *span, pal_stamp stamps[STAMPS])
{
    palpa_context *context = world->context;
    PAL_TRY(pal_queue_constants(world, span->substep));
    PAL_TRY(pal_queue_frames(world, span));
    pal_set_stamp(context, &stamps[SPAN_BEGINS]);
    for (uint32_t i = 0; i < span->count; i++) {
        const bool sampled = i == span->count / 2 && world->pairs.block_count > 0;
        if (sampled)
            pal_set_stamp(context, &stamps[SAMPLE_BEGINS]);
        PAL_TRY(pal_queue_substep(world, i == 0));
        if (sampled)
            pal_set_stamp(context, &stamps[SAMPLE_MOVED]);
        PAL_TRY(pal_queue_contact(world, span, i));
        if (sampled)
            pal_set_stamp(context, &stamps[SAMPLE_ENDS]);
    }
    pal_set_stamp(context, &stamps[SPAN_ENDS]);
    PAL_TRY(pal_queue_contact_sums(world));
    PAL_TRY(pal_queue_summary(world));
    return palpa_finish(context);
}

static palpa_status run_span(palpa_world *world, const pal_span *span)
{
    pal_stamp stamps[STAMPS] = {{0}};
    const double began = pal_now_ms();
    const palpa_status status = queue_span(world, span, stamps);
    double ms = pal_now_ms() - began, at[STAMPS];
    for (size_t i = 0; i < STAMPS; i++)
        at[i] = pal_take_stamp(&stamps[i]);
    PAL_TRY(status);
    pal_take_summary(world);

    if (at[SPAN_ENDS] > at[SPAN_BEGINS])
        ms = fmin(ms, at[SPAN_ENDS] - at[SPAN_BEGINS]);
    const double sample = at[SAMPLE_ENDS] - at[SAMPLE_BEGINS];
    const double contact_share = sample > 0 ? (at[SAMPLE_ENDS] - at[SAMPLE_MOVED]) / sample : 0;
    world->stats.integrate_ms += ms * (1 - contact_share);
    world->stats.contact_ms += ms * contact_share;
    world->stats.substeps += span->count;
    return PALPA_OK;
}

static bool was_stable(const palpa_world *world, const pal_span *span, pal_caution *caution)
{
    for (size_t i = 0; i < world->body_count; i++) {
        const palpa_body *body = world->bodies[i];
        const pal_soft_status *now = &body->soft.now;
        if (!pal_is_soft(body) ||
            (!now->out_of_range && span->substep <= STIFFENING * now->stable_substep))
            continue;
        caution->substep =
            fmax(now->out_of_range ? 0 : 0.95 * now->stable_substep, span->substep / 2);
        pal_set_message(&caution->cause,
                        "%s is deformed so far that it is not stable; it may be too soft for the "
                        "forces on it",
                        body->name);
        return false;
    }
    return true;
}

/* Also charges the span's rigid motion to each margin. */
static bool margins_held(palpa_world *world, const pal_span *span, pal_caution *caution)
{
    const double length = pal_span_length(span);
    bool held = true;
    for (size_t i = 0; i < world->pairs.couple_count; i++) {
        pal_couple *couple = &world->pairs.couples[i];
        const pal_soft *soft = &couple->soft->soft;
        /* A turning body's speed near the soft one changes as it goes: this is the most. */
        const double reach =
            soft->now.strayed + dvec_length(couple->rigid->rigid.velocity) * length;
        couple->rigid_travel +=
            length * pal_rigid_speed(
                         couple, pal_pose_during(couple->rigid, pal_share_after(span, 0)), reach);
        if (soft->now.strayed + couple->rigid_travel <= couple->margin)
            continue;
        held = false;
        caution->speed =
            fmax(caution->speed, 1.5 * (soft->now.strayed - soft->at_span_start.strayed) / length);
        pal_set_message(&caution->cause, "%s speeds up too sharply near %s", couple->soft->name,
                        couple->rigid->name);
    }
    return held;
}

static bool contact_held(const palpa_world *world, const pal_span *span, pal_caution *caution)
{
    const pal_couple *culprit = NULL;
    const uint32_t trouble = pal_contact_trouble(world, &culprit);
    if (!trouble)
        return true;
    caution->substep = trouble & TROUBLE_CUT_SHORT ? 0 : span->substep / 2;
    pal_set_message(&caution->cause,
                    trouble & TROUBLE_CUT_SHORT
                        ? "%s and %s have more contacts than this device's driver can loop over"
                    : trouble & TROUBLE_PINNED
                        ? "%s meets %s at its pins, where it cannot give way"
                        : "%s leaves %s no room: it is caught against a pin or another rigid body",
                    culprit->rigid->name, culprit->soft->name);
    return false;
}

static palpa_status accept_span(palpa_world *world, const pal_span *span, pal_caution *caution)
{
    pal_add_impulses(world, span);
    for (size_t i = 0; i < world->body_count; i++)
        world->bodies[i]->soft.now.last_substep = span->substep;
    caution->substep *= 1.25;
    caution->length *= 2;
    caution->speed /= 2;
    return pal_follow_bodies(world);
}

static palpa_status repeat_span(palpa_world *world, const pal_span *span, pal_caution *caution)
{
    world->stats.repeated_substeps += span->count;
    return_to_span_start(world);
    caution->length = pal_span_length(span) / 2;
    /* A single substep that fails can only be shortened. */
    if (span->count == 1)
        caution->substep = fmin(caution->substep, span->substep / 2);
    if (caution->substep >= world->def.min_substep)
        return PALPA_OK;
    return PAL_FAIL(pal_error(world->context), PALPA_STEP_FAILED,
                    "at %.6g s, %s (no substep down to min_substep, %g s, will do)",
                    world->stats.time + span->start, caution->cause.message,
                    world->def.min_substep);
}

static palpa_status take_spans(palpa_world *world, double dt)
{
    pal_caution caution = {.substep = INFINITY, .length = INFINITY};
    const palpa_progress progress = world->def.progress;
    for (pal_span span = {.dt = dt};;) {
        PAL_TRY(pal_plan_span(world, &caution, &span));
        keep_span_start(world);
        PAL_TRY(run_span(world, &span));
        if (was_stable(world, &span, &caution) && contact_held(world, &span, &caution) &&
            margins_held(world, &span, &caution)) {
            PAL_TRY(accept_span(world, &span, &caution));
            if (span.is_last)
                return PALPA_OK;
            span.start += pal_span_length(&span);
        } else {
            PAL_TRY(repeat_span(world, &span, &caution));
        }
        if (progress.report && !progress.report(progress.user, span.start / dt))
            return PAL_FAIL(pal_error(world->context), PALPA_CANCELLED, "the step was cancelled");
    }
}

static void set_bodies_off(palpa_world *world, double dt)
{
    for (size_t i = 0; i < world->body_count; i++) {
        palpa_body *body = world->bodies[i];
        pal_rigid *rigid = &body->rigid;
        body->impulse = body->angular_impulse = (dvec){0};
        if (body->type != PALPA_KINEMATIC)
            continue;
        rigid->velocity = dvec_scale(
            dvec_sub(dvec_at(rigid->target.position, 0), dvec_at(body->pose.position, 0)), 1 / dt);
        rigid->spin = dvec_scale(pal_turn_between(body->pose, rigid->target), 1 / dt);
    }
}

static void end_step(palpa_world *world, double dt)
{
    for (size_t i = 0; i < world->body_count; i++) {
        palpa_body *body = world->bodies[i];
        dvec_put(body->wrench.force, 0, dvec_scale(body->impulse, 1 / dt));
        dvec_put(body->wrench.torque, 0, dvec_scale(body->angular_impulse, 1 / dt));
        if (body->type != PALPA_KINEMATIC)
            continue;
        body->pose = body->rigid.target;
        body->rigid.last_velocity = body->rigid.velocity;
        body->rigid.last_spin = body->rigid.spin;
    }
    pal_land_pins(world);
    world->stats.time += dt;
    world->stats.steps++;
    world->stats.fallback_steps += world->pairs.fell_back;
}

static palpa_status step(palpa_world *world, double dt)
{
    set_bodies_off(world, dt);
    world->pairs.fell_back = false;
    if (world->soft_count > 0) {
        PAL_TRY(pal_launch_pins(world, dt));
        PAL_TRY(pal_summarise(world));
        PAL_TRY(take_spans(world, dt));
    }
    end_step(world, dt);
    return PALPA_OK;
}

/* Prepares, and steps if dt is above 0. Leaves the world as it was if either fails. */
static palpa_status advance(palpa_world *world, double dt)
{
    const fenv_t callers = pal_enter_default_mode();
    keep_step_start(world);
    palpa_status status = prepare(world);

    palpa_world_stats *stats = &world->stats;
    const double began = pal_now_ms();
    const double counted = stats->integrate_ms + stats->contact_ms + stats->search_ms;
    if (status == PALPA_OK && dt > 0) {
        status = step(world, dt);
        stats->other_ms += pal_now_ms() - began -
                           (stats->integrate_ms + stats->contact_ms + stats->search_ms - counted);
    }
    if (status == PALPA_OK) {
        world->parted = true;
    } else {
        const palpa_error cause = *pal_error(world->context);
        palpa_finish(world->context);
        *pal_error(world->context) = cause;
        return_to_step_start(world);
    }
    world->state_at_step_start = world->state_at_span_start = world->state;
    return pal_leave_default_mode(&callers, status);
}

palpa_status palpa_prepare_world(palpa_world *world)
{
    return world ? advance(world, 0) : PALPA_INVALID_ARGUMENT;
}

palpa_status palpa_step_world(palpa_world *world, double dt)
{
    if (!world)
        return PALPA_INVALID_ARGUMENT;
    if (!(dt >= 1e-9 && dt <= 1e6))
        return PAL_REFUSE(world->context, "the step is %g s, but must be from 1e-9 to 1e6", dt);
    return advance(world, dt);
}
