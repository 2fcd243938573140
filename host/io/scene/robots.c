#include "io/scene/robots.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/quaternion.h"

bool pal_link_moves(const palpa_robot *robot, uint32_t link)
{
    const palpa_link_def *links = palpa_describe_robot(robot)->def.links;
    while (link != PALPA_NO_LINK && links[link].joint.type == PALPA_FIXED_JOINT)
        link = links[link].parent;
    return link != PALPA_NO_LINK;
}

palpa_status pal_find_hand(const palpa_robot *robot, uint32_t *hand, palpa_error *error)
{
    const palpa_robot_def *def = &palpa_describe_robot(robot)->def;
    struct {
        uint32_t branches, child; /* that lead on to a moving joint; and one of them */
    } *ways = calloc(def->link_count, sizeof *ways);
    if (!ways)
        return PAL_NO_MEMORY(error);
    for (uint32_t l = 0; l < def->link_count; l++) {
        if (def->links[l].joint.type == PALPA_FIXED_JOINT || ways[l].branches)
            continue;
        for (uint32_t at = l; def->links[at].parent != PALPA_NO_LINK; at = def->links[at].parent) {
            const uint32_t parent = def->links[at].parent;
            if (ways[parent].branches && ways[parent].child == at)
                break;
            ways[parent].child = at;
            if (ways[parent].branches++)
                break;
        }
    }
    for (*hand = 0; ways[*hand].branches == 1;)
        *hand = ways[*hand].child;
    free(ways);
    return PALPA_OK;
}

static void blend_rotations(const double *from, const double *to, double share, double *blend)
{
    palpa_pose ends[2] = {{{0}, {0}}, {{0}, {0}}};
    memcpy(ends[0].rotation, from, sizeof ends[0].rotation);
    memcpy(ends[1].rotation, to, sizeof ends[1].rotation);
    ends[0] = palpa_blend_poses(ends[0], ends[1], share);
    memcpy(blend, ends[0].rotation, sizeof ends[0].rotation);
}

void pal_blend_coordinates(const palpa_robot *robot, const double *from, const double *to,
                           double share, double *q)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    for (size_t i = 0; i < info->coordinate_count; i++)
        q[i] = from[i] + share * (to[i] - from[i]);
    for (size_t l = 0; l < info->def.link_count && share > 0; l++) {
        const palpa_joint_type type = info->def.links[l].joint.type;
        const size_t first = info->first_coordinates[l] + (type == PALPA_FLOATING_JOINT ? 3 : 0);
        if (type == PALPA_BALL_JOINT || type == PALPA_FLOATING_JOINT)
            blend_rotations(from + first, to + first, share, q + first);
    }
}

palpa_status pal_pose_robot(const palpa_robot *robot, palpa_pose pose, const double *q,
                            double *vertices, palpa_error *error)
{
    palpa_mesh mesh;
    PAL_TRY(palpa_make_robot_mesh(robot, q, &mesh, error));
    const palpa_status status = palpa_place_mesh(&mesh, 1, pose, error);
    memcpy(vertices, mesh.vertices, 3 * mesh.vertex_count * sizeof *vertices);
    palpa_free_mesh(&mesh);
    return status;
}

void pal_find_targets(const pal_scene_body *source, double time, double *q)
{
    const size_t width = palpa_describe_robot(source->robot)->coordinate_count;
    size_t key = 0;
    const double share = pal_share_at(&source->path, time, &key),
                 *from = source->path.targets + key * width;
    pal_blend_coordinates(source->robot, from, share > 0 ? from + width : from, share, q);
    pal_add_gait(&source->gait, source->robot, time, q);
}

palpa_status pal_aim_joints(const pal_scene_body *source, palpa_context *context,
                            const pal_running_body *running, double time, palpa_error *error)
{
    const palpa_robot_info *info = palpa_describe_robot(source->robot);
    double *q = calloc(info->coordinate_count + 1, sizeof *q);
    if (!q)
        return PAL_NO_MEMORY(error);
    pal_find_targets(source, time, q);
    palpa_status status = PALPA_OK;
    for (uint32_t l = 0; l < info->def.link_count && status == PALPA_OK; l++) {
        const palpa_joint_type type = info->def.links[l].joint.type;
        const uint32_t first = info->first_coordinates[l];
        if (first == PALPA_NO_LINK || type == PALPA_FLOATING_JOINT)
            continue;
        palpa_motor motor = source->motor;
        memcpy(motor.target, q + first, (type == PALPA_BALL_JOINT ? 4 : 1) * sizeof *q);
        status = running->jointed ? palpa_set_jointed_motor(running->jointed, l, &motor)
                                  : palpa_set_layered_motor(running->body, l, &motor);
    }
    free(q);
    return pal_relay(context, status, error);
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
    def.q = source->start_q;
    def.v = v;
    def.active = source->active;
    def.friction = source->material.friction;
    def.contact_thickness = source->material.contact_thickness;
    def.self_contact = source->material.self_contact;
    const palpa_status status = palpa_add_jointed_body(world, source->robot, &def, jointed);
    free(v);
    return pal_relay(context, status, error);
}
