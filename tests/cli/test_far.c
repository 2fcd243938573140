/* Meshes at map coordinates, where float32's steps are 0.5 along x and 32 along y. */
#include <stdio.h>
#include <stdlib.h>

#include "palpa/array_file.h"
#include "program.h"
#include "support/scenes.h"

#define FAR "5000000.1,-300000000.2,0"
#define FACES "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"

static const double far[3] = {5000000.1, -300000000.2, 0};

/* The last vertex is in no triangle. Once placed FAR, it lies at the origin. */
static const char *write_corner(void)
{
    return write_json("corner.obj",
                      "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv -5000000 300000000 0\n" FACES);
}

static const char *write_points(palpa_shaped_array points)
{
    const char *path = scratch_path("points.npy");
    ck_assert_int_eq(palpa_write_array(path, &points, NULL), PALPA_OK);
    return path;
}

static double answer(outcome result, const char *key)
{
    ASSERT_EXIT(result, 0);
    return number_at(result.json, key);
}

/* A floor, and an upright spike whose tip is at (0.25, 0.25, tip), and which is 0.125 wide at 1
 * above that. */
static const char *write_spike(const char *name, double tip)
{
    char text[256];
    snprintf(text, sizeof text,
             "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0.25 0.25 %g\nv 0.25 0.25 %g\nv 0.375 0.25 %g\n"
             "f 1 2 3\nf 4 5 6\n",
             tip, tip + 1, tip + 1);
    return write_json(name, text);
}

START_TEST(collide_finds_the_pair_and_writes_where_it_is)
{
    const char *path = write_spike("a.obj", 0.001);
    ck_assert_double_eq(answer(RUN_PALPA("collide", path, "--move-a", FAR, "--json"), "pairs"), 0);
    const outcome result = RUN_PALPA("collide", write_spike("a.obj", -0.5), "--move-a", FAR,
                                     "--segments", scratch_path("segments.tsv"), "--json");
    ck_assert_double_eq(answer(result, "pairs"), 1);
    const double ends[] = {0.25, 0.25, 0, 0.3125, 0.25, 0};
    const char *row = strstr(text_of("segments.tsv"), "\n0\t1\t");
    ck_assert_ptr_nonnull(row);
    row += strlen("\n0\t1\t");
    for (int i = 0; i < 6; i++) {
        char *end;
        ck_assert_double_eq_tol(strtod(row, &end), far[i % 3] + ends[i], 1e-6);
        row = end;
    }
}
END_TEST

START_TEST(ccd_finds_the_one_hit)
{
    const outcome result = RUN_PALPA("ccd", write_spike("a.obj", 0.25), write_spike("b.obj", -0.5),
                                     "--move-a", FAR, "--move-b", FAR, "--json");
    ck_assert_double_eq(answer(result, "vertex_face"), 1);
    ck_assert_double_eq(answer(result, "edge_edge"), 0);
    ck_assert_double_eq_tol(answer(result, "first_time"), 1.0 / 3, 1e-4);
}
END_TEST

START_TEST(ccd_takes_frames_beyond_the_librarys_limit)
{
    const outcome result = RUN_PALPA("ccd", write_spike("a.obj", 0.5), write_spike("b.obj", -0.5),
                                     "--move-a", "0,0,1e10", "--move-b", "0,0,1e10", "--json");
    ck_assert_double_eq_tol(answer(result, "first_time"), 0.5, 1e-4);
}
END_TEST

START_TEST(distance_sees_a_small_gap_and_prints_its_ends)
{
    const char *path = write_corner(), *beside = "5000001.101,-300000000.2,0";
    outcome result =
        RUN_PALPA("distance", path, path, "--move-a", FAR, "--move-b", beside, "--json");
    ck_assert_double_eq_tol(answer(result, "distance"), 0.001, 1e-6);
    ck_assert_double_eq_tol(answer(result, "point_a.0"), far[0] + 1, 1e-6);
    ck_assert_double_eq_tol(answer(result, "point_b.0"), far[0] + 1.001, 1e-6);
    ck_assert_double_eq_tol(answer(result, "point_b.1"), far[1], 1e-6);
    result = RUN_PALPA("distance", path, path, "--move-a", FAR, "--move-b", beside);
    ASSERT_CONTAINS(result.out, "point B    5000001.101, -300000000.2, 0,");
}
END_TEST

/* 0.001 within the face at x = 0, and 0.003 beyond the one at y = 0. */
static const char *write_far_points(void)
{
    double points[] = {far[0] + 0.001, far[1] + 0.25, 0.25, far[0] + 0.25, far[1] - 0.003, 0.25};
    return write_points((palpa_shaped_array){points, PALPA_FLOAT64, 2, {2, 3}});
}

START_TEST(closest_moves_its_points_too)
{
    const outcome result = RUN_PALPA("closest", write_corner(), write_far_points(), "--move-a", FAR,
                                     "--signed", "--json");
    ck_assert_double_eq_tol(answer(result, "min_distance"), -0.001, 1e-6);
    ck_assert_double_eq_tol(answer(result, "max_distance"), 0.003, 1e-6);
}
END_TEST

/* The second rest shape ends up at the origin, far from A. */
START_TEST(inside_moves_its_points_and_rest_shape_too)
{
    const char *rest =
        _i ? write_json("rest.obj", "v -5e6 3e8 0\nv -4999999 3e8 0\nv -5e6 300000001 0\n"
                                    "v -5e6 3e8 1\nv 0 0 0\n" FACES)
           : write_corner();
    const outcome result = RUN_PALPA("inside", write_corner(), write_far_points(), "--rest", rest,
                                     "--move-a", FAR, "--out", scratch_path("inside.tsv"));
    ASSERT_EXIT(result, 0);
    ck_assert_str_eq(text_of("inside.tsv"), "vertex\tinside\n0\t1\n1\t0\n");
}
END_TEST

START_TEST(float32_points_on_a_far_surface_stay_on_it)
{
    float points[] = {4097.5f, 0, 0, 4096.25f, 0.25f, 0};
    const outcome result = RUN_PALPA(
        "closest", write_json("a.obj", "v 4096 0 0\nv 4097.5 0 0\nv 4096 0.7 0\nf 1 2 3\n"),
        write_points((palpa_shaped_array){points, PALPA_FLOAT32, 2, {2, 3}}), "--json");
    ck_assert_double_eq_tol(answer(result, "max_distance"), 0, 1e-7);
    ck_assert_double_eq(answer(result, "min_distance"), 0);
}
END_TEST

START_TEST(info_prints_enough_digits_to_show_the_box)
{
    const outcome result = RUN_PALPA("info", write_spike("a.obj", 0), "--move-a", FAR);
    ASSERT_CONTAINS(result.out, "  min        5000000.1, -300000000.2, 0\n");
    ASSERT_CONTAINS(result.out, "  max        5000001.1, -299999999.2, 1\n");
}
END_TEST

/* The gap is below float32's step at 50 and at 500, but only at 500 is the box 64 diagonals away.
 */
START_TEST(nearer_meshes_are_rounded_where_they_are)
{
    const char *path = write_corner();
    const outcome result = RUN_PALPA("collide", path, path, "--move-a", _i ? "500,0,0" : "50,0,0",
                                     "--move-b", _i ? "501.000001,0,0" : "51.000001,0,0", "--json");
    ck_assert_int_eq(answer(result, "pairs") > 0, !_i);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "far");
    tcase_add_test(group, collide_finds_the_pair_and_writes_where_it_is);
    tcase_add_test(group, ccd_finds_the_one_hit);
    tcase_add_test(group, ccd_takes_frames_beyond_the_librarys_limit);
    tcase_add_test(group, distance_sees_a_small_gap_and_prints_its_ends);
    tcase_add_test(group, closest_moves_its_points_too);
    tcase_add_loop_test(group, inside_moves_its_points_and_rest_shape_too, 0, 2);
    tcase_add_test(group, float32_points_on_a_far_surface_stay_on_it);
    tcase_add_test(group, info_prints_enough_digits_to_show_the_box);
    tcase_add_loop_test(group, nearer_meshes_are_rounded_where_they_are, 0, 2);
}
