#include "dynamics/adaptive/calm.h"

#include "dynamics/state.h"

/* The share of its rate that a hinge loses at a review. One that is longer than the second share of
 * the cloth loses less, since its waves are a part of the motion that shows. */
#define SLOWING 0.5
#define SHORT_SHARE (1.0 / 32)

/* Takes a share of the rate at which a measure changes, by an impulse along its gradient. Pins
 * count as free in that, or a corner that hardly changes the measure might have to stop it. */
static void slow_down(const pal_cloth_survey *survey, const uint32_t *corners, const dvec *gradient,
                      size_t count, double share)
{
    const pal_soft *soft = &survey->body->soft;
    double rate = 0, give = 0;
    for (size_t k = 0; k < count; k++) {
        rate += dvec_dot(gradient[k], dvec_at(survey->velocities, corners[k]));
        give += dvec_dot(gradient[k], gradient[k]) / soft->masses[corners[k]];
    }
    const double impulse = -share * rate / give;
    for (size_t k = 0; k < count && isfinite(impulse); k++)
        if (soft->pins[corners[k]] == PAL_UNPINNED)
            dvec_put(survey->velocities, corners[k],
                     dvec_add(dvec_at(survey->velocities, corners[k]),
                              dvec_scale(gradient[k], impulse / soft->masses[corners[k]])));
}

/* Its turning, and the stretching of its edge. */
static void slow_hinge(const pal_cloth_survey *survey, const uint32_t corners[4], double share)
{
    const dvec start = dvec_at(survey->points, corners[0]);
    const dvec edge = dvec_sub(dvec_at(survey->points, corners[1]), start);
    dvec gradient[4] = {{0}};
    for (size_t k = 2; k < 4; k++) {
        const dvec side = dvec_sub(dvec_at(survey->points, corners[k]), start);
        const dvec normal = dvec_cross(edge, side);
        const double along = dvec_dot(side, edge) / dvec_dot(edge, edge);
        gradient[k] = dvec_scale(normal, (k == 2 ? 1 : -1) / dvec_dot(normal, normal));
        gradient[0] = dvec_sub(gradient[0], dvec_scale(gradient[k], 1 - along));
        gradient[1] = dvec_sub(gradient[1], dvec_scale(gradient[k], along));
    }
    slow_down(survey, corners, gradient, 4, share);
    slow_down(survey, corners, (dvec[]){dvec_scale(edge, -1), edge}, 2, share);
}

palpa_status pal_calm_cloth(pal_cloth_survey *survey)
{
    palpa_body *body = survey->body;
    const pal_adaptive *adaptive = body->soft.adaptive;
    const pal_levels *levels = &adaptive->weave->levels;
    for (const pal_hinge *h = survey->hinges; h < survey->hinges + survey->hinge_count; h++) {
        if (!pal_has_halves(levels, adaptive->patches[h->triangles[0]]) &&
            !pal_has_halves(levels, adaptive->patches[h->triangles[1]]))
            continue;
        const dvec edge = dvec_sub(dvec_at(body->soft.rest, h->corners[0]),
                                   dvec_at(body->soft.rest, h->corners[1]));
        const double shortest = SHORT_SHARE * body->soft.size;
        slow_hinge(survey, h->corners,
                   SLOWING * fmin(shortest * shortest / dvec_dot(edge, edge), 1));
    }
    for (size_t v = 0; v < body->vertex_count; v++)
        if (body->soft.slots[v] != PAL_NO_SLOT)
            pal_put_velocity(&body->soft, survey->state, v, dvec_at(survey->velocities, v));
    return pal_store_states(body->world, (pal_bodies){&body, 1}, survey->state);
}
