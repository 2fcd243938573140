/* From the caller's triangles to a welded, closed surface that faces out. */
#include "geometry/lattice.h"
#include "runtime/array.h"
#include "skin/skin.h"

#define FARTHEST 1e15 /* m; its fifth power, in an inertia, stays far within a double */

/* Drops the triangles that welding collapses, and leaves the rest on first twins. */
static palpa_status weld(pal_skin_work *work, palpa_mesh *given, uint32_t *twins)
{
    PAL_TRY(pal_find_twins(given->vertices, given->vertex_count, twins, work->error));
    size_t kept = 0;
    for (size_t t = 0; t < given->triangle_count; t++) {
        uint32_t *to = given->triangles + 3 * kept;
        for (size_t k = 0; k < 3; k++)
            to[k] = twins[given->triangles[3 * t + k]];
        work->skin->sources[kept] = (uint32_t)t;
        kept += to[0] != to[1] && to[1] != to[2] && to[2] != to[0];
    }
    given->triangle_count = kept;
    if (kept < 4)
        return PAL_REFUSE_SKIN(work, "a closed surface needs 4 triangles, but there are %zu", kept);
    return PALPA_OK;
}

static palpa_status number_nodes(pal_skin_work *work, const palpa_mesh *given,
                                 const uint32_t *twins)
{
    uint32_t *nodes = work->skin->nodes, count = 0;
    for (size_t i = 0; i < 3 * given->triangle_count; i++)
        nodes[given->triangles[i]] = 1;
    for (uint32_t v = 0; v < given->vertex_count; v++) {
        const bool is_new = twins[v] == v && nodes[v];
        work->vertex_of[count] = v;
        nodes[v] = is_new ? count++ : twins[v] == v ? PALPA_NO_NODE : nodes[twins[v]];
    }
    palpa_skin_info *info = &work->skin->info;
    const size_t faces = given->triangle_count;
    info->vertex_count = given->vertex_count;
    info->node_count = count;
    info->triangle_count = faces;
    info->layer = (palpa_mesh){
        .vertex_count = 2 * (size_t)count, .triangle_count = 2 * faces, .tet_count = 3 * faces};
    PAL_TRY(pal_allocate_mesh(&info->layer, work->error));
    info->surface =
        (palpa_mesh){info->layer.vertices, info->layer.triangles, NULL, count, faces, 0};
    info->core = info->surface;
    info->core.vertices += 3 * (size_t)count;
    for (size_t i = 0; i < count; i++) {
        const dvec point = dvec_at(given->vertices, work->vertex_of[i]);
        if (dvec_largest(point) > FARTHEST)
            return PAL_REFUSE_SKIN(work, "vertex %u is more than %g m from the origin",
                                   work->vertex_of[i], FARTHEST);
        dvec_put(info->surface.vertices, i, point);
    }
    for (size_t i = 0; i < 3 * faces; i++)
        info->surface.triangles[i] = nodes[given->triangles[i]];
    return PALPA_OK;
}

static palpa_status match_edges(pal_skin_work *work, bool are_turned_alike)
{
    const palpa_mesh *surface = work->surface;
    const uint32_t *corners = surface->triangles;
    uint32_t *across = work->skin->across;
    PAL_TRY(pal_match_faces(corners, surface->triangle_count, 3, surface->vertex_count, across,
                            work->error));
    for (uint32_t edge = 0; edge < 3 * surface->triangle_count; edge++) {
        const uint32_t other = across[edge], from = corners[edge - edge % 3 + (edge + 1) % 3];
        const char *fault = NULL;
        if (other == edge)
            fault = "has only one triangle: the surface is open";
        else if (across[other] != edge)
            fault = "has more than two triangles";
        else if (corners[edge] == corners[other])
            fault = "has the same triangle twice";
        else if (are_turned_alike && from == corners[other - other % 3 + (other + 1) % 3])
            fault = "lies on a surface that has only one side";
        if (fault)
            return PAL_REFUSE_SKIN(work,
                                   "the edge between vertices %u and %u %s. The boundary of what "
                                   "palpa_tetrahedralize() makes of it will serve",
                                   work->vertex_of[from],
                                   work->vertex_of[corners[edge - edge % 3 + (edge + 2) % 3]],
                                   fault);
    }
    return PALPA_OK;
}

typedef struct piece {
    double volume, area, largest; /* the last is the area of a triangle */
    double bare;                  /* the area that is known to lie within no other piece */
    bool is_inverted;
} piece;

/* A piece that overlaps another is no cavity, but a cavity may cross a little, as scans do. */
static bool is_cavity(const piece *p)
{
    return p->bare <= p->area / 100;
}

/* Whether just outside of a triangle lies the inside of the other pieces. */
static bool is_covered(const pal_skin_work *work, const piece *p, size_t t)
{
    const dvec out =
        dvec_scale(pal_unit(pal_area_vector(work->surface, t)), p->volume < 0 ? -1 : 1);
    const dvec from =
        pal_step(pal_point_on(work->surface, t, 0.3137, 0.3571), out, 1e-6 * sqrt(p->largest));
    double reach = 4 * FARTHEST;
    return pal_count_hits(&work->panels, from, out, &reach) % 2;
}

static palpa_status face_out(pal_skin_work *work, uint32_t *labels, piece *pieces)
{
    palpa_mesh *surface = work->surface;
    const size_t count = pal_label_pieces(surface->triangles, surface->triangle_count, 3,
                                          surface->vertex_count, labels);
    for (size_t t = 0; t < surface->triangle_count; t++) {
        const uint32_t label = labels[surface->triangles[3 * t]];
        const dvec area = pal_area_vector(surface, t);
        piece *p = &pieces[label];
        p->volume +=
            dvec_dot(area, dvec_sub(pal_corner(surface, t, 0), dvec_at(surface->vertices, label)));
        p->area += dvec_length(area);
        p->largest = fmax(p->largest, dvec_length(area));
    }
    if (count > 1)
        PAL_TRY(pal_panel_mesh(surface, &work->panels, work->error));
    for (size_t t = 0; t < surface->triangle_count; t++) {
        piece *p = &pieces[labels[surface->triangles[3 * t]]];
        const double area = dvec_length(pal_area_vector(surface, t));
        if (area > 0 && is_cavity(p) && (count == 1 || !is_covered(work, p, t)))
            p->bare += area;
    }
    for (size_t v = 0; v < surface->vertex_count; v++) {
        piece *p = &pieces[v];
        if (labels[v] != v)
            continue;
        if (!(fabs(p->volume) > 1e-9 * p->largest * sqrt(p->largest)))
            return PAL_REFUSE_SKIN(work, "the part of the surface at vertex %u encloses no volume",
                                   work->vertex_of[v]);
        p->is_inverted = (p->volume < 0) != is_cavity(p);
    }
    for (size_t t = 0; t < surface->triangle_count; t++) {
        uint32_t *corners = surface->triangles + 3 * t;
        const uint32_t held = corners[1];
        if (pieces[labels[held]].is_inverted)
            corners[1] = corners[2], corners[2] = held;
    }
    return PALPA_OK;
}

static palpa_status take(pal_skin_work *work, palpa_mesh *given, uint32_t *spare, piece *pieces)
{
    palpa_mesh *surface = work->surface;
    bool closed;
    PAL_TRY(weld(work, given, spare));
    PAL_TRY(number_nodes(work, given, spare));
    PAL_TRY(match_edges(work, false));
    PAL_TRY(pal_turn_alike(surface, &closed, work->error));
    PAL_TRY(face_out(work, spare, pieces));
    PAL_TRY(match_edges(work, true));
    for (size_t t = 0; t < surface->triangle_count; t++)
        work->turned[t] =
            surface->triangles[3 * t + 1] != work->skin->nodes[given->triangles[3 * t + 1]];
    PAL_TRY(pal_list_corners(surface->triangles, surface->triangle_count, 3, surface->vertex_count,
                             &work->at, work->error));
    return pal_list_neighbours(surface->triangles, 3, &work->at, surface->vertex_count,
                               &work->neighbours, work->error);
}

palpa_status pal_take_skin_surface(pal_skin_work *work)
{
    const palpa_skin_def *def = work->def;
    const size_t vertices = def->vertices.count, triangles = def->triangles.count, most = 1 << 26;
    if (vertices > most || triangles > most)
        return PAL_REFUSE_SKIN(work,
                               "there are %zu vertices and %zu triangles, but the limit of each "
                               "is %zu",
                               vertices, triangles, most);
    void *points = NULL, *corners = NULL;
    palpa_status status =
        pal_copy_host_array(def->vertices, 3, 0, "skin's vertices", NULL, &points, work->error);
    if (status == PALPA_OK)
        status = pal_copy_host_array(def->triangles, 3, vertices, "skin's triangles", "vertices",
                                     &corners, work->error);
    palpa_mesh given = {points, corners, NULL, vertices, triangles, 0};
    palpa_skin *skin = work->skin;
    skin->nodes = calloc(vertices + 1, sizeof *skin->nodes);
    skin->sources = calloc(triangles + 1, sizeof *skin->sources);
    skin->across = calloc(3 * triangles + 1, sizeof *skin->across);
    work->vertex_of = calloc(vertices + 1, sizeof *work->vertex_of);
    work->turned = calloc(triangles + 1, sizeof *work->turned);
    uint32_t *spare = calloc(vertices + 1, sizeof *spare);
    piece *pieces = calloc(vertices + 1, sizeof *pieces);
    if (status == PALPA_OK)
        status = skin->nodes && skin->sources && skin->across && work->vertex_of && work->turned &&
                         spare && pieces
                     ? take(work, &given, spare, pieces)
                     : PAL_NO_MEMORY(work->error);
    free(spare);
    free(pieces);
    palpa_free_mesh(&given);
    return status;
}
