#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "program.h"
#include "support/scenes.h"

#define HEADER "time,x,y,z,qw,qx,qy,qz\n"
#define SLIPPERY "'material': {'friction': 0}"
#define PLATE                                                                                      \
    "{'name': 'plate', 'type': 'static', 'box': {'size': [0.2, 0.2, 0.001]}, "                     \
    "'position': [0, 0, -0.0005], " SLIPPERY "}"
#define BALL "'sphere': {'radius': 0.002}, " SLIPPERY

enum {
    MOST_ROWS = 4000,
    MOST_COLUMNS = 13
};

static double rows[MOST_ROWS][MOST_COLUMNS];
static char header[256];

/* Of the scratch file forces.csv. */
static size_t read_forces(void)
{
    FILE *file = fopen(scratch_path("forces.csv"), "r");
    ck_assert(file && fgets(header, sizeof header, file));
    size_t count = 0;
    for (char line[512]; count < MOST_ROWS && fgets(line, sizeof line, file); count++) {
        char *at = line;
        for (size_t c = 0; c < MOST_COLUMNS && *at; c++, at++)
            rows[count][c] = strtod(at, &at);
    }
    fclose(file);
    return count;
}

static double force_of(const double *row)
{
    return hypot(hypot(row[1], row[2]), row[3]);
}

#define FEEL(...) RUN_PALPA("haptics", "--json", "--out", scratch_path("forces.csv"), __VA_ARGS__)

#define FEEL_BALL(scene, replay, ...)                                                              \
    FEEL(write_json("scene.json", scene), "--tool", "ball", "--replay",                            \
         write_json("replay.csv", replay), __VA_ARGS__)

/* Whatever the scene says of the tool, it is where the replay has it. */
static const char *const scenes[] = {
    "{'step': 0.04, 'bodies': [" PLATE
    ", {'name': 'ball', 'type': 'rigid', 'velocity': [1, 0, 0], " BALL "}]}",
    "{'step': 0.04, 'duration': 0.01, 'bodies': [" PLATE ", {'name': 'ball', 'type': 'kinematic', "
    "'path': [{'time': 0, 'position': [0, 0, 1]}, {'time': 1, 'position': [0, 0, 2]}], " BALL "}]}",
    "{'step': 0.04, 'gravity': [0, 0, 0], 'bodies': [" PLATE
    ", {'name': 'ball', 'type': 'static', " BALL "}]}"};

static const char *const models[][2] = {{"--model=linear", "--stiffness=500"},
                                        {"--model=penalty", "--stiffness=500"},
                                        {"--model=penalty", "--depth=generalized"}};

static const char *const press = HEADER "0,0.03,0.01,0.003,1,0,0,0\n0.3,0.03,0.01,0,1,0,0,0\n";

/* Case T1. */
START_TEST(the_force_rises_with_each_tick_and_not_each_step)
{
    const char *const *model = models[_i / 3];
    const outcome result = FEEL_BALL(scenes[_i % 3], press, model[0], model[1]);
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq(number_at(result.json, "ticks"), 301);
    ck_assert_double_eq(number_at(result.json, "late_ticks"), 0);
    ck_assert_double_eq_tol(number_at(result.json, "simulation_hz"), 25, 1e-9);
    ck_assert_double_le(number_at(result.json, "tick_us.median"),
                        number_at(result.json, "tick_us.p999"));
    ck_assert_double_gt(number_at(result.json, "tick_us.max"), 0);
    ck_assert_uint_eq(read_forces(), 301);
    ck_assert_str_eq(header, "time,fx,fy,fz,tx,ty,tz\n");
    for (int i = 0; i <= 300; i++) {
        ck_assert_double_eq_tol(rows[i][0], 1e-3 * i, 1e-12);
        ck_assert_double_eq_tol(rows[i][3], fmax(0.005 * (i - 100), 0), 0.01);
    }
}
END_TEST

/* Case T2. */
START_TEST(a_thin_plate_holds_and_its_seams_are_not_felt)
{
    const char *slide = HEADER "0,0.02,0,0.003,1,0,0,0\n0.2,0.02,0,-0.003,1,0,0,0\n"
                               "0.5,0,0.02,-0.003,1,0,0,0\n0.8,-0.02,0,-0.003,1,0,0,0\n";
    const char *const *model = models[_i / 3];
    const outcome result = FEEL_BALL(scenes[_i % 3], slide, model[0], model[1]);
    ASSERT_EXIT(result, 0);
    ck_assert_uint_eq(read_forces(), 801);
    for (int i = 205; i <= 800; i++) {
        ck_assert_double_eq_tol(rows[i][3], 2.5, 0.01);
        ck_assert_double_lt(hypot(rows[i][1], rows[i][2]), 0.01);
    }
}
END_TEST

START_TEST(options_set_the_device_and_flags_are_reported)
{
    const outcome result = FEEL_BALL(scenes[0], press, "--stiffness=1000", "--max-force=1.5",
                                     "--rate=2000", "--simulation-hz=50", "--repeat=1");
    ASSERT_EXIT(result, 0);
    ck_assert_uint_eq(read_forces(), 601);
    ck_assert_double_eq(number_at(result.json, "steps"), 15);
    ck_assert_double_eq_tol(rows[400][3], 1, 0.02);
    ck_assert_double_eq_tol(rows[600][3], 1.5, 1e-6);
    ck_assert_double_eq_tol(number_at(result.json, "tools.ball.flags.saturated"), 100, 5);
    ASSERT_CONTAINS(result.err, "ball: the device was at its limit");
}
END_TEST

START_TEST(the_scene_places_and_scales_the_device)
{
    const char *scene =
        "{'bodies': [" PLATE ", {'name': 'ball', 'type': 'static', " BALL
        ", 'haptics': {'device': {'position': [0.03, 0.01, 0.002], "
        "'rotation': [1, 1, 0, 0], 'motion_scale': 0.5, 'stiffness': 200, 'damping': 2}}}]}";
    const outcome result =
        FEEL_BALL(scene, HEADER "7,0,0.002,0,1,0,0,0\n7.2,0,-0.005,0,1,0,0,0\n", "--step=0.02");
    ASSERT_EXIT(result, 0);
    ck_assert_uint_eq(read_forces(), 201);
    ck_assert(rows[0][0] == 7 && force_of(rows[0]) < 0.01);
    ck_assert_double_eq_tol(rows[200][2], 200 * 0.005 + 2 * 0.035, 0.01);
    ck_assert_double_eq_tol(force_of(rows[200]), rows[200][2], 0.01);
}
END_TEST

START_TEST(a_run_in_real_time_has_a_row_for_each_tick_and_writes_its_frames)
{
    const outcome result = FEEL_BALL(scenes[0], press, "--real-time", "--frames",
                                     scratch_path("frames"), "--plot", scratch_path("plot.png"));
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq(number_at(result.json, "ticks"), (double)read_forces());
    ck_assert_double_ge(number_at(result.json, "ms"), 300);
    ck_assert(scratch_has("plot.png") && scratch_has("frames/ball_0001.vtu"));
}
END_TEST

static const struct {
    const char *options[2];
    int code;
    const char *cause;
} mistakes[] = {{{"--tool=plate"}, 2, "for each of 1 to 8 hands"},
                {{"--tool=ball", "--replay=other.csv"}, 2, "given twice"},
                {{"--tool=plate", "--replay=missing.csv"}, 1, "missing.csv: cannot read"},
                {{"--model=spring"}, 2, "linear or penalty"},
                {{"--depth=generalized"}, 2, "needs --model penalty"},
                {{"--stiffness=nan"}, 2, "--stiffness is \"nan\""},
                {{"--max-force=0"}, 2, "--max-force is \"0\""},
                {{"--rate=20000"}, 2, "from 1 to 10000"},
                {{"--step=0.1", "--simulation-hz=10"}, 2, "not both"},
                {{"--png"}, 2, "--frames DIR"},
                {{"--plot=force.csv"}, 2, ".png"}};

START_TEST(mistakes_are_named)
{
    const outcome result =
        FEEL_BALL(scenes[0], press, mistakes[_i].options[0], mistakes[_i].options[1]);
    ASSERT_EXIT(result, mistakes[_i].code);
    ASSERT_CONTAINS(result.err, mistakes[_i].cause);
}
END_TEST

START_TEST(the_replay_is_never_overwritten)
{
    const outcome result = FEEL_BALL(scenes[0], press, "--out", scratch_path("replay.csv"));
    ASSERT_EXIT(result, 1);
    ck_assert_str_eq(text_of("replay.csv"), press);
}
END_TEST

static const char *example(const char *name)
{
    static char paths[4][4096];
    static size_t used;
    char *path = paths[used++ % 4];
    snprintf(path, sizeof *paths, "%s/%s", getenv("PALPA_EXAMPLES"), name);
    return path;
}

static double mean_between(size_t column, size_t from, size_t to)
{
    double sum = 0;
    for (size_t i = from; i < to; i++)
        sum += rows[i][column];
    return sum / (double)(to - from);
}

START_TEST(the_lump_is_felt_in_the_liver)
{
    const outcome result =
        FEEL(example("palpate.json"), "--tool=probe", "--replay", example("palpate.csv"));
    ASSERT_EXIT(result, 0);
    ck_assert_uint_eq(read_forces(), 2801);
    ck_assert_double_gt(mean_between(3, 1200, 1400), 1.3 * mean_between(3, 400, 500));
    ck_assert_double_gt(mean_between(3, 1200, 1400), 1.3 * mean_between(3, 2200, 2400));
    ck_assert_double_lt(force_of(rows[2800]), 0.01);
}
END_TEST

START_TEST(the_shovel_bears_the_weight_of_its_ball)
{
    const outcome result =
        FEEL(example("shovel.json"), "--tool=shovel", "--replay", example("shovel.csv"));
    ASSERT_EXIT(result, 0);
    ck_assert_uint_eq(read_forces(), 2601);
    /* The ball's tets fall a few hundredths short of the sphere. */
    const double weight = 9810 * 4 * M_PI / 3 * pow(0.025, 3);
    ck_assert_double_eq_tol(mean_between(3, 2400, 2600), -0.97 * weight, 0.05 * weight);
}
END_TEST

/* The rod holds the cable 78 mm aside, 170 mm below its hinge. About that, it balances the 1.04 N
 * that hangs below it, half of the 0.92 N above, and what it drags down by friction. */
START_TEST(the_rod_feels_the_weight_of_the_cable)
{
    const outcome result =
        FEEL(example("cable.json"), "--tool=rod", "--replay", example("cable.csv"));
    ASSERT_EXIT(result, 0);
    ck_assert_uint_ge(read_forces(), 4000);
    ck_assert_double_eq_tol(mean_between(1, 1800, 2500),
                            -(1.5 + mean_between(3, 1800, 2500)) * 78 / 170, 0.12);
    ck_assert_double_lt(fabs(mean_between(1, 0, 50)), 1e-3);
}
END_TEST

START_TEST(two_forceps_share_the_gallbladder)
{
    const outcome result = FEEL(example("gallbladder.json"), "--tool=left", "--replay",
                                example("gallbladder_left.csv"), "--tool=right", "--replay",
                                example("gallbladder_right.csv"));
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.out, "\"is_grasping\": true");
    ck_assert_ptr_null(strstr(result.out, "\"is_grasping\": false"));
    ck_assert_uint_eq(read_forces(), 2001);
    ASSERT_CONTAINS(header, "left_tz,right_fx");
    ck_assert_double_lt(mean_between(3, 1900, 2000) + mean_between(9, 1900, 2000), -0.2);
}
END_TEST

START_TEST(the_peg_meets_the_rim_and_the_bottom)
{
    const outcome result = FEEL(example("peg.json"), "--tool=peg", "--replay", example("peg.csv"),
                                models[_i][0], models[_i][1]);
    ASSERT_EXIT(result, 0);
    ck_assert_uint_eq(read_forces(), 2801);
    ck_assert_double_lt(rows[600][1], -0.5);
    ck_assert_double_lt(force_of(rows[1100]), 0.01);
    ck_assert_double_eq_tol(rows[1299][3], 1.5, 0.06);
    ck_assert_double_lt(force_of(rows[2800]), 0.01);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "haptics");
    tcase_add_loop_test(group, the_force_rises_with_each_tick_and_not_each_step, 0, 9);
    tcase_add_loop_test(group, a_thin_plate_holds_and_its_seams_are_not_felt, 0, 9);
    tcase_add_test(group, options_set_the_device_and_flags_are_reported);
    tcase_add_test(group, the_scene_places_and_scales_the_device);
    tcase_add_test(group, a_run_in_real_time_has_a_row_for_each_tick_and_writes_its_frames);
    tcase_add_loop_test(group, mistakes_are_named, 0, sizeof mistakes / sizeof *mistakes);
    tcase_add_test(group, the_replay_is_never_overwritten);

    group = add_group(suite, "examples");
    tcase_add_test(group, the_lump_is_felt_in_the_liver);
    tcase_add_test(group, the_shovel_bears_the_weight_of_its_ball);
    tcase_add_test(group, the_rod_feels_the_weight_of_the_cable);
    tcase_add_test(group, two_forceps_share_the_gallbladder);
    tcase_add_loop_test(group, the_peg_meets_the_rim_and_the_bottom, 0, 3);
}
