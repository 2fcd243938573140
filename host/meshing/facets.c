#include "meshing/facets.h"

#include <stdlib.h>

#include "geometry/topology.h"
#include "runtime/error.h"

static uint32_t find_label(uint32_t *labels, uint32_t v)
{
    while (labels[v] != v)
        v = labels[v] = labels[labels[v]];
    return v;
}

size_t pal_label_pieces(const uint32_t *cells, size_t cell_count, size_t corners,
                        size_t vertex_count, uint32_t *labels)
{
    const uint32_t unused = UINT32_MAX;
    size_t pieces = 0;
    for (size_t v = 0; v < vertex_count; v++)
        labels[v] = unused;
    for (size_t i = 0; i < cell_count * corners; i++) {
        if (labels[cells[i]] == unused) {
            labels[cells[i]] = cells[i];
            pieces++;
        }
        const uint32_t a = find_label(labels, cells[i - i % corners]);
        const uint32_t b = find_label(labels, cells[i]);
        labels[a > b ? a : b] = a > b ? b : a;
        pieces -= a != b;
    }
    for (uint32_t v = 0; v < vertex_count; v++)
        labels[v] = labels[v] == unused ? v : find_label(labels, v);
    return pieces;
}

palpa_status pal_count_tunnels(const palpa_mesh *mesh, size_t *tunnels, size_t *parts,
                               palpa_error *error)
{
    const size_t count = mesh->vertex_count;
    pal_lists at = {0}, neighbours = {0};
    PAL_TRY(pal_list_corners(mesh->triangles, mesh->triangle_count, 3, count, &at, error));
    const palpa_status status =
        pal_list_neighbours(mesh->triangles, 3, &at, count, &neighbours, error);
    if (status == PALPA_OK) {
        size_t euler = mesh->triangle_count; /* with the edges still to be taken off */
        for (size_t v = 0; v < count; v++)
            euler += at.first[v] < at.first[v + 1];
        uint32_t *labels = at.first;
        *parts = pal_label_pieces(mesh->triangles, mesh->triangle_count, 3, count, labels);
        const size_t whole = 2 * *parts + neighbours.first[count] / 2;
        *tunnels = whole > euler ? (whole - euler) / 2 : 0;
    }
    pal_free_lists(&at);
    pal_free_lists(&neighbours);
    return status;
}

palpa_status pal_weld_surface(palpa_mesh *surface, palpa_error *error)
{
    uint32_t *twins = calloc(surface->vertex_count + 1, sizeof *twins);
    if (!twins)
        return PAL_NO_MEMORY(error);
    const palpa_status status =
        pal_find_twins(surface->vertices, surface->vertex_count, twins, error);
    size_t kept = 0;
    for (size_t t = 0; status == PALPA_OK && t < surface->triangle_count; t++) {
        uint32_t *to = surface->triangles + 3 * kept;
        for (size_t k = 0; k < 3; k++)
            to[k] = twins[surface->triangles[3 * t + k]];
        kept += to[0] != to[1] && to[1] != to[2] && to[2] != to[0];
    }
    surface->triangle_count = kept;
    free(twins);
    return status;
}

/* Lists the patch of triangle `first`, and gives each a sign that agrees with its neighbours'. */
static size_t walk_patch(const palpa_mesh *surface, const uint32_t *next, uint32_t first,
                         int8_t *signs, uint32_t *patch)
{
    size_t count = 1;
    patch[0] = first;
    signs[first] = 1;
    for (size_t i = 0; i < count; i++)
        for (uint32_t edge = 3 * patch[i]; edge < 3 * patch[i] + 3; edge++) {
            const uint32_t other = next[edge], t = other / 3;
            if (next[other] != edge || signs[t])
                continue;
            const uint32_t *mine = surface->triangles + (edge - edge % 3);
            const uint32_t *theirs = surface->triangles + (other - other % 3);
            if (mine[edge % 3] == theirs[other % 3])
                continue; /* the two sides of one face */
            const bool clash = mine[(edge + 1) % 3] == theirs[(other + 1) % 3];
            signs[t] = (int8_t)(clash ? -signs[patch[i]] : signs[patch[i]]);
            patch[count++] = t;
        }
    return count;
}

static void turn_minority(palpa_mesh *surface, const int8_t *signs, const uint32_t *patch,
                          size_t count)
{
    double vote = 0;
    for (size_t i = 0; i < count; i++)
        vote += signs[patch[i]] * dvec_length(pal_area_vector(surface, patch[i]));
    for (size_t i = 0; i < count; i++)
        if ((signs[patch[i]] < 0) != (vote < 0)) {
            uint32_t *corners = surface->triangles + 3 * (size_t)patch[i];
            const uint32_t held = corners[1];
            corners[1] = corners[2];
            corners[2] = held;
        }
}

palpa_status pal_turn_alike(palpa_mesh *surface, bool *closed, palpa_error *error)
{
    const size_t count = surface->triangle_count;
    uint32_t *next = calloc(4 * count + 1, sizeof *next);
    int8_t *signs = calloc(count + 1, sizeof *signs);
    const palpa_status status = next && signs ? pal_match_faces(surface->triangles, count, 3,
                                                                surface->vertex_count, next, error)
                                              : PAL_NO_MEMORY(error);
    *closed = true;
    for (size_t edge = 0; status == PALPA_OK && edge < 3 * count; edge++)
        *closed &= next[edge] != edge && next[next[edge]] == edge;
    for (uint32_t t = 0; status == PALPA_OK && t < count; t++)
        if (!signs[t]) {
            uint32_t *patch = next + 3 * count;
            turn_minority(surface, signs, patch, walk_patch(surface, next, t, signs, patch));
        }
    free(next);
    free(signs);
    return status;
}

enum {
    POLLED = 256 /* normals, evenly by area */
};

/* The normal that most of the others are parallel to, among those at right angles to `across`.
 * Leaves `axis` alone if under a 20th agree. */
static bool elect_normal(const dvec *normals, size_t count, dvec across, dvec *axis)
{
    size_t most = POLLED / 20;
    for (size_t i = 0; i < count; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < count; j++)
            votes += fabs(dvec_dot(normals[i], normals[j])) > 1 - 1e-7;
        if (votes > most && fabs(dvec_dot(normals[i], across)) < 1e-3) {
            most = votes;
            *axis = normals[i];
        }
    }
    return most > POLLED / 20;
}

void pal_find_flat_axes(const palpa_mesh *surface, dvec *axes)
{
    double area = 0, passed = 0;
    for (size_t t = 0; t < surface->triangle_count; t++)
        area += dvec_length(pal_area_vector(surface, t));
    dvec normals[POLLED];
    size_t count = 0;
    for (size_t t = 0; t < surface->triangle_count; t++) {
        passed += dvec_length(pal_area_vector(surface, t));
        while (count < POLLED && ((double)count + 0.5) * area < passed * POLLED)
            normals[count++] = pal_unit(pal_area_vector(surface, t));
    }
    axes[0] = (dvec){1, 0, 0};
    elect_normal(normals, count, (dvec){0}, &axes[0]);
    axes[1] = fabs(axes[0].y) < 0.8 ? (dvec){0, 1, 0} : (dvec){0, 0, 1};
    elect_normal(normals, count, axes[0], &axes[1]);
    axes[2] = pal_unit(dvec_cross(axes[0], axes[1]));
    axes[1] = dvec_cross(axes[2], axes[0]);
}
