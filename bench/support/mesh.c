#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "palpa/mesh_file.h"
#include "support/bench.h"

enum {
    MAX_TRIANGLES = 100000000
};

/* The edge that leaves corner i of the flat list of corners, with its lower vertex first. */
static uint64_t edge_from(const uint32_t *corners, size_t i)
{
    const uint64_t a = corners[i], b = corners[i - i % 3 + (i + 1) % 3];
    return a < b ? a << 32 | b : b << 32 | a;
}

static int compare_edges(const void *a, const void *b)
{
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Sorted, and each once. */
static uint64_t *list_edges(const palpa_mesh *mesh, size_t *count)
{
    uint64_t *edges = bench_allocate(3 * mesh->triangle_count, sizeof *edges);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        edges[i] = edge_from(mesh->triangles, i);
    qsort(edges, 3 * mesh->triangle_count, sizeof *edges, compare_edges);
    *count = 0;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        if (*count == 0 || edges[i] != edges[*count - 1])
            edges[(*count)++] = edges[i];
    return edges;
}

void bench_subdivide(palpa_mesh *mesh)
{
    if (mesh->tet_count || mesh->triangle_count > MAX_TRIANGLES / 4)
        bench_fail("--subdivide takes a surface, and makes at most %d triangles", MAX_TRIANGLES);
    size_t edge_count = 0;
    uint64_t *edges = list_edges(mesh, &edge_count);
    palpa_mesh fine = {.vertex_count = mesh->vertex_count + edge_count,
                       .triangle_count = 4 * mesh->triangle_count};
    fine.vertices = bench_allocate(fine.vertex_count, 3 * sizeof(double));
    fine.triangles = bench_allocate(fine.triangle_count, 3 * sizeof(uint32_t));

    memcpy(fine.vertices, mesh->vertices, mesh->vertex_count * 3 * sizeof(double));
    for (size_t e = 0; e < edge_count; e++)
        for (size_t k = 0; k < 3; k++)
            fine.vertices[3 * (mesh->vertex_count + e) + k] =
                (mesh->vertices[3 * (edges[e] >> 32) + k] +
                 mesh->vertices[3 * (edges[e] & UINT32_MAX) + k]) /
                2;

    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = &mesh->triangles[3 * t];
        uint32_t m[3];
        for (size_t k = 0; k < 3; k++) {
            const uint64_t edge = edge_from(mesh->triangles, 3 * t + k);
            const uint64_t *found = bsearch(&edge, edges, edge_count, sizeof edge, compare_edges);
            m[k] = (uint32_t)(mesh->vertex_count + (size_t)(found - edges));
        }
        const uint32_t four[4][3] = {
            {v[0], m[0], m[2]}, {m[0], v[1], m[1]}, {m[2], m[1], v[2]}, {m[0], m[1], m[2]}};
        memcpy(&fine.triangles[12 * t], four, sizeof four);
    }
    free(edges);
    palpa_free_mesh(mesh);
    *mesh = fine;
}

void bench_use_mesh(bench *b, const palpa_mesh *mesh)
{
    palpa_error error;
    if (b->save_file && palpa_write_mesh(b->save_file, mesh, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    bench_report(b, "vertices", (double)mesh->vertex_count);
    bench_report(b, "triangles", (double)mesh->triangle_count);
    bench_report(b, "tets", (double)mesh->tet_count);
}

palpa_mesh bench_shape(const palpa_shape_def *shape)
{
    palpa_mesh mesh;
    palpa_error error;
    if (palpa_make_shape(shape, &mesh, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    return mesh;
}

palpa_mesh bench_mesh(bench *b, const palpa_shape_def *otherwise)
{
    palpa_mesh mesh;
    palpa_error error;
    if ((b->mesh_file ? palpa_read_mesh(b->mesh_file, &mesh, &error)
                      : palpa_make_shape(otherwise, &mesh, &error)) != PALPA_OK)
        bench_fail("%s", error.message);
    if (otherwise->solid && mesh.tet_count == 0)
        bench_fail("%s: this benchmark needs a mesh of tetrahedra", b->mesh_file);
    for (int i = 0; i < b->subdivisions; i++)
        bench_subdivide(&mesh);
    bench_use_mesh(b, &mesh);
    return mesh;
}

void bench_save_mesh(const bench *b, const char *name, const palpa_mesh *mesh)
{
    if (!b->save_file)
        return;
    char path[4096];
    palpa_error error;
    snprintf(path, sizeof path, "%s.%s.ply", b->save_file, name);
    if (palpa_write_mesh(path, mesh, &error) != PALPA_OK)
        bench_fail("%s", error.message);
}

palpa_mesh bench_second_mesh(const bench *b, const palpa_shape_def *otherwise)
{
    palpa_mesh mesh;
    palpa_error error;
    if (!b->end_file)
        return bench_shape(otherwise);
    if (palpa_read_mesh(b->end_file, &mesh, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    return mesh;
}

palpa_mesh bench_copy(const palpa_mesh *mesh)
{
    const palpa_mesh copy = {.vertices = bench_allocate(3 * mesh->vertex_count, sizeof(double)),
                             .triangles =
                                 bench_allocate(3 * mesh->triangle_count, sizeof(uint32_t)),
                             .vertex_count = mesh->vertex_count,
                             .triangle_count = mesh->triangle_count};
    memcpy(copy.vertices, mesh->vertices, 3 * mesh->vertex_count * sizeof(double));
    memcpy(copy.triangles, mesh->triangles, 3 * mesh->triangle_count * sizeof(uint32_t));
    return copy;
}

bench_ball bench_ball_round(const palpa_mesh *mesh)
{
    palpa_mesh_measures measures;
    palpa_error error;
    if (palpa_measure_mesh(mesh, &measures, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    bench_ball ball = {.diameter = 0};
    for (int k = 0; k < 3; k++) {
        ball.center[k] = (measures.min[k] + measures.max[k]) / 2;
        ball.diameter = hypot(ball.diameter, measures.max[k] - measures.min[k]);
    }
    return ball;
}

void bench_fit_mesh(palpa_mesh *mesh, bench_ball into, palpa_pose turn)
{
    const bench_ball own = bench_ball_round(mesh);
    const double scale = into.diameter / own.diameter;
    double turned[3];
    palpa_error error;
    palpa_place_point(turn, own.center, turned);
    for (int k = 0; k < 3; k++)
        turn.position[k] = into.center[k] - scale * turned[k];
    if (palpa_place_mesh(mesh, scale, turn, &error) != PALPA_OK)
        bench_fail("%s", error.message);
}

palpa_mesh bench_crack(const palpa_mesh *mesh)
{
    const size_t count = mesh->triangle_count;
    palpa_mesh cracked = {.vertices = bench_allocate(9 * count, sizeof(double)),
                          .triangles = bench_allocate(3 * count, sizeof(uint32_t)),
                          .vertex_count = 3 * count,
                          .triangle_count = count};
    for (size_t v = 0; v < 3 * count; v++) {
        cracked.triangles[v] = (uint32_t)v;
        for (size_t from = v - v % 3; from < v - v % 3 + 3; from++)
            for (size_t k = 0; k < 3; k++)
                cracked.vertices[3 * v + k] +=
                    (from == v ? 0.998 : 0.001) * mesh->vertices[3 * mesh->triangles[from] + k];
    }
    return cracked;
}
