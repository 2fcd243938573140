/* Snakes in a modelled vessel tree and in a scanned aorta, in mm. */
#include <math.h>

#include "palpa/mesh_file.h"
#include "palpa/robot_shapes.h"
#include "support/snakes.h"

#define PHANTOM "surfaces/vessel_phantom.obj"
#define AORTA "surfaces/aorta.stl"

enum {
    MOST_LINKS = 8
};

/* The chain lies along -x in the phantom, and along -y in the aorta. */
static const struct {
    const char *file;
    dvec tip, goal;
    size_t links, active;
    palpa_chain_joints joints;
} WAYS[] = {{PHANTOM, {-10, 0, 0}, {-334, -28.750, 10.196}, 8, 3, PALPA_ALTERNATING_HINGES},
            {PHANTOM, {-10, 0, 0}, {-333, 3.750, 22.253}, 8, 0, PALPA_BALL_JOINTS},
            {PHANTOM, {-10, 0, 0}, {-333, 60.000, 18.904}, 8, 3, PALPA_BALL_JOINTS},
            {AORTA, {222, 163, 22.5}, {235, 101, 29.5}, 5, 0, PALPA_ALTERNATING_HINGES},
            {AORTA, {222, 163, 22.5}, {211, 102, 28.5}, 5, 2, PALPA_BALL_JOINTS}};

START_TEST(a_snake_gets_through_a_vessel)
{
    palpa_mesh vessel;
    ck_assert_int_eq(palpa_read_mesh(data_path(WAYS[_i].file), &vessel, NULL), PALPA_OK);
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.floats = true;
    shape.count = WAYS[_i].links;
    shape.joints = WAYS[_i].joints;
    shape.length = 3;
    shape.radius = 0.675;
    palpa_robot *robot;
    ck_assert_int_eq(palpa_make_robot(&shape, &robot, NULL), PALPA_OK);
    double q[7 + 4 * MOST_LINKS];
    palpa_neutral_coordinates(robot, q);
    const bool is_aorta = !strcmp(WAYS[_i].file, AORTA);
    q[3] = sqrt(0.5);
    q[is_aorta ? 4 : 5] = is_aorta ? -q[3] : q[3];
    const dvec tip = {0, 0, -shape.length - shape.radius};
    dvec_put(q, 0, dvec_sub(WAYS[_i].tip, snake_tip_at(robot, q, tip)));

    palpa_snake_def def = palpa_default_snake_def();
    def.search.time_limit = 500;
    def.robot = robot;
    def.start = q;
    def.walls = walls_of_mesh(&vessel);
    def.stays_inside = true;
    def.active = WAYS[_i].active;
    dvec_put(def.goal, 0, WAYS[_i].goal);
    palpa_path path;
    ASSERT_OK(test_context(), palpa_plan_snake(test_context(), &def, &path));
    assert_snake_path_is_sound(&def, &vessel, tip, 1e-6 * shape.radius, &path);
    palpa_free_path(&path);
    palpa_destroy_robot(robot);
    palpa_free_mesh(&vessel);
}
END_TEST

void add_tests(Suite *suite)
{
    if (have_data())
        tcase_add_loop_test(add_group(suite, "snakes"), a_snake_gets_through_a_vessel, 0,
                            sizeof WAYS / sizeof *WAYS);
}
