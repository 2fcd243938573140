#include "support/fillings.h"

#include <stdlib.h>
#include <string.h>

palpa_status try_filling(const palpa_mesh *surface, palpa_meshing_def def, filling *filled)
{
    filled->report.size = sizeof filled->report;
    return palpa_tetrahedralize(test_context(),
                                palpa_doubles(surface->vertices, surface->vertex_count),
                                palpa_indices(surface->triangles, surface->triangle_count), &def,
                                &filled->mesh, &filled->report);
}

palpa_mesh_measures measures_of(const palpa_mesh *mesh)
{
    palpa_mesh_measures measures;
    palpa_error error;
    ck_assert_msg(!palpa_measure_mesh(mesh, &measures, &error), "%s", error.message);
    return measures;
}

static palpa_hierarchy *tree_of(const palpa_mesh *mesh)
{
    palpa_hierarchy *tree = NULL;
    OK(palpa_create_hierarchy(test_context(), palpa_doubles(mesh->vertices, mesh->vertex_count),
                              palpa_indices(mesh->triangles, mesh->triangle_count), &tree));
    return tree;
}

static void check_tets(const filling *filled)
{
    static const int edges[6][4] = {{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 1, 2},
                                    {1, 2, 0, 3}, {1, 3, 0, 2}, {2, 3, 0, 1}};
    const palpa_mesh *mesh = &filled->mesh;
    double least_angle = 180, least_volume = INFINITY, shortest = INFINITY, volume = 0;
    for (size_t t = 0; t < mesh->tet_count; t++) {
        dvec p[4];
        for (size_t k = 0; k < 4; k++)
            p[k] = dvec_at(mesh->vertices, mesh->tets[4 * t + k]);
        volume += dvec_tet_volume(p[0], p[1], p[2], p[3]);
        least_volume = fmin(least_volume, dvec_tet_volume(p[0], p[1], p[2], p[3]));
        for (size_t e = 0; e < 6; e++) {
            const dvec from = p[edges[e][0]], edge = dvec_sub(p[edges[e][1]], from);
            const dvec a = dvec_cross(edge, dvec_sub(p[edges[e][2]], from));
            const dvec b = dvec_cross(edge, dvec_sub(p[edges[e][3]], from));
            least_angle = fmin(least_angle,
                               atan2(dvec_length(dvec_cross(a, b)), dvec_dot(a, b)) * 180 / M_PI);
            shortest = fmin(shortest, dvec_length(edge));
        }
    }
    ck_assert_double_gt(least_volume, 0);
    ck_assert_double_ge(least_angle, 8);
    ck_assert_double_eq_tol(filled->report.min_dihedral_degrees, least_angle, 1e-4);
    ASSERT_NEAR(filled->report.shortest_edge, shortest, 1e-6);
    ASSERT_NEAR(filled->report.volume, volume, 1e-6);
}

static int compare_corners(const void *a, const void *b)
{
    return memcmp(a, b, 2 * sizeof(uint32_t));
}

/* Turning from triangle to triangle round any vertex meets all that have it, and each once. */
static void check_manifold(const palpa_mesh *mesh)
{
    const size_t count = 3 * mesh->triangle_count;
    uint32_t(*corners)[3] = calloc(count, sizeof *corners);
    for (size_t i = 0; i < 3 * count; i++)
        corners[i / 3][i % 3] = mesh->triangles[i / 9 * 3 + (i / 3 + i) % 3];
    qsort(corners, count, sizeof *corners, compare_corners);
    bool sound = true;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && corners[end][0] == corners[first][0])
            end++;
        const uint32_t *at = corners[first];
        for (size_t step = first + 1; sound && step <= end; step++) {
            at = bsearch((uint32_t[]){at[0], at[2]}, corners + first, end - first, sizeof *corners,
                         compare_corners);
            sound = at && (at == corners[first]) == (step == end);
        }
    }
    ck_assert_msg(sound, "the boundary is not a manifold");
    free((void *)corners);
}

/* In coordinates that float32 can hold, wherever the mesh is. */
static void check_apart(const palpa_mesh *mesh)
{
    palpa_mesh near = *mesh;
    near.vertices = calloc(3 * mesh->vertex_count, sizeof(double));
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        near.vertices[i] = mesh->vertices[i] - mesh->vertices[i % 3];
    const palpa_object object = {.mesh = tree_of(&near), .self = true};
    palpa_collider *collider = NULL;
    bool touches = true;
    OK(palpa_create_collider(test_context(), &collider));
    OK(palpa_any_intersection(collider, &object, 1, NULL, &touches));
    ck_assert(!touches);
    palpa_destroy_collider(collider);
    palpa_destroy_hierarchy(object.mesh);
    free(near.vertices);
}

filling fill_surface(const palpa_mesh *surface, double size)
{
    palpa_meshing_def def = palpa_default_meshing_def();
    def.tet_size = size;
    filling filled;
    OK(try_filling(surface, def, &filled));
    check_tets(&filled);
    check_manifold(&filled.mesh);
    check_apart(&filled.mesh);
    if (size == 0)
        ck_assert_uint_le(filled.mesh.tet_count, 100000);
    return filled;
}

double farthest_from(const palpa_mesh *from, const palpa_mesh *to)
{
    const size_t each = 4 + 60000 / from->triangle_count, count = each * from->triangle_count;
    double *points = calloc(3 * count, sizeof *points), farthest = 0;
    float *distances = calloc(count, sizeof *distances);
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        const double a = random_between(&seed, 0, 1), b = random_between(&seed, 0, 1);
        const double weights[3] = {fmin(a, b), fabs(a - b), 1 - fmax(a, b)};
        for (size_t k = 0; k < 9; k++)
            points[3 * i + k % 3] +=
                (i % each < 3 ? i % each == k / 3 : weights[k / 3]) *
                from->vertices[3 * (size_t)from->triangles[i / each * 3 + k / 3] + k % 3];
    }
    palpa_hierarchy *tree = tree_of(to);
    OK(palpa_find_closest(tree, palpa_doubles(points, count), palpa_floats(distances, count),
                          (palpa_array){0}, (palpa_array){0}));
    for (size_t i = 0; i < count; i++)
        farthest = fmax(farthest, distances[i]);
    palpa_destroy_hierarchy(tree);
    free(points);
    free(distances);
    return farthest;
}

void check_follows(const filling *filled, const palpa_mesh *surface)
{
    const palpa_meshing_report *report = &filled->report;
    ck_assert_msg(report->follows, "%s", report->shortfall);
    ASSERT_NEAR(measures_of(&filled->mesh).volume, fabs(measures_of(surface).volume), 0.02);
    const double distance =
        fmax(farthest_from(surface, &filled->mesh), farthest_from(&filled->mesh, surface));
    ck_assert_double_le(distance, report->tet_size / 2);
    ck_assert_double_eq_tol(report->distance, distance, 0.1 * report->tet_size);
}
