/* A scene's plan for palpa/planner.h. Each body but the one that moves is an object. */
#include <stdlib.h>
#include <string.h>

#include "io/scene/plan.h"
#include "runtime/clock.h"

typedef struct surroundings {
    palpa_object *objects;
    const char **names;
    uint32_t *holders;
    size_t count;
    uint32_t *allowed;
    size_t pair_count;
} surroundings;

/* From the world to the frame in which the robot is planned for. */
static palpa_pose into_frame(const palpa_scene_plan *plan)
{
    return pal_invert_pose(pal_floats(plan->robot)
                               ? palpa_pose_at(plan->origin.x, plan->origin.y, plan->origin.z)
                               : plan->frame);
}

static size_t object_of(const palpa_scene_plan *plan, size_t body)
{
    return body - (body > plan->mover);
}

/* The vertices are moved in doubles, before the hierarchy rounds them. */
static palpa_status add_object(palpa_scene_plan *plan, size_t index, surroundings *around,
                               palpa_error *error)
{
    const pal_scene_body *body = &plan->scene->bodies[index];
    const pal_grip *grip = &plan->grips[index];
    const palpa_pose pose = grip->link == PALPA_NO_LINK ? into_frame(plan) : grip->to_link;
    const size_t count = body->mesh.vertex_count, object = object_of(plan, index);
    double *vertices = calloc(3 * count, sizeof *vertices);
    if (!vertices)
        return PAL_NO_MEMORY(error);
    for (size_t v = 0; v < count; v++)
        palpa_place_point(pose, body->start + 3 * v, vertices + 3 * v);
    around->names[object] = body->name;
    around->holders[object] = grip->link;
    const double began = pal_now_ms();
    const palpa_status status =
        palpa_create_hierarchy(plan->context, palpa_doubles(vertices, count),
                               palpa_indices(body->mesh.triangles, body->mesh.triangle_count),
                               &around->objects[object].mesh);
    plan->info.build_ms += pal_now_ms() - began;
    free(vertices);
    return pal_relay(plan->context, status, error);
}

/* Only counts it, until there is a list. */
static void allow(surroundings *around, size_t first, size_t second)
{
    if (around->allowed) {
        around->allowed[2 * around->pair_count] = (uint32_t)first;
        around->allowed[2 * around->pair_count + 1] = (uint32_t)second;
    }
    around->pair_count++;
}

static void allow_ignored(const palpa_scene_plan *plan, const pal_scene_couple *couple,
                          surroundings *around)
{
    const size_t link_count = palpa_describe_robot(plan->robot)->def.link_count;
    size_t firsts[2], counts[2];
    for (size_t k = 0; k < 2; k++) {
        const bool is_mover = couple->bodies[k] == plan->mover,
                   is_whole = couple->links[k] == PALPA_NO_LINK;
        if (!is_mover && !is_whole)
            return; /* another robot is one object, and the rest of it counts */
        firsts[k] = !is_mover  ? link_count + object_of(plan, couple->bodies[k])
                    : is_whole ? 0
                               : couple->links[k];
        counts[k] = is_mover && is_whole ? link_count : 1;
    }
    for (size_t i = 0; i < counts[0] * counts[1]; i++)
        allow(around, firsts[0] + i / counts[1], firsts[1] + i % counts[1]);
}

static void list_allowed(const palpa_scene_plan *plan, surroundings *around)
{
    const palpa_scene *scene = plan->scene;
    const size_t link_count = palpa_describe_robot(plan->robot)->def.link_count;
    around->pair_count = 0;
    for (uint32_t link = 0; link < link_count; link++)
        for (size_t i = pal_link_moves(plan->robot, link) ? around->count : 0; i < around->count;
             i++)
            if (around->holders[i] == PALPA_NO_LINK)
                allow(around, link, link_count + i);
    for (size_t i = scene->attachment_count; i < scene->couple_count; i++)
        allow_ignored(plan, &scene->couples[i], around);
}

static palpa_status make_planner(palpa_scene_plan *plan, surroundings *around, palpa_error *error)
{
    const pal_question *question = plan->question;
    PAL_TRY(pal_relay(plan->context, pal_load_tree_kernels(plan->context), error));
    for (size_t b = 0; b < plan->scene->body_count; b++)
        PAL_TRY(b == plan->mover ? PALPA_OK : add_object(plan, b, around, error));
    list_allowed(plan, around);
    around->allowed = calloc(2 * around->pair_count + 1, sizeof *around->allowed);
    if (!around->allowed)
        return PAL_NO_MEMORY(error);
    list_allowed(plan, around);

    palpa_planner_def def = palpa_default_planner_def();
    def.scene.robot = plan->robot;
    def.scene.objects = around->objects;
    def.scene.object_count = around->count;
    def.object_names = around->names;
    def.scene.holders = around->holders;
    def.scene.allowed = palpa_indices(around->allowed, around->pair_count);
    def.scene.clearance = question->clearance;
    def.scene.self_clearance = question->self_clearance;
    def.scene.self = plan->scene->bodies[plan->mover].material.self_contact;
    const dvec min = dvec_at(question->min, 0), max = dvec_at(question->max, 0);
    if (pal_floats(plan->robot) && dvec_largest(dvec_sub(max, min)) > 0) {
        const palpa_joint_def *root = &palpa_describe_robot(plan->robot)->def.links->joint;
        const dvec zero = dvec_add(plan->origin, dvec_at(root->origin.position, 0));
        dvec_put(def.min, 0, dvec_sub(min, zero));
        dvec_put(def.max, 0, dvec_sub(max, zero));
    }
    return pal_relay(plan->context, palpa_create_planner(plan->context, &def, &plan->planner),
                     error);
}

palpa_status pal_make_scene_planner(palpa_scene_plan *plan, palpa_error *error)
{
    const size_t count = plan->scene->body_count - 1;
    surroundings around = {.objects = calloc(count + 1, sizeof *around.objects),
                           .names = (const char **)calloc(count + 1, sizeof *around.names),
                           .holders = calloc(count + 1, sizeof *around.holders),
                           .count = count};
    const palpa_status status = around.objects && around.names && around.holders
                                    ? make_planner(plan, &around, error)
                                    : PAL_NO_MEMORY(error);
    for (size_t i = 0; around.objects && i < count; i++)
        palpa_destroy_hierarchy(around.objects[i].mesh);
    free(around.objects);
    free((void *)around.names);
    free(around.holders);
    free(around.allowed);
    return status;
}

static void shift(const palpa_scene_plan *plan, double *coordinates, size_t count, double sign)
{
    const size_t width = palpa_describe_robot(plan->robot)->coordinate_count;
    for (double *q = coordinates; pal_floats(plan->robot) && q < coordinates + count * width;
         q += width)
        dvec_put(q, 0, dvec_add(dvec_at(q, 0), dvec_scale(plan->origin, sign)));
}

/* `ends` has the start and then the goal, in the planner's frame. */
static palpa_status search_between(palpa_scene_plan *plan, palpa_search search, const double *ends)
{
    const pal_question *question = plan->question;
    palpa_path *path = &plan->answer.path;
    palpa_plan_def def = palpa_default_plan_def();
    def.search = search;
    def.start = ends;
    def.link = plan->part ? 0 : question->link;
    def.pose = pal_compose_poses(into_frame(plan), question->pose);
    def.turns_freely = !question->has_rotation;
    def.method = question->method;
    def.slides = question->slides;
    def.shortens = question->shortens;
    if (question->link == PALPA_NO_LINK)
        def.goal = ends + palpa_describe_robot(plan->robot)->coordinate_count;
    PAL_TRY(palpa_plan_path(plan->planner, &def, path));
    if (!plan->part || question->has_rotation || path->outcome != PALPA_GOAL_BLOCKED)
        return PALPA_OK;
    const palpa_path blocked = *path; /* has no waypoints, and says more than a failed reach */
    def.goal = NULL;
    PAL_TRY(palpa_plan_path(plan->planner, &def, path));
    if (path->outcome == PALPA_GOAL_BLOCKED)
        *path = blocked;
    return PALPA_OK;
}

palpa_status pal_search_trees(palpa_scene_plan *plan, palpa_search search, palpa_error *error)
{
    const size_t width = palpa_describe_robot(plan->robot)->coordinate_count;
    double *ends = calloc(2 * width, sizeof *ends);
    if (!ends)
        return PAL_NO_MEMORY(error);
    memcpy(ends, plan->start, width * sizeof *ends);
    memcpy(ends + width, plan->goal, width * sizeof *ends);
    shift(plan, ends, 2, -1);
    const palpa_status status = search_between(plan, search, ends);
    if (plan->answer.path.count)
        shift(plan, plan->answer.path.waypoints, plan->answer.path.count, 1);
    free(ends);
    return pal_relay(plan->context, status, error);
}
