/* Jointed bodies in contact, against closed forms. */
#include "robots.h"

static double height_of(palpa_jointed_body *jointed)
{
    double q = 0;
    OK(palpa_read_jointed_state(jointed, &q, NULL));
    return q;
}

/* Two boxes that float, joined by a hinge about y. Each weighs 0.1 kg. */
static const palpa_robot *hinged_pair(void)
{
    const box_link links[] = {
        {.type = PALPA_FLOATING_JOINT, .min = {-0.1, -0.025, 0}, .max = {0, 0.025, 0.02}},
        {0,
         PALPA_REVOLUTE_JOINT,
         {0, 0, 0.01},
         {0, 1, 0},
         {0, -0.025, -0.01},
         {0.1, 0.025, 0.01},
         0}};
    return robot_of_boxes(links, 2);
}

START_TEST(a_floating_robot_falls_and_lies_still_on_the_floor)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *floor = add_floor(world, 0.5);
    const palpa_robot *robot = hinged_pair();
    const palpa_pose tilted = {{0, 0, 0.15}, {1, 0.1, 0.15, 0.2}};
    palpa_jointed_body *pair = add_robot(world, robot, tilted, NULL, 0.5);
    for (int i = 0; i < 80; i++) {
        OK(palpa_step_world(world, 0.01));
        assert_clear_of(pair, robot, floor);
    }
    const palpa_body_state state = whole_state(pair);
    ck_assert_double_lt(state.max_speed, 1e-4);
    ck_assert_double_eq_tol(state.center[2], 0.01, 3e-4);
    const palpa_wrench on_floor = palpa_body_wrench(floor);
    ASSERT_NEAR(palpa_jointed_wrench(pair).force[2], 0.2 * G, 2e-3);
    ASSERT_NEAR(on_floor.force[2], -0.2 * G, 2e-3);
    ck_assert_double_eq_tol(on_floor.torque[1], 0.2 * G * state.center[0], 1e-3);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_robot_on_a_slope_obeys_coulomb)
{
    const double slope = _i ? 0.5 : 0.3, friction = 0.4;
    palpa_world *world = world_under(G * sin(slope), 0, -G * cos(slope));
    add_floor(world, friction);
    palpa_jointed_body *pair =
        add_robot(world, hinged_pair(), palpa_pose_at(-0.05, 0.01, 0), NULL, friction);
    assert_obeys_coulomb(world, palpa_link_body(pair, 1), slope, friction);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(an_arm_presses_a_table_with_the_force_that_its_torques_stand_for)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *table = add_floor(world, 1);
    const palpa_robot *robot = robot_of_shape(palpa_default_robot_shape_def(PALPA_ARM));
    double q[8], jacobian[6][8], later[8];
    reach_down(0.0205, 0.02, q);
    palpa_jointed_body *arm = add_robot(world, robot, palpa_pose_at(0, 0, 0), q, 1);
    const double tip[3] = {0, 0, 0.02}, force[3] = {10, 0, -50};
    ck_assert_int_eq(
        palpa_find_jacobian(robot, q, palpa_find_link(robot, "grip"), tip, *jacobian, NULL), 0);
    aim_arm(arm, q);
    for (uint32_t j = 1; j < 7; j += 2)
        aim_motor(arm, j + 1, PALPA_MOTOR_TORQUE,
                  jacobian[0][j] * force[0] + jacobian[2][j] * force[2]);
    run_for(world, 0.35, 0.01);
    OK(palpa_read_jointed_state(arm, q, NULL));
    run_for(world, 0.1, 0.01);
    OK(palpa_read_jointed_state(arm, later, NULL));
    ASSERT_WITHIN(dvec_at(palpa_body_wrench(table).force, 0), dvec_at(force, 0), 0.5);
    for (size_t j = 0; j < 8; j++)
        ck_assert_double_eq_tol(later[j], q[j], 1e-5);
    assert_clear_of(arm, robot, table);
    palpa_destroy_world(world);
}
END_TEST

/* The plunger weighs 64 g, and what it presses from 1 g to 100 kg. */
START_TEST(a_motor_presses_with_its_limit_and_holds_still)
{
    static const double masses[] = {0, 1e-3, 0.1, 100};
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *floor = add_floor(world, 0.5);
    palpa_jointed_body *press =
        add_robot(world, plunger(20), palpa_pose_at(0, 0, 0.032), NULL, 0.5);
    palpa_mesh mesh = box_mesh((dvec){-0.03, -0.03, 0}, (dvec){0.03, 0.03, 0.03}, 0);
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = _i ? PALPA_RIGID : PALPA_STATIC;
    def.mass = masses[_i];
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    palpa_body *block = NULL;
    OK(palpa_add_rigid_body(world, &def, &block));
    palpa_free_mesh(&mesh);
    aim_motor(press, 1, PALPA_MOTOR_VELOCITY, -0.05);
    run_for(world, 0.4, 0.01);
    ASSERT_NEAR(palpa_jointed_wrench(press).force[2], 20, 0.01);
    ASSERT_NEAR(palpa_body_wrench(_i ? floor : block).force[2], -20, 0.01);
    ck_assert_double_eq_tol(height_of(press), -0.002, 4e-4);
    ck_assert_double_lt(whole_state(press).max_speed, 1e-3);
    ck_assert(!surfaces_meet(palpa_link_body(press, 1), block));
    palpa_destroy_world(world);
}
END_TEST

static double press_tissue(bool is_jointed)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *tissue =
        add_block(world, PALPA_SOFT, (dvec){-0.05, -0.05, -0.05}, (dvec){0.05, 0.05, 0}, 0.025, 20);
    pin_between(tissue, (dvec){-1, -1, -1}, (dvec){1, 1, -0.049});
    palpa_jointed_body *press =
        is_jointed ? add_robot(world, plunger(0), palpa_pose_at(0, 0, 0.001), NULL, 0.3) : NULL;
    palpa_body *tool =
        press ? palpa_link_body(press, 1)
              : add_rigid(world, box_mesh((dvec){-0.02, -0.02, 0}, (dvec){0.02, 0.02, 0.04}, 0),
                          PALPA_KINEMATIC, palpa_pose_at(0, 0, 0.001), 0.3);
    for (int i = 1; i <= 40; i++) {
        const double depth = 0.011 * fmin(i / 20.0, 1);
        if (press)
            aim_motor(press, 1, PALPA_MOTOR_POSITION, -depth);
        else
            OK(palpa_move_body(tool, palpa_pose_at(0, 0, 0.001 - depth)));
        OK(palpa_step_world(world, 0.01));
    }
    ck_assert(!surfaces_meet(tool, tissue));
    const double force = palpa_body_wrench(tool).force[2];
    palpa_destroy_world(world);
    return force;
}

/* The link gives by up to 0.3 mm of the 10. */
START_TEST(a_motor_presses_tissue_as_a_kinematic_tool_does)
{
    ASSERT_NEAR(press_tissue(true), press_tissue(false), 0.04);
}
END_TEST

START_TEST(fingers_squeeze_with_their_limit_and_lift)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *floor = add_floor(world, 0.5);
    const box_link links[] = {{.type = PALPA_FIXED_JOINT},
                              {0,
                               PALPA_PRISMATIC_JOINT,
                               {0, 0, 0.08},
                               {0, 0, 1},
                               {-0.04, -0.02, 0},
                               {0.04, 0.02, 0.02},
                               0},
                              {1,
                               PALPA_PRISMATIC_JOINT,
                               {0.022, 0, 0},
                               {1, 0, 0},
                               {0, -0.03, -0.075},
                               {0.01, 0.03, 0},
                               4},
                              {1,
                               PALPA_PRISMATIC_JOINT,
                               {-0.022, 0, 0},
                               {-1, 0, 0},
                               {-0.01, -0.03, -0.075},
                               {0, 0.03, 0},
                               0}};
    const palpa_robot *robot = robot_of_boxes(links, 4);
    palpa_jointed_body *hand = add_robot(world, robot, palpa_pose_at(0, 0, 0), NULL, 1);
    palpa_body *load = add_block(world, _i ? PALPA_SOFT : PALPA_RIGID, (dvec){-0.02, -0.02, 0},
                                 (dvec){0.02, 0.02, 0.04}, 0.02, 10);
    aim_motor(hand, 2, PALPA_MOTOR_VELOCITY, -0.1);
    aim_motor(hand, 3, PALPA_MOTOR_POSITION, 0);
    for (int i = 1; i <= 70; i++) {
        aim_motor(hand, 1, PALPA_MOTOR_POSITION, 0.04 * fmin(fmax(i - 25, 0) / 20.0, 1));
        OK(palpa_step_world(world, 0.01));
        assert_clear_of(hand, robot, load);
    }
    ASSERT_NEAR(palpa_wrench_between(palpa_link_body(hand, 2), load).force[0], 4, 0.03);
    ASSERT_NEAR(palpa_jointed_wrench(hand).force[2], -0.064 * G, 0.05);
    ck_assert_double_eq(palpa_body_wrench(floor).force[2], 0);
    ck_assert_double_gt(state_of(load).min[2], 0.03);
    palpa_destroy_world(world);
}
END_TEST

/* A robot of 0.2 kg strikes a rigid body of 2 g to 20 kg, a soft one, and another robot. */
START_TEST(an_impact_keeps_momentum_and_gains_no_energy)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_jointed_body *pair = add_robot(world, hinged_pair(), palpa_pose_at(0, 0, 0), NULL, 0.3),
                       *other = NULL;
    OK(palpa_set_jointed_state(pair, NULL, (double[7]){0.5}));
    const double half = _i == 0 ? 0.0063 : _i == 2 ? 0.136 : 0.03;
    palpa_body *target = NULL;
    if (_i == 4)
        other = add_robot(world, hinged_pair(), palpa_pose_at(0.205, 0.005, 0), NULL, 0.3);
    else
        target =
            add_block(world, _i == 3 ? PALPA_SOFT : PALPA_RIGID, (dvec){0.105, -half, 0.01 - half},
                      (dvec){0.105 + 2 * half, half, 0.01 + half}, 0.02, 0);
    run_for(world, 0.2, 0.01);
    const palpa_body_state own = whole_state(pair),
                           its = other ? whole_state(other) : state_of(target);
    const double got = _i != 3 ? its.mass * its.velocity[0] : momenta_of(target).linear.x;
    const double together = 0.1 * its.mass / (0.2 + its.mass);
    ck_assert_double_eq_tol(own.mass * own.velocity[0] + got, 0.1, 0.03 * together);
    ck_assert_double_gt(got, 0.9 * together);
    ck_assert_double_lt(got, 2 * together);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_soft_body_pushes_a_hanging_chain_aside)
{
    palpa_world *world = world_under(0, 0, -G);
    const palpa_robot *robot = cable(5, false);
    palpa_jointed_body *chain = add_robot(world, robot, palpa_pose_at(0, 0, 0.19), NULL, 0.1);
    palpa_body *floor = add_floor(world, 0);
    palpa_body *block =
        add_block(world, PALPA_SOFT, (dvec){-0.07, -0.03, 0}, (dvec){-0.01, 0.03, 0.06}, 0.03, 0);
    throw_body(block, (dvec){0.5, 0, 0}, (dvec){0}, 0);
    for (int i = 0; i < 12; i++) {
        OK(palpa_step_world(world, 0.01));
        assert_clear_of(chain, robot, block);
    }
    assert_clear_of(chain, robot, floor);
    ck_assert_double_gt(whole_state(chain).max[0], 0.04);
    ck_assert_double_lt(momenta_of(block).linear.x, 0.97 * 0.216 * 0.5);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_chain_comes_to_rest_draped_over_a_body)
{
    static const palpa_body_type types[] = {PALPA_STATIC, PALPA_RIGID, PALPA_SOFT, PALPA_CLOTH};
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *under = add_block(world, types[_i], (dvec){-0.04, -0.04, _i == 3 ? 0.1 : 0},
                                  (dvec){0.04, 0.04, 0.1}, 0.04, 20);
    palpa_body *floor = add_floor(world, 0.8);
    if (_i == 3) {
        pin_between(under, (dvec){-1, -1, -1}, (dvec){1, -0.039, 1});
        pin_between(under, (dvec){-1, 0.039, -1}, (dvec){1, 1, 1});
    }
    const palpa_robot *robot = cable(7, true);
    palpa_jointed_body *chain = add_robot(world, robot, lying_at(-0.105, 0.003, 0.108), NULL, 0.8);
    for (int i = 0; i < 24; i++) {
        OK(palpa_step_world(world, 0.05));
        assert_clear_of(chain, robot, under);
    }
    assert_clear_of(chain, robot, floor);
    const palpa_body_state state = whole_state(chain);
    ck_assert_double_lt(state.min[2], 0.08);
    ck_assert_double_gt(state.max[2], 0.09);
    ck_assert_double_lt(state.max_speed, 0.03);
    ASSERT_NEAR(palpa_jointed_wrench(chain).force[2], 0.07 * G, 0.03);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_kinematic_body_lifts_a_link_and_a_link_stops_its_own_robot)
{
    palpa_world *world = world_under(0, 0, -G);
    /* The third link slides down on to the first. */
    const box_link links[] = {
        {.type = PALPA_FIXED_JOINT},
        {0, PALPA_PRISMATIC_JOINT, {0, 0, 0}, {0, 0, 1}, {-0.02, -0.02, 0}, {0.02, 0.02, 0.04}, 0},
        {1, PALPA_REVOLUTE_JOINT, {0.1, 0, 0}, {0, 0, 1}, {-0.01, -0.01, 0}, {0.01, 0.01, 0.02}, 0},
        {2,
         PALPA_PRISMATIC_JOINT,
         {-0.1, 0, 0.06},
         {0, 0, 1},
         {-0.01, -0.01, 0},
         {0.01, 0.01, 0.02},
         0}};
    palpa_jointed_body *stack =
        add_robot(world, robot_of_boxes(links, 4), palpa_pose_at(0, 0, 0.005), NULL, 0.3);
    palpa_body *lift =
        add_rigid(world, box_mesh((dvec){-0.03, -0.03, -0.01}, (dvec){0.03, 0.03, 0}, 0),
                  PALPA_KINEMATIC, palpa_pose_at(0, 0, 0), 0.3);
    for (int i = 1; i <= 25; i++) {
        OK(palpa_move_body(lift, palpa_pose_at(0, 0, 0.002 * i)));
        OK(palpa_step_world(world, 0.01));
    }
    double q[3], v[3];
    OK(palpa_read_jointed_state(stack, q, v));
    ck_assert_double_eq_tol(q[0], 0.045, 2e-4);
    ck_assert_double_eq_tol(q[2], -0.02, 2e-4);
    ASSERT_NEAR(v[0], 0.2, 1e-3);
    ASSERT_NEAR(palpa_body_wrench(lift).force[2], -0.08 * G, 0.01);
    ASSERT_NEAR(palpa_body_wrench(palpa_link_body(stack, 3)).force[2], 0.008 * G, 0.01);
    ck_assert(!surfaces_meet(palpa_link_body(stack, 1), palpa_link_body(stack, 3)));
    palpa_destroy_world(world);
}
END_TEST

/* The base is sunk in the table, the turntable lies on that, and the last link starts through the
 * turntable. */
START_TEST(what_touches_at_the_start_does_not_jam)
{
    palpa_world *world = world_under(0, 0, -G);
    add_floor(world, 1);
    const box_link links[] = {
        {.type = PALPA_FIXED_JOINT, .min = {-0.01, -0.01, -0.01}, .max = {0.01, 0.01, 0.01}},
        {0,
         PALPA_CONTINUOUS_JOINT,
         {0, 0, 0},
         {0, 0, 1},
         {-0.04, -0.04, 0},
         {0.04, 0.04, 0.02},
         0.01},
        {1,
         PALPA_CONTINUOUS_JOINT,
         {0, 0, 0.02},
         {0, 0, 1},
         {-0.01, -0.01, 0},
         {0.01, 0.01, 0.02},
         0},
        {2,
         PALPA_CONTINUOUS_JOINT,
         {0, 0, 0},
         {0, 0, 1},
         {0.02, -0.01, -0.005},
         {0.05, 0.01, 0.01},
         0.01}};
    palpa_jointed_body *turret =
        add_robot(world, robot_of_boxes(links, 4), palpa_pose_at(0, 0, 0), NULL, 1);
    aim_motor(turret, 1, PALPA_MOTOR_VELOCITY, 1);
    aim_motor(turret, 2, PALPA_MOTOR_VELOCITY, 0);
    aim_motor(turret, 3, PALPA_MOTOR_VELOCITY, -2);
    run_for(world, 0.3, 0.01);
    double q[3];
    OK(palpa_read_jointed_state(turret, q, NULL));
    ASSERT_NEAR(q[0], 0.3, 0.05);
    ASSERT_NEAR(q[2], -0.6, 0.05);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_floating_robot_that_starts_in_the_floor_is_eased_out)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *floor = add_floor(world, 0.5);
    const palpa_robot *robot = hinged_pair();
    palpa_jointed_body *pair = add_robot(world, robot, palpa_pose_at(0, 0, -0.003), NULL, 0.5);
    run_for(world, 0.5, 0.01);
    assert_clear_of(pair, robot, floor);
    ck_assert_double_eq_tol(whole_state(pair).center[2], 0.01, 4e-4);
    ASSERT_NEAR(palpa_body_wrench(floor).force[2], -0.2 * G, 0.01);
    palpa_destroy_world(world);
}
END_TEST

/* Both ends of a seesaw are in the floor, so no turn frees it. */
START_TEST(a_link_that_cannot_come_out_is_not_pushed_ever_harder)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *floor = add_floor(world, 0.5);
    const box_link links[] = {
        {.type = PALPA_FIXED_JOINT},
        {0, PALPA_REVOLUTE_JOINT, {0, 0, 0}, {0, 1, 0}, {-0.05, -0.01, 0}, {0.05, 0.01, 0.02}, 0}};
    add_robot(world, robot_of_boxes(links, 2), palpa_pose_at(0, 0, -0.005), NULL, 0.5);
    for (int i = 0; i < 10; i++) {
        OK(palpa_step_world(world, 0.01));
        ck_assert_double_lt(fabs(palpa_body_wrench(floor).force[2]), 1000 * 0.04 * G);
    }
    ck_assert_double_gt(stats_of(world).contact_residual, 0);
    palpa_destroy_world(world);
}
END_TEST

/* A motor of 1 N holds the plunger's own 0.63 N, but not the load too. */
START_TEST(what_is_tied_to_a_link_weighs_on_its_motor)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_jointed_body *hook =
        add_robot(world, plunger(_i < 2 ? 2 : 1), palpa_pose_at(0, 0, 0.001), NULL, 0.3);
    palpa_body *load = add_block(world, _i == 1 ? PALPA_SOFT : PALPA_RIGID,
                                 (dvec){-0.02, -0.02, -0.04}, (dvec){0.02, 0.02, 0}, 0.02, 20);
    palpa_tie_def def = palpa_default_tie_def();
    def.within = 0.002;
    palpa_tie tie;
    OK(palpa_tie_bodies(load, palpa_link_body(hook, 1), &def, &tie));
    aim_motor(hook, 1, PALPA_MOTOR_POSITION, 0);
    run_for(world, 0.3, 0.01);
    double before = 0, after = 0;
    OK(palpa_read_jointed_state(hook, NULL, &before));
    run_for(world, 0.1, 0.01);
    OK(palpa_read_jointed_state(hook, NULL, &after));
    if (_i < 2)
        ASSERT_NEAR(palpa_tie_wrench(load, tie).force[2], 0.064 * G, 0.02);
    else
        ASSERT_NEAR((after - before) / 0.1, 1 / 0.128 - G, 0.05);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_grasp_between_two_links_holds_without_friction)
{
    palpa_world *world = world_under(0, 0, -G);
    const palpa_robot *robot = robot_of_shape(palpa_default_robot_shape_def(PALPA_ARM));
    double q[8];
    reach_down(0.1, 0.0155, q);
    palpa_jointed_body *arm = add_robot(world, robot, palpa_pose_at(0, 0, 0), q, 0);
    aim_arm(arm, q);
    palpa_body *load = add_block(world, _i ? PALPA_SOFT : PALPA_RIGID, (dvec){0.44, -0.015, 0.07},
                                 (dvec){0.46, 0.015, 0.11}, 0.015, 20);
    palpa_tie grasp;
    OK(palpa_grasp(palpa_link_body(arm, palpa_find_link(robot, "left_finger")),
                   palpa_link_body(arm, palpa_find_link(robot, "right_finger")), &grasp));
    run_for(world, 0.25, 0.01);
    ASSERT_NEAR(palpa_tie_wrench(load, grasp).force[2], 0.024 * G, 0.02);
    ck_assert_double_eq_tol(state_of(load).center[2], 0.09, 1e-3);
    OK(palpa_untie(world, grasp));
    run_for(world, 0.1, 0.01);
    ck_assert_double_lt(state_of(load).center[2], 0.07);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_cable_hangs_from_the_jaws_that_grasp_it)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_jointed_body *chain = add_robot(world, cable(3, true), palpa_pose_at(0, 0, 0), NULL, 0);
    const double top = whole_state(chain).max[2];
    palpa_body *jaws[2];
    for (int k = 0; k < 2; k++)
        jaws[k] =
            add_rigid(world, box_mesh((dvec){-0.001, -0.01, -0.015}, (dvec){0.001, 0.01, 0}, 0),
                      PALPA_KINEMATIC, palpa_pose_at(k ? 0.008 : -0.008, 0, top), 0);
    palpa_tie grasp;
    OK(palpa_grasp(jaws[0], jaws[1], &grasp));
    run_for(world, 0.3, 0.01);
    ASSERT_NEAR(palpa_tie_wrench(jaws[0], grasp).force[2], -0.03 * G, 0.02);
    ck_assert_double_eq_tol(whole_state(chain).max[2], top, 5e-4);
    palpa_destroy_world(world);
}
END_TEST

static void add_cases(TCase *group)
{
    tcase_add_test(group, a_floating_robot_falls_and_lies_still_on_the_floor);
    tcase_add_loop_test(group, a_robot_on_a_slope_obeys_coulomb, 0, 2);
    tcase_add_test(group, an_arm_presses_a_table_with_the_force_that_its_torques_stand_for);
    tcase_add_loop_test(group, a_motor_presses_with_its_limit_and_holds_still, 0, 4);
    tcase_add_test(group, a_motor_presses_tissue_as_a_kinematic_tool_does);
    tcase_add_loop_test(group, fingers_squeeze_with_their_limit_and_lift, 0, 2);
    tcase_add_loop_test(group, an_impact_keeps_momentum_and_gains_no_energy, 0, 5);
    tcase_add_test(group, a_soft_body_pushes_a_hanging_chain_aside);
    tcase_add_loop_test(group, a_chain_comes_to_rest_draped_over_a_body, 0, 4);
    tcase_add_test(group, a_kinematic_body_lifts_a_link_and_a_link_stops_its_own_robot);
    tcase_add_test(group, what_touches_at_the_start_does_not_jam);
    tcase_add_test(group, a_floating_robot_that_starts_in_the_floor_is_eased_out);
    tcase_add_test(group, a_link_that_cannot_come_out_is_not_pushed_ever_harder);
    tcase_add_loop_test(group, what_is_tied_to_a_link_weighs_on_its_motor, 0, 3);
    tcase_add_loop_test(group, a_grasp_between_two_links_holds_without_friction, 0, 2);
    tcase_add_test(group, a_cable_hangs_from_the_jaws_that_grasp_it);
}

void add_tests(Suite *suite)
{
    add_for_both_integrators(suite, add_cases);
}
