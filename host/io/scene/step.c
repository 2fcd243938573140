#include <stdlib.h>

#include "geometry/vector.h"
#include "io/scene/robots.h"
#include "io/scene/scene.h"
#include "runtime/float_mode.h"

static double frame_time(const palpa_scene *scene, size_t frame)
{
    return frame < scene->step_count ? (double)frame * scene->step : scene->duration;
}

size_t palpa_scene_frame(const palpa_scene *scene)
{
    return scene ? scene->frame : 0;
}

double palpa_scene_time(const palpa_scene *scene)
{
    return scene ? frame_time(scene, scene->frame) : 0;
}

/* The index of the first key after `time`, or the count. */
static size_t key_after(const pal_path *path, double time)
{
    size_t low = 0, high = path->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (path->times[middle] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double earlier_key(const pal_path *path, double after, double best)
{
    const size_t key = key_after(path, after);
    return key < path->count && path->times[key] < best ? path->times[key] : best;
}

/* Every path is straight from now until then. */
static double next_stop(const palpa_scene *scene, double end)
{
    const double slack = pal_same_time(scene);
    double stop = end, stride = INFINITY;
    for (const pal_scene_body *body = scene->bodies; body < scene->bodies + scene->body_count;
         body++) {
        stop = earlier_key(&body->path, scene->now + slack, stop);
        stride = fmin(stride, pal_gait_stride(&body->gait));
        for (size_t i = 0; i < body->pin_count; i++)
            stop = earlier_key(&body->pins[i].path, scene->now + slack, stop);
    }
    const double strides = ceil((stop - scene->now - slack) / stride);
    if (strides > 1)
        return scene->now + (stop - scene->now) / strides;
    return stop < end - slack ? stop : end;
}

double pal_share_at(const pal_path *path, double time, size_t *key)
{
    const size_t to = key_after(path, time), from = *key = to - 1;
    return to == path->count ? 0
                             : (time - path->times[from]) / (path->times[to] - path->times[from]);
}

static palpa_pose pose_at(const pal_path *path, double time)
{
    size_t key = 0;
    const double share = pal_share_at(path, time, &key);
    return key + 1 == path->count
               ? path->poses[key]
               : palpa_blend_poses(path->poses[key], path->poses[key + 1], share);
}

/* Fills in the vertices at `time`, which are followed by room for a robot's coordinates. */
static palpa_status find_shape(const pal_scene_body *body, double time, double *vertices,
                               palpa_error *error)
{
    const size_t numbers = 3 * body->mesh.vertex_count;
    if (body->robot) {
        pal_find_targets(body, time, vertices + numbers);
        return pal_pose_robot(body->robot, body->pose, vertices + numbers, vertices, error);
    }
    size_t key = 0;
    const double share = pal_share_at(&body->path, time, &key),
                 *from = body->path.targets + key * numbers,
                 *to = share > 0 ? from + numbers : from;
    for (size_t i = 0; i < numbers; i++)
        vertices[i] = from[i] + share * (to[i] - from[i]);
    return PALPA_OK;
}

static palpa_status animate(const palpa_scene *scene, size_t index, palpa_error *error)
{
    const pal_scene_body *body = &scene->bodies[index];
    const size_t count = body->mesh.vertex_count,
                 width = body->robot ? palpa_describe_robot(body->robot)->coordinate_count : 0;
    double *vertices = calloc(3 * count + width, sizeof *vertices);
    palpa_status status =
        vertices ? find_shape(body, scene->next, vertices, error) : PAL_NO_MEMORY(error);
    if (status == PALPA_OK)
        status = pal_relay(
            scene->context,
            palpa_move_vertices(scene->running[index].body, palpa_doubles(vertices, count)), error);
    free(vertices);
    return status;
}

static palpa_status move_body(const palpa_scene *scene, size_t index, palpa_error *error)
{
    const pal_scene_body *source = &scene->bodies[index];
    const pal_running_body *running = &scene->running[index];
    if (source->type == PALPA_ANIMATED)
        return animate(scene, index, error);
    if (source->robot)
        return pal_aim_joints(source, scene->context, running, scene->next, error);
    return pal_relay(scene->context,
                     palpa_move_body(running->body, pose_at(&source->path, scene->next)), error);
}

/* A path that has ended has left its body where it stays. */
static bool is_under_way(const pal_path *path, double time)
{
    return path->count > 1 && time < path->times[path->count - 1];
}

static palpa_status move_pins(const palpa_scene *scene, size_t index, const pal_selection *pin,
                              palpa_error *error)
{
    double *targets = calloc(3 * pin->count, sizeof *targets);
    if (!targets)
        return PAL_NO_MEMORY(error);
    const palpa_pose offset = pose_at(&pin->path, scene->next);
    for (size_t i = 0; i < pin->count; i++)
        dvec_put(targets, i,
                 dvec_add(dvec_at(scene->bodies[index].start, pin->vertices[i]),
                          dvec_at(offset.position, 0)));
    const palpa_status status =
        palpa_move_pins(scene->running[index].body, palpa_indices(pin->vertices, pin->count),
                        palpa_doubles(targets, pin->count));
    free(targets);
    return pal_relay(scene->context, status, error);
}

static palpa_status follow_paths(const palpa_scene *scene, palpa_error *error)
{
    for (size_t b = 0; b < scene->body_count; b++) {
        const pal_scene_body *body = &scene->bodies[b];
        if (is_under_way(&body->path, scene->now) || body->gait.count > 0)
            PAL_TRY(move_body(scene, b, error));
        for (size_t i = 0; i < body->pin_count; i++)
            if (is_under_way(&body->pins[i].path, scene->now))
                PAL_TRY(move_pins(scene, b, &body->pins[i], error));
    }
    return PALPA_OK;
}

static palpa_status step_to_next_stop(palpa_scene *scene, double start, double end,
                                      palpa_error *error)
{
    scene->next = next_stop(scene, end);
    /* A whole step is the file's own number, and not a difference of two rounded times. */
    const double length = scene->next - scene->now;
    const bool whole = fabs(length - scene->step) <= 1e-6 * scene->step;
    PAL_TRY(follow_paths(scene, error));
    PAL_TRY(pal_relay(scene->context, palpa_step_world(scene->world, whole ? scene->step : length),
                      error));
    scene->now = scene->next;

    const double share = length / (end - start);
    for (pal_running_body *body = scene->running; body < scene->running + scene->body_count;
         body++) {
        const palpa_wrench wrench =
            body->jointed ? palpa_jointed_wrench(body->jointed) : palpa_body_wrench(body->body);
        for (int k = 0; k < 3; k++) {
            body->part.force[k] += share * wrench.force[k];
            body->part.torque[k] += share * wrench.torque[k];
        }
    }
    return PALPA_OK;
}

static palpa_status step_scene(palpa_scene *scene, palpa_error *error)
{
    if (!scene || !scene->world)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the scene has no world; call palpa_start_scene() first");
    if (scene->frame == scene->step_count)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%s: the scene has ended, after %zu steps",
                        scene->path, scene->step_count);

    const double start = frame_time(scene, scene->frame), end = frame_time(scene, scene->frame + 1);
    while (scene->now < end) {
        const palpa_status status = step_to_next_stop(scene, start, end, error);
        if (status != PALPA_OK)
            return PAL_FAIL(error, status, "%s: in step %zu, from %g s: %s", scene->path,
                            scene->frame + 1, scene->now, error ? error->message : "");
    }
    for (pal_running_body *body = scene->running; body < scene->running + scene->body_count; body++)
        *body =
            (pal_running_body){.body = body->body, .jointed = body->jointed, .wrench = body->part};
    scene->frame++;
    return PALPA_OK;
}

palpa_status palpa_step_scene(palpa_scene *scene, palpa_error *error)
{
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, step_scene(scene, error));
}
