#include <stdlib.h>

#include "geometry/vector.h"
#include "io/scene/recording.h"
#include "palpa/picture_file.h"

enum {
    WIDTH = 1200,
    HEIGHT = 720,
    MAX_LINES = 6
};

/* What a tool feels is the point of a scene that has one. */
static size_t choose_bodies(const palpa_scene *scene, size_t chosen[MAX_LINES])
{
    const palpa_body_type wanted[] = {PALPA_KINEMATIC, PALPA_JOINTED, PALPA_ANIMATED, PALPA_SOFT,
                                      PALPA_LAYERED,   PALPA_CLOTH,   PALPA_RIGID,    PALPA_STATIC};
    size_t count = 0;
    for (size_t i = 0; i < PAL_LENGTH(wanted) && count == 0; i++)
        for (size_t b = 0; b < scene->body_count && count < MAX_LINES; b++)
            if (scene->bodies[b].type == wanted[i])
                chosen[count++] = b;
    return count;
}

static palpa_status plot(const palpa_recording *recording, double *forces, palpa_picture picture,
                         palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    const size_t frames = recording->frame_count;
    size_t chosen[MAX_LINES];
    palpa_series lines[MAX_LINES];
    palpa_plot_def def = palpa_default_plot_def();
    def.title = "Contact force";
    def.x_label = "time (s)";
    def.y_label = "force (N)";
    def.series = lines;
    def.series_count = choose_bodies(scene, chosen);
    for (size_t i = 0; i < def.series_count; i++, forces += frames) {
        for (size_t frame = 0; frame < frames; frame++)
            forces[frame] = dvec_length(
                dvec_at(recording->wrenches[frame * scene->body_count + chosen[i]].force, 0));
        lines[i] = (palpa_series){scene->bodies[chosen[i]].name, recording->times, forces, frames};
    }
    PAL_TRY(palpa_draw_plot(&def, picture, error));
    return palpa_write_png(pal_in_folder(recording, "forces.png").text, picture, error);
}

palpa_status pal_plot_forces(const palpa_recording *recording, palpa_error *error)
{
    double *forces = calloc(MAX_LINES * recording->frame_count, sizeof *forces);
    const palpa_picture picture = {calloc((size_t)WIDTH * HEIGHT, 3), WIDTH, HEIGHT};
    const palpa_status status =
        forces && picture.pixels ? plot(recording, forces, picture, error) : PAL_NO_MEMORY(error);
    free(forces);
    free(picture.pixels);
    return status;
}
