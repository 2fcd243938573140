/* Filling scanned and modelled surfaces with tets. */
#include "palpa/mesh_file.h"
#include "support/fillings.h"

static const char *const organs[] = {"surfaces/liver_smooth.obj", "surfaces/liver_openhelp.stl",
                                     "surfaces/gallbladder.stl",  "surfaces/aorta.stl",
                                     "surfaces/aneurysm.off",     "volumes/liver.msh",
                                     "volumes/liver2.msh",        "volumes/liver_lapgym.vtk",
                                     "volumes/gallbladder.vtk",   "surfaces/cad_fandisk.obj"};

/* With holes, parts that overlap, cracks, and edges of more than two triangles. */
static const char *const flawed[] = {"surfaces/bunny_70k.obj", "surfaces/teapot.stl",
                                     "surfaces/cad_featuretype.stl", "surfaces/dragon_small.obj"};

static palpa_mesh read_surface(const char *name)
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(data_path(name), &mesh, &error), "%s", error.message);
    return mesh;
}

START_TEST(a_closed_organ_is_followed_by_default)
{
    palpa_mesh surface = read_surface(organs[_i]);
    filling filled = fill_surface(&surface, 0);
    check_follows(&filled, &surface);
    ck_assert_uint_eq(filled.report.pieces, 1);
    ck_assert_double_gt(filled.report.shortest_edge, 0.15 * filled.report.tet_size);
    palpa_free_mesh(&filled.mesh);
    palpa_free_mesh(&surface);
}
END_TEST

START_TEST(a_flawed_surface_is_filled_with_what_it_encloses)
{
    enum {
        POINTS = 200000
    };
    palpa_mesh surface = read_surface(flawed[_i]);
    const palpa_mesh_measures box = measures_of(&surface);
    const dvec extent = dvec_sub(dvec_at(box.max, 0), dvec_at(box.min, 0));
    filling filled = fill_surface(&surface, dvec_largest(extent) / 24);

    static float points[3 * POINTS];
    static uint32_t inside[POINTS];
    uint64_t seed = 2;
    for (size_t i = 0; i < 3 * POINTS; i++)
        points[i] = (float)random_between(&seed, box.min[i % 3], box.max[i % 3]);
    palpa_hierarchy *tree = NULL;
    OK(palpa_create_hierarchy(test_context(), palpa_doubles(surface.vertices, surface.vertex_count),
                              palpa_indices(surface.triangles, surface.triangle_count), &tree));
    OK(palpa_find_inside(tree, palpa_floats(points, POINTS), palpa_indices(inside, POINTS)));
    double volume = 0;
    for (size_t i = 0; i < POINTS; i++)
        volume += inside[i] * extent.x * extent.y * extent.z / POINTS;
    ASSERT_NEAR(filled.report.volume, volume, 0.02);
    palpa_destroy_hierarchy(tree);
    palpa_free_mesh(&filled.mesh);
    palpa_free_mesh(&surface);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "fillings");
    tcase_add_loop_test(group, a_closed_organ_is_followed_by_default, 0,
                        sizeof organs / sizeof *organs);
    tcase_add_loop_test(group, a_flawed_surface_is_filled_with_what_it_encloses, 0,
                        sizeof flawed / sizeof *flawed);
}
