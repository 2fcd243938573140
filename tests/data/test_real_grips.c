/* Real robots in scenes. The first is that of docs/jointed.md. */
#include <stdio.h>

#include "palpa/scene.h"
#include "support/scenes.h"
#include "support/worlds.h"

static const char scene_text[] =
    "{'duration': 2.4, 'step': 0.05, 'bodies': ["
    " {'name': 'panda', 'type': 'articulated', 'urdf': '%s', 'srdf': '%s', 'material': "
    "{'friction': 1},"
    "  'q': {'panda_joint2': 0.2, 'panda_joint4': -2.3, 'panda_joint6': 2.5, 'panda_joint7': "
    "0.785, 'panda_finger_joint1': 0.04},"
    "  'path': [{'time': 0.5, 'q': {'panda_joint2': 0.51, 'panda_joint4': -2.25, 'panda_joint6': "
    "2.76}},"
    "           {'time': 0.9, 'q': {'panda_finger_joint1': 0.02}},"
    "           {'time': 1.7, 'q': {'panda_joint2': 0, 'panda_joint4': -2.2, 'panda_joint6': "
    "2.2}}]},"
    " {'name': 'sponge', 'type': 'soft', 'box': {'size': [0.05, 0.05, 0.05], 'cells': 5}, "
    "'position': [0.53, 0, 0.025],"
    "  'material': {'young': 20000, 'poisson': 0.3, 'damping': 20, 'friction': 1}},"
    " {'name': 'table', 'type': 'static', 'box': {'size': [6, 6, 0.02]}, 'position': [0, 0, "
    "-0.01]}]}";

static palpa_scene *started(const char *text)
{
    palpa_error error;
    palpa_scene *scene = NULL;
    ck_assert_msg(palpa_read_scene(write_json("robot.json", text), &scene, &error) == PALPA_OK &&
                      palpa_start_scene(scene, test_context(), (palpa_progress){0}, &error) ==
                          PALPA_OK,
                  "%s", error.message);
    return scene;
}

START_TEST(the_panda_lifts_a_sponge)
{
    char text[sizeof scene_text + 8192];
    snprintf(text, sizeof text, scene_text, data_path("robots/panda_description/urdf/panda.urdf"),
             data_path("robots/panda_description/srdf/panda.srdf"));
    palpa_error error;
    palpa_scene *scene = started(text);
    const palpa_robot *robot = palpa_scene_robot(scene, "panda");
    const palpa_jointed_body *panda = palpa_scene_jointed_body(scene, "panda");
    palpa_body *sponge = palpa_scene_body(scene, "sponge"),
               *left = palpa_link_body(panda, palpa_find_link(robot, "panda_leftfinger")),
               *right = palpa_link_body(panda, palpa_find_link(robot, "panda_rightfinger"));
    for (size_t frame = 0; frame < palpa_scene_step_count(scene); frame++) {
        ck_assert_msg(palpa_step_scene(scene, &error) == PALPA_OK, "%s", error.message);
        ck_assert(!surfaces_meet(left, sponge) && !surfaces_meet(right, sponge));
    }
    ck_assert_double_gt(state_of(sponge).min[2], 0.23);
    ASSERT_NEAR(palpa_scene_wrench(scene, "panda").force[2], -9.81 * 0.125, 0.01);
    const double squeeze = palpa_wrench_between(left, sponge).force[1];
    ck_assert_double_gt(fabs(squeeze), 1);
    ASSERT_NEAR(palpa_wrench_between(right, sponge).force[1], -squeeze, 0.01);
    palpa_destroy_scene(scene);
}
END_TEST

/* Its wrist has 0.03 mm of room in its cannula. */
START_TEST(the_dvrk_draws_its_tool_back_through_its_cannula)
{
    char text[8192];
    snprintf(text, sizeof text,
             "{'duration': 0.2, 'step': 0.05, 'bodies': [{'name': 'psm', 'type': 'articulated', "
             "'urdf': '%s', 'q': {'psm_main_insertion_joint': 0.08}, "
             "'path': [{'time': 0.15, 'q': {'psm_main_insertion_joint': 0.01}}]}]}",
             data_path("robots/dvrk_psm/psm.urdf"));
    palpa_error error;
    palpa_scene *scene = started(text);
    for (size_t frame = 0; frame < palpa_scene_step_count(scene); frame++)
        ck_assert_msg(palpa_step_scene(scene, &error) == PALPA_OK, "%s", error.message);
    const palpa_robot *robot = palpa_scene_robot(scene, "psm");
    const uint32_t shaft = palpa_find_joint(robot, "psm_main_insertion_joint");
    double q[7];
    OK(palpa_read_jointed_state(palpa_scene_jointed_body(scene, "psm"), q, NULL));
    ck_assert_double_eq_tol(q[palpa_describe_robot(robot)->first_coordinates[shaft]], 0.01, 1e-5);
    palpa_destroy_scene(scene);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *grips = add_group(suite, "grips");
    tcase_add_test(grips, the_panda_lifts_a_sponge);
    tcase_add_test(grips, the_dvrk_draws_its_tool_back_through_its_cannula);
}
