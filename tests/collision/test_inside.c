/* Inside tests, against closed forms and against sums over every triangle. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solids.h"
#include "support/winding.h"

#define ROUNDING 2e-5

static const palpa_array none = {0};

static const float origin[3] = {0};

typedef struct answer {
    double winding, distance;
} answer;

/* The flag must agree with the distance's sign. */
static answer ask(const soup *mesh, double x, double y, double z)
{
    palpa_hierarchy *tree = make_tree(mesh);
    const double p[3] = {x, y, z};
    answer found = {NAN, NAN};
    int64_t inside = 7;
    ASSERT_OK(test_context(), palpa_find_winding_numbers(tree, palpa_doubles(p, 1), 0,
                                                         palpa_doubles(&found.winding, 1)));
    ASSERT_OK(test_context(),
              palpa_find_signed_distances(tree, palpa_doubles(p, 1),
                                          palpa_doubles(&found.distance, 1), none, none));
    ASSERT_OK(test_context(), palpa_find_inside(tree, palpa_doubles(p, 1),
                                                palpa_host_array(&inside, PALPA_INT64, 1, 0)));
    ck_assert_int_eq(inside, found.distance < 0);
    palpa_destroy_hierarchy(tree);
    return found;
}

static void assert_answer(answer found, double winding, double distance)
{
    ck_assert_double_eq_tol(found.winding, winding, 1e-6);
    ck_assert_double_eq_tol(found.distance, distance, 1e-6);
}

/* Checks the numbers and the flags of all points farther than `margin` from the surface. */
static void check_points(palpa_hierarchy *tree, const soup *mesh, const float *points, size_t count,
                         double tolerance, double margin)
{
    float *numbers = calloc(2 * count, sizeof *numbers), *distances = numbers + count;
    const palpa_array where = palpa_floats(points, count);
    ASSERT_OK(test_context(),
              palpa_find_winding_numbers(tree, where, tolerance, palpa_floats(numbers, count)));
    ASSERT_OK(test_context(),
              palpa_find_signed_distances(tree, where, palpa_floats(distances, count), none, none));
    size_t checked = 0;
    for (size_t i = 0; i < count; i++) {
        ck_assert(isfinite(numbers[i]));
        if (fabsf(distances[i]) <= margin)
            continue;
        const double winding =
            true_winding(mesh->vertices, mesh->triangles, mesh->triangle_count, points + 3 * i);
        ck_assert_double_eq_tol(numbers[i], winding, tolerance + ROUNDING);
        if (fabs(fabs(winding) - 0.5) > ROUNDING)
            ck_assert_int_eq(distances[i]<0, fabs(winding)> 0.5);
        checked++;
    }
    ck_assert_uint_gt(checked, count / 3);
    free(numbers);
}

static void check_soup(const soup *mesh, size_t count, double tolerance)
{
    palpa_hierarchy *tree = make_tree(mesh);
    float *points = points_near(mesh, count, 3);
    check_points(tree, mesh, points, count, tolerance, 1e-5);
    free(points);
    palpa_destroy_hierarchy(tree);
}

/* Cases D1, I2, I6 and R2. The grid's points lie on faces, edges and corners, and in line with
 * them. */
START_TEST(the_cube_has_its_closed_form)
{
    static const struct {
        float scale, shift, mirror;
        uint32_t cells;
    } cases[] = {{1, 0, 1, 1},     {0x1p-10F, 0, 1, 1},  {0x1p10F, 0, 1, 1}, {1, 0, -1, 1},
                 {1, 65536, 1, 4}, {0x1p-24F, 0, -1, 8}, {0x1p26F, -3, 1, 2}};
    enum {
        COUNT = 13 * 13 * 13 + 9
    };
    static float points[COUNT][3], expected[COUNT], distances[COUNT];
    const float scale = cases[_i].scale, shift = cases[_i].shift;
    const float stretch[3] = {scale, scale * cases[_i].mirror, scale};
    soup mesh = make_box_faces(cases[_i].cells, ALL_FACES);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] = (mesh.vertices[i] + shift) * stretch[i % 3];
    for (int i = 0; i < COUNT; i++) {
        double outside = 0, deepest = -1;
        for (int k = 0, rest = i; k < 3; k++, rest /= 13) {
            const int extra = i - 13 * 13 * 13;
            const float p = extra < 0    ? -1 + 0.25F * (float)(rest % 13)
                            : extra == 8 ? -2
                                         : 0.375F + 0.25F * (float)(extra >> k & 1);
            const double q = fabs(p - 0.5) - 0.5;
            outside = hypot(outside, fmax(q, 0));
            deepest = fmax(deepest, q);
            points[i][k] = (p + shift) * stretch[k];
        }
        expected[i] = (float)(outside + fmin(deepest, 0));
    }
    palpa_hierarchy *tree = make_tree(&mesh);
    ASSERT_OK(test_context(),
              palpa_find_signed_distances(tree, palpa_floats(points[0], COUNT),
                                          palpa_floats(distances, COUNT), none, none));
    for (int i = 0; i < COUNT; i++) {
        ck_assert_float_eq_tol(distances[i] / scale, expected[i], 1e-6F);
        ck_assert_int_eq(!signbit(distances[i]), expected[i] >= 0);
    }
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

/* Case D2. */
START_TEST(a_hole_changes_the_number_but_not_the_distance)
{
    soup mesh = make_box_faces(1, ALL_FACES - TOP);
    assert_answer(ask(&mesh, 0.5, 0.5, 0.5), 5.0 / 6, -0.5);
    assert_answer(ask(&mesh, 0.5, 0.5, 1.5), 1.0 / 6, sqrt(0.5));
    free_soup(&mesh);
}
END_TEST

/* Case D3. */
START_TEST(triangles_of_zero_area_enclose_nothing)
{
    static const float corners[3][3][3] = {{{0}, {2}, {2}}, {{0}, {2}, {0.5F}}, {{1}, {1}, {1}}};
    soup mesh = {0};
    add_loose_triangle(&mesh, corners[_i][0], corners[_i][1], corners[_i][2]);
    assert_answer(ask(&mesh, 1, 3, 4), 0, 5);
    assert_answer(ask(&mesh, 1, 0, 4), 0, 4);
    free_soup(&mesh);
}
END_TEST

/* Case D4, facing out and facing in. */
START_TEST(parts_may_overlap_and_have_cavities)
{
    const unsigned faces = _i ? ALL_FACES | INWARD : ALL_FACES;
    const double sign = _i ? -1 : 1;
    soup mesh = make_box_faces(1, faces);
    add_box_faces(&mesh, (float[]){0.5F, 0.25F, 0.25F}, 1, 1, faces);
    assert_answer(ask(&mesh, 0.75, 0.625, 0.625), 2 * sign, -0.25);
    add_box_faces(&mesh, (float[]){0.125F, 0.125F, 0.125F}, 0.25F, 1, faces ^ INWARD);
    assert_answer(ask(&mesh, 0.25, 0.25, 0.25), 0, 0.125);
    assert_answer(ask(&mesh, 0.0625, 0.25, 0.25), sign, -0.0625);
    add_box_faces(&mesh, (float[]){4, 0, 0}, 1, 1, faces ^ INWARD);
    assert_answer(ask(&mesh, 4.5, 0.5, 0.5), -sign, -0.5);
    free_soup(&mesh);
}
END_TEST

/* Counted three times, the top would enclose what lies just above it. */
START_TEST(repeated_faces_count_once)
{
    const unsigned repeats[] = {TOP, TOP | INWARD, ALL_FACES, ALL_FACES | INWARD};
    soup mesh = make_box_faces(3, ALL_FACES);
    add_box_faces(&mesh, origin, 1, 3, repeats[_i]);
    add_box_faces(&mesh, origin, 1, 3, repeats[_i] & (TOP | INWARD));
    assert_answer(ask(&mesh, 0.5, 0.5, 1.0625), 0, 0.0625);
    assert_answer(ask(&mesh, 0.5, 0.5, 0.9375), 1, -0.0625);
    free_soup(&mesh);
}
END_TEST

START_TEST(parts_that_share_a_wall_keep_both_copies)
{
    soup mesh = make_box_faces(1, ALL_FACES);
    add_box_faces(&mesh, (float[]){0, 0, 1}, 1, 1, ALL_FACES);
    assert_answer(ask(&mesh, 0.5, 0.5, 0.9375), 1, -0.0625);
    assert_answer(ask(&mesh, 0.5, 0.5, 1.0625), 1, -0.0625);
    free_soup(&mesh);
}
END_TEST

START_TEST(repeats_are_left_out_of_the_sum_over_the_tree)
{
    soup mesh = make_box_faces(12, ALL_FACES);
    crack_soup(&mesh, 1e-4);
    const size_t count = mesh.triangle_count;
    for (size_t t = count / 2; t < count; t++) {
        float corners[3][3];
        memcpy(corners, mesh.vertices + 9 * t, sizeof corners);
        add_loose_triangle(&mesh, corners[1], corners[2], corners[0]);
    }
    palpa_hierarchy *tree = make_tree(&mesh);
    mesh.triangle_count = count;
    float *points = points_near(&mesh, 200, 1);
    check_points(tree, &mesh, points, 200, 0.2, 1e-5);
    free(points);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

/* On a lattice, rays run through vertices, along edges and within the planes of triangles. In
 * tenths, they miss them by a rounding. */
START_TEST(rays_through_edges_and_vertices_change_nothing)
{
    uint64_t seed = (uint64_t)_i + 1;
    const float step = _i % 2 ? 0.1F : 1;
    soup mesh = {0};
    for (int t = 0; t < 2 + _i; t++) {
        float corners[9];
        for (int k = 0; k < 9; k++)
            corners[k] = step * (float)(2 * (random_bits(&seed) % 4));
        add_loose_triangle(&mesh, corners, corners + 3, corners + 6);
    }
    float points[9 * 9 * 9][3];
    for (int i = 0; i < 9 * 9 * 9; i++)
        for (int k = 0, rest = i; k < 3; k++, rest /= 9)
            points[i][k] = step * (float)(rest % 9 - 1);
    palpa_hierarchy *tree = make_tree(&mesh);
    check_points(tree, &mesh, points[0], 9 * 9 * 9, 0, 1e-5);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

/* The walls stand along the rays, and the points lie in their planes but for rounding. */
START_TEST(points_in_the_plane_of_a_wall_are_on_the_right_side)
{
    enum {
        COUNT = 4000
    };
    static float points[COUNT][3];
    uint64_t seed = 9;
    const float a[3] = {-0.71F, 0.13F, 0}, b[3] = {0.93F, 1.07F, 0}, c[3] = {0.93F, 1.07F, 0.5F};
    const float d[3] = {0.2F, -0.9F, 0.1F}, near_c[3] = {nextafterf(c[0], 1), c[1], c[2]};
    soup mesh = {0};
    add_loose_triangle(&mesh, a, b, near_c);
    add_loose_triangle(&mesh, a, d, b);
    add_loose_triangle(&mesh, b, d, near_c);
    add_loose_triangle(&mesh, near_c, d, a);
    for (int i = 0; i < COUNT; i++) {
        const double along = random_between(&seed, 0, 1);
        for (int k = 0; k < 2; k++)
            points[i][k] = (float)(a[k] + along * (b[k] - a[k]));
        points[i][2] = (float)random_between(&seed, -0.1, 0.6);
    }
    palpa_hierarchy *tree = make_tree(&mesh);
    check_points(tree, &mesh, points[0], COUNT, 0, 1e-5);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

/* Each sliver is 10,000 times as long as it is wide, and the points are as near as that. */
START_TEST(slivers_are_summed_precisely)
{
    soup mesh = {0};
    float points[3000][3];
    uint64_t seed = 2;
    for (int t = 0; t < 3000; t++) {
        const float z = 0.01F * (float)t, along = (float)random_between(&seed, 0.1, 0.9);
        const float corners[5][3] = {{0, 0, z}, {1, 1, z}, {1, 1.0001F, z}, {0, 0, z}, {1, 1, z}};
        add_loose_triangle(&mesh, corners[t % 3], corners[t % 3 + 1], corners[t % 3 + 2]);
        memcpy(points[t], (float[]){along, along + 0.0002F, z + 0.0001F}, sizeof points[t]);
    }
    palpa_hierarchy *tree = make_tree(&mesh);
    check_points(tree, &mesh, points[0], 300, 0.2, 1e-5);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

START_TEST(soups_agree_with_brute_force)
{
    static const soup_kind kinds[] = {SCATTERED,   WAVY_SHEET, ONE_HUGE,
                                      FAR_OUTLIER, DEGENERATE, FAR_AWAY};
    soup mesh = make_soup(kinds[_i / 2], _i % 2 ? 4099 : 67, 4);
    check_soup(&mesh, 300, _i % 2 ? 0.2 : 0.0);
    free_soup(&mesh);
}
END_TEST

/* Across the open top, the number passes 1/2 far from any triangle. */
START_TEST(points_near_one_half_are_refined)
{
    soup mesh = make_box_faces(24, ALL_FACES - TOP);
    crack_soup(&mesh, 1e-5);
    float points[400][3];
    uint64_t seed = 6;
    for (int i = 0; i < 400; i++)
        for (int k = 0; k < 3; k++)
            points[i][k] = (float)(k < 2 ? random_between(&seed, 0.1, 0.9)
                                         : 1 + ldexp(random_between(&seed, -1, 1), -(i % 16)));
    palpa_hierarchy *tree = make_tree(&mesh);
    check_points(tree, &mesh, points[0], 400, _i ? 0.05 : 0.5, 1e-5);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

static void twist(soup *mesh, float angle)
{
    for (float *v = mesh->vertices; v < mesh->vertices + 3 * mesh->vertex_count; v += 3) {
        const float c = cosf(angle * v[2]), s = sinf(angle * v[2]), x = v[0];
        v[0] = c * x - s * v[1];
        v[1] = s * x + c * v[1];
    }
}

static void refit(palpa_hierarchy *tree, const soup *mesh)
{
    ASSERT_OK(test_context(),
              palpa_refit_hierarchy(tree, palpa_floats(mesh->vertices, mesh->vertex_count)));
}

/* Each frame gives the rim new teeth, so that its chords are poor stand-ins, and its number passes
 * 1/2 somewhere between them. */
START_TEST(chords_of_a_ragged_rim_keep_within_the_tolerance)
{
    const double tolerances[] = {0.5, 0.02, 0.001};
    soup mesh = make_box_faces(16, ALL_FACES - TOP);
    palpa_hierarchy *tree = make_tree(&mesh);
    float points[1000][3];
    uint64_t seed = 7;
    for (int frame = 0; frame < 3; frame++) {
        for (int i = 0; i < 3 * 1000; i++)
            points[i / 3][i % 3] = (float)random_between(&seed, i % 3 == 2 ? 0.8 : -0.2, 1.3);
        check_points(tree, &mesh, points[0], 1000, tolerances[_i], 1e-5);
        for (float *v = mesh.vertices; v < mesh.vertices + 3 * mesh.vertex_count; v += 3)
            v[2] *= 1 + 0.1F * sinf(9 * v[0] + 23 * v[1] * (float)frame);
        refit(tree, &mesh);
    }
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

START_TEST(a_refitted_tree_gives_the_bits_of_a_built_one)
{
    enum {
        COUNT = 1000
    };
    soup mesh = make_box_faces(16, ALL_FACES - TOP);
    palpa_hierarchy *trees[2] = {make_tree(&mesh)};
    ASSERT_OK(test_context(), palpa_prepare_inside(trees[0]));
    twist(&mesh, 0.5F);
    refit(trees[0], &mesh);
    ck_assert_uint_eq(palpa_describe_hierarchy(trees[0])->builds, 1);
    trees[1] = make_tree(&mesh);
    float *points = points_near(&mesh, COUNT, 8), numbers[2][COUNT] = {0};
    for (int k = 0; k < 2; k++) {
        ASSERT_OK(test_context(), palpa_find_winding_numbers(trees[k], palpa_floats(points, COUNT),
                                                             0, palpa_floats(numbers[k], COUNT)));
        check_points(trees[k], &mesh, points, COUNT, 0, 1e-5);
        palpa_destroy_hierarchy(trees[k]);
    }
    for (int i = 0; i < COUNT; i++)
        ck_assert_float_eq(numbers[0][i], numbers[1][i]);
    free(points);
    free_soup(&mesh);
}
END_TEST

/* First the twins part, and then the moments go stale. */
START_TEST(answers_follow_a_mesh_that_tears_and_moves)
{
    soup mesh = make_box_faces(_i ? 12 : 1, ALL_FACES);
    palpa_hierarchy *tree = make_tree(&mesh);
    const size_t count = _i ? 200 : 8;
    for (int frame = 0; frame < 3; frame++) {
        float *points = points_near(&mesh, count, 8);
        check_points(tree, &mesh, points, count, 0.2 * _i, 1e-5);
        free(points);
        crack_soup(&mesh, 0.02);
        twist(&mesh, 0.25F);
        refit(tree, &mesh);
    }
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

START_TEST(far_points_are_outside_a_tiny_mesh)
{
    soup mesh = make_box_faces(_i ? 12 : 1, ALL_FACES - TOP);
    crack_soup(&mesh, 1e-3);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] *= 1e-7F;
    const float points[][3] = {
        {1e9F, -1e9F, 1e9F}, {0, 0, -1e9F}, {1, 0, 0}, {5e-8F, 5e-8F, 5e-8F}};
    palpa_hierarchy *tree = make_tree(&mesh);
    check_points(tree, &mesh, points[0], 4, 0.25 * _i, 0);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

START_TEST(nothing_is_inside_an_empty_mesh)
{
    const answer found = ask(&(soup){0}, 0, 0, 0);
    ck_assert(found.winding == 0 && found.distance == INFINITY);
}
END_TEST

START_TEST(device_buffers_are_read_and_written_in_place)
{
    palpa_context *context = test_context();
    soup mesh = make_box_faces(1, ALL_FACES);
    palpa_hierarchy *tree = make_tree(&mesh);
    float rows[2][5] = {{0.5F, 0.5F, 0.25F, 9, 9}, {0.5F, 3, 0.5F, 9, 9}};
    pal_buffer buffer = {0};
    ASSERT_OK(context, pal_upload(context, &buffer, sizeof rows, rows));
    palpa_array columns[3];
    for (size_t k = 0; k < 3; k++)
        columns[k] =
            (palpa_array){NULL, buffer.memory, k ? 8 + 4 * k : 0, 2, sizeof rows[0], PALPA_FLOAT32};
    ASSERT_OK(context, palpa_find_signed_distances(tree, columns[0], columns[1], none, none));
    ASSERT_OK(context, palpa_find_winding_numbers(tree, columns[0], 0, columns[2]));
    ASSERT_OK(context, pal_read(context, buffer, 0, sizeof rows, rows));
    const float expected[2][5] = {{0.5F, 0.5F, 0.25F, -0.25F, 1}, {0.5F, 3, 0.5F, 2, 0}};
    for (int i = 0; i < 10; i++)
        ck_assert_float_eq(rows[i / 5][i % 5], expected[i / 5][i % 5]);
    pal_release(context, &buffer);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

static void assert_refused(palpa_status status, const char *message)
{
    ck_assert_int_eq(status, PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), message);
}

START_TEST(bad_arguments_are_refused)
{
    soup mesh = make_box_faces(1, ALL_FACES);
    palpa_hierarchy *tree = make_tree(&mesh);
    const float points[6] = {0, 0, 0, 0, NAN, 0};
    uint32_t flags[2] = {7, 7};
    float number = 7;
    const palpa_array one = palpa_floats(points, 1), numbers = palpa_floats(&number, 1);
    assert_refused(palpa_find_inside(tree, palpa_floats(points, 2), palpa_indices(flags, 2)),
                   "points: item 1 is NaN");
    assert_refused(palpa_find_inside(tree, one, palpa_indices(flags, 2)), "has 2 items");
    assert_refused(palpa_find_inside(tree, one, none), "inside: the array has 0 items");
    assert_refused(palpa_find_inside(tree, one, numbers), "inside");
    assert_refused(palpa_find_winding_numbers(tree, one, NAN, numbers), "at least 0");
    ck_assert(flags[0] == 7 && number == 7);
    ASSERT_OK(test_context(), palpa_find_inside(tree, none, none));
    ck_assert_int_eq(palpa_find_inside(NULL, none, none), PALPA_INVALID_ARGUMENT);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

START_TEST(a_small_cracked_box_agrees_with_brute_force)
{
    soup mesh = make_box_faces(5, ALL_FACES);
    crack_soup(&mesh, 1e-3);
    check_soup(&mesh, 4, 0.5);
    free_soup(&mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small");
    tcase_add_test(small, a_hole_changes_the_number_but_not_the_distance);
    tcase_add_test(small, nothing_is_inside_an_empty_mesh);
    tcase_add_test(small, device_buffers_are_read_and_written_in_place);
    tcase_add_test(small, a_small_cracked_box_agrees_with_brute_force);

    TCase *cases = add_group(suite, "cases");
    tcase_add_loop_test(cases, the_cube_has_its_closed_form, 0, 7);
    tcase_add_loop_test(cases, triangles_of_zero_area_enclose_nothing, 0, 3);
    tcase_add_loop_test(cases, parts_may_overlap_and_have_cavities, 0, 2);
    tcase_add_loop_test(cases, repeated_faces_count_once, 0, 4);
    tcase_add_test(cases, parts_that_share_a_wall_keep_both_copies);
    tcase_add_test(cases, repeats_are_left_out_of_the_sum_over_the_tree);
    tcase_add_loop_test(cases, rays_through_edges_and_vertices_change_nothing, 0, 24);
    tcase_add_test(cases, points_in_the_plane_of_a_wall_are_on_the_right_side);
    tcase_add_test(cases, slivers_are_summed_precisely);
    tcase_add_loop_test(cases, soups_agree_with_brute_force, 0, 12);
    tcase_add_loop_test(cases, points_near_one_half_are_refined, 0, 2);
    tcase_add_loop_test(cases, chords_of_a_ragged_rim_keep_within_the_tolerance, 0, 3);
    tcase_add_test(cases, a_refitted_tree_gives_the_bits_of_a_built_one);
    tcase_add_loop_test(cases, answers_follow_a_mesh_that_tears_and_moves, 0, 2);
    tcase_add_loop_test(cases, far_points_are_outside_a_tiny_mesh, 0, 2);
    tcase_add_test(cases, bad_arguments_are_refused);
}
