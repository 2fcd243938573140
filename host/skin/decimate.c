/* Each round collapses short edges, flips edges and spreads the vertices. A change locks the
 * vertices round it, so that one list of corners serves a whole pass. */
#include "skin/decimate.h"

#include <string.h>

#include "geometry/panels.h"
#include "geometry/queue.h"
#include "geometry/topology.h"
#include "meshing/facets.h"
#include "runtime/error.h"

#define LEAST_AGREEMENT 0.3 /* the cosine between a triangle's normal and the field's */

enum {
    POLISHING_ROUNDS = 6
};

typedef struct node {
    dvec normal;
    double spacing;
    bool is_locked;
    uint32_t number;
} node;

typedef struct decimation {
    palpa_mesh *mesh;
    pal_field field, spacing;
    node *nodes;
    pal_lists at;
    pal_queue queue;
    palpa_error *error;
} decimation;

/* The vertex so many corners on from this one. */
static uint32_t after(const decimation *d, uint32_t corner, uint32_t steps)
{
    return d->mesh->triangles[corner - corner % 3 + (corner + steps) % 3];
}

static dvec place_of(const decimation *d, uint32_t v)
{
    return dvec_at(d->mesh->vertices, v);
}

/* The corner at `from` whose next is `to`, or UINT32_MAX. */
static uint32_t find_edge(const decimation *d, uint32_t from, uint32_t to)
{
    for (uint32_t i = d->at.first[from]; i < d->at.first[from + 1]; i++)
        if (after(d, d->at.items[i], 1) == to)
            return d->at.items[i];
    return UINT32_MAX;
}

static double agreement(const decimation *d, dvec point, dvec normal, uint32_t b, uint32_t c)
{
    const dvec own = dvec_cross(dvec_sub(place_of(d, b), point), dvec_sub(place_of(d, c), point));
    const dvec sum = dvec_add(normal, dvec_add(d->nodes[b].normal, d->nodes[c].normal));
    return dvec_dot(pal_unit(own), pal_unit(sum));
}

/* The least of the triangles at v that lack `other`, were v at that point. */
static double fan_agreement(const decimation *d, uint32_t v, uint32_t other, dvec point)
{
    double least = 1;
    for (uint32_t i = d->at.first[v]; i < d->at.first[v + 1]; i++) {
        const uint32_t b = after(d, d->at.items[i], 1), c = after(d, d->at.items[i], 2);
        if (b != other && c != other)
            least = fmin(least, agreement(d, point, d->nodes[v].normal, b, c));
    }
    return least;
}

/* Onto the zero, by one step of Newton's. */
static dvec project(const decimation *d, dvec p, dvec *normal)
{
    const double h = 1e-6, value = d->field(p);
    const dvec rise = {d->field((dvec){p.x + h, p.y, p.z}) - value,
                       d->field((dvec){p.x, p.y + h, p.z}) - value,
                       d->field((dvec){p.x, p.y, p.z + h}) - value};
    *normal = pal_unit(rise);
    return pal_step(p, *normal, -value / fmax(dvec_length(rise) / h, 0.5));
}

/* Drops what is no longer in use, and lists the corners anew. */
static palpa_status tidy(decimation *d)
{
    palpa_mesh *mesh = d->mesh;
    size_t kept = 0;
    uint32_t count = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        d->nodes[v].is_locked = false, d->nodes[v].number = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *c = mesh->triangles + 3 * t;
        if (c[0] == c[1] || c[1] == c[2] || c[2] == c[0])
            continue;
        d->nodes[c[0]].number = d->nodes[c[1]].number = d->nodes[c[2]].number = 1;
        memmove(mesh->triangles + 3 * kept++, c, 3 * sizeof *c);
    }
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (d->nodes[v].number) {
            dvec_put(mesh->vertices, count, place_of(d, (uint32_t)v));
            d->nodes[count].normal = d->nodes[v].normal;
            d->nodes[count].spacing = d->nodes[v].spacing;
            d->nodes[v].number = count++;
        }
    for (size_t i = 0; i < 3 * kept; i++)
        mesh->triangles[i] = d->nodes[mesh->triangles[i]].number;
    mesh->vertex_count = count;
    mesh->triangle_count = kept;
    pal_free_lists(&d->at);
    return pal_list_corners(mesh->triangles, kept, 3, count, &d->at, d->error);
}

static bool collapse(decimation *d, uint32_t a, uint32_t b)
{
    if (d->nodes[a].is_locked || d->nodes[b].is_locked)
        return false;
    size_t shared = 0;
    for (uint32_t i = d->at.first[a]; i < d->at.first[a + 1]; i++)
        shared += find_edge(d, b, after(d, d->at.items[i], 1)) != UINT32_MAX;
    const dvec middle = dvec_scale(dvec_add(place_of(d, a), place_of(d, b)), 0.5);
    if (shared != 2 || fan_agreement(d, a, b, middle) < LEAST_AGREEMENT ||
        fan_agreement(d, b, a, middle) < LEAST_AGREEMENT)
        return false;
    dvec_put(d->mesh->vertices, a, middle);
    for (size_t end = 0; end < 2; end++)
        for (uint32_t i = d->at.first[end ? b : a]; i < d->at.first[(end ? b : a) + 1]; i++)
            d->nodes[after(d, d->at.items[i], 1)].is_locked = true;
    for (uint32_t i = d->at.first[b]; i < d->at.first[b + 1]; i++)
        d->mesh->triangles[d->at.items[i]] = a;
    return true;
}

/* Among the shortest third. */
static palpa_status collapse_edges(decimation *d, size_t count)
{
    d->queue.count = 0;
    for (uint32_t corner = 0; corner < 3 * d->mesh->triangle_count; corner++) {
        const uint32_t a = after(d, corner, 0), b = after(d, corner, 1);
        const double length = pal_gap(place_of(d, a), place_of(d, b));
        if (a < b)
            PAL_TRY(pal_enqueue(&d->queue, corner,
                                length / (d->nodes[a].spacing + d->nodes[b].spacing), d->error));
    }
    for (size_t left = d->mesh->vertex_count, tries = d->queue.count / 3;
         tries-- && left > count;) {
        const uint32_t corner = pal_dequeue(&d->queue);
        left -= collapse(d, after(d, corner, 0), after(d, corner, 1));
    }
    return tidy(d);
}

static double cosine_at(const decimation *d, uint32_t at, uint32_t a, uint32_t b)
{
    return dvec_dot(pal_unit(dvec_sub(place_of(d, a), place_of(d, at))),
                    pal_unit(dvec_sub(place_of(d, b), place_of(d, at))));
}

/* Those whose opposite angles come to more than half a turn. */
static palpa_status flip_edges(decimation *d)
{
    node *n = d->nodes;
    for (uint32_t corner = 0; corner < 3 * d->mesh->triangle_count; corner++) {
        const uint32_t a = after(d, corner, 0), b = after(d, corner, 1), c = after(d, corner, 2);
        if (a > b || n[a].is_locked || n[b].is_locked || n[c].is_locked)
            continue;
        const uint32_t other = find_edge(d, b, a);
        if (other == UINT32_MAX)
            continue;
        const uint32_t e = after(d, other, 2);
        if (n[e].is_locked || cosine_at(d, c, a, b) + cosine_at(d, e, a, b) > -0.01 ||
            find_edge(d, c, e) != UINT32_MAX ||
            agreement(d, place_of(d, a), n[a].normal, e, c) < 2 * LEAST_AGREEMENT ||
            agreement(d, place_of(d, b), n[b].normal, c, e) < 2 * LEAST_AGREEMENT)
            continue;
        d->mesh->triangles[corner - corner % 3 + (corner + 1) % 3] = e;
        d->mesh->triangles[other - other % 3 + (other + 1) % 3] = c;
        n[a].is_locked = n[b].is_locked = n[c].is_locked = n[e].is_locked = true;
    }
    return tidy(d);
}

static void spread_vertices(decimation *d)
{
    for (uint32_t v = 0; v < d->mesh->vertex_count; v++) {
        const dvec here = place_of(d, v);
        dvec pull = {0}, normal;
        double sum = 0;
        for (uint32_t i = d->at.first[v]; i < d->at.first[v + 1]; i++) {
            const uint32_t other = after(d, d->at.items[i], 1);
            const dvec way = dvec_sub(place_of(d, other), here);
            const double weight = dvec_length(way) / d->nodes[other].spacing;
            pull = pal_step(pull, way, weight), sum += weight;
        }
        pull = pal_step(pull, d->nodes[v].normal, -dvec_dot(pull, d->nodes[v].normal));
        const dvec there = project(d, pal_step(here, pull, 0.7 / sum), &normal);
        const double then = fan_agreement(d, v, v, there);
        if (then < 2 * LEAST_AGREEMENT && then < fan_agreement(d, v, v, here))
            continue;
        dvec_put(d->mesh->vertices, v, there);
        d->nodes[v].normal = normal;
        d->nodes[v].spacing = d->spacing(there);
    }
}

static palpa_status decimate(decimation *d, size_t count)
{
    PAL_TRY(tidy(d));
    for (uint32_t v = 0; v < d->mesh->vertex_count; v++) {
        project(d, place_of(d, v), &d->nodes[v].normal);
        d->nodes[v].spacing = d->spacing(place_of(d, v));
    }
    for (int idle = 0; idle < POLISHING_ROUNDS;) {
        const size_t before = d->mesh->vertex_count;
        if (before > count)
            PAL_TRY(collapse_edges(d, count));
        idle += d->mesh->vertex_count == before;
        PAL_TRY(flip_edges(d));
        spread_vertices(d);
    }
    return PALPA_OK;
}

palpa_status pal_decimate(palpa_mesh *mesh, size_t count, pal_field field, pal_field spacing,
                          palpa_error *error)
{
    decimation d = {mesh, field, spacing, calloc(mesh->vertex_count, sizeof(node)), .error = error};
    const palpa_status status = d.nodes ? decimate(&d, count) : PAL_NO_MEMORY(error);
    free(d.nodes);
    free(d.queue.items);
    pal_free_lists(&d.at);
    return status;
}
