#include "io/scene/read.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/vector.h"
#include "io/scene/question.h"
#include "runtime/float_mode.h"

enum {
    MAX_STEPS = 10000000
};

static const double largest_likely_body = 10; /* m */

static palpa_status set_timing(palpa_scene *scene, double duration, double step, palpa_error *error)
{
    const double slack = pal_same_time(&(palpa_scene){.duration = duration, .step = step});
    const double steps = fmax(ceil((duration - slack) / step), duration > 0);
    if (steps > MAX_STEPS)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "a duration of %g s at a step of %g s is %.3g steps, but the limit is %d; "
                        "\"step\" is only the time between frames, and may be long",
                        duration, step, steps, MAX_STEPS);
    for (size_t b = 0; b < scene->body_count; b++)
        PAL_TRY(pal_extend_glide(&scene->bodies[b], duration, error));
    scene->duration = duration;
    scene->step = step;
    scene->step_count = (size_t)steps;
    return PALPA_OK;
}

static palpa_status read_timing(const pal_value *root, palpa_scene *scene)
{
    double duration = 1, step = 0.01;
    PAL_TRY(pal_read_number(root, "duration", PAL_NOT_NEGATIVE, &duration));
    PAL_TRY(pal_read_number(root, "step", PAL_POSITIVE, &step));
    return pal_at_value(root, set_timing(scene, duration, step, root->error));
}

palpa_status palpa_set_scene_timing(palpa_scene *scene, double duration, double step,
                                    palpa_error *error)
{
    if (!scene || scene->world)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the timing needs a scene that has been read, and not yet started");
    if (!(isfinite(duration) && duration >= 0 && isfinite(step) && step > 0))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the duration is %g s and the step %g s, but they must be finite, the "
                        "first 0 or more and the second above 0",
                        duration, step);
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, set_timing(scene, duration, step, error));
}

double palpa_scene_step(const palpa_scene *scene)
{
    return scene ? scene->step : 0;
}

static palpa_status read_camera(const pal_value *root, palpa_scene *scene)
{
    static const pal_key keys[] = {
        {"position", NULL}, {"target", NULL}, {"up", NULL}, {"field_of_view", NULL}, {0}};
    const pal_value value = pal_member(root, "camera");
    if (!value.json)
        return PALPA_OK;
    palpa_camera *camera = &scene->camera;
    double degrees = 30;
    camera->up[2] = 1;
    scene->has_camera = true;
    PAL_TRY(pal_check_keys(&value, keys));
    PAL_TRY(pal_require(&value, "position"));
    PAL_TRY(pal_require(&value, "target"));
    PAL_TRY(pal_read_numbers(&value, "position", 3, camera->eye));
    PAL_TRY(pal_read_numbers(&value, "target", 3, camera->target));
    PAL_TRY(pal_read_numbers(&value, "up", 3, camera->up));
    PAL_TRY(pal_read_number(&value, "field_of_view", PAL_POSITIVE, &degrees));
    if (degrees >= 180)
        return PAL_REFUSE(&value, "field_of_view is %g, but must be below 180 degrees", degrees);
    camera->field_of_view = degrees * (M_PI / 180);
    const dvec sight = dvec_sub(dvec_at(camera->target, 0), dvec_at(camera->eye, 0));
    const dvec up = dvec_at(camera->up, 0);
    if (dvec_length(dvec_cross(sight, up)) <= 1e-6 * dvec_length(sight) * dvec_length(up))
        return PAL_REFUSE(&value, "the target must differ from the position, and \"up\" must not "
                                  "lie along the line between them; to look straight down, add "
                                  "\"up\": [0, 1, 0]");
    return PALPA_OK;
}

static palpa_status read_bodies(const pal_value *root, palpa_scene *scene)
{
    const pal_value list = pal_member(root, "bodies");
    const size_t count = json_array_size(list.json);
    if (count == 0)
        return PAL_EXPECT(&list, "a list of at least one body");
    scene->bodies = calloc(count, sizeof *scene->bodies);
    if (!scene->bodies)
        return PAL_NO_MEMORY(root->error);
    for (size_t i = 0; i < count; i++) {
        const pal_value value = pal_item(&list, i);
        pal_scene_body *body = &scene->bodies[scene->body_count++];
        PAL_TRY(pal_read_body(&value, scene, body));
        if (json_object_set_new(scene->indices, body->name, json_integer((json_int_t)i)) != 0)
            return PAL_NO_MEMORY(root->error);
    }
    return PALPA_OK;
}

palpa_status pal_warn(palpa_scene *scene, json_t *text, palpa_error *error)
{
    return json_array_append_new(scene->warnings, text) == 0 ? PALPA_OK : PAL_NO_MEMORY(error);
}

static double longest_side(const pal_scene_body *body)
{
    const dvec size = dvec_sub(dvec_at(body->max, 0), dvec_at(body->min, 0));
    return fmax(size.x, fmax(size.y, size.z));
}

/* A large floor is often meant, so a body without mass is suspect only if it is an unscaled file
 * that dwarfs all the others. */
static bool seems_in_millimetres(const pal_scene_body *body, double longest_soft)
{
    const double longest = longest_side(body);
    return longest > largest_likely_body && (!body->robot || body->skin) &&
           (pal_is_free(body) || (body->mesh_path && body->scale == 1 && longest_soft > 0 &&
                                  longest > 30 * longest_soft));
}

static palpa_status find_warnings(palpa_scene *scene, palpa_error *error)
{
    const pal_scene_body *const end = scene->bodies + scene->body_count;
    double longest_soft = 0;
    for (const pal_scene_body *body = scene->bodies; body < end; body++)
        if (pal_is_free(body))
            longest_soft = fmax(longest_soft, longest_side(body));
    const pal_question *question = scene->question;
    if (question && question->mover == PALPA_CATHETER_MOVER)
        longest_soft = fmax(longest_soft, 100 * question->catheter.diameter);
    else if (question)
        longest_soft = fmax(longest_soft, longest_side(&scene->bodies[question->body]));
    for (const pal_scene_body *body = scene->bodies; body < end; body++)
        if (seems_in_millimetres(body, longest_soft))
            PAL_TRY(pal_warn(scene,
                             json_sprintf("the body \"%s\" is %.4g m across; if its shape is "
                                          "in millimetres, give it \"scale\": 0.001",
                                          body->name, longest_side(body)),
                             error));
    return PALPA_OK;
}

static palpa_status read_integrator(const pal_value *root, palpa_world_def *def)
{
    static const pal_key integrators[] = {[PALPA_AUTOMATIC] = {"automatic", NULL},
                                          [PALPA_EXPLICIT] = {"explicit", NULL},
                                          [PALPA_IMPLICIT] = {"implicit", NULL},
                                          {0}};
    const pal_value integrator = pal_member(root, "integrator"),
                    budget = pal_member(root, "budget");
    size_t index = def->integrator;
    double iterations = def->budget;
    if (integrator.json)
        PAL_TRY(pal_read_choice(&integrator, "integrator", integrators, &index));
    def->integrator = (palpa_integrator)index;
    PAL_TRY(pal_read_number(root, "budget", PAL_NOT_NEGATIVE, &iterations));
    if (iterations > 1e9 || iterations != (uint32_t)iterations)
        return PAL_EXPECT(&budget, "a whole number of iterations, up to 1e9");
    def->budget = (uint32_t)iterations;
    PAL_TRY(pal_read_number(root, "min_substep", PAL_POSITIVE, &def->min_substep));
    PAL_TRY(pal_read_number(root, "max_substep", PAL_POSITIVE, &def->max_substep));
    return pal_read_number(root, "tolerance", PAL_POSITIVE, &def->tolerance);
}

static palpa_status read_document(const char *path, palpa_scene *scene, palpa_error *error)
{
    static const pal_key keys[] = {{"bodies", NULL},      {"gravity", NULL},
                                   {"duration", NULL},    {"step", NULL},
                                   {"min_substep", NULL}, {"integrator", NULL},
                                   {"max_substep", NULL}, {"tolerance", NULL},
                                   {"budget", NULL},      {"camera", NULL},
                                   {"attachments", NULL}, {"ignore", NULL},
                                   {"plan", NULL},        {0}};
    scene->path = strdup(path);
    scene->indices = json_object();
    scene->warnings = json_array();
    if (!scene->path || !scene->indices || !scene->warnings)
        return PAL_NO_MEMORY(error);

    const pal_value root = {.json = scene->document, .key = path, .error = error};
    scene->world_def = palpa_default_world_def();
    PAL_TRY(pal_check_keys(&root, keys));
    PAL_TRY(pal_read_numbers(&root, "gravity", 3, scene->world_def.gravity));
    PAL_TRY(read_integrator(&root, &scene->world_def));
    PAL_TRY(read_timing(&root, scene));
    PAL_TRY(read_camera(&root, scene));
    PAL_TRY(read_bodies(&root, scene));
    PAL_TRY(pal_read_couples(&root, scene));
    PAL_TRY(pal_read_tools(&root, scene));
    PAL_TRY(pal_read_question(&root, scene));
    return find_warnings(scene, error);
}

palpa_status pal_read_document(const char *path, json_t *document, palpa_scene **scene,
                               palpa_error *error)
{
    palpa_scene *read = calloc(1, sizeof *read);
    if (!read) {
        json_decref(document);
        return PAL_NO_MEMORY(error);
    }
    read->document = document;
    const palpa_status status = read_document(path, read, error);
    if (status == PALPA_OK)
        *scene = read;
    else
        palpa_destroy_scene(read);
    return status;
}

static palpa_status read_scene(const char *path, palpa_scene **scene, palpa_error *error)
{
    if (scene)
        *scene = NULL;
    if (!path || !scene)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the path or the scene to fill in is NULL");
    json_t *document = NULL;
    const palpa_status status = pal_load_json(path, &document, error);
    if (status == PALPA_OK)
        return pal_read_document(path, document, scene, error);
    json_decref(document);
    return status;
}

palpa_status palpa_read_scene(const char *path, palpa_scene **scene, palpa_error *error)
{
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, read_scene(path, scene, error));
}

static void free_path(pal_path *path)
{
    free(path->times);
    free(path->poses);
    free(path->targets);
}

static void free_selections(pal_selection *selections, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(selections[i].vertices);
        free_path(&selections[i].path);
    }
    free(selections);
}

void pal_free_shape(pal_scene_body *body)
{
    palpa_free_mesh(&body->mesh);
    free(body->start);
    free(body->region_values);
    free_selections(body->pins, body->pin_count);
    free_selections(body->forces, body->force_count);
}

void palpa_destroy_scene(palpa_scene *scene)
{
    if (!scene)
        return;
    palpa_destroy_world(scene->world);
    for (size_t i = 0; i < scene->body_count; i++) {
        pal_scene_body *body = &scene->bodies[i];
        free(body->mesh_path);
        free(body->course);
        free_path(&body->path);
        free(body->robot_path);
        free(body->weights_path);
        free(body->start_q);
        free(body->gait.waves);
        palpa_free_mesh(&body->levels.coarsest);
        palpa_destroy_skin(body->skin);
        palpa_destroy_robot(body->robot);
        pal_free_shape(body);
        if (body->display) {
            free(body->display->mesh_path);
            pal_free_shape(body->display);
            free(body->display);
        }
    }
    pal_free_couples(scene);
    pal_free_question(scene->question);
    free(scene->bodies);
    free(scene->running);
    free(scene->path);
    json_decref(scene->document);
    json_decref(scene->indices);
    json_decref(scene->warnings);
    free(scene);
}

const char *palpa_scene_warning(const palpa_scene *scene, size_t index)
{
    return scene ? json_string_value(json_array_get(scene->warnings, index)) : NULL;
}
