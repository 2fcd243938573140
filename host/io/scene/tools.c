/* The key `haptics`, and the calls that put a scene's body in a hand. */
#include <stdlib.h>
#include <string.h>

#include "geometry/quaternion.h"
#include "io/scene/read.h"
#include "runtime/float_mode.h"

static const double shell_mass = 0.01; /* kg: of an open mesh that is made free, and has none */

static palpa_status read_device(const pal_value *value, palpa_haptic_device *device)
{
    static const pal_key keys[] = {{"position", NULL},
                                   {"rotation", NULL},
                                   {"motion_scale", NULL},
                                   {"force_scale", NULL},
                                   {"max_force", NULL},
                                   {"stiffness", NULL},
                                   {"damping", NULL},
                                   {"max_torque", NULL},
                                   {"angular_stiffness", NULL},
                                   {"angular_damping", NULL},
                                   {0}};
    double *const numbers[] = {&device->motion_scale,      &device->force_scale,
                               &device->max_force,         &device->stiffness,
                               &device->damping,           &device->max_torque,
                               &device->angular_stiffness, &device->angular_damping};
    if (!value->json)
        return PALPA_OK;
    PAL_TRY(pal_check_keys(value, keys));
    for (size_t i = 0; i < PAL_LENGTH(numbers); i++)
        PAL_TRY(pal_read_number(value, keys[i + 2].name, i < 4 ? PAL_POSITIVE : PAL_NOT_NEGATIVE,
                                numbers[i]));
    return pal_read_pose(value, &device->pose);
}

static palpa_status read_jaws(const pal_value *list, const palpa_scene *scene, pal_scene_body *body)
{
    static const pal_key keys[] = {{"body", NULL}, {"hinge", NULL}, {"axis", NULL}, {0}};
    const size_t count = json_array_size(list->json);
    if (list->json && (count < 1 || count > PAL_LENGTH(body->jaws)))
        return PAL_EXPECT(list, "a list of one or two jaws");
    for (size_t j = 0; j < count; j++, body->jaw_count++) {
        const pal_value jaw = pal_item(list, j), name = pal_member(&jaw, "body");
        PAL_TRY(pal_check_keys(&jaw, keys));
        PAL_TRY(pal_read_body_name(&name, scene, &body->jaws[j]));
        const pal_scene_body *part = &scene->bodies[body->jaws[j]];
        if (part == body || pal_is_elastic(part) || part->robot ||
            (j == 1 && body->jaws[0] == body->jaws[1]))
            return PAL_REFUSE(
                &name,
                "each jaw must be a body of its own, and not soft, cloth, layered or articulated");
        PAL_TRY(pal_require(&jaw, "axis"));
        PAL_TRY(pal_read_numbers(&jaw, "hinge", 3, body->tool.jaws[j].hinge));
        PAL_TRY(pal_read_numbers(&jaw, "axis", 3, body->tool.jaws[j].axis));
    }
    return PALPA_OK;
}

static palpa_status read_tool(const pal_value *value, const palpa_scene *scene,
                              pal_scene_body *body)
{
    static const pal_key keys[] = {{"device", NULL},
                                   {"felt_mass", NULL},
                                   {"has_weight", NULL},
                                   {"jaws", NULL},
                                   {"jaw_angle", NULL},
                                   {"jaw_stiffness", NULL},
                                   {"max_jaw_torque", NULL},
                                   {"grasp_angle", NULL},
                                   {"trocar", NULL},
                                   {"shaft", NULL},
                                   {"stiffness", "belongs inside \"device\""},
                                   {"damping", "belongs inside \"device\""},
                                   {"max_force", "belongs inside \"device\""},
                                   {0}};
    const pal_value device = pal_member(value, "device"), jaws = pal_member(value, "jaws"),
                    weight = pal_member(value, "has_weight");
    palpa_tool_def *def = &body->tool;
    *def = palpa_default_tool_def();
    if (!value->json)
        return PALPA_OK;
    if (pal_is_elastic(body) || body->robot)
        return PAL_REFUSE(value, "only a rigid, static or kinematic body takes this key");
    PAL_TRY(pal_check_keys(value, keys));
    if (weight.json && !json_is_boolean(weight.json))
        return PAL_EXPECT(&weight, "true or false");
    body->has_device = device.json != NULL;
    def->has_weight = json_is_true(weight.json);
    def->has_trocar = pal_member(value, "trocar").json != NULL;
    PAL_TRY(pal_read_number(value, "felt_mass", PAL_NOT_NEGATIVE, &def->mass));
    PAL_TRY(pal_read_number(value, "jaw_angle", PAL_NOT_NEGATIVE, &def->jaw_angle));
    PAL_TRY(pal_read_number(value, "jaw_stiffness", PAL_POSITIVE, &def->jaw_stiffness));
    PAL_TRY(pal_read_number(value, "max_jaw_torque", PAL_POSITIVE, &def->max_jaw_torque));
    PAL_TRY(pal_read_number(value, "grasp_angle", PAL_NOT_NEGATIVE, &def->grasp_angle));
    PAL_TRY(pal_read_numbers(value, "trocar", 3, def->trocar));
    PAL_TRY(pal_read_numbers(value, "shaft", 3, def->shaft));
    PAL_TRY(read_device(&device, &def->device));
    return read_jaws(&jaws, scene, body);
}

palpa_status pal_read_tools(const pal_value *root, palpa_scene *scene)
{
    const pal_value list = pal_member(root, "bodies");
    for (size_t b = 0; b < scene->body_count; b++) {
        const pal_value body = pal_item(&list, b), value = pal_member(&body, "haptics");
        PAL_TRY(read_tool(&value, scene, &scene->bodies[b]));
    }
    return PALPA_OK;
}

/* The reader's parts blame the file, but here the value is the caller's. */
static palpa_status as_argument(palpa_status status)
{
    return status == PALPA_FILE_ERROR ? PALPA_INVALID_ARGUMENT : status;
}

static palpa_status find_tool(const palpa_scene *scene, const char *name, pal_scene_body **body,
                              palpa_error *error)
{
    if (!scene || !name)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the scene or the tool's name is NULL");
    const pal_value value = {.json = json_string_nocheck(name), .key = scene->path, .error = error};
    size_t index = 0;
    const palpa_status status = pal_read_body_name(&value, scene, &index);
    json_decref(value.json);
    PAL_TRY(as_argument(status));
    *body = &scene->bodies[index];
    if (pal_is_elastic(*body) || (*body)->robot || (*body)->type == PALPA_ANIMATED)
        return PAL_FAIL(
            error, PALPA_INVALID_ARGUMENT,
            "%s: the body \"%s\" deforms, but a tool must be rigid, static or kinematic",
            scene->path, name);
    return PALPA_OK;
}

/* A part of a tool starts at rest, and only the hand moves it. */
static palpa_status take_part(const palpa_scene *scene, pal_scene_body *part, palpa_body_type type,
                              palpa_pose pose, palpa_error *error)
{
    palpa_mesh_measures measures;
    PAL_TRY(palpa_measure_mesh(&part->mesh, &measures, error));
    pal_scene_body taken = *part;
    taken.pose = pose;
    const palpa_status status =
        pal_place_body(&(pal_value){.key = scene->path, .error = error}, &taken);
    free(status == PALPA_OK ? part->start : taken.start);
    PAL_TRY(as_argument(status));
    taken.type = type;
    taken.path.count = 0;
    memset(taken.material.velocity, 0, sizeof taken.material.velocity);
    memset(taken.spin, 0, sizeof taken.spin);
    if (type == PALPA_RIGID)
        taken.field_resolution = 0;
    if (type == PALPA_RIGID && taken.mass == 0 && measures.volume == 0)
        taken.mass = shell_mass;
    *part = taken;
    return PALPA_OK;
}

static palpa_status hold_body(palpa_scene *scene, const char *name, palpa_haptic_model model,
                              const palpa_pose *start, palpa_error *error)
{
    pal_scene_body *body;
    PAL_TRY(find_tool(scene, name, &body, error));
    if (scene->world)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%s: the scene has started; hold its bodies before that", scene->path);
    if ((unsigned)model > PALPA_GENERALIZED_PENALTY)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%d is not a palpa_haptic_model",
                        (int)model);
    const palpa_body_type type = model == PALPA_LINEAR_MODEL ? PALPA_RIGID : PALPA_KINEMATIC;
    const palpa_pose back = pal_invert_pose(body->pose);
    palpa_pose pose = body->pose;
    if (start) {
        const palpa_haptic_device *device = &body->tool.device;
        pose = *start;
        dvec_put(pose.position, 0, dvec_scale(dvec_at(start->position, 0), device->motion_scale));
        pose = pal_compose_poses(device->pose, pose);
    }
    PAL_TRY(take_part(scene, body, type, pose, error));
    for (size_t j = 0; j < body->jaw_count; j++) {
        pal_scene_body *jaw = &scene->bodies[body->jaws[j]];
        PAL_TRY(take_part(scene, jaw, type,
                          pal_compose_poses(pose, pal_compose_poses(back, jaw->pose)), error));
    }
    body->tool.model = model;
    return PALPA_OK;
}

palpa_status palpa_hold_scene_body(palpa_scene *scene, const char *name, palpa_haptic_model model,
                                   const palpa_pose *start, palpa_error *error)
{
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, hold_body(scene, name, model, start, error));
}

palpa_status palpa_scene_tool_def(const palpa_scene *scene, const char *name, palpa_tool_def *def,
                                  palpa_error *error)
{
    pal_scene_body *body;
    PAL_TRY(find_tool(scene, name, &body, error));
    if (!def)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the definition to fill in is NULL");
    *def = body->tool;
    def->body = palpa_scene_body(scene, name);
    for (size_t j = 0; j < body->jaw_count; j++)
        def->jaws[j].body = palpa_scene_body(scene, scene->bodies[body->jaws[j]].name);
    return PALPA_OK;
}

bool palpa_scene_has_device(const palpa_scene *scene, const char *name)
{
    pal_scene_body *body;
    return find_tool(scene, name, &body, NULL) == PALPA_OK && body->has_device;
}
