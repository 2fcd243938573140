#include "support/solid_fields.h"

#include <stdlib.h>

#include "geometry/vector.h"

palpa_mesh make_tets(palpa_shape shape, double length, uint32_t along, uint32_t across)
{
    palpa_shape_def def = palpa_default_shape_def(shape);
    def.solid = true;
    def.extent[0] = length;
    def.cells[0] = along;
    def.cells[1] = def.cells[2] = across;
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(palpa_make_shape(&def, &mesh, &error) == PALPA_OK, "%s", error.message);
    return mesh;
}

palpa_tet_field *field_of_arrays(const float *vertices, size_t vertex_count, const uint32_t *tets,
                                 size_t tet_count)
{
    palpa_tet_field *field = NULL;
    ASSERT_OK(test_context(),
              palpa_create_tet_field(test_context(), palpa_floats(vertices, vertex_count),
                                     palpa_indices(tets, tet_count), &field));
    return field;
}

static void round_vertices(palpa_mesh *mesh)
{
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        mesh->vertices[i] = (float)mesh->vertices[i];
}

palpa_tet_field *field_of(palpa_mesh *mesh)
{
    palpa_context *context = test_context();
    round_vertices(mesh);
    palpa_tet_field *field = NULL;
    ASSERT_OK(context,
              palpa_create_tet_field(context, palpa_doubles(mesh->vertices, mesh->vertex_count),
                                     palpa_indices(mesh->tets, mesh->tet_count), &field));
    return field;
}

void update_field_to(palpa_tet_field *field, palpa_mesh *mesh)
{
    palpa_context *context = test_context();
    round_vertices(mesh);
    ASSERT_OK(context,
              palpa_update_tet_field(field, palpa_doubles(mesh->vertices, mesh->vertex_count)));
}

float *depths_of(palpa_tet_field *field)
{
    palpa_context *context = test_context();
    const size_t count = palpa_describe_tet_field(field)->vertex_count;
    float *depths = calloc(count, sizeof *depths);
    ASSERT_OK(context, palpa_read_tet_field(field, palpa_floats(depths, count)));
    return depths;
}

static dvec widen(const float *p)
{
    return (dvec){p[0], p[1], p[2]};
}

static dvec corner_of(const palpa_mesh *mesh, size_t tet, int k)
{
    return dvec_at(mesh->vertices, mesh->tets[4 * tet + k]);
}

double least_weight(const palpa_mesh *mesh, size_t tet, const float point[3])
{
    const dvec a = corner_of(mesh, tet, 0), b = corner_of(mesh, tet, 1), p = widen(point);
    const dvec c = corner_of(mesh, tet, 2), d = corner_of(mesh, tet, 3);
    const double volume = dvec_tet_volume(a, b, c, d);
    if (volume == 0)
        return -INFINITY;
    return fmin(fmin(dvec_tet_volume(p, b, c, d) / volume, dvec_tet_volume(a, p, c, d) / volume),
                fmin(dvec_tet_volume(a, b, p, d) / volume, dvec_tet_volume(a, b, c, p) / volume));
}

static double longest_edge(const palpa_mesh *mesh, size_t tet)
{
    double longest = 0;
    for (int k = 0; k < 4; k++)
        for (int j = 0; j < k; j++)
            longest = fmax(longest,
                           dvec_length(dvec_sub(corner_of(mesh, tet, k), corner_of(mesh, tet, j))));
    return longest;
}

void check_record(const palpa_mesh *mesh, const palpa_contact *contact, const float point[3])
{
    const bool in_tet = contact->kind == PALPA_VERTEX_TET;
    ck_assert(in_tet || contact->kind == PALPA_VERTEX_FACE);
    ck_assert(in_tet == (contact->vertices[1][3] != PALPA_NO_VERTEX));
    dvec sum = {0, 0, 0};
    double total = 0, size = 0;
    for (int k = 0; k < 3 + in_tet; k++) {
        const dvec corner = dvec_at(mesh->vertices, contact->vertices[1][k]);
        ck_assert(contact->weights[1][k] >= 0);
        sum = dvec_add(sum, dvec_scale(corner, contact->weights[1][k]));
        total += contact->weights[1][k];
        size = fmax(size, dvec_length(corner));
    }
    const double tolerance = 1e-4 * size;
    ck_assert_double_eq_tol(total, 1, 1e-5);
    ck_assert(dvec_length(dvec_sub(widen(contact->points[0]), widen(point))) == 0);
    ck_assert_double_lt(dvec_length(dvec_sub(sum, widen(contact->points[1]))), tolerance);
    ck_assert_double_eq_tol(dvec_length(widen(contact->normal)), 1, 1e-5);
    ck_assert(contact->gap <= 0);
    const dvec way = dvec_scale(widen(contact->normal), in_tet ? 0 : -contact->gap);
    ck_assert_double_lt(dvec_length(dvec_sub(dvec_add(widen(point), way), sum)), tolerance);
}

float *distances_to_boundary(const palpa_mesh *mesh, const float *points, size_t count)
{
    palpa_context *context = test_context();
    palpa_hierarchy *tree = NULL;
    float *distances = calloc(count + 1, sizeof *distances);
    ASSERT_OK(context,
              palpa_create_hierarchy(context, palpa_doubles(mesh->vertices, mesh->vertex_count),
                                     palpa_indices(mesh->triangles, mesh->triangle_count), &tree));
    ASSERT_OK(context,
              palpa_find_closest(tree, palpa_floats(points, count), palpa_floats(distances, count),
                                 (palpa_array){0}, (palpa_array){0}));
    palpa_destroy_hierarchy(tree);
    return distances;
}

static void check_tet(const palpa_mesh *mesh, const float *point, uint32_t tet)
{
    if (tet != PALPA_NO_TET) {
        ck_assert_double_gt(least_weight(mesh, tet, point), -1e-3);
        return;
    }
    size_t holders = 0;
    for (size_t t = 0; t < mesh->tet_count; t++)
        holders += least_weight(mesh, t, point) >= 0;
    ck_assert_uint_eq(holders, 0);
}

size_t check_against_every_tet(palpa_tet_field *field, const palpa_mesh *mesh, const float *points,
                               size_t count)
{
    palpa_context *context = test_context();
    uint32_t *tets = calloc(count, sizeof *tets);
    float *distances = distances_to_boundary(mesh, points, count);
    float *depths = depths_of(field);
    palpa_contacts found = {0};
    ASSERT_OK(context,
              palpa_find_tets(field, palpa_floats(points, count), palpa_indices(tets, count)));
    ASSERT_OK(context, palpa_find_tet_contacts(field, palpa_floats(points, count), &found));
    size_t held = 0, interpolated = 0;
    for (size_t i = 0; i < count; i++) {
        check_tet(mesh, points + 3 * i, tets[i]);
        if (tets[i] == PALPA_NO_TET)
            continue;
        ck_assert_uint_lt(held, found.count);
        const palpa_contact *c = &found.contacts[held++];
        ck_assert(c->vertices[0][0] == i && c->objects[0] == 0 && c->objects[1] == 1);
        check_record(mesh, c, points + 3 * i);
        if (c->kind == PALPA_VERTEX_FACE) {
            ck_assert_float_eq(-c->gap, distances[i]);
            continue;
        }
        interpolated++;
        ck_assert_uint_eq(c->triangle, tets[i]);
        double depth = 0;
        for (int k = 0; k < 4; k++)
            depth += (double)c->weights[1][k] * depths[c->vertices[1][k]];
        /* A distance changes by no more than the way to a corner. */
        const double edge = longest_edge(mesh, tets[i]);
        ck_assert_double_eq_tol(-c->gap, depth, 1e-5 * (edge + depth));
        ck_assert_double_eq_tol(-c->gap, distances[i], edge);
    }
    ck_assert_uint_eq(held, found.count);
    palpa_free_contacts(&found);
    free(tets);
    free(distances);
    free(depths);
    return interpolated;
}

size_t check_update(palpa_tet_field *field, palpa_mesh *mesh)
{
    update_field_to(field, mesh);
    float *vertices = calloc(3 * mesh->vertex_count + 1, sizeof *vertices);
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        vertices[i] = (float)mesh->vertices[i];
    float *depths = depths_of(field);
    float *expected = distances_to_boundary(mesh, vertices, mesh->vertex_count);
    size_t wrong = 0;
    for (size_t i = 0; i < 4 * mesh->tet_count; i++)
        wrong += depths[mesh->tets[i]] != expected[mesh->tets[i]];
    ck_assert_uint_eq(wrong, 0);
    free(vertices);
    free(depths);
    free(expected);
    return palpa_describe_tet_field(field)->recomputed;
}
