/* Cloth, against closed forms. */
#include <stdlib.h>

#include "support/worlds.h"

/* From x = 0 and y = 0, in the plane z = 0. */
static palpa_mesh sheet(double length, double width, uint32_t along, uint32_t across)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
    shape.extent[0] = length;
    shape.extent[1] = width;
    shape.cells[0] = along;
    shape.cells[1] = across;
    palpa_mesh mesh = shape_mesh(shape);
    ck_assert_int_eq(palpa_place_mesh(&mesh, 1, palpa_pose_at(length / 2, width / 2, 0), NULL),
                     PALPA_OK);
    return mesh;
}

static palpa_cloth_def fabric(double young, double poisson, double thickness, double damping)
{
    palpa_cloth_def def = palpa_default_cloth_def();
    def.young = young;
    def.poisson = poisson;
    def.thickness = thickness;
    def.damping = damping;
    def.density = 1000;
    return def;
}

START_TEST(a_hanging_strip_stretches_as_elasticity_predicts)
{
    palpa_world *world = world_with_gravity(9.81, 0, 0);
    palpa_body *strip =
        add_cloth(world, sheet(0.5, 0.05, 20, 2), fabric(1e6, _i ? 0.4 : 0, 1e-3, 200));
    pin_between(strip, (dvec){-1, -1, -1}, (dvec){0, 1, 1});
    run_for(world, 0.15, 0.01);
    const palpa_body_state state = state_of(strip);
    ASSERT_NEAR(state.max[0] - 0.5, 1000 * 9.81 * 0.25 / 2e6, 0.02);
    ASSERT_NEAR(state.mass, 0.025, 1e-9);
    ASSERT_NEAR(state.volume, 0.025e-3, 1e-9);

    double *stresses = stresses_of(strip), mean = 0;
    for (size_t t = 0; t < state.triangle_count; t++)
        mean += stresses[6 * t] / (double)state.triangle_count;
    ASSERT_NEAR(mean, 1000 * 9.81 * 0.25, 0.01);
    free(stresses);
    palpa_destroy_world(world);
}
END_TEST

/* The tip of a plate that is clamped at one end sinks by w L^4 / (8 D). The first column of cells
 * is the clamp, whose half of the first hinge bends too. */
START_TEST(a_cantilever_sags_as_a_plate)
{
    const double plate = 1e8 * 8e-9 / 12, length = 0.1 - 0.0025;
    palpa_cloth_def def = fabric(_i == 1 ? 1e7 : 1e8, 0, 2e-3, 130);
    def.bending = _i == 1 ? plate : -1;
    /* If all its diagonals lean one way, the hinges may save a fifth of their energy by a twist,
     * and about half as much if they lean each way in turn. */
    const bool is_lopsided = _i == 2;
    palpa_mesh mesh = sheet(0.1, 0.02, 20, 4);
    for (size_t i = 0; i < mesh.triangle_count && !is_lopsided; i++) {
        uint32_t *corners = mesh.triangles + 3 * i;
        double middle = 0;
        for (size_t k = 0; k < 3; k++)
            middle += dvec_at(mesh.vertices, corners[k]).y / 3;
        const double row = floor(middle / 0.005);
        for (size_t k = 0; k < 3 && fmod(row, 2) == 1; k++) {
            const dvec was = dvec_at(mesh.vertices, corners[k]);
            const dvec mirrored = {was.x, (2 * row + 1) * 0.005 - was.y, 0};
            for (corners[k] = 0;
                 dvec_length(dvec_sub(dvec_at(mesh.vertices, corners[k]), mirrored)) > 1e-9;)
                corners[k]++;
        }
    }
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *strip = add_cloth(world, mesh, def);
    pin_between(strip, (dvec){-1, -1, -1}, (dvec){0.0051, 1, 1});
    run_for(world, 0.15, 0.01);
    const double sag = -state_of(strip).min[2] / (2 * 9.81 * pow(length, 4) / (8 * plate));
    ck_assert_double_gt(sag, 0.97);
    ck_assert_double_lt(sag, is_lopsided ? 1.25 : 1.12);
    palpa_destroy_world(world);
}
END_TEST

/* A sphere with a fin on one of its edges, a triangle of no area, a repeated one, and a vertex that
 * none uses. */
static palpa_mesh untidy_shell(void)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.radius = 0.05;
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 3;
    palpa_mesh mesh = shape_mesh(shape);
    const uint32_t n = (uint32_t)mesh.vertex_count, a = mesh.triangles[0], b = mesh.triangles[1];
    const uint32_t more[] = {a, b, n, a, n, n + 1, n + 1, b, n, b, a, n};
    double *vertices = realloc(mesh.vertices, 3 * (n + 3) * sizeof *vertices);
    uint32_t *triangles =
        realloc(mesh.triangles, 3 * (mesh.triangle_count + 4) * sizeof *triangles);
    ck_assert(vertices && triangles);
    dvec_put(vertices, n, dvec_scale(dvec_at(vertices, a), 1.5));
    dvec_put(vertices, n + 1, dvec_scale(dvec_at(vertices, a), 2));
    dvec_put(vertices, n + 2, (dvec){0, 0, 0});
    for (size_t i = 0; i < 12; i++)
        triangles[3 * mesh.triangle_count + i] = more[i];
    return (palpa_mesh){.vertices = vertices,
                        .vertex_count = n + 3,
                        .triangles = triangles,
                        .triangle_count = mesh.triangle_count + 4};
}

START_TEST(a_curved_and_untidy_shell_rests_and_keeps_its_momentum)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_cloth_def def = fabric(1e5, 0.3, 3e-3, 0);
    def.self_contact = false;
    def.viscosity = _i ? 1e-3 : 0;
    palpa_body *shell = add_cloth(world, untidy_shell(), def);
    double *rest = positions_of(shell);
    run_for(world, 0.05, 0.01);
    ck_assert_double_eq(distance_from(shell, rest), 0);

    throw_body(shell, (dvec){1, -2, 3}, (dvec){3, 1, -2}, 0.2);
    const momenta before = momenta_of(shell);
    run_for(world, 0.5, 0.01);
    const momenta after = momenta_of(shell);
    ck_assert_double_lt(dvec_length(dvec_sub(after.linear, before.linear)),
                        1e-5 * dvec_length(before.linear));
    ck_assert_double_lt(dvec_length(dvec_sub(after.angular, before.angular)),
                        1e-3 * dvec_length(before.angular));
    ck_assert_double_lt(after.kinetic, before.kinetic);
    free(rest);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(an_undamped_sheet_swings_from_its_corners_without_gaining_energy)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_cloth_def def = palpa_default_cloth_def();
    def.bending = _i ? 0 : -1;
    def.self_contact = false;
    palpa_body *cloth = add_cloth(world, sheet(0.5, 0.5, 16, 16), def);
    pin_between(cloth, (dvec){-1, -1, -1}, (dvec){0, 0, 1});
    pin_between(cloth, (dvec){-1, 0.5, -1}, (dvec){0, 1, 1});
    for (int i = 0; i < 30; i++) {
        OK(palpa_step_world(world, 0.05));
        const palpa_body_state state = state_of(cloth);
        ck_assert_double_lt(momenta_of(cloth).kinetic,
                            -1.001 * state.mass * 9.81 * state.center[2]);
        ck_assert_double_gt(state.min[2], -0.6);
    }
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_sheet_lies_on_a_table_with_its_weight)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_cloth_def def = fabric(1e5, 0.3, 1e-3, 20);
    def.pose.position[2] = 0.005;
    palpa_body *cloth = add_cloth(world, sheet(0.2, 0.2, 10, 10), def);
    palpa_body *table = add_floor(world, 0.3);
    run_for(world, 0.3, 0.01);
    ASSERT_NEAR(state_of(cloth).contact_thickness, 5e-4, 1e-9);
    ASSERT_NEAR(state_of(cloth).min[2], 5e-4, 0.05);
    ASSERT_NEAR(palpa_body_wrench(table).force[2], -0.04 * 9.81, 0.01);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(cloth_that_does_not_fit_is_refused)
{
    static const double points[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 2, 0, 0};
    static const uint32_t triangles[] = {0, 1, 2, 0, 1, 3, 0, 1, 1};
    const char *causes[] = {"needs triangles",
                            "every triangle at vertex 3 is flat",
                            "triangle 2 has vertex 1 twice",
                            "thickness is 0",
                            "only 1.41421 m across",
                            "bending is -2"};
    palpa_world *world = world_with_gravity(0, 0, 0);
    for (size_t way = 0; way < sizeof causes / sizeof *causes; way++) {
        palpa_cloth_def def = palpa_default_cloth_def();
        def.vertices = palpa_doubles(points, 4);
        def.triangles = palpa_indices(triangles, (size_t[]){0, 2, 3, 1, 1, 1}[way]);
        def.thickness = way == 3 ? 0 : way == 4 ? 2 : 1e-3;
        def.bending = way == 5 ? -2 : -1;
        ASSERT_REFUSED(palpa_add_cloth(world, &def, NULL), PALPA_INVALID_ARGUMENT, causes[way]);
    }
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "cloth");
    tcase_add_loop_test(group, a_hanging_strip_stretches_as_elasticity_predicts, 0, 2);
    tcase_add_loop_test(group, a_cantilever_sags_as_a_plate, 0, 3);
    tcase_add_loop_test(group, a_curved_and_untidy_shell_rests_and_keeps_its_momentum, 0, 2);
    tcase_add_loop_test(group, an_undamped_sheet_swings_from_its_corners_without_gaining_energy, 0,
                        2);
    tcase_add_test(group, a_sheet_lies_on_a_table_with_its_weight);
    tcase_add_test(group, cloth_that_does_not_fit_is_refused);

    group = add_implicit_group(suite);
    tcase_add_loop_test(group, a_hanging_strip_stretches_as_elasticity_predicts, 0, 2);
    tcase_add_test(group, a_sheet_lies_on_a_table_with_its_weight);
}
