/* Adaptive fields of scanned and modelled meshes, against queries. */
#include "palpa/mesh_file.h"
#include "support/adaptive_fields.h"

/* With holes, closed, inside out, with sharp edges, with thin parts, and with open parts that
 * overlap. */
static const char *const surfaces[] = {"surfaces/bunny_70k.obj",      "surfaces/liver_openhelp.stl",
                                       "surfaces/aorta.stl",          "surfaces/cad_fandisk.obj",
                                       "surfaces/tool_electrode.stl", "surfaces/teapot.stl"};

START_TEST(fields_meet_their_tolerance_at_random_points)
{
    palpa_context *context = test_context();
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(data_path(surfaces[_i]), &mesh, &error), "%s", error.message);
    palpa_hierarchy *tree = tree_of_mesh(context, &mesh);
    palpa_grid coarse;
    ASSERT_OK(context, palpa_choose_grid(tree, 70, &coarse));
    palpa_field_def def = palpa_default_field_def();
    def.tolerance = coarse.spacing;
    palpa_field *field = NULL;
    ASSERT_OK(context, palpa_create_field(tree, &def, &field));
    const double bound = palpa_describe_field(field)->error_bound;
    ck_assert_double_le(bound, def.tolerance);
    ck_assert_double_le(worst_sample_error(context, field, &mesh, true, 100000), bound);
    palpa_destroy_field(field);
    palpa_destroy_hierarchy(tree);
    palpa_free_mesh(&mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    if (have_data())
        tcase_add_loop_test(add_group(suite, "adaptive"),
                            fields_meet_their_tolerance_at_random_points, 0,
                            sizeof surfaces / sizeof *surfaces);
}
