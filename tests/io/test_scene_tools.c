/* The key `haptics`, and holding a scene's bodies. */
#include <stdio.h>

#include "palpa/scene.h"
#include "support/scenes.h"
#include "support/worlds.h"

#define MUST(call) ck_assert_msg((call) == PALPA_OK, "%s: %s", #call, error.message)

#define JAW                                                                                        \
    "{'name': 'jaw', 'type': 'static', 'sheet': {'size': [0.01, 0.01]}, 'position': [1.1, 0, 0]}"

static palpa_error error;

static palpa_status read_with(const char *haptics, palpa_scene **scene)
{
    char text[2048];
    snprintf(text, sizeof text,
             "{'bodies': [{" BLOCK
             ", 'position': [1, 0, 0], 'velocity': [0, 0, 1], 'haptics': {%s}}, " JAW ", {" CUBE
             "}]}",
             haptics);
    return palpa_read_scene(write_json("scene.json", text), scene, &error);
}

START_TEST(a_held_body_takes_its_keys_and_brings_its_jaw)
{
    palpa_scene *scene;
    MUST(read_with(
        "'jaws': [{'body': 'jaw', 'hinge': [1, 2, 3], 'axis': [0, 1, 0]}], "
        "'jaw_angle': 0.3, 'has_weight': true, 'trocar': [4, 5, 6], 'device': "
        "{'position': [0, 0, 5], 'motion_scale': 2, 'max_force': 3, 'angular_damping': 7}",
        &scene));
    const palpa_pose start = {{0, 1, 0}, {1, 0, 0, 1}};
    MUST(palpa_hold_scene_body(scene, "block", PALPA_LINEAR_MODEL, &start, &error));
    MUST(palpa_start_scene(scene, test_context(), (palpa_progress){0}, &error));
    palpa_tool_def def;
    MUST(palpa_scene_tool_def(scene, "block", &def, &error));
    ck_assert(def.has_weight && def.has_trocar && def.trocar[1] == 5 && def.jaw_angle == 0.3);
    ck_assert(def.device.max_force == 3 && def.device.angular_damping == 7);
    ck_assert(def.jaws[0].hinge[2] == 3 && !def.jaws[1].body);
    const palpa_body_state tool = state_of(def.body), jaw = state_of(def.jaws[0].body);
    ck_assert(tool.type == PALPA_RIGID && jaw.type == PALPA_RIGID && tool.max_speed == 0);
    ck_assert_double_lt(dvec_length(dvec_sub(dvec_at(tool.pose.position, 0), (dvec){0, 2, 5})),
                        1e-6);
    ck_assert_double_lt(dvec_length(dvec_sub(dvec_at(jaw.pose.position, 0), (dvec){0, 2.1, 5})),
                        1e-6);

    ck_assert_int_eq(palpa_hold_scene_body(scene, "jaw", PALPA_LINEAR_MODEL, NULL, &error),
                     PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(palpa_set_scene_timing(scene, 1, 1, &error), PALPA_INVALID_ARGUMENT);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(a_body_that_is_not_held_keeps_its_velocity_to_the_new_end)
{
    palpa_scene *scene;
    const char *path =
        write_json("scene.json", "{'bodies': [{" BLOCK ", 'velocity': [0, 0, 1], 'haptics': {}}]}");
    MUST(palpa_read_scene(path, &scene, &error));
    ck_assert_int_eq(palpa_set_scene_timing(scene, NAN, 1, &error), PALPA_INVALID_ARGUMENT);
    MUST(palpa_set_scene_timing(scene, 3, 1.5, &error));
    ck_assert(palpa_scene_step(scene) == 1.5 && palpa_scene_step_count(scene) == 2);
    MUST(palpa_start_scene(scene, test_context(), (palpa_progress){0}, &error));
    for (int i = 0; i < 2; i++)
        MUST(palpa_step_scene(scene, &error));
    ASSERT_NEAR(state_of(palpa_scene_body(scene, "block")).pose.position[2], 3, 1e-9);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(only_a_known_body_that_keeps_its_shape_is_held)
{
    palpa_scene *scene;
    MUST(read_with("", &scene));
    const char *const names[] = {"blok", "cube", "block"};
    const char *const causes[] = {"did you mean \"block\"", "deforms", "finite"};
    const palpa_pose start = palpa_pose_at(NAN, 0, 0);
    ck_assert_int_eq(palpa_hold_scene_body(scene, names[_i], PALPA_LINEAR_MODEL, &start, &error),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, causes[_i]);
    palpa_destroy_scene(scene);
}
END_TEST

static const char *const faults[][2] = {
    {"'trokar': [0, 0, 0]", "did you mean \"trocar\""},
    {"'stiffness': 100", "belongs inside \"device\""},
    {"'device': {'stiffness': 0}", "haptics.device.stiffness: is 0"},
    {"'has_weight': 1", "true or false"},
    {"'jaws': [{}, {}, {}]", "one or two jaws"},
    {"'jaws': [{'body': 'jaw'}]", "\"axis\" is missing"},
    {"'jaws': [{'body': 'cube', 'axis': [1, 0, 0]}]", "not soft"},
    {"'jaws': [{'body': 'block', 'axis': [1, 0, 0]}]", "a body of its own"}};

START_TEST(a_fault_in_the_keys_is_named)
{
    palpa_scene *scene;
    ck_assert_int_eq(read_with(faults[_i][0], &scene), PALPA_FILE_ERROR);
    ASSERT_CONTAINS(error.message, faults[_i][1]);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "tools");
    tcase_add_test(group, a_held_body_takes_its_keys_and_brings_its_jaw);
    tcase_add_test(group, a_body_that_is_not_held_keeps_its_velocity_to_the_new_end);
    tcase_add_loop_test(group, only_a_known_body_that_keeps_its_shape_is_held, 0, 3);
    tcase_add_loop_test(group, a_fault_in_the_keys_is_named, 0, sizeof faults / sizeof *faults);
}
