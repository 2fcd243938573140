/* Exact fields: closed forms, imperfect meshes, bands and updates. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/exact_fields.h"
#include "support/jobs.h"
#include "support/winding.h"

typedef struct subject {
    palpa_context *context;
    palpa_mesh mesh;
    palpa_field_def def;
    palpa_hierarchy *tree;
    palpa_field *field;
} subject;

static subject empty_subject(size_t resolution, double band)
{
    subject s = {.context = test_context(), .def = palpa_default_field_def()};
    s.def.resolution = resolution;
    s.def.band = band;
    s.def.triangles = true;
    return s;
}

/* With three vertices of its own. */
static void add_corners(palpa_mesh *mesh, const double corners[9])
{
    const size_t first = mesh->vertex_count;
    mesh->vertices = realloc(mesh->vertices, 3 * (first + 3) * sizeof(double));
    mesh->triangles = realloc(mesh->triangles, (first + 3) * sizeof(uint32_t));
    memcpy(mesh->vertices + 3 * first, corners, 9 * sizeof(double));
    for (uint32_t k = 0; k < 3; k++)
        mesh->triangles[first + k] = (uint32_t)first + k;
    mesh->vertex_count += 3;
    mesh->triangle_count++;
}

typedef struct part {
    palpa_shape shape; /* a box or a sphere */
    uint32_t cells;
    double size, centre[3];
    bool inward, open; /* an open one lacks the triangles in its top tenth */
} part;

static void add_part(palpa_mesh *mesh, part p)
{
    palpa_shape_def def = palpa_default_shape_def(p.shape);
    def.cells[0] = def.cells[1] = def.cells[2] = p.cells;
    palpa_mesh shape;
    ck_assert_int_eq(palpa_make_shape(&def, &shape, NULL), PALPA_OK);
    for (size_t t = 0; t < shape.triangle_count; t++) {
        double corners[9], lowest = INFINITY;
        for (size_t k = 0; k < 3; k++) {
            const double *v = shape.vertices + 3 * shape.triangles[3 * t + (p.inward ? 2 - k : k)];
            for (size_t axis = 0; axis < 3; axis++)
                corners[3 * k + axis] = p.centre[axis] + p.size * v[axis];
            lowest = fmin(lowest, v[2]);
        }
        if (!p.open || lowest < 0.4)
            add_corners(mesh, corners);
    }
    palpa_free_mesh(&shape);
}

static part unit_cube(double scale)
{
    return (part){.shape = PALPA_BOX, 1, scale, {scale / 2, scale / 2, scale / 2}};
}

static part ball(uint32_t cells, double size)
{
    return (part){.shape = PALPA_SPHERE, cells, size};
}

/* Round the z axis, with radii 1 and 0.375. */
static void add_torus(palpa_mesh *mesh, int around, int across)
{
    static const int steps[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    for (int t = 0; t < 2 * around * across; t++) {
        double corners[9];
        for (size_t k = 0; k < 3; k++) {
            const int *step = steps[3 * (size_t)(t % 2) + k];
            const double u = 2 * M_PI * ((t / 2 + step[0]) % around) / around;
            const int ring = t / 2 / around;
            const double v = 2 * M_PI * ((ring + step[1]) % across) / across;
            corners[3 * k] = (1 + 0.375 * cos(v)) * cos(u);
            corners[3 * k + 1] = (1 + 0.375 * cos(v)) * sin(u);
            corners[3 * k + 2] = 0.375 * sin(v);
        }
        add_corners(mesh, corners);
    }
}

static void build(subject *s)
{
    s->tree = tree_of_mesh(s->context, &s->mesh);
    ASSERT_OK(s->context, palpa_create_field(s->tree, &s->def, &s->field));
}

static size_t check(const subject *s)
{
    return check_against_queries(s->context, s->field, &s->def, &s->mesh);
}

static palpa_status try_update(const subject *s)
{
    return palpa_update_field(s->field, palpa_doubles(s->mesh.vertices, s->mesh.vertex_count));
}

static const palpa_field_info *update(const subject *s)
{
    ASSERT_OK(s->context, try_update(s));
    check(s);
    return palpa_describe_field(s->field);
}

static void finish(subject *s)
{
    palpa_destroy_field(s->field);
    palpa_destroy_hierarchy(s->tree);
    free(s->mesh.vertices);
    free(s->mesh.triangles);
}

/* Builds the field on a grid that starts at the point. */
static float value_at(subject *s, double x, double y, double z)
{
    s->def.grid = (palpa_grid){{2, 2, 2}, {x, y, z}, 0.125};
    build(s);
    field_copy copy = copy_field(s->context, s->field, false);
    const float value = copy.values[0];
    free_field_copy(&copy);
    finish(s);
    return value;
}

static double to_cube(const float *p)
{
    const double x = fabs(p[0] - 0.5) - 0.5, y = fabs(p[1] - 0.5) - 0.5, z = fabs(p[2] - 0.5) - 0.5;
    return hypot(hypot(fmax(x, 0), fmax(y, 0)), fmax(z, 0)) + fmin(fmax(fmax(x, y), z), 0);
}

static field_copy field_of_cube(double scale, double band)
{
    subject s = empty_subject(0, band);
    add_part(&s.mesh, unit_cube(scale));
    s.def.grid = (palpa_grid){{17, 17, 17}, {-2 * scale, -2 * scale, -2 * scale}, scale / 4};
    build(&s);
    const field_copy copy = copy_field(s.context, s.field, true);
    finish(&s);
    return copy;
}

/* Case D1: many points lie on faces, edges and vertices, or in line with them. */
START_TEST(a_cube_has_its_closed_form)
{
    const double band = _i ? 0.5 : INFINITY;
    field_copy copy = field_of_cube(1, 2 * _i);
    for (size_t i = 0; i < copy.count; i++) {
        const double expected = fmin(to_cube(copy.points + 3 * i), band);
        ck_assert_double_eq_tol(copy.values[i], expected, 1e-6);
        ck_assert_int_eq(copy.values[i] == 0, expected == 0);
        ck_assert_int_eq(!signbit(copy.values[i]), expected >= 0);
    }
    free_field_copy(&copy);
}
END_TEST

/* Case I6. */
START_TEST(a_power_of_two_changes_no_mantissa)
{
    const double scale = _i % 2 ? 0x1p10 : 0x1p-10, band = _i < 2 ? 0 : 2;
    field_copy plain = field_of_cube(1, band), scaled = field_of_cube(scale, band);
    for (size_t i = 0; i < plain.count; i++)
        ck_assert_double_eq(scaled.values[i], scale * plain.values[i]);
    ck_assert_mem_eq(scaled.triangles, plain.triangles, plain.count * sizeof(uint32_t));
    free_field_copy(&plain);
    free_field_copy(&scaled);
}
END_TEST

/* The tolerances are how far the flat triangles sag. */
START_TEST(a_sphere_and_a_torus_have_their_closed_forms)
{
    subject s = empty_subject(30, 0);
    if (_i)
        add_torus(&s.mesh, 96, 48);
    else
        add_part(&s.mesh, ball(24, 2));
    build(&s);
    field_copy copy = copy_field(s.context, s.field, false);
    for (size_t i = 0; i < copy.count; i++) {
        const double x = copy.points[3 * i], y = copy.points[3 * i + 1], z = copy.points[3 * i + 2];
        const double expected = _i ? hypot(hypot(x, y) - 1, z) - 0.375 : hypot(hypot(x, y), z) - 1;
        ck_assert_double_eq_tol(copy.values[i], expected, 0.002);
    }
    free_field_copy(&copy);
    finish(&s);
}
END_TEST

/* Case D2. */
START_TEST(a_hole_changes_signs_and_not_distances)
{
    subject s = empty_subject(0, 0);
    part cube = unit_cube(1);
    cube.open = true;
    add_part(&s.mesh, cube);
    ck_assert_uint_eq(s.mesh.triangle_count, 10);
    ck_assert_float_eq_tol(value_at(&s, 0.5, 0.5, 0.5 + _i), _i ? sqrtf(0.5F) : -0.5F, 1e-6F);
}
END_TEST

/* Case D3. */
START_TEST(triangles_without_area_are_segments_and_points)
{
    static const double corners[3][9] = {
        {0, 0, 0, 2, 0, 0, 2, 0, 0}, {0, 0, 0, 2, 0, 0, 0.5, 0, 0}, {1, 0, 0, 1, 0, 0, 1, 0, 0}};
    subject s = empty_subject(0, 0);
    s.def.signs = _i >= 3;
    add_corners(&s.mesh, corners[_i % 3]);
    ck_assert_float_eq(value_at(&s, 1, 3, 4), 5);
}
END_TEST

/* Case D4. */
START_TEST(a_point_in_two_parts_is_inside)
{
    subject s = empty_subject(0, 0);
    add_part(&s.mesh, unit_cube(1));
    add_part(&s.mesh, (part){.shape = PALPA_BOX, 1, 1, {1, 0.75, 0.75}});
    ck_assert_float_eq(value_at(&s, 0.75, 0.625, 0.625), -0.25F);
}
END_TEST

enum {
    CLOSED,
    OPEN,
    INSIDE_OUT,
    DOUBLED,
    OVERLAPPING,
    HOLLOW,
    WRONG_FACE,
    CRACKED,
    FAR_AWAY,
    KINDS
};

static void add_imperfect(palpa_mesh *mesh, int kind)
{
    part p = ball(kind == CRACKED ? 5 : 6, 1);
    p.open = kind == OPEN || kind == INSIDE_OUT || kind == DOUBLED || kind == FAR_AWAY;
    p.inward = kind == INSIDE_OUT;
    p.centre[0] = kind == FAR_AWAY ? 4000 : 0;
    add_part(mesh, p);
    if (kind == DOUBLED)
        add_part(mesh, p);
    if (kind == OVERLAPPING)
        add_part(mesh, (part){.shape = PALPA_BOX, 2, 0.6, {0.3, 0.1, 0}, .open = true});
    if (kind == HOLLOW)
        add_part(mesh, (part){.shape = PALPA_BOX, 2, 0.5, .inward = true});
    if (kind == WRONG_FACE)
        mesh->triangles[0] = 1, mesh->triangles[1] = 0;
    uint64_t seed = 3;
    for (size_t i = 0; i < 3 * mesh->vertex_count && kind == CRACKED; i++)
        mesh->vertices[i] += random_between(&seed, -0.01, 0.01);
}

/* Dense and banded, as built and after a dent. */
START_TEST(imperfect_meshes_have_the_bits_of_queries)
{
    subject s = empty_subject(_i / 2 == CRACKED ? 25 : 45, _i % 2 ? 2.5 : 0);
    add_imperfect(&s.mesh, _i / 2);
    build(&s);
    ck_assert_uint_gt(check(&s), s.def.resolution * s.def.resolution);
    dent_round_vertex(&s.mesh, 0, 0.2, 2, 0.1);
    ck_assert_int_eq(update(&s)->change, PALPA_PATCHED);
    finish(&s);
}
END_TEST

/* Far from any triangle, the sign changes across the hole. */
START_TEST(signs_follow_the_sum_over_every_triangle)
{
    subject s = empty_subject(0, _i ? 2 : 0);
    part cube = unit_cube(1);
    cube.open = true;
    add_part(&s.mesh, cube);
    s.def.grid = (palpa_grid){{50, 45, 70}, {-0.11, -0.06, -0.21}, 0.025};
    build(&s);
    float vertices[90];
    for (size_t i = 0; i < 90; i++)
        vertices[i] = (float)s.mesh.vertices[i];
    field_copy copy = copy_field(s.context, s.field, false);
    size_t wrong = 0;
    for (size_t i = 0; i < copy.count; i++)
        wrong += (copy.values[i] < 0) !=
                 (true_winding(vertices, s.mesh.triangles, 10, copy.points + 3 * i) > 0.5);
    ck_assert_uint_eq(wrong, 0);
    free_field_copy(&copy);
    finish(&s);
}
END_TEST

START_TEST(an_unsigned_field_has_no_inside)
{
    subject s = empty_subject(33, _i ? 2 : 0);
    s.def.signs = false;
    add_imperfect(&s.mesh, OPEN);
    build(&s);
    ck_assert_uint_eq(check(&s), 0);
    dent_round_vertex(&s.mesh, 0, 0.2, 1, 0.1);
    ck_assert_int_eq(update(&s)->change, PALPA_PATCHED);
    finish(&s);
}
END_TEST

START_TEST(a_band_grows_with_the_area)
{
    size_t bytes[2];
    for (size_t i = 0; i < 2; i++) {
        subject s = empty_subject(96 << i, 2);
        add_imperfect(&s.mesh, CLOSED);
        build(&s);
        bytes[i] = palpa_describe_field(s.field)->bytes;
        finish(&s);
    }
    ck_assert_double_eq_tol((double)bytes[1] / (double)bytes[0], 4, 0.3);
}
END_TEST

/* Shrinks each triangle by that share. */
static void open_cracks(palpa_mesh *mesh, double share)
{
    for (double *v = mesh->vertices; v < mesh->vertices + 3 * mesh->vertex_count; v += 9)
        for (size_t axis = 0; axis < 3; axis++) {
            const double middle = (v[axis] + v[3 + axis] + v[6 + axis]) / 3;
            for (size_t k = 0; k < 3; k++)
                v[3 * k + axis] += share * (middle - v[3 * k + axis]);
        }
}

/* Every edge is open, so the rim bounds nothing. The triangles are larger or smaller than a brick,
 * and the cracks thin or wide. */
START_TEST(a_cracked_mesh_has_a_band_as_sparse_as_a_whole_one)
{
    size_t points[2];
    for (int cracked = 0; cracked < 2; cracked++) {
        subject s = empty_subject(_i % 2 ? 36 : 60, 2);
        add_part(&s.mesh, ball(_i % 2 ? 16 : 4, 1));
        if (cracked)
            open_cracks(&s.mesh, _i < 2 ? 0.001 : 0.1);
        build(&s);
        if (cracked)
            ck_assert_uint_gt(check(&s), s.def.resolution * s.def.resolution);
        points[cracked] = palpa_describe_field(s.field)->recomputed;
        finish(&s);
    }
    ck_assert_double_lt((double)points[1], 1.1 * (double)points[0]);
}
END_TEST

/* Walls two cells apart cut the grid into cubes of 8 points. */
START_TEST(many_small_pieces_get_their_signs)
{
    subject s = empty_subject(0, _i ? 2 : 0);
    for (int n = 0; n < 16 * 3; n++) {
        const int axis = n % 3, layer = n / 3;
        part wall = {.shape = PALPA_BOX, 1, 4, .inward = layer % 2};
        wall.centre[axis] = 2.0625 + 0.125 * layer - 1;
        add_part(&s.mesh, wall);
    }
    s.def.grid = (palpa_grid){{16, 16, 16}, {-0.99, -0.98, -0.97}, 0.0625};
    build(&s);
    ck_assert_uint_gt(check(&s), 1000);
    finish(&s);
}
END_TEST

START_TEST(a_grid_may_miss_the_mesh)
{
    subject s = empty_subject(0, 2);
    add_part(&s.mesh, unit_cube(1));
    s.def.grid = (palpa_grid){{9, 2, 5}, {_i ? 0.4 : 3, 0.4, 0.4}, 0.01};
    build(&s);
    ck_assert_uint_eq(check(&s), _i ? 90 : 0);
    for (size_t v = 0; v < s.mesh.vertex_count; v++)
        s.mesh.vertices[3 * v] += 2.5;
    update(&s);
    ck_assert_uint_eq(check(&s), _i ? 0 : 90);
    finish(&s);
}
END_TEST

START_TEST(a_huge_grid_is_refused_with_its_bytes)
{
    subject s = empty_subject(PALPA_MAX_GRID_SIDE, _i == 0 ? 0 : _i == 1 ? 3 : 4000);
    add_part(&s.mesh, ball(4, 1));
    s.tree = tree_of_mesh(s.context, &s.mesh);
    ck_assert_int_eq(palpa_create_field(s.tree, &s.def, &s.field), PALPA_OUT_OF_MEMORY);
    ASSERT_CONTAINS(palpa_context_message(s.context), _i ? "needs about" : "35184372088832 bytes");
    ASSERT_CONTAINS(palpa_context_message(s.context), "band");
    ck_assert_ptr_null(s.field);
    finish(&s);
}
END_TEST

/* Some move the rim, and some leave the grid. */
START_TEST(dents_keep_the_bits_of_a_rebuild)
{
    subject s = empty_subject(37, _i % 2 ? 2 : 0);
    add_imperfect(&s.mesh, _i < 2 ? CLOSED : OPEN);
    build(&s);
    const size_t all = palpa_describe_field(s.field)->recomputed;
    ck_assert_int_eq(update(&s)->change, PALPA_UNCHANGED);
    uint64_t seed = 7;
    size_t recomputed = 0;
    for (int turn = 0; turn < 12; turn++) {
        const size_t vertex = random_bits(&seed) % s.mesh.vertex_count;
        dent_round_vertex(&s.mesh, vertex, 0.15, turn % 3, random_between(&seed, -0.2, 0.2));
        recomputed += update(&s)->recomputed;
    }
    ck_assert_uint_lt(recomputed, 12 * all / 4);
    for (size_t i = 0; i < 3 * s.mesh.vertex_count; i++)
        s.mesh.vertices[i] *= 0.99;
    ck_assert_int_eq(update(&s)->change, PALPA_REBUILT);
    finish(&s);
}
END_TEST

/* The tree's turned boxes are then for a shape that the field has never seen. */
START_TEST(an_update_may_follow_other_uses_of_the_tree)
{
    subject s = empty_subject(37, 2);
    add_part(&s.mesh, ball(12, 1));
    build(&s);
    palpa_mesh other = {0};
    add_part(&other, ball(12, 0.8));
    ASSERT_OK(s.context,
              palpa_refit_hierarchy(s.tree, palpa_doubles(other.vertices, other.vertex_count)));
    palpa_field *second = NULL;
    ASSERT_OK(s.context, palpa_create_field(s.tree, &s.def, &second));
    dent_round_vertex(&s.mesh, 0, 0.2, 2, 0.1);
    ck_assert_int_eq(update(&s)->change, PALPA_PATCHED);
    palpa_destroy_field(second);
    free(other.vertices);
    free(other.triangles);
    finish(&s);
}
END_TEST

/* The points near the small ball stay nearest to it, but are no longer within the large one. */
START_TEST(signs_change_where_distances_do_not)
{
    subject s = empty_subject(0, _i ? 2 : 0);
    add_part(&s.mesh, ball(2, 8));
    const size_t outer = s.mesh.vertex_count;
    add_part(&s.mesh, ball(2, 0.3));
    s.def.grid = (palpa_grid){{20, 20, 20}, {-0.51, -0.51, -0.51}, 0.05};
    build(&s);
    ck_assert_uint_eq(check(&s), 8000);
    for (size_t v = 0; v < outer; v++)
        s.mesh.vertices[3 * v] += 10;
    update(&s);
    ck_assert_uint_lt(check(&s), 200);
    finish(&s);
}
END_TEST

/* One vertex leaves its twins, which gives a closed mesh a rim. */
START_TEST(a_tear_is_followed)
{
    subject s = empty_subject(37, _i ? 2 : 0);
    add_part(&s.mesh, (part){.shape = PALPA_BOX, 2, 1});
    build(&s);
    for (size_t k = 0; k < 3; k++)
        s.mesh.vertices[k] *= 0.3;
    update(&s);
    finish(&s);
}
END_TEST

static bool go_on(void *user, double fraction)
{
    ck_assert(fraction >= 0 && fraction <= 1);
    return !*(const bool *)user;
}

START_TEST(a_cancelled_update_changes_nothing)
{
    subject s = empty_subject(30, _i ? 2 : 0);
    bool stop = false;
    s.def.progress = (palpa_progress){.report = go_on, .user = &stop};
    add_imperfect(&s.mesh, OPEN);
    build(&s);
    palpa_mesh before = {0};
    add_imperfect(&before, OPEN);
    const size_t memory = palpa_context_memory(s.context);
    dent_round_vertex(&s.mesh, 0, 0.2, 0, 0.1);
    stop = true;
    ck_assert_int_eq(try_update(&s), PALPA_CANCELLED);
    check_against_queries(s.context, s.field, &s.def, &before);
    ck_assert_uint_lt(palpa_context_memory(s.context), memory + 65536);
    stop = false;
    ck_assert_int_eq(update(&s)->change, PALPA_PATCHED);
    free(before.vertices);
    free(before.triangles);
    finish(&s);
}
END_TEST

START_TEST(tunings_change_no_bit)
{
    uint64_t hashes[2] = {0};
    for (int tuned = 0; tuned < 2; tuned++) {
        subject s = empty_subject(22, 0);
        if (tuned)
            s.context = tuned_context(_i);
        s.def.signs = false;
        add_imperfect(&s.mesh, OVERLAPPING);
        build(&s);
        field_copy copy = copy_field(s.context, s.field, true);
        pal_hash_bytes(hashes + tuned, copy.values, copy.count * sizeof(float));
        pal_hash_bytes(hashes + tuned, copy.triangles, copy.count * sizeof(uint32_t));
        free_field_copy(&copy);
        finish(&s);
        if (tuned)
            palpa_destroy_context(s.context);
    }
    ck_assert_uint_eq(hashes[1], hashes[0]);
}
END_TEST

START_TEST(a_tiny_band_is_built_and_updated)
{
    subject s = empty_subject(0, 2);
    part cube = unit_cube(1);
    cube.open = true;
    add_part(&s.mesh, cube);
    s.def.grid = (palpa_grid){{2, 2, 7}, {0.9, 0.5, 0.45}, 0.125};
    build(&s);
    ck_assert_uint_eq(check(&s), 10);
    dent_round_vertex(&s.mesh, 0, 0.1, 0, 0.1);
    update(&s);
    finish(&s);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *forms = add_group(suite, "forms");
    tcase_add_loop_test(forms, a_cube_has_its_closed_form, 0, 2);
    tcase_add_loop_test(forms, a_power_of_two_changes_no_mantissa, 0, 4);
    tcase_add_loop_test(forms, a_sphere_and_a_torus_have_their_closed_forms, 0, 2);
    tcase_add_loop_test(forms, a_hole_changes_signs_and_not_distances, 0, 2);
    tcase_add_loop_test(forms, triangles_without_area_are_segments_and_points, 0, 6);
    tcase_add_test(forms, a_point_in_two_parts_is_inside);

    TCase *builds = add_group(suite, "builds");
    tcase_add_loop_test(builds, imperfect_meshes_have_the_bits_of_queries, 0, 2 * KINDS);
    tcase_add_loop_test(builds, signs_follow_the_sum_over_every_triangle, 0, 2);
    tcase_add_loop_test(builds, an_unsigned_field_has_no_inside, 0, 2);
    tcase_add_test(builds, a_band_grows_with_the_area);
    tcase_add_loop_test(builds, a_cracked_mesh_has_a_band_as_sparse_as_a_whole_one, 0, 4);
    tcase_add_loop_test(builds, many_small_pieces_get_their_signs, 0, 2);
    tcase_add_loop_test(builds, a_grid_may_miss_the_mesh, 0, 2);
    tcase_add_loop_test(builds, a_huge_grid_is_refused_with_its_bytes, 0, 3);

    TCase *updates = add_group(suite, "updates");
    tcase_add_loop_test(updates, dents_keep_the_bits_of_a_rebuild, 0, 4);
    tcase_add_test(updates, an_update_may_follow_other_uses_of_the_tree);
    tcase_add_loop_test(updates, signs_change_where_distances_do_not, 0, 2);
    tcase_add_loop_test(updates, a_tear_is_followed, 0, 2);
    tcase_add_loop_test(updates, a_cancelled_update_changes_nothing, 0, 2);

    tcase_add_loop_test(add_group(suite, "tunings"), tunings_change_no_bit, 0, TEST_TUNINGS);
    tcase_add_test(add_group(suite, "small"), a_tiny_band_is_built_and_updated);
}
