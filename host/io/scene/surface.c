/* A soft body's display mesh, and the tets of one that is given as a surface. Those need a device,
 * so they are made when the scene first starts. */
#include <stdlib.h>

#include "io/scene/read.h"

/* With no mesh yet. */
static palpa_status add_display(pal_scene_body *body, palpa_error *error)
{
    body->display = malloc(sizeof *body->display);
    if (!body->display)
        return PAL_NO_MEMORY(error);
    *body->display = (pal_scene_body){.type = body->type, .scale = body->scale, .pose = body->pose};
    return PALPA_OK;
}

palpa_status pal_read_surface_keys(const pal_value *value, const char *scene_path,
                                   pal_scene_body *body)
{
    const pal_value size = pal_member(value, "tet_size"), display = pal_member(value, "display");
    if (size.json && !pal_awaits_tets(body))
        return PAL_REFUSE(&size, "only a body whose \"mesh\" is a surface takes this key, and this "
                                 "one has its tets already");
    PAL_TRY(pal_read_number(value, "tet_size", PAL_POSITIVE, &body->material.tet_size));
    if (!display.json)
        return PALPA_OK;
    PAL_TRY(add_display(body, value->error));
    PAL_TRY(pal_read_mesh_file(&display, scene_path, body->display));
    palpa_mesh *mesh = &body->display->mesh;
    free(mesh->tets);
    mesh->tets = NULL;
    mesh->tet_count = 0;
    return pal_place_body(&display, body->display);
}

/* Of the scaled surface, so that every length is in metres. */
static palpa_status make_tets(const pal_scene_body *body, palpa_context *context, palpa_mesh *tets,
                              palpa_meshing_report *report, palpa_error *error)
{
    const palpa_mesh *surface = &body->mesh;
    double *scaled = calloc(3 * surface->vertex_count, sizeof *scaled);
    if (!scaled)
        return PAL_NO_MEMORY(error);
    for (size_t i = 0; i < 3 * surface->vertex_count; i++)
        scaled[i] = body->scale * surface->vertices[i];
    palpa_meshing_def def = palpa_default_meshing_def();
    def.tet_size = body->material.tet_size;
    const palpa_status status = palpa_tetrahedralize(
        context, palpa_doubles(scaled, surface->vertex_count),
        palpa_indices(surface->triangles, surface->triangle_count), &def, tets, report);
    free(scaled);
    return pal_relay(context, status, error);
}

static palpa_status warn_of_shortfall(palpa_scene *scene, const pal_scene_body *body,
                                      const palpa_meshing_report *report, palpa_error *error)
{
    json_t *text = json_sprintf("the body \"%s\", before its rotation and position: at a "
                                "\"tet_size\" of %.3g m, %s",
                                body->name, report->tet_size, report->shortfall);
    return pal_warn(scene, text, error);
}

/* Leaves what it makes in `filled`, but for the display, which goes to `body`. */
static palpa_status fill(palpa_scene *scene, const pal_value *value, palpa_context *context,
                         pal_scene_body *body, pal_scene_body *filled)
{
    const pal_value mesh = pal_member(value, "mesh");
    palpa_meshing_report report = {.size = sizeof report};
    const palpa_status status = make_tets(body, context, &filled->mesh, &report, value->error);
    if (status != PALPA_OK) {
        pal_locate_message(&mesh);
        return status;
    }
    filled->slack = PALPA_PIN_SLACK * report.tet_size;
    PAL_TRY(pal_place_body(value, filled));
    PAL_TRY(pal_read_regions(value, filled));
    PAL_TRY(pal_read_selections(value, filled));
    if (!report.follows)
        PAL_TRY(warn_of_shortfall(scene, body, &report, value->error));
    if (body->display)
        return PALPA_OK;
    PAL_TRY(add_display(body, value->error));
    body->display->mesh = body->mesh;
    body->display->start = body->start;
    body->mesh = (palpa_mesh){0};
    body->start = NULL;
    return PALPA_OK;
}

static palpa_status fill_body(palpa_scene *scene, const pal_value *value, palpa_context *context,
                              pal_scene_body *body)
{
    pal_scene_body filled = *body;
    filled.mesh = (palpa_mesh){0};
    filled.scale = 1;
    filled.start = filled.region_values = NULL;
    filled.pins = filled.forces = NULL;
    filled.pin_count = filled.force_count = 0;
    const palpa_status status = fill(scene, value, context, body, &filled);
    pal_free_shape(status == PALPA_OK ? body : &filled);
    filled.display = body->display;
    if (status == PALPA_OK)
        *body = filled;
    return status;
}

palpa_status pal_fill_surfaces(palpa_scene *scene, palpa_context *context, palpa_error *error)
{
    const pal_value root = {.json = scene->document, .key = scene->path, .error = error};
    const pal_value list = pal_member(&root, "bodies");
    for (size_t i = 0; i < scene->body_count; i++) {
        const pal_value value = pal_item(&list, i);
        if (pal_awaits_tets(&scene->bodies[i]))
            PAL_TRY(fill_body(scene, &value, context, &scene->bodies[i]));
    }
    return PALPA_OK;
}
