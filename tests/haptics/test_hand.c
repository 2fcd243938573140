/* The replayed and the simulated device, on their own. */
#include "support/worlds.h"

static palpa_error error;
static palpa_haptic_device device;

static palpa_handle read_at(double time)
{
    palpa_handle handle;
    ck_assert(device.read(device.user, time, &handle));
    return handle;
}

static double turn_about_z(palpa_pose pose)
{
    return 2 * atan2(pose.rotation[3], pose.rotation[0]);
}

static palpa_replay *replay_of(const palpa_waypoint *rows, size_t count, size_t room)
{
    palpa_replay_def def = palpa_default_replay_def();
    def.trajectory = (palpa_trajectory){rows, count};
    def.room = room;
    palpa_replay *replay;
    ck_assert_msg(palpa_create_replay(&def, &device, &replay, &error) == PALPA_OK, "%s",
                  error.message);
    return replay;
}

static palpa_hand *hand_of(const palpa_hand_def *def)
{
    palpa_hand *hand;
    ck_assert_msg(palpa_create_hand(def, &device, &hand, &error) == PALPA_OK, "%s", error.message);
    return hand;
}

START_TEST(a_replay_blends_holds_jumps_and_loses_readings)
{
    const palpa_waypoint rows[] = {
        {1, {palpa_pose_at(1, 0, 0), 0.2}}, {3, {{{2, 0, 0}, {-1, 0, 0, -1}}, 0.6}},
        {3, {palpa_pose_at(7, 0, 0), 0}},   {4, {palpa_pose_at(7, 0, 0), 0}},
        {5, {palpa_pose_at(NAN, 0, 0), 0}}, {6, {palpa_pose_at(9, 0, 0), 0}}};
    palpa_replay *replay = replay_of(rows, 6, 0);
    ck_assert_double_eq(read_at(0).pose.position[0], 1);
    palpa_handle handle = read_at(1.5);
    ck_assert_double_eq_tol(handle.pose.position[0], 1.25, 1e-15);
    ck_assert_double_eq_tol(turn_about_z(handle.pose), M_PI / 8, 1e-14);
    ck_assert_double_eq_tol(handle.jaw, 0.3, 1e-15);
    ck_assert_double_eq(read_at(3).pose.position[0], 7);
    ck_assert_double_eq(read_at(4).pose.position[0], 7);
    for (int i = 1; i < 4; i++)
        ck_assert(!device.read(device.user, 4 + 0.5 * i, &handle));
    ck_assert_double_eq(read_at(100).pose.position[0], 9);
    palpa_destroy_replay(replay);
}
END_TEST

START_TEST(a_replay_records_ticks_within_its_room)
{
    palpa_replay *replay = replay_of(&(palpa_waypoint){0, {palpa_pose_at(0, 0, 0), 0}}, 1, 3);
    for (int i = 0; i < 5; i++) {
        read_at(i);
        device.write(device.user, i, &(palpa_feedback){.force = {i + 1}});
        device.write(device.user, i, &(palpa_feedback){.flags = 0}); /* as a stop does */
    }
    const palpa_force_record record = palpa_replay_record(replay);
    ck_assert_uint_eq(record.count, 3);
    ck_assert(record.rows[2].time == 2 && record.rows[2].feedback.force[0] == 3);
    palpa_destroy_replay(replay);
}
END_TEST

/* From rest, under a constant force and drag. */
static double distance_gone(double force, double mass, double damping, double time)
{
    return force / damping * (time - mass / damping * (1 - exp(-damping / mass * time)));
}

START_TEST(a_rendered_force_acts_a_tick_late_and_its_work_is_counted)
{
    palpa_hand_def def = palpa_default_hand_def();
    def.is_delayed = _i;
    palpa_hand *hand = hand_of(&def);
    for (int tick = 0; tick <= 200; tick++) {
        read_at(tick * 1e-3);
        device.write(device.user, tick * 1e-3,
                     &(palpa_feedback){.force = {2, 0, 0}, .torque = {0, 0, 0.003}});
    }
    const palpa_hand_state s = palpa_read_hand(hand);
    const double time = 0.2 - 1e-3 * _i, gone = distance_gone(2, 0.1, 1, time),
                 turned = distance_gone(0.003, 1e-4, 1e-3, time);
    ASSERT_NEAR(s.handle.pose.position[0], gone, 1e-9);
    ASSERT_NEAR(turn_about_z(s.handle.pose), turned, 1e-9);
    ASSERT_NEAR(s.work, 2 * gone + 0.003 * turned, 1e-9);
    const double kinetic = 0.05 * s.velocity[0] * s.velocity[0] + 5e-5 * s.spin[2] * s.spin[2];
    ASSERT_NEAR(kinetic + s.dissipated, s.work, 1e-8);
    palpa_destroy_hand(hand);
}
END_TEST

START_TEST(an_undamped_grip_swings_about_its_moving_hand)
{
    palpa_hand_def def = palpa_default_hand_def();
    const palpa_waypoint rows[] = {{0, def.start}, {1, {palpa_pose_at(0, 0.1, 0), 1}}};
    def.trajectory = (palpa_trajectory){rows, 2};
    def.damping = def.grip_damping = 0;
    def.push[2] = -1;
    def.encoder_step = 1e-4;
    palpa_hand *hand = hand_of(&def);
    const double omega = sqrt(200 / 0.1);
    uint64_t seed = 1;
    for (int i = 0; i < 400; i++) {
        const double time = 0.002 * (i + random_between(&seed, 0, 1));
        const palpa_handle read = read_at(time), real = palpa_read_hand(hand).handle;
        const double *p = real.pose.position;
        ck_assert_double_eq_tol(p[1], 0.1 * (time - sin(omega * time) / omega), 1e-9);
        ck_assert_double_eq_tol(p[2], -(1 - cos(omega * time)) / 200, 1e-9);
        ck_assert_double_eq_tol(read.pose.position[1], 1e-4 * round(p[1] / 1e-4), 1e-15);
        ck_assert_double_eq_tol(read.jaw, time, 1e-12);
    }
    palpa_destroy_hand(hand);
}
END_TEST

START_TEST(bad_devices_are_refused)
{
    palpa_hand_def def = palpa_default_hand_def();
    palpa_hand *hand;
    palpa_waypoint rows[] = {{1, def.start}, {0, def.start}};
    def.trajectory = (palpa_trajectory){rows, 2};
    const char *const causes[] = {"time of row 1", "row 0: the position", "mass is 0",
                                  "raise its mass", "palpa_default_hand_def"};
    rows[0].handle.pose.position[0] = _i == 1 ? NAN : 0;
    def.mass = _i == 2 ? 0 : _i == 3 ? 1e-12 : 1;
    def.size -= _i == 4;
    ck_assert_int_eq(palpa_create_hand(&def, &device, &hand, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, causes[_i]);
    ck_assert_ptr_null(hand);

    const palpa_replay_def empty = palpa_default_replay_def();
    palpa_replay *replay;
    ck_assert_int_eq(palpa_create_replay(&empty, &device, &replay, NULL), PALPA_INVALID_ARGUMENT);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "devices");
    tcase_add_test(group, a_replay_blends_holds_jumps_and_loses_readings);
    tcase_add_test(group, a_replay_records_ticks_within_its_room);
    tcase_add_loop_test(group, a_rendered_force_acts_a_tick_late_and_its_work_is_counted, 0, 2);
    tcase_add_test(group, an_undamped_grip_swings_about_its_moving_hand);
    tcase_add_loop_test(group, bad_devices_are_refused, 0, 5);
}
