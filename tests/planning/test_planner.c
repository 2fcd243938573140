/* Plans whose answers are known: for each kind of joint, and for each reason to have no path. */
#include "geometry/angle.h"
#include "yards.h"

#define ASSERT_FOUND(y, start, goal)                                                               \
    ck_assert_msg(plan_in_yard(y, start, goal) == PALPA_PATH_FOUND, "%s", (y)->path.reason)

#define ASSERT_NO_PATH(y, start, goal, outcome, words)                                             \
    do {                                                                                           \
        ck_assert_int_eq(plan_in_yard(y, start, goal), outcome);                                   \
        ASSERT_CONTAINS((y)->path.reason, words);                                                  \
    } while (0)

#define AT(x, y, z) ((double[]){x, y, z, 1, 0, 0, 0})
#define Q(...) ((double[]){__VA_ARGS__})

static const palpa_mesh bare;

static palpa_mesh cube(double x, double half)
{
    return yard_box((dvec){x - half, -half, -half}, (dvec){x + half, half, half});
}

/* A bar 1 m long, and a post that blocks it from 0.516212 to 0.530351 rad. */
static palpa_joint_def *start_bar(yard *y, palpa_joint_type type)
{
    start_yard(y);
    add_yard_object(y, yard_box((dvec){0.779, 0.449, -0.2}, (dvec){0.781, 0.451, 0.2}));
    add_yard_link(y, PALPA_FIXED_JOINT, bare);
    return add_yard_link(y, type, yard_box((dvec){0, -0.005, -0.005}, (dvec){1, 0.005, 0.005}));
}

/* A cube of 0.2 m, and one of 1 m at the origin. */
static void start_cubes(yard *y)
{
    start_yard(y);
    add_yard_link(y, PALPA_FLOATING_JOINT, cube(0, 0.1));
    add_yard_object(y, cube(0, 0.5));
}

/* Two slides carry a cube of 0.2 m in a plane, past a cube of 1 m. */
static void start_gantry(yard *y)
{
    start_yard(y);
    add_yard_object(y, cube(0, 0.5));
    add_yard_link(y, PALPA_FIXED_JOINT, bare);
    dvec_put(add_yard_link(y, PALPA_PRISMATIC_JOINT, bare)->axis, 0, (dvec){1, 0, 0});
    dvec_put(add_yard_link(y, PALPA_PRISMATIC_JOINT, cube(0, 0.1))->axis, 0, (dvec){0, 1, 0});
}

static double last_of(const yard *y, size_t coordinate)
{
    return y->path.waypoints[(y->path.count - 1) * y->path.width + coordinate];
}

START_TEST(a_thin_post_is_not_jumped)
{
    yard y;
    palpa_joint_def *joint = start_bar(&y, PALPA_REVOLUTE_JOINT);
    joint->lower = 0, joint->upper = 1;
    open_yard(&y);
    y.plan.method = _i;
    ASSERT_NO_PATH(&y, Q(0), Q(1), PALPA_NO_ROUTE, "is at 0.5162");
    ASSERT_NO_PATH(&y, Q(0.52), Q(1), PALPA_START_BLOCKED, "link \"b\" touches object 0");
    ASSERT_NO_PATH(&y, Q(0), Q(0.52), PALPA_GOAL_BLOCKED, "link \"b\" touches object 0");
    ASSERT_NO_PATH(&y, Q(-0.01), Q(0.1), PALPA_START_BLOCKED, "joint \"b\" is at -0.01, past");
    ASSERT_NO_PATH(&y, Q(0.6), Q(1.01), PALPA_GOAL_BLOCKED, "limits of 0 and 1");
    ASSERT_FOUND(&y, Q(0), Q(0.51));
    ck_assert(y.path.count == 2 && y.path.length == 0.51);
    ASSERT_FOUND(&y, Q(0.3), Q(0.3));
    ck_assert(y.path.count == 2 && y.path.length == 0);
    close_yard(&y);
}
END_TEST

START_TEST(a_continuous_joint_goes_either_way_round)
{
    yard y;
    start_bar(&y, PALPA_CONTINUOUS_JOINT);
    open_yard(&y);
    y.plan.method = _i;
    ASSERT_FOUND(&y, Q(0), Q(1));
    ck_assert_double_eq(last_of(&y, 0), 1 - 2 * PAL_PI);
    ck_assert_double_eq_tol(y.path.length, 2 * PAL_PI - 1, 1e-9);
    ASSERT_CONTAINS(y.path.reason, "whole turns");
    ASSERT_FOUND(&y, Q(3), Q(-3));
    ck_assert_double_eq_tol(y.path.length, 2 * PAL_PI - 6, 1e-12);
    ASSERT_FOUND(&y, Q(0), Q(PAL_PI));
    ck_assert_double_eq(last_of(&y, 0), -PAL_PI);
    add_yard_object(&y, cube(-0.5, 0.01));
    open_yard(&y);
    ASSERT_NO_PATH(&y, Q(0), Q(1), PALPA_NO_ROUTE, "there is no path");
    close_yard(&y);
}
END_TEST

/* A whole turn of the leader is half a turn of the mimic, so the way round is no way. */
START_TEST(a_mimic_keeps_its_leader_from_wrapping_and_within_its_limits)
{
    yard y;
    start_bar(&y, PALPA_CONTINUOUS_JOINT);
    palpa_joint_def *mimic = add_yard_link(&y, PALPA_REVOLUTE_JOINT, cube(0.2, 0.02));
    mimic->mimics = 1, mimic->multiplier = -0.5, mimic->lower = -5, mimic->upper = 5;
    open_yard(&y);
    ASSERT_NO_PATH(&y, Q(0), Q(1), PALPA_NO_ROUTE, "there is no path");
    ASSERT_NO_PATH(&y, Q(10.1), Q(8), PALPA_START_BLOCKED, "limits of -10 and 10");
    ASSERT_FOUND(&y, Q(1), Q(6));
    ck_assert_double_eq(last_of(&y, 0), 6);
    close_yard(&y);
}
END_TEST

START_TEST(a_ball_joint_lifts_over_the_post_within_its_cone)
{
    yard y;
    start_bar(&y, PALPA_BALL_JOINT)->upper = 2.5;
    open_yard(&y);
    y.plan.method = _i;
    ASSERT_FOUND(&y, Q(1, 0, 0, 0), Q(cos(0.5), 0, 0, sin(0.5)));
    /* The shorter turn between these passes the limit. */
    ASSERT_FOUND(&y, Q(cos(1.2), 0, 0, -sin(1.2)), Q(cos(1.2), 0, 0, sin(1.2)));
    ck_assert_double_ge(y.path.length, 4.8 - 1e-9);
    ASSERT_NO_PATH(&y, Q(1, 0, 0, 0), Q(0, 0, 0, 1), PALPA_GOAL_BLOCKED, "limit of 2.5");
    close_yard(&y);
}
END_TEST

/* The shortest way for the centre is round the square grown by 0.1 m: 2 hypot(0.4, 0.6) + 1.2. */
START_TEST(slides_without_limits_go_round_by_nearly_the_shortest_way)
{
    yard y;
    start_gantry(&y);
    open_yard(&y);
    const double shortest = 2 * hypot(0.4, 0.6) + 1.2;
    double sum = 0;
    for (y.plan.search.seed = 0; y.plan.search.seed < 20; y.plan.search.seed++) {
        y.plan.shortens = false;
        ASSERT_FOUND(&y, Q(-1, 0), Q(1, 0));
        const double raw = y.path.length;
        y.plan.shortens = true;
        ASSERT_FOUND(&y, Q(-1, 0), Q(1, 0));
        ck_assert(y.path.length >= shortest && y.path.length <= raw + 1e-12);
        sum += y.path.length;
    }
    ck_assert_double_lt(sum / 20, 1.25 * shortest);
    close_yard(&y);
}
END_TEST

/* In m, in mm, far from the origin, with the part's surface far from its own, and by roadmap. */
START_TEST(a_rod_turns_to_pass_a_window)
{
    const double unit = _i == 1 ? 1000 : 1, far = _i == 2 ? 500 : 0, aside = _i == 3 ? 1 : 0;
    static const dvec walls[4][2] = {{{0, -2, -2}, {0.002, -0.15, 2}},
                                     {{0, 0.15, -2}, {0.002, 2, 2}},
                                     {{0, -2, -2}, {0.002, 2, -0.15}},
                                     {{0, -2, 0.15}, {0.002, 2, 2}}};
    yard y;
    start_yard(&y);
    add_yard_link(&y, PALPA_FLOATING_JOINT,
                  yard_box(dvec_scale((dvec){aside - 0.03, -0.03, -0.3}, unit),
                           dvec_scale((dvec){aside + 0.03, 0.03, 0.3}, unit)));
    const palpa_pose pose = palpa_pose_at(far, 0, 0);
    for (size_t i = 0; i < 4; i++) {
        add_yard_object(&y, yard_box(dvec_scale(walls[i][0], unit), dvec_scale(walls[i][1], unit)));
        y.objects[i].pose = &pose;
    }
    if (!aside) {
        dvec_put(y.def.min, 0, (dvec){far - unit, -unit / 2, -unit / 2});
        dvec_put(y.def.max, 0, (dvec){far + unit, unit / 2, unit / 2});
    }
    y.def.scene.clearance = 0.01 * unit;
    open_yard(&y);
    y.plan.method = _i == 4 ? PALPA_ROADMAP : PALPA_TREES;
    for (y.plan.search.seed = 0; y.plan.search.seed < 3; y.plan.search.seed++) {
        ASSERT_FOUND(&y, AT(far - aside - unit / 2, 0, 0), AT(far - aside + unit / 2, 0, 0));
        for (size_t i = 0; !aside && i < 7 * y.path.count; i++)
            ck_assert(i % 7 > 2 || (y.path.waypoints[i] >= y.def.min[i % 7] &&
                                    y.path.waypoints[i] <= y.def.max[i % 7]));
    }
    close_yard(&y);
}
END_TEST

START_TEST(ends_keep_the_clearance_and_the_bounds)
{
    yard y;
    start_cubes(&y);
    y.def.scene.clearance = 0.1;
    dvec_put(y.def.min, 0, (dvec){-2, -2, 0});
    dvec_put(y.def.max, 0, (dvec){2, 2, 0});
    open_yard(&y);
    ASSERT_NO_PATH(&y, AT(-0.69, 0, 0), AT(1, 0, 0), PALPA_START_BLOCKED, "within the clearance");
    ASSERT_NO_PATH(&y, AT(-1, 0, 0), AT(1, 0, 0.1), PALPA_GOAL_BLOCKED, "outside the bounds");
    ASSERT_FOUND(&y, AT(-0.71, 0, 0), AT(0.71, 0, 0));
    for (size_t i = 0; i < y.path.count; i++)
        ck_assert_double_eq(y.path.waypoints[7 * i + 2], 0);
    close_yard(&y);
}
END_TEST

START_TEST(a_closed_obstacle_is_a_solid_unless_it_is_the_room)
{
    yard y;
    start_cubes(&y);
    add_yard_object(&y, cube(0, 3));
    open_yard(&y);
    y.plan.method = _i;
    ASSERT_FOUND(&y, AT(-1, 0, 0), AT(1, 0, 0));
    ASSERT_NO_PATH(&y, AT(0, 0, 0), AT(1, 0, 0), PALPA_START_BLOCKED, "wholly inside object 0");
    ASSERT_NO_PATH(&y, AT(1, 0, 0), AT(0, 0, 0), PALPA_GOAL_BLOCKED, "wholly inside object 0");
    y.plan.search.time_limit = 1e-9;
    ASSERT_NO_PATH(&y, AT(4, 0, 0), AT(1, 0, 0), PALPA_GOAL_BLOCKED, "wholly inside object 1");
    close_yard(&y);
}
END_TEST

START_TEST(a_base_on_its_table_must_be_allowed)
{
    yard y;
    start_yard(&y);
    add_yard_object(&y, yard_box((dvec){-1, -1, -1}, (dvec){1, 1, -0.1}));
    add_yard_link(&y, PALPA_FIXED_JOINT, cube(0, 0.125));
    add_yard_link(&y, PALPA_PRISMATIC_JOINT, cube(0.5, 0.05));
    open_yard(&y);
    ASSERT_NO_PATH(&y, Q(0), Q(1), PALPA_START_BLOCKED, "link \"a\" touches object 0");
    y.def.scene.allowed = palpa_indices((uint32_t[]){0, 2}, 1);
    open_yard(&y);
    ASSERT_FOUND(&y, Q(0), Q(1));
    ASSERT_NO_PATH(&y, Q(0), Q(-0.1), PALPA_GOAL_BLOCKED, "link \"b\" touches object 0");
    close_yard(&y);
}
END_TEST

START_TEST(an_open_bin_is_no_solid)
{
    yard y;
    start_yard(&y);
    add_yard_link(&y, PALPA_FLOATING_JOINT, cube(0, 0.1));
    palpa_mesh bin = cube(0, 0.5);
    bin.triangle_count--;
    add_yard_object(&y, bin);
    open_yard(&y);
    ASSERT_FOUND(&y, AT(1, 0, 0), AT(0, 0, 0));
    close_yard(&y);
}
END_TEST

START_TEST(a_link_that_stays_inside_a_solid_is_in_collision_unless_allowed)
{
    yard y;
    start_yard(&y);
    add_yard_object(&y, cube(0, 0.5));
    add_yard_link(&y, PALPA_FIXED_JOINT, cube(2, 0.1));
    add_yard_link(&y, PALPA_PRISMATIC_JOINT, cube(0, 0.1));
    open_yard(&y);
    ASSERT_NO_PATH(&y, Q(0), Q(0.1), PALPA_START_BLOCKED, "link \"b\" lies wholly inside");
    y.def.scene.allowed = palpa_indices((uint32_t[]){1, 2}, 1);
    open_yard(&y);
    ASSERT_FOUND(&y, Q(0), Q(1));
    close_yard(&y);
}
END_TEST

/* The bar reaches 0.6 m to each side, so the carriage must get 1.1 m from the middle. */
START_TEST(a_held_bar_goes_round_too)
{
    yard y;
    start_gantry(&y);
    add_yard_object(&y, yard_box((dvec){-0.01, -0.6, -0.01}, (dvec){0.01, 0.6, 0.01}));
    y.def.scene.holders = (uint32_t[]){PALPA_NO_LINK, 2};
    open_yard(&y);
    y.plan.method = _i;
    ASSERT_FOUND(&y, Q(-1, 0), Q(1, 0));
    double farthest = 0;
    for (size_t i = 0; i < y.path.count; i++)
        farthest = fmax(farthest, fabs(y.path.waypoints[2 * i + 1]));
    ck_assert_double_gt(farthest, 1.1);
    ASSERT_NO_PATH(&y, Q(-1, 0), Q(0, 1), PALPA_GOAL_BLOCKED, "held object 1 touches object 0");
    y.def.scene.allowed = palpa_indices((uint32_t[]){3, 4}, 1);
    open_yard(&y);
    ASSERT_FOUND(&y, Q(-1, 0.7), Q(1, 0.7));
    ck_assert_uint_eq(y.path.count, 2);
    close_yard(&y);
}
END_TEST

START_TEST(a_pose_is_reached_or_the_answer_says_why_not)
{
    yard y;
    start_gantry(&y);
    open_yard(&y);
    y.plan.method = _i;
    y.plan.link = 2;
    y.plan.pose = palpa_pose_at(1, 0.25, 0);
    ASSERT_FOUND(&y, Q(-1, 0), NULL);
    ck_assert(fabs(last_of(&y, 0) - 1) < 1e-6 && fabs(last_of(&y, 1) - 0.25) < 1e-6);
    y.plan.pose.rotation[0] = cos(0.25), y.plan.pose.rotation[3] = sin(0.25);
    ASSERT_NO_PATH(&y, Q(-1, 0), NULL, PALPA_GOAL_BLOCKED, "and 0.5 rad");
    y.plan.turns_freely = true;
    ASSERT_FOUND(&y, Q(-1, 0), NULL);
    ASSERT_NO_PATH(&y, Q(-0.5, 0), NULL, PALPA_START_BLOCKED, "touches object 0");
    y.plan.pose = palpa_pose_at(1, 0, 0.25);
    ASSERT_NO_PATH(&y, Q(-1, 0), NULL, PALPA_GOAL_BLOCKED, "missed it by 0.25 m");
    y.plan.pose = palpa_pose_at(0.5, 0, 0);
    ASSERT_NO_PATH(&y, Q(-1, 0), NULL, PALPA_GOAL_BLOCKED, "touches object 0");
    y.plan.pose = palpa_pose_at(0, 0, 0);
    ASSERT_NO_PATH(&y, Q(-1, 0), NULL, PALPA_GOAL_BLOCKED, "wholly inside object 0");
    close_yard(&y);
}
END_TEST

/* The two signs of the quaternion are one pose, but the half turns to them go opposite ways. */
START_TEST(the_roadmap_keeps_no_motion_that_could_go_either_way)
{
    yard y;
    start_bar(&y, PALPA_BALL_JOINT);
    open_yard(&y);
    y.plan.method = PALPA_ROADMAP;
    y.plan.shortens = false;
    for (int i = 0; i < 4; i++)
        ASSERT_FOUND(&y, Q(i < 2 ? 1 : -1, 0, 0, 0), Q(0, 0, 0, i % 2 ? -1 : 1));
    close_yard(&y);
}
END_TEST

static bool note_progress(void *user, double fraction)
{
    double *calls_and_last = user;
    ck_assert(fraction >= calls_and_last[1] && fraction <= 1);
    calls_and_last[1] = fraction;
    return --calls_and_last[0] > 0;
}

START_TEST(a_search_without_end_is_timed_out_or_cancelled)
{
    yard y;
    start_yard(&y);
    palpa_mesh part = cube(0, 0.1);
    part.triangle_count--; /* an open part holds no ball, which would prove that there is no path */
    add_yard_link(&y, PALPA_FLOATING_JOINT, part);
    add_yard_object(&y, yard_box((dvec){0, -5, -5}, (dvec){1e-4, 5, 5}));
    dvec_put(y.def.min, 0, (dvec){-1, -1, -1});
    dvec_put(y.def.max, 0, (dvec){1, 1, 1});
    open_yard(&y);
    y.plan.method = _i;
    y.plan.search.time_limit = 0.1;
    ASSERT_NO_PATH(&y, AT(-1, 0, 0), AT(1, 0, 0), PALPA_OUT_OF_TIME, "in 0.1 s");

    double state[2] = {20, 0};
    y.plan.search = (palpa_search){0, INFINITY, {note_progress, state}};
    y.plan.start = AT(-1, 0, 0), y.plan.goal = AT(1, 0, 0);
    ck_assert_int_eq(palpa_plan_path(y.planner, &y.plan, &y.path), PALPA_CANCELLED);
    ck_assert(state[0] == 0 && !y.path.waypoints && y.path.outcome == PALPA_NOT_PLANNED);
    state[0] = 1e9;
    ASSERT_FOUND(&y, AT(-1, 0, 0), AT(-0.5, 1, 0));
    ck_assert_double_eq(state[1], 1);
    close_yard(&y);
}
END_TEST

static void assert_refused(yard *y, palpa_plan_def def, const char *words)
{
    ck_assert_int_eq(palpa_plan_path(y->planner, &def, &y->path), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), words);
    ck_assert_ptr_null(y->path.waypoints);
}

START_TEST(bad_input_is_refused)
{
    yard y;
    start_cubes(&y);
    open_yard(&y);
    palpa_plan_def def = y.plan;
    assert_refused(&y, (palpa_plan_def){0}, "palpa_default_plan_def");
    assert_refused(&y, def, "start is NULL");
    def.start = AT(1, 0, 0);
    assert_refused(&y, def, "there is no goal");
    def.link = 1;
    assert_refused(&y, def, "the link is 1");
    def.link = 0, def.pose.position[0] = NAN;
    assert_refused(&y, def, "the goal's pose");
    def.goal = AT(NAN, 0, 0);
    assert_refused(&y, def, "goal: coordinate 0");
    def.goal = def.start, def.search.time_limit = 0;
    assert_refused(&y, def, "time_limit");
    def.method = (palpa_plan_method)7;
    assert_refused(&y, def, "method is 7");
    ck_assert_int_eq(palpa_plan_path(NULL, &def, &y.path), PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(palpa_plan_path(y.planner, &def, NULL), PALPA_INVALID_ARGUMENT);

    palpa_planner *planner = NULL;
    ck_assert_int_eq(palpa_create_planner(test_context(), NULL, &planner), PALPA_INVALID_ARGUMENT);
    y.def.min[1] = 1;
    ck_assert_int_eq(palpa_create_planner(test_context(), &y.def, &planner),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), "from 1 to 0 in y");
    ck_assert_ptr_null(planner);
    close_yard(&y);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *joints = add_group(suite, "joints");
    tcase_add_loop_test(joints, a_thin_post_is_not_jumped, 0, 2);
    tcase_add_loop_test(joints, a_continuous_joint_goes_either_way_round, 0, 2);
    tcase_add_test(joints, a_mimic_keeps_its_leader_from_wrapping_and_within_its_limits);
    tcase_add_loop_test(joints, a_ball_joint_lifts_over_the_post_within_its_cone, 0, 2);
    tcase_add_test(joints, slides_without_limits_go_round_by_nearly_the_shortest_way);
    tcase_add_loop_test(joints, a_rod_turns_to_pass_a_window, 0, 5);
    tcase_add_loop_test(joints, a_held_bar_goes_round_too, 0, 2);
    tcase_add_test(joints, the_roadmap_keeps_no_motion_that_could_go_either_way);
    TCase *answers = add_group(suite, "answers");
    tcase_add_test(answers, ends_keep_the_clearance_and_the_bounds);
    tcase_add_loop_test(answers, a_closed_obstacle_is_a_solid_unless_it_is_the_room, 0, 2);
    tcase_add_loop_test(answers, a_pose_is_reached_or_the_answer_says_why_not, 0, 2);
    tcase_add_test(answers, a_base_on_its_table_must_be_allowed);
    tcase_add_test(answers, an_open_bin_is_no_solid);
    tcase_add_test(answers, a_link_that_stays_inside_a_solid_is_in_collision_unless_allowed);
    tcase_add_loop_test(answers, a_search_without_end_is_timed_out_or_cancelled, 0, 2);
    tcase_add_test(answers, bad_input_is_refused);
}
