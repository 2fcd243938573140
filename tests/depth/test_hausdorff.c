/* Hausdorff distances: in closed form, and against samples of every triangle. */
#include <string.h>

#include "support/jobs.h"
#include "surfaces.h"

static const dvec origin = {0, 0, 0}, ones = {1, 1, 1};

static bool count_round(void *rounds, double fraction)
{
    ck_assert(fraction >= 0 && fraction <= 1);
    return --*(int *)rounds > 0;
}

/* Fails if the search takes more than so many launches. */
static palpa_hausdorff measure_in(palpa_context *context, const surface *a, const surface *b,
                                  const palpa_pose *pose, double tolerance, int rounds)
{
    palpa_hierarchy *first = tree_of_surface(context, a), *second = tree_of_surface(context, b);
    palpa_hausdorff_def def = palpa_default_hausdorff_def();
    def.tolerance = tolerance;
    def.progress = (palpa_progress){count_round, &rounds};
    palpa_hausdorff found;
    ASSERT_OK(context, palpa_find_hausdorff(first, NULL, second, pose, &def, &found));
    palpa_destroy_hierarchy(first);
    palpa_destroy_hierarchy(second);
    return found;
}

static palpa_hausdorff measure(const surface *a, const surface *b, double tolerance)
{
    return measure_in(test_context(), a, b, NULL, tolerance, 200);
}

static void assert_side(const palpa_hausdorff *found, int side, double expected)
{
    assert_encloses(found->sides[side].lower, found->sides[side].upper, expected, found->tolerance);
}

/* The second mesh is the corners of an acute triangle, as triangles without area. The farthest
 * point is the centre of the circle through them, where no vertex and no first sample is. */
START_TEST(the_farthest_point_may_be_within_a_triangle)
{
    const dvec corners[3] = {{-4, -3, 0}, {4, -3, 0}, {0, 5, 0}};
    surface a = {0}, b = {0};
    add_face(&a, corners[0], corners[1], corners[2]);
    for (int k = 0; k < 3; k++)
        add_face(&b, corners[k], corners[k], corners[k]);
    const palpa_hausdorff found = measure(&a, &b, 0.01);
    assert_side(&found, 0, 5);
    assert_side(&found, 1, 0);
    ck_assert_double_eq(found.sides[1].distance, 0);
    ck_assert_double_le(dvec_length(dvec_at(found.larger.points[0], 0)), 0.05);
    ck_assert_uint_eq(found.larger.from, 0);
    free_surface(&a);
    free_surface(&b);
}
END_TEST

/* From the inner cube it is 0.375 everywhere, and from the outer one's corners root 3 times that.
 */
START_TEST(nested_cubes_are_exact_at_any_scale)
{
    const double scale = (double[]){1, 1000, 1e-3, 1e-12, 1e8}[_i];
    const surface inner =
        block(dvec_scale(ones, 0.375 * scale), dvec_scale(ones, 0.625 * scale), 3);
    surface cubes[2] = {inner, block(origin, dvec_scale(ones, scale), 1 + (uint32_t)_i)};
    const palpa_hausdorff found = measure(&cubes[0], &cubes[1], 0);
    ck_assert_double_eq_tol(found.tolerance / scale, 1e-4 * sqrt(3), 1e-10);
    assert_side(&found, 0, 0.375 * scale);
    assert_side(&found, 1, 0.375 * sqrt(3) * scale);
    ck_assert_uint_eq(found.larger.from, 1);
    ck_assert_double_eq(found.larger.distance, found.sides[1].distance);
    free_surface(&cubes[0]);
    free_surface(&cubes[1]);
}
END_TEST

/* Halving edges down to the tolerance would take thousands of launches. */
START_TEST(one_surface_meshed_in_two_ways_finishes_quickly)
{
    const palpa_pose turned = {{0.5, 0, 0}, {4, 1, 2, 2}};
    surface a = _i < 2 ? ball(1, 12) : block(origin, ones, _i == 2 ? 1 : 7);
    surface b = _i == 0 ? ball(1, 12) : _i == 1 ? subdivided(&a) : block(origin, ones, 11);
    surface first = placed(&a, 1, turned);
    const palpa_hausdorff found = measure_in(test_context(), &first, &b, &turned, 3e-5, 30);
    ck_assert_double_eq(found.tolerance, 3e-5);
    assert_side(&found, 0, 0);
    assert_side(&found, 1, 0);
    ck_assert_double_eq(found.larger.distance, 0);
    free_surface(&a);
    free_surface(&b);
    free_surface(&first);
}
END_TEST

/* The middle of the missing triangle is its inradius from the rest. */
START_TEST(a_small_hole_in_a_flat_face_is_found)
{
    surface a = block(origin, ones, 1), b = block(origin, ones, 32);
    b.faces[1000 + 1001 * _i] = b.faces[0];
    const palpa_hausdorff found = measure(&a, &b, 1e-5);
    const dvec at = dvec_at(found.larger.points[0], 0);
    assert_side(&found, 0, (1 - sqrt(0.5)) / 32);
    assert_side(&found, 1, 0);
    ck_assert_double_le(distance_to_face(at, a.faces[found.larger.triangles[0]]), 1e-6);
    ck_assert_double_eq_tol(distance_to_face(at, b.faces[found.larger.triangles[1]]),
                            found.larger.distance, 1e-6);
    free_surface(&a);
    free_surface(&b);
}
END_TEST

/* A convex body's shifted copy is as far from it as the shift is long. */
START_TEST(a_shifted_copy_is_as_far_as_its_shift)
{
    surface a = ball(1, 16);
    const double shift = (double[]){1e-4, 0.01, 0.5, 30}[_i];
    const palpa_pose pose = palpa_pose_at(0.6 * shift, 0, 0.8 * shift);
    const palpa_hausdorff found = measure_in(test_context(), &a, &a, &pose, 1e-300, 40);
    ck_assert(found.tolerance > 1e-6 && found.tolerance < 1e-5 * (4 + shift));
    assert_side(&found, 0, shift);
    assert_side(&found, 1, shift);
    free_surface(&a);
}
END_TEST

/* Large triangles and small, slivers, segments and points. */
static surface random_soup(uint64_t *seed, size_t count)
{
    surface s = {0};
    for (size_t i = 0; i < count; i++) {
        const double size = pow(10, random_between(seed, -1.5, 0.3));
        const dvec a = dvec_at(random_pose(seed, 1).position, 0);
        const dvec b = dvec_add(a, dvec_at(random_pose(seed, size).position, 0));
        const dvec c = dvec_add(a, dvec_at(random_pose(seed, size).position, 0));
        const uint32_t kind = random_bits(seed) % 8;
        add_face(&s, a, kind == 0 ? a : b,
                 kind < 2    ? a
                 : kind == 2 ? between(between(a, b, 0.7), c, 1e-5)
                             : c);
    }
    return s;
}

START_TEST(bounds_hold_on_random_soups)
{
    uint64_t seed = 100 + (uint64_t)_i;
    surface a = random_soup(&seed, 1 + random_bits(&seed) % 90);
    surface b = _i % 4 ? random_soup(&seed, 1 + random_bits(&seed) % 140) : ball(0.7, 3);
    const palpa_pose pose = random_pose(&seed, _i % 5 ? 0.2 : 40);
    surface second = placed(&b, 1, pose);
    const palpa_hausdorff found = measure_in(test_context(), &a, &b, &pose, _i % 2 * 1e-9, 200);
    check_deviation(&found.sides[0], &a, &second, found.tolerance, 0);
    check_deviation(&found.sides[1], &second, &a, found.tolerance, 0);
    ck_assert_double_eq(found.larger.upper, fmax(found.sides[0].upper, found.sides[1].upper));
    ck_assert_double_eq(found.larger.lower, fmax(found.sides[0].lower, found.sides[1].lower));
    free_surface(&a);
    free_surface(&b);
    free_surface(&second);
}
END_TEST

/* There are more pieces than one launch takes, so their order matters. */
START_TEST(tuning_changes_no_bit)
{
    surface a = ball(1, 30), b = ball(1, 23);
    const palpa_pose pose = {{0, 0, 0}, {4, 1, 2, 2}};
    const palpa_hausdorff expected = measure_in(test_context(), &a, &b, &pose, 0, 200);
    palpa_context *context = tuned_context(_i ? TEST_TUNINGS - 1 : 1);
    const palpa_hausdorff found = measure_in(context, &a, &b, &pose, 0, 200);
    for (int side = 0; side < 2; side++)
        ck_assert_mem_eq(&found.sides[side], &expected.sides[side],
                         offsetof(palpa_deviation, from));
    palpa_destroy_context(context);
    free_surface(&a);
    free_surface(&b);
}
END_TEST

START_TEST(an_empty_mesh_is_infinitely_far_and_strays_from_nothing)
{
    surface cube = block(origin, ones, 1), none = {0};
    palpa_hausdorff found = measure(&none, &cube, 0);
    ck_assert(found.sides[0].upper == 0 && isinf(found.sides[1].lower));
    ck_assert(isinf(found.larger.distance) && found.larger.triangles[1] == PALPA_NO_TRIANGLE);
    found = measure(&none, &none, 0);
    ck_assert(found.larger.distance == 0 && found.larger.upper == 0);
    free_surface(&cube);
}
END_TEST

START_TEST(one_side_alone_and_refusals)
{
    palpa_context *context = test_context();
    surface small = block(origin, ones, 1), large = block(origin, dvec_scale(ones, 3), 1);
    palpa_hierarchy *a = tree_of_surface(context, &small), *b = tree_of_surface(context, &large);
    const size_t memory = palpa_context_memory(context);
    palpa_hausdorff_def def = palpa_default_hausdorff_def();
    def.one_sided = true;
    palpa_hausdorff found;
    ASSERT_OK(context, palpa_find_hausdorff(a, NULL, b, NULL, &def, &found));
    assert_encloses(found.larger.lower, found.larger.upper, 1, found.tolerance);

    int rounds = 2;
    const palpa_pose unset = {{0}, {0}};
    const size_t size = sizeof def;
    const struct {
        palpa_hierarchy *second;
        const palpa_pose *pose;
        palpa_hausdorff_def def;
        const char *message;
    } cases[] = {{NULL, NULL, {.size = size}, "the second hierarchy"},
                 {b, &unset, {.size = size}, "the second pose"},
                 {b, NULL, {.size = 1}, "palpa_default_hausdorff_def"},
                 {b, NULL, {.size = size, .tolerance = -1}, "the tolerance is -1"},
                 {b, NULL, {.size = size, .tolerance = NAN}, "the tolerance is"},
                 {b, NULL, {.size = size, .progress = {count_round, &rounds}}, "cancelled"}};
    found.tolerance = 7;
    for (size_t i = 0; i < PAL_LENGTH(cases); i++) {
        ck_assert_int_eq(
            palpa_find_hausdorff(a, NULL, cases[i].second, cases[i].pose, &cases[i].def, &found),
            cases[i].def.progress.report ? PALPA_CANCELLED : PALPA_INVALID_ARGUMENT);
        ASSERT_CONTAINS(palpa_context_message(context), cases[i].message);
    }
    ck_assert_double_eq(found.tolerance, 7);
    ck_assert_uint_eq(palpa_context_memory(context), memory);
    palpa_destroy_hierarchy(a);
    palpa_destroy_hierarchy(b);
    free_surface(&small);
    free_surface(&large);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "small");
    tcase_add_test(group, the_farthest_point_may_be_within_a_triangle);
    group = add_group(suite, "cases");
    tcase_add_loop_test(group, nested_cubes_are_exact_at_any_scale, 0, 5);
    tcase_add_loop_test(group, one_surface_meshed_in_two_ways_finishes_quickly, 0, 4);
    tcase_add_loop_test(group, a_small_hole_in_a_flat_face_is_found, 0, 3);
    tcase_add_loop_test(group, a_shifted_copy_is_as_far_as_its_shift, 0, 4);
    tcase_add_test(group, an_empty_mesh_is_infinitely_far_and_strays_from_nothing);
    tcase_add_test(group, one_side_alone_and_refusals);
    group = add_group(suite, "properties");
    tcase_add_loop_test(group, bounds_hold_on_random_soups, 0, 40);
    tcase_add_loop_test(group, tuning_changes_no_bit, 0, 2);
}
