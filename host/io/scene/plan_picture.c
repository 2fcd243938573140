/* A picture of a path. It is a blend of three renderings, so that walls are seen through: of all
 * that is near the path, of that cut down to the height of the track, and of what moves alone. */
#include <stdlib.h>
#include <string.h>

#include "io/picture/clip.h"
#include "io/picture/framing.h"
#include "io/scene/plan.h"
#include "render/picture.h"

enum {
    TRACK_POINTS = 400,
    MOST_POSES = 7,
    TRACK_INK = 0xc81e3c
};

typedef enum layer {
    WHOLE,
    CUT_DOWN,
    BARE,
    LAYER_COUNT
} layer;

/* No lit surface has it, so it shows where the bare layer is empty. */
static const palpa_color key_colour = {0, 1, 0}, paper = {1, 1, 1};

typedef struct box {
    dvec min, max;
} box;

typedef struct drawing {
    const palpa_scene_plan *plan;
    dvec track[TRACK_POINTS];
    double places[MOST_POSES]; /* along the path, of the poses that are shown */
    size_t pose_count;
    box way, shown; /* round the track; and round all that is drawn */
    palpa_camera camera;
    double *waypoint, *vertices; /* room for one, and for any body's */
    palpa_picture layers[LAYER_COUNT];
    palpa_error *error;
} drawing;

static const box no_box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static box grown(box b, dvec point)
{
    return (box){dvec_min(b.min, point), dvec_max(b.max, point)};
}

static double diagonal_of(box b)
{
    return dvec_length(dvec_sub(b.max, b.min));
}

static double place_of(const drawing *d, size_t point)
{
    return (double)((d->plan->answer.path.count - 1) * point) / (TRACK_POINTS - 1);
}

/* The poses are evenly spaced along the track. A long body would only hide itself in more. */
static palpa_status follow_track(drawing *d)
{
    const pal_scene_body *body = &d->plan->stage.bodies[d->plan->mover];
    double lengths[TRACK_POINTS] = {0};
    d->way = no_box;
    for (size_t i = 0; i < TRACK_POINTS; i++) {
        pal_waypoint_at(d->plan, place_of(d, i), d->waypoint);
        PAL_TRY(pal_find_lead(d->plan, d->waypoint, &d->track[i], d->error));
        lengths[i] = i ? lengths[i - 1] + dvec_length(dvec_sub(d->track[i], d->track[i - 1])) : 0;
        d->way = grown(d->way, d->track[i]);
    }
    const double length = lengths[TRACK_POINTS - 1],
                 size = dvec_largest(dvec_sub(dvec_at(body->max, 0), dvec_at(body->min, 0)));
    const palpa_mover mover = d->plan->question->mover;
    d->pose_count = mover == PALPA_CATHETER_MOVER ? 1
                    : mover == PALPA_SNAKE_MOVER  ? 2
                    : mover == PALPA_ROBOT_MOVER  ? 5
                                                  : (size_t)fmin(2 + length / size, MOST_POSES);
    for (size_t k = 0, i = 0; k + 1 < d->pose_count; k++) {
        while (lengths[i] < length * (double)k / (double)(d->pose_count - 1))
            i++;
        d->places[k] = place_of(d, i);
    }
    d->places[d->pose_count - 1] = place_of(d, TRACK_POINTS - 1);
    return PALPA_OK;
}

/* Leaves the body's vertices at a pose in d->vertices. */
static palpa_status take_pose(const drawing *d, size_t pose, size_t body)
{
    pal_waypoint_at(d->plan, d->places[pose], d->waypoint);
    return pal_find_shape(d->plan, body, d->waypoint, d->vertices, d->error);
}

/* A vessel is shown whole; and a scene that dwarfs what moves, only near to that. */
static palpa_status choose_shown(drawing *d)
{
    const palpa_scene_plan *plan = d->plan;
    const palpa_mesh *mesh = &plan->stage.bodies[plan->mover].mesh;
    box moving = d->way, all;
    /* Most of a snake starts outside its course. */
    for (size_t pose = plan->question->mover == PALPA_SNAKE_MOVER ? d->pose_count : 0;
         pose < d->pose_count; pose++) {
        PAL_TRY(take_pose(d, pose, plan->mover));
        for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
            moving = grown(moving, dvec_at(d->vertices, mesh->triangles[i]));
    }
    all = moving;
    for (size_t b = 0; b < plan->scene->body_count; b++)
        if (!pal_moves_in_plan(plan, b) && (!plan->info.catheter || b == plan->question->body))
            all = grown(grown(all, dvec_at(plan->stage.bodies[b].min, 0)),
                        dvec_at(plan->stage.bodies[b].max, 0));
    const double size = diagonal_of(moving),
                 margin =
                     plan->info.catheter || diagonal_of(all) < 2 * size ? INFINITY : 0.12 * size;
    const dvec near = {margin, margin, margin}, slack = dvec_scale((dvec){1, 1, 1}, 1e-3 * size);
    d->shown = (box){dvec_sub(dvec_max(all.min, dvec_sub(moving.min, near)), slack),
                     dvec_add(dvec_min(all.max, dvec_add(moving.max, near)), slack)};
    return PALPA_OK;
}

/* What lies outside the part that is shown is cut off at its sides. */
static void frame_vertices(const drawing *d, size_t body, const double *vertices,
                           pal_framing *framing)
{
    const palpa_mesh *mesh = &d->plan->stage.bodies[body].mesh;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        const dvec at = dvec_at(vertices, mesh->triangles[i]);
        pal_frame_point(framing, dvec_min(dvec_max(at, d->shown.min), d->shown.max));
    }
}

/* Across the way, and from above if that is flat. */
static palpa_status choose_camera(drawing *d, palpa_picture picture)
{
    const dvec size = dvec_sub(d->shown.max, d->shown.min), way = dvec_sub(d->way.max, d->way.min);
    const bool is_along_y = size.y > 1.2 * size.x;
    const double up = way.z < 0.4 * fmin(way.x, way.y) ? 1.6 : 0.55,
                 from[3] = {is_along_y ? 1 : -0.45, is_along_y ? -0.45 : -1, up};
    double min[3], max[3];
    dvec_put(min, 0, d->shown.min);
    dvec_put(max, 0, d->shown.max);
    pal_framing framing =
        pal_begin_framing(palpa_frame_box(min, max, from, picture.width, picture.height));
    for (size_t i = 0; i < TRACK_POINTS; i++)
        pal_frame_point(&framing, d->track[i]);
    for (size_t b = 0; b < d->plan->stage.body_count; b++) {
        const bool moves = pal_moves_in_plan(d->plan, b);
        if (!moves)
            frame_vertices(d, b, d->plan->stage.bodies[b].start, &framing);
        for (size_t pose = 0; moves && pose < d->pose_count; pose++) {
            PAL_TRY(take_pose(d, pose, b));
            frame_vertices(d, b, d->vertices, &framing);
        }
    }
    const bool is_arm = d->plan->question->mover == PALPA_ROBOT_MOVER;
    d->camera = pal_end_framing(&framing, picture, is_arm ? 1.1 : 0.95, 0);
    return PALPA_OK;
}

static palpa_status add_model(const drawing *d, palpa_renderer *renderer, const palpa_mesh *mesh,
                              palpa_color colour, double gloss)
{
    palpa_model_def def = palpa_default_model_def();
    def.vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    def.triangles = palpa_indices(mesh->triangles, mesh->triangle_count);
    def.color = colour;
    def.gloss = gloss;
    palpa_model *model;
    return mesh->triangle_count
               ? pal_relay(d->plan->context, palpa_add_model(renderer, &def, &model), d->error)
               : PALPA_OK;
}

/* From blue at the start to orange at the goal. */
static palpa_status add_mover(const drawing *d, palpa_renderer *renderer, size_t body)
{
    palpa_mesh mesh = d->plan->stage.bodies[body].mesh;
    mesh.vertices = d->vertices;
    for (size_t pose = d->pose_count; pose-- > 0;) {
        const double t = d->pose_count > 1 ? (double)pose / (double)(d->pose_count - 1) : 0;
        const palpa_color colour = {0.2 + 0.78 * t * (2 - t), 0.45 + 0.15 * t, 0.9 - 0.75 * t * t};
        PAL_TRY(take_pose(d, pose, body));
        PAL_TRY(add_model(d, renderer, &mesh, colour, 0.6));
    }
    return PALPA_OK;
}

static palpa_status add_obstacle(const drawing *d, palpa_renderer *renderer, size_t body,
                                 layer which)
{
    const bool is_vessel = d->plan->info.catheter && body == d->plan->question->body;
    palpa_mesh mesh = d->plan->stage.bodies[body].mesh, kept;
    mesh.vertices = d->plan->stage.bodies[body].start;
    dvec max = d->shown.max;
    if (which == CUT_DOWN && !is_vessel)
        max.z = fmin(max.z, d->way.max.z);
    PAL_TRY(pal_clip_mesh(&mesh, d->shown.min, max, &kept, d->error));
    const palpa_status status =
        add_model(d, renderer, &kept,
                  is_vessel ? (palpa_color){0.93, 0.76, 0.74} : (palpa_color){0.8, 0.82, 0.84}, 0);
    palpa_free_mesh(&kept);
    return status;
}

static palpa_status render_layer(const drawing *d, layer which)
{
    palpa_context *context = d->plan->context;
    palpa_renderer_def def = palpa_default_renderer_def();
    def.background = which == BARE ? key_colour : paper;
    palpa_renderer *renderer;
    palpa_status status =
        pal_relay(context, palpa_create_renderer(context, &def, &renderer), d->error);
    for (size_t b = 0; b < d->plan->stage.body_count && status == PALPA_OK; b++)
        if (pal_moves_in_plan(d->plan, b))
            status = add_mover(d, renderer, b);
        else if (which != BARE)
            status = add_obstacle(d, renderer, b, which);
    if (status == PALPA_OK)
        status = pal_relay(context, palpa_render(renderer, d->camera, d->layers[which]), d->error);
    palpa_destroy_renderer(renderer);
    return status;
}

/* Where the bare layer's green stands out, that much of its pixel is empty. */
static void blend_layers(const drawing *d, palpa_picture picture)
{
    for (size_t i = 0; i < 3 * picture.width * picture.height; i += 3) {
        const uint8_t *bare = d->layers[BARE].pixels + i;
        const double empty = fmax(bare[1] - fmax(bare[0], bare[2]), 0) / 255;
        for (size_t k = 0; k < 3; k++) {
            const double behind =
                0.45 * d->layers[WHOLE].pixels[i + k] + 0.55 * d->layers[CUT_DOWN].pixels[i + k];
            const double moving = bare[k] - (k == 1 ? 255 * empty : 0) + empty * behind;
            picture.pixels[i + k] = (uint8_t)fmin(0.4 * behind + 0.6 * moving + 0.5, 255);
        }
    }
}

static void ink_track(const drawing *d, pal_canvas *canvas)
{
    const pal_framing view = pal_begin_framing(d->camera);
    const double pen = (double)canvas->picture.height / (d->plan->info.catheter ? 700 : 330);
    for (size_t i = 0; i < TRACK_POINTS; i++) {
        const dvec ends[2] = {d->track[i - (i > 0)], d->track[i]}, eye = dvec_at(d->camera.eye, 0);
        if (dvec_dot(dvec_sub(ends[0], eye), view.ahead) <= 0 ||
            dvec_dot(dvec_sub(ends[1], eye), view.ahead) <= 0)
            continue;
        const pal_point at = pal_pixel_of(&view, canvas->picture, ends[1]);
        pal_trace_line(canvas, pal_pixel_of(&view, canvas->picture, ends[0]), at, pen);
        if (i == 0)
            pal_trace_line(canvas, at, at, (double)canvas->picture.height / 70);
        if (i + 1 == TRACK_POINTS)
            pal_trace_ring(canvas, at, (double)canvas->picture.height / 70, 1.5);
    }
    pal_ink(canvas, TRACK_INK);
}

static palpa_status draw(drawing *d, pal_canvas *canvas)
{
    const palpa_scene *scene = d->plan->scene;
    PAL_TRY(follow_track(d));
    PAL_TRY(choose_shown(d));
    d->camera = scene->camera;
    PAL_TRY(scene->has_camera ? PALPA_OK : choose_camera(d, canvas->picture));
    for (layer which = 0; which < LAYER_COUNT; which++)
        PAL_TRY(render_layer(d, which));
    blend_layers(d, canvas->picture);
    ink_track(d, canvas);
    return PALPA_OK;
}

palpa_status palpa_draw_scene_plan(const palpa_scene_plan *plan, palpa_picture picture,
                                   palpa_error *error)
{
    PAL_TRY(pal_require_path(plan, error));
    PAL_TRY(pal_check_picture(picture, 1, 1, error));
    const size_t area = picture.width * picture.height;
    uint8_t *pixels = calloc(3 * LAYER_COUNT + 1, area);
    drawing d = {.plan = plan,
                 .waypoint = calloc(plan->answer.path.width, sizeof *d.waypoint),
                 .vertices = calloc(3 * pal_most_vertices(&plan->stage), sizeof *d.vertices),
                 .error = error};
    palpa_status status = pixels && d.waypoint && d.vertices ? PALPA_OK : PAL_NO_MEMORY(error);
    for (size_t i = 0; i < LAYER_COUNT && status == PALPA_OK; i++)
        d.layers[i] = (palpa_picture){pixels + (3 * i + 1) * area, picture.width, picture.height};
    if (status == PALPA_OK)
        status = draw(&d, &(pal_canvas){.picture = picture, .stencil = pixels});
    free(pixels);
    free(d.waypoint);
    free(d.vertices);
    return status;
}
