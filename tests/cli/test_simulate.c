#include <math.h>

#include "palpa/mesh_file.h"
#include "program.h"
#include "support/scenes.h"

static const char *write_resting_cube(void)
{
    return write_json("rest.json",
                      "{'duration': 1, 'step': 0.25, 'bodies': [{" CUBE
                      ", 'position': [0, 0, 0.051],"
                      " 'material': {'young': 1e5, 'poisson': 0.3, 'damping': 30}},"
                      " {'name': 'floor', 'type': 'static', 'sheet': {'size': [1, 1]}}]}");
}

START_TEST(a_scene_may_choose_the_spherical_hash)
{
    char hashes[2][32], scene[512];
    for (int k = 0; k < 2; k++) {
        snprintf(scene, sizeof scene,
                 "{'duration': 0.1, 'bodies': [{" CUBE ", 'position': [0, 0, 0.051], "
                 "'contact_method': '%s'}, {'name': 'floor', 'type': 'static', 'sheet': {'size': "
                 "[1, 1]}}]}",
                 k ? "spherical" : "bvh");
        const outcome result = RUN_PALPA("simulate", write_json("hashed.json", scene), "--json");
        ASSERT_EXIT(result, 0);
        ck_assert_int_eq(number_at(result.json, "spherical.updates") > 0, k);
        ck_assert_double_eq(number_at(result.json, "spherical.fallback_steps"), 0);
        snprintf(hashes[k], sizeof hashes[k], "%s",
                 json_string_value(json_object_get(result.json, "hash")));
    }
    ck_assert_str_eq(hashes[0], hashes[1]);
}
END_TEST

START_TEST(a_scene_may_choose_its_integrator_and_a_budget)
{
    const char *settings[] = {"'integrator': 'explicit'", "'tolerance': 0.001",
                              "'max_substep': 0.01, 'budget': 1"};
    char scene[512];
    snprintf(scene, sizeof scene,
             "{'duration': 0.04, %s, 'bodies': [{" CUBE ", 'position': [0, 0, 0.051], 'material': "
             "{'young': 1e8}}, {'name': 'floor', 'type': 'static', 'sheet': {'size': [1, 1]}}]}",
             settings[_i]);
    const outcome result = RUN_PALPA("simulate", write_json("stiff.json", scene), "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq(number_at(result.json, "implicit.substeps"),
                        _i ? number_at(result.json, "substeps") : 0);
    ck_assert_int_eq(number_at(result.json, "implicit.linear_iterations") > 0, _i > 0);
    ck_assert_int_eq(number_at(result.json, "implicit.unconverged_substeps") > 0, _i == 2);
}
END_TEST

START_TEST(frames_and_the_report_follow_a_rigid_body)
{
    const char *scene =
        write_json("thrown.json", "{'duration': 0.2, 'step': 0.1, 'bodies': [{" BRICK
                                  ", 'velocity': [1, 0, 0], 'spin': [0, 0, 2]}]}");
    const outcome result =
        RUN_PALPA("simulate", scene, "--json", "--out", scratch_path("thrown"), "--format", "ply");
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.err, "brick: rigid, 0.1 x 0.1 x 0.1 m, mass 1 kg");
    const json_t *brick = json_object_get(json_object_get(result.json, "bodies"), "brick");
#define NUMBER(key, k) json_number_value(json_array_get(json_object_get(brick, key), k))
    ck_assert_double_eq_tol(NUMBER("velocity", 2), -9.81 * 0.2, 1e-5);
    ck_assert_double_eq_tol(NUMBER("rotation", 3), sin(0.2), 1e-5);
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_read_mesh(scratch_path("thrown/brick_0002.ply"), &mesh, NULL), PALPA_OK);
    double farthest = 0;
    for (size_t v = 0; v < mesh.vertex_count; v++)
        farthest = fmax(farthest, mesh.vertices[3 * v]);
    ck_assert_double_eq_tol(farthest, 0.2 + 0.05 * (cos(0.4) + sin(0.4)), 1e-5);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(a_resting_cube_is_reported_and_recorded)
{
    const outcome result = RUN_PALPA("simulate", write_resting_cube(), "--json", "--out",
                                     scratch_path("rest"), "--format", "ply", "--png");
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.err,
                    "cube: soft, 0.1 x 0.1 x 0.1 m, mass 1 kg, 96 tets, 0 of 35 vertices pinned");
    ck_assert_ptr_null(strchr(result.err, '\r')); /* no bar, since this is no terminal */
    const json_t *json = result.json;
    ck_assert(json_is_string(json_object_get(json, "device")));
    ck_assert_double_eq(number_at(json, "steps"), 4);
    ck_assert_double_gt(number_at(json, "substeps"), 4);
    ck_assert_double_eq(number_at(json, "springs"), 0);
    ck_assert_double_ge(number_at(json, "ms"), number_at(json, "stages_ms.integrate"));
    ck_assert_double_gt(number_at(json, "build_ms"), 0);
    ck_assert_double_gt(number_at(json, "prepare_ms"), 0);
    ck_assert_double_eq_tol(number_at(json, "bodies.cube.mass"), 1, 1e-6);
    ck_assert_double_eq_tol(number_at(json, "bodies.cube.volume"), 1e-3, 1e-5);
    ck_assert_double_eq_tol(number_at(json, "bodies.cube.center.2"), 0.05, 1e-3);
    ck_assert_double_eq_tol(number_at(json, "bodies.cube.force.2"), 9.81, 0.0981);
    ck_assert_double_eq_tol(number_at(json, "bodies.floor.force.2"), -9.81, 0.0981);
    ck_assert_double_lt(number_at(json, "bodies.cube.max_speed"), 1e-3);
    ck_assert_double_eq(number_at(json, "bodies.cube.inverted_tets"), 0);

    palpa_mesh last;
    palpa_mesh_measures measures;
    ck_assert_int_eq(palpa_read_mesh(scratch_path("rest/cube_0004.ply"), &last, NULL), PALPA_OK);
    ck_assert_int_eq(palpa_measure_mesh(&last, &measures, NULL), PALPA_OK);
    ck_assert_uint_eq(last.vertex_count, 35);
    ck_assert_double_eq_tol(measures.min[2], number_at(json, "bodies.cube.min.2"), 1e-7);
    ck_assert_double_eq_tol(measures.max[2], number_at(json, "bodies.cube.max.2"), 1e-7);
    palpa_free_mesh(&last);
    ck_assert(scratch_has("rest/floor_0000.ply") && scratch_has("rest/frame_0004.png"));

    const char *table = text_of("rest/forces.csv");
    ASSERT_CONTAINS(table, "time,cube_fx,cube_fy,cube_fz,cube_tx,");
    ASSERT_CONTAINS(table, "\n1,");
    char *field = strstr(table, "\n1,") + 2;
    double force = 0;
    for (int k = 0; k < 3; k++)
        force = strtod(field + 1, &field);
    ck_assert_double_eq_tol(force, number_at(json, "bodies.cube.force.2"), 1e-7);
}
END_TEST

START_TEST(repeats_profiles_and_output_leave_the_hash_alone)
{
    outcome result =
        RUN_PALPA("simulate", write_resting_cube(), "--json", "--repeat", "2", "--profile");
    ASSERT_EXIT(result, 0);
    ck_assert_double_ge(number_at(result.json, "kernels.0.ms"),
                        number_at(result.json, "kernels.1.ms"));
    char hash[17];
    snprintf(hash, sizeof hash, "%s", json_string_value(json_object_get(result.json, "hash")));
    ck_assert_uint_eq(strlen(hash), 16);
    result = RUN_PALPA("simulate", write_resting_cube(), "--out", scratch_path("plain"));
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.out, hash);
}
END_TEST

/* From the third step on, the pins leap further than any body can follow. */
START_TEST(a_failed_step_leaves_the_frames_so_far)
{
    const char *scene = write_json(
        "leap.json", "{'bodies': [{" CUBE ", 'pin': [{'min': [-1, -1, -1], 'max': [1, 1, -0.05],"
                     " 'path': [{'time': 0.02}, {'time': 0.03, 'offset': [1e30, 0, 0]}]}]}]}");
    const outcome result = RUN_PALPA("simulate", scene, "--json", "--out", scratch_path("leap"));
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "leap.json: in step 3, from 0.02 s: ");
    ck_assert_str_eq(result.out, "");
    ck_assert(scratch_has("leap/cube_0002.vtu") && !scratch_has("leap/cube_0003.vtu"));
    ASSERT_CONTAINS(text_of("leap/scene.pvd"), "cube_0002.vtu\"/>\n  </Collection>");
    ASSERT_CONTAINS(text_of("leap/forces.csv"), "\n0.02,");
}
END_TEST

START_TEST(warnings_come_before_any_failure)
{
    const char *scene = write_json("huge.json", "{'bodies': [{" CUBE ", 'scale': 1000}]}");
    const outcome result = RUN_PALPA("simulate", scene, "--device", "abacus");
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "\"scale\": 0.001");
    ASSERT_CONTAINS(result.err, "abacus");
}
END_TEST

START_TEST(output_options_are_checked)
{
    outcome result = RUN_PALPA("simulate", "any.json", "--png");
    ASSERT_EXIT(result, 2);
    result = RUN_PALPA("simulate", "any.json", "--out", "any", "--format", "obj");
    ASSERT_EXIT(result, 2);
    result = RUN_PALPA("simulate", write_resting_cube(), "--out", write_json("file", "mine"));
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "cannot write: cannot make the folder");
    ck_assert_str_eq(text_of("file"), "mine");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "simulate");
    tcase_add_test(group, a_scene_may_choose_the_spherical_hash);
    tcase_add_loop_test(group, a_scene_may_choose_its_integrator_and_a_budget, 0, 3);
    tcase_add_test(group, frames_and_the_report_follow_a_rigid_body);
    tcase_add_test(group, a_resting_cube_is_reported_and_recorded);
    tcase_add_test(group, repeats_profiles_and_output_leave_the_hash_alone);
    tcase_add_test(group, a_failed_step_leaves_the_frames_so_far);
    tcase_add_test(group, warnings_come_before_any_failure);
    tcase_add_test(group, output_options_are_checked);
}
