/* The frame that all commands share, and info and convert. */
#include "program.h"
#include "support/scenes.h"

/* The corner of a 1 by 2 by 3 box. */
static const char *write_corner(void)
{
    return write_json("corner.obj",
                      "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
}

START_TEST(bad_usage_exits_with_2)
{
    static const struct {
        const char *words[5], *message;
    } cases[] = {{{NULL}, "Usage"},
                 {{"inform"}, "no command \"inform\""},
                 {{"info"}, "MESH is missing"},
                 {{"convert", "a.obj"}, "OUT is missing"},
                 {{"info", "a.obj", "b.obj"}, "too many"},
                 {{"info", "a.obj", "--jason"}, "--jason"},
                 {{"info", "a.obj", "--device"}, "missing argument"},
                 {{"info", "a.obj", "--repeat", "0"}, "from 1 to"},
                 {{"info", "a.obj", "--repeat", "x"}, "numeric"},
                 {{"info", "a.obj", "--scale-a", "0,001"}, "a positive number"},
                 {{"info", "a.obj", "--rotate-a", "0,0,0,90"}, "an axis"},
                 {{"info", "a.obj", "--move-a", "1,2,nan"}, "three numbers"}};
    const outcome result = run_program(cases[_i].words);
    ASSERT_EXIT(result, 2);
    ASSERT_CONTAINS(result.err, cases[_i].message);
    ck_assert_str_eq(result.out, "");
}
END_TEST

START_TEST(help_shows_an_example)
{
    ASSERT_CONTAINS(RUN_PALPA("--version").out, palpa_version());
    outcome result = RUN_PALPA("--help");
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.out, "  palpa info ");
    result = RUN_PALPA("convert", "--help");
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.out, "Example:\n  palpa convert ");
    ASSERT_CONTAINS(RUN_PALPA("help", "simulate").out, "--png ");
}
END_TEST

START_TEST(info_measures_with_no_driver)
{
    const outcome result = RUN_PALPA("OCL_ICD_VENDORS=/nonexistent", "--json", "info",
                                     write_corner(), "--repeat", "3");
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq(number_at(result.json, "vertices"), 4);
    ck_assert_double_eq(number_at(result.json, "triangles"), 4);
    ck_assert_double_eq(number_at(result.json, "tets"), 0);
    ck_assert_double_eq_tol(number_at(result.json, "area"), 1 + 1.5 + 3 + 3.5, 1e-14);
    ck_assert_double_eq_tol(number_at(result.json, "volume"), 1, 1e-14);
    ck_assert_double_eq(number_at(result.json, "max.2"), 3);
    ck_assert(json_is_true(json_object_get(result.json, "closed")));
    ck_assert(json_is_string(json_object_get(result.json, "device")));
}
END_TEST

/* Under the sanitizers, this also shows that the earlier ones are freed. */
START_TEST(the_last_of_a_repeated_option_counts)
{
    const outcome result = RUN_PALPA("info", write_corner(), "--scale-a", "none", "--move-a=9,9,9",
                                     "--scale-a", "2", "--move-a", "1,0,0", "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq(number_at(result.json, "max.0"), 3);
    ck_assert_double_eq(number_at(result.json, "max.2"), 6);
    ASSERT_EXIT(RUN_PALPA("info", "--device", "0", "--device", "1", "--jason"), 2);
}
END_TEST

START_TEST(convert_scales_then_turns_then_moves)
{
    outcome result = RUN_PALPA("convert", write_corner(), scratch_path("placed.PLY"), "--move-a",
                               "-1,0,0", "--rotate-a", "0,0,1,90", "--scale-a", "2");
    ASSERT_EXIT(result, 0);
    result = RUN_PALPA("info", scratch_path("placed.PLY"), "--json");
    ck_assert_double_eq_tol(number_at(result.json, "min.0"), -5, 1e-6);
    ck_assert_double_eq_tol(number_at(result.json, "max.1"), 2, 1e-6);
    ck_assert_double_eq_tol(number_at(result.json, "volume"), 8, 1e-6);
}
END_TEST

START_TEST(bad_input_exits_with_1)
{
    outcome result = RUN_PALPA("info", scratch_path("absent.stl"), "--json");
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "absent.stl");
    ck_assert_str_eq(result.out, "");
    result = RUN_PALPA("convert", write_corner(), scratch_path("corner.txt"));
    ASSERT_EXIT(result, 1);
    ck_assert(!scratch_has("corner.txt"));
    result = RUN_PALPA("info", write_corner(), "--device", "abacus");
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "abacus");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "info and convert");
    tcase_add_loop_test(group, bad_usage_exits_with_2, 0, 12);
    tcase_add_test(group, help_shows_an_example);
    tcase_add_test(group, info_measures_with_no_driver);
    tcase_add_test(group, the_last_of_a_repeated_option_counts);
    tcase_add_test(group, convert_scales_then_turns_then_moves);
    tcase_add_test(group, bad_input_exits_with_1);
}
