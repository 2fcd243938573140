/* Many closest points at once, which go through turned boxes in packets. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collision/closest.h"
#include "collision/internal.h"
#include "soups.h"
#include "support/jobs.h"

enum {
    POINTS = 2003,
    CLUSTER = 64
};

/* Clusters of every width, on the mesh and at every distance from it, so that packets form. */
static float *clustered_points(const soup *mesh, size_t count)
{
    float *points = points_near(mesh, count, 7), *middles = points_near(mesh, count, 8);
    uint64_t seed = 9;
    for (size_t i = 0; i < 3 * (count - count / 4); i++) {
        const size_t cluster = i / 3 / CLUSTER;
        const double widths[] = {0, 1e-6, 1e-3, 0.03, 0.3};
        const double away = cluster % 7 == 6 && i % 3 == cluster % 3 ? 3000 : 0;
        points[i] = (float)(middles[3 * cluster + i % 3] + away +
                            widths[cluster % 5] * random_between(&seed, -1, 1));
    }
    free(middles);
    return points;
}

static uint64_t check_clusters(soup mesh)
{
    palpa_hierarchy *tree = make_tree(&mesh);
    float *points = clustered_points(&mesh, POINTS);
    const uint64_t hash = check_closest_to(tree, &mesh, points, POINTS);
    free(points);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
    return hash;
}

/* Takes the plain search, which test_queries holds against brute force, as the reference. */
static void check_against_plain_search(const soup *mesh, const float *points, size_t count)
{
    palpa_hierarchy *tree = make_tree(mesh);
    uint32_t *answers[2];
    for (int oriented = 0; oriented < 2; oriented++) {
        uint32_t *got = answers[oriented] = calloc(2 * count, sizeof *got);
        ASSERT_OK(test_context(),
                  pal_find_closest(tree, oriented, palpa_floats(points, count),
                                   palpa_host_array(got, PALPA_FLOAT32, count, 0),
                                   palpa_indices(got + count, count), (palpa_array){0}));
    }
    ck_assert_int_eq(memcmp(answers[0], answers[1], 2 * count * sizeof(uint32_t)), 0);
    free(answers[0]);
    free(answers[1]);
    palpa_destroy_hierarchy(tree);
}

static void transform(float *points, size_t count, const double scale[3], palpa_pose pose)
{
    for (float *p = points; p < points + 3 * count; p += 3) {
        double x[3] = {p[0] * scale[0], p[1] * scale[1], p[2] * scale[2]};
        palpa_place_point(pose, x, x);
        for (int axis = 0; axis < 3; axis++)
            p[axis] = (float)x[axis];
    }
}

START_TEST(turned_boxes_serve_a_small_mesh)
{
    soup mesh = make_soup(WAVY_SHEET, 75, 1);
    float *points = clustered_points(&mesh, 21);
    check_against_plain_search(&mesh, points, 21);
    free(points);
    free_soup(&mesh);
}
END_TEST

/* Every triangle ties, so each query visits them all: more turns than llvmpipe allows. */
START_TEST(a_long_search_is_right_or_fails)
{
    const uint32_t count = pal_limits_loops(test_context()) ? 300000 : 70;
    const float vertices[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0.5F};
    const float point[] = {0.25F, 0.25F, -1}, up[] = {0, 0, 1};
    uint32_t *triangles = calloc(3 * (size_t)count, sizeof *triangles);
    for (size_t i = 0; i < 3 * (size_t)count; i++)
        triangles[i] = (uint32_t)i % 3;
    palpa_hierarchy *tree = NULL;
    ASSERT_OK(test_context(), palpa_create_hierarchy(test_context(), palpa_floats(vertices, 4),
                                                     palpa_indices(triangles, count), &tree));
    float distance = 0;
    uint32_t found = 1;
    const palpa_array distances = palpa_floats(&distance, 1), names = palpa_indices(&found, 1);
    const palpa_status status =
        _i ? palpa_cast_rays(tree, palpa_floats(point, 1), palpa_floats(up, 1), distances, names,
                             (palpa_array){0})
           : palpa_find_closest(tree, palpa_floats(point, 1), distances, names, (palpa_array){0});
    if (pal_limits_loops(test_context())) {
        ck_assert_int_eq(status, PALPA_DEVICE_ERROR);
        ASSERT_CONTAINS(palpa_context_message(test_context()), "use another device");
    } else {
        ASSERT_OK(test_context(), status);
        ck_assert(distance == 1 && found == 0);
    }
    palpa_destroy_hierarchy(tree);
    free(triangles);
}
END_TEST

START_TEST(packets_match_brute_force_on_every_kind_of_mesh)
{
    check_clusters(_i == SOUP_KINDS ? make_cube(7) : make_soup(_i, 601, 1));
}
END_TEST

START_TEST(packets_match_brute_force_at_every_size)
{
    static const size_t sizes[] = {9, 64, 65, 129, 512, 513, 4097};
    check_clusters(make_soup(WAVY_SHEET, sizes[_i], 1));
}
END_TEST

static const struct {
    double scale[3], shift;
} shapes[] = {{{1, 1, 0}, 0},          {{1, 1e-3, 1e-3}, 0},       {{1, 1e-7, 0}, 0},
              {{1, 1, 1}, 1e3},        {{1, 1, 1}, 1e6},           {{2e5, 2e5, 2e5}, 0},
              {{1e-9, 1e-9, 1e-9}, 0}, {{1e-15, 1e-15, 1e-15}, 0}, {{1e-22, 1e-22, 1e-22}, 0}};

/* Flat, needle-like, remote, huge and tiny meshes, none of them along the axes. */
START_TEST(bounds_allow_for_rounding)
{
    const size_t count = 8000;
    palpa_pose pose = palpa_pose_turned((double[]){1, 2, 3}, 0.7);
    pose.position[0] = pose.position[2] = shapes[_i].shift;
    const double longest = shapes[_i].scale[0];
    soup meshes[] = {make_soup(WAVY_SHEET, 1500, 1), make_soup(DEGENERATE, 500, 1), make_cube(9)};
    for (soup *mesh = meshes; mesh < meshes + PAL_LENGTH(meshes); mesh++) {
        float *points = clustered_points(mesh, count);
        transform(mesh->vertices, mesh->vertex_count, shapes[_i].scale, pose);
        transform(points, count / 2, shapes[_i].scale, pose);
        transform(points + 3 * (count / 2), count / 2, (double[]){longest, longest, longest}, pose);
        check_against_plain_search(mesh, points, count);
        free(points);
        free_soup(mesh);
    }
}
END_TEST

START_TEST(packets_do_not_depend_on_tuning)
{
    uint64_t first = 0;
    for (int i = 0; i < TEST_TUNINGS; i++) {
        use_tuning(test_context(), i);
        const uint64_t hash =
            check_clusters(make_soup(WAVY_SHEET, 530, 1)) + check_clusters(make_cube(5));
        first = i == 0 ? hash : first;
        ck_assert_uint_eq(hash, first);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small");
    tcase_add_test(small, turned_boxes_serve_a_small_mesh);
    TCase *group = add_group(suite, "brute_force");
    tcase_add_loop_test(group, packets_match_brute_force_on_every_kind_of_mesh, 0, SOUP_KINDS + 1);
    tcase_add_loop_test(group, packets_match_brute_force_at_every_size, 0, 7);
    tcase_add_loop_test(group, bounds_allow_for_rounding, 0, PAL_LENGTH(shapes));
    tcase_add_loop_test(small, a_long_search_is_right_or_fails, 0, 2);
    tcase_add_test(add_group(suite, "tunings"), packets_do_not_depend_on_tuning);
}
