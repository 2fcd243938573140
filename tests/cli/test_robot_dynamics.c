/* The command `robot dynamics`. */
#include <math.h>
#include <string.h>

#include "program.h"
#include "support/scenes.h"

#define POINT_MASS "<mass value='2'/><inertia ixx='0' iyy='0' izz='0' ixy='0' iyz='0' ixz='0'/>"

/* A pendulum beside a lift. The command ignores the damping, the mimic and the limits. */
static const char *write_robot(void)
{
    return write_json(
        "pair.urdf",
        "<robot name='pair'><link name='base'/><link name='plate'/>"
        "<link name='bob'><inertial><origin xyz='0 0 -0.5'/>" POINT_MASS "</inertial></link>"
        "<link name='car'><inertial>" POINT_MASS "</inertial></link>"
        "<joint name='weld' type='fixed'><parent link='base'/><child link='plate'/></joint>"
        "<joint name='swing' type='revolute'><parent link='plate'/><child link='bob'/>"
        "<limit lower='1' upper='2' effort='1' velocity='1'/><dynamics damping='5' friction='5'/>"
        "</joint><joint name='lift' type='prismatic'><parent link='base'/><child link='car'/>"
        "<axis xyz='0 0 1'/><limit lower='0' upper='1' effort='1' velocity='1'/>"
        "<mimic joint='swing'/></joint></robot>");
}

static const char *write_state(void)
{
    return write_json("state.json", "\xef\xbb\xbf{\"q\": {\"swing\": 0.5},\r\n"
                                    "\"v\": {\"swing\": 3}, \"tau\": {\"lift\": 4}}\r\n");
}

static void assert_accelerations(outcome result, double tolerance)
{
    ASSERT_EXIT(result, 0);
    ck_assert_uint_eq(json_object_size(json_object_get(result.json, "qdd")), 2);
    ck_assert_double_eq_tol(number_at(result.json, "qdd.swing"), -9.81 / 0.5 * sin(0.5), tolerance);
    ck_assert_double_eq_tol(number_at(result.json, "qdd.lift"), 4.0 / 2 - 9.81, tolerance);
    ck_assert_double_gt(number_at(result.json, "ms"), 0);
}

START_TEST(one_state_needs_no_driver)
{
    assert_accelerations(RUN_PALPA("OCL_ICD_VENDORS=/nowhere", "robot", "dynamics", write_robot(),
                                   "--state", write_state(), "--repeat", "3", "--json"),
                         1e-13);
    const outcome at_zero = RUN_PALPA("robot", "dynamics", write_robot());
    ASSERT_EXIT(at_zero, 0);
    ASSERT_CONTAINS(at_zero.out, " 0 rad/s^2");
    ASSERT_CONTAINS(at_zero.out, "-9.81 m/s^2");
}
END_TEST

START_TEST(a_batch_reports_the_given_state)
{
    const outcome result = RUN_PALPA("robot", "dynamics", write_robot(), "--state", write_state(),
                                     "--batch", "100", "--json");
    assert_accelerations(result, 1e-5);
    ck_assert_double_eq(number_at(result.json, "states"), 100);
    ck_assert_double_eq(number_at(result.json, "in_doubles"), 0);
}
END_TEST

START_TEST(a_floating_chain_falls_as_one)
{
    const char *on_its_side =
        write_json("side.json", "{\"q\": {\"joint1\": [0, 0, 5, 1, 1, 0, 0]}}");
    const outcome result = RUN_PALPA("robot", "dynamics", "--chain", "300", "--floating", "--state",
                                     on_its_side, "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq_tol(number_at(result.json, "qdd.joint1.1"), -9.81, 1e-9);
    ck_assert_double_eq_tol(number_at(result.json, "qdd.joint300"), 0, 1e-9);
    ASSERT_CONTAINS(RUN_PALPA("robot", "dynamics", "--chain", "10000").out, "and 9900 more");
}
END_TEST

static const char *const bad_states[][2] = {
    {"{\"q\": {\"swig\": 1}}", "q: \"swig\" is no joint"},
    {"{\"tau\": {\"weld\": 1}}", "\"weld\" is a fixed joint"},
    {"{\"v\": {\"swing\": \"1\"}}", "\"swing\" must be a number"},
    {"{\"v\": {\"swing\": [1, 2]}}", "\"swing\" must be a number"},
    {"{\"qd\": {}}", "\"qd\" is none of q, v and tau"},
    {"{\"q\": [0, 0]}", "\"q\" is not an object"},
    {"[0, 0]", "a state is an object"},
    {"{\"q\":\n{\"swing\": NaN}}", "bad.json:2:"},
    {"{\"q\": {\"swing\": 1, \"swing\": 2}}", "duplicate"},
    {"{\"tau\": {\"swing\": 1e308}}", "overflows"}};

START_TEST(a_bad_state_is_explained)
{
    const outcome result = RUN_PALPA("robot", "dynamics", write_robot(), "--state",
                                     write_json("bad.json", bad_states[_i][0]), "--json");
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, bad_states[_i][1]);
}
END_TEST

START_TEST(a_bad_batch_is_refused)
{
    const outcome none = RUN_PALPA("robot", "dynamics", "--chain", "3", "--batch", "0");
    ASSERT_EXIT(none, 2);
    const outcome huge = RUN_PALPA("robot", "dynamics", "--chain", "300", "--batch", "1e7");
    ASSERT_EXIT(huge, 1);
    ASSERT_CONTAINS(huge.err, "at most");
}
END_TEST

START_TEST(only_active_joints_accelerate)
{
    const outcome both = RUN_PALPA("robot", "dynamics", write_robot(), "--state", write_state(),
                                   "--active", "2", "--json");
    assert_accelerations(both, 1e-5); /* its point masses are regularised */
    ck_assert_ptr_nonnull(json_object_get(both.json, "note"));
    const outcome one = RUN_PALPA("robot", "dynamics", write_robot(), "--state", write_state(),
                                  "--active", "1", "--json");
    ASSERT_EXIT(one, 0);
    ck_assert_double_eq(number_at(one.json, "active"), 1);
    ck_assert((number_at(one.json, "qdd.swing") == 0) != (number_at(one.json, "qdd.lift") == 0));
    const outcome none = RUN_PALPA("robot", "dynamics", "--chain", "3", "--active", "0");
    ASSERT_EXIT(none, 2);
}
END_TEST

START_TEST(the_dvrk_is_regularised_with_a_note_and_stays_near_exact)
{
    const char *file = data_path("robots/dvrk_psm/psm.urdf");
    const char *state =
        write_json("dvrk.json", "{'q': {'psm_yaw_joint': 0.4, 'psm_pitch_end_joint': -0.3}}");
    const double exact = number_at(
        RUN_PALPA("robot", "dynamics", file, "--state", state, "--json").json, "qdd.psm_yaw_joint");
    const outcome all =
        RUN_PALPA("robot", "dynamics", file, "--state", state, "--active", "12", "--json");
    ck_assert_double_eq_tol(number_at(all.json, "qdd.psm_yaw_joint"), exact, 1e-4 * fabs(exact));
    ASSERT_CONTAINS(RUN_PALPA("robot", "dynamics", file, "--active", "5").out, "regularised");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "robot dynamics");
    tcase_add_test(group, one_state_needs_no_driver);
    tcase_add_test(group, only_active_joints_accelerate);
    tcase_add_test(group, a_batch_reports_the_given_state);
    tcase_add_test(group, a_floating_chain_falls_as_one);
    tcase_add_loop_test(group, a_bad_state_is_explained, 0, sizeof bad_states / sizeof *bad_states);
    tcase_add_test(group, a_bad_batch_is_refused);
    if (have_data())
        tcase_add_test(group, the_dvrk_is_regularised_with_a_note_and_stays_near_exact);
}
