#include "fitted.h"

#include "palpa/mesh_file.h"

palpa_mesh read_fitted_mesh(const char *name, double side)
{
    palpa_mesh mesh;
    palpa_mesh_measures box;
    palpa_error error;
    ck_assert_msg(palpa_read_mesh(data_path(name), &mesh, &error) == PALPA_OK, "%s", error.message);
    ck_assert_int_eq(palpa_measure_mesh(&mesh, &box, NULL), PALPA_OK);
    const double scale = side / dvec_largest(dvec_sub(dvec_at(box.max, 0), dvec_at(box.min, 0)));
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] = (mesh.vertices[i] - (box.min[i % 3] + box.max[i % 3]) / 2) * scale;
    return mesh;
}

palpa_hierarchy *read_fitted(const char *name, double side)
{
    palpa_mesh mesh = read_fitted_mesh(name, side);
    palpa_hierarchy *tree = NULL;
    OK(palpa_create_hierarchy(test_context(), palpa_doubles(mesh.vertices, mesh.vertex_count),
                              palpa_indices(mesh.triangles, mesh.triangle_count), &tree));
    palpa_free_mesh(&mesh);
    return tree;
}
