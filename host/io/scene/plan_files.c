/* A plan on its way into a folder. Its frames are those of a recording of its stage. */
#include <stdlib.h>

#include "io/scene/plan.h"
#include "io/text.h"
#include "palpa/mesh_file.h"
#include "palpa/picture_file.h"
#include "runtime/file.h"
#include "runtime/float_mode.h"

#define TABLE "path.csv"
#define PLAYBACK "playback.json"
#define PICTURE "path.png"

/* Every frame of an obstacle is the same, so they share one file where the system allows. */
static bool link_to_first(const palpa_recording *recording, size_t body, const char *path)
{
    return recording->frame_count > 0 && (unlink(path) == 0 || errno == ENOENT) &&
           link(pal_mesh_frame_path(recording, body, 0, false).text, path) == 0;
}

static palpa_status write_body(const palpa_scene_plan *plan, const palpa_recording *recording,
                               size_t index, palpa_error *error)
{
    const pal_scene_body *body = &plan->stage.bodies[index];
    const pal_file_path path = pal_mesh_frame_path(recording, index, recording->frame_count, false);
    palpa_mesh mesh = body->mesh;
    if (!pal_moves_in_plan(plan, index)) {
        mesh.vertices = body->start;
        return link_to_first(recording, index, path.text)
                   ? PALPA_OK
                   : palpa_write_mesh(path.text, &mesh, error);
    }
    mesh.vertices = recording->positions;
    PAL_TRY(pal_find_shape(plan, index, pal_waypoint(plan, recording->frame_count), mesh.vertices,
                           error));
    if (mesh.tet_count == 0 || recording->def.format == PALPA_FRAMES_PLY)
        return palpa_write_mesh(path.text, &mesh, error);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        recording->displacements[i] = mesh.vertices[i] - body->start[i];
    const palpa_vertex_values moves = {"displacement", recording->displacements, 3};
    return palpa_write_mesh_with_values(path.text, &mesh, &moves, 1, error);
}

static palpa_status write_frames(const palpa_scene_plan *plan, palpa_recording *recording,
                                 palpa_error *error)
{
    const palpa_progress progress = recording->def.progress;
    const size_t count = plan->answer.path.count;
    for (size_t frame = 0; frame < count; frame = ++recording->frame_count) {
        if (progress.report && !progress.report(progress.user, (double)frame / (double)count))
            return PAL_FAIL(error, PALPA_CANCELLED, "cancelled after %zu of %zu frames", frame,
                            count);
        recording->times[frame] = (double)frame;
        for (size_t b = 0; b < plan->stage.body_count; b++)
            PAL_TRY(write_body(plan, recording, b, error));
    }
    return pal_write_indexes(recording, error);
}

static palpa_status write_text(const palpa_scene_plan *plan, const palpa_recording *recording,
                               bool is_table, palpa_error *error)
{
    const pal_file_path path = pal_in_folder(recording, is_table ? TABLE : PLAYBACK);
    pal_output output;
    PAL_TRY(pal_begin_output(&output, path.text, error));
    const locale_t callers = pal_enter_c_locale();
    if (!callers)
        return pal_end_output(&output, PAL_NO_MEMORY(error), error);
    const palpa_status status = is_table
                                    ? pal_print_path_table(output.stream, plan, error)
                                    : pal_print_playback(output.stream, plan, recording, error);
    pal_leave_c_locale(callers);
    return pal_end_output(&output, status, error);
}

static palpa_status write_picture(const palpa_scene_plan *plan, const palpa_recording *recording,
                                  palpa_error *error)
{
    const size_t width = recording->def.width, height = recording->def.height;
    const palpa_picture picture = {calloc(width * height, 3), width, height};
    palpa_status status =
        picture.pixels ? palpa_draw_scene_plan(plan, picture, error) : PAL_NO_MEMORY(error);
    if (status == PALPA_OK)
        status = palpa_write_png(pal_in_folder(recording, PICTURE).text, picture, error);
    free(picture.pixels);
    return status;
}

/* First, so that no failure leaves an earlier path beside the frames of this one. */
static palpa_status remove_earlier_path(const palpa_scene_plan *plan,
                                        const palpa_recording *recording, palpa_error *error)
{
    static const char *const names[] = {PLAYBACK, TABLE, PICTURE, "scene.pvd"};
    for (size_t i = 0; i < PAL_LENGTH(names); i++) {
        const pal_file_path path = pal_in_folder(recording, names[i]);
        if (pal_is_same_file(plan->scene->path, path.text))
            return PAL_FAIL(error, PALPA_FILE_ERROR,
                            "%s: this is the scene itself; write the plan to another folder",
                            path.text);
        if (unlink(path.text) != 0 && errno != ENOENT)
            return PAL_FAIL(error, PALPA_FILE_ERROR, "%s: cannot replace: %s", path.text,
                            strerror(errno));
    }
    return PALPA_OK;
}

static palpa_status write_all(const palpa_scene_plan *plan, palpa_recording *recording,
                              palpa_error *error)
{
    if (plan->answer.path.count == 0)
        return PALPA_OK;
    PAL_TRY(write_text(plan, recording, true, error));
    PAL_TRY(write_frames(plan, recording, error));
    PAL_TRY(write_text(plan, recording, false, error));
    return recording->def.pictures ? write_picture(plan, recording, error) : PALPA_OK;
}

palpa_status palpa_write_scene_plan(const palpa_scene_plan *plan, const palpa_recording_def *def,
                                    palpa_error *error)
{
    if (!plan)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the plan is NULL");
    palpa_recording *recording;
    PAL_TRY(pal_open_recording(&plan->stage, def, plan->answer.path.count, &recording, error));
    const fenv_t callers = pal_enter_default_mode();
    palpa_status status = remove_earlier_path(plan, recording, error);
    if (status == PALPA_OK) {
        status = write_all(plan, recording, error);
        pal_remove_further_frames(recording);
    }
    pal_destroy_recording(recording);
    return pal_leave_default_mode(&callers, status);
}
