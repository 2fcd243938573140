/* Inside tests on scanned and modelled meshes, against sums over every triangle. */
#include <math.h>
#include <stdlib.h>

#include "palpa/mesh_file.h"
#include "support/support.h"
#include "support/winding.h"

enum {
    COUNT = 300
};

/* With holes, inside out, with cracks and slivers, not manifold, and with parts that overlap. */
static const char *const surfaces[] = {
    "surfaces/bunny_70k.obj",    "surfaces/aorta.stl",  "surfaces/cad_featuretype.stl",
    "surfaces/dragon_small.obj", "surfaces/teapot.stl", "surfaces/tool_electrode.stl"};

static void find_inside(const float *vertices, const palpa_mesh *mesh, const float *points,
                        uint32_t *inside, float *numbers)
{
    palpa_context *context = test_context();
    palpa_hierarchy *tree = NULL;
    ASSERT_OK(context,
              palpa_create_hierarchy(context, palpa_floats(vertices, mesh->vertex_count),
                                     palpa_indices(mesh->triangles, mesh->triangle_count), &tree));
    ASSERT_OK(context,
              palpa_find_inside(tree, palpa_floats(points, COUNT), palpa_indices(inside, COUNT)));
    ASSERT_OK(context, palpa_find_winding_numbers(tree, palpa_floats(points, COUNT), 0,
                                                  palpa_floats(numbers, COUNT)));
    palpa_destroy_hierarchy(tree);
}

/* For the aorta, this is case D4. */
START_TEST(flags_follow_the_sum_whichever_way_the_mesh_faces)
{
    palpa_mesh mesh;
    palpa_mesh_measures box;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(data_path(surfaces[_i]), &mesh, &error), "%s", error.message);
    ck_assert_msg(!palpa_measure_mesh(&mesh, &box, &error), "%s", error.message);
    float *vertices = calloc(3 * mesh.vertex_count, sizeof *vertices), points[COUNT][3];
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        vertices[i] = (float)mesh.vertices[i];
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++) {
        const float *vertex = vertices + 3 * (random_bits(&seed) % mesh.vertex_count);
        for (int k = 0; k < 3; k++)
            points[i][k] = vertex[k] + (float)((box.max[k] - box.min[k]) * (i % 2 ? 0.5 : 0.01) *
                                               random_between(&seed, -1, 1));
    }

    uint32_t inside[2][COUNT], total = 0;
    float numbers[2][COUNT];
    for (int turn = 0; turn < 2; turn++) {
        find_inside(vertices, &mesh, points[0], inside[turn], numbers[turn]);
        for (uint32_t *t = mesh.triangles; t < mesh.triangles + 3 * mesh.triangle_count; t += 3) {
            const uint32_t first = t[0];
            t[0] = t[1];
            t[1] = first;
        }
    }
    for (int i = 0; i < COUNT; i++) {
        const double winding =
            true_winding(vertices, mesh.triangles, mesh.triangle_count, points[i]);
        ck_assert_double_eq_tol(numbers[0][i], winding, 2e-5);
        ck_assert_double_eq_tol(numbers[1][i], -winding, 2e-5);
        ck_assert_uint_eq(inside[0][i], fabs(winding) > 0.5);
        ck_assert_uint_eq(inside[1][i], inside[0][i]);
        total += inside[0][i];
    }
    ck_assert_uint_gt(total, COUNT / 20);
    free(vertices);
    palpa_free_mesh(&mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    tcase_add_loop_test(add_group(suite, "inside"),
                        flags_follow_the_sum_whichever_way_the_mesh_faces, 0, 6);
}
