/* `simulate` with soft bodies that are given as surfaces, and with display meshes. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "palpa/mesh_file.h"
#include "program.h"
#include "support/scenes.h"

#define TIMING "'duration': 0.04, 'step': 0.02, "
#define FILLED "'name': 'brick', 'type': 'soft', 'mesh': 'brick.obj', 'scale': 0.001"

/* 100 by 50 by 50 mm. */
static void write_brick(void)
{
    write_json("brick.obj", "v 0 0 0\nv 100 0 0\nv 100 50 0\nv 0 50 0\nv 0 0 50\nv 100 0 50\n"
                            "v 100 50 50\nv 0 50 50\nf 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\n"
                            "f 3 4 8 7\nf 4 1 5 8\n");
}

static palpa_mesh read_frame(const char *name)
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(scratch_path(name), &mesh, &error), "%s", error.message);
    return mesh;
}

/* Case F2. The second pin box holds none of the surface's own vertices. */
START_TEST(a_surface_is_filled_pinned_and_written)
{
    write_brick();
    const char *scene = write_json(
        "brick.json", "{" TIMING "'bodies': [{" FILLED ", 'position': [1, 0, 0], 'tet_size': 0.025,"
                      "'pin': [{'min': [0, -1, -1], 'max': [1, 1, 1]},"
                      "        {'min': [1.024, 0.024, 0], 'max': [1.026, 0.026, 0]}],"
                      "'regions': [{'min': [1.05, -1, -1], 'max': [2, 1, 1],"
                      "             'material': {'density': 3000}}]}]}");
    const outcome result =
        RUN_PALPA("simulate", scene, "--out", scratch_path("out"), "--repeat", "1", "--json");
    ASSERT_EXIT(result, 0);
    /* The tets that straddle the end of the region are worth 0.021 kg either way. */
    ck_assert_double_eq_tol(number_at(result.json, "bodies.brick.mass"), 0.5, 0.025);
    ck_assert_double_eq(number_at(result.json, "bodies.brick.pinned"), 9 + 4 + 1);

    palpa_mesh tets = read_frame("out/brick_0002.vtu");
    palpa_mesh shown = read_frame("out/display/brick_0002.vtu");
    ck_assert_uint_gt(tets.tet_count, 100);
    ck_assert(shown.tet_count == 0 && shown.vertex_count == 8 && shown.triangle_count == 12);
    ck_assert_double_eq_tol(shown.vertices[0], 1, 1e-7);
    ck_assert_double_lt(shown.vertices[5], -0.002);
    /* The corners are vertices of both. */
    for (size_t v = 0; v < 8; v++) {
        const double *p = shown.vertices + 3 * v;
        double nearest = INFINITY;
        for (const double *q = tets.vertices; q < tets.vertices + 3 * tets.vertex_count; q += 3)
            nearest = fmin(nearest, fabs(p[0] - q[0]) + fabs(p[1] - q[1]) + fabs(p[2] - q[2]));
        ck_assert_double_lt(nearest, 1e-6);
    }
    ASSERT_CONTAINS(text_of("out/display.pvd"), "file=\"display/brick_0002.vtu\"");
    ASSERT_CONTAINS(text_of("out/scene.pvd"), "file=\"brick_0002.vtu\"");
    palpa_free_mesh(&tets);
    palpa_free_mesh(&shown);
}
END_TEST

START_TEST(tets_carry_a_display_through_a_fall)
{
    write_json("spike.obj", "v 0 0 0\nv 0.06 0 0\nv 0 0.02 0.01\nf 1 2 3\n");
    const char *out = scratch_path("fall");
    const char *scene =
        write_json("fall.json", "{" TIMING "'bodies': [{" CUBE ", 'scale': 2, "
                                "'rotation': [1, 0, 0, 1], 'display': 'spike.obj'}]}");
    const outcome result = RUN_PALPA("simulate", scene, "--out", out, "--format", "ply", "--json");
    ASSERT_EXIT(result, 0);
    palpa_mesh shown = read_frame("fall/display/cube_0002.ply");
    const double tip[3] = {0, 0.12, number_at(result.json, "bodies.cube.center.2")};
    ck_assert_double_lt(tip[2], -0.007);
    for (size_t k = 0; k < 3; k++)
        ck_assert_double_eq_tol(shown.vertices[3 + k], tip[k], 1e-6);
    palpa_free_mesh(&shown);

    scene = write_json("fall.json", "{'duration': 0.02, 'step': 0.02, 'bodies': [{" CUBE
                                    ", 'display': 'spike.obj'}]}");
    ASSERT_EXIT(RUN_PALPA("simulate", scene, "--out", out, "--format", "ply"), 0);
    ck_assert(scratch_has("fall/display/cube_0001.ply"));
    ck_assert(!scratch_has("fall/display/cube_0002.ply"));
}
END_TEST

START_TEST(trouble_with_a_surface_is_named)
{
    static const struct {
        const char *body, *message;
        int code;
    } cases[] = {
        {"'name': 'a', 'type': 'soft', 'mesh': 'leaf.obj'", "mesh: the surface encloses no", 1},
        {FILLED ", 'tet_size': 1e-4", "would give about 3.01e+09 tets", 1},
        {FILLED ", 'pin': [{'min': [1, 1, 1], 'max': [2, 2, 2]}]", "pin[0]: the box selects no", 1},
        {CUBE ", 'display': 'brick.obj'", "check the display mesh's scale", 1},
        {"'name': 'a', 'type': 'soft', 'mesh': 'both.obj'", "warning: the body \"a\"", 0}};
    write_brick();
    write_json("leaf.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    write_json("both.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 3 0 0\nv 3 .1 0\nv 3 0 .1\n"
                           "f 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\nf 5 6 7\n");
    char text[512];
    snprintf(text, sizeof text, "{" TIMING "'bodies': [{%s}]}", cases[_i].body);
    const outcome result = RUN_PALPA("simulate", write_json("trouble.json", text));
    ASSERT_EXIT(result, cases[_i].code);
    ASSERT_CONTAINS(result.err, cases[_i].message);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "surfaces");
    tcase_add_test(group, a_surface_is_filled_pinned_and_written);
    tcase_add_test(group, tets_carry_a_display_through_a_fall);
    tcase_add_loop_test(group, trouble_with_a_surface_is_named, 0, 5);
}
