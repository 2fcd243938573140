/* What a hand feels of bodies that give or move, and whether that is stable. */
#include "haptics/stand.h"

#define RADIUS 0.008

static double radius = RADIUS;

static stand ball_on_tissue(int step_ticks, double friction, bool has_lump, hand_path path)
{
    stand s = stand_in(world_with_gravity(0, 0, 0), step_ticks);
    add_tissue(s.world, friction, has_lump);
    hold_tool(&s, palpa_default_tool_def(),
              add_ball(s.world, PALPA_RIGID, radius, path(0).pose, friction), path);
    return s;
}

/* 8 mm in and out again. */
static palpa_handle palpating(double t)
{
    return handle_at(0.003, 0.002, radius + 0.001 - 0.0045 * (1 - cos(2 * M_PI * t / 0.85)));
}

/* 4 mm in, and 8 mm along. */
static palpa_handle stroking(double t)
{
    const double down = 0.005 * smooth_ramp(t, 0, 0.35);
    return handle_at(-0.01 + 0.008 * smooth_ramp(t, 0.3, 0.9), 0.002, radius + 0.001 - down);
}

/* In a stroke, the true force snaps as one mesh's edges pass the other's. No model that is linear
 * foresees that, so there it gains less on holding. */
START_TEST(thirty_steps_a_second_feel_like_a_thousand)
{
    enum {
        TICKS = 900,
        STEP = 33
    };
    static dvec fine[TICKS];
    const double friction = _i % 2 ? 0.3 : 0;
    const hand_path path = _i < 2 ? palpating : stroking;
    radius = _i < 2 ? RADIUS : 0.02;
    stand s = ball_on_tissue(1, friction, false, path);
    for (size_t i = 0; i < TICKS; i++)
        fine[i] = tick_once(&s);
    leave_stand(&s);

    s = ball_on_tissue(STEP, friction, false, path);
    double whole = 0, error = 0, held_error = 0;
    dvec last = {0};
    for (int i = 0; i < TICKS; i++) {
        const dvec force = tick_once(&s), miss = dvec_sub(force, fine[i]);
        /* The most that holding could do: the true force of the last step that has come. */
        const int stepped = (i + 1 - s.late_ticks) / STEP * STEP;
        const dvec held_miss = dvec_sub(stepped > 0 ? fine[stepped - 1] : (dvec){0}, fine[i]);
        whole += dvec_dot(fine[i], fine[i]);
        error += dvec_dot(miss, miss);
        held_error += dvec_dot(held_miss, held_miss);
        /* No model brings a step. The hand moves 0.033 mm in a tick, on under 200 N/m. */
        ck_assert_double_lt(dvec_length(dvec_sub(force, last)), 0.007);
        last = force;
    }
    ck_assert_double_gt(sqrt(whole / TICKS), 0.1);
    ck_assert_double_lt(sqrt(error / whole), 0.05);
    ck_assert_double_lt(sqrt(error / held_error), _i < 2 ? 0.2 : 0.6);
    leave_stand(&s);
}
END_TEST

static double poked_x;

static palpa_handle poking(double t)
{
    const double down = 0.007 * (smooth_ramp(t, 0, 0.4) - smooth_ramp(t, 0.6, 0.8) * 1.5);
    return handle_at(poked_x, 0, RADIUS + 0.001 - down);
}

START_TEST(a_lump_is_felt_and_tissue_lets_go_without_pulling)
{
    double forces[2];
    radius = RADIUS;
    for (size_t k = 0; k < 2; k++) {
        poked_x = k ? 0.016 : -0.016;
        stand s = ball_on_tissue(33, 0.3, true, poking);
        forces[k] = tick_until(&s, 0.6).z;
        for (int clear = 0; s.ticks < 1000;) {
            const dvec force = tick_once(&s);
            /* The tissue's own contact thickness is 0.12 mm. */
            clear = poking(time_of(&s)).pose.position[2] > RADIUS + 2e-4 ? clear + 1 : 0;
            ck_assert_double_gt(force.z, -1e-3);
            ck_assert(clear < 3 || dvec_length(force) < 1e-3);
        }
        leave_stand(&s);
    }
    ck_assert_double_gt(forces[1], 1.25 * forces[0]);
}
END_TEST

static palpa_body *add_box(palpa_world *world, dvec min, dvec max, palpa_pose pose, double friction)
{
    return add_rigid(world, box_mesh(min, max, 0), PALPA_RIGID, pose, friction);
}

/* Shuts its jaws, lifts by 30 mm, waits, and opens them. */
static palpa_handle lifting(double t)
{
    palpa_handle handle = handle_at(0, 0, 0.09 + 0.03 * smooth_ramp(t, 0.6, 1.2));
    handle.jaw = 0.6 * (1 - ramp(t, 0.1, 0.4) + ramp(t, 2, 2.2));
    return handle;
}

/* A stem, and two fingers that hang 40 mm from hinges 26 mm apart. Shut, they lean 0.3 rad in. */
static void hold_forceps(stand *s, palpa_tool_def def, palpa_pose pose, hand_path path)
{
    def.jaw_angle = 0.6;
    for (size_t k = 0; k < 2; k++) {
        const double side = k ? 1 : -1, x = 0.013 * side;
        def.jaws[k] = (palpa_jaw){add_box(s->world, (dvec){x - 0.001, -0.005, -0.075},
                                          (dvec){x + 0.001, 0.005, -0.035}, pose, 0.5),
                                  {x, 0, -0.035},
                                  {0, -side, 0}};
    }
    hold_tool(s, def,
              add_box(s->world, (dvec){-0.002, -0.002, -0.03}, (dvec){0.002, 0.002, 0}, pose, 0.5),
              path);
}

static palpa_body *add_weight(palpa_world *world)
{
    palpa_mesh mesh = box_mesh((dvec){-0.01, -0.01, 0}, (dvec){0.01, 0.01, 0.025}, 0);
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = PALPA_RIGID;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.mass = 0.1;
    def.pose = palpa_pose_at(0, 0, 5e-5);
    palpa_body *body = NULL;
    OK(palpa_add_rigid_body(world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

START_TEST(a_grasped_100_g_weigh_what_they_should)
{
    stand s = stand_in(world_with_gravity(0, 0, -9.81), 33);
    add_floor(s.world, 0.3);
    palpa_body *weight = add_weight(s.world);
    palpa_tool_def def = palpa_default_tool_def();
    def.device.damping = 2;
    hold_forceps(&s, def, lifting(0).pose, lifting);
    ck_assert_double_lt(dvec_length(tick_until(&s, 0.55)), 0.05);
    ck_assert_double_eq_tol(s.felt[0].jaw_torque, 0.05, 1e-3);
    tick_until(&s, 1.7);
    while (s.ticks < 2000) {
        const dvec force = tick_once(&s);
        ck_assert_double_lt(dvec_length(dvec_sub(force, (dvec){0, 0, -0.981})), 0.01);
    }
    palpa_tool_state state = {.size = sizeof state};
    OK(palpa_read_tool_state(s.tools[0], &state));
    ck_assert(state.is_grasping);
    ck_assert_double_eq_tol(state_of(weight).min[2], 0.03 - 0.981 / 500, 5e-4);
    ck_assert_double_lt(dvec_length(tick_until(&s, 2.6)), 1e-3);
    ck_assert_double_lt(state_of(weight).min[2], 1e-3);
    leave_stand(&s);
}
END_TEST

/* Comes down on the weight, and then shoves it along the floor. */
static palpa_handle bullying(double t)
{
    const double down = 0.004 * (ramp(t, 0, 0.2) - ramp(t, 0.3, 0.4));
    const double aside = -0.02 * smooth_ramp(t, 0.4, 0.6) + 0.03 * ramp(t, 0.8, 2.3);
    return handle_at(aside, 0, 0.032 - down - 0.024 * smooth_ramp(t, 0.6, 0.8));
}

START_TEST(a_loose_body_is_as_hard_as_its_floor_and_slides_on_it)
{
    stand s = stand_in(world_with_gravity(0, 0, -9.81), 33);
    add_floor(s.world, 0.3);
    palpa_body *weight = add_weight(s.world);
    hold_tool(&s, undamped_tool(), add_ball(s.world, PALPA_RIGID, 0.005, bullying(0).pose, 0),
              bullying);
    while (s.ticks < 400) {
        const double force = tick_once(&s).z;
        /* Both bodies have a thickness, and the weight lies on its own. */
        const double depth = 0.0301 - bullying(time_of(&s)).pose.position[2];
        ck_assert_double_eq_tol(force, 500 * fmax(depth, 0), 0.02);
    }
    tick_until(&s, 1.7);
    while (s.ticks < 2300)
        ASSERT_NEAR(tick_once(&s).x, -0.3 * 0.981, 0.1);
    ck_assert_double_eq_tol(state_of(weight).center[0], 0.024, 0.002);
    leave_stand(&s);
}
END_TEST

static palpa_handle left_hand(double t)
{
    return handle_at(-0.006 + 0.005 * ramp(t, 0, 0.25), 0, 0);
}

static palpa_handle right_hand(double t)
{
    return handle_at(0.005 - 0.002 * sin(20 * fmax(t - 0.3, 0)), 0, 0);
}

/* Through springs of 500 and 1500 N/m in series. */
START_TEST(two_tools_feel_each_other_at_once)
{
    stand s = stand_in(world_with_gravity(0, 0, -9.81), 33);
    palpa_tool_def def = undamped_tool();
    const dvec half = {0.005, 0.01, 0.01}, wide = {0.005, 0.02, 0.02};
    palpa_body *left = add_box(s.world, dvec_scale(half, -1), half, left_hand(0).pose, 0.3);
    palpa_body *right = add_box(s.world, dvec_scale(wide, -1), wide, right_hand(0).pose, 0.3);
    const double thickness = state_of(left).contact_thickness + state_of(right).contact_thickness;
    hold_tool(&s, def, left, left_hand);
    def.device.stiffness = 1500;
    hold_tool(&s, def, right, right_hand);
    while (s.ticks < 800) {
        tick_once(&s);
        const double t = time_of(&s);
        const double apart = right_hand(t).pose.position[0] - left_hand(t).pose.position[0];
        const double force = 375 * fmax(0.01 + thickness - apart, 0);
        /* The first sees the second's handle a tick late. */
        ck_assert_double_eq_tol(s.felt[0].force[0], -force, 0.02);
        ck_assert_double_eq_tol(s.felt[1].force[0], force, 0.005);
    }
    leave_stand(&s);
}
END_TEST

typedef struct held_stand {
    stand s;
    palpa_hand *hand;
} held_stand;

static held_stand hand_over(bool is_soft, double friction, double damping, palpa_hand_def hand)
{
    held_stand h = {stand_in(world_with_gravity(0, 0, 0), 33), NULL};
    palpa_tool_def def = palpa_default_tool_def();
    def.device.damping = damping;
    ck_assert_int_eq(palpa_create_hand(&hand, &def.device, &h.hand, NULL), PALPA_OK);
    if (is_soft)
        add_tissue(h.s.world, friction, false);
    else
        add_floor(h.s.world, friction);
    hold_tool(&h.s, def, add_ball(h.s.world, PALPA_RIGID, RADIUS, hand.start.pose, friction), NULL);
    return h;
}

static void let_go(held_stand *h)
{
    leave_stand(&h->s);
    palpa_destroy_hand(h->hand);
}

START_TEST(t3_a_pushed_handle_settles)
{
    palpa_hand_def hand = palpa_default_hand_def();
    hand.start = handle_at(0, 0, RADIUS + 0.001);
    hand.push[2] = -1;
    hand.is_delayed = _i;
    held_stand h = hand_over(false, 0, 0, hand);
    tick_until(&h.s, 4.5);
    while (h.s.ticks < 5000) {
        ASSERT_NEAR(tick_once(&h.s).z, 1, 0.01);
        ASSERT_NEAR(RADIUS - palpa_read_hand(h.hand).handle.pose.position[2], 0.002, 0.01);
    }
    let_go(&h);
}
END_TEST

/* Five taps, a stroke there and back, a rest in contact, and away. */
START_TEST(tapping_and_sliding_give_the_hand_no_energy)
{
    palpa_waypoint rows[32] = {{0, handle_at(-0.01, 0.002, RADIUS + 0.004)}};
    size_t count = 1;
    for (; count <= 11; count++)
        rows[count] = (palpa_waypoint){
            0.11 * (double)count, handle_at(-0.01, 0.002, RADIUS + (count % 2 ? -0.008 : 0.004))};
    rows[count++] = (palpa_waypoint){1.7, handle_at(0.01, 0.002, RADIUS - 0.008)};
    rows[count++] = (palpa_waypoint){2.2, handle_at(-0.01, 0.002, RADIUS - 0.008)};
    rows[count++] = (palpa_waypoint){3.2, handle_at(-0.01, 0.002, RADIUS - 0.008)};
    rows[count++] = (palpa_waypoint){3.4, rows[0].handle};
    palpa_hand_def hand = palpa_default_hand_def();
    hand.start = rows[0].handle;
    hand.trajectory = (palpa_trajectory){rows, count};
    hand.encoder_step = 1e-5;
    hand.angular_encoder_step = 1e-4;
    /* With the default coupling, even a hand that damps nothing. */
    const double damping = _i & 4 ? palpa_default_tool_def().device.damping : 0;
    hand.grip_damping *= damping == 0;
    held_stand h = hand_over(_i & 2, _i & 1 ? 0.3 : 0, damping, hand);

    dvec low = {9, 9, 9}, high = {-9, -9, -9};
    while (h.s.ticks < 3600) {
        const dvec force = tick_once(&h.s);
        const palpa_hand_state state = palpa_read_hand(h.hand);
        ck_assert_double_lt(state.work - state.dissipated, 1e-7);
        /* A sampled spring gives back more than it took, unless the coupling damps it. */
        if (damping > 0 && (h.s.ticks == 1100 || h.s.ticks == 3600))
            ck_assert_double_lt(state.work, 0);
        if (h.s.ticks > 3000 && h.s.ticks < 3200)
            low = dvec_min(low, force), high = dvec_max(high, force);
    }
    ck_assert_double_gt(low.z, 0.2);
    /* A step of the encoder, either way, gives 0.02 N. */
    ck_assert_double_lt(dvec_largest(dvec_sub(high, low)), 0.04);
    let_go(&h);
}
END_TEST

/* A cube of 125 g, with no damping of its own, on a tray that is lifted by 30 mm. */
START_TEST(a_soft_body_on_a_tray_comes_to_rest_at_its_weight)
{
    const palpa_waypoint rows[] = {
        {0, handle_at(0, 0, 0)}, {0.3, handle_at(0, 0, 0)}, {0.8, handle_at(0, 0, 0.03)}};
    palpa_hand_def hand = palpa_default_hand_def();
    hand.start = rows[0].handle;
    hand.trajectory = (palpa_trajectory){rows, 3};
    held_stand h = {stand_in(world_with_gravity(0, 0, -9.81), _i ? 10 : 33), NULL};
    palpa_tool_def def = palpa_default_tool_def();
    ck_assert_int_eq(palpa_create_hand(&hand, &def.device, &h.hand, NULL), PALPA_OK);
    add_soft(h.s.world,
             box_mesh((dvec){-0.025, -0.025, 2e-4}, (dvec){0.025, 0.025, 0.0502}, 0.0167),
             material(15000, 0.45, 0));
    hold_tool(
        &h.s, def,
        add_box(h.s.world, (dvec){-0.05, -0.05, -0.002}, (dvec){0.05, 0.05, 0}, hand.start.pose, 1),
        NULL);
    tick_until(&h.s, 2);
    while (h.s.ticks < 2300)
        ASSERT_NEAR(tick_once(&h.s).z, -0.125 * 9.81, 0.02);
    let_go(&h);
}
END_TEST

/* Lifts as `lifting` does, and then puts it down, 5 mm deeper than it stood. */
static palpa_handle putting_down(double t)
{
    palpa_handle handle = lifting(fmin(t, 2));
    handle.pose.position[2] -= 0.035 * smooth_ramp(t, 2, 2.5);
    return handle;
}

START_TEST(a_grasped_soft_body_has_its_weight_and_is_put_down_gently)
{
    stand s = stand_in(world_with_gravity(0, 0, -9.81), 33);
    add_floor(s.world, 0.3);
    add_soft(s.world, box_mesh((dvec){-0.01, -0.05, 2e-4}, (dvec){0.01, 0.05, 0.0402}, 0.01),
             material(3e4, 0.3, 0));
    hold_forceps(&s, palpa_default_tool_def(), putting_down(0).pose, putting_down);
    tick_until(&s, 1.8);
    while (s.ticks < 2000)
        ASSERT_NEAR(tick_once(&s).z, -0.08 * 9.81, 0.02);
    double peak = 0;
    while (s.ticks < 2900)
        peak = fmax(peak, tick_once(&s).z);
    ck_assert_double_gt(s.felt[0].force[2], 0.5);
    ck_assert_double_lt(peak, 1.2 * s.felt[0].force[2]);
    leave_stand(&s);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "rates");
    tcase_add_loop_test(group, thirty_steps_a_second_feel_like_a_thousand, 0, 4);
    group = add_group(suite, "lump");
    tcase_add_test(group, a_lump_is_felt_and_tissue_lets_go_without_pulling);
    group = add_group(suite, "rigid");
    tcase_add_test(group, a_grasped_100_g_weigh_what_they_should);
    tcase_add_test(group, a_loose_body_is_as_hard_as_its_floor_and_slides_on_it);
    tcase_add_test(group, two_tools_feel_each_other_at_once);
    group = add_group(suite, "carried");
    tcase_add_loop_test(group, a_soft_body_on_a_tray_comes_to_rest_at_its_weight, 0, 2);
    tcase_add_test(group, a_grasped_soft_body_has_its_weight_and_is_put_down_gently);
    group = add_group(suite, "hand");
    tcase_add_loop_test(group, t3_a_pushed_handle_settles, 0, 2);
    tcase_add_loop_test(group, tapping_and_sliding_give_the_hand_no_energy, 0, 8);
}
