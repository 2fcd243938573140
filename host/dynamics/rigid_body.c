/* Adding and moving static and kinematic bodies. */
#include <stdlib.h>

#include "dynamics/faces.h"
#include "dynamics/solid_body.h"
#include "palpa/mesh.h"
#include "runtime/array.h"

palpa_rigid_body_def palpa_default_rigid_body_def(void)
{
    return (palpa_rigid_body_def){.size = sizeof(palpa_rigid_body_def),
                                  .type = PALPA_STATIC,
                                  .scale = 1,
                                  .pose = palpa_pose_at(0, 0, 0),
                                  .friction = 0.3};
}

static palpa_status take_mesh(palpa_body *body, const palpa_rigid_body_def *def)
{
    palpa_context *context = body->world->context;
    pal_rigid *rigid = &body->rigid;
    if (def->type != PALPA_STATIC && def->type != PALPA_KINEMATIC)
        return PAL_REFUSE_BODY(body, "%s", "type must be PALPA_STATIC or PALPA_KINEMATIC");
    if (def->triangles.count == 0 || def->triangles.count > PALPA_MAX_TRIANGLES)
        return PAL_REFUSE_BODY(body, "it has %zu triangles, but needs from 1 to %u",
                               def->triangles.count, PALPA_MAX_TRIANGLES);
    PAL_TRY(pal_take_vertices(body, def->vertices, def->scale, def->pose, &rigid->points));
    palpa_error what;
    pal_set_message(&what, "%s: triangles", body->name);
    PAL_TRY(pal_copy_indices(context, def->triangles, 3, body->vertex_count, what.message,
                             &body->triangles));
    body->triangle_count = def->triangles.count;

    const palpa_mesh mesh = {.vertices = rigid->points,
                             .triangles = body->triangles,
                             .vertex_count = body->vertex_count,
                             .triangle_count = body->triangle_count};
    palpa_mesh_measures measures;
    PAL_TRY(palpa_measure_mesh(&mesh, &measures, pal_error(context)));
    const dvec min = dvec_at(measures.min, 0), max = dvec_at(measures.max, 0);
    rigid->centre = dvec_scale(dvec_add(min, max), 0.5);
    rigid->half = dvec_scale(dvec_sub(max, min), 0.5);
    rigid->volume = measures.volume;
    rigid->target = def->pose;
    /* Contact is measured in floats about the centre: this is some 16 times their rounding. */
    body->thickness = fmax(body->thickness, 0x1p-20 * dvec_length(rigid->half));
    return PALPA_OK;
}

static palpa_status upload(palpa_body *body, size_t field_resolution, float (*points)[4])
{
    palpa_world *world = body->world;
    pal_rigid *rigid = &body->rigid;
    for (size_t v = 0; v < body->vertex_count; v++)
        pal_put_floats(points[v], 1, dvec_sub(dvec_at(rigid->points, v), rigid->centre));
    PAL_TRY(palpa_create_hierarchy(
        world->context, palpa_host_array(points, PALPA_FLOAT32, body->vertex_count, sizeof *points),
        palpa_indices(body->triangles, body->triangle_count), &rigid->tree));
    if (field_resolution > 0)
        return pal_append_solid(body, field_resolution);
    PAL_TRY(pal_append_rigid_faces(body, (uint32_t)world->shared.rigid_points.count));
    return pal_append(world->context, &world->shared.rigid_points, points, body->vertex_count,
                      sizeof *points);
}

static palpa_status make(palpa_world *world, const void *given, palpa_body **body)
{
    const palpa_rigid_body_def *def = given;
    PAL_TRY(pal_check_size(pal_error(world->context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_rigid_body_def()"));
    PAL_TRY(pal_new_body(world, def->type, def->name, def->friction, def->contact_thickness, body));
    PAL_TRY(take_mesh(*body, def));
    float(*points)[4] = calloc((*body)->vertex_count, sizeof *points);
    if (!points)
        return PAL_NO_MEMORY(pal_error(world->context));
    const palpa_status status = upload(*body, def->field_resolution, points);
    free(points);
    return status;
}

palpa_status palpa_add_rigid_body(palpa_world *world, const palpa_rigid_body_def *def,
                                  palpa_body **body)
{
    return pal_add_body(world, make, def, body);
}

palpa_status palpa_move_body(palpa_body *body, palpa_pose pose)
{
    PAL_TRY(pal_require_type(body, PALPA_KINEMATIC));
    PAL_TRY(pal_check_pose(pose, body->name, pal_error(body->world->context)));
    body->rigid.target = pose;
    return PALPA_OK;
}
