/* The command `closest`, on a cube, whose distances have a closed form. */
#include <math.h>

#include "palpa/array_file.h"
#include "program.h"
#include "support/scenes.h"

enum {
    SIDE = 13,
    POINTS = SIDE * SIDE * SIDE
};

static const char *write_cube(void)
{
    return write_json("cube.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\n"
                                  "v 0 1 1\nf 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\n"
                                  "f 3 4 8 7\nf 4 1 5 8\n");
}

static const char *write_points(palpa_shaped_array points)
{
    const char *path = scratch_path("points.npy");
    ck_assert_int_eq(palpa_write_array(path, &points, NULL), PALPA_OK);
    return path;
}

static palpa_shaped_array read_distances(const char *path)
{
    palpa_shaped_array distances;
    ck_assert_int_eq(palpa_read_array(path, &distances, NULL), PALPA_OK);
    ck_assert_int_eq(distances.type, PALPA_FLOAT32);
    return distances;
}

static double signed_distance_to_cube(const double *p)
{
    double squared = 0, deepest = -INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const double beyond = fabs(p[axis] - 0.5) - 0.5;
        squared += beyond > 0 ? beyond * beyond : 0;
        deepest = fmax(deepest, beyond);
    }
    return sqrt(squared) + fmin(deepest, 0);
}

START_TEST(a_grid_around_a_cube_gets_its_distances)
{
    static double points[POINTS][3];
    for (int i = 0; i < POINTS; i++) {
        const int steps[3] = {i / SIDE / SIDE, i / SIDE % SIDE, i % SIDE};
        for (int axis = 0; axis < 3; axis++)
            points[i][axis] = 0.25 * steps[axis] - 1;
    }
    const char *out = scratch_path("distances.npy");
    const outcome result = RUN_PALPA(
        "closest", write_cube(),
        write_points((palpa_shaped_array){points, PALPA_FLOAT64, 4, {SIDE, SIDE, SIDE, 3}}),
        "--json", "--out", out, _i ? "--signed" : NULL);
    ASSERT_EXIT(result, 0);
    palpa_shaped_array distances = read_distances(out);
    ck_assert(distances.dimensions == 3 && distances.shape[2] == SIDE);
    double sum = 0;
    for (int i = 0; i < POINTS; i++) {
        const double exact = signed_distance_to_cube(points[i]), wanted = _i ? exact : fabs(exact);
        ck_assert_double_eq_tol(((const float *)distances.data)[i], wanted, 1e-6);
        sum += wanted;
    }
    palpa_free_shaped_array(&distances);
    ck_assert_double_eq(number_at(result.json, "points"), POINTS);
    ck_assert_double_eq_tol(number_at(result.json, "mean_distance"), sum / POINTS, 1e-6);
    ck_assert_double_eq(number_at(result.json, "min_distance"), _i ? -0.5 : 0);
    ck_assert_double_eq_tol(number_at(result.json, "max_distance"), sqrt(3), 1e-6);
    ck_assert_double_gt(number_at(result.json, "ms"), 0);
}
END_TEST

START_TEST(one_point_of_integers_meets_a_placed_mesh)
{
    int64_t point[] = {1, 5, 7};
    const char *out = scratch_path("distances.npy");
    const outcome result = RUN_PALPA(
        "closest", write_cube(), write_points((palpa_shaped_array){point, PALPA_INT64, 1, {3}}),
        "--scale-a", "2", "--move-a", "0,0,1", "--repeat", "2", "--out", out);
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.out, "mean       5\n");
    palpa_shaped_array distances = read_distances(out);
    ck_assert(distances.dimensions == 1 && distances.shape[0] == 1);
    ck_assert_float_eq(*(const float *)distances.data, 5);
    palpa_free_shaped_array(&distances);
}
END_TEST

START_TEST(no_points_have_no_mean)
{
    const outcome result =
        RUN_PALPA("closest", write_cube(),
                  write_points((palpa_shaped_array){NULL, PALPA_FLOAT32, 2, {0, 3}}), "--json");
    ASSERT_EXIT(result, 0);
    ck_assert(json_is_null(json_object_get(result.json, "mean_distance")));
}
END_TEST

static void check_failure(outcome result, const char *message)
{
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, message);
    ck_assert_str_eq(result.out, "");
}

START_TEST(bad_input_is_named)
{
    float numbers[] = {0, 0, 0, 1, NAN, 1};
    const char *cube = write_cube();
    const char *points = write_points((palpa_shaped_array){numbers, PALPA_FLOAT32, 2, {2, 3}});
    check_failure(RUN_PALPA("closest", cube, points), "points.npy: points: item 1 is NaN");
    check_failure(RUN_PALPA("closest", cube, points, "--out", points), "one of the inputs");
    check_failure(RUN_PALPA("closest", cube, cube), "cube.obj: this is not an NPY file");
    points = write_points((palpa_shaped_array){numbers, PALPA_FLOAT32, 2, {3, 2}});
    check_failure(RUN_PALPA("closest", cube, points), "must be (N, 3)");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "closest");
    tcase_add_loop_test(group, a_grid_around_a_cube_gets_its_distances, 0, 2);
    tcase_add_test(group, one_point_of_integers_meets_a_placed_mesh);
    tcase_add_test(group, no_points_have_no_mean);
    tcase_add_test(group, bad_input_is_named);
}
