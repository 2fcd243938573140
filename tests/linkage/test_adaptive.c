/* Divide and conquer and adaptive dynamics, against the articulated-body algorithm of
 * palpa/robot_dynamics.h, with which they share nothing but the spatial algebra. */
#include "articulation/linkage_state.h"
#include "linkage/linkages.h"

enum {
    LINKS = 40,
    SPEEDS = 3 * LINKS + 3
};

typedef struct trial {
    uint64_t seed;
    palpa_link_def links[LINKS];
    rig r;
    bool is_active[LINKS];
    palpa_link_load load;
    double efforts[SPEEDS];
    palpa_linkage_input input;
} trial;

static void begin(trial *t, int number, const palpa_linkage_def *def)
{
    t->seed = 100 + (uint64_t)number;
    grow_random_tree(&t->seed, t->links, LINKS, number % 2);
    t->r = rig_of_links(t->links, LINKS, def);
    shake(&t->r, &t->seed, 2);
    t->load =
        (palpa_link_load){random_bits(&t->seed) % LINKS, {0.1, 0.2, 0.3}, {5, -4, 3}, {1, 0, 2}};
    for (int i = 0; i < SPEEDS; i++)
        t->efforts[i] = random_between(&t->seed, -1, 1);
    t->input = (palpa_linkage_input){
        .loads = &t->load, .load_count = 1, .efforts = number % 4 < 2 ? t->efforts : NULL};
}

static void freeze_most(trial *t)
{
    for (int i = 0; i < LINKS; i++)
        t->is_active[i] = random_bits(&t->seed) % 6 == 0;
    SUCCEEDS(palpa_set_active_joints(t->r.linkage, t->is_active, &error));
    palpa_read_active_joints(t->r.linkage, t->is_active);
    palpa_read_linkage_state(t->r.linkage, t->r.q, t->r.v);
}

static void find_expected(const rig *r, const palpa_linkage_input *input, double *qdd)
{
    palpa_robot_solver *solver;
    SUCCEEDS(palpa_create_robot_solver(r->robot, &solver, &error));
    palpa_robot_forces forces = palpa_default_robot_forces();
    forces.has_springs = true;
    forces.loads = input->loads;
    forces.load_count = input->load_count;
    SUCCEEDS(palpa_find_accelerations(solver, r->q, r->v, input->efforts, &forces, qdd, &error));
    palpa_destroy_robot_solver(solver);
}

static void check_accelerations(const rig *r, const palpa_linkage_input *input,
                                palpa_linkage_joints joints, const double *expected,
                                double tolerance)
{
    const size_t count = r->info->speed_count;
    double *qdd = malloc(count * sizeof *qdd), largest = 1, worst = 0;
    SUCCEEDS(palpa_find_linkage_accelerations(r->linkage, input, joints, qdd, &error));
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, fabs(expected[i]));
        worst = isfinite(qdd[i]) ? fmax(worst, fabs(qdd[i] - expected[i])) : INFINITY;
    }
    ck_assert_double_le(worst, tolerance * largest);
    free(qdd);
}

static uint32_t speeds_of(const palpa_link_def *link)
{
    const palpa_joint_type type = link->joint.type;
    return type == PALPA_FLOATING_JOINT ? 6
           : type == PALPA_BALL_JOINT   ? 3
                                        : type != PALPA_FIXED_JOINT;
}

START_TEST(with_every_joint_active_it_is_exact)
{
    trial t;
    double expected[SPEEDS];
    begin(&t, _i, NULL);
    find_expected(&t.r, &t.input, expected);
    check_accelerations(&t.r, &t.input, PALPA_ACTIVE_JOINTS, expected, 1e-10);
    check_accelerations(&t.r, &t.input, PALPA_ALL_JOINTS, expected, 1e-10);
    free_rig(&t.r);
}
END_TEST

START_TEST(generated_robots_are_exact_too)
{
    palpa_robot_shape_def shape = palpa_default_robot_shape_def((palpa_robot_shape)_i);
    shape.count = _i == PALPA_CHAIN ? 300 : 20;
    rig r = rig_of_shape(&shape, NULL);
    uint64_t seed = 3;
    shake(&r, &seed, 1);
    double expected[300];
    find_expected(&r, &(palpa_linkage_input){0}, expected);
    check_accelerations(&r, NULL, PALPA_ACTIVE_JOINTS, expected, 1e-8);
    check_accelerations(&r, NULL, PALPA_ALL_JOINTS, expected, 1e-8);
    free_rig(&r);
}
END_TEST

START_TEST(with_fewer_it_is_the_welded_model)
{
    trial t;
    begin(&t, _i, NULL);
    freeze_most(&t);
    run(&t.r, 1e-3, 3, NULL);
    freeze_most(&t);

    palpa_link_def links[LINKS];
    for (uint32_t l = 0; l < LINKS; l++) {
        links[l] = t.links[l];
        if (t.is_active[l])
            continue;
        const palpa_pose own = motion_of(&t.r, l).pose;
        links[l].joint = palpa_default_link_def().joint;
        links[l].joint.type = PALPA_FIXED_JOINT;
        links[l].joint.origin =
            l ? pal_compose_poses(pal_invert_pose(motion_of(&t.r, links[l].parent).pose), own)
              : own;
    }
    rig welded = rig_of_links(links, LINKS, NULL);
    double efforts[SPEEDS] = {0}, found[SPEEDS], expected[SPEEDS] = {0};
    const palpa_robot_info *from = t.r.info, *to = welded.info;
    for (uint32_t l = 0; l < LINKS; l++) {
        const size_t count = speeds_of(&links[l]), size = sizeof(double);
        if (!count)
            continue;
        memcpy(welded.q + to->first_coordinates[l], t.r.q + from->first_coordinates[l],
               (count + (count > 1)) * size);
        memcpy(welded.v + to->first_speeds[l], t.r.v + from->first_speeds[l], count * size);
        if (t.input.efforts)
            memcpy(efforts + to->first_speeds[l], t.efforts + from->first_speeds[l], count * size);
    }
    find_expected(&welded,
                  &(palpa_linkage_input){.loads = &t.load, .load_count = 1, .efforts = efforts},
                  found);
    for (uint32_t l = 0; l < LINKS; l++)
        for (uint32_t k = 0; k < speeds_of(&links[l]); k++)
            expected[from->first_speeds[l] + k] = found[to->first_speeds[l] + k];
    check_accelerations(&t.r, &t.input, PALPA_ACTIVE_JOINTS, expected, 1e-10);
    free_rig(&welded);
    free_rig(&t.r);
}
END_TEST

/* Several times over, so that what is kept of frozen parts has had to follow them. */
START_TEST(metrics_are_the_direct_sums)
{
    trial t;
    begin(&t, _i, NULL);
    for (int round = 0; round < 4; round++) {
        freeze_most(&t);
        run(&t.r, 1e-3, 5, NULL);
        double exact[SPEEDS];
        find_expected(&t.r, &t.input, exact);
        palpa_linkage_metrics found, sums = {0};
        SUCCEEDS(palpa_measure_linkage(t.r.linkage, &t.input, &found, &error));
        for (uint32_t l = 0; l < LINKS; l++)
            for (uint32_t k = 0; k < speeds_of(&t.links[l]) % 6; k++) {
                const uint32_t i = t.r.info->first_speeds[l] + k;
                sums.velocity += t.r.v[i] * t.r.v[i];
                sums.acceleration += exact[i] * exact[i];
                sums.active_acceleration += t.is_active[l] ? exact[i] * exact[i] : 0;
            }
        ck_assert_double_eq_tol(found.velocity, sums.velocity, 1e-9);
        ck_assert_double_eq_tol(found.acceleration, sums.acceleration, 1e-9 * sums.acceleration);
        ck_assert_double_eq_tol(found.active_acceleration, sums.active_acceleration,
                                1e-9 * sums.acceleration);
        check_accelerations(&t.r, &t.input, PALPA_ALL_JOINTS, exact, 1e-10);
    }
    free_rig(&t.r);
}
END_TEST

START_TEST(switching_joints_keeps_momentum_and_adds_no_energy)
{
    trial t;
    palpa_linkage_def def = palpa_default_linkage_def();
    def.active = 7;
    begin(&t, 2 * _i + 1, &def);
    for (int round = 0; round < 6; round++) {
        const totals before = totals_of(&t.r);
        if (round % 2) {
            freeze_most(&t);
        } else {
            SUCCEEDS(palpa_set_active_joints(t.r.linkage, NULL, &error));
            SUCCEEDS(palpa_choose_active_joints(t.r.linkage, 0.01, &t.input, &error));
            ck_assert_uint_eq(palpa_read_active_joints(t.r.linkage, NULL), 7);
        }
        const totals after = totals_of(&t.r);
        ck_assert_double_le(after.kinetic, before.kinetic + 1e-9);
        ck_assert_double_eq_tol(after.potential, before.potential, 1e-9);
        ck_assert_double_le(dvec_length(dvec_sub(after.linear, before.linear)), 1e-9);
        ck_assert_double_le(dvec_length(dvec_sub(after.angular, before.angular)), 1e-9);
        run(&t.r, 1e-3, 4, &t.input);
    }
    free_rig(&t.r);
}
END_TEST

static palpa_linkage_def leaning(size_t active)
{
    palpa_linkage_def def = palpa_default_linkage_def();
    def.pose = dquat_pose(dquat_unit((dquat){1, {0.4, 0.15, 0}}), (dvec){0, 0, 0});
    def.active = active;
    return def;
}

START_TEST(tolerance_bounds_what_is_left_out)
{
    const palpa_robot_shape_def shape = chain_of(300, PALPA_ALTERNATING_HINGES);
    size_t fewer = 0;
    for (int digits = 1; digits < 8; digits += 2) {
        palpa_linkage_def def = leaning(0);
        def.tolerance = pow(10, -digits);
        rig r = rig_of_shape(&shape, &def);
        SUCCEEDS(palpa_choose_active_joints(r.linkage, 1e-3, NULL, &error));
        palpa_linkage_metrics m;
        SUCCEEDS(palpa_measure_linkage(r.linkage, NULL, &m, &error));
        ck_assert_double_ge(m.active_acceleration, (1 - def.tolerance) * m.acceleration);
        const size_t count = palpa_read_active_joints(r.linkage, NULL);
        ck_assert(count > fewer && count < 100);
        fewer = count;
        free_rig(&r);
    }
}
END_TEST

START_TEST(more_joints_come_nearer_to_the_exact_swing)
{
    const palpa_robot_shape_def shape = chain_of(300, PALPA_ALTERNATING_HINGES);
    const size_t counts[4] = {0, 4, 30, 150};
    dvec tips[4];
    for (int i = 0; i < 4; i++) {
        const palpa_linkage_def def = leaning(counts[i]);
        rig r = rig_of_shape(&shape, &def);
        run(&r, 2e-3, 1000, NULL);
        tips[i] =
            dvec_sub(dvec_at(motion_of(&r, 300).pose.position, 0), i ? tips[0] : (dvec){0, 0, 0});
        free_rig(&r);
    }
    ck_assert_double_lt(dvec_length(tips[2]), dvec_length(tips[1]));
    ck_assert_double_lt(dvec_length(tips[3]), dvec_length(tips[2]));
    ck_assert_double_lt(dvec_length(tips[2]), 0.05 * 30);
}
END_TEST

START_TEST(chain_of_ten_thousand_runs)
{
    enum {
        COUNT = 10000
    };
    const palpa_robot_shape_def shape = chain_of(COUNT, PALPA_ALTERNATING_HINGES);
    palpa_linkage_def def = palpa_default_linkage_def();
    def.active = _i ? 100 : 0;
    rig r = rig_of_shape(&shape, &def);
    for (int i = 0; i < COUNT; i++)
        r.q[i] = i < 2 ? 0.5 : 0.002 * sin(i);
    put_state(&r);
    double *expected = malloc(COUNT * sizeof *expected);
    find_expected(&r, &(palpa_linkage_input){0}, expected);
    check_accelerations(&r, NULL, PALPA_ALL_JOINTS, expected, 1e-5);
    const totals before = totals_of(&r);
    run(&r, 1e-3, 30, NULL);
    const totals after = totals_of(&r);
    ck_assert_double_gt(after.kinetic, 100);
    ck_assert_double_le(after.kinetic, 1.1 * (before.potential - after.potential));
    free(expected);
    free_rig(&r);
}
END_TEST

/* By a load, or by a tie that moves. The links beyond are only carried along. */
START_TEST(quasi_static_pull_brings_a_link_to_its_goal)
{
    const palpa_robot_shape_def shape = chain_of(200, PALPA_BALL_JOINTS);
    palpa_linkage_def def = palpa_default_linkage_def();
    def.gravity[2] = 0;
    def.is_quasi_static = true;
    def.active = 20;
    rig r = rig_of_shape(&shape, &def);
    dvec way;
    for (int i = 0; i < 600; i++) {
        const dvec at = dvec_at(motion_of(&r, 120).pose.position, 0);
        way = dvec_sub((dvec){3, 2, -10}, at);
        palpa_link_load load = {.link = 120, .point = {at.x, at.y, at.z}};
        palpa_link_contact tie = {.links = {120, PALPA_NO_LINK},
                                  .point = {at.x, at.y, at.z},
                                  .normal = {1},
                                  .is_tie = true,
                                  .compliance = 1e-7};
        dvec_put(load.force, 0, dvec_scale(way, 5e3));
        dvec_put(tie.velocity, 0, dvec_scale(way, 5));
        run(&r, 0.01, 1, &(palpa_linkage_input){&load, !_i, &tie, _i, NULL});
    }
    ck_assert_double_lt(dvec_length(way), 0.05);
    run(&r, 0.01, 1, NULL);
    ck_assert_double_lt(totals_of(&r).kinetic, 1e-20);
    free_rig(&r);
}
END_TEST

START_TEST(motor_wakes_its_joint)
{
    palpa_robot_shape_def shape = chain_of(100, PALPA_PARALLEL_HINGES);
    shape.stiffness = 1e4;
    palpa_linkage_def def = palpa_default_linkage_def();
    def.active = 12;
    rig r = rig_of_shape(&shape, &def);
    run(&r, 0.01, 15, NULL);
    SUCCEEDS(palpa_set_motor(r.linkage, 93,
                             &(palpa_motor){.mode = PALPA_MOTOR_TORQUE, .target = {5}}, &error));
    run(&r, 0.01, 100, NULL);
    /* Gravity adds about 0.3% to the spring. */
    ck_assert_double_eq_tol(r.q[92], 5 / 1e4, 1e-5);
    free_rig(&r);
}
END_TEST

/* In the very step, and between two regular choices. */
START_TEST(new_motor_or_load_wakes_a_frozen_joint)
{
    const palpa_robot_shape_def shape = chain_of(100, PALPA_PARALLEL_HINGES);
    palpa_linkage_def def = palpa_default_linkage_def();
    def.active = 12;
    rig r = rig_of_shape(&shape, &def);
    run(&r, 0.01, 13, NULL);
    bool is_active[101];
    palpa_read_active_joints(r.linkage, is_active);
    ck_assert(!is_active[100]);
    const palpa_link_load twist = {.link = 100, .torque = {0.1, 0.1}};
    const palpa_motor motor = {.mode = PALPA_MOTOR_POSITION, .target = {0.01}};
    if (_i)
        SUCCEEDS(palpa_set_motor(r.linkage, 100, &motor, &error));
    run(&r, 0.01, 1, &(palpa_linkage_input){.loads = &twist, .load_count = !_i});
    ck_assert_double_gt(fabs(r.q[99]), 1e-3);
    if (_i) {
        run(&r, 0.01, 50, NULL);
        ck_assert_double_eq_tol(r.q[99], 0.01, 1e-6);
    }
    free_rig(&r);
}
END_TEST

/* Universal joints, as files make them: two hinges with a link of no mass, or a token one, between.
 */
START_TEST(metric_holds_with_massless_links)
{
    enum {
        COUNT = 12
    };
    palpa_link_def links[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        links[i] = lone_link(PALPA_CONTINUOUS_JOINT, 0.2);
        links[i].parent = i ? i - 1 : PALPA_NO_LINK;
        if (i % 2)
            continue;
        links[i].joint.origin.position[0] = 0.4;
        dvec_put(links[i].joint.axis, 0, (dvec){0, 0, 1});
        links[i].mass = _i ? 1e-6 : 0;
        links[i].center[0] = 0;
        links[i].inertia[0] = links[i].inertia[1] = links[i].inertia[2] = _i ? 1e-12 : 0;
    }
    rig r = rig_of_links(links, COUNT, NULL);
    ck_assert_ptr_nonnull(palpa_linkage_note(r.linkage));
    uint64_t seed = 1;
    for (int round = 0; round < 20; round++) {
        shake(&r, &seed, 1);
        double expected[COUNT], sum = 0;
        find_expected(&r, &(palpa_linkage_input){0}, expected);
        check_accelerations(&r, NULL, PALPA_ALL_JOINTS, expected, 1e-5);
        for (int k = 0; k < COUNT; k++)
            sum += expected[k] * expected[k];
        palpa_linkage_metrics metrics;
        SUCCEEDS(palpa_measure_linkage(r.linkage, NULL, &metrics, &error));
        ck_assert_double_eq_tol(metrics.acceleration, sum, 0.03 * sum);
    }
    free_rig(&r);
}
END_TEST

START_TEST(saved_state_goes_on_to_the_bit)
{
    trial t, other;
    palpa_linkage_def def = palpa_default_linkage_def();
    def.active = _i % 2 ? 9 : 0;
    begin(&t, _i, &def);
    begin(&other, _i, &def);
    run(&t.r, 2e-3, 33, &t.input);
    run(&other.r, 2e-3, 17, NULL);
    const size_t count = pal_linkage_state_count(t.r.robot), size = count * sizeof(double);
    double *first = malloc(size), *second = malloc(size);

    /* Neither a failed step nor a question changes anything. */
    pal_save_linkage(t.r.linkage, first);
    const palpa_link_load blow = {.link = LINKS - 1, .force = {1e29, 1e29, 0}};
    ck_assert_int_eq(palpa_step_linkage(t.r.linkage, 2e-3,
                                        &(palpa_linkage_input){.loads = &blow, .load_count = 1},
                                        NULL),
                     PALPA_STEP_FAILED);
    SUCCEEDS(
        palpa_find_linkage_accelerations(t.r.linkage, &t.input, PALPA_ALL_JOINTS, second, &error));
    SUCCEEDS(pal_restore_linkage(other.r.linkage, first, &error));

    run(&t.r, 2e-3, 25, &t.input);
    run(&other.r, 2e-3, 25, &t.input);
    pal_save_linkage(t.r.linkage, first);
    pal_save_linkage(other.r.linkage, second);
    ck_assert(!memcmp(first, second, size));
    first[count - 1] = NAN;
    ck_assert(pal_restore_linkage(other.r.linkage, first, NULL));
    free(first);
    free(second);
    free_rig(&t.r);
    free_rig(&other.r);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "adaptive");
    tcase_add_loop_test(group, with_every_joint_active_it_is_exact, 0, 12);
    tcase_add_loop_test(group, generated_robots_are_exact_too, 0, 4);
    tcase_add_loop_test(group, with_fewer_it_is_the_welded_model, 0, 12);
    tcase_add_loop_test(group, metrics_are_the_direct_sums, 0, 12);
    tcase_add_loop_test(group, switching_joints_keeps_momentum_and_adds_no_energy, 0, 4);
    tcase_add_test(group, tolerance_bounds_what_is_left_out);
    tcase_add_test(group, more_joints_come_nearer_to_the_exact_swing);
    tcase_add_loop_test(group, chain_of_ten_thousand_runs, 0, 2);
    tcase_add_loop_test(group, quasi_static_pull_brings_a_link_to_its_goal, 0, 2);
    tcase_add_loop_test(group, metric_holds_with_massless_links, 0, 2);
    tcase_add_test(group, motor_wakes_its_joint);
    tcase_add_loop_test(group, new_motor_or_load_wakes_a_frozen_joint, 0, 2);
    tcase_add_loop_test(group, saved_state_goes_on_to_the_bit, 0, 4);
}
