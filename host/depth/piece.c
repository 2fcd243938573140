#include "depth/piece.h"

#include <stdlib.h>

#include "collision/rim.h"
#include "depth/probe_layout.h"
#include "geometry/integrals.h"
#include "geometry/sets.h"
#include "geometry/topology.h"

/* A mesh whose holes come to more of its area than this is a shell. */
#define MOST_OPEN 0.05

void pal_free_piece(pal_piece *piece)
{
    free(piece->vertices);
    free(piece->triangles);
    free(piece->seeds);
    *piece = (pal_piece){.tree = piece->tree};
}

/* `leads` has room for a number for each vertex. */
static palpa_status weld_and_seed(pal_piece *piece, uint32_t *leads)
{
    const size_t count = piece->tree->info.vertex_count, corners = 3 * piece->tree->shape.count;
    uint32_t *triangles = piece->triangles;
    PAL_TRY(pal_find_twins(piece->vertices, count, leads, pal_error(piece->tree->context)));
    for (size_t i = 0; i < corners; i++)
        triangles[i] = leads[triangles[i]];
    for (size_t i = 0; i < corners; i++)
        pal_join_sets(leads, triangles[i], triangles[i - i % 3]);
    for (size_t i = 0; i < corners; i++) {
        if (leads[triangles[i]] == triangles[i]) {
            piece->seeds[piece->seed_count++] = triangles[i];
            leads[triangles[i]] = UINT32_MAX;
        }
    }
    return PALPA_OK;
}

/* The area of the holes, each as seen from the side where it is greatest. */
static palpa_status measure_holes(const pal_piece *piece, double *area)
{
    const palpa_hierarchy *tree = piece->tree;
    pal_rim rim = {0};
    PAL_TRY(pal_find_rim(piece->triangles, tree->shape.count, tree->info.vertex_count, &rim,
                         pal_error(tree->context)));
    *area = 0;
    for (size_t first = 0, i = 0; first < rim.length; first = i + 1) {
        const dvec start = dvec_at(piece->vertices, rim.loops[first]);
        dvec sum = {0};
        for (i = first + 1; rim.loops[i] != rim.loops[first]; i++)
            sum = dvec_add(sum,
                           dvec_cross(dvec_sub(dvec_at(piece->vertices, rim.loops[i]), start),
                                      dvec_sub(dvec_at(piece->vertices, rim.loops[i + 1]), start)));
        *area += dvec_length(sum) / 2;
    }
    pal_free_rim(&rim);
    return PALPA_OK;
}

/* If every edge has two triangles, turns some over so that neighbours agree. `next` has room for
 * three numbers for each triangle, and `waiting` for two. */
static palpa_status orient(pal_piece *piece, uint32_t *next, uint32_t *waiting, bool *is_closed)
{
    const uint32_t count = piece->tree->shape.count;
    uint32_t *t = piece->triangles, *states = waiting + count; /* 0 unseen, 1 kept, 2 turned */
    PAL_TRY(pal_match_faces(t, count, 3, piece->tree->info.vertex_count, next,
                            pal_error(piece->tree->context)));
    *is_closed = true;
    for (uint32_t edge = 0; edge < 3 * count; edge++)
        *is_closed &= next[edge] != edge && next[next[edge]] == edge;
    for (uint32_t start = 0, held = 0; start < count && *is_closed; start++) {
        if (states[start] == 0)
            states[start] = 1, waiting[held++] = start;
        while (held > 0) {
            const uint32_t own = waiting[--held];
            for (uint32_t k = 0; k < 3; k++) {
                const uint32_t edge = next[3 * own + k], other = edge / 3;
                const bool agree = t[3 * own + (k + 1) % 3] != t[3 * other + (edge + 1) % 3];
                if (states[other] == 0)
                    states[other] = agree ? states[own] : 3 - states[own], waiting[held++] = other;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t first = t[3 * i];
        if (states[i] == 2)
            t[3 * i] = t[3 * i + 1], t[3 * i + 1] = first;
    }
    return PALPA_OK;
}

static pal_mesh_integrals integrate(const pal_piece *piece, dvec origin)
{
    return pal_integrate_mesh(piece->vertices, piece->triangles, piece->tree->shape.count, origin);
}

static palpa_status weigh(pal_piece *piece, uint32_t *room)
{
    const palpa_hierarchy_info *info = &piece->tree->info;
    const dvec low = dvec_at(info->min, 0), high = dvec_at(info->max, 0);
    const dvec origin = dvec_scale(dvec_add(low, high), 0.5);
    pal_mesh_integrals sums = integrate(piece, origin);
    double holes = 0;
    bool is_mixed = false;
    PAL_TRY(measure_holes(piece, &holes));
    if (holes > 0)
        PAL_TRY(orient(piece, room, room + 3 * info->triangle_count, &is_mixed));
    if (is_mixed)
        sums = integrate(piece, origin);
    const bool is_solid =
        (is_mixed || holes <= MOST_OPEN * sums.shell.total) &&
        fabs(sums.solid.total) > 1e-7 * sums.shell.total * dvec_length(dvec_sub(high, low));
    piece->filling = !is_solid ? PAL_HOLLOW : is_mixed ? PAL_BY_PARITY : PAL_BY_WINDING;
    piece->outward = !is_solid ? 0 : sums.solid.total < 0 ? -1 : 1;
    pal_integrals chosen = is_solid && (is_mixed || holes == 0) ? sums.solid : sums.shell;
    if (chosen.total == 0) {
        /* With no area, it counts as the diagonal of its box. */
        const dvec h = dvec_sub(high, origin);
        chosen = (pal_integrals){.total = 3, .second = {h.x * h.x, h.y * h.y, h.z * h.z, 0, 0, 0}};
    }
    piece->centre = dvec_add(origin, pal_inertia_of(chosen, 1, piece->inertia));
    for (size_t i = 0; i < 3 * info->triangle_count; i++)
        piece->radius =
            fmax(piece->radius, dvec_length(dvec_sub(pal_corner_of(piece, 0, i), piece->centre)));
    return PALPA_OK;
}

static palpa_status fill_piece(pal_piece *piece)
{
    palpa_hierarchy *tree = piece->tree;
    const size_t count = tree->info.vertex_count;
    const palpa_array vertices = {
        .buffer = tree->vertices.memory, .count = count, .type = PALPA_FLOAT32};
    PAL_TRY(pal_copy_reals(tree->context, vertices, 3, "vertices", &piece->vertices));
    PAL_TRY(pal_read_triangles(tree, &piece->triangles));
    piece->seeds = calloc(tree->shape.count, sizeof *piece->seeds);
    uint32_t *room = calloc(count + 5 * (size_t)tree->shape.count, sizeof *room);
    palpa_status status =
        room && piece->seeds ? weld_and_seed(piece, room) : PAL_NO_MEMORY(pal_error(tree->context));
    if (status == PALPA_OK)
        status = weigh(piece, room + count);
    free(room);
    return status;
}

palpa_status pal_update_piece(pal_piece *piece, bool *has_changed)
{
    palpa_hierarchy *tree = piece->tree;
    if (tree->shape.count == 0)
        return PALPA_OK;
    PAL_TRY(pal_refine_tree(tree));
    PAL_TRY(pal_orient_boxes(tree));
    if (piece->stamp == tree->place_stamp)
        return PALPA_OK;
    *has_changed = true;
    pal_free_piece(piece);
    PAL_TRY(fill_piece(piece));
    piece->stamp = tree->place_stamp;
    return PALPA_OK;
}
