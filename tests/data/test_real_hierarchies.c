/* The hierarchy on scanned and modelled meshes. */
#include <math.h>
#include <stdlib.h>

#include "palpa/mesh_file.h"
#include "support/support.h"

static const palpa_array none = {0};

static palpa_hierarchy *load(const char *name, palpa_mesh *mesh)
{
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(data_path(name), mesh, &error), "%s", error.message);
    palpa_hierarchy *tree = NULL;
    ASSERT_OK(test_context(), palpa_create_hierarchy(
                                  test_context(), palpa_doubles(mesh->vertices, mesh->vertex_count),
                                  palpa_indices(mesh->triangles, mesh->triangle_count), &tree));
    return tree;
}

/* By exact arithmetic, none of these crosses itself. */
static const char *const surfaces[] = {"surfaces/bunny_70k.obj", "surfaces/dragon.obj",
                                       "surfaces/liver_openhelp.stl", "surfaces/cad_tray.stl"};

START_TEST(clean_surfaces_do_not_touch_themselves)
{
    palpa_mesh mesh;
    palpa_hierarchy *tree = load(surfaces[_i], &mesh);
    palpa_pairs found = {0};
    ASSERT_OK(test_context(), palpa_find_self_pairs(tree, 0, &found));
    ck_assert_uint_eq(found.count, 0);
    palpa_free_pairs(&found);
    palpa_destroy_hierarchy(tree);
    palpa_free_mesh(&mesh);
}
END_TEST

/* CGAL's exact predicates count 5,856. */
START_TEST(two_dragons_cross_where_exact_arithmetic_says)
{
    palpa_mesh mesh;
    palpa_hierarchy *tree = load("surfaces/dragon.obj", &mesh);
    const palpa_pose pose = palpa_pose_at(0.3, 0.1, 0.05);
    palpa_pairs found = {0};
    ASSERT_OK(test_context(), palpa_find_pairs(tree, tree, &pose, 0, &found));
    ck_assert_uint_eq(found.count, 5856);
    palpa_free_pairs(&found);
    palpa_destroy_hierarchy(tree);
    palpa_free_mesh(&mesh);
}
END_TEST

/* A vertex is at distance 0 from its triangles, so the lowest of them must be named, or a lower
 * one that has a corner at the same place. */
START_TEST(each_vertex_finds_its_first_triangle)
{
    palpa_mesh mesh;
    palpa_hierarchy *tree = load(surfaces[_i], &mesh);
    const size_t count = mesh.vertex_count;
    float *distances = calloc(count, sizeof *distances);
    uint32_t *found = calloc(count, sizeof *found);
    ASSERT_OK(test_context(), palpa_find_closest(tree, palpa_doubles(mesh.vertices, count),
                                                 palpa_floats(distances, count),
                                                 palpa_indices(found, count), none));
    size_t wrong = 0;
    for (size_t i = 0; i < 3 * mesh.triangle_count; i++)
        wrong += distances[mesh.triangles[i]] != 0 || found[mesh.triangles[i]] > i / 3;
    ck_assert_uint_eq(wrong, 0);
    free(distances);
    free(found);
    palpa_destroy_hierarchy(tree);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(no_ray_leaves_the_closed_bunny_through_a_vertex)
{
    palpa_mesh mesh;
    palpa_hierarchy *tree = load("surfaces/bunny_70k_closed.obj", &mesh);
    const palpa_hierarchy_info *info = palpa_describe_hierarchy(tree);
    const size_t count = mesh.vertex_count;
    float *origins = calloc(7 * count, sizeof *origins), *directions = origins + 3 * count;
    float *distances = directions + 3 * count;
    for (size_t i = 0; i < 3 * count; i++) {
        origins[i] = (float)(info->min[i % 3] +
                             (i % 3 == 1 ? 0.3 : 0.55) * (info->max[i % 3] - info->min[i % 3]));
        directions[i] = (float)mesh.vertices[i] - origins[i];
    }
    ASSERT_OK(test_context(),
              palpa_cast_rays(tree, palpa_floats(origins, count), palpa_floats(directions, count),
                              palpa_floats(distances, count), none, none));
    size_t missed = 0;
    for (size_t i = 0; i < count; i++)
        missed += !isfinite(distances[i]);
    ck_assert_uint_eq(missed, 0);
    free(origins);
    palpa_destroy_hierarchy(tree);
    palpa_free_mesh(&mesh);
}
END_TEST

/* The distances are coal's, in float64. */
START_TEST(separations_are_those_of_another_library)
{
    static const struct {
        const char *names[2];
        double shift[3], distance;
    } cases[] = {
        {{"surfaces/bunny_70k.obj", "surfaces/bunny_70k.obj"}, {0.2, 0, 0}, 0.05432625},
        {{"surfaces/bunny_70k.obj", "surfaces/bunny_70k.obj"}, {0.148, 0, 0}, 0.00764299},
        {{"surfaces/bunny_70k.obj", "surfaces/bunny_70k.obj"}, {0.05, 0.01, 0}, 0},
        {{"surfaces/liver_openhelp.stl", "surfaces/gallbladder.stl"}, {0, 70, 0}, 47.180079}};
    palpa_mesh meshes[2];
    palpa_hierarchy *trees[2] = {load(cases[_i].names[0], &meshes[0]),
                                 load(cases[_i].names[1], &meshes[1])};
    const double *shift = cases[_i].shift;
    const palpa_pose pose = palpa_pose_at(shift[0], shift[1], shift[2]);
    palpa_separation found;
    ASSERT_OK(test_context(), palpa_find_separation(trees[0], NULL, trees[1], &pose, NULL, &found));
    ck_assert_double_le(fabs(found.distance - cases[_i].distance), 1e-5 * cases[_i].distance);
    for (int i = 0; i < 2; i++) {
        palpa_destroy_hierarchy(trees[i]);
        palpa_free_mesh(&meshes[i]);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    const int count = sizeof surfaces / sizeof *surfaces;
    TCase *group = add_group(suite, "surfaces");
    tcase_add_loop_test(group, clean_surfaces_do_not_touch_themselves, 0, count);
    tcase_add_loop_test(group, each_vertex_finds_its_first_triangle, 0, count);
    tcase_add_test(group, two_dragons_cross_where_exact_arithmetic_says);
    tcase_add_test(group, no_ray_leaves_the_closed_bunny_through_a_vertex);
    tcase_add_loop_test(add_group(suite, "separation"), separations_are_those_of_another_library, 0,
                        4);
}
