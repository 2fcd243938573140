#include "dynamics/adaptive/review.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/adaptive/calm.h"
#include "dynamics/adaptive/clearance.h"
#include "dynamics/adaptive/remesh.h"
#include "dynamics/adaptive/sizing.h"
#include "dynamics/contact/held.h"
#include "dynamics/explicit.h"
#include "dynamics/implicit/implicit.h"
#include "dynamics/summary.h"
#include "dynamics/ties/bonds.h"

/* s: reviews come so often, also within a step. They come a half or a quarter as often where
 * there would be fewer than so many of the finest mesh's substeps between them. */
#define LONGEST_PIECE 0.01
#define LEAST_SUBSTEPS 64

/* Coarsening needs a search for impacts, and can wait for so many reviews. */
#define COARSENING_REVIEWS 4

/* A change of mesh costs about as much as tens of substeps. It waits until it adds or removes this
 * share of the vertices, or an error is so many tolerances. */
#define WORTHWHILE_SHARE 0.1
#define URGENT_ERROR 2

static bool has_adaptive(const pal_scene *scene)
{
    bool any = false;
    FOR_EACH_BODY (body, scene)
        any |= body->soft.adaptive != NULL;
    return any && scene->status == PALPA_OK;
}

/* Jointed and layered bodies cut a step in their own way. */
static bool goes_in_pieces(const pal_scene *scene)
{
    return has_adaptive(scene) && !scene->jointed && !scene->has_shells &&
           !scene->first->world->implicit.settles;
}

static double piece_count(double dt)
{
    return ceil(dt / LONGEST_PIECE * (1 - 1e-6));
}

/* A haptic tick borrows the mesh from step to step, and the way to rest has no time for reviews. */
static bool needs_finest(const pal_scene *scene)
{
    bool needs = scene->first->world->implicit.settles;
    FOR_EACH_BODY (body, scene)
        needs |= body->rigid.follows_handle || (body->rigid.drive && !body->rigid.jointed);
    return needs;
}

/* Whether a multiple of the period falls within the piece that begins `start` into the step. So
 * nothing is kept of earlier reviews. */
static bool is_due(const pal_scene *scene, double start, double dt, double period)
{
    const double first = (scene->time + start) / period - 1e-6;
    return ceil(first) < first + (goes_in_pieces(scene) ? dt / piece_count(dt) : dt) / period;
}

static double period_of(const pal_scene *scene)
{
    double period = 4 * LONGEST_PIECE;
    FOR_EACH_BODY (body, scene)
        while (body->soft.adaptive && period > LONGEST_PIECE &&
               period / 2 >= LEAST_SUBSTEPS * body->soft.adaptive->weave->substep)
            period /= 2;
    return period;
}

static palpa_status review_cloth(palpa_body *body, pal_held_list held, bool *wanted, double *worst)
{
    pal_cloth_survey survey;
    palpa_status status = pal_survey_cloth(body, &survey);
    /* The implicit integrator damps those waves itself. */
    if (status == PALPA_OK && !pal_scene_of(body)->is_implicit)
        status = pal_calm_cloth(&survey);
    if (status == PALPA_OK)
        status = pal_size_cloth(&survey, held, period_of(pal_scene_of(body)), wanted, worst);
    pal_free_cloth_survey(&survey);
    return status;
}

/* Leaves out the changes that are not worth making yet. Returns whether any vertex is to go. */
static bool weigh_changes(const palpa_body *body, bool *wanted, double worst, bool may_coarsen)
{
    const pal_adaptive *adaptive = body->soft.adaptive;
    double count = 0, added = 0, removed = 0;
    for (size_t v = 0; v < body->vertex_count; v++) {
        count += adaptive->active[v];
        added += wanted[v] && !adaptive->active[v];
        removed += adaptive->active[v] && !wanted[v];
    }
    const bool coarsens = may_coarsen && removed >= WORTHWHILE_SHARE * count;
    const bool refines = added >= WORTHWHILE_SHARE * count || worst >= URGENT_ERROR;
    for (size_t v = 0; v < body->vertex_count && !coarsens; v++)
        wanted[v] = adaptive->active[v] || (refines && wanted[v]);
    return coarsens;
}

static palpa_status choose_meshes(const pal_scene *scene, double dt, pal_held_list held,
                                  bool **wanted)
{
    const bool may_coarsen =
        is_due(scene, scene->span.start, dt, COARSENING_REVIEWS * period_of(scene)) &&
        scene->bonds.overlaps.count == 0;
    bool coarsens = false;
    FOR_EACH_BODY (body, scene) {
        if (!body->soft.adaptive)
            continue;
        bool *own = wanted[body->rank] = malloc(body->vertex_count * sizeof *own);
        if (!own)
            return PAL_NO_MEMORY(pal_error(body->world->context));
        memset(own, true, body->vertex_count * sizeof *own);
        if (needs_finest(scene))
            continue;
        double worst = 0;
        PAL_TRY(review_cloth(body, held, own, &worst));
        coarsens |= weigh_changes(body, own, worst, may_coarsen);
    }
    return coarsens ? pal_clear_coarsening(scene, scene->span.start / dt, wanted) : PALPA_OK;
}

static palpa_status review_scene(palpa_world *world, pal_scene *scene, double dt, pal_pile *changes)
{
    pal_held_list held = {0};
    bool **wanted = calloc(pal_body_count(scene) + 1, sizeof *wanted);
    if (!wanted)
        return PAL_NO_MEMORY(pal_error(world->context));
    palpa_status status = pal_read_held(world, (pal_choice){&scene->first->scene, 1}, &held);
    if (status == PALPA_OK)
        status = choose_meshes(scene, dt, held, wanted);
    FOR_EACH_BODY (body, scene) {
        if (wanted[body->rank] && status == PALPA_OK)
            status = pal_plan_change(changes, body, wanted[body->rank]);
        else
            free(wanted[body->rank]);
    }
    free(held.items);
    free(wanted);
    return status;
}

/* Of the scenes that are `start` into the step. */
static palpa_status review(palpa_world *world, double start, double dt)
{
    pal_pile changes = {0};
    bool is_summarised = false; /* once for all: calming moves nothing */
    palpa_status status = PALPA_OK;
    FOR_EACH_SCENE (scene, world) {
        if (!has_adaptive(scene) || scene->span.start != start ||
            !(needs_finest(scene) || is_due(scene, start, dt, period_of(scene))))
            continue;
        if (status == PALPA_OK && !is_summarised)
            status = pal_summarise(world), is_summarised = true;
        if (status == PALPA_OK)
            status = review_scene(world, scene, dt, &changes);
    }
    return pal_remesh(world, &changes, PAL_AT_STEP_START, status);
}

palpa_status pal_review_meshes(palpa_world *world, double dt)
{
    return review(world, 0, dt);
}

/* Takes the scenes that have a review at `end` as far as that. */
static palpa_status take_piece(palpa_world *world, double dt, double end)
{
    bool any = false;
    FOR_EACH_SCENE (scene, world) {
        scene->is_stepping = goes_in_pieces(scene) && is_due(scene, end, dt, period_of(scene));
        scene->until = scene->is_stepping ? end : dt;
        any |= scene->is_stepping;
    }
    if (!any)
        return PALPA_OK;
    PAL_TRY(pal_step_explicitly(world, dt));
    PAL_TRY(pal_step_implicitly(world, dt));
    FOR_EACH_SCENE (scene, world) {
        if (scene->until == end)
            scene->span = (pal_span){.start = end};
        scene->until = dt;
    }
    PAL_TRY(review(world, end, dt));
    PAL_TRY(pal_upload_bonds(world));
    PAL_TRY(pal_renew_integrators(world));
    const palpa_progress progress = world->def.progress;
    if (progress.report && !progress.report(progress.user, end / dt))
        return PAL_FAIL(pal_error(world->context), PALPA_CANCELLED, "the step was cancelled");
    return PALPA_OK;
}

/* The other scenes wait, since a new layout after their end would empty their lists of contacts. */
palpa_status pal_lead_adaptive(palpa_world *world, double dt)
{
    const uint64_t count = (uint64_t)piece_count(dt);
    bool any = false;
    FOR_EACH_SCENE (scene, world)
        any |= count > 1 && goes_in_pieces(scene);
    if (!any)
        return PALPA_OK;
    bool *steps = calloc(world->scene_count, sizeof *steps);
    if (!steps)
        return PAL_NO_MEMORY(pal_error(world->context));
    FOR_EACH_SCENE (scene, world)
        steps[scene - world->scenes] = scene->is_stepping;
    palpa_status status = PALPA_OK;
    for (uint64_t i = 1; i < count && status == PALPA_OK; i++)
        status = take_piece(world, dt, dt * ((double)i / (double)count));
    FOR_EACH_SCENE (scene, world)
        scene->is_stepping = steps[scene - world->scenes] && scene->status == PALPA_OK;
    free(steps);
    return status;
}
