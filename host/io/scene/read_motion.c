#include <stdlib.h>

#include "geometry/vector.h"
#include "io/scene/read.h"

palpa_status pal_read_pose(const pal_value *object, palpa_pose *pose)
{
    PAL_TRY(pal_read_numbers(object, "position", 3, pose->position));
    const pal_value rotation = pal_member(object, "rotation");
    if (rotation.json && json_array_size(rotation.json) != 4)
        return PAL_EXPECT(&rotation, "a quaternion w, x, y, z; [1, 0, 0, 0] is no rotation");
    const double *r = pose->rotation;
    PAL_TRY(pal_read_numbers(object, "rotation", 4, pose->rotation));
    if (r[0] == 0 && r[1] == 0 && r[2] == 0 && r[3] == 0)
        return PAL_EXPECT(&rotation, "a quaternion other than zero; [1, 0, 0, 0] is no rotation");
    return PALPA_OK;
}

static palpa_status begin_path(pal_path *path, size_t capacity, palpa_pose start,
                               palpa_error *error)
{
    path->times = calloc(capacity, sizeof *path->times);
    path->poses = calloc(capacity, sizeof *path->poses);
    if (!path->times || !path->poses)
        return PAL_NO_MEMORY(error);
    path->poses[0] = start;
    path->count = 1;
    return PALPA_OK;
}

palpa_status pal_begin_key(const pal_value *key, pal_path *path)
{
    double time = 0;
    PAL_TRY(pal_require(key, "time"));
    PAL_TRY(pal_read_number(key, "time", PAL_NOT_NEGATIVE, &time));
    if (key->index > 0 && time <= path->times[path->count - 1])
        return PAL_REFUSE(key, "the time is %g, but must be later than that of the key before, %g",
                          time, path->times[path->count - 1]);
    path->count += time > 0;
    path->times[path->count - 1] = time;
    return PALPA_OK;
}

/* The path begins with `start` at time 0, unless the list has a key of its own then. What a key
 * does not give, it keeps from the one before. */
static palpa_status read_keys(const pal_value *list, const pal_key *keys, palpa_pose start,
                              pal_path *path)
{
    const size_t count = json_array_size(list->json);
    if (count == 0)
        return PAL_EXPECT(list, "a list of at least one key, each with a \"time\"");
    PAL_TRY(begin_path(path, count + 1, start, list->error));
    for (size_t i = 0; i < count; i++) {
        const pal_value key = pal_item(list, i);
        palpa_pose pose = path->poses[path->count - 1];
        PAL_TRY(pal_check_keys(&key, keys));
        PAL_TRY(pal_begin_key(&key, path));
        PAL_TRY(pal_read_pose(&key, &pose));
        PAL_TRY(pal_read_numbers(&key, "offset", 3, pose.position));
        path->poses[path->count - 1] = pose;
    }
    return PALPA_OK;
}

static bool same_place(palpa_pose a, palpa_pose b)
{
    const dvec from = dvec_at(a.position, 0), to = dvec_at(b.position, 0);
    return dvec_length(dvec_sub(to, from)) <= 1e-9 * dvec_length(from);
}

static bool same_rotation(palpa_pose a, palpa_pose b)
{
    dvec_put(a.position, 0, (dvec){0, 0, 0});
    dvec_put(b.position, 0, (dvec){0, 0, 0});
    double axes[2][3] = {{1, 0, 0}, {0, 1, 0}};
    for (int k = 0; k < 2; k++) {
        double by_a[3], by_b[3];
        palpa_place_point(a, axes[k], by_a);
        palpa_place_point(b, axes[k], by_b);
        if (dvec_length(dvec_sub(dvec_at(by_a, 0), dvec_at(by_b, 0))) > 1e-4)
            return false;
    }
    return true;
}

static palpa_status read_body_path(const pal_value *owner, const pal_value *list,
                                   pal_scene_body *body)
{
    static const pal_key keys[] = {{"time", NULL}, {"position", NULL}, {"rotation", NULL}, {0}};
    /* The body starts as it says; what it leaves unsaid, the first key holds from time 0. */
    const pal_value first = pal_item(list, 0);
    PAL_TRY(pal_read_pose(&first, &body->pose));
    PAL_TRY(pal_read_pose(owner, &body->pose));
    PAL_TRY(read_keys(list, keys, body->pose, &body->path));

    const palpa_pose start = body->path.poses[0];
    if (!same_place(body->pose, start) || !same_rotation(body->pose, start))
        return PAL_REFUSE(&first,
                          "the %s at time 0 differs from the body's own; a path is in world "
                          "coordinates, so give it in only one of the two places",
                          same_place(body->pose, start) ? "rotation" : "position");
    body->pose = start;
    return PALPA_OK;
}

palpa_status pal_read_motion(const pal_value *value, double duration, pal_scene_body *body)
{
    const pal_value list = pal_member(value, "path"), given = pal_member(value, "velocity");
    PAL_TRY(pal_read_numbers(value, "velocity", 3, body->material.velocity));
    const dvec velocity = dvec_at(body->material.velocity, 0);
    const bool moving = dvec_length(velocity) > 0;
    if (moving && body->type == PALPA_STATIC)
        return PAL_REFUSE(&given, "a static body never moves; make it kinematic");
    if (moving && list.json)
        return PAL_REFUSE(&given,
                          "the body's path already sets its velocity; give one or the other");

    body->pose = palpa_pose_at(0, 0, 0);
    if (list.json)
        return read_body_path(value, &list, body);
    PAL_TRY(pal_read_pose(value, &body->pose));
    return pal_extend_glide(body, duration, value->error);
}

palpa_status pal_extend_glide(pal_scene_body *body, double duration, palpa_error *error)
{
    const dvec velocity = dvec_at(body->material.velocity, 0);
    if (dvec_length(velocity) == 0 || body->type != PALPA_KINEMATIC || duration == 0)
        return PALPA_OK;

    pal_path *path = &body->path;
    if (path->count == 0)
        PAL_TRY(begin_path(path, 2, body->pose, error));
    path->count = 2;
    path->times[1] = duration;
    path->poses[1] = body->pose;
    dvec_put(path->poses[1].position, 0,
             dvec_add(dvec_at(body->pose.position, 0), dvec_scale(velocity, duration)));
    return PALPA_OK;
}

palpa_status pal_read_pin_path(const pal_value *box, pal_path *path)
{
    static const pal_key keys[] = {
        {"time", NULL},
        {"offset", NULL},
        {"position", "is for kinematic bodies; pins take an \"offset\" from where they start"},
        {"rotation", "is for kinematic bodies; pins take only an \"offset\""},
        {0}};
    const pal_value list = pal_member(box, "path"), first = pal_item(&list, 0);
    if (!list.json)
        return PALPA_OK;
    PAL_TRY(read_keys(&list, keys, palpa_pose_at(0, 0, 0), path));
    if (dvec_length(dvec_at(path->poses[0].position, 0)) > 0)
        return PAL_REFUSE(&first, "the offset at time 0 must be [0, 0, 0], since pins cannot jump; "
                                  "give this key a later time");
    return PALPA_OK;
}
