/* For each node, a way into the body that leads behind every triangle round it. Only then are the
 * tets of a thin enough layer all positive. */
#include <string.h>

#include "skin/skin.h"

#define LEAST_CLEARANCE 0.02
#define GOOD_CLEARANCE 0.7

enum {
    MOST_MENDS = 60
};

/* Inward; zero for a triangle with no area to speak of. */
static dvec normal_of(const palpa_mesh *surface, size_t t)
{
    double longest = 0;
    for (size_t k = 0; k < 3; k++)
        longest = fmax(longest, pal_gap(pal_corner(surface, t, k), pal_corner(surface, t, k + 1)));
    const dvec area = pal_area_vector(surface, t);
    return dvec_length(area) > 1e-6 * longest * longest ? dvec_scale(pal_unit(area), -1)
                                                        : (dvec){0};
}

double pal_way_clearance(const pal_skin_work *work, uint32_t node, dvec way)
{
    double least = 1;
    for (uint32_t i = work->at.first[node]; i < work->at.first[node + 1]; i++)
        least = fmin(least, dvec_dot(way, work->normals[work->at.items[i] / 3]));
    return least;
}

/* Max's weights, which are exact for points on a sphere. */
static dvec mean_normal(const pal_skin_work *work, uint32_t node)
{
    dvec sum = {0};
    for (uint32_t i = work->at.first[node]; i < work->at.first[node + 1]; i++) {
        const size_t t = work->at.items[i] / 3, k = work->at.items[i] % 3;
        const dvec here = pal_corner(work->surface, t, k);
        const dvec a = dvec_sub(pal_corner(work->surface, t, k + 1), here);
        const dvec b = dvec_sub(pal_corner(work->surface, t, k + 2), here);
        sum = pal_step(sum, dvec_cross(b, a), 1 / (dvec_dot(a, a) * dvec_dot(b, b)));
    }
    return dvec_is_finite(sum) ? pal_unit(sum) : (dvec){0};
}

/* The clearest way leads to the point of the normals' hull that is nearest to the origin. Each
 * step moves weight from the farthest normal that has some to the nearest. */
static dvec clearest_way(const pal_skin_work *work, uint32_t node, double *shares)
{
    const uint32_t *corners = work->at.items + work->at.first[node];
    const uint32_t count = work->at.first[node + 1] - work->at.first[node];
    dvec point = {0};
    for (uint32_t i = 0; i < count; i++) {
        shares[i] = 1.0 / count;
        point = pal_step(point, work->normals[corners[i] / 3], shares[i]);
    }
    for (int step = 0; step < 500; step++) {
        uint32_t near = 0, far = 0;
        double least = INFINITY, most = -INFINITY;
        for (uint32_t i = 0; i < count; i++) {
            const double along = dvec_dot(point, work->normals[corners[i] / 3]);
            if (along < least)
                least = along, near = i;
            if (along > most && shares[i] > 0)
                most = along, far = i;
        }
        if (most - least <= 1e-3 * dvec_dot(point, point) + 1e-12)
            break;
        const dvec way =
            dvec_sub(work->normals[corners[near] / 3], work->normals[corners[far] / 3]);
        const double moved = fmin(shares[far], (most - least) / dvec_dot(way, way));
        shares[far] -= moved, shares[near] += moved;
        point = pal_step(point, way, moved);
    }
    return pal_unit(point);
}

/* Returns its clearance. */
static double find_way(pal_skin_work *work, uint32_t node, double *shares)
{
    work->ways[node] = mean_normal(work, node);
    const double usual = pal_way_clearance(work, node, work->ways[node]);
    if (usual >= GOOD_CLEARANCE)
        return usual;
    work->ways[node] = clearest_way(work, node, shares);
    return pal_way_clearance(work, node, work->ways[node]);
}

typedef struct mending {
    double *shares, *given;
    uint8_t *is_stale;
    uint32_t *stuck;
} mending;

/* Moves a node a fraction of the way to the middle of its neighbours. */
static void mend(pal_skin_work *work, mending *m, uint32_t node, double fraction)
{
    double *points = work->surface->vertices;
    const uint32_t first = work->neighbours.first[node], end = work->neighbours.first[node + 1];
    const dvec here = dvec_at(points, node);
    dvec sum = {0};
    for (uint32_t i = first; i < end; i++) {
        sum = dvec_add(sum, dvec_sub(dvec_at(points, work->neighbours.items[i]), here));
        m->is_stale[work->neighbours.items[i]] = 1;
    }
    m->is_stale[node] = 1;
    dvec_put(points, node, pal_step(here, sum, fraction / (end - first)));
    for (uint32_t i = work->at.first[node]; i < work->at.first[node + 1]; i++)
        work->normals[work->at.items[i] / 3] = normal_of(work->surface, work->at.items[i] / 3);
}

static palpa_status find_ways(pal_skin_work *work, mending *m)
{
    const palpa_mesh *surface = work->surface;
    for (size_t t = 0; t < surface->triangle_count; t++)
        work->normals[t] = normal_of(surface, t);
    memset(m->is_stale, 1, surface->vertex_count);
    memcpy(m->given, surface->vertices, 3 * surface->vertex_count * sizeof *m->given);
    for (int round = 0;; round++) {
        size_t count = 0;
        for (uint32_t v = 0; v < surface->vertex_count; v++) {
            if (m->is_stale[v] && !(find_way(work, v, m->shares) >= LEAST_CLEARANCE))
                m->stuck[count++] = v;
            m->is_stale[v] = 0;
        }
        if (count == 0)
            break;
        if (!work->def->mends || round == MOST_MENDS)
            return PAL_REFUSE_SKIN(work,
                                   "no layer fits under vertex %u, where the surface folds over, "
                                   "touches itself or has a triangle without area; %s",
                                   work->vertex_of[m->stuck[0]],
                                   round ? "repair the mesh there" : "set `mends` to move it");
        /* By ever more, and in the end with their neighbours. */
        for (size_t i = 0; i < count; i++) {
            const uint32_t v = m->stuck[i], *first = work->neighbours.first;
            mend(work, m, v, round < 8 ? 0.002 * (1 << round) : 0.5);
            for (uint32_t j = first[v]; round >= 12 && j < first[v + 1]; j++)
                mend(work, m, work->neighbours.items[j], 0.2);
        }
    }
    palpa_skin_info *info = &work->skin->info;
    for (size_t v = 0; v < surface->vertex_count; v++) {
        const double moved = pal_gap(dvec_at(m->given, v), dvec_at(surface->vertices, v));
        info->mended_count += moved > 0;
        info->largest_mend = fmax(info->largest_mend, moved);
    }
    return PALPA_OK;
}

palpa_status pal_find_skin_ways(pal_skin_work *work)
{
    const size_t nodes = work->surface->vertex_count, triangles = work->surface->triangle_count;
    work->ways = calloc(nodes, sizeof *work->ways);
    work->normals = calloc(triangles, sizeof *work->normals);
    mending m = {calloc(triangles, sizeof *m.shares), calloc(3 * nodes, sizeof *m.given),
                 calloc(nodes, sizeof *m.is_stale), calloc(nodes, sizeof *m.stuck)};
    const palpa_status status =
        work->ways && work->normals && m.shares && m.given && m.is_stale && m.stuck
            ? find_ways(work, &m)
            : PAL_NO_MEMORY(work->error);
    free(m.shares);
    free(m.given);
    free(m.is_stale);
    free(m.stuck);
    return status;
}
