/* The spherical hash on real meshes, against the hierarchy. */
#include <stdlib.h>

#include "palpa/mesh_file.h"
#include "support/deformed.h"
#include "support/press.h"

static palpa_mesh real_mesh(const char *name)
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(palpa_read_mesh(data_path(name), &mesh, &error) == PALPA_OK, "%s", error.message);
    return mesh;
}

START_TEST(each_scene_goes_from_one_frame_to_the_next)
{
    static const char *const frames[][2] = {
        {"frames/armadillo-rollers/326.ply", "frames/armadillo-rollers/327.ply"},
        {"frames/cloth-ball/cloth_ball92.ply", "frames/cloth-ball/cloth_ball93.ply"},
        {"frames/cloth-funnel/227.ply", "frames/cloth-funnel/228.ply"}};
    palpa_mesh start = real_mesh(frames[_i / 2][0]), end = real_mesh(frames[_i / 2][1]);
    hashed h = hash_mesh(test_context(), &start, _i % 2 ? 9 : 0);
    const size_t count = _i % 2 ? 2000 : start.vertex_count;
    float *before = calloc(3 * start.vertex_count, sizeof *before);
    for (size_t i = 0; i < 3 * start.vertex_count; i++) {
        before[i] = h.vertices[i];
        h.vertices[i] = (float)end.vertices[i];
    }
    update_both(&h);
    float *points = points_round(&h, 3000, 20, 1);
    ck_assert_uint_gt(compare_methods(&h, points, 3000), 100);
    /* The cloth that is wound round the centre of cloth-ball crowds its finer cells. */
    ck_assert_int_eq(report_of(&h).cause, _i == 2 ? PALPA_CROWDED_BINS : PALPA_NO_CAUSE);
    compare_methods(&h, before, count);
    compare_methods(&h, h.vertices, count);
    free(points);
    free(before);
    free_hashed(&h);
    palpa_free_mesh(&start);
    palpa_free_mesh(&end);
}
END_TEST

START_TEST(organs_and_parts_agree_under_every_deformation)
{
    static const char *const surfaces[] = {
        "surfaces/bunny_70k.obj", "surfaces/liver_smooth.obj",    "surfaces/gallbladder.stl",
        "surfaces/aorta.stl",     "surfaces/cad_featuretype.stl", "surfaces/dragon_small.obj",
        "surfaces/teapot.stl",    "surfaces/torus_knot.ply",      "volumes/gallbladder.vtk"};
    palpa_mesh mesh = real_mesh(surfaces[_i]);
    hashed h = hash_mesh(test_context(), &mesh, _i == 4 ? 2 : 0); /* slivers, likewise */
    size_t inside = 0;
    for (deformation kind = 0; kind < DEFORMATIONS; kind++) {
        deform(&h, kind, (uint64_t)_i);
        update_both(&h);
        float *points = points_round(&h, 1500, 50, kind);
        inside += compare_methods(&h, points, 1500);
        free(points);
    }
    ck_assert_uint_gt(inside, 1000);
    ck_assert_uint_le(report_of(&h).fallbacks, 5);
    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(the_press_scene_is_the_same_and_seldom_falls_back)
{
    check_press_by_both_methods(real_mesh(_i ? "volumes/liver2.msh" : "volumes/bunny.msh"), 60, 0);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "hashes");
    tcase_add_loop_test(group, each_scene_goes_from_one_frame_to_the_next, 0, 6);
    tcase_add_loop_test(group, organs_and_parts_agree_under_every_deformation, 0, 9);
    tcase_add_loop_test(group, the_press_scene_is_the_same_and_seldom_falls_back, 0, 2);
}
