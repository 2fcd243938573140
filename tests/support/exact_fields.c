#include "support/exact_fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

field_copy copy_field(palpa_context *context, palpa_field *field, bool triangles)
{
    const palpa_grid *grid = &palpa_describe_field(field)->grid;
    const size_t count = grid->shape[0] * grid->shape[1] * grid->shape[2];
    const field_copy copy = {count, calloc(3 * count, sizeof(float)), calloc(count, sizeof(float)),
                             triangles ? calloc(count, sizeof(uint32_t)) : NULL};
    for (size_t i = 0; i < count; i++) {
        size_t rest = i;
        for (int axis = 2; axis >= 0; rest /= grid->shape[axis--])
            copy.points[3 * i + axis] = (float)grid->origin[axis] +
                                        (float)grid->spacing * (float)(rest % grid->shape[axis]);
    }
    ASSERT_OK(context, palpa_read_field(field, palpa_floats(copy.values, count),
                                        triangles ? palpa_indices(copy.triangles, count)
                                                  : (palpa_array){0}));
    return copy;
}

void free_field_copy(field_copy *copy)
{
    free(copy->points);
    free(copy->values);
    free(copy->triangles);
}

palpa_hierarchy *tree_of_mesh(palpa_context *context, const palpa_mesh *mesh)
{
    palpa_hierarchy *tree = NULL;
    ASSERT_OK(context,
              palpa_create_hierarchy(context, palpa_doubles(mesh->vertices, mesh->vertex_count),
                                     palpa_indices(mesh->triangles, mesh->triangle_count), &tree));
    return tree;
}

size_t check_against_queries(palpa_context *context, palpa_field *field, const palpa_field_def *def,
                             const palpa_mesh *mesh)
{
    field_copy copy = copy_field(context, field, def->triangles);
    float *distances = calloc(copy.count, sizeof *distances);
    uint32_t *triangles = calloc(copy.count, sizeof *triangles);
    palpa_hierarchy *tree = tree_of_mesh(context, mesh);
    ASSERT_OK(context,
              (def->signs ? palpa_find_signed_distances : palpa_find_closest)(
                  tree, palpa_floats(copy.points, copy.count), palpa_floats(distances, copy.count),
                  palpa_indices(triangles, copy.count), (palpa_array){0}));
    const double spacing = palpa_describe_field(field)->grid.spacing;
    const float band = def->band > 0 ? (float)(def->band * spacing) : INFINITY;
    size_t negative = 0;
    for (size_t i = 0; i < copy.count; i++) {
        const float value = fminf(fmaxf(distances[i], -band), band);
        const uint32_t triangle = fabsf(value) < band ? triangles[i] : PALPA_NO_TRIANGLE;
        if (copy.values[i] != value || !signbit(copy.values[i]) != !signbit(value))
            ck_abort_msg("point %zu has %a, and not %a", i, copy.values[i], value);
        if (copy.triangles && copy.triangles[i] != triangle)
            ck_abort_msg("point %zu has triangle %u, and not %u", i, copy.triangles[i], triangle);
        negative += value < 0;
    }
    palpa_destroy_hierarchy(tree);
    free(distances);
    free(triangles);
    free_field_copy(&copy);
    return negative;
}

void dent_round_vertex(palpa_mesh *mesh, size_t vertex, double radius, int axis, double depth)
{
    double centre[3];
    memcpy(centre, mesh->vertices + 3 * vertex, sizeof centre);
    for (double *p = mesh->vertices; p < mesh->vertices + 3 * mesh->vertex_count; p += 3) {
        const double away = hypot(hypot(p[0] - centre[0], p[1] - centre[1]), p[2] - centre[2]);
        p[axis] += depth * fmax(1 - away / radius, 0);
    }
}
