/* What a hand feels of free space, and of bodies that do not give. */
#include "geometry/quaternion.h"
#include "haptics/stand.h"

#define RADIUS 0.005
#define ASSERT_FORCE(force, ex, ey, ez, tolerance)                                                 \
    do {                                                                                           \
        const dvec asserted_force = (force);                                                       \
        ck_assert_double_eq_tol(asserted_force.x, ex, tolerance);                                  \
        ck_assert_double_eq_tol(asserted_force.y, ey, tolerance);                                  \
        ck_assert_double_eq_tol(asserted_force.z, ez, tolerance);                                  \
    } while (0)

static palpa_tool_def def_of(int model)
{
    palpa_tool_def def = undamped_tool();
    def.model = (palpa_haptic_model)model;
    return def;
}

static palpa_body_type type_of(palpa_tool_def def)
{
    return def.model == PALPA_LINEAR_MODEL ? PALPA_RIGID : PALPA_KINEMATIC;
}

static stand ball_over_floor(palpa_tool_def def, hand_path path, double friction)
{
    stand s = stand_in(world_with_gravity(0, 0, -9.81), 40);
    add_floor(s.world, friction);
    hold_tool(&s, def, add_ball(s.world, type_of(def), RADIUS, path(0).pose, friction), path);
    return s;
}

static palpa_handle pressing(double t)
{
    return handle_at(0.01, 0.02, RADIUS + 0.001 - 0.003 * ramp(t, 0, 0.3));
}

START_TEST(t1_the_force_rises_with_every_tick)
{
    stand s = ball_over_floor(def_of(_i), pressing, 0);
    while (s.ticks < 300) {
        const dvec force = tick_once(&s);
        ASSERT_FORCE(force, 0, 0, 500 * fmax(RADIUS - pressing(time_of(&s)).pose.position[2], 0),
                     0.002);
        ck_assert_uint_eq(s.felt[0].flags, 0);
    }
    leave_stand(&s);
}
END_TEST

static palpa_handle crossing(double t)
{
    const double x = -0.08 + 0.16 * ramp(t, 0.3, 1.3) - 0.16 * ramp(t, 2.3, 3.3);
    const double y =
        -0.08 + 0.16 * ramp(t, 0.3, 1.3) - 0.16 * ramp(t, 1.3, 2.3) + 0.16 * ramp(t, 2.3, 3.3);
    return handle_at(x, y, 0.003 - 0.006 * ramp(t, 0, 0.2));
}

START_TEST(t2_a_thin_wall_holds_and_has_no_seams)
{
    stand s = stand_in(world_with_gravity(0, 0, -9.81), 40);
    palpa_shape_def wall = palpa_default_shape_def(PALPA_BOX);
    dvec_put(wall.extent, 0, (dvec){0.2, 0.2, 0.001});
    wall.cells[0] = wall.cells[1] = _i % 2 ? 40 : 1;
    wall.cells[2] = 1;
    add_rigid(s.world, shape_mesh(wall), PALPA_STATIC, palpa_pose_at(0, 0, -0.0005), 0);
    const palpa_tool_def def = def_of(_i / 2);
    hold_tool(&s, def, add_ball(s.world, type_of(def), 0.002, crossing(0).pose, 0), crossing);
    tick_until(&s, 0.21);
    while (s.ticks < 3400)
        ASSERT_FORCE(tick_once(&s), 0, 0, 2.5, 0.01);
    leave_stand(&s);
}
END_TEST

static palpa_handle waving(double t)
{
    return handle_at(0.05 * (1 - cos(10 * t)), 0, 0.2);
}

START_TEST(free_space_has_only_the_couplings_inertia)
{
    palpa_tool_def def = def_of(0);
    def.mass = _i ? 0.005 : def.mass;
    def.device.damping = _i ? 3 : 0;
    stand s = ball_over_floor(def, waving, 0);
    tick_until(&s, 0.05);
    while (s.ticks < 700) {
        const dvec force = tick_once(&s);
        ASSERT_FORCE(force, -def.mass * 5 * cos(10 * time_of(&s)), 0, 0, 0.03 * def.mass * 5);
    }
    leave_stand(&s);
}
END_TEST

static palpa_handle tapping(double t)
{
    return handle_at(0.02 * t, 0, RADIUS + 0.004 + 0.008 * cos(17 * t));
}

START_TEST(a_wall_lets_go_at_once_and_never_pulls)
{
    stand s = ball_over_floor(def_of(_i), tapping, 0.5);
    int clear = -20;
    double peak = 0;
    while (s.ticks < 2000) {
        const dvec force = tick_once(&s);
        clear = tapping(time_of(&s)).pose.position[2] > RADIUS ? clear + 1 : 0;
        peak = fmax(peak, force.z);
        ck_assert_double_gt(force.z, -0.002);
        ck_assert(clear < 3 || dvec_length(force) < 0.002);
    }
    ASSERT_NEAR(peak, 2, 0.01);
    leave_stand(&s);
}
END_TEST

static palpa_handle dragging(double t)
{
    return handle_at(0.02 * ramp(t, 0.2, 1.2), 0, 0.006 - 0.005 * ramp(t, 0, 0.1));
}

/* A flat box 4 mm deep sticks for 1.2 mm, and then slides. */
START_TEST(friction_is_coulombs)
{
    stand s = stand_in(world_with_gravity(0, 0, 0), 33);
    add_floor(s.world, 0.3);
    const dvec half = {0.02, 0.02, 0.005};
    hold_tool(&s, def_of(0),
              add_rigid(s.world, box_mesh(dvec_scale(half, -1), half, 0), PALPA_RIGID,
                        dragging(0).pose, 0.3),
              dragging);
    tick_until(&s, 0.2);
    while (s.ticks < 1500) {
        const dvec force = tick_once(&s);
        ASSERT_FORCE(force, -fmin(500 * dragging(time_of(&s)).pose.position[0], 0.6), 0, 2, 0.01);
    }
    leave_stand(&s);
}
END_TEST

static palpa_handle plunging(double t)
{
    return handle_at(0, 0, 0.01 - 0.1 * smooth_ramp(t, 0, 0.5));
}

START_TEST(the_output_keeps_within_the_devices_limits)
{
    palpa_tool_def def = def_of(0);
    def.device.max_force = 3;
    def.device.stiffness = 800;
    def.device.damping = 2;
    stand s = ball_over_floor(def, plunging, 0.3);
    while (s.ticks < 800) {
        const double force = dvec_length(tick_once(&s)), t = time_of(&s);
        const double z = plunging(t).pose.position[2];
        const double speed = (plunging(t - TICK).pose.position[2] - z) / TICK;
        ck_assert_double_le(force, fmin(3, 800 * fmax(RADIUS - z, 0) + 2 * speed) + 1e-3);
    }
    ck_assert_double_eq_tol(s.felt[0].force[2], 3, 1e-3);
    ck_assert_uint_eq(s.felt[0].flags, PALPA_TICK_SATURATED);
    palpa_tool_state state = {.size = sizeof state};
    OK(palpa_read_tool_state(s.tools[0], &state));
    ck_assert_double_eq_tol(state.tool.pose.position[2], RADIUS, 1e-5);
    ck_assert_double_eq_tol(state.handle.pose.position[2], -0.09, 1e-9);
    leave_stand(&s);
}
END_TEST

static palpa_handle pushing_along_y(double t)
{
    return handle_at(0, -0.03 * ramp(t, 0, 0.3), 0);
}

/* The device's y is the world's z. The ball is 5 mm from the handle in the world, and so 50 mm at
 * the hand, along the device's x. It touches after 28 mm there. */
START_TEST(the_output_is_in_the_devices_frame_and_scale)
{
    palpa_tool_def def = def_of(_i);
    def.device.pose = palpa_pose_turned((double[]){1, 0, 0}, M_PI / 2);
    def.device.pose.position[2] = 0.0038;
    def.device.motion_scale = 0.1;
    def.device.force_scale = 4;
    def.device.angular_stiffness = 1e4;
    stand s = stand_in(world_with_gravity(0, 0, 0), 33);
    add_floor(s.world, 0);
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.radius = 0.001;
    palpa_mesh ball = shape_mesh(shape);
    for (size_t v = 0; v < ball.vertex_count; v++)
        ball.vertices[3 * v] += 0.005;
    hold_tool(&s, def, add_rigid(s.world, ball, type_of(def), def.device.pose, 0), pushing_along_y);
    ASSERT_FORCE(tick_until(&s, 0.5), 0, 1, 0, 0.005);
    ASSERT_FORCE(dvec_at(s.felt[0].torque, 0), 0, 0, 0.05, 5e-4);
    leave_stand(&s);
}
END_TEST

static palpa_handle passing(double t)
{
    const double along = 0.4 * (t - 0.3);
    return handle_at(0.5 + 0.005 + along * M_SQRT1_2, 0, 0.005 - along * M_SQRT1_2);
}

/* It clears the floor's edge by 2 mm, and crosses the planes of both its faces. */
START_TEST(a_near_miss_is_not_felt)
{
    stand s = ball_over_floor(def_of(0), passing, 0.3);
    tick_until(&s, 0.02);
    while (s.ticks < 600)
        ck_assert_double_lt(dvec_length(tick_once(&s)), 0.002);
    leave_stand(&s);
}
END_TEST

static palpa_handle into_corner(double t)
{
    return handle_at(0.02 * ramp(t, 0.2, 0.4), 0, RADIUS + 0.001 - 0.003 * ramp(t, 0, 0.1));
}

START_TEST(a_wall_is_met_on_time_while_sliding_on_the_floor)
{
    stand s = ball_over_floor(def_of(_i), into_corner, 0);
    add_rigid(s.world, box_mesh((dvec){0.022, -0.1, -0.01}, (dvec){0.1, 0.1, 0.1}, 0), PALPA_STATIC,
              palpa_pose_at(0, 0, 0), 0);
    tick_until(&s, 0.15);
    while (s.ticks < 500) {
        const dvec force = tick_once(&s);
        const double depth = into_corner(time_of(&s)).pose.position[0] + RADIUS - 0.022;
        ASSERT_FORCE(force, -500 * fmax(depth, 0), 0, 1, 0.01);
    }
    leave_stand(&s);
}
END_TEST

static palpa_handle hovering(double t)
{
    (void)t;
    return handle_at(0, 0, RADIUS + 0.002);
}

START_TEST(a_moving_wall_is_felt_between_steps)
{
    stand s = stand_in(world_with_gravity(0, 0, 0), 40);
    palpa_body *lift =
        add_rigid(s.world, box_mesh((dvec){-0.1, -0.1, -0.1}, (dvec){0.1, 0.1, 0}, 0),
                  PALPA_KINEMATIC, palpa_pose_at(0, 0, 0), 0);
    hold_tool(&s, def_of(0), add_ball(s.world, PALPA_RIGID, RADIUS, hovering(0).pose, 0), hovering);
    while (s.ticks < 600) {
        if (s.ticks % 40 == 0)
            OK(palpa_move_body(lift, palpa_pose_at(0, 0, 0.01 * time_of(&s))));
        const dvec force = tick_once(&s);
        ASSERT_FORCE(force, 0, 0, 500 * fmax(0.01 * time_of(&s) - 0.002, 0), 0.003);
    }
    leave_stand(&s);
}
END_TEST

static palpa_handle levering(double t)
{
    palpa_handle handle = {palpa_pose_turned((double[]){0, 1, 0}, 0.02 * ramp(t, 0, 0.2)), 0};
    handle.pose.position[2] = 0.0055;
    return handle;
}

/* The end of a bar 0.2 m long goes 1.5 mm into the floor. A rod turns about its middle three times
 * as easily as it shifts, so in the object norm it frees itself with a quarter of the force. */
START_TEST(a_penalty_is_the_stiffness_times_the_depth)
{
    palpa_tool_def def = def_of(_i);
    stand s = stand_in(world_with_gravity(0, 0, 0), 33);
    add_floor(s.world, 0);
    const dvec half = {0.1, 0.005, 0.005};
    hold_tool(&s, def,
              add_rigid(s.world, box_mesh(dvec_scale(half, -1), half, 0), PALPA_KINEMATIC,
                        levering(0).pose, 0),
              levering);
    const double expected = _i == PALPA_TRANSLATIONAL_PENALTY ? 0.75 : 0.75 / 4;
    ASSERT_FORCE(tick_until(&s, 0.4), 0, 0, expected, 0.01 * expected);
    ASSERT_NEAR(s.felt[0].torque[1], -0.1 * expected, 0.01);
    leave_stand(&s);
}
END_TEST

static palpa_handle shoving(double t)
{
    return handle_at(0.01 * smooth_ramp(t, 0, 0.4), 0, 0.1);
}

/* Its shaft goes through a trocar 0.1 m below. It must tilt by 0.1 rad for each 10 mm that it
 * shifts, so the springs share the hand's 10 mm as 500 N/m and 5 N m/rad in series. */
START_TEST(a_trocar_is_a_pivot)
{
    palpa_tool_def def = def_of(0);
    def.has_trocar = true;
    def.device.angular_stiffness = 5;
    stand s = stand_in(world_with_gravity(0, 0, 0), 33);
    hold_tool(&s, def,
              add_rigid(s.world, box_mesh((dvec){-0.002, -0.002, -0.2}, (dvec){0.002, 0.002, 0}, 0),
                        PALPA_RIGID, shoving(0).pose, 0),
              shoving);
    const dvec force = tick_until(&s, 0.6);
    ASSERT_NEAR(force.x, -2.5, 0.01);
    ASSERT_NEAR(s.felt[0].torque[1], 0.25, 0.01);
    palpa_tool_state state = {.size = sizeof state};
    OK(palpa_read_tool_state(s.tools[0], &state));
    const dvec shaft = dquat_apply(dquat_of(state.tool.pose), (dvec){0, 0, 1});
    ck_assert_double_lt(dvec_length(dvec_cross(shaft, dvec_at(state.tool.pose.position, 0))), 1e-7);
    leave_stand(&s);
}
END_TEST

/* 10 microns give 0.005 N through the spring, and 0.015 N through the damper for 1 ms. */
START_TEST(a_step_of_the_encoder_is_no_harder_at_ten_kilohertz)
{
    stand s = ball_over_floor(palpa_default_tool_def(), pressing, 0);
    const double force = tick_until(&s, 0.4).z;
    palpa_handle handle = pressing(1);
    handle.pose.position[2] -= 1e-5;
    double impulse = 0;
    for (int i = 0; i < 200; i++) {
        const double more = palpa_tick(s.tools[0], handle, 1e-4).force[2] - force;
        ck_assert_double_lt(more, 0.021);
        impulse += (more - 0.005) * 1e-4;
    }
    ASSERT_NEAR(impulse, 1.5e-5, 0.02);
    leave_stand(&s);
}
END_TEST

START_TEST(a_tools_weight_is_felt_if_asked_for)
{
    palpa_tool_def def = def_of(0);
    def.has_weight = true;
    stand s = stand_in(world_with_gravity(0, 0, -9.81), 33);
    hold_tool(&s, def,
              add_rigid(s.world, box_mesh((dvec){0, -0.01, -0.01}, (dvec){0.1, 0.01, 0.01}, 0),
                        PALPA_RIGID, hovering(0).pose, 0),
              hovering);
    ck_assert_double_lt(dvec_length(tick_once(&s)), 0.02);
    ASSERT_FORCE(tick_until(&s, 0.2), 0, 0, -0.04 * 9.81, 1e-4);
    ASSERT_NEAR(s.felt[0].torque[1], 0.04 * 9.81 * 0.05, 1e-3);
    leave_stand(&s);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "walls");
    tcase_add_loop_test(group, t1_the_force_rises_with_every_tick, 0, 3);
    tcase_add_loop_test(group, t2_a_thin_wall_holds_and_has_no_seams, 0, 6);
    tcase_add_loop_test(group, free_space_has_only_the_couplings_inertia, 0, 2);
    tcase_add_loop_test(group, a_wall_lets_go_at_once_and_never_pulls, 0, 3);
    tcase_add_test(group, friction_is_coulombs);
    tcase_add_test(group, the_output_keeps_within_the_devices_limits);
    tcase_add_loop_test(group, the_output_is_in_the_devices_frame_and_scale, 0, 2);
    tcase_add_test(group, a_near_miss_is_not_felt);
    tcase_add_loop_test(group, a_wall_is_met_on_time_while_sliding_on_the_floor, 0, 3);
    tcase_add_test(group, a_moving_wall_is_felt_between_steps);
    tcase_add_loop_test(group, a_penalty_is_the_stiffness_times_the_depth, 1, 3);
    tcase_add_test(group, a_trocar_is_a_pivot);
    tcase_add_test(group, a_step_of_the_encoder_is_no_harder_at_ten_kilohertz);
    tcase_add_test(group, a_tools_weight_is_felt_if_asked_for);
}
