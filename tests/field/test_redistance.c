#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "field/heap.h"
#include "support/jobs.h"

static float *redistanced(palpa_context *context, const palpa_grid *grid, const float *levels)
{
    const size_t count = count_points(grid);
    float *distances = calloc(count, sizeof *distances);
    ASSERT_OK(context, palpa_redistance(context, grid, palpa_floats(levels, count),
                                        palpa_floats(distances, count)));
    return distances;
}

/* Balls about scattered points of the grid, as a function that is far from a distance. */
static float *make_balls(const palpa_grid *grid, int balls, uint64_t seed)
{
    const size_t count = count_points(grid);
    float *levels = calloc(count, sizeof *levels);
    for (int ball = 0; ball < balls; ball++) {
        double centre[3], p[3];
        place_point(grid, random_bits(&seed) % count, centre);
        const double radius = random_between(&seed, 0.2, 3) * grid->spacing;
        for (size_t i = 0; i < count; i++) {
            place_point(grid, i, p);
            const double from = hypot(hypot(p[0] - centre[0], p[1] - centre[1]), p[2] - centre[2]);
            const float level = (float)(pow(from / radius, 3) - 1);
            levels[i] = ball == 0 ? level : fminf(levels[i], level);
        }
    }
    return levels;
}

static void compare_with_heap(const palpa_grid *grid, int balls, uint64_t seed)
{
    const size_t count = count_points(grid);
    float *levels = make_balls(grid, balls, seed);
    float *found = redistanced(test_context(), grid, levels);
    double *expected = calloc(count, sizeof *expected);
    for (size_t i = 0; i < count; i++) {
        expected[i] = INFINITY;
        for (int side = 0; side < 6; side++) {
            const size_t other = neighbour_of(grid, i, side);
            if (other != SIZE_MAX && levels[i] * levels[other] <= 0)
                expected[i] = fabsf(found[i]);
        }
    }
    march_with_heap(grid, expected);
    for (size_t i = 0; i < count; i++)
        if (!(fabs(found[i] - copysign(expected[i], levels[i])) <= 1e-5 * expected[i]))
            ck_abort_msg("point %zu has %.9g, but the heap gives %.9g", i, found[i], expected[i]);
    free(levels);
    free(found);
    free(expected);
}

START_TEST(a_small_grid_gets_what_a_heap_gives)
{
    compare_with_heap(&(palpa_grid){{9, 5, 6}, {0}, 0.5}, 1, 3);
}
END_TEST

START_TEST(grids_of_any_shape_get_what_a_heap_gives)
{
    static const palpa_grid grids[] = {{{48, 48, 48}, {0}, 1},    {{37, 50, 23}, {1, -2, 3}, 0.01},
                                       {{2, 61, 90}, {0}, 1e-6},  {{700, 2, 3}, {0}, 1e4},
                                       {{4, 4, 300}, {0}, 0.125}, {{41, 8, 41}, {0}, 3}};
    compare_with_heap(&grids[_i], 1, 10 + _i);
    compare_with_heap(&grids[_i], 9, 20 + _i);
}
END_TEST

START_TEST(a_plane_is_exact_at_any_scale_of_its_values)
{
    const palpa_grid grid = {{30, 30, 30}, {0}, 0.1};
    const double normal[3] = {2.0 / 7, -3.0 / 7, 6.0 / 7}, scales[] = {1, 1e-30, 1e37};
    const size_t count = count_points(&grid);
    double *values = calloc(count, sizeof *values), *truth = calloc(count, sizeof *truth), p[3];
    for (size_t i = 0; i < count; i++) {
        place_point(&grid, i, p);
        truth[i] = normal[0] * p[0] + normal[1] * p[1] + normal[2] * p[2] - 1.0123;
        values[i] = truth[i] * scales[_i];
    }
    const palpa_array both = palpa_doubles(values, count);
    ASSERT_OK(test_context(), palpa_redistance(test_context(), &grid, both, both));
    for (size_t i = 0; i < count; i++) {
        place_point(&grid, i, p);
        /* Nearer to the walls, the nearest part of the plane is outside the grid. */
        if (fabs(p[0] - 1.45) < 0.5 && fabs(p[1] - 1.45) < 0.5 && fabs(truth[i]) < 0.6)
            ck_assert_double_eq_tol(values[i], truth[i], 1e-5);
    }
    free(values);
    free(truth);
}
END_TEST

START_TEST(a_mask_has_its_surface_half_way_and_zeros_stay)
{
    const palpa_grid grid = {{2, 2, 7}, {0}, 2};
    const float rows[2][7] = {{-1, -1, -1, 1, 1, 1, 1}, {5, 1, -0.0F, 9, 9, 9, 9}};
    const float expected[2][7] = {{-5, -3, -1, 1, 3, 5, 7}, {4, 2, 0, 2, 4, 6, 8}};
    float levels[4][7];
    for (int row = 0; row < 4; row++)
        memcpy(levels[row], rows[_i], sizeof levels[row]);
    float *found = redistanced(test_context(), &grid, levels[0]);
    for (int row = 0; row < 4; row++)
        ck_assert_mem_eq(found + 7 * row, expected[_i], sizeof expected[_i]);
    free(found);
}
END_TEST

/* The values are one column of a caller's buffer, and the distances go to the other. */
START_TEST(a_device_buffer_is_used_in_place)
{
    palpa_context *context = test_context();
    const palpa_grid grid = {{3, 2, 9}, {0}, 1};
    float pairs[54][2] = {{0}}, *levels = make_balls(&grid, 1, 2);
    float *expected = redistanced(context, &grid, levels);
    for (size_t i = 0; i < 54; i++)
        pairs[i][1] = levels[i];
    pal_buffer buffer = {0};
    ASSERT_OK(context, pal_upload(context, &buffer, sizeof pairs, pairs));
    const palpa_array distances = {
        .buffer = buffer.memory, .count = 54, .stride = sizeof pairs[0], .type = PALPA_FLOAT32};
    palpa_array values = distances;
    values.offset = sizeof(float);
    ASSERT_OK(context, palpa_redistance(context, &grid, values, distances));
    ASSERT_OK(context, pal_read(context, buffer, 0, sizeof pairs, pairs));
    for (size_t i = 0; i < 54; i++)
        ck_assert(pairs[i][0] == expected[i] && pairs[i][1] == levels[i]);
    pal_release(context, &buffer);
    free(levels);
    free(expected);
}
END_TEST

static void assert_refused(const palpa_grid *grid, const float *levels, size_t count,
                           const char *cause)
{
    float distances[8] = {7};
    ck_assert_int_eq(palpa_redistance(test_context(), grid, palpa_floats(levels, count),
                                      palpa_floats(distances, 8)),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), cause);
    ck_assert_float_eq(distances[0], 7);
}

START_TEST(bad_input_is_refused_with_its_cause)
{
    const palpa_grid grid = {{2, 2, 2}, {0}, 1};
    float levels[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    assert_refused(&grid, levels, 8, "no surface");
    levels[0] = -1;
    assert_refused(&grid, levels, 7, "there are 7 values");
    assert_refused(NULL, levels, 8, "grid is NULL");
    levels[5] = NAN;
    assert_refused(&grid, levels, 8, "NaN");
    levels[5] = -INFINITY;
    assert_refused(&grid, levels, 8, "infinite");
}
END_TEST

START_TEST(every_tuning_gives_the_same_bits)
{
    const palpa_grid grid = {{37, 30, 43}, {0}, 0.3};
    palpa_context *context = tuned_context(_i);
    float *levels = make_balls(&grid, 5, 1);
    float *usual = redistanced(test_context(), &grid, levels);
    float *tuned = redistanced(context, &grid, levels);
    ck_assert(memcmp((void *)usual, (void *)tuned, count_points(&grid) * sizeof *usual) == 0);
    free(levels);
    free(usual);
    free(tuned);
    palpa_destroy_context(context);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small"), *large = add_group(suite, "large");
    tcase_add_test(small, a_small_grid_gets_what_a_heap_gives);
    tcase_add_loop_test(small, a_mask_has_its_surface_half_way_and_zeros_stay, 0, 2);
    tcase_add_test(small, a_device_buffer_is_used_in_place);
    tcase_add_test(small, bad_input_is_refused_with_its_cause);
    tcase_add_loop_test(large, grids_of_any_shape_get_what_a_heap_gives, 0, 6);
    tcase_add_loop_test(large, a_plane_is_exact_at_any_scale_of_its_values, 0, 3);
    tcase_add_loop_test(large, every_tuning_gives_the_same_bits, 0, TEST_TUNINGS);
}
