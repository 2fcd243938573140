/* Contacts and ties on linkages, against closed forms. */
#include "linkage/linkages.h"

static palpa_link_contact touching(const rig *r, uint32_t link, dvec normal, double friction)
{
    palpa_link_contact contact = {.links = {link, PALPA_NO_LINK}, .friction = friction};
    memcpy(contact.point, motion_of(r, link).pose.position, sizeof contact.point);
    dvec_put(contact.normal, 0, normal);
    return contact;
}

static void run_with(rig *r, double dt, palpa_link_contact *contacts, size_t count)
{
    run(r, dt, 1, &(palpa_linkage_input){.contacts = contacts, .contact_count = count});
}

/* Gravity leans by 0.5 across the floor, in no special direction. */
START_TEST(block_on_a_slope_obeys_coulomb)
{
    const double friction = _i ? 0.3 : 0.51;
    const palpa_link_def link = lone_link(PALPA_FLOATING_JOINT, 0);
    palpa_linkage_def def = palpa_default_linkage_def();
    dvec_put(def.gravity, 0, (dvec){3, 4, -10});
    rig r = rig_of_links(&link, 1, &def);
    palpa_link_contact feet[4] = {0};
    for (int step = 0; step < 100; step++) {
        for (int i = 0; i < 4; i++) {
            feet[i] = (palpa_link_contact){
                .links = {0, PALPA_NO_LINK},
                .point = {r.q[0] + (i % 2 ? 0.1 : -0.1), r.q[1] + (i / 2 ? 0.1 : -0.1), -0.05},
                .normal = {0, 0, 1},
                .gap = r.q[2],
                .friction = friction,
                .force = {feet[i].force[0], feet[i].force[1], feet[i].force[2]}};
        }
        run_with(&r, 0.01, feet, 4);
    }
    const double speed = _i ? 5 - friction * 10 : 0;
    ck_assert_double_eq_tol(motion_of(&r, 0).velocity[0], 0.6 * speed, 1e-3);
    ck_assert_double_eq_tol(motion_of(&r, 0).velocity[1], 0.8 * speed, 1e-3);
    ck_assert_double_eq_tol(r.q[2], 0, 1e-6);
    ck_assert_double_eq_tol(
        feet[0].force[2] + feet[1].force[2] + feet[2].force[2] + feet[3].force[2], 20, 0.01);
    free_rig(&r);
}
END_TEST

START_TEST(compliant_contact_shares_the_blow)
{
    const palpa_link_def link = lone_link(PALPA_PRISMATIC_JOINT, 0);
    rig r = rig_of_links(&link, 1, NULL);
    palpa_link_contact contact = touching(&r, 0, (dvec){0, 1, 0}, 0);
    contact.velocity[1] = 1;
    contact.compliance = 0.01 * 0.01 / 6; /* that of a free 6 kg */
    run_with(&r, 0.01, &contact, 1);
    ck_assert_double_eq_tol(r.v[0], 6.0 / (6 + 2), 1e-5);
    ck_assert_double_eq_tol(contact.force[1], 2 * r.v[0] / 0.01, 1e-2);
    contact.velocity[1] = 0;
    run_with(&r, 0.01, &contact, 1);
    ck_assert_double_eq(contact.force[1], 0);
    free_rig(&r);
}
END_TEST

START_TEST(tie_carries_a_floating_chain)
{
    palpa_robot_shape_def shape = chain_of(40, PALPA_BALL_JOINTS);
    shape.floats = true;
    rig r = rig_of_shape(&shape, NULL);
    palpa_link_contact tie = touching(&r, 0, (dvec){1, 0, 0}, 0);
    tie.is_tie = true;
    tie.velocity[2] = 0.25;
    for (int i = 0; i < 5; i++)
        run_with(&r, 0.01, &tie, 1);
    ck_assert_double_eq_tol(tie.force[2], 40 * GRAVITY, 0.01);
    ck_assert_double_eq_tol(motion_of(&r, 39).velocity[2], 0.25, 1e-5);
    free_rig(&r);
}
END_TEST

/* One motor closes two fingers, so each presses with half of its effort. */
START_TEST(fingers_press_on_each_other_with_the_motors_effort)
{
    const palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_ARM);
    rig r = rig_of_shape(&shape, NULL);
    const uint32_t left = palpa_find_link(r.robot, "left_finger");
    const uint32_t right = palpa_find_link(r.robot, "right_finger");
    const uint32_t opening = r.info->first_coordinates[left];
    r.q[opening] = 0.03;
    put_state(&r);
    for (uint32_t l = 0; l < r.info->def.link_count; l++)
        if (r.info->first_speeds[l] != PALPA_NO_LINK && l != right)
            SUCCEEDS(palpa_set_motor(r.linkage, l, &(palpa_motor){.mode = PALPA_MOTOR_POSITION},
                                     &error));
    const dvec apart = dvec_sub(dvec_at(motion_of(&r, left).pose.position, 0),
                                dvec_at(motion_of(&r, right).pose.position, 0));
    palpa_link_contact contact = touching(&r, left, apart, 0.5);
    contact.links[1] = right;
    for (int i = 0; i < 200; i++) {
        contact.gap = 2 * (r.q[opening] - 0.02);
        run_with(&r, 0.005, &contact, 1);
    }
    ck_assert_double_eq_tol(r.q[opening], 0.02, 1e-6);
    ck_assert_double_eq_tol(dvec_dot(dvec_at(contact.force, 0), apart) / dvec_length(apart),
                            r.info->def.links[left].joint.max_effort / 2, 1e-2);
    free_rig(&r);
}
END_TEST

/* Dragged along the floor by one end, it takes friction times its weight. */
START_TEST(dragged_chain_feels_every_contact)
{
    enum {
        COUNT = 200
    };
    palpa_robot_shape_def shape = chain_of(COUNT, PALPA_BALL_JOINTS);
    shape.floats = true;
    shape.stiffness = 10;
    palpa_linkage_def def = palpa_default_linkage_def();
    dvec_put(def.gravity, 0, (dvec){-GRAVITY, 0, 0});
    rig r = rig_of_shape(&shape, &def);
    palpa_link_contact contacts[COUNT + 1] = {0};
    for (int step = 0; step < 60; step++) {
        for (uint32_t i = 0; i <= COUNT; i++) {
            const dvec force = dvec_at(contacts[i].force, 0);
            contacts[i] = touching(&r, i % COUNT, (dvec){1, 0, 0}, 0.4);
            const dvec arm = {0, 0, i < COUNT ? -0.05 : 0};
            dvec_put(contacts[i].point, 0,
                     dvec_add(dvec_at(contacts[i].point, 0),
                              dquat_apply(dquat_of(motion_of(&r, i % COUNT).pose), arm)));
            contacts[i].gap = contacts[i].point[0];
            dvec_put(contacts[i].force, 0, force);
        }
        contacts[COUNT].is_tie = true;
        contacts[COUNT].velocity[2] = 0.1;
        run_with(&r, 0.005, contacts, COUNT + 1);
    }
    const double carried = COUNT * GRAVITY - contacts[COUNT].force[0];
    ck_assert_double_eq_tol(contacts[COUNT].force[2] / carried, 0.4, 1e-3);
    ck_assert_double_eq_tol(motion_of(&r, COUNT - 1).velocity[2], 0.1, 1e-4);
    free_rig(&r);
}
END_TEST

/* A catheter of 1 m, in a winding vessel that leaves it 1 mm to either side. The second has too few
 * active joints to follow it, and must take more. */
START_TEST(catheter_is_pushed_through_a_vessel)
{
    enum {
        COUNT = 1000,
        RINGS = 100,
        WALLS = 2 * RINGS
    };
    palpa_robot_shape_def shape = chain_of(COUNT, PALPA_BALL_JOINTS);
    shape.floats = true;
    shape.length = 1.0 / COUNT;
    shape.radius = 0.4 * shape.length;
    shape.mass = 1.5e-3 / COUNT;
    shape.stiffness = 1.6e-4 / shape.length;
    shape.damping = 1e-3 * shape.stiffness;
    palpa_linkage_def def = palpa_default_linkage_def();
    def.gravity[2] = 0;
    def.active = _i ? 12 : 0;
    rig r = rig_of_shape(&shape, &def);
    palpa_link_contact contacts[WALLS + 1] = {0};
    for (int step = 0; step < 50; step++) {
        const double height = 0.004 * fmin(step / 20.0, 1);
        for (uint32_t i = 0; i <= WALLS; i++) {
            palpa_link_contact *c = &contacts[i];
            const dvec force = dvec_at(c->force, 0);
            *c = touching(&r, i < WALLS ? 10 * (i / 2) + 9 : 0, (dvec){1, 0, 0}, 0.2);
            const double side = i % 2 ? 1 : -1, slope = 20 * height * sin(20 * c->point[2]);
            dvec_put(c->force, 0, force);
            dvec_put(c->normal, 0, (dvec){side, 0, -side * slope});
            c->gap = side * (c->point[0] - height * (1 - cos(20 * c->point[2]))) + 0.001;
            ck_assert(step < 25 || c->gap > (_i ? -2e-5 : -1e-6));
        }
        contacts[WALLS].gap = 0;
        contacts[WALLS].is_tie = true;
        contacts[WALLS].velocity[2] = -0.02;
        run_with(&r, 0.005, contacts, WALLS + 1);
        const palpa_linkage_report report = palpa_report_linkage_step(r.linkage);
        ck_assert(report.converged && report.residual < 1e-4 && report.unmet < 1e-6);
        ck_assert(!_i || palpa_read_active_joints(r.linkage, NULL) < COUNT / 10);
    }
    for (int i = 0; i < WALLS; i++) {
        const dvec normal = dvec_at(contacts[i].normal, 0), force = dvec_at(contacts[i].force, 0);
        /* Every wall that it touches, it slides on. */
        ck_assert_double_eq_tol(dvec_length(dvec_cross(normal, force)),
                                0.2 * dvec_dot(normal, force), 1e-5);
    }
    ck_assert_double_lt(contacts[WALLS].force[2], -1e-3);
    ck_assert_double_eq_tol(motion_of(&r, COUNT - 1).velocity[2], -0.02, 2e-3);
    free_rig(&r);
}
END_TEST

/* Two walls each want it 1 mm their way, so no number of joints will do. */
START_TEST(contacts_that_cannot_be_met_are_reported)
{
    const palpa_robot_shape_def shape = chain_of(20, PALPA_BALL_JOINTS);
    palpa_linkage_def def = palpa_default_linkage_def();
    def.active = 2;
    rig r = rig_of_shape(&shape, &def);
    ck_assert(palpa_report_linkage_step(r.linkage).converged);
    palpa_link_contact walls[2] = {touching(&r, 15, (dvec){1, 0, 0}, 0),
                                   touching(&r, 15, (dvec){-1, 0, 0}, 0)};
    walls[0].gap = walls[1].gap = -0.001;
    run_with(&r, 0.01, walls, 2);
    ck_assert_double_eq_tol(palpa_report_linkage_step(r.linkage).unmet, 0.001, 1e-6);
    run(&r, 0.01, 10, NULL);
    ck_assert_double_eq(palpa_report_linkage_step(r.linkage).unmet, 0);
    ck_assert_uint_eq(palpa_read_active_joints(r.linkage, NULL), 2);
    free_rig(&r);
}
END_TEST

/* Rough walls that cut into a chain from all sides wedge it. */
START_TEST(solver_that_gives_up_says_so)
{
    enum {
        WALLS = 60
    };
    const palpa_robot_shape_def shape = chain_of(20, PALPA_BALL_JOINTS);
    uint64_t seed = 1;
    int given_up = 0;
    for (int trial = 0; trial < 20; trial++) {
        rig r = rig_of_shape(&shape, NULL);
        palpa_link_contact walls[WALLS];
        for (uint32_t i = 0; i < WALLS; i++) {
            const double x = random_between(&seed, -1, 1), y = random_between(&seed, -1, 1);
            walls[i] = touching(&r, 1 + i / 3, (dvec){x, y, 0.3}, 2);
            walls[i].gap = random_between(&seed, -1e-4, 1e-4);
        }
        run_with(&r, 0.01, walls, WALLS);
        const palpa_linkage_report report = palpa_report_linkage_step(r.linkage);
        given_up += !report.converged;
        ck_assert(report.converged || (report.iterations == 60 && report.residual > 0));
        free_rig(&r);
    }
    ck_assert_int_gt(given_up, 0);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "contacts");
    tcase_add_loop_test(group, block_on_a_slope_obeys_coulomb, 0, 2);
    tcase_add_test(group, compliant_contact_shares_the_blow);
    tcase_add_test(group, tie_carries_a_floating_chain);
    tcase_add_loop_test(group, catheter_is_pushed_through_a_vessel, 0, 2);
    tcase_add_test(group, contacts_that_cannot_be_met_are_reported);
    tcase_add_test(group, solver_that_gives_up_says_so);
    tcase_add_test(group, fingers_press_on_each_other_with_the_motors_effort);
    tcase_add_test(group, dragged_chain_feels_every_contact);
}
