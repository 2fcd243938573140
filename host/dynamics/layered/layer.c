/* The making of a layer. */
#include "dynamics/layered/layer.h"

#include <stdlib.h>

#include "articulation/linkage_state.h"

/* 1/s^2: the highest stiffness for each unit of mass that floats can carry through a step. */
#define HIGHEST_RATE 1e24

static palpa_status check_number(palpa_context *context, const char *name, double value,
                                 bool may_be_zero)
{
    if (!(value <= PAL_LARGEST_INPUT && (value > 0 || (may_be_zero && value == 0))))
        return PAL_REFUSE(context, "%s is %g, but must be finite and %s 0", name, value,
                          may_be_zero ? "at least" : "above");
    return PALPA_OK;
}

static palpa_status check_def(palpa_context *context, const pal_layer_def *def)
{
    if (!def->skin)
        return PAL_REFUSE(context, "%s", "the skin is NULL");
    const palpa_skin_info *skin = palpa_describe_skin(def->skin);
    const size_t link_count = def->skeleton ? def->skeleton->info.def.link_count : 1;
    if (skin->bone_count != link_count)
        return def->skeleton
                   ? PAL_REFUSE(context, "the skin has %zu bones, but the skeleton has %zu links",
                                skin->bone_count, link_count)
                   : PAL_REFUSE(context, "the skin has %zu bones, and so needs a skeleton",
                                skin->bone_count);
    if (def->is_driven && def->skeleton)
        return PAL_REFUSE(context, "%s", "only a rigid core can be driven; a skeleton has motors");
    if (!def->skeleton)
        PAL_TRY(check_number(context, "core_density", def->core_density, false));
    if (!def->youngs)
        PAL_TRY(check_number(context, "young", def->young, false));
    for (size_t t = 0; def->youngs && t < skin->triangle_count; t++)
        if (!(def->youngs[t] > 0 && def->youngs[t] <= PAL_LARGEST_INPUT))
            return PAL_REFUSE(context,
                              "young is %g at triangle %zu, but must be finite and above 0",
                              def->youngs[t], t);
    if (!(def->poisson >= 0 && def->poisson < 0.5))
        return PAL_REFUSE(context, "poisson is %g, but must be at least 0 and below 0.5",
                          def->poisson);
    PAL_TRY(check_number(context, "density", def->density, false));
    PAL_TRY(check_number(context, "damping", def->damping, true));
    PAL_TRY(check_number(context, "viscosity", def->viscosity, true));
    PAL_TRY(check_number(context, "friction", def->friction, true));
    return check_number(context, "contact_thickness", def->thickness, true);
}

/* The default thickness is a soft body's, for a plate as deep as the skin. */
static palpa_status measure_skin(pal_layer *layer)
{
    const palpa_mesh *surface = &layer->skin->surface;
    const size_t count = layer->info.node_count;
    dvec low = dvec_at(surface->vertices, 0), high = low;
    for (size_t i = 0; i < count; i++) {
        low = dvec_min(low, dvec_at(surface->vertices, i));
        high = dvec_max(high, dvec_at(surface->vertices, i));
        layer->depth += norm3(pal_fibre_of(layer, i)) / (double)count;
    }
    double edge = 0;
    for (size_t c = 0; c < 3 * surface->triangle_count; c++)
        edge += dvec_length(
            dvec_sub(dvec_at(surface->vertices, surface->triangles[c]),
                     dvec_at(surface->vertices, surface->triangles[c - c % 3 + (c + 1) % 3])));
    edge /= 3 * (double)surface->triangle_count;
    const double size = dvec_length(dvec_sub(high, low)), least = 1e-5 * size;
    const double usual = fmax(fmin(1e-3 * size, 0.1 * fmin(edge, layer->depth)), least);
    layer->middle = dvec_scale(dvec_add(low, high), 0.5);
    layer->info.size = size;
    layer->info.thickness = layer->def.thickness > 0 ? layer->def.thickness : usual;
    if (layer->info.thickness < least || layer->info.thickness > size)
        return PAL_REFUSE(layer->context,
                          "contact_thickness is %g m, but must be from %g, to be well above "
                          "rounding error, to its size of %g",
                          layer->info.thickness, least, size);
    return PALPA_OK;
}

/* Its origin is its centre of mass, which then flies straight. */
static palpa_status make_core(pal_layer *layer, const double *lining)
{
    const palpa_core_share *share = layer->skin->shares;
    const size_t count = layer->info.node_count;
    palpa_link_def link = palpa_default_link_def();
    link.joint.type = PALPA_FLOATING_JOINT;
    link.mass = layer->def.core_density * share->volume;
    for (int k = 0; k < 6; k++)
        link.inertia[k] = layer->def.core_density * share->inertia[k];
    vec3 moment = zero3();
    double mass = link.mass;
    for (size_t i = 0; i < count; i++) {
        const vec3 at = vec3_at(layer->skin->layer.vertices + 3 * (count + i));
        moment = along3(moment, sub3(at, vec3_at(share->center)), lining[i]);
        mass += lining[i];
    }
    vec3_put(link.center, scale3(moment, -1 / mass));
    vec3_put(link.joint.origin.position, sub3(vec3_at(share->center), vec3_at(link.center)));
    palpa_robot_def def = palpa_default_robot_def();
    def.links = &link;
    def.link_count = 1;
    return palpa_create_robot(&def, &layer->core, pal_error(layer->context));
}

/* Gives each bone its share of the nodes to know of, and of the vertices under them to carry. */
static void share_masses(pal_layer *layer, const double *lining, rigid_inertia *carried)
{
    const palpa_skin_info *skin = layer->skin;
    for (size_t s = 0; s < PALPA_NODE_BONES * skin->node_count; s++) {
        const size_t i = s / PALPA_NODE_BONES;
        const double weight = skin->weights[s];
        if (!(weight > 0))
            continue;
        const uint32_t b = layer->bone_of[skin->bones[s]];
        pal_bone *bone = layer->bones + b;
        const vec3 arm = sub3(vec3_at(skin->layer.vertices + 3 * i), bone->rest.at);
        const vec3 under =
            turn_vector(dquat_invert(bone->rest.turn), add3(arm, pal_fibre_of(layer, i)));
        bone->skin = add_rigid(bone->skin,
                               make_rigid_inertia(weight * layer->masses[i], arm, diagonal_sym3(0)),
                               zero3());
        carried[b] = add_rigid(
            carried[b], make_rigid_inertia(weight * lining[i], under, diagonal_sym3(0)), zero3());
        bone->reach = greater(bone->reach, norm3(arm));
    }
}

static palpa_status make_bones(pal_layer *layer, const double *lining)
{
    palpa_error *error = pal_error(layer->context);
    if (!layer->def.skeleton)
        PAL_TRY(make_core(layer, lining));
    const palpa_robot *robot = layer->core ? layer->core : layer->def.skeleton;
    PAL_TRY(palpa_create_linkage(robot, NULL, &layer->linkage, error));
    palpa_linkage *linkage = layer->linkage;
    pal_place_hybrid(linkage);
    layer->bone_count = linkage->body_count;
    layer->bone_of = calloc(layer->info.bone_count, sizeof *layer->bone_of);
    layer->bones = calloc(layer->bone_count, sizeof *layer->bones);
    layer->spare = calloc(pal_linkage_state_count(robot), sizeof *layer->spare);
    rigid_inertia *carried = calloc(layer->bone_count, sizeof *carried);
    if (!layer->bone_of || !layer->bones || !layer->spare || !carried) {
        free(carried);
        return PAL_NO_MEMORY(error);
    }
    for (size_t l = 0; l < layer->info.bone_count; l++)
        layer->bone_of[l] = pal_locate_segment(linkage, robot->seats[l].segment, NULL);
    for (uint32_t b = 0; b < layer->bone_count; b++) {
        const pal_segment *segment = robot->segments + linkage->bodies[b].segment;
        layer->bones[b].rest =
            spot_of(layer->core ? segment->origin : layer->skin->rest_poses[segment->link]);
    }
    share_masses(layer, lining, carried);
    layer->info.mass = robot->info.mass;
    for (uint32_t b = 0; b < layer->bone_count; b++) {
        layer->info.mass += carried[b].mass + layer->bones[b].skin.mass;
        pal_add_segment_mass(linkage, linkage->bodies[b].segment, carried[b]);
    }
    free(carried);
    return PALPA_OK;
}

static palpa_status build(pal_layer *layer, const double *youngs, double *lining)
{
    PAL_TRY(measure_skin(layer));
    PAL_TRY(pal_assemble_skin(layer, youngs, lining));
    if (!(layer->rates.highest <= HIGHEST_RATE))
        return PAL_REFUSE(layer->context,
                          "the skin would ring at %g rad/s, but at most %g can be computed; check "
                          "the units of young and density",
                          sqrt(layer->rates.highest), sqrt(HIGHEST_RATE));
    layer->info.masses = layer->masses;
    PAL_TRY(make_bones(layer, lining));
    return pal_place_layer(layer, (palpa_pose){.rotation = {1, 0, 0, 0}}, NULL, NULL, NULL, NULL);
}

palpa_status pal_create_layer(palpa_context *context, const pal_layer_def *def, pal_layer **made)
{
    *made = NULL;
    PAL_TRY(check_def(context, def));
    pal_layer *layer = calloc(1, sizeof *layer);
    if (!layer)
        return PAL_NO_MEMORY(pal_error(context));
    const palpa_skin_info *skin = palpa_describe_skin(def->skin);
    *layer = (pal_layer){.context = context,
                         .def = *def,
                         .skin = skin,
                         .info = {skin->node_count, skin->bone_count, .friction = def->friction},
                         .displacements = calloc(skin->node_count, 3 * sizeof(float)),
                         .velocities = calloc(skin->node_count, 3 * sizeof(float))};
    layer->def.youngs = NULL;
    double *lining = calloc(skin->node_count, sizeof *lining);
    const palpa_status status = lining && layer->displacements && layer->velocities
                                    ? build(layer, def->youngs, lining)
                                    : PAL_NO_MEMORY(pal_error(context));
    free(lining);
    if (status == PALPA_OK)
        *made = layer;
    else
        pal_destroy_layer(layer);
    return status;
}

void pal_destroy_layer(pal_layer *layer)
{
    if (!layer)
        return;
    palpa_destroy_linkage(layer->linkage);
    palpa_destroy_robot(layer->core);
    pal_free_lists(&layer->neighbours);
    void *owned[] = {layer->masses,        layer->blocks,     layer->own,
                     layer->bed,           layer->bone_of,    layer->bones,
                     layer->displacements, layer->velocities, layer->spare};
    for (size_t i = 0; i < PAL_LENGTH(owned); i++)
        free(owned[i]);
    free(layer);
}

palpa_linkage *pal_layer_linkage(const pal_layer *layer)
{
    return layer->linkage;
}

const pal_layer_info *pal_describe_layer(const pal_layer *layer)
{
    return &layer->info;
}
