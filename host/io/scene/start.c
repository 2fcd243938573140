#include <stdlib.h>
#include <string.h>

#include "geometry/vector.h"
#include "io/scene/layered.h"
#include "io/scene/robots.h"
#include "palpa/display.h"
#include "palpa/hierarchy.h"
#include "runtime/clock.h"
#include "runtime/float_mode.h"

static palpa_status apply_forces(const pal_scene_body *source, palpa_context *context,
                                 palpa_body *body, palpa_error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < source->force_count; i++)
        count += source->forces[i].count;
    if (count == 0)
        return PALPA_OK;
    struct {
        double force[3];
        uint32_t vertex;
    } *loads = calloc(count, sizeof *loads), *load = loads;
    if (!loads)
        return PAL_NO_MEMORY(error);
    for (const pal_selection *box = source->forces; box < source->forces + source->force_count;
         box++) {
        for (size_t i = 0; i < box->count; i++, load++) {
            dvec_put(load->force, 0, dvec_scale(dvec_at(box->force, 0), 1 / (double)box->count));
            load->vertex = box->vertices[i];
        }
    }
    const palpa_status status =
        palpa_set_forces(body, palpa_host_array(&loads->vertex, PALPA_UINT32, count, sizeof *loads),
                         palpa_host_array(loads->force, PALPA_FLOAT64, count, sizeof *loads));
    free(loads);
    return pal_relay(context, status, error);
}

static palpa_status add_cloth(const pal_scene_body *source, const palpa_soft_body_def *like,
                              palpa_world *world, palpa_body **body)
{
    const palpa_mesh *mesh = source->levels.count ? &source->levels.coarsest : &source->mesh;
    palpa_cloth_def def = {.size = sizeof def,
                           .name = like->name,
                           .vertices = palpa_doubles(mesh->vertices, mesh->vertex_count),
                           .triangles = palpa_indices(mesh->triangles, mesh->triangle_count),
                           .scale = like->scale,
                           .pose = like->pose,
                           .thickness = source->thickness,
                           .young = like->young,
                           .poisson = like->poisson,
                           .density = like->density,
                           .bending = source->bending,
                           .damping = like->damping,
                           .viscosity = like->viscosity,
                           .friction = like->friction,
                           .contact_thickness = like->contact_thickness,
                           .self_contact = like->self_contact,
                           .youngs = like->youngs,
                           .poissons = like->poissons,
                           .densities = like->densities,
                           .levels = source->levels.count,
                           .adaptive = source->levels.is_adaptive,
                           .tolerance = source->levels.tolerance};
    memcpy(def.velocity, like->velocity, sizeof def.velocity);
    return palpa_add_cloth(world, &def, body);
}

static palpa_status attach_display(const pal_scene_body *display, palpa_body *body)
{
    palpa_display_def def = palpa_default_display_def();
    def.vertices = palpa_doubles(display->mesh.vertices, display->mesh.vertex_count);
    def.triangles = palpa_indices(display->mesh.triangles, display->mesh.triangle_count);
    def.scale = display->scale;
    def.pose = display->pose;
    def.max_gap = display->mesh_path ? def.max_gap : INFINITY; /* a lost part was warned of */
    return palpa_attach_display(body, &def);
}

palpa_soft_body_def pal_soft_def_of(const pal_scene_body *body)
{
    palpa_soft_body_def def = body->material;
    def.name = body->name;
    def.vertices = palpa_doubles(body->mesh.vertices, body->mesh.vertex_count);
    def.tets = palpa_indices(body->mesh.tets, body->mesh.tet_count);
    def.scale = body->scale;
    def.pose = body->pose;
    return def;
}

static palpa_status add_soft_body(const pal_scene_body *source, palpa_world *world,
                                  palpa_body **body)
{
    const palpa_soft_body_def def = pal_soft_def_of(source);
    PAL_TRY(source->type == PALPA_CLOTH ? add_cloth(source, &def, world, body)
                                        : palpa_add_soft_body(world, &def, body));
    if (source->display)
        PAL_TRY(attach_display(source->display, *body));
    for (size_t i = 0; i < source->pin_count; i++)
        PAL_TRY(palpa_pin_vertices(*body,
                                   palpa_indices(source->pins[i].vertices, source->pins[i].count)));
    return PALPA_OK;
}

palpa_status pal_load_tree_kernels(palpa_context *context)
{
    double corners[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    uint32_t triangle[] = {0, 1, 2};
    palpa_hierarchy *tree;
    PAL_TRY(palpa_create_hierarchy(context, palpa_doubles(corners, 3), palpa_indices(triangle, 1),
                                   &tree));
    palpa_destroy_hierarchy(tree);
    return PALPA_OK;
}

static palpa_status add_rigid_body(const pal_scene_body *source, palpa_context *context,
                                   palpa_world *world, palpa_body **body, double *build_ms)
{
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.name = source->name;
    def.type = source->type;
    def.triangles = palpa_indices(source->mesh.triangles, source->mesh.triangle_count);
    def.vertices = palpa_doubles(source->mesh.vertices, source->mesh.vertex_count);
    def.pose = source->pose;
    def.scale = source->scale;
    def.friction = source->material.friction;
    def.contact_thickness = source->material.contact_thickness;
    def.field_resolution = source->field_resolution;
    def.density = source->material.density;
    def.mass = source->mass;
    def.damping = source->material.damping;
    memcpy(def.velocity, source->material.velocity, sizeof def.velocity);
    memcpy(def.spin, source->spin, sizeof def.spin);
    if (*build_ms == 0)
        PAL_TRY(pal_load_tree_kernels(context));
    const double began = pal_now_ms();
    PAL_TRY(palpa_add_rigid_body(world, &def, body));
    *build_ms += pal_now_ms() - began;
    return PALPA_OK;
}

static palpa_status add_body(const pal_scene_body *source, palpa_context *context,
                             palpa_world *world, pal_running_body *running, double *build_ms,
                             palpa_error *error)
{
    if (source->type == PALPA_JOINTED)
        return pal_add_robot(source, context, world, &running->jointed, error);
    palpa_body **body = &running->body;
    PAL_TRY(pal_relay(context,
                      source->skin ? pal_add_layered(source, world, body)
                      : pal_deforms(source)
                          ? add_soft_body(source, world, body)
                          : add_rigid_body(source, context, world, body, build_ms),
                      error));
    return apply_forces(source, context, *body, error);
}

static bool report_progress(void *user, double fraction)
{
    const palpa_scene *scene = user;
    const double time = scene->now + fraction * (scene->next - scene->now);
    return !scene->progress.report ||
           scene->progress.report(scene->progress.user,
                                  scene->duration > 0 ? time / scene->duration : 0);
}

static palpa_status build_world(palpa_scene *scene, palpa_context *context, palpa_world **world,
                                pal_running_body *running, double *build_ms, palpa_error *error)
{
    palpa_world_def def = scene->world_def;
    def.progress = (palpa_progress){report_progress, scene};
    PAL_TRY(pal_relay(context, palpa_create_world(context, &def, world), error));
    for (size_t i = 0; i < scene->body_count; i++) {
        const pal_scene_body *source = &scene->bodies[i];
        PAL_TRY(add_body(source, context, *world, running + i, build_ms, error));
        if (source->has_motors && source->type != PALPA_ANIMATED)
            PAL_TRY(pal_aim_joints(source, context, running + i, 0, error));
    }
    return pal_join_couples(scene, context, running, error);
}

static palpa_status start_scene(palpa_scene *scene, palpa_context *context, palpa_progress progress,
                                palpa_error *error)
{
    if (!scene || !context)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the scene or the context is NULL");
    PAL_TRY(pal_fill_surfaces(scene, context, error));
    palpa_world *world = NULL;
    double build_ms = 0;
    pal_running_body *running = calloc(scene->body_count, sizeof *running);
    const palpa_status status = running
                                    ? build_world(scene, context, &world, running, &build_ms, error)
                                    : PAL_NO_MEMORY(error);
    if (status != PALPA_OK) {
        palpa_destroy_world(world);
        free(running);
        return PAL_FAIL(error, status, "%s: %s", scene->path, error ? error->message : "");
    }
    palpa_destroy_world(scene->world);
    free(scene->running);
    scene->context = context;
    scene->world = world;
    scene->running = running;
    scene->progress = progress;
    scene->build_ms = build_ms;
    scene->frame = 0;
    scene->now = scene->next = 0;
    return PALPA_OK;
}

palpa_status palpa_start_scene(palpa_scene *scene, palpa_context *context, palpa_progress progress,
                               palpa_error *error)
{
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, start_scene(scene, context, progress, error));
}

double palpa_scene_build_ms(const palpa_scene *scene)
{
    return scene ? scene->build_ms : 0;
}

size_t palpa_scene_step_count(const palpa_scene *scene)
{
    return scene ? scene->step_count : 0;
}

const char *palpa_scene_body_name(const palpa_scene *scene, size_t index)
{
    return scene && index < scene->body_count ? scene->bodies[index].name : NULL;
}

palpa_world *palpa_scene_world(const palpa_scene *scene)
{
    return scene ? scene->world : NULL;
}

static pal_running_body find_body(const palpa_scene *scene, const char *name)
{
    const json_t *index = scene && scene->world ? json_object_get(scene->indices, name) : NULL;
    return index ? scene->running[json_integer_value(index)] : (pal_running_body){0};
}

palpa_body *palpa_scene_body(const palpa_scene *scene, const char *name)
{
    return find_body(scene, name).body;
}

palpa_jointed_body *palpa_scene_jointed_body(const palpa_scene *scene, const char *name)
{
    return find_body(scene, name).jointed;
}

const palpa_robot *palpa_scene_robot(const palpa_scene *scene, const char *name)
{
    const json_t *index = scene ? json_object_get(scene->indices, name) : NULL;
    return index ? scene->bodies[json_integer_value(index)].robot : NULL;
}

palpa_wrench palpa_scene_wrench(const palpa_scene *scene, const char *name)
{
    return find_body(scene, name).wrench;
}
