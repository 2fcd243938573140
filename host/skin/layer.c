/* The core's surface, and the tets between it and the outer one. */
#include <string.h>

#include "geometry/integrals.h"
#include "skin/skin.h"

#define MOST_OF_CHORD 0.35 /* of the way across the body, so that a core is left */
#define LEAST_TAPER 0.1    /* a prism's narrowest section, over that of a thin one */
#define THINNING 0.85

enum {
    TURNING_ROUNDS = 40,
    MOST_ROUNDS = 400,
    OVERLAP_ROUNDS = 8
};

typedef struct fibre {
    double asked, depth; /* m, at right angles to the surface */
    double least_clearance;
    dvec offset;       /* from the node to the core */
    int moved, blamed; /* the last round in which it was */
} fibre;

static palpa_status ask_depths(pal_skin_work *work, fibre *fibres)
{
    const palpa_skin_def *def = work->def;
    const palpa_mesh *surface = work->surface;
    if (!(def->thickness >= 0 && isfinite(def->thickness)))
        return PAL_REFUSE_SKIN(work, "the thickness is %g, but must be positive", def->thickness);
    pal_mesh_integrals sums = {0};
    pal_integrate_triangles(&sums, surface->vertices, surface->triangles, surface->triangle_count,
                            dvec_at(surface->vertices, 0));
    const double usual =
        def->thickness > 0 ? def->thickness : sums.solid.total / sums.shell.total / 4;
    const double least =
        1e-9 * fmax(dvec_largest(work->panels.min), dvec_largest(work->panels.max));
    void *each = NULL;
    if (def->thicknesses.count)
        PAL_TRY(
            pal_copy_for_vertices(work, def->thicknesses, 1, 0, "skin's thicknesses", NULL, &each));
    palpa_status status = PALPA_OK;
    for (size_t v = 0; status == PALPA_OK && v < surface->vertex_count; v++) {
        fibres[v].asked = fibres[v].depth = each ? ((double *)each)[work->vertex_of[v]] : usual;
        if (!(fibres[v].asked >= least))
            status = PAL_REFUSE_SKIN(work,
                                     "the thickness at vertex %u is %g, but must be at least %g, "
                                     "a billionth of the largest coordinate",
                                     work->vertex_of[v], fibres[v].asked, least);
    }
    free(each);
    return status;
}

/* How much longer than deep a fibre is. */
static double slant(const pal_skin_work *work, uint32_t node)
{
    double most = 0.5;
    for (uint32_t i = work->at.first[node]; i < work->at.first[node + 1]; i++)
        most = fmax(most, dvec_dot(work->ways[node], work->normals[work->at.items[i] / 3]));
    return most > 0.98 ? 1 : 0.98 / most;
}

static void place(const pal_skin_work *work, fibre *fibres, uint32_t node, int round)
{
    fibre *f = &fibres[node];
    f->offset = dvec_scale(work->ways[node], f->depth * slant(work, node));
    f->moved = round;
    dvec_put(work->skin->info.core.vertices, node,
             dvec_add(dvec_at(work->surface->vertices, node), f->offset));
}

/* Keeps a fibre well short of the far side of the body. */
static void stop_short(const pal_skin_work *work, fibre *fibres, uint32_t node)
{
    const dvec here = dvec_at(work->surface->vertices, node), way = work->ways[node];
    const double size = pal_gap(work->panels.min, work->panels.max), start = 1e-7 * size;
    const double longer = slant(work, node);
    double chord = fmin(fibres[node].depth * longer / MOST_OF_CHORD, size);
    if (pal_cast_out(&work->panels, pal_step(here, way, start), way, &chord) || chord == size)
        fibres[node].depth = MOST_OF_CHORD * (chord + start) / longer;
}

/* A corner's tet has a volume that goes with the section across its fibre, and that depends on how
 * far down the other two corners are. If all of these are positive, so is any cut into tets.
 * Returns a bit for each corner that is to blame. */
static unsigned judge_prism(const pal_skin_work *work, const fibre *fibres, size_t t)
{
    const uint32_t *corners = work->surface->triangles + 3 * t;
    unsigned blamed = 0;
    for (size_t k = 0; k < 3; k++) {
        const size_t j = (k + 1) % 3, l = (k + 2) % 3;
        const dvec here = pal_corner(work->surface, t, k), way = work->ways[corners[k]];
        const dvec a = dvec_sub(pal_corner(work->surface, t, j), here);
        const dvec b = dvec_sub(pal_corner(work->surface, t, l), here);
        const dvec low_a = dvec_add(a, fibres[corners[j]].offset);
        const dvec low_b = dvec_add(b, fibres[corners[l]].offset);
        const dvec by_a = dvec_cross(a, way), by_low_a = dvec_cross(low_a, way);
        const double least = LEAST_TAPER * dvec_dot(by_a, b);
        const unsigned alone = (dvec_dot(by_low_a, b) >= least ? 0 : 1U << j) |
                               (dvec_dot(by_a, low_b) >= least ? 0 : 1U << l);
        blamed |= alone || dvec_dot(by_low_a, low_b) >= least ? alone : 1U << j | 1U << l;
    }
    return blamed;
}

/* Towards the ways of its neighbours, as far as its own triangles allow. */
static void turn(pal_skin_work *work, fibre *fibres, uint32_t node, int round)
{
    if (fibres[node].moved == round)
        return;
    const dvec here = dvec_at(work->surface->vertices, node);
    dvec sum = {0};
    for (uint32_t i = work->neighbours.first[node]; i < work->neighbours.first[node + 1]; i++) {
        const uint32_t other = work->neighbours.items[i];
        sum = pal_step(sum, work->ways[other],
                       1 / pal_gap(here, dvec_at(work->surface->vertices, other)));
    }
    dvec way = pal_unit(sum);
    for (int tries = 0; tries < 4; tries++) {
        if (pal_way_clearance(work, node, way) >= fibres[node].least_clearance) {
            work->ways[node] = way;
            break;
        }
        way = pal_unit(dvec_add(way, work->ways[node]));
    }
    place(work, fibres, node, round);
}

/* Blames the corners of the bad prisms among those that have changed. */
static bool blame(const pal_skin_work *work, fibre *fibres, int round)
{
    bool is_any = false;
    for (size_t t = 0; t < work->surface->triangle_count; t++) {
        const uint32_t *c = work->surface->triangles + 3 * t;
        if (fibres[c[0]].moved < round - 1 && fibres[c[1]].moved < round - 1 &&
            fibres[c[2]].moved < round - 1)
            continue;
        const unsigned blamed = judge_prism(work, fibres, t);
        for (size_t k = 0; k < 3; k++)
            if (blamed >> k & 1)
                fibres[c[k]].blamed = round;
        is_any |= blamed != 0;
    }
    return is_any;
}

/* Where fibres converge too fast, combing them costs no thickness. */
static void comb(pal_skin_work *work, fibre *fibres, int *round)
{
    const pal_lists *near = &work->neighbours;
    while (++*round <= TURNING_ROUNDS && blame(work, fibres, *round))
        for (uint32_t v = 0; v < work->surface->vertex_count; v++) {
            if (fibres[v].blamed != *round)
                continue;
            turn(work, fibres, v, *round);
            for (uint32_t i = near->first[v]; i < near->first[v + 1]; i++)
                turn(work, fibres, near->items[i], *round);
        }
}

static palpa_status thin(pal_skin_work *work, fibre *fibres, int *round)
{
    for (int tries = 0; blame(work, fibres, ++*round); tries++)
        for (uint32_t v = 0; v < work->surface->vertex_count; v++) {
            if (fibres[v].blamed != *round)
                continue;
            if (tries == MOST_ROUNDS)
                return PAL_REFUSE_SKIN(work, "no layer fits under vertex %u", work->vertex_of[v]);
            fibres[v].depth *= THINNING;
            place(work, fibres, v, *round);
        }
    return PALPA_OK;
}

/* Shortens the fibres that pass through the core's surface, where the layer runs into itself. */
static bool part_layers(pal_skin_work *work, const pal_panels *core, fibre *fibres, int round)
{
    bool is_any = false;
    for (uint32_t v = 0; v < work->surface->vertex_count; v++) {
        const double length = dvec_length(fibres[v].offset);
        double reach = 0.999 * length;
        if (!pal_cast_within(core, dvec_at(work->surface->vertices, v), work->ways[v], &reach))
            continue;
        fibres[v].depth *= fmax(0.9 * reach / length, 0.7);
        place(work, fibres, v, round);
        is_any = true;
    }
    return is_any;
}

static palpa_status find_core(pal_skin_work *work, fibre *fibres, pal_panels *core)
{
    const size_t count = work->surface->vertex_count;
    PAL_TRY(ask_depths(work, fibres));
    for (uint32_t v = 0; v < count; v++) {
        fibres[v].least_clearance = 0.5 * pal_way_clearance(work, v, work->ways[v]);
        stop_short(work, fibres, v);
        place(work, fibres, v, 0);
    }
    int round = 0;
    comb(work, fibres, &round);
    for (uint32_t v = 0; v < count; v++) {
        if (fibres[v].moved > 0)
            stop_short(work, fibres, v);
        place(work, fibres, v, round);
    }
    for (int pass = 0;; pass++) {
        PAL_TRY(thin(work, fibres, &round));
        PAL_TRY(pal_panel_mesh(&work->skin->info.core, core, work->error));
        if (pass == OVERLAP_ROUNDS || !part_layers(work, core, fibres, round))
            break;
    }
    for (size_t v = 0; v < count; v++)
        work->skin->info.thinned_count += fibres[v].depth < fibres[v].asked;
    return PALPA_OK;
}

/* Corners go down in the order of their numbers, so that neighbours cut a side alike. */
static palpa_status cut_prism(pal_skin_work *work, size_t t)
{
    const palpa_mesh *layer = &work->skin->info.layer;
    const uint32_t count = (uint32_t)work->surface->vertex_count;
    uint32_t face[3];
    memcpy(face, layer->triangles + 3 * t, sizeof face);
    for (size_t i = 0; i < 3; i++) {
        const size_t pair = face[1] < face[0], k = face[2] < face[pair] ? 2 : pair;
        uint32_t *tet = layer->tets + 4 * (3 * t + i);
        tet[0] = face[0], tet[1] = face[2], tet[2] = face[1], tet[3] = face[k] + count;
        if (!(dvec_tet_volume(dvec_at(layer->vertices, tet[0]), dvec_at(layer->vertices, tet[1]),
                              dvec_at(layer->vertices, tet[2]),
                              dvec_at(layer->vertices, tet[3])) > 0))
            return PAL_REFUSE_SKIN(work, "no layer fits under vertex %u", work->vertex_of[face[k]]);
        face[k] += count;
    }
    uint32_t *inner = layer->triangles + 3 * (work->surface->triangle_count + t);
    inner[0] = face[0], inner[1] = face[2], inner[2] = face[1];
    return PALPA_OK;
}

palpa_status pal_lay_skin(pal_skin_work *work)
{
    fibre *fibres = calloc(work->surface->vertex_count, sizeof *fibres);
    pal_panels core = {0};
    palpa_status status = fibres ? find_core(work, fibres, &core) : PAL_NO_MEMORY(work->error);
    free(fibres);
    pal_free_panels(&core);
    for (size_t t = 0; status == PALPA_OK && t < work->surface->triangle_count; t++)
        status = cut_prism(work, t);
    return status;
}
