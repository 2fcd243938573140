#include <stdlib.h>
#include <string.h>

#include "geometry/vector.h"
#include "io/scene/layered.h"
#include "io/scene/levels.h"
#include "io/text.h"

enum {
    MAX_NAME_BYTES = 72 /* fits in a file's name even if every byte is escaped there */
};

#define IN_MATERIAL "belongs inside the body's \"material\""
#define BESIDE_MATERIAL "belongs beside the body's \"material\""
#define BESIDE_BODIES "belongs beside the scene's \"bodies\""

static const pal_key body_keys[] = {{"name", NULL},
                                    {"type", NULL},
                                    {"mesh", NULL},
                                    {"box", NULL},
                                    {"sphere", NULL},
                                    {"sheet", NULL},
                                    {"organ", NULL},
                                    {"tool", NULL},
                                    {"shovel", NULL},
                                    {"socket", NULL},
                                    {"cylinder", NULL},
                                    {"capsule", NULL},
                                    {"room", NULL},
                                    {"course", NULL},
                                    {"tyre", NULL},
                                    {"head", NULL},
                                    {"snake", NULL},
                                    {"runner", NULL},
                                    {"cells", NULL},
                                    {"tet_size", NULL},
                                    {"display", NULL},
                                    {"scale", NULL},
                                    {"rotation", NULL},
                                    {"position", NULL},
                                    {"velocity", NULL},
                                    {"spin", NULL},
                                    {"mass", NULL},
                                    {"self_contact", NULL},
                                    {"material", NULL},
                                    {"contact_thickness", NULL},
                                    {"contact_method", NULL},
                                    {"field_resolution", NULL},
                                    {"path", NULL},
                                    {"pin", NULL},
                                    {"forces", NULL},
                                    {"regions", NULL},
                                    {"preloaded", NULL},
                                    {"haptics", NULL},
                                    {"urdf", NULL},
                                    {"srdf", NULL},
                                    {"chain", NULL},
                                    {"arm", NULL},
                                    {"active", NULL},
                                    {"base", NULL},
                                    {"q", NULL},
                                    {"gait", NULL},
                                    {"motors", NULL},
                                    {"layer", NULL},
                                    {"skeleton", NULL},
                                    {"weights", NULL},
                                    {"uvs", NULL},
                                    {"atlas_resolution", NULL},
                                    {"levels", NULL},
                                    {"adaptive", NULL},
                                    {"tolerance", NULL},
                                    {"model", IN_MATERIAL},
                                    {"young", IN_MATERIAL},
                                    {"poisson", IN_MATERIAL},
                                    {"density", IN_MATERIAL},
                                    {"damping", IN_MATERIAL},
                                    {"viscosity", IN_MATERIAL},
                                    {"friction", IN_MATERIAL},
                                    {"thickness", IN_MATERIAL},
                                    {"bending", IN_MATERIAL},
                                    {"core_density", IN_MATERIAL},
                                    {"young_map", IN_MATERIAL},
                                    {"attachments", BESIDE_BODIES},
                                    {"ignore", BESIDE_BODIES},
                                    {"plan", BESIDE_BODIES},
                                    {0}};

enum {
    ARTICULATED = PALPA_RIGID + 1, /* among the types */
    LAYERED
};

static const pal_key types[] = {
    [PALPA_SOFT] = {"soft", NULL},           [PALPA_STATIC] = {"static", NULL},
    [PALPA_KINEMATIC] = {"kinematic", NULL}, [PALPA_CLOTH] = {"cloth", NULL},
    [PALPA_RIGID] = {"rigid", NULL},         [ARTICULATED] = {"articulated", NULL},
    [LAYERED] = {"layered", NULL},           {0}};

static const char *name_of(palpa_body_type type)
{
    return types[type == PALPA_JOINTED   ? ARTICULATED
                 : type == PALPA_LAYERED ? LAYERED
                                         : (int)type]
        .name;
}

static const char *type_of(const pal_scene_body *body)
{
    return name_of(body->type);
}

static palpa_status read_name(const pal_value *value, const palpa_scene *scene,
                              pal_scene_body *body)
{
    const pal_value name = pal_member(value, "name");
    body->name = json_string_value(name.json);
    if (!body->name || strlen(body->name) > MAX_NAME_BYTES || !pal_is_printable(body->name))
        return PAL_EXPECT(&name, "text of 1 to 72 bytes, with no control characters");
    const json_t *earlier = json_object_get(scene->indices, body->name);
    if (earlier)
        return PAL_REFUSE(&name, "bodies[%zu] has this name too; each body needs its own",
                          (size_t)json_integer_value(earlier));
    return PALPA_OK;
}

static palpa_status allow_only_for(const pal_value *object, const char *key, palpa_body_type owner,
                                   const pal_scene_body *body)
{
    const pal_value value = pal_member(object, key);
    if (value.json && body->type != owner)
        return PAL_REFUSE(&value, "only a %s body takes this key, and this one is %s",
                          name_of(owner), type_of(body));
    return PALPA_OK;
}

static palpa_status allow_if_deforming(const pal_value *object, const char *key,
                                       const pal_scene_body *body)
{
    const pal_value value = pal_member(object, key);
    if (value.json && !pal_deforms(body))
        return PAL_REFUSE(&value, "only a soft body or a cloth takes this key, and this one is %s",
                          type_of(body));
    return PALPA_OK;
}

static palpa_status allow_if_elastic(const pal_value *object, const char *key,
                                     const pal_scene_body *body)
{
    const pal_value value = pal_member(object, key);
    if (value.json && !pal_is_elastic(body))
        return PAL_REFUSE(
            &value,
            "only a soft body, a cloth or a layered body takes this key, and this one is %s",
            type_of(body));
    return PALPA_OK;
}

static palpa_status refuse_keys_of_others(const pal_value *owner, const pal_scene_body *body)
{
    static const struct {
        const char *key;
        palpa_body_type type;
    } owned[] = {{"tet_size", PALPA_SOFT},    {"display", PALPA_SOFT},
                 {"levels", PALPA_CLOTH},     {"adaptive", PALPA_CLOTH},
                 {"tolerance", PALPA_CLOTH},  {"layer", PALPA_LAYERED},
                 {"skeleton", PALPA_LAYERED}, {"weights", PALPA_LAYERED},
                 {"uvs", PALPA_LAYERED},      {"atlas_resolution", PALPA_LAYERED}};
    for (size_t i = 0; i < PAL_LENGTH(owned); i++)
        PAL_TRY(allow_only_for(owner, owned[i].key, owned[i].type, body));
    PAL_TRY(allow_if_deforming(owner, "pin", body));
    PAL_TRY(allow_if_elastic(owner, "forces", body));
    return allow_if_elastic(owner, "regions", body);
}

static void use_default_material(pal_scene_body *body)
{
    const palpa_cloth_def cloth = palpa_default_cloth_def();
    body->material = palpa_default_soft_body_def();
    if (body->type == PALPA_LAYERED) {
        const palpa_layered_def layered = palpa_default_layered_def();
        body->material.young = layered.young;
        body->material.poisson = layered.poisson;
        body->material.density = layered.density;
        body->material.damping = layered.damping;
        body->material.viscosity = layered.viscosity;
        body->material.friction = layered.friction;
        body->material.self_contact = layered.self_contact;
        body->core_density = layered.core_density;
    }
    if (body->type != PALPA_CLOTH)
        return;
    body->material.young = cloth.young;
    body->material.poisson = cloth.poisson;
    body->material.density = cloth.density;
    body->thickness = cloth.thickness;
    body->bending = cloth.bending;
}

static palpa_status read_preloaded(const pal_value *owner, pal_scene_body *body)
{
    PAL_TRY(allow_only_for(owner, "preloaded", PALPA_SOFT, body));
    return pal_read_flag(owner, "preloaded", &body->material.preloaded);
}

static palpa_status read_self_contact(const pal_value *owner, pal_scene_body *body)
{
    if (body->type != PALPA_JOINTED)
        PAL_TRY(allow_if_elastic(owner, "self_contact", body));
    return pal_read_flag(owner, "self_contact", &body->material.self_contact);
}

static palpa_status read_mass_and_spin(const pal_value *owner, pal_scene_body *body)
{
    const pal_value mass = pal_member(owner, "mass"), material = pal_member(owner, "material");
    PAL_TRY(allow_only_for(owner, "mass", PALPA_RIGID, body));
    if (body->type != PALPA_LAYERED)
        PAL_TRY(allow_only_for(owner, "spin", PALPA_RIGID, body));
    if (mass.json && pal_member(&material, "density").json)
        return PAL_REFUSE(&mass, "the body's density already sets its mass; give one or the other");
    PAL_TRY(pal_read_number(owner, "mass", PAL_POSITIVE, &body->mass));
    return pal_read_numbers(owner, "spin", 3, body->spin);
}

static palpa_status read_material(const pal_value *owner, pal_scene_body *body)
{
    static const pal_key keys[] = {
        {"friction", NULL},         {"model", NULL},           {"young", NULL},
        {"poisson", NULL},          {"density", NULL},         {"damping", NULL},
        {"viscosity", NULL},        {"thickness", NULL},       {"bending", NULL},
        {"core_density", NULL},     {"young_map", NULL},       {"preloaded", BESIDE_MATERIAL},
        {"layer", BESIDE_MATERIAL}, {"mass", BESIDE_MATERIAL}, {0}};
    static const pal_key models[] = {[PALPA_SPRINGS] = {"springs", NULL},
                                     [PALPA_COROTATED] = {"corotated", NULL},
                                     [PALPA_NEO_HOOKEAN] = {"neo_hookean", NULL},
                                     {0}};
    palpa_soft_body_def *def = &body->material;
    const pal_value value = pal_member(owner, "material"), model = pal_member(&value, "model");
    if (!value.json)
        return PALPA_OK;
    PAL_TRY(pal_check_keys(&value, keys));
    PAL_TRY(allow_only_for(&value, "model", PALPA_SOFT, body));
    if (body->type == PALPA_LAYERED && pal_member(&value, "thickness").json)
        return PAL_REFUSE(&value, "the thickness of a skin is the body's \"layer\"");
    PAL_TRY(allow_only_for(&value, "core_density", PALPA_LAYERED, body));
    PAL_TRY(allow_only_for(&value, "young_map", PALPA_LAYERED, body));
    PAL_TRY(allow_only_for(&value, "thickness", PALPA_CLOTH, body));
    PAL_TRY(allow_only_for(&value, "bending", PALPA_CLOTH, body));
    for (const pal_key *key = keys + 1; key->name; key++)
        if (!(strcmp(key->name, "density") == 0 && pal_is_free(body)) &&
            !(strcmp(key->name, "damping") == 0 && body->type == PALPA_RIGID))
            PAL_TRY(allow_if_elastic(&value, key->name, body));
    PAL_TRY(pal_read_number(&value, "thickness", PAL_POSITIVE, &body->thickness));
    PAL_TRY(pal_read_number(&value, "bending", PAL_NOT_NEGATIVE, &body->bending));
    PAL_TRY(pal_read_number(&value, "core_density", PAL_POSITIVE, &body->core_density));
    size_t index = def->model;
    if (model.json)
        PAL_TRY(pal_read_choice(&model, "model", models, &index));
    def->model = (palpa_material_model)index;
    PAL_TRY(pal_read_number(&value, "young", PAL_POSITIVE, &def->young));
    PAL_TRY(pal_read_number(&value, "poisson", PAL_ANY_NUMBER, &def->poisson));
    PAL_TRY(pal_read_number(&value, "density", PAL_POSITIVE, &def->density));
    PAL_TRY(pal_read_number(&value, "damping", PAL_NOT_NEGATIVE, &def->damping));
    PAL_TRY(pal_read_number(&value, "viscosity", PAL_NOT_NEGATIVE, &def->viscosity));
    return pal_read_number(&value, "friction", PAL_NOT_NEGATIVE, &def->friction);
}

static palpa_status read_contact_method(const pal_value *owner, pal_scene_body *body)
{
    static const pal_key methods[] = {
        [PALPA_BVH] = {"bvh", NULL}, [PALPA_SPHERICAL] = {"spherical", NULL}, {0}};
    const pal_value value = pal_member(owner, "contact_method");
    size_t index = body->material.contact_method;
    PAL_TRY(allow_only_for(owner, "contact_method", PALPA_SOFT, body));
    if (value.json)
        PAL_TRY(pal_read_choice(&value, "contact_method", methods, &index));
    body->material.contact_method = (palpa_contact_method)index;
    return PALPA_OK;
}

static palpa_status read_field_resolution(const pal_value *owner, pal_scene_body *body)
{
    const pal_value value = pal_member(owner, "field_resolution");
    const double cells = json_number_value(value.json);
    if (!value.json)
        return PALPA_OK;
    if (pal_is_free(body))
        return PAL_REFUSE(&value,
                          "only a static or kinematic body takes this key, and this one is %s",
                          type_of(body));
    if (!(cells >= 1 && cells <= UINT32_MAX && cells == floor(cells)))
        return PAL_EXPECT(&value, "a whole number of cells, above 0");
    body->field_resolution = (size_t)cells;
    return PALPA_OK;
}

palpa_status pal_place_body(const pal_value *value, pal_scene_body *body)
{
    const size_t count = body->mesh.vertex_count;
    body->start = malloc(3 * count * sizeof *body->start);
    if (!body->start)
        return PAL_NO_MEMORY(value->error);
    memcpy(body->start, body->mesh.vertices, 3 * count * sizeof *body->start);
    palpa_mesh placed = {.vertices = body->start, .vertex_count = count};
    PAL_TRY(pal_at_value(value, palpa_place_mesh(&placed, body->scale, body->pose, value->error)));
    pal_find_bounds(body);
    return PALPA_OK;
}

void pal_find_bounds(pal_scene_body *body)
{
    dvec min = {INFINITY, INFINITY, INFINITY}, max = dvec_scale(min, -1);
    for (size_t i = 0; i < 3 * body->mesh.triangle_count; i++) {
        min = dvec_min(min, dvec_at(body->start, body->mesh.triangles[i]));
        max = dvec_max(max, dvec_at(body->start, body->mesh.triangles[i]));
    }
    dvec_put(body->min, 0, min);
    dvec_put(body->max, 0, max);
}

bool pal_names_robot(const pal_value *owner)
{
    return pal_member(owner, "urdf").json || pal_member(owner, "chain").json ||
           pal_member(owner, "arm").json;
}

static palpa_status refuse_robot_keys(const pal_value *owner, const pal_scene_body *body)
{
    static const char *const keys[] = {"urdf", "srdf", "chain", "arm",   "active",
                                       "base", "q",    "gait",  "motors"};
    for (size_t i = 0; i < PAL_LENGTH(keys); i++) {
        const pal_value value = pal_member(owner, keys[i]);
        if (value.json)
            return PAL_REFUSE(&value, "only an articulated body takes this key, and this one is %s",
                              type_of(body));
    }
    return allow_only_for(owner, "path", PALPA_KINEMATIC, body);
}

palpa_status pal_read_body(const pal_value *value, const palpa_scene *scene, pal_scene_body *body)
{
    const pal_value type = pal_member(value, "type");
    size_t index = 0;
    if (type.json)
        PAL_TRY(pal_read_choice(&type, "type", types, &index));
    body->type = index == ARTICULATED ? PALPA_JOINTED
                 : index == LAYERED   ? PALPA_LAYERED
                                      : (palpa_body_type)index;
    PAL_TRY(pal_check_keys(value, body_keys));
    PAL_TRY(pal_require(value, "type"));
    PAL_TRY(read_name(value, scene, body));
    PAL_TRY(refuse_keys_of_others(value, body));
    const bool is_robot =
        body->type == PALPA_JOINTED || (body->type == PALPA_KINEMATIC && pal_names_robot(value));
    PAL_TRY(is_robot || body->type == PALPA_LAYERED ? PALPA_OK : refuse_robot_keys(value, body));

    body->scale = 1;
    use_default_material(body);
    PAL_TRY(pal_read_number(value, "scale", PAL_POSITIVE, &body->scale));
    PAL_TRY(pal_read_number(value, "contact_thickness", PAL_NOT_NEGATIVE,
                            &body->material.contact_thickness));
    PAL_TRY(read_contact_method(value, body));
    PAL_TRY(read_field_resolution(value, body));
    PAL_TRY(read_material(value, body));
    PAL_TRY(read_preloaded(value, body));
    PAL_TRY(read_self_contact(value, body));
    PAL_TRY(read_mass_and_spin(value, body));
    if (body->type == PALPA_LAYERED)
        return pal_read_layered(value, scene, body);
    if (is_robot)
        return pal_read_robot_keys(value, scene, body);
    if (pal_has_mesh_keys(value))
        return pal_read_mesh_keys(value, scene, body);
    PAL_TRY(pal_read_motion(value, scene->duration, body));
    PAL_TRY(pal_read_shape(value, scene->path, body));
    PAL_TRY(pal_place_body(value, body));
    PAL_TRY(pal_read_surface_keys(value, scene->path, body));
    PAL_TRY(pal_read_regions(value, body));
    if (body->type == PALPA_CLOTH)
        PAL_TRY(pal_read_levels(value, body));
    return pal_deforms(body) ? pal_read_selections(value, body) : PALPA_OK;
}
