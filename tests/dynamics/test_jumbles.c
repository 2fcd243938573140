/* Seeded heaps of every kind of body, stirred by a paddle, under each integrator. */
#include <stdlib.h>

#include "support/crossings.h"

enum {
    HEAPED = 5,
    SEEDS = 4
};

static palpa_body *add_any(palpa_world *world, uint64_t *seed, int place)
{
    const double axis[3] = {random_between(seed, -1, 1), random_between(seed, -1, 1), 0.3};
    palpa_pose pose = palpa_pose_turned(axis, random_between(seed, 0, 3));
    dvec_put(pose.position, 0,
             (dvec){random_between(seed, -0.02, 0.02), random_between(seed, -0.02, 0.02),
                    0.06 + 0.1 * place});
    const dvec half = {random_between(seed, 0.01, 0.028), random_between(seed, 0.01, 0.028),
                       random_between(seed, 0.005, 0.028)};
    const double friction = random_between(seed, 0, 1);
    const uint32_t kind = random_bits(seed) % 4;
    if (kind == 0)
        return add_rigid(world, box_mesh(dvec_scale(half, -1), half, 0), PALPA_RIGID, pose,
                         friction);
    if (kind == 1) {
        palpa_shape_def sheet = palpa_default_shape_def(PALPA_SHEET);
        sheet.extent[0] = sheet.extent[1] = 0.068;
        sheet.cells[0] = sheet.cells[1] = 4;
        palpa_cloth_def def = palpa_default_cloth_def();
        def.young = 1e5;
        def.thickness = 1e-3;
        def.damping = 2;
        def.friction = friction;
        def.pose = pose;
        return add_cloth(world, shape_mesh(sheet), def);
    }
    palpa_soft_body_def def = material(random_between(seed, 1e4, 1e5), 0.35, 2);
    def.model = kind == 2 ? PALPA_COROTATED : PALPA_NEO_HOOKEAN;
    def.friction = friction;
    def.pose = pose;
    return add_soft(world, box_mesh(dvec_scale(half, -1), half, 0.025), def);
}

START_TEST(nothing_in_a_stirred_heap_crosses_or_gains_energy)
{
    uint64_t seed = 1 + (uint64_t)_i / 2;
    palpa_world_def def = palpa_default_world_def();
    def.integrator = _i % 2 ? PALPA_IMPLICIT : PALPA_EXPLICIT;
    palpa_world *world = NULL;
    OK(palpa_create_world(test_context(), &def, &world));
    palpa_body *bodies[2 + HEAPED] = {add_rigid(world,
                                                box_mesh((dvec){-2, -2, -0.1}, (dvec){2, 2, 0}, 0),
                                                PALPA_STATIC, palpa_pose_at(0, 0, 0), 0.5)};
    /* Its lower edge is too near the floor for anything to get under it. */
    bodies[1] = add_rigid(world, box_mesh((dvec){-0.002, -0.15, 1e-5}, (dvec){0.002, 0.15, 0.1}, 0),
                          PALPA_KINEMATIC, palpa_pose_at(-0.15, 0, 0), 0.2);
    for (int i = 0; i < HEAPED; i++)
        bodies[2 + i] = add_any(world, &seed, i);
    for (int i = 1; i <= 30; i++) {
        palpa_pose pose = palpa_pose_turned((double[]){0, 0, 1}, 0.01 * i);
        pose.position[0] = -0.15 + 0.006 * i;
        OK(palpa_move_body(bodies[1], pose));
        run_uncrossed(world, bodies, 2 + HEAPED, 1, 0.02);
    }
    for (int i = 0; i < HEAPED; i++) {
        const palpa_body_state state = state_of(bodies[2 + i]);
        ck_assert_double_gt(state.min[2], 0);
        ck_assert_double_lt(state.center[2], 0.46);
        ck_assert_double_lt(state.max_speed, 10);
    }
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_loop_test(add_group(suite, "jumbles"),
                        nothing_in_a_stirred_heap_crosses_or_gains_energy, 0, 2 * SEEDS);
}
