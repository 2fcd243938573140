/* Exact fields of scanned and modelled meshes, against queries at each point. */
#include "palpa/mesh_file.h"
#include "support/exact_fields.h"

/* With holes, closed, inside out (case D4), with cracks and slivers, not manifold, and with parts
 * that overlap. */
static const char *const surfaces[] = {"surfaces/bunny_70k.obj",     "surfaces/liver_openhelp.stl",
                                       "surfaces/aorta.stl",         "surfaces/cad_featuretype.stl",
                                       "surfaces/dragon_small.obj",  "surfaces/teapot.stl",
                                       "surfaces/tool_electrode.stl"};

START_TEST(fields_have_the_bits_of_queries_before_and_after_a_dent)
{
    palpa_context *context = test_context();
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(data_path(surfaces[_i / 2]), &mesh, &error), "%s",
                  error.message);
    palpa_field_def def = palpa_default_field_def();
    def.resolution = 45;
    def.band = _i % 2 ? 2 : 0;
    def.triangles = true;
    palpa_hierarchy *tree = tree_of_mesh(context, &mesh);
    palpa_field *field = NULL;
    ASSERT_OK(context, palpa_create_field(tree, &def, &field));
    ck_assert_uint_gt(check_against_queries(context, field, &def, &mesh), 0);

    const double spacing = palpa_describe_field(field)->grid.spacing;
    dent_round_vertex(&mesh, mesh.triangles[0], 5 * spacing, 1, 2 * spacing);
    ASSERT_OK(context, palpa_update_field(field, palpa_doubles(mesh.vertices, mesh.vertex_count)));
    check_against_queries(context, field, &def, &mesh);
    palpa_destroy_field(field);
    palpa_destroy_hierarchy(tree);
    palpa_free_mesh(&mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    tcase_add_loop_test(add_group(suite, "exact"),
                        fields_have_the_bits_of_queries_before_and_after_a_dent, 0,
                        2 * sizeof surfaces / sizeof *surfaces);
}
