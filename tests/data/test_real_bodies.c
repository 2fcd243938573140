/* Soft bodies from real meshes. */
#include <stdio.h>
#include <stdlib.h>

#include "palpa/mesh_file.h"
#include "support/jobs.h"
#include "support/worlds.h"

static palpa_mesh real_mesh(const char *name, double scale)
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(palpa_read_mesh(data_path(name), &mesh, &error) == PALPA_OK, "%s", error.message);
    ck_assert_int_eq(palpa_place_mesh(&mesh, scale, palpa_pose_at(0, 0, 0), NULL), PALPA_OK);
    return mesh;
}

static void pin_lowest_tenth(palpa_body *body)
{
    const palpa_body_state state = state_of(body);
    pin_between(body, dvec_at(state.min, 0),
                (dvec){state.max[0], state.max[1], 0.9 * state.min[2] + 0.1 * state.max[2]});
}

START_TEST(real_bars_stretch_as_elasticity_predicts)
{
    const char *names[] = {"volumes/bar.msh", "volumes/bar_binary.msh", "volumes/bimetal.msh"};
    const double stretch = hanging_stretch(real_mesh(names[_i % 3], 0.01), 0.1, PALPA_SPRINGS, 1e5,
                                           _i < 3 ? 0.25 : 0.45);
    ASSERT_NEAR(stretch, 1000 * 9.81 * 0.01 / 2e5, 0.15);
}
END_TEST

/* Case S1: with no sideways contraction the clamp changes nothing. */
START_TEST(finite_elements_stretch_a_real_bar_by_just_that)
{
    const double young = _i < 2 ? 1e5 : 2e5;
    const double stretch = hanging_stretch(real_mesh("volumes/bar_binary.msh", 0.01), 0.1,
                                           _i % 2 ? PALPA_NEO_HOOKEAN : PALPA_COROTATED, young, 0);
    ASSERT_NEAR(stretch, 1000 * 9.81 * 0.01 / (2 * young), 0.02);
}
END_TEST

/* The sag is that of a direct solve on this mesh. */
START_TEST(a_stiff_cantilever_sags_and_swings_whatever_the_step)
{
    check_cantilever(real_mesh("volumes/bar.msh", 0.02), 2.518e-3, _i);
}
END_TEST

START_TEST(no_modulus_makes_the_liver_explode)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_soft_body_def def =
        material((double[]){1e3, 1e5, 1e7}[_i % 6 / 2], _i % 2 ? 0.49 : 0.3, 0);
    def.model = (palpa_material_model)(_i / 6);
    palpa_body *liver = add_soft(world, real_mesh("volumes/liver.msh", 0.03), def);
    pin_lowest_tenth(liver);
    const double start = state_of(liver).center[2];
    for (int i = 0; i < 200; i++) {
        OK(palpa_step_world(world, 0.01));
        const palpa_body_state state = state_of(liver);
        ck_assert(isfinite(state.max_speed) && isfinite(state.volume));
        ck_assert_double_le(state.center[2], start);
    }
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_preloaded_liver_keeps_its_shape)
{
    double moved[2];
    for (int preloaded = 0; preloaded < 2; preloaded++) {
        palpa_world *world = world_with_gravity(0, 0, -9.81);
        palpa_soft_body_def def = material(3e4, 0.45, 10);
        def.preloaded = preloaded;
        palpa_body *liver = add_soft(world, real_mesh("volumes/liver.msh", 0.03), def);
        pin_lowest_tenth(liver);
        double *rest = positions_of(liver);
        run_for(world, 0.2, 0.01);
        moved[preloaded] = distance_from(liver, rest);
        free(rest);
        palpa_destroy_world(world);
    }
    ck_assert_double_gt(moved[0], 0.01);
    ck_assert_double_lt(moved[1], 1e-5);
}
END_TEST

START_TEST(a_real_cube_rests_with_its_weight)
{
    check_resting_cube(real_mesh("formats/sofa_msh4_cube.msh", 0.1));
}
END_TEST

/* The first runs on one thread, since its groups hold the whole cube. PoCL has compiled for these
 * in other suites. */
static const char *const tunings[] = {"256 1 2", "4 4 3"};

/* Ten runs: four with the device's own tuning, and three with each of those. */
START_TEST(a_rod_dents_a_real_cube_the_same_way_every_time)
{
    const char *cube = "formats/sofa_msh4_cube.msh";
    const uint64_t hash = check_rod_in_cube(test_context(), real_mesh(cube, 0.1));
    for (int run = 1; run < 4; run++)
        ck_assert_uint_eq(check_rod_in_cube(test_context(), real_mesh(cube, 0.1)), hash);
    for (size_t i = 0; i < sizeof tunings / sizeof *tunings; i++) {
        const char *path = scratch_path("tuning.txt");
        FILE *file = fopen(path, "w");
        ck_assert(file && fprintf(file, "palpa-tuning 1\n* %s\n", tunings[i]) > 0 && !fclose(file));
        palpa_context *context = context_with("", path);
        for (int run = 0; run < 3; run++)
            ck_assert_uint_eq(check_rod_in_cube(context, real_mesh(cube, 0.1)), hash);
        palpa_destroy_context(context);
    }
}
END_TEST

START_TEST(a_mesh_with_an_unused_vertex_falls_as_a_whole)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *body =
        add_soft(world, real_mesh("volumes/gallbladder.vtk", 0.001), material(5000, 0.45, 0));
    const double start = state_of(body).center[2];
    run_for(world, 0.1, 0.01);
    ASSERT_NEAR(state_of(body).mass, 34122.5452e-6, 1e-6);
    ASSERT_NEAR(state_of(body).center[2] - start, -9.81 * 0.01 / 2, 1e-4);
    palpa_destroy_world(world);
}
END_TEST

/* With plain lumped masses these need substeps of 30 to 50 microseconds. */
START_TEST(slivers_of_real_meshes_do_not_set_the_substep)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_soft_body_def def = material(5000, 0.45, 0);
    def.model = _i < 2 ? PALPA_SPRINGS : PALPA_COROTATED;
    add_soft(world,
             _i % 2 ? real_mesh("volumes/liver_184k.node", 0.001)
                    : real_mesh("volumes/bunny.msh", 0.2 / 3.11),
             def);
    OK(palpa_step_world(world, 0.01));
    const double least[] = {410e-6, 260e-6, 380e-6, 240e-6};
    ck_assert_double_ge(0.01 / (double)stats_of(world).substeps, least[_i]);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(the_electrode_presses_the_liver_and_leaves_it_whole)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *liver =
        add_soft(world, real_mesh("volumes/liver_184k.node", 0.001), material(5000, 0.45, 25));
    pin_lowest_tenth(liver);
    double *rest = positions_of(liver);
    dvec top = dvec_at(rest, 0);
    for (size_t v = state_of(liver).vertex_count; v-- > 0;)
        top = rest[3 * v + 2] > top.z ? dvec_at(rest, v) : top;

    /* Turned over, so that its hook, which ends at z = 15.17 mm, points down. */
    palpa_pose pose = {{top.x, top.y, top.z + 0.01517 + 0.001}, {0, 1, 0, 0}};
    palpa_body *tool = add_rigid(world, real_mesh("surfaces/tool_electrode.stl", 0.001),
                                 PALPA_KINEMATIC, pose, 0.3);
    double shallower = 0;
    for (int frame = 1; frame <= 64; frame++) {
        pose.position[2] += frame <= 32 ? -0.0005 : 0.0006;
        OK(palpa_move_body(tool, pose));
        OK(palpa_step_world(world, 0.01));
        ck_assert_msg(!surfaces_meet(liver, tool), "the tool meets the liver in frame %d", frame);
        if (frame <= 32 && frame % 4 == 0) {
            ck_assert_double_gt(palpa_body_wrench(tool).force[2], shallower);
            shallower = palpa_body_wrench(tool).force[2];
        }
    }
    ck_assert_double_gt(shallower, 0.1);
    run_for(world, 0.8, 0.1);
    ck_assert_double_eq(dvec_length(dvec_at(palpa_body_wrench(tool).force, 0)), 0);
    ck_assert_double_lt(distance_from(liver, rest), 0.1 * 0.015);
    ck_assert_uint_eq(state_of(liver).inverted_tets, 0);
    free(rest);
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "bodies");
    tcase_add_loop_test(group, real_bars_stretch_as_elasticity_predicts, 0, 6);
    tcase_add_loop_test(group, finite_elements_stretch_a_real_bar_by_just_that, 0, 4);
    tcase_add_loop_test(group, no_modulus_makes_the_liver_explode, 0, 6 * MODELS);
    tcase_add_loop_test(group, a_stiff_cantilever_sags_and_swings_whatever_the_step, 0,
                        CANTILEVER_WAYS);
    tcase_add_test(group, a_preloaded_liver_keeps_its_shape);
    tcase_add_test(group, a_real_cube_rests_with_its_weight);
    tcase_add_test(group, a_rod_dents_a_real_cube_the_same_way_every_time);
    tcase_add_test(group, a_mesh_with_an_unused_vertex_falls_as_a_whole);
    tcase_add_loop_test(group, slivers_of_real_meshes_do_not_set_the_substep, 0, 4);
    tcase_add_test(add_group(suite, "press"), the_electrode_presses_the_liver_and_leaves_it_whole);

    group = add_implicit_group(suite);
    tcase_add_loop_test(group, finite_elements_stretch_a_real_bar_by_just_that, 0, 4);
    tcase_add_loop_test(group, no_modulus_makes_the_liver_explode, 6 * PALPA_COROTATED,
                        6 * PALPA_COROTATED + 6);
    tcase_add_test(group, a_real_cube_rests_with_its_weight);
}
