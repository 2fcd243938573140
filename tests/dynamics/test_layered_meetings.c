/* A layered body meets each other kind: nothing crosses, and forces pass both ways. */
#include <stdlib.h>

#include "layers.h"
#include "support/crossings.h"

#define STEP 0.01

static double weight_of(palpa_body *body)
{
    return G * state_of(body).mass;
}

/* The mean upward force on `body` from `other`, over so many more steps without a crossing. */
static double mean_lift(palpa_world *world, palpa_body *const bodies[3], size_t body, size_t other,
                        int steps)
{
    double sum = 0;
    for (int i = 0; i < steps; i++) {
        run_uncrossed(world, bodies, 3, 1, STEP);
        sum += palpa_wrench_between(bodies[body], bodies[other]).force[2];
    }
    return sum / steps;
}

static palpa_layered_def calm_ball_at(double z)
{
    palpa_layered_def def = ball_at(0, 0, z);
    def.damping = 20;
    def.friction = 1;
    return def;
}

static palpa_body *add_weight(palpa_world *world, palpa_mesh mesh, double mass, double damping,
                              dvec velocity)
{
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = PALPA_RIGID;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.mass = mass;
    def.damping = damping;
    def.friction = 1;
    dvec_put(def.velocity, 0, velocity);
    palpa_body *body = NULL;
    OK(palpa_add_rigid_body(world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

static const struct {
    palpa_body_type type;
    double mass, young, speed; /* of a rigid one; of the skin; and in a collision */
} partners[] = {{PALPA_RIGID, 0.004, 1e5, 1}, {PALPA_RIGID, 4, 1e5, 1}, {PALPA_RIGID, 4, 1e7, 3},
                {PALPA_RIGID, 100, 2e6, 1},   {PALPA_SOFT, 0, 1e5, 1},  {PALPA_CLOTH, 0, 1e5, 1},
                {PALPA_LAYERED, 0, 1e5, 1}};

/* Above the ball's centre, from `height` up, and coming down at `speed`. */
static palpa_body *add_partner(palpa_world *world, int i, double height, double speed,
                               double damping)
{
    const double half = partners[i].type == PALPA_CLOTH ? 0.08 : 0.04;
    const dvec min = {-half, -half, height}, max = {half, half, height + 0.04},
               velocity = {0, 0, -speed};
    if (partners[i].type == PALPA_RIGID)
        return add_weight(world, box_mesh(min, max, 0), partners[i].mass, damping, velocity);
    if (partners[i].type == PALPA_LAYERED) {
        palpa_layered_def def = ball_at(0, 0, height + BALL_RADIUS);
        def.damping = damping;
        def.velocity[2] = -speed;
        return add_layered(world, def);
    }
    palpa_body *body = add_block(world, partners[i].type, min, max, 0.02, damping);
    throw_body(body, velocity, (dvec){0}, 0);
    return body;
}

START_TEST(weights_add_up_on_the_floor)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_layered_def def = calm_ball_at(BALL_RADIUS);
    def.young = partners[_i].young;
    palpa_body *const bodies[3] = {add_layered(world, def), add_floor(world, 1),
                                   add_partner(world, _i, 2 * BALL_RADIUS + 0.002, 0, 30)};
    run_uncrossed(world, bodies, 3, 25, STEP);
    ASSERT_NEAR(mean_lift(world, bodies, 2, 0, 8), weight_of(bodies[2]), 0.05);
    ASSERT_NEAR(mean_lift(world, bodies, 0, 1, 8), weight_of(bodies[0]) + weight_of(bodies[2]),
                0.03);
    palpa_destroy_world(world);
}
END_TEST

/* Off centre, so that both turn. */
START_TEST(a_collision_keeps_momentum_and_gains_no_energy)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_layered_def def = ball_at(0.05, 0, 0);
    def.young = partners[_i].young;
    palpa_body *const bodies[2] = {
        add_layered(world, def),
        add_partner(world, _i, BALL_RADIUS + 0.002, partners[_i].speed, 0)};
    const momenta before = momenta_about_origin(bodies[1]);
    run_uncrossed(world, bodies, 2, 15, STEP);
    const momenta own = momenta_about_origin(bodies[0]), other = momenta_about_origin(bodies[1]);
    const double masses[2] = {state_of(bodies[0]).mass, state_of(bodies[1]).mass},
                 passed = dvec_length(own.linear);
    ck_assert_double_gt(passed, 0.2 / (1 / masses[0] + 1 / masses[1]));
    ASSERT_WITHIN(dvec_add(own.linear, other.linear), before.linear, 0.03 * passed);
    ASSERT_WITHIN(dvec_add(own.angular, other.angular), before.angular,
                  0.03 * passed * BALL_RADIUS);
    ck_assert_double_lt(passed * passed / masses[0] +
                            dvec_dot(other.linear, other.linear) / masses[1],
                        masses[1] * partners[_i].speed * partners[_i].speed);
    palpa_destroy_world(world);
}
END_TEST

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
    ASSERT_NEAR(mean_lift(world, bodies, 0, 2, 8), weight_of(bodies[0]), 0.05);
    ASSERT_NEAR(mean_lift(world, bodies, 2, 1, 8), weight_of(bodies[0]) + weight_of(bodies[2]),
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
    ASSERT_NEAR(-palpa_body_wrench(bodies[1]).force[2], weight_of(bodies[0]), 0.03);
    ASSERT_NEAR(palpa_body_wrench(bodies[0]).force[2], weight_of(bodies[0]), 0.03);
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
    const double pressed = effort + weight_of(bodies[2]);
    ASSERT_NEAR(mean_lift(world, bodies, 2, 0, 8), pressed, 0.05);
    ASSERT_NEAR(mean_lift(world, bodies, 0, 1, 8), pressed + weight_of(ball), 0.05);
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
    ASSERT_NEAR(palpa_tie_wrench(ball, tie).force[2], weight_of(ball), 0.05);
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

START_TEST(a_box_that_starts_in_it_is_eased_out)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *const bodies[2] = {add_layered(world, ball_at(0, 0, 0)),
                                   add_partner(world, 1, BALL_RADIUS - 0.005, 0, 0)};
    ck_assert_uint_gt(count_crossings(bodies, 2), 0);
    run_for(world, 0.3, STEP);
    run_uncrossed(world, bodies, 2, 5, STEP);
    ck_assert_double_lt(state_of(bodies[0]).max_speed, 0.2);
    palpa_destroy_world(world);
}
END_TEST

static void add_cases(TCase *group)
{
    tcase_add_loop_test(group, weights_add_up_on_the_floor, 0, 7);
    tcase_add_loop_test(group, a_collision_keeps_momentum_and_gains_no_energy, 0, 7);
    tcase_add_loop_test(group, it_rests_on_what_lies_on_the_floor, 0, 6);
    tcase_add_loop_test(group, a_platform_bears_it_and_lifts_it, 0, 5);
    tcase_add_test(group, a_robot_presses_it_with_its_motor_s_effort);
    tcase_add_test(group, a_free_body_finds_the_skin_nearly_as_firm_as_a_static_one_does);
    tcase_add_test(group, it_hangs_from_a_tie);
    tcase_add_test(group, kinematic_jaws_grasp_it_and_lift_it);
    tcase_add_test(group, a_box_that_starts_in_it_is_eased_out);
}

void add_tests(Suite *suite)
{
    add_for_both_integrators(suite, add_cases);
}
