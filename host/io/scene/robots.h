/* Articulated bodies in a scene. */
#ifndef PAL_IO_SCENE_ROBOTS_H
#define PAL_IO_SCENE_ROBOTS_H

#include "io/scene/scene.h"

/* Whether a joint moves the link. */
bool pal_link_moves(const palpa_robot *robot, uint32_t link);

static inline bool pal_floats(const palpa_robot *robot)
{
    return palpa_describe_robot(robot)->def.links->joint.type == PALPA_FLOATING_JOINT;
}

/* The last link that is on the way to every tip of the moving ones. */
palpa_status pal_find_hand(const palpa_robot *robot, uint32_t *hand, palpa_error *error);

/* The coordinates at this share of the way, as a sweep moves them. */
void pal_blend_coordinates(const palpa_robot *robot, const double *from, const double *to,
                           double share, double *q);

/* Fills in the vertices of all its surfaces, with its frame at `pose`. */
palpa_status pal_pose_robot(const palpa_robot *robot, palpa_pose pose, const double *q,
                            double *vertices, palpa_error *error);

palpa_status pal_add_robot(const pal_scene_body *source, palpa_context *context, palpa_world *world,
                           palpa_jointed_body **jointed, palpa_error *error);

/* The coordinates that the body's path and gait ask for at that time. */
void pal_find_targets(const pal_scene_body *source, double time, double *q);

/* Gives those to the motors of an articulated or a layered body. */
palpa_status pal_aim_joints(const pal_scene_body *source, palpa_context *context,
                            const pal_running_body *running, double time, palpa_error *error);

#endif
