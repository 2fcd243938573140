#include "solids.h"

#include <stdlib.h>
#include <string.h>

void add_loose_triangle(soup *mesh, const float *a, const float *b, const float *c)
{
    mesh->vertices = realloc(mesh->vertices, (mesh->vertex_count + 3) * 3 * sizeof(float));
    mesh->triangles = realloc(mesh->triangles, (mesh->vertex_count + 3) * sizeof(uint32_t));
    const float *corners[3] = {a, b, c};
    for (int k = 0; k < 3; k++, mesh->vertex_count++) {
        memcpy(mesh->vertices + 3 * mesh->vertex_count, corners[k], 3 * sizeof(float));
        mesh->triangles[mesh->vertex_count] = (uint32_t)mesh->vertex_count;
    }
    mesh->triangle_count++;
}

void add_box_faces(soup *mesh, const float low[3], float size, uint32_t cells, unsigned faces)
{
    soup cube = make_cube(cells);
    for (size_t i = 0; i < 3 * cube.vertex_count; i++)
        cube.vertices[i] = low[i % 3] + size * cube.vertices[i];
    for (size_t t = 0; t < cube.triangle_count; t++) {
        const size_t face = t / (2 * (size_t)cells * cells);
        const uint32_t *corners = cube.triangles + 3 * t;
        const bool turned = (face < 3) != !!(faces & INWARD);
        if (faces >> face & 1)
            add_loose_triangle(mesh, cube.vertices + 3 * corners[0],
                               cube.vertices + 3 * corners[turned ? 2 : 1],
                               cube.vertices + 3 * corners[turned ? 1 : 2]);
    }
    free_soup(&cube);
}

soup make_box_faces(uint32_t cells, unsigned faces)
{
    soup mesh = {0};
    add_box_faces(&mesh, (float[3]){0}, 1, cells, faces);
    return mesh;
}

void crack_soup(soup *mesh, double width)
{
    uint64_t seed = 5;
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        mesh->vertices[i] += (float)random_between(&seed, -width, width);
}
