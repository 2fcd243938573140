/* The check of paths that the other suites rely on. */
#include <math.h>

#include "palpa/room.h"
#include "palpa/shapes.h"
#include "support/paths.h"
#include "support/sweeps.h"

enum {
    MOTIONS = 40,
    MOST_WIDTH = 16
};

static void draw_coordinates(const palpa_robot_info *info, uint64_t *seed, double *q)
{
    for (size_t i = 0; i < info->def.link_count; i++) {
        const palpa_joint_def *joint = &info->def.links[i].joint;
        if (info->first_coordinates[i] != PALPA_NO_LINK)
            q[info->first_coordinates[i]] =
                random_between(seed, fmax(joint->lower, -2.5), fmin(joint->upper, 2.5));
    }
}

/* Plain; with clearances; and holding a ball. */
START_TEST(it_agrees_with_the_sweeper)
{
    palpa_context *context = test_context();
    const palpa_robot_shape_def arm = palpa_default_robot_shape_def(PALPA_ARM);
    palpa_robot *robot = NULL;
    ck_assert_int_eq(palpa_make_robot(&arm, &robot, NULL), PALPA_OK);
    const palpa_robot_info *info = palpa_describe_robot(robot);
    palpa_room_def room = palpa_default_room_def();
    room.triangle_count = 5000;
    palpa_shape_def ball = palpa_default_shape_def(PALPA_SPHERE);
    ball.radius = 0.08;
    palpa_mesh meshes[2];
    ck_assert_int_eq(palpa_make_room(&room, meshes, NULL), PALPA_OK);
    ck_assert_int_eq(palpa_make_shape(&ball, meshes + 1, NULL), PALPA_OK);
    const palpa_pose in_hand = palpa_pose_at(0, 0, 0.25);
    const palpa_object objects[2] = {{.mesh = hierarchy_of_mesh(context, meshes)},
                                     {.mesh = hierarchy_of_mesh(context, meshes + 1), &in_hand}};
    palpa_sweeper_def def = palpa_default_sweeper_def();
    def.robot = robot;
    def.objects = objects;
    def.object_count = _i == 2 ? 2 : 1;
    def.holders = (uint32_t[]){PALPA_NO_LINK, (uint32_t)info->def.link_count - 1};
    def.clearance = _i == 1 ? 0.01 : 0;
    def.self_clearance = def.clearance / 4;
    palpa_sweeper *sweeper = sweeper_of(context, &def);
    path_judge *judge = open_judge(&def, meshes);

    uint64_t seed = 1;
    const size_t width = info->coordinate_count;
    int hits = 0;
    for (int i = 0; i < MOTIONS; i++) {
        double ends[2 * MOST_WIDTH], *to = ends + width;
        draw_coordinates(info, &seed, ends);
        draw_coordinates(info, &seed, to);
        palpa_sweep_hit hit;
        ASSERT_OK(context, palpa_sweep_robot(sweeper, ends, to, 1, &hit));
        const char *fault = fault_of_path(judge, ends, 2);
        ck_assert_msg(!fault == !isfinite(hit.time), "%s; hit at %g", fault, hit.time);
        if (!fault || hit.time < 0.01)
            continue;
        blend_coordinates(robot, ends, to, hit.time - 1e-3, to);
        ck_assert_pstr_eq(fault_of_path(judge, ends, 2), NULL);
        hits++;
    }
    ck_assert_int_ge(hits, 5);
    ASSERT_CONTAINS(fault_of_path(judge, (double[MOST_WIDTH]){0, 100}, 1), "past a limit");

    close_judge(judge);
    palpa_destroy_sweeper(sweeper);
    for (int i = 0; i < 2; i++) {
        palpa_destroy_hierarchy(objects[i].mesh);
        palpa_free_mesh(meshes + i);
    }
    palpa_destroy_robot(robot);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_loop_test(add_group(suite, "judge"), it_agrees_with_the_sweeper, 0, 3);
}
