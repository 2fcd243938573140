/* Forward dynamics of real robots and of a long chain, against Pinocchio's. */
#include <math.h>
#include <string.h>

#include "palpa/linkage.h"
#include "palpa/robot_file.h"
#include "pinocchio_values.h"
#include "support/support.h"

enum {
    MOST_JOINTS = 300,
    STATES = 500
};

#define VALUES(array) array, sizeof(array) / sizeof(double)

static const struct {
    const char *file;
    const double *qdd;
    size_t count;
} robots[] = {{NULL, VALUES(chain_qdd)},
              {"robots/panda_description/urdf/panda.urdf", VALUES(panda_qdd)},
              {"robots/ur_description/urdf/ur5_robot.urdf", VALUES(ur5_qdd)},
              {"robots/talos_data/robots/talos_reduced.urdf", VALUES(talos_qdd)},
              {"robots/dvrk_psm/psm.urdf", VALUES(dvrk_qdd)}};

/* The chain, if there is no file. */
static palpa_robot *robot_from(const char *file, bool frees_mimics, double density)
{
    palpa_robot_shape_def chain = palpa_default_robot_shape_def(PALPA_CHAIN);
    chain.count = MOST_JOINTS;
    palpa_robot_file_def def = palpa_default_robot_file_def();
    def.frees_mimics = frees_mimics;
    def.skips_surfaces = true;
    def.density = density;
    palpa_robot *robot = NULL;
    palpa_error error;
    ck_assert_msg((file ? palpa_read_robot(data_path(file), &def, &robot, &error)
                        : palpa_make_robot(&chain, &robot, &error)) == PALPA_OK,
                  "%s", error.message);
    return robot;
}

/* Each state is q, v and tau in a row. Gives the answers of the host, and then of a batch. */
static void solve_both_ways(const palpa_robot *robot, const double *states, size_t count,
                            double *exact, double *batched)
{
    const size_t n = palpa_describe_robot(robot)->speed_count;
    palpa_robot_solver *solver = NULL;
    palpa_error error;
    ck_assert_msg(palpa_create_robot_solver(robot, &solver, &error) == PALPA_OK, "%s",
                  error.message);
    for (size_t i = 0; i < count; i++) {
        const double *q = states + 3 * n * i;
        ck_assert_msg(palpa_find_accelerations(solver, q, q + n, q + 2 * n, NULL, exact + n * i,
                                               &error) == PALPA_OK,
                      "%s", error.message);
    }
    palpa_destroy_robot_solver(solver);

    palpa_array in[3];
    for (size_t a = 0; a < 3; a++)
        in[a] = palpa_host_array(states + a * n, PALPA_FLOAT64, count, 3 * n * sizeof(double));
    palpa_context *context = test_context();
    palpa_robot_batch *batch = NULL;
    size_t in_doubles = 0;
    ASSERT_OK(context, palpa_create_robot_batch(context, robot, &batch));
    ASSERT_OK(context, palpa_find_batch_accelerations(batch, in[0], in[1], in[2], NULL,
                                                      palpa_doubles(batched, count), &in_doubles));
    ck_assert_uint_le(in_doubles, count / 10);
    palpa_destroy_robot_batch(batch);
}

/* The one that Pinocchio was given. */
static void fill_state(double *state, size_t joints)
{
    for (size_t k = 0; k < 3 * joints; k++)
        state[k] = ((double)(k * 37 % 101) - 50) / 64;
}

START_TEST(each_acceleration_matches_pinocchio)
{
    palpa_robot *robot = robot_from(robots[_i].file, true, 0);
    const size_t n = robots[_i].count;
    ck_assert_uint_eq(palpa_describe_robot(robot)->speed_count, n);
    double state[3 * MOST_JOINTS], exact[MOST_JOINTS], batched[MOST_JOINTS];
    fill_state(state, n);
    solve_both_ways(robot, state, 1, exact, batched);
    for (size_t k = 0; k < n; k++) {
        const double expected = robots[_i].qdd[k];
        ck_assert_double_eq_tol(exact[k], expected, 1e-8 * fabs(expected));
        ck_assert_double_eq_tol(batched[k], expected, 1e-3 * fabs(expected));
    }
    palpa_destroy_robot(robot);
}
END_TEST

/* Only the dVRK, which is the last, has links with no rotational inertia. */
START_TEST(a_linkage_matches_pinocchio_and_says_what_it_regularised)
{
    palpa_robot *robot = robot_from(robots[_i].file, true, 0);
    const size_t n = robots[_i].count;
    double state[3 * MOST_JOINTS], qdd[MOST_JOINTS];
    fill_state(state, n);
    palpa_linkage_def def = palpa_default_linkage_def();
    def.ignores_springs = true;
    palpa_linkage *linkage = NULL;
    ck_assert_int_eq(palpa_create_linkage(robot, &def, &linkage, NULL), PALPA_OK);
    ck_assert_int_eq(palpa_set_linkage_state(linkage, state, state + n, NULL), PALPA_OK);
    const bool is_dvrk = robots[_i].qdd == dvrk_qdd;
    if (is_dvrk)
        ASSERT_CONTAINS(palpa_linkage_note(linkage), "regularised");
    else
        ck_assert_ptr_null(palpa_linkage_note(linkage));
    const palpa_linkage_input input = {.efforts = state + 2 * n};
    for (int joints = PALPA_ACTIVE_JOINTS; joints <= PALPA_ALL_JOINTS; joints++) {
        ck_assert_int_eq(palpa_find_linkage_accelerations(linkage, &input,
                                                          (palpa_linkage_joints)joints, qdd, NULL),
                         PALPA_OK);
        for (size_t k = 0; k < n; k++)
            ck_assert_double_eq_tol(qdd[k], robots[_i].qdd[k],
                                    (is_dvrk ? 1e-4 : 1e-8) * fabs(robots[_i].qdd[k]));
    }
    /* The metric always comes from divide and conquer: with the tree open, and frozen. */
    for (int is_frozen = 0; is_frozen < 2; is_frozen++) {
        static const bool none[MOST_JOINTS + 1];
        if (is_frozen)
            ck_assert_int_eq(palpa_set_active_joints(linkage, none, NULL), PALPA_OK);
        palpa_linkage_metrics metrics;
        ck_assert_int_eq(palpa_measure_linkage(linkage, &input, &metrics, NULL), PALPA_OK);
        ck_assert_int_eq(
            palpa_find_linkage_accelerations(linkage, &input, PALPA_ALL_JOINTS, qdd, NULL),
            PALPA_OK);
        double sum = 0;
        for (size_t k = 0; k < n; k++)
            sum += qdd[k] * qdd[k];
        ck_assert_double_eq_tol(metrics.acceleration, sum, (is_dvrk ? 0.02 : 1e-7) * sum);
    }
    palpa_destroy_linkage(linkage);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(batches_match_doubles_with_mimics_held_or_free)
{
    static double states[STATES * 3 * 32], exact[STATES * 32], batched[STATES * 32];
    palpa_robot *robot = robot_from(robots[_i / 2].file, _i % 2, 0);
    const size_t n = palpa_describe_robot(robot)->speed_count;
    uint64_t seed = 1;
    for (size_t k = 0; k < 3 * n * STATES; k++)
        states[k] = random_between(&seed, -2, 2);
    solve_both_ways(robot, states, STATES, exact, batched);
    for (size_t i = 0; i < STATES; i++) {
        double largest = 0;
        for (size_t k = i * n; k < i * n + n; k++)
            largest = fmax(largest, fabs(exact[k]));
        for (size_t k = i * n; k < i * n + n; k++)
            ck_assert_double_eq_tol(batched[k], exact[k], 1e-3 * largest);
    }
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(the_puma_asks_for_a_density)
{
    const char *file = "robots/puma560_description/urdf/puma560_robot.urdf";
    palpa_robot *robot = robot_from(file, false, 0);
    palpa_robot_solver *solver = NULL;
    palpa_error error;
    ck_assert_int_eq(palpa_create_robot_solver(robot, &solver, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "density");
    palpa_destroy_robot(robot);

    robot = robot_from(file, false, 2700);
    double state[18] = {0.1, 0.2, 0.3}, exact[6] = {0}, batched[6] = {0};
    solve_both_ways(robot, state, 1, exact, batched);
    ck_assert_double_gt(fabs(exact[1]), 0.1);
    ck_assert_double_eq_tol(batched[1], exact[1], 1e-3);
    palpa_destroy_robot(robot);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "accelerations");
    const bool has_files = have_data();
    tcase_add_loop_test(group, each_acceleration_matches_pinocchio, 0, has_files ? 5 : 1);
    tcase_add_loop_test(group, a_linkage_matches_pinocchio_and_says_what_it_regularised, 0,
                        has_files ? 5 : 1);
    if (!has_files)
        return;
    tcase_add_loop_test(group, batches_match_doubles_with_mimics_held_or_free, 2, 10);
    tcase_add_test(group, the_puma_asks_for_a_density);
}
