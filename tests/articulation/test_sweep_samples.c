/* Sweeps of generated robots, against dense samples and against each other. */
#include <math.h>
#include <stdlib.h>

#include "support/sweeps.h"

static palpa_robot *robot_of(const palpa_robot_shape_def *def)
{
    palpa_robot *robot = NULL;
    ck_assert_int_eq(palpa_make_robot(def, &robot, NULL), PALPA_OK);
    return robot;
}

static palpa_sweeper_def def_of(const palpa_robot *robot, const palpa_object *objects, size_t count)
{
    palpa_sweeper_def def = palpa_default_sweeper_def();
    def.robot = robot;
    def.objects = objects;
    def.object_count = count;
    return def;
}

/* A room, and the same turned: an arm with a mimic; ball joints that float; a chain so long that
 * the host poses it; and branches. */
START_TEST(sweeps_miss_nothing_that_samples_find)
{
    const palpa_robot_shape shapes[4] = {PALPA_ARM, PALPA_CHAIN, PALPA_CHAIN, PALPA_MILLIPEDE};
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(shapes[_i]);
    shape.count = (size_t[]){0, 8, 70, 4}[_i];
    shape.length = _i == 2 ? 0.02 : 0.1;
    shape.radius = shape.length / 5;
    shape.joints = _i == 1 ? PALPA_BALL_JOINTS : PALPA_ALTERNATING_HINGES;
    shape.floats = _i == 1;
    palpa_robot *robot = robot_of(&shape);
    const palpa_pose poses[2] = {palpa_pose_at(0, 0, _i ? -1.6 : 0),
                                 {{0.02, 0, _i ? -1.6 : 0}, {3, 0, 0, 1}}};
    palpa_hierarchy *room = generated_room(12000, _i == 3 ? 0.45 : 0.35);
    const palpa_object objects[2] = {{.mesh = room, .pose = poses},
                                     {.mesh = room, .pose = poses + 1}};
    const sweep_trial trial = {def_of(robot, objects, 2),
                               _i == 2 ? 8 : 24,
                               _i == 2 ? 20 : 40,
                               (double[]){0.04, 0.1, 0.02, 0.2}[_i],
                               (double[]){2, 0.7, 0.4, 1.5}[_i],
                               (uint64_t)_i};
    const sweep_tally tally = check_against_samples(&trial);
    ck_assert_uint_ge(tally.obstacles + tally.links, trial.motion_count / 4);
    palpa_destroy_hierarchy(room);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(a_chain_hits_itself_where_samples_say)
{
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.count = 10;
    palpa_robot *robot = robot_of(&shape);
    const sweep_tally tally =
        check_against_samples(&(sweep_trial){def_of(robot, NULL, 0), 24, 40, 1.2, 2.6, 5});
    ck_assert_uint_ge(tally.links, 6);
    ck_assert_uint_ge(tally.free, 2);
    palpa_destroy_robot(robot);
}
END_TEST

/* With every hinge at the same angle a chain is a regular polygon, and closes at 2 pi / count. */
START_TEST(a_chain_of_2500_links_closes_into_a_ring)
{
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.count = 2500;
    shape.joints = PALPA_PARALLEL_HINGES;
    palpa_robot *robot = robot_of(&shape);
    const palpa_sweeper_def def = def_of(robot, NULL, 0);
    palpa_sweeper *sweeper = sweeper_of(test_context(), &def);
    double *from = calloc(2 * shape.count, sizeof *from), *to = from + shape.count;
    for (size_t i = 0; i < shape.count; i++) {
        from[i] = 0.9 * 6.283185307179586 / 2500;
        to[i] = 1.1 * 6.283185307179586 / 2500;
    }
    palpa_sweep_hit hit;
    ASSERT_OK(test_context(), palpa_sweep_robot(sweeper, from, to, 1, &hit));
    /* A link's surface ends within a radius of its joints, and the tip moves by 50 m. */
    ck_assert_double_eq_tol(hit.time, 0.5, 2 * shape.radius / 50 + 1e-4);
    ck_assert(hit.link == 2500 && hit.other_link == 1);
    free(from);
    palpa_destroy_sweeper(sweeper);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(pairs_that_touch_at_the_reference_are_left_out)
{
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.count = 3;
    shape.joints = PALPA_PARALLEL_HINGES;
    palpa_robot *robot = robot_of(&shape);
    const double folded[3] = {0, 2.3, 2.3};
    for (int i = 0; i < 3; i++) {
        palpa_sweeper_def def = def_of(robot, NULL, 0);
        def.reference = i ? folded : NULL;
        def.keeps_touching = i == 2;
        palpa_sweeper *sweeper = sweeper_of(test_context(), &def);
        bool blocked = false;
        ASSERT_OK(test_context(), palpa_check_motions(sweeper, folded, folded, 1, &blocked));
        const palpa_array pairs = palpa_get_touching_parts(sweeper);
        ck_assert_int_eq(blocked, i != 1);
        ck_assert_uint_eq(pairs.count, i == 1);
        const uint32_t *links = pairs.data;
        ck_assert(pairs.count == 0 || (links[0] == 1 && links[1] == 3));
        palpa_destroy_sweeper(sweeper);
    }
    palpa_destroy_robot(robot);
}
END_TEST

/* Alone or in a batch; and a motion that is cut in two has its hit at the same place. */
START_TEST(answers_do_not_depend_on_the_batch)
{
    enum {
        COUNT = 300,
        WIDTH = 8
    };
    const palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_ARM);
    palpa_robot *robot = robot_of(&shape);
    const palpa_object room = {.mesh = generated_room(30000, 0.5)};
    palpa_sweeper_def def = def_of(robot, &room, 1);
    def.clearance = def.self_clearance = 0.004 * _i;
    palpa_sweeper *sweeper = sweeper_of(test_context(), &def);
    double from[COUNT][WIDTH], to[COUNT][WIDTH], half[WIDTH];
    palpa_sweep_hit hits[COUNT] = {0}, alone = {0};
    uint64_t seed = 3;
    for (size_t i = 0; i < COUNT; i++)
        for (int k = 0; k < WIDTH; k++) {
            from[i][k] = k == 7 ? 0.02 : random_between(&seed, -0.8, 0.8);
            to[i][k] = k == 7 ? 0.03 : random_between(&seed, -3, 3);
        }
    ASSERT_OK(test_context(), palpa_sweep_robot(sweeper, from[0], to[0], COUNT, hits));
    for (size_t i = 0; i < COUNT; i++) {
        ASSERT_OK(test_context(), palpa_sweep_robot(sweeper, from[i], to[i], 1, &alone));
        ck_assert_mem_eq(&alone, hits + i, sizeof alone);
        for (int k = 0; k < WIDTH; k++)
            half[k] = from[i][k] + 0.7 * (to[i][k] - from[i][k]);
        ASSERT_OK(test_context(), palpa_sweep_robot(sweeper, from[i], half, 1, &alone));
        ck_assert_double_eq_tol(fmin(0.7 * alone.time, 0.7), fmin(hits[i].time, 0.7), 2e-5);
    }
    palpa_destroy_sweeper(sweeper);
    palpa_destroy_hierarchy(room.mesh);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(a_room_has_its_triangles_and_its_free_middle)
{
    palpa_room_def def = palpa_default_room_def();
    palpa_mesh mesh;
    palpa_mesh_measures measures;
    palpa_error error;
    ck_assert_int_eq(palpa_make_room(&def, &mesh, NULL), PALPA_OK);
    ck_assert_int_eq(palpa_measure_mesh(&mesh, &measures, NULL), PALPA_OK);
    ck_assert_double_eq_tol((double)mesh.triangle_count, 117000, 1170);
    ck_assert_double_gt(measures.volume, 0);
    for (const double *p = mesh.vertices; p < mesh.vertices + 3 * mesh.vertex_count; p += 3)
        ck_assert(hypot(p[0], p[1]) >= def.free_radius);
    palpa_free_mesh(&mesh);
    def.free_radius = 4;
    ck_assert_int_eq(palpa_make_room(&def, &mesh, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "free_radius is 4");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *samples = add_group(suite, "samples"), *others = add_group(suite, "others");
    tcase_add_loop_test(samples, sweeps_miss_nothing_that_samples_find, 0, 4);
    tcase_add_test(samples, a_chain_hits_itself_where_samples_say);
    tcase_add_test(others, a_chain_of_2500_links_closes_into_a_ring);
    tcase_add_test(others, pairs_that_touch_at_the_reference_are_left_out);
    tcase_add_loop_test(others, answers_do_not_depend_on_the_batch, 0, 2);
    tcase_add_test(others, a_room_has_its_triangles_and_its_free_middle);
}
