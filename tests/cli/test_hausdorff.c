/* The command `hausdorff`. */
#include <math.h>
#include <png.h>
#include <string.h>

#include "program.h"
#include "support/scenes.h"

enum {
    WIDTH = 1600,
    HEIGHT = 900
};

static const char *write_square(void)
{
    return write_json("square.obj", "v 0 0 0\nv 8 0 0\nv 8 6 0\nv 0 6 0\nf 1 2 3 4\n");
}

/* A sliver along each short side of that, whose middle line is 4 from them. */
static const char *write_posts(void)
{
    return write_json("posts.obj", "v 0 0 0\nv 0 6 0\nv -1 3 0\nv 8 0 0\nv 8 6 0\nv 8.5 3 0\n"
                                   "f 1 2 3\nf 4 5 6\n");
}

START_TEST(both_sides_and_the_farthest_point_are_reported)
{
    const outcome result =
        RUN_PALPA("hausdorff", write_square(), write_posts(), "--tolerance", "0.001", "--move-a",
                  "1e6,0,0", "--move-b", "1e6,0,0", "--repeat", "2", "--json");
    ASSERT_EXIT(result, 0);
    static const struct {
        const char *key;
        double value;
    } expected[] = {{"a_to_b", 4}, {"b_to_a", 1}, {"distance", 4}, {"point_a.0", 1e6 + 4}};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        ck_assert_double_eq_tol(number_at(result.json, expected[i].key), expected[i].value, 0.001);
    ck_assert_double_eq(number_at(result.json, "bound"), 0.001);
    ck_assert(number_at(result.json, "lower") <= 4 && number_at(result.json, "upper") >= 4);
    ck_assert_str_eq(json_string_value(json_object_get(result.json, "from")), "a");
    ck_assert(number_at(result.json, "ms") > 0 && number_at(result.json, "build_ms") > 0);
}
END_TEST

START_TEST(one_side_alone_and_a_raised_tolerance)
{
    const outcome result = RUN_PALPA("hausdorff", write_posts(), write_square(), "--one-sided",
                                     "--tolerance", "1e-12", "--json");
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.err, "the tolerance was raised");
    const double bound = number_at(result.json, "bound");
    ck_assert(bound > 1e-6 && bound < 1e-4);
    ck_assert_double_eq_tol(number_at(result.json, "distance"), 1, bound);
    ck_assert(json_is_null(json_object_get(result.json, "b_to_a")));
}
END_TEST

/* The square is red along its middle, though all of its vertices are at 0. The slivers are near it
 * everywhere. The legend has every colour. */
START_TEST(the_picture_shows_deviation_within_triangles)
{
    const outcome result =
        RUN_PALPA("hausdorff", write_square(), write_posts(), "--png", scratch_path("a.png"));
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.out, "B to A     1\n");
    static uint8_t pixels[HEIGHT][WIDTH][3];
    png_image image = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&image, scratch_path("a.png")));
    ck_assert(image.width == WIDTH && image.height == HEIGHT && image.format == PNG_FORMAT_RGB);
    ck_assert(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    int red[3] = {0}, blue[3] = {0};
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const uint8_t *pixel = pixels[i / WIDTH][i % WIDTH];
        const int part = i / WIDTH > HEIGHT * 7 / 8 ? 2 : i % WIDTH / (WIDTH / 2);
        red[part] += pixel[0] > pixel[1] + 80 && pixel[0] > pixel[2] + 80;
        blue[part] += pixel[2] > pixel[0] + 80;
    }
    ck_assert_msg(red[0] > 5000 && red[1] == 0 && red[2] > 500, "%d %d %d", red[0], red[1], red[2]);
    ck_assert(blue[0] > 5000 && blue[1] > 1000 && blue[2] > 500);
}
END_TEST

START_TEST(bad_input_is_named)
{
    const char *square = write_square(), *points = write_json("points.obj", "v 0 0 0\n");
    const struct {
        const char *words[6], *message;
        int code;
    } cases[] = {{{"hausdorff", square}, "B is missing", 2},
                 {{"hausdorff", square, square, "--tolerance", "0"}, "--tolerance", 2},
                 {{"hausdorff", square, square, "--tolerance", "nan"}, "--tolerance", 2},
                 {{"hausdorff", square, square, "--png", "a.jpg"}, "a.jpg", 2},
                 {{"hausdorff", square, points}, "points.obj", 1}};
    const outcome result = run_program(cases[_i].words);
    ASSERT_EXIT(result, cases[_i].code);
    ASSERT_CONTAINS(result.err, cases[_i].message);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "hausdorff");
    tcase_add_test(group, both_sides_and_the_farthest_point_are_reported);
    tcase_add_test(group, one_side_alone_and_a_raised_tolerance);
    tcase_add_test(group, the_picture_shows_deviation_within_triangles);
    tcase_add_loop_test(group, bad_input_is_named, 0, 5);
}
