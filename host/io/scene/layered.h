/* Layered bodies in a scene. */
#ifndef PAL_IO_SCENE_LAYERED_H
#define PAL_IO_SCENE_LAYERED_H

#include "io/scene/read.h"

/* Reads all of a layered body that follows its material, and places it. */
palpa_status pal_read_layered(const pal_value *value, const palpa_scene *scene,
                              pal_scene_body *body);

/* Generates one of the shapes that come as skins. A layered body keeps the skin and its skeleton,
 * and any other only the surface. */
palpa_status pal_read_skin_shape(const pal_value *value, palpa_skin_shape shape,
                                 pal_scene_body *body);

/* Makes the skin of the body's scaled mesh, on its skeleton if it has one. */
palpa_status pal_read_skin(const pal_value *value, const char *scene_path, pal_scene_body *body);

/* Replaces the body's mesh with a copy of the skin's surface. */
palpa_status pal_take_surface(const palpa_skin *skin, pal_scene_body *body, palpa_error *error);

/* Gives each triangle the modulus that the material's `young_map` has there, if there is one. */
palpa_status pal_read_young_map(const pal_value *value, const char *scene_path,
                                pal_scene_body *body);

/* What takes a point of the skin at rest to where a bone carries it, when that has this pose. */
palpa_pose pal_bone_move(const palpa_skin *skin, size_t bone, palpa_pose pose);

palpa_status pal_add_layered(const pal_scene_body *source, palpa_world *world, palpa_body **body);

#endif
