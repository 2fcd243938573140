/* Soft bodies without contact, against closed forms. */
#include <stdlib.h>
#include <string.h>

#include "support/worlds.h"

static palpa_mesh cube(double cell)
{
    return box_mesh((dvec){0, 0, 0}, (dvec){0.1, 0.1, 0.1}, cell);
}

/* For a test that loops over the models. */
static palpa_soft_body_def modelled(int turn, double young, double poisson, double damping)
{
    palpa_soft_body_def def = material(young, poisson, damping);
    def.model = (palpa_material_model)(turn % MODELS);
    return def;
}

START_TEST(a_hanging_bar_stretches_as_elasticity_predicts)
{
    const double poisson = (double[]){0.25, 0.35, 0.45}[_i / MODELS];
    const palpa_mesh bar = box_mesh((dvec){0, 0, 0}, (dvec){0.1, 0.01, 0.01}, 0.0034);
    /* rho g L^2 / (2 E); springs match a continuum only roughly, and the clamp holds the rest back.
     */
    ASSERT_NEAR(hanging_stretch(bar, 0.1, _i % MODELS, 1e5, poisson), 1000 * 9.81 * 0.01 / 2e5,
                _i % MODELS == PALPA_SPRINGS ? 0.15 : 0.05);
}
END_TEST

START_TEST(a_strain_of_one_in_ten_million_is_not_lost_to_rounding)
{
    const dvec end = {0.1, 0.02, 0.02};
    const double soft = hanging_stretch(box_mesh((dvec){0}, end, 0.02), 0.1, _i, 1e6, 0.3);
    const double stiff = hanging_stretch(box_mesh((dvec){0}, end, 0.02), 0.1, _i, 1e10, 0.3);
    ASSERT_NEAR(stiff, soft * 1e-4, 0.005);
}
END_TEST

START_TEST(a_body_falls_as_galileo_says)
{
    /* The stiff one takes 10^4 substeps at 30 m/s, where a float would round each kick by 1%. */
    palpa_soft_body_def def = material(_i ? 1e9 : 1e3, 0.3, 0);
    def.velocity[2] = -30;
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *body = add_soft(world, cube(0.1), def);
    run_for(world, 0.2, 0.05);
    const palpa_body_state state = state_of(body);
    ck_assert_double_eq_tol(state.center[2], 0.05 - 30 * 0.2 - 9.81 * 0.04 / 2, 1e-5);
    ck_assert_double_eq_tol(state.max_speed, 30 + 9.81 * 0.2, 1e-4);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(drag_slows_a_lone_body_exponentially)
{
    palpa_soft_body_def def = material(1e4, 0.3, 3);
    def.velocity[0] = 2;
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_soft(world, cube(0.05), def);
    run_for(world, 0.5, 0.01);
    ASSERT_NEAR(state_of(body).max_speed, 2 * exp(-1.5), 1e-5);
    ASSERT_NEAR(state_of(body).center[0], 0.05 + 2 * (1 - exp(-1.5)) / 3, 1e-5);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(free_flight_keeps_momentum)
{
    const bool viscous = _i >= MODELS;
    palpa_soft_body_def def = modelled(_i, 1e4, 0.45, 0);
    def.viscosity = viscous ? 0.002 : 0;
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_soft(world, cube(0.025), def);
    throw_body(body, (dvec){1, -2, 3}, (dvec){3, 1, -2}, 0.3);
    const momenta before = momenta_of(body);
    run_for(world, 1, 0.01);
    const momenta after = momenta_of(body);
    ck_assert_double_lt(dvec_length(dvec_sub(after.linear, before.linear)),
                        1e-5 * dvec_length(before.linear));
    ck_assert_double_lt(dvec_length(dvec_sub(after.angular, before.angular)),
                        1e-3 * dvec_length(before.angular));

    /* What is left beyond flight: shaking turns half into strain, or is damped down to the spin. */
    const double flight = dvec_dot(before.linear, before.linear) / 2;
    const double spin = dvec_dot(before.angular, before.angular) / (2 * 0.01 / 6);
    const double shaking = before.kinetic - flight - spin;
    if (viscous)
        ck_assert_double_lt(fabs(after.kinetic - flight - spin), 0.15 * spin);
    else
        ASSERT_NEAR(after.kinetic - flight - spin, shaking / 2, 0.3);
    palpa_destroy_world(world);
}
END_TEST

/* Each mode of a viscous body has a damping ratio of viscosity * frequency / 2. An overdamped one
 * creeps to its end with a time constant of about the viscosity itself. */
START_TEST(a_viscous_bar_creeps_with_the_viscosity_as_its_time_constant)
{
    palpa_soft_body_def def = modelled(_i, 1e6, 0.4, 0);
    def.viscosity = 0.02;
    palpa_world *world = world_with_gravity(9.81, 0, 0);
    palpa_body *body = add_soft(world, box_mesh((dvec){0}, (dvec){0.1, 0.1, 0.1}, 0.1), def);
    pin_between(body, (dvec){-1, -1, -1}, (dvec){0, 1, 1});
    double stretch[2];
    for (int i = 0; i < 2; i++) {
        run_for(world, 0.02, 0.02);
        stretch[i] = state_of(body).center[0] - 0.05;
    }
    ASSERT_NEAR(stretch[1] / stretch[0], (1 - exp(-2)) / (1 - exp(-1)), 0.01);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(the_order_of_a_tets_corners_changes_nothing)
{
    static const double points[] = {0, 0, 0, 0.1, 0, 0, 0, 0.1, 0, 0, 0, 0.1};
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *bodies[24];
    double *starts[24];
    size_t count = 0;
    for (uint32_t code = 0; code < 256; code++) {
        const uint32_t tet[4] = {code & 3, code >> 2 & 3, code >> 4 & 3, code >> 6};
        if ((1U << tet[0] | 1U << tet[1] | 1U << tet[2] | 1U << tet[3]) != 15)
            continue;
        palpa_soft_body_def def = modelled(_i, 1e4, 0.45, 0);
        def.vertices = palpa_doubles(points, 4);
        def.tets = palpa_indices(tet, 1);
        def.pose = palpa_pose_at(0, 0.25 * (double)count, 0);
        OK(palpa_add_soft_body(world, &def, &bodies[count]));
        starts[count] = positions_of(bodies[count]);
        count++;
    }
    ck_assert_uint_eq(count, 24);
    run_for(world, 1, 0.01);
    for (size_t i = 0; i < count; i++) {
        const palpa_body_state state = state_of(bodies[i]);
        ASSERT_NEAR(state.volume, 1.0 / 6000, 1e-9);
        ASSERT_NEAR(state.mass, 1.0 / 6, 1e-9);
        ASSERT_NEAR(state.center[0], 0.025, 1e-6);
        ck_assert(state.inverted_tets == 0 && distance_from(bodies[i], starts[i]) == 0);
        free(starts[i]);
    }
    palpa_destroy_world(world);
}
END_TEST

/* A cube of 6^3 cells, with one inner vertex pushed almost into the face opposite it. */
static palpa_mesh cube_with_sliver(double flatness)
{
    palpa_mesh mesh = cube(0.1 / 6);
    for (const uint32_t *tet = mesh.tets;; tet += 4) {
        const dvec apex = dvec_at(mesh.vertices, tet[0]);
        if (dvec_length(dvec_sub(apex, (dvec){0.04, 0.04, 0.04})) > 0.015)
            continue;
        dvec foot = {0};
        for (size_t k = 1; k < 4; k++)
            foot = dvec_add(foot, dvec_scale(dvec_at(mesh.vertices, tet[k]), 1.0 / 3));
        dvec_put(mesh.vertices, tet[0], dvec_add(foot, dvec_scale(dvec_sub(apex, foot), flatness)));
        return mesh;
    }
}

START_TEST(a_sliver_does_not_set_the_substep)
{
    uint64_t substeps[2];
    for (int i = 0; i < 2; i++) {
        palpa_world *world = world_with_gravity(0, 0, 0);
        palpa_body *body =
            add_soft(world, cube_with_sliver(i ? 1e-4 : 1), modelled(_i, 1e5, 0.45, 0));
        throw_body(body, (dvec){0}, (dvec){0}, 0.01);
        const double energy = momenta_of(body).kinetic;
        run_for(world, 0.1, 0.05);
        substeps[i] = stats_of(world).substeps;
        ck_assert_double_lt(momenta_of(body).kinetic, 1.5 * energy);

        const palpa_body_state state = state_of(body);
        throw_body(body, (dvec){1, 0, 0}, (dvec){0}, 0);
        ASSERT_NEAR(momenta_of(body).linear.x, state.mass, 1e-6);
        palpa_destroy_world(world);
    }
    /* With plain lumped masses it would be nearly three times as many. */
    ck_assert_double_lt((double)substeps[1], 2 * (double)substeps[0]);
}
END_TEST

START_TEST(inverted_tets_turn_back)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_soft_body_def def = modelled(_i, 1e4, 0.45, 50);
    def.self_contact = false;
    palpa_body *body = add_soft(world, cube(0.05), def);
    const size_t count = state_of(body).vertex_count;
    double *positions = positions_of(body);
    for (size_t v = 0; v < count; v++)
        positions[3 * v + 2] *= -0.3;
    OK(palpa_set_positions(body, palpa_doubles(positions, count)));
    free(positions);
    ck_assert_uint_eq(state_of(body).inverted_tets, state_of(body).tet_count);
    ASSERT_NEAR(state_of(body).volume, -0.3e-3, 1e-5);
    run_for(world, 1, 0.01);
    ck_assert_uint_eq(state_of(body).inverted_tets, 0);
    ASSERT_NEAR(state_of(body).volume, 1e-3, 1e-3);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(pins_reach_their_targets_and_carry_the_body)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_soft(world, cube(0.05), material(1e5, 0.3, 100));
    const size_t count = state_of(body).vertex_count;
    double *moved = positions_of(body), targets[3 * 32] = {0};
    uint32_t top[32] = {0};
    size_t pinned = 0;
    for (uint32_t v = 0; v < count; v++)
        if (moved[3 * v + 2] > 0.099)
            top[pinned++] = v;
    OK(palpa_pin_vertices(body, palpa_indices(top, pinned)));
    ck_assert_uint_eq(state_of(body).pinned_count, pinned);
    for (int step = 0; step < 50; step++) {
        for (size_t v = 0; v < count; v++)
            moved[3 * v + 2] += 0.004;
        for (size_t i = 0; i < pinned; i++)
            dvec_put(targets, i, dvec_at(moved, top[i]));
        OK(palpa_move_pins(body, palpa_indices(top, pinned), palpa_doubles(targets, pinned)));
        OK(palpa_step_world(world, 0.01));
        ck_assert_double_eq_tol(state_of(body).max[2], targets[2], 1e-7);
    }
    run_for(world, 0.5, 0.01);
    ck_assert_double_lt(distance_from(body, moved), 1e-6);

    OK(palpa_unpin_vertices(body, palpa_indices(top, pinned)));
    ASSERT_REFUSED(palpa_move_pins(body, palpa_indices(top, 1), palpa_doubles(targets, 1)),
                   PALPA_INVALID_ARGUMENT, "is not pinned");
    throw_body(body, (dvec){1, 0, 0}, (dvec){0}, 0);
    run_for(world, 0.2, 0.01);
    ASSERT_NEAR(state_of(body).center[0], 0.05 + 1.0 / 100, 0.001);
    free(moved);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(forces_give_their_impulse_until_they_are_replaced)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_soft(world, cube(0.05), material(1e5, 0.3, 0));
    const int64_t indices[] = {3, 11, 3};
    const float forces[] = {1, 0, 0, 0, 2, 0, 0.5F, 0, 0};
    OK(palpa_set_forces(body, palpa_host_array(indices, PALPA_INT64, 3, 0),
                        palpa_floats(forces, 3)));
    run_for(world, 0.1, 0.01);
    ASSERT_NEAR(momenta_of(body).linear.x, 0.15, 1e-4);
    ASSERT_NEAR(momenta_of(body).linear.y, 0.2, 1e-4);
    OK(palpa_set_forces(body, (palpa_array){0}, (palpa_array){0}));
    run_for(world, 0.1, 0.01);
    ASSERT_NEAR(momenta_of(body).linear.x, 0.15, 1e-4);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(any_positive_material_runs_stably_or_is_refused_with_a_reason)
{
    uint64_t seed = 100 + (uint64_t)_i;
    const double decades = _i % 4 ? 5 : 40;
    palpa_soft_body_def def = modelled(_i, pow(10, 4 + random_between(&seed, -decades, decades)),
                                       0.5 - 0.25 * pow(10, random_between(&seed, -3, 0)),
                                       pow(10, random_between(&seed, -decades, decades)));
    def.density = pow(10, 3 + random_between(&seed, -decades, decades) / 2);
    def.viscosity = pow(10, -6 + random_between(&seed, -decades, decades));
    palpa_mesh mesh = cube(0.05);
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.tets = palpa_indices(mesh.tets, mesh.tet_count);

    palpa_world_def world_def = palpa_default_world_def();
    world_def.min_substep = 2e-5;
    palpa_world *world = NULL;
    OK(palpa_create_world(test_context(), &world_def, &world));
    palpa_body *body = NULL;
    palpa_status status = palpa_add_soft_body(world, &def, &body);
    if (body)
        pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, 0});
    for (int i = 0; i < 20 && status == PALPA_OK; i++) {
        status = palpa_step_world(world, 0.01);
        /* Rising above the start, or outrunning a few free falls, takes energy from nowhere. */
        const palpa_body_state state = state_of(body);
        ck_assert(state.center[2] <= 0.05 + 1e-7 && state.max_speed < 10 && isfinite(state.volume));
    }
    if (status != PALPA_OK) {
        const char *message = palpa_context_message(test_context());
        ck_assert(status == PALPA_INVALID_ARGUMENT || status == PALPA_STEP_FAILED);
        ck_assert_msg(strstr(message, "min_substep") || strstr(message, "must be"), "%s", message);
    }
    palpa_free_mesh(&mesh);
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "motion");
    tcase_add_loop_test(group, a_hanging_bar_stretches_as_elasticity_predicts, 0, 3 * MODELS);
    tcase_add_loop_test(group, a_strain_of_one_in_ten_million_is_not_lost_to_rounding, 0, MODELS);
    tcase_add_loop_test(group, a_body_falls_as_galileo_says, 0, 2);
    tcase_add_test(group, drag_slows_a_lone_body_exponentially);
    tcase_add_loop_test(group, free_flight_keeps_momentum, 0, 2 * MODELS);
    tcase_add_loop_test(group, a_viscous_bar_creeps_with_the_viscosity_as_its_time_constant, 0,
                        MODELS);
    tcase_add_loop_test(group, the_order_of_a_tets_corners_changes_nothing, 0, MODELS);
    tcase_add_loop_test(group, a_sliver_does_not_set_the_substep, 0, MODELS);
    tcase_add_loop_test(group, inverted_tets_turn_back, 0, MODELS);
    tcase_add_test(group, pins_reach_their_targets_and_carry_the_body);
    tcase_add_test(group, forces_give_their_impulse_until_they_are_replaced);
    tcase_add_loop_test(group, any_positive_material_runs_stably_or_is_refused_with_a_reason, 0,
                        32 * MODELS);

    group = add_implicit_group(suite);
    tcase_add_loop_test(group, a_hanging_bar_stretches_as_elasticity_predicts, 0, 3 * MODELS);
    tcase_add_loop_test(group, a_body_falls_as_galileo_says, 0, 2);
    tcase_add_test(group, pins_reach_their_targets_and_carry_the_body);
    tcase_add_test(group, forces_give_their_impulse_until_they_are_replaced);
}
