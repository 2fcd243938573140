/* The simulation's copy of a tool. Each test runs under the explicit integrator, and then under the
 * implicit one. */
#include <stdlib.h>

#include "rigged.h"

START_TEST(it_keeps_up_with_a_fast_hand)
{
    tool t = rod_at(world_for(_i % 2, GRAVITY), 0, 0, 0);
    t.coupling.moving.limit = _i / 2 ? 1 : 10;
    rig(&t);
    for (int i = 1; i <= 30; i++) { /* 1 m/s and 5 rad/s, and back */
        const double time = STEP * (15 - abs(i - 15));
        go(&t, turned_at((dvec){0.6 * time, 0, 0.8 * time}, (dvec){1, 2, 3}, 5 * time), 0, 1);
        ck_assert_double_lt(dvec_length(stretch_of(&t)), _i / 2 ? 2e-4 : 2e-5);
        ck_assert_double_lt(dvec_length(twist_of(&t)), 2e-4);
    }
    ck_assert_double_eq(dvec_length(contact_force(&t)), 0);
    end(&t);
}
END_TEST

START_TEST(an_aim_spans_steps_and_then_stays)
{
    tool t = rod_at(world_for(_i, 0), 0, 0, 0);
    rig(&t);
    t.handle.pose = palpa_pose_at(0.01, 0, 0);
    OK(pal_aim_rig(t.rig, t.handle, 0.1));
    for (int i = 1; i <= 5; i++) {
        OK(palpa_step_world(t.world, 0.035));
        if (i != 3)
            ASSERT_NEAR(state_of(t.parts[0]).pose.position[0], fmin(0.0035 * i, 0.01), 1e-3);
    }
    end(&t);
}
END_TEST

START_TEST(it_presses_with_its_stretch_up_to_its_limit)
{
    tool t = rod_at(world_for(_i % 2, 0), 0, 0.102, 0.3);
    if (_i / 2)
        add_tissue(t.world);
    else
        add_floor(t.world, 0.3);
    t.coupling.moving.limit = 3;
    rig(&t);
    go(&t, palpa_pose_at(0, 0, 0.095), 0, 4);
    stay(&t, 10);
    for (int i = 0; i < 3; i++) {
        stay(&t, 1);
        ASSERT_NEAR(contact_force(&t).z, -STIFFNESS * stretch_of(&t).z, 0.005);
        ASSERT_NEAR(palpa_body_wrench(t.parts[0]).force[2], -STIFFNESS * stretch_of(&t).z, 0.005);
    }
    ck_assert_double_gt(contact_force(&t).z, 0.5);
    go(&t, palpa_pose_at(0, 0, 0), 0, 3);
    stay(&t, 12);
    ASSERT_NEAR(dvec_length(contact_force(&t)), 3, 0.005);
    go(&t, palpa_pose_at(0, 0, 0.11), 0, 1);
    stay(&t, 2);
    ck_assert_double_lt(dvec_length(stretch_of(&t)), 1e-5);
    end(&t);
}
END_TEST

START_TEST(it_twists_with_its_stretch_up_to_its_limit)
{
    tool t = rod_at(world_for(_i, 0), 0, 0, 0);
    palpa_body *vice = add_box(t.world, (dvec){-1, -1, -1}, (dvec){1, 1, -0.5}, PALPA_STATIC,
                               palpa_pose_at(0, 0, 0), 0);
    OK(palpa_tie_bodies(t.parts[0], vice, NULL, NULL));
    t.coupling.turning = (pal_spring){0.2, 0, 0.4};
    rig(&t);
    for (int i = 0; i < 3; i++) {
        const double angle = (double[]){0.1, 1.9, 3}[i];
        go(&t, turned_at((dvec){0}, (dvec){0, 3, 4}, angle), 0, 3);
        stay(&t, 2);
        ASSERT_NEAR(palpa_body_wrench(t.parts[0]).torque[2], -0.8 * fmin(0.2 * angle, 0.4), 0.005);
    }
    end(&t);
}
END_TEST

START_TEST(it_settles)
{
    tool t = rod_at(world_for(0, 0), 0, 0.102, 0.3);
    if (_i)
        add_tissue(t.world);
    else
        add_floor(t.world, 0.3);
    rig(&t);
    t.handle.pose = palpa_pose_at(0, 0, 0.094);
    OK(pal_aim_rig(t.rig, t.handle, STEP));
    OK(palpa_settle_world(t.world));
    ck_assert_double_gt(contact_force(&t).z, 0.5);
    ASSERT_NEAR(contact_force(&t).z, -STIFFNESS * stretch_of(&t).z, 0.005);
    end(&t);
}
END_TEST

START_TEST(it_bears_its_true_weight_if_asked)
{
    tool t = rod_at(world_for(_i, GRAVITY), 0, 0, 0);
    t.coupling.has_weight = true;
    const palpa_body_state before = state_of(t.parts[0]);
    rig(&t);
    ck_assert_double_eq(state_of(t.parts[0]).mass, before.mass);
    ck_assert_double_eq(state_of(t.parts[0]).center[2], before.center[2]);
    ck_assert_double_eq(state_of(t.parts[0]).inertia[0][0], before.inertia[0][0]);
    go(&t, turned_at((dvec){0}, (dvec){0, 1, 0}, M_PI / 2), 0, 10);
    stay(&t, 2);
    ASSERT_NEAR(STIFFNESS * stretch_of(&t).z, 0.01 * GRAVITY, 0.005);
    ASSERT_NEAR(5 * twist_of(&t).y, 0.05 * 0.01 * GRAVITY, 0.005);

    pal_destroy_rig(t.rig);
    const double height = state_of(t.parts[0]).center[2];
    run_for(t.world, 0.1, 0.01);
    ASSERT_NEAR(height - state_of(t.parts[0]).center[2], GRAVITY * 0.01 / 2, 0.005);
    OK(palpa_remove_body(t.parts[0]));
    palpa_destroy_world(t.world);
}
END_TEST

START_TEST(it_slides_over_seams)
{
    tool t = rod_at(world_for(_i, 0), -0.04, 0.101, 0);
    add_rigid(t.world, box_mesh((dvec){-0.06, -0.02, -0.01}, (dvec){0.06, 0.02, 0}, 0.01),
              PALPA_STATIC, palpa_pose_at(0, 0, 0), 0);
    rig(&t);
    go(&t, palpa_pose_at(-0.04, 0, 0.096), 0, 3);
    for (int i = 1; i <= 20; i++) {
        go(&t, palpa_pose_at(-0.04 + 0.004 * i, 0.0003 * i, 0.096), 0, 1);
        ck_assert_double_lt(fabs(contact_force(&t).x), 0.02);
        ASSERT_NEAR(contact_force(&t).z, -STIFFNESS * stretch_of(&t).z, 0.01);
    }
    end(&t);
}
END_TEST

/* The hand is 3 mm to one side of a hole that leaves 0.05 mm of play, and so rubs on a wall. */
START_TEST(a_peg_goes_down_a_tight_hole)
{
    tool t = rod_at(world_for(_i, 0), 0, 0.09, 0.2);
    const double wall = 0.005 + state_of(t.parts[0]).contact_thickness + 5e-5;
    for (int k = 0; k < 4; k++)
        add_box(t.world, (dvec){wall, -0.02, -0.12}, (dvec){0.02, 0.02, 0}, PALPA_STATIC,
                turned_at((dvec){0}, (dvec){0, 0, 1}, k * M_PI / 2), 0.2);
    rig(&t);
    go(&t, palpa_pose_at(0.003, 0, -0.005), 0, 20);
    go(&t, palpa_pose_at(0.003, 0, -0.015), 0, 4);
    ASSERT_NEAR(contact_force(&t).x, -STIFFNESS * 0.00295, 0.01);
    ASSERT_NEAR(contact_force(&t).z, 0.2 * STIFFNESS * 0.00295, 0.03);
    end(&t);
}
END_TEST

START_TEST(two_tools_push_each_other)
{
    palpa_world *world = world_for(_i, 0);
    tool upper = rod_at(world, 0, 0.101, 0.3), lower = rod_at(world, 0, 0, 0.3);
    lower.coupling.moving.stiffness = 3 * STIFFNESS;
    rig(&upper);
    rig(&lower);
    go(&upper, palpa_pose_at(0, 0, 0.096), 0, 3);
    stay(&upper, 2);
    const double overlap = 0.004 + 2 * state_of(upper.parts[0]).contact_thickness;
    ASSERT_NEAR(contact_force(&upper).z, 0.75 * STIFFNESS * overlap, 0.005);
    ASSERT_NEAR(stretch_of(&lower).z, overlap / 4, 0.005);
    pal_destroy_rig(lower.rig);
    end(&upper);
}
END_TEST

START_TEST(the_shaft_stays_in_its_trocar)
{
    tool t = rod_at(world_for(_i, GRAVITY), 0, 0, 0);
    t.coupling.has_trocar = true;
    t.coupling.trocar = (dvec){0.01, 0, -0.05};
    ASSERT_REFUSED(pal_create_rig(&t.coupling, t.parts, &t.rig), PALPA_INVALID_ARGUMENT,
                   "passes 0.01 m from the trocar");
    ck_assert_ptr_null(t.rig);
    t.coupling.trocar.x = 0;
    rig(&t);
    go(&t, turned_at((dvec){0, 0, 0.05}, (dvec){0, 0, 1}, 2), 0, 6);
    ck_assert_double_lt(dvec_length(stretch_of(&t)), 1e-5);
    ck_assert_double_lt(dvec_length(twist_of(&t)), 1e-4);
    /* At 0.1 m from the trocar the two springs are equally stiff, and share a small shift. */
    go(&t, palpa_pose_at(0.002, 0, 0.05), 0, 6);
    stay(&t, 2);
    ASSERT_NEAR(stretch_of(&t).x, 0.001, 0.01);
    ck_assert_double_eq(dvec_length(contact_force(&t)), 0);
    ck_assert_double_eq(palpa_body_wrench(t.parts[0]).force[0], 0);
    uint64_t seed = 1;
    for (int i = 0; i < 8; i++) {
        const dvec axis = {random_between(&seed, -1, 1), random_between(&seed, -1, 1), 1};
        go(&t,
           turned_at((dvec){random_between(&seed, -0.04, 0.04), 0.03 * axis.x, 0.03 * axis.y}, axis,
                     random_between(&seed, -1, 1)),
           0, 4);
        const pal_transform back = pal_invert_rigid(pal_pose_transform(state_of(t.parts[0]).pose));
        const dvec trocar = pal_transform_point(&back, t.coupling.trocar);
        ck_assert_double_lt(hypot(trocar.x, trocar.y), 2e-5);
    }
    end(&t);
}
END_TEST

/* Also the test that is small enough for slow devices. */
START_TEST(it_outlasts_a_body_that_came_before_it)
{
    palpa_world *world = world_for(_i, GRAVITY);
    palpa_body *floor = add_floor(world, 0.3);
    tool t = forceps_at(world, 0.2);
    t.coupling.has_trocar = t.coupling.has_weight = true;
    t.coupling.trocar = (dvec){0, 0, 0.1};
    rig(&t);
    OK(pal_aim_rig(t.rig, (palpa_handle){palpa_pose_at(0.002, 0, 0.2), 0.7}, 0.004));
    OK(palpa_step_world(world, 0.004));
    OK(palpa_remove_body(floor));
    OK(palpa_step_world(world, 0.02));
    ASSERT_NEAR(state_of(t.parts[0]).pose.position[0], 0.001, 0.05);
    ASSERT_NEAR(jaw_angle_of(&t, 0), 0.35, 0.05);
    end(&t);
}
END_TEST

static bool goes_on(void *user, double done)
{
    (void)done;
    return *(bool *)user;
}

START_TEST(a_failed_step_leaves_the_aim_to_the_next)
{
    bool is_allowed = false;
    palpa_world_def def = palpa_default_world_def();
    def.integrator = _i ? PALPA_IMPLICIT : PALPA_EXPLICIT;
    def.progress = (palpa_progress){goes_on, &is_allowed};
    tool t = forceps_at(world_of(def), 0);
    rig(&t);
    t.handle.pose = palpa_pose_at(0.02, 0, 0);
    OK(pal_aim_rig(t.rig, t.handle, 0.4));
    const uint64_t hash = world_hash(t.world);
    ck_assert_int_eq(palpa_step_world(t.world, 0.2), PALPA_CANCELLED);
    ck_assert_uint_eq(world_hash(t.world), hash);
    is_allowed = true;
    OK(palpa_step_world(t.world, 0.2));
    ASSERT_NEAR(stretch_of(&t).x, 0.01, 1e-3);
    end(&t);
}
END_TEST

START_TEST(it_leaves_a_soft_scene_its_integrator_and_its_substep)
{
    uint64_t substeps[2];
    for (int k = 0; k < 2; k++) {
        palpa_world *world = world_with_gravity(0, 0, 0);
        add_tissue(world);
        add_box(world, (dvec){0.1, 0, 0}, (dvec){0.17, 0.07, 0.07}, PALPA_RIGID,
                palpa_pose_at(0, 0, 0), 0);
        tool t = rod_at(world, 0, 0.11, 0);
        if (k)
            rig(&t);
        run_for(world, 0.1, STEP);
        ck_assert_uint_eq(stats_of(world).implicit_substeps, 0);
        substeps[k] = stats_of(world).substeps;
        end(&t);
    }
    ck_assert_uint_eq(substeps[1], substeps[0]);
}
END_TEST

START_TEST(tools_alone_take_the_explicit_integrator)
{
    tool t = forceps_at(world_with_gravity(0, 0, -GRAVITY), 0.2);
    add_floor(t.world, 0.3);
    rig(&t);
    stay(&t, 1);
    ck_assert_uint_eq(stats_of(t.world).implicit_substeps, 0);
    add_box(t.world, (dvec){0.1, 0, 0.001}, (dvec){0.2, 0.1, 0.1}, PALPA_RIGID,
            palpa_pose_at(0, 0, 0), 0.3);
    go(&t, palpa_pose_at(0.03, 0, 0.2), OPEN, 2);
    ck_assert_uint_gt(stats_of(t.world).implicit_substeps, 0);
    ck_assert_double_lt(dvec_length(stretch_of(&t)), 1e-5);
    end(&t);
}
END_TEST

START_TEST(what_would_break_it_is_refused)
{
    tool t = forceps_at(world_with_gravity(0, 0, 0), 0);
    palpa_body *floor = add_floor(t.world, 0);
    palpa_snapshot saved = {0}, other = {0};
    pal_rig *second = NULL;
    OK(palpa_save_world(t.world, NULL, &saved));
    const palpa_status refused = PALPA_INVALID_ARGUMENT;
    ASSERT_REFUSED(
        pal_create_rig(&t.coupling, (palpa_body *[]){t.parts[0], t.parts[1], floor}, &second),
        refused, "needs");
    ASSERT_REFUSED(
        pal_create_rig(&t.coupling, (palpa_body *[]){t.parts[0], t.parts[1], t.parts[1]}, &second),
        refused, "twice");
    rig(&t);
    ASSERT_REFUSED(pal_create_rig(&t.coupling, t.parts, &second), refused, "cannot be in another");
    ASSERT_REFUSED(palpa_remove_body(t.parts[1]), refused, "cannot be removed");
    ASSERT_REFUSED(palpa_place_body(t.parts[0], t.handle.pose, NULL, NULL), refused,
                   "only its handle");
    ASSERT_REFUSED(palpa_save_world(t.world, NULL, &other), refused, "cannot be saved");
    ASSERT_REFUSED(palpa_restore_world(t.world, saved.bytes, saved.size, NULL), refused,
                   "or restored");
    ASSERT_REFUSED(palpa_grow_batch(t.world, 0, 1), refused, "cannot be copied");
    ASSERT_REFUSED(palpa_copy_to_batch(t.parts[0], NULL), refused, "cannot be copied");
    ASSERT_REFUSED(pal_aim_rig(t.rig, (palpa_handle){t.handle.pose, NAN}, STEP), refused, "finite");
    ASSERT_REFUSED(pal_aim_rig(t.rig, t.handle, 0), refused, "over 0 s");
    pal_destroy_rig(t.rig);
    OK(palpa_restore_world(t.world, saved.bytes, saved.size, NULL));
    OK(palpa_save_world(t.world, NULL, &other));
    palpa_free_snapshot(&saved);
    palpa_free_snapshot(&other);
    palpa_destroy_world(t.world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *springs = add_group(suite, "springs");
    tcase_add_loop_test(springs, it_keeps_up_with_a_fast_hand, 0, 4);
    tcase_add_loop_test(springs, an_aim_spans_steps_and_then_stays, 0, 2);
    tcase_add_loop_test(springs, it_presses_with_its_stretch_up_to_its_limit, 0, 4);
    tcase_add_loop_test(springs, it_twists_with_its_stretch_up_to_its_limit, 0, 2);
    tcase_add_loop_test(springs, it_settles, 0, 2);
    tcase_add_loop_test(springs, it_bears_its_true_weight_if_asked, 0, 2);
    tcase_add_loop_test(springs, it_slides_over_seams, 0, 2);
    tcase_add_loop_test(springs, a_peg_goes_down_a_tight_hole, 0, 2);
    tcase_add_loop_test(springs, two_tools_push_each_other, 0, 2);
    tcase_add_loop_test(springs, the_shaft_stays_in_its_trocar, 0, 2);
    tcase_add_loop_test(add_group(suite, "small"), it_outlasts_a_body_that_came_before_it, 0, 2);
    TCase *world = add_group(suite, "world");
    tcase_add_loop_test(world, a_failed_step_leaves_the_aim_to_the_next, 0, 2);
    tcase_add_test(world, it_leaves_a_soft_scene_its_integrator_and_its_substep);
    tcase_add_test(world, tools_alone_take_the_explicit_integrator);
    tcase_add_test(world, what_would_break_it_is_refused);
}
