#include "io/scene/plan.h"

#include <stdlib.h>
#include <string.h>

#include "palpa/snake.h"
#include "runtime/float_mode.h"

static palpa_search search_of(const pal_question *question)
{
    palpa_search search = question->mover == PALPA_CATHETER_MOVER ? question->catheter.search
                          : question->mover == PALPA_SOFT_MOVER   ? question->soft.search
                          : question->mover == PALPA_SNAKE_MOVER  ? palpa_default_snake_def().search
                                                                  : palpa_default_plan_def().search;
    search.seed = question->seed;
    search.time_limit = question->time_limit > 0 ? question->time_limit : search.time_limit;
    return search;
}

static palpa_status set_stage(palpa_scene_plan *plan, palpa_error *error)
{
    const palpa_scene *scene = plan->scene;
    const bool has_tube = plan->question->mover == PALPA_CATHETER_MOVER;
    pal_scene_body *bodies = calloc(scene->body_count + 1, sizeof *bodies);
    plan->stage = (palpa_scene){.bodies = bodies, .body_count = scene->body_count + has_tube};
    plan->mover = has_tube ? scene->body_count : plan->question->body;
    plan->grips = calloc(scene->body_count + 1, sizeof *plan->grips);
    if (!bodies || !plan->grips)
        return PAL_NO_MEMORY(error);
    for (size_t b = 0; b <= scene->body_count; b++) {
        bodies[b] =
            b < scene->body_count ? scene->bodies[b] : (pal_scene_body){.name = PAL_CATHETER_NAME};
        bodies[b].display = NULL;
        plan->grips[b].link = PALPA_NO_LINK;
    }
    return PALPA_OK;
}

static void describe(palpa_scene_plan *plan)
{
    const pal_question *question = plan->question;
    const pal_scene_body *body = &plan->stage.bodies[plan->mover];
    plan->info = (palpa_scene_plan_info){
        .mover = question->mover,
        .body = body->name,
        .course_start = question->course ? question->course->start : NULL,
        .search = search_of(question),
        .path = &plan->answer.path,
        .soft = question->mover == PALPA_SOFT_MOVER ? &plan->soft : NULL,
        .catheter = question->mover == PALPA_CATHETER_MOVER ? &plan->answer : NULL};
    if (question->link != PALPA_NO_LINK)
        plan->info.link = palpa_describe_robot(body->robot)->def.links[question->link].name;
}

static palpa_status set_up(palpa_scene_plan *plan, palpa_error *error)
{
    const palpa_mover mover = plan->question->mover;
    PAL_TRY(pal_fill_surfaces(plan->scene, plan->context, error));
    PAL_TRY(set_stage(plan, error));
    describe(plan);
    if (mover != PALPA_SOFT_MOVER && mover != PALPA_CATHETER_MOVER)
        PAL_TRY(pal_set_up_robot(plan, error));
    return mover == PALPA_PART_MOVER || mover == PALPA_ROBOT_MOVER
               ? pal_make_scene_planner(plan, error)
               : pal_gather_walls(plan, error);
}

static palpa_status name_file(const palpa_scene *scene, palpa_status status, palpa_error *error)
{
    if (status != PALPA_OK && error &&
        strncmp(error->message, scene->path, strlen(scene->path)) != 0)
        pal_set_message(error, "%s: plan: %s", scene->path, error->message);
    return status;
}

palpa_status palpa_create_scene_plan(palpa_scene *scene, palpa_context *context,
                                     palpa_scene_plan **plan, palpa_error *error)
{
    if (plan)
        *plan = NULL;
    if (!scene || !context || !plan)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the scene, the context or the plan to fill in is NULL");
    if (!scene->question)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%s: the scene has no \"plan\"; add one beside its \"bodies\", such as "
                        "\"plan\": {\"body\": \"%s\", \"goal\": {\"position\": [1, 0, 0]}}",
                        scene->path, scene->bodies->name);
    palpa_scene_plan *made = malloc(sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(error);
    *made = (palpa_scene_plan){.scene = scene, .context = context, .question = scene->question};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = pal_leave_default_mode(&callers, set_up(made, error));
    if (status == PALPA_OK)
        *plan = made;
    else
        palpa_destroy_scene_plan(made);
    return name_file(scene, status, error);
}

static void drop_answer(palpa_scene_plan *plan)
{
    if (plan->question->mover == PALPA_CATHETER_MOVER) {
        palpa_free_catheter_plan(&plan->answer);
        if (plan->stage.bodies)
            palpa_free_mesh(&plan->stage.bodies[plan->mover].mesh);
    }
    palpa_free_path(&plan->answer.path);
    plan->soft = (palpa_soft_plan_report){0};
}

void palpa_destroy_scene_plan(palpa_scene_plan *plan)
{
    if (!plan)
        return;
    drop_answer(plan);
    palpa_destroy_planner(plan->planner);
    palpa_destroy_robot(plan->part);
    palpa_free_mesh(&plan->walls);
    free(plan->stage.bodies);
    free(plan->grips);
    free(plan->start);
    free(plan->goal);
    free(plan);
}

const palpa_scene_plan_info *palpa_describe_scene_plan(const palpa_scene_plan *plan)
{
    return plan ? &plan->info : NULL;
}

static palpa_status find_path(palpa_scene_plan *plan, palpa_search search, palpa_error *error)
{
    switch (plan->question->mover) {
    case PALPA_SNAKE_MOVER:
        return pal_relay(plan->context, pal_search_snake(plan, search), error);
    case PALPA_SOFT_MOVER:
        return pal_relay(plan->context, pal_search_soft(plan, search), error);
    case PALPA_CATHETER_MOVER:
        PAL_TRY(pal_relay(plan->context, pal_search_catheter(plan, search), error));
        return plan->answer.path.count ? pal_make_tube(plan, error) : PALPA_OK;
    default:
        return pal_search_trees(plan, search, error);
    }
}

palpa_status palpa_search_scene_plan(palpa_scene_plan *plan, const palpa_search *search,
                                     palpa_error *error)
{
    if (!plan)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the plan is NULL");
    drop_answer(plan);
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = find_path(plan, search ? *search : plan->info.search, error);
    if (status != PALPA_OK)
        drop_answer(plan);
    return name_file(plan->scene, pal_leave_default_mode(&callers, status), error);
}

palpa_status pal_require_path(const palpa_scene_plan *plan, palpa_error *error)
{
    if (!plan || plan->answer.path.count == 0)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "this needs a plan whose latest search has found a path");
    return PALPA_OK;
}
