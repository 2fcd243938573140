/* Steps with every joint active, against closed forms. */
#include "geometry/angle.h"
#include "linkage/linkages.h"

/* Of lone_link() with a reach of 0.5, about its joint; and its weight's moment when it is level. */
#define INERTIA (0.01 + 2 * 0.25)
#define WEIGHT (2 * GRAVITY * 0.5)

static void drive(const rig *r, uint32_t link, palpa_motor motor)
{
    SUCCEEDS(palpa_set_motor(r->linkage, link, &motor, &error));
}

/* From level, a quarter of the period is K(1/2) sqrt(I / m g l). */
START_TEST(pendulum_has_the_period_of_the_elliptic_integral)
{
    const palpa_link_def link = lone_link(_i ? PALPA_BALL_JOINT : PALPA_CONTINUOUS_JOINT, 0.5);
    rig r = rig_of_links(&link, 1, NULL);
    const double period = 4 * 1.8540746773 * sqrt(INERTIA / WEIGHT);
    run(&r, period / 4000, 1000, NULL);
    ck_assert_double_eq_tol(totals_of(&r).potential, -WEIGHT, 1e-4);
    ck_assert_double_eq_tol(r.v[_i], sqrt(2 * WEIGHT / INERTIA), 1e-3);
    run(&r, period / 4000, 3000, NULL);
    ck_assert_double_eq_tol(totals_of(&r).potential, 0, 1e-2);
    ck_assert_double_eq_tol(r.v[_i], 0, 0.01);
    free_rig(&r);
}
END_TEST

START_TEST(tumbling_tree_keeps_its_energy_and_momentum)
{
    uint64_t seed = 5 + _i;
    palpa_link_def links[12];
    grow_random_tree(&seed, links, 12, true);
    for (int i = 0; i < 12; i++)
        links[i].joint.stiffness = links[i].joint.damping = 0;
    palpa_linkage_def def = palpa_default_linkage_def();
    def.gravity[2] = 0;
    rig r = rig_of_links(links, 12, &def);
    shake(&r, &seed, 1);
    const totals before = totals_of(&r);
    run(&r, 1e-4, 5000, NULL);
    const totals after = totals_of(&r);
    /* The integrator is of the first order. */
    ck_assert_double_eq_tol(after.kinetic / before.kinetic, 1, 2e-3);
    ck_assert_double_le(dvec_length(dvec_sub(after.linear, before.linear)),
                        2e-3 * dvec_length(before.linear));
    ck_assert_double_le(dvec_length(dvec_sub(after.angular, before.angular)),
                        2e-3 * dvec_length(before.angular));
    free_rig(&r);
}
END_TEST

START_TEST(whipping_chain_gains_no_energy)
{
    const palpa_robot_shape_def shape = chain_of(300, (palpa_chain_joints)(_i % 3));
    palpa_linkage_def def = palpa_default_linkage_def();
    def.pose = dquat_pose(dquat_unit((dquat){1, {0.9, 0.3, 0}}), (dvec){0, 0, 0});
    rig r = rig_of_shape(&shape, &def);
    const double start = totals_of(&r).potential, drop = 300 * GRAVITY * 15;
    const double dt = _i < 3 ? 0.01 : 0.004;
    double fastest = 0;
    for (int i = 0; i < 60; i++) {
        run(&r, dt, (int)(0.1 / dt), NULL);
        const totals now = totals_of(&r);
        ck_assert_double_le(now.kinetic + now.potential, start + 0.02 * drop);
        fastest = fmax(fastest, now.kinetic);
    }
    ck_assert_double_ge(fastest, 0.7 * drop);
    free_rig(&r);
}
END_TEST

/* A catheter of 1 m by 1.35 mm, whose tip a load P moves by P L^3 / 3 E I. */
START_TEST(catheter_bends_as_a_cantilever)
{
    const double rigidity = 1e9 * PAL_PI * pow(1.35e-3, 4) / 64, force = 5e-6;
    palpa_robot_shape_def shape = chain_of(2500, PALPA_BALL_JOINTS);
    shape.length = 1.0 / 2500;
    shape.radius = 0.4 * shape.length;
    shape.mass = 1.5e-3 / 2500;
    shape.stiffness = rigidity / shape.length;
    shape.damping = 1.7 * shape.stiffness; /* critical, for the first mode */
    palpa_linkage_def def = palpa_default_linkage_def();
    def.gravity[2] = 0;
    rig r = rig_of_shape(&shape, &def);
    const palpa_link_load load = {2500, {0, 0, -1}, {force, 0, 0}, {0}};
    run(&r, 0.1, 100, &(palpa_linkage_input){.loads = &load, .load_count = 1});
    ck_assert_double_eq_tol(motion_of(&r, 2500).pose.position[0] / (force / (3 * rigidity)), 1,
                            0.005);
    free_rig(&r);
}
END_TEST

START_TEST(joint_stops_at_its_limit)
{
    palpa_link_def link = lone_link(_i ? PALPA_BALL_JOINT : PALPA_REVOLUTE_JOINT, 0.5);
    link.joint.upper = 0.7;
    rig r = rig_of_links(&link, 1, NULL);
    for (int i = 0; i < 100; i++) {
        run(&r, 0.01, 1, NULL);
        ck_assert_double_ge(totals_of(&r).potential, -WEIGHT * sin(0.7) - 1e-6);
    }
    ck_assert_double_eq_tol(totals_of(&r).potential, -WEIGHT * sin(0.7), 1e-6);
    ck_assert_double_eq_tol(r.v[_i], 0, 1e-6);
    free_rig(&r);
}
END_TEST

START_TEST(dry_friction_holds_or_drags)
{
    palpa_link_def link = lone_link(PALPA_PRISMATIC_JOINT, 0);
    link.joint.friction = 3;
    rig r = rig_of_links(&link, 1, NULL);
    const palpa_link_load load = {.force = {0, _i ? 5 : 2.9, 0}};
    run(&r, 0.01, 100, &(palpa_linkage_input){.loads = &load, .load_count = 1});
    ck_assert_double_eq_tol(r.v[0], _i ? (5.0 - 3) / 2 : 0, 1e-6);
    free_rig(&r);
}
END_TEST

START_TEST(motor_keeps_within_effort_and_speed)
{
    palpa_link_def link = lone_link(PALPA_PRISMATIC_JOINT, 0);
    link.joint.max_effort = 4;
    link.joint.max_speed = 1.5;
    rig r = rig_of_links(&link, 1, NULL);
    drive(&r, 0,
          (palpa_motor){.mode = (palpa_motor_mode)(PALPA_MOTOR_POSITION + _i), .target = {10}});
    run(&r, 0.01, 50, NULL);
    ck_assert_double_eq_tol(r.v[0], 4.0 / 2 * 0.5, 1e-6);
    run(&r, 0.01, 50, NULL);
    ck_assert_double_eq_tol(r.v[0], 1.5, 1e-6);
    for (int i = 0; _i == 0 && i < 900; i++) {
        run(&r, 0.01, 1, NULL);
        ck_assert_double_le(r.q[0], 10.001);
    }
    if (_i == 0)
        ck_assert_double_eq_tol(r.q[0], 10, 1e-6);
    free_rig(&r);
}
END_TEST

START_TEST(stiff_gain_sags_unless_gravity_is_compensated)
{
    const palpa_link_def link = lone_link(_i / 2 ? PALPA_BALL_JOINT : PALPA_REVOLUTE_JOINT, 0.5);
    rig r = rig_of_links(&link, 1, NULL);
    drive(&r, 0, (palpa_motor){PALPA_MOTOR_POSITION, {_i >= 2}, 1e7, 0, _i % 2});
    run(&r, 0.01, 50, NULL);
    ck_assert_double_eq_tol(totals_of(&r).potential, _i % 2 ? 0 : -WEIGHT * WEIGHT / 1e7, 1e-9);
    free_rig(&r);
}
END_TEST

/* Two masses m, of which one moves k times as far, take F / (m + k^2 m). */
START_TEST(mimic_adds_its_inertia_to_its_leader)
{
    palpa_link_def links[3] = {lone_link(PALPA_FIXED_JOINT, 0), lone_link(PALPA_PRISMATIC_JOINT, 0),
                               lone_link(PALPA_PRISMATIC_JOINT, 0)};
    links[1].parent = links[2].parent = 0;
    links[1].joint.mimics = 2;
    links[1].joint.multiplier = -3;
    links[1].joint.lower = -6;
    rig r = rig_of_links(links, 3, NULL);
    drive(&r, 2, (palpa_motor){.mode = PALPA_MOTOR_TORQUE, .target = {10}});
    run(&r, 0.01, 100, NULL);
    ck_assert_double_eq_tol(r.v[0], 10.0 / (2 + 9 * 2), 1e-9);
    ck_assert_double_eq_tol(motion_of(&r, 1).velocity[1], -3 * r.v[0], 1e-12);
    run(&r, 0.01, 300, NULL);
    ck_assert_double_eq_tol(r.q[0], 2, 1e-6);
    free_rig(&r);
}
END_TEST

START_TEST(point_masses_are_regularised_with_a_note)
{
    palpa_link_def link = lone_link(PALPA_BALL_JOINT, 0.5);
    rig sound = rig_of_links(&link, 1, NULL);
    ck_assert_ptr_null(palpa_linkage_note(sound.linkage));
    link.name = "bob";
    memset(link.inertia, 0, sizeof link.inertia);
    rig r = rig_of_links(&link, 1, NULL);
    ASSERT_CONTAINS(palpa_linkage_note(r.linkage), "bob");
    run(&r, 1e-3, 1, NULL);
    ck_assert_double_eq_tol(r.v[1] / 1e-3, GRAVITY / 0.5, 1e-5);
    free_rig(&r);
    free_rig(&sound);
}
END_TEST

START_TEST(bad_input_is_refused_by_name)
{
    const palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_ARM);
    rig r = rig_of_shape(&shape, NULL);
    palpa_error error;
    ck_assert(palpa_step_linkage(r.linkage, NAN, NULL, &error));
    ASSERT_CONTAINS(error.message, "dt is nan");
    palpa_link_contact contact = {.links = {1, PALPA_NO_LINK}};
    const palpa_linkage_input input = {.contacts = &contact, .contact_count = 1};
    ck_assert(palpa_step_linkage(r.linkage, 0.01, &input, &error));
    ASSERT_CONTAINS(error.message, "normal of contact 0");
    contact.links[0] = 99;
    ck_assert(palpa_step_linkage(r.linkage, 0.01, &input, &error));
    ASSERT_CONTAINS(error.message, "link 99");
    const palpa_motor motor = {.mode = PALPA_MOTOR_VELOCITY};
    ck_assert(palpa_set_motor(r.linkage, palpa_find_link(r.robot, "right_finger"), &motor, &error));
    ASSERT_CONTAINS(error.message, "mimic");
    r.v[2] = INFINITY;
    ck_assert(palpa_set_linkage_state(r.linkage, NULL, r.v, &error));
    ASSERT_CONTAINS(error.message, "speed 2");
    free_rig(&r);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "joints");
    tcase_add_loop_test(group, pendulum_has_the_period_of_the_elliptic_integral, 0, 2);
    tcase_add_loop_test(group, tumbling_tree_keeps_its_energy_and_momentum, 0, 4);
    tcase_add_loop_test(group, whipping_chain_gains_no_energy, 0, 6);
    tcase_add_test(group, catheter_bends_as_a_cantilever);
    tcase_add_loop_test(group, joint_stops_at_its_limit, 0, 2);
    tcase_add_loop_test(group, dry_friction_holds_or_drags, 0, 2);
    tcase_add_loop_test(group, motor_keeps_within_effort_and_speed, 0, 3);
    tcase_add_loop_test(group, stiff_gain_sags_unless_gravity_is_compensated, 0, 4);
    tcase_add_test(group, mimic_adds_its_inertia_to_its_leader);
    tcase_add_test(group, point_masses_are_regularised_with_a_note);
    tcase_add_test(group, bad_input_is_refused_by_name);
}
