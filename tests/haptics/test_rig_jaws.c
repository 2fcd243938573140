/* The jaws of the simulation's copy of a tool, under each integrator. */
#include "rigged.h"

START_TEST(jaws_follow_their_command)
{
    tool t = forceps_at(world_for(_i, GRAVITY), 0);
    rig(&t);
    go(&t, turned_at((dvec){0.2, 0.1, 0}, (dvec){1, 1, 0}, 1.5), 0.2, 9);
    for (int k = 0; k < 2; k++) {
        ck_assert_double_eq_tol(jaw_angle_of(&t, k), 0.1, 1e-3);
        double hinge[3];
        palpa_place_point(state_of(t.parts[0]).pose, (double[]){0, 0, -0.1}, hinge);
        const palpa_pose pose = state_of(t.parts[1 + k]).pose;
        ck_assert_double_lt(dvec_length(dvec_sub(dvec_at(hinge, 0), dvec_at(pose.position, 0))),
                            2e-5);
    }
    ck_assert_double_lt(dvec_length(stretch_of(&t)), 5e-5);
    go(&t, t.handle.pose, 0, 2);
    stay(&t, 2);
    ck_assert_double_lt(jaw_angle_of(&t, 0), 1e-4);
    ck_assert_double_eq(dvec_length(contact_force(&t)), 0);
    ck_assert_uint_eq(pal_rig_grasp(t.rig).number, 0);
    end(&t);
}
END_TEST

START_TEST(jaws_squeeze_with_their_stretch_up_to_their_limit)
{
    tool t = forceps_at(world_for(_i % 2, 0), 0.12);
    palpa_body *bar = add_box(t.world, (dvec){-0.005, -0.02, -0.02}, (dvec){0.005, 0.02, 0},
                              PALPA_STATIC, palpa_pose_at(0, 0, 0), 0);
    t.coupling.jaw.limit = _i / 2 ? 0.004 : 0.05;
    rig(&t);
    go(&t, t.handle.pose, 0, 5);
    stay(&t, 4);
    ASSERT_NEAR(jaw_angle_of(&t, 0), atan(0.25), 0.05);
    ASSERT_NEAR(-palpa_wrench_between(t.parts[1], bar).torque[1],
                fmin(0.05 * jaw_angle_of(&t, 0), t.coupling.jaw.limit), 0.01);
    ck_assert_uint_eq(pal_rig_grasp(t.rig).number, 0);
    end(&t);
}
END_TEST

/* A slab 10 mm thick, of 100 g if it is rigid and of 12 g if not. */
START_TEST(a_grasped_body_is_lifted_and_dropped)
{
    const bool is_soft = _i / 2 % 2, has_one_jaw = _i / 4;
    const double height = is_soft ? 0.03 : 0.05, half = is_soft ? 0.02 : 0.1;
    tool t = forceps_at(world_for(_i % 2, GRAVITY), height + 0.12);
    add_floor(t.world, 0.5);
    const dvec min = {-0.005, -half, 0.0002}, max = {0.005, half, height + 0.0002};
    palpa_body *slab = is_soft
                           ? add_soft(t.world, box_mesh(min, max, 0.005), material(5e4, 0.3, 20))
                           : add_box(t.world, min, max, PALPA_RIGID, palpa_pose_at(0, 0, 0), 0.5);
    if (has_one_jaw) { /* the other is then the tool's body */
        OK(palpa_remove_body(t.parts[0]));
        t.parts[0] = t.parts[2];
        t.handle = (palpa_handle){state_of(t.parts[0]).pose, OPEN};
        t.coupling.jaw_count = 1;
        t.coupling.hinges[0].point.z = 0;
    }
    rig(&t);
    palpa_pose pose = t.handle.pose;
    pose.position[0] += has_one_jaw ? 0.0036 : 0;
    go(&t, pose, 0.1, 6);
    ck_assert_uint_eq(pal_rig_grasp(t.rig).number, 0);
    go(&t, pose, 0, 3);
    ck_assert_uint_ne(pal_rig_grasp(t.rig).number, 0);
    pose.position[2] += 0.03;
    go(&t, pose, 0.08, 8);
    stay(&t, 15);
    for (int i = 0; i < 3; i++) {
        stay(&t, 1);
        ASSERT_NEAR(STIFFNESS * stretch_of(&t).z, state_of(slab).mass * GRAVITY, 0.01);
        ASSERT_NEAR(-contact_force(&t).z, state_of(slab).mass * GRAVITY, 0.02);
    }
    ck_assert_double_gt(state_of(slab).min[2], 0.02);
    go(&t, pose, OPEN, 2);
    stay(&t, 3);
    ck_assert_uint_eq(pal_rig_grasp(t.rig).number, 0);
    ck_assert_double_lt(state_of(slab).min[2], 0.01);
    end(&t);
}
END_TEST

/* The blade wedges them apart, just as if they had closed on it. */
START_TEST(shut_jaws_take_nothing_until_they_shut_further)
{
    tool t = forceps_at(world_for(_i, 0), 0.155);
    add_floor(t.world, 0.5);
    palpa_body *blade = add_box(t.world, (dvec){-4e-4, -0.02, 1e-4}, (dvec){4e-4, 0.02, 0.02},
                                PALPA_RIGID, palpa_pose_at(0, 0, 0), 0.1);
    rig(&t);
    go(&t, t.handle.pose, 0.04, 2);
    stay(&t, 1);
    go(&t, palpa_pose_at(0, 0, 0.132), 0.04, 6);
    stay(&t, 2);
    ck_assert_double_gt(jaw_angle_of(&t, 0), 0.025);
    ck_assert_uint_eq(pal_rig_grasp(t.rig).number, 0);
    go(&t, t.handle.pose, 0, 1);
    ck_assert_uint_ne(pal_rig_grasp(t.rig).number, 0);
    OK(palpa_remove_body(blade));
    ck_assert_uint_eq(pal_rig_grasp(t.rig).number, 0);
    go(&t, palpa_pose_at(0, 0, 0.15), OPEN, 3);
    ck_assert_double_eq_tol(jaw_angle_of(&t, 0), OPEN / 2, 1e-3);
    end(&t);
}
END_TEST

/* Open jaws are pressed into a flat face, and gather a fold of it. */
START_TEST(jaws_pick_up_a_fold_of_tissue)
{
    tool t = forceps_at(world_for(_i, 0), 0.13);
    add_tissue(t.world);
    t.coupling.jaw = (pal_spring){0.2, 0, 0.1};
    rig(&t);
    go(&t, palpa_pose_at(0.001, 0.002, 0.124), OPEN, 4);
    go(&t, t.handle.pose, 0, 6);
    stay(&t, 1);
    ck_assert_uint_ne(pal_rig_grasp(t.rig).number, 0);
    go(&t, palpa_pose_at(0.001, 0.002, 0.14), 0, 6);
    stay(&t, 6);
    ck_assert_double_lt(contact_force(&t).z, -0.3);
    ASSERT_NEAR(contact_force(&t).z, -STIFFNESS * stretch_of(&t).z, 0.02);
    end(&t);
}
END_TEST

/* The pull is several times what a jaw's limit would bear. */
START_TEST(jaws_that_hold_a_fin_stay_in_the_middle_when_pulled_aside)
{
    tool t = forceps_at(world_for(_i, 0), 0.115);
    const palpa_mesh mesh =
        box_mesh((dvec){-0.004, -0.012, -0.028}, (dvec){0.004, 0.012, 0}, 0.004);
    pin_between(add_soft(t.world, mesh, material(1e5, 0.3, 40)), (dvec){-1, -1, -1},
                (dvec){1, 1, -0.027});
    t.coupling.jaw = (pal_spring){1, 0, 0.004};
    rig(&t);
    go(&t, t.handle.pose, 0, 5);
    stay(&t, 1);
    ck_assert_uint_ne(pal_rig_grasp(t.rig).number, 0);
    go(&t, palpa_pose_at(0.012, 0, 0.115), 0, 6);
    stay(&t, 3);
    ck_assert_double_eq_tol(jaw_angle_of(&t, 0), jaw_angle_of(&t, 1), 0.04);
    ck_assert_double_lt(contact_force(&t).x, -0.4);
    end(&t);
}
END_TEST

START_TEST(jaws_do_not_take_another_tool)
{
    tool t = forceps_at(world_for(_i, 0), 0.12), other = rod_at(t.world, 0, 0, 0.5);
    rig(&t);
    rig(&other);
    go(&t, t.handle.pose, 0, 4);
    stay(&t, 3);
    ck_assert_double_lt(palpa_wrench_between(t.parts[1], other.parts[0]).torque[1], -0.005);
    ck_assert_uint_eq(pal_rig_grasp(t.rig).number, 0);
    pal_destroy_rig(other.rig);
    end(&t);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *jaws = add_group(suite, "jaws");
    tcase_add_loop_test(jaws, jaws_follow_their_command, 0, 2);
    tcase_add_loop_test(jaws, jaws_squeeze_with_their_stretch_up_to_their_limit, 0, 4);
    tcase_add_loop_test(jaws, a_grasped_body_is_lifted_and_dropped, 0, 8);
    tcase_add_loop_test(jaws, shut_jaws_take_nothing_until_they_shut_further, 0, 2);
    tcase_add_loop_test(jaws, jaws_pick_up_a_fold_of_tissue, 0, 2);
    tcase_add_loop_test(jaws, jaws_that_hold_a_fin_stay_in_the_middle_when_pulled_aside, 0, 2);
    tcase_add_loop_test(jaws, jaws_do_not_take_another_tool, 0, 2);
}
