#include <stdio.h>
#include <sys/stat.h>

#include "palpa/scene.h"
#include "support/scenes.h"

#define WITH(keys) "{'bodies': [{" keys "}]}"
#define ALL "'min': [-1, -1, -1], 'max': [1, 1, 1]"

static const struct {
    const char *text, *message;
} refused[] = {
    {"", "bad.json:1:"},
    {"{\n'bodies': [],\n}", "bad.json:3:1:"},
    {"{'step': NaN}", "NaN"},
    {"{'step': 1e999}", "overflow"},
    {"{'step': 1, 'step': 2}", "duplicate object key"},
    {"{'bodies': [{'name': 'caf\xe9'}]}", "UTF-8"},
    {"{'bodies': [{'mesh': 'C:\\meshes'}]}", "write paths with /"},
    {"[1]", "bad.json: is [1.0], but must be an object"},
    {"{}", "bodies: is missing"},
    {"{'bodies': []}", "at least one body"},
    {"{'bodies': [3]}", "bodies[0]: is 3.0, but must be an object"},
    {"{'gravty': 1}", "unknown key \"gravty\"; did you mean \"gravity\"?"},
    {"{'Duration': 1}", "did you mean \"duration\"?"},
    {"{'bodies': [{" CUBE "}], 'integrator': 'implict'}", "did you mean \"implicit\"?"},
    {"{'bodies': [{" CUBE "}], 'budget': 2.5}", "a whole number"},
    {"{'bodies': [{" CUBE "}], 'ignore': [['cube', 'cubes']]}",
     "unknown body \"cubes\"; did you mean \"cube\"?"},
    {"{'bodies': [{" CUBE "}], 'ignore': [['cube', 'cube']]}", "self_contact"},
    {"{'bodies': [{" CUBE "}], 'ignore': ['cube', 'cube']}", "ignore[0]: is \"cube\", but must"},
    {"{'bodies': [{" CUBE "}], 'attachments': [{'body': 'cube'}]}",
     "attachments[0].to: is missing"},
    {"{'bodies': [{" CUBE "}, {" BLOCK
     "}], 'attachments': [{'body': 'cube', 'to': 'block', 'vertices': [0.5]}]}",
     "vertices[0]: is 0.5"},
    {WITH(CUBE ", 'ignore': []"), "beside the scene's"},
    {WITH(CUBE ", 'spin': [0, 0, 1]"), "only a rigid body"},
    {WITH(CUBE ", 'self_contact': 0"), "true or false"},
    {WITH(CUBE ", 'field_resolution': 8"), "only a static or kinematic body"},
    {WITH(BLOCK ", 'field_resolution': 8.5"), "a whole number of cells"},
    {WITH(BRICK ", 'material': {'young': 1}"), "this one is rigid"},
    {WITH(BRICK ", 'mass': 1, 'material': {'density': 1}"), "one or the other"},
    {"{'gravity': [0, -9.81]}", "gravity: is [0.0, -9.81], but must be a list of 3 numbers"},
    {"{'gravity': [0, 0, '-9,81']}", "gravity[2]: is \"-9,81\", but must be a number"},
    {"{'step': 0}", "step: is 0.0, but must be a positive number"},
    {"{'duration': null}", "duration: is null"},
    {"{'duration': 1e9}", "the limit is 10000000"},
    {"{'camera': {'position': [0, 0, 1], 'target': [0, 0, 0]}}", "straight down"},
    {WITH("'name': 'a', 'box': {}"), "the key \"type\" is missing"},
    {WITH("'type': 'soft'"), "bodies[0].name: is missing"},
    {WITH("'name': 'a\\nb', 'type': 'soft'"), "control characters"},
    {WITH("'name': 'a\\u007fb', 'type': 'soft'"), "control characters"},
    {WITH("'name': 'a\\u009bb', 'type': 'soft'"), "control characters"},
    {WITH("'name': 'a', 'type': 'kinematik'"), "did you mean \"kinematic\"?"},
    {WITH("'name': 'a', 'layer': 1, 'type': 'layered'"), "has no shape"},
    {WITH("'name': 'a', 'type': 'soft'"), "has no shape"},
    {"{'bodies': [{" CUBE "}, {" CUBE "}]}", "bodies[1] (\"cube\").name: bodies[0] has this name"},
    {WITH(CUBE ", 'sphere': {}"), "both \"box\" and \"sphere\""},
    {WITH(CUBE ", 'cells': 3"), "both inside the shape and beside it"},
    {WITH(CUBE ", 'friction': 1"), "belongs inside the body's \"material\""},
    {WITH(CUBE ", 'material': {'youngs_modulus': 1}"), "did you mean \"young\"?"},
    {WITH(CUBE ", 'material': {'young': -1}"), "bodies[0] (\"cube\").material.young: is -1.0"},
    {WITH(CUBE ", 'material': {'model': 'corotational'}"), "corotated"},
    {WITH(CUBE ", 'material': {'thickness': 1}"), "only a cloth body"},
    {WITH(CUBE ", 'preloaded': 1"), "true or false"},
    {WITH(CUBE ", 'regions': [{" ALL ", 'material': {'damping': 1}}]"), "unknown key \"damping\""},
    {WITH(CUBE ", 'regions': [{'min': [1, 1, 1], 'max': [2, 2, 2], 'material': {'young': 1}}]"),
     "regions[0]: the box selects no element"},
    {WITH("'name': 'a', 'type': 'cloth', 'material': {'model': 'springs'}"), "only a soft body"},
    {WITH(CUBE ", 'rotation': [0, 0, 90]"), "a quaternion w, x, y, z"},
    {WITH(CUBE ", 'rotation': [0, 0, 0, 0]"), "other than zero"},
    {WITH(CUBE ", 'scale': 1e300"), "within 1e30"},
    {WITH(CUBE ", 'path': []"), "only a kinematic body"},
    {WITH(CUBE ", 'pin': {" ALL "}"), "a list of boxes"},
    {WITH(CUBE ", 'pin': [{'min': [1, 0, 0], 'max': [0, 1, 1]}]"), "in x, min is 1"},
    {WITH(CUBE ", 'position': [5, 0, 0], 'pin': [{" ALL "}]"),
     "pin[0]: the box selects no vertex; it is in world coordinates, where the body spans min "
     "[4.95, -0.05, -0.05] to max [5.05, 0.05, 0.05]"},
    {WITH(CUBE ", 'pin': [{" ALL "}, {" ALL ", 'path': [{'time': 1}]}]"), "an earlier pin box"},
    {WITH(CUBE ", 'pin': [{" ALL ", 'path': [{'time': 0, 'offset': [1, 0, 0]}]}]"), "cannot jump"},
    {WITH(CUBE ", 'forces': [{" ALL "}]"), "forces[0]: the key \"force\" is missing"},
    {WITH(BLOCK ", 'pin': []"), "only a soft body"},
    {WITH(BLOCK ", 'material': {'young': 1}"), "only a soft body"},
    {WITH(BLOCK ", 'path': [{'time': 1}, {'time': 1}]"), "path[1]: the time is 1"},
    {WITH(BLOCK ", 'path': [{'time': 1}], 'velocity': [1, 0, 0]"), "one or the other"},
    {WITH(BLOCK ", 'position': [1, 0, 0], 'path': [{'time': 0, 'position': [0, 0, 0]}]"),
     "the position at time 0 differs"},
    {WITH(BLOCK ", 'rotation': [1, 1, 0, 0], 'path': [{'time': 0, 'rotation': [1, 0, 0, 0]}]"),
     "the rotation at time 0 differs"},
    {WITH("'name': 'a', 'type': 'static', 'tool': {}, 'velocity': [1, 0, 0]"), "never moves"},
    {WITH("'name': 'a', 'type': 'soft', 'sheet': {'size': [1, 1]}"), "only a surface"},
    {WITH("'name': 'a', 'type': 'soft', 'sphere': {}"), "\"radius\" is missing"},
    {WITH("'name': 'a', 'type': 'soft', 'organ': {'cells': [2, 2, 2.5]}"), "whole numbers"},
    {WITH("'name': 'a', 'type': 'soft', 'organ': {'cells': 9999}"), "the limit is"},
    {WITH("'name': 'a', 'type': 'soft', 'mesh': 'absent.msh'"), "absent.msh: cannot read"},
    {WITH("'name': 'a', 'type': 'soft', 'mesh': 'skin.obj', 'tet_size': 0"), "tet_size: is 0"},
    {WITH("'name': 'a', 'type': 'soft', 'mesh': 'skin.obj', 'pin': [{}]"), "\"min\" is missing"},
    {WITH(CUBE ", 'tet_size': 0.01"), "has its tets already"},
    {WITH(CUBE ", 'display': 'absent.obj'"), "absent.obj: cannot read"},
    {WITH(BLOCK ", 'display': 'skin.obj'"), "only a soft body"}};

static void assert_refused(const char *path, const char *message)
{
    palpa_scene *scene;
    palpa_error error;
    ck_assert_int_eq(palpa_read_scene(path, &scene, &error), PALPA_FILE_ERROR);
    ck_assert_ptr_null(scene);
    ASSERT_CONTAINS(error.message, path);
    ASSERT_CONTAINS(error.message, message);
    ck_assert_int_eq(palpa_read_scene(path, &scene, NULL), PALPA_FILE_ERROR);
}

static palpa_scene *read_text(const char *name, const char *text)
{
    palpa_scene *scene;
    palpa_error error = {{0}};
    ck_assert_msg(palpa_read_scene(write_json(name, text), &scene, &error) == PALPA_OK, "%s",
                  error.message);
    return scene;
}

START_TEST(a_mistake_is_refused_with_its_place_and_cause)
{
    write_json("skin.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    assert_refused(write_json("bad.json", refused[_i].text), refused[_i].message);
}
END_TEST

START_TEST(what_is_not_a_text_file_is_refused)
{
    assert_refused(scratch_path("absent.json"), "cannot read");
    assert_refused(scratch_path(""), "cannot read");
    FILE *file = fopen(scratch_path("wide.json"), "wb");
    ck_assert_ptr_nonnull(file);
    fwrite("\xff\xfe{\0}\0", 1, 6, file);
    fclose(file);
    assert_refused(scratch_path("wide.json"), "UTF-16");
}
END_TEST

START_TEST(a_file_saved_on_windows_reads_and_finds_its_mesh)
{
    mkdir(scratch_path("deep"), 0777);
    write_json("beside.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    palpa_scene *scene =
        read_text("deep/a.json", "\xef\xbb\xbf{\r\n\t'bodies': [{'name': 'f\xc3\xb6n', 'type': "
                                 "'static', 'mesh': '../beside.obj'}]}\r\n");
    ck_assert_str_eq(palpa_scene_body_name(scene, 0), "f\xc3\xb6n");
    ck_assert_ptr_null(palpa_scene_body_name(scene, 1));
    ck_assert_ptr_null(palpa_scene_warning(scene, 0));
    ck_assert_uint_eq(palpa_scene_step_count(scene), 100);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(steps_cover_the_duration)
{
    static const struct {
        const char *duration, *step;
        size_t count;
    } cases[] = {
        {"0.07", "0.01", 7}, {"0.3", "0.1", 3}, {"1", "0.3", 4}, {"1e-9", "1", 1}, {"0", "1", 0}};
    char text[256];
    snprintf(text, sizeof text, "{'duration': %s, 'step': %s, 'bodies': [{" BLOCK "}]}",
             cases[_i].duration, cases[_i].step);
    palpa_scene *scene = read_text("steps.json", text);
    ck_assert_uint_eq(palpa_scene_step_count(scene), cases[_i].count);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(likely_mistakes_draw_warnings)
{
    palpa_scene *scene = read_text(
        "warn.json",
        "{'bodies': [{" CUBE
        "}, {'name': 'liver', 'type': 'soft', 'organ': {'size': [220, 150, 70]}, 'cells': 3}]}");
    ASSERT_CONTAINS(palpa_scene_warning(scene, 0), "\"liver\" is 220 m across");
    ASSERT_CONTAINS(palpa_scene_warning(scene, 0), "\"scale\": 0.001");
    ck_assert_ptr_null(palpa_scene_warning(scene, 1));
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(a_tool_left_in_millimetres_draws_a_warning_and_a_floor_none)
{
    write_json("needle.obj", "v 0 0 0\nv 2 0 150\nv 0 2 150\nf 1 2 3\n");
    palpa_scene *scene = read_text(
        "tool.json", "{'bodies': [{" CUBE "},"
                     " {'name': 'floor', 'type': 'static', 'sheet': {'size': [100, 100]}},"
                     " {'name': 'scaled', 'type': 'static', 'mesh': 'needle.obj', 'scale': 0.001},"
                     " {'name': 'needle', 'type': 'kinematic', 'mesh': 'needle.obj'}]}");
    ck_assert_ptr_nonnull(palpa_scene_warning(scene, 0));
    ASSERT_CONTAINS(palpa_scene_warning(scene, 0), "\"needle\" is 150 m across");
    ck_assert_ptr_null(palpa_scene_warning(scene, 1));
    palpa_destroy_scene(scene);
}
END_TEST

/* Every key of the format. Later versions must read this text as it is. */
static const char every_key[] =
    "{'gravity': [0, 0, -1], 'duration': 2, 'step': 0.5, 'min_substep': 1e-6,"
    " 'camera': {'position': [1, 1, 1], 'target': [0, 0, 0], 'up': [0, 1, 0], 'field_of_view': 40},"
    " 'bodies': [{" CUBE ", 'scale': 2, 'position': [0, 0, 1], 'rotation': [1, 0, 0, 1],"
    "  'velocity': [0, 0, 1], 'contact_thickness': 0.001,"
    "  'material': {'model': 'springs', 'young': 1e4, 'poisson': 0.3, 'density': 900,"
    "               'damping': 1, 'viscosity': 0.001, 'friction': 0.5},"
    "  'pin': [{" ALL ", 'path': [{'time': 1, 'offset': [0, 0, 1]}]}],"
    "  'forces': [{" ALL ", 'force': [0, 0, 1]}]},"
    " {'name': 'a', 'type': 'kinematic', 'tool': {'radius': 1, 'length': 2, 'cells': [3, 1]},"
    "  'rotation': [1, 1, 0, 0], 'material': {'friction': 0},"
    "  'path': [{'time': 0, 'position': [0, 0, 9], 'rotation': [-0.7071, -0.7071, 0, 0]}]},"
    " {'name': 'b', 'type': 'static', 'sphere': {'radius': 1, 'cells': [2, 3, 4]}},"
    " {'name': 'c', 'type': 'static', 'sheet': {'size': [1, 2], 'cells': [2, 3]}},"
    " {'name': 'd', 'type': 'static', 'organ': {'size': [3, 2, 1]}, 'cells': 2}]}";

START_TEST(every_key_is_read_and_damage_never_crashes)
{
    palpa_destroy_scene(read_text("all.json", every_key));
    uint64_t seed = 1;
    for (int i = 0; i < 300; i++) {
        char text[sizeof every_key];
        memcpy(text, every_key, sizeof text);
        text[random_bits(&seed) % (sizeof text - 1)] = "0-9 []{}',e"[random_bits(&seed) % 11];
        palpa_scene *scene;
        palpa_error error;
        if (palpa_read_scene(write_json("damaged.json", text), &scene, &error) != PALPA_OK)
            ASSERT_CONTAINS(error.message, "damaged.json");
        palpa_destroy_scene(scene);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "scene reader");
    tcase_add_loop_test(group, a_mistake_is_refused_with_its_place_and_cause, 0,
                        sizeof refused / sizeof refused[0]);
    tcase_add_test(group, what_is_not_a_text_file_is_refused);
    tcase_add_test(group, a_file_saved_on_windows_reads_and_finds_its_mesh);
    tcase_add_loop_test(group, steps_cover_the_duration, 0, 5);
    tcase_add_test(group, likely_mistakes_draw_warnings);
    tcase_add_test(group, a_tool_left_in_millimetres_draws_a_warning_and_a_floor_none);
    tcase_add_test(group, every_key_is_read_and_damage_never_crashes);
}
