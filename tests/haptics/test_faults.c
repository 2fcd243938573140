/* When the simulation stalls or fails, the device misreads, or the caller errs. */
#include "haptics/stand.h"

#define RADIUS 0.005
#define GENTLE 0.055 /* N in a tick: under 1% of the device's greatest force */

static palpa_handle misreading;
static bool misreads;

/* Rests 4 mm deep from 0.2 s on. */
static palpa_handle resting(double t)
{
    return misreads ? misreading : handle_at(0, 0, RADIUS + 0.001 - 0.005 * ramp(t, 0, 0.2));
}

static stand pressed_floor(hand_path path)
{
    misreads = false;
    stand s = stand_in(world_with_gravity(0, 0, -9.81), 33);
    add_floor(s.world, 0.3);
    hold_tool(&s, palpa_default_tool_def(),
              add_ball(s.world, PALPA_RIGID, RADIUS, path(0).pose, 0.3), path);
    ck_assert_double_eq_tol(tick_until(&s, 0.33).z, 2, 0.01);
    return s;
}

/* Returns all the flags that were raised. */
static uint32_t tick_gently(stand *s, double seconds)
{
    uint32_t flags = 0;
    for (const double end = time_of(s) + seconds; time_of(s) < end;) {
        const palpa_feedback before = s->felt[0];
        const dvec force = tick_once(s);
        const dvec was = dvec_at(before.force, 0);
        ck_assert_double_lt(dvec_length(force) - dvec_length(was), GENTLE);
        ck_assert_double_lt(dvec_length(dvec_sub(force, was)), 2 * GENTLE);
        ck_assert_double_lt(
            dvec_length(dvec_sub(dvec_at(s->felt[0].torque, 0), dvec_at(before.torque, 0))),
            GENTLE * 0.05);
        ck_assert_double_le(dvec_length(force), 10 + 1e-9);
        flags |= s->felt[0].flags;
    }
    return flags;
}

static void assert_felt(const stand *s, double force, uint32_t flags)
{
    ck_assert_double_eq_tol(s->felt[0].force[2], force, 0.01);
    ck_assert_uint_eq(s->felt[0].flags, flags);
}

START_TEST(a_stall_fades_the_force_and_is_told)
{
    stand s = pressed_floor(resting);
    s.is_stalled = true;
    tick_gently(&s, 0.1);
    assert_felt(&s, 2, 0);
    tick_gently(&s, 0.9);
    assert_felt(&s, 0, PALPA_TICK_STALLED);
    s.is_stalled = false;
    tick_gently(&s, 0.5);
    assert_felt(&s, 2, 0);
    leave_stand(&s);
}
END_TEST

static palpa_handle wandering(double t)
{
    return handle_at(0.05 * smooth_ramp(t, 0.6, 1.2), 0,
                     resting(t).pose.position[2] - 0.03 * smooth_ramp(t, 0.7, 1.3));
}

START_TEST(a_hand_that_went_deep_in_a_stall_gets_no_kick)
{
    stand s = pressed_floor(wandering);
    s.is_stalled = true;
    tick_gently(&s, 1);
    s.is_stalled = false;
    tick_gently(&s, 1.3);
    ck_assert_double_eq_tol(dvec_length(dvec_at(s.felt[0].force, 0)), 10, 0.01);
    leave_stand(&s);
}
END_TEST

START_TEST(a_failed_step_fades_the_force_and_is_told)
{
    stand s = pressed_floor(resting);
    ASSERT_REFUSED(palpa_step_haptics(s.haptics, -1), PALPA_INVALID_ARGUMENT, "the step is -1 s");
    s.is_stalled = true;
    ck_assert_uint_eq(tick_gently(&s, 0.001), PALPA_TICK_FAILED);
    tick_gently(&s, PALPA_FADE_SECONDS);
    assert_felt(&s, 0, PALPA_TICK_FAILED | PALPA_TICK_STALLED);
    s.is_stalled = false;
    tick_gently(&s, 0.5);
    assert_felt(&s, 2, 0);
    leave_stand(&s);
}
END_TEST

START_TEST(a_reading_that_is_no_pose_gives_no_kick)
{
    stand s = pressed_floor(resting);
    misreading = resting(1);
    double *spoilt[] = {misreading.pose.position + 2, misreading.pose.position,
                        misreading.pose.position,     misreading.pose.rotation,
                        misreading.pose.rotation,     &misreading.jaw};
    *spoilt[_i] = (double[]){NAN, INFINITY, 1e300, NAN, 0, NAN}[_i];
    for (int k = 0; k < 2; k++) {
        misreads = true;
        ck_assert_uint_eq(tick_gently(&s, k ? 0.4 : 0.001), PALPA_TICK_BAD_INPUT);
        assert_felt(&s, k ? 0 : 2, PALPA_TICK_BAD_INPUT);
        misreads = false;
        tick_gently(&s, 0.3);
        assert_felt(&s, 2, 0);
    }
    leave_stand(&s);
}
END_TEST

START_TEST(a_jump_gives_no_kick)
{
    static const struct {
        double x, z, angle, force;
    } jumps[] = {
        {0, -0.004, 0, 4}, {0, -0.1, 0, 10}, {0, 0.05, 0, 0}, {0.05, 0, 0, 2}, {0, 0, 1.5, 2}};
    stand s = pressed_floor(resting);
    misreading.pose = palpa_pose_turned((double[]){0, 0, 1}, jumps[_i].angle);
    dvec_put(misreading.pose.position, 0, (dvec){jumps[_i].x, 0, RADIUS - 0.004 + jumps[_i].z});
    misreading.jaw = 0;

    misreads = true; /* for one tick, and then for good */
    ck_assert(tick_gently(&s, 0.0005) & PALPA_TICK_JUMPED);
    misreads = false;
    tick_gently(&s, 0.1);
    assert_felt(&s, 2, 0);
    misreads = true;
    tick_gently(&s, 4);
    assert_felt(&s, jumps[_i].force, jumps[_i].force == 10 ? PALPA_TICK_SATURATED : 0);
    leave_stand(&s);
}
END_TEST

START_TEST(a_device_that_starts_in_a_wall_gives_no_kick)
{
    misreads = true;
    misreading = handle_at(0, 0, RADIUS - 0.01);
    stand s = stand_in(world_with_gravity(0, 0, -9.81), 33);
    add_floor(s.world, 0);
    hold_tool(&s, palpa_default_tool_def(),
              add_ball(s.world, PALPA_RIGID, RADIUS, palpa_pose_at(0, 0, 0.03), 0), resting);
    ck_assert_uint_eq(palpa_tick(s.tools[0], misreading, TICK).flags,
                      PALPA_TICK_WAITING | PALPA_TICK_JUMPED);
    tick_gently(&s, 1);
    assert_felt(&s, 5, 0);
    leave_stand(&s);
}
END_TEST

START_TEST(any_readings_and_times_give_a_finite_force_within_the_limits)
{
    stand s = pressed_floor(resting);
    uint64_t seed = 8;
    misreads = true;
    for (int i = 0; i < 1000; i++) {
        const double size = pow(10, random_between(&seed, -5, 3));
        for (size_t k = 0; k < 3; k++)
            misreading.pose.position[k] = random_between(&seed, -size, size);
        for (size_t k = 0; k < 4; k++)
            misreading.pose.rotation[k] = random_between(&seed, -1, 1);
        const double times[] = {0, -1, NAN, 1e-7, 2e-6, 1e-4, 0.05, 1e300};
        const palpa_feedback odd =
            palpa_tick(s.tools[0], misreading, times[random_bits(&seed) % 8]);
        ck_assert_double_le(dvec_length(dvec_at(odd.force, 0)), 10 + 1e-9);
        ck_assert_double_le(dvec_length(dvec_at(odd.torque, 0)), 0.5 + 1e-9);
        ck_assert_double_le(dvec_length(tick_once(&s)), 10 + 1e-9);
    }
    ck_assert_uint_eq(palpa_tick(NULL, misreading, TICK).flags, PALPA_TICK_BAD_INPUT);
    leave_stand(&s);
}
END_TEST

START_TEST(bodies_may_come_and_go)
{
    stand s = pressed_floor(resting);
    misreads = true;
    misreading = handle_at(0, 0, 0.02);
    tick_until(&s, 1);
    palpa_body *first = add_ball(s.world, PALPA_STATIC, RADIUS, palpa_pose_at(0.1, 0, 0.1), 0);
    palpa_body *shelf =
        add_rigid(s.world, box_mesh((dvec){-0.1, -0.1, 0.005}, (dvec){0.05, 0.1, 0.01}, 0),
                  PALPA_STATIC, palpa_pose_at(0, 0, 0), 0);
    misreading.pose.position[2] = 0.013;
    ck_assert_double_eq_tol(tick_until(&s, 1.3).z, 1, 0.01);
    OK(palpa_remove_body(first));
    ck_assert_double_eq_tol(tick_until(&s, 1.4).z, 1, 0.01);
    OK(palpa_remove_body(shelf));
    ck_assert_double_eq_tol(tick_until(&s, 1.5).z, 0, 0.01);
    leave_stand(&s);
}
END_TEST

START_TEST(a_wrong_definition_is_refused)
{
    stand s = stand_in(world_with_gravity(0, 0, 0), 33);
    palpa_body *floor = add_floor(s.world, 0);
    palpa_body *ball = add_ball(s.world, PALPA_RIGID, RADIUS, palpa_pose_at(0, 0, 0.1), 0);
    palpa_body *probe = add_ball(s.world, PALPA_KINEMATIC, RADIUS, palpa_pose_at(0, 0, 0.2), 0);
    palpa_tool_def good = palpa_default_tool_def(), def = good;
    palpa_tool *tool = NULL;
#define REFUSED(change, part)                                                                      \
    def = good, change;                                                                            \
    ASSERT_REFUSED(palpa_add_tool(s.haptics, &def, &tool), PALPA_INVALID_ARGUMENT, part)
    REFUSED(def.body = NULL, "body is NULL");
    good.body = ball;
    REFUSED(def.size = 1, "palpa_default_tool_def");
    REFUSED(def.body = floor, "free rigid body");
    REFUSED(def.model = PALPA_GENERALIZED_PENALTY, "kinematic");
    REFUSED(def.device.stiffness = NAN, "stiffness is nan");
    REFUSED(def.device.max_force = 0, "max_force is 0");
    REFUSED(def.device.pose.rotation[0] = 0, "rotation");
    REFUSED(def.jaws[1].body = ball, "given twice");
    REFUSED((def.has_trocar = true, def.shaft[2] = 0), "direction other than zero");
    ck_assert_ptr_null(tool);

    good.body = probe;
    good.model = PALPA_TRANSLATIONAL_PENALTY;
    OK(palpa_add_tool(s.haptics, &good, &tool));
    REFUSED(def.mass = 0, "cannot be in another");
    ASSERT_REFUSED(palpa_remove_body(probe), PALPA_INVALID_ARGUMENT, "tool");
    ASSERT_REFUSED(palpa_prepare_haptics(s.haptics), PALPA_INVALID_ARGUMENT,
                   "only static and kinematic");
    OK(palpa_ignore_pair(ball, probe, true));
    OK(palpa_prepare_haptics(s.haptics));
    leave_stand(&s);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "faults");
    tcase_add_test(group, a_stall_fades_the_force_and_is_told);
    tcase_add_test(group, a_hand_that_went_deep_in_a_stall_gets_no_kick);
    tcase_add_test(group, a_failed_step_fades_the_force_and_is_told);
    tcase_add_loop_test(group, a_reading_that_is_no_pose_gives_no_kick, 0, 6);
    tcase_add_loop_test(group, a_jump_gives_no_kick, 0, 5);
    tcase_add_test(group, a_device_that_starts_in_a_wall_gives_no_kick);
    tcase_add_test(group, any_readings_and_times_give_a_finite_force_within_the_limits);
    tcase_add_test(group, bodies_may_come_and_go);
    tcase_add_test(group, a_wrong_definition_is_refused);
}
