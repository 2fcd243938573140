/* The key `plan` of scene files, from C. Paths are judged by playing them back. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "palpa/scene_plan.h"
#include "support/crossings.h"
#include "support/scenes.h"

static palpa_error error;

#define MUST(call) ck_assert_msg((call) == PALPA_OK, "%s: %s", #call, error.message)

#define ARM "'name': 'arm', 'type': 'articulated', 'arm': {}"
#define WALL "'name': 'wall', 'type': 'static', 'box': {'size': [0.01, 0.4, 0.4]}"
#define GOAL "'goal': {'position': [1, 0, 0]}"

typedef struct planned {
    palpa_scene *scene;
    palpa_scene_plan *plan;
    const palpa_path *path;
} planned;

static planned plan_file(const char *path, palpa_plan_outcome outcome)
{
    planned p;
    MUST(palpa_read_scene(path, &p.scene, &error));
    MUST(palpa_create_scene_plan(p.scene, test_context(), &p.plan, &error));
    const palpa_scene_plan_info *info = palpa_describe_scene_plan(p.plan);
    const palpa_search search = {info->search.seed, .time_limit = 400};
    MUST(palpa_search_scene_plan(p.plan, &search, &error));
    p.path = info->path;
    ck_assert_msg(p.path->outcome == outcome, "outcome %d: %s", p.path->outcome, p.path->reason);
    return p;
}

static planned plan_text(const char *text, palpa_plan_outcome outcome)
{
    return plan_file(write_json("plan.json", text), outcome);
}

static planned plan_example(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.json", getenv("PALPA_EXAMPLES"), name);
    return plan_file(path, PALPA_PATH_FOUND);
}

static void drop(planned p)
{
    palpa_destroy_scene_plan(p.plan);
    palpa_destroy_scene(p.scene);
}

/* Runs the playback to its end. In no frame may `watched`, if it is named, touch the obstacle, and
 * nothing may ever push that. Drops the plan, which the playback must outlive. */
static palpa_scene *play(planned p, const char *watched, const char *obstacle)
{
    palpa_scene *scene = NULL;
    MUST(palpa_play_scene_plan(p.plan, &scene, &error));
    drop(p);
    MUST(palpa_start_scene(scene, test_context(), (palpa_progress){0}, &error));
    while (palpa_scene_frame(scene) < palpa_scene_step_count(scene)) {
        MUST(palpa_step_scene(scene, &error));
        ck_assert(dvec_largest(dvec_at(palpa_scene_wrench(scene, obstacle).force, 0)) == 0);
        if (watched)
            ck_assert(!surfaces_meet(palpa_scene_body(scene, watched),
                                     palpa_scene_body(scene, obstacle)));
    }
    return scene;
}

static void check_place(const double *place, dvec expected, double tolerance)
{
    ck_assert_msg(dvec_length(dvec_sub(dvec_at(place, 0), expected)) <= tolerance,
                  "it is at %.9g, %.9g, %.9g", place[0], place[1], place[2]);
}

START_TEST(every_example_makes_a_planner)
{
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/plan_*.json", getenv("PALPA_EXAMPLES"));
    glob_t files;
    ck_assert_int_eq(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        planned p = {0};
        MUST(palpa_read_scene(files.gl_pathv[i], &p.scene, &error));
        MUST(palpa_create_scene_plan(p.scene, test_context(), &p.plan, &error));
        ck_assert_pstr_eq(palpa_scene_warning(p.scene, 0), NULL);
        drop(p);
    }
    globfree(&files);
}
END_TEST

/* The planners' own suites prove such paths. */
START_TEST(the_guided_examples_have_paths)
{
    static const char *const names[] = {"plan_walls",   "plan_tunnel", "plan_soft_catheter",
                                        "plan_bridge",  "plan_pipes",  "plan_debris",
                                        "plan_catheter"};
    const planned p = plan_example(names[_i]);
    const palpa_scene_plan_info *info = palpa_describe_scene_plan(p.plan);
    ck_assert_uint_gt(p.path->count, 2);
    ck_assert(!info->soft || info->soft->volume_change <= 0.05);
    ck_assert(!info->catheter || info->catheter->arrives);
    drop(p);
}
END_TEST

START_TEST(the_shovel_turns_to_pass_its_gap)
{
    palpa_scene *scene = play(plan_example("plan_gap"), "part", "plate");
    check_place(state_of(palpa_scene_body(scene, "part")).pose.position, (dvec){0.04, 0.03, -0.2},
                1e-6);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_pumas_motors_take_it_through_the_room)
{
    const planned p = plan_example("plan_room");
    ck_assert_uint_gt(p.path->count, 2);
    palpa_scene *scene = play(p, NULL, "room");
    const double goal[6] = {2.35, 0.3, -0.5, 0, 0.5, 0};
    double q[6], v[6];
    OK(palpa_read_jointed_state(palpa_scene_jointed_body(scene, "puma"), q, v));
    for (int k = 0; k < 6; k++)
        ck_assert_double_eq_tol(q[k], goal[k], 1e-3);
    palpa_destroy_scene(scene);
}
END_TEST

/* The arm stands off the origin, turned, and in its table. Only the pole is in the post's way. */
START_TEST(a_placed_arm_carries_a_pole_to_a_links_goal)
{
    const planned p = plan_text(
        "{'bodies': [{" ARM ", 'position': [2, 1, 0.5], 'rotation': [1, 0, 0, 1]},"
        " {'name': 'table', 'type': 'static', 'box': {'size': [1, 1, 0.1]}, 'position': [2, 1, "
        "0.46]},"
        " {'name': 'pole', 'type': 'rigid', 'box': {'size': [0.01, 0.01, 0.4]}, 'position': [2, 1, "
        "2.1]},"
        " {'name': 'post', 'type': 'static', 'box': {'size': [0.02, 0.6, 0.02]}, 'position': [2.2, "
        "1, 2.1]}],"
        " 'attachments': [{'body': 'pole', 'to': 'arm', 'link': 'link7'}], 'ignore': [['arm', "
        "'table']],"
        " 'plan': {'body': 'arm', 'clearance': 0.01,"
        " 'goal': {'link': 'grip', 'position': [2.6, 1, 1.2], 'rotation': [1, 0, 1, 0]}}}",
        PALPA_PATH_FOUND);
    ck_assert_str_eq(palpa_describe_scene_plan(p.plan)->link, "grip");
    palpa_pose poses[32];
    const palpa_robot *robot = palpa_scene_robot(p.scene, "arm");
    MUST(palpa_find_link_poses(robot, p.path->waypoints, poses, &error));
    const double reach = 2.1 - 0.5 - poses[palpa_find_link(robot, "grip")].position[2];
    palpa_scene *scene = play(p, "pole", "post");
    check_place(state_of(palpa_scene_body(scene, "pole")).pose.position,
                (dvec){2.6 + reach, 1, 1.2}, 1e-4);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(a_far_scene_is_planned_as_a_near_one)
{
    const double x = _i ? 5e6 : 0;
    char text[1024];
    snprintf(text, sizeof text,
             "{'bodies': [{" BRICK ", 'position': [%.9g, 0, 0]}, {" WALL
             ", 'position': [%.9g, 0, 0]}],"
             " 'plan': {'body': 'brick', 'method': 'roadmap', 'goal': {'position': [%.9g, 0, 0]}}}",
             x, x + 0.06, x + 0.12);
    const planned p = plan_text(text, PALPA_PATH_FOUND);
    check_place(p.path->waypoints, (dvec){x, 0, 0}, 1e-9);
    check_place(p.path->waypoints + 7 * (p.path->count - 1), (dvec){x + 0.12, 0, 0}, 1e-9);
    double aside = 0;
    for (const double *w = p.path->waypoints; w < p.path->waypoints + 7 * p.path->count; w += 7)
        aside = fmax(aside, fmax(fabs(w[1]), fabs(w[2])));
    ck_assert_double_ge(aside, 0.2);
    drop(p);
}
END_TEST

START_TEST(ignored_pairs_and_clearances_count)
{
    const char *const keys[][2] = {{"['wall', 'brick']", ""}, {"", ", 'clearance': 0.02"}};
    char text[1024];
    snprintf(text, sizeof text,
             "{'bodies': [{" BRICK "}, {" WALL ", 'position': [0.07, 0, 0]}], 'ignore': [%s],"
             " 'plan': {'body': 'brick', " GOAL "%s}}",
             keys[_i][0], keys[_i][1]);
    const planned p = plan_text(text, _i ? PALPA_START_BLOCKED : PALPA_PATH_FOUND);
    ck_assert_double_eq_tol(p.path->length, !_i, 1e-12);
    drop(p);
}
END_TEST

START_TEST(a_goal_beyond_the_bounds_is_called_so)
{
    const planned p = plan_text("{'bodies': [{" BRICK "}], 'plan': {'body': 'brick', " GOAL
                                ", 'bounds': {'min': [0, 0, 0], 'max': [0.5, 0, 0]}}}",
                                PALPA_GOAL_BLOCKED);
    ASSERT_CONTAINS(p.path->reason, "bound");
    drop(p);
}
END_TEST

START_TEST(a_picture_shows_the_start_the_goal_and_the_track)
{
    const planned p = plan_example("plan_gap");
    static uint8_t pixels[3 * 480 * 360];
    MUST(palpa_draw_scene_plan(p.plan, (palpa_picture){pixels, 480, 360}, &error));
    /* Blue, orange and red: their counts, and the sums of their rows. */
    double counts[3] = {0}, rows[3] = {0};
    for (size_t i = 0; i < sizeof pixels / 3; i++) {
        const int r = pixels[3 * i], g = pixels[3 * i + 1], b = pixels[3 * i + 2];
        const bool is[3] = {b > 2 * r, r > 2 * b && g > 1.3 * b, r > 2 * g && b > g};
        const size_t row = i / 480;
        for (int k = 0; k < 3; k++)
            counts[k] += is[k], rows[k] += is[k] ? (double)row : 0;
    }
    ck_assert(counts[0] > 50 && counts[1] > 50 && counts[2] > 50);
    ck_assert(rows[0] / counts[0] < rows[2] / counts[2] &&
              rows[2] / counts[2] < rows[1] / counts[1]);
    drop(p);
}
END_TEST

static bool refuse(void *user, double fraction)
{
    (void)user;
    return fraction < 0;
}

static void check_refusal(palpa_status status, const char *part)
{
    ck_assert_int_eq(status, PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, part);
}

START_TEST(a_cancelled_search_leaves_no_path)
{
    const planned p = plan_example("plan_gap");
    const palpa_search search = {.time_limit = 400, .progress.report = refuse};
    ck_assert_int_eq(palpa_search_scene_plan(p.plan, &search, &error), PALPA_CANCELLED);
    ck_assert_uint_eq(p.path->count, 0);
    palpa_scene *playback = NULL;
    palpa_scene_plan *plan = NULL;
    uint8_t pixel[3];
    check_refusal(palpa_play_scene_plan(p.plan, &playback, &error), "found a path");
    check_refusal(palpa_draw_scene_plan(p.plan, (palpa_picture){pixel, 1, 1}, &error),
                  "found a path");
    check_refusal(palpa_search_scene_plan(p.plan, &(palpa_search){0}, &error), "time_limit");
    check_refusal(palpa_search_scene_plan(NULL, NULL, &error), "NULL");
    check_refusal(palpa_write_scene_plan(NULL, NULL, &error), "NULL");
    check_refusal(palpa_write_scene_plan(p.plan, NULL, &error), "palpa_default_recording_def");
    check_refusal(palpa_create_scene_plan(p.scene, NULL, &plan, &error), "NULL");
    ck_assert(!plan && !playback && !palpa_describe_scene_plan(NULL));
    drop(p);
}
END_TEST

#define FOR_BRICK "{" BRICK "}], 'plan': {'body': 'brick', "
#define FOR_ARM "{" ARM "}], 'plan': {'body': 'arm', "
#define IN_WALL "{" WALL "}], 'plan': {'catheter': {'vessel': 'wall', "
#define WAY "'entry': [0, 0, 0], 'direction': [0, 1, 0], 'target': [0, 0.1, 0]"

static const char *const mistakes[][2] = {
    {"{" BRICK "}], 'plan': []", "object"},
    {"{" BRICK "}], 'plan': {}", "or a \"catheter\""},
    {"{" BRICK "}], 'plan': {'body': 'brik', " GOAL "}", "brick"},
    {FOR_BRICK "'seed': 1}", "goal"},
    {FOR_BRICK "'position': [1, 0, 0]}", "inside the plan's \"goal\""},
    {FOR_BRICK "'goal': {}}", "needs a \"position\""},
    {FOR_BRICK "'goal': {'q': [0]}}", "only an articulated"},
    {FOR_BRICK "'goal': {'position': [1, 0]}}", "position"},
    {FOR_BRICK GOAL ", 'time_limt': 1}", "time_limit"},
    {FOR_BRICK GOAL ", 'time_limit': 0}", "time_limit"},
    {FOR_BRICK GOAL ", 'seed': -1}", "seed"},
    {FOR_BRICK GOAL ", 'clearance': -1}", "clearance"},
    {FOR_BRICK GOAL ", 'method': 'rrt'}", "trees"},
    {FOR_BRICK GOAL ", 'method': 'snake'}", "floating"},
    {FOR_BRICK GOAL ", 'stays_inside': true}", "for a rigid part"},
    {FOR_BRICK GOAL ", 'bounds': {'min': [0, 1, 0], 'max': [1, 0, 1]}}", "above max"},
    {FOR_BRICK GOAL ", 'bounds': {'min': [0, 0, 0], 'max': [0, 0, 0]}}", "one point"},
    {FOR_ARM "'goal': {'q': {'joint2': 90}}}", "goes from -2.09"},
    {FOR_ARM "'goal': {'q': [0, 0]}}", "8"},
    {FOR_ARM "'goal': {'q': {}, 'position': [1, 0, 0]}}", "one or the other"},
    {FOR_ARM "'goal': {'link': 'grp', 'position': [1, 0, 0]}}", "grip"},
    {FOR_ARM "'goal': {'link': 'base', 'position': [1, 0, 0]}}", "no joint moves"},
    {"{" CUBE "}], 'plan': {'body': 'cube', " GOAL ", 'volume_change': 5}", "5% is 0.05"},
    {"{" CUBE "}], 'plan': {'body': 'cube', " GOAL ", 'clearance': 1}", "for a soft body"},
    {"{" CUBE ", 'pin': [{'min': [0, 0, 0], 'max': [1, 1, 1]}]}], 'plan': {'body': 'cube', " GOAL
     "}",
     "must be free"},
    {"{'name': 'c', 'type': 'cloth', 'sheet': {'size': [1, 1]}}], 'plan': {'body': 'c', " GOAL "}",
     "a cloth cannot"},
    {IN_WALL "'entry': [0, 0, 0]}}", "direction"},
    {IN_WALL WAY ", 'diameter': 1.35}}", "0.00135 for 1.35 mm"},
    {IN_WALL WAY ", 'bending_stiffness': 0}}", "bending_stiffness"},
    {IN_WALL WAY "}, 'body': 'wall'}", "for a catheter"},
    {IN_WALL "'entry': [0, 0, 0], 'direction': [0, 0, 0], 'target': [0, 0.1, 0]}}",
     "other than zero"},
    {"{'name': 'c', 'type': 'static', 'course': {'kind': 'tunel'}}]", "tunnel"},
    {"{'name': 'c', 'type': 'static', 'course': {'kind': 'artery', 'count': 9}}]", "from 1 to 5"},
    {"{" BLOCK ", 'path': [{'time': 1, 'mesh': 'none.obj'}]}]", "none.obj"},
    {"{" BLOCK ", 'path': [{'time': 1, 'mesh': 'one.obj'}]}]",
     "has 3 vertices, but the body has 8"},
    {"{" BLOCK ", 'path': [{'time': 0, 'mesh': 'one.obj'}]}]", "a later time"}};

START_TEST(a_mistake_is_named)
{
    char text[1024];
    snprintf(text, sizeof text, "{'bodies': [%s}", mistakes[_i][0]);
    write_json("one.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    palpa_scene *scene = NULL;
    ck_assert_int_ne(palpa_read_scene(write_json("bad.json", text), &scene, &error), PALPA_OK);
    ASSERT_CONTAINS(error.message, mistakes[_i][1]);
}
END_TEST

START_TEST(a_target_in_another_unit_gets_a_warning)
{
    palpa_scene *scene = NULL;
    MUST(
        palpa_read_scene(write_json("far.json", "{'bodies': [" IN_WALL "'entry': [0, 0, 0], "
                                                "'direction': [0, 1, 0], 'target': [0, 100, 0]}}}"),
                         &scene, &error));
    ASSERT_CONTAINS(palpa_scene_warning(scene, 0), "target is far");
    palpa_destroy_scene(scene);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "plans");
    tcase_add_test(group, every_example_makes_a_planner);
    tcase_add_loop_test(group, the_guided_examples_have_paths, 0, 7);
    tcase_add_test(group, the_shovel_turns_to_pass_its_gap);
    tcase_add_test(group, the_pumas_motors_take_it_through_the_room);
    tcase_add_test(group, a_placed_arm_carries_a_pole_to_a_links_goal);
    tcase_add_loop_test(group, a_far_scene_is_planned_as_a_near_one, 0, 2);
    tcase_add_loop_test(group, ignored_pairs_and_clearances_count, 0, 2);
    tcase_add_test(group, a_goal_beyond_the_bounds_is_called_so);
    tcase_add_test(group, a_picture_shows_the_start_the_goal_and_the_track);
    tcase_add_test(group, a_cancelled_search_leaves_no_path);
    tcase_add_loop_test(group, a_mistake_is_named, 0, sizeof mistakes / sizeof *mistakes);
    tcase_add_test(group, a_target_in_another_unit_gets_a_warning);
}
