/* What a renderer needs to draw a layered body by itself: the surface at rest with its uvs and
 * weights, and for each frame the bones and a texture of displacements. */
#include <inttypes.h>
#include <stdlib.h>

#include "io/picture/exr.h"
#include "io/scene/layered.h"
#include "io/scene/recording.h"
#include "io/text.h"
#include "palpa/array_file.h"
#include "runtime/file.h"

static pal_file_path atlas_path(const palpa_recording *recording, size_t body, const char *ending)
{
    pal_file_path path;
    snprintf(path.text, sizeof path.text, "%s/atlas/%s%s", recording->def.folder,
             pal_file_stem(recording, body).text, ending);
    return path;
}

static pal_file_path frame_path(const palpa_recording *recording, size_t body, size_t frame,
                                const char *extension)
{
    char ending[32];
    snprintf(ending, sizeof ending, "_%04zu.%s", frame, extension);
    return atlas_path(recording, body, ending);
}

static void print_surface(FILE *stream, const palpa_skin_info *skin)
{
    for (size_t v = 0; v < skin->node_count; v++) {
        const double *p = skin->surface.vertices + 3 * v;
        fprintf(stream, "v %.17g %.17g %.17g\n", p[0], p[1], p[2]);
    }
    for (size_t i = 0; i < 3 * skin->triangle_count; i++)
        fprintf(stream, "vt %.9g %.9g\n", (double)skin->uvs[2 * i], (double)skin->uvs[2 * i + 1]);
    for (size_t i = 0; i < 3 * skin->triangle_count; i++)
        fprintf(stream, "%s %" PRIu32 "/%zu%s", i % 3 ? "" : "f", skin->surface.triangles[i] + 1,
                i + 1, i % 3 == 2 ? "\n" : "");
}

static palpa_status write_surface(const char *path, const palpa_skin_info *skin, palpa_error *error)
{
    pal_output output;
    PAL_TRY(pal_begin_output(&output, path, error));
    const locale_t callers = pal_enter_c_locale();
    if (!callers)
        return pal_end_output(&output, PAL_NO_MEMORY(error), error);
    print_surface(output.stream, skin);
    pal_leave_c_locale(callers);
    return pal_end_output(&output, PALPA_OK, error);
}

static palpa_status write_weights(const char *path, const palpa_skin_info *skin, palpa_error *error)
{
    float *table = calloc(skin->node_count * skin->bone_count, sizeof *table);
    if (!table)
        return PAL_NO_MEMORY(error);
    for (size_t k = 0; k < PALPA_NODE_BONES * skin->node_count; k++)
        table[k / PALPA_NODE_BONES * skin->bone_count + skin->bones[k]] += (float)skin->weights[k];
    const palpa_status status = palpa_write_array(
        path, &(palpa_shaped_array){table, PALPA_FLOAT32, 2, {skin->node_count, skin->bone_count}},
        error);
    free(table);
    return status;
}

palpa_status pal_begin_atlas(const palpa_recording *recording, size_t body, palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    const palpa_skin_info *skin = palpa_describe_skin(scene->bodies[body].skin);
    const pal_file_path paths[2] = {atlas_path(recording, body, ".obj"),
                                    atlas_path(recording, body, "_weights.npy")};
    for (size_t i = 0; i < 2 * scene->body_count; i++) {
        const pal_scene_body *reader = &scene->bodies[i / 2];
        const char *input = i % 2 ? reader->weights_path : reader->mesh_path;
        if (input && pal_is_same_file(input, paths[i % 2].text))
            return PAL_FAIL(error, PALPA_FILE_ERROR,
                            "%s: the scene reads this file, and the atlas would replace it; write "
                            "the frames to another folder",
                            input);
    }
    PAL_TRY(pal_make_parent_folders(paths[0].text, error));
    PAL_TRY(write_surface(paths[0].text, skin, error));
    return write_weights(paths[1].text, skin, error);
}

static palpa_status write_texture(const palpa_recording *recording, size_t body, palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    const uint32_t side = palpa_describe_skin(scene->bodies[body].skin)->resolution;
    const size_t count = (size_t)side * side;
    float *texels = calloc(3 * count, sizeof *texels);
    if (!texels)
        return PAL_NO_MEMORY(error);
    palpa_status status = pal_relay(
        scene->context,
        palpa_read_displacement_texture(scene->running[body].body, palpa_floats(texels, count)),
        error);
    if (status == PALPA_OK)
        status = pal_write_exr(frame_path(recording, body, recording->frame_count, "exr").text,
                               texels, side, error);
    free(texels);
    return status;
}

static palpa_status write_bones(const palpa_recording *recording, size_t body, palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    const palpa_skin *skin = scene->bodies[body].skin;
    const size_t count = palpa_describe_skin(skin)->bone_count;
    palpa_link_motion *motions = calloc(count, sizeof *motions);
    palpa_pose *moves = calloc(count, sizeof *moves);
    palpa_status status =
        motions && moves
            ? pal_relay(scene->context,
                        palpa_read_bone_motion(scene->running[body].body, PALPA_NO_LINK, motions),
                        error)
            : PAL_NO_MEMORY(error);
    for (size_t b = 0; status == PALPA_OK && b < count; b++)
        moves[b] = pal_bone_move(skin, b, motions[b].pose);
    if (status == PALPA_OK)
        status =
            palpa_write_array(frame_path(recording, body, recording->frame_count, "npy").text,
                              &(palpa_shaped_array){moves, PALPA_FLOAT64, 2, {count, 7}}, error);
    free(motions);
    free(moves);
    return status;
}

palpa_status pal_write_atlas_frame(const palpa_recording *recording, size_t body,
                                   palpa_error *error)
{
    PAL_TRY(write_texture(recording, body, error));
    return write_bones(recording, body, error);
}

void pal_remove_further_atlases(const palpa_recording *recording, size_t body)
{
    for (size_t frame = recording->frame_count;
         unlink(frame_path(recording, body, frame, "exr").text) == 0; frame++)
        unlink(frame_path(recording, body, frame, "npy").text);
}
