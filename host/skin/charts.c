/* A chart grows from a seed, a triangle at a time, nearest first. A new vertex goes where the
 * triangles that reach it would unfold it. A triangle is left for a later chart if it would be
 * stretched too far, or would come near a part of this one that is far off on the surface. */
#include "skin/charts.h"

#include "geometry/queue.h"

#define NO_CHART UINT32_MAX

enum {
    FIELD = 512 /* cells across the grid that tells what a chart covers */
};

typedef struct mark {
    uint32_t chart; /* 1 more than the last that covered it */
    uint32_t triangle;
} mark;

typedef struct grower {
    const pal_skin_work *work;
    pal_charts *charts;
    double cell, reach; /* m; the latter from a seed, in x and in y */
    uint32_t *placed;   /* for each node: 1 more than the last chart that has it */
    pal_flat *places;
    mark *field;
    pal_queue queue;
} grower;

double pal_flat_gap(const pal_flat corners[3], pal_flat point)
{
    double least = INFINITY;
    int sides = 0;
    for (size_t k = 0; k < 3; k++) {
        const pal_flat edge = pal_flat_sub(corners[(k + 1) % 3], corners[k]);
        const pal_flat to = pal_flat_sub(point, corners[k]);
        const double along = edge.x * to.x + edge.y * to.y;
        const double whole = edge.x * edge.x + edge.y * edge.y, side = pal_flat_cross(edge, to);
        const double t = along <= 0 ? 0 : along >= whole ? 1 : along / whole;
        const double x = to.x - t * edge.x, y = to.y - t * edge.y;
        least = x * x + y * y < least ? x * x + y * y : least;
        sides += (side > 0) - (side < 0);
    }
    return abs(sides) == 3 ? 0 : least;
}

void pal_flat_span(const pal_flat corners[3], double margin, uint32_t across, uint32_t span[4])
{
    const pal_flat *c = corners;
    const double ends[4] = {ceil(fmin(c[0].x, fmin(c[1].x, c[2].x)) - margin - 0.5),
                            floor(fmax(c[0].x, fmax(c[1].x, c[2].x)) + margin + 0.5),
                            ceil(fmin(c[0].y, fmin(c[1].y, c[2].y)) - margin - 0.5),
                            floor(fmax(c[0].y, fmax(c[1].y, c[2].y)) + margin + 0.5)};
    for (size_t k = 0; k < 4; k++)
        span[k] = ends[k] < 0 ? 0 : ends[k] > across ? across : (uint32_t)ends[k];
}

pal_flat pal_unfold(const palpa_mesh *surface, size_t t, size_t k, pal_flat a, pal_flat b)
{
    const dvec from = pal_corner(surface, t, k + 1);
    const dvec edge = dvec_sub(pal_corner(surface, t, k + 2), from);
    const dvec to = dvec_sub(pal_corner(surface, t, k), from);
    const pal_flat flat = pal_flat_sub(b, a);
    const double along = dvec_dot(to, edge) / dvec_dot(edge, edge);
    const double up = dvec_length(dvec_cross(edge, to)) /
                      sqrt(dvec_dot(edge, edge) * (flat.x * flat.x + flat.y * flat.y));
    return (pal_flat){a.x + along * flat.x - up * flat.y, a.y + along * flat.y + up * flat.x};
}

static void lay_alone(const palpa_mesh *surface, size_t t, pal_flat flat[3])
{
    flat[0] = (pal_flat){0, 0};
    flat[1] = (pal_flat){pal_gap(pal_corner(surface, t, 0), pal_corner(surface, t, 1)), 0};
    flat[2] = pal_unfold(surface, t, 2, flat[0], flat[1]);
}

/* The most that any length grows or shrinks; infinite if the triangle is turned over. */
static double stretch_of(const palpa_mesh *surface, size_t t, const pal_flat flat[3])
{
    pal_flat own[3];
    lay_alone(surface, t, own);
    const pal_flat a = pal_flat_sub(flat[1], flat[0]), b = pal_flat_sub(flat[2], flat[0]);
    const pal_flat by_x = {a.x / own[1].x, a.y / own[1].x};
    const pal_flat by_y = {(b.x - by_x.x * own[2].x) / own[2].y,
                           (b.y - by_x.y * own[2].x) / own[2].y};
    const double turning = dvec_length((dvec){by_x.x + by_y.y, by_x.y - by_y.x, 0}) / 2;
    const double shearing = dvec_length((dvec){by_x.x - by_y.y, by_x.y + by_y.x, 0}) / 2;
    return turning > shearing ? fmax(turning + shearing, 1 / (turning - shearing)) : INFINITY;
}

static bool is_placed(const grower *g, uint32_t node)
{
    return g->placed[node] == g->charts->count + 1;
}

/* The mean of where the free triangles that have two corners in the chart would put it. Thin ones
 * count for more, since they are stretched more by the same miss. */
static pal_flat place_node(const grower *g, uint32_t node)
{
    const palpa_mesh *surface = g->work->surface;
    dvec sum = {0};
    for (uint32_t i = g->work->at.first[node]; i < g->work->at.first[node + 1]; i++) {
        const uint32_t corner = g->work->at.items[i], t = corner / 3, k = corner % 3;
        const uint32_t a = surface->triangles[3 * t + (k + 1) % 3];
        const uint32_t b = surface->triangles[3 * t + (k + 2) % 3];
        if (g->charts->of[t] != NO_CHART ||
            g->charts->of[g->work->skin->across[corner] / 3] != g->charts->count)
            continue;
        const pal_flat place = pal_unfold(surface, t, k, g->places[a], g->places[b]);
        const double steep = pal_gap(dvec_at(surface->vertices, a), dvec_at(surface->vertices, b)) /
                             dvec_length(pal_area_vector(surface, t));
        sum = pal_step(sum, (dvec){place.x, place.y, 1}, steep * steep);
    }
    return (pal_flat){sum.x / sum.z, sum.y / sum.z};
}

/* The point of a triangle's plane that a place on its chart stands for. */
static dvec lift(const grower *g, size_t t, const pal_flat flat[3], pal_flat place)
{
    double weights[3];
    pal_flat_weights(flat, place, weights);
    return pal_point_on(g->work->surface, t, weights[1], weights[2]);
}

/* Tells whether the cells round a triangle are free of far parts of the chart; or marks them. */
static bool cover(grower *g, uint32_t t, const pal_flat flat[3], bool marks)
{
    pal_flat cells[3];
    uint32_t span[4];
    for (size_t k = 0; k < 3; k++)
        cells[k] = (pal_flat){flat[k].x / g->cell + FIELD / 2.0, flat[k].y / g->cell + FIELD / 2.0};
    pal_flat_span(cells, 1, FIELD, span);
    for (uint32_t y = span[2]; y < span[3]; y++)
        for (uint32_t x = span[0]; x < span[1]; x++) {
            mark *m = &g->field[y * FIELD + x];
            if ((m->chart == g->charts->count + 1) == marks ||
                pal_flat_gap(cells, (pal_flat){x + 0.5, y + 0.5}) > 1)
                continue;
            const pal_flat place = {(x + 0.5 - FIELD / 2.0) * g->cell,
                                    (y + 0.5 - FIELD / 2.0) * g->cell};
            if (marks)
                *m = (mark){g->charts->count + 1, t};
            else if (pal_gap(lift(g, t, flat, place),
                             lift(g, m->triangle, g->charts->corners + 3 * (size_t)m->triangle,
                                  place)) > 3 * g->cell)
                return false;
        }
    return true;
}

/* Whether one has all three corners of the other behind an edge, or on it. */
static bool is_parted_by(const pal_flat a[3], const pal_flat b[3])
{
    for (size_t k = 0; k < 3; k++) {
        const pal_flat edge = pal_flat_sub(a[(k + 1) % 3], a[k]);
        if (pal_flat_cross(edge, pal_flat_sub(b[0], a[k])) <= 0 &&
            pal_flat_cross(edge, pal_flat_sub(b[1], a[k])) <= 0 &&
            pal_flat_cross(edge, pal_flat_sub(b[2], a[k])) <= 0)
            return true;
    }
    return false;
}

/* Round a saddle, a fan would go on over its own start. */
static bool overlaps_fans(const grower *g, size_t t, const pal_flat flat[3])
{
    const pal_lists *at = &g->work->at;
    for (size_t k = 0; k < 3; k++) {
        const uint32_t node = g->work->surface->triangles[3 * t + k];
        for (uint32_t i = at->first[node]; i < at->first[node + 1]; i++) {
            const size_t other = at->items[i] / 3;
            const pal_flat *theirs = g->charts->corners + 3 * other;
            if (g->charts->of[other] == g->charts->count && !is_parted_by(flat, theirs) &&
                !is_parted_by(theirs, flat))
                return true;
        }
    }
    return false;
}

static palpa_status take(grower *g, uint32_t t, const pal_flat flat[3])
{
    g->charts->of[t] = g->charts->count;
    for (size_t k = 0; k < 3; k++) {
        const uint32_t node = g->work->surface->triangles[3 * t + k];
        g->placed[node] = g->charts->count + 1;
        g->places[node] = g->charts->corners[3 * t + k] = flat[k];
    }
    cover(g, t, flat, true);
    for (size_t k = 0; k < 3; k++) {
        const uint32_t corner = g->work->skin->across[3 * t + k];
        const pal_flat a = flat[(k + 1) % 3], b = flat[(k + 2) % 3];
        const bool closes = is_placed(g, g->work->surface->triangles[corner]);
        if (g->charts->of[corner / 3] == NO_CHART)
            PAL_TRY(pal_enqueue(&g->queue, corner,
                                closes ? 0 : dvec_length((dvec){a.x + b.x, a.y + b.y, 0}),
                                g->work->error));
    }
    return PALPA_OK;
}

static palpa_status grow_chart(grower *g, uint32_t seed)
{
    const palpa_mesh *surface = g->work->surface;
    pal_flat flat[3];
    lay_alone(surface, seed, flat);
    PAL_TRY(take(g, seed, flat));
    while (g->queue.count) {
        const uint32_t corner = pal_dequeue(&g->queue), t = corner / 3;
        if (g->charts->of[t] != NO_CHART)
            continue;
        for (size_t k = 0; k < 3; k++) {
            const uint32_t node = surface->triangles[3 * t + k];
            flat[k] = is_placed(g, node) ? g->places[node] : place_node(g, node);
        }
        const pal_flat tip = flat[corner % 3];
        if (fabs(tip.x) <= g->reach && fabs(tip.y) <= g->reach &&
            stretch_of(surface, t, flat) <= PAL_MOST_STRETCH && !overlaps_fans(g, t, flat) &&
            cover(g, t, flat, false))
            PAL_TRY(take(g, t, flat));
    }
    g->charts->count++;
    return PALPA_OK;
}

static palpa_status grow_charts(grower *g, double texel)
{
    const palpa_mesh *surface = g->work->surface;
    double area = 0;
    for (size_t t = 0; t < surface->triangle_count; t++) {
        area += dvec_length(pal_area_vector(surface, t));
        g->charts->of[t] = NO_CHART;
    }
    g->reach = 0.25 * sqrt(area); /* several charts to a row pack better */
    g->cell = fmax(texel, 2.1 * g->reach / FIELD);
    for (uint32_t t = 0; t < surface->triangle_count; t++)
        if (g->charts->of[t] == NO_CHART)
            PAL_TRY(grow_chart(g, t));
    return PALPA_OK;
}

palpa_status pal_grow_charts(const pal_skin_work *work, double texel, pal_charts *charts)
{
    const size_t nodes = work->surface->vertex_count;
    grower g = {work, charts, .placed = calloc(nodes, sizeof *g.placed),
                .places = calloc(nodes, sizeof *g.places),
                .field = calloc((size_t)FIELD * FIELD, sizeof *g.field)};
    const palpa_status status =
        g.placed && g.places && g.field ? grow_charts(&g, texel) : PAL_NO_MEMORY(work->error);
    free(g.placed);
    free(g.places);
    free(g.field);
    free(g.queue.items);
    return status;
}
