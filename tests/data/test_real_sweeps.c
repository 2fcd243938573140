/* Real robots in a generated room, against dense samples. */
#include "palpa/robot_file.h"
#include "support/sweeps.h"

static const char *const files[] = {
    "robots/puma560_description/urdf/puma560_robot.urdf",
    "robots/panda_description/urdf/panda.urdf", "robots/ur_description/urdf/ur5_robot.urdf",
    "robots/dvrk_psm/psm.urdf", "robots/talos_data/robots/talos_reduced.urdf"};

START_TEST(sweeps_miss_nothing_that_samples_find)
{
    palpa_robot *robot = NULL;
    palpa_error error;
    ck_assert_msg(palpa_read_robot(data_path(files[_i / 2]), NULL, &robot, &error) == PALPA_OK,
                  "%s", error.message);
    const bool is_talos = _i / 2 == 4;
    const palpa_pose pose = palpa_pose_at(0, 0, is_talos ? -1.3 : -0.5);
    const palpa_object room = {.mesh = generated_room(20000, 0.4), .pose = &pose};
    sweep_trial trial = {palpa_default_sweeper_def(), 10,          24, 0.1,
                         is_talos ? 1 : 2.5,          (uint64_t)_i};
    trial.def.robot = robot;
    trial.def.objects = &room;
    trial.def.object_count = 1;
    trial.def.self = _i % 2;
    trial.spread = trial.def.self ? 0 : 0.1;
    const sweep_tally tally = check_against_samples(&trial);
    ck_assert_uint_ge(tally.obstacles + tally.links, 1);
    palpa_destroy_hierarchy(room.mesh);
    palpa_destroy_robot(robot);
}
END_TEST

void add_tests(Suite *suite)
{
    if (have_data())
        tcase_add_loop_test(add_group(suite, "samples"), sweeps_miss_nothing_that_samples_find, 0,
                            10);
}
