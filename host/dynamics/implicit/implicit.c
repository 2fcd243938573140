/* The launches of an implicit step. Scenes go round three phases together, and each takes part in
 * those that its attempt is waiting for. Each phase ends with a wait. */
#include "dynamics/implicit/implicit.h"

#include "collision/internal.h"
#include "dynamics/contact/contact.h"
#include "dynamics/contact/pairs.h"
#include "dynamics/elements/forces.h"
#include "dynamics/elements/matrix.h"
#include "dynamics/implicit/attempt.h"
#include "dynamics/implicit/kernels.h"
#include "dynamics/motion.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"
#include "dynamics/state.h"
#include "dynamics/summary.h"
#include "runtime/timer.h"

static pal_stage_of_attempt stage_of(const pal_scene *scene)
{
    return scene->is_stepping && scene->is_implicit
               ? pal_attempt_of(scene->first->world, scene)->stage
               : PAL_OVER;
}

static bool starts(const pal_scene *scene)
{
    return stage_of(scene) == PAL_TO_START;
}

static bool starts_moving(const pal_scene *scene)
{
    return starts(scene) && scene->span.substep > 0;
}

static bool moves(const pal_scene *scene)
{
    return starts(scene) || stage_of(scene) == PAL_TO_MOVE;
}

static bool solves(const pal_scene *scene)
{
    return stage_of(scene) == PAL_TO_SOLVE;
}

static bool needs_blocks(const pal_scene *scene)
{
    return solves(scene) && pal_attempt_of(scene->first->world, scene)->substep.is_fresh;
}

static bool ends(const pal_scene *scene)
{
    return stage_of(scene) == PAL_TO_ACCEPT || stage_of(scene) == PAL_TO_GIVE_UP;
}

static bool may_finish(const pal_scene *scene)
{
    return ends(scene) && scene->span.is_last;
}

static bool any_scene(const palpa_world *world, pal_scene_test test)
{
    FOR_EACH_SCENE (scene, world)
        if (test(scene))
            return true;
    return false;
}

/* Keeps the sums of a scene that takes no part. */
static void describe_action(palpa_world *world, const pal_scene *scene, bool takes_part)
{
    static const uint32_t actions[] = {[PAL_TO_START] = NEWTON_START,
                                       [PAL_TO_MOVE] = NEWTON_MOVE,
                                       [PAL_TO_ACCEPT] = NEWTON_ACCEPT,
                                       [PAL_TO_GIVE_UP] = NEWTON_REST};
    newton_state *newton = pal_newton_of(world, scene);
    const pal_substep *substep = &pal_attempt_of(world, scene)->substep;
    newton->action = takes_part ? actions[stage_of(scene)] : NEWTON_IDLE;
    newton->takes_forces = takes_part && substep->takes_forces && newton->action != NEWTON_REST;
    if (!takes_part)
        return;
    pal_describe_scheme(substep, newton);
    newton->advance = pal_narrow(substep->advance);
    newton->blend = (float)substep->blend;
    newton->time = (float)scene->span.substep;
    newton->duration = world->implicit.settles ? 1 : newton->time;
    pal_put_floats(newton->way, 1, dvec_scale(substep->way, 1 / world->unit));
    if (moves(scene))
        newton->travel = newton->miss = newton->missed = newton->is_struck = 0;
}

static palpa_status queue_newtons(palpa_world *world)
{
    return pal_queue_write(world->context, world->implicit.newtons, 0,
                           world->scene_count * sizeof(newton_state), world->implicit.own_newtons);
}

static palpa_status fetch_newtons(palpa_world *world)
{
    return pal_queue_read(world->context, world->implicit.newtons, 0,
                          world->scene_count * sizeof(newton_state), world->implicit.own_newtons);
}

/* A scene whose pairs are outdated counts as having strayed. */
static palpa_status queue_scenes(palpa_world *world)
{
    FOR_EACH_SCENE (scene, world) {
        scene_state *state = pal_clear_scene_state(world, scene);
        const pal_substep *substep = &pal_attempt_of(world, scene)->substep;
        const float whole = 1;
        if (!moves(scene))
            continue;
        state->count = !substep->is_measured;
        state->strayed = world->tracking && !scene->is_found;
        state->substep = (float)substep->length;
        memcpy(&state->share, &whole, sizeof whole);
    }
    return pal_queue_scene_states(world);
}

static palpa_status queue_forces_of_contacts(palpa_world *world)
{
    palpa_context *context = world->context;
    const pal_implicit *implicit = &world->implicit;
    const pal_linear *linear = &implicit->linear;
    PAL_TRY(PAL_LAUNCH(context, &pal_follow_contacts, linear->coupling_count,
                       PAL_BUFFER(implicit->newtons), PAL_BUFFER(linear->couplings),
                       PAL_BUFFER(implicit->grips), PAL_BUFFER(linear->solution),
                       PAL_BUFFER(world->pairs.contacts)));
    PAL_TRY(PAL_LAUNCH(context, &pal_search_lines, world->scene_count,
                       PAL_BUFFER(implicit->newtons), PAL_BUFFER(linear->solves),
                       PAL_BUFFER(implicit->grips)));
    return PAL_LAUNCH(context, &pal_update_contacts, linear->coupling_count,
                      PAL_BUFFER(implicit->newtons), PAL_BUFFER(linear->couplings),
                      PAL_BUFFER(implicit->grips), PAL_BUFFER(world->pairs.contacts));
}

/* Contacts take their forces first: a search would move them. */
static palpa_status queue_placing(palpa_world *world, pal_scene_test takes_part)
{
    palpa_context *context = world->context;
    const pal_implicit *implicit = &world->implicit;
    const pal_linear *linear = &implicit->linear;
    bool takes_forces = false;
    FOR_EACH_SCENE (scene, world) {
        describe_action(world, scene, takes_part(scene));
        takes_forces |= pal_newton_of(world, scene)->takes_forces != 0;
    }
    PAL_TRY(queue_newtons(world));
    if (takes_forces && linear->coupling_count > 0)
        PAL_TRY(queue_forces_of_contacts(world));
    PAL_TRY(PAL_LAUNCH(context, &pal_place_vertices, pal_slot_count(world),
                       PAL_BUFFER(world->shared.vertices.buffer), PAL_BUFFER(world->body_spans),
                       PAL_BUFFER(implicit->newtons), PAL_BUFFER(world->scene_states),
                       PAL_BUFFER(world->states[PAL_NOW]), PAL_BUFFER(world->states[PAL_OTHER]),
                       PAL_BUFFER(implicit->iterates), PAL_BUFFER(implicit->moves),
                       PAL_BUFFER(linear->solution), PAL_BUFFER(world->tracks),
                       PAL_UINT(world->tracking)));
    return PAL_LAUNCH(
        context, &pal_place_rigids, world->body_count > world->soft_count ? world->body_count : 0,
        PAL_BUFFER(world->facts), PAL_BUFFER(world->body_spans), PAL_BUFFER(implicit->newtons),
        PAL_BUFFER(world->scene_states), PAL_BUFFER(world->states[PAL_NOW]),
        PAL_BUFFER(implicit->iterates), PAL_BUFFER(linear->nodes), PAL_BUFFER(implicit->moves),
        PAL_BUFFER(linear->solution), PAL_BUFFER(world->tracks), PAL_BUFFER(world->drives));
}

static palpa_status queue_balance(palpa_world *world)
{
    const pal_shared_arrays *shared = &world->shared;
    const pal_implicit *implicit = &world->implicit;
    const pal_linear *linear = &implicit->linear;
    PAL_TRY(pal_queue_forces(world, pal_whole_world(world).clusters, world->states[PAL_OTHER]));
    return PAL_LAUNCH(
        world->context, &pal_balance_nodes, linear->tile_count * SLICE, PAL_BUFFER(linear->tiles),
        PAL_BUFFER(linear->parts), PAL_BUFFER(implicit->newtons), PAL_BUFFER(world->body_spans),
        PAL_BUFFER(shared->vertices.buffer), PAL_BUFFER(shared->springs.buffer),
        PAL_BUFFER(shared->share_rows.buffer), PAL_BUFFER(world->shares),
        PAL_BUFFER(world->states[PAL_NOW]), PAL_BUFFER(world->states[PAL_OTHER]),
        PAL_BUFFER(implicit->moves), PAL_BUFFER(linear->solution), PAL_BUFFER(implicit->iterates),
        PAL_BUFFER(linear->nodes), PAL_BUFFER(linear->sums));
}

/* Measures the scenes that are still in their balls, and notes what that finds. */
static palpa_status survey(palpa_world *world, bool adds_up)
{
    const pal_implicit *implicit = &world->implicit;
    const bool measures = world->tracking && world->pairs.found;
    if (measures)
        PAL_TRY(pal_queue_measure(world, pal_whole_world(world).pairs, 0, true));
    PAL_TRY(PAL_LAUNCH(world->context, &pal_survey_scenes, world->scene_count,
                       PAL_BUFFER(world->scene_states), PAL_BUFFER(implicit->linear.solves),
                       PAL_BUFFER(implicit->newtons), PAL_BUFFER(world->pairs.words),
                       PAL_BUFFER(world->pairs.contacts), PAL_BUFFER(world->pairs.lists),
                       PAL_BUFFER(world->states[PAL_NOW]), PAL_BUFFER(implicit->moves),
                       PAL_BUFFER(implicit->linear.nodes), PAL_BUFFER(implicit->linear.sums),
                       PAL_UINT(adds_up)));
    PAL_TRY(fetch_newtons(world));
    if (world->tracking)
        PAL_TRY(pal_fetch_scene_states(world));
    PAL_TRY(palpa_finish(world->context));
    FOR_EACH_SCENE (scene, world) {
        pal_substep *substep = &pal_attempt_of(world, scene)->substep;
        const scene_state *state = pal_state_of(world, scene);
        if (!moves(scene) || substep->is_measured)
            continue;
        substep->is_measured = measures && !state->strayed;
        substep->share = pal_float_of(state->share);
        substep->trouble = state->trouble;
        if (state->strayed)
            pal_outdate_pairs(world, scene);
    }
    return PALPA_OK;
}

/* The balls cover what is left of each scene's way. */
static palpa_status search(palpa_world *world)
{
    FOR_EACH_SCENE (scene, world) {
        const pal_substep *substep = &pal_attempt_of(world, scene)->substep;
        if (!moves(scene) || scene->is_found)
            continue;
        scene->way = dvec_scale(substep->way, 1 - substep->blended);
        scene->travel =
            substep->travel * world->unit + substep->blended * dvec_length(substep->way);
    }
    const palpa_status status = pal_find_pairs(world);
    FOR_EACH_SCENE (scene, world) {
        if (dvec_length(scene->way) > 0)
            scene->drifted = scene->way;
        scene->way = (dvec){0};
        scene->travel = 0;
    }
    PAL_TRY(status);
    /* What was found of contacts that had not been measured is void. */
    FOR_EACH_SCENE (scene, world)
        if (moves(scene) && !pal_attempt_of(world, scene)->substep.is_measured)
            pal_newton_of(world, scene)->is_struck = 0;
    PAL_TRY(queue_newtons(world));
    PAL_TRY(queue_scenes(world));
    return survey(world, false);
}

static palpa_status plan(palpa_world *world, double dt)
{
    FOR_EACH_SCENE (scene, world) {
        if (stage_of(scene) != PAL_TO_PLAN)
            continue;
        pal_bound_kinematics(scene, dt);
        pal_plan_substep(world, scene, dt);
        scene->drifted = dvec_add(scene->drifted, pal_attempt_of(world, scene)->substep.way);
        FOR_EACH_BODY (body, scene)
            if (scene->is_stepping && (!pal_is_posed(body) || pal_is_movable(body)))
                PAL_TRY(pal_follow_body(body));
    }
    return pal_queue_aims(world, dt, starts_moving);
}

/* Moves to the next iterates, and finds their forces and their contacts. */
static palpa_status evaluate(palpa_world *world)
{
    FOR_EACH_SCENE (scene, world) {
        pal_substep *substep = &pal_attempt_of(world, scene)->substep;
        substep->is_measured = false;
        if (moves(scene))
            substep->blended += (1 - substep->blended) * substep->blend;
    }
    PAL_TRY(pal_queue_constants(world, moves));
    PAL_TRY(queue_scenes(world));
    PAL_TRY(queue_placing(world, moves));
    PAL_TRY(queue_balance(world));
    PAL_TRY(survey(world, true));
    FOR_EACH_SCENE (scene, world) {
        pal_substep *substep = &pal_attempt_of(world, scene)->substep;
        if (moves(scene))
            substep->travel =
                fmax(substep->travel, pal_float_of(pal_newton_of(world, scene)->travel));
    }
    if (world->tracking && !world->pairs.found)
        PAL_TRY(search(world));
    FOR_EACH_SCENE (scene, world)
        if (moves(scene))
            pal_judge_iterate(world, scene);
    return PALPA_OK;
}

static palpa_status solve(palpa_world *world)
{
    palpa_context *context = world->context;
    pal_implicit *implicit = &world->implicit;
    const pal_linear *linear = &implicit->linear;
    FOR_EACH_SCENE (scene, world) {
        solve_state *state = pal_clear_solve(world, scene);
        if (solves(scene))
            pal_ask_solve(world, scene, state);
    }
    if (any_scene(world, needs_blocks) && world->soft_count > 0) {
        PAL_TRY(pal_queue_constants(world, needs_blocks));
        PAL_TRY(pal_queue_blocks(world, world->states[PAL_OTHER]));
    }
    PAL_TRY(pal_queue_weights(world, world->states[PAL_OTHER]));
    PAL_TRY(PAL_LAUNCH(context, &pal_pose_systems, linear->tile_count * SLICE,
                       PAL_BUFFER(linear->tiles), PAL_BUFFER(linear->solves),
                       PAL_BUFFER(implicit->iterates), PAL_BUFFER(linear->nodes)));
    if (linear->coupling_count > 0) {
        PAL_TRY(pal_reserve(context, &implicit->grips,
                            linear->couplings.size / sizeof(coupling) * sizeof(grip)));
        PAL_TRY(PAL_LAUNCH(context, &pal_grip_contacts, linear->coupling_count,
                           PAL_BUFFER(world->scene_states), PAL_UINT(world->scene_count),
                           PAL_BUFFER(linear->solves), PAL_BUFFER(implicit->newtons),
                           PAL_BUFFER(world->pairs.contacts), PAL_BUFFER(world->pairs.lists),
                           PAL_BUFFER(linear->nodes), PAL_BUFFER(implicit->moves),
                           PAL_BUFFER(linear->couplings), PAL_BUFFER(implicit->grips)));
        PAL_TRY(fetch_newtons(world));
    }
    PAL_TRY(pal_solve_linear(world));
    FOR_EACH_SCENE (scene, world)
        if (solves(scene))
            pal_judge_solve(world, scene);
    return PALPA_OK;
}

/* Accepts substeps, or gives them up. The present state has not changed until now. */
static palpa_status end_substeps(palpa_world *world)
{
    PAL_TRY(queue_placing(world, ends));
    if (world->tracking)
        PAL_TRY(pal_queue_impulses(world));
    PAL_TRY(pal_queue_summary(world, any_scene(world, may_finish)));
    PAL_TRY(palpa_finish(world->context));
    pal_take_summary(world);
    /* At rest, the wrench is that of the last substep alone. */
    FOR_EACH_SCENE (scene, world)
        for (palpa_body *body = scene->first; body && world->implicit.settles && ends(scene);
             body = body->next) {
            body->soft.now.impulse = body->soft.now.angular_impulse = (dvec){0};
            body->soft.now.entries = 0;
        }
    if (world->tracking)
        pal_add_impulses(world);
    FOR_EACH_SCENE (scene, world) {
        if (stage_of(scene) == PAL_TO_ACCEPT) {
            pal_take_substep(world, scene);
        } else if (stage_of(scene) == PAL_TO_GIVE_UP) {
            pal_shorten_substep(world, scene);
            pal_forget_contacts(world, scene);
        }
    }
    return PALPA_OK;
}

static bool is_running(const pal_scene *scene)
{
    return stage_of(scene) != PAL_OVER;
}

static palpa_status go_round(palpa_world *world, double dt)
{
    palpa_world_stats *stats = &world->stats;
    PAL_TRY(plan(world, dt));
    const double began = pal_now_ms(), searched = stats->search_ms;
    if (any_scene(world, moves))
        PAL_TRY(evaluate(world));
    if (any_scene(world, solves))
        PAL_TRY(solve(world));
    stats->integrate_ms += pal_now_ms() - began - (stats->search_ms - searched);
    if (!any_scene(world, ends))
        return PALPA_OK;
    PAL_TRY(end_substeps(world));
    double reached = dt;
    FOR_EACH_SCENE (scene, world)
        if (is_running(scene))
            reached = fmin(reached, fmin(scene->span.start, dt * (1 - 1e-12)));
    const palpa_progress progress = world->def.progress;
    if (reached < dt && progress.report && !progress.report(progress.user, reached / dt))
        return PAL_FAIL(pal_error(world->context), PALPA_CANCELLED, "the step was cancelled");
    return PALPA_OK;
}

palpa_status pal_step_implicitly(palpa_world *world, double dt)
{
    bool any = false;
    FOR_EACH_SCENE (scene, world) {
        if (!scene->is_stepping || !scene->is_implicit)
            continue;
        any = true;
        pal_begin_attempts(world, scene, dt);
    }
    if (!any)
        return PALPA_OK;
    /* A search needs the tracks of the other scenes too. */
    if (world->tracking && !world->pairs.found) {
        FOR_EACH_SCENE (scene, world)
            pal_clear_scene_state(world, scene);
        PAL_TRY(pal_queue_scene_states(world));
        PAL_TRY(pal_wait_after(world->context, pal_queue_rest(world, false)));
    }
    while (any_scene(world, is_running))
        PAL_TRY(go_round(world, dt));
    return PALPA_OK;
}
