/* Hausdorff distances and pointwise depths of scanned and modelled meshes. */
#include <math.h>
#include <stdlib.h>

#include "palpa/mesh_file.h"
#include "support/exact_fields.h"

static palpa_mesh read_surface(const char *name)
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(data_path(name), &mesh, &error), "%s", error.message);
    return mesh;
}

/* Each triangle as four, which have vertices of their own. */
static palpa_hierarchy *tree_of_subdivision(const palpa_mesh *mesh)
{
    static const int ends[12][2] = {{0, 0}, {0, 1}, {0, 2}, {1, 1}, {1, 2}, {1, 0},
                                    {2, 2}, {2, 0}, {2, 1}, {0, 1}, {1, 2}, {2, 0}};
    const size_t count = 12 * mesh->triangle_count;
    palpa_mesh fine = {calloc(count, 3 * sizeof(double)),
                       calloc(count, sizeof(uint32_t)),
                       NULL,
                       count,
                       count / 3,
                       0};
    ck_assert(fine.vertices && fine.triangles);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *v = mesh->triangles + i / 12 * 3;
        fine.triangles[i] = (uint32_t)i;
        for (size_t k = 0; k < 3; k++)
            fine.vertices[3 * i + k] = (mesh->vertices[3 * (size_t)v[ends[i % 12][0]] + k] +
                                        mesh->vertices[3 * (size_t)v[ends[i % 12][1]] + k]) /
                                       2;
    }
    palpa_hierarchy *tree = tree_of_mesh(test_context(), &fine);
    palpa_free_mesh(&fine);
    return tree;
}

/* From CGAL 6's bounded_error_Hausdorff_distance(), with an error bound of 1e-7, or 1e-5 for the
 * organs. That is well within palpa's room for rounding. */
START_TEST(the_bounds_enclose_cgals_values)
{
    static const struct {
        const char *names[2];
        double shift[2], expected[2];
    } cases[] = {
        {{"surfaces/dragon.obj", "surfaces/bunny_70k_closed.obj"},
         {0, 0},
         {0.678648326, 2.235862587}},
        {{"surfaces/cad_fandisk.obj", "surfaces/cad_fandisk.obj"},
         {0.01, 0.02},
         {0.022360680, 0.022360680}},
        {{"surfaces/cup.obj", "surfaces/bunny_small.ply"}, {0, 0}, {2.242240103, 0.695995148}},
        {{"surfaces/liver_openhelp.stl", "surfaces/gallbladder.stl"},
         {0, 0},
         {267.2926057, 137.8650145}}};
    palpa_hierarchy *trees[2];
    for (int k = 0; k < 2; k++) {
        palpa_mesh mesh = read_surface(cases[_i].names[k]);
        trees[k] = tree_of_mesh(test_context(), &mesh);
        palpa_free_mesh(&mesh);
    }
    const palpa_pose pose = palpa_pose_at(cases[_i].shift[0], cases[_i].shift[1], 0);
    palpa_hausdorff_def def = palpa_default_hausdorff_def();
    for (int turn = 0; turn < 2; turn++) {
        def.tolerance = turn ? 1e-30 : 0;
        palpa_hausdorff found;
        ASSERT_OK(test_context(),
                  palpa_find_hausdorff(trees[0], NULL, trees[1], &pose, &def, &found));
        for (int k = 0; k < 2; k++) {
            ck_assert_double_le(found.sides[k].lower, cases[_i].expected[k]);
            ck_assert_double_ge(found.sides[k].upper, cases[_i].expected[k]);
            ck_assert_double_le(found.sides[k].upper - found.sides[k].lower, found.tolerance);
        }
    }
    palpa_destroy_hierarchy(trees[0]);
    palpa_destroy_hierarchy(trees[1]);
}
END_TEST

static bool count_launch(void *left, double fraction)
{
    (void)fraction;
    return --*(int *)left > 0;
}

/* At the finest tolerance, in a few launches. */
START_TEST(a_mesh_is_at_no_distance_from_itself_or_its_subdivision)
{
    palpa_mesh mesh = read_surface((const char *[]){
        "surfaces/cad_tray.stl", "surfaces/cad_featuretype.stl", "surfaces/dragon_small.obj"}[_i]);
    palpa_hierarchy *trees[2] = {tree_of_mesh(test_context(), &mesh), tree_of_subdivision(&mesh)};
    for (int k = 0; k < 2; k++) {
        int launches = k ? 20 : 5;
        palpa_hausdorff_def def = palpa_default_hausdorff_def();
        def.tolerance = 1e-30;
        def.progress = (palpa_progress){count_launch, &launches};
        palpa_hausdorff found;
        ASSERT_OK(test_context(),
                  palpa_find_hausdorff(trees[0], NULL, trees[k], NULL, &def, &found));
        ck_assert(found.larger.distance == 0 && found.larger.upper <= found.tolerance);
    }
    palpa_destroy_hierarchy(trees[0]);
    palpa_destroy_hierarchy(trees[1]);
    palpa_free_mesh(&mesh);
}
END_TEST

static double signed_distance(palpa_hierarchy *tree, const double point[3])
{
    double distance = 0;
    const palpa_array none = {0};
    ASSERT_OK(test_context(), palpa_find_signed_distances(tree, palpa_doubles(point, 1),
                                                          palpa_doubles(&distance, 1), none, none));
    return distance;
}

/* No vertex is deeper below the other surface than the depth, and each region's points are on one
 * surface and within the other body. */
static void check_against_inside(const palpa_pointwise_depth *found, const palpa_mesh meshes[2],
                                 palpa_hierarchy *const trees[2])
{
    for (int k = 0; k < 2; k++) {
        for (size_t i = 0; i < 3 * meshes[k].triangle_count; i += meshes[k].triangle_count / 40)
            ck_assert_double_le(-signed_distance(trees[!k], meshes[k].vertices +
                                                                3 * (size_t)meshes[k].triangles[i]),
                                found->upper);
        for (size_t i = 0; i < found->region_count; i++) {
            const double *point = found->regions[i].points[k];
            ck_assert_double_le(fabs(signed_distance(trees[k], point)), found->tolerance);
            if (k == (int)found->regions[i].from)
                ck_assert_double_le(signed_distance(trees[!k], point), found->tolerance);
        }
    }
}

/* Closed; with slivers; crossing itself; inside out; and open through cracks. Each meets a copy. */
START_TEST(depths_do_not_depend_on_the_triangles_or_on_which_mesh_is_first)
{
    const char *name =
        (const char *[]){"surfaces/torus_knot.ply", "surfaces/cup.obj", "surfaces/liver_smooth.obj",
                         "surfaces/aorta.stl", "surfaces/cad_featuretype.stl"}[_i];
    uint64_t seed = 40 + (uint64_t)_i;
    for (int turn = 0; turn < 3; turn++) {
        palpa_mesh meshes[2] = {read_surface(name), read_surface(name)};
        palpa_mesh_measures box;
        ck_assert_int_eq(palpa_measure_mesh(&meshes[0], &box, NULL), PALPA_OK);
        palpa_pose pose = palpa_pose_turned((double[]){1, 2, 3}, random_between(&seed, 0.1, 1));
        double middle[3], turned[3];
        for (int k = 0; k < 3; k++)
            middle[k] = (box.min[k] + box.max[k]) / 2;
        palpa_place_point(pose, middle, turned);
        for (int k = 0; k < 3; k++)
            pose.position[k] = middle[k] - turned[k] +
                               random_between(&seed, -0.2, 0.2) * (box.max[k] - box.min[k]);
        ck_assert_int_eq(palpa_place_mesh(&meshes[1], 1, pose, NULL), PALPA_OK);

        palpa_hierarchy *trees[4] = {
            tree_of_mesh(test_context(), &meshes[0]), tree_of_mesh(test_context(), &meshes[1]),
            tree_of_subdivision(&meshes[1]), tree_of_subdivision(&meshes[0])};
        palpa_pointwise *pairs[2];
        palpa_pointwise_depth found[2];
        for (size_t k = 0; k < 2; k++) {
            ASSERT_OK(test_context(),
                      palpa_create_pointwise(trees[2 * k], trees[2 * k + 1], &pairs[k]));
            ASSERT_OK(test_context(),
                      palpa_find_pointwise_depth(pairs[k], NULL, NULL, NULL, &found[k]));
        }
        ck_assert_double_gt(found[0].depth, 10 * found[0].tolerance);
        ck_assert_double_eq_tol(found[0].depth, found[1].depth, found[0].tolerance);
        check_against_inside(&found[0], meshes, trees);
        for (size_t k = 0; k < 2; k++) {
            palpa_destroy_pointwise(pairs[k]);
            palpa_destroy_hierarchy(trees[2 * k]);
            palpa_destroy_hierarchy(trees[2 * k + 1]);
            palpa_free_mesh(&meshes[k]);
        }
    }
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "deviations");
    tcase_add_loop_test(group, the_bounds_enclose_cgals_values, 0, 4);
    tcase_add_loop_test(group, a_mesh_is_at_no_distance_from_itself_or_its_subdivision, 0, 3);
    tcase_add_loop_test(group, depths_do_not_depend_on_the_triangles_or_on_which_mesh_is_first, 0,
                        5);
}
