/* Reading layered bodies. */
#include <string.h>

#include "dynamics/layered/world/hooks.h"
#include "dynamics/layered/world/layered.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

void pal_follow_layer(palpa_body *body)
{
    pal_layered *layered = body->layered;
    const pal_layer_momentum momentum = pal_measure_layer(layered->layer);
    pal_read_layer_bones(layered->layer, layered->bones);
    body->pose = layered->bones->pose;
    body->soft.now.centre = dvec_at(momentum.centre, 0);
}

const palpa_skin *palpa_body_skin(const palpa_body *body)
{
    return body && body->layered ? body->layered->def.skin : NULL;
}

void pal_get_layered_positions(const palpa_body *body, double *positions)
{
    if (body->is_asleep)
        pal_read_layer(body->layered->layer, positions, NULL, NULL);
    for (size_t v = 0; v < body->vertex_count && !body->is_asleep; v++)
        dvec_put(positions, v, body->layered->now.moorings[v].place);
}

void pal_get_layered_velocities(const palpa_body *body, double *velocities)
{
    pal_read_layer(body->layered->layer, NULL, velocities, NULL);
}

void pal_measure_layered(palpa_body *body, palpa_body_state *state)
{
    pal_layered *layered = body->layered;
    const palpa_skin_info *skin = pal_skin_of(body);
    const pal_layer_momentum momentum = pal_measure_layer(layered->layer);
    pal_read_layer_bones(layered->layer, layered->bones);
    state->tet_count = skin->layer.tet_count;
    state->contact_thickness = pal_describe_layer(layered->layer)->thickness;
    dvec_put(state->center, 0, dvec_at(momentum.centre, 0));
    dvec_put(state->velocity, 0, dvec_scale(dvec_at(momentum.linear, 0), 1 / state->mass));
    dvec_put(state->spin, 0, dvec_at(layered->bones->spin, 0));
    pal_get_layered_positions(body, layered->points);
    state->volume = 0;
    for (const uint32_t *t = body->triangles; t < body->triangles + 3 * body->triangle_count;
         t += 3)
        state->volume +=
            dvec_tet_volume(dvec_at(momentum.centre, 0), dvec_at(layered->points, t[0]),
                            dvec_at(layered->points, t[1]), dvec_at(layered->points, t[2]));
}

double pal_skin_stiffness(const palpa_body *body, size_t node)
{
    return body->layered->stiffnesses[node];
}

palpa_status palpa_read_bone_motion(palpa_body *body, uint32_t bone, palpa_link_motion *motion)
{
    PAL_TRY(pal_require_type(body, PALPA_LAYERED));
    pal_layered *layered = body->layered;
    const size_t count = pal_bone_count(layered);
    if (!motion)
        return PAL_REFUSE_BODY(body, "%s", "the place for the motion is NULL");
    if (bone >= count && bone != PALPA_NO_LINK)
        return PAL_REFUSE_BODY(body, "it has no bone %u: they are numbered 0 to %zu", bone,
                               count - 1);
    const fenv_t callers = pal_enter_default_mode();
    pal_read_layer_bones(layered->layer, bone == PALPA_NO_LINK ? motion : layered->bones);
    if (bone != PALPA_NO_LINK)
        *motion = layered->bones[bone];
    return pal_leave_default_mode(&callers, PALPA_OK);
}

static palpa_array displacements_of(const palpa_body *body)
{
    const fenv_t callers = pal_enter_default_mode();
    pal_read_layer(body->layered->layer, NULL, NULL, body->layered->points);
    pal_leave_default_mode(&callers, PALPA_OK);
    return palpa_doubles(body->layered->points, body->vertex_count);
}

palpa_status palpa_read_skin_displacements(palpa_body *body, palpa_array displacements)
{
    PAL_TRY(pal_require_type(body, PALPA_LAYERED));
    return pal_deliver(body->world->context, displacements_of(body), displacements, 3, body->name);
}

palpa_status palpa_read_displacement_texture(palpa_body *body, palpa_array texels)
{
    PAL_TRY(pal_require_type(body, PALPA_LAYERED));
    pal_layered *layered = body->layered;
    if (!layered->baker)
        PAL_TRY(palpa_create_baker(body->world->context, layered->def.skin, &layered->baker));
    return pal_name_layered(body,
                            palpa_bake_texture(layered->baker, displacements_of(body), 3, texels));
}

palpa_status palpa_read_layered_momentum(palpa_body *body, double linear[3], double angular[3])
{
    PAL_TRY(pal_require_type(body, PALPA_LAYERED));
    const fenv_t callers = pal_enter_default_mode();
    const pal_layer_momentum own = pal_measure_layer(body->layered->layer);
    if (linear)
        memcpy(linear, own.linear, sizeof own.linear);
    if (angular)
        dvec_put(angular, 0,
                 dvec_add(dvec_at(own.angular, 0),
                          dvec_cross(dvec_at(own.centre, 0), dvec_at(own.linear, 0))));
    return pal_leave_default_mode(&callers, PALPA_OK);
}
