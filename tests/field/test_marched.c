#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "field/heap.h"

typedef struct body {
    palpa_mesh mesh;
    palpa_hierarchy *tree;
    palpa_field *field;
    const palpa_field_info *info;
    size_t count;
} body;

static palpa_field_def marched_def(size_t resolution)
{
    palpa_field_def def = palpa_default_field_def();
    def.method = PALPA_MARCHING;
    def.resolution = resolution;
    return def;
}

static palpa_array vertices_of(const body *b)
{
    return palpa_doubles(b->mesh.vertices, b->mesh.vertex_count);
}

/* Of unit size, about the origin. The last `missing` triangles are left out. */
static body make_body(palpa_shape shape, uint32_t cells, size_t missing, const palpa_field_def *def)
{
    palpa_context *context = test_context();
    palpa_shape_def made = palpa_default_shape_def(shape);
    made.cells[0] = made.cells[1] = cells;
    made.cells[2] = shape == PALPA_SHEET ? 0 : cells;
    body b = {.count = 0};
    ck_assert_int_eq(palpa_make_shape(&made, &b.mesh, NULL), PALPA_OK);
    const palpa_array triangles = palpa_indices(b.mesh.triangles, b.mesh.triangle_count - missing);
    ASSERT_OK(context, palpa_create_hierarchy(context, vertices_of(&b), triangles, &b.tree));
    ASSERT_OK(context, palpa_create_field(b.tree, def, &b.field));
    b.info = palpa_describe_field(b.field);
    b.count = count_points(&b.info->grid);
    return b;
}

static void free_body(body *b)
{
    palpa_destroy_field(b->field);
    palpa_destroy_hierarchy(b->tree);
    palpa_free_mesh(&b->mesh);
}

static double *read_values(const body *b, palpa_field *field)
{
    double *values = calloc(b->count, sizeof *values);
    ASSERT_OK(test_context(),
              palpa_read_field(field, palpa_doubles(values, b->count), (palpa_array){0}));
    return values;
}

/* Of a new field on the body's grid, for its mesh as it is now. */
static double *fresh_values(const body *b, palpa_field_method method, bool signs)
{
    palpa_field_def def = palpa_default_field_def();
    def.method = method;
    def.grid = b->info->grid;
    def.signs = signs;
    palpa_field *field = NULL;
    ASSERT_OK(test_context(), palpa_create_field(b->tree, &def, &field));
    double *values = read_values(b, field);
    palpa_destroy_field(field);
    return values;
}

/* The largest difference from the body's field, in cells. Signs must agree. Frees `others`. */
static double gap_from(const body *b, double *others)
{
    double *values = read_values(b, b->field), gap = 0;
    for (size_t i = 0; i < b->count; i++) {
        if (!isfinite(values[i]) || signbit(values[i]) != signbit(others[i]))
            ck_abort_msg("point %zu has %g against %g", i, values[i], others[i]);
        gap = fmax(gap, fabs(values[i] - others[i]));
    }
    free(values);
    free(others);
    return gap / b->info->grid.spacing;
}

static double gap_from_rebuild(const body *b)
{
    return gap_from(b, fresh_values(b, PALPA_MARCHING, true));
}

/* Pushes the vertices near one of them toward the origin, by a share of the way. */
static palpa_status dent(body *b, size_t vertex, double radius, double depth)
{
    double centre[3];
    memcpy(centre, b->mesh.vertices + 3 * vertex, sizeof centre);
    for (size_t i = 0; i < b->mesh.vertex_count; i++) {
        double *p = b->mesh.vertices + 3 * i;
        const double from = hypot(hypot(p[0] - centre[0], p[1] - centre[1]), p[2] - centre[2]);
        for (int axis = 0; axis < 3 && from < radius; axis++)
            p[axis] *= 1 - depth * pow(1 - pow(from / radius, 2), 2);
    }
    return palpa_update_field(b->field, vertices_of(b));
}

static void assert_marched_from_exact(const body *b, bool signs)
{
    const palpa_grid *grid = &b->info->grid;
    double *exact = fresh_values(b, PALPA_EXACT, signs), *found = read_values(b, b->field);
    double *expected = calloc(b->count, sizeof *expected);
    for (size_t i = 0; i < b->count; i++) {
        const bool near = fabs(exact[i]) < 2 * (float)grid->spacing;
        if (near && found[i] != exact[i])
            ck_abort_msg("point %zu has %.9g, and not the exact %.9g", i, found[i], exact[i]);
        bool on_face = false;
        for (int side = 0; side < 6; side++)
            on_face |= neighbour_of(grid, i, side) == SIZE_MAX;
        expected[i] = near || (on_face && b->info->leaves_grid) ? fabs(exact[i]) : INFINITY;
    }
    march_with_heap(grid, expected);
    for (size_t i = 0; i < b->count; i++)
        expected[i] = copysign(expected[i], exact[i]);
    ck_assert_double_lt(gap_from(b, expected), 1e-4);
    /* First-order marching stays within a cell or so on grids of this size. */
    ck_assert_double_lt(gap_from(b, exact), 1.25);
    free(found);
}

START_TEST(a_small_field_is_marched_and_patched)
{
    palpa_field_def def = marched_def(2);
    def.grid = (palpa_grid){{11, 2, 3}, {-0.5, -0.5, -0.03}, 0.09};
    def.signs = false;
    body b = make_body(PALPA_SHEET, 4, 0, &def);
    b.mesh.vertices[2] += 0.05;
    ASSERT_OK(test_context(), palpa_update_field(b.field, vertices_of(&b)));
    ck_assert_int_ne(b.info->change, PALPA_REBUILT);
    ck_assert_double_lt(gap_from(&b, fresh_values(&b, PALPA_MARCHING, false)), 0.25);
    free_body(&b);
}
END_TEST

START_TEST(closed_open_and_unsigned_meshes_get_what_a_heap_gives)
{
    static const struct {
        palpa_shape shape;
        size_t missing;
        bool signs;
    } cases[] = {{PALPA_SPHERE, 0, true},
                 {PALPA_SPHERE, 90, true},
                 {PALPA_BOX, 0, false},
                 {PALPA_SHEET, 0, false}};
    palpa_field_def def = marched_def(43);
    def.signs = cases[_i].signs;
    body b = make_body(cases[_i].shape, 8, cases[_i].missing, &def);
    assert_marched_from_exact(&b, def.signs);
    free_body(&b);
}
END_TEST

START_TEST(a_mesh_may_cross_the_grid_hold_it_or_be_far_from_it)
{
    static const palpa_grid grids[] = {{{30, 17, 22}, {0.01, -0.1, 0.1}, 0.03},
                                       {{13, 18, 11}, {-0.1, -0.1, 0}, 0.01},
                                       {{19, 9, 14}, {3, -2, 1}, 0.05}};
    palpa_field_def def = marched_def(2);
    def.grid = grids[_i];
    body b = make_body(PALPA_SPHERE, 8, 0, &def);
    ck_assert(b.info->leaves_grid);
    assert_marched_from_exact(&b, true);
    ASSERT_OK(test_context(), dent(&b, 5, 0.3, -0.2));
    ck_assert_double_lt(gap_from_rebuild(&b), 0.25);
    free_body(&b);
}
END_TEST

static double mean_error_of_box(size_t side)
{
    palpa_field_def def = marched_def(2);
    def.grid = (palpa_grid){{side, side, side}, {-1.01, -1.02, -1.03}, 2.0 / (double)side};
    body b = make_body(PALPA_BOX, 1, 0, &def);
    double *values = read_values(&b, b.field), sum = 0, q[3];
    for (size_t i = 0; i < b.count; i++) {
        place_point(&def.grid, i, q);
        for (int axis = 0; axis < 3; axis++)
            q[axis] = fabs(q[axis]) - 0.5;
        const double truth = hypot(hypot(fmax(q[0], 0), fmax(q[1], 0)), fmax(q[2], 0)) +
                             fmin(fmax(fmax(q[0], q[1]), q[2]), 0);
        sum += fabs(values[i] - truth);
    }
    free(values);
    free_body(&b);
    return sum / (double)b.count;
}

/* Round edges, the error goes as h log(1 / h), so it falls by less than half each time. */
START_TEST(values_converge_to_the_closed_form)
{
    const double errors[] = {mean_error_of_box(32), mean_error_of_box(64), mean_error_of_box(128)};
    ck_assert_double_lt(errors[0], 0.25 * 2 / 32);
    ck_assert_double_lt(errors[1], 0.9 * errors[0]);
    ck_assert_double_lt(errors[2], 0.75 * errors[1]);
}
END_TEST

START_TEST(an_update_says_what_it_did)
{
    palpa_context *context = test_context();
    palpa_field_def def = marched_def(80);
    def.blend = _i == 0 ? 3 : 0;
    body b = make_body(PALPA_SPHERE, 24, 0, &def);
    ASSERT_OK(context, dent(&b, 0, 0.1, 0));
    ck_assert_int_eq(b.info->change, PALPA_UNCHANGED);
    ck_assert_uint_eq(b.info->recomputed, 0);

    ASSERT_OK(context, dent(&b, 0, 0.1, 0.0005));
    ck_assert_int_eq(b.info->change, PALPA_PATCHED);
    ck_assert(b.info->recomputed > 0 && b.info->recomputed < b.count / 16);
    ck_assert_double_lt(gap_from_rebuild(&b), 0.25);

    ASSERT_OK(context, dent(&b, 0, 0.1, 0.1));
    ck_assert_int_eq(b.info->change, PALPA_WIDENED);
    ck_assert_double_lt(gap_from_rebuild(&b), 0.25);

    ASSERT_OK(context, dent(&b, 0, 5, 0.1));
    ck_assert_int_eq(b.info->change, PALPA_REBUILT);
    ck_assert_double_eq(gap_from_rebuild(&b), 0);
    free_body(&b);
}
END_TEST

/* Lifting a box's top by a tenth of a cell lowers all the values above it by as much. That is too
 * little to widen the patch, so the blend shows as a smooth step. */
START_TEST(the_blend_spreads_a_step_over_its_width)
{
    palpa_field_def def = marched_def(2);
    def.grid = (palpa_grid){{24, 24, 80}, {-0.59, -0.59, -0.59}, 0.05};
    def.blend = _i == 0 ? 3 : 11;
    body b = make_body(PALPA_BOX, 4, 0, &def);
    double *before = read_values(&b, b.field);
    for (size_t i = 0; i < b.mesh.vertex_count; i++)
        b.mesh.vertices[3 * i + 2] += b.mesh.vertices[3 * i + 2] == 0.5 ? 0.005 : 0;
    ASSERT_OK(test_context(), palpa_update_field(b.field, vertices_of(&b)));
    ck_assert_int_ne(b.info->change, PALPA_REBUILT);
    double *after = read_values(&b, b.field), last = 1;
    int between = 0;
    for (size_t k = 23, column = (12 * 24 + 12) * 80; k < 80; k++) {
        const double share = (before[column + k] - after[column + k]) / 0.005;
        ck_assert(share < last + 1e-3 && last - share < 1.5 / (def.blend + 1));
        between += share > 0.01 && share < 0.99;
        last = share;
    }
    ck_assert_double_eq(last, 0);
    ck_assert_int_eq(between, (int)def.blend);
    free(before);
    free(after);
    free_body(&b);
}
END_TEST

/* The top starts and ends on points of the grid, and those that it leaves are soon past the band.
 */
START_TEST(a_face_may_jump_by_many_cells)
{
    palpa_field_def def = marched_def(2);
    def.grid = (palpa_grid){{41, 41, 49}, {-0.625, -0.625, -0.625}, 0.03125};
    body b = make_body(PALPA_BOX, 8, 0, &def);
    const double tops[] = {0.5, 0.75, 0.40625, 0.5};
    for (int step = 1; step < 4; step++) {
        for (size_t i = 0; i < b.mesh.vertex_count; i++)
            if (b.mesh.vertices[3 * i + 2] == tops[step - 1])
                b.mesh.vertices[3 * i + 2] = tops[step];
        ASSERT_OK(test_context(), palpa_update_field(b.field, vertices_of(&b)));
        ck_assert_int_ne(b.info->change, PALPA_REBUILT);
        ck_assert_double_lt(gap_from_rebuild(&b), 0.25);
    }
    free_body(&b);
}
END_TEST

/* First one place sinks by steps that are each too small to show at a seam. Then dents and bumps of
 * all sizes come anywhere, the rim of a hole included. */
START_TEST(a_thousand_updates_stay_within_a_quarter_of_a_cell)
{
    const palpa_field_def def = marched_def(40);
    body b = make_body(PALPA_SPHERE, 8, 6, &def);
    uint64_t seed = 4;
    int patches = 0;
    for (int step = 1; step <= 1000; step++) {
        const size_t vertex = step <= 500 ? 0 : random_bits(&seed) % b.mesh.vertex_count;
        const double depth = step <= 500 ? 0.0004 : random_between(&seed, -0.04, 0.05);
        ASSERT_OK(test_context(), dent(&b, vertex, random_between(&seed, 0.05, 0.2), depth));
        patches += b.info->change == PALPA_PATCHED || b.info->change == PALPA_WIDENED;
        if (step % 50 == 0)
            ck_assert_double_lt(gap_from_rebuild(&b), 0.25);
    }
    ck_assert_int_eq(patches, 1000);
    free_body(&b);
}
END_TEST

static bool count_down(void *user, double fraction)
{
    ck_assert(fraction >= 0 && fraction <= 1);
    return (*(int *)user)-- != 0;
}

START_TEST(a_cancelled_update_changes_nothing_and_the_next_catches_up)
{
    int left = -1;
    palpa_field_def def = marched_def(32);
    def.progress = (palpa_progress){.report = count_down, .user = &left};
    palpa_status status = PALPA_CANCELLED;
    for (int allowed = 0; status == PALPA_CANCELLED; allowed++) {
        body b = make_body(PALPA_SPHERE, 8, 0, &def);
        double *before = read_values(&b, b.field);
        left = allowed;
        status = dent(&b, 0, 0.2, 0.2);
        left = -1;
        ck_assert(status == PALPA_CANCELLED || (status == PALPA_OK && allowed > 1));
        if (status == PALPA_CANCELLED)
            ck_assert_double_eq(gap_from(&b, before), 0);
        else
            free(before);
        ASSERT_OK(test_context(), dent(&b, 0, 0.2, 0));
        ck_assert_double_lt(gap_from_rebuild(&b), 0.25);
        free_body(&b);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small"), *large = add_group(suite, "large");
    tcase_add_test(small, a_small_field_is_marched_and_patched);
    tcase_add_loop_test(large, closed_open_and_unsigned_meshes_get_what_a_heap_gives, 0, 4);
    tcase_add_loop_test(large, a_mesh_may_cross_the_grid_hold_it_or_be_far_from_it, 0, 3);
    tcase_add_test(large, values_converge_to_the_closed_form);
    tcase_add_loop_test(large, an_update_says_what_it_did, 0, 2);
    tcase_add_loop_test(large, the_blend_spreads_a_step_over_its_width, 0, 2);
    tcase_add_test(large, a_face_may_jump_by_many_cells);
    tcase_add_test(large, a_thousand_updates_stay_within_a_quarter_of_a_cell);
    tcase_add_test(large, a_cancelled_update_changes_nothing_and_the_next_catches_up);
}
