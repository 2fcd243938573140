/* The skin of a layered body: generated, or made from its mesh, with any weights and uvs. */
#include <stdlib.h>
#include <string.h>

#include "io/scene/layered.h"
#include "palpa/array_file.h"

palpa_status pal_take_surface(const palpa_skin *skin, pal_scene_body *body, palpa_error *error)
{
    const palpa_skin_info *info = palpa_describe_skin(skin);
    const size_t vertex_bytes = 3 * info->node_count * sizeof(double),
                 triangle_bytes = 3 * info->triangle_count * sizeof(uint32_t);
    palpa_free_mesh(&body->mesh);
    body->mesh = (palpa_mesh){.vertices = malloc(vertex_bytes),
                              .triangles = malloc(triangle_bytes),
                              .vertex_count = info->node_count,
                              .triangle_count = info->triangle_count};
    if (!body->mesh.vertices || !body->mesh.triangles)
        return PAL_NO_MEMORY(error);
    memcpy(body->mesh.vertices, info->surface.vertices, vertex_bytes);
    memcpy(body->mesh.triangles, info->surface.triangles, triangle_bytes);
    return PALPA_OK;
}

static palpa_status read_resolution(const pal_value *owner, uint32_t *resolution)
{
    const pal_value value = pal_member(owner, "atlas_resolution");
    size_t texels = *resolution;
    PAL_TRY(pal_read_count(owner, "atlas_resolution", 1, &texels));
    if (texels > PALPA_MAX_ATLAS_RESOLUTION)
        return PAL_REFUSE(&value, "is %zu, but the limit is %d texels across", texels,
                          PALPA_MAX_ATLAS_RESOLUTION);
    *resolution = (uint32_t)texels;
    return PALPA_OK;
}

palpa_status pal_read_skin_shape(const pal_value *value, palpa_skin_shape shape,
                                 pal_scene_body *body)
{
    const pal_key keys[] = {{"length", NULL},
                            {"points", NULL},
                            {"bones", shape == PALPA_SNAKE_SKIN ? NULL : "is only for a snake"},
                            {0}};
    palpa_skin_shape_def def = palpa_default_skin_shape_def(shape);
    PAL_TRY(pal_check_keys(value, keys));
    PAL_TRY(pal_read_number(value, "length", PAL_POSITIVE, &def.length));
    PAL_TRY(pal_read_count(value, "points", 1, &def.node_count));
    PAL_TRY(pal_read_count(value, "bones", 1, &def.bone_count));
    const bool is_layered = body->type == PALPA_LAYERED;
    if (is_layered) {
        def.length *= body->scale;
        def.thickness = body->thickness > 0 ? body->thickness / def.length : def.thickness;
        PAL_TRY(read_resolution(value->parent, &def.resolution));
        PAL_TRY(pal_read_base(value->parent, &def.floats));
    }
    PAL_TRY(pal_at_value(
        value, palpa_make_skin(&def, &body->skin, is_layered ? &body->robot : NULL, value->error)));
    PAL_TRY(pal_take_surface(body->skin, body, value->error));
    if (!is_layered) {
        palpa_destroy_skin(body->skin);
        body->skin = NULL;
    }
    return PALPA_OK;
}

/* What a skin's definition borrows. */
typedef struct skin_inputs {
    double *coordinates, *weights;
    uint32_t *bones;
    char *uv_path;
    palpa_shaped_array table, uvs;
} skin_inputs;

static double number_at(const palpa_shaped_array *array, size_t index)
{
    return array->type == PALPA_FLOAT32 ? (double)((const float *)array->data)[index]
                                        : ((const double *)array->data)[index];
}

/* Keeps the heaviest few of a vertex, in order. */
static void offer_bone(uint32_t bone, double weight, uint32_t *bones, double *weights)
{
    for (size_t k = PALPA_NODE_BONES; k-- > 0 && weight > weights[k];) {
        if (k + 1 < PALPA_NODE_BONES) {
            bones[k + 1] = bones[k];
            weights[k + 1] = weights[k];
        }
        bones[k] = bone;
        weights[k] = weight;
    }
}

static palpa_status read_weights(const pal_value *value, const char *scene_path,
                                 pal_scene_body *body, skin_inputs *in, palpa_skin_def *def)
{
    const size_t count = body->mesh.vertex_count,
                 width = palpa_describe_robot(body->robot)->def.link_count;
    palpa_array rows;
    PAL_TRY(pal_read_path(value, scene_path, "the path of an NPY file, in quotes",
                          &body->weights_path));
    PAL_TRY(pal_at_value(
        value, palpa_read_rows(body->weights_path, width, &in->table, &rows, value->error)));
    if (rows.count != count)
        return PAL_REFUSE(value,
                          "%s has %zu rows, but needs one for each of the mesh's %zu vertices",
                          body->weights_path, rows.count, count);
    in->bones = calloc(count, PALPA_NODE_BONES * sizeof *in->bones);
    in->weights = calloc(count, PALPA_NODE_BONES * sizeof *in->weights);
    if (!in->bones || !in->weights)
        return PAL_NO_MEMORY(value->error);
    for (size_t i = 0; i < count * width; i++) {
        const double weight = number_at(&in->table, i);
        const size_t first = PALPA_NODE_BONES * (i / width);
        if (!(weight >= 0 && isfinite(weight)))
            return PAL_REFUSE(value,
                              "%s: the weight of link %zu at vertex %zu is %g, but must be 0 or "
                              "more",
                              body->weights_path, i % width, i / width, weight);
        offer_bone((uint32_t)(i % width), weight, in->bones + first, in->weights + first);
    }
    def->bones = palpa_indices(in->bones, count);
    def->weights = palpa_doubles(in->weights, count);
    return PALPA_OK;
}

static palpa_status read_uvs(const pal_value *value, const char *scene_path, size_t triangles,
                             skin_inputs *in, palpa_skin_def *def)
{
    palpa_array rows;
    PAL_TRY(pal_read_path(value, scene_path, "the path of an NPY file, in quotes", &in->uv_path));
    PAL_TRY(pal_at_value(value, palpa_read_rows(in->uv_path, 2, &in->uvs, &rows, value->error)));
    if (rows.count != 3 * triangles)
        return PAL_REFUSE(value,
                          "%s has %zu pairs, but needs one for each corner of the mesh's %zu "
                          "triangles",
                          in->uv_path, rows.count, triangles);
    def->uvs = palpa_host_array(in->uvs.data, in->uvs.type, triangles, 0);
    return PALPA_OK;
}

static palpa_status read_bones(const pal_value *owner, const char *scene_path, pal_scene_body *body,
                               skin_inputs *in, palpa_skin_def *def)
{
    const pal_value skeleton = pal_member(owner, "skeleton"),
                    weights = pal_member(owner, "weights");
    in->coordinates =
        calloc(palpa_describe_robot(body->robot)->coordinate_count + 1, sizeof *in->coordinates);
    if (!in->coordinates)
        return PAL_NO_MEMORY(owner->error);
    palpa_neutral_coordinates(body->robot, in->coordinates);
    PAL_TRY(pal_read_coordinates(&skeleton, body->robot, in->coordinates));
    def->skeleton = body->robot;
    def->coordinates = in->coordinates;
    return weights.json ? read_weights(&weights, scene_path, body, in, def) : PALPA_OK;
}

static palpa_status make_skin(const pal_value *owner, const char *scene_path, pal_scene_body *body,
                              skin_inputs *in)
{
    const pal_value uvs = pal_member(owner, "uvs");
    palpa_mesh *mesh = &body->mesh;
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        mesh->vertices[i] *= body->scale;
    palpa_skin_def def = palpa_default_skin_def();
    def.vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    def.triangles = palpa_indices(mesh->triangles, mesh->triangle_count);
    def.thickness = body->thickness;
    PAL_TRY(read_resolution(owner, &def.resolution));
    if (body->robot)
        PAL_TRY(read_bones(owner, scene_path, body, in, &def));
    if (uvs.json)
        PAL_TRY(read_uvs(&uvs, scene_path, mesh->triangle_count, in, &def));
    PAL_TRY(pal_at_value(owner, palpa_create_skin(&def, &body->skin, owner->error)));
    return pal_take_surface(body->skin, body, owner->error);
}

palpa_status pal_read_skin(const pal_value *value, const char *scene_path, pal_scene_body *body)
{
    skin_inputs in = {0};
    const palpa_status status = make_skin(value, scene_path, body, &in);
    free(in.coordinates);
    free(in.weights);
    free(in.bones);
    free(in.uv_path);
    palpa_free_shaped_array(&in.table);
    palpa_free_shaped_array(&in.uvs);
    return status;
}
