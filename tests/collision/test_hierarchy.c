/* Refits, rebuilds, memory, callers' arrays, and bad input. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "palpa/opencl.h"
#include "soups.h"

static const palpa_array none = {0};

static size_t refit(palpa_hierarchy *tree, const soup *mesh)
{
    ASSERT_OK(test_context(),
              palpa_refit_hierarchy(tree, palpa_floats(mesh->vertices, mesh->vertex_count)));
    return palpa_describe_hierarchy(tree)->builds;
}

START_TEST(moving_turning_and_scaling_spoil_nothing)
{
    soup mesh = make_soup(WAVY_SHEET, 5000, 0);
    palpa_hierarchy *tree = make_tree(&mesh);
    palpa_pose pose = palpa_pose_turned((double[]){1, 1, 0}, 0.4);
    pose.position[1] = 3;
    for (int step = 0; step < 5; step++) {
        double lowest = INFINITY;
        for (float *v = mesh.vertices; v < mesh.vertices + 3 * mesh.vertex_count; v += 3) {
            double p[3] = {2 * v[0], 2 * v[1], 2 * v[2]};
            palpa_place_point(pose, p, p);
            v[0] = (float)p[0], v[1] = (float)p[1], v[2] = (float)p[2];
        }
        for (size_t i = 0; i < 3 * mesh.triangle_count; i++)
            lowest = fmin(lowest, mesh.vertices[3 * mesh.triangles[i] + 1]);
        ck_assert_uint_eq(refit(tree, &mesh), 1);
        ck_assert_double_eq(palpa_describe_hierarchy(tree)->min[1], lowest);
        check_closest(tree, &mesh, 40);
    }
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

/* Neither a huge triangle nor an outlier hides that the others have been shuffled. */
START_TEST(a_spoiled_tree_is_rebuilt_once)
{
    static const soup_kind kinds[] = {SCATTERED, ONE_HUGE, FAR_OUTLIER};
    soup mesh = make_soup(kinds[_i], 5000, 1), shuffled = make_soup(kinds[_i], 5000, 2);
    palpa_hierarchy *tree = make_tree(&mesh);
    ck_assert_uint_eq(refit(tree, &mesh), 1);
    ck_assert_uint_eq(refit(tree, &shuffled), 2);
    ck_assert_uint_eq(refit(tree, &shuffled), 2);
    check_closest(tree, &shuffled, 40);
    ASSERT_OK(test_context(),
              palpa_rebuild_hierarchy(tree, palpa_floats(mesh.vertices, mesh.vertex_count)));
    ck_assert_uint_eq(refit(tree, &mesh), 3);
    check_closest(tree, &mesh, 40);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
    free_soup(&shuffled);
}
END_TEST

START_TEST(a_tree_built_on_one_point_is_rebuilt_for_the_real_shape)
{
    soup mesh = make_soup(SCATTERED, 1000, 1), blank = make_soup(SCATTERED, 1000, 1);
    memset(blank.vertices, 0, 3 * blank.vertex_count * sizeof(float));
    palpa_hierarchy *tree = make_tree(&blank);
    ck_assert_uint_eq(refit(tree, &blank), 1);
    ck_assert_uint_eq(refit(tree, &mesh), 2);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
    free_soup(&blank);
}
END_TEST

/* Small triangles in a random order would make leaves hundreds of times their size. */
START_TEST(outliers_leave_the_rest_of_the_tree_tight)
{
    soup mesh = make_soup(SCATTERED, 20000, 1);
    palpa_hierarchy *plain = make_tree(&mesh);
    for (int i = 0; i < 3; i++)
        mesh.vertices[9 * i + i] = (float)pow(1000, i + 1);
    palpa_hierarchy *stretched = make_tree(&mesh);
    ck_assert_double_lt(stretched->built_looseness, 1.3 * plain->built_looseness);
    ck_assert_double_lt(plain->built_looseness / (20000.0 / PAL_WIDTH), 6);
    palpa_destroy_hierarchy(plain);
    palpa_destroy_hierarchy(stretched);
    free_soup(&mesh);
}
END_TEST

/* 32,769 is just past a full level, where most nodes go unused. */
START_TEST(a_tree_takes_under_64_bytes_a_triangle)
{
    const size_t before = palpa_context_memory(test_context()), count = _i ? 32769 : 250000;
    soup mesh = make_soup(WAVY_SHEET, count, 0);
    palpa_hierarchy *tree = make_tree(&mesh);
    ASSERT_OK(test_context(),
              palpa_rebuild_hierarchy(tree, palpa_floats(mesh.vertices, mesh.vertex_count)));
    check_closest(tree, &mesh, 3);
    ck_assert_uint_lt(palpa_context_memory(test_context()) - before, 64 * count);
    palpa_destroy_hierarchy(tree);
    ck_assert_uint_eq(palpa_context_memory(test_context()), before);
    free_soup(&mesh);
}
END_TEST

/* Three words an item, after 2 words of offset and 5 words apart. The words between are NaN. */
static palpa_array on_device(pal_buffer *buffer, const void *items, size_t count, palpa_type type)
{
    uint32_t *words = malloc(20 * count + 8);
    memset(words, 0xff, 20 * count + 8);
    for (size_t i = 0; i < count; i++)
        memcpy(words + 2 + 5 * i, (const char *)items + 12 * i, 12);
    ASSERT_OK(test_context(), pal_upload(test_context(), buffer, 20 * count + 8, words));
    free(words);
    return palpa_device_array(buffer->memory, type, 8, count, 20);
}

START_TEST(device_arrays_give_what_host_arrays_give)
{
    enum {
        COUNT = 11
    };
    palpa_context *context = test_context();
    soup mesh = make_soup(SCATTERED, 20, 1);
    float *points = points_near(&mesh, COUNT, 2), expected[COUNT][3] = {{0}}, words[2 + 5 * COUNT];
    palpa_hierarchy *usual = make_tree(&mesh), *tree = NULL;
    ASSERT_OK(context, palpa_find_closest(usual, palpa_floats(points, COUNT), none, none,
                                          palpa_floats(expected[0], COUNT)));
    pal_buffer buffers[4] = {{0}};
    ASSERT_OK(context, palpa_create_hierarchy(
                           context, on_device(&buffers[0], mesh.vertices, 60, PALPA_FLOAT32),
                           on_device(&buffers[1], mesh.triangles, 20, PALPA_INT32), &tree));
    ASSERT_OK(context,
              palpa_find_closest(tree, on_device(&buffers[2], points, COUNT, PALPA_FLOAT32), none,
                                 none, on_device(&buffers[3], points, COUNT, PALPA_FLOAT32)));
    ASSERT_OK(context, pal_read(context, buffers[3], 0, sizeof words, words));
    for (int i = 0; i < 2 + 5 * COUNT; i++)
        ck_assert(i % 5 < 2 ? isnan(words[i]) : words[i] == expected[i / 5][i % 5 - 2]);

    mesh.vertices[3 * 41 + 2] = mesh.vertices[3 * 50] = NAN;
    ck_assert(
        palpa_refit_hierarchy(tree, on_device(&buffers[0], mesh.vertices, 60, PALPA_FLOAT32)));
    ASSERT_CONTAINS(palpa_context_message(context), "item 41 is NaN");
    for (int i = 0; i < 4; i++)
        pal_release(context, &buffers[i]);
    palpa_destroy_hierarchy(usual);
    palpa_destroy_hierarchy(tree);
    free(points);
    free_soup(&mesh);
}
END_TEST

/* More than one batch, with a stride and a type that have to be converted. */
START_TEST(every_answer_of_a_long_batch_lands_in_its_place)
{
    const size_t count = (1 << 20) + 300;
    soup cube = make_cube(1);
    palpa_hierarchy *tree = make_tree(&cube);
    double *rows = calloc(4 * count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[4 * i] = -(double)(i % 1021);
    ASSERT_OK(test_context(),
              palpa_find_closest(tree, palpa_host_array(rows, PALPA_FLOAT64, count, 32),
                                 palpa_host_array(rows + 3, PALPA_FLOAT64, count, 32), none, none));
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += rows[4 * i + 3] != (double)(i % 1021);
    ck_assert_uint_eq(wrong, 0);
    free(rows);
    palpa_destroy_hierarchy(tree);
    free_soup(&cube);
}
END_TEST

static void refused(palpa_status status, const char *cause)
{
    ck_assert_int_eq(status, PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), cause);
}

START_TEST(bad_meshes_are_refused)
{
    palpa_context *context = test_context();
    const size_t before = palpa_context_memory(context);
    const palpa_array good = palpa_floats((float[9]){0}, 3),
                      one = palpa_indices((uint32_t[]){0, 1, 2}, 1);
    palpa_hierarchy *tree = NULL;
    refused(palpa_create_hierarchy(context, palpa_floats((float[9]){[4] = NAN}, 3), one, &tree),
            "item 1");
    refused(palpa_create_hierarchy(context, palpa_floats((float[9]){[8] = -2e9F}, 3), one, &tree),
            "1e+09");
    refused(palpa_create_hierarchy(context, palpa_doubles((double[9]){1e300}, 3), one, &tree),
            "item 0");
    refused(palpa_create_hierarchy(context, good, palpa_indices((uint32_t[]){0, 3, 2}, 1), &tree),
            "index 3");
    refused(palpa_create_hierarchy(context, good, palpa_indices((uint32_t[]){0, UINT32_MAX, 2}, 1),
                                   &tree),
            "index 4294967295");
    refused(palpa_create_hierarchy(context, none, one, &tree), "0 vertices");
    refused(palpa_create_hierarchy(context, one, one, &tree), "type");
    refused(palpa_create_hierarchy(context, good, palpa_indices(one.data, PALPA_MAX_TRIANGLES + 1),
                                   &tree),
            "limit");
    refused(palpa_create_hierarchy(context, good, one, NULL), "NULL");
    ck_assert_ptr_null(tree);
    ck_assert_uint_eq(palpa_context_memory(context), before);
}
END_TEST

START_TEST(a_refused_call_changes_nothing)
{
    soup mesh = make_soup(SCATTERED, 30, 1), bad = make_soup(SCATTERED, 30, 2);
    bad.vertices[269] = INFINITY;
    palpa_hierarchy *tree = make_tree(&mesh);
    const palpa_array vertices = palpa_floats(bad.vertices, 90),
                      two = palpa_floats(bad.vertices, 2);
    float distances[90] = {7};
    palpa_pairs found = {0};
    ASSERT_OK(test_context(), palpa_find_self_pairs(tree, 10, &found));
    refused(palpa_refit_hierarchy(tree, vertices), "item 89");
    refused(palpa_rebuild_hierarchy(tree, vertices), "item 89");
    refused(palpa_refit_hierarchy(tree, two), "has 90");
    refused(palpa_find_closest(tree, vertices, palpa_floats(distances, 90), none, none), "item 89");
    refused(palpa_find_closest(tree, two, palpa_floats(distances, 90), none, none), "2 points");
    refused(palpa_find_closest(tree, two, none, palpa_floats(distances, 2), none), "integer");
    refused(palpa_cast_rays(tree, two, none, palpa_floats(distances, 2), none, none), "directions");
    refused(palpa_find_self_pairs(tree, NAN, &found), "distance");
    refused(palpa_find_self_pairs(tree, -1, &found), "distance");
    refused(palpa_find_pairs(tree, NULL, NULL, 1, &found), "the hierarchy is NULL");
    refused(palpa_find_pairs(tree, tree, &(palpa_pose){.rotation = {0}}, 1, &found), "pose");
    refused(palpa_find_pairs(tree, tree, &(palpa_pose){{1e10}, {1}}, 1, &found), "beyond");
    ck_assert(distances[0] == 7 && found.count == 30 * 29 / 2);
    check_closest(tree, &mesh, 40);
    palpa_free_pairs(&found);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
    free_soup(&bad);
}
END_TEST

START_TEST(a_mesh_without_triangles_has_no_pairs)
{
    soup empty = make_soup(SCATTERED, 0, 0), cube = make_cube(1);
    check_pairs(&empty, NULL, NULL, 1);
    check_pairs(&empty, &cube, NULL, 1);
    check_pairs(&cube, &empty, NULL, INFINITY);
    palpa_hierarchy *tree = make_tree(&empty);
    ck_assert_uint_eq(refit(tree, &empty), 1);
    palpa_destroy_hierarchy(tree);
    free_soup(&empty);
    free_soup(&cube);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small"), *group = add_group(suite, "changes");
    tcase_add_test(small, device_arrays_give_what_host_arrays_give);
    tcase_add_test(small, a_mesh_without_triangles_has_no_pairs);
    tcase_add_test(group, moving_turning_and_scaling_spoil_nothing);
    tcase_add_loop_test(group, a_spoiled_tree_is_rebuilt_once, 0, 3);
    tcase_add_test(group, a_tree_built_on_one_point_is_rebuilt_for_the_real_shape);
    tcase_add_test(group, outliers_leave_the_rest_of_the_tree_tight);
    tcase_add_loop_test(group, a_tree_takes_under_64_bytes_a_triangle, 0, 2);
    tcase_add_test(group, every_answer_of_a_long_batch_lands_in_its_place);
    tcase_add_test(group, bad_meshes_are_refused);
    tcase_add_test(group, a_refused_call_changes_nothing);
}
