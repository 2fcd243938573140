/* Rigid bodies that make contact through their distance fields. */
#include <stdlib.h>

#include "support/worlds.h"

static palpa_status try_solid(palpa_world *world, palpa_mesh mesh, palpa_pose pose,
                              size_t resolution, double friction, palpa_body **body)
{
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = PALPA_KINEMATIC;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.pose = pose;
    def.friction = friction;
    def.field_resolution = resolution;
    const palpa_status status = palpa_add_rigid_body(world, &def, body);
    palpa_free_mesh(&mesh);
    return status;
}

static palpa_mesh cube(double cell)
{
    return box_mesh((dvec){0, 0, 0}, (dvec){0.1, 0.1, 0.1}, cell);
}

static palpa_mesh table(void)
{
    return box_mesh((dvec){-0.5, -0.5, -0.2}, (dvec){0.5, 0.5, 0}, 0);
}

START_TEST(a_field_bears_the_weight_of_a_cube_even_with_a_hole_in_its_mesh)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *body = add_soft(world, cube(0.05), material(1e5, 0.3, 40)), *floor = NULL;
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 8;
    palpa_mesh mesh = shape_mesh(shape);
    mesh.triangle_count -= (size_t)_i;
    OK(try_solid(world, mesh, palpa_pose_at(0, 0, -0.5), 32, 0, &floor));
    run_for(world, 0.6, 0.01);
    ASSERT_NEAR(palpa_body_wrench(floor).force[2], -9.81, 0.01);
    ASSERT_NEAR(state_of(body).min[2], state_of(body).contact_thickness, 0.1);
    palpa_destroy_world(world);
}
END_TEST

/* Over the middle of a face, even the coarsest field of a cube is exact. */
START_TEST(a_coarse_field_ends_where_its_body_does)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *body = add_soft(world, cube(0.1), material(1e5, 0.3, 40));
    OK(try_solid(world, shape_mesh(palpa_default_shape_def(PALPA_BOX)), palpa_pose_at(0, 0, -0.5),
                 4 + 3 * (size_t)_i, 0.5, NULL));
    run_for(world, 0.3, 0.01);
    ASSERT_NEAR(state_of(body).min[2], state_of(body).contact_thickness, 0.1);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_block_on_a_sloping_field_obeys_coulomb)
{
    const double slope = 0.4, friction = (_i ? 1.1 : 0.5) * tan(slope);
    palpa_world *world = world_with_gravity(9.81 * sin(slope), 0, -9.81 * cos(slope));
    palpa_soft_body_def def = material(2e5, 0.3, 0);
    def.viscosity = 3e-4;
    def.friction = friction;
    palpa_body *block =
        add_soft(world, box_mesh((dvec){-0.05, -0.05, 0}, (dvec){0.05, 0.05, 0.025}, 0.025), def);
    OK(try_solid(world, table(), palpa_pose_at(0, 0, 0), 32, friction, NULL));
    double x[3];
    for (int i = 0; i < 3; i++) {
        run_for(world, 0.12, 0.01);
        x[i] = state_of(block).center[0];
    }
    if (_i)
        ck_assert_double_lt(fabs(x[2] - x[1]), 1e-6);
    else
        ASSERT_NEAR((x[2] - 2 * x[1] + x[0]) / (0.12 * 0.12),
                    9.81 * (sin(slope) - friction * cos(slope)), 0.02);
    palpa_destroy_world(world);
}
END_TEST

/* The force on a tool, which goes 10 mm into the top of a cube and far from any vertex. */
static double press_force(palpa_mesh tool, size_t resolution)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_soft_body_def def = material(1e5, 0.3, 20);
    def.contact_thickness = 5e-4;
    palpa_body *body = add_soft(world, cube(0.1), def), *rigid = NULL;
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, 0});
    OK(try_solid(world, tool, palpa_pose_at(0.025, 0.05, 0.111), resolution, 0.3, &rigid));
    for (int i = 1; i <= 50; i++) {
        OK(palpa_move_body(rigid, palpa_pose_at(0.025, 0.05, 0.111 - 2e-4 * i)));
        OK(palpa_step_world(world, 0.01));
        ck_assert_msg(!surfaces_meet(body, rigid), "the tool crosses the cube in frame %d", i);
    }
    const double force = palpa_body_wrench(rigid).force[2];
    palpa_destroy_world(world);
    return force;
}

/* A ball; or a wire, longer than the cube is wide, which only its edges and faces can stop. */
static palpa_mesh tool_mesh(bool ball)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.radius = 0.01;
    return ball ? shape_mesh(shape)
                : box_mesh((dvec){-0.003, -0.07, -0.01}, (dvec){0.003, 0.07, -0.004}, 0);
}

START_TEST(a_field_presses_between_vertices_as_its_mesh_does)
{
    const double expected = press_force(tool_mesh(_i), 0);
    ck_assert_double_gt(expected, 1);
    /* A field rounds its body by a fraction of a cell, beside a dent of 10 mm. */
    ASSERT_NEAR(press_force(tool_mesh(_i), _i ? 32 : 160), expected, 0.05);
}
END_TEST

START_TEST(a_fast_body_bounces_off_a_field_one_cell_thick_or_more)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_soft_body_def def = material(1e7, 0.3, 0);
    def.velocity[2] = -10;
    def.pose = palpa_pose_at(0, 0, 0.2);
    palpa_body *body = add_soft(world, cube(0.05), def);
    OK(try_solid(world, box_mesh((dvec){-0.3, -0.3, -0.02}, (dvec){0.3, 0.3, 0}, 0),
                 palpa_pose_at(0, 0, 0), 48, 0, NULL));
    for (int i = 0; i < 30; i++) {
        OK(palpa_step_world(world, 0.002));
        ck_assert_double_gt(state_of(body).min[2], 0);
    }
    ck_assert_double_gt(state_of(body).min[2], 0.1);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_field_that_would_lose_its_body_is_refused)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    const palpa_pose pose = palpa_pose_at(0, 0, 0);
    ASSERT_REFUSED(
        try_solid(world, shape_mesh(palpa_default_shape_def(PALPA_SHEET)), pose, 16, 0, NULL),
        PALPA_INVALID_ARGUMENT, "too thin");
    ASSERT_REFUSED(
        try_solid(world, box_mesh((dvec){0, 0, 0}, (dvec){1, 1, 0.001}, 0), pose, 16, 0, NULL),
        PALPA_INVALID_ARGUMENT, "raise field_resolution");
    ASSERT_REFUSED(try_solid(world, table(), pose, 5000, 0, NULL), PALPA_INVALID_ARGUMENT,
                   "from 4 to 1024");
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_field_is_solid_and_no_container)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_soft(world, cube(0.1), material(1e5, 0.3, 0)), *solid = NULL;
    OK(try_solid(world, table(), palpa_pose_at(0, 0, 0.12), 32, 0, &solid));
    run_for(world, 4, 0.05);
    ck_assert(!surfaces_meet(body, solid));
    ck_assert_double_eq_tol(state_of(body).min[2], 0.12, 0.02);
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "solids");
    tcase_add_loop_test(group, a_field_bears_the_weight_of_a_cube_even_with_a_hole_in_its_mesh, 0,
                        2);
    tcase_add_loop_test(group, a_block_on_a_sloping_field_obeys_coulomb, 0, 2);
    tcase_add_loop_test(group, a_field_presses_between_vertices_as_its_mesh_does, 0, 2);
    tcase_add_loop_test(group, a_coarse_field_ends_where_its_body_does, 0, 3);
    tcase_add_test(group, a_fast_body_bounces_off_a_field_one_cell_thick_or_more);
    tcase_add_test(group, a_field_that_would_lose_its_body_is_refused);
    tcase_add_test(group, a_field_is_solid_and_no_container);

    group = add_implicit_group(suite);
    tcase_add_loop_test(group, a_field_bears_the_weight_of_a_cube_even_with_a_hole_in_its_mesh, 0,
                        2);
    tcase_add_loop_test(group, a_block_on_a_sloping_field_obeys_coulomb, 0, 2);
    tcase_add_loop_test(group, a_field_presses_between_vertices_as_its_mesh_does, 0, 2);
    tcase_add_test(group, a_field_that_would_lose_its_body_is_refused);
    tcase_add_test(group, a_field_is_solid_and_no_container);
}
