/* The robot that a plan moves, what it holds, and its coordinates at both ends. */
#include <stdlib.h>
#include <string.h>

#include "io/scene/plan.h"

enum {
    FAR = 64 /* diagonals of a body, from the world's origin */
};

static palpa_status make_part(const pal_scene_body *body, palpa_robot **part, palpa_error *error)
{
    const size_t count = body->mesh.vertex_count;
    double *scaled = calloc(3 * count, sizeof *scaled);
    if (!scaled)
        return PAL_NO_MEMORY(error);
    for (size_t i = 0; i < 3 * count; i++)
        scaled[i] = body->scale * body->mesh.vertices[i];
    palpa_link_def link = palpa_default_link_def();
    link.name = body->name;
    link.joint.type = PALPA_FLOATING_JOINT;
    link.vertices = palpa_doubles(scaled, count);
    link.triangles = palpa_indices(body->mesh.triangles, body->mesh.triangle_count);
    palpa_robot_def def = palpa_default_robot_def();
    def.name = body->name;
    def.links = &link;
    def.link_count = 1;
    const palpa_status status = palpa_create_robot(&def, part, error);
    free(scaled);
    return status;
}

/* Takes a floating root's coordinates from a frame at `pose` to the world. */
static void float_in_world(const palpa_robot *robot, palpa_pose pose, double *q)
{
    const palpa_pose origin = palpa_describe_robot(robot)->def.links->joint.origin,
                     root = {{q[0], q[1], q[2]}, {q[3], q[4], q[5], q[6]}};
    const palpa_pose moved = pal_compose_poses(
        pal_invert_pose(origin), pal_compose_poses(pose, pal_compose_poses(origin, root)));
    memcpy(q, moved.position, sizeof moved.position);
    memcpy(q + 3, moved.rotation, sizeof moved.rotation);
}

static palpa_status find_ends(palpa_scene_plan *plan, const pal_scene_body *body,
                              palpa_error *error)
{
    const size_t width = palpa_describe_robot(plan->robot)->coordinate_count;
    plan->start = calloc(width, sizeof *plan->start);
    plan->goal = calloc(width, sizeof *plan->goal);
    if (!plan->start || !plan->goal)
        return PAL_NO_MEMORY(error);
    if (body->robot)
        memcpy(plan->start, body->start_q, width * sizeof *plan->start);
    else
        palpa_neutral_coordinates(plan->robot, plan->start);
    memcpy(plan->goal, plan->question->q ? plan->question->q : plan->start,
           width * sizeof *plan->goal);
    plan->frame = body->pose;
    if (!pal_floats(plan->robot))
        return PALPA_OK;
    float_in_world(plan->robot, body->pose, plan->start);
    float_in_world(plan->robot, plan->question->pose, plan->goal);
    plan->frame = palpa_pose_at(0, 0, 0);
    /* Obstacles are rounded to float32, so a far scene is brought near. */
    const dvec position = dvec_at(body->pose.position, 0);
    if (dvec_length(position) >
        FAR * dvec_length(dvec_sub(dvec_at(body->max, 0), dvec_at(body->min, 0))))
        plan->origin = position;
    return PALPA_OK;
}

static palpa_status grip(palpa_scene_plan *plan, size_t body, uint32_t link, palpa_error *error)
{
    palpa_pose pose;
    if (plan->grips[body].link != PALPA_NO_LINK || !pal_link_moves(plan->robot, link))
        return PALPA_OK;
    PAL_TRY(pal_find_link_pose(plan, plan->start, link, &pose, error));
    plan->grips[body] = (pal_grip){link, pal_invert_pose(pose)};
    return PALPA_OK;
}

palpa_status pal_set_up_robot(palpa_scene_plan *plan, palpa_error *error)
{
    const palpa_scene *scene = plan->scene;
    const pal_scene_body *body = &scene->bodies[plan->mover];
    if (!body->robot)
        PAL_TRY(make_part(body, &plan->part, error));
    plan->robot = body->robot ? body->robot : plan->part;
    PAL_TRY(find_ends(plan, body, error));
    if (plan->part)
        PAL_TRY(grip(plan, plan->mover, 0, error));
    for (size_t i = 0; i < 2 * scene->attachment_count; i++) {
        const pal_scene_couple *couple = &scene->couples[i / 2];
        const uint32_t link = couple->links[i % 2];
        if (couple->bodies[i % 2] == plan->mover)
            PAL_TRY(grip(plan, couple->bodies[1 - i % 2], link == PALPA_NO_LINK ? 0 : link, error));
    }
    return PALPA_OK;
}
