#include "palpa/skin_shapes.h"

#include "runtime/float_mode.h"
#include "skin/figures.h"
#include "skin/skin.h"

#define DENSITY 1000

enum {
    MOST_SNAKE_BONES = 4096
};

static const struct figure {
    const char *name;
    palpa_status (*make)(size_t count, palpa_mesh *mesh, palpa_error *error);
    size_t usual, least, most; /* nodes */
    double length, thickness;
} figures[] = {{"ball", pal_make_ball, 2562, 26, 2000000, 0.2, 0.1},
               {"tyre", pal_make_tyre, 27000, 100, 2000000, 0.6, 0.04},
               {"head", pal_make_head, 40002, 100, 2000000, 0.25, 0.04},
               {"snake", pal_make_snake, 3102, 100, 2000000, 1.6, 0.008},
               {"runner", pal_make_runner, 2755, 1000, 30000, 1.2, 0.012}};

palpa_skin_shape_def palpa_default_skin_shape_def(palpa_skin_shape shape)
{
    const struct figure *figure = &figures[(size_t)shape < PAL_LENGTH(figures) ? shape : 0];
    return (palpa_skin_shape_def){.size = sizeof(palpa_skin_shape_def),
                                  .shape = shape,
                                  .node_count = figure->usual,
                                  .bone_count = 16,
                                  .length = figure->length,
                                  .thickness = figure->thickness,
                                  .floats = true};
}

static palpa_status check_figure(const palpa_skin_shape_def *def, palpa_error *error)
{
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_skin_shape_def()"));
    if ((size_t)def->shape >= PAL_LENGTH(figures))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%d is not a palpa_skin_shape",
                        (int)def->shape);
    const struct figure *figure = &figures[def->shape];
    if (def->node_count < figure->least || def->node_count > figure->most)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%s: the node count is %zu, but must be from %zu to %zu", figure->name,
                        def->node_count, figure->least, figure->most);
    if (!(def->length >= 1e-6 && def->length <= 1e6))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%s: the length is %g, but must be from 1e-6 to 1e6", figure->name,
                        def->length);
    if (!(def->thickness >= 1e-6 && def->thickness <= 0.5))
        return PAL_FAIL(
            error, PALPA_INVALID_ARGUMENT,
            "%s: the thickness is %g, but is a fraction of the length, from 1e-6 to 0.5",
            figure->name, def->thickness);
    const size_t most = (size_t)fmin(2 * sqrt((double)def->node_count), MOST_SNAKE_BONES);
    if (def->shape == PALPA_SNAKE_SKIN && (def->bone_count < 1 || def->bone_count > most))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "snake: the bone count is %zu, but with %zu nodes must be from 1 to %zu",
                        def->bone_count, def->node_count, most);
    return PALPA_OK;
}

static void fill_link(const palpa_skin_shape_def *def, const pal_figure_bone *bones, size_t i,
                      const palpa_core_share *share, palpa_link_def *link)
{
    const pal_figure_bone *bone = &bones[i];
    *link = palpa_default_link_def();
    link->name = link->joint.name = bone->name;
    link->parent = bone->parent;
    const dvec at = i ? dvec_sub(bone->from, bones[bone->parent].from) : bone->from;
    dvec_put(link->joint.origin.position, 0, dvec_scale(at, def->length));
    if (i == 0) {
        link->joint.type = def->floats ? PALPA_FLOATING_JOINT : PALPA_FIXED_JOINT;
    } else {
        link->joint.type = PALPA_REVOLUTE_JOINT;
        dvec_put(link->joint.axis, 0, bone->axis);
        link->joint.lower = bone->lower;
        link->joint.upper = bone->upper;
    }
    link->mass = DENSITY * share->volume;
    dvec_put(link->center, 0, pal_step(dvec_at(share->center, 0), bone->from, -def->length));
    for (size_t k = 0; k < 6; k++)
        link->inertia[k] = DENSITY * share->inertia[k];
}

typedef struct parts {
    palpa_mesh mesh;
    size_t bone_count;
    pal_figure_bone *bones;
    double *segments;
    palpa_link_def *links;
} parts;

static palpa_status assemble(const palpa_skin_shape_def *def, parts *p, palpa_skin **skin,
                             palpa_robot **skeleton, palpa_error *error)
{
    PAL_TRY(figures[def->shape].make(def->node_count, &p->mesh, error));
    PAL_TRY(palpa_place_mesh(&p->mesh, def->length, palpa_pose_at(0, 0, 0), error));
    if (def->shape == PALPA_SNAKE_SKIN)
        pal_list_snake_bones(p->bone_count, p->bones);
    if (def->shape == PALPA_RUNNER_SKIN)
        pal_list_runner_bones(p->bones);
    for (size_t i = 0; i < p->bone_count; i++) {
        dvec_put(p->segments, 2 * i, dvec_scale(p->bones[i].from, def->length));
        dvec_put(p->segments, 2 * i + 1, dvec_scale(p->bones[i].to, def->length));
    }
    palpa_skin_def skin_def = palpa_default_skin_def();
    skin_def.vertices = palpa_doubles(p->mesh.vertices, p->mesh.vertex_count);
    skin_def.triangles = palpa_indices(p->mesh.triangles, p->mesh.triangle_count);
    skin_def.thickness = def->thickness * def->length;
    skin_def.segments = palpa_doubles(p->segments, p->bone_count);
    skin_def.resolution = def->resolution;
    PAL_TRY(palpa_create_skin(&skin_def, skin, error));
    if (!skeleton || p->bone_count == 0)
        return PALPA_OK;
    for (size_t i = 0; i < p->bone_count; i++)
        fill_link(def, p->bones, i, &(*skin)->shares[i], &p->links[i]);
    palpa_robot_def robot_def = palpa_default_robot_def();
    robot_def.name = figures[def->shape].name;
    robot_def.links = p->links;
    robot_def.link_count = p->bone_count;
    return palpa_create_robot(&robot_def, skeleton, error);
}

palpa_status palpa_make_skin(const palpa_skin_shape_def *def, palpa_skin **skin,
                             palpa_robot **skeleton, palpa_error *error)
{
    if (skeleton)
        *skeleton = NULL;
    if (!skin)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the place for the skin is NULL");
    *skin = NULL;
    PAL_TRY(check_figure(def, error));
    const size_t count = def->shape == PALPA_SNAKE_SKIN    ? def->bone_count
                         : def->shape == PALPA_RUNNER_SKIN ? PAL_RUNNER_BONES
                                                           : 0;
    parts p = {.bone_count = count,
               .bones = calloc(count + 1, sizeof *p.bones),
               .segments = calloc(6 * count + 1, sizeof *p.segments),
               .links = calloc(count + 1, sizeof *p.links)};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = p.bones && p.segments && p.links
                                    ? assemble(def, &p, skin, skeleton, error)
                                    : PAL_NO_MEMORY(error);
    palpa_free_mesh(&p.mesh);
    free(p.bones);
    free(p.segments);
    free(p.links);
    if (status != PALPA_OK) {
        palpa_destroy_skin(*skin);
        *skin = NULL;
    }
    return pal_leave_default_mode(&callers, status);
}
