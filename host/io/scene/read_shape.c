#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/scene/layered.h"
#include "palpa/mesh_file.h"
#include "palpa/shapes.h"

enum {
    SKIN_CELLS = 24,   /* along or round a layered shape, unless the scene says */
    CLOTH_CELLS = 32,  /* along a sheet of cloth, unless the scene says */
    COARSEST_CELLS = 8 /* or its levels make up the rest */
};

typedef struct shape_format {
    const char *name;
    size_t axes; /* of its cells */
    const char *required;
    pal_key keys[4];
} shape_format;

static const shape_format formats[] = {
    [PALPA_BOX] = {"box", 3, "size", {{"size", NULL}, {"cells", NULL}}},
    [PALPA_SPHERE] = {"sphere", 3, "radius", {{"radius", NULL}, {"cells", NULL}}},
    [PALPA_SHEET] = {"sheet", 2, "size", {{"size", NULL}, {"cells", NULL}}},
    [PALPA_ORGAN] = {"organ", 3, NULL, {{"size", NULL}, {"cells", NULL}}},
    [PALPA_TOOL] = {"tool", 2, NULL, {{"radius", NULL}, {"length", NULL}, {"cells", NULL}}},
    [PALPA_SHOVEL] = {"shovel", 2, NULL, {{"size", NULL}, {"cells", NULL}}},
    [PALPA_SOCKET] = {"socket", 2, "size", {{"size", NULL}, {"radius", NULL}, {"cells", NULL}}},
    [PALPA_CYLINDER] = {"cylinder",
                        2,
                        "radius",
                        {{"radius", NULL}, {"length", NULL}, {"cells", NULL}}},
    [PALPA_CAPSULE] = {
        "capsule", 2, "radius", {{"radius", NULL}, {"length", NULL}, {"cells", NULL}}}};

/* The shapes that have no cells. They are numbered on from those above. */
enum {
    MESH = PAL_LENGTH(formats),
    ROOM,
    COURSE,
    FIRST_SKIN, /* the rest are as in palpa_skin_shape, from the tyre on */
    SHAPE_COUNT = FIRST_SKIN + PALPA_RUNNER_SKIN - PALPA_TYRE_SKIN + 1
};

const char *pal_shape_key(size_t index)
{
    static const char *const others[] = {"mesh", "room",  "course", "tyre",
                                         "head", "snake", "runner"};
    return index < MESH ? formats[index].name : index < SHAPE_COUNT ? others[index - MESH] : NULL;
}

palpa_status pal_read_path(const pal_value *value, const char *scene_path, const char *expected,
                           char **path)
{
    const char *name = json_string_value(value->json), *slash = strrchr(scene_path, '/');
    if (!name || !*name)
        return PAL_EXPECT(value, expected);
    const int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - scene_path) : 0;
    const size_t size = (size_t)folder_length + strlen(name) + 1;
    *path = malloc(size);
    if (!*path)
        return PAL_NO_MEMORY(value->error);
    snprintf(*path, size, "%.*s%s", folder_length, scene_path, name);
    return PALPA_OK;
}

palpa_status pal_read_mesh_file(const pal_value *value, const char *scene_path,
                                pal_scene_body *body)
{
    PAL_TRY(
        pal_read_path(value, scene_path, "the path of a mesh file, in quotes", &body->mesh_path));
    PAL_TRY(pal_at_value(value, palpa_read_mesh(body->mesh_path, &body->mesh, value->error)));
    if (body->mesh.triangle_count == 0)
        return PAL_REFUSE(value, "%s has no faces", body->mesh_path);
    /* Cloth that is given a solid is its skin. */
    if (body->type == PALPA_CLOTH)
        body->mesh.tet_count = 0;
    return PALPA_OK;
}

static palpa_status read_cells(const pal_value *owner, size_t axes, uint32_t cells[3])
{
    const pal_value value = pal_member(owner, "cells");
    if (!value.json)
        return PALPA_OK;
    if (cells[0] != 0)
        return PAL_REFUSE(&value, "is given both inside the shape and beside it");
    const double all = json_number_value(value.json);
    double counts[3] = {all, all, all};
    if (!json_is_number(value.json))
        PAL_TRY(pal_read_numbers(owner, "cells", axes, counts));
    for (size_t k = 0; k < axes && k < PAL_LENGTH(counts); k++) {
        if (counts[k] < 1 || counts[k] > PALPA_MAX_SHAPE_ELEMENTS || counts[k] != floor(counts[k]))
            return PAL_EXPECT(&value, "whole numbers, from 1 up to the limit of 12 million");
        cells[k] = (uint32_t)counts[k];
    }
    return PALPA_OK;
}

/* A skin bends only at its vertices, and the flat sides of a rigid shape have none. */
static void choose_skin_cells(palpa_shape_def *def)
{
    const double longest = fmax(fmax(def->extent[0], def->extent[1]), def->extent[2]);
    for (size_t k = 0; k < 3 && def->shape == PALPA_BOX && longest > 0; k++)
        def->cells[k] = (uint32_t)fmax(round(SKIN_CELLS * def->extent[k] / longest), 2);
    if (def->shape != PALPA_CYLINDER && def->shape != PALPA_CAPSULE)
        return;
    const double along = SKIN_CELLS * def->length / (2 * M_PI * def->radius);
    def->cells[0] = SKIN_CELLS;
    def->cells[1] = (uint32_t)fmin(ceil(along), SKIN_CELLS * SKIN_CELLS);
}

static palpa_status generate(const pal_value *owner, palpa_shape shape, pal_scene_body *body)
{
    const shape_format *format = &formats[shape];
    const pal_value value = pal_member(owner, format->name);
    palpa_shape_def def = palpa_default_shape_def(shape);
    /* A capsule is filled when the scene starts. */
    def.solid = body->type == PALPA_SOFT && shape != PALPA_CAPSULE;
    PAL_TRY(pal_check_keys(&value, format->keys));
    if (format->required)
        PAL_TRY(pal_require(&value, format->required));
    PAL_TRY(pal_read_numbers(&value, "size", shape == PALPA_SHEET ? 2 : 3, def.extent));
    PAL_TRY(pal_read_number(&value, "radius", PAL_POSITIVE, &def.radius));
    PAL_TRY(pal_read_number(&value, "length", PAL_POSITIVE, &def.length));
    PAL_TRY(read_cells(&value, format->axes, def.cells));
    PAL_TRY(read_cells(owner, format->axes, def.cells));
    const double longest = fmax(def.extent[0], def.extent[1]);
    size_t levels = 0;
    PAL_TRY(pal_read_count(owner, "levels", 0, &levels));
    const double cells = fmax(ldexp(CLOTH_CELLS, -(int)fmin((double)levels, 8)), COARSEST_CELLS);
    if (body->type == PALPA_CLOTH && shape == PALPA_SHEET && def.cells[0] == 0 && longest > 0)
        for (size_t k = 0; k < 2; k++)
            def.cells[k] = (uint32_t)fmax(round(cells * def.extent[k] / longest), 1);
    if (body->type == PALPA_LAYERED && def.cells[0] == 0)
        choose_skin_cells(&def);
    return pal_at_value(owner, palpa_make_shape(&def, &body->mesh, owner->error));
}

palpa_status pal_read_shape(const pal_value *value, const char *scene_path, pal_scene_body *body)
{
    size_t shape = SHAPE_COUNT;
    for (size_t i = 0; i < SHAPE_COUNT; i++) {
        if (!json_object_get(value->json, pal_shape_key(i)))
            continue;
        if (shape != SHAPE_COUNT)
            return PAL_REFUSE(value, "has both \"%s\" and \"%s\", but a body has one shape",
                              pal_shape_key(i == MESH ? i : shape),
                              pal_shape_key(i == MESH ? shape : i));
        shape = i;
    }
    if (shape == SHAPE_COUNT)
        return PAL_REFUSE(value,
                          "has no shape; give it one of mesh, box, sphere, cylinder, capsule, "
                          "sheet, organ, tool, shovel, socket, room, course, tyre, head, "
                          "snake or runner");
    if (shape < MESH)
        return generate(value, (palpa_shape)shape, body);
    const pal_value given = pal_member(value, pal_shape_key(shape));
    if (json_object_get(value->json, "cells"))
        return shape >= FIRST_SKIN
                   ? PAL_REFUSE(&given, "this shape takes \"points\", and no \"cells\"")
                   : PAL_REFUSE(value,
                                "only a generated shape takes \"cells\", and this body has a %s",
                                given.key);
    if (shape == MESH)
        return pal_read_mesh_file(&given, scene_path, body);
    if (shape >= FIRST_SKIN)
        return pal_read_skin_shape(&given, (palpa_skin_shape)(PALPA_TYRE_SKIN + shape - FIRST_SKIN),
                                   body);
    if (pal_is_elastic(body))
        return PAL_REFUSE(&given, "this shape is only for a body that keeps it; make it static");
    return shape == ROOM ? pal_read_room(&given, body) : pal_read_course(&given, body);
}
