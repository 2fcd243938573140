/* Articulated bodies in a running scene. */
#ifndef PAL_IO_SCENE_ROBOTS_H
#define PAL_IO_SCENE_ROBOTS_H

#include "io/scene/scene.h"

palpa_status pal_add_robot(const pal_scene_body *source, palpa_context *context, palpa_world *world,
                           palpa_jointed_body **jointed, palpa_error *error);

/* Gives each motor its target, at this share of the way from a key of the path to the next. */
palpa_status pal_aim_joints(const pal_scene_body *source, palpa_jointed_body *jointed, size_t key,
                            double share);

#endif
