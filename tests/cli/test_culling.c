/* --method and --resolution of `collide` and `ccd`. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "program.h"
#include "support/scenes.h"

/* A ribbon of 30 cells that curls round one and a half times, and so through itself. */
static const char *write_curl(const char *name, double wobble)
{
    FILE *file = fopen(scratch_path(name), "w");
    for (int i = 0; i < 62; i++) {
        const int step = i / 2;
        const double angle = 0.31 * step, radius = 1 + wobble * sin(2.5 * angle);
        fprintf(file, "v %g %g %g\n", radius * cos(angle), radius * sin(angle),
                0.3 * (i % 2) + 0.01 * angle);
    }
    for (int v = 1; v < 61; v += 2)
        fprintf(file, "f %d %d %d\nf %d %d %d\n", v, v + 1, v + 3, v, v + 3, v + 2);
    fclose(file);
    return scratch_path(name);
}

static outcome run_on_curl(bool moving, const char *method, const char *more, const char *value)
{
    const char *a = write_curl("a.obj", 0.05), *b = write_curl("b.obj", -0.04);
    const char *out = scratch_path("rows.tsv");
    const outcome result =
        moving ? RUN_PALPA("ccd", a, b, "--out", out, "--method", method, more, value)
               : RUN_PALPA("collide", a, "--out", out, "--method", method, more, value);
    ASSERT_EXIT(result, 0);
    return result;
}

static const char *word_at(const json_t *json, const char *key)
{
    return json_string_value(json_object_get(json, key));
}

START_TEST(both_methods_write_the_same_rows)
{
    outcome result = run_on_curl(_i, "bvh", "--json", NULL);
    ck_assert_str_eq(word_at(result.json, "method"), "bvh");
    ck_assert_ptr_null(json_object_get(result.json, "colors"));
    const double found = number_at(result.json, _i ? "edge_edge" : "pairs");
    ck_assert_double_gt(found, 0);
    char *rows = strdup(text_of("rows.tsv"));

    result = run_on_curl(_i, "chromatic", "--json", "--resolution=13");
    ck_assert_str_eq(text_of("rows.tsv"), rows);
    free(rows);
    ck_assert_str_eq(word_at(result.json, "method"), "chromatic");
    ck_assert_double_eq(number_at(result.json, _i ? "edge_edge" : "pairs"), found);
    ck_assert_double_eq(number_at(result.json, "resolution"), 13);
    /* A triangle in a strip has four neighbours. */
    ck_assert_double_eq_tol(number_at(result.json, "colors"), 6, 1.5);
    const json_t *stages = json_object_get(result.json, "stages");
    ck_assert_uint_eq(json_array_size(stages), 4);
    ck_assert_str_eq(word_at(json_array_get(stages, 1), "name"), "visibility");
    ck_assert_double_lt(number_at(stages, "1.pairs"), number_at(stages, "0.pairs"));
    ck_assert_double_gt(number_at(stages, "2.tests"), 0);
    ck_assert_double_gt(number_at(stages, "1.ms"), 0);
}
END_TEST

START_TEST(the_text_has_a_line_for_each_stage)
{
    const outcome result = run_on_curl(_i, "chromatic", NULL, NULL);
    static const char *const lines[] = {"  colours ", "  I boxes ", "  II depths ", "  III exact ",
                                        "  IV exact "};
    for (size_t i = 0; i < 5; i++)
        ASSERT_CONTAINS(result.out, lines[i]);
    ck_assert_str_eq(result.err, "");
}
END_TEST

START_TEST(two_meshes_give_the_same_pairs)
{
    const char *a = write_curl("a.obj", 0.05), *b = write_curl("b.obj", -0.04);
    const double pairs = number_at(RUN_PALPA("collide", a, b, "--json").json, "pairs");
    const outcome result = RUN_PALPA("collide", a, b, "--method", "chromatic", "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_gt(pairs, 0);
    ck_assert_double_eq(number_at(result.json, "pairs"), pairs);
    ck_assert_double_ge(number_at(result.json, "colors"), 5);
    ck_assert_double_ge(number_at(result.json, "stages.2.pairs"), pairs);
    ck_assert_double_eq(number_at(result.json, "stages.3.pairs"), 0);
}
END_TEST

START_TEST(bad_usage_exits_with_2)
{
    static const char *const cases[][3] = {
        {"grid", "4", "must be bvh or chromatic"}, {"bvh", "4", "needs --method chromatic"},
        {"chromatic", "0", "from 1 to 64"},        {"chromatic", "65", "from 1 to 64"},
        {"chromatic", "2.5", "a whole number"},    {"chromatic", "fine", "\"fine\""}};
    const char *const *words = cases[_i / 2];
    const outcome result = RUN_PALPA(_i % 2 ? "ccd" : "collide", "a.obj", "b.obj", "--method",
                                     words[0], "--resolution", words[1]);
    ASSERT_EXIT(result, 2);
    ASSERT_CONTAINS(result.err, words[2]);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "culling");
    tcase_add_loop_test(group, both_methods_write_the_same_rows, 0, 2);
    tcase_add_loop_test(group, the_text_has_a_line_for_each_stage, 0, 2);
    tcase_add_test(group, two_meshes_give_the_same_pairs);
    tcase_add_loop_test(group, bad_usage_exits_with_2, 0, 12);
}
