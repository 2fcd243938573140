/* Sweeps whose answers have closed forms. */
#include <math.h>

#include "support/sweeps.h"

#define FULL_TURN 6.283185307179586

/* A bar along x on one joint, and a box in its way. */
typedef struct scene {
    palpa_context *context;
    palpa_robot *robot;
    palpa_object post;
    palpa_sweeper_def def;
} scene;

static palpa_mesh box_between(const double low[3], const double high[3], double unit)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_BOX);
    def.cells[0] = def.cells[1] = def.cells[2] = 1;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] = unit * (mesh.vertices[i] < 0 ? low : high)[i % 3];
    return mesh;
}

static void open_scene(scene *s, palpa_joint_type type, const double *low, const double *high,
                       double unit)
{
    palpa_mesh bar = box_between((double[]){0, -0.005, -0.005}, (double[]){1, 0.005, 0.005}, unit);
    palpa_mesh post = box_between(low, high, unit);
    palpa_link_def links[2] = {palpa_default_link_def(), palpa_default_link_def()};
    links[1].parent = 0;
    links[1].vertices = palpa_doubles(bar.vertices, bar.vertex_count);
    links[1].triangles = palpa_indices(bar.triangles, bar.triangle_count);
    palpa_joint_def *joint = &links[type != PALPA_FLOATING_JOINT].joint;
    joint->type = type;
    joint->axis[0] = 0;
    joint->axis[type == PALPA_PRISMATIC_JOINT ? 1 : 2] = 1;
    palpa_robot_def robot = palpa_default_robot_def();
    robot.links = links;
    robot.link_count = 2;
    ck_assert_int_eq(palpa_create_robot(&robot, &s->robot, NULL), PALPA_OK);
    s->context = test_context();
    s->post = (palpa_object){.mesh = hierarchy_of_mesh(s->context, &post)};
    s->def = palpa_default_sweeper_def();
    s->def.robot = s->robot;
    s->def.objects = &s->post;
    s->def.object_count = 1;
    palpa_free_mesh(&bar);
    palpa_free_mesh(&post);
}

static void open_post(scene *s, palpa_joint_type type, double unit)
{
    open_scene(s, type, (double[]){0.779, 0.449, -1}, (double[]){0.781, 0.451, 1}, unit);
}

static void close_scene(scene *s)
{
    palpa_destroy_hierarchy(s->post.mesh);
    palpa_destroy_robot(s->robot);
}

static palpa_sweep_hit sweep(const scene *s, const double *from, const double *to)
{
    palpa_sweeper *sweeper = sweeper_of(s->context, &s->def);
    palpa_sweep_hit hit;
    bool blocked = false;
    ASSERT_OK(s->context, palpa_sweep_robot(sweeper, from, to, 1, &hit));
    ASSERT_OK(s->context, palpa_check_motions(sweeper, from, to, 1, &blocked));
    ck_assert_int_eq(blocked, !isinf(hit.time));
    palpa_destroy_sweeper(sweeper);
    return hit;
}

static double time_of(const scene *s, double from, double to)
{
    return sweep(s, &from, &to).time;
}

static void assert_just_before(double time, double truth)
{
    ck_assert_msg(time <= truth && time >= truth - 1e-4, "%.9f is not just before %.9f", time,
                  truth);
}

/* At which the bar's side comes within `clearance` of a corner; a hierarchy rounds that. */
static double angle_to(float x, float y, double clearance)
{
    return atan2((double)y, (double)x) - asin((0.005 + clearance) / hypot((double)x, (double)y));
}

START_TEST(a_bar_hits_a_post_that_samples_would_miss)
{
    scene s;
    open_post(&s, PALPA_REVOLUTE_JOINT, 1);
    const palpa_sweep_hit hit = sweep(&s, (double[]){0}, (double[]){1});
    const double angle = angle_to(0.781F, 0.449F, 0);
    assert_just_before(hit.time, angle);
    ck_assert_double_eq_tol(hit.time, 0.516212, 1e-5);
    ck_assert(hit.link == 1 && hit.object == 0);
    ck_assert(hit.other_link == PALPA_NO_LINK && hit.held == PALPA_NO_OBJECT);
    ck_assert_double_le(hypot(hit.point[0] - 0.781, hit.point[1] - 0.449), 1e-6);
    ck_assert_double_le(fabs(hit.point[2]), 0.005001);
    ck_assert_double_le(hypot(hit.normal[0] - sin(angle), hit.normal[1] + cos(angle)), 1e-4);
    close_scene(&s);
}
END_TEST

START_TEST(units_and_short_motions_are_as_precise)
{
    const double unit = (double[]){0x1p-10, 1, 0x1p10}[_i], angle = angle_to(0.781F, 0.449F, 0);
    scene s;
    open_post(&s, PALPA_REVOLUTE_JOINT, unit);
    assert_just_before(time_of(&s, 1, 0), 1 - 0.530351);
    for (int k = 1; k <= 6; k++) {
        const double length = pow(10, -k);
        assert_just_before(time_of(&s, angle - 0.3 * length, angle + 0.7 * length), 0.3);
        ck_assert(isinf(time_of(&s, angle - length, angle - 0.01 * length)));
    }
    close_scene(&s);
}
END_TEST

START_TEST(whole_turns_find_a_thin_wire)
{
    scene s;
    open_scene(&s, PALPA_CONTINUOUS_JOINT, (double[]){-0.9, -1e-5, -1}, (double[]){-0.89998, 0, 1},
               1);
    const double angle = angle_to(-0.89998F, 0, 0);
    assert_just_before(time_of(&s, 0, FULL_TURN), angle / FULL_TURN);
    assert_just_before(time_of(&s, 4, 4 + FULL_TURN), 1 + (angle - 4) / FULL_TURN);
    assert_just_before(time_of(&s, 1000 * FULL_TURN, 1005 * FULL_TURN), angle / FULL_TURN / 5);
    close_scene(&s);
}
END_TEST

/* The bar's corners are 1.0000125 from the axis, and its top is at 0.005. */
START_TEST(what_misses_by_a_rounding_is_free)
{
    const double lows[3][3] = {{1.0000127, -1, -1}, {-2, -2, 0.0050001}, {1.0000123, -1, -1}};
    scene s;
    open_scene(&s, PALPA_CONTINUOUS_JOINT, lows[_i], (double[]){2, 2, 1}, 1);
    ck_assert_int_eq(isinf(time_of(&s, 1, 1 + FULL_TURN)) != 0, _i < 2);
    close_scene(&s);
}
END_TEST

START_TEST(a_clearance_stops_it_sooner)
{
    scene s;
    open_post(&s, PALPA_REVOLUTE_JOINT, 1);
    s.def.clearance = 0.05;
    const double angle = angle_to(0.781F, 0.449F, 0.05);
    assert_just_before(time_of(&s, 0, 1), angle);
    ck_assert(isinf(time_of(&s, angle - 1e-7, angle - 1e-7)));
    ck_assert_double_eq(time_of(&s, angle + 1e-7, angle + 1e-7), 0);
    s.def.clearance = 3;
    const palpa_sweep_hit hit = sweep(&s, (double[]){0}, (double[]){1});
    ck_assert(hit.time == 0 && hit.triangles[0] == 0 && hit.triangles[1] == 0);
    close_scene(&s);
}
END_TEST

START_TEST(a_start_in_touch_is_a_hit_unless_allowed)
{
    scene s;
    open_post(&s, PALPA_REVOLUTE_JOINT, 1);
    const palpa_sweep_hit hit = sweep(&s, (double[]){0.523}, (double[]){0});
    ck_assert_double_eq(hit.time, 0);
    ck_assert_double_le(hypot(hit.point[0] - 0.78, hit.point[1] - 0.45), 0.0015);
    ck_assert_double_eq(time_of(&s, 0.523, 0.523), 0);
    ck_assert(isinf(time_of(&s, 0.5, 0.5)));
    s.def.allowed = palpa_indices((uint32_t[]){2, 1}, 1);
    ck_assert(isinf(time_of(&s, 0.523, 0)));
    close_scene(&s);
}
END_TEST

START_TEST(a_link_within_an_obstacle_is_free_until_it_meets_the_surface)
{
    scene s;
    open_scene(&s, PALPA_PRISMATIC_JOINT, (double[]){-2, -2, -2}, (double[]){2, 2, 2}, 1);
    ck_assert(isinf(time_of(&s, 0, 1)));
    assert_just_before(time_of(&s, 0, 4), 1.995 / 4);
    close_scene(&s);
}
END_TEST

START_TEST(ball_and_floating_joints_take_the_shorter_turn)
{
    const double from[7] = {0, 0, 0, 2, 0, 0, 0}, to[7] = {0, 0, 0.5, -cos(0.5), 0, 0, -sin(0.5)};
    scene s;
    open_post(&s, _i ? PALPA_BALL_JOINT : PALPA_FLOATING_JOINT, 1);
    assert_just_before(sweep(&s, from + (_i ? 3 : 0), to + (_i ? 3 : 0)).time,
                       angle_to(0.781F, 0.449F, 0));
    close_scene(&s);
}
END_TEST

START_TEST(a_held_object_moves_with_its_link)
{
    scene s;
    open_post(&s, PALPA_PRISMATIC_JOINT, 1);
    const palpa_pose held = palpa_pose_at(0, -0.25, 0), beyond = palpa_pose_at(0, 0.25, 0);
    const palpa_object objects[3] = {
        {.mesh = s.post.mesh, .pose = &beyond}, {.mesh = s.post.mesh, .pose = &held}, s.post};
    s.def.objects = objects;
    s.def.object_count = 3;
    s.def.holders = (uint32_t[]){PALPA_NO_LINK, 1, PALPA_NO_LINK};
    const palpa_sweep_hit hit = sweep(&s, (double[]){0}, (double[]){1});
    assert_just_before(hit.time, 0.248);
    ck_assert(hit.link == 1 && hit.held == 1 && hit.object == 2);
    s.def.allowed = palpa_indices((uint32_t[]){3, 4}, 1);
    assert_just_before(time_of(&s, 0, 1), 0.444);
    close_scene(&s);
}
END_TEST

START_TEST(bad_input_is_refused)
{
    scene s;
    open_post(&s, PALPA_CONTINUOUS_JOINT, 1);
    palpa_sweeper *sweeper = sweeper_of(s.context, &s.def), *other = NULL;
    palpa_sweep_hit hits[2] = {{.time = -1}};
    const double from[2] = {0, 0}, ends[2][2] = {{1, NAN}, {1, 1e5}};
    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(palpa_sweep_robot(sweeper, from, ends[i], 2, hits),
                         PALPA_INVALID_ARGUMENT);
        ASSERT_CONTAINS(palpa_context_message(s.context), "motion 1: ");
        ck_assert_double_eq(hits[0].time, -1);
    }
    ck_assert_int_eq(palpa_sweep_robot(sweeper, NULL, from, 1, hits), PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(palpa_check_motions(sweeper, from, from, 1, NULL), PALPA_INVALID_ARGUMENT);
    ASSERT_OK(s.context, palpa_sweep_robot(sweeper, NULL, NULL, 0, NULL));

    palpa_sweeper_def defs[4] = {s.def, s.def, s.def, s.def};
    defs[0].clearance = NAN;
    defs[1].holders = (uint32_t[]){2};
    defs[2].allowed = palpa_indices((uint32_t[]){0, 3}, 1);
    defs[3].objects = &(palpa_object){.mesh = s.post.mesh, .self = true};
    const char *words[4] = {"clearance", "holder", "allowed", "object 0"};
    for (int i = 0; i < 4; i++) {
        ck_assert_int_eq(palpa_create_sweeper(s.context, defs + i, &other), PALPA_INVALID_ARGUMENT);
        ASSERT_CONTAINS(palpa_context_message(s.context), words[i]);
        ck_assert_ptr_null(other);
    }
    palpa_destroy_sweeper(sweeper);
    close_scene(&s);
}
END_TEST

START_TEST(a_robot_too_far_for_float32_is_refused)
{
    scene s;
    open_post(&s, PALPA_PRISMATIC_JOINT, 1);
    palpa_sweeper *sweeper = sweeper_of(s.context, &s.def);
    bool blocked = false;
    ck_assert_int_eq(palpa_check_motions(sweeper, (double[]){0}, (double[]){1e6}, 1, &blocked),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(s.context), "nearer origin");
    assert_just_before(time_of(&s, -1e4, 1e4), 0.5 + 0.444 / 2e4);
    palpa_destroy_sweeper(sweeper);
    close_scene(&s);
}
END_TEST

START_TEST(nothing_to_hit_is_free)
{
    scene s;
    open_post(&s, PALPA_REVOLUTE_JOINT, 1);
    s.def.object_count = 0;
    s.def.self = _i;
    ck_assert(isinf(time_of(&s, 0, 1)));
    close_scene(&s);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_test(add_group(suite, "small"), a_bar_hits_a_post_that_samples_would_miss);
    TCase *group = add_group(suite, "closed_forms");
    tcase_add_loop_test(group, units_and_short_motions_are_as_precise, 0, 3);
    tcase_add_test(group, whole_turns_find_a_thin_wire);
    tcase_add_loop_test(group, what_misses_by_a_rounding_is_free, 0, 3);
    tcase_add_test(group, a_clearance_stops_it_sooner);
    tcase_add_test(group, a_start_in_touch_is_a_hit_unless_allowed);
    tcase_add_test(group, a_link_within_an_obstacle_is_free_until_it_meets_the_surface);
    tcase_add_loop_test(group, ball_and_floating_joints_take_the_shorter_turn, 0, 2);
    tcase_add_test(group, a_held_object_moves_with_its_link);
    tcase_add_test(group, bad_input_is_refused);
    tcase_add_test(group, a_robot_too_far_for_float32_is_refused);
    tcase_add_loop_test(group, nothing_to_hit_is_free, 0, 2);
}
