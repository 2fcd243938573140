/* A layered body is borne, pressed and held by each other kind, and nothing crosses. */
#include <stdlib.h>

#include "layers.h"
#include "support/crossings.h"

#define STEP LAYERED_STEP

/* A mattress, a rug and a plank, under a ball and then under a snake. */
START_TEST(it_rests_on_what_lies_on_the_floor)
{
    const palpa_body_type type = (palpa_body_type[]){PALPA_SOFT, PALPA_CLOTH, PALPA_RIGID}[_i % 3];
    const double top = type == PALPA_CLOTH ? 0.003 : 0.021, half = _i < 3 ? 0.06 : 0.24;
    palpa_world *world = world_under(0, 0, -G);
    palpa_layered_def def = _i < 3 ? calm_ball_at(top + BALL_RADIUS) : snake_at(0.2, 0, top);
    def.damping = 40;
    palpa_body *const bodies[3] = {
        add_layered(world, def), add_floor(world, 1),
        add_block(world, type, (dvec){-half, -0.06, 0.001}, (dvec){half, 0.06, 0.02}, 0.03, 100)};
    run_uncrossed(world, bodies, 3, 25, STEP);
    ASSERT_NEAR(mean_lift(world, bodies, 0, 2, 8), body_weight(bodies[0]), 0.05);
    ASSERT_NEAR(mean_lift(world, bodies, 2, 1, 8), body_weight(bodies[0]) + body_weight(bodies[2]),
                0.05);
    ck_assert_double_eq(palpa_wrench_between(bodies[0], bodies[1]).force[2], 0);
    palpa_destroy_world(world);
}
END_TEST

static palpa_body *add_platform(palpa_world *world, palpa_body_type type, size_t resolution)
{
    palpa_mesh mesh = box_mesh((dvec){-0.15, -0.15, -0.1}, (dvec){0.15, 0.15, 0}, 0);
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = type;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.field_resolution = resolution;
    palpa_body *body = NULL;
    OK(palpa_add_rigid_body(world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

/* Static, kinematic and animated; and the first two as fields. */
START_TEST(a_platform_bears_it_and_lifts_it)
{
    const palpa_body_type type =
        (palpa_body_type[]){PALPA_STATIC, PALPA_KINEMATIC, PALPA_ANIMATED}[_i % 3];
    const double speed = type == PALPA_STATIC ? 0 : 0.05;
    palpa_world *world = world_under(0, 0, -G);
    palpa_layered_def def = ball_at(0, 0, BALL_RADIUS + 0.001);
    def.viscosity = 0.03;
    palpa_body *const bodies[2] = {add_layered(world, def),
                                   add_platform(world, type, _i < 3 ? 0 : 16)};
    double *points = positions_of(bodies[1]);
    const size_t count = state_of(bodies[1]).vertex_count;
    for (int i = 1; i <= 40; i++) {
        for (size_t v = 0; v < count; v++)
            points[3 * v + 2] += speed * STEP;
        if (type == PALPA_ANIMATED)
            OK(palpa_move_vertices(bodies[1], palpa_doubles(points, count)));
        if (type == PALPA_KINEMATIC)
            OK(palpa_move_body(bodies[1], palpa_pose_at(0, 0, speed * STEP * i)));
        run_uncrossed(world, bodies, 2, 1, STEP);
    }
    ASSERT_NEAR(-palpa_body_wrench(bodies[1]).force[2], body_weight(bodies[0]), 0.03);
    ASSERT_NEAR(palpa_body_wrench(bodies[0]).force[2], body_weight(bodies[0]), 0.03);
    ck_assert_double_eq_tol(state_of(bodies[0]).velocity[2], speed, 0.005);
    ck_assert_double_eq_tol(state_of(bodies[0]).min[2], speed * 40 * STEP, 0.001);
    free(points);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_robot_presses_it_with_its_motor_s_effort)
{
    const double effort = 30;
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *ball = add_layered(world, calm_ball_at(BALL_RADIUS)), *floor = add_floor(world, 1);
    palpa_jointed_body *press =
        add_robot(world, plunger(effort), palpa_pose_at(0, 0, 2 * BALL_RADIUS + 0.001), NULL, 1);
    palpa_body *const bodies[3] = {ball, floor, palpa_link_body(press, 1)};
    aim_motor(press, 1, PALPA_MOTOR_VELOCITY, -0.1);
    run_uncrossed(world, bodies, 3, 35, STEP);
    const double pressed = effort + body_weight(bodies[2]);
    ASSERT_NEAR(mean_lift(world, bodies, 2, 0, 8), pressed, 0.05);
    ASSERT_NEAR(mean_lift(world, bodies, 0, 1, 8), pressed + body_weight(ball), 0.05);
    palpa_destroy_world(world);
}
END_TEST

/* A driven core is pressed 6 mm on to a plank, which is static or else lies on the floor. */
static double pressing_force(palpa_body_type type)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_layered_def def = ball_at(0, 0, BALL_RADIUS + 0.021);
    def.is_driven = true;
    palpa_body *const bodies[3] = {
        add_layered(world, def), add_floor(world, 1),
        add_block(world, type, (dvec){-0.06, -0.06, 0.0002}, (dvec){0.06, 0.06, 0.02}, 0, 0)};
    for (int i = 1; i <= 20; i++) {
        OK(palpa_move_body(bodies[0], palpa_pose_at(0, 0, BALL_RADIUS + 0.021 - 0.00035 * i)));
        run_uncrossed(world, bodies, 3, 1, STEP);
    }
    run_for(world, 0.2, STEP);
    const double force = mean_lift(world, bodies, 0, 2, 3);
    palpa_destroy_world(world);
    return force;
}

START_TEST(a_free_body_finds_the_skin_nearly_as_firm_as_a_static_one_does)
{
    const double firm = pressing_force(PALPA_STATIC), loose = pressing_force(PALPA_RIGID);
    ck_assert_double_gt(firm, 10);
    ck_assert_double_le(loose, firm);
    ck_assert_double_gt(loose, 0.8 * firm);
}
END_TEST

START_TEST(it_hangs_from_a_tie)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *ball = add_layered(world, calm_ball_at(-0.1 - BALL_RADIUS - 0.005)),
               *roof = add_platform(world, PALPA_STATIC, 0);
    palpa_tie_def def = palpa_default_tie_def();
    def.within = 0.03;
    palpa_tie tie;
    OK(palpa_tie_bodies(ball, roof, &def, &tie));
    run_for(world, 0.4, STEP);
    ASSERT_NEAR(palpa_tie_wrench(ball, tie).force[2], body_weight(ball), 0.05);
    OK(palpa_untie(world, tie));
    run_for(world, 0.1, STEP);
    ck_assert_double_lt(state_of(ball).velocity[2], -0.1);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(kinematic_jaws_grasp_it_and_lift_it)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *ball = add_layered(world, calm_ball_at(0)), *jaws[2];
    for (size_t k = 0; k < 2; k++) {
        const double x = k ? BALL_RADIUS + 0.001 : -BALL_RADIUS - 0.011;
        jaws[k] = add_block(world, PALPA_KINEMATIC, (dvec){x, -0.05, -0.05},
                            (dvec){x + 0.01, 0.05, 0.05}, 0, 0);
    }
    palpa_tie grasp;
    OK(palpa_grasp(jaws[0], jaws[1], &grasp));
    ck_assert_uint_ne(grasp.number, 0);
    for (int i = 1; i <= 30; i++) {
        for (size_t k = 0; k < 2; k++)
            OK(palpa_move_body(jaws[k], palpa_pose_at(0, 0, 0.001 * i)));
        run_uncrossed(world, (palpa_body *[]){ball, jaws[0], jaws[1]}, 3, 1, STEP);
    }
    ck_assert_double_eq_tol(centre_of(ball).z, 0.03, 0.005);
    palpa_destroy_world(world);
}
END_TEST

static void add_cases(TCase *group)
{
    tcase_add_loop_test(group, it_rests_on_what_lies_on_the_floor, 0, 6);
    tcase_add_loop_test(group, a_platform_bears_it_and_lifts_it, 0, 5);
    tcase_add_test(group, a_robot_presses_it_with_its_motor_s_effort);
    tcase_add_test(group, a_free_body_finds_the_skin_nearly_as_firm_as_a_static_one_does);
    tcase_add_test(group, it_hangs_from_a_tie);
    tcase_add_test(group, kinematic_jaws_grasp_it_and_lift_it);
}

void add_tests(Suite *suite)
{
    add_for_both_integrators(suite, add_cases);
}
