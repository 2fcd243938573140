#include "dynamics/elements/matrix.h"

#include <stdlib.h>

#include "dynamics/elements/forces.h"
#include "dynamics/elements/kernels.h"
#include "dynamics/elements/ordered_mesh.h"
#include "geometry/topology.h"

/* The whole world's rows so far. */
typedef struct pattern {
    matrix_slice *slices;
    pal_shared neighbours, lists, rows;
    uint32_t zeros; /* the quad that padding names */
} pattern;

/* One body's. */
typedef struct body_pattern {
    pal_ordered_mesh mesh;
    pal_lists corners, neighbours;
    uint32_t *row_of; /* for each neighbour of the vertex at hand */
    neighbour_row *slots;
    term_list *lists;
    term_row *rows;
    uint32_t (*filled)[SLICE]; /* each block's terms so far */
    size_t row_count;
} body_pattern;

/* Counts the terms of vertex v's blocks, and enters them too if there is room yet. */
static void enter_terms(body_pattern *own, uint32_t v, size_t first_row)
{
    static const uint32_t pairs[4][4] = {{0, 0, 1, 2}, {0, 0, 3, 4}, {1, 3, 0, 5}, {2, 4, 5, 0}};
    const pal_soft *soft = &own->mesh.body->soft;
    const uint32_t first = own->neighbours.first[v];
    for (uint32_t i = first; i < own->neighbours.first[v + 1]; i++) {
        own->row_of[own->neighbours.items[i]] = (uint32_t)first_row + i - first;
        own->slots[first_row + i - first].slot[v % SLICE] =
            soft->first_slot + own->neighbours.items[i];
    }
    for (uint32_t i = own->corners.first[v];
         i < own->corners.first[v + 1] && soft->elements.cluster_count > 0; i++) {
        const uint32_t e = own->corners.items[i] / 4, a = own->corners.items[i] % 4;
        const size_t corners = pal_corner_count(pal_run_of(&soft->elements, e)->kind);
        for (size_t b = 0; b < corners && a < corners; b++) {
            const uint32_t other = own->mesh.cells[4 * (size_t)e + b];
            if (other == v)
                continue;
            const uint32_t row = own->row_of[other], term = own->filled[row][v % SLICE]++;
            if (own->rows)
                own->rows[own->lists[row].first + term].quad[v % SLICE] =
                    (soft->elements.first + e) * ELEMENT_QUADS + 3 * pairs[a][b];
        }
    }
}

static void enter_all_terms(body_pattern *own, const matrix_slice *slices)
{
    for (uint32_t v = 0; v < own->mesh.used; v++)
        enter_terms(own, v, slices[v / SLICE].first_row - slices[0].first_row);
}

/* Gives each row as many terms as its longest sum, and returns how many that is in all. */
static size_t list_terms(body_pattern *own)
{
    size_t total = 0;
    for (size_t r = 0; r < own->row_count; r++) {
        own->lists[r].first = (uint32_t)total;
        for (size_t lane = 0; lane < SLICE; lane++) {
            if (own->filled[r][lane] > own->lists[r].count)
                own->lists[r].count = own->filled[r][lane];
            own->filled[r][lane] = 0;
        }
        total += own->lists[r].count;
    }
    return total;
}

static palpa_status lay_out_rows(body_pattern *own, matrix_slice *slices, size_t first_row)
{
    const pal_soft *soft = &own->mesh.body->soft;
    for (size_t s = 0; s < soft->slot_count / SLICE; s++) {
        slices[s].first_row = (uint32_t)(first_row + own->row_count);
        slices[s].row_count = pal_longest_list(&own->neighbours, s, own->mesh.used);
        own->row_count += slices[s].row_count;
    }
    own->row_of = calloc(own->mesh.used, sizeof *own->row_of);
    own->slots = calloc(own->row_count + 1, sizeof *own->slots);
    own->lists = calloc(own->row_count + 1, sizeof *own->lists);
    own->filled = calloc(own->row_count + 1, sizeof *own->filled);
    if (!own->row_of || !own->slots || !own->lists || !own->filled)
        return PAL_NO_MEMORY(own->mesh.error);
    for (uint32_t v = 0; v < soft->slot_count; v++)
        for (size_t r = 0; r < slices[v / SLICE].row_count; r++)
            own->slots[slices[v / SLICE].first_row - first_row + r].slot[v % SLICE] =
                soft->first_slot + v;
    return PALPA_OK;
}

static palpa_status append_body(palpa_body *body, body_pattern *own, pattern *all)
{
    palpa_context *context = body->world->context;
    const pal_ordered_mesh *mesh = &own->mesh;
    matrix_slice *slices = all->slices + body->soft.first_slot / SLICE;
    PAL_TRY(pal_recall_mesh(body, &own->mesh));
    PAL_TRY(pal_list_corners(mesh->cells, body->soft.elements.count, 4, mesh->used, &own->corners,
                             mesh->error));
    PAL_TRY(pal_list_neighbours(mesh->cells, 4, &own->corners, mesh->used, &own->neighbours,
                                mesh->error));
    PAL_TRY(lay_out_rows(own, slices, all->neighbours.count));
    enter_all_terms(own, slices);

    const size_t terms = list_terms(own);
    own->rows = malloc((terms + 1) * sizeof *own->rows);
    if (!own->rows)
        return PAL_NO_MEMORY(mesh->error);
    for (size_t i = 0; i < terms * SLICE; i++)
        own->rows[i / SLICE].quad[i % SLICE] = all->zeros;
    enter_all_terms(own, slices);
    for (size_t r = 0; r < own->row_count; r++)
        own->lists[r].first += (uint32_t)all->rows.count;
    PAL_TRY(pal_append(context, &all->neighbours, own->slots, own->row_count, sizeof *own->slots));
    PAL_TRY(pal_append(context, &all->lists, own->lists, own->row_count, sizeof *own->lists));
    return pal_append(context, &all->rows, own->rows, terms, sizeof *own->rows);
}

static palpa_status append_bodies(palpa_world *world, pattern *all)
{
    palpa_status status = PALPA_OK;
    for (size_t i = 0; i < world->body_count && status == PALPA_OK; i++) {
        body_pattern own = {.row_count = 0};
        if (world->bodies[i]->soft.elements.count > 0)
            status = append_body(world->bodies[i], &own, all);
        pal_free_ordered_mesh(&own.mesh);
        pal_free_lists(&own.corners);
        pal_free_lists(&own.neighbours);
        free(own.row_of);
        free(own.slots);
        free(own.lists);
        free(own.rows);
        free(own.filled);
    }
    return status;
}

/* The blocks start as zeros, so that those of a body that has always been idle may be read. */
static palpa_status make_room(palpa_world *world, const pattern *all)
{
    palpa_context *context = world->context;
    pal_matrix *matrix = &world->matrix;
    const size_t quad = 4 * sizeof(float), blocks = (matrix->row_count + 1) * sizeof(block_row);
    PAL_TRY(pal_upload(context, &matrix->slices, world->shared.vertices.count * sizeof *all->slices,
                       all->slices));
    PAL_TRY(pal_reserve(context, &matrix->blocks, blocks));
    PAL_TRY(pal_fill(context, matrix->blocks, 0, blocks, 0));
    PAL_TRY(pal_reserve(context, &matrix->terms, (all->zeros + 3) * quad));
    return pal_fill(context, matrix->terms, all->zeros * quad, 3 * quad, 0);
}

palpa_status pal_build_matrix(palpa_world *world)
{
    static const pal_kernel *const kernels[] = {&pal_find_element_blocks, &pal_sum_blocks, NULL};
    pal_matrix *matrix = &world->matrix;
    if (matrix->is_built)
        return PALPA_OK;
    PAL_TRY(pal_prepare_kernels(world->context, kernels));
    pattern all = {calloc(world->shared.vertices.count + 1, sizeof(matrix_slice)),
                   {matrix->neighbours, 0},
                   {matrix->lists, 0},
                   {matrix->rows, 0},
                   (uint32_t)world->shared.elements.count * SLICE * ELEMENT_QUADS};
    palpa_status status =
        all.slices ? append_bodies(world, &all) : PAL_NO_MEMORY(pal_error(world->context));
    matrix->neighbours = all.neighbours.buffer;
    matrix->lists = all.lists.buffer;
    matrix->rows = all.rows.buffer;
    matrix->row_count = all.neighbours.count;
    if (status == PALPA_OK)
        status = make_room(world, &all);
    free(all.slices);
    matrix->is_built = status == PALPA_OK;
    return status;
}

palpa_status pal_queue_blocks(palpa_world *world, pal_buffer state)
{
    return pal_queue_blocks_for(world, state, world->body_spans);
}

palpa_status pal_queue_blocks_for(palpa_world *world, pal_buffer state, pal_buffer spans)
{
    const pal_matrix *matrix = &world->matrix;
    PAL_TRY(pal_build_matrix(world));
    PAL_TRY(PAL_LAUNCH(world->context, &pal_find_element_blocks, world->shared.clusters.count,
                       PAL_CLUSTER_ARGUMENTS(world, state), PAL_BUFFER(spans),
                       PAL_BUFFER(matrix->terms)));
    return PAL_LAUNCH(world->context, &pal_sum_blocks, pal_slot_count(world),
                      PAL_BUFFER(world->shared.vertices.buffer),
                      PAL_BUFFER(world->shared.springs.buffer), PAL_BUFFER(state),
                      PAL_BUFFER(spans), PAL_BUFFER(matrix->slices), PAL_BUFFER(matrix->neighbours),
                      PAL_BUFFER(matrix->lists), PAL_BUFFER(matrix->rows),
                      PAL_BUFFER(matrix->terms), PAL_BUFFER(matrix->blocks));
}

void pal_free_matrix(palpa_world *world)
{
    pal_matrix *matrix = &world->matrix;
    pal_buffer *buffers[] = {&matrix->slices, &matrix->neighbours, &matrix->blocks,
                             &matrix->lists,  &matrix->rows,       &matrix->terms};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(world->context, buffers[i]);
    matrix->is_built = false;
}
