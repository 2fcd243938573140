#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#include "program.h"
#include "support/scenes.h"

/* A floor, and a spike whose tip, vertex 3, is at that height. */
static const char *write_spike(const char *name, double height)
{
    char text[512];
    snprintf(text, sizeof text,
             "v 0 0 0\nv 4 0 0\nv 0 4 0\nv 1 1 %.17g\nv 1 2 4\nv 2 1 4\nf 1 2 3\nf 4 5 6\n",
             height);
    return write_json(name, text);
}

static void check_hits(outcome result, double vertex_face, double edge_edge, double time)
{
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq(number_at(result.json, "vertex_face"), vertex_face);
    ck_assert_double_eq(number_at(result.json, "edge_edge"), edge_edge);
    if (isinf(time)) {
        ck_assert(json_is_null(json_object_get(result.json, "first_time")));
        return;
    }
    ck_assert_double_le(number_at(result.json, "first_time"), time);
    ck_assert_double_ge(number_at(result.json, "first_time"), time - 1e-4);
}

/* Of a table whose only row starts so. */
static double time_in(const char *name, const char *row)
{
    const char *text = text_of(name), *header = "kind\tv0\tv1\tv2\tv3\ttime\n";
    ck_assert_mem_eq(text, header, strlen(header));
    ck_assert_mem_eq(text + strlen(header), row, strlen(row));
    char *end;
    const double time = strtod(text + strlen(header) + strlen(row), &end);
    ck_assert_str_eq(end, "\n");
    return time;
}

START_TEST(a_hit_is_counted_and_its_printed_time_is_never_late)
{
    const double depth = 2 + 2 * _i, truth = 1 / (1 + depth);
    const outcome result =
        RUN_PALPA("ccd", write_spike("a.obj", 1), write_spike("b.obj", -depth), "--method", "bvh",
                  "--out", scratch_path("hits.tsv"), "--json");
    check_hits(result, 1, 0, truth);
    ck_assert_double_eq(number_at(result.json, "resting"), 0);
    ck_assert_double_ge(number_at(result.json, "elementary_tests"), 1);
    ck_assert_double_gt(number_at(result.json, "ms"), 0);
    const double printed = time_in("hits.tsv", "vf\t3\t0\t1\t2\t");
    ck_assert_double_le(printed, number_at(result.json, "first_time"));
    ck_assert_float_eq((float)printed, (float)number_at(result.json, "first_time"));
}
END_TEST

START_TEST(the_first_hit_comes_alone)
{
    const char *a = write_spike("a.obj", 1), *b = write_spike("b.obj", -3);
    const outcome result =
        RUN_PALPA("ccd", a, b, "--first", "--out", scratch_path("first.tsv"), "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq_tol(number_at(result.json, "first_time"), 0.25, 1e-4);
    ck_assert_double_eq(number_at(result.json, "first.vertices.0"), 3);
    ck_assert_ptr_null(json_object_get(result.json, "vertex_face"));
    ck_assert_double_eq_tol(time_in("first.tsv", "vf\t3\t0\t1\t2\t"), 0.25, 1e-4);
    ASSERT_CONTAINS(RUN_PALPA("ccd", a, b).out, "vertex 3 and face 0 1 2");
    ASSERT_CONTAINS(RUN_PALPA("ccd", a, a, "--first").out, "first hit  none");
}
END_TEST

START_TEST(resting_pairs_have_their_own_table)
{
    const char *a = write_spike("a.obj", 0.125), *table = scratch_path("resting.tsv");
    outcome result = RUN_PALPA("ccd", a, write_spike("b.obj", 0.25), "--thickness", "0.25",
                               "--resting", table, "--json");
    check_hits(result, 0, 0, INFINITY);
    ck_assert_double_eq(number_at(result.json, "resting"), 1);
    ck_assert_double_infinite(time_in("resting.tsv", "vf\t3\t0\t1\t2\t"));
    result = RUN_PALPA("ccd", a, write_spike("b.obj", 0), "--thickness", "0.0625", "--json");
    check_hits(result, 1, 0, 0.5);
}
END_TEST

/* In float32 the tip would lie on the floor throughout. */
START_TEST(float64_frames_are_not_rounded)
{
    const char *a = write_spike("a.obj", 0x1p-20);
    outcome result = RUN_PALPA("ccd", a, write_spike("b.obj", 0x1p-19), "--move-a", "0,0,100",
                               "--move-b", "0,0,100", "--json");
    check_hits(result, 0, 0, INFINITY);
    result = RUN_PALPA("ccd", a, write_spike("b.obj", -0x1p-20), "--move-a", "0,0,100", "--move-b",
                       "0,0,100", "--json");
    check_hits(result, 1, 0, 0.5);
}
END_TEST

static const char *as_stl(const char *path, const char *name)
{
    ASSERT_EXIT(RUN_PALPA("convert", path, scratch_path(name)), 0);
    return scratch_path(name);
}

/* The tip lands on a corner of the floor, so one file welds the two. */
START_TEST(stl_frames_may_weld_differently)
{
    const char *faces = "v 1 2 4\nv 2 1 4\nf 1 2 3\nf 4 5 6\n";
    char text[256];
    snprintf(text, sizeof text, "v 0 0 0\nv 4 0 0\nv 0 4 0\nv 0 0 0\n%s", faces);
    const char *landed = as_stl(write_json("b.obj", text), "b.STL");
    const char *above = as_stl(write_spike("a.obj", 1), "a.stl");
    outcome result = RUN_PALPA("ccd", above, landed, "--json");
    check_hits(result, 2, 4, 1);
    result = RUN_PALPA("ccd", landed, above, "--json");
    check_hits(result, 0, 0, INFINITY);
    ASSERT_CONTAINS(result.err, "are vertices 5 to 5");
}
END_TEST

START_TEST(stl_frames_in_another_order_are_refused)
{
    const char *corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n";
    char text[256];
    snprintf(text, sizeof text, "%sf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n", corners);
    const char *a = as_stl(write_json("a.obj", text), "a.stl");
    snprintf(text, sizeof text, "%sf 2 3 4\nf 1 3 2\nf 1 2 4\nf 1 4 3\n", corners);
    const outcome result = RUN_PALPA("ccd", a, as_stl(write_json("b.obj", text), "b.stl"));
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "in the same order");
}
END_TEST

/* The quad turns concave at its second corner, so that its other diagonal splits it. */
START_TEST(frames_may_split_a_polygon_differently)
{
    const char *a = write_json("a.obj", "v 0 0 0\nv 4 0 0\nv 4 4 0\nv 0 4 0\nf 1 2 3 4\n");
    const char *b = write_json("b.obj", "v 0 0 0\nv 1 3 0\nv 4 4 0\nv 0 4 0\nf 1 2 3 4\n");
    ASSERT_EXIT(RUN_PALPA("ccd", a, b), 0);
}
END_TEST

START_TEST(frames_of_different_meshes_are_refused)
{
    static const struct {
        const char *faces, *message;
    } cases[] = {{"f 1 2 3\n", "a.obj has 2 triangles, but"},
                 {"v 9 9 9\nf 1 2 3\nf 4 5 6\n", "a.obj has 6 vertices, but"},
                 {"f 1 2 3\nf 4 5 1\n", "triangle 1 has vertices 3, 4, 5 in"},
                 {"f 4 5 6\nf 1 2 3\n", "triangle 0 has vertices 0, 1, 2 in"},
                 {"", "b.obj"}};
    char text[256];
    snprintf(text, sizeof text, "v 0 0 0\nv 4 0 0\nv 0 4 0\nv 1 1 1\nv 1 2 4\nv 2 1 4\n%s",
             cases[_i].faces);
    const outcome result = RUN_PALPA("ccd", write_spike("a.obj", 1), write_json("b.obj", text),
                                     "--out", scratch_path("never.tsv"), "--json");
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, cases[_i].message);
    ck_assert_str_eq(result.out, "");
    ck_assert(!scratch_has("never.tsv"));
}
END_TEST

START_TEST(refusals_name_their_file_and_write_nothing)
{
    const char *a = write_spike("a.obj", 1), *b = write_spike("far.obj", 1e12);
    outcome result = RUN_PALPA("ccd", a, b);
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "far.obj");
    result = RUN_PALPA("ccd", a, a, "--out", scratch_path("never.tsv"), "--png", a);
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "one of the inputs");
    ck_assert(!scratch_has("never.tsv"));
}
END_TEST

START_TEST(bad_usage_exits_with_2)
{
    static const struct {
        const char *words[8], *message;
    } cases[] = {{{"ccd", "a.obj"}, "FRAME1 is missing"},
                 {{"ccd", "a.obj", "b.obj", "--method", "grid"}, "must be bvh"},
                 {{"ccd", "a.obj", "b.obj", "--thickness", "-1"}, "0 or more"},
                 {{"ccd", "a.obj", "b.obj", "--thickness", "0,1"}, "0 or more"},
                 {{"ccd", "a.obj", "b.obj", "--resting", "r.tsv"}, "needs a --thickness"},
                 {{"ccd", "a.obj", "b.obj", "--resting", "r.tsv", "--first"}, "--first does not"},
                 {{"ccd", "a.obj", "b.obj", "--out", "x", "--png", "x"}, "one file"}};
    const outcome result = run_program(cases[_i].words);
    ASSERT_EXIT(result, 2);
    ASSERT_CONTAINS(result.err, cases[_i].message);
}
END_TEST

static size_t red_pixels(const char *path)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&image, path));
    image.format = PNG_FORMAT_RGB;
    uint8_t *pixels = malloc(PNG_IMAGE_SIZE(image));
    ck_assert(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    size_t red = 0;
    for (size_t i = 0; i < PNG_IMAGE_SIZE(image); i += 3)
        red += pixels[i] > pixels[i + 2] + 60;
    free(pixels);
    return red;
}

START_TEST(the_picture_marks_only_what_hits)
{
    const char *a = write_spike("a.obj", 1), *png = scratch_path("hits.png");
    ASSERT_EXIT(RUN_PALPA("ccd", a, write_spike("b.obj", -1), "--png", png), 0);
    ck_assert_uint_gt(red_pixels(png), 1000);
    ASSERT_EXIT(RUN_PALPA("ccd", a, write_spike("b.obj", 0.5), "--png", png), 0);
    ck_assert_uint_eq(red_pixels(png), 0);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "ccd");
    tcase_add_loop_test(group, a_hit_is_counted_and_its_printed_time_is_never_late, 0, 3);
    tcase_add_test(group, the_first_hit_comes_alone);
    tcase_add_test(group, resting_pairs_have_their_own_table);
    tcase_add_test(group, float64_frames_are_not_rounded);
    tcase_add_test(group, stl_frames_may_weld_differently);
    tcase_add_test(group, stl_frames_in_another_order_are_refused);
    tcase_add_test(group, frames_may_split_a_polygon_differently);
    tcase_add_loop_test(group, frames_of_different_meshes_are_refused, 0, 5);
    tcase_add_test(group, refusals_name_their_file_and_write_nothing);
    tcase_add_loop_test(group, bad_usage_exits_with_2, 0, 7);
    tcase_add_test(group, the_picture_marks_only_what_hits);
}
