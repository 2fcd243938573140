#include "io/scene/recording.h"

#include <stdlib.h>

#include "geometry/vector.h"
#include "io/scene/levels.h"
#include "palpa/display.h"
#include "palpa/mesh_file.h"
#include "runtime/file.h"

palpa_recording_def palpa_default_recording_def(void)
{
    return (palpa_recording_def){.size = sizeof(palpa_recording_def), .width = 960, .height = 540};
}

/* Whatever would leave the folder, hide the file or upset another file system becomes %XX. */
pal_file_name pal_file_stem(const palpa_recording *recording, size_t body)
{
    pal_file_name name;
    size_t length = 0;
    for (const char *at = recording->scene->bodies[body].name; *at; at++) {
        if (strchr("/\\%:*?\"<>|", *at) || (length == 0 && *at == '.'))
            length += (size_t)snprintf(name.text + length, 4, "%%%02X", (unsigned char)*at);
        else
            name.text[length++] = *at;
    }
    name.text[length] = '\0';
    return name;
}

pal_file_name pal_mesh_frame_name(const palpa_recording *recording, size_t body, size_t frame)
{
    pal_file_name name = pal_file_stem(recording, body);
    const size_t length = strlen(name.text);
    snprintf(name.text + length, sizeof name.text - length, "_%04zu.%s", frame,
             recording->def.format == PALPA_FRAMES_PLY ? "ply" : "vtu");
    return name;
}

pal_file_name pal_picture_name(size_t frame)
{
    pal_file_name name;
    snprintf(name.text, sizeof name.text, "frame_%04zu.png", frame);
    return name;
}

pal_file_path pal_in_folder(const palpa_recording *recording, const char *name)
{
    pal_file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", recording->def.folder, name);
    return path;
}

pal_file_path pal_mesh_frame_path(const palpa_recording *recording, size_t body, size_t frame,
                                  bool of_display)
{
    pal_file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s", recording->def.folder,
             of_display ? PAL_DISPLAY_FOLDER : "",
             pal_mesh_frame_name(recording, body, frame).text);
    return path;
}

bool pal_has_displays(const palpa_scene *scene)
{
    for (size_t b = 0; b < scene->body_count; b++)
        if (scene->bodies[b].display)
            return true;
    return false;
}

static palpa_status check_def(const palpa_recording_def *def, palpa_error *error)
{
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_recording_def()"));
    if (!def->folder || !*def->folder || strlen(def->folder) > PATH_MAX - 2 * NAME_MAX)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the output folder's path is empty or too long");
    if (def->format != PALPA_FRAMES_VTU && def->format != PALPA_FRAMES_PLY)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%d is not a palpa_frame_format",
                        (int)def->format);
    if (def->pictures &&
        (def->width - 1 >= PALPA_MAX_PICTURE_SIDE || def->height - 1 >= PALPA_MAX_PICTURE_SIDE))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the pictures are %zu by %zu, but each side must be from 1 to %d",
                        def->width, def->height, PALPA_MAX_PICTURE_SIDE);
    return PALPA_OK;
}

bool pal_is_same_file(const char *path, const char *other)
{
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* A scene may start from a frame of an earlier run, which this one must not replace or remove. */
static palpa_status protect_input(const palpa_recording *recording, const char *input,
                                  palpa_error *error)
{
    const char *number = input ? strrchr(input, '_') : NULL;
    if (!number)
        return PALPA_OK;
    const size_t frame = strtoul(number + 1, NULL, 10);
    for (size_t i = 0; i < 2 * recording->scene->body_count; i++)
        if (pal_is_same_file(input, pal_mesh_frame_path(recording, i / 2, frame, i % 2).text))
            return PAL_FAIL(error, PALPA_FILE_ERROR,
                            "%s: the scene reads this mesh, and a frame would replace it; write "
                            "the frames to another folder",
                            input);
    return PALPA_OK;
}

size_t pal_most_vertices(const palpa_scene *scene)
{
    size_t largest = 1;
    for (size_t i = 0; i < 2 * scene->body_count; i++) {
        const pal_scene_body *body = &scene->bodies[i / 2];
        const size_t count = (i % 2 ? pal_shown(body) : body)->mesh.vertex_count;
        largest = count > largest ? count : largest;
    }
    return largest;
}

static palpa_status set_up(palpa_recording *recording, size_t frames, palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    const size_t largest = pal_most_vertices(scene);
    recording->def.folder = strdup(recording->def.folder);
    recording->times = calloc(frames + 1, sizeof *recording->times);
    recording->positions = calloc(10 * largest, sizeof *recording->positions);
    if (!recording->def.folder || !recording->times || !recording->positions)
        return PAL_NO_MEMORY(error);
    recording->displacements = recording->positions + 3 * largest;
    recording->velocities = recording->positions + 6 * largest;
    recording->tints = recording->positions + 9 * largest;

    for (size_t b = 0; b < scene->body_count; b++) {
        PAL_TRY(protect_input(recording, scene->bodies[b].mesh_path, error));
        PAL_TRY(protect_input(recording, pal_shown(&scene->bodies[b])->mesh_path, error));
    }
    const char *deepest = pal_has_displays(scene) ? PAL_DISPLAY_FOLDER : "";
    return pal_make_parent_folders(pal_in_folder(recording, deepest).text, error);
}

void pal_destroy_recording(palpa_recording *recording)
{
    pal_destroy_film(recording->film);
    free((char *)recording->def.folder);
    free(recording->times);
    free(recording->wrenches);
    free(recording->positions);
    free(recording);
}

palpa_status pal_open_recording(const palpa_scene *scene, const palpa_recording_def *def,
                                size_t frames, palpa_recording **recording, palpa_error *error)
{
    PAL_TRY(check_def(def, error));
    palpa_recording *made = malloc(sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(error);
    *made = (palpa_recording){.scene = scene, .def = *def};
    const palpa_status status = set_up(made, frames, error);
    if (status == PALPA_OK)
        *recording = made;
    else
        pal_destroy_recording(made);
    return status;
}

static palpa_status record_start(palpa_recording *recording, palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    recording->wrenches =
        calloc((scene->step_count + 1) * scene->body_count + 1, sizeof(palpa_wrench));
    if (!recording->wrenches)
        return PAL_NO_MEMORY(error);
    for (size_t b = 0; b < scene->body_count; b++)
        PAL_TRY(scene->bodies[b].skin ? pal_begin_atlas(recording, b, error) : PALPA_OK);
    if (recording->def.pictures)
        PAL_TRY(pal_create_film(recording, error));
    return palpa_record_frame(recording, error);
}

palpa_status palpa_begin_recording(palpa_scene *scene, const palpa_recording_def *def,
                                   palpa_recording **recording, palpa_error *error)
{
    if (!recording)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the recording to fill in is NULL");
    *recording = NULL;
    if (!scene || !scene->world)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "only a scene that has been started can be recorded");
    PAL_TRY(pal_open_recording(scene, def, scene->step_count, recording, error));
    const palpa_status status = record_start(*recording, error);
    if (status != PALPA_OK) {
        pal_destroy_recording(*recording);
        *recording = NULL;
    }
    return status;
}

static palpa_status write_with_stresses(const palpa_recording *recording, size_t index,
                                        const char *path, const palpa_mesh *mesh,
                                        const double *levels, palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    const size_t count = pal_cells_of(&scene->bodies[index]).count;
    double *stresses = malloc(13 * count * sizeof *stresses);
    if (!stresses)
        return PAL_NO_MEMORY(error);
    double *strains = stresses + 6 * count, *von_mises = strains + 6 * count;
    const palpa_vertex_values points[] = {{"displacement", recording->displacements, 3},
                                          {"velocity", recording->velocities, 3}};
    const palpa_cell_values cells[] = {{"stress", stresses, 6},
                                       {"strain", strains, 6},
                                       {"von_mises", von_mises, 1},
                                       {"level", levels, 1}};
    palpa_status status = pal_relay(
        scene->context,
        palpa_read_stresses(scene->running[index].body, palpa_doubles(stresses, count),
                            palpa_doubles(strains, count), palpa_doubles(von_mises, count)),
        error);
    if (status == PALPA_OK)
        status = palpa_write_mesh_with_cell_values(path, mesh, points, PAL_LENGTH(points), cells,
                                                   PAL_LENGTH(cells) - !levels, error);
    free(stresses);
    return status;
}

/* Fills in what only some bodies have: a skin's displacements, or the levels of a cloth's
 * triangles. The tints follow from those. */
static palpa_status find_details(const palpa_recording *recording, size_t index, double *details,
                                 palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    const palpa_mesh *mesh = &scene->bodies[index].mesh;
    double *tints = recording->tints;
    if (scene->bodies[index].skin) {
        PAL_TRY(pal_relay(scene->context,
                          palpa_read_skin_displacements(scene->running[index].body,
                                                        palpa_doubles(details, mesh->vertex_count)),
                          error));
        for (size_t v = 0; v < mesh->vertex_count; v++)
            tints[v] = dvec_length(dvec_at(details, v));
        return PALPA_OK;
    }
    PAL_TRY(pal_find_levels(scene, index, details, error));
    memset(tints, 0, mesh->vertex_count * sizeof *tints);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        tints[mesh->triangles[i]] = fmax(tints[mesh->triangles[i]], details[i / 3]);
    return PALPA_OK;
}

static palpa_status write_frame(const palpa_recording *recording, size_t index,
                                const double *details, palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    const pal_scene_body *source = &scene->bodies[index];
    palpa_body *body = scene->running[index].body;
    const size_t count = source->mesh.vertex_count;
    const palpa_array positions = palpa_doubles(recording->positions, count);
    PAL_TRY(pal_relay(scene->context,
                      body ? palpa_read_positions(body, positions)
                           : palpa_read_jointed_positions(scene->running[index].jointed, positions),
                      error));
    for (size_t i = 0; i < 3 * count; i++)
        recording->displacements[i] = recording->positions[i] - source->start[i];
    if (recording->film && !source->display)
        PAL_TRY(pal_film_body(recording, index, error));

    palpa_mesh mesh = source->mesh;
    mesh.vertices = recording->positions;
    const pal_file_path path = pal_mesh_frame_path(recording, index, recording->frame_count, false);
    if (!pal_is_elastic(source) || recording->def.format == PALPA_FRAMES_PLY)
        return palpa_write_mesh(path.text, &mesh, error);
    PAL_TRY(pal_relay(scene->context,
                      palpa_read_velocities(body, palpa_doubles(recording->velocities, count)),
                      error));
    if (!source->skin)
        return write_with_stresses(recording, index, path.text, &mesh, details, error);
    const palpa_vertex_values points[] = {{"displacement", recording->displacements, 3},
                                          {"velocity", recording->velocities, 3},
                                          {"skin_displacement", details, 3}};
    return palpa_write_mesh_with_values(path.text, &mesh, points, PAL_LENGTH(points), error);
}

static palpa_status write_body(const palpa_recording *recording, size_t index, palpa_error *error)
{
    const pal_scene_body *source = &recording->scene->bodies[index];
    if (!pal_has_tints(source))
        return write_frame(recording, index, NULL, error);
    double *details =
        calloc(source->skin ? 3 * source->mesh.vertex_count : source->mesh.triangle_count,
               sizeof *details);
    palpa_status status =
        details ? find_details(recording, index, details, error) : PAL_NO_MEMORY(error);
    if (status == PALPA_OK)
        status = write_frame(recording, index, details, error);
    free(details);
    PAL_TRY(status);
    return source->skin ? pal_write_atlas_frame(recording, index, error) : PALPA_OK;
}

static palpa_status write_display(const palpa_recording *recording, size_t index,
                                  palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    const pal_scene_body *display = scene->bodies[index].display;
    palpa_mesh mesh = display->mesh;
    mesh.vertices = recording->positions;
    PAL_TRY(pal_relay(scene->context,
                      palpa_read_display(scene->running[index].body,
                                         palpa_doubles(mesh.vertices, mesh.vertex_count),
                                         (palpa_array){0}),
                      error));
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        recording->displacements[i] = mesh.vertices[i] - display->start[i];
    if (recording->film)
        PAL_TRY(pal_film_body(recording, index, error));
    const pal_file_path path = pal_mesh_frame_path(recording, index, recording->frame_count, true);
    if (recording->def.format == PALPA_FRAMES_PLY)
        return palpa_write_mesh(path.text, &mesh, error);
    const palpa_vertex_values moves = {"displacement", recording->displacements, 3};
    return palpa_write_mesh_with_values(path.text, &mesh, &moves, 1, error);
}

palpa_status palpa_record_frame(palpa_recording *recording, palpa_error *error)
{
    if (!recording)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the recording is NULL");
    const palpa_scene *scene = recording->scene;
    const size_t frame = recording->frame_count;
    const double time = palpa_scene_time(scene);
    if (frame > 0 && time <= recording->times[frame - 1])
        return PAL_FAIL(
            error, PALPA_INVALID_ARGUMENT,
            "the recording already reaches %g s, and the scene is at %g s; step it first",
            recording->times[frame - 1], time);
    recording->times[frame] = time;
    for (size_t b = 0; b < scene->body_count; b++) {
        recording->wrenches[frame * scene->body_count + b] = scene->running[b].wrench;
        PAL_TRY(write_body(recording, b, error));
        if (scene->bodies[b].display)
            PAL_TRY(write_display(recording, b, error));
    }
    recording->frame_count++;
    /* At 1, 2, 4... frames: a process that is killed leaves indexes of its own, at linear cost. */
    return (frame & (frame + 1)) == 0 ? pal_write_indexes(recording, error) : PALPA_OK;
}

void pal_remove_further_frames(const palpa_recording *recording)
{
    for (size_t i = 0; i < 2 * recording->scene->body_count; i++)
        for (size_t frame = recording->frame_count;
             unlink(pal_mesh_frame_path(recording, i / 2, frame, i % 2).text) == 0;)
            frame++;
}

palpa_status palpa_end_recording(palpa_recording *recording, palpa_error *error)
{
    if (!recording)
        return PALPA_OK;
    pal_remove_further_frames(recording);
    for (size_t b = 0; b < recording->scene->body_count; b++)
        pal_remove_further_atlases(recording, b);
    palpa_status status = pal_write_indexes(recording, error);
    if (status == PALPA_OK && recording->film)
        status = pal_plot_forces(recording, error);
    if (status == PALPA_OK && recording->film)
        status = pal_draw_film(recording, error);
    pal_destroy_recording(recording);
    return status;
}
