/* Adding a layered body. */
#include <stdlib.h>
#include <string.h>

#include "dynamics/layered/world/layered.h"
#include "dynamics/rigid_body.h"
#include "palpa/mesh.h"
#include "runtime/array.h"

/* Of the skin's contact thickness. The shell then stays clear of what the engine keeps off. */
#define SHELL_SHARE 0.5

palpa_layered_def palpa_default_layered_def(void)
{
    const palpa_soft_body_def soft = palpa_default_soft_body_def();
    return (palpa_layered_def){.size = sizeof(palpa_layered_def),
                               .pose = soft.pose,
                               .core_density = palpa_default_rigid_body_def().density,
                               .young = 1e5,
                               .poisson = soft.poisson,
                               .density = soft.density,
                               .friction = soft.friction,
                               .self_contact = true};
}

palpa_status pal_name_layered(const palpa_body *body, palpa_status status)
{
    palpa_error *error = pal_error(body->world->context);
    const palpa_error cause = *error;
    return status == PALPA_OK ? status
                              : PAL_FAIL(error, status, "%s: %s", body->name, cause.message);
}

/* Leaves *youngs NULL if the modulus is the same all over. */
static palpa_status take_youngs(palpa_context *context, const palpa_layered_def *def,
                                double **youngs)
{
    const size_t count = palpa_describe_skin(def->skin)->triangle_count;
    if (def->youngs.count > 0 && def->young_texture.count > 0)
        return PAL_REFUSE(context, "it has both youngs and a young_texture; give one of them");
    if (def->youngs.count > 0 && def->youngs.count != count)
        return PAL_REFUSE(context, "youngs has %zu items, but its skin has %zu triangles",
                          def->youngs.count, count);
    if (def->youngs.count > 0)
        return pal_copy_reals(context, def->youngs, 1, "youngs", youngs);
    if (def->young_texture.count == 0)
        return PALPA_OK;
    double *texels = NULL;
    *youngs = calloc(count, sizeof **youngs);
    palpa_status status =
        *youngs ? pal_copy_reals(context, def->young_texture, 1, "young_texture", &texels)
                : PAL_NO_MEMORY(pal_error(context));
    if (status == PALPA_OK)
        status =
            palpa_sample_skin_texture(def->skin, palpa_doubles(texels, def->young_texture.count),
                                      def->young_columns, *youngs, pal_error(context));
    free(texels);
    return status;
}

static palpa_status make_layer(palpa_body *body, const palpa_layered_def *def, double **youngs)
{
    palpa_context *context = body->world->context;
    if (!def->skin)
        return PAL_REFUSE(context, "its skin is NULL; make one with palpa_create_skin()");
    if (!def->skeleton && (def->q || def->v))
        return PAL_REFUSE(context, "it has a q or a v, but no skeleton");
    PAL_TRY(take_youngs(context, def, youngs));
    const pal_layer_def own = {.skin = def->skin,
                               .skeleton = def->skeleton,
                               .is_driven = def->is_driven,
                               .core_density = def->core_density,
                               .young = def->young,
                               .poisson = def->poisson,
                               .density = def->density,
                               .damping = def->damping,
                               .viscosity = def->viscosity,
                               .friction = def->friction,
                               .youngs = *youngs,
                               .thickness = def->contact_thickness,
                               .self_contact = def->self_contact};
    PAL_TRY(pal_new_layered(context, &own, def->q, &body->layered));
    body->layered->now.from = body->layered->now.to = def->pose;
    return pal_place_layer(body->layered->layer, def->pose, def->q, def->v, def->velocity,
                           def->spin);
}

/* Its rest shape is the skin as it was added. */
static palpa_status make_shell(palpa_body *body)
{
    palpa_error *error = pal_error(body->world->context);
    const palpa_skin_info *skin = pal_skin_of(body);
    const pal_layer_info *info = pal_describe_layer(body->layered->layer);
    pal_soft *soft = &body->soft;
    body->vertex_count = skin->node_count;
    body->triangle_count = skin->triangle_count;
    body->triangles = calloc(skin->triangle_count, sizeof(uint32_t[3]));
    soft->rest = calloc(skin->node_count, sizeof(double[3]));
    soft->masses = calloc(skin->node_count, sizeof *soft->masses);
    if (!body->triangles || !soft->rest || !soft->masses)
        return PAL_NO_MEMORY(error);
    memcpy(body->triangles, skin->surface.triangles, skin->triangle_count * sizeof(uint32_t[3]));
    pal_read_layer(body->layered->layer, soft->rest, NULL, NULL);
    PAL_TRY(pal_measure_surface(body, soft->rest));
    soft->origin = body->rigid.centre;
    soft->mass = info->mass;
    soft->density = body->layered->def.density;
    soft->now.stable_substep = INFINITY;
    PAL_TRY(pal_choose_units(body, soft->size, soft->mass));
    for (size_t v = 0; v < skin->node_count; v++)
        soft->masses[v] = (float)(info->masses[v] / soft->mass_unit);
    body->thickness = fmax(SHELL_SHARE * info->thickness, 1e-5 * soft->size);
    body->meets_self = body->layered->def.self_contact;
    body->is_asleep = true;
    pal_follow_layer(body);
    return pal_append_nodes(body, PAL_UNPINNED);
}

static palpa_status make(palpa_world *world, const void *given, palpa_body **body)
{
    const palpa_layered_def *def = given;
    PAL_TRY(pal_check_size(pal_error(world->context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_layered_def()"));
    PAL_TRY(
        pal_new_body(world, PALPA_LAYERED, def->name, def->friction, def->contact_thickness, body));
    double *youngs = NULL;
    const palpa_status status = make_layer(*body, def, &youngs);
    free(youngs);
    PAL_TRY(pal_name_layered(*body, status));
    return make_shell(*body);
}

palpa_status palpa_add_layered_body(palpa_world *world, const palpa_layered_def *def,
                                    palpa_body **body)
{
    return pal_add_body(world, make, def, body);
}
