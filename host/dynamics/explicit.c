#include "dynamics/explicit.h"

#include <string.h>

#include "dynamics/contact/balls.h"
#include "dynamics/contact/contact.h"
#include "dynamics/contact/pairs.h"
#include "dynamics/elements/forces.h"
#include "dynamics/motion.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"
#include "dynamics/span.h"
#include "dynamics/state.h"
#include "dynamics/summary.h"
#include "runtime/timer.h"

/* The solver's, as shares of a contact's distance. Nothing absorbs the errors of rigid bodies. */
#define SOFT_TOLERANCE 0x1p-7F
#define RIGID_TOLERANCE 0x1p-12F

enum {
    SHORTEST_RUN = 4 /* substeps that are queued, though the balls may not last */
};

static bool is_running(const pal_scene *scene)
{
    return scene->is_stepping && !scene->is_implicit;
}

static bool needs_span(const pal_scene *scene)
{
    return is_running(scene) && scene->span.count == 0;
}

static bool has_new_span(const pal_scene *scene)
{
    return is_running(scene) && scene->is_planned;
}

static bool must_go_back(const pal_scene *scene)
{
    return scene->goes_back;
}

static palpa_status begin_spans(palpa_world *world, double dt)
{
    FOR_EACH_SCENE (scene, world) {
        scene->is_planned = needs_span(scene);
        if (!scene->is_planned)
            continue;
        pal_bound_kinematics(scene, dt);
        pal_plan_span(scene);
        FOR_EACH_BODY (body, scene)
            if (scene->is_stepping && (!pal_is_posed(body) || pal_is_movable(body)))
                PAL_TRY(pal_follow_body(body));
    }
    PAL_TRY(pal_queue_aims(world, dt, has_new_span));
    return pal_copy_states(world, PAL_AT_SPAN_START, PAL_NOW, has_new_span);
}

/* How many substeps to queue: what the spans have left, unless the balls will not last. */
static uint32_t run_length(const palpa_world *world)
{
    double most = 0;
    FOR_EACH_SCENE (scene, world) {
        if (!is_running(scene))
            continue;
        const double lasts =
            fmax(1.5 * scene->horizon - scene->since, scene->since) / scene->span.substep;
        most = fmax(most, fmin(scene->span.count - scene->span.done,
                               world->tracking ? SHORTEST_RUN + lasts : INFINITY));
    }
    return (uint32_t)most;
}

static palpa_status queue_scenes(palpa_world *world, uint32_t length)
{
    FOR_EACH_SCENE (scene, world) {
        scene_state *state = pal_clear_scene_state(world, scene);
        const pal_span *span = &scene->span;
        state->substep = (float)span->substep;
        state->is_left_out = length ? !is_running(scene) : scene->is_found;
        if (!is_running(scene))
            continue;
        state->taken = state->count =
            span->count - span->done < length ? span->count - span->done : length;
        state->left = span->count - span->done;
        state->is_first = span->done == 0;
        state->clock = (float)scene->clock;
        state->pace = (float)(pal_pace_of(scene) / world->unit);
        state->tolerance = SOFT_TOLERANCE;
        double last_substep = 0;
        FOR_EACH_BODY (body, scene) {
            state->tolerance = body->type == PALPA_RIGID ? RIGID_TOLERANCE : state->tolerance;
            last_substep = fmax(last_substep, body->soft.now.last_substep);
        }
        state->first_kick = (float)((last_substep + span->substep) / 2);
        pal_put_floats(state->drift, 1, dvec_scale(scene->drift, span->substep / world->unit));
    }
    return pal_queue_scene_states(world);
}

/* Points in the queue, which split the device's time among the stages. One substep of the
 * run's first chunk shows how the substeps' time divides: marking each would slow them. */
enum {
    RUN_BEGINS,
    SAMPLE_BEGINS,
    SAMPLE_MOVED,
    SAMPLE_ENDS,
    RUN_ENDS,
    STAMPS
};

static palpa_status queue_substeps(palpa_world *world, pal_chunk chunk, pal_stamp stamps[STAMPS])
{
    palpa_context *context = world->context;
    const scene_state *states = pal_state_of(world, world->scenes + chunk.scenes.first);
    uint32_t length = 0;
    for (size_t k = 0; k < chunk.scenes.count; k++)
        length = states[k].count > length ? states[k].count : length;
    for (uint32_t i = 0; i < length; i++) {
        const bool sampled = i == length / 4 && chunk.pairs.count && !stamps[SAMPLE_BEGINS].event;
        if (sampled)
            pal_set_stamp(context, &stamps[SAMPLE_BEGINS]);
        PAL_TRY(pal_queue_substep(world, chunk, i));
        if (sampled)
            pal_set_stamp(context, &stamps[SAMPLE_MOVED]);
        if (world->tracking) {
            PAL_TRY(pal_queue_measure(world, chunk.pairs, i, false));
            PAL_TRY(pal_queue_solve(world, chunk.scenes, i, i % 2 ? PAL_NOW : PAL_OTHER));
        }
        if (sampled)
            pal_set_stamp(context, &stamps[SAMPLE_ENDS]);
    }
    return PALPA_OK;
}

static palpa_status queue_run(palpa_world *world, uint32_t length, pal_stamp stamps[STAMPS])
{
    palpa_context *context = world->context;
    PAL_TRY(queue_scenes(world, length));
    PAL_TRY(pal_queue_constants(world, is_running));
    /* The bound on stiffness costs a few substeps, and is read only at the end of a span. */
    bool ends_span = false;
    FOR_EACH_SCENE (scene, world)
        ends_span |= is_running(scene) && pal_may_end(world, scene);
    if (world->tracking)
        PAL_TRY(pal_queue_rest(world, false));
    pal_set_stamp(context, &stamps[RUN_BEGINS]);
    for (pal_chunk chunk = pal_next_chunk(world, (pal_chunk){0}, is_running); chunk.scenes.count;
         chunk = pal_next_chunk(world, chunk, is_running))
        PAL_TRY(queue_substeps(world, chunk, stamps));
    pal_set_stamp(context, &stamps[RUN_ENDS]);
    if (world->tracking) {
        PAL_TRY(pal_queue_rest(world, true));
        PAL_TRY(pal_queue_measure(world, pal_whole_world(world).pairs, NOTHING, false));
        PAL_TRY(pal_queue_impulses(world));
        PAL_TRY(pal_fetch_scene_states(world));
    } else if (length % 2) {
        PAL_TRY(pal_copy_states(world, PAL_NOW, PAL_OTHER, is_running));
    }
    if (ends_span)
        PAL_TRY(pal_queue_stiffness(world, true));
    PAL_TRY(pal_queue_summary(world, false));
    return palpa_finish(context);
}

static palpa_status run(palpa_world *world)
{
    if (world->tracking && !world->pairs.found) {
        PAL_TRY(queue_scenes(world, 0));
        PAL_TRY(pal_queue_rest(world, false));
        PAL_TRY(pal_find_pairs(world));
    }
    pal_stamp stamps[STAMPS] = {{0}};
    const double began = pal_now_ms();
    const palpa_status status = queue_run(world, run_length(world), stamps);
    double ms = pal_now_ms() - began, at[STAMPS];
    for (size_t i = 0; i < STAMPS; i++)
        at[i] = pal_take_stamp(&stamps[i]);
    PAL_TRY(status);
    pal_take_summary(world);
    pal_add_impulses(world);

    if (at[RUN_ENDS] > at[RUN_BEGINS])
        ms = fmin(ms, at[RUN_ENDS] - at[RUN_BEGINS]);
    const double sample = at[SAMPLE_ENDS] - at[SAMPLE_BEGINS];
    const double contact_share = sample > 0 ? (at[SAMPLE_ENDS] - at[SAMPLE_MOVED]) / sample : 0;
    world->stats.integrate_ms += ms * (1 - contact_share);
    world->stats.contact_ms += ms * contact_share;
    return PALPA_OK;
}

static void repeat_span(palpa_world *world, pal_scene *scene, const palpa_error *cause)
{
    world->stats.repeated_substeps += scene->span.done;
    scene->span.count = 0;
    scene->goes_back = true;
    pal_forget_contacts(world, scene);
    if (scene->caution.substep < world->def.min_substep)
        PAL_FAIL_SCENE(scene, "at %.6g s, %s (no substep down to min_substep, %g s, will do)",
                       scene->time + scene->span.start, cause->message, world->def.min_substep);
}

static void accept_span(pal_scene *scene)
{
    pal_span *span = &scene->span;
    FOR_EACH_BODY (body, scene)
        body->soft.now.last_substep = span->substep;
    pal_take_heart(scene);
    span->start += span->count * span->substep;
    span->count = 0;
    scene->is_stepping = !span->is_last;
}

/* Balls that lasted long may be narrower next time, and those that held no substep must be wider.
 */
static void wear_balls(palpa_world *world, pal_scene *scene, const scene_state *state)
{
    const double time = state->taken * scene->span.substep;
    scene->drifted = dvec_add(scene->drifted, dvec_scale(scene->drift, time));
    float surge = 0;
    memcpy(&surge, &state->surge, sizeof surge);
    scene->clock = (state->clock + surge + 2.0 * state->pace) * (1 + 0x1p-20);
    scene->since += time;
    if (!state->strayed)
        return;
    pal_outdate_pairs(world, scene);
    scene->widening = scene->since == 0 ? 2 * scene->widening : fmax(0.7 * scene->widening, 1);
}

static void take_outcome(palpa_world *world, pal_scene *scene, double dt)
{
    const scene_state *state = pal_state_of(world, scene);
    pal_span *span = &scene->span;
    palpa_error cause;
    float residual = 0;
    memcpy(&residual, &state->residual, sizeof residual);
    span->done += state->taken;
    world->stats.substeps += state->taken;
    wear_balls(world, scene, state);
    if (state->trouble || scene->widening > 1e6) {
        pal_describe_trouble(world, scene, state->trouble, &cause);
        pal_take_care(scene, state);
        scene->widening = 1;
        repeat_span(world, scene, &cause);
    } else if (span->done == span->count && !pal_was_stable(scene, &cause)) {
        repeat_span(world, scene, &cause);
    } else {
        world->stats.contact_residual = fmax(world->stats.contact_residual, residual * world->unit);
        if (span->done == span->count)
            accept_span(scene);
        else
            pal_bound_kinematics(scene, dt);
    }
}

palpa_status pal_step_explicitly(palpa_world *world, double dt)
{
    const palpa_progress progress = world->def.progress;
    for (double reached = 0; reached < dt;) {
        PAL_TRY(begin_spans(world, dt));
        if (run_length(world) == 0)
            break;
        PAL_TRY(run(world));
        reached = dt;
        FOR_EACH_SCENE (scene, world) {
            scene->goes_back = false;
            if (is_running(scene))
                take_outcome(world, scene, dt);
            if (is_running(scene))
                reached = fmin(reached, fmin(scene->span.start, dt * (1 - 1e-12)));
        }
        PAL_TRY(pal_copy_states(world, PAL_NOW, PAL_AT_SPAN_START, must_go_back));
        if (reached < dt && progress.report && !progress.report(progress.user, reached / dt))
            return PAL_FAIL(pal_error(world->context), PALPA_CANCELLED, "the step was cancelled");
    }
    return PALPA_OK;
}
