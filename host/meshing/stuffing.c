/* Isosurface stuffing, by Labelle and Shewchuk: nodes close to the surface are pulled onto it, and
 * the tets that still cross it are cut. Only a pulled node can pinch the boundary, cross it or
 * flatten a tet. One that does is put back and held, and the cuts near it keep their distance. */
#include "meshing/stuffing.h"

#include "geometry/topology.h"
#include "meshing/nodes.h"
#include "meshing/room.h"
#include "meshing/shape.h"
#include "palpa/inside.h"

enum {
    HALVINGS = 11,
    TETS_AT_NODE = 24
};

/* Fractions of an edge: within which a cut pulls a node, and that a cut keeps from either end. */
static const double long_reach = 0.28, short_reach = 0.41, least_part = 0.25;

/* An edge that leaves the solid. */
typedef struct cut {
    uint32_t in, out, edge;
    double part; /* of the way from `in` */
} cut;

/* A node, or after all of those a cut. */
typedef struct point {
    dvec place;
    uint32_t first_cut; /* of an inner node; each one's follow the last one's */
    uint32_t vertex;    /* one more than its index in the mesh, or 0 */
    float nearest;      /* of the cuts that could pull it, over their reach */
    int8_t side;        /* -1 inside, 0 on the surface, 1 outside */
    bool held;
} point;

typedef struct stuffing {
    const pal_mould *mould;
    palpa_error *error;
    double size;
    pal_nodes nodes;
    cut *cuts;
    size_t cut_count, cut_room, tet_room;
    point *points;
    uint32_t *point_of; /* each vertex */
    palpa_mesh *mesh;
    palpa_hierarchy *tree; /* of its boundary */
    palpa_intersections crossings;
} stuffing;

static dvec along_cut(const stuffing *work, const cut *c, double part)
{
    const dvec from = pal_node_place(&work->nodes, c->in);
    return dvec_add(from, dvec_scale(dvec_sub(pal_node_place(&work->nodes, c->out), from), part));
}

static palpa_status list_cuts(stuffing *work)
{
    const pal_node *nodes = work->nodes.items;
    for (uint32_t n = 0; n < work->nodes.count; n++)
        for (uint32_t e = 0; nodes[n].inside && e < PAL_NODE_EDGES; e++) {
            if (nodes[nodes[n].next[e]].inside)
                continue;
            if (!PAL_FIND_ROOM(work->cuts, work->cut_room, work->cut_count + 1))
                return PAL_NO_MEMORY(work->error);
            work->cuts[work->cut_count++] = (cut){n, nodes[n].next[e], e, 0.5};
        }
    const size_t count = work->nodes.count + work->cut_count + 1;
    work->points = calloc(count, sizeof *work->points);
    work->point_of = calloc(count, sizeof *work->point_of);
    work->mesh->vertices = calloc(3 * count, sizeof(double));
    if (!work->points || !work->point_of || !work->mesh->vertices)
        return PAL_NO_MEMORY(work->error);
    for (size_t c = work->cut_count; c-- > 0;)
        work->points[work->cuts[c].in].first_cut = (uint32_t)c;
    return PALPA_OK;
}

/* By halving, since across a hole there is no triangle for a ray or a distance to find. */
static palpa_status locate_cuts(stuffing *work)
{
    const size_t count = work->cut_count;
    double *places = work->mesh->vertices, step = 0.25;
    uint32_t *inside = work->point_of;
    for (int i = 0; i < HALVINGS; i++) {
        for (size_t c = 0; c < count; c++)
            dvec_put(places, c, along_cut(work, &work->cuts[c], work->cuts[c].part));
        PAL_TRY(palpa_find_inside(work->mould->tree, palpa_doubles(places, count),
                                  palpa_indices(inside, count)));
        for (size_t c = 0; c < count; c++)
            work->cuts[c].part += inside[c] ? step : -step;
        step /= 2;
    }
    /* A face of the box passes exactly through nodes, and the middles of edges. */
    for (size_t c = 0; c < count; c++)
        work->cuts[c].part = floor(work->cuts[c].part / (8 * step) + 0.5) * 8 * step;
    return PALPA_OK;
}

/* Whether the solid at an inner node would outlast the node. */
static bool is_backed(const stuffing *work, uint32_t n)
{
    int backers = 0;
    for (size_t e = 0; e < PAL_NODE_EDGES; e++)
        backers += work->points[work->nodes.items[n].next[e]].side < 0;
    return backers >= 3;
}

/* Outer nodes go first, which leaves inner ones in place to carry thin parts. */
static void pull_nodes(stuffing *work)
{
    for (size_t n = 0; n < work->nodes.count; n++) {
        point *p = &work->points[n];
        p->place = pal_node_place(&work->nodes, n);
        p->side = work->nodes.items[n].inside ? -1 : 1;
        p->nearest = 1;
        p->vertex = 0;
    }
    for (int inner = 0; inner < 2; inner++)
        for (size_t i = 0; i < work->cut_count; i++) {
            const cut *c = &work->cuts[i];
            point *p = &work->points[inner ? c->in : c->out];
            const double reach = c->edge < PAL_LONG_EDGES ? long_reach : short_reach;
            const float near = (float)((inner ? c->part : 1 - c->part) / reach);
            if (p->held || near >= p->nearest ||
                (inner &&
                 (work->points[c->out].side == 0 || (near > 0 && !is_backed(work, c->in)))))
                continue;
            p->place = along_cut(work, c, c->part);
            p->nearest = near;
            p->side = 0;
        }
    for (size_t i = 0; i < work->cut_count; i++) {
        const double part = fmin(fmax(work->cuts[i].part, least_part), 1 - least_part);
        work->points[work->nodes.count + i] =
            (point){.place = along_cut(work, &work->cuts[i], part)};
    }
}

static bool emit_tet(stuffing *work, const uint32_t corners[4])
{
    palpa_mesh *mesh = work->mesh;
    if (!PAL_FIND_ROOM(mesh->tets, work->tet_room, 4 * mesh->tet_count + 4))
        return false;
    for (size_t k = 0; k < 4; k++) {
        point *p = &work->points[corners[k]];
        if (!p->vertex) {
            work->point_of[mesh->vertex_count] = corners[k];
            dvec_put(mesh->vertices, mesh->vertex_count, p->place);
            p->vertex = (uint32_t)++mesh->vertex_count;
        }
        mesh->tets[4 * mesh->tet_count + k] = p->vertex - 1;
    }
    mesh->tet_count++;
    return true;
}

/* The cut at which to split a tet first, or NULL. All tets rank cuts alike, long edges first, so
 * two of them split the face that they share in the same way. */
static const cut *first_cut(const stuffing *work, const uint32_t corners[4])
{
    const cut *first = NULL;
    for (size_t out = 0; out < 4; out++)
        for (size_t in = 0; work->points[corners[out]].side > 0 && in < 4; in++) {
            if (work->points[corners[in]].side >= 0)
                continue;
            const cut *c = work->cuts + work->points[corners[in]].first_cut;
            while (c->out != corners[out])
                c++;
            if (!first || c->edge < first->edge || (c->edge == first->edge && c < first))
                first = c;
        }
    return first;
}

static bool emit_inner_part(stuffing *work, const uint32_t whole[4])
{
    uint32_t pieces[5][4] = {{whole[0], whole[1], whole[2], whole[3]}};
    for (size_t count = 1; count > 0;) {
        uint32_t *piece = pieces[count - 1];
        const cut *c = first_cut(work, piece);
        int sides = 0;
        for (size_t k = 0; k < 4; k++) {
            sides += work->points[piece[k]].side;
            if (!c)
                continue;
            const uint32_t middle = (uint32_t)(work->nodes.count + (size_t)(c - work->cuts));
            pieces[count][k] = piece[k] == c->out ? middle : piece[k];
            piece[k] = piece[k] == c->in ? middle : piece[k];
        }
        if (!c && sides < 0 && !emit_tet(work, piece))
            return false;
        count = c ? count + 1 : count - 1;
    }
    return true;
}

/* The three edges from a node that span one of its tets: a long one, and two of the four short
 * ones that stand round that, in the order that makes the tet positive. */
static void find_tet_edges(unsigned tet, unsigned edges[3])
{
    static const unsigned ring[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    const unsigned axis = tet / 8, down = tet / 4 % 2;
    edges[0] = tet / 4;
    for (unsigned k = 0; k < 2; k++) {
        const unsigned *at = ring[(tet + k) % 4];
        edges[1 + (k ^ down)] = PAL_LONG_EDGES + ((1 - down) << axis | at[0] << (axis + 1) % 3 |
                                                  at[1] << (axis + 2) % 3);
    }
}

/* Each tet is met from the first of its inner nodes. */
static palpa_status emit_tets(stuffing *work)
{
    unsigned edges[TETS_AT_NODE][3];
    for (unsigned t = 0; t < TETS_AT_NODE; t++)
        find_tet_edges(t, edges[t]);
    work->mesh->vertex_count = work->mesh->tet_count = 0;
    for (uint32_t n = 0; n < work->nodes.count; n++)
        for (unsigned t = 0; work->points[n].side < 0 && t < TETS_AT_NODE; t++) {
            uint32_t corners[4] = {n};
            bool is_first = true;
            for (size_t k = 1; k < 4; k++) {
                corners[k] = work->nodes.items[n].next[edges[t][k - 1]];
                is_first &= corners[k] > n || work->points[corners[k]].side >= 0;
            }
            if (is_first && !emit_inner_part(work, corners))
                return PAL_NO_MEMORY(work->error);
        }
    return PALPA_OK;
}

/* Whether the triangles at a vertex form one ring. */
static bool is_manifold(const uint32_t *triangles, const uint32_t *corners, size_t count)
{
    size_t at = 0;
    for (size_t steps = 1; steps <= count; steps++) {
        const uint32_t end = triangles[corners[at] / 3 * 3 + (corners[at] + 2) % 3];
        size_t followers = 0;
        for (size_t i = 0; i < count; i++)
            if (triangles[corners[i] / 3 * 3 + (corners[i] + 1) % 3] == end) {
                at = i;
                followers++;
            }
        if (followers != 1 || (at == 0) != (steps == count))
            return false;
    }
    return true;
}

static bool hold(stuffing *work, size_t vertex)
{
    point *p = &work->points[work->point_of[vertex]];
    const bool was_pulled = work->point_of[vertex] < work->nodes.count && p->side == 0;
    p->held |= was_pulled;
    return was_pulled;
}

static palpa_status hold_culprits(stuffing *work, bool *any)
{
    palpa_mesh *mesh = work->mesh;
    *any = false;
    for (size_t t = 0; t < mesh->tet_count; t++) {
        const uint32_t *tet = mesh->tets + 4 * t;
        dvec corners[4];
        for (size_t k = 0; k < 4; k++)
            corners[k] = dvec_at(mesh->vertices, tet[k]);
        if (pal_tet_badness(corners, 0) > 100)
            for (size_t k = 0; k < 4; k++)
                *any |= hold(work, tet[k]);
    }
    if (*any || !mesh->tet_count)
        return PALPA_OK;
    pal_lists at;
    PAL_TRY(palpa_find_boundary(mesh, work->error));
    PAL_TRY(pal_list_corners(mesh->triangles, mesh->triangle_count, 3, mesh->vertex_count, &at,
                             work->error));
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (!is_manifold(mesh->triangles, at.items + at.first[v], at.first[v + 1] - at.first[v]))
            *any |= hold(work, v);
    pal_free_lists(&at);
    if (*any)
        return PALPA_OK;
    PAL_TRY(pal_plant_tree(work->mould, mesh, &work->tree));
    PAL_TRY(pal_find_crossings(work->mould, work->tree, &work->crossings));
    for (size_t i = 0; i < 6 * work->crossings.count; i++) {
        const size_t triangle = work->crossings.pairs[i / 6].triangles[i / 3 % 2];
        *any |= hold(work, mesh->triangles[3 * triangle + i % 3]);
    }
    return PALPA_OK;
}

static palpa_status stuff(stuffing *work, const pal_spots *seeds, double shift)
{
    double extent[3], origin[3];
    dvec_put(extent, 0, work->mould->extent);
    for (size_t k = 0; k < 3; k++) {
        const double cells = fmax(1, ceil(extent[k] / work->size - 1e-4));
        double step[3] = {0};
        step[k] = fmax(extent[k] / cells, 0.2 * work->size) / 2;
        origin[k] = ((cells > 3 ? 2 * shift : 0) - cells) * step[k];
        work->nodes.steps[k] = dvec_at(step, 0);
    }
    work->nodes.origin = dvec_at(origin, 0);
    PAL_TRY(pal_flood_nodes(work->mould, seeds, &work->nodes));
    PAL_TRY(list_cuts(work));
    PAL_TRY(locate_cuts(work));
    for (bool again = true; again;) {
        pull_nodes(work);
        PAL_TRY(emit_tets(work));
        PAL_TRY(hold_culprits(work, &again));
    }
    return PALPA_OK;
}

palpa_status pal_stuff_mould(const pal_mould *mould, const pal_spots *seeds, double size,
                             double shift, palpa_mesh *mesh)
{
    *mesh = (palpa_mesh){0};
    stuffing work = {
        .mould = mould, .error = pal_error(mould->context), .size = size, .mesh = mesh};
    const palpa_status status = stuff(&work, seeds, shift);
    pal_free_nodes(&work.nodes);
    palpa_destroy_hierarchy(work.tree);
    palpa_free_intersections(&work.crossings);
    free(work.cuts);
    free(work.points);
    free(work.point_of);
    return status;
}
