/* Free rigid bodies. */
#include <stdlib.h>

#include "geometry/pose.h"
#include "support/crossings.h"

static palpa_rigid_body_def free_def(palpa_pose pose, double friction)
{
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = PALPA_RIGID;
    def.pose = pose;
    def.friction = friction;
    return def;
}

static palpa_status try_free(palpa_world *world, palpa_mesh mesh, palpa_rigid_body_def def,
                             palpa_body **body)
{
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    const palpa_status status = palpa_add_rigid_body(world, &def, body);
    palpa_free_mesh(&mesh);
    return status;
}

static palpa_body *add_brick(palpa_world *world, dvec half, palpa_rigid_body_def def)
{
    palpa_body *body = NULL;
    OK(try_free(world, box_mesh(dvec_scale(half, -1), half, 0), def, &body));
    return body;
}

START_TEST(a_box_has_its_closed_form_mass_however_it_is_wound)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_mesh mesh = box_mesh((dvec){1, 2, 3}, (dvec){1.1, 2.2, 3.3}, 0);
    for (uint32_t *t = mesh.triangles; _i && t < mesh.triangles + 36; t += 3) {
        const uint32_t first = t[0];
        t[0] = t[1], t[1] = first;
    }
    palpa_body *body = NULL;
    OK(try_free(world, mesh, free_def(palpa_pose_at(10, 0, 0), 0), &body));
    const palpa_body_state state = state_of(body);
    ASSERT_NEAR(state.mass, 6, 1e-12);
    ck_assert_double_lt(dvec_length(dvec_sub(dvec_at(state.center, 0), (dvec){11.05, 2.1, 3.15})),
                        1e-12);
    ASSERT_NEAR(state.inertia[0][0], 0.5 * (0.04 + 0.09), 1e-10);
    ASSERT_NEAR(state.inertia[2][2], 0.5 * (0.01 + 0.04), 1e-10);
    ck_assert_double_eq_tol(state.inertia[0][1], 0, 1e-12);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_sheet_is_a_shell_and_needs_its_mass)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_rigid_body_def def = free_def(palpa_pose_at(0, 0, 0), 0);
    palpa_body *body = NULL;
    ASSERT_REFUSED(try_free(world, shape_mesh(palpa_default_shape_def(PALPA_SHEET)), def, &body),
                   PALPA_INVALID_ARGUMENT, "set its mass");
    def.mass = 3;
    OK(try_free(world, shape_mesh(palpa_default_shape_def(PALPA_SHEET)), def, &body));
    ASSERT_NEAR(state_of(body).inertia[0][0], 3.0 / 12, 1e-10);
    ASSERT_NEAR(state_of(body).inertia[2][2], 3.0 / 6, 1e-10);
    palpa_destroy_world(world);
}
END_TEST

/* Its angular momentum about its centre; and twice its energy of spin. */
static dvec spin_momentum(palpa_body *body, double *energy)
{
    const palpa_body_state s = state_of(body);
    const pal_transform to_world = pal_pose_transform(s.pose), to_body = pal_invert_rigid(to_world);
    const dvec spin = pal_transform_vector(&to_body, dvec_at(s.spin, 0));
    const dvec own = {dvec_dot(dvec_at(s.inertia[0], 0), spin),
                      dvec_dot(dvec_at(s.inertia[1], 0), spin),
                      dvec_dot(dvec_at(s.inertia[2], 0), spin)};
    *energy = dvec_dot(own, spin);
    return pal_transform_vector(&to_world, own);
}

START_TEST(a_thrown_brick_follows_its_parabola_and_tumbles_with_its_momentum)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_rigid_body_def def = free_def(palpa_pose_at(0, 0, 0), 0);
    dvec_put(def.velocity, 0, (dvec){3, 0, 10});
    /* About its middle axis, which is not stable. */
    dvec_put(def.spin, 0, (dvec){0.1, 10, 0});
    palpa_body *brick = add_brick(world, (dvec){0.02, 0.05, 0.1}, def);
    double energies[2], least = 1;
    const dvec before = spin_momentum(brick, &energies[0]);
    for (int i = 0; i < 100; i++) {
        OK(palpa_step_world(world, 0.02));
        least = fmin(least, pal_pose_transform(state_of(brick).pose).rows[1].y);
    }
    const dvec after = spin_momentum(brick, &energies[1]);
    ck_assert_double_lt(least, -0.9);
    ck_assert_double_lt(dvec_length(dvec_sub(after, before)), 0.005 * dvec_length(before));
    ASSERT_NEAR(energies[1], energies[0], 0.01);
    ck_assert_double_lt(
        dvec_length(dvec_sub(dvec_at(state_of(brick).center, 0), (dvec){6, 0, 20 - 19.62})), 1e-4);
    ASSERT_NEAR(state_of(brick).velocity[2], 10 - 19.62, 1e-4);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_brick_on_a_slope_obeys_coulomb)
{
    const double slope = 0.4, friction = (double[]){0, 0.5, 0.9, 1.1}[_i] * tan(slope);
    palpa_world *world = world_with_gravity(9.81 * sin(slope), 0, -9.81 * cos(slope));
    add_floor(world, friction);
    palpa_body *brick = add_brick(world, (dvec){0.05, 0.04, 0.01},
                                  free_def(palpa_pose_at(-0.2, 0.1, 0.01), friction));
    assert_obeys_coulomb(world, brick, slope, friction);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_ball_rolls_down_at_five_sevenths)
{
    const double slope = 0.3;
    palpa_world *world = world_with_gravity(9.81 * sin(slope), 0, -9.81 * cos(slope));
    add_floor(world, 1);
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.radius = 0.05;
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 32;
    palpa_body *ball = NULL;
    OK(try_free(world, shape_mesh(shape), free_def(palpa_pose_at(-0.2, 0.1, 0.05), 1), &ball));
    run_for(world, 0.1, 0.01);
    const double before = state_of(ball).velocity[0];
    run_for(world, 0.2, 0.01);
    /* Each facet that it lands on takes a little. */
    ASSERT_NEAR((state_of(ball).velocity[0] - before) / 0.2, 5.0 / 7 * 9.81 * sin(slope), 0.06);
    ASSERT_NEAR(state_of(ball).spin[1] * 0.05, state_of(ball).velocity[0], 0.02);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_tower_that_starts_in_touch_stands)
{
    enum {
        BRICKS = 5
    };
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *bodies[1 + BRICKS] = {add_floor(world, 0.5)};
    for (int i = 0; i < BRICKS; i++) {
        palpa_pose pose = palpa_pose_turned((double[]){0, 0, 1}, _i * 0.5 * i);
        pose.position[2] = 0.025 + 0.05 * i;
        bodies[1 + i] = add_brick(world, (dvec){0.05, 0.05, 0.025}, free_def(pose, 0.5));
    }
    run_uncrossed(world, bodies, 1 + BRICKS, 10, 0.1);
    const palpa_body_state top = state_of(bodies[BRICKS]);
    ASSERT_NEAR(palpa_body_wrench(bodies[0]).force[2], -BRICKS * 0.5 * 9.81, 0.005);
    ASSERT_NEAR(top.center[2], 0.225 + (2 * BRICKS - 1) * top.contact_thickness, 1e-3);
    ck_assert_double_lt(hypot(top.center[0], top.center[1]), 1e-4);
    ck_assert_double_lt(top.max_speed, 1e-3);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_rigid_weight_sinks_into_a_pad_as_elasticity_predicts)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *pad =
        add_soft(world, box_mesh((dvec){-0.04, -0.04, 0}, (dvec){0.04, 0.04, 0.04}, 0.02),
                 material(1e5, 0, 30));
    pin_between(pad, (dvec){-1, -1, -1}, (dvec){1, 1, 0});
    palpa_rigid_body_def def = free_def(palpa_pose_at(0, 0, 0.051), 0.3);
    def.mass = 1;
    def.damping = 100;
    palpa_body *bodies[] = {pad, add_brick(world, (dvec){0.05, 0.05, 0.01}, def)};
    run_uncrossed(world, bodies, 2, 10, 0.05);
    const double own = 1000 * 9.81 * 0.04 * 0.04 / 2e5, load = 9.81 / (0.08 * 0.08) * 0.04 / 1e5;
    ASSERT_NEAR(0.04 - state_of(pad).max[2], own + load, 0.03);
    ASSERT_NEAR(palpa_body_wrench(bodies[1]).force[2], 9.81, 0.005);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(bricks_that_collide_keep_their_momenta)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_rigid_body_def def = free_def(palpa_pose_turned((double[]){1, 2, 3}, 0.7), 0.4);
    dvec_put(def.pose.position, 0, (dvec){-0.3, 0.03, 0.02});
    def.velocity[0] = _i ? 50 : 2;
    palpa_body *bodies[] = {
        add_brick(world, (dvec){0.03, 0.04, 0.05}, def),
        add_brick(world, (dvec){0.002, 0.1, 0.1}, free_def(palpa_pose_at(0, 0, 0), 0.4))};
    dvec linear[2] = {{0}}, angular[2] = {{0}};
    for (size_t moment = 0; moment < 2; moment++) {
        run_uncrossed(world, bodies, 2, moment ? 10 : 0, 0.05 / def.velocity[0]);
        for (size_t i = 0; i < 2; i++) {
            const palpa_body_state s = state_of(bodies[i]);
            const dvec own = dvec_scale(dvec_at(s.velocity, 0), s.mass);
            double energy;
            linear[moment] = dvec_add(linear[moment], own);
            angular[moment] =
                dvec_add(angular[moment], dvec_add(spin_momentum(bodies[i], &energy),
                                                   dvec_cross(dvec_at(s.center, 0), own)));
        }
    }
    ck_assert_double_gt(state_of(bodies[1]).velocity[0], 0.2 * def.velocity[0]);
    ck_assert_double_lt(dvec_length(dvec_sub(linear[1], linear[0])), 1e-5 * dvec_length(linear[0]));
    ck_assert_double_lt(dvec_length(dvec_sub(angular[1], angular[0])),
                        0.01 * dvec_length(angular[0]));
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_body_that_is_placed_goes_on_from_there)
{
    palpa_world *world = world_with_gravity(0, 0, -10);
    palpa_body *floor = add_floor(world, 0.5);
    palpa_body *brick =
        add_brick(world, (dvec){0.05, 0.05, 0.05}, free_def(palpa_pose_at(0, 0, 0.05), 0.5));
    run_for(world, 0.1, 0.05);
    OK(palpa_place_body(brick, palpa_pose_at(100, 0, 1), (double[]){1, 0, 0}, NULL));
    OK(palpa_place_body(floor, palpa_pose_at(100.2, 0, 0.5), NULL, NULL));
    run_for(world, 0.2, 0.05);
    ck_assert_double_eq_tol(state_of(brick).center[0], 100.2, 1e-5);
    ck_assert_double_eq_tol(state_of(brick).center[2], 0.8, 1e-3);
    run_for(world, 0.6, 0.05);
    ck_assert_double_eq_tol(state_of(brick).center[2], 0.55, 1e-3);
    ASSERT_REFUSED(palpa_place_body(brick, palpa_pose_at(0, 0, 1), (double[]){NAN, 0, 0}, NULL),
                   PALPA_INVALID_ARGUMENT, "must be finite");
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "rigid");
    tcase_add_loop_test(group, a_box_has_its_closed_form_mass_however_it_is_wound, 0, 2);
    tcase_add_test(group, a_sheet_is_a_shell_and_needs_its_mass);
    tcase_add_test(group, a_thrown_brick_follows_its_parabola_and_tumbles_with_its_momentum);
    tcase_add_loop_test(group, a_brick_on_a_slope_obeys_coulomb, 0, 4);
    tcase_add_test(group, a_ball_rolls_down_at_five_sevenths);
    tcase_add_loop_test(group, a_tower_that_starts_in_touch_stands, 0, 2);
    tcase_add_test(group, a_rigid_weight_sinks_into_a_pad_as_elasticity_predicts);
    tcase_add_loop_test(group, bricks_that_collide_keep_their_momenta, 0, 2);
    tcase_add_test(group, a_body_that_is_placed_goes_on_from_there);
}
