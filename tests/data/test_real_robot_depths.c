/* The depth of real robots in real meshes, against the exact intersection query. */
#include "fitted.h"
#include "palpa/robot_file.h"
#include "support/freeings.h"

static const struct {
    const char *robot, *mesh;
    bool floats;
    double reach; /* of the joints from neutral */
    int placements;
} CASES[] = {
    {"robots/panda_description/urdf/panda.urdf", "surfaces/bunny_70k_closed.obj", false, 2, 5},
    {"robots/ur_description/urdf/ur5_robot.urdf", "surfaces/torus_knot.ply", false, 2, 5},
    {"robots/puma560_description/urdf/puma560_robot.urdf", "surfaces/cup.obj", false, 1, 2},
    {"robots/dvrk_psm/psm.urdf", "surfaces/torus_knot.ply", false, 0.3, 2},
    {"robots/talos_data/robots/talos_reduced.urdf", "surfaces/bunny_small.ply", false, 0.3, 2},
    {"robots/talos_data/robots/talos_reduced.urdf", "surfaces/torus_knot.ply", true, 0.3, 2}};

START_TEST(real_robots_are_freed_and_no_place_nearby_is_better)
{
    palpa_robot_file_def def = palpa_default_robot_file_def();
    palpa_robot *robot = NULL;
    palpa_error error;
    def.floats = CASES[_i].floats;
    ck_assert_msg(palpa_read_robot(data_path(CASES[_i].robot), &def, &robot, &error) == PALPA_OK,
                  "%s", error.message);
    freeing *f = start_freeing(robot, read_fitted(CASES[_i].mesh, 0.3));
    /* The dVRK has links with stray parts, which the finder weighs otherwise than a plain sum. */
    f->weighing = _i == 3 ? 0.01 : f->weighing;
    uint64_t seed = (uint64_t)_i;
    for (int found = 0, tries = 0; found < CASES[_i].placements; tries++) {
        double q[MOST_FREED_NUMBERS];
        ck_assert_int_lt(tries, 40);
        palpa_neutral_coordinates(robot, q);
        stir_joints(f, &seed, CASES[_i].reach, q);
        put_obstacle_near(f, &seed, q, random_bits(&seed) % (uint32_t)f->info->def.link_count,
                          0.15);
        const palpa_robot_depth answer = cold_robot_depth(f, q);
        ck_assert(isfinite(answer.depth) || !def.floats);
        if (answer.depth == 0 || isinf(answer.depth))
            continue;
        assert_none_nearer(f, q, &seed, _i < 2 ? 200 : 40, 0.98);
        f->pose.position[1] += 0.002;
        tracked_robot_depth(f, q);
        found++;
    }
    end_freeing(f);
}
END_TEST

void add_tests(Suite *suite)
{
    if (have_data())
        tcase_add_loop_test(add_group(suite, "robot_depths"),
                            real_robots_are_freed_and_no_place_nearby_is_better, 0, 6);
}
