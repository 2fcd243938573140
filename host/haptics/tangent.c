#include "haptics/tangent.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "dynamics/elements/matrix.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/state.h"
#include "haptics/holds.h"

/* A hold is so many times stiffer than its point would be, if all other nodes were fixed. */
#define FIRMNESS 16.0

#define FOR_EACH_MOVABLE(body, tangent)                                                            \
    FOR_EACH_BODY (body, (tangent)->world->scenes + (tangent)->scene)                              \
        if (pal_is_movable(body))

#define NO_MEMORY(tangent) PAL_NO_MEMORY(pal_error((tangent)->world->context))

uint64_t pal_hash_nodes(const pal_tangent *tangent)
{
    uint64_t hash = 1;
    FOR_EACH_MOVABLE (body, tangent) {
        const uint64_t place[3] = {body->lineage, body->rank, body->soft.first_slot};
        hash = XXH3_64bits_withSeed(place, sizeof place, hash);
        uint8_t is_pinned[256];
        for (size_t v = 0; v < body->vertex_count && pal_is_soft(body); v += sizeof is_pinned) {
            const size_t left = body->vertex_count - v;
            const size_t count = left < sizeof is_pinned ? left : sizeof is_pinned;
            for (size_t i = 0; i < count; i++)
                is_pinned[i] = body->soft.pins[v + i] != PAL_UNPINNED;
            hash = XXH3_64bits_withSeed(is_pinned, count, hash);
        }
    }
    return hash;
}

uint64_t pal_hash_settings(const pal_tangent *tangent, const pal_compliance_query *query)
{
    uint64_t hash = XXH3_64bits(&query->horizon, sizeof query->horizon);
    FOR_EACH_MOVABLE (body, tangent) {
        const pal_soft *soft = &body->soft;
        const double material[5] = {soft->shear, soft->elements.poisson, soft->density,
                                    body->layered ? 0 : soft->damping, soft->viscosity};
        hash = XXH3_64bits_withSeed(material, sizeof material, hash);
    }
    FOR_EACH_ITEM (pal_link, link, tangent->world->scenes[tangent->scene].bonds.links)
        if (link->kind != PAL_EASING)
            hash = XXH3_64bits_withSeed(&link->number, sizeof link->number, hash);
    for (size_t i = 0; i < query->absent_count; i++)
        hash = XXH3_64bits_withSeed(&query->absent[i]->lineage, sizeof(uint64_t), hash);
    return hash;
}

palpa_status pal_number_nodes(pal_tangent *tangent)
{
    uint32_t first = UINT32_MAX, end = 0, count = 0;
    FOR_EACH_MOVABLE (body, tangent) {
        const uint32_t past = body->soft.first_slot + body->soft.slot_count;
        first = body->soft.first_slot < first ? body->soft.first_slot : first;
        end = past > end ? past : end;
    }
    const size_t slots = end ? end - first : 0;
    uint32_t *nodes = pal_room_for(&tangent->numbers, 2 * slots * sizeof *nodes);
    if (!nodes)
        return NO_MEMORY(tangent);
    memset(nodes, 0xff, slots * sizeof *nodes);
    FOR_EACH_MOVABLE (body, tangent) {
        const pal_soft *soft = &body->soft;
        uint32_t *own = nodes + (soft->first_slot - first);
        if (!pal_is_soft(body))
            own[CENTRE_SLOT] = own[SPIN_SLOT] = 0;
        for (size_t v = 0; v < body->vertex_count && pal_is_soft(body); v++)
            if (soft->slots[v] != PAL_NO_SLOT && soft->pins[v] == PAL_UNPINNED)
                own[soft->slots[v] - soft->first_slot] = 0;
        for (size_t i = 0; i < soft->slot_count; i++)
            if (own[i] == 0)
                own[i] = nodes[slots + count] = count, count++;
    }
    tangent->first_slot = first, tangent->slot_count = (uint32_t)slots;
    tangent->nodes = nodes;
    tangent->all = (pal_subset){nodes + slots, count};
    tangent->matrix.count = count;
    tangent->matrix.rows = pal_room_for(&tangent->rows, count * sizeof(pal_sparse_row));
    return tangent->matrix.rows ? PALPA_OK : NO_MEMORY(tangent);
}

/* 1 / s^2: what a mass is multiplied by. */
static double inertia_of(const pal_soft *soft, double horizon)
{
    return (1 / horizon + soft->damping) / horizon;
}

/* Pa, with the viscous force as K times the velocity. */
static double shear_of(const pal_soft *soft, double horizon)
{
    return soft->shear * (1 + soft->viscosity / horizon);
}

/* A power of two, so that no result depends on it. */
static double choose_unit(const pal_tangent *tangent, double horizon)
{
    double most = 0;
    FOR_EACH_MOVABLE (body, tangent) {
        const pal_soft *soft = &body->soft;
        if (body->layered)
            most = fmax(most, pal_skin_stiffness(body, 0));
        else if (pal_is_soft(body))
            most = fmax(most, soft->mass / soft->slot_count * inertia_of(soft, horizon) +
                                  shear_of(soft, horizon) *
                                      (body->tet_count ? soft->mean_edge : soft->elements.sheet));
    }
    return most > 0 ? ldexp(1, ilogb(most)) : 1;
}

static palpa_status queue_stiffness(pal_tangent *tangent, double horizon, double concavity)
{
    palpa_world *world = tangent->world;
    const size_t size = world->body_count * sizeof(body_span);
    body_span *spans = pal_room_for(&tangent->constants, size);
    if (!spans)
        return NO_MEMORY(tangent);
    for (size_t i = 0; i < world->body_count; i++) {
        const palpa_body *body = world->bodies[i];
        spans[i] = (body_span){
            .elastic = pal_narrow(shear_of(&body->soft, horizon) * world->unit / tangent->unit),
            .concavity = body->tet_count ? (float)concavity : 0,
            .idle = body->scene != tangent->scene};
    }
    PAL_TRY(pal_reserve(world->context, &tangent->spans, size));
    PAL_TRY(pal_queue_write(world->context, tangent->spans, 0, size, spans));
    return pal_queue_blocks_for(world, world->states[PAL_NOW], tangent->spans);
}

/* The rows of the device's matrix, for all of the tangent's slots. */
typedef struct device_rows {
    const matrix_slice *slices;
    const neighbour_row *neighbours;
    const block_row *blocks;
    size_t first, count;
} device_rows;

static palpa_status read_stiffness(pal_tangent *tangent, device_rows *from)
{
    palpa_context *context = tangent->world->context;
    const pal_matrix *matrix = &tangent->world->matrix;
    const size_t slice_count = tangent->slot_count / SLICE;
    matrix_slice *slices = pal_room_for(&tangent->slices, slice_count * sizeof *slices);
    if (!slices)
        return NO_MEMORY(tangent);
    PAL_TRY(pal_read(context, matrix->slices, tangent->first_slot / SLICE * sizeof *slices,
                     slice_count * sizeof *slices, slices));
    size_t first = SIZE_MAX, end = 0;
    for (const matrix_slice *s = slices; s < slices + slice_count; s++) {
        first = s->row_count && s->first_row < first ? s->first_row : first;
        end = s->first_row + s->row_count > end ? s->first_row + s->row_count : end;
    }
    const size_t count = end > first ? end - first : 0;
    neighbour_row *neighbours = pal_room_for(&tangent->neighbours, count * sizeof *neighbours);
    block_row *blocks = pal_room_for(&tangent->stiffness, count * sizeof *blocks);
    *from = (device_rows){slices, neighbours, blocks, first, count};
    if (!neighbours || !blocks)
        return NO_MEMORY(tangent);
    if (count == 0)
        return PALPA_OK;
    PAL_TRY(pal_queue_read(context, matrix->neighbours, first * sizeof *neighbours,
                           count * sizeof *neighbours, neighbours));
    return pal_read(context, matrix->blocks, first * sizeof *blocks, count * sizeof *blocks,
                    blocks);
}

static void start_rigid(pal_tangent *tangent, const palpa_body *body, double horizon)
{
    static const size_t entries[3][3] = {{0, 5, 4}, {5, 1, 3}, {4, 3, 2}};
    const pal_transform placement = pal_pose_transform(body->soft.now.pose);
    const double scale = inertia_of(&body->soft, horizon) / tangent->unit;
    pal_sparse_row *shift = tangent->matrix.rows + pal_node_at(tangent, body->soft.first_slot);
    pal_sparse_row *turn = shift + SPIN_SLOT;
    shift->place = turn->place = pal_transform_point(&placement, body->rigid.centre);
    double axes[9];
    for (size_t k = 0; k < 3; k++) {
        shift->sum[k][k] = scale * body->soft.mass;
        dvec_put(axes, k, dvec_scale(placement.rows[k], 1 / body->rigid.radius));
    }
    for (size_t i = 0; i < 9; i++)
        for (size_t j = 0; j < 9; j++)
            turn->sum[i / 3][j / 3] +=
                scale * axes[i] * body->rigid.inertia[entries[i % 3][j % 3]] * axes[j];
}

static palpa_status start_soft(pal_tangent *tangent, palpa_body *body, double horizon)
{
    const pal_soft *soft = &body->soft;
    const double scale = soft->mass_unit * inertia_of(soft, horizon) / tangent->unit;
    state_slice *state = NULL;
    const palpa_status status = pal_fetch_state(body, &state);
    for (size_t v = 0; v < body->vertex_count && status == PALPA_OK; v++) {
        const uint32_t node = pal_node_at(tangent, soft->slots[v]);
        if (node == PAL_NO_NODE)
            continue;
        pal_sparse_row *row = tangent->matrix.rows + node;
        row->place = pal_get_position(soft, state, v);
        for (size_t k = 0; k < 3; k++)
            row->sum[k][k] = body->layered ? pal_skin_stiffness(body, v) / tangent->unit
                                           : scale * soft->masses[v];
    }
    free(state);
    return status;
}

/* The row's `end` has counted the blocks that holds will add. Returns the next row's first. */
static uint32_t fill_row(pal_tangent *tangent, const device_rows *from, uint32_t i, uint32_t first)
{
    pal_sparse_row *row = tangent->matrix.rows + tangent->nodes[i];
    const matrix_slice slice = from->slices[i / SLICE];
    const uint32_t spare = row->end, lane = i % SLICE;
    pal_block *block = tangent->matrix.blocks + first;
    float trace = (float)(row->sum[0][0] + row->sum[1][1] + row->sum[2][2]);
    for (size_t k = 0; k < slice.row_count; k++) {
        const size_t at = slice.first_row - from->first + k;
        const uint32_t slot = from->neighbours[at].slot[lane] - tangent->first_slot;
        if (slot == i)
            break;
        for (size_t c = 0; c < 3; c++)
            for (size_t r = 0; r < 3; r++)
                block->at[c][r] = from->blocks[at].column[c][r][lane];
        trace -= block->at[0][0] + block->at[1][1] + block->at[2][2];
        block->node = tangent->nodes[slot];
        if (block->node != PAL_NO_NODE)
            block++;
        else
            for (size_t j = 0; j < 9; j++)
                row->sum[j / 3][j % 3] -= block->at[j / 3][j % 3];
    }
    /* A rigid body's mass may be next to nothing beside what it joins, so it counts as a vertex. */
    row->give = 3 / (slice.row_count == 0 && trace < 12 ? 12 : trace);
    row->first = first, row->held = row->end = (uint32_t)(block - tangent->matrix.blocks);
    return row->end + spare;
}

static palpa_status fill_rows(pal_tangent *tangent, const device_rows *from)
{
    size_t count = from->count * SLICE + 1;
    FOR_EACH_ITEM (pal_restraint, hold, tangent->holds) {
        for (size_t k = 0; k < hold->count; k++)
            tangent->matrix.rows[hold->nodes[k]].end += hold->count - 1;
        count += (size_t)hold->count * hold->count;
    }
    tangent->matrix.blocks = pal_room_for(&tangent->blocks, count * sizeof(pal_block));
    if (!tangent->matrix.blocks)
        return NO_MEMORY(tangent);
    for (uint32_t i = 0, first = 0; i < tangent->slot_count; i++)
        if (tangent->nodes[i] != PAL_NO_NODE)
            first = fill_row(tangent, from, i, first);
    return PALPA_OK;
}

static double stiffness_of(const pal_sparse *matrix, const pal_restraint *hold)
{
    double give = 0;
    for (size_t k = 0; k < hold->count; k++)
        give += (hold->weights[k] * hold->weights[k] + dvec_dot(hold->arms[k], hold->arms[k])) *
                matrix->rows[hold->nodes[k]].give;
    return FIRMNESS / give;
}

static void add_hold(pal_sparse *matrix, const pal_restraint *hold)
{
    static const dvec axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const double stiffness = stiffness_of(matrix, hold);
    dvec moves[PAL_HOLD_NODES][3]; /* of the point, as far as it is held, for each node and axis */
    for (size_t k = 0; k < hold->count; k++) {
        for (size_t c = 0; c < 3; c++) {
            const dvec move =
                dvec_add(dvec_scale(axes[c], hold->weights[k]), dvec_cross(axes[c], hold->arms[k]));
            moves[k][c] =
                dvec_largest(hold->normal) > 0 ? (dvec){dvec_dot(move, hold->normal), 0, 0} : move;
        }
    }
    for (size_t k = 0; k < hold->count; k++) {
        pal_sparse_row *row = matrix->rows + hold->nodes[k];
        for (size_t j = 0; j < hold->count; j++) {
            pal_block block = {.node = hold->nodes[j]};
            for (size_t i = 0; i < 9; i++) {
                const double entry = stiffness * dvec_dot(moves[j][i / 3], moves[k][i % 3]);
                row->sum[i / 3][i % 3] += entry;
                block.at[i / 3][i % 3] = pal_narrow(entry);
            }
            if (block.node != hold->nodes[k])
                matrix->blocks[row->end++] = block;
        }
    }
}

/* Of the nodes from `first` to `end`. */
static dvec footing_of(const pal_sparse *matrix, uint32_t first, uint32_t end)
{
    dvec sum = {0, 0, 0};
    for (const pal_sparse_row *row = matrix->rows + first; row < matrix->rows + end; row++) {
        sum = dvec_add(sum, (dvec){row->sum[0][0], row->sum[1][1], row->sum[2][2]});
        for (const pal_block *b = matrix->blocks + row->held; b < matrix->blocks + row->end; b++)
            if (b->node < first || b->node >= end)
                sum = dvec_sub(sum, (dvec){b->at[0][0], b->at[1][1], b->at[2][2]});
    }
    return sum;
}

static palpa_status find_footings(pal_tangent *tangent)
{
    const size_t count = pal_body_count(tangent->world->scenes + tangent->scene);
    dvec *footings = pal_room_for(&tangent->footings, count * sizeof *footings);
    if (!footings)
        return NO_MEMORY(tangent);
    memset(footings, 0, count * sizeof *footings);
    uint32_t first = 0, end = 0;
    FOR_EACH_MOVABLE (body, tangent) {
        for (uint32_t i = 0; i < body->soft.slot_count; i++)
            end += pal_node_at(tangent, body->soft.first_slot + i) != PAL_NO_NODE;
        footings[body->rank] = footing_of(&tangent->matrix, first, end);
        first = end;
    }
    return PALPA_OK;
}

palpa_status pal_take_tangent(pal_tangent *tangent, const pal_compliance_query *query,
                              double concavity)
{
    device_rows from;
    tangent->unit = choose_unit(tangent, query->horizon);
    tangent->matrix.may_be_indefinite = concavity > 0;
    PAL_TRY(queue_stiffness(tangent, query->horizon, concavity));
    PAL_TRY(read_stiffness(tangent, &from));
    PAL_TRY(pal_list_holds(tangent, query));
    memset(tangent->matrix.rows, 0, tangent->matrix.count * sizeof(pal_sparse_row));
    FOR_EACH_MOVABLE (body, tangent) {
        if (pal_is_soft(body))
            PAL_TRY(start_soft(tangent, body, query->horizon));
        else
            start_rigid(tangent, body, query->horizon);
    }
    PAL_TRY(fill_rows(tangent, &from));
    FOR_EACH_ITEM (pal_restraint, hold, tangent->holds)
        add_hold(&tangent->matrix, hold);
    return find_footings(tangent);
}

void pal_free_tangent(pal_tangent *tangent)
{
    const pal_room rooms[] = {tangent->numbers,   tangent->rows,       tangent->blocks,
                              tangent->slices,    tangent->neighbours, tangent->stiffness,
                              tangent->constants, tangent->words,      tangent->contacts,
                              tangent->footings};
    for (size_t i = 0; i < PAL_LENGTH(rooms); i++)
        free(rooms[i].bytes);
    free(tangent->holds.items);
    pal_release(tangent->world->context, &tangent->spans);
}
