/* A kinematic body whose path is a series of meshes, such as the frames of a plan. */
#include <stdlib.h>
#include <string.h>

#include "io/scene/read.h"

bool pal_has_mesh_keys(const pal_value *value)
{
    const pal_value list = pal_member(value, "path"), first = pal_item(&list, 0);
    return pal_member(&first, "mesh").json != NULL;
}

/* Leaves what it reads in `frame`, which has the body's scale and pose. */
static palpa_status read_frame(const pal_value *key, const char *scene_path, pal_scene_body *frame,
                               pal_scene_body *body)
{
    static const pal_key keys[] = {{"time", NULL}, {"mesh", NULL}, {0}};
    const pal_value mesh = pal_member(key, "mesh");
    const size_t count = body->mesh.vertex_count;
    PAL_TRY(pal_check_keys(key, keys));
    PAL_TRY(pal_begin_key(key, &body->path));
    if (body->path.count == 1)
        return PAL_REFUSE(key, "the body's own shape holds at time 0; give this key a later time");
    PAL_TRY(pal_read_mesh_file(&mesh, scene_path, frame));
    if (frame->mesh.vertex_count != count)
        return PAL_REFUSE(&mesh, "%s has %zu vertices, but the body has %zu", frame->mesh_path,
                          frame->mesh.vertex_count, count);
    PAL_TRY(pal_place_body(&mesh, frame));
    memcpy(body->path.targets + 3 * count * (body->path.count - 1), frame->start,
           3 * count * sizeof *frame->start);
    return PALPA_OK;
}

palpa_status pal_read_mesh_keys(const pal_value *value, const palpa_scene *scene,
                                pal_scene_body *body)
{
    const pal_value list = pal_member(value, "path"), velocity = pal_member(value, "velocity");
    if (velocity.json)
        return PAL_REFUSE(&velocity, "the body's path already sets its velocity");
    body->type = PALPA_ANIMATED;
    body->pose = palpa_pose_at(0, 0, 0);
    PAL_TRY(pal_read_pose(value, &body->pose));
    PAL_TRY(pal_read_shape(value, scene->path, body));
    PAL_TRY(pal_place_body(value, body));

    const size_t count = json_array_size(list.json), width = 3 * body->mesh.vertex_count;
    pal_path *path = &body->path;
    path->times = calloc(count + 1, sizeof *path->times);
    path->targets = calloc(count + 1, width * sizeof *path->targets);
    if (!path->times || !path->targets)
        return PAL_NO_MEMORY(value->error);
    memcpy(path->targets, body->start, width * sizeof *body->start);
    path->count = 1;
    for (size_t i = 0; i < count; i++) {
        const pal_value key = pal_item(&list, i);
        pal_scene_body frame = {.type = body->type, .scale = body->scale, .pose = body->pose};
        const palpa_status status = read_frame(&key, scene->path, &frame, body);
        free(frame.mesh_path);
        pal_free_shape(&frame);
        PAL_TRY(status);
    }
    return PALPA_OK;
}
