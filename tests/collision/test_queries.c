/* Queries against brute force, on ordinary meshes and on those that are hard for a tree. */
#include <stdlib.h>

#include "collision/internal.h"
#include "soups.h"
#include "support/jobs.h"

/* Either side of a full leaf, node and level. */
static const size_t sizes[] = {0, 1, 7, 8, 9, 64, 65, 512, 513, 4097, 32768, 32769, 262145};

static uint64_t check_tree(palpa_hierarchy *tree, const soup *mesh, size_t queries)
{
    return check_closest(tree, mesh, queries) + check_rays(tree, mesh, queries);
}

/* A shift is made after the build, and followed by a refit. */
static uint64_t check_shifted(soup_kind kind, size_t count, size_t queries, float shift)
{
    soup mesh = make_soup(kind, count, 1);
    palpa_hierarchy *tree = make_tree(&mesh);
    const size_t builds = palpa_describe_hierarchy(tree)->builds;
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] += shift;
    if (shift != 0)
        ASSERT_OK(test_context(),
                  palpa_refit_hierarchy(tree, palpa_floats(mesh.vertices, mesh.vertex_count)));
    ck_assert_uint_eq(palpa_describe_hierarchy(tree)->builds, builds);
    const uint64_t hash = check_tree(tree, &mesh, queries);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
    return hash;
}

static uint64_t check_soup(soup_kind kind, size_t count, size_t queries)
{
    return check_shifted(kind, count, queries, 0);
}

static uint64_t check_soup_pairs(soup_kind kind, size_t count)
{
    soup mesh = make_soup(kind, count, 2), other = make_soup(WAVY_SHEET, count, 3);
    palpa_pose pose = palpa_pose_turned((double[]){1, 2, 3}, 0.3);
    pose.position[2] = 0.1;
    const uint64_t hash = check_pairs(&mesh, NULL, NULL, kind == WAVY_SHEET ? 0.06 : 0.03) +
                          check_pairs(&mesh, &other, &pose, 0.02);
    free_soup(&mesh);
    free_soup(&other);
    return hash;
}

START_TEST(every_query_runs_on_a_small_mesh)
{
    check_soup(FAR_OUTLIER, 150, 21);
    check_soup(SCATTERED, 0, 3);
    check_soup_pairs(SCATTERED, 45);
}
END_TEST

START_TEST(answers_match_at_every_size)
{
    check_shifted(WAVY_SHEET, sizes[_i], sizes[_i] > 5000 ? 12 : 200, 3);
}
END_TEST

START_TEST(answers_match_on_every_kind_of_mesh)
{
    check_soup(_i, 3000, 300);
    check_soup_pairs(_i, _i == IDENTICAL ? 40 : 400);
}
END_TEST

START_TEST(answers_do_not_depend_on_the_tree)
{
    /* Built for scattered triangles, and fitted to others without a rebuild. */
    soup mesh = make_soup(SCATTERED, 3000, 4), moved = make_soup(_i, 3000, 1);
    palpa_hierarchy *tree = make_tree(&mesh);
    double looseness = 0;
    ASSERT_OK(test_context(), pal_write(test_context(), tree->vertices, 0,
                                        moved.vertex_count * 3 * sizeof(float), moved.vertices));
    ASSERT_OK(test_context(), pal_fit_tree(tree, &looseness));
    ck_assert_uint_eq(check_tree(tree, &moved, 200), check_soup(_i, 3000, 200));
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
    free_soup(&moved);
}
END_TEST

START_TEST(answers_do_not_depend_on_tuning)
{
    uint64_t first = 0;
    for (int i = 0; i < TEST_TUNINGS; i++) {
        use_tuning(test_context(), i);
        const uint64_t hash = check_soup(FAR_OUTLIER, 2001, 301) +
                              check_shifted(WAVY_SHEET, 777, 101, 3) +
                              check_soup_pairs(SCATTERED, 201);
        first = i == 0 ? hash : first;
        ck_assert_uint_eq(hash, first);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_test(add_group(suite, "small"), every_query_runs_on_a_small_mesh);
    TCase *group = add_group(suite, "brute_force");
    tcase_add_loop_test(group, answers_match_at_every_size, 0, PAL_LENGTH(sizes));
    tcase_add_loop_test(group, answers_match_on_every_kind_of_mesh, 0, SOUP_KINDS);
    tcase_add_loop_test(group, answers_do_not_depend_on_the_tree, IDENTICAL, SOUP_KINDS);
    tcase_add_test(add_group(suite, "tunings"), answers_do_not_depend_on_tuning);
}
