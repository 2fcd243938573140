/* Stepping the world: what comes before and after an integrator. */
#include <stdlib.h>

#include "dynamics/adaptive/clearance.h"
#include "dynamics/adaptive/remesh.h"
#include "dynamics/adaptive/review.h"
#include "dynamics/contact/hashed.h"
#include "dynamics/contact/held.h"
#include "dynamics/contact/pairs.h"
#include "dynamics/contact/parting.h"
#include "dynamics/drive.h"
#include "dynamics/elements/forces.h"
#include "dynamics/elements/tangles.h"
#include "dynamics/explicit.h"
#include "dynamics/implicit/implicit.h"
#include "dynamics/jointed/coupling.h"
#include "dynamics/jointed/jointed.h"
#include "dynamics/jointed/keeping.h"
#include "dynamics/kernels.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/pins.h"
#include "dynamics/rigid_body.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"
#include "dynamics/state.h"
#include "dynamics/summary.h"
#include "dynamics/ties/bonds.h"
#include "dynamics/ties/ledger.h"
#include "dynamics/ties/overlaps.h"
#include "runtime/float_mode.h"
#include "runtime/timer.h"

static palpa_status compile(palpa_world *world)
{
    PAL_TRY(pal_prepare_elements(world));
    if (world->tracking) {
        PAL_TRY(pal_prepare_kernels(world->context, pal_contact_kernels));
        PAL_TRY(palpa_prepare_broad_phase(&world->pairs.broad));
    }
    for (size_t i = 0; i < world->body_count && world->tracking; i++)
        if (world->bodies[i]->soft.bins) {
            PAL_TRY(pal_prepare_kernels(world->context, pal_bin_kernels));
            PAL_TRY(pal_prepare_kernels(world->context, pal_hashed_kernels));
        }
    for (size_t i = 0; i < world->body_count; i++)
        PAL_TRY(pal_prepare_clearance(world->bodies[i]));
    world->compiled = true;
    FOR_EACH_SCENE (scene, world) /* a preload that has failed is tried again */
        world->compiled &= scene->status == PALPA_OK;
    return PALPA_OK;
}

static bool is_any(const pal_scene *scene)
{
    (void)scene;
    return true;
}

static bool has_failed(const pal_scene *scene)
{
    return scene->status != PALPA_OK;
}

/* May edit the state, after the caller has kept a checkpoint. */
static palpa_status prepare(palpa_world *world, double dt)
{
    if (!world->compiled)
        PAL_TRY(compile(world));
    PAL_TRY(pal_watch_tangles(world));
    PAL_TRY(pal_renew_overlaps(world, dt));
    bool parted = true;
    FOR_EACH_SCENE (scene, world) {
        if (scene->parted)
            continue;
        PAL_TRY(pal_blame_scene(world, scene, pal_check_sizes(scene)));
        pal_forget_contacts(world, scene);
        pal_drop_touches(scene);
        parted = false;
    }
    if (!parted)
        PAL_TRY(pal_part_bodies(world, dt));
    PAL_TRY(pal_recall_shells(world));
    /* Only now, since parting goes back to the checkpoint whenever any scene has an overlap. */
    for (size_t i = 0; i < world->body_count; i++)
        if (!pal_scene_of(world->bodies[i])->parted)
            pal_note_edits(world, (pal_bodies){world->bodies + i, 1});
    return pal_end_overlaps(world);
}

static void begin_step(pal_scene *scene, double dt)
{
    scene->span = (pal_span){0};
    scene->until = dt;
    FOR_EACH_BODY (body, scene) {
        pal_rigid *rigid = &body->rigid;
        scene->is_stepping |= pal_is_movable(body) || body->type == PALPA_ANIMATED;
        body->soft.now.impulse = body->soft.now.angular_impulse = (dvec){0};
        body->soft.now.entries = 0;
        if (body->type != PALPA_KINEMATIC)
            continue;
        rigid->velocity = dvec_scale(
            dvec_sub(dvec_at(rigid->target.position, 0), dvec_at(body->pose.position, 0)), 1 / dt);
        rigid->spin = dvec_scale(pal_turn_between(body->pose, rigid->target), 1 / dt);
    }
}

static void end_step(pal_scene *scene, double dt)
{
    FOR_EACH_BODY (body, scene) {
        dvec_put(body->wrench.force, 0, dvec_scale(body->soft.now.impulse, 1 / dt));
        dvec_put(body->wrench.torque, 0, dvec_scale(body->soft.now.angular_impulse, 1 / dt));
        if (body->type == PALPA_RIGID)
            body->pose = body->soft.now.pose;
        if (body->rigid.drive && !body->rigid.jointed)
            pal_advance_goal(body, dt);
        if (body->type != PALPA_KINEMATIC)
            continue;
        body->pose = body->soft.now.pose = body->rigid.target;
        body->rigid.last_velocity = body->rigid.velocity;
        body->rigid.last_spin = body->rigid.spin;
    }
    FOR_EACH_JOINTED (jointed, scene)
        pal_land_orders(pal_orders_of(jointed));
    pal_land_layered(scene);
    pal_age_overlaps(scene, dt);
    pal_close_ledger(scene, dt);
    pal_land_pins(scene);
    scene->age = fmin(scene->age + dt, 1);
    scene->time += scene->first && scene->first->world->implicit.settles ? 0 : dt;
}

/* Scenes that have no proxy and no shell take their whole step in the first. */
static palpa_status take_interval(palpa_world *world, pal_interval interval)
{
    PAL_TRY(pal_lead_proxies(world, interval));
    PAL_TRY(pal_lead_shells(world, interval));
    PAL_TRY(pal_step_explicitly(world, interval.step));
    PAL_TRY(pal_step_implicitly(world, interval.step));
    PAL_TRY(pal_heed_proxies(world, interval));
    PAL_TRY(pal_heed_shells(world, interval));
    const palpa_progress progress = world->def.progress;
    if (interval.end < interval.step && progress.report &&
        !progress.report(progress.user, interval.end / interval.step))
        return PAL_FAIL(pal_error(world->context), PALPA_CANCELLED, "the step was cancelled");
    return PALPA_OK;
}

static palpa_status step(palpa_world *world, double dt)
{
    palpa_world_stats *stats = &world->stats;
    const double began = pal_now_ms();
    const double counted = stats->integrate_ms + stats->contact_ms + stats->search_ms;
    world->pairs.fell_back = false;
    stats->contact_residual = stats->solver_residual = 0;
    PAL_TRY(pal_review_meshes(world, dt));
    PAL_TRY(pal_upload_bonds(world));
    PAL_TRY(pal_launch_pins(world, dt));
    PAL_TRY(pal_summarise(world));
    PAL_TRY(pal_choose_integrators(world, true));
    PAL_TRY(pal_lead_adaptive(world, dt));
    const uint64_t count = (uint64_t)pal_interval_count(world, dt);
    for (uint64_t i = 0; i < count; i++)
        PAL_TRY(take_interval(world, (pal_interval){dt * ((double)i / (double)count),
                                                    dt * ((double)(i + 1) / (double)count), dt}));
    stats->other_ms += pal_now_ms() - began -
                       (stats->integrate_ms + stats->contact_ms + stats->search_ms - counted);
    return PALPA_OK;
}

/* Takes these scenes back to the step's start, but for their contacts, which they forget. */
static void undo(palpa_world *world, pal_scene_test goes_back)
{
    const palpa_error cause = *pal_error(world->context);
    palpa_finish(world->context);
    FOR_EACH_SCENE (scene, world) {
        if (!goes_back(scene))
            continue;
        pal_undo_insets(scene);
        pal_restore_overlaps(scene);
        pal_restore_jointed(scene);
        pal_restore_layered(scene);
        pal_forget_contacts(world, scene);
        scene->caution = scene->caution_at_start;
        scene->substep = scene->substep_at_start;
    }
    pal_copy_states(world, PAL_NOW, PAL_AT_STEP_START, goes_back);
    world->summarised = false;
    *pal_error(world->context) = cause;
}

/* `status` is that of the work that all scenes share. */
static palpa_status conclude(palpa_world *world, double dt, palpa_status status)
{
    const pal_scene *first_failed = NULL;
    size_t failures = 0;
    FOR_EACH_SCENE (scene, world) {
        if (status != PALPA_OK) {
            scene->status = status;
            scene->failure = *pal_error(world->context);
        }
        if (has_failed(scene) && failures++ == 0)
            first_failed = scene;
        if (!has_failed(scene) && !scene->parted)
            scene->age = 0;
        if (!has_failed(scene) && dt > 0)
            end_step(scene, dt);
        scene->parted |= !has_failed(scene);
        scene->is_stepping = scene->is_wary = false;
    }
    if (failures < world->scene_count && dt > 0 && !world->implicit.settles) {
        world->stats.time += dt;
        world->stats.steps++;
        world->stats.fallback_steps += world->pairs.fell_back;
    }
    pal_conclude_meshes(world, has_failed);
    if (!first_failed)
        return PALPA_OK;
    undo(world, has_failed);
    if (status != PALPA_OK || world->scene_count == 1)
        return PAL_FAIL(pal_error(world->context), first_failed->status, "%s",
                        first_failed->failure.message);
    return PAL_FAIL(pal_error(world->context), first_failed->status,
                    "%zu of %zu scenes failed; in scene %zu, %s", failures, world->scene_count,
                    (size_t)(first_failed - world->scenes), first_failed->failure.message);
}

/* Layers may have gone ahead by the time that it fails. */
static palpa_status keep_checkpoint(palpa_world *world, double dt)
{
    palpa_status status = pal_choose_shells(world, dt);
    if (status == PALPA_OK)
        status = pal_lay_out(world);
    if (status == PALPA_OK)
        status = pal_copy_states(world, PAL_AT_STEP_START, PAL_NOW, is_any);
    FOR_EACH_SCENE (scene, world)
        if (status != PALPA_OK)
            pal_restore_layered(scene);
    return status;
}

/* If one scene of a batch may have to take the step again, all may, and the others must then start
 * with the contacts that they have now. Otherwise leaves *held NULL. */
static palpa_status keep_contacts(palpa_world *world, pal_held_list **held)
{
    bool any = false;
    FOR_EACH_SCENE (scene, world)
        any |= pal_sleeps_at_risk(scene);
    if (!any || world->scene_count == 1)
        return PALPA_OK;
    pal_choice all;
    palpa_status status = pal_choose_scenes(world, NULL, false, &all);
    *held = calloc(world->scene_count, sizeof **held);
    if (status == PALPA_OK)
        status =
            *held ? pal_read_held(world, all, *held) : PAL_NO_MEMORY(pal_error(world->context));
    free(all.scenes);
    return status;
}

/* Takes all scenes back if anything has reached a sleeping shell, and returns whether it did. */
static bool undo_surprises(palpa_world *world, pal_held_list *held)
{
    bool any = false;
    FOR_EACH_SCENE (scene, world)
        if (!has_failed(scene) && pal_was_surprised(scene))
            any = scene->is_wary = true;
    if (!any)
        return false;
    pal_conclude_meshes(world, is_any);
    undo(world, is_any);
    for (size_t i = 0; i < world->scene_count; i++) {
        world->scenes[i].parted = world->scenes[i].parted_at_start;
        if (held) {
            pal_put_held(world, world->scenes + i, held[i]);
            held[i] = (pal_held_list){0};
        }
    }
    return true;
}

/* Prepares, and steps if dt is above 0. Leaves a scene as it was if either fails for it. */
static palpa_status advance(palpa_world *world, double dt)
{
    FOR_EACH_SCENE (scene, world) {
        PAL_TRY(pal_keep_overlaps(world, scene));
        PAL_TRY(pal_keep_jointed(scene));
        PAL_TRY(pal_keep_layered(scene));
        scene->status = PALPA_OK;
        scene->caution_at_start = scene->caution;
        scene->substep_at_start = scene->substep;
        scene->parted_at_start = scene->parted;
        if (dt > 0)
            begin_step(scene, dt);
    }
    world->levelled = false;
    if (world->unit == 0)
        return conclude(world, dt, PALPA_OK);
    PAL_TRY(keep_checkpoint(world, dt));
    pal_held_list *held = NULL;
    palpa_status status = dt > 0 ? keep_contacts(world, &held) : PALPA_OK;
    if (status == PALPA_OK)
        status = prepare(world, dt);
    if (status == PALPA_OK && dt > 0)
        status = step(world, dt);
    else if (status == PALPA_OK)
        status = pal_choose_integrators(world, false);
    const bool again = status == PALPA_OK && dt > 0 && undo_surprises(world, held);
    for (size_t i = 0; held && i < world->scene_count; i++)
        free(held[i].items);
    free(held);
    return again ? advance(world, dt) : conclude(world, dt, status);
}

palpa_status palpa_prepare_world(palpa_world *world)
{
    if (!world)
        return PALPA_INVALID_ARGUMENT;
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, advance(world, 0));
}

palpa_status pal_check_step(const palpa_world *world, double dt)
{
    if (!(dt >= 1e-9 && dt <= 1e6))
        return PAL_REFUSE(world->context, "the step is %g s, but must be from 1e-9 to 1e6", dt);
    return PALPA_OK;
}

palpa_status palpa_step_world(palpa_world *world, double dt)
{
    if (!world)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_check_step(world, dt));
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, advance(world, dt));
}

/* As a step of 1 s for pins and kinematic bodies, in which no time passes. */
palpa_status palpa_settle_world(palpa_world *world)
{
    if (!world)
        return PALPA_INVALID_ARGUMENT;
    FOR_EACH_SCENE (scene, world)
        if (scene->jointed)
            return PAL_REFUSE_JOINTED(scene->jointed, "%s",
                                      "a world that has a jointed body cannot be settled; step it "
                                      "until it is still, or settle it before adding the body");
    for (size_t i = 0; i < world->body_count; i++)
        if (world->bodies[i]->layered)
            return PAL_REFUSE_BODY(world->bodies[i], "%s",
                                   "a world that has a layered body cannot be settled; step it "
                                   "until it is still, or settle it before adding the body");
    const fenv_t callers = pal_enter_default_mode();
    world->implicit.settles = true;
    const palpa_status status = advance(world, 1);
    world->implicit.settles = false;
    return pal_leave_default_mode(&callers, status);
}
