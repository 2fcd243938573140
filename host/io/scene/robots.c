#include "io/scene/robots.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/quaternion.h"

palpa_status pal_aim_joints(const pal_scene_body *source, palpa_jointed_body *jointed, size_t key,
                            double share)
{
    const palpa_robot_info *info = palpa_describe_robot(source->robot);
    const double *from = source->path.targets + key * info->coordinate_count,
                 *to = share > 0 ? from + info->coordinate_count : from;
    for (uint32_t l = 0; l < info->def.link_count; l++) {
        const palpa_joint_type type = info->def.links[l].joint.type;
        const uint32_t first = info->first_coordinates[l];
        if (first == PALPA_NO_LINK || type == PALPA_FLOATING_JOINT)
            continue;
        palpa_motor motor = {.mode = PALPA_MOTOR_POSITION,
                             .target = {from[first] + share * (to[first] - from[first])}};
        if (type == PALPA_BALL_JOINT) {
            palpa_pose ends[2] = {{{0}, {0}}, {{0}, {0}}};
            memcpy(ends[0].rotation, from + first, sizeof ends[0].rotation);
            memcpy(ends[1].rotation, to + first, sizeof ends[1].rotation);
            ends[0] = palpa_blend_poses(ends[0], ends[1], share);
            memcpy(motor.target, ends[0].rotation, sizeof motor.target);
        }
        PAL_TRY(palpa_set_jointed_motor(jointed, l, &motor));
    }
    return PALPA_OK;
}

palpa_status pal_add_robot(const pal_scene_body *source, palpa_context *context, palpa_world *world,
                           palpa_jointed_body **jointed, palpa_error *error)
{
    const palpa_robot_info *info = palpa_describe_robot(source->robot);
    double *v = calloc(info->speed_count + 1, sizeof *v);
    if (!v)
        return PAL_NO_MEMORY(error);
    const palpa_joint_def *root = &info->def.links->joint;
    if (root->type == PALPA_FLOATING_JOINT)
        dvec_put(v, 0,
                 dquat_apply(dquat_invert(dquat_of(pal_compose_poses(source->pose, root->origin))),
                             dvec_at(source->material.velocity, 0)));
    palpa_jointed_def def = palpa_default_jointed_def();
    def.name = source->name;
    def.pose = source->pose;
    def.q = source->path.targets;
    def.v = v;
    def.active = source->active;
    def.friction = source->material.friction;
    def.contact_thickness = source->material.contact_thickness;
    def.self_contact = source->material.self_contact;
    palpa_status status = palpa_add_jointed_body(world, source->robot, &def, jointed);
    free(v);
    if (status == PALPA_OK && source->has_motors)
        status = pal_aim_joints(source, *jointed, 0, 0);
    return pal_relay(context, status, error);
}
