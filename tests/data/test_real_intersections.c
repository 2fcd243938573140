/* Intersections of real meshes. The counts are those of CGAL 6.1.1's exact predicates, on the same
 * float32 vertices: triangle_soup_self_intersections() for one mesh, and do_intersect() for two.
 * The first also lists each triangle of zero area as paired with itself. Those entries are left
 * out: 212 in the cup and 1 in the spoon, all of them triangles with twin corners. */
#include "palpa/mesh_file.h"
#include "support/support.h"

static const struct {
    const char *first, *second;
    double move[3]; /* of the second, before rounding */
    size_t pairs;
} cases[] = {
    {"surfaces/aneurysm.off", .pairs = 0},
    {"surfaces/aorta.stl", .pairs = 0},
    {"surfaces/armadillo.obj", .pairs = 3},
    {"surfaces/bunny_70k.obj", .pairs = 0},
    {"surfaces/bunny_70k_closed.obj", .pairs = 0},
    {"surfaces/bunny_small.ply", .pairs = 0},
    {"surfaces/cad_fandisk.obj", .pairs = 0},
    {"surfaces/cad_featuretype.stl", .pairs = 1216},
    {"surfaces/cad_tray.stl", .pairs = 0},
    {"surfaces/cup.obj", .pairs = 0},
    {"surfaces/dragon.obj", .pairs = 0},
    {"surfaces/dragon_small.obj", .pairs = 278},
    {"surfaces/gallbladder.stl", .pairs = 0},
    {"surfaces/liver_openhelp.stl", .pairs = 0},
    {"surfaces/liver_smooth.obj", .pairs = 7},
    {"surfaces/mug.obj", .pairs = 56},
    {"surfaces/spoon.obj", .pairs = 22},
    {"surfaces/teapot.stl", .pairs = 56},
    {"surfaces/tool_dental.obj", .pairs = 0},
    {"surfaces/tool_electrode.stl", .pairs = 164},
    {"surfaces/tool_forceps_jaw.stl", .pairs = 0},
    {"surfaces/tool_needle.obj", .pairs = 0},
    {"surfaces/torus_knot.ply", .pairs = 0},
    {"surfaces/torus_knot_quads.obj", .pairs = 0},
    {"surfaces/vessel_phantom.obj", .pairs = 0},
    {"frames/armadillo-rollers/326.ply", .pairs = 0},
    {"frames/armadillo-rollers/327.ply", .pairs = 0},
    {"frames/cloth-ball/cloth_ball92.ply", .pairs = 63602},
    {"frames/cloth-ball/cloth_ball93.ply", .pairs = 99872},
    {"frames/cloth-funnel/227.ply", .pairs = 309},
    {"frames/cloth-funnel/228.ply", .pairs = 382},
    {"surfaces/bunny_70k.obj", "surfaces/bunny_70k.obj", {0.03, 0.01, 0.005}, 2537},
    {"surfaces/dragon.obj", "surfaces/dragon.obj", {0.3, 0.1, 0.05}, 5856},
    {"surfaces/liver_openhelp.stl", "surfaces/gallbladder.stl", {0}, 0},
    {"surfaces/cad_tray.stl", "surfaces/cad_tray.stl", {8, 0, 4}, 27032},
    {"surfaces/cad_featuretype.stl", "surfaces/cad_featuretype.stl", {0.5, 0.25, 0}, 8478},
    {"surfaces/cad_fandisk.obj", "surfaces/cad_fandisk.obj", {0}, 75334},
    {"surfaces/aorta.stl", "surfaces/aorta.stl", {1e-6, 0, 0}, 171418},
    {"frames/cloth-funnel/227.ply", "frames/cloth-funnel/228.ply", {0}, 47945},
    {"frames/cloth-ball/cloth_ball92.ply", "frames/cloth-ball/cloth_ball93.ply", {0}, 286764},
};

static palpa_hierarchy *load(const char *name, const double move[3])
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(data_path(name), &mesh, &error), "%s", error.message);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] += move[i % 3];
    palpa_hierarchy *tree = NULL;
    ASSERT_OK(test_context(), palpa_create_hierarchy(
                                  test_context(), palpa_doubles(mesh.vertices, mesh.vertex_count),
                                  palpa_indices(mesh.triangles, mesh.triangle_count), &tree));
    palpa_free_mesh(&mesh);
    return tree;
}

START_TEST(counts_equal_those_of_cgal)
{
    const size_t count = cases[_i].second ? 2 : 1;
    palpa_object objects[2] = {
        {.mesh = load(cases[_i].first, (double[]){0, 0, 0}), .self = count == 1}};
    if (count == 2)
        objects[1].mesh = load(cases[_i].second, cases[_i].move);
    palpa_collider *collider;
    palpa_intersections found = {0};
    bool touching;
    ASSERT_OK(test_context(), palpa_create_collider(test_context(), &collider));
    ASSERT_OK(test_context(), palpa_find_intersections(collider, objects, count, NULL, &found));
    ASSERT_OK(test_context(), palpa_any_intersection(collider, objects, count, NULL, &touching));
    ck_assert_msg(found.count == cases[_i].pairs, "%s: %zu pairs, and not %zu", cases[_i].first,
                  found.count, cases[_i].pairs);
    ck_assert(touching == (found.count > 0));
    palpa_free_intersections(&found);
    palpa_destroy_collider(collider);
    palpa_destroy_hierarchy(objects[0].mesh);
    palpa_destroy_hierarchy(objects[1].mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    tcase_add_loop_test(add_group(suite, "counts"), counts_equal_those_of_cgal, 0,
                        sizeof cases / sizeof *cases);
}
