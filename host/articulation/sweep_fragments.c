/* One wall's triangle makes every box above it as large as the room. So a sweeper cuts long
 * triangles into fragments. */
#include <stdlib.h>
#include <string.h>

#include "articulation/sweep.h"

enum {
    MOST_ROUNDS = 12,
    SPARE_SHARE = 4,   /* cuts may add one in so many triangles, */
    LEAST_SPARE = 256, /* and these */
};

/* Counts, until it has arrays. */
typedef struct cutter {
    const pal_sweep_mesh *mesh;
    double squared; /* the longest edge that stays whole */
    size_t count, most, vertex_count;
    double *vertices;
    uint32_t *triangles, *wholes;
} cutter;

typedef struct corner {
    dvec at;
    uint32_t vertex;
} corner;

static double squared_between(corner a, corner b)
{
    const dvec edge = dvec_sub(a.at, b.at);
    return dvec_dot(edge, edge);
}

// NOLINTNEXTLINE(misc-no-recursion): each few levels halve the edges, and MOST_ROUNDS bounds that
static void cut(cutter *c, uint32_t whole, corner x, corner y, corner z)
{
    const double xy = squared_between(x, y), yz = squared_between(y, z), zx = squared_between(z, x);
    if (xy <= c->squared && yz <= c->squared && zx <= c->squared) {
        if (c->wholes) {
            uint32_t *corners = c->triangles + 3 * c->count;
            corners[0] = x.vertex, corners[1] = y.vertex, corners[2] = z.vertex;
            c->wholes[c->count] = whole;
        }
        c->count++;
    } else if (xy < yz || xy < zx) {
        cut(c, whole, y, z, x);
    } else if (c->count <= c->most) {
        const corner middle = {dvec_scale(dvec_add(x.at, y.at), 0.5), (uint32_t)c->vertex_count++};
        if (c->wholes)
            dvec_put(c->vertices, middle.vertex, middle.at);
        cut(c, whole, x, middle, z);
        cut(c, whole, middle, y, z);
    }
}

/* Returns whether the fragments are few enough. */
static bool cut_all(cutter *c, double length)
{
    const pal_sweep_mesh *mesh = c->mesh;
    c->squared = length * length;
    c->count = 0;
    c->vertex_count = mesh->vertex_count;
    for (size_t t = 0; t < mesh->triangle_count && c->count <= c->most; t++) {
        const uint32_t *v = mesh->triangles + 3 * t;
        cut(c, (uint32_t)t, (corner){dvec_at(mesh->vertices, v[0]), v[0]},
            (corner){dvec_at(mesh->vertices, v[1]), v[1]},
            (corner){dvec_at(mesh->vertices, v[2]), v[2]});
    }
    return c->count <= c->most;
}

/* The shortest that the spare triangles allow. A mesh of even triangles is left whole. */
static double choose_length(cutter *c)
{
    const pal_sweep_mesh *mesh = c->mesh;
    dvec low = dvec_at(mesh->vertices, mesh->triangles[0]), high = low;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        low = dvec_min(low, dvec_at(mesh->vertices, mesh->triangles[i]));
        high = dvec_max(high, dvec_at(mesh->vertices, mesh->triangles[i]));
    }
    double length = INFINITY, next = dvec_length(dvec_sub(high, low)) / 8;
    for (int round = 0; round < MOST_ROUNDS && cut_all(c, next); round++) {
        length = next;
        next *= 0.75;
    }
    return length;
}

palpa_status pal_build_fragments(palpa_context *context, pal_sweep_mesh *mesh)
{
    const size_t most = mesh->triangle_count + mesh->triangle_count / SPARE_SHARE + LEAST_SPARE;
    cutter c = {mesh, .most = most < PALPA_MAX_TRIANGLES ? most : PALPA_MAX_TRIANGLES};
    const double length = choose_length(&c);
    cut_all(&c, length);
    c.vertices = calloc(3 * c.vertex_count + 1, sizeof *c.vertices);
    c.triangles = calloc(3 * c.count + 1, sizeof *c.triangles);
    c.wholes = mesh->wholes = calloc(c.count + 1, sizeof *c.wholes);
    const bool has_memory = c.vertices && c.triangles && c.wholes;
    if (has_memory) {
        memcpy(c.vertices, mesh->vertices, 3 * mesh->vertex_count * sizeof *c.vertices);
        cut_all(&c, length);
    }
    free(mesh->copies[0]);
    free(mesh->copies[1]);
    mesh->vertices = mesh->copies[0] = c.vertices;
    mesh->triangles = mesh->copies[1] = c.triangles;
    mesh->vertex_count = c.vertex_count;
    mesh->triangle_count = c.count;
    if (!has_memory)
        return PAL_NO_MEMORY(pal_error(context));
    return palpa_create_hierarchy(context, palpa_doubles(c.vertices, c.vertex_count),
                                  palpa_indices(c.triangles, c.count), &mesh->tree);
}
