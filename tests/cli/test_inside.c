/* The command `inside`. */
#include <stdio.h>

#include "palpa/array_file.h"
#include "program.h"
#include "support/scenes.h"

#define FACES "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"

/* Holds the points whose coordinates are positive, and add up to less than 4. */
static const char *write_solid(void)
{
    return write_json("solid.obj", "v 0 0 0\nv 4 0 0\nv 0 4 0\nv 0 0 4\n" FACES);
}

static const char *write_points(void)
{
    return write_json("points.obj", "v 1 1 1\nv 2 2 2\nv -1 1 1\nv 0.25 0.25 3\nf 1 2 3\n");
}

static double inside_of(outcome result)
{
    ASSERT_EXIT(result, 0);
    return number_at(result.json, "inside");
}

START_TEST(counts_and_lists_the_vertices_inside)
{
    const char *table = scratch_path("inside.tsv");
    const outcome result = RUN_PALPA("inside", write_solid(), write_points(), "--method", "bvh",
                                     "--out", table, "--json");
    ck_assert_double_eq(inside_of(result), 2);
    ck_assert_double_eq(number_at(result.json, "vertices"), 4);
    ck_assert_double_gt(number_at(result.json, "ms"), 0);
    char text[64] = {0};
    FILE *file = fopen(table, "r");
    ck_assert(file && fread(text, 1, sizeof text - 1, file) && fclose(file) == 0);
    ck_assert_str_eq(text, "vertex\tinside\n0\t1\n1\t0\n2\t0\n3\t1\n");
    ASSERT_CONTAINS(RUN_PALPA("inside", write_solid(), write_points()).out, "2 of the 4 vertices");
}
END_TEST

#define POINTS "1 1 1\n2 2 2\n0.25 0.25 3\n"

START_TEST(b_may_be_a_mesh_file_without_faces)
{
    static const char *const files[][2] = {
        {"cloud.obj", "v 1 1 1\nv 2 2 2\nv 0.25 0.25 3\n"},
        {"cloud.off", "OFF\n3 0 0\n" POINTS},
        {"cloud.ply", "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\n"
                      "property float y\nproperty float z\nend_header\n" POINTS},
        {"cloud.vtk", "# vtk DataFile Version 3.0\ncloud\nASCII\nDATASET POLYDATA\n"
                      "POINTS 3 float\n" POINTS}};
    const char *solid = write_solid(), *cloud = write_json(files[_i][0], files[_i][1]);
    ck_assert_double_eq(inside_of(RUN_PALPA("inside", solid, cloud, "--json")), 2);
    const outcome swapped = RUN_PALPA("inside", cloud, solid);
    ASSERT_EXIT(swapped, 1);
    ASSERT_CONTAINS(swapped.err, "no faces");
}
END_TEST

START_TEST(b_may_be_an_array_and_is_placed)
{
    float floats[] = {0, 1, 1, 1, 2, 2, 0, 1, 0.5f};
    double doubles[] = {0, 1, 1, 1, 2, 2, 0, 1, 0.5};
    const palpa_shaped_array arrays[] = {{floats, PALPA_FLOAT32, 2, {3, 3}},
                                         {doubles, PALPA_FLOAT64, 2, {3, 3}},
                                         {NULL, PALPA_FLOAT64, 2, {0, 3}}};
    const char *path = scratch_path("cloud.NPY");
    ck_assert_int_eq(palpa_write_array(path, &arrays[_i], NULL), PALPA_OK);
    ck_assert_double_eq(inside_of(RUN_PALPA("inside", write_solid(), path, "--move-b", "1,0,0",
                                            "--out", scratch_path("inside.tsv"), "--json")),
                        _i < 2 ? 2 : 0);
    ck_assert_str_eq(text_of("inside.tsv"),
                     _i < 2 ? "vertex\tinside\n0\t1\n1\t0\n2\t1\n" : "vertex\tinside\n");
}
END_TEST

START_TEST(both_meshes_are_placed)
{
    const char *solid = write_solid(), *points = write_points();
    ck_assert_double_eq(inside_of(RUN_PALPA("inside", solid, points, "--scale-a", "2", "--json")),
                        3);
    ck_assert_double_eq(
        inside_of(RUN_PALPA("inside", solid, points, "--move-b", "1.5,0,0", "--json")), 1);
}
END_TEST

/* The rest shape holds none of the points, and is inside out. */
START_TEST(the_answer_is_for_the_deformed_shape)
{
    const char *rest = write_json("rest.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 -1\n" FACES);
    ck_assert_double_eq(inside_of(RUN_PALPA("inside", write_solid(), write_points(), "--rest", rest,
                                            "--repeat", "2", "--json")),
                        2);
}
END_TEST

START_TEST(the_spherical_hash_says_whether_it_fell_back_and_why)
{
    static const char *const shapes[][2] = {
        {"v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 1\n" FACES, NULL},
        {"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 -1\n" FACES, "flipped axes"},
        {"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\n" FACES, "crushed axes"}};
    const char *rest = write_json("rest.obj", shapes[_i][0]), *cause = shapes[_i][1];
    const char *solid = _i == 2 ? rest : write_solid(), *points = write_points();
    const outcome result = RUN_PALPA("inside", solid, points, "--rest", rest, "--method",
                                     "spherical", "--bins", "3", "--repeat", "6", "--json");
    ck_assert_double_eq(inside_of(result), _i == 2 ? 0 : 2);
    ck_assert_double_eq(number_at(result.json, "bins"), 3);
    ck_assert_int_eq(json_is_true(json_object_get(result.json, "fell_back")), cause != NULL);
    ck_assert_pstr_eq(json_string_value(json_object_get(result.json, "cause")), cause);
    const char *text =
        RUN_PALPA("inside", solid, points, "--rest", rest, "--method", "spherical").out;
    ASSERT_CONTAINS(text, cause ? cause : "held");
}
END_TEST

START_TEST(only_a_tool_gets_the_hash_by_default)
{
    const char *solid = write_solid();
    const outcome result = RUN_PALPA("inside", solid, _i ? solid : write_points(), "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_str_eq(json_string_value(json_object_get(result.json, "method")),
                     _i ? "bvh" : "spherical");
}
END_TEST

START_TEST(mistakes_are_named)
{
    const char *solid = write_solid(), *points = write_points();
    outcome result = RUN_PALPA("inside", solid, points, "--method", "rays");
    ASSERT_EXIT(result, 2);
    ASSERT_CONTAINS(result.err, "must be bvh");
    result = RUN_PALPA("inside", solid, points, "--bins", "0");
    ASSERT_EXIT(result, 2);
    ASSERT_CONTAINS(result.err, "from 1 to 256");
    result = RUN_PALPA("inside", solid, points, "--bins", "2", "--method", "bvh");
    ASSERT_EXIT(result, 2);
    result = RUN_PALPA("inside", solid, points, "--rest", points);
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "has 4 vertices and 1 triangles");
    const char *other = write_json(
        "other.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 4 3\nf 1 2 4\nf 2 3 4\n");
    result = RUN_PALPA("inside", solid, points, "--rest", other);
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "triangle 1 has other vertices");
    result = RUN_PALPA("inside", solid, points, "--out", points);
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "one of the inputs");
    result = RUN_PALPA("inside", solid, points, "--move-b", "1e10,0,0");
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "points.obj: points: item 0");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "inside");
    tcase_add_test(group, counts_and_lists_the_vertices_inside);
    tcase_add_loop_test(group, b_may_be_a_mesh_file_without_faces, 0, 4);
    tcase_add_loop_test(group, b_may_be_an_array_and_is_placed, 0, 3);
    tcase_add_test(group, both_meshes_are_placed);
    tcase_add_test(group, the_answer_is_for_the_deformed_shape);
    tcase_add_loop_test(group, the_spherical_hash_says_whether_it_fell_back_and_why, 0, 3);
    tcase_add_loop_test(group, only_a_tool_gets_the_hash_by_default, 0, 2);
    tcase_add_test(group, mistakes_are_named);
}
