/* Articulated bodies in scene files. */
#include <math.h>
#include <stdio.h>

#include "palpa/mesh_file.h"
#include "program.h"
#include "support/scenes.h"

#define CHAIN "'name': 'c', 'type': 'articulated', 'chain': 2"
#define ARM "'name': 'a', 'type': 'articulated', 'arm': {}"
#define FLOOR                                                                                      \
    "{'name': 'floor', 'type': 'static', 'box': {'size': [2, 2, 0.02]}, 'position': [0, 0, "       \
    "-0.01]}"

START_TEST(a_chain_follows_its_path_and_is_written_as_one_body)
{
    const char *scene = write_json(
        "chain.json", "{'duration': 0.6, 'step': 0.2, 'bodies': [{" CHAIN ", 'position': [1, 0, 0],"
                      " 'q': {'joint2': 0.5}, 'path': [{'time': 0.3, 'q': {'joint1': 0.3}},"
                      " {'time': 0.9, 'q': {'joint2': -0.5}}]}]}");
    const outcome result = RUN_PALPA("simulate", scene, "--json", "--out", scratch_path("chain"));
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.err, "c: articulated");
    ck_assert_double_eq_tol(number_at(result.json, "bodies.c.q.joint1"), 0.3, 1e-6);
    ck_assert_double_eq_tol(number_at(result.json, "bodies.c.q.joint2"), 0, 1e-6);
    ck_assert_double_eq_tol(number_at(result.json, "bodies.c.mass"), 2, 1e-12);
    ck_assert_double_eq_tol(number_at(result.json, "bodies.c.center.1"), 0.1 * sin(0.3), 1e-6);
    ck_assert_double_eq_tol(number_at(result.json, "bodies.c.center.2"), -0.1 - 0.1 * cos(0.3),
                            1e-6);
    palpa_mesh mesh;
    palpa_mesh_measures measures;
    ck_assert_int_eq(palpa_read_mesh(scratch_path("chain/c_0003.vtu"), &mesh, NULL), PALPA_OK);
    ck_assert_int_eq(palpa_measure_mesh(&mesh, &measures, NULL), PALPA_OK);
    ck_assert_double_eq_tol(measures.min[2], number_at(result.json, "bodies.c.min.2"), 1e-6);
    ck_assert_double_eq_tol(measures.max[0], 1.02, 2e-3);
    palpa_free_mesh(&mesh);
    ASSERT_CONTAINS(text_of("chain/forces.csv"), "c_fz");
}
END_TEST

START_TEST(a_link_bears_what_is_attached_to_it)
{
    const char *scene =
        write_json("hook.json",
                   "{'duration': 0.5, 'step': 0.1, 'bodies': [{" CHAIN
                   ", 'position': [0, 0, 0.5]}, {" BRICK ", 'position': [0, 0, 0.12]}, " FLOOR "],"
                   " 'attachments': [{'body': 'brick', 'to': 'c', 'link': 'link2'}]}");
    const outcome result = RUN_PALPA("simulate", scene, "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq_tol(number_at(result.json, "bodies.c.force.2"), -9.81, 0.05);
    ck_assert_double_eq_tol(number_at(result.json, "bodies.brick.center.2"), 0.12, 1e-3);
}
END_TEST

START_TEST(a_floating_chain_lands_unless_it_ignores_the_floor)
{
    char text[1024];
    snprintf(
        text, sizeof text,
        "{'duration': 0.5, 'step': 0.1, 'bodies': [{'name': 'c', 'type': 'articulated', 'chain': "
        "{'count': 12, 'joints': 'ball', 'damping': 0.1}, 'base': 'floating', 'active': 4, "
        "'velocity': [0, 0.2, 0], 'position': [-0.6, 0, 0.05], 'rotation': [1, 0, -1, 0]}, " FLOOR
        "], 'ignore': [%s]}",
        _i ? "['floor', 'c']" : "");
    const outcome result = RUN_PALPA("simulate", write_json("fall.json", text), "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq_tol(number_at(result.json, "bodies.floor.force.2"), _i ? 0 : -12 * 9.81, 2);
    ck_assert_double_eq_tol(number_at(result.json, "bodies.c.center.2"),
                            _i ? 0.05 - 9.81 / 8 : 0.02, 0.006);
    if (_i)
        ck_assert_double_eq_tol(number_at(result.json, "bodies.c.center.1"), 0.1, 1e-6);
}
END_TEST

static const char *const mistakes[][2] = {
    {"{'name': 'a', 'type': 'articulated'}]", "exactly one of urdf, chain and arm"},
    {"{" CHAIN ", 'arm': {}}]", "exactly one of"},
    {"{'name': 'a', 'type': 'articulated', 'urdf': 'none.urdf'}]", "none.urdf"},
    {"{'name': 'a', 'type': 'articulated', 'chain': 2.5}]", "a whole number"},
    {"{" CHAIN ", 'q': {'jiont1': 0}}]", "joint1"},
    {"{" ARM ", 'q': {'joint2': 90}}]", "goes from -2.09 to 2.09 rad"},
    {"{" ARM ", 'q': {'finger_joint2': 0}}]", "mimics \"finger_joint1\""},
    {"{" CHAIN ", 'base': 'free'}]", "floating"},
    {"{" CHAIN ", 'velocity': [1, 0, 0]}]", "the base is fixed"},
    {"{" CHAIN ", 'scale': 2}]", "its size from"},
    {"{" CHAIN ", 'srdf': 'a.srdf'}]", "with a urdf"},
    {"{" CHAIN ", 'path': [{'time': 1, 'position': [0, 0, 1]}]}]", "targets in \"q\""},
    {"{" CHAIN ", 'path': [{'time': 1}, {'time': 1}]}]", "must be later"},
    {"{" BRICK ", 'q': {}}]", "only an articulated body"},
    {"{" CHAIN "}, {" BRICK "}], 'attachments': [{'body': 'brick', 'to': 'c'}]", "link"},
    {"{" CHAIN "}, {" BRICK "}], 'attachments': [{'body': 'brick', 'to': 'c', 'link': 'link0'}]",
     "no surface"}};

START_TEST(a_mistake_is_named)
{
    char text[1024];
    snprintf(text, sizeof text, "{'bodies': [%s}", mistakes[_i][0]);
    const outcome result = RUN_PALPA("simulate", write_json("bad.json", text));
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, mistakes[_i][1]);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "robots");
    tcase_add_test(group, a_chain_follows_its_path_and_is_written_as_one_body);
    tcase_add_test(group, a_link_bears_what_is_attached_to_it);
    tcase_add_loop_test(group, a_floating_chain_lands_unless_it_ignores_the_floor, 0, 2);
    tcase_add_loop_test(group, a_mistake_is_named, 0, sizeof mistakes / sizeof *mistakes);
}
