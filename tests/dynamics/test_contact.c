/* Soft bodies against rigid ones. */
#include <stdlib.h>

#include "support/worlds.h"

static palpa_mesh cube(double cell)
{
    return box_mesh((dvec){0, 0, 0}, (dvec){0.1, 0.1, 0.1}, cell);
}

static palpa_body *add_slab(palpa_world *world, double friction, double viscosity)
{
    palpa_soft_body_def def = material(2e5, 0.3, 0);
    def.viscosity = viscosity;
    def.friction = friction;
    return add_soft(world, box_mesh((dvec){-0.05, -0.05, 0}, (dvec){0.05, 0.05, 0.025}, 0.025),
                    def);
}

static void run_apart(palpa_world *world, palpa_body *soft, palpa_body *rigid, int steps,
                      double step)
{
    for (int i = 0; i < steps; i++) {
        OK(palpa_step_world(world, step));
        ck_assert_msg(!surfaces_meet(soft, rigid), "the surfaces meet after step %d", i);
    }
}

START_TEST(a_resting_cube_pushes_on_the_floor_with_its_weight)
{
    check_resting_cube(cube(_i ? 0.02 : 0.1));
}
END_TEST

START_TEST(a_thin_rod_does_not_slip_between_vertices)
{
    check_rod_in_cube(test_context(), cube(0.1));
}
END_TEST

/* Only edges can stop it: it is longer than the cube is wide, and lies between its vertices. */
START_TEST(a_wire_does_not_cut_between_vertices)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_soft(world, cube(0.05), material(1e4, 0.4, 20));
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, 0});
    palpa_body *wire = add_rigid(world, box_mesh((dvec){0, -1, 0}, (dvec){1e-4, 1, 1e-4}, 0),
                                 PALPA_KINEMATIC, palpa_pose_at(0.0125, 0, 0.101), 0.5);
    for (int i = 1; i <= 30; i++) {
        OK(palpa_move_body(wire, palpa_pose_at(0.0125, 0, 0.101 - 5e-4 * i)));
        run_apart(world, body, wire, 1, 0.01);
    }
    ck_assert_double_gt(palpa_body_wrench(wire).force[2], 1);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_block_on_a_slope_obeys_coulomb)
{
    /* The frictions combine as their geometric mean. */
    const double slope = 0.4, friction = (double[]){0, 0.5, 0.8, 1.1}[_i] * tan(slope);
    palpa_world *world = world_with_gravity(9.81 * sin(slope), 0, -9.81 * cos(slope));
    palpa_body *block = add_slab(world, 2 * friction, 0);
    add_floor(world, friction / 2);
    if (friction > tan(slope)) /* it rings from being set down, and slips a little as it does */
        run_for(world, 0.5, 0.01);
    assert_obeys_coulomb(world, block, slope, friction);
    palpa_destroy_world(world);
}
END_TEST

/* Friction that followed the load's every swing would have these walk at 1 to 70 cm/s. */
START_TEST(an_undamped_block_does_not_walk_down_a_slope)
{
    const struct {
        double young, poisson, slope;
    } cases[] = {{2e4, 0.45, 0.2}, {2e4, 0.45, 0.4}, {2e5, 0.45, 0.2},
                 {2e5, 0.45, 0.6}, {2e6, 0.45, 0.4}, {2e6, 0.3, 0.6}};
    const double slope = cases[_i].slope;
    palpa_world_def settings = palpa_default_world_def();
    dvec_put(settings.gravity, 0, (dvec){9.81 * sin(slope), 0, -9.81 * cos(slope)});
    settings.integrator = PALPA_EXPLICIT;
    palpa_world *world = world_of(settings);
    palpa_soft_body_def def = material(cases[_i].young, cases[_i].poisson, 0);
    def.friction = 1.1 * tan(slope);
    palpa_body *block = add_soft(world, box_mesh((dvec){0}, (dvec){0.1, 0.1, 0.05}, 0.0167), def);
    add_floor(world, def.friction);
    /* Its weight comes on at once, so it slips by some times its sag before it holds. */
    const double sag = 1000 * 9.81 * 0.1 * 0.1 / def.young;
    run_for(world, 0.8, 0.01);
    const double held = state_of(block).center[0];
    ck_assert_double_lt(held - 0.05, 3 * sag);
    run_for(world, 0.5, 0.01);
    ck_assert_double_eq_tol(state_of(block).center[0], held, 0.01 * sag);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(sliding_over_many_triangles_loses_no_speed)
{
    palpa_shape_def sheet = palpa_default_shape_def(PALPA_SHEET);
    sheet.cells[0] = sheet.cells[1] = 73;
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_soft_body_def def = material(1e5, 0.3, 0);
    def.velocity[0] = 1;
    def.velocity[1] = 0.3;
    palpa_body *block = add_soft(world, cube(0.05), def);
    add_rigid(world, shape_mesh(sheet), PALPA_STATIC, palpa_pose_at(0, 0, 0), 0);
    run_for(world, 0.3, 0.01);
    ASSERT_NEAR(state_of(block).center[0], 0.35, 0.005);
    ASSERT_NEAR(state_of(block).center[1], 0.14, 0.005);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_fast_body_bounces_off_an_open_sheet_from_either_side)
{
    const double side = _i ? 1 : -1;
    palpa_soft_body_def def = material(1e7, 0.4, 0);
    def.pose = palpa_pose_turned((double[]){1, 2, 3}, 0.5);
    def.pose.position[2] = side * 0.25;
    def.velocity[2] = -side * 20;
    def.friction = 0;
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_soft(world, cube(0.05), def);
    palpa_body *sheet = add_rigid(world, shape_mesh(palpa_default_shape_def(PALPA_SHEET)),
                                  PALPA_STATIC, palpa_pose_at(0, 0, 0), 0);
    double impulse = 0, height[4];
    for (int i = 0; i < 4; i++) {
        run_apart(world, body, sheet, 1, 0.01);
        impulse += 0.01 * palpa_body_wrench(body).force[2] * side;
        height[i] = state_of(body).center[2] * side;
    }
    /* Its mass is 1 kg, and it cannot leave faster than it came. */
    const double leaving = (height[3] - height[2]) / 0.01;
    ck_assert(height[3] > 0 && leaving > 0 && leaving < 20);
    ASSERT_NEAR(impulse, 20 + leaving, 0.01);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_concave_bowl_holds_a_body_at_its_bottom)
{
    palpa_shape_def ball = palpa_default_shape_def(PALPA_SPHERE);
    ball.radius = 0.1;
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *bowl = add_rigid(world, shape_mesh(ball), PALPA_STATIC, palpa_pose_at(0, 0, 0), 0);
    palpa_soft_body_def def = material(2e4, 0.4, 20);
    palpa_body *body =
        add_soft(world, box_mesh((dvec){0, -0.02, -0.07}, (dvec){0.04, 0.02, -0.03}, 0.02), def);
    run_apart(world, body, bowl, 50, 0.02);
    const palpa_body_state state = state_of(body);
    ck_assert(state.min[2] < -0.09 && state.min[2] > -0.1);
    ASSERT_NEAR(palpa_body_wrench(bowl).force[2], -9.81 * state.mass, 0.01);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_turning_lift_carries_a_block_by_friction)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *block = add_slab(world, 1, 3e-4);
    const dvec axle = {-0.1, 0, 0};
    palpa_body *lift = add_rigid(world, box_mesh((dvec){-0.3, -0.3, -0.01}, (dvec){0.3, 0.3, 0}, 0),
                                 PALPA_KINEMATIC, palpa_pose_at(axle.x, 0, 0), 1);
    run_for(world, 0.1, 0.01);
    const double turning = 4, rising = 1; /* rad/s^2 and m/s^2 */
    for (int i = 1; i <= 50; i++) {
        const double half_square = 0.5 * (0.01 * i) * (0.01 * i);
        palpa_pose pose = palpa_pose_turned((double[]){0, 0, 1}, turning * half_square);
        dvec_put(pose.position, 0, (dvec){axle.x, 0, rising * half_square});
        OK(palpa_move_body(lift, pose));
        run_apart(world, block, lift, 1, 0.01);
    }
    const palpa_body_state state = state_of(block);
    ck_assert_double_eq_tol(state.center[0], axle.x + 0.1 * cos(0.5), 3e-4);
    ck_assert_double_eq_tol(state.center[1], 0.1 * sin(0.5), 3e-4);
    /* Its moment of inertia about the axle; masses lumped on 4 cells add an eighth to its own. */
    const double inertia = state.mass * (0.01 + 0.01 / 6 * 1.125);
    ASSERT_NEAR(palpa_body_wrench(lift).force[2], -state.mass * (9.81 + rising), 0.02);
    ASSERT_NEAR(palpa_body_wrench(lift).torque[2], -inertia * turning, 0.05);
    palpa_destroy_world(world);
}
END_TEST

/* A ball presses a pinned cube, at this scale and this far from the origin. Young's modulus grows
 * with the square of the scale, so that times stay the same, and the force with its fourth power.
 */
static double pressing_force(double scale, double away)
{
    palpa_soft_body_def def = material(1e4 * scale * scale, 0.4, 50);
    def.scale = scale;
    def.pose = palpa_pose_at(away, away, away);
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_soft(world, cube(0.025), def);
    pin_between(body, (dvec){-1e9, -1e9, -1e9}, (dvec){1e9, 1e9, away});
    palpa_shape_def ball = palpa_default_shape_def(PALPA_SPHERE);
    ball.radius = 0.02 * scale;
    palpa_pose pose =
        palpa_pose_at(away + 0.04 * scale, away + 0.055 * scale, away + 0.121 * scale);
    palpa_body *probe = add_rigid(world, shape_mesh(ball), PALPA_KINEMATIC, pose, 0.3);
    for (int i = 0; i < 20; i++) {
        pose.position[2] -= 5e-4 * scale;
        OK(palpa_move_body(probe, pose));
        OK(palpa_step_world(world, 0.01));
    }
    const double force = palpa_body_wrench(probe).force[2];
    palpa_destroy_world(world);
    return force / pow(scale, 4);
}

START_TEST(results_hold_far_from_the_origin_and_in_any_unit)
{
    const double force = pressing_force(1, 0);
    ck_assert_double_gt(force, 0.5);
    /* Rounding the mesh can reorder its vertices, and with them where friction first holds. */
    ASSERT_NEAR(pressing_force(1, 10), force, 5e-3);
    ASSERT_NEAR(pressing_force(1, 1e5), force, 5e-3);
    ASSERT_NEAR(pressing_force(0x1p-10, 0), force, 1e-9);
    ASSERT_NEAR(pressing_force(1000, 0), force, 5e-3);
}
END_TEST

START_TEST(bodies_that_start_in_touch_are_eased_apart_without_a_jump)
{
    palpa_soft_body_def def = material(1e8, 0.3, 0);
    def.pose.position[2] = _i ? -1e-7 : 0;
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *body = add_soft(world, cube(0.1), def);
    palpa_body *floor = add_floor(world, 0.3);
    for (int i = 0; i < 10; i++) {
        run_apart(world, body, floor, 1, 0.01);
        ck_assert_double_lt(state_of(body).min[2], 1.5 * state_of(body).contact_thickness);
    }
    ck_assert_double_gt(state_of(body).min[2], 0.8 * state_of(body).contact_thickness);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(pins_in_a_floor_are_refused_unless_all_that_crosses_is_pinned)
{
    palpa_soft_body_def def = material(1e4, 0.4, 10);
    def.name = "organ";
    def.pose.position[2] = -0.01;
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *body = add_soft(world, cube(0.025), def);
    add_floor(world, 0.3);
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, 0});
    const uint64_t hash = world_hash(world);
    ASSERT_REFUSED(palpa_step_world(world, 0.01), PALPA_INVALID_ARGUMENT,
                   "body \"organ\" and body 1 overlap");
    ck_assert_uint_eq(world_hash(world), hash);
    ASSERT_REFUSED(palpa_prepare_world(world), PALPA_INVALID_ARGUMENT, "pin every corner");
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, 0.02});
    run_for(world, 0.2, 0.01);
    ck_assert_double_lt(state_of(body).max[2], 0.089);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_base_pinned_on_its_table_stays_calm)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *body = add_soft(world, cube(0.025), material(1e4, 0.4, 50));
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, 0});
    /* A fine table has edges right under the pins, and the base is sunk by a rounding error. */
    palpa_shape_def sheet = palpa_default_shape_def(PALPA_SHEET);
    sheet.cells[0] = sheet.cells[1] = _i ? 61 : 1;
    palpa_body *floor =
        add_rigid(world, shape_mesh(sheet), PALPA_STATIC, palpa_pose_at(0, 0, _i * 1e-6), 0.3);
    run_for(world, 0.6, 0.01);
    ck_assert_double_lt(state_of(body).max_speed, 1e-4);
    ck_assert_double_eq(palpa_body_wrench(floor).force[2], 0);
    ck_assert_uint_eq(stats_of(world).repeated_substeps, 0);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_blade_beside_the_pins_holds_the_body_or_fails_the_step)
{
    const double from_pins = (double[]){0.008, 0.002, 0.0001}[_i];
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *beam =
        add_soft(world, box_mesh((dvec){0}, (dvec){0.2, 0.05, 0.05}, 0.05), material(2e4, 0.45, 5));
    pin_between(beam, (dvec){-1, -1, -1}, (dvec){0, 1, 1});
    palpa_body *blade =
        add_rigid(world, box_mesh((dvec){-1e-5, -1, -0.02}, (dvec){0, 1, 0}, 0), PALPA_STATIC,
                  palpa_pose_at(from_pins, 0, -0.05 * from_pins), 0.3);
    palpa_status status = PALPA_OK;
    for (int i = 0; i < 20 && status == PALPA_OK; i++) {
        status = palpa_step_world(world, 0.01);
        ck_assert(!surfaces_meet(beam, blade));
    }
    if (_i == 2)
        ASSERT_REFUSED(status, PALPA_STEP_FAILED, "at its pins");
    else
        ck_assert(status == PALPA_OK && palpa_body_wrench(blade).force[2] < -1);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_speck_rests_on_a_vast_floor_up_to_the_stated_limit)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    add_soft(world, box_mesh((dvec){0}, (dvec){1e-3, 1e-3, 1e-3}, 5e-4), material(1e4, 0.45, 100));
    /* The floor's diagonal runs right under its corners. */
    palpa_body *floor = add_rigid(world, box_mesh((dvec){-5, -5, -1}, (dvec){5, 5, 0}, 0),
                                  PALPA_STATIC, palpa_pose_at(0, 0, 0), 0.3);
    run_for(world, 0.2, 0.02);
    ASSERT_NEAR(palpa_body_wrench(floor).force[2], -9.81e-6, 0.01);
    add_rigid(world, box_mesh((dvec){-50, -50, -3}, (dvec){50, 50, -2}, 0), PALPA_STATIC,
              palpa_pose_at(0, 0, 0), 0.3);
    ASSERT_REFUSED(palpa_step_world(world, 0.01), PALPA_INVALID_ARGUMENT, "make it smaller");
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_tool_that_leaves_no_room_fails_the_step_and_crosses_nothing)
{
    const bool pinned = _i;
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *body =
        add_soft(world, box_mesh((dvec){0}, (dvec){0.1, 0.1, 0.02}, 0.05), material(1e4, 0.3, 10));
    palpa_body *floor = pinned ? NULL : add_floor(world, 0.5);
    if (pinned)
        pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, 0});
    palpa_body *press = add_rigid(world, box_mesh((dvec){-0.2, -0.2, 0}, (dvec){0.3, 0.3, 0.1}, 0),
                                  PALPA_KINEMATIC, palpa_pose_at(0, 0, 0.021), 0.5);
    palpa_status status = PALPA_OK;
    uint64_t hash = 0;
    for (int i = 1; i <= 30 && status == PALPA_OK; i++) {
        hash = world_hash(world);
        OK(palpa_move_body(press, palpa_pose_at(0, 0, 0.0215 - 0.001 * i)));
        status = palpa_step_world(world, 0.01);
    }
    ASSERT_REFUSED(status, PALPA_STEP_FAILED, pinned ? "pin" : "no room");
    ck_assert_uint_eq(world_hash(world), hash);
    ck_assert(!surfaces_meet(body, press) && (!floor || !surfaces_meet(body, floor)));

    OK(palpa_move_body(press, palpa_pose_at(0, 0, 0.003)));
    run_apart(world, body, press, 3, 0.01);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(two_bodies_each_rest_on_their_own_supports)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_soft_body_def def = material(1e5, 0.3, 100);
    palpa_body *left =
        add_rigid(world, box_mesh((dvec){-0.3, -0.1, -0.1}, (dvec){0.0004, 0.2, 0}, 0),
                  PALPA_STATIC, palpa_pose_at(0, 0, 0), 0);
    add_soft(world, cube(0.05), def);
    palpa_body *right =
        add_rigid(world, box_mesh((dvec){0.0996, -0.1, -0.1}, (dvec){0.3, 0.2, 0}, 0), PALPA_STATIC,
                  palpa_pose_at(0, 0, 0), 0);
    run_for(world, 0.05, 0.01);
    /* Added while the world runs: an eighth of the first one's weight. */
    def.scale = 0.5;
    def.pose.position[0] = -0.2;
    add_soft(world, cube(0.05), def);
    run_for(world, 0.4, 0.01);
    ASSERT_NEAR(palpa_body_wrench(left).force[2], -9.81 * (0.5 + 0.125), 0.01);
    ASSERT_NEAR(palpa_body_wrench(right).force[2], -9.81 * 0.5, 0.01);
    palpa_destroy_world(world);
}
END_TEST

/* A tumbling body falls among random triangles, while one of them stirs it. */
START_TEST(no_triangle_of_a_random_soup_is_ever_crossed)
{
    uint64_t seed = 40 + (uint64_t)_i;
    palpa_mesh soup = {.vertices = calloc(60, 3 * sizeof(double)),
                       .triangles = calloc(60, sizeof(uint32_t)),
                       .vertex_count = 60,
                       .triangle_count = 20};
    for (uint32_t v = 0; v < 60; v++) {
        soup.triangles[v] = v;
        for (size_t k = 0; k < 3; k++)
            soup.vertices[3 * v + k] = random_between(&seed, -0.12, 0.12) * (k == 2 ? 0.4 : 1);
    }
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *rigid = add_rigid(world, soup, PALPA_KINEMATIC, palpa_pose_at(0, 0, 0), 0.5);
    palpa_soft_body_def def = material(random_between(&seed, 5e3, 5e4), 0.45, 1);
    def.pose = palpa_pose_turned((double[]){1, 1, random_between(&seed, -1, 1)},
                                 random_between(&seed, 0, 3));
    def.pose.position[2] = 0.11;
    def.velocity[2] = -1;
    palpa_body *body =
        add_soft(world, box_mesh((dvec){-0.03, -0.03, -0.03}, (dvec){0.03, 0.03, 0.03}, 0.02), def);
    double greatest = 0;
    for (int i = 1; i <= 25; i++) {
        OK(palpa_move_body(rigid, palpa_pose_turned((double[]){0.3, 0, 1}, 0.03 * i)));
        run_apart(world, body, rigid, 1, 0.01);
        greatest = fmax(greatest, palpa_body_wrench(body).force[2]);
    }
    ck_assert_double_gt(greatest, 9.81 * state_of(body).mass);
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "contact");
    tcase_add_loop_test(group, a_resting_cube_pushes_on_the_floor_with_its_weight, 0, 2);
    tcase_add_test(group, a_thin_rod_does_not_slip_between_vertices);
    tcase_add_test(group, a_wire_does_not_cut_between_vertices);
    tcase_add_loop_test(group, a_block_on_a_slope_obeys_coulomb, 0, 4);
    tcase_add_loop_test(group, an_undamped_block_does_not_walk_down_a_slope, 0, 6);
    tcase_add_test(group, sliding_over_many_triangles_loses_no_speed);
    tcase_add_loop_test(group, a_fast_body_bounces_off_an_open_sheet_from_either_side, 0, 2);
    tcase_add_test(group, a_concave_bowl_holds_a_body_at_its_bottom);
    tcase_add_test(group, a_turning_lift_carries_a_block_by_friction);
    tcase_add_test(group, results_hold_far_from_the_origin_and_in_any_unit);
    tcase_add_loop_test(group, bodies_that_start_in_touch_are_eased_apart_without_a_jump, 0, 2);
    tcase_add_test(group, pins_in_a_floor_are_refused_unless_all_that_crosses_is_pinned);
    tcase_add_loop_test(group, a_base_pinned_on_its_table_stays_calm, 0, 2);
    tcase_add_loop_test(group, a_blade_beside_the_pins_holds_the_body_or_fails_the_step, 0, 3);
    tcase_add_test(group, a_speck_rests_on_a_vast_floor_up_to_the_stated_limit);
    tcase_add_loop_test(group, a_tool_that_leaves_no_room_fails_the_step_and_crosses_nothing, 0, 2);
    tcase_add_test(group, two_bodies_each_rest_on_their_own_supports);
    tcase_add_loop_test(group, no_triangle_of_a_random_soup_is_ever_crossed, 0, 4);

    group = add_implicit_group(suite);
    tcase_add_loop_test(group, a_resting_cube_pushes_on_the_floor_with_its_weight, 0, 2);
    tcase_add_test(group, a_thin_rod_does_not_slip_between_vertices);
    tcase_add_test(group, a_wire_does_not_cut_between_vertices);
    tcase_add_loop_test(group, a_block_on_a_slope_obeys_coulomb, 0, 4);
    tcase_add_test(group, a_turning_lift_carries_a_block_by_friction);
    tcase_add_test(group, results_hold_far_from_the_origin_and_in_any_unit);
    tcase_add_loop_test(group, bodies_that_start_in_touch_are_eased_apart_without_a_jump, 0, 2);
    tcase_add_loop_test(group, a_blade_beside_the_pins_holds_the_body_or_fails_the_step, 0, 3);
    tcase_add_loop_test(group, a_tool_that_leaves_no_room_fails_the_step_and_crosses_nothing, 0, 2);
    tcase_add_loop_test(group, no_triangle_of_a_random_soup_is_ever_crossed, 0, 4);
}
