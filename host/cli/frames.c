#include "frames.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/hash.h"

/* Makes a vertex of each pair of a start's and an end's that a corner has. The first pair of each
 * of the start's vertices keeps its number. `sources` gets the two old numbers of each. */
static size_t number_pairs(palpa_mesh *start, const palpa_mesh *end, uint32_t (*sources)[2],
                           uint32_t *table, size_t slots)
{
    size_t count = start->vertex_count;
    for (uint32_t v = 0; v < count; v++)
        sources[v][0] = v, sources[v][1] = PAL_EMPTY_SLOT;
    memset(table, 0xff, slots * sizeof *table);
    for (size_t i = 0; i < 3 * start->triangle_count; i++) {
        const uint32_t pair[2] = {start->triangles[i], end->triangles[i]};
        size_t slot = pal_mix_bits((uint64_t)pair[0] << 32 | pair[1]) & (slots - 1);
        while (table[slot] != PAL_EMPTY_SLOT &&
               memcmp(sources[table[slot]], pair, sizeof pair) != 0)
            slot = (slot + 1) & (slots - 1);
        if (table[slot] == PAL_EMPTY_SLOT) {
            table[slot] = sources[pair[0]][1] == PAL_EMPTY_SLOT ? pair[0] : (uint32_t)count++;
            memcpy(sources[table[slot]], pair, sizeof pair);
        }
        start->triangles[i] = table[slot];
    }
    return count;
}

static cli_code gather_vertices(palpa_mesh *mesh, uint32_t (*sources)[2], int side, size_t count)
{
    double *vertices = calloc(count + 1, 3 * sizeof *vertices);
    if (!vertices)
        return cli_report(CLI_FAILED, "out of host memory");
    for (size_t v = 0; v < count; v++)
        if (sources[v][side] != PAL_EMPTY_SLOT) /* else it is in no triangle */
            memcpy(vertices + 3 * v, mesh->vertices + 3 * (size_t)sources[v][side],
                   3 * sizeof *vertices);
    free(mesh->vertices);
    mesh->vertices = vertices;
    mesh->vertex_count = count;
    return CLI_DONE;
}

static cli_code renumber(cli_surface *start, cli_surface *end, uint32_t (*sources)[2], size_t count)
{
    const size_t first = start->mesh.vertex_count, last = end->mesh.vertex_count;
    if (2 * count > 3 * (first > last ? first : last))
        return cli_report(CLI_FAILED,
                          "%s and %s do not list their triangles and corners in the same order, "
                          "which is all that tells where a vertex of an STL file goes; save the "
                          "frames as PLY or OBJ",
                          start->path, end->path);
    if (count > first)
        cli_report(CLI_DONE,
                   "corners that are together in %s are apart in %s, and are vertices %zu to %zu",
                   start->path, end->path, first, count - 1);
    CLI_TRY(gather_vertices(&start->mesh, sources, 0, count));
    return gather_vertices(&end->mesh, sources, 1, count);
}

/* An STL file has no numbers for vertices, and corners that meet in one frame only are welded in
 * that one alone. */
static cli_code match_corners(cli_surface *start, cli_surface *end)
{
    const size_t corners = 3 * start->mesh.triangle_count, slots = pal_table_size(corners);
    uint32_t(*sources)[2] = calloc(start->mesh.vertex_count + corners, sizeof *sources);
    uint32_t *table = malloc(slots * sizeof *table);
    const cli_code code =
        sources && table ? renumber(start, end, sources,
                                    number_pairs(&start->mesh, &end->mesh, sources, table, slots))
                         : cli_report(CLI_FAILED, "out of host memory");
    free(sources);
    free(table);
    return code;
}

/* How a polygon is split depends on its shape, so frames may split it differently. Returns how many
 * triangles from `first` on make up one polygon in both, or 0. Such triangles have two more
 * vertices than their number, and the same border. `seen` tells which call last met each vertex. */
static size_t common_polygon(const palpa_mesh *const frames[2], size_t first, size_t *seen)
{
    size_t vertices = 0;
    uint64_t border = 0; /* an edge that comes twice cancels */
    for (size_t t = first; t < frames[0]->triangle_count; t++) {
        for (size_t i = 0; i < 6; i++) {
            const uint32_t *corners = frames[i / 3]->triangles + 3 * t;
            const uint64_t a = corners[i % 3], b = corners[(i + 1) % 3];
            border ^= pal_mix_bits(a < b ? a << 32 | b : b << 32 | a);
            vertices += seen[a] != first + 1;
            seen[a] = first + 1;
        }
        const size_t count = t - first + 1;
        if (border == 0 && (count == 1 || vertices == count + 2))
            return count;
    }
    return 0;
}

static cli_code match_triangles(const cli_surface *start, const cli_surface *end)
{
    const palpa_mesh *const frames[2] = {&start->mesh, &end->mesh};
    size_t *seen = calloc(start->mesh.vertex_count, sizeof *seen), t = 0;
    if (!seen)
        return cli_report(CLI_FAILED, "out of host memory");
    for (size_t count; (count = common_polygon(frames, t, seen)) > 0;)
        t += count;
    free(seen);
    if (t == start->mesh.triangle_count)
        return CLI_DONE;
    const uint32_t *a = start->mesh.triangles + 3 * t, *b = end->mesh.triangles + 3 * t;
    return cli_report(CLI_FAILED,
                      "triangle %zu has vertices %u, %u, %u in %s, but %u, %u, %u in %s; frames "
                      "must have the same vertices and faces, in the same order",
                      t, a[0], a[1], a[2], start->path, b[0], b[1], b[2], end->path);
}

static cli_code match_counts(const cli_surface *start, size_t first, const cli_surface *end,
                             size_t last, const char *things)
{
    if (first == last)
        return CLI_DONE;
    return cli_report(CLI_FAILED, "%s has %zu %s, but %s has %zu; frames must be of one mesh",
                      start->path, first, things, end->path, last);
}

cli_code cli_match_frames(cli_surface *start, cli_surface *end)
{
    const palpa_mesh *a = &start->mesh, *b = &end->mesh;
    CLI_TRY(match_counts(start, a->triangle_count, end, b->triangle_count, "triangles"));
    if (cli_has_extension(start->path, ".stl") || cli_has_extension(end->path, ".stl"))
        return match_corners(start, end);
    CLI_TRY(match_counts(start, a->vertex_count, end, b->vertex_count, "vertices"));
    return match_triangles(start, end);
}
