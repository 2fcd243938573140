/* PALPA_CHROMATIC on triangles that only just touch, have no area, or differ vastly in size. */
#include "crowd_scenes.h"
#include "support/cullings.h"

/* Frees the mesh. */
static size_t compare_on(soup mesh, unsigned resolution)
{
    model m = make_model(mesh);
    const palpa_object object = {.mesh = m.tree, .self = true};
    question q = {collider, &object, 1, palpa_default_query_def()};
    q.def.resolution = resolution;
    const size_t found = compare_intersections_of(q).found + compare_contacts_of(q, 0).found +
                         compare_impacts_of(q).found;
    free_model(&m);
    return found;
}

/* The fewer the triangles, the more of them depth buffers can part. */
START_TEST(tangles_give_the_same_answers)
{
    size_t found = 0;
    for (unsigned i = 0; i < 7; i++)
        found += compare_on(make_tangle((tangle_kind)_i, 3 + 4 * i, 1e9F, i), 64 >> i);
    ck_assert_uint_gt(found, 0);
}
END_TEST

START_TEST(soups_give_the_same_answers)
{
    const size_t found = compare_on(make_soup((soup_kind)_i, _i == IDENTICAL ? 70 : 600, 1), 8);
    ck_assert(found > 0 || _i == WAVY_SHEET || _i == IDENTICAL || _i == DEGENERATE);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_collider_group(suite, "soups");
    tcase_add_loop_test(group, tangles_give_the_same_answers, 0, TANGLE_KINDS);
    tcase_add_loop_test(group, soups_give_the_same_answers, 0, SOUP_KINDS);
}
