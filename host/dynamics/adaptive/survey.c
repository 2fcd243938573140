#include "dynamics/adaptive/survey.h"

#include <stdlib.h>

#include "dynamics/state.h"
#include "geometry/topology.h"

static palpa_status list_hinges(pal_cloth_survey *survey, uint32_t *rings)
{
    const palpa_body *body = survey->body;
    const uint32_t *corners = body->triangles;
    PAL_TRY(pal_match_faces(corners, body->triangle_count, 3, body->vertex_count, rings,
                            pal_error(body->world->context)));
    for (uint32_t side = 0; side < 3 * body->triangle_count; side++) {
        const uint32_t other = rings[side], base = side - side % 3;
        if (corners[other] != corners[side] && (rings[other] != side || other > side))
            survey->hinges[survey->hinge_count++] =
                (pal_hinge){{corners[base + (side + 1) % 3], corners[base + (side + 2) % 3],
                             corners[side], corners[other]},
                            {side / 3, other / 3}};
    }
    return PALPA_OK;
}

palpa_status pal_survey_cloth(palpa_body *body, pal_cloth_survey *survey)
{
    const pal_soft *soft = &body->soft;
    *survey = (pal_cloth_survey){.body = body,
                                 .points = calloc(body->vertex_count, sizeof(double[3])),
                                 .velocities = calloc(body->vertex_count, sizeof(double[3])),
                                 .hinges = calloc(body->triangle_count, 3 * sizeof(pal_hinge))};
    uint32_t *rings = calloc(body->triangle_count, 3 * sizeof *rings);
    const palpa_status status = survey->points && survey->velocities && survey->hinges && rings
                                    ? list_hinges(survey, rings)
                                    : PAL_NO_MEMORY(pal_error(body->world->context));
    free(rings);
    PAL_TRY(status);
    PAL_TRY(pal_fetch_state(body, &survey->state));
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        dvec_put(survey->points, v, pal_get_position(soft, survey->state, v));
        dvec_put(survey->velocities, v, pal_get_velocity(soft, survey->state, v));
    }
    pal_fill_inactive(body, survey->points);
    pal_fill_inactive(body, survey->velocities);
    return PALPA_OK;
}

void pal_free_cloth_survey(pal_cloth_survey *survey)
{
    free(survey->state);
    free(survey->points);
    free(survey->velocities);
    free(survey->hinges);
}

double pal_longest_side(const palpa_body *body, pal_patch patch)
{
    double square = 0;
    for (size_t k = 0; k < 3; k++) {
        const dvec side = dvec_sub(dvec_at(body->soft.rest, patch.corners[(k + 1) % 3]),
                                   dvec_at(body->soft.rest, patch.corners[k]));
        square = dvec_dot(side, side) > square ? dvec_dot(side, side) : square;
    }
    return sqrt(square);
}
