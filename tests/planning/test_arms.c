/* Random queries for the generated arm in a crowded room. The judge proves each path free. */
#include "palpa/robot_shapes.h"
#include "planning/query.h"
#include "support/jobs.h"
#include "support/tours.h"

static palpa_robot *make_arm(void)
{
    const palpa_robot_shape_def def = palpa_default_robot_shape_def(PALPA_ARM);
    palpa_robot *robot = NULL;
    ck_assert_int_eq(palpa_make_robot(&def, &robot, NULL), PALPA_OK);
    return robot;
}

static uint32_t tip_of(const palpa_robot *robot)
{
    return (uint32_t)palpa_describe_robot(robot)->def.link_count - 1;
}

static bool are_equal(const palpa_path *a, const palpa_path *b)
{
    return a->count == b->count &&
           memcmp(a->waypoints, b->waypoints, a->count * a->width * sizeof(double)) == 0;
}

START_TEST(paths_are_sound)
{
    palpa_robot *robot = make_arm();
    tour t;
    open_tour(&t, robot, _i < 2 ? 0 : 0.01);
    t.plan.method = _i % 2;
    for (int i = 0; i < 6; i++) {
        draw_query(&t);
        t.plan.shortens = i % 2;
        t.plan.turns_freely = i % 6 == 5;
        if (i % 3 == 2)
            aim_at_pose(&t, tip_of(robot));
        palpa_path path = take_tour(&t);
        palpa_free_path(&path);
    }
    close_tour(&t);
    palpa_destroy_robot(robot);
}
END_TEST

/* The second planner's kernel is spread over the device in another way. */
START_TEST(the_same_seed_gives_the_same_path)
{
    palpa_robot *robot = make_arm();
    palpa_context *other = tuned_context(1);
    tour tours[2];
    open_tour(tours, robot, 0.005);
    open_tour(tours + 1, robot, 0.005);
    move_tour(tours + 1, other);
    for (int i = 0; i < 4; i++) {
        palpa_path paths[2];
        for (int k = 0; k < 2; k++) {
            draw_query(tours + k);
            tours[k].plan.method = i % 2;
            if (i >= 2)
                aim_at_pose(tours + k, tip_of(robot));
            paths[k] = take_tour(tours + k);
        }
        ck_assert(are_equal(paths, paths + 1));
        palpa_free_path(paths);
        palpa_free_path(paths + 1);
    }
    close_tour(tours);
    close_tour(tours + 1);
    palpa_destroy_context(other);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(trees_owe_their_path_to_the_seed_and_nothing_to_earlier_queries)
{
    palpa_robot *robot = make_arm();
    tour t;
    open_tour(&t, robot, 0);
    draw_query(&t);
    palpa_path paths[3];
    for (int k = 0; k < 3; k++) {
        t.plan.search.seed = k == 1;
        t.plan.method = PALPA_TREES;
        paths[k] = take_tour(&t);
        t.plan.method = PALPA_ROADMAP;
        palpa_path other = take_tour(&t);
        palpa_free_path(&other);
    }
    ck_assert(!are_equal(paths, paths + 1) && are_equal(paths, paths + 2));
    for (int k = 0; k < 3; k++)
        palpa_free_path(paths + k);
    close_tour(&t);
    palpa_destroy_robot(robot);
}
END_TEST

/* A search would use the seed, and add to the roadmap. */
START_TEST(the_roadmap_answers_a_query_again_both_ways_with_no_search)
{
    palpa_robot *robot = make_arm();
    tour t;
    open_tour(&t, robot, 0);
    t.plan.method = PALPA_ROADMAP;
    t.plan.shortens = false;
    for (int i = 0; i < 4; i++) {
        draw_query(&t);
        palpa_path first = take_tour(&t);
        const size_t nodes = t.planner->roadmap.nodes.count;
        t.plan.search.seed += 100;
        palpa_path again = take_tour(&t);
        t.plan.start = t.goal, t.plan.goal = t.start;
        palpa_path back = take_tour(&t);
        ck_assert(are_equal(&first, &again) && t.planner->roadmap.nodes.count == nodes);
        ck_assert_double_eq_tol(back.length, first.length, 1e-9);
        palpa_free_path(&first);
        palpa_free_path(&again);
        palpa_free_path(&back);
    }
    close_tour(&t);
    palpa_destroy_robot(robot);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *arms = add_group(suite, "arms");
    tcase_add_loop_test(arms, paths_are_sound, 0, 4);
    tcase_add_test(arms, the_same_seed_gives_the_same_path);
    tcase_add_test(arms, trees_owe_their_path_to_the_seed_and_nothing_to_earlier_queries);
    tcase_add_test(arms, the_roadmap_answers_a_query_again_both_ways_with_no_search);
}
