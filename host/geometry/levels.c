#include "geometry/levels.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/topology.h"
#include "geometry/vector.h"
#include "runtime/error.h"

#define MAX_TRIANGLES ((size_t)1 << 28)

void pal_free_levels(pal_levels *levels)
{
    for (size_t l = 0; l < PAL_LENGTH(levels->at); l++)
        free(levels->at[l].triangles);
    free(levels->ends);
    *levels = (pal_levels){0};
}

/* Bisecting the longest edge first keeps the angles largest. */
static void turn(const double *vertices, const uint32_t *given, uint32_t *turned)
{
    size_t peak = 0;
    double longest = 0;
    for (size_t k = 0; k < 3; k++) {
        const dvec edge =
            dvec_sub(dvec_at(vertices, given[(k + 1) % 3]), dvec_at(vertices, given[(k + 2) % 3]));
        if (dvec_dot(edge, edge) > longest) {
            longest = dvec_dot(edge, edge);
            peak = k;
        }
    }
    for (size_t k = 0; k < 3; k++)
        turned[k] = given[(peak + k) % 3];
}

/* Turns the rings of equal edges into the vertices that split them. Returns the new count. */
static size_t split_edges(const pal_level *level, uint32_t *rings, uint32_t *ends)
{
    size_t count = level->vertex_count;
    for (size_t edge = 0; edge < 3 * level->triangle_count; edge++) {
        if (rings[edge] < edge) {
            rings[edge] = rings[rings[edge]];
            continue;
        }
        const uint32_t *corners = level->triangles + edge / 3 * 3;
        ends[2 * count] = corners[(edge + 1) % 3];
        ends[2 * count + 1] = corners[(edge + 2) % 3];
        rings[edge] = (uint32_t)count++;
    }
    return count;
}

static palpa_status add_level(pal_levels *levels, palpa_error *error)
{
    const pal_level *level = pal_finest_level(levels);
    pal_level *next = levels->at + ++levels->finest;
    const size_t edges = 3 * level->triangle_count;
    uint32_t *ends = realloc(levels->ends, (2 * (level->vertex_count + edges) + 1) * sizeof *ends);
    if (!ends)
        return PAL_NO_MEMORY(error);
    levels->ends = ends;
    next->triangle_count = 4 * level->triangle_count;
    next->triangles = calloc(4 * edges + 1, sizeof *next->triangles);
    uint32_t *middles = calloc(edges + 1, sizeof *middles);
    const palpa_status status = next->triangles && middles
                                    ? pal_match_faces(level->triangles, level->triangle_count, 3,
                                                      level->vertex_count, middles, error)
                                    : PAL_NO_MEMORY(error);
    if (status == PALPA_OK)
        next->vertex_count = split_edges(level, middles, ends);
    for (size_t i = 0; status == PALPA_OK && i < edges; i += 3) {
        const uint32_t *corners = level->triangles + i;
        const uint32_t a = corners[0], b = corners[1], c = corners[2];
        const uint32_t m = middles[i], q = middles[i + 1], p = middles[i + 2];
        const uint32_t children[12] = {p, m, a, p, b, m, q, m, c, q, a, m};
        memcpy(next->triangles + 4 * i, children, sizeof children);
    }
    free(middles);
    return status;
}

palpa_status pal_make_levels(const double *vertices, size_t vertex_count, const uint32_t *triangles,
                             size_t triangle_count, uint32_t finest, pal_levels *levels,
                             palpa_error *error)
{
    *levels = (pal_levels){0};
    if (finest > PAL_MAX_FINEST)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "levels is %u, but must be at most %d",
                        finest, PAL_MAX_FINEST);
    if (triangle_count > MAX_TRIANGLES >> 2 * finest || vertex_count > MAX_TRIANGLES)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%u levels take %zu triangles past the limit of %zu", finest,
                        triangle_count, MAX_TRIANGLES);
    uint32_t *turned = calloc(3 * triangle_count + 1, sizeof *turned);
    levels->at[0] = (pal_level){turned, vertex_count, triangle_count};
    levels->ends = calloc(2 * vertex_count + 1, sizeof *levels->ends);
    palpa_status status = turned && levels->ends ? PALPA_OK : PAL_NO_MEMORY(error);
    for (size_t t = 0; status == PALPA_OK && t < triangle_count; t++)
        turn(vertices, triangles + 3 * t, turned + 3 * t);
    for (size_t i = 0; status == PALPA_OK && i < 2 * vertex_count; i++)
        levels->ends[i] = (uint32_t)(i / 2);
    while (status == PALPA_OK && levels->finest < finest)
        status = add_level(levels, error);
    if (status != PALPA_OK)
        pal_free_levels(levels);
    return status;
}

void pal_spread_over_levels(const pal_levels *levels, uint32_t from, double *values, size_t width)
{
    for (size_t v = levels->at[from].vertex_count; v < pal_finest_level(levels)->vertex_count; v++)
        pal_put_between_ends(levels, v, values, width);
}
