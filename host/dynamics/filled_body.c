/* A soft body that is given as a surface, and reading the tets of any. */
#include <stdlib.h>

#include "dynamics/display.h"
#include "runtime/array.h"

/* In cells. Beyond this a whole part is missing, which a caller who gave no size does not expect.
 */
static const double greatest_loss = 2;

/* Fills the surface before it is posed, so that every pose gets the same tets. */
static palpa_status fill(palpa_body *body, const palpa_soft_body_def *def, palpa_mesh *mesh)
{
    palpa_context *context = body->world->context;
    palpa_meshing_report *report = body->soft.meshing = calloc(1, sizeof *report);
    if (!report)
        return PAL_NO_MEMORY(pal_error(context));
    report->size = sizeof *report;
    palpa_meshing_def meshing = palpa_default_meshing_def();
    meshing.tet_size = def->tet_size;
    double *points = NULL;
    palpa_status status = pal_take_vertices(body, def->vertices, def->scale, def->pose, &points);
    if (status == PALPA_OK) {
        status = palpa_tetrahedralize(context, palpa_doubles(points, def->vertices.count),
                                      def->triangles, &meshing, mesh, report);
        if (status != PALPA_OK)
            pal_set_message(pal_error(context), "%s: %s", body->name, pal_error(context)->message);
    }
    free(points);
    if (status == PALPA_OK && def->tet_size == 0 &&
        (report->distance > greatest_loss * report->tet_size || report->holes > 0))
        return PAL_REFUSE_BODY(body, "at a tet_size of %.3g m, %s; give a tet_size to accept that",
                               report->tet_size, report->shortfall);
    return status;
}

palpa_status pal_build_from_surface(palpa_body *body, const palpa_soft_body_def *def,
                                    pal_soft_builder build)
{
    palpa_mesh mesh = {0};
    palpa_status status = fill(body, def, &mesh);
    if (status == PALPA_OK) {
        palpa_soft_body_def solid = *def;
        solid.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
        solid.tets = palpa_indices(mesh.tets, mesh.tet_count);
        solid.scale = 1;
        status = build(body, &solid);
    }
    palpa_free_mesh(&mesh);
    PAL_TRY(status);
    const palpa_display_def display = {sizeof display, def->vertices, def->triangles,
                                       def->scale,     def->pose,     INFINITY};
    return palpa_attach_display(body, &display);
}

palpa_status palpa_read_tets(palpa_body *body, palpa_array tets)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    if (body->layered)
        return PAL_REFUSE_BODY(body, "%s", "it is layered, so palpa_describe_skin() has its tets");
    return pal_deliver(body->world->context, palpa_indices(body->soft.tets, body->tet_count), tets,
                       4, body->name);
}

const palpa_meshing_report *palpa_body_meshing(const palpa_body *body)
{
    return body ? body->soft.meshing : NULL;
}
