/* Cloth with levels in a scene. */
#ifndef PAL_IO_SCENE_LEVELS_H
#define PAL_IO_SCENE_LEVELS_H

#include "io/scene/read.h"

/* Reads `levels` and the keys that go with it. With any, a placed cloth's mesh becomes its finest,
 * so that boxes and frames see what the world does. */
palpa_status pal_read_levels(const pal_value *value, pal_scene_body *body);

/* For each of a cloth's finest triangles, the level at which it is simulated now. */
palpa_status pal_find_levels(const palpa_scene *scene, size_t body, double *levels,
                             palpa_error *error);

#endif
