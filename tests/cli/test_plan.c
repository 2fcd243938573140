/* palpa plan, for each thing that it moves, and the playbacks that it writes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "palpa/mesh_file.h"
#include "program.h"
#include "support/scenes.h"

enum {
    MOST_ROWS = 512,
    MOST_COLUMNS = 32
};

/* Its bounds leave no way round. */
#define PLATE(radius)                                                                              \
    "{'name': 'plate', 'type': 'static', 'socket': {'size': [0.6, 0.6, 0.02], 'radius': " radius   \
    "}}"
#define BOUNDS "'bounds': {'min': [-0.15, -0.15, -0.2], 'max': [0.15, 0.15, 0.2]}"

typedef struct table {
    char heading[1024];
    double rows[MOST_ROWS][MOST_COLUMNS];
    size_t count;
    const double *last;
} table;

static const table *read_table(const char *name)
{
    static table t;
    FILE *file = fopen(scratch_path(name), "r");
    ck_assert_msg(file, "%s is missing", name);
    ck_assert_ptr_nonnull(fgets(t.heading, sizeof t.heading, file));
    char line[2048];
    for (t.count = 0; fgets(line, sizeof line, file); t.count++) {
        ck_assert_uint_lt(t.count, MOST_ROWS);
        char *at = line;
        for (size_t k = 0; k < MOST_COLUMNS && *at; k++, at++)
            t.rows[t.count][k] = strtod(at, &at);
    }
    fclose(file);
    t.last = t.rows[t.count - 1];
    return &t;
}

static palpa_mesh_measures measure_frame(const char *start, size_t frame, const char *format)
{
    char name[128];
    snprintf(name, sizeof name, "%s_%04zu.%s", start, frame, format);
    palpa_mesh mesh;
    palpa_mesh_measures measures;
    ck_assert_msg(palpa_read_mesh(scratch_path(name), &mesh, NULL) == PALPA_OK, "%s", name);
    ck_assert_int_eq(palpa_measure_mesh(&mesh, &measures, NULL), PALPA_OK);
    palpa_free_mesh(&mesh);
    return measures;
}

/* The playback must leave the body as its last frame shows it. */
static void check_playback(const char *playback, const char *body, palpa_mesh_measures last)
{
    const outcome result = RUN_PALPA("simulate", scratch_path(playback), "--json");
    ASSERT_EXIT(result, 0);
    const json_t *end = json_object_get(json_object_get(result.json, "bodies"), body);
    for (int k = 0; k < 3; k++) {
        const char index[2] = {(char)('0' + k)};
        ck_assert_double_eq_tol(number_at(json_object_get(end, "min"), index), last.min[k], 1e-5);
        ck_assert_double_eq_tol(number_at(json_object_get(end, "max"), index), last.max[k], 1e-5);
    }
}

static void check_outcome(outcome result, const char *expected)
{
    ASSERT_EXIT(result, 0);
    const bool found = strcmp(expected, "found") == 0;
    ck_assert_msg(strcmp(json_string_value(json_object_get(result.json, "outcome")), expected) == 0,
                  "%s", result.out);
    ck_assert(json_is_true(json_object_get(result.json, "found")) == found);
    ck_assert(found == (number_at(result.json, "waypoints") > 0));
    ck_assert(found || json_string_length(json_object_get(result.json, "reason")) > 0);
}

/* A cube of 4 cm, and a hole at the origin. */
static const char *part_scene(double start_z, double goal_z, const char *radius)
{
    char text[1024];
    snprintf(text, sizeof text,
             "{'bodies': [{'name': 'part', 'type': 'rigid', 'box': {'size': [0.04, 0.04, 0.04]},"
             " 'position': [0.12, 0, %g]}, " PLATE(
                 "%s") "], 'plan': {'body': 'part', 'seed': 3,"
                       " 'time_limit': 1e5, 'goal': {'position': [0.12, 0.1, %g], 'rotation': [0, "
                       "0, 0, 2]}, " BOUNDS "}}",
             start_z, radius, goal_z);
    return write_json("part.json", text);
}

START_TEST(a_part_goes_through_its_hole)
{
    const outcome result = RUN_PALPA("plan", part_scene(0.1, -0.1, "0.05"), "--json", "--out",
                                     scratch_path("part"), "--format", "ply", "--png");
    check_outcome(result, "found");
    const table *t = read_table("part/path.csv");
    ck_assert_str_eq(t->heading, "x,y,z,qw,qx,qy,qz\n");
    ck_assert_double_eq(number_at(result.json, "waypoints"), (double)t->count);
    ck_assert_double_ge(number_at(result.json, "length"), acos(-1));
    const double ends[2][7] = {{0.12, 0, 0.1, 1, 0, 0, 0}, {0.12, 0.1, 0.1, 0, 0, 0, 1}};
    for (int k = 0; k < 7; k++) {
        ck_assert_double_eq_tol(t->rows[0][k], ends[0][k], 1e-12);
        ck_assert_double_eq_tol(fabs(t->last[k]), ends[1][k], 1e-12);
    }
    /* The ball within the cube must fit, wherever its centre is level with the plate. */
    for (size_t i = 1; i < t->count; i++) {
        const double *a = t->rows[i - 1], *b = t->rows[i], share = a[2] / (a[2] - b[2]);
        if (a[2] * b[2] <= 0)
            ck_assert_double_le(hypot(a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])),
                                0.05 - 0.02);
    }
    const palpa_mesh_measures last = measure_frame("part/part", t->count - 1, "ply");
    ck_assert_double_eq_tol(last.max[2], -0.08, 1e-7);
    ck_assert_double_eq_tol(measure_frame("part/plate", t->count - 1, "ply").max[0], 0.3, 1e-7);
    ASSERT_CONTAINS(text_of("part/path.png"), "PNG");
    check_playback("part/playback.json", "part", last);
}
END_TEST

START_TEST(the_seed_decides_the_path)
{
    static char first[1 << 16];
    const char *const options[][2] = {
        {"--format", "vtu"}, {"--seed", "3"}, {"--repeat", "2"}, {"--seed", "4"}};
    for (int i = 0; i < 4; i++) {
        const outcome result = RUN_PALPA("plan", part_scene(0.1, -0.1, "0.05"), "--out",
                                         scratch_path("seeds"), options[i][0], options[i][1]);
        ASSERT_EXIT(result, 0);
        ASSERT_CONTAINS(result.out, "a path was found");
        if (i == 0)
            snprintf(first, sizeof first, "%s", text_of("seeds/path.csv"));
        ck_assert((strcmp(first, text_of("seeds/path.csv")) == 0) == (i < 3));
    }
}
END_TEST

/* The ball within the cube fits the wider hole, so only the narrower is proven to stop it. */
START_TEST(no_path_is_an_answer_and_leaves_no_earlier_one)
{
    static const char *const outcomes[] = {"start_blocked", "goal_blocked", "out_of_time",
                                           "no_route"};
    ASSERT_EXIT(RUN_PALPA("plan", part_scene(0.1, 0.15, "0.05"), "--out", scratch_path("none")), 0);
    ck_assert(scratch_has("none/path.csv") && scratch_has("none/part_0001.vtu"));
    const outcome result = RUN_PALPA(
        "plan",
        part_scene(_i == 0 ? 0.02 : 0.1, _i == 1 ? -0.02 : -0.1, _i == 2 ? "0.021" : "0.019"),
        "--json", "--time-limit", _i == 2 ? "0.3" : "1000", "--out", scratch_path("none"));
    check_outcome(result, outcomes[_i]);
    if (_i < 2)
        ASSERT_CONTAINS(result.out, "\\\"plate\\\"");
    ck_assert(!scratch_has("none/path.csv") && !scratch_has("none/playback.json") &&
              !scratch_has("none/part_0000.vtu"));
}
END_TEST

START_TEST(ctrl_c_ends_a_search)
{
    const char *folder = scratch_path("stopped");
    const outcome result = interrupt_program(
        folder, (const char *[]){"plan", part_scene(0.1, -0.1, "0.021"), "--out", folder, NULL});
    ck_assert_int_eq(result.code, 1);
    ASSERT_CONTAINS(result.err, "interrupted");
    ck_assert(!*result.out && !scratch_has("stopped/path.csv"));
}
END_TEST

/* Case R1: the post blocks from 0.516 to 0.530 rad, which samples every 0.05 rad all miss. */
START_TEST(a_link_does_not_jump_a_thin_post)
{
    write_json("rod.urdf",
               "<robot name='r'><link name='base'/><link name='rod'><collision>"
               "<origin xyz='0.5 0 0'/><geometry><box size='1 0.01 0.01'/></geometry></collision>"
               "</link><joint name='swing, left' type='revolute'><parent link='base'/>"
               "<child link='rod'/><axis xyz='0 0 1'/>"
               "<limit lower='0' upper='1' effort='1' velocity='1'/></joint></robot>");
    char text[1024];
    snprintf(text, sizeof text,
             "{'bodies': [{'name': 'r', 'type': 'articulated', 'urdf': 'rod.urdf'}, {'name': "
             "'post', 'type': 'static', 'box': {'size': [0.002, 0.002, 2]}, 'position': [0.78, "
             "0.45, 0]}], 'plan': {'body': 'r', 'goal': {'q': [%g]}, 'time_limit': %g}}",
             _i ? 1 : 0.51, _i ? 0.3 : 1000);
    const outcome result =
        RUN_PALPA("plan", write_json("post.json", text), "--json", "--out", scratch_path("post"));
    if (_i) {
        ASSERT_EXIT(result, 0);
        ck_assert(json_is_false(json_object_get(result.json, "found")));
        return;
    }
    check_outcome(result, "found");
    ck_assert_double_eq_tol(number_at(result.json, "length"), 0.51, 1e-12);
    const table *t = read_table("post/path.csv");
    ck_assert_str_eq(t->heading, "\"swing, left\"\n");
    const palpa_mesh_measures last = measure_frame("post/r", t->count - 1, "vtu");
    ck_assert_double_eq_tol(last.max[1], sin(0.51) + 0.005 * cos(0.51), 1e-6);
    check_playback("post/playback.json", "r", last);
}
END_TEST

static outcome plan_ball(const char *type)
{
    char text[1024];
    snprintf(text, sizeof text,
             "{'bodies': [{'name': 'ball', 'type': '%s', 'sphere': {'radius': 0.05, 'cells': 4},"
             " 'position': [0, 0, 0.1]}, " PLATE(
                 "0.045") "], 'plan': {'body': 'ball', 'goal':"
                          " {'position': [0, 0, -0.1]}, 'volume_change': 0.04, " BOUNDS "}}",
             type);
    return RUN_PALPA("plan", write_json("ball.json", text), "--json", "--out", scratch_path("ball"),
                     "--time-limit", "1000");
}

START_TEST(a_soft_ball_passes_where_a_rigid_one_cannot)
{
    const outcome result = plan_ball("soft");
    check_outcome(result, "found");
    ck_assert_double_le(number_at(result.json, "volume_change"), 0.04);
    ck_assert_double_gt(number_at(result.json, "peak_energy"), 0);
    const table *t = read_table("ball/path.csv");
    ck_assert_str_eq(t->heading, "x,y,z\n");
    ck_assert_double_eq_tol(t->last[2] - t->rows[0][2], -0.2, 1e-5);
    const double volume = measure_frame("ball/ball", 0, "vtu").volume;
    for (size_t i = 1; i < t->count; i++)
        ck_assert_double_eq_tol(measure_frame("ball/ball", i, "vtu").volume / volume, 1, 0.04);
    check_playback("ball/playback.json", "ball", measure_frame("ball/ball", t->count - 1, "vtu"));
    check_outcome(plan_ball("rigid"), "no_route");
}
END_TEST

START_TEST(a_snake_takes_its_goal_from_the_course)
{
    const char *scene = write_json(
        "snake.json",
        "{'bodies': [{'name': 'snake', 'type': 'articulated', 'base': 'floating', 'chain': "
        "{'count': 20, 'length': 0.02, 'radius': 0.005, 'mass': 0.01}, 'position': [0.5, 2, 0], "
        "'rotation': [1, 0, -1, 0]}, {'name': 'tunnel', 'type': 'static', 'course': {'kind': "
        "'tunnel'}, 'position': [1, 2, 0]}], 'plan': {'body': 'snake', 'time_limit': 1000}}");
    const outcome result = RUN_PALPA("plan", scene, "--json", "--out", scratch_path("snake"));
    check_outcome(result, "found");
    const table *t = read_table("snake/path.csv");
    ASSERT_CONTAINS(t->heading, "x,y,z,qw,qx,qy,qz,joint2,joint3");
    ck_assert_double_eq_tol(t->rows[0][0], 0.52, 1e-9);
    const palpa_course_def def = palpa_default_course_def(PALPA_TUNNEL);
    palpa_course course;
    ck_assert_int_eq(palpa_make_course(&def, &course, NULL), PALPA_OK);
    const palpa_mesh_measures last = measure_frame("snake/snake", t->count - 1, "vtu");
    ck_assert_double_eq_tol(last.max[0], 1 + course.goal[0], 0.01);
    palpa_free_mesh(&course.mesh);
    check_playback("snake/playback.json", "snake", last);
}
END_TEST

/* The pipe is in mm, and has one elbow. */
static outcome plan_catheter(const char *keys)
{
    char text[1024];
    snprintf(text, sizeof text,
             "{'bodies': [{'name': 'pipe', 'type': 'static', 'scale': 0.001, 'course': {'kind': "
             "'pipes', 'count': 1, 'opening': 6, 'triangles': 3000}}], 'plan': {'time_limit': 1000,"
             " 'catheter': {'vessel': 'pipe', %s}}}",
             keys);
    return RUN_PALPA("plan", write_json("pipe.json", text), "--json", "--out", scratch_path("pipe"),
                     "--png");
}

START_TEST(catheters_can_be_compared)
{
    static const char *const keys[] = {"peak_wall_force", "peak_base_force", "min_bend_radius"};
    double supple[3];
    outcome result = plan_catheter("'bending_stiffness': 1e-4");
    check_outcome(result, "found");
    for (int k = 0; k < 3; k++)
        supple[k] = number_at(result.json, keys[k]);
    /* At rest, forces go with the stiffness, and shapes do not. */
    result = plan_catheter("'bending_stiffness': 4e-4");
    for (int k = 0; k < 3; k++)
        ck_assert_double_eq_tol(number_at(result.json, keys[k]) / supple[k], k < 2 ? 4 : 1, 0.2);
    ck_assert(json_is_true(json_object_get(result.json, "arrives")));
    ck_assert_double_ge(number_at(result.json, "peak_base_torque"), 0);

    const table *t = read_table("pipe/path.csv");
    ck_assert_str_eq(
        t->heading, "x,y,z,insertion,twist,bend_radius,wall_force,base_force,base_torque,pushed\n");
    /* The legs are 42 and 36 mm long. */
    ck_assert_double_eq_tol(t->last[0], 0.042, 1e-4);
    ck_assert_double_eq_tol(hypot(t->last[1], t->last[2]), 0.036, 1e-4);
    ck_assert_double_eq(t->last[3], number_at(result.json, "insertion_length"));
    ck_assert(t->last[3] > hypot(0.042, 0.036) && t->last[3] < 0.042 + 0.036);
    double peak = 0;
    for (size_t i = 0; i < t->count; i++)
        peak = fmax(peak, t->rows[i][6]);
    ck_assert(peak > 0 && peak <= number_at(result.json, "peak_wall_force"));
    const palpa_mesh_measures last = measure_frame("pipe/catheter", t->count - 1, "vtu");
    const double section = 0.375 * sqrt(3) * 0.00135 * 0.00135; /* of a hexagon */
    ck_assert_double_eq_tol(last.volume / section / t->last[3], 1, 0.02);
    check_playback("pipe/playback.json", "catheter", last);

    result = plan_catheter("'target': [0.02, 0.02, 0.02]");
    check_outcome(result, "goal_blocked");
    ck_assert(json_is_null(json_object_get(result.json, "peak_wall_force")));
}
END_TEST

START_TEST(bad_usage_is_refused)
{
    static const char *const usages[][3] = {
        {"--seed", "-1", "whole number"},  {"--seed", "1.5", "whole number"},
        {"--time-limit", "0", "above 0"},  {"--time-limit", "nan", "above 0"},
        {"--format", "stl", "vtu or ply"}, {"--png", "--json", "--out DIR"}};
    const char *scene = part_scene(0.1, 0.15, "0.05");
    for (size_t i = 0; i < sizeof usages / sizeof *usages; i++) {
        const outcome result = RUN_PALPA("plan", scene, usages[i][0], usages[i][1]);
        ASSERT_EXIT(result, 2);
        ASSERT_CONTAINS(result.err, usages[i][2]);
    }
    outcome result = RUN_PALPA("plan", scene, "--out", scene);
    ASSERT_EXIT(result, 1);
    result = RUN_PALPA("plan", write_json("idle.json", "{'bodies': [{" BRICK "}]}"));
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "has no \"plan\"");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "plan");
    tcase_add_test(group, a_part_goes_through_its_hole);
    tcase_add_test(group, the_seed_decides_the_path);
    tcase_add_loop_test(group, no_path_is_an_answer_and_leaves_no_earlier_one, 0, 4);
    tcase_add_test(group, ctrl_c_ends_a_search);
    tcase_add_loop_test(group, a_link_does_not_jump_a_thin_post, 0, 2);
    tcase_add_test(group, a_soft_ball_passes_where_a_rigid_one_cannot);
    tcase_add_test(group, a_snake_takes_its_goal_from_the_course);
    tcase_add_test(group, catheters_can_be_compared);
    tcase_add_test(group, bad_usage_is_refused);
}
