/* A layered body bears other bodies, and is struck by them: nothing crosses, and forces pass both
 * ways. */
#include "layers.h"
#include "support/crossings.h"

#define STEP LAYERED_STEP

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
    ASSERT_NEAR(mean_lift(world, bodies, 2, 0, 8), body_weight(bodies[2]), 0.05);
    ASSERT_NEAR(mean_lift(world, bodies, 0, 1, 8), body_weight(bodies[0]) + body_weight(bodies[2]),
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

/* From so high that the shell sleeps at first. */
START_TEST(a_cloth_with_levels_drapes_over_it)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
    shape.extent[0] = shape.extent[1] = 0.2;
    shape.cells[0] = shape.cells[1] = 3;
    palpa_cloth_def def = palpa_default_cloth_def();
    def.pose = palpa_pose_at(0, 0, 2 * BALL_RADIUS + 0.09);
    def.levels = 2;
    def.thickness = 0.002, def.young = 1e5, def.damping = 15, def.friction = 1;
    palpa_body *const bodies[3] = {add_layered(world, calm_ball_at(BALL_RADIUS)),
                                   add_floor(world, 1), add_cloth(world, shape_mesh(shape), def)};
    run_uncrossed(world, bodies, 3, 30, 2 * STEP);
    ASSERT_NEAR(mean_lift(world, bodies, 2, 0, 15), body_weight(bodies[2]), 0.1);
    ck_assert_double_lt(state_of(bodies[2]).min[2], 1.7 * BALL_RADIUS);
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
    tcase_add_test(group, a_cloth_with_levels_drapes_over_it);
    tcase_add_test(group, a_box_that_starts_in_it_is_eased_out);
}

void add_tests(Suite *suite)
{
    add_for_both_integrators(suite, add_cases);
}
