/* Batches: many scenes in one world, which share its launches and never touch each other.
 *
 * A scene is a set of bodies, and is named by its number. A new world has one, scene 0. (It is not
 * a palpa_scene, which is a scene file.) A scene reaches the same bits alone or in any batch.
 *
 * Where a call takes `scenes`, that is a list of scene numbers, or NULL for all in their order. An
 * empty list chooses none. A call that changes scenes takes each at most once, and after a refusal
 * none has changed. */
#ifndef PALPA_BATCH_H
#define PALPA_BATCH_H

#include "palpa/body.h"

#define PALPA_MAX_SCENES 65536

/* Adds so many copies of a scene as it is now, after the scenes that there are. */
PALPA_API palpa_status palpa_grow_batch(palpa_world *world, size_t scene, size_t copies);

/* The count of scenes. */
PALPA_API size_t palpa_batch_size(const palpa_world *world);

/* The body's counterpart in a scene: a copy of it, or what it is a copy of, or itself. NULL if
 * there is none. Every call that takes a body takes it, and acts on that scene alone. */
PALPA_API palpa_body *palpa_batch_body(const palpa_body *body, size_t scene);

/* The number of the body's scene. */
PALPA_API size_t palpa_batch_index(const palpa_body *body);

/* Bodies that are added from now on join this scene. At first that is scene 0. */
PALPA_API palpa_status palpa_batch_add_to(palpa_world *world, size_t scene);

/* Gives each of the scenes that has no counterpart of the body a copy of it as it is now, without
 * its ties. */
PALPA_API palpa_status palpa_copy_to_batch(palpa_body *body, const palpa_array *scenes);

/* A step in which some scenes fail takes all the others to its end, leaves those as they were, and
 * returns the status of the first. These tell how the last step or preparation went for each: one
 * integer, a palpa_status, for each scene; and its message, or "", which lasts until the next. */
PALPA_API palpa_status palpa_read_batch_statuses(palpa_world *world, const palpa_array *scenes,
                                                 palpa_array statuses);
PALPA_API const char *palpa_batch_message(const palpa_world *world, size_t scene);

/* One number for each scene: the seconds that it has been stepped. */
PALPA_API palpa_status palpa_read_batch_times(palpa_world *world, const palpa_array *scenes,
                                              palpa_array times);

/* One for each scene: what palpa_hash_world() gives for a world of that scene alone. */
PALPA_API palpa_status palpa_hash_batch(palpa_world *world, const palpa_array *scenes,
                                        uint64_t *hashes, size_t count);

/* The rest act on the body's counterparts, as their namesakes in palpa/body.h do on one body. */

/* An item of 3 numbers for each vertex of the first scene, then for each of the second, and so on.
 */
PALPA_API palpa_status palpa_read_batch_positions(palpa_body *body, const palpa_array *scenes,
                                                  palpa_array positions);
PALPA_API palpa_status palpa_read_batch_velocities(palpa_body *body, const palpa_array *scenes,
                                                   palpa_array velocities);
PALPA_API palpa_status palpa_set_batch_positions(palpa_body *body, const palpa_array *scenes,
                                                 palpa_array positions);
PALPA_API palpa_status palpa_set_batch_velocities(palpa_body *body, const palpa_array *scenes,
                                                  palpa_array velocities);

/* An item for each scene. A pose is 7 numbers: its position and its rotation. A motion is 6: the
 * velocity and the spin of palpa_body_state. A wrench is 6: force and torque. */
PALPA_API palpa_status palpa_read_batch_poses(palpa_body *body, const palpa_array *scenes,
                                              palpa_array poses);
PALPA_API palpa_status palpa_read_batch_motions(palpa_body *body, const palpa_array *scenes,
                                                palpa_array motions);
PALPA_API palpa_status palpa_read_batch_wrenches(palpa_body *body, const palpa_array *scenes,
                                                 palpa_array wrenches);
PALPA_API palpa_status palpa_move_batch(palpa_body *body, const palpa_array *scenes,
                                        palpa_array poses);
/* `motions` may be empty, for rest. */
PALPA_API palpa_status palpa_place_batch(palpa_body *body, const palpa_array *scenes,
                                         palpa_array poses, palpa_array motions);

#endif
