/* Reading and sampling the field of a cube, whose distances have a closed form. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

enum {
    POINTS = 2000
};

typedef struct cube {
    palpa_mesh mesh;
    palpa_hierarchy *tree;
    palpa_field *field;
} cube;

typedef struct sampled {
    double points[POINTS][3], values[POINTS], gradients[POINTS][3];
    uint32_t flags[POINTS];
} sampled;

/* Of side 1, round the origin. */
static cube make_cube(const palpa_field_def *def)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 1;
    cube c = {0};
    ck_assert_int_eq(palpa_make_shape(&shape, &c.mesh, NULL), PALPA_OK);
    ASSERT_OK(
        test_context(),
        palpa_create_hierarchy(test_context(), palpa_doubles(c.mesh.vertices, c.mesh.vertex_count),
                               palpa_indices(c.mesh.triangles, c.mesh.triangle_count), &c.tree));
    ASSERT_OK(test_context(), palpa_create_field(c.tree, def, &c.field));
    return c;
}

static void free_cube(cube *c)
{
    palpa_destroy_field(c->field);
    palpa_destroy_hierarchy(c->tree);
    palpa_free_mesh(&c->mesh);
}

static double distance_to_cube(const double p[3])
{
    const double x = fabs(p[0]) - 0.5, y = fabs(p[1]) - 0.5, z = fabs(p[2]) - 0.5;
    return hypot(hypot(fmax(x, 0), fmax(y, 0)), fmax(z, 0)) + fmin(fmax(fmax(x, y), z), 0);
}

static void sample(const cube *c, sampled *s, size_t count)
{
    ASSERT_OK(test_context(), palpa_sample_field(c->field, palpa_doubles(*s->points, count),
                                                 palpa_doubles(s->values, count),
                                                 palpa_doubles(*s->gradients, count),
                                                 palpa_indices(s->flags, count)));
}

static palpa_field_def def_of(size_t side, double origin, double spacing)
{
    palpa_field_def def = palpa_default_field_def();
    def.grid = (palpa_grid){{side, side + 1, side + 2}, {origin, origin, origin}, spacing};
    return def;
}

START_TEST(a_field_that_is_linear_in_a_cell_is_sampled_exactly)
{
    const palpa_field_def def = def_of(2, 0, 0.125);
    cube c = make_cube(&def);
    static sampled s = {.points = {{0.03, 0.02, 0.3}, {0.125, 0.25, 0.375}, {0.01, 0.01, 0.75}}};
    sample(&c, &s, 3);
    ck_assert_double_eq_tol(s.values[0], -0.2, 1e-6);
    for (int axis = 0; axis < 3; axis++)
        ck_assert_double_eq_tol(s.gradients[0][axis], axis == 2, 1e-6);
    ck_assert_double_eq(s.values[1], -0.125); /* the grid's last point is within it */
    ck_assert_uint_eq(s.flags[0] | s.flags[1], 0);
    ck_assert_uint_eq(s.flags[2], PALPA_PAST_GRID);
    ck_assert_double_eq_tol(s.values[2], 0.25, 1e-5);
    ck_assert(palpa_describe_field(c.field)->leaves_grid);
    free_cube(&c);
}
END_TEST

/* Whole, banded, with the mesh leaving the grid, and that with a band. */
static palpa_field_def def_for(int kind)
{
    palpa_field_def def = def_of(kind < 2 ? 41 : 19, -0.81, 0.04);
    def.band = kind % 2 ? 3 : 0;
    return def;
}

START_TEST(samples_are_near_the_truth_or_are_flagged_lower_bounds)
{
    const palpa_field_def def = def_for(_i);
    const double h = def.grid.spacing;
    cube c = make_cube(&def);
    ck_assert_int_eq(palpa_describe_field(c.field)->leaves_grid, _i >= 2);
    static sampled s;
    uint64_t seed = 7;
    for (size_t i = 0; i < 3 * (size_t)POINTS; i++)
        s.points[i / 3][i % 3] = (float)(random_between(&seed, -1, 1) * (i < 90 ? 1e6 : 0.9));
    sample(&c, &s, POINTS);
    size_t plain = 0;
    for (size_t i = 0; i < POINTS; i++) {
        const double truth = distance_to_cube(s.points[i]);
        bool past_grid = false;
        for (int axis = 0; axis < 3; axis++) {
            const double place = (s.points[i][axis] - def.grid.origin[axis]) / h;
            past_grid |= place < 0 || place > (double)def.grid.shape[axis] - 1;
        }
        ck_assert_int_eq((s.flags[i] & PALPA_PAST_GRID) != 0, past_grid);
        if (!s.flags[i]) {
            ck_assert_double_eq_tol(s.values[i], truth, 0.87 * h); /* half a cell's diagonal */
            plain++;
            continue;
        }
        ck_assert_double_le(fabs(s.values[i]), fabs(truth));
        ck_assert_double_ge(s.values[i] * truth, 0);
        if (!past_grid) {
            ck_assert_double_gt(fabs(truth), (def.band - 1.74) * h);
            ck_assert_double_gt(fabs(s.values[i]), (def.band - 1.74) * h);
        } else if (truth > 0) /* the cube is its own box */
            ck_assert_double_gt(s.values[i], 0.999 * truth);
    }
    ck_assert_uint_gt(plain, 20);
    free_cube(&c);
}
END_TEST

START_TEST(gradients_are_the_slopes_of_the_values)
{
    const palpa_field_def def = def_of(9, -1, 0.25);
    cube c = make_cube(&def);
    static sampled s;
    uint64_t seed = 11;
    const double step = 0.05;
    for (size_t i = 0; i < POINTS; i += 4)
        for (size_t axis = 0; axis < 3; axis++) {
            const double p =
                0.25 * (random_bits(&seed) % 8) - 1 + random_between(&seed, 0.01, 0.19);
            for (size_t k = 0; k < 4; k++)
                s.points[i + k][axis] = p + (k == axis + 1 ? step : 0);
        }
    sample(&c, &s, POINTS);
    for (size_t i = 0; i < POINTS; i += 4)
        for (size_t axis = 0; axis < 3; axis++)
            ck_assert_double_eq_tol(s.gradients[i][axis],
                                    (s.values[i + axis + 1] - s.values[i]) / step, 1e-4);
    free_cube(&c);
}
END_TEST

START_TEST(reading_gives_every_point_in_order)
{
    palpa_field_def def = def_for(_i);
    if (_i == 1) /* more than one batch */
        def.grid = (palpa_grid){{101, 102, 103}, {-0.8, -0.8, -0.8}, 0.016};
    cube c = make_cube(&def);
    const size_t *shape = def.grid.shape, count = shape[0] * shape[1] * shape[2];
    const double limit = def.band > 0 ? def.band * def.grid.spacing : INFINITY;
    double *values = calloc(count, 2 * sizeof *values), worst = 0;
    ASSERT_OK(test_context(),
              palpa_read_field(c.field, palpa_host_array(values, PALPA_FLOAT64, count, 16),
                               (palpa_array){0}));
    for (size_t n = 0; n < count; n++) {
        const size_t index[3] = {n / shape[2] / shape[1], n / shape[2] % shape[1], n % shape[2]};
        double p[3];
        for (int axis = 0; axis < 3; axis++)
            p[axis] = def.grid.origin[axis] + def.grid.spacing * (double)index[axis];
        worst = fmax(worst, fabs(values[2 * n] - fmin(fmax(distance_to_cube(p), -limit), limit)));
        worst = fmax(worst, fabs(values[2 * n + 1]));
    }
    ck_assert_double_lt(worst, 1e-6);
    free(values);
    free_cube(&c);
}
END_TEST

static void assert_refused(palpa_status status, const char *words)
{
    ck_assert_int_eq(status, PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), words);
}

START_TEST(mistakes_are_named)
{
    palpa_field_def def = def_of(2, 0, 1);
    cube c = make_cube(&def);
    const palpa_array none = {0};
    float numbers[24] = {NAN};
    uint32_t triangles[24];
    assert_refused(palpa_read_field(c.field, palpa_floats(numbers, 23), none), "24 points");
    assert_refused(palpa_read_field(c.field, none, palpa_indices(triangles, 24)), "no triangles");
    assert_refused(palpa_sample_field(c.field, palpa_floats(numbers, 1), none, none, none), "NaN");

    palpa_field *field = NULL;
    def.grid.shape[1] = 1;
    assert_refused(palpa_create_field(c.tree, &def, &field), "1 points along y");
    def = def_of(2, 1e6, 0.01);
    assert_refused(palpa_create_field(c.tree, &def, &field), "too fine for float32");
    def = def_of(2, 0, NAN);
    assert_refused(palpa_create_field(c.tree, &def, &field), "spacing");
    def = palpa_default_field_def();
    def.band = 1;
    assert_refused(palpa_create_field(c.tree, &def, &field), "band");
    def.band = 0;
    def.resolution = 10000;
    ck_assert_int_eq(palpa_create_field(c.tree, &def, &field), PALPA_OUT_OF_MEMORY);
    ASSERT_CONTAINS(palpa_context_message(test_context()), "4000000000000 bytes");
    ASSERT_CONTAINS(palpa_context_message(test_context()), "band");
    ck_assert_ptr_null(field);
    free_cube(&c);
}
END_TEST

START_TEST(the_grid_is_the_padded_box_in_cells)
{
    palpa_field_def def = palpa_default_field_def();
    def.resolution = 11;
    cube c = make_cube(&def);
    const palpa_field_info *info = palpa_describe_field(c.field);
    ck_assert_double_eq_tol(info->grid.spacing, 0.1, 1e-12);
    for (int axis = 0; axis < 3; axis++) {
        ck_assert_uint_eq(info->grid.shape[axis], 11);
        ck_assert_double_eq_tol(info->grid.origin[axis], -0.5, 1e-12);
    }
    ck_assert(!info->leaves_grid);
    free_cube(&c);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_test(add_group(suite, "small"), a_field_that_is_linear_in_a_cell_is_sampled_exactly);
    TCase *group = add_group(suite, "sampling");
    tcase_add_loop_test(group, samples_are_near_the_truth_or_are_flagged_lower_bounds, 0, 4);
    tcase_add_test(group, gradients_are_the_slopes_of_the_values);
    tcase_add_loop_test(group, reading_gives_every_point_in_order, 0, 4);
    tcase_add_test(group, mistakes_are_named);
    tcase_add_test(group, the_grid_is_the_padded_box_in_cells);
}
