/* The keys of an articulated body. */
#include <stdlib.h>
#include <string.h>

#include "geometry/vector.h"
#include "io/scene/read.h"
#include "io/scene/robots.h"
#include "palpa/robot_file.h"
#include "palpa/robot_shapes.h"

static void keep_warning(void *user, const char *message)
{
    json_array_append_new(user, json_string(message));
}

static palpa_status read_urdf(const pal_value *owner, const palpa_scene *scene, bool floats,
                              pal_scene_body *body)
{
    const pal_value urdf = pal_member(owner, "urdf"), srdf = pal_member(owner, "srdf"),
                    material = pal_member(owner, "material");
    palpa_robot_file_def def = palpa_default_robot_file_def();
    char *srdf_path = NULL;
    PAL_TRY(
        pal_read_path(&urdf, scene->path, "the path of a URDF file, in quotes", &body->robot_path));
    if (srdf.json)
        PAL_TRY(
            pal_read_path(&srdf, scene->path, "the path of an SRDF file, in quotes", &srdf_path));
    def.srdf = srdf_path;
    def.floats = floats;
    if (body->type == PALPA_LAYERED)
        def.density = body->core_density;
    else if (pal_member(&material, "density").json)
        def.density = body->material.density;
    def.warnings = (palpa_warnings){keep_warning, scene->warnings};
    const palpa_status status =
        palpa_read_robot(body->robot_path, &def, &body->robot, owner->error);
    free(srdf_path);
    return pal_at_value(&urdf, status);
}

static palpa_status read_count(const pal_value *value, size_t *count)
{
    const double number = json_number_value(value->json);
    if (!(number >= 1 && number < PALPA_MAX_LINKS && number == floor(number)))
        return PAL_EXPECT(value, "a whole number, from 1 and below a million");
    *count = (size_t)number;
    return PALPA_OK;
}

static palpa_status read_chain(const pal_value *value, palpa_robot_shape_def *def)
{
    static const pal_key keys[] = {
        {"count", NULL},     {"length", NULL},  {"radius", NULL}, {"mass", NULL},
        {"stiffness", NULL}, {"damping", NULL}, {"joints", NULL}, {0}};
    static const pal_key kinds[] = {[PALPA_ALTERNATING_HINGES] = {"alternating", NULL},
                                    [PALPA_PARALLEL_HINGES] = {"parallel", NULL},
                                    [PALPA_BALL_JOINTS] = {"ball", NULL},
                                    {0}};
    if (!json_is_object(value->json))
        return read_count(value, &def->count);
    const pal_value count = pal_member(value, "count"), joints = pal_member(value, "joints");
    double *const numbers[] = {&def->length, &def->radius, &def->mass, &def->stiffness,
                               &def->damping};
    size_t kind = def->joints;
    PAL_TRY(pal_check_keys(value, keys));
    PAL_TRY(read_count(&count, &def->count));
    for (size_t i = 0; i < PAL_LENGTH(numbers); i++)
        PAL_TRY(pal_read_number(value, keys[i + 1].name, i < 3 ? PAL_POSITIVE : PAL_NOT_NEGATIVE,
                                numbers[i]));
    if (joints.json)
        PAL_TRY(pal_read_choice(&joints, "kind of joints", kinds, &kind));
    def->joints = (palpa_chain_joints)kind;
    return PALPA_OK;
}

palpa_status pal_read_base(const pal_value *owner, bool *floats)
{
    static const pal_key bases[] = {{"fixed", NULL}, {"floating", NULL}, {0}};
    const pal_value base = pal_member(owner, "base");
    size_t index = *floats;
    if (base.json)
        PAL_TRY(pal_read_choice(&base, "base", bases, &index));
    *floats = index;
    return PALPA_OK;
}

palpa_status pal_read_robot_model(const pal_value *owner, const palpa_scene *scene,
                                  pal_scene_body *body)
{
    const pal_value srdf = pal_member(owner, "srdf"), chain = pal_member(owner, "chain"),
                    arm = pal_member(owner, "arm"), material = pal_member(owner, "material"),
                    density = pal_member(&material, "density");
    const bool has_urdf = pal_member(owner, "urdf").json != NULL;
    const bool is_layered = body->type == PALPA_LAYERED;
    bool floats = is_layered;
    PAL_TRY(pal_read_base(owner, &floats));
    if (has_urdf + (chain.json != NULL) + (arm.json != NULL) != 1)
        return PAL_REFUSE(owner, "%s needs exactly one of urdf, chain and arm",
                          is_layered ? "a skeleton" : "an articulated body");
    if (has_urdf)
        return read_urdf(owner, scene, floats, body);
    if (srdf.json || (density.json && !is_layered))
        return PAL_REFUSE(srdf.json ? &srdf : &density, "only a body with a urdf takes this key");
    palpa_robot_shape_def def = palpa_default_robot_shape_def(arm.json ? PALPA_ARM : PALPA_CHAIN);
    def.floats = floats;
    if (arm.json && !(json_is_object(arm.json) && json_object_size(arm.json) == 0))
        return PAL_EXPECT(&arm, "{}");
    if (chain.json)
        PAL_TRY(read_chain(&chain, &def));
    return pal_at_value(owner, palpa_make_robot(&def, &body->robot, owner->error));
}

palpa_status pal_read_link_name(const pal_value *name, const palpa_robot *robot, bool of_joint,
                                uint32_t *link)
{
    const char *text = json_string_value(name->json), *what = of_joint ? "joint" : "link";
    *link = !text ? PALPA_NO_LINK : (of_joint ? palpa_find_joint : palpa_find_link)(robot, text);
    if (*link != PALPA_NO_LINK)
        return PALPA_OK;
    /* Only for the message, which names the nearest. */
    const palpa_robot_def *def = &palpa_describe_robot(robot)->def;
    pal_key *names = calloc(def->link_count + 1, sizeof *names);
    if (!names)
        return PAL_NO_MEMORY(name->error);
    size_t count = 0;
    for (const palpa_link_def *l = def->links; l < def->links + def->link_count; l++) {
        names[count].name = of_joint ? l->joint.name : l->name;
        count += names[count].name != NULL;
    }
    const palpa_status status = pal_read_choice(name, what, names, &count);
    free(names);
    return status;
}

static palpa_status check_limits(const pal_value *value, const palpa_joint_def *joint, double q)
{
    const bool slides = joint->type == PALPA_PRISMATIC_JOINT;
    const double slack = 1e-3 * (joint->upper - joint->lower);
    if ((slides || joint->type == PALPA_REVOLUTE_JOINT) &&
        (q < joint->lower - slack || q > joint->upper + slack))
        return PAL_REFUSE(value, "it is %g, but the joint goes from %g to %g %s", q, joint->lower,
                          joint->upper, slides ? "m" : "rad");
    return PALPA_OK;
}

static palpa_status read_coordinate(const pal_value *object, const char *key,
                                    const palpa_robot *robot, double *q)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    const pal_value value = pal_member(object, key);
    pal_value name = value;
    uint32_t link = 0;
    name.json = json_string(key);
    const palpa_status status = pal_read_link_name(&name, robot, true, &link);
    json_decref(name.json);
    PAL_TRY(status);
    const palpa_joint_def *joint = &info->def.links[link].joint;
    const uint32_t first = info->first_coordinates[link];
    if (joint->type == PALPA_FIXED_JOINT || joint->type == PALPA_FLOATING_JOINT)
        return PAL_REFUSE(&value, "this joint is %s; the body's position and rotation place it",
                          joint->type == PALPA_FIXED_JOINT ? "fixed" : "the floating base");
    /* A mimic joint may be listed beside its leader, as files of joint states do. */
    if (first == PALPA_NO_LINK)
        return json_object_get(object->json, info->def.links[joint->mimics].joint.name)
                   ? PALPA_OK
                   : PAL_REFUSE(&value, "this joint mimics \"%s\"; give that one",
                                info->def.links[joint->mimics].joint.name);
    if (joint->type == PALPA_BALL_JOINT)
        return pal_read_numbers(object, key, 4, q + first);
    PAL_TRY(pal_read_number(object, key, PAL_ANY_NUMBER, q + first));
    return check_limits(&value, joint, q[first]);
}

/* It may leave out the numbers of a floating base, which come first. */
static palpa_status read_coordinate_list(const pal_value *owner, const palpa_robot *robot,
                                         double *q)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    const pal_value list = pal_member(owner, "q");
    const size_t skipped =
        pal_floats(robot) && json_array_size(list.json) != info->coordinate_count ? 7 : 0;
    PAL_TRY(pal_read_numbers(owner, "q", info->coordinate_count - skipped, q + skipped));
    for (size_t l = 0; l < info->def.link_count; l++) {
        if (info->first_coordinates[l] == PALPA_NO_LINK || info->first_coordinates[l] < skipped)
            continue;
        const pal_value item = pal_item(&list, info->first_coordinates[l] - skipped);
        PAL_TRY(check_limits(&item, &info->def.links[l].joint, q[info->first_coordinates[l]]));
    }
    return PALPA_OK;
}

palpa_status pal_read_coordinates(const pal_value *owner, const palpa_robot *robot, double *q)
{
    const pal_value object = pal_member(owner, "q");
    if (json_is_array(object.json))
        return read_coordinate_list(owner, robot, q);
    if (object.json && !json_is_object(object.json))
        return PAL_EXPECT(&object, "joints' names, each with its coordinate, in { }; or a list");
    for (void *at = json_object_iter(object.json); at; at = json_object_iter_next(object.json, at))
        PAL_TRY(read_coordinate(&object, json_object_iter_key(at), robot, q));
    return PALPA_OK;
}

/* The first key of the path is where the body starts. */
static palpa_status read_targets(const pal_value *owner, pal_scene_body *body)
{
    static const pal_key keys[] = {
        {"time", NULL},
        {"q", NULL},
        {"position", "is for kinematic bodies; joints take their targets in \"q\""},
        {"rotation", "is for kinematic bodies; joints take their targets in \"q\""},
        {0}};
    const pal_value list = pal_member(owner, "path");
    const size_t count = json_array_size(list.json),
                 width = palpa_describe_robot(body->robot)->coordinate_count;
    pal_path *path = &body->path;
    if (list.json && count == 0)
        return PAL_EXPECT(&list, "a list of at least one key, each with a \"time\"");
    path->times = calloc(count + 1, sizeof *path->times);
    path->targets = calloc((count + 1) * width + 1, sizeof *path->targets);
    if (!path->times || !path->targets)
        return PAL_NO_MEMORY(owner->error);
    path->count = 1;
    palpa_neutral_coordinates(body->robot, path->targets);
    PAL_TRY(pal_read_coordinates(owner, body->robot, path->targets));
    for (size_t i = 0; i < count; i++) {
        const pal_value key = pal_item(&list, i);
        const double *last = path->targets + (path->count - 1) * width;
        PAL_TRY(pal_check_keys(&key, keys));
        PAL_TRY(pal_begin_key(&key, path));
        double *q = memmove(path->targets + (path->count - 1) * width, last, width * sizeof *q);
        PAL_TRY(pal_read_coordinates(&key, body->robot, q));
        if (path->count == 1) /* what the body itself says holds at time 0 */
            PAL_TRY(pal_read_coordinates(owner, body->robot, q));
    }
    return PALPA_OK;
}

static palpa_status read_motors(const pal_value *owner, pal_scene_body *body)
{
    static const pal_key keys[] = {{"stiffness", NULL}, {"damping", NULL}, {0}};
    const pal_value value = pal_member(owner, "motors");
    body->motor.mode = PALPA_MOTOR_POSITION;
    body->has_motors = value.json || pal_member(owner, "path").json || body->gait.count > 0;
    if (!value.json)
        return PALPA_OK;
    if (body->type == PALPA_KINEMATIC)
        return PAL_REFUSE(&value,
                          "a kinematic robot goes exactly where it is told, with no motors");
    PAL_TRY(pal_check_keys(&value, keys));
    PAL_TRY(pal_read_number(&value, "stiffness", PAL_NOT_NEGATIVE, &body->motor.stiffness));
    return pal_read_number(&value, "damping", PAL_NOT_NEGATIVE, &body->motor.damping);
}

palpa_status pal_read_robot_motion(const pal_value *value, pal_scene_body *body)
{
    body->pose = palpa_pose_at(0, 0, 0);
    PAL_TRY(pal_read_pose(value, &body->pose));
    PAL_TRY(pal_read_numbers(value, "velocity", 3, body->material.velocity));
    const bool spins = dvec_length(dvec_at(body->spin, 0)) > 0,
               moving = spins || dvec_length(dvec_at(body->material.velocity, 0)) > 0;
    const pal_value velocity = pal_member(value, spins ? "spin" : "velocity");
    if (moving && body->type == PALPA_KINEMATIC)
        return PAL_REFUSE(&velocity, "a kinematic robot moves only along its \"path\"");
    if (moving && !pal_floats(body->robot))
        return PAL_REFUSE(&velocity, "the base is fixed; give the body \"base\": \"floating\"");
    PAL_TRY(read_targets(value, body));
    PAL_TRY(pal_read_gait(value, body->robot, &body->gait));
    PAL_TRY(read_motors(value, body));
    body->start_q =
        calloc(palpa_describe_robot(body->robot)->coordinate_count + 1, sizeof *body->start_q);
    if (!body->start_q)
        return PAL_NO_MEMORY(value->error);
    pal_find_targets(body, 0, body->start_q);
    return PALPA_OK;
}

palpa_status pal_read_robot_keys(const pal_value *value, const palpa_scene *scene,
                                 pal_scene_body *body)
{
    static const char *const sizes[] = {"cells", "scale"};
    const size_t count = PAL_LENGTH(sizes);
    for (size_t i = 0; i < count || pal_shape_key(i - count); i++) {
        const pal_value other = pal_member(value, i < count ? sizes[i] : pal_shape_key(i - count));
        if (other.json)
            return PAL_REFUSE(&other, "an articulated body has its shape and its size from its "
                                      "urdf, chain or arm");
    }
    const pal_value active = pal_member(value, "active");
    if (active.json)
        PAL_TRY(read_count(&active, &body->active));
    PAL_TRY(pal_read_robot_model(value, scene, body));
    PAL_TRY(pal_read_robot_motion(value, body));
    body->type = body->type == PALPA_KINEMATIC ? PALPA_ANIMATED : body->type;
    PAL_TRY(pal_at_value(
        value, palpa_make_robot_mesh(body->robot, body->start_q, &body->mesh, value->error)));
    if (body->mesh.triangle_count == 0)
        return PAL_REFUSE(value, "no link of the robot has a surface");
    return pal_place_body(value, body);
}
