/* A scene that plays a plan: the planned one's document, with the path in place of the plan. A
 * robot with masses and a fixed base is driven by its motors. Whatever else moves becomes
 * kinematic. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/scene/plan.h"
#include "runtime/float_mode.h"

typedef struct script {
    const palpa_scene_plan *plan;
    const palpa_recording *recording; /* has the frames of a mover that is no robot */
    json_t *document;
    bool has_motors;
    double *steps;    /* at which each waypoint is reached */
    double *waypoint; /* room for one */
    bool lacks_memory;
} script;

/* Takes over the value. */
static void put(script *s, json_t *object, const char *key, json_t *value)
{
    s->lacks_memory |= json_object_set_new(object, key, value) != 0;
}

static void append(script *s, json_t *list, json_t *value)
{
    s->lacks_memory |= json_array_append_new(list, value) != 0;
}

static json_t *list_of(script *s, const double *numbers, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        append(s, list, json_real(numbers[i]));
    return list;
}

static void remove_keys(json_t *object, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_del(object, *keys);
}

static void make_kinematic(script *s, json_t *body, double friction)
{
    remove_keys(body, (const char *[]){"mass", "spin", "self_contact", "tet_size", "display", "pin",
                                       "forces", "regions", "preloaded", "contact_method", "levels",
                                       "adaptive", "tolerance", "layer", "uvs", "atlas_resolution",
                                       "motors", NULL});
    put(s, body, "type", json_string("kinematic"));
    put(s, body, "material", json_pack("{sf}", "friction", friction));
}

static json_t *name_frame(const script *s, size_t frame)
{
    return json_string(pal_mesh_frame_name(s->recording, s->plan->mover, frame).text);
}

static palpa_status add_key(script *s, size_t body, json_t *path, double step, double place,
                            palpa_error *error)
{
    const palpa_scene_plan *plan = s->plan;
    const pal_grip *grip = &plan->grips[body];
    json_t *key = json_pack("{sf}", "time", step * PAL_PLAYBACK_STEP);
    append(s, path, key);
    if (s->lacks_memory)
        return PAL_NO_MEMORY(error);
    pal_waypoint_at(plan, place, s->waypoint);
    if (grip->link != PALPA_NO_LINK) {
        palpa_pose pose;
        PAL_TRY(pal_find_link_pose(plan, s->waypoint, grip->link, &pose, error));
        pose = pal_compose_poses(pose,
                                 pal_compose_poses(grip->to_link, plan->stage.bodies[body].pose));
        put(s, key, "position", list_of(s, pose.position, 3));
        put(s, key, "rotation", list_of(s, pose.rotation, 4));
    } else if (plan->robot) {
        put(s, key, "q", list_of(s, s->waypoint, plan->answer.path.width));
    } else {
        put(s, key, "mesh", name_frame(s, (size_t)place));
    }
    return PALPA_OK;
}

/* Motors stop at each waypoint, and what is held goes on arcs: both need a key for each step. */
static palpa_status add_keys(script *s, size_t body, json_t *path, palpa_error *error)
{
    const bool is_dense = s->has_motors || body != s->plan->mover;
    PAL_TRY(s->plan->robot ? add_key(s, body, path, 0, 0, error) : PALPA_OK);
    for (size_t i = 1; i < s->plan->answer.path.count; i++) {
        const size_t count = (size_t)(s->steps[i] - s->steps[i - 1]);
        for (size_t k = is_dense ? 1 : count; k <= count; k++) {
            const double t = (double)k / (double)count,
                         share = s->has_motors ? t * t * (3 - 2 * t) : t;
            PAL_TRY(add_key(s, body, path, s->steps[i - 1] + (double)k, (double)(i - 1) + share,
                            error));
        }
    }
    return PALPA_OK;
}

static palpa_status direct_body(script *s, size_t index, palpa_error *error)
{
    const palpa_scene_plan *plan = s->plan;
    const pal_scene_body *source = &plan->stage.bodies[index];
    const bool is_mover = index == plan->mover;
    json_t *bodies = json_object_get(s->document, "bodies");
    if (index == json_array_size(bodies))
        append(s, bodies, json_pack("{ss}", "name", source->name));
    json_t *body = json_array_get(bodies, index);
    if (source->robot && !is_mover)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "\"%s\" is held, and a playback cannot carry a robot", source->name);
    remove_keys(body, (const char *[]){"velocity", "q", "gait", "active", "haptics", NULL});
    if (!is_mover || !s->has_motors)
        make_kinematic(s, body, source->material.friction);
    if (!source->robot || pal_floats(source->robot)) /* its path is in the world */
        remove_keys(body, (const char *[]){"position", "rotation", NULL});
    if (!plan->robot) {
        for (size_t i = 0; pal_shape_key(i); i++)
            json_object_del(body, pal_shape_key(i));
        remove_keys(body, (const char *[]){"cells", "scale", "path", NULL});
        put(s, body, "mesh", name_frame(s, 0));
        if (plan->answer.path.count == 1)
            return PALPA_OK;
    }
    put(s, body, "path", json_array());
    return add_keys(s, index, json_object_get(body, "path"), error);
}

/* What is held has a path of its own now, and a kinematic robot has no links to name. */
static void recast_couples(script *s)
{
    const palpa_scene_plan *plan = s->plan;
    const palpa_scene *scene = plan->scene;
    json_t *ignored = json_object_get(s->document, "ignore");
    for (size_t i = scene->couple_count; i-- > 0;) {
        const pal_scene_couple *couple = &scene->couples[i];
        const size_t side = couple->bodies[1] == plan->mover;
        if (couple->bodies[side] != plan->mover)
            continue;
        if (i < scene->attachment_count)
            json_array_remove(json_object_get(s->document, "attachments"), i);
        else if (!s->has_motors && couple->links[side] != PALPA_NO_LINK)
            json_array_remove(ignored, i - scene->attachment_count);
    }
    for (size_t b = 0; b < scene->body_count && s->has_motors; b++) {
        if (plan->grips[b].link == PALPA_NO_LINK)
            continue;
        if (!json_object_get(s->document, "ignore"))
            put(s, s->document, "ignore", json_array());
        append(s, json_object_get(s->document, "ignore"),
               json_pack("[ss]", scene->bodies[plan->mover].name, scene->bodies[b].name));
    }
}

/* So that the scene's files are found from any folder. */
static palpa_status anchor_files(script *s, json_t *owner, palpa_error *error)
{
    static const char *const keys[] = {"mesh", "display", "urdf", "srdf", "weights", "uvs", "file"};
    for (size_t k = 0; k < PAL_LENGTH(keys); k++) {
        const pal_value value = {
            .json = json_object_get(owner, keys[k]), .key = "", .error = error};
        char *path = NULL, folder[PATH_MAX] = "";
        if (!value.json)
            continue;
        PAL_TRY(pal_read_path(&value, s->plan->scene->path, "a path", &path));
        const bool is_known = *path == '/' || getcwd(folder, sizeof folder);
        json_t *whole = is_known ? json_sprintf("%s%s%s", folder, *folder ? "/" : "", path) : NULL;
        free(path);
        if (!whole)
            return PAL_FAIL(error, PALPA_FILE_ERROR,
                            "the playback cannot name the scene's folder in UTF-8");
        put(s, owner, keys[k], whole);
    }
    return PALPA_OK;
}

static palpa_status write_script(script *s, palpa_error *error)
{
    const palpa_scene_plan *plan = s->plan;
    const json_t *bodies = json_object_get(s->document, "bodies");
    for (size_t b = 0; s->recording && b < json_array_size(bodies); b++) {
        const json_t *keys = json_object_get(json_array_get(bodies, b), "path");
        PAL_TRY(anchor_files(s, json_array_get(bodies, b), error));
        const json_t *material = json_object_get(json_array_get(bodies, b), "material");
        PAL_TRY(anchor_files(s, json_object_get(material, "young_map"), error));
        for (size_t i = 0; i < json_array_size(keys); i++)
            PAL_TRY(anchor_files(s, json_array_get(keys, i), error));
    }
    PAL_TRY(pal_pace_path(plan, s->has_motors, s->steps, error));
    json_object_del(s->document, "plan");
    put(s, s->document, "step", json_real(PAL_PLAYBACK_STEP));
    put(s, s->document, "duration",
        json_real(s->steps[plan->answer.path.count - 1] * PAL_PLAYBACK_STEP));
    for (size_t b = 0; b < plan->stage.body_count; b++)
        PAL_TRY(pal_moves_in_plan(plan, b) ? direct_body(s, b, error) : PALPA_OK);
    recast_couples(s);
    return s->lacks_memory ? PAL_NO_MEMORY(error) : PALPA_OK;
}

static bool can_be_driven(const palpa_robot *robot)
{
    const palpa_robot_def *def = &palpa_describe_robot(robot)->def;
    for (const palpa_link_def *link = def->links; link < def->links + def->link_count; link++)
        if (link->joint.type != PALPA_FIXED_JOINT && link->mass == 0)
            return false;
    return !pal_floats(robot);
}

static palpa_status make_document(const palpa_scene_plan *plan, const palpa_recording *recording,
                                  json_t **document, palpa_error *error)
{
    script s = {.plan = plan,
                .recording = recording,
                .document = json_deep_copy(plan->scene->document),
                .has_motors = plan->robot && can_be_driven(plan->robot),
                .steps = calloc(plan->answer.path.count, sizeof *s.steps),
                .waypoint = calloc(plan->answer.path.width, sizeof *s.waypoint)};
    const palpa_status status =
        s.document && s.steps && s.waypoint ? write_script(&s, error) : PAL_NO_MEMORY(error);
    free(s.steps);
    free(s.waypoint);
    if (status == PALPA_OK)
        *document = s.document;
    else
        json_decref(s.document);
    return status;
}

palpa_status pal_print_playback(FILE *stream, const palpa_scene_plan *plan,
                                const palpa_recording *recording, palpa_error *error)
{
    json_t *document = NULL;
    PAL_TRY(make_document(plan, recording, &document, error));
    const bool is_written = json_dumpf(document, stream, 0) == 0;
    fputc('\n', stream);
    json_decref(document);
    return is_written || ferror(stream) ? PALPA_OK : PAL_NO_MEMORY(error);
}

palpa_status palpa_play_scene_plan(const palpa_scene_plan *plan, palpa_scene **playback,
                                   palpa_error *error)
{
    if (!playback)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the scene to fill in is NULL");
    *playback = NULL;
    PAL_TRY(pal_require_path(plan, error));
    if (!plan->robot)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "a soft body or a catheter is played from its frames; write them with "
                        "palpa_write_scene_plan(), and read the playback.json beside them");
    json_t *document = NULL;
    const fenv_t callers = pal_enter_default_mode();
    palpa_status status = make_document(plan, NULL, &document, error);
    if (status == PALPA_OK)
        status = pal_read_document(plan->scene->path, document, playback, error);
    return pal_leave_default_mode(&callers, status);
}
