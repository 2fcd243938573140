#include "dynamics/elements/springs.h"

#include <stdlib.h>

#include "dynamics/elements/material.h"

enum {
    SLICES_AT_ONCE = 256 /* built and uploaded, so as to need little host memory */
};

/* k = 2.5 mu (volume of the tets round an edge) / length^2 gives shear modulus mu, and lambda = mu,
 * when the edges point evenly in all directions. */
#define SPRING_CALIBRATION 2.5

typedef struct layout {
    const pal_ordered_mesh *mesh;
    const pal_shares *shares;
    pal_lists corners, neighbours;
    vertex_slice *slices;
    double *around; /* for each vertex; zero between calls of fill_springs() */
} layout;

static uint32_t list_length(const pal_lists *lists, size_t v)
{
    return lists->first ? lists->first[v + 1] - lists->first[v] : 0;
}

static void fill_springs(const layout *l, uint32_t v, spring_row *rows)
{
    const pal_ordered_mesh *mesh = l->mesh;
    const pal_soft *soft = &mesh->body->soft;
    const size_t lane = v % SLICE;
    for (uint32_t i = l->corners.first[v]; i < l->corners.first[v + 1]; i++) {
        const size_t t = l->corners.items[i] / 4;
        const double weight =
            pal_cell_volume(mesh, t) * pal_substance_of(soft, soft->elements.sources[t]).shear;
        for (size_t k = 0; k < 4; k++)
            l->around[mesh->cells[4 * t + k]] += weight;
    }
    l->around[v] = 0;
    for (uint32_t r = 0; r < list_length(&l->neighbours, v); r++) {
        const uint32_t other = l->neighbours.items[l->neighbours.first[v] + r];
        const dvec edge = pal_edge_between(mesh, v, other);
        rows[r].other[lane] = pal_address_of(mesh, other);
        rows[r].stiffness[lane] = pal_narrow(SPRING_CALIBRATION * l->around[other] /
                                             fmax(dvec_dot(edge, edge), 0x1p-100));
        pal_put_floats(&rows[r].edge[0][lane], SLICE, edge);
        l->around[other] = 0;
    }
}

/* `springs` and `shares` are the slice's own rows, zeroed. */
static void fill_rows(const layout *l, size_t s, spring_row *springs, share_row *shares)
{
    const pal_lists *at = &l->shares->at;
    const size_t used = l->mesh->used;
    for (uint32_t lane = 0; lane < SLICE; lane++) {
        const uint32_t v = (uint32_t)s * SLICE + lane;
        for (uint32_t r = 0; r < l->slices[s].spring_rows; r++)
            springs[r].other[lane] = pal_address_of(l->mesh, v);
        if (v < used && l->neighbours.first)
            fill_springs(l, v, springs);
        for (uint32_t r = 0; r < l->slices[s].share_rows; r++) {
            const bool padding = v >= used || r >= list_length(at, v);
            shares[r].share[lane] =
                l->shares->first + at->items[padding ? at->first[used] : at->first[v] + r];
        }
    }
}

/* Fills in all but the rows themselves, and counts those on from the totals that it is given. */
static void plan_slices(const layout *l, size_t *spring_rows, size_t *share_rows)
{
    const palpa_body *body = l->mesh->body;
    for (size_t s = 0; s < body->soft.slot_count / SLICE; s++) {
        vertex_slice *slice = &l->slices[s];
        slice->body = body->soft.index;
        slice->first_spring = (uint32_t)*spring_rows;
        slice->first_share = (uint32_t)*share_rows;
        slice->spring_rows = pal_longest_list(&l->neighbours, s, l->mesh->used);
        slice->share_rows = pal_longest_list(&l->shares->at, s, l->mesh->used);
        for (size_t v = s * SLICE; v < (s + 1) * SLICE && v < l->mesh->used; v++)
            pal_put_floats(&slice->rest[0][v % SLICE], SLICE, dvec_at(l->mesh->points, v));
        *spring_rows += slice->spring_rows;
        *share_rows += slice->share_rows;
    }
    for (size_t i = 0; i < 3 * body->triangle_count; i++)
        l->slices[(body->soft.slots[body->triangles[i]] - body->soft.first_slot) / SLICE].role =
            TRACKED_SLICE;
}

static palpa_status append_rows(const layout *l, size_t first, size_t end)
{
    palpa_context *context = l->mesh->body->world->context;
    pal_shared_arrays *shared = &l->mesh->body->world->shared;
    const vertex_slice *last = &l->slices[end - 1];
    const size_t spring_rows = last->first_spring + last->spring_rows - shared->springs.count;
    const size_t share_rows = last->first_share + last->share_rows - shared->share_rows.count;
    spring_row *springs = calloc(spring_rows + 1, sizeof *springs);
    share_row *shares = calloc(share_rows + 1, sizeof *shares);
    palpa_status status = springs && shares ? PALPA_OK : PAL_NO_MEMORY(l->mesh->error);
    for (size_t s = first; s < end && status == PALPA_OK; s++)
        fill_rows(l, s, springs + (l->slices[s].first_spring - shared->springs.count),
                  shares + (l->slices[s].first_share - shared->share_rows.count));
    if (status == PALPA_OK)
        status = pal_append(context, &shared->springs, springs, spring_rows, sizeof *springs);
    if (status == PALPA_OK)
        status = pal_append(context, &shared->share_rows, shares, share_rows, sizeof *shares);
    free(springs);
    free(shares);
    return status;
}

static palpa_status append_vertices(layout *l)
{
    const pal_ordered_mesh *mesh = l->mesh;
    palpa_context *context = mesh->body->world->context;
    pal_shared_arrays *shared = &mesh->body->world->shared;
    if (mesh->body->soft.elements.runs[0].kind == SPRING_TETS) {
        PAL_TRY(pal_list_corners(mesh->cells, mesh->body->tet_count, 4, mesh->used, &l->corners,
                                 mesh->error));
        PAL_TRY(pal_list_neighbours(mesh->cells, 4, &l->corners, mesh->used, &l->neighbours,
                                    mesh->error));
        mesh->body->soft.spring_count = l->neighbours.first[mesh->used] / 2;
    }
    size_t spring_rows = shared->springs.count, share_rows = shared->share_rows.count;
    plan_slices(l, &spring_rows, &share_rows);
    PAL_TRY(pal_make_room(context, &shared->springs, spring_rows - shared->springs.count,
                          sizeof(spring_row)));
    PAL_TRY(pal_make_room(context, &shared->share_rows, share_rows - shared->share_rows.count,
                          sizeof(share_row)));

    const size_t total = mesh->body->soft.slot_count / SLICE;
    for (size_t first = 0; first < total; first += SLICES_AT_ONCE)
        PAL_TRY(
            append_rows(l, first, first + SLICES_AT_ONCE < total ? first + SLICES_AT_ONCE : total));
    return pal_append(context, &shared->vertices, l->slices, total, sizeof(vertex_slice));
}

palpa_status pal_append_springs(const pal_ordered_mesh *mesh, const pal_shares *shares)
{
    const size_t slots = mesh->body->soft.slot_count;
    layout l = {.mesh = mesh,
                .shares = shares,
                .slices = calloc(slots / SLICE, sizeof(vertex_slice)),
                .around = calloc(slots, sizeof(double))};
    const palpa_status status =
        l.slices && l.around ? append_vertices(&l) : PAL_NO_MEMORY(mesh->error);
    pal_free_lists(&l.corners);
    pal_free_lists(&l.neighbours);
    free(l.slices);
    free(l.around);
    return status;
}
