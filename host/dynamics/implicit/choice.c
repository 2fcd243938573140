/* Which integrator a scene takes, and what the implicit one needs before it can start. */
#include <stdlib.h>

#include "dynamics/contact/pairs.h"
#include "dynamics/implicit/attempt.h"
#include "dynamics/implicit/implicit.h"
#include "dynamics/implicit/kernels.h"
#include "dynamics/motion.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"
#include "dynamics/state.h"
#include "dynamics/summary.h"

/* An implicit substep costs about as much as so many explicit ones. A scene that has gone implicit
 * stays so down to half of that, lest it go back and forth. */
#define IMPLICIT_COST 150.0

/* The explicit solver's sweeps pass a weight through a body that is so much lighter, and no more.
 */
#define EXPLICIT_MASS_RATIO 50.0

palpa_status pal_check_integrator(palpa_context *context, const palpa_world_def *def)
{
    if ((unsigned)def->integrator > PALPA_IMPLICIT)
        return PAL_REFUSE(context,
                          "integrator is %d, but must be PALPA_AUTOMATIC, PALPA_EXPLICIT or "
                          "PALPA_IMPLICIT",
                          (int)def->integrator);
    if (!(def->max_substep >= def->min_substep && def->max_substep <= 1))
        return PAL_REFUSE(context, "max_substep is %g s, but must be from min_substep (%g) to 1",
                          def->max_substep, def->min_substep);
    if (!(def->tolerance >= 1e-5 && def->tolerance <= 0.25))
        return PAL_REFUSE(context, "tolerance is %g, but must be from 1e-5 to 0.25",
                          def->tolerance);
    return PALPA_OK;
}

bool pal_has_crushing_weight(const pal_scene *scene)
{
    double heaviest = 0, lightest = INFINITY;
    FOR_EACH_BODY (body, scene) {
        if (body->rigid.drive) /* its springs bear what rests on it */
            continue;
        if (body->type == PALPA_RIGID)
            heaviest = fmax(heaviest, body->soft.mass);
        if (body->type == PALPA_RIGID || body->type == PALPA_CLOTH)
            lightest = fmin(lightest, body->soft.mass);
    }
    return heaviest > EXPLICIT_MASS_RATIO * lightest;
}

static bool wants_implicit(const palpa_world *world, const pal_scene *scene)
{
    bool has_soft = false, has_rigid = false, has_loose = false;
    double stable = INFINITY;
    FOR_EACH_BODY (body, scene) {
        has_soft |= pal_has_elements(body);
        has_rigid |= body->type == PALPA_RIGID;
        has_loose |= body->type == PALPA_RIGID && !body->rigid.drive;
        if (pal_has_elements(body))
            stable = fmin(stable, body->soft.now.stable_substep);
    }
    if (!has_soft && !has_rigid)
        return false;
    if (world->implicit.settles || world->def.integrator != PALPA_AUTOMATIC)
        return world->implicit.settles || world->def.integrator == PALPA_IMPLICIT;
    const double margin = scene->first->soft.now.history.is_implicit ? 2 : 1;
    return (has_loose && !has_soft) || pal_has_crushing_weight(scene) ||
           stable <
               margin * fmax(world->def.max_substep / IMPLICIT_COST, 2 * world->def.min_substep);
}

static palpa_status put_velocities(palpa_body *body, const double *velocities)
{
    if (body->type == PALPA_RIGID)
        return pal_put_rigids(body->world, (pal_bodies){&body, 1}, &body->pose, velocities);
    state_slice *state = NULL;
    palpa_status status = pal_fetch_state(body, &state);
    for (size_t v = 0; v < body->vertex_count && status == PALPA_OK; v++)
        if (body->soft.slots[v] != PAL_NO_SLOT && !body->soft.pins[v])
            pal_put_velocity(&body->soft, state, v, dvec_at(velocities, v));
    if (status == PALPA_OK)
        status = pal_store_state(body, state);
    free(state);
    return status;
}

/* How many numbers of velocity a body needs levelled, since leapfrog has left them behind. */
static size_t lagging_numbers(const palpa_body *body)
{
    if (!pal_scene_of(body)->is_implicit || !pal_is_movable(body) || body->layered ||
        body->soft.now.last_substep == 0)
        return 0;
    return body->type == PALPA_RIGID ? 6 : 3 * body->vertex_count;
}

/* All are fetched before any is put, which would have them worked out again. */
static palpa_status level_bodies(palpa_world *world, double *numbers)
{
    for (int puts = 0; puts < 2; puts++) {
        double *next = numbers;
        FOR_EACH_SCENE (scene, world) {
            FOR_EACH_BODY (body, scene) {
                const pal_bodies one = {&body, 1};
                if (lagging_numbers(body) > 0)
                    PAL_TRY(puts                        ? put_velocities(body, next)
                            : body->type == PALPA_RIGID ? pal_fetch_motions(one, next)
                                                        : pal_fetch_velocities(one, next));
                next += lagging_numbers(body);
            }
        }
    }
    return PALPA_OK;
}

static palpa_status switch_scenes(palpa_world *world)
{
    size_t count = 0;
    FOR_EACH_SCENE (scene, world) {
        scene->is_implicit = wants_implicit(world, scene);
        if (scene->first && scene->first->soft.now.history.is_implicit != scene->is_implicit)
            pal_forget_contacts(world, scene);
        FOR_EACH_BODY (body, scene)
            count += lagging_numbers(body);
    }
    if (count > 0) {
        double *numbers = calloc(count, sizeof *numbers);
        const palpa_status status =
            numbers ? level_bodies(world, numbers) : PAL_NO_MEMORY(pal_error(world->context));
        free(numbers);
        PAL_TRY(status);
    }
    FOR_EACH_SCENE (scene, world) {
        FOR_EACH_BODY (body, scene) {
            if (scene->is_implicit)
                body->soft.now.last_substep = 0;
            else
                body->soft.now.history = (pal_history){0};
        }
    }
    return pal_summarise(world);
}

static palpa_status make_ready(palpa_world *world)
{
    palpa_context *context = world->context;
    pal_implicit *implicit = &world->implicit;
    if (implicit->linear.is_built)
        return pal_build_linear(world);
    PAL_TRY(pal_prepare_kernels(context, pal_linear_kernels));
    PAL_TRY(pal_prepare_kernels(context, pal_newton_kernels));
    free(implicit->attempts);
    free(implicit->own_newtons);
    implicit->attempts = calloc(world->scene_count, sizeof(pal_attempt));
    implicit->own_newtons = calloc(world->scene_count, sizeof(newton_state));
    if (!implicit->attempts || !implicit->own_newtons)
        return PAL_NO_MEMORY(pal_error(context));
    PAL_TRY(pal_reserve(context, &implicit->newtons, world->scene_count * sizeof(newton_state)));
    PAL_TRY(pal_reserve_filled(context, &implicit->iterates,
                               world->shared.vertices.count * sizeof(newton_slice), 0));
    PAL_TRY(
        pal_reserve_filled(context, &implicit->moves, pal_slot_count(world) * sizeof(float[4]), 0));
    return pal_build_linear(world);
}

palpa_status pal_choose_integrators(palpa_world *world, bool for_step)
{
    bool any = false;
    PAL_TRY(pal_summarise(world));
    FOR_EACH_SCENE (scene, world)
        any |= wants_implicit(world, scene);
    if (for_step)
        PAL_TRY(switch_scenes(world));
    return any ? make_ready(world) : PALPA_OK;
}

palpa_status pal_renew_integrators(palpa_world *world)
{
    bool any = false;
    PAL_TRY(pal_summarise(world));
    FOR_EACH_SCENE (scene, world)
        any |= scene->is_implicit;
    return any ? make_ready(world) : PALPA_OK;
}

void pal_free_implicit(palpa_world *world)
{
    pal_implicit *implicit = &world->implicit;
    pal_buffer *buffers[] = {&implicit->newtons, &implicit->iterates, &implicit->moves,
                             &implicit->grips};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(world->context, buffers[i]);
    free(implicit->attempts);
    free(implicit->own_newtons);
    pal_free_linear(world);
}
