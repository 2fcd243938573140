/* A run of a scene on its way into a folder. */
#ifndef PAL_IO_SCENE_RECORDING_H
#define PAL_IO_SCENE_RECORDING_H

#include <limits.h>

#include "io/scene/scene.h"

#define PAL_DISPLAY_FOLDER "display/" /* for the frames of display meshes */

typedef struct pal_film pal_film;

struct palpa_recording {
    const palpa_scene *scene;
    palpa_recording_def def; /* with a folder of its own */
    size_t frame_count;
    double *times;                                  /* of each frame */
    palpa_wrench *wrenches;                         /* for each frame, of each body; or NULL */
    double *positions, *displacements, *velocities; /* room for the largest body's */
    double *tints;                                  /* likewise, of a body that pal_has_tints() */
    pal_film *film;                                 /* NULL without pictures */
};

typedef struct pal_file_name {
    char text[NAME_MAX + 1];
} pal_file_name;

typedef struct pal_file_path {
    char text[PATH_MAX];
} pal_file_path;

/* Makes the folder, and room for the times of one more than so many frames. Records nothing. */
palpa_status pal_open_recording(const palpa_scene *scene, const palpa_recording_def *def,
                                size_t frames, palpa_recording **recording, palpa_error *error);
void pal_destroy_recording(palpa_recording *recording);

/* Programs that open numbered files as one series would run on into those of a longer run. */
void pal_remove_further_frames(const palpa_recording *recording);

pal_file_path pal_mesh_frame_path(const palpa_recording *recording, size_t body, size_t frame,
                                  bool of_display);
pal_file_name pal_mesh_frame_name(const palpa_recording *recording, size_t body, size_t frame);
pal_file_name pal_file_stem(const palpa_recording *recording, size_t body);
pal_file_name pal_picture_name(size_t frame);
pal_file_path pal_in_folder(const palpa_recording *recording, const char *name);

bool pal_is_same_file(const char *path, const char *other);
bool pal_has_displays(const palpa_scene *scene);

/* Whether pictures colour it by a number at each vertex that its positions do not tell: how far a
 * skin is displaced on its bones, or an adaptive cloth's level. */
static inline bool pal_has_tints(const pal_scene_body *body)
{
    return body->skin || (body->levels.count > 0 && body->levels.is_adaptive);
}

/* The folder atlas/, for a layered body: the files that last, and those of the present frame. */
palpa_status pal_begin_atlas(const palpa_recording *recording, size_t body, palpa_error *error);
palpa_status pal_write_atlas_frame(const palpa_recording *recording, size_t body,
                                   palpa_error *error);
void pal_remove_further_atlases(const palpa_recording *recording, size_t body);

/* Of any one body or display mesh. */
size_t pal_most_vertices(const palpa_scene *scene);

/* Writes scene.pvd, and any forces.csv and display.pvd, for the frames so far. */
palpa_status pal_write_indexes(const palpa_recording *recording, palpa_error *error);

/* A film keeps every frame in a nameless file until the pictures are drawn. */
palpa_status pal_create_film(palpa_recording *recording, palpa_error *error);
void pal_destroy_film(pal_film *film);

/* Takes the positions, displacements and tints of what is shown of the body from the recording.
 * Give each body in turn. */
palpa_status pal_film_body(const palpa_recording *recording, size_t body, palpa_error *error);

palpa_status pal_draw_film(const palpa_recording *recording, palpa_error *error);

/* Draws forces.png. */
palpa_status pal_plot_forces(const palpa_recording *recording, palpa_error *error);

#endif
