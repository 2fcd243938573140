/* What is particular to the implicit integrator. The suites of motion, materials and contact run
 * their own cases with it too. */
#include <stdlib.h>

#include "palpa/batch.h"
#include "support/batches.h"

#define G 9.81

static palpa_world_def settings(palpa_integrator integrator)
{
    palpa_world_def def = palpa_default_world_def();
    def.integrator = integrator;
    return def;
}

static palpa_mesh cube(double side, double z, double cell)
{
    return box_mesh((dvec){-side / 2, -side / 2, z}, (dvec){side / 2, side / 2, z + side}, cell);
}

static palpa_mesh bar(void)
{
    return box_mesh((dvec){0}, (dvec){0.2, 0.01, 0.02}, 0.01);
}

static palpa_body *add_weight(palpa_world *world, palpa_mesh mesh, palpa_rigid_body_def def)
{
    def.type = PALPA_RIGID;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    palpa_body *body = NULL;
    OK(palpa_add_rigid_body(world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

static double explicit_sag(void)
{
    static double sag;
    if (sag > 0)
        return sag;
    palpa_world *world = world_of(settings(PALPA_EXPLICIT));
    palpa_body *body = add_cantilever(world, bar(), 150);
    double *rest = positions_of(body);
    run_for(world, 0.15, 0.15);
    sag = sag_of(body, rest);
    /* Beam theory, for which tets this large are too stiff. */
    const double theory = 1.5 * 1000 * G * pow(0.2, 4) / (2e7 * 0.02 * 0.02);
    ck_assert(sag > 0.6 * theory && sag < theory);
    free(rest);
    palpa_destroy_world(world);
    return sag;
}

START_TEST(a_stiff_cantilever_sags_and_swings_whatever_the_step)
{
    check_cantilever(bar(), explicit_sag(), _i);
}
END_TEST

/* At 12 Hz, one substep for each step would be out of phase by the second swing. */
START_TEST(a_swing_keeps_its_phase_under_the_default_settings)
{
    palpa_world *worlds[2];
    palpa_body *bodies[2];
    for (int w = 0; w < 2; w++) {
        worlds[w] = world_of(settings(w ? PALPA_AUTOMATIC : PALPA_EXPLICIT));
        bodies[w] = add_cantilever(worlds[w], bar(), 0);
    }
    double *rest = positions_of(bodies[0]), sum = 0;
    const int steps = 12;
    for (int i = 0; i < steps; i++) {
        for (int w = 0; w < 2; w++)
            OK(palpa_step_world(worlds[w], 0.02));
        sum += pow(sag_of(bodies[1], rest) - sag_of(bodies[0], rest), 2);
    }
    /* The tip, whose largest displacement is twice the sag, moves twice as far as the mean. */
    ck_assert_double_lt(sqrt(sum / steps), 0.02 * 4 * explicit_sag());
    const uint64_t substeps = stats_of(worlds[1]).implicit_substeps;
    ck_assert(substeps > 0.24 / 0.005 && substeps < 0.24 / 0.001);
    free(rest);
    palpa_destroy_world(worlds[0]);
    palpa_destroy_world(worlds[1]);
}
END_TEST

START_TEST(substeps_lengthen_once_a_swing_has_died_away)
{
    palpa_world *world = world_of(palpa_default_world_def());
    add_cantilever(world, bar(), 150);
    run_for(world, 0.2, 0.02);
    const uint64_t before = stats_of(world).substeps;
    OK(palpa_step_world(world, 0.02));
    ck_assert_uint_eq(stats_of(world).substeps - before, 4);
    palpa_destroy_world(world);
}
END_TEST

/* Its strain is a few in 1e8, and an explicit substep would be 4e-7 s. */
START_TEST(a_steel_rod_hangs_as_elasticity_predicts)
{
    palpa_world *world = world_with_gravity(G, 0, 0);
    palpa_soft_body_def def = material(2e11, 0, 0);
    def.density = 7800;
    palpa_body *body = add_soft(world, box_mesh((dvec){0}, (dvec){0.1, 0.01, 0.01}, 0.005), def);
    pin_between(body, (dvec){-1, -1, -1}, (dvec){0, 1, 1});
    double *rest = positions_of(body);
    if (_i)
        OK(palpa_settle_world(world));
    else
        run_for(world, 0.05, 0.01);
    ASSERT_NEAR(distance_from(body, rest), 7800 * G * 0.01 / 4e11, 0.03);
    free(rest);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_steel_block_lands_on_its_corner_and_lies_still)
{
    palpa_world *world = world_with_gravity(0, 0, -G);
    palpa_soft_body_def def = material(2e11, 0.3, 0);
    def.density = 7800;
    def.pose = palpa_pose_turned((double[]){1, 2, 0}, 0.2);
    def.pose.position[2] = 0.02;
    palpa_body *body = add_soft(world, cube(0.05, 0, 0.0125), def), *floor = add_floor(world, 0.5);
    for (int i = 0; i < 20; i++) {
        OK(palpa_step_world(world, 0.02));
        ck_assert(!surfaces_meet(body, floor));
    }
    const palpa_body_state state = state_of(body);
    ASSERT_NEAR(state.center[2], 0.025 + state.contact_thickness, 0.002);
    ASSERT_NEAR(palpa_body_wrench(floor).force[2], -G * state.mass, 0.01);
    ck_assert_double_lt(state.max_speed, 1e-3);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(drag_slows_soft_and_rigid_bodies_exponentially)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_soft_body_def soft = material(1e9, 0.3, 3);
    palpa_rigid_body_def rigid = palpa_default_rigid_body_def();
    soft.velocity[0] = rigid.velocity[0] = rigid.spin[2] = 2;
    rigid.damping = 3;
    palpa_body *body = add_soft(world, cube(0.1, 0, 0.1), soft);
    palpa_body *weight = add_weight(world, cube(0.1, 1, 0), rigid);
    run_for(world, 0.5, 0.01);
    ASSERT_NEAR(state_of(body).max_speed, 2 * exp(-1.5), 1e-3);
    ASSERT_NEAR(state_of(weight).velocity[0], 2 * exp(-1.5), 1e-3);
    ASSERT_NEAR(state_of(weight).spin[2], 2 * exp(-1.5), 1e-3);
    palpa_destroy_world(world);
}
END_TEST

/* Rigid or soft, light below heavy or between two, dropped or settled. */
START_TEST(mass_ratios_of_a_thousand_stack)
{
    palpa_world *world = world_of(settings(PALPA_IMPLICIT));
    palpa_body *bodies[4] = {add_floor(world, 0.5)};
    double weight = 0, height = 0;
    for (int i = 1; i < 4; i++) {
        const double density = i == 1 + _i / 2 % 2 ? 10 : 1e4, z = 0.052 * i - 0.05;
        palpa_soft_body_def def = material(1e7, 0.3, 0);
        palpa_rigid_body_def rigid = palpa_default_rigid_body_def();
        def.density = rigid.density = density;
        def.viscosity = 1e-3;
        bodies[i] = _i % 2 ? add_soft(world, cube(0.05, z, 0.025), def)
                           : add_weight(world, cube(0.05, z, 0), rigid);
        weight += G * state_of(bodies[i]).mass;
        height += 0.05 + (i < 3 ? 2 : 1) * state_of(bodies[i]).contact_thickness;
    }
    if (_i / 4)
        OK(palpa_settle_world(world));
    else
        run_for(world, 0.5, 0.02);
    for (int i = 1; i < 4; i++) {
        ck_assert(!surfaces_meet(bodies[i - 1], bodies[i]));
        ck_assert_double_lt(state_of(bodies[i]).max_speed, 1e-3);
    }
    ASSERT_NEAR(palpa_body_wrench(bodies[0]).force[2], -weight, 0.01);
    ASSERT_NEAR(state_of(bodies[3]).max[2], height, 0.002);
    ck_assert_double_lt(stats_of(world).contact_residual,
                        0.1 * state_of(bodies[1]).contact_thickness);
    palpa_destroy_world(world);
}
END_TEST

/* The jelly alone would make the scene explicit. */
START_TEST(a_heavy_weight_lands_on_a_light_body_beside_a_soft_one)
{
    palpa_world *world = world_of(settings(PALPA_AUTOMATIC));
    add_floor(world, 0.3);
    add_soft(world, box_mesh((dvec){0.2, 0, 0}, (dvec){0.24, 0.04, 0.04}, 0.04),
             material(1e4, 0.45, 10));
    palpa_rigid_body_def rigid = palpa_default_rigid_body_def();
    palpa_shape_def sheet = palpa_default_shape_def(PALPA_SHEET);
    sheet.extent[0] = sheet.extent[1] = 0.1;
    sheet.cells[0] = sheet.cells[1] = 8;
    rigid.density = 10;
    if (_i)
        add_cloth(world, shape_mesh(sheet), palpa_default_cloth_def());
    else
        add_weight(world, cube(0.05, 0, 0), rigid);
    rigid.density = 1e4;
    palpa_body *weight = add_weight(world, cube(0.05, _i ? 0.015 : 0.065, 0), rigid);
    run_for(world, 0.3, 0.02);
    const palpa_body_state state = state_of(weight);
    ck_assert_double_lt(state.max_speed, 1e-3);
    ck_assert_double_lt(hypot(state.center[0], state.center[1]), 1e-4);
    ASSERT_NEAR(palpa_body_wrench(weight).force[2], G * state.mass, 0.01);
    palpa_destroy_world(world);
}
END_TEST

/* A block is thrown along a floor, and wobbles to a stop. */
static palpa_body *throw_block(palpa_world_def settings, palpa_world **world)
{
    *world = world_of(settings);
    palpa_soft_body_def def = material(3e4, 0.4, 5);
    def.viscosity = 1e-3;
    def.velocity[0] = 0.5;
    add_floor(*world, 0.3);
    return add_soft(*world, cube(0.06, 0.001, 0.02), def);
}

START_TEST(the_integrators_agree_on_a_mild_scene)
{
    palpa_world *worlds[2];
    palpa_world_def def = settings(PALPA_IMPLICIT);
    def.max_substep = 0.002;
    palpa_body *by_leapfrog = throw_block(settings(PALPA_EXPLICIT), &worlds[0]);
    palpa_body *by_newton = throw_block(def, &worlds[1]);
    for (int i = 0; i < 10; i++) {
        for (int w = 0; w < 2; w++)
            OK(palpa_step_world(worlds[w], 0.02));
        double *expected = positions_of(by_leapfrog);
        /* It slides about 30 mm. */
        ck_assert_double_lt(distance_from(by_newton, expected), 6e-4);
        free(expected);
    }
    ck_assert_double_gt(state_of(by_newton).center[0], 0.02);
    ck_assert_uint_eq(stats_of(worlds[0]).implicit_substeps, 0);
    palpa_destroy_world(worlds[0]);
    palpa_destroy_world(worlds[1]);
}
END_TEST

START_TEST(a_scene_that_switches_back_and_forth_falls_as_galileo_says)
{
    palpa_world *world = world_with_gravity(0, 0, -G);
    palpa_body *body = add_soft(world, cube(0.1, 0, 0.05), material(1e4, 0.3, 0));
    palpa_body *weight = add_weight(world, cube(0.1, 0.2, 0), palpa_default_rigid_body_def());
    for (int i = 0; i < 6; i++) {
        palpa_material own = {.size = sizeof own};
        OK(palpa_read_material(body, &own));
        own.young = i % 2 ? 1e9 : 1e4;
        OK(palpa_set_material(body, &own));
        const uint64_t before = stats_of(world).implicit_substeps;
        OK(palpa_step_world(world, 0.02));
        ck_assert_int_eq(stats_of(world).implicit_substeps > before, i % 2);
    }
    ASSERT_NEAR(0.05 - state_of(body).center[2], G * 0.12 * 0.12 / 2, 1e-4);
    ASSERT_NEAR(0.25 - state_of(weight).center[2], G * 0.12 * 0.12 / 2, 1e-4);
    ASSERT_NEAR(momenta_of(body).linear.z, -G * 0.12, 1e-4);
    palpa_destroy_world(world);
}
END_TEST

/* Scene k of `count` has modulus number first + k. They are stepped, settled and stepped again. */
static void play_moduli(size_t first, size_t count, uint64_t *hashes)
{
    palpa_world *world = NULL;
    palpa_body *body = throw_block(palpa_default_world_def(), &world);
    if (count > 1)
        OK(palpa_grow_batch(world, 0, count - 1));
    for (size_t k = 0; k < count; k++) {
        palpa_material own = {.size = sizeof own};
        OK(palpa_read_material(body, &own));
        own.young = (double[]){1e8, 3e4, 1e10}[first + k];
        own.viscosity = 0;
        OK(palpa_set_material(palpa_batch_body(body, k), &own));
    }
    run_for(world, 0.06, 0.02);
    const palpa_world_stats stats = stats_of(world);
    ck_assert(count == 1 ||
              (stats.implicit_substeps > 0 && stats.implicit_substeps < stats.substeps));
    OK(palpa_settle_world(world));
    run_for(world, 0.02, 0.02);
    OK(palpa_hash_batch(world, NULL, hashes, count));
    palpa_destroy_world(world);
}

START_TEST(scenes_with_different_integrators_share_a_world_and_no_bit)
{
    uint64_t together[3], alone = 0;
    play_moduli(0, 3, together);
    for (size_t k = 0; k < 3; k++) {
        play_moduli(k, 1, &alone);
        ck_assert_uint_eq(together[k], alone);
    }
}
END_TEST

/* One is large enough for a launch of each stage of a solve. Many share them out by groups. */
START_TEST(a_large_scene_has_the_same_bits_alone_and_among_many)
{
    uint64_t hashes[2] = {0};
    for (size_t copies = 0; copies < 2; copies++) {
        palpa_world *world = world_with_gravity(0, 0, -G);
        palpa_soft_body_def def = material(1e8, 0.3, 0);
        def.self_contact = false;
        pin_between(add_soft(world, cube(0.12, 0, 0.01), def), (dvec){-1, -1, -1}, (dvec){1, 1, 0});
        if (copies)
            OK(palpa_grow_batch(world, 0, 3));
        OK(palpa_step_world(world, 0.005));
        const uint32_t last = (uint32_t)palpa_batch_size(world) - 1;
        const palpa_array chosen = palpa_indices(&last, 1);
        OK(palpa_hash_batch(world, &chosen, &hashes[copies], 1));
        palpa_destroy_world(world);
    }
    ck_assert_uint_eq(hashes[0], hashes[1]);
}
END_TEST

START_TEST(a_box_tips_over_the_edge_of_a_field)
{
    const playground p = make_playground(test_context(), true);
    vary_scene(&p, 0, 2 + _i);
    play(&p, 2 + _i, 0, 2);
    OK(palpa_place_body(p.box, palpa_pose_at(0.3 + 0.02 * _i, 0.055, 0.08), NULL, NULL));
    run_for(p.world, 0.3, 0.02);
    ck_assert_double_gt(state_of(p.box).min[2], 0);
    palpa_destroy_world(p.world);
}
END_TEST

START_TEST(settling_takes_a_tool_to_its_target_and_no_time)
{
    palpa_world_def weightless = settings(PALPA_IMPLICIT);
    weightless.gravity[2] = 0;
    palpa_world *world = world_of(weightless);
    palpa_soft_body_def def = material(1e5, 0, 0);
    def.contact_thickness = 1e-4;
    palpa_body *body = add_soft(world, cube(0.1, 0, 0.025), def);
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, 0});
    palpa_body *plate =
        add_rigid(world, cube(0.2, 0, 0), PALPA_KINEMATIC, palpa_pose_at(0, 0, 0.12), 0);
    OK(palpa_move_body(plate, palpa_pose_at(0, 0, 0.0951)));
    OK(palpa_settle_world(world));
    /* E A times a strain of a twentieth. */
    ASSERT_NEAR(palpa_body_wrench(plate).force[2], 1e5 * 0.01 * 0.05, 0.01);
    ck_assert_double_eq(stats_of(world).time, 0);
    ck_assert_double_eq(state_of(body).max_speed, 0);
    double *settled = positions_of(body);
    run_for(world, 0.1, 0.01);
    ck_assert_double_lt(distance_from(body, settled), 2e-5);
    free(settled);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_body_that_nothing_holds_does_not_settle)
{
    palpa_world *world = world_with_gravity(0, 0, -G);
    add_soft(world, cube(0.1, 0, 0.1), material(1e4, 0.3, 0));
    OK(palpa_step_world(world, 0.01));
    const uint64_t hash = world_hash(world);
    ASSERT_REFUSED(palpa_settle_world(world), PALPA_STEP_FAILED, "pins, or a support");
    ck_assert_uint_eq(world_hash(world), hash);
    OK(palpa_step_world(world, 0.01));
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_budget_bounds_the_work_says_so_and_lets_nothing_cross)
{
    palpa_world_stats stats[2];
    for (int limited = 0; limited < 2; limited++) {
        palpa_world_def def = settings(PALPA_IMPLICIT);
        def.budget = limited ? 10 : 0;
        palpa_world *world = world_of(def);
        palpa_body *body = add_cantilever(world, bar(), 0);
        palpa_body *tool = add_rigid(world, cube(0.02, 0, 0), PALPA_KINEMATIC,
                                     palpa_pose_at(0.18, 0.005, 0.021), 0.3);
        double residual = 0;
        for (int i = 1; i <= 20; i++) {
            OK(palpa_move_body(tool, palpa_pose_at(0.18, 0.005, 0.021 - 0.001 * i)));
            OK(palpa_step_world(world, 0.01));
            ck_assert(!surfaces_meet(body, tool));
            residual = fmax(residual, stats_of(world).solver_residual);
        }
        stats[limited] = stats_of(world);
        stats[limited].solver_residual = residual;
        palpa_destroy_world(world);
    }
    ck_assert_uint_eq(stats[0].unconverged_substeps, 0);
    ck_assert_uint_gt(stats[1].unconverged_substeps, 20);
    ck_assert_double_gt(stats[1].solver_residual, 3 * stats[0].solver_residual);
    ck_assert_uint_lt(stats[1].linear_iterations, stats[0].linear_iterations / 2);
}
END_TEST

START_TEST(a_tighter_tolerance_leaves_less_error)
{
    double *ends[3], errors[2];
    for (int i = 0; i < 3; i++) {
        palpa_world_def def = settings(PALPA_IMPLICIT);
        def.tolerance = (double[]){1e-5, 1e-3, 0.1}[i];
        palpa_world *world = world_of(def);
        palpa_body *body = add_cantilever(world, bar(), 0);
        run_for(world, 0.03, 0.01);
        ends[i] = positions_of(body);
        if (i > 0)
            errors[i - 1] = distance_from(body, ends[0]);
        palpa_destroy_world(world);
    }
    ck_assert_double_lt(errors[0], 1e-3 * explicit_sag());
    ck_assert(errors[1] > 10 * errors[0] && errors[1] < 0.1 * explicit_sag());
    for (int i = 0; i < 3; i++)
        free(ends[i]);
}
END_TEST

START_TEST(settings_out_of_range_are_refused)
{
    palpa_world_def def = palpa_default_world_def();
    const char *names[] = {"integrator", "tolerance", "tolerance", "max_substep", "max_substep"};
    def.integrator = _i == 0 ? (palpa_integrator)3 : def.integrator;
    def.tolerance = _i == 1 ? NAN : _i == 2 ? 1 : def.tolerance;
    def.max_substep = _i == 3 ? 0 : _i == 4 ? INFINITY : def.max_substep;
    palpa_world *world = NULL;
    ASSERT_REFUSED(palpa_create_world(test_context(), &def, &world), PALPA_INVALID_ARGUMENT,
                   names[_i]);
    ck_assert_ptr_null(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "implicit");
    tcase_add_loop_test(group, a_stiff_cantilever_sags_and_swings_whatever_the_step, 0,
                        CANTILEVER_WAYS);
    tcase_add_test(group, a_swing_keeps_its_phase_under_the_default_settings);
    tcase_add_test(group, substeps_lengthen_once_a_swing_has_died_away);
    tcase_add_loop_test(group, a_steel_rod_hangs_as_elasticity_predicts, 0, 2);
    tcase_add_test(group, a_steel_block_lands_on_its_corner_and_lies_still);
    tcase_add_test(group, drag_slows_soft_and_rigid_bodies_exponentially);
    tcase_add_loop_test(group, mass_ratios_of_a_thousand_stack, 0, 8);
    tcase_add_loop_test(group, a_heavy_weight_lands_on_a_light_body_beside_a_soft_one, 0, 2);
    tcase_add_test(group, the_integrators_agree_on_a_mild_scene);
    tcase_add_test(group, a_scene_that_switches_back_and_forth_falls_as_galileo_says);
    tcase_add_test(group, scenes_with_different_integrators_share_a_world_and_no_bit);
    tcase_add_test(group, a_large_scene_has_the_same_bits_alone_and_among_many);
    tcase_add_loop_test(group, a_box_tips_over_the_edge_of_a_field, 0, 4);
    tcase_add_test(group, settling_takes_a_tool_to_its_target_and_no_time);
    tcase_add_test(group, a_body_that_nothing_holds_does_not_settle);
    tcase_add_test(group, a_budget_bounds_the_work_says_so_and_lets_nothing_cross);
    tcase_add_test(group, a_tighter_tolerance_leaves_less_error);
    tcase_add_loop_test(group, settings_out_of_range_are_refused, 0, 5);
}
