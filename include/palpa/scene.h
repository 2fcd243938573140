/* Scene files: reading them, running them and recording the run. In libpalpa_io.
 * docs/scenes.md describes the format. */
#ifndef PALPA_SCENE_H
#define PALPA_SCENE_H

#include "palpa/haptics.h"
#include "palpa/jointed.h"

typedef struct palpa_scene palpa_scene;

/* Reads the file and its meshes, and needs no device. On failure *scene is NULL. */
PALPA_API palpa_status palpa_read_scene(const char *path, palpa_scene **scene, palpa_error *error);

/* Destroys its world too, so comes before the context's end. Accepts NULL. */
PALPA_API void palpa_destroy_scene(palpa_scene *scene);

/* Things in the file that are allowed but probably not meant, from index 0; NULL past the last.
 * The first start adds one for each surface that its tets do not follow. */
PALPA_API const char *palpa_scene_warning(const palpa_scene *scene, size_t index);

/* Seconds between frames. */
PALPA_API double palpa_scene_step(const palpa_scene *scene);

/* Replaces the file's `duration` and `step`. Comes before the first start. */
PALPA_API palpa_status palpa_set_scene_timing(palpa_scene *scene, double duration, double step,
                                              palpa_error *error);

/* Readies a rigid, static or kinematic body and its jaws for a hand: they get the type that the
 * model needs, and lose their paths and velocities. They start where a handle at `start`, in its
 * device's frame, has them; or for NULL, where the file does. Comes before the first start. */
PALPA_API palpa_status palpa_hold_scene_body(palpa_scene *scene, const char *name,
                                             palpa_haptic_model model, const palpa_pose *start,
                                             palpa_error *error);

/* What to give palpa_add_tool() for a held body: its key `haptics`, its model, and the bodies of
 * the last start. Destroy the palpa_haptics before the next start, or the scene's end. */
PALPA_API palpa_status palpa_scene_tool_def(const palpa_scene *scene, const char *name,
                                            palpa_tool_def *def, palpa_error *error);

/* Whether the file describes a `device` for that body. */
PALPA_API bool palpa_scene_has_device(const palpa_scene *scene, const char *name);

/* Builds the scene's world at time 0, in place of any earlier one. `progress` is told the
 * fraction of the whole duration during each step. On failure the scene is as it was. */
PALPA_API palpa_status palpa_start_scene(palpa_scene *scene, palpa_context *context,
                                         palpa_progress progress, palpa_error *error);

/* The part of the last start that went into the rigid bodies and their hierarchies. */
PALPA_API double palpa_scene_build_ms(const palpa_scene *scene);

/* Advances to the next frame, through every key of a path on the way. After a failure or a
 * cancellation the world is at the last key or frame that it reached, and may go on from there. */
PALPA_API palpa_status palpa_step_scene(palpa_scene *scene, palpa_error *error);

/* The number of steps that the duration takes, and how many were taken since the start. */
PALPA_API size_t palpa_scene_step_count(const palpa_scene *scene);
PALPA_API size_t palpa_scene_frame(const palpa_scene *scene);

/* Seconds at that frame. */
PALPA_API double palpa_scene_time(const palpa_scene *scene);

/* The bodies' names, in the file's order from index 0; NULL past the last. */
PALPA_API const char *palpa_scene_body_name(const palpa_scene *scene, size_t index);

/* Borrowed until the next start. NULL before the first, or if no body has that name. */
PALPA_API palpa_world *palpa_scene_world(const palpa_scene *scene);
PALPA_API palpa_body *palpa_scene_body(const palpa_scene *scene, const char *name);

/* An articulated body is no palpa_body, and has these instead. They are NULL for any other. The
 * robot lives as long as the scene, and needs no start. A layered body's skeleton is a robot too.
 */
PALPA_API palpa_jointed_body *palpa_scene_jointed_body(const palpa_scene *scene, const char *name);
PALPA_API const palpa_robot *palpa_scene_robot(const palpa_scene *scene, const char *name);

/* The mean over the scene's whole last step, which may have been several of its world's. Zero at
 * the start, or if no body has that name. */
PALPA_API palpa_wrench palpa_scene_wrench(const palpa_scene *scene, const char *name);

/* Writes one run of a scene into a folder: NAME_0000.vtu onwards for each body, scene.pvd and
 * forces.csv, and with pictures frame_0000.png onwards and forces.png. Display meshes go into
 * display/NAME_0000.vtu onwards, display.pvd and the pictures. A layered body's uvs, weights, bones
 * and displacement textures go into atlas/. */
typedef struct palpa_recording palpa_recording;

typedef enum palpa_frame_format {
    PALPA_FRAMES_VTU, /* tets or triangles, and how a soft body moves and is stressed */
    PALPA_FRAMES_PLY  /* every vertex, and the triangles of the surface */
} palpa_frame_format;

typedef struct palpa_recording_def {
    size_t size;
    const char *folder; /* made if it is missing */
    palpa_frame_format format;
    bool pictures;
    size_t width, height;    /* of each frame's picture; default 960 by 540 */
    palpa_progress progress; /* called while the pictures are drawn */
} palpa_recording_def;

PALPA_API palpa_recording_def palpa_default_recording_def(void);

/* Records a started scene's present frame as the first. The scene must outlive the recording.
 * On failure *recording is NULL. */
PALPA_API palpa_status palpa_begin_recording(palpa_scene *scene, const palpa_recording_def *def,
                                             palpa_recording **recording, palpa_error *error);

/* Adds the scene's present frame, which must be later than the last one added. */
PALPA_API palpa_status palpa_record_frame(palpa_recording *recording, palpa_error *error);

/* Completes the files for the frames so far, also after a failed step, and removes the further
 * frames of an earlier, longer run. Pictures are drawn now, when it is known what the camera must
 * hold. Destroys the recording whatever the status. Accepts NULL. */
PALPA_API palpa_status palpa_end_recording(palpa_recording *recording, palpa_error *error);

#endif
