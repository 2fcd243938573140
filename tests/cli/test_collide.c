/* The command `collide`. */
#include <png.h>
#include <stdio.h>
#include <string.h>

#include "program.h"
#include "support/scenes.h"

/* Triangles 0 and 2 share a corner, and cross from there to (1, 0.5, 0). Triangle 1 is apart. */
static const char *write_crossed(void)
{
    return write_json("crossed.obj", "v 0 0 0\nv 2 0 0\nv 0 2 0\nv 1 0.5 -1\nv 1 0.5 1\n"
                                     "v 5 0 0\nv 6 0 0\nv 5 1 0\nf 1 2 3\nf 6 7 8\nf 1 4 5\n");
}

static const char *write_flat(void)
{
    return write_json("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
}

static bool is_touching(outcome result)
{
    ASSERT_EXIT(result, 0);
    ck_assert(json_is_boolean(json_object_get(result.json, "touching")));
    return json_is_true(json_object_get(result.json, "touching"));
}

START_TEST(one_mesh_is_tested_against_itself)
{
    const outcome result =
        RUN_PALPA("collide", write_crossed(), "--method", "bvh", "--out", scratch_path("pairs.tsv"),
                  "--segments", scratch_path("segments.tsv"), "--repeat", "2", "--json");
    ck_assert(is_touching(result));
    ck_assert_double_eq(number_at(result.json, "pairs"), 1);
    ck_assert_double_gt(number_at(result.json, "refit_ms"), 0);
    ck_assert_double_gt(number_at(result.json, "ms"), 0);
    ck_assert_double_gt(number_at(result.json, "build_ms"), 0);
    ck_assert_str_eq(text_of("pairs.tsv"), "i\tj\n0\t2\n");
    ck_assert_str_eq(text_of("segments.tsv"),
                     "i\tj\tx0\ty0\tz0\tx1\ty1\tz1\tarea\n0\t2\t0\t0\t0\t1\t0.5\t0\t0\n");
    ASSERT_CONTAINS(RUN_PALPA("collide", write_flat()).out, "does not intersect itself");
}
END_TEST

START_TEST(two_meshes_are_placed_and_tested_only_against_each_other)
{
    outcome result = RUN_PALPA("collide", write_flat(), write_crossed(), "--scale-a", "5", "--out",
                               scratch_path("pairs.tsv"));
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.out, "pairs      3\n");
    ck_assert_str_eq(text_of("pairs.tsv"), "i\tj\n0\t0\n0\t1\n0\t2\n");

    result = RUN_PALPA("collide", write_crossed(), write_flat(), "--move-b", "5,0,1e-30", "--out",
                       scratch_path("pairs.tsv"), "--json");
    ck_assert(!is_touching(result));
    ck_assert_str_eq(text_of("pairs.tsv"), "i\tj\n");
}
END_TEST

START_TEST(any_gives_yes_or_no_and_no_count)
{
    const outcome result = RUN_PALPA("collide", write_crossed(), "--any", "--json");
    ck_assert(is_touching(result));
    ck_assert_ptr_null(json_object_get(result.json, "pairs"));
    ck_assert(!is_touching(RUN_PALPA("collide", write_flat(), "--any", "--json")));
}
END_TEST

enum {
    TEETH = 64,
    SIDE = 800
};

/* A row of triangles along x or y, each of which crosses all of the other row. */
static const char *write_comb(bool along_x)
{
    char text[TEETH * 64] = "";
    for (int i = 0; i < TEETH; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text),
                 along_x ? "v %d -1 -1\nv %d 129 -1\nv %d -1 1\nf -3 -2 -1\n"
                         : "v -1 %d -1\nv 129 %d -1\nv -1 %d 1\nf -3 -2 -1\n",
                 i, i, i);
    return write_json(along_x ? "x.obj" : "y.obj", text);
}

START_TEST(any_number_of_threads_gives_the_same_rows)
{
    const outcome result = RUN_PALPA(_i ? "POCL_MAX_PTHREAD_COUNT=5" : "POCL_MAX_PTHREAD_COUNT=1",
                                     "collide", write_comb(true), write_comb(false), "--repeat",
                                     "9", "--out", scratch_path("pairs.tsv"));
    ASSERT_EXIT(result, 0);
    FILE *file = fopen(scratch_path("pairs.tsv"), "r");
    char row[32], expected[32] = "i\tj\n";
    int count = 0, wrong = 0;
    for (; fgets(row, sizeof row, file); count++) {
        wrong += strcmp(row, expected) != 0;
        snprintf(expected, sizeof expected, "%d\t%d\n", count / TEETH, count % TEETH);
    }
    fclose(file);
    ck_assert_int_eq(count, 1 + TEETH * TEETH);
    ck_assert_int_eq(wrong, 0);
}
END_TEST

/* How many pixels of a view are strongly of one channel's colour. */
static int count_coloured(const char *name, int view, int channel)
{
    static uint8_t pixels[SIDE][2][SIDE][3];
    png_image image = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&image, scratch_path(name)));
    ck_assert(image.width == 2 * SIDE && image.height == SIDE && image.format == PNG_FORMAT_RGB);
    ck_assert(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    int count = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        const uint8_t *pixel = pixels[i / SIDE][view][i % SIDE];
        count += pixel[channel] > pixel[2 - channel] + 80;
    }
    return count;
}

START_TEST(the_picture_marks_each_meshs_culprits_in_both_views)
{
    const outcome result = RUN_PALPA("collide", write_crossed(), write_flat(), "--move-b",
                                     _i ? "5.25,0.25,0" : "3,0,0", "--png", scratch_path("a.png"));
    ASSERT_EXIT(result, 0);
    for (int i = 0; i < 4; i++) {
        const int count = count_coloured("a.png", i / 2, i % 2 * 2);
        ck_assert_msg(_i ? count > 200 : count == 0, "%d coloured pixels", count);
    }
}
END_TEST

START_TEST(bad_usage_exits_with_2)
{
    static const struct {
        const char *words[7], *message;
    } cases[] = {{{"collide"}, "A is missing"},
                 {{"collide", "a.obj", "--method", "grid"}, "must be bvh"},
                 {{"collide", "a.obj", "--move-b", "1,0,0"}, "only one is given"},
                 {{"collide", "a.obj", "--any", "--png", "a.png"}, "--any finds no pairs"},
                 {{"collide", "a.obj", "--out", "a.tsv", "--segments", "a.tsv"}, "one file"}};
    const outcome result = run_program(cases[_i].words);
    ASSERT_EXIT(result, 2);
    ASSERT_CONTAINS(result.err, cases[_i].message);
}
END_TEST

START_TEST(no_output_replaces_an_input)
{
    static const char *const outputs[] = {"--out", "--segments", "--png"};
    const outcome result = RUN_PALPA("collide", write_crossed(), write_flat(), outputs[_i],
                                     scratch_path("./flat.obj"));
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "one of the inputs");
    ASSERT_CONTAINS(text_of("flat.obj"), "f 1 2 3");
}
END_TEST

START_TEST(bad_input_exits_with_1)
{
    outcome result = RUN_PALPA("collide", write_crossed(), write_flat(), "--scale-b", "1e10");
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "flat.obj");
    result = RUN_PALPA("collide", write_flat(), "--out", scratch_path("absent/a.tsv"), "--json");
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "absent/a.tsv");
    ck_assert_str_eq(result.out, "");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "collide");
    tcase_add_test(group, one_mesh_is_tested_against_itself);
    tcase_add_test(group, two_meshes_are_placed_and_tested_only_against_each_other);
    tcase_add_test(group, any_gives_yes_or_no_and_no_count);
    tcase_add_loop_test(group, any_number_of_threads_gives_the_same_rows, 0, 2);
    tcase_add_loop_test(group, the_picture_marks_each_meshs_culprits_in_both_views, 0, 2);
    tcase_add_loop_test(group, bad_usage_exits_with_2, 0, 5);
    tcase_add_loop_test(group, no_output_replaces_an_input, 0, 3);
    tcase_add_test(group, bad_input_exits_with_1);
}
