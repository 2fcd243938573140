/* Real arms in a crowded room. The judge proves each path free. */
#include "palpa/robot_file.h"
#include "support/tours.h"

static const char *const arms[][2] = {
    {"robots/puma560_description/urdf/puma560_robot.urdf", "link7"},
    {"robots/panda_description/urdf/panda.urdf", "panda_hand"},
    {"robots/ur_description/urdf/ur5_robot.urdf", "wrist_3_link"}};

START_TEST(paths_to_coordinates_and_to_poses_are_sound)
{
    palpa_robot *robot = NULL;
    palpa_error error;
    ck_assert_msg(palpa_read_robot(data_path(arms[_i][0]), NULL, &robot, &error) == PALPA_OK, "%s",
                  error.message);
    tour t;
    open_tour(&t, robot, 0.005);
    for (int i = 0; i < 4; i++) {
        draw_query(&t);
        t.plan.method = i % 2;
        if (i >= 2)
            aim_at_pose(&t, palpa_find_link(robot, arms[_i][1]));
        palpa_path path = take_tour(&t);
        palpa_free_path(&path);
    }
    close_tour(&t);
    palpa_destroy_robot(robot);
}
END_TEST

void add_tests(Suite *suite)
{
    if (have_data())
        tcase_add_loop_test(add_group(suite, "arms"), paths_to_coordinates_and_to_poses_are_sound,
                            0, 3);
}
