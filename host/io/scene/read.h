/* The parts of the scene reader. Each leaves what it allocates in the scene, which frees it. */
#ifndef PAL_IO_SCENE_READ_H
#define PAL_IO_SCENE_READ_H

#include "io/scene/scene.h"
#include "io/scene/value.h"

/* Takes over the document, whose files are found from the folder of `path`. */
palpa_status pal_read_document(const char *path, json_t *document, palpa_scene **scene,
                               palpa_error *error);

/* Takes over the text, which may be NULL for want of memory. */
palpa_status pal_warn(palpa_scene *scene, json_t *text, palpa_error *error);

palpa_status pal_read_body(const pal_value *value, const palpa_scene *scene, pal_scene_body *body);

/* Reads the mesh, or generates the shape, as the body's type needs it. */
palpa_status pal_read_shape(const pal_value *value, const char *scene_path, pal_scene_body *body);

/* The keys that give a shape, from index 0; NULL past the last. */
const char *pal_shape_key(size_t index);

palpa_status pal_read_room(const pal_value *value, pal_scene_body *body);
palpa_status pal_read_course(const pal_value *value, pal_scene_body *body);

/* Whether the keys of a body's path are meshes; and reading such a body's shape and motion. */
bool pal_has_mesh_keys(const pal_value *value);
palpa_status pal_read_mesh_keys(const pal_value *value, const palpa_scene *scene,
                                pal_scene_body *body);

/* Reads an articulated body's robot, pose and path, and places it. */
palpa_status pal_read_robot_keys(const pal_value *value, const palpa_scene *scene,
                                 pal_scene_body *body);

/* Its parts, which a layered body shares. pal_read_base() leaves *floats alone with no `base`. */
bool pal_names_robot(const pal_value *owner);
palpa_status pal_read_base(const pal_value *owner, bool *floats);
palpa_status pal_read_robot_model(const pal_value *owner, const palpa_scene *scene,
                                  pal_scene_body *body);
palpa_status pal_read_robot_motion(const pal_value *value, pal_scene_body *body);

/* Leaves alone the joints that the owner's `q` does not name. */
palpa_status pal_read_coordinates(const pal_value *owner, const palpa_robot *robot, double *q);

/* The link that has this name, or whose joint has. */
palpa_status pal_read_link_name(const pal_value *name, const palpa_robot *robot, bool of_joint,
                                uint32_t *link);

/* The file that `value` names, from the scene's folder. *path is from malloc. */
palpa_status pal_read_path(const pal_value *value, const char *scene_path, const char *expected,
                           char **path);

/* Reads the time of a key, and makes that the path's last, which has room. A key at time 0 takes
 * the place of the first. */
palpa_status pal_begin_key(const pal_value *key, pal_path *path);

/* Reads the body's pose at time 0, and its velocity or path. */
palpa_status pal_read_motion(const pal_value *value, double duration, pal_scene_body *body);

/* Leaves alone the part of the pose that the object does not give. */
palpa_status pal_read_pose(const pal_value *object, palpa_pose *pose);

/* Gives a kinematic body that has a velocity the path for that duration, in place of any other. */
palpa_status pal_extend_glide(pal_scene_body *body, double duration, palpa_error *error);

/* Reads the path of a pin box, if it has one. */
palpa_status pal_read_pin_path(const pal_value *box, pal_path *path);

/* Reads a placed soft body's `pin` and `forces`, and finds their vertices. */
palpa_status pal_read_selections(const pal_value *value, pal_scene_body *body);

/* Reads its `regions`, and gives each element its material. */
palpa_status pal_read_regions(const pal_value *value, pal_scene_body *body);

/* Makes room in `region_values`, unless there is some. The moduli come first. */
palpa_status pal_reserve_regions(pal_scene_body *body, palpa_error *error);

/* The file that `value` names, as the body's mesh. */
palpa_status pal_read_mesh_file(const pal_value *value, const char *scene_path,
                                pal_scene_body *body);

/* Finds where the mesh's vertices start. */
palpa_status pal_place_body(const pal_value *value, pal_scene_body *body);

/* Sets `min` and `max` from those. */
void pal_find_bounds(pal_scene_body *body);

/* Reads `tet_size` and `display`, once the shape has been. */
palpa_status pal_read_surface_keys(const pal_value *value, const char *scene_path,
                                   pal_scene_body *body);

/* Gives tets to each body that awaits them, and only then finds what its boxes select. */
palpa_status pal_fill_surfaces(palpa_scene *scene, palpa_context *context, palpa_error *error);

/* Builds the least of trees, so that compiling its kernels is not timed as a body's build. */
palpa_status pal_load_tree_kernels(palpa_context *context);

/* The material, the tets and the place of a soft body, which it borrows from. */
palpa_soft_body_def pal_soft_def_of(const pal_scene_body *body);

/* Frees the body's mesh, and all that was found from it. */
void pal_free_shape(pal_scene_body *body);

palpa_status pal_read_body_name(const pal_value *name, const palpa_scene *scene, size_t *index);

/* Reads each body's `haptics`, once all have their names. */
palpa_status pal_read_tools(const pal_value *root, palpa_scene *scene);

/* Reads `attachments` and `ignore`, after the bodies; and gives them to a world's bodies. */
palpa_status pal_read_couples(const pal_value *root, palpa_scene *scene);
palpa_status pal_join_couples(const palpa_scene *scene, palpa_context *context,
                              const pal_running_body *running, palpa_error *error);
void pal_free_couples(palpa_scene *scene);

#endif
