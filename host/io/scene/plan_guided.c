/* A scene's plan for the planners that follow a guide, which take all walls as one soup. */
#include <stdlib.h>
#include <string.h>

#include "io/scene/plan.h"
#include "palpa/snake.h"

static bool is_wall(const palpa_scene_plan *plan, size_t body)
{
    const palpa_scene *scene = plan->scene;
    if (plan->question->mover == PALPA_CATHETER_MOVER)
        return body == plan->question->body;
    for (size_t i = scene->attachment_count; i < scene->couple_count; i++) {
        const pal_scene_couple *couple = &scene->couples[i];
        const bool is_whole =
            couple->links[0] == PALPA_NO_LINK && couple->links[1] == PALPA_NO_LINK;
        for (size_t k = 0; k < 2; k++)
            if (is_whole && couple->bodies[k] == body && couple->bodies[1 - k] == plan->mover)
                return false;
    }
    return body != plan->mover;
}

palpa_status pal_gather_walls(palpa_scene_plan *plan, palpa_error *error)
{
    const palpa_scene *scene = plan->scene;
    palpa_mesh *walls = &plan->walls;
    size_t vertices = 0, triangles = 0;
    for (size_t b = 0; b < scene->body_count; b++) {
        vertices += scene->bodies[b].mesh.vertex_count;
        triangles += scene->bodies[b].mesh.triangle_count;
    }
    walls->vertices = calloc(3 * vertices + 1, sizeof *walls->vertices);
    walls->triangles = calloc(3 * triangles + 1, sizeof *walls->triangles);
    if (!walls->vertices || !walls->triangles)
        return PAL_NO_MEMORY(error);
    for (size_t b = 0; b < scene->body_count; b++) {
        const palpa_mesh *mesh = &scene->bodies[b].mesh;
        if (!is_wall(plan, b))
            continue;
        memcpy(walls->vertices + 3 * walls->vertex_count, scene->bodies[b].start,
               3 * mesh->vertex_count * sizeof *walls->vertices);
        for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
            walls->triangles[3 * walls->triangle_count + i] =
                (uint32_t)walls->vertex_count + mesh->triangles[i];
        walls->vertex_count += mesh->vertex_count;
        walls->triangle_count += mesh->triangle_count;
    }
    return PALPA_OK;
}

static palpa_walls walls_of(const palpa_scene_plan *plan)
{
    return (palpa_walls){palpa_doubles(plan->walls.vertices, plan->walls.vertex_count),
                         palpa_indices(plan->walls.triangles, plan->walls.triangle_count)};
}

static void copy_places(const pal_question *question, double min[3], double max[3], double goal[3])
{
    memcpy(min, question->min, sizeof question->min);
    memcpy(max, question->max, sizeof question->max);
    memcpy(goal, question->pose.position, sizeof question->pose.position);
}

palpa_status pal_search_snake(palpa_scene_plan *plan, palpa_search search)
{
    palpa_snake_def def = palpa_default_snake_def();
    def.search = search;
    def.robot = plan->robot;
    def.start = plan->start;
    def.walls = walls_of(plan);
    def.stays_inside = plan->question->stays_inside;
    def.active = plan->scene->bodies[plan->mover].active;
    copy_places(plan->question, def.min, def.max, def.goal);
    return palpa_plan_snake(plan->context, &def, &plan->answer.path);
}

palpa_status pal_search_soft(palpa_scene_plan *plan, palpa_search search)
{
    const pal_question *question = plan->question;
    palpa_soft_plan_def def = question->soft;
    def.search = search;
    def.robot = pal_soft_def_of(&plan->scene->bodies[plan->mover]);
    def.walls = walls_of(plan);
    def.stays_inside = question->stays_inside;
    copy_places(question, def.min, def.max, def.goal);
    return palpa_plan_soft_path(plan->context, &def, &plan->answer.path, &plan->soft);
}

palpa_status pal_search_catheter(palpa_scene_plan *plan, palpa_search search)
{
    palpa_catheter_def def = plan->question->catheter;
    def.search = search;
    def.vessel = walls_of(plan);
    return palpa_plan_catheter(plan->context, &def, &plan->answer);
}
