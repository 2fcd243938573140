/* Published URDF files. */
#include <locale.h>
#include <math.h>
#include <stdio.h>

#include "palpa/robot_file.h"
#include "support/support.h"

#define PANDA "robots/panda_description/urdf/panda.urdf"
#define PUMA "robots/puma560_description/urdf/puma560_robot.urdf"

static palpa_error error;

static palpa_robot *load(const char *name, const palpa_robot_file_def *def)
{
    palpa_robot *robot;
    ck_assert_msg(palpa_read_robot(data_path(name), def, &robot, &error) == PALPA_OK, "%s",
                  error.message);
    return robot;
}

START_TEST(each_has_its_links_and_freedoms)
{
    static const struct {
        const char *name;
        size_t links, moving, freedoms, triangles;
    } robots[] = {{PUMA, 7, 6, 6, 8116},
                  {PANDA, 13, 9, 8, 2300 + 8 * 12},
                  {"robots/ur_description/urdf/ur5_robot.urdf", 11, 6, 6, 5328 + 12},
                  {"robots/talos_data/robots/talos_reduced.urdf", 60, 32, 32, 0},
                  {"robots/dvrk_psm/psm.urdf", 17, 12, 7, 0}};
    palpa_robot *robot = load(robots[_i].name, NULL);
    const palpa_robot_info *info = palpa_describe_robot(robot);
    ck_assert_uint_eq(info->def.link_count, robots[_i].links);
    ck_assert_uint_eq(info->joint_count, robots[_i].moving);
    ck_assert_uint_eq(info->speed_count, robots[_i].freedoms);
    ck_assert(robots[_i].triangles ? info->triangle_count == robots[_i].triangles
                                   : info->triangle_count > 10000);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(the_pandas_frames_compose_and_its_fingers_part)
{
    palpa_robot_file_def def = palpa_default_robot_file_def();
    def.srdf = data_path("robots/panda_description/srdf/panda.srdf");
    palpa_robot *robot = load(PANDA, &def);
    ck_assert_uint_gt(palpa_describe_robot(robot)->def.excluded.count, 20);
    const double q[8] = {0, 0, 0, -M_PI / 2, 0, M_PI / 2, 0, 0.03};
    palpa_pose poses[13];
    ck_assert_int_eq(palpa_find_link_poses(robot, q, poses, NULL), PALPA_OK);
    const double *flange = poses[palpa_find_link(robot, "panda_link8")].position;
    const double *left = poses[palpa_find_link(robot, "panda_leftfinger")].position;
    const double *right = poses[palpa_find_link(robot, "panda_rightfinger")].position;
    for (int k = 0; k < 3; k++)
        ck_assert_double_eq_tol(flange[k], ((double[]){0.5545, 0, 0.6245})[k], 1e-9);
    ck_assert_double_eq_tol(hypot(left[0] - right[0], left[1] - right[1]), 0.06, 1e-9);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(the_pumas_dynamics_asks_for_a_density)
{
    palpa_robot_file_def def = palpa_default_robot_file_def();
    palpa_robot *robot = load(PUMA, &def);
    palpa_robot_solver *solver;
    ck_assert_int_eq(palpa_create_robot_solver(robot, &solver, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "density");
    palpa_destroy_robot(robot);
    def.density = 2700;
    robot = load(PUMA, &def);
    ck_assert_int_eq(palpa_create_robot_solver(robot, &solver, &error), PALPA_OK);
    palpa_destroy_robot_solver(solver);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(a_decimal_comma_locale_cuts_no_fraction)
{
    setlocale(LC_ALL, "de_DE.UTF-8");
    palpa_robot *robot = load(PANDA, NULL);
    char callers[8];
    snprintf(callers, sizeof callers, "%.1f", 0.5);
    setlocale(LC_ALL, "C");
    ck_assert_str_eq(callers, "0,5");
    const palpa_link_def *links = palpa_describe_robot(robot)->def.links;
    ck_assert_double_eq(links[palpa_find_joint(robot, "panda_joint1")].joint.origin.position[2],
                        0.333);
    palpa_destroy_robot(robot);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "robots");
    tcase_add_loop_test(group, each_has_its_links_and_freedoms, 0, 5);
    tcase_add_test(group, the_pandas_frames_compose_and_its_fingers_part);
    tcase_add_test(group, the_pumas_dynamics_asks_for_a_density);
    if (setlocale(LC_ALL, "de_DE.UTF-8"))
        tcase_add_test(group, a_decimal_comma_locale_cuts_no_fraction);
    else
        puts("SKIPPED: the decimal comma, since the locale de_DE.UTF-8 is not installed");
    setlocale(LC_ALL, "C");
}
