/* The command robot info, and what all robot commands share. */
#include "program.h"
#include "support/scenes.h"

static const char *write_robot(void)
{
    return write_json("r.urdf", "<robot><link name='a'/><link name='c'/><link name='b'><collision>"
                                "<geometry><box size='1 1 2'/></geometry></collision></link>"
                                "<joint name='slide' type='prismatic'><parent link='a'/>"
                                "<child link='b'/><limit lower='1' upper='2'/></joint>"
                                "<joint name='weld' type='fixed'><parent link='b'/>"
                                "<child link='c'/></joint></robot>");
}

START_TEST(a_file_is_counted_and_posed_with_no_driver)
{
    outcome result = RUN_PALPA("OCL_ICD_VENDORS=/nonexistent", "--json", "robot", "info",
                               write_robot(), "--at", "-1.5", "--density", "3");
    ASSERT_EXIT(result, 0);
    ck_assert(number_at(result.json, "links") == 3 && number_at(result.json, "joints") == 2);
    ck_assert(number_at(result.json, "dofs") == 1 && number_at(result.json, "triangles") == 12);
    ck_assert_double_eq_tol(number_at(result.json, "mass"), 6, 1e-12);
    ck_assert_double_eq(number_at(result.json, "poses.c.position.0"), -1.5);
    result = RUN_PALPA("robot", "info", write_robot());
    ASSERT_CONTAINS(result.out, "prismatic, 1 to 2 m");
    ASSERT_CONTAINS(result.err, "link \"b\": a shape but no mass");
}
END_TEST

START_TEST(a_generated_robot_needs_no_file)
{
    outcome result = RUN_PALPA("robot", "info", "--chain", "5", "--floating", "--json");
    ASSERT_EXIT(result, 0);
    ck_assert(number_at(result.json, "dofs") == 10 && number_at(result.json, "coordinates") == 11);
    result = RUN_PALPA("robot", "info", "--shape", "arm", "--png", scratch_path("arm.png"));
    ASSERT_EXIT(result, 0);
    ck_assert(scratch_has("arm.png"));
    ASSERT_CONTAINS(RUN_PALPA("robot", "--help").out, "  robot info ");
    ASSERT_CONTAINS(RUN_PALPA("help", "robot", "info").out, "--chain=N");
}
END_TEST

static const struct {
    const char *arguments[7], *message;
} misuses[] = {{{"robot"}, "robot info"},
               {{"robot", "dance"}, "no command \"robot dance\""},
               {{"robot", "info"}, "URDF is missing"},
               {{"robot", "info", "r.urdf", "--chain", "2"}, "one argument too many"},
               {{"robot", "info", "--chain", "2.5"}, "--chain is \"2.5\""},
               {{"robot", "info", "--shape", "cat"}, "--shape is \"cat\""},
               {{"robot", "info", "--chain", "2", "--srdf", "s"}, "--srdf does not go"},
               {{"robot", "info", "r.urdf", "--density", "0"}, "--density is \"0\""},
               {{"robot", "info", "--chain", "2", "--at", "1"}, "joint1, joint2"},
               {{"robot", "info", "--chain", "2", "--at", "1,nan"}, "entry 2 of 2 is \"nan\""}};

START_TEST(misuse_is_explained)
{
    const outcome result = run_program(misuses[_i].arguments);
    ASSERT_EXIT(result, 2);
    ASSERT_CONTAINS(result.err, misuses[_i].message);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "robot");
    tcase_add_test(group, a_file_is_counted_and_posed_with_no_driver);
    tcase_add_test(group, a_generated_robot_needs_no_file);
    tcase_add_loop_test(group, misuse_is_explained, 0, sizeof misuses / sizeof *misuses);
}
