/* What a plan moves, by which planner, and where to. */
#include <stdlib.h>
#include <string.h>

#include "io/scene/question.h"

enum {
    SNAKE = PALPA_ROADMAP + 1 /* among the methods */
};

static palpa_status choose_mover(const pal_value *plan, const pal_value *owner,
                                 const pal_scene_body *body, pal_question *question)
{
    static const pal_key methods[] = {[PALPA_TREES] = {"trees", NULL},
                                      [PALPA_ROADMAP] = {"roadmap", NULL},
                                      [SNAKE] = {"snake", NULL},
                                      {0}};
    const pal_value goal = pal_member(plan, "goal"), method = pal_member(plan, "method");
    const bool floats = body->robot && pal_floats(body->robot),
               is_point = json_object_size(goal.json) == !!pal_member(&goal, "position").json;
    size_t index = floats && is_point && pal_member(owner, "chain").json ? SNAKE : PALPA_TREES;
    if (method.json)
        PAL_TRY(pal_read_choice(&method, "method", methods, &index));
    if (index == SNAKE && !floats)
        return PAL_REFUSE(&method, "a snake is an articulated body with \"base\": \"floating\"");
    if (index == SNAKE && !is_point)
        return PAL_REFUSE(&goal, "a snake's goal is only the \"position\" of its tip");
    question->method = index == SNAKE ? PALPA_TREES : (palpa_plan_method)index;
    question->mover = index == SNAKE             ? PALPA_SNAKE_MOVER
                      : body->robot              ? PALPA_ROBOT_MOVER
                      : body->type == PALPA_SOFT ? PALPA_SOFT_MOVER
                                                 : PALPA_PART_MOVER;
    return PALPA_OK;
}

static palpa_status check_body(const pal_value *name, const pal_value *owner,
                               const palpa_scene *scene)
{
    const pal_question *question = scene->question;
    const pal_scene_body *body = &scene->bodies[question->body];
    if (body->type == PALPA_CLOTH || body->type == PALPA_LAYERED)
        return PAL_REFUSE(name, "a %s cannot be planned for, though it may be an obstacle",
                          body->skin ? "layered body" : "cloth");
    if (pal_member(owner, "pin").json)
        return PAL_REFUSE(name, "the body has a \"pin\", but must be free to go");
    if (question->mover != PALPA_SOFT_MOVER && question->mover != PALPA_SNAKE_MOVER)
        return PALPA_OK;
    for (size_t i = 0; i < scene->attachment_count; i++) {
        const size_t *tied = scene->couples[i].bodies;
        if (tied[0] == question->body || tied[1] == question->body)
            return PAL_REFUSE(name,
                              "attachments[%zu] ties it, but a soft body or a snake holds "
                              "nothing on its way",
                              i);
    }
    return PALPA_OK;
}

static palpa_status read_robot_goal(const pal_value *goal, const pal_scene_body *body,
                                    pal_question *question)
{
    const pal_value q = pal_member(goal, "q"), link = pal_member(goal, "link");
    const size_t width = palpa_describe_robot(body->robot)->coordinate_count;
    const bool has_pose = pal_member(goal, "position").json || question->has_rotation;
    if (width == 0)
        return PAL_REFUSE(goal, "no joint of the body moves; give it \"base\": \"floating\"");
    question->q = malloc(width * sizeof *question->q);
    if (!question->q)
        return PAL_NO_MEMORY(goal->error);
    memcpy(question->q, body->start_q, width * sizeof *question->q);
    if (q.json && (link.json || (has_pose && !pal_floats(body->robot))))
        return PAL_REFUSE(goal, "has both \"q\" and a link's pose, but needs one or the other");
    if (q.json || (pal_floats(body->robot) && !link.json))
        return pal_read_coordinates(goal, body->robot, question->q);
    PAL_TRY(link.json ? pal_read_link_name(&link, body->robot, false, &question->link)
                      : pal_find_hand(body->robot, &question->link, goal->error));
    if (!pal_link_moves(body->robot, question->link))
        return PAL_REFUSE(goal, "no joint moves the link \"%s\"; name another as its \"link\"",
                          palpa_describe_robot(body->robot)->def.links[question->link].name);
    return PALPA_OK;
}

static palpa_status read_target(const pal_value *goal, palpa_scene *scene)
{
    static const pal_key keys[] = {
        {"position", NULL}, {"rotation", NULL}, {"q", NULL}, {"link", NULL}, {0}};
    pal_question *question = scene->question;
    const pal_scene_body *body = &scene->bodies[question->body];
    const pal_value q = pal_member(goal, "q"), link = pal_member(goal, "link");
    if (goal->json || !question->course)
        PAL_TRY(pal_check_keys(goal, keys));
    if (!body->robot && (q.json || link.json))
        return PAL_REFUSE(q.json ? &q : &link, "only an articulated body's goal takes this key");
    question->pose = body->pose;
    if (!q.json && question->course)
        memcpy(question->pose.position, question->course->goal, sizeof question->pose.position);
    else if (!q.json && !pal_member(goal, "position").json)
        return PAL_REFUSE(goal, "needs a \"position\"%s", body->robot ? ", or a \"q\"" : "");
    question->has_rotation = pal_member(goal, "rotation").json != NULL;
    PAL_TRY(pal_read_pose(goal, &question->pose));
    if (question->has_rotation && question->mover == PALPA_SOFT_MOVER)
        return pal_warn(scene,
                        json_string("a soft body turns as it needs to, so its goal's "
                                    "\"rotation\" has no effect"),
                        goal->error);
    return question->mover == PALPA_ROBOT_MOVER ? read_robot_goal(goal, body, question) : PALPA_OK;
}

palpa_status pal_read_goal(const pal_value *plan, palpa_scene *scene)
{
    pal_question *question = scene->question;
    const pal_value name = pal_member(plan, "body"), goal = pal_member(plan, "goal"),
                    bodies = pal_member(plan->parent, "bodies");
    PAL_TRY(pal_read_body_name(&name, scene, &question->body));
    const pal_value owner = pal_item(&bodies, question->body);
    PAL_TRY(choose_mover(plan, &owner, &scene->bodies[question->body], question));
    PAL_TRY(check_body(&name, &owner, scene));
    return read_target(&goal, scene);
}
