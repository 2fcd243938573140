/* Exact dynamics on the host, against closed forms and against sums over the links' Jacobians. */
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/quaternion.h"
#include "thickets.h"

#define STEP 1e-5 /* s, of central differences, which are then good to about 1e-9 */

/* A link's velocity at its centre, and its spin; or a force there, and a torque. */
typedef struct pair {
    dvec linear, angular;
} pair;

/* Moves q along v, to the second order in the time. */
static thicket_state advance(const palpa_robot *robot, thicket_state s, const double *qdd, double t)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    for (size_t i = 0; i < THICKET_LINKS; i++) {
        if (info->first_speeds[i] == PALPA_NO_LINK)
            continue;
        const palpa_joint_type type = info->def.links[i].joint.type;
        const size_t skipped = type == PALPA_FLOATING_JOINT ? 3 : 0;
        double *q = s.q + info->first_coordinates[i], *r = q + skipped;
        const double *v = s.v + info->first_speeds[i];
        if (!skipped && type != PALPA_BALL_JOINT) {
            *q += t * *v;
            continue;
        }
        const dquat before = dquat_unit((dquat){r[0], dvec_at(r + 1, 0)});
        const dquat after =
            dquat_multiply(before, (dquat){1, dvec_scale(dvec_at(v + skipped, 0), t / 2)});
        r[0] = after.w;
        dvec_put(r + 1, 0, after.v);
        if (skipped)
            dvec_put(q, 0,
                     dvec_add(dvec_at(q, 0), dquat_apply(before, dvec_scale(dvec_at(v, 0), t))));
    }
    for (size_t k = 0; k < info->speed_count; k++)
        s.v[k] += t * qdd[k];
    return s;
}

/* What a link is doing. */
typedef struct sighting {
    double jacobian[6 * THICKET_NUMBERS];
    dvec centre;
    pair motion, momentum;
} sighting;

static sighting sight(const palpa_robot *robot, const thicket_state *s, uint32_t i)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    const palpa_link_def *link = &info->def.links[i];
    palpa_pose poses[THICKET_LINKS];
    sighting seen;
    ASSERT_SOLVED(palpa_find_link_poses, robot, s->q, poses);
    ASSERT_SOLVED(palpa_find_jacobian, robot, s->q, i, link->center, seen.jacobian);
    double motion[6] = {0}, centre[3];
    for (size_t k = 0; k < 6 * info->speed_count; k++)
        motion[k / info->speed_count] += seen.jacobian[k] * s->v[k % info->speed_count];
    palpa_place_point(poses[i], link->center, centre);
    seen.centre = dvec_at(centre, 0);
    seen.motion = (pair){dvec_at(motion, 0), dvec_at(motion, 1)};
    const dvec w = dquat_apply(dquat_invert(dquat_of(poses[i])), seen.motion.angular);
    const double *t = link->inertia;
    const dvec own = {t[0] * w.x + t[3] * w.y + t[5] * w.z, t[3] * w.x + t[1] * w.y + t[4] * w.z,
                      t[5] * w.x + t[4] * w.y + t[2] * w.z};
    seen.momentum =
        (pair){dvec_scale(seen.motion.linear, link->mass), dquat_apply(dquat_of(poses[i]), own)};
    return seen;
}

/* By d'Alembert: the rate of each link's momentum, less what acts on it, through its Jacobian. */
static void sum_efforts(const palpa_robot *robot, thicket_state s, const double *qdd,
                        const palpa_robot_forces *forces, double *tau)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    const thicket_state before = advance(robot, s, qdd, -STEP),
                        after = advance(robot, s, qdd, STEP);
    memset(tau, 0, info->speed_count * sizeof *tau);
    for (uint32_t i = 0; i < THICKET_LINKS; i++) {
        const sighting now = sight(robot, &s, i);
        const pair a = sight(robot, &before, i).momentum, b = sight(robot, &after, i).momentum;
        dvec force = dvec_sub(dvec_scale(dvec_sub(b.linear, a.linear), 0.5 / STEP),
                              dvec_scale(dvec_at(forces->gravity, 0), info->def.links[i].mass));
        dvec torque = dvec_scale(dvec_sub(b.angular, a.angular), 0.5 / STEP);
        for (size_t k = 0; k < forces->load_count; k++) {
            const palpa_link_load *load = &forces->loads[k];
            if (load->link != i)
                continue;
            const dvec lever = dvec_sub(dvec_at(load->point, 0), now.centre);
            force = dvec_sub(force, dvec_at(load->force, 0));
            torque = dvec_sub(torque, dvec_add(dvec_at(load->torque, 0),
                                               dvec_cross(lever, dvec_at(load->force, 0))));
        }
        const double six[6] = {force.x, force.y, force.z, torque.x, torque.y, torque.z};
        for (size_t k = 0; k < 6 * info->speed_count; k++)
            tau[k % info->speed_count] += now.jacobian[k] * six[k / info->speed_count];
    }
}

START_TEST(both_ways_agree_with_the_jacobians)
{
    uint64_t seed = 100 + (uint64_t)_i;
    palpa_robot *robot = make_thicket(_i, &seed);
    palpa_robot_solver *solver = solver_of(robot);
    const size_t count = palpa_describe_robot(robot)->speed_count;
    const thicket_state s = random_thicket_state(&seed);
    const palpa_link_load loads[] = {
        {random_bits(&seed) % THICKET_LINKS, {1, 0, 2}, {3, -4, 1}, {0}},
        {THICKET_LINKS - 1, {0, -1, 0}, {1, 2, 3}, {-2, 1, 0.5}},
        {0, {0, 0, 1}, {2, 0, 0}, {0, 0, 1}}};
    const palpa_robot_forces forces = {sizeof forces, {1, -2, -9}, false, loads, _i % 4};

    double qdd[THICKET_NUMBERS], summed[THICKET_NUMBERS], tau[THICKET_NUMBERS];
    ASSERT_SOLVED(palpa_find_accelerations, solver, s.q, s.v, s.tau, &forces, qdd);
    sum_efforts(robot, s, qdd, &forces, summed);
    ck_assert_double_lt(relative_gap(summed, s.tau, count), 1e-6);

    ASSERT_SOLVED(palpa_find_efforts, solver, s.q, s.v, s.tau, &forces, tau);
    sum_efforts(robot, s, s.tau, &forces, summed);
    ck_assert_double_lt(relative_gap(tau, summed, count), 1e-7);
    palpa_destroy_robot_solver(solver);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(inverse_undoes_forward_and_holds_against_gravity)
{
    uint64_t seed = 200 + (uint64_t)_i;
    palpa_robot *robot = make_thicket(_i, &seed);
    palpa_robot_solver *solver = solver_of(robot);
    const size_t count = palpa_describe_robot(robot)->speed_count;
    const thicket_state s = random_thicket_state(&seed);
    palpa_robot_forces forces = palpa_default_robot_forces();
    forces.has_springs = _i % 4;
    double qdd[THICKET_NUMBERS], tau[THICKET_NUMBERS], zeros[THICKET_NUMBERS] = {0};
    ASSERT_SOLVED(palpa_find_accelerations, solver, s.q, s.v, s.tau, &forces, qdd);
    ASSERT_SOLVED(palpa_find_efforts, solver, s.q, s.v, qdd, &forces, tau);
    ck_assert_double_lt(relative_gap(tau, s.tau, count), 1e-11);

    ASSERT_SOLVED(palpa_find_efforts, solver, s.q, NULL, NULL, &forces, tau);
    ASSERT_SOLVED(palpa_find_accelerations, solver, s.q, NULL, tau, &forces, qdd);
    ck_assert_double_lt(relative_gap(qdd, zeros, count), 1e-10);
    palpa_destroy_robot_solver(solver);
    palpa_destroy_robot(robot);
}
END_TEST

/* Kinetic, of weight and of springs. Adds the dampers' power to *lost. */
static double energy_of(const palpa_robot *robot, thicket_state s, double *lost)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    double energy = 0;
    for (uint32_t i = 0; i < THICKET_LINKS; i++) {
        const sighting seen = sight(robot, &s, i);
        energy += (dvec_dot(seen.motion.linear, seen.momentum.linear) +
                   dvec_dot(seen.motion.angular, seen.momentum.angular)) /
                      2 +
                  9.81 * info->def.links[i].mass * seen.centre.z;
        const palpa_joint_def *joint = &info->def.links[i].joint;
        if (joint->stiffness == 0)
            continue;
        const bool follows = joint->mimics != PALPA_NO_LINK;
        const uint32_t owner = follows ? joint->mimics : i;
        const double *q = s.q + info->first_coordinates[owner],
                     *v = s.v + info->first_speeds[owner];
        double bend = (follows ? joint->multiplier * *q + joint->offset : *q) - joint->rest;
        double speed = follows ? joint->multiplier * *v : *v;
        if (joint->type == PALPA_BALL_JOINT) {
            bend = 2 * atan2(dvec_length(dvec_at(q + 1, 0)), fabs(*q));
            speed = dvec_length(dvec_at(v, 0));
        }
        energy += joint->stiffness * bend * bend / 2;
        *lost += joint->damping * speed * speed;
    }
    return energy;
}

START_TEST(energy_changes_by_the_power_of_motors_and_dampers)
{
    uint64_t seed = 300 + (uint64_t)_i;
    palpa_robot *robot = make_thicket(_i, &seed);
    palpa_robot_solver *solver = solver_of(robot);
    const thicket_state s = random_thicket_state(&seed);
    palpa_robot_forces forces = palpa_default_robot_forces();
    forces.has_springs = true;
    double qdd[THICKET_NUMBERS], power = 0, lost_twice = 0;
    ASSERT_SOLVED(palpa_find_accelerations, solver, s.q, s.v, s.tau, &forces, qdd);
    for (size_t k = 0; k < palpa_describe_robot(robot)->speed_count; k++)
        power += s.tau[k] * s.v[k];
    const double gain = energy_of(robot, advance(robot, s, qdd, STEP), &lost_twice) -
                        energy_of(robot, advance(robot, s, qdd, -STEP), &lost_twice);
    ck_assert_double_eq_tol(gain / (2 * STEP), power - lost_twice / 2, 1e-4);
    palpa_destroy_robot_solver(solver);
    palpa_destroy_robot(robot);
}
END_TEST

/* A point of 2 kg, 0.5 m below a hinge about x. */
static palpa_link_def bob(void)
{
    palpa_link_def link = palpa_default_link_def();
    link.joint.name = "swing";
    link.joint.type = PALPA_CONTINUOUS_JOINT;
    link.mass = 2;
    link.center[2] = -0.5;
    return link;
}

START_TEST(a_pendulum_swings_at_any_angle_in_any_rounding_mode)
{
    const palpa_link_def link = bob();
    palpa_robot *robot = make_robot_of(&link, 1);
    palpa_robot_solver *solver = solver_of(robot);
    for (int i = -400; i <= 400; i++) {
        const double angle = 0.01 * i * pow(1.05, abs(i));
        double qdd = 0, upwards = 0;
        ASSERT_SOLVED(palpa_find_accelerations, solver, &angle, NULL, NULL, NULL, &qdd);
        /* Past a million radians the period is that of a double. */
        ck_assert_double_eq_tol(qdd, -9.81 / 0.5 * sin(angle),
                                fabs(angle) < 1e6 ? 3e-14 : 1e-15 * fabs(angle));
        fesetround(FE_UPWARD);
        palpa_find_accelerations(solver, &angle, NULL, NULL, NULL, &upwards, NULL);
        ck_assert_int_eq(fegetround(), FE_UPWARD);
        fesetround(FE_TONEAREST);
        ck_assert_double_eq(upwards, qdd);
    }
    palpa_destroy_robot_solver(solver);
    palpa_destroy_robot(robot);
}
END_TEST

/* Two hinges on one axis, with nothing between: only their sum has inertia. */
START_TEST(a_joint_with_nothing_to_move_is_named_unless_a_mimic_holds_it)
{
    palpa_link_def links[2] = {bob(), bob()};
    links[0].joint.name = "idler";
    links[0].mass = 0;
    links[1].parent = 0;
    links[0].joint.axis[1] = links[1].joint.axis[1] = _i ? 0 : 0.3;
    links[1].joint.mimics = _i ? 0 : PALPA_NO_LINK;
    links[1].joint.multiplier = _i == 1 ? -1 : 2;
    palpa_robot *robot = make_robot_of(links, 2);
    palpa_robot_solver *solver = solver_of(robot);
    double q[2] = {0.1, 0.7}, qdd[2] = {5, 5};
    palpa_error error;
    const palpa_status status = palpa_find_accelerations(solver, q, NULL, NULL, NULL, qdd, &error);
    if (_i == 2) {
        ck_assert_int_eq(status, PALPA_OK);
        ck_assert_double_eq_tol(qdd[0], -9.81 / 0.5 * sin(0.3) / 3, 1e-13);
    } else {
        ck_assert_int_eq(status, PALPA_INVALID_ARGUMENT);
        ASSERT_CONTAINS(error.message, "\"idler\" has nothing to move");
        ck_assert(qdd[0] == 5 && qdd[1] == 5);
    }
    palpa_destroy_robot_solver(solver);
    palpa_destroy_robot(robot);
}
END_TEST

#define ASSERT_REFUSED(part, ...)                                                                  \
    do {                                                                                           \
        ck_assert_int_eq(palpa_find_accelerations(__VA_ARGS__, &error), PALPA_INVALID_ARGUMENT);   \
        ASSERT_CONTAINS(error.message, part);                                                      \
    } while (0)

START_TEST(every_bad_number_is_refused)
{
    uint64_t seed = 400 + (uint64_t)_i;
    palpa_robot *robot = make_thicket(_i, &seed);
    palpa_robot_solver *solver = solver_of(robot);
    const palpa_robot_info *info = palpa_describe_robot(robot);
    thicket_state s = random_thicket_state(&seed);
    double qdd[THICKET_NUMBERS] = {0}, *const arrays[] = {s.q, s.v, s.tau};
    palpa_error error;
    for (size_t a = 0; a < 3; a++)
        for (size_t k = 0; k < 2 * (a ? info->speed_count : info->coordinate_count); k++) {
            const double kept = arrays[a][k / 2];
            arrays[a][k / 2] = k % 2 ? NAN : -INFINITY;
            ASSERT_REFUSED(((const char *[]){": q", ": v[", ": tau["})[a], solver, s.q, s.v, s.tau,
                           NULL, qdd);
            arrays[a][k / 2] = kept;
        }
    palpa_robot_forces forces = palpa_default_robot_forces();
    forces.loads = &(palpa_link_load){.link = THICKET_LINKS};
    forces.load_count = 1;
    ASSERT_REFUSED("load 0 is on link 14", solver, s.q, s.v, s.tau, &forces, qdd);
    forces.gravity[1] = NAN;
    ASSERT_REFUSED("gravity", solver, s.q, s.v, s.tau, &forces, qdd);
    ASSERT_REFUSED("palpa_default_robot_forces", solver, s.q, NULL, NULL, &(palpa_robot_forces){0},
                   qdd);
    ASSERT_REFUSED("q is NULL", solver, NULL, s.v, s.tau, NULL, qdd);
    ASSERT_REFUSED("solver is NULL", NULL, s.q, s.v, s.tau, NULL, qdd);
    for (size_t k = 0; k < info->speed_count; k++)
        s.v[k] *= 1e200;
    ASSERT_REFUSED("overflows", solver, s.q, s.v, s.tau, NULL, qdd);
    ck_assert_double_eq(qdd[0], 0);
    palpa_destroy_robot_solver(solver);
    palpa_destroy_robot(robot);
}
END_TEST

/* The efforts that a long chain needs are millions of times its links' weights, and round so. */
START_TEST(a_long_chain_gives_back_the_accelerations_of_its_efforts)
{
    enum {
        COUNT = 10000
    };
    palpa_robot *robot = make_hanging_chain(COUNT);
    palpa_robot_solver *solver = solver_of(robot);
    double(*numbers)[COUNT] = calloc(4, sizeof *numbers);
    double *q = numbers[0], *qdd = numbers[1], *tau = numbers[2], *back = numbers[3];
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT; i++) {
        q[i] = random_between(&seed, -1, 1);
        qdd[i] = random_between(&seed, -1, 1);
    }
    ASSERT_SOLVED(palpa_find_efforts, solver, q, NULL, qdd, NULL, tau);
    ASSERT_SOLVED(palpa_find_accelerations, solver, q, NULL, tau, NULL, back);
    ck_assert_double_lt(relative_gap(back, qdd, COUNT), 1e-4);
    free(numbers);
    palpa_destroy_robot_solver(solver);
    palpa_destroy_robot(robot);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "solver");
    tcase_add_loop_test(group, both_ways_agree_with_the_jacobians, 0, 48);
    tcase_add_loop_test(group, inverse_undoes_forward_and_holds_against_gravity, 0, 48);
    tcase_add_loop_test(group, energy_changes_by_the_power_of_motors_and_dampers, 0, 24);
    tcase_add_test(group, a_pendulum_swings_at_any_angle_in_any_rounding_mode);
    tcase_add_loop_test(group, a_joint_with_nothing_to_move_is_named_unless_a_mimic_holds_it, 0, 3);
    tcase_add_loop_test(group, every_bad_number_is_refused, 0, 6);
    tcase_add_test(group, a_long_chain_gives_back_the_accelerations_of_its_efforts);
}
