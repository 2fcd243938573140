#include "dynamics/span.h"

#include <string.h>

#include "dynamics/contact/balls.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"

#define LONGEST_SUBSTEP 1e-3 /* s, for accuracy where stability would allow more */
#define MOST_SUBSTEPS 128    /* in a span */
#define FEW_SUBSTEPS 8

/* A span's substep may turn out this much above the stable one at its end: the bound has slack. */
#define STIFFENING 1.08

/* The stable substep, which stays as it is through small changes: changing it often would pump
 * energy into the highest frequencies. */
static void choose_stable_substep(pal_scene *scene)
{
    const double least = scene->first->world->def.min_substep;
    double stable = LONGEST_SUBSTEP;
    FOR_EACH_BODY (body, scene) {
        if (body->soft.now.out_of_range || body->soft.now.stable_substep < least)
            PAL_FAIL_SCENE(scene,
                           "%s is deformed so far that no substep above min_substep (%g s) is "
                           "stable; it may be too soft for the forces on it",
                           body->name, least);
        stable = fmin(stable, body->soft.now.stable_substep);
    }
    if (scene->substep == 0)
        scene->substep = stable;
    else if (stable < scene->substep) /* a body that is stiffening is likely to go on */
        scene->substep = fmax(stable * fmax(stable / scene->substep, 0.8), least);
    else if (stable > 1.1 * scene->substep)
        scene->substep = fmax(1.1 * scene->substep, stable / 1.25);
}

void pal_plan_span(pal_scene *scene)
{
    pal_span *span = &scene->span;
    const double left = scene->until - span->start, least = scene->first->world->def.min_substep;
    choose_stable_substep(scene);
    /* No substep near another body goes farther than a triangle or so, which would bring in a
     * great many pairs. */
    const double far = pal_horizon_of(scene, true), near = 4 * pal_horizon_of(scene, false);
    if (scene->is_stepping && 4 * far < least)
        PAL_FAIL_SCENE(
            scene, "bodies move too fast for min_substep (%g s); check their velocities and paths",
            least);
    if (!scene->is_stepping)
        return;
    double substep = fmin(fmin(scene->substep, scene->caution.substep), pal_longest_aim(scene));
    double length =
        fmin(fmin(MOST_SUBSTEPS, scene->caution.count) * substep, pal_longest_aim(scene));
    if (near < substep && far > near) {
        length = fmin(length, far);
    } else if (near < substep) {
        length *= fmax(near, least) / substep;
        substep = fmax(near, least);
    }

    /* Equal substeps for all that is left of the step, of which this span takes the first. */
    const double to_go = ceil(left / fmin(substep, length) * (1 - 1e-9));
    span->substep = left / to_go;
    const double fitting = fmin(fmax(floor(length / span->substep * (1 + 1e-9)), 1), MOST_SUBSTEPS);
    span->count = (uint32_t)(scene->caution.next_substep > 0 ? fmin(fitting, to_go)
                                                             : ceil(to_go / ceil(to_go / fitting)));
    span->done = 0;
    span->is_last = span->count >= to_go;
}

bool pal_was_stable(pal_scene *scene, palpa_error *cause)
{
    const pal_span *span = &scene->span;
    FOR_EACH_BODY (body, scene) {
        const pal_soft_status *now = &body->soft.now;
        if (!now->out_of_range && span->substep <= STIFFENING * now->stable_substep)
            continue;
        scene->caution = (pal_caution){
            fmax(now->out_of_range ? 0 : 0.95 * now->stable_substep, span->substep / 2),
            ceil(span->count / 2.0), 0};
        pal_set_message(
            cause,
            "%s is deformed so far that it is not stable; it may be too soft for the forces on it",
            body->name);
        return false;
    }
    return true;
}

void pal_take_care(pal_scene *scene, const scene_state *state)
{
    const pal_span *span = &scene->span;
    float excess = 0;
    memcpy(&excess, &state->excess, sizeof excess);
    const double shorter = span->substep / fmin(fmax(2, 1.5 * excess), 16);
    if (state->trouble >> TROUBLE_SHIFT == TROUBLE_CUT_SHORT)
        scene->caution.substep = 0;
    else if (span->done > FEW_SUBSTEPS)
        scene->caution = (pal_caution){span->substep * (1 + 1e-9), span->done - 2, shorter};
    else
        scene->caution = (pal_caution){shorter, 2 * FEW_SUBSTEPS, 0};
}

void pal_take_heart(pal_scene *scene)
{
    pal_caution *caution = &scene->caution;
    if (caution->next_substep > 0)
        *caution = (pal_caution){fmax(caution->next_substep, scene->first->world->def.min_substep),
                                 2 * FEW_SUBSTEPS, 0};
    else
        *caution = (pal_caution){fmin(1.25 * caution->substep, 1),
                                 fmin(2 * caution->count, MOST_SUBSTEPS), 0};
}
