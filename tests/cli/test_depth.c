/* The command `depth`. */
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "program.h"
#include "support/scenes.h"

static const char *write_cube(void)
{
    return write_json("cube.obj",
                      "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n"
                      "f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n");
}

/* Case P1, near the origin and away from it. */
START_TEST(the_translation_is_the_depth_and_a_small_clearance)
{
    static const char *const places[][2] = {{"0,0,0", "0.75,0.125,0.125"},
                                            {"40,0,0", "40.75,0.125,0.125"},
                                            {"1e6,0,0", "1000000.75,0.125,0.125"}};
    const outcome result =
        RUN_PALPA("depth", write_cube(), write_cube(), "--kind", "translational", "--move-a",
                  places[_i][0], "--move-b", places[_i][1], "--repeat", "2", "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq_tol(number_at(result.json, "depth"), 0.25, 1e-6);
    const double x = number_at(result.json, "translation.0");
    ck_assert(x > 0.25 && x < 0.25 + 2e-5);
    ck_assert_double_eq_tol(number_at(result.json, "translation.1"), 0, 1e-6);
    ck_assert_double_eq(number_at(result.json, "rotation.0"), 1);
    ck_assert_double_eq_tol(number_at(result.json, "regions.0.depth"), 0.25, 1e-6);
    ck_assert_double_eq_tol(number_at(result.json, "regions.0.point.0"),
                            x + strtod(places[_i][1], NULL), 2e-5);
    ck_assert(number_at(result.json, "ms") > 0 && number_at(result.json, "build_ms") > 0);
}
END_TEST

/* A cube stands on its edge, 0.01 deep in the top of a larger one. That edge is 0.27 aside of its
 * centre, about which its radius of gyration is the root of 1/6. */
START_TEST(rotation_times_x_plus_translation_frees_b)
{
    const double angle = 0.4, aside = (cos(angle) - sin(angle)) / 2;
    char turn[40];
    snprintf(turn, sizeof turn, "0,1,0,%.12g", -angle * 180 / M_PI);
    const outcome result =
        RUN_PALPA("depth", write_cube(), write_cube(), "--kind", "generalized", "--scale-a", "4",
                  "--move-a", "100,0,0", "--rotate-b", turn, "--move-b", "102,1.5,3.99", "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq_tol(number_at(result.json, "depth"), 0.01 / sqrt(1 + 6 * aside * aside),
                            5e-5);
    const palpa_pose motion = {
        {number_at(result.json, "translation.0"), number_at(result.json, "translation.1"),
         number_at(result.json, "translation.2")},
        {number_at(result.json, "rotation.0"), number_at(result.json, "rotation.1"),
         number_at(result.json, "rotation.2"), number_at(result.json, "rotation.3")}};
    double corner[3] = {102, 1.5, 3.99};
    const double by_matrix = motion.position[2] +
                             number_at(result.json, "rotation_matrix.2.0") * corner[0] +
                             number_at(result.json, "rotation_matrix.2.1") * corner[1] +
                             number_at(result.json, "rotation_matrix.2.2") * corner[2];
    palpa_place_point(motion, corner, corner);
    ck_assert(corner[2] > 4 && corner[2] < 4 + 7e-5);
    ck_assert_double_eq_tol(by_matrix, corner[2], 1e-12);
}
END_TEST

/* Case I2. */
START_TEST(pointwise_depth_of_a_cube_within_another)
{
    const outcome result =
        RUN_PALPA("depth", write_cube(), write_cube(), "--kind", "pointwise", "--scale-b", "0.25",
                  "--move-b", "0.375,0.375,0.375", "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq_tol(number_at(result.json, "depth"), 0.375, 1e-4);
    ck_assert(number_at(result.json, "lower") <= 0.375 && number_at(result.json, "upper") >= 0.375);
    ck_assert_uint_eq(json_array_size(json_object_get(result.json, "regions")), 1);
}
END_TEST

START_TEST(meshes_that_are_apart_have_no_depth)
{
    const char *kind = (const char *[]){"pointwise", "translational", "generalized"}[_i];
    const outcome result = RUN_PALPA("depth", write_cube(), write_cube(), "--kind", kind,
                                     "--move-b", "2,0,0", "--png", scratch_path("apart.png"));
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.out, "0 units: they do not overlap");
    ck_assert_ptr_null(strstr(result.out, "move B"));
}
END_TEST

/* More triangles cross, on the left, than are the nearest afterwards. */
START_TEST(the_picture_has_b_before_and_after)
{
    enum {
        SIDE = 800
    };
    const outcome result = RUN_PALPA("depth", write_cube(), write_cube(), "--move-b",
                                     "0.75,0.125,0.125", "--png", scratch_path("a.png"));
    ASSERT_EXIT(result, 0);
    static uint8_t pixels[SIDE][2][SIDE][3];
    png_image image = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&image, scratch_path("a.png")));
    ck_assert(image.width == 2 * SIDE && image.height == SIDE && image.format == PNG_FORMAT_RGB);
    ck_assert(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    int marked[2] = {0};
    for (int i = 0; i < 2 * SIDE * SIDE; i++) {
        const uint8_t *p = pixels[i / (2 * SIDE)][i % 2][i / 2 % SIDE];
        marked[i % 2] += p[0] > p[1] + 100 || p[2] > p[1] + 80;
    }
    ck_assert_msg(marked[1] > 100 && marked[0] > 2 * marked[1], "%d and %d", marked[0], marked[1]);
}
END_TEST

START_TEST(an_unknown_kind_is_bad_usage)
{
    const outcome result = RUN_PALPA("depth", write_cube(), write_cube(), "--kind", "rotational");
    ASSERT_EXIT(result, 2);
    ASSERT_CONTAINS(result.err, "pointwise, translational or generalized");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "depth");
    tcase_add_loop_test(group, the_translation_is_the_depth_and_a_small_clearance, 0, 3);
    tcase_add_test(group, rotation_times_x_plus_translation_frees_b);
    tcase_add_test(group, pointwise_depth_of_a_cube_within_another);
    tcase_add_loop_test(group, meshes_that_are_apart_have_no_depth, 0, 3);
    tcase_add_test(group, the_picture_has_b_before_and_after);
    tcase_add_test(group, an_unknown_kind_is_bad_usage);
}
