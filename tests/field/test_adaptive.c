/* Adaptive fields of generated shapes, against closed forms and queries. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/adaptive_fields.h"

enum {
    POINTS = 100000
};

typedef struct subject {
    palpa_mesh mesh;
    palpa_field_def def;
    palpa_hierarchy *tree;
    palpa_field *field;
    const palpa_field_info *info;
} subject;

/* A box is of side 1, round the origin. */
static subject shape_of(palpa_shape shape, uint32_t cells, double tolerance)
{
    palpa_shape_def def = palpa_default_shape_def(shape);
    def.solid = false;
    def.cells[0] = def.cells[1] = def.cells[2] = cells;
    subject s = {.def = palpa_default_field_def()};
    s.def.resolution = 2;
    s.def.tolerance = tolerance;
    ck_assert_int_eq(palpa_make_shape(&def, &s.mesh, NULL), PALPA_OK);
    return s;
}

static void build(subject *s)
{
    s->tree = tree_of_mesh(test_context(), &s->mesh);
    ASSERT_OK(test_context(), palpa_create_field(s->tree, &s->def, &s->field));
    s->info = palpa_describe_field(s->field);
}

static void free_subject(subject *s)
{
    palpa_destroy_field(s->field);
    palpa_destroy_hierarchy(s->tree);
    palpa_free_mesh(&s->mesh);
}

static void check_tolerance(const subject *s, size_t count)
{
    ck_assert_double_le(s->info->error_bound, s->def.tolerance);
    ck_assert_double_le(worst_sample_error(test_context(), s->field, &s->mesh, s->def.signs, count),
                        s->info->error_bound);
}

static void sample(const subject *s, float *points, size_t count, float *values, float *gradients,
                   uint32_t *flags)
{
    ASSERT_OK(test_context(),
              palpa_sample_field(s->field, palpa_floats(points, count), palpa_floats(values, count),
                                 palpa_floats(gradients, gradients ? count : 0),
                                 palpa_indices(flags, flags ? count : 0)));
}

static double distance_to_cube(const float p[3])
{
    const double x = fabsf(p[0]) - 0.5, y = fabsf(p[1]) - 0.5, z = fabsf(p[2]) - 0.5;
    return hypot(hypot(fmax(x, 0), fmax(y, 0)), fmax(z, 0)) + fmin(fmax(fmax(x, y), z), 0);
}

/* So that no face or medial sheet follows the grid. */
static void turn(palpa_mesh *mesh, double scale, double shift)
{
    for (double *v = mesh->vertices; v < mesh->vertices + 3 * mesh->vertex_count; v += 3) {
        const double x = 0.8 * v[0] - 0.6 * v[1], y = 0.6 * v[0] + 0.8 * v[1], z = v[2];
        v[0] = scale * x + shift;
        v[1] = scale * (0.96 * y - 0.28 * z);
        v[2] = scale * (0.28 * y + 0.96 * z) - shift;
    }
}

START_TEST(a_tiny_field_meets_its_tolerance)
{
    subject s = shape_of(PALPA_BOX, 1, 0.3);
    build(&s);
    check_tolerance(&s, 20);
    free_subject(&s);
}
END_TEST

START_TEST(shapes_meet_their_tolerance_at_random_points)
{
    static const struct {
        palpa_shape shape;
        uint32_t cells;
        double tolerance, scale, shift;
        bool signs;
    } cases[] = {{PALPA_BOX, 1, 0.015, 1, 0, true},     {PALPA_BOX, 1, 0.03, 1, 0, false},
                 {PALPA_BOX, 3, 0.03, 1000, 0, true},   {PALPA_BOX, 3, 0.03, 0.001, 0.1, true},
                 {PALPA_SPHERE, 6, 0.01, 1, 0, true},   {PALPA_SHEET, 4, 0.01, 1, 0, false},
                 {PALPA_ORGAN, 12, 0.002, 1, 10, true}, {PALPA_TOOL, 8, 0.001, 1, 0, true}};
    subject s = shape_of(cases[_i].shape, cases[_i].cells, cases[_i].tolerance * cases[_i].scale);
    s.def.signs = cases[_i].signs;
    turn(&s.mesh, cases[_i].scale, cases[_i].shift);
    build(&s);
    ck_assert_uint_eq(s.info->jumps, 0);
    check_tolerance(&s, POINTS);
    free_subject(&s);
}
END_TEST

/* Specks that lie between the corners of any cell, and so between any probes of it. */
START_TEST(scattered_specks_are_not_missed)
{
    subject s = shape_of(PALPA_SHEET, 1, 0.02);
    palpa_mesh sheet = s.mesh;
    static double vertices[40][3][3];
    static uint32_t triangles[40 * 3];
    uint64_t seed = (uint64_t)_i + 1;
    for (uint32_t i = 0; i < 40 * 3; i++) {
        triangles[i] = i;
        for (int axis = 0; axis < 3; axis++)
            vertices[i / 3][i % 3][axis] =
                i % 3 ? vertices[i / 3][0][axis] + random_between(&seed, -0.002, 0.002)
                      : random_between(&seed, 0, 1);
    }
    s.mesh = (palpa_mesh){
        .vertices = **vertices, .vertex_count = 120, .triangles = triangles, .triangle_count = 40};
    s.def.signs = false;
    build(&s);
    check_tolerance(&s, POINTS);
    s.mesh = sheet;
    free_subject(&s);
}
END_TEST

/* The last two tolerances are too fine for the grid, and the last needs numbers of 4 bytes. */
START_TEST(grid_points_on_faces_edges_and_vertices_are_right)
{
    subject s = shape_of(PALPA_BOX, 2, (double[]){0.03, 0.004, 0.00005}[_i]);
    s.def.grid = (palpa_grid){{49, 50, 43}, {-0.75, -0.75, -0.75}, 1.0 / 32};
    build(&s);
    field_copy copy = copy_field(test_context(), s.field, false);
    float *sampled = calloc(copy.count, sizeof *sampled);
    sample(&s, copy.points, copy.count, sampled, NULL, NULL);
    ck_assert(memcmp(sampled, copy.values, copy.count * sizeof *sampled) == 0);
    size_t on_surface = 0, wrong = 0;
    for (size_t i = 0; i < copy.count; i++) {
        const double exact = distance_to_cube(copy.points + 3 * i);
        on_surface += exact == 0;
        wrong += !(fabs(copy.values[i] - exact) <= s.def.tolerance);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(on_surface, 33 * 33 * 33 - 31 * 31 * 31);

    const double worst = worst_sample_error(test_context(), s.field, &s.mesh, true, POINTS);
    ck_assert_double_le(worst, s.info->error_bound);
    ck_assert((s.info->error_bound > s.def.tolerance) == (_i > 0));
    ck_assert_double_le(s.info->error_bound, s.def.tolerance + 0.88 / 32);
    free(sampled);
    free_field_copy(&copy);
    free_subject(&s);
}
END_TEST

/* Every face between cells of any size lies in a plane of the grid. A line along an axis is sampled
 * just before and after each plane, and in the middle between them. */
START_TEST(values_are_continuous_across_levels_and_gradients_are_theirs)
{
    enum {
        CELLS = 128,
        COUNT = 3 * CELLS * 300
    };
    subject s = shape_of(PALPA_BOX, 1, 0.02);
    turn(&s.mesh, 1, 0);
    s.def.grid = (palpa_grid){{CELLS + 1, CELLS + 1, CELLS + 1}, {-1, -1, -1}, 2.0 / CELLS};
    build(&s);
    static float points[COUNT][3], values[COUNT], gradients[COUNT][3];
    const float step = 0x1p-20F, spacing = 2.0F / CELLS,
                places[3] = {step, spacing / 2, spacing - step};
    uint64_t seed = 3;
    for (size_t i = 0; i < COUNT; i++) {
        const size_t along = i % (3 * (size_t)CELLS), cell = along / 3;
        for (int axis = 0; axis < 3; axis++)
            points[i][axis] = along ? points[i - 1][axis] : (float)random_between(&seed, -1, 1);
        points[i][_i] = -1 + spacing * (float)cell + places[i % 3];
    }
    sample(&s, *points, COUNT, values, *gradients, NULL);
    double jump = 0, slope_error = 0;
    for (size_t i = 0; i < COUNT; i += 3) {
        if (i % (3 * (size_t)CELLS))
            jump = fmax(jump, fabsf(values[i] - values[i - 1]));
        const double slope = (values[i + 2] - values[i]) / (spacing - 2 * step);
        slope_error = fmax(slope_error, fabs(slope - gradients[i + 1][_i]));
    }
    ck_assert_double_lt(jump, 8 * step); /* the tolerance is 20,000 steps */
    ck_assert_double_lt(slope_error, 1e-4);
    ck_assert_uint_lt(s.info->bytes, (size_t)CELLS * CELLS * CELLS * sizeof(float) / 50);
    free_subject(&s);
}
END_TEST

START_TEST(a_hole_keeps_the_inside_and_its_jump_is_reported)
{
    subject s = shape_of(PALPA_BOX, 1, 0.04);
    s.mesh.triangle_count--;
    turn(&s.mesh, 1, 0);
    build(&s);
    ck_assert_uint_gt(s.info->jumps, 0);
    ck_assert_double_le(worst_grid_error(test_context(), s.field, &s.mesh, true), 0.04);
    check_tolerance(&s, 20000);
    free_subject(&s);
}
END_TEST

START_TEST(points_past_the_grid_get_a_lower_bound)
{
    subject s = shape_of(PALPA_BOX, 1, 0.03);
    s.def.grid = (palpa_grid){{_i ? 30 : 70, 70, 70}, {-0.7, -0.7, -0.7}, 0.02};
    build(&s);
    static float points[5000][3], values[5000];
    static uint32_t flags[5000];
    uint64_t seed = 9;
    for (size_t i = 0; i < 5000; i++)
        for (int axis = 0; axis < 3; axis++)
            points[i][axis] = (float)random_between(&seed, -1, 1);
    sample(&s, *points, 5000, values, NULL, flags);
    size_t past = 0, wrong = 0;
    for (size_t i = 0; i < 5000; i++) {
        const double exact = distance_to_cube(points[i]);
        past += flags[i] == PALPA_PAST_GRID;
        wrong += flags[i] ? fabsf(values[i]) > fabs(exact) + 1e-6 || values[i] * exact < 0
                          : fabs(values[i] - exact) > 0.03;
    }
    ck_assert(wrong == 0 && past > 3000 && past < 5000);
    free_subject(&s);
}
END_TEST

static bool stop_if_asked(void *asked, double fraction)
{
    ck_assert(fraction >= 0 && fraction <= 1);
    return !*(bool *)asked;
}

static bool have_same_bits(const field_copy *copy, palpa_field *field)
{
    field_copy other = copy_field(test_context(), field, false);
    const bool same = memcmp(copy->values, other.values, copy->count * sizeof(float)) == 0;
    free_field_copy(&other);
    return same;
}

START_TEST(an_update_gives_the_bits_of_a_new_field_unless_it_is_cancelled)
{
    subject s = shape_of(PALPA_SPHERE, 8, 0.03);
    bool stop = false;
    s.def.progress = (palpa_progress){.report = stop_if_asked, .user = &stop};
    build(&s);
    field_copy before = copy_field(test_context(), s.field, false);
    dent_round_vertex(&s.mesh, 0, 0.4, 2, 0.2);
    const palpa_array vertices = palpa_doubles(s.mesh.vertices, s.mesh.vertex_count);
    stop = true;
    ck_assert_int_eq(palpa_update_field(s.field, vertices), PALPA_CANCELLED);
    ck_assert(have_same_bits(&before, s.field));
    stop = false;
    ASSERT_OK(test_context(), (_i ? palpa_rebuild_field : palpa_update_field)(s.field, vertices));
    ck_assert(s.info->change == PALPA_REBUILT && !have_same_bits(&before, s.field));
    check_tolerance(&s, POINTS);

    subject fresh = {.mesh = s.mesh, .def = s.def};
    fresh.def.grid = s.info->grid;
    build(&fresh);
    field_copy after = copy_field(test_context(), fresh.field, false);
    ck_assert(have_same_bits(&after, s.field));
    free_field_copy(&before);
    free_field_copy(&after);
    fresh.mesh = (palpa_mesh){0};
    free_subject(&fresh);
    free_subject(&s);
}
END_TEST

START_TEST(bad_and_huge_requests_are_refused_with_their_cause)
{
    static const struct {
        double tolerance, band, shift;
        const char *cause;
    } cases[] = {{-1, 0, 0, "a length above 0"},
                 {NAN, 0, 0, "a length above 0"},
                 {0.1, 3, 0, "no band"},
                 {1e-4, 0, 100, "too fine for float32"},
                 {4e-5, 0, 0, "cells that a grid may have"},
                 {1.5e-4, 0, 0, "bytes while it is built"}};
    subject s = shape_of(PALPA_BOX, 1, cases[_i].tolerance);
    turn(&s.mesh, 1, cases[_i].shift);
    s.def.band = cases[_i].band;
    s.tree = tree_of_mesh(test_context(), &s.mesh);
    ck_assert_int_ne(palpa_create_field(s.tree, &s.def, &s.field), PALPA_OK);
    ck_assert_ptr_null(s.field);
    ASSERT_CONTAINS(palpa_context_message(test_context()), cases[_i].cause);
    free_subject(&s);
}
END_TEST

START_TEST(a_refusal_names_a_tolerance_that_gets_a_grid)
{
    subject s = shape_of(PALPA_BOX, 1, 1e-9);
    turn(&s.mesh, 1, 100 * _i);
    s.tree = tree_of_mesh(test_context(), &s.mesh);
    palpa_grid grid;
    ck_assert_int_eq(palpa_choose_field_grid(s.tree, &s.def, &grid), PALPA_INVALID_ARGUMENT);
    const char *message = palpa_context_message(test_context());
    ASSERT_CONTAINS(message, "must be at least");
    s.def.tolerance = strtod(strrchr(message, ' '), NULL);
    ASSERT_OK(test_context(), palpa_choose_field_grid(s.tree, &s.def, &grid));
    s.def.tolerance *= 0.97;
    ck_assert_int_eq(palpa_choose_field_grid(s.tree, &s.def, &grid), PALPA_INVALID_ARGUMENT);
    free_subject(&s);
}
END_TEST

static bool stop_unless_early(void *unused, double fraction)
{
    (void)unused;
    return fraction < 0.01;
}

/* The tolerance alone would need few patches, but the jump across the missing face spans
 * the grid, and needs more than any device may have. */
START_TEST(a_hole_in_a_huge_grid_is_refused_early)
{
    subject s = shape_of(PALPA_BOX, 1, 0.05);
    s.mesh.triangle_count -= 2;
    s.def.grid.spacing = 0.9 / PALPA_MAX_GRID_SIDE;
    for (size_t axis = 0; axis < 3; axis++) {
        const uint32_t *face = s.mesh.triangles + 3 * s.mesh.triangle_count;
        s.def.grid.shape[axis] = PALPA_MAX_GRID_SIDE;
        s.def.grid.origin[axis] = -0.44;
        for (int k = 0; k < 6; k++)
            s.def.grid.origin[axis] += s.mesh.vertices[3 * (size_t)face[k] + axis] / 6;
    }
    s.def.progress.report = stop_unless_early;
    s.tree = tree_of_mesh(test_context(), &s.mesh);
    ck_assert_int_eq(palpa_create_field(s.tree, &s.def, &s.field), PALPA_OUT_OF_MEMORY);
    ASSERT_CONTAINS(palpa_context_message(test_context()), "bytes while it is built");
    free_subject(&s);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_test(add_group(suite, "small"), a_tiny_field_meets_its_tolerance);
    TCase *group = add_group(suite, "adaptive");
    tcase_add_loop_test(group, shapes_meet_their_tolerance_at_random_points, 0, 8);
    tcase_add_loop_test(group, scattered_specks_are_not_missed, 0, 2);
    tcase_add_loop_test(group, grid_points_on_faces_edges_and_vertices_are_right, 0, 3);
    tcase_add_loop_test(group, values_are_continuous_across_levels_and_gradients_are_theirs, 0, 3);
    tcase_add_test(group, a_hole_keeps_the_inside_and_its_jump_is_reported);
    tcase_add_loop_test(group, points_past_the_grid_get_a_lower_bound, 0, 2);
    tcase_add_loop_test(group, an_update_gives_the_bits_of_a_new_field_unless_it_is_cancelled, 0,
                        2);
    tcase_add_loop_test(group, bad_and_huge_requests_are_refused_with_their_cause, 0, 6);
    tcase_add_loop_test(group, a_refusal_names_a_tolerance_that_gets_a_grid, 0, 2);
    tcase_add_test(group, a_hole_in_a_huge_grid_is_refused_early);
}
