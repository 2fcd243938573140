/* The command `overlaps`. */
#include <math.h>

#include "palpa/array_file.h"
#include "program.h"
#include "support/scenes.h"

static const char *write_boxes(palpa_shaped_array boxes)
{
    const char *path = scratch_path("boxes.npy");
    ck_assert_int_eq(palpa_write_array(path, &boxes, NULL), PALPA_OK);
    return path;
}

/* 0 and 2 share a corner, 1 is alone, and 3 is the ground under all but 1. */
START_TEST(pairs_are_counted_and_written_in_order)
{
    double sides[] = {0, 0, 0, 1, 1, 1, 1 + 0x1p-40, 0,         0.5,       2,        0.5,      1,
                      1, 1, 0, 2, 2, 2, -INFINITY,   -INFINITY, -INFINITY, INFINITY, INFINITY, 0};
    const palpa_shaped_array shapes[] = {{sides, PALPA_FLOAT64, 2, {4, 6}},
                                         {sides, PALPA_FLOAT64, 3, {4, 2, 3}}};
    const outcome result = RUN_PALPA("overlaps", write_boxes(shapes[_i]), "--repeat", "2", "--json",
                                     "--out", scratch_path("pairs.tsv"));
    ASSERT_EXIT(result, 0);
    ck_assert(number_at(result.json, "boxes") == 4 && number_at(result.json, "pairs") == 3);
    ck_assert(number_at(result.json, "ms") > 0);
    ck_assert_str_eq(text_of("pairs.tsv"), "i\tj\n0\t2\n0\t3\n2\t3\n");
}
END_TEST

START_TEST(integers_are_counted_in_readable_text)
{
    int32_t sides[] = {0, 0, 0, 1, 1, 16777216, 1, 1, 0, 2, 2, 2, 0, 0, 16777217, 1, 1, 16777217};
    const char *path = write_boxes((palpa_shaped_array){sides, PALPA_INT32, 2, {3, 6}});
    const outcome result = RUN_PALPA("overlaps", path, "--count");
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.out, "pairs      1\n");
    ASSERT_EXIT(RUN_PALPA("overlaps", path, "--count", "--out", scratch_path("none.tsv")), 2);
}
END_TEST

START_TEST(no_boxes_have_no_pairs)
{
    const char *path = write_boxes((palpa_shaped_array){NULL, PALPA_FLOAT32, 2, {0, 6}});
    const outcome result = RUN_PALPA("overlaps", path, "--json", "--out", scratch_path("no.tsv"));
    ASSERT_EXIT(result, 0);
    ck_assert(number_at(result.json, "pairs") == 0);
    ck_assert_str_eq(text_of("no.tsv"), "i\tj\n");
}
END_TEST

START_TEST(bad_input_is_named)
{
    static float sides[] = {0, 0, 0, 1, 1, 1, 0, 2, 0, 1, 1, 1};
    static int64_t times[12] = {INT64_MIN, 0, 0, (1LL << 53) + 2, 0, 0, -(1LL << 53) - 1};
    static const struct {
        palpa_shaped_array array;
        const char *message;
    } cases[] = {{{sides, PALPA_FLOAT32, 2, {2, 6}}, "boxes.npy: box 1 has a min of 2 in y"},
                 {{sides, PALPA_FLOAT32, 2, {4, 3}}, "(4, 3), but must be (N, 6)"},
                 {{sides, PALPA_FLOAT32, 3, {2, 3, 2}}, "must be (N, 6) or (N, 2, 3)"},
                 {{sides, PALPA_FLOAT32, 3, {2, 1, 6}}, "if it holds frames"},
                 {{times, PALPA_INT64, 2, {2, 6}}, "row 1 has an integer beyond 2^53"},
                 {{times, PALPA_INT64, 3, {2, 2, 3}}, "row 1 has an integer beyond 2^53"},
                 {{sides, PALPA_FLOAT32, 2, {6, 2}}, "transpose it"}};
    const outcome result = RUN_PALPA("overlaps", write_boxes(cases[_i].array));
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, cases[_i].message);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "overlaps");
    tcase_add_loop_test(group, pairs_are_counted_and_written_in_order, 0, 2);
    tcase_add_test(group, integers_are_counted_in_readable_text);
    tcase_add_test(group, no_boxes_have_no_pairs);
    tcase_add_loop_test(group, bad_input_is_named, 0, 7);
}
