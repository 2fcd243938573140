#include "dynamics/elements/ordered_mesh.h"

#include <stdlib.h>
#include <string.h>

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

static void put_point(pal_ordered_mesh *mesh, size_t i, size_t v)
{
    const pal_soft *soft = &mesh->body->soft;
    dvec_put(mesh->points, i,
             dvec_scale(dvec_sub(dvec_at(soft->rest, v), soft->origin), 1 / soft->unit));
}

/* Numbers the used vertices in soft->slots, and fills in their points. */
static palpa_status order_vertices(pal_ordered_mesh *mesh, const uint32_t *cells, uint32_t *order,
                                   uint32_t *kinds)
{
    palpa_body *body = mesh->body;
    pal_soft *soft = &body->soft;
    const pal_run *run = &soft->elements.runs[0];
    /* A vertex's kind: whether it is on the surface, and about twice its count of neighbours. */
    for (size_t i = 0; i < pal_corner_count(run->kind) * run->count; i++)
        kinds[cells[i]]++;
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
    soft->first_slot = (uint32_t)pal_slot_count(body->world);
    soft->slot_count = (uint32_t)pal_round_up(mesh->used, VERTEX_BATCH);
    for (size_t i = 0; i < mesh->used; i++) {
        soft->slots[order[i]] = soft->first_slot + (uint32_t)i;
        put_point(mesh, i, order[i]);
    }
    return PALPA_OK;
}

/* The order of the caller's corners leaves no trace. */
static void renumber_cell(const pal_ordered_mesh *mesh, const uint32_t *given, size_t corners,
                          uint32_t cell[4])
{
    const pal_soft *soft = &mesh->body->soft;
    for (size_t i = 0; i < corners; i++) {
        const uint32_t v = soft->slots[given[i]] - soft->first_slot;
        size_t k = i;
        for (; k > 0 && v < cell[k - 1]; k--)
            cell[k] = cell[k - 1];
        cell[k] = v;
    }
    if (corners == 3) {
        cell[3] = cell[0];
    } else if (dvec_tet_volume(dvec_at(mesh->points, cell[0]), dvec_at(mesh->points, cell[1]),
                               dvec_at(mesh->points, cell[2]),
                               dvec_at(mesh->points, cell[3])) < 0) {
        const uint32_t last = cell[3];
        cell[3] = cell[2];
        cell[2] = last;
    }
}

static palpa_status order_cells(pal_ordered_mesh *mesh, const uint32_t *cells, double *centres)
{
    const pal_elements *elements = &mesh->body->soft.elements;
    const size_t count = elements->runs[0].count,
                 corners = pal_corner_count(elements->runs[0].kind);
    for (size_t e = 0; e < count; e++) {
        uint32_t cell[4] = {0};
        renumber_cell(mesh, cells + corners * e, corners, cell);
        for (size_t k = 0; k < corners; k++)
            dvec_put(centres, e, dvec_add(dvec_at(centres, e), dvec_at(mesh->points, cell[k])));
    }
    PAL_TRY(pal_order_by_locality(centres, count, elements->sources, mesh->error));
    for (size_t e = 0; e < count; e++)
        renumber_cell(mesh, cells + corners * elements->sources[e], corners, mesh->cells + 4 * e);
    return PALPA_OK;
}

/* Counts the hinges, which follow the triangles' order, and enters them too if they have their
 * place. Two triangles at an edge make one hinge, and more make one each, with the next. */
static uint32_t enter_hinges(pal_ordered_mesh *mesh, const uint32_t *triangles,
                             const uint32_t *next)
{
    const pal_elements *elements = &mesh->body->soft.elements;
    const size_t first = elements->runs[1].first, room = elements->count - first;
    uint32_t count = 0;
    for (size_t side = 0; side < 3 * (size_t)elements->runs[0].count; side++) {
        const size_t other = next[side], base = side - side % 3, e = first + count;
        if (triangles[other] == triangles[side] || (next[other] == side && other < side))
            continue;
        count++;
        if (room == 0)
            continue;
        const uint32_t hinge[4] = {triangles[base + (side + 1) % 3],
                                   triangles[base + (side + 2) % 3], triangles[side],
                                   triangles[other]};
        memcpy(mesh->cells + 4 * e, hinge, sizeof hinge);
        elements->sources[e] = elements->sources[side / 3];
        elements->sources[e + room] = elements->sources[other / 3];
    }
    return count;
}

/* `triangles` and `next` have room for three numbers a triangle. */
static palpa_status add_hinges(pal_ordered_mesh *mesh, uint32_t *triangles, uint32_t *next)
{
    pal_elements *elements = &mesh->body->soft.elements;
    const size_t count = elements->runs[0].count, first = elements->count;
    for (size_t i = 0; i < 3 * count; i++)
        triangles[i] = mesh->cells[i / 3 * 4 + i % 3];
    PAL_TRY(pal_match_faces(triangles, count, 3, mesh->used, next, mesh->error));
    elements->runs[1].count = enter_hinges(mesh, triangles, next);
    const size_t room = pal_round_up(elements->runs[1].count, SLICE);
    uint32_t *cells = realloc(mesh->cells, 4 * (first + room) * sizeof *cells);
    mesh->cells = cells ? cells : mesh->cells;
    uint32_t *sources = realloc(elements->sources, (first + 2 * room) * sizeof *sources);
    elements->sources = sources ? sources : elements->sources;
    if (!cells || !sources)
        return PAL_NO_MEMORY(mesh->error);
    memset(cells + 4 * first, 0, 4 * room * sizeof *cells);
    elements->count += (uint32_t)room;
    enter_hinges(mesh, triangles, next);
    return PALPA_OK;
}

static palpa_status allocate(palpa_body *body, pal_ordered_mesh *mesh)
{
    *mesh = (pal_ordered_mesh){.body = body,
                               .error = pal_error(body->world->context),
                               .cells = calloc(body->soft.elements.count, 4 * sizeof(uint32_t)),
                               .points = calloc(body->vertex_count, 3 * sizeof(double))};
    return mesh->cells && mesh->points ? PALPA_OK : PAL_NO_MEMORY(mesh->error);
}

palpa_status pal_order_mesh(palpa_body *body, const uint32_t *cells, pal_ordered_mesh *mesh)
{
    pal_elements *elements = &body->soft.elements;
    const size_t count = elements->runs[0].count;
    const bool bends = elements->runs[0].kind == TRIANGLES && elements->bending != 0;
    elements->first = (uint32_t)body->world->shared.elements.count * SLICE;
    elements->count = (uint32_t)pal_round_up(count, SLICE);
    elements->runs[1] = (pal_run){HINGES, elements->count, 0};
    PAL_TRY(allocate(body, mesh));
    elements->sources = calloc(elements->count, sizeof *elements->sources);
    uint32_t *numbers = calloc(2 * body->vertex_count + (bends ? 6 * count : 0), sizeof *numbers);
    double *centres = calloc(count, 3 * sizeof *centres);
    palpa_status status = elements->sources && numbers && centres
                              ? order_vertices(mesh, cells, numbers, numbers + body->vertex_count)
                              : PAL_NO_MEMORY(mesh->error);
    if (status == PALPA_OK)
        status = order_cells(mesh, cells, centres);
    if (status == PALPA_OK && bends)
        status = add_hinges(mesh, numbers, numbers + 3 * count);
    free(numbers);
    free(centres);
    return status;
}

palpa_status pal_recall_mesh(palpa_body *body, pal_ordered_mesh *mesh)
{
    const pal_soft *soft = &body->soft;
    PAL_TRY(allocate(body, mesh));
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] != PAL_NO_SLOT) {
            put_point(mesh, soft->slots[v] - soft->first_slot, v);
            mesh->used++;
        }
    }
    const size_t total = soft->elements.count / SLICE;
    element_slice *slices = malloc(PAL_SLICES_AT_ONCE * sizeof *slices);
    palpa_status status = slices ? PALPA_OK : PAL_NO_MEMORY(mesh->error);
    for (size_t first = 0; first < total && status == PALPA_OK; first += PAL_SLICES_AT_ONCE) {
        const size_t count =
            total - first < PAL_SLICES_AT_ONCE ? total - first : PAL_SLICES_AT_ONCE;
        status = pal_read(body->world->context, body->world->shared.elements.buffer,
                          (soft->elements.first / SLICE + first) * sizeof *slices,
                          count * sizeof *slices, slices);
        for (size_t i = 0; i < count * SLICE && status == PALPA_OK; i++)
            for (size_t k = 0; k < 4; k++)
                mesh->cells[4 * (first * SLICE + i) + k] =
                    vertex_at_address(slices[i / SLICE].corner[k][i % SLICE]) - soft->first_slot;
    }
    free(slices);
    return status;
}

void pal_free_ordered_mesh(pal_ordered_mesh *mesh)
{
    free(mesh->cells);
    free(mesh->points);
}

uint32_t pal_longest_list(const pal_lists *lists, size_t s, size_t used)
{
    uint32_t longest = 0;
    for (size_t v = s * SLICE; lists->first && v < (s + 1) * SLICE && v < used; v++)
        if (lists->first[v + 1] - lists->first[v] > longest)
            longest = lists->first[v + 1] - lists->first[v];
    return longest;
}

double pal_cell_volume(const pal_ordered_mesh *mesh, size_t e)
{
    const pal_soft *soft = &mesh->body->soft;
    dvec edges[3];
    pal_cell_edges(mesh, e, edges);
    const dvec normal = dvec_cross(edges[0], edges[1]);
    if (soft->elements.runs[0].kind == TRIANGLES)
        return dvec_length(normal) / 2 * soft->elements.sheet / soft->unit;
    return fabs(dvec_dot(normal, edges[2])) / 6;
}
