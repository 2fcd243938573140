/* A robot's links as one mesh. */
#include <stdlib.h>

#include "articulation/robot.h"
#include "runtime/error.h"

static void append_link(palpa_mesh *mesh, const palpa_link_def *link, palpa_pose pose)
{
    const double *vertices = link->vertices.data;
    const uint32_t *triangles = link->triangles.data;
    for (size_t i = 0; i < 3 * link->triangles.count; i++)
        mesh->triangles[3 * mesh->triangle_count + i] = (uint32_t)mesh->vertex_count + triangles[i];
    mesh->triangle_count += link->triangles.count;
    for (size_t v = 0; v < link->vertices.count; v++)
        palpa_place_point(pose, vertices + 3 * v, mesh->vertices + 3 * mesh->vertex_count++);
}

palpa_status palpa_make_robot_mesh(const palpa_robot *robot, const double *q, palpa_mesh *mesh,
                                   palpa_error *error)
{
    if (mesh)
        *mesh = (palpa_mesh){0};
    if (!robot || !mesh)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the robot or the mesh to fill in is NULL");
    const palpa_robot_def *def = &robot->info.def;
    size_t vertices = 1, triangles = 1;
    for (size_t l = 0; l < def->link_count; l++)
        vertices += def->links[l].vertices.count, triangles += def->links[l].triangles.count;
    palpa_pose *poses = calloc(def->link_count + 1, sizeof *poses);
    *mesh = (palpa_mesh){.vertices = calloc(vertices, sizeof(double[3])),
                         .triangles = calloc(triangles, sizeof(uint32_t[3]))};
    const palpa_status status = poses && mesh->vertices && mesh->triangles
                                    ? palpa_find_link_poses(robot, q, poses, error)
                                    : PAL_NO_MEMORY(error);
    for (size_t l = 0; l < def->link_count && status == PALPA_OK; l++)
        if (def->links[l].triangles.count > 0)
            append_link(mesh, def->links + l, poses[l]);
    free(poses);
    if (status != PALPA_OK)
        palpa_free_mesh(mesh);
    return status;
}
