/* Soft bodies and cloth against each other, themselves and animated colliders. */
#include <stdlib.h>

#include "support/crossings.h"

static palpa_mesh sheet(double width, double length, uint32_t across, uint32_t along)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
    shape.extent[0] = width, shape.extent[1] = length;
    shape.cells[0] = across, shape.cells[1] = along;
    return shape_mesh(shape);
}

static palpa_cloth_def fabric(double young, double damping)
{
    palpa_cloth_def def = palpa_default_cloth_def();
    def.young = young;
    def.damping = damping;
    return def;
}

/* Linear, and then angular about the origin. */
static void add_momenta(palpa_body *body, dvec sums[2])
{
    const size_t count = state_of(body).vertex_count;
    double *positions = positions_of(body), *velocities = velocities_of(body);
    double *masses = calloc(count, sizeof *masses);
    OK(palpa_read_masses(body, palpa_doubles(masses, count)));
    for (size_t v = 0; v < count; v++) {
        const dvec own = dvec_scale(dvec_at(velocities, v), masses[v]);
        sums[0] = dvec_add(sums[0], own);
        sums[1] = dvec_add(sums[1], dvec_cross(dvec_at(positions, v), own));
    }
    free(positions);
    free(velocities);
    free(masses);
}

START_TEST(bodies_that_glance_off_each_other_keep_their_momenta)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_soft_body_def def = material(5e4, 0.4, 0);
    def.viscosity = 1e-4;
    palpa_body *bodies[2] = {
        add_soft(world, box_mesh((dvec){0}, (dvec){0.1, 0.1, 0.1}, 0.034), def)};
    def.velocity[0] = -1;
    def.density = 3000;
    def.pose = palpa_pose_turned((double[]){1, 2, 3}, 0.4);
    dvec_put(def.pose.position, 0, (dvec){0.15, 0.06, 0.03});
    bodies[1] = add_soft(world, box_mesh((dvec){0}, (dvec){0.06, 0.06, 0.06}, 0.02), def);
    dvec before[2] = {{0}}, after[2] = {{0}}, struck[2] = {{0}};
    add_momenta(bodies[1], before);
    run_uncrossed(world, bodies, 2, 20, 0.01);
    add_momenta(bodies[0], struck);
    add_momenta(bodies[0], after);
    add_momenta(bodies[1], after);
    ck_assert_double_lt(struck[0].x, 0.2 * before[0].x);
    ck_assert_double_lt(dvec_length(dvec_sub(after[0], before[0])), 1e-5 * dvec_length(before[0]));
    /* Friction acts across the gap between the two, which is a small lever. */
    ck_assert_double_lt(dvec_length(dvec_sub(after[1], before[1])), 0.01 * dvec_length(before[1]));
    palpa_destroy_world(world);
}
END_TEST

START_TEST(each_body_of_a_stack_bears_those_above_it)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *bodies[4] = {add_floor(world, 0.5)};
    double weight = 0;
    for (int i = 0; i < 3; i++) {
        /* They start in touch, with their edges and corners in line or not. */
        const double side = _i ? 0.1 : 0.1 - 0.023 * i;
        bodies[1 + i] = add_soft(world,
                                 box_mesh((dvec){-side / 2, -side / 2, 0.04 * i},
                                          (dvec){side / 2, side / 2, 0.04 * (i + 1)}, 0.04),
                                 material(1e5, 0.3, 40));
        weight += 9.81 * state_of(bodies[1 + i]).mass;
    }
    run_uncrossed(world, bodies, 4, 12, 0.05);
    ASSERT_NEAR(palpa_body_wrench(bodies[0]).force[2], -weight, 0.01);
    for (int i = 1; i < 4; i++) {
        ASSERT_NEAR(palpa_body_wrench(bodies[i]).force[2], 9.81 * state_of(bodies[i]).mass, 0.01);
        ck_assert_double_lt(hypot(state_of(bodies[i]).center[0], state_of(bodies[i]).center[1]),
                            1e-3);
    }
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_body_at_fifty_metres_a_second_does_not_pass_a_sheet)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *bodies[2];
    if (_i == 0) {
        bodies[0] = add_rigid(world, sheet(1, 1, 8, 8), PALPA_STATIC, palpa_pose_at(0, 0, 0), 0.3);
    } else {
        palpa_cloth_def def = fabric(3e8, 0);
        def.thickness = 1e-3;
        bodies[0] = add_cloth(world, sheet(0.4, 0.4, 8, 8), def);
        pin_between(bodies[0], (dvec){-1, -1, -1}, (dvec){-0.2, 1, 1});
        pin_between(bodies[0], (dvec){0.2, -1, -1}, (dvec){1, 1, 1});
    }
    palpa_soft_body_def def = material(5e7, 0.3, 0);
    def.velocity[2] = -50;
    def.pose = palpa_pose_at(0.003, -0.011, 0.12);
    bodies[1] = add_soft(
        world, box_mesh((dvec){-0.015, -0.015, 0}, (dvec){0.015, 0.015, 0.03}, 0.015), def);
    run_uncrossed(world, bodies, 2, 10, 0.001);
    ck_assert_double_gt(state_of(bodies[1]).min[2], 0);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(cloth_twisted_through_three_turns_never_crosses_itself)
{
    enum {
        ACROSS = 8,
        STEPS = 60
    };
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_cloth_def def = fabric(1e5, 20);
    def.thickness = 2e-3;
    palpa_body *cloth = add_cloth(world, sheet(0.1, 0.4, ACROSS, 32), def);
    pin_between(cloth, (dvec){-1, -1, -1}, (dvec){1, -0.2, 1});
    double *start = positions_of(cloth), targets[3 * (ACROSS + 1)];
    uint32_t end[ACROSS + 1], count = 0;
    for (uint32_t v = 0; v < state_of(cloth).vertex_count; v++)
        if (start[3 * v + 1] > 0.1999)
            end[count++] = v;
    OK(palpa_pin_vertices(cloth, palpa_indices(end, count)));
    for (int i = 1; i <= STEPS; i++) {
        const double angle = 6 * M_PI * i / STEPS;
        for (size_t k = 0; k < count; k++)
            dvec_put(targets, k,
                     (dvec){start[3 * end[k]] * cos(angle), 0.2 - 0.06 * i / STEPS,
                            start[3 * end[k]] * sin(angle)});
        OK(palpa_move_pins(cloth, palpa_indices(end, count), palpa_doubles(targets, count)));
        run_uncrossed(world, &cloth, 1, 1, 0.02);
    }
    /* Had it passed through itself, it would be a flat strip again. As a rope, it is narrow. */
    double *now = positions_of(cloth);
    dvec low = {1, 1, 1}, high = {-1, -1, -1};
    for (size_t v = 0; v < state_of(cloth).vertex_count; v++)
        if (fabs(start[3 * v + 1]) < 1e-6)
            low = dvec_min(low, dvec_at(now, v)), high = dvec_max(high, dvec_at(now, v));
    ck_assert_double_lt(dvec_length(dvec_sub(high, low)), 0.06);
    free(start);
    free(now);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(cloth_that_falls_on_its_edge_piles_up_and_weighs_what_it_should)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_cloth_def def = fabric(1e5, 8);
    def.pose = palpa_pose_turned((double[]){1, 0.02, 0}, 1.55);
    def.pose.position[2] = 0.16;
    palpa_body *bodies[] = {add_floor(world, 0.8), add_cloth(world, sheet(0.1, 0.3, 6, 20), def)};
    run_uncrossed(world, bodies, 2, 30, 0.04);
    ck_assert_double_lt(state_of(bodies[1]).max[2], 0.06);
    ASSERT_NEAR(palpa_body_wrench(bodies[0]).force[2], -9.81 * state_of(bodies[1]).mass, 0.03);
    palpa_destroy_world(world);
}
END_TEST

/* Its pinned ends are brought round to one place, where it must meet itself unless told not to. */
START_TEST(a_bar_that_is_bent_double_meets_itself)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_soft_body_def def = material(2e4, 0.3, 30);
    def.self_contact = _i;
    palpa_mesh mesh = box_mesh((dvec){-0.1, 0, 0}, (dvec){0.1, 0.02, 0.01}, 0.01);
    const size_t count = mesh.vertex_count;
    ck_assert_uint_gt(count, 0);
    /* At rest it is a ring with a gap. */
    for (size_t v = 0; v < count; v++) {
        const dvec p = dvec_at(mesh.vertices, v);
        dvec_put(mesh.vertices, v,
                 (dvec){(0.03 + p.z) * sin(29 * p.x), p.y, (0.03 + p.z) * cos(29 * p.x)});
    }
    palpa_body *ring = add_soft(world, mesh, def);
    double *start = positions_of(ring), *forces = calloc(count, sizeof(double[3]));
    uint32_t *all = calloc(count, sizeof *all);
    for (uint32_t v = 0; v < count; v++) {
        all[v] = v;
        forces[3 * v] = start[3 * v + 2] < -0.028 ? copysign(0.002, -start[3 * v]) : 0;
    }
    OK(palpa_set_forces(ring, palpa_indices(all, count), palpa_doubles(forces, count)));
    size_t crossings = 0;
    for (int i = 0; i < 20; i++) {
        OK(palpa_step_world(world, 0.02));
        crossings += count_crossings(&ring, 1);
    }
    ck_assert_int_eq(crossings == 0, def.self_contact);
    free(start);
    free(forces);
    free(all);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(an_animated_collider_lifts_and_carries_cloth)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *ground =
        add_rigid(world, sheet(0.6, 0.6, 12, 12), PALPA_ANIMATED, palpa_pose_at(0, 0, 1), 1);
    palpa_cloth_def def = fabric(1e5, 5);
    def.pose = palpa_pose_at(0, 0, 1);
    def.friction = 1;
    palpa_body *bodies[] = {ground, add_cloth(world, sheet(0.2, 0.2, 10, 10), def)};
    const size_t count = state_of(ground).vertex_count;
    double *flat = positions_of(ground), *bent = positions_of(ground);
    run_uncrossed(world, bodies, 2, 5, 0.02);
    for (int i = 1; i <= 20; i++) {
        const double eased = (1 - cos(M_PI * i / 20)) / 2;
        for (size_t v = 0; v < count; v++) {
            const dvec p = dvec_at(flat, v);
            dvec_put(bent, v, dvec_add(p, dvec_scale((dvec){0.03, 0, 0.05 - p.x * p.x}, eased)));
        }
        OK(palpa_move_vertices(ground, palpa_doubles(bent, count)));
        run_uncrossed(world, bodies, 2, 1, 0.02);
    }
    run_uncrossed(world, bodies, 2, 5, 0.05);
    ck_assert_double_lt(distance_from(ground, bent), 1e-6);
    ASSERT_NEAR(state_of(bodies[1]).center[0], 0.03, 0.05);
    ASSERT_NEAR(state_of(bodies[1]).max[2], 1.05, 0.002);
    ASSERT_NEAR(palpa_body_wrench(ground).force[2], -9.81 * state_of(bodies[1]).mass, 0.02);
    ASSERT_REFUSED(palpa_move_vertices(bodies[1], palpa_doubles(bent, count)),
                   PALPA_INVALID_ARGUMENT, "needs an animated body");
    free(flat);
    free(bent);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(colliders_go_on_once_the_last_free_body_is_removed)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *cloth = add_cloth(world, sheet(0.2, 0.2, 4, 4), fabric(1e5, 5));
    palpa_body *figure =
        add_rigid(world, sheet(0.6, 0.6, 2, 2), PALPA_ANIMATED, palpa_pose_at(0, 0, -1), 1);
    palpa_body *tool =
        add_rigid(world, sheet(0.1, 0.1, 1, 1), PALPA_KINEMATIC, palpa_pose_at(0, 0, 1), 1);
    run_for(world, 0.02, 0.02);
    OK(palpa_remove_body(cloth));
    const size_t count = state_of(figure).vertex_count;
    double *target = positions_of(figure);
    for (int i = 1; i <= 3; i++) {
        for (size_t v = 0; v < count; v++)
            target[3 * v] += 0.1 * i;
        OK(palpa_move_vertices(figure, palpa_doubles(target, count)));
        OK(palpa_move_body(tool, palpa_pose_at(i, 0, 1)));
        OK(palpa_step_world(world, 0.02));
        ck_assert_double_lt(distance_from(figure, target), 1e-6);
        ck_assert_double_eq(state_of(tool).center[0], i);
    }
    free(target);
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "meetings");
    tcase_add_test(group, bodies_that_glance_off_each_other_keep_their_momenta);
    tcase_add_loop_test(group, each_body_of_a_stack_bears_those_above_it, 0, 2);
    tcase_add_loop_test(group, a_body_at_fifty_metres_a_second_does_not_pass_a_sheet, 0, 2);
    tcase_add_test(group, cloth_twisted_through_three_turns_never_crosses_itself);
    tcase_add_test(group, cloth_that_falls_on_its_edge_piles_up_and_weighs_what_it_should);
    tcase_add_loop_test(group, a_bar_that_is_bent_double_meets_itself, 0, 2);
    tcase_add_test(group, an_animated_collider_lifts_and_carries_cloth);
    tcase_add_test(group, colliders_go_on_once_the_last_free_body_is_removed);

    group = add_implicit_group(suite);
    tcase_add_test(group, bodies_that_glance_off_each_other_keep_their_momenta);
    tcase_add_loop_test(group, each_body_of_a_stack_bears_those_above_it, 0, 2);
    tcase_add_loop_test(group, a_body_at_fifty_metres_a_second_does_not_pass_a_sheet, 0, 2);
    tcase_add_test(group, cloth_twisted_through_three_turns_never_crosses_itself);
    tcase_add_loop_test(group, a_bar_that_is_bent_double_meets_itself, 0, 2);
    tcase_add_test(group, an_animated_collider_lifts_and_carries_cloth);
}
