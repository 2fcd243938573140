#include "meshes.h"

static const palpa_shape solids[] = {PALPA_BOX, PALPA_SPHERE, PALPA_ORGAN};

static dvec tet_edge(const palpa_mesh *mesh, size_t tet, size_t from, size_t to)
{
    return dvec_sub(dvec_at(mesh->vertices, mesh->tets[4 * tet + to % 4]),
                    dvec_at(mesh->vertices, mesh->tets[4 * tet + from % 4]));
}

static double tet_volume(const palpa_mesh *mesh, size_t t)
{
    return dvec_tet_volume((dvec){0, 0, 0}, tet_edge(mesh, t, 0, 1), tet_edge(mesh, t, 0, 2),
                           tet_edge(mesh, t, 0, 3));
}

/* A closed, outward surface with no handle or pinch, which for a solid holds just its tets. */
static void assert_is_a_ball(const palpa_mesh *mesh)
{
    const palpa_mesh_measures m = measure(mesh);
    ck_assert(m.closed);
    ck_assert_double_eq_tol(signed_volume(mesh), m.volume, 1e-12 * m.volume);
    if (mesh->tet_count == 0)
        ck_assert_uint_eq(2 * mesh->vertex_count, mesh->triangle_count + 4);
    size_t inverted = 0;
    for (size_t t = 0; t < mesh->tet_count; t++)
        inverted += tet_volume(mesh, t) <= 0;
    ck_assert_uint_eq(inverted, 0);
}

START_TEST(any_cells_give_a_sound_mesh)
{
    uint64_t seed = 1;
    for (int i = 0; i < 16; i++) {
        const uint32_t bits = i < 2 ? 0 : random_bits(&seed);
        palpa_mesh mesh =
            make_shape(solids[_i], i % 2, 2 + bits % 11, 2 + bits / 11 % 11, 2 + bits / 121 % 11);
        assert_is_a_ball(&mesh);
        palpa_free_mesh(&mesh);
    }
}
END_TEST

START_TEST(default_solids_have_no_slivers)
{
    palpa_mesh mesh = make_shape(solids[_i], true, 0, 0, 0);
    assert_is_a_ball(&mesh);
    ck_assert(mesh.tet_count > 5000 && mesh.tet_count < 17000);
    double least_sine = 1;
    for (size_t t = 0; t < mesh.tet_count; t++) {
        for (size_t a = 0; a < 4; a++) {
            for (size_t b = 1; b < 4; b++) {
                const dvec hinge = tet_edge(&mesh, t, a, a + b);
                const dvec one = dvec_cross(hinge, tet_edge(&mesh, t, a, a + b % 3 + 1));
                const dvec other = dvec_cross(hinge, tet_edge(&mesh, t, a, a + (b + 1) % 3 + 1));
                least_sine = fmin(least_sine, dvec_length(dvec_cross(one, other)) /
                                                  (dvec_length(one) * dvec_length(other)));
            }
        }
    }
    ck_assert_double_gt(least_sine, sin(25 * M_PI / 180));
    palpa_free_mesh(&mesh);
}
END_TEST

/* Springs resist a stretch along d by the mean of (n . d)^4 over their directions n, weighted by
 * volume. Over evenly spread directions that is 1/5. */
START_TEST(edges_favour_no_direction)
{
    palpa_mesh mesh = make_shape(solids[_i], true, 0, 0, 0);
    const double volume = measure(&mesh).volume;
    for (int i = 0; i < 13; i++) {
        const int y = i / 3 % 3, z = i / 9;
        const dvec d = {i % 3 - 1, y - 1, z - 1};
        double mean = 0;
        for (size_t t = 0; t < mesh.tet_count; t++) {
            for (size_t e = 0; e < 6; e++) {
                const dvec n = tet_edge(&mesh, t, e, e + 1 + e / 4);
                const double square =
                    dvec_dot(n, d) * dvec_dot(n, d) / (dvec_dot(n, n) * dvec_dot(d, d));
                mean += square * square * tet_volume(&mesh, t) / (6 * volume);
            }
        }
        ck_assert_double_eq_tol(mean, 0.2, 0.1 * 0.2);
    }
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(a_sphere_has_its_radius_and_volume)
{
    palpa_mesh mesh = make_shape(PALPA_SPHERE, _i, 0, 0, 0);
    for (size_t i = 0; i < 3 * mesh.triangle_count; i++)
        ck_assert_double_eq_tol(dvec_length(dvec_at(mesh.vertices, mesh.triangles[i])), 0.5, 1e-9);
    ck_assert_double_eq_tol(measure(&mesh).volume, M_PI / 6, 0.015 * M_PI / 6);
    ck_assert_double_eq_tol(measure(&mesh).min[2], -0.5, 1e-9);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(boxes_and_sheets_have_their_cells)
{
    palpa_mesh box = make_shape(PALPA_BOX, false, 0, 0, 0);
    palpa_mesh sheet = make_shape(PALPA_SHEET, false, 3, 5, 0);
    ck_assert(box.triangle_count == 12 && sheet.triangle_count == 30 && sheet.vertex_count == 24);
    ck_assert_double_eq(measure(&box).area, 6);
    ck_assert_double_eq_tol(measure(&sheet).area, 1, 1e-14);
    ck_assert_double_eq_tol(signed_volume(&sheet), -0.03 / 3, 1e-14);
    palpa_free_mesh(&box);
    palpa_free_mesh(&sheet);
}
END_TEST

START_TEST(the_organ_fills_its_extent_and_lies_flat)
{
    palpa_mesh mesh = make_shape(PALPA_ORGAN, _i, 0, 0, 0);
    const palpa_mesh_measures m = measure(&mesh);
    ck_assert(m.min[0] == -0.11 && m.max[1] == 0.075 && m.min[2] == 0 && m.max[2] == 0.07);
    size_t on_table = 0;
    for (size_t v = 0; v < mesh.vertex_count; v++)
        on_table += mesh.vertices[3 * v + 2] < 1e-9;
    ck_assert_uint_gt(on_table, 60);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(the_tool_is_a_cylinder_on_half_a_ball)
{
    palpa_mesh mesh = make_shape(PALPA_TOOL, false, _i ? 301 : 0, _i ? 2 : 0, 0);
    assert_is_a_ball(&mesh);
    const palpa_mesh_measures m = measure(&mesh);
    const double volume = M_PI * 1e-4 * (0.14 + 0.02 / 3);
    ck_assert_double_eq_tol(m.volume, volume, (_i ? 1e-4 : 0.015) * volume);
    ck_assert(m.min[2] == 0 && m.max[2] == 0.15 && m.max[0] == 0.01);
    palpa_free_mesh(&mesh);
}
END_TEST

static void assert_refused(const palpa_shape_def *def, const char *cause)
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_int_eq(palpa_make_shape(def, &mesh, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, cause);
    ck_assert_ptr_null(mesh.vertices);
}

START_TEST(absurd_shapes_are_refused)
{
    palpa_shape_def def = palpa_default_shape_def((palpa_shape)_i);
    def.cells[0] = def.cells[1] = def.cells[2] = UINT32_MAX;
    assert_refused(&def, "the limit is");
    def.cells[1] = 0;
    assert_refused(&def, "cells[1] is 0");
    def.radius = def.extent[1] = NAN;
    assert_refused(&def, "must be positive");
    def.size = 0;
    assert_refused(&def, "palpa_default_shape_def");
}
END_TEST

START_TEST(the_shovel_lies_flat_on_its_blade)
{
    palpa_mesh mesh = make_shape(PALPA_SHOVEL, false, 3, 2, 0);
    assert_is_a_ball(&mesh);
    const palpa_mesh_measures m = measure(&mesh);
    ck_assert(m.min[2] == 0 && m.max[0] == 0.03 && m.max[1] == 0.03 && m.min[1] == -0.03);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(the_socket_is_a_box_less_a_prism)
{
    palpa_mesh mesh = make_shape(PALPA_SOCKET, false, 0, 0, 0);
    ck_assert(measure(&mesh).closed);
    ck_assert_double_eq_tol(signed_volume(&mesh), 1 - 12 * 0.0625 * sin(M_PI / 12), 1e-12);
    palpa_free_mesh(&mesh);
    palpa_shape_def def = palpa_default_shape_def(PALPA_SOCKET);
    def.radius = 0.5;
    assert_refused(&def, "for the hole to fit");
}
END_TEST

START_TEST(a_cylinder_is_a_prism_and_a_capsule_adds_a_ball)
{
    palpa_mesh mesh = make_shape(_i ? PALPA_CAPSULE : PALPA_CYLINDER, false, 64, 3, 0);
    assert_is_a_ball(&mesh);
    const palpa_mesh_measures m = measure(&mesh);
    ck_assert(m.max[0] == 0.5 && m.max[2] == 0.075 + 0.5 * _i && m.min[2] == -m.max[2]);
    /* The ball's facets lose 0.4% of it. */
    ck_assert_double_eq_tol(signed_volume(&mesh), 0.15 * 8 * sin(M_PI / 32) + _i * M_PI / 6,
                            _i ? 0.003 : 1e-12);
    palpa_free_mesh(&mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "shapes");
    tcase_add_loop_test(group, any_cells_give_a_sound_mesh, 0, 3);
    tcase_add_loop_test(group, default_solids_have_no_slivers, 0, 3);
    tcase_add_loop_test(group, edges_favour_no_direction, 0, 3);
    tcase_add_loop_test(group, a_sphere_has_its_radius_and_volume, 0, 2);
    tcase_add_test(group, boxes_and_sheets_have_their_cells);
    tcase_add_loop_test(group, the_organ_fills_its_extent_and_lies_flat, 0, 2);
    tcase_add_loop_test(group, the_tool_is_a_cylinder_on_half_a_ball, 0, 2);
    tcase_add_loop_test(group, absurd_shapes_are_refused, PALPA_BOX, PALPA_CAPSULE + 1);
    tcase_add_loop_test(group, a_cylinder_is_a_prism_and_a_capsule_adds_a_ball, 0, 2);
    tcase_add_test(group, the_shovel_lies_flat_on_its_blade);
    tcase_add_test(group, the_socket_is_a_box_less_a_prism);
}
