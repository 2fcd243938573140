#include "io/scene/layered.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/quaternion.h"
#include "io/scene/robots.h"

static palpa_status refuse_keys(const pal_value *owner, const char *const *keys, const char *why)
{
    for (; *keys; keys++) {
        const pal_value value = pal_member(owner, *keys);
        if (value.json)
            return PAL_REFUSE(&value, "%s", why);
    }
    return PALPA_OK;
}

/* A chain has no limits of its own, and would fold until its skin crumples. */
static void limit_joint(palpa_joint_def *joint, double limit)
{
    if (joint->type == PALPA_FIXED_JOINT || joint->type == PALPA_FLOATING_JOINT)
        return;
    joint->upper = limit;
    if (joint->type == PALPA_BALL_JOINT)
        return;
    joint->type = PALPA_REVOLUTE_JOINT;
    joint->lower = -limit;
}

/* Puts the robot's frame where `skeleton` says, in the coordinates of the scaled surface. */
static palpa_status place_skeleton(const pal_value *owner, pal_scene_body *body)
{
    const bool is_chain = pal_member(owner, "chain").json != NULL;
    const pal_key keys[] = {{"position", NULL},
                            {"rotation", NULL},
                            {"q", NULL},
                            {"limit", is_chain ? NULL : "is only for a chain"},
                            {0}};
    double limit = 0.8; /* rad */
    const pal_value value = pal_member(owner, "skeleton");
    palpa_pose pose = palpa_pose_at(0, 0, 0);
    PAL_TRY(value.json ? pal_check_keys(&value, keys) : PALPA_OK);
    PAL_TRY(pal_read_number(&value, "limit", PAL_POSITIVE, &limit));
    PAL_TRY(pal_read_pose(&value, &pose));
    palpa_robot_def def = palpa_describe_robot(body->robot)->def;
    palpa_link_def *links = malloc(def.link_count * sizeof *links);
    if (!links)
        return PAL_NO_MEMORY(owner->error);
    def.links = memcpy(links, def.links, def.link_count * sizeof *links);
    for (palpa_link_def *link = links; link < links + def.link_count; link++) {
        if (is_chain)
            limit_joint(&link->joint, limit);
        if (link->parent == PALPA_NO_LINK)
            link->joint.origin = pal_compose_poses(pose, link->joint.origin);
    }
    palpa_robot *placed = NULL;
    const palpa_status status = palpa_create_robot(&def, &placed, owner->error);
    free(links);
    palpa_destroy_robot(body->robot);
    body->robot = placed;
    return pal_at_value(&value, status);
}

/* Nothing keeps such a link from going through whatever it meets. */
static palpa_status warn_of_bare_links(const palpa_scene *scene, const pal_scene_body *body,
                                       palpa_error *error)
{
    const palpa_skin_info *skin = palpa_describe_skin(body->skin);
    const palpa_link_def *links = palpa_describe_robot(body->robot)->def.links;
    for (size_t b = 0; b < skin->bone_count; b++) {
        if (links[b].mass == 0 || links[b].joint.type == PALPA_FIXED_JOINT ||
            skin->shares[b].volume != 0)
            continue;
        json_t *text = json_sprintf(
            "the link \"%s\" of the body \"%s\" carries no skin, and so touches nothing; check "
            "that \"skeleton\" puts it inside the surface, and that the surface has vertices there",
            links[b].name ? links[b].name : "", body->name);
        return json_array_append_new(scene->warnings, text) == 0 ? PALPA_OK : PAL_NO_MEMORY(error);
    }
    return PALPA_OK;
}

static palpa_status read_skin_and_bones(const pal_value *value, const palpa_scene *scene,
                                        pal_scene_body *body)
{
    PAL_TRY(pal_read_number(value, "layer", PAL_POSITIVE, &body->thickness));
    PAL_TRY(pal_read_shape(value, scene->path, body));
    if (body->skin)
        return refuse_keys(
            value,
            (const char *[]){"urdf", "srdf", "chain", "arm", "skeleton", "weights", "uvs", NULL},
            "this shape comes with its own core or bones, and its own atlas");
    if (pal_names_robot(value)) {
        PAL_TRY(pal_read_robot_model(value, scene, body));
        PAL_TRY(place_skeleton(value, body));
    }
    PAL_TRY(pal_read_skin(value, scene->path, body));
    return body->robot ? warn_of_bare_links(scene, body, value->error) : PALPA_OK;
}

static palpa_status read_core_motion(const pal_value *value, double duration, pal_scene_body *body)
{
    PAL_TRY(refuse_keys(
        value, (const char *[]){"q", "gait", "motors", "base", "srdf", "skeleton", "weights", NULL},
        "this body has a rigid core, and no skeleton; a \"urdf\" or a \"chain\" gives it one"));
    if (pal_member(value, "path").json)
        PAL_TRY(refuse_keys(value, (const char *[]){"spin", NULL},
                            "the body's path already sets its spin; give one or the other"));
    return pal_read_motion(value, duration, body);
}

palpa_pose pal_bone_move(const palpa_skin *skin, size_t bone, palpa_pose pose)
{
    return pal_compose_poses(pose, pal_invert_pose(palpa_describe_skin(skin)->rest_poses[bone]));
}

/* Its joints may start away from where they lie in the surface. */
static palpa_status bend_start(pal_scene_body *body, palpa_error *error)
{
    const palpa_skin_info *skin = palpa_describe_skin(body->skin);
    palpa_pose *moves = calloc(skin->bone_count, sizeof *moves);
    if (!moves)
        return PAL_NO_MEMORY(error);
    const palpa_status status = palpa_find_link_poses(body->robot, body->start_q, moves, error);
    for (size_t b = 0; status == PALPA_OK && b < skin->bone_count; b++)
        moves[b] = pal_compose_poses(body->pose, pal_bone_move(body->skin, b, moves[b]));
    for (size_t v = 0; status == PALPA_OK && v < skin->node_count; v++) {
        dvec sum = {0, 0, 0};
        for (size_t k = PALPA_NODE_BONES * v; k < PALPA_NODE_BONES * (v + 1); k++) {
            double point[3];
            palpa_place_point(moves[skin->bones[k]], body->mesh.vertices + 3 * v, point);
            sum = dvec_add(sum, dvec_scale(dvec_at(point, 0), skin->weights[k]));
        }
        dvec_put(body->start, v, sum);
    }
    free(moves);
    pal_find_bounds(body);
    return status;
}

palpa_status pal_read_layered(const pal_value *value, const palpa_scene *scene,
                              pal_scene_body *body)
{
    const pal_value material = pal_member(value, "material");
    PAL_TRY(refuse_keys(value, (const char *[]){"active", NULL},
                        "all joints of a layered body move at once"));
    PAL_TRY(read_skin_and_bones(value, scene, body));
    body->scale = 1; /* it is in the skin */
    if (body->robot && !pal_member(value, "urdf").json)
        PAL_TRY(refuse_keys(&material, (const char *[]){"core_density", NULL},
                            "the bones of this skeleton have their own masses"));
    PAL_TRY(body->robot ? pal_read_robot_motion(value, body)
                        : read_core_motion(value, scene->duration, body));
    PAL_TRY(pal_place_body(value, body));
    if (body->robot)
        PAL_TRY(pal_at_value(value, bend_start(body, value->error)));
    PAL_TRY(pal_read_young_map(value, scene->path, body));
    PAL_TRY(pal_read_regions(value, body));
    return pal_read_selections(value, body);
}

palpa_status pal_add_layered(const pal_scene_body *source, palpa_world *world, palpa_body **body)
{
    const palpa_soft_body_def *like = &source->material;
    palpa_layered_def def = palpa_default_layered_def();
    def.name = source->name;
    def.skin = source->skin;
    def.skeleton = source->robot;
    def.pose = source->pose;
    def.q = source->start_q;
    memcpy(def.velocity, like->velocity, sizeof def.velocity);
    memcpy(def.spin, source->spin, sizeof def.spin);
    def.is_driven = !source->robot && source->path.count > 0;
    def.core_density = source->core_density;
    def.young = like->young;
    def.youngs = like->youngs;
    def.poisson = like->poisson;
    def.density = like->density;
    def.damping = like->damping;
    def.viscosity = like->viscosity;
    def.friction = like->friction;
    def.contact_thickness = like->contact_thickness;
    def.self_contact = like->self_contact;
    return palpa_add_layered_body(world, &def, body);
}
