/* Pictures are drawn after the run: one camera and one scale of colour then suit every frame. */
#include <stdlib.h>

#include "geometry/vector.h"
#include "io/picture/framing.h"
#include "io/scene/recording.h"
#include "palpa/picture_file.h"
#include "runtime/file.h"

/* Fractions of the picture that the bodies take, and that stays free above them for tools. */
#define FILLED 0.72
#define HEADROOM 0.2

struct pal_film {
    FILE *reel; /* each frame's bodies: a soft one's positions and any tints, a moving rigid one's
                   pose */
    size_t frame_bytes;
    bool has_free;
    dvec min, max;    /* of the free bodies over all frames; with none, of all bodies */
    double *farthest; /* each body's largest displacement, or tint */
    palpa_model **models;
    palpa_renderer *renderer;
    palpa_picture picture;
};

static bool has_poses(const pal_scene_body *body)
{
    return body->type == PALPA_KINEMATIC || body->type == PALPA_RIGID;
}

static bool has_positions(const pal_scene_body *body)
{
    return pal_is_elastic(body) || body->robot || body->type == PALPA_ANIMATED;
}

static size_t reel_bytes(const pal_scene_body *body)
{
    if (has_positions(body))
        return 3 * pal_shown(body)->mesh.vertex_count * sizeof(double);
    return has_poses(body) ? sizeof(palpa_pose) : 0;
}

static size_t tint_count(const pal_scene_body *body)
{
    return pal_has_tints(body) ? body->mesh.vertex_count : 0;
}

static palpa_status fail_reel(const palpa_recording *recording, palpa_error *error)
{
    return PAL_FAIL(error, PALPA_FILE_ERROR, "%s: cannot keep the frames for the pictures: %s",
                    recording->def.folder, strerror(errno));
}

palpa_status pal_create_film(palpa_recording *recording, palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    pal_film *film = recording->film = calloc(1, sizeof *film);
    if (!film)
        return PAL_NO_MEMORY(error);
    film->min = (dvec){INFINITY, INFINITY, INFINITY};
    film->max = dvec_scale(film->min, -1);
    const size_t width = recording->def.width, height = recording->def.height;
    film->picture = (palpa_picture){calloc(width * height, 3), width, height};
    film->farthest = calloc(scene->body_count, sizeof *film->farthest);
    film->models = calloc(scene->body_count, sizeof(palpa_model *));
    if (!film->picture.pixels || !film->farthest || !film->models)
        return PAL_NO_MEMORY(error);
    for (size_t b = 0; b < scene->body_count; b++) {
        film->has_free |= pal_is_free(&scene->bodies[b]);
        film->frame_bytes +=
            reel_bytes(&scene->bodies[b]) + tint_count(&scene->bodies[b]) * sizeof(double);
    }

    /* In the output folder, which must have room for the frames anyway. */
    pal_file_path path = pal_in_folder(recording, ".palpa-XXXXXX");
    const int descriptor = mkstemp(path.text);
    if (descriptor < 0)
        return fail_reel(recording, error);
    unlink(path.text);
    film->reel = fdopen(descriptor, "w+b");
    if (film->reel)
        return PALPA_OK;
    close(descriptor);
    return PAL_NO_MEMORY(error);
}

void pal_destroy_film(pal_film *film)
{
    if (!film)
        return;
    if (film->reel)
        fclose(film->reel);
    palpa_destroy_renderer(film->renderer);
    free(film->picture.pixels);
    free(film->farthest);
    free((void *)film->models);
    free(film);
}

palpa_status pal_film_body(const palpa_recording *recording, size_t body, palpa_error *error)
{
    pal_film *film = recording->film;
    const palpa_scene *scene = recording->scene;
    const pal_scene_body *source = pal_shown(&scene->bodies[body]);
    const size_t corners =
        pal_is_free(source) || !film->has_free ? 3 * source->mesh.triangle_count : 0;
    for (size_t i = 0; i < corners; i++) {
        const uint32_t v = source->mesh.triangles[i];
        film->min = dvec_min(film->min, dvec_at(recording->positions, v));
        film->max = dvec_max(film->max, dvec_at(recording->positions, v));
        film->farthest[body] =
            fmax(film->farthest[body], pal_has_tints(source)
                                           ? recording->tints[v]
                                           : dvec_length(dvec_at(recording->displacements, v)));
    }

    palpa_body_state state = {.size = sizeof state};
    if (has_poses(source))
        PAL_TRY(pal_relay(scene->context, palpa_read_body_state(scene->running[body].body, &state),
                          error));
    const void *data = has_positions(source) ? (const void *)recording->positions : &state.pose;
    /* The seek writes over what a frame that failed has left. */
    if ((body == 0 &&
         fseeko(film->reel, (off_t)(recording->frame_count * film->frame_bytes), SEEK_SET) != 0) ||
        fwrite(data, 1, reel_bytes(source), film->reel) != reel_bytes(source) ||
        fwrite(recording->tints, sizeof(double), tint_count(source), film->reel) !=
            tint_count(source))
        return fail_reel(recording, error);
    return PALPA_OK;
}

/* So that bodies which lie on each other can be told apart. */
static palpa_color colour_of(const palpa_scene *scene, size_t body)
{
    const palpa_color colours[] = {palpa_default_model_def().color,
                                   {0.42, 0.6, 0.42},
                                   {0.4, 0.52, 0.76},
                                   {0.82, 0.58, 0.34},
                                   {0.6, 0.44, 0.68}};
    size_t rank = 0;
    for (size_t i = 0; i < body; i++)
        rank += pal_is_elastic(&scene->bodies[i]);
    return colours[rank % (sizeof colours / sizeof *colours)];
}

static palpa_status add_model(const palpa_recording *recording, size_t body)
{
    const pal_scene_body *source = pal_shown(&recording->scene->bodies[body]);
    const size_t count = source->mesh.vertex_count;
    palpa_model_def def = palpa_default_model_def();
    def.vertices = palpa_doubles(source->start, count);
    def.triangles = palpa_indices(source->mesh.triangles, source->mesh.triangle_count);
    if (pal_is_elastic(source)) {
        def.color = colour_of(recording->scene, body);
        def.gloss = 0.7;
        def.crease_angle = 1.1;
    } else if (has_positions(source)) {
        def.color = (palpa_color){0.42, 0.55, 0.74};
        def.gloss = 1;
    } else if (has_poses(source)) {
        for (size_t i = 0; i < 3 * count; i++)
            recording->positions[i] = source->scale * source->mesh.vertices[i];
        def.vertices = palpa_doubles(recording->positions, count);
        def.color = source->type == PALPA_RIGID ? (palpa_color){0.85, 0.62, 0.25}
                                                : (palpa_color){0.62, 0.68, 0.76};
        def.gloss = 1;
    } else {
        def.color = (palpa_color){0.8, 0.82, 0.85};
        def.gloss = 0;
    }
    return palpa_add_model(recording->film->renderer, &def, &recording->film->models[body]);
}

/* Colour shows tints, or else a pinned body's displacement; that of a free one is mostly its
 * flight. */
static palpa_status show_soft_body(const palpa_recording *recording, size_t body)
{
    const pal_film *film = recording->film;
    const pal_scene_body *source = &recording->scene->bodies[body];
    const size_t count = pal_shown(source)->mesh.vertex_count;
    const double *start = pal_shown(source)->start;
    PAL_TRY(palpa_deform_model(film->models[body], palpa_doubles(recording->positions, count)));
    const double size = dvec_length(dvec_sub(dvec_at(source->max, 0), dvec_at(source->min, 0)));
    if (pal_has_tints(source))
        return palpa_paint_model(film->models[body], palpa_doubles(recording->tints, count), 0,
                                 source->skin ? fmax(film->farthest[body] / 2, 1e-4 * size)
                                              : source->levels.count);
    if (source->pin_count == 0)
        return PALPA_OK;
    for (size_t v = 0; v < count; v++)
        recording->displacements[v] =
            dvec_length(dvec_sub(dvec_at(recording->positions, v), dvec_at(start, v)));
    return palpa_paint_model(film->models[body], palpa_doubles(recording->displacements, count), 0,
                             fmax(film->farthest[body], 0.01 * size));
}

/* Reads into the recording's positions, or into `pose`. Take each body of each frame in turn. */
static palpa_status play_body(const palpa_recording *recording, size_t frame, size_t body,
                              palpa_pose *pose, palpa_error *error)
{
    FILE *reel = recording->film->reel;
    const pal_scene_body *source = &recording->scene->bodies[body];
    void *data = has_positions(source) ? (void *)recording->positions : pose;
    if ((frame == 0 && body == 0 && fseeko(reel, 0, SEEK_SET) != 0) ||
        fread(data, 1, reel_bytes(source), reel) != reel_bytes(source) ||
        fread(recording->tints, sizeof(double), tint_count(source), reel) != tint_count(source))
        return fail_reel(recording, error);
    return PALPA_OK;
}

static palpa_status show_body(const palpa_recording *recording, size_t frame, size_t body,
                              palpa_error *error)
{
    palpa_pose pose = palpa_pose_at(0, 0, 0);
    PAL_TRY(play_body(recording, frame, body, &pose, error));
    const bool soft = has_positions(&recording->scene->bodies[body]);
    return pal_relay(recording->scene->context,
                     soft ? show_soft_body(recording, body)
                          : palpa_move_model(recording->film->models[body], pose),
                     error);
}

/* A rounded body is far smaller than its box, so its own vertices set the zoom. */
static palpa_status choose_camera(const palpa_recording *recording, palpa_camera *camera,
                                  palpa_error *error)
{
    const pal_film *film = recording->film;
    const palpa_scene *scene = recording->scene;
    double min[3], max[3];
    dvec_put(min, 0, film->min);
    dvec_put(max, 0, film->max);
    pal_framing framing = pal_begin_framing(
        palpa_frame_box(min, max, NULL, film->picture.width, film->picture.height));
    for (size_t frame = 0; frame < recording->frame_count; frame++) {
        for (size_t b = 0; b < scene->body_count; b++) {
            const palpa_mesh *mesh = &pal_shown(&scene->bodies[b])->mesh;
            const pal_scene_body *body = scene->bodies + b;
            palpa_pose pose;
            PAL_TRY(play_body(recording, frame, b, &pose, error));
            for (size_t v = 0; body->type == PALPA_RIGID && v < mesh->vertex_count; v++) {
                dvec_put(recording->positions, v,
                         dvec_scale(dvec_at(mesh->vertices, v), body->scale));
                palpa_place_point(pose, recording->positions + 3 * v, recording->positions + 3 * v);
            }
            for (size_t i = 0; pal_is_free(body) && i < 3 * mesh->triangle_count; i++)
                pal_frame_point(&framing, dvec_at(recording->positions, mesh->triangles[i]));
        }
    }
    *camera = pal_end_framing(&framing, film->picture, FILLED, HEADROOM);
    return PALPA_OK;
}

static palpa_status draw_frames(const palpa_recording *recording, size_t *drawn, palpa_error *error)
{
    const palpa_scene *scene = recording->scene;
    const palpa_progress progress = recording->def.progress;
    pal_film *film = recording->film;
    PAL_TRY(pal_relay(scene->context, palpa_create_renderer(scene->context, NULL, &film->renderer),
                      error));
    for (size_t b = 0; b < scene->body_count; b++)
        PAL_TRY(pal_relay(scene->context, add_model(recording, b), error));
    palpa_camera camera = scene->camera;
    if (!scene->has_camera)
        PAL_TRY(choose_camera(recording, &camera, error));

    for (; *drawn < recording->frame_count; ++*drawn) {
        if (progress.report &&
            !progress.report(progress.user, (double)*drawn / (double)recording->frame_count))
            return PAL_FAIL(error, PALPA_CANCELLED, "cancelled after %zu of %zu pictures", *drawn,
                            recording->frame_count);
        for (size_t b = 0; b < scene->body_count; b++)
            PAL_TRY(show_body(recording, *drawn, b, error));
        PAL_TRY(
            pal_relay(scene->context, palpa_render(film->renderer, camera, film->picture), error));
        PAL_TRY(palpa_write_png(pal_in_folder(recording, pal_picture_name(*drawn).text).text,
                                film->picture, error));
    }
    return PALPA_OK;
}

palpa_status pal_draw_film(const palpa_recording *recording, palpa_error *error)
{
    size_t frame = 0;
    const palpa_status status = draw_frames(recording, &frame, error);
    while (unlink(pal_in_folder(recording, pal_picture_name(frame).text).text) == 0)
        frame++; /* those of an earlier run */
    return status;
}
