#include "support/snakes.h"

#include <stdlib.h>

palpa_walls walls_of_mesh(const palpa_mesh *mesh)
{
    return (palpa_walls){palpa_doubles(mesh->vertices, mesh->vertex_count),
                         palpa_indices(mesh->triangles, mesh->triangle_count)};
}

path_judge *open_snake_judge(const palpa_robot *robot, const palpa_mesh *walls)
{
    const palpa_walls arrays = walls_of_mesh(walls);
    palpa_object object = {0};
    ASSERT_OK(test_context(), palpa_create_hierarchy(test_context(), arrays.vertices,
                                                     arrays.triangles, &object.mesh));
    palpa_sweeper_def def = palpa_default_sweeper_def();
    def.robot = robot;
    def.objects = &object;
    def.object_count = 1;
    path_judge *judge = open_judge(&def, walls);
    palpa_destroy_hierarchy(object.mesh);
    return judge;
}

dvec snake_tip_at(const palpa_robot *robot, const double *q, dvec tip)
{
    const size_t count = palpa_describe_robot(robot)->def.link_count;
    palpa_pose *poses = calloc(count, sizeof *poses);
    ck_assert_int_eq(palpa_find_link_poses(robot, q, poses, NULL), PALPA_OK);
    double place[3] = {tip.x, tip.y, tip.z};
    palpa_place_point(poses[count - 1], place, place);
    free(poses);
    return dvec_at(place, 0);
}

void assert_snake_path_is_sound(const palpa_snake_def *def, const palpa_mesh *walls, dvec tip,
                                double error, const palpa_path *path)
{
    ck_assert_msg(path->outcome == PALPA_PATH_FOUND, "no path: %s", path->reason);
    ck_assert_uint_eq(path->width, palpa_describe_robot(def->robot)->coordinate_count);
    ck_assert_mem_eq(path->waypoints, def->start, path->width * sizeof(double));
    const dvec goal = dvec_at(def->goal, 0), start = snake_tip_at(def->robot, def->start, tip);
    const dvec end =
        snake_tip_at(def->robot, path->waypoints + (path->count - 1) * path->width, tip);
    ck_assert_double_le(dvec_length(dvec_sub(end, goal)), error);
    ck_assert_double_ge(path->length, dvec_length(dvec_sub(goal, start)) - 2 * error);
    path_judge *judge = open_snake_judge(def->robot, walls);
    const char *fault = fault_of_path(judge, path->waypoints, path->count);
    ck_assert_msg(!fault, "%s of %zu", fault, path->count);
    close_judge(judge);
}
