#include "dynamics/ordered_mesh.h"

#include <stdlib.h>

#include "geometry/topology.h"

enum {
    /* Each run of this many vertices along the curve is sorted by kind, so that those of a slice
     * have about as many springs, and few rows are padding. */
    SORTED_RUN = 512
};

#define ON_SURFACE 0x80000000U

static int compare_keys(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

void pal_sort_keys(uint64_t *keys, size_t count)
{
    qsort(keys, count, sizeof *keys, compare_keys);
}

static void sort_run_by_kind(uint32_t *order, size_t count, const uint32_t *kinds)
{
    uint64_t keys[SORTED_RUN];
    uint32_t run[SORTED_RUN];
    for (size_t i = 0; i < count; i++) {
        run[i] = order[i];
        /* Inner vertices falling and then outer ones rising, so that like meets like. */
        const uint32_t kind = kinds[order[i]];
        keys[i] = (uint64_t)(kind & ON_SURFACE ? kind : ON_SURFACE - 1 - kind) << 32 | i;
    }
    pal_sort_keys(keys, count);
    for (size_t i = 0; i < count; i++)
        order[i] = run[(uint32_t)keys[i]];
}

/* Numbers the used vertices in soft->slots, from 0 for now, and fills in their points. */
static palpa_status order_vertices(pal_ordered_mesh *mesh, const uint32_t *tets, uint32_t *order,
                                   uint32_t *kinds)
{
    const palpa_body *body = mesh->body;
    const pal_soft *soft = &body->soft;
    /* A vertex's kind: whether it is on the surface, and about twice its count of springs. */
    for (size_t i = 0; i < 4 * body->tet_count; i++)
        kinds[tets[i]]++;
    for (size_t i = 0; i < 3 * body->triangle_count; i++)
        kinds[body->triangles[i]] = (kinds[body->triangles[i]] + 1) | ON_SURFACE;
    PAL_TRY(pal_order_by_locality(soft->rest, body->vertex_count, order, mesh->error));
    for (size_t i = 0; i < body->vertex_count; i++) {
        soft->slots[i] = PAL_NO_SLOT;
        if (kinds[order[i]])
            order[mesh->used++] = order[i];
    }
    for (size_t i = 0; i < mesh->used; i += SORTED_RUN)
        sort_run_by_kind(order + i, mesh->used - i < SORTED_RUN ? mesh->used - i : SORTED_RUN,
                         kinds);
    for (size_t i = 0; i < mesh->used; i++) {
        soft->slots[order[i]] = (uint32_t)i;
        dvec_put(mesh->points, i,
                 dvec_scale(dvec_sub(dvec_at(soft->rest, order[i]), soft->origin), 1 / soft->unit));
    }
    return PALPA_OK;
}

static void sort_corners(uint32_t tet[4])
{
    for (size_t i = 1; i < 4; i++) {
        for (size_t k = i; k > 0 && tet[k] < tet[k - 1]; k--) {
            const uint32_t greater = tet[k - 1];
            tet[k - 1] = tet[k];
            tet[k] = greater;
        }
    }
}

static void renumber_tet(const pal_ordered_mesh *mesh, const uint32_t *given, uint32_t tet[4])
{
    for (size_t k = 0; k < 4; k++)
        tet[k] = mesh->body->soft.slots[given[k]];
    sort_corners(tet);
}

/* The order of the caller's corners leaves no trace. */
static palpa_status order_tets(pal_ordered_mesh *mesh, const uint32_t *tets, uint32_t *order,
                               double *centres)
{
    const size_t count = mesh->body->tet_count;
    for (size_t t = 0; t < count; t++) {
        uint32_t tet[4];
        renumber_tet(mesh, tets + 4 * t, tet);
        for (size_t k = 0; k < 4; k++)
            dvec_put(centres, t, dvec_add(dvec_at(centres, t), dvec_at(mesh->points, tet[k])));
    }
    PAL_TRY(pal_order_by_locality(centres, count, order, mesh->error));
    for (size_t t = 0; t < count; t++)
        renumber_tet(mesh, tets + 4 * (size_t)order[t], mesh->tets + 4 * t);
    return PALPA_OK;
}

/* Makes each tet right-handed, and gives a quarter of its volume to each corner. */
static void weigh(pal_ordered_mesh *mesh, double *masses)
{
    pal_soft *soft = &mesh->body->soft;
    const double density = soft->density * soft->unit * soft->unit * soft->unit / soft->mass_unit;
    for (size_t t = 0; t < mesh->body->tet_count; t++) {
        uint32_t *tet = mesh->tets + 4 * t;
        const double volume =
            dvec_tet_volume(dvec_at(mesh->points, tet[0]), dvec_at(mesh->points, tet[1]),
                            dvec_at(mesh->points, tet[2]), dvec_at(mesh->points, tet[3]));
        if (volume < 0) {
            const uint32_t last = tet[3];
            tet[3] = tet[2];
            tet[2] = last;
        }
        mesh->volumes[t] = fabs(volume);
        for (size_t k = 0; k < 4; k++)
            masses[tet[k]] += density * fabs(volume) / 4;
    }
}

static palpa_status keep_masses(const pal_ordered_mesh *mesh, const double *masses)
{
    const palpa_body *body = mesh->body;
    for (size_t v = 0; v < body->vertex_count; v++) {
        const uint32_t slot = body->soft.slots[v];
        if (slot == PAL_NO_SLOT)
            continue;
        if (!(masses[slot] > 0x1p-80))
            return PAL_REFUSE_BODY(body, "every tet at vertex %zu is flat, so it has no mass", v);
        body->soft.masses[v] = (float)masses[slot];
        body->soft.slots[v] = body->soft.first_slot + slot;
    }
    return PALPA_OK;
}

palpa_status pal_order_mesh(palpa_body *body, const uint32_t *tets, pal_ordered_mesh *mesh)
{
    *mesh = (pal_ordered_mesh){.body = body,
                               .error = pal_error(body->world->context),
                               .tets = calloc(body->tet_count, 4 * sizeof(uint32_t)),
                               .points = calloc(body->vertex_count, 3 * sizeof(double)),
                               .volumes = calloc(body->tet_count, sizeof(double))};
    uint32_t *order = calloc(body->vertex_count + body->tet_count, sizeof *order);
    uint32_t *kinds = calloc(body->vertex_count, sizeof *kinds);
    double *centres = calloc(body->tet_count, 3 * sizeof *centres);
    double *masses = calloc(body->vertex_count, sizeof *masses);
    palpa_status status =
        mesh->tets && mesh->points && mesh->volumes && order && kinds && centres && masses
            ? order_vertices(mesh, tets, order, kinds)
            : PAL_NO_MEMORY(mesh->error);
    if (status == PALPA_OK)
        status = order_tets(mesh, tets, order, centres);
    if (status == PALPA_OK) {
        body->soft.first_slot = (uint32_t)pal_slot_count(body->world);
        body->soft.slot_count = (uint32_t)pal_round_up(mesh->used, VERTEX_BATCH);
        weigh(mesh, masses);
        status = keep_masses(mesh, masses);
    }
    free(order);
    free(kinds);
    free(centres);
    free(masses);
    return status;
}

void pal_free_ordered_mesh(pal_ordered_mesh *mesh)
{
    free(mesh->tets);
    free(mesh->points);
    free(mesh->volumes);
}
