/* The command robot sweep. */
#include "program.h"
#include "support/scenes.h"

/* A bar 1 m long that turns about z, through a sleeve that is two joints away from it. */
static const char *write_robot(void)
{
    return write_json(
        "bar.urdf",
        "<robot name='r'><link name='sleeve'><collision><geometry><box size='.1 .1 .1'/></geometry>"
        "</collision></link><link name='hub'><collision><geometry><box size='.02 .02 .02'/>"
        "</geometry></collision></link><link name='bar'><collision><origin xyz='.5 0 0'/><geometry>"
        "<box size='1 .01 .01'/></geometry></collision></link>"
        "<joint name='lift' type='prismatic'><parent link='sleeve'/><child link='hub'/>"
        "<axis xyz='0 0 1'/><limit lower='0' upper='1'/></joint>"
        "<joint name='turn' type='revolute'><parent link='hub'/><child link='bar'/>"
        "<axis xyz='0 0 1'/><limit lower='0' upper='1'/></joint></robot>");
}

static const char *write_post(void)
{
    return write_json("post.obj", "v .779 .449 -1\nv .781 .449 -1\nv .781 .451 -1\nv .779 .451 -1\n"
                                  "v .779 .449 1\nv .781 .449 1\nv .781 .451 1\nv .779 .451 1\n"
                                  "f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\n"
                                  "f 4 1 5 8\n");
}

#define SWEEP(...) RUN_PALPA("robot", "sweep", write_robot(), write_post(), __VA_ARGS__)

START_TEST(a_bar_hits_a_thin_post)
{
    outcome result = SWEEP("--from", "0,0", "--to", "0,1", "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_le(number_at(result.json, "first_time"), 0.516212);
    ck_assert_double_ge(number_at(result.json, "first_time"), 0.516212 - 1e-4);
    ck_assert_str_eq(json_string_value(json_object_get(result.json, "link")), "bar");
    ck_assert_double_eq_tol(number_at(result.json, "point.0"), 0.781, 1e-6);
    ASSERT_CONTAINS(SWEEP("--from", "0,0", "--to", "0,1").out, "bar, with the mesh");
}
END_TEST

START_TEST(a_free_motion_has_no_time_whatever_touches_within_the_robot)
{
    outcome result = SWEEP("--from", "0,0", "--to", "0,0.5", "--json", "--self");
    ASSERT_EXIT(result, 0);
    ck_assert(json_is_null(json_object_get(result.json, "first_time")));
    ck_assert(json_is_null(json_object_get(result.json, "link")));
    ck_assert_uint_eq(json_array_size(json_object_get(result.json, "left_out")), 1);
    result = SWEEP("--from", "0,0", "--to", "0,0.5", "--json", "--clearance", "0.1");
    ck_assert_double_lt(number_at(result.json, "first_time"), 1);
}
END_TEST

START_TEST(a_base_may_stand_in_the_mesh)
{
    outcome result = SWEEP("--from", "0,0", "--to", "0,1", "--move-b", "-0.82,-0.45,0", "--json");
    ck_assert_double_eq(number_at(result.json, "first_time"), 0);
    ck_assert_str_eq(json_string_value(json_object_get(result.json, "link")), "sleeve");
    result = SWEEP("--from", "0,0", "--to", "0,1", "--move-b", "-0.82,-0.45,0", "--json",
                   "--ignore-base");
    ck_assert(json_is_null(json_object_get(result.json, "first_time")));
}
END_TEST

/* A post of 4 m by 4 m around the robot. */
#define SWEEP_WITHIN(...)                                                                          \
    SWEEP("--scale-b", "2000", "--move-b", "-1560,-900,0", "--from", "0,0", "--json", __VA_ARGS__)

START_TEST(a_start_inside_is_a_warning_in_a_room_and_a_hit_in_a_solid)
{
    outcome result = SWEEP_WITHIN("--to", "0,1");
    ASSERT_EXIT(result, 0);
    ck_assert(json_is_null(json_object_get(result.json, "first_time")));
    ck_assert_str_eq(json_string_value(json_object_get(result.json, "starts_inside")), "sleeve");
    ASSERT_CONTAINS(result.err, "--solid");
    result = SWEEP_WITHIN("--to", "0,1", "--solid", "--ignore-base");
    ck_assert_double_eq(number_at(result.json, "first_time"), 0);
    ck_assert_str_eq(json_string_value(json_object_get(result.json, "link")), "hub");
    result = SWEEP("--from", "0,0", "--to", "0,0.5", "--json", "--solid");
    ck_assert(json_is_null(json_object_get(result.json, "first_time")));
    ck_assert(json_is_null(json_object_get(result.json, "starts_inside")));
}
END_TEST

START_TEST(misuse_is_explained)
{
    outcome result = SWEEP("--from", "0,0");
    ASSERT_EXIT(result, 2);
    ASSERT_CONTAINS(result.err, "--to is missing");
    result = SWEEP("--from", "0,0", "--to", "1");
    ck_assert_int_ne(result.code, 0);
    ASSERT_CONTAINS(result.err, "--to");
    result = SWEEP("--from", "0,0", "--to", "0,1", "--clearance", "-1");
    ASSERT_EXIT(result, 2);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "robot_sweep");
    tcase_add_test(group, a_bar_hits_a_thin_post);
    tcase_add_test(group, a_free_motion_has_no_time_whatever_touches_within_the_robot);
    tcase_add_test(group, a_base_may_stand_in_the_mesh);
    tcase_add_test(group, a_start_inside_is_a_warning_in_a_room_and_a_hit_in_a_solid);
    tcase_add_test(group, misuse_is_explained);
}
