/* Cutting bodies into the tiles that share out the linear solver's work, and into the aggregates of
 * its coarse level. Both depend on the body alone. */
#include <stdlib.h>

#include "dynamics/elements/matrix.h"
#include "dynamics/implicit/linear.h"
#include "dynamics/scenes.h"

enum {
    TILE_SLOTS = 128,
    LEAST_AGGREGATE = 24, /* vertices */
    MOST_AGGREGATES = 64, /* their matrix is dense, and its factors cost the cube */
    BUNDLE_MEMBERS = 128,
    NODES_AT_ONCE = 4096 /* slices */
};

typedef struct member {
    double key;
    uint32_t vertex, slot;
} member;

/* The whole world's so far. */
typedef struct cutting {
    solver_tile *tiles;
    solver_bundle *bundles;
    uint32_t *members, *modes, *anchors; /* the last two by slot */
    member *sorted;
    size_t member_count, sum_count, coarse_count, factor_count;
} cutting;

static int compare_members(const void *a, const void *b)
{
    const member *first = a, *second = b;
    if (first->key != second->key)
        return first->key < second->key ? -1 : 1;
    return (first->slot > second->slot) - (first->slot < second->slot);
}

static size_t count_members(const palpa_body *body)
{
    size_t count = 0;
    for (size_t v = 0; v < body->vertex_count && !pal_is_posed(body); v++)
        count += body->soft.slots[v] != PAL_NO_SLOT;
    return pal_is_posed(body) ? 1 : count;
}

/* So many that factoring costs about as much as ten iterations. */
static uint32_t count_aggregates(size_t members)
{
    size_t count = 1;
    while (count < MOST_AGGREGATES && (count + 1) * LEAST_AGGREGATE <= members &&
           count * count * count < 16 * members)
        count++;
    return (uint32_t)count;
}

static void add_aggregate(const palpa_body *body, const solver_part *part, uint32_t index,
                          member *members, size_t count, cutting *all)
{
    const pal_linear *linear = &body->world->implicit.linear;
    dvec centre = {0};
    for (size_t i = 0; i < count && !part->is_posed; i++)
        centre = dvec_add(
            centre, dvec_scale(dvec_at(body->soft.rest, members[i].vertex), 1.0 / (double)count));
    uint32_t anchor = members[0].slot;
    double nearest = INFINITY;
    for (size_t i = 0; i < count && !part->is_posed; i++) {
        const double distance =
            dvec_length(dvec_sub(dvec_at(body->soft.rest, members[i].vertex), centre));
        if (distance < nearest)
            nearest = distance, anchor = members[i].slot;
        members[i].key = 0;
    }
    qsort(members, count, sizeof *members, compare_members);
    for (uint32_t b = 0; b < part->bundles_each; b++) {
        all->bundles[part->first_bundle + index * part->bundles_each + b] =
            (solver_bundle){(uint32_t)(all->member_count + count * b / part->bundles_each),
                            (uint32_t)(all->member_count + count * (b + 1) / part->bundles_each),
                            (uint32_t)linear->part_count,
                            body->scene,
                            anchor,
                            (uint32_t)all->sum_count};
        all->sum_count += part->aggregates;
    }
    for (size_t i = 0; i < count; i++) {
        all->members[all->member_count++] = members[i].slot;
        all->modes[members[i].slot] += MODES * index;
        all->anchors[members[i].slot] = anchor;
    }
}

/* Halves the members across their longest side, until each lot is one aggregate. */
static void split_members(const palpa_body *body, const solver_part *part, uint32_t first,
                          uint32_t aggregates, member *members, size_t count, cutting *all)
{
    if (aggregates == 1) {
        add_aggregate(body, part, first, members, count, all);
        return;
    }
    dvec min = dvec_at(body->soft.rest, members[0].vertex), max = min;
    for (size_t i = 0; i < count; i++) {
        min = dvec_min(min, dvec_at(body->soft.rest, members[i].vertex));
        max = dvec_max(max, dvec_at(body->soft.rest, members[i].vertex));
    }
    const dvec sides = dvec_sub(max, min);
    const size_t axis = sides.x >= fmax(sides.y, sides.z) ? 0 : sides.y >= sides.z ? 1 : 2;
    for (size_t i = 0; i < count; i++)
        members[i].key = body->soft.rest[3 * (size_t)members[i].vertex + axis];
    qsort(members, count, sizeof *members, compare_members);
    const uint32_t half = aggregates / 2;
    const size_t some = count * half / aggregates;
    split_members(body, part, first, half, members, some, all);
    split_members(body, part, first + half, aggregates - half, members + some, count - some, all);
}

static void add_part(palpa_body *body, cutting *all)
{
    pal_linear *linear = &body->world->implicit.linear;
    const pal_soft *soft = &body->soft;
    const size_t count = count_members(body);
    const uint32_t aggregates = count_aggregates(count);
    solver_part part = {.body = soft->index,
                        .scene = body->scene,
                        .first_slot = soft->first_slot,
                        .end_slot =
                            soft->first_slot + (pal_is_posed(body) ? SLICE : soft->slot_count),
                        .is_posed = pal_is_posed(body),
                        .first_tile = (uint32_t)linear->tile_count,
                        .first_bundle = (uint32_t)linear->bundle_count,
                        .aggregates = aggregates,
                        .bundles_each = (uint32_t)pal_blocks(count / aggregates, BUNDLE_MEMBERS),
                        .order = (uint32_t)pal_blocks((size_t)MODES * aggregates, SLICE) * SLICE,
                        .first_coarse = (uint32_t)all->coarse_count,
                        .first_factor = (uint32_t)all->factor_count,
                        .weight = (float)(1 / (double)count)};
    for (uint32_t v = part.first_slot; v < part.end_slot; v += TILE_SLOTS)
        all->tiles[linear->tile_count++] =
            (solver_tile){v, v + TILE_SLOTS < part.end_slot ? v + TILE_SLOTS : part.end_slot,
                          (uint32_t)linear->part_count, body->scene};
    part.end_tile = (uint32_t)linear->tile_count;
    for (uint32_t v = part.first_slot; v < part.end_slot; v++)
        all->modes[v] = part.first_coarse + 2 * part.order;

    all->sorted[0] = (member){0, 0, part.first_slot};
    for (size_t v = 0, i = 0; v < body->vertex_count && !part.is_posed; v++)
        if (soft->slots[v] != PAL_NO_SLOT)
            all->sorted[i++] = (member){0, (uint32_t)v, soft->slots[v]};
    split_members(body, &part, 0, aggregates, all->sorted, count, all);
    linear->bundle_count += (size_t)aggregates * part.bundles_each;
    all->coarse_count += (size_t)COARSE_ROWS * part.order;
    all->factor_count += 2 * (size_t)part.order * part.order;
    linear->own_parts[linear->part_count++] = part;
}

static palpa_status upload_nodes(palpa_world *world, const cutting *all, node_slice *some)
{
    const size_t slices = world->shared.vertices.count;
    pal_buffer *nodes = &world->implicit.linear.nodes;
    PAL_TRY(pal_reserve(world->context, nodes, slices * sizeof *some));
    for (size_t first = 0; first < slices; first += NODES_AT_ONCE) {
        const size_t count = slices - first < NODES_AT_ONCE ? slices - first : NODES_AT_ONCE;
        for (size_t i = 0; i < count * SLICE; i++) {
            some[i / SLICE].modes[i % SLICE] = all->modes[first * SLICE + i];
            some[i / SLICE].anchor[i % SLICE] = all->anchors[first * SLICE + i];
        }
        PAL_TRY(
            pal_write(world->context, *nodes, first * sizeof *some, count * sizeof *some, some));
    }
    return PALPA_OK;
}

static palpa_status cut_bodies(palpa_world *world, cutting *all, node_slice *some)
{
    palpa_context *context = world->context;
    pal_linear *linear = &world->implicit.linear;
    linear->part_count = linear->tile_count = linear->bundle_count = linear->coupling_count = 0;
    FOR_EACH_SCENE (scene, world) {
        solve_state *solve = pal_solve_of(world, scene);
        solve->first_part = (uint32_t)linear->part_count;
        solve->first_tile = (uint32_t)linear->tile_count;
        solve->first_bundle = (uint32_t)linear->bundle_count;
        FOR_EACH_BODY (body, scene)
            if (pal_is_movable(body))
                add_part(body, all);
        solve->end_part = (uint32_t)linear->part_count;
        solve->end_tile = (uint32_t)linear->tile_count;
        solve->end_bundle = (uint32_t)linear->bundle_count;
    }
    const size_t quads = pal_slot_count(world) * sizeof(float[4]);
    const struct {
        pal_buffer *buffer;
        size_t size;
        const void *from; /* NULL for zeros */
    } buffers[] = {{&linear->tiles, linear->tile_count * sizeof(solver_tile), all->tiles},
                   {&linear->bundles, linear->bundle_count * sizeof(solver_bundle), all->bundles},
                   {&linear->members, all->member_count * sizeof(uint32_t), all->members},
                   {&linear->parts, linear->part_count * sizeof(solver_part), linear->own_parts},
                   {&linear->states, linear->part_count * sizeof(part_state), linear->own_states},
                   {&linear->solves, world->scene_count * sizeof(solve_state), linear->own_solves},
                   {&linear->places, quads, NULL},
                   {&linear->directions, quads, NULL},
                   {&linear->products, quads, NULL},
                   {&linear->solution, quads, NULL},
                   {&linear->sums, linear->tile_count * sizeof(float[TILE_SUMS][SLICE]), NULL},
                   {&linear->bundle_sums, linear->bundle_count * sizeof(float[MODE_ROOM]), NULL},
                   {&linear->coarse_sums, all->sum_count * sizeof(float[MODES][MODE_ROOM]), NULL},
                   {&linear->coarse, all->coarse_count * sizeof(float), NULL},
                   {&linear->factors, all->factor_count * sizeof(float), NULL}};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        PAL_TRY(buffers[i].from
                    ? pal_upload(context, buffers[i].buffer, buffers[i].size, buffers[i].from)
                    : pal_reserve_filled(context, buffers[i].buffer, buffers[i].size, 0));
    return upload_nodes(world, all, some);
}

static void free_copies(pal_linear *linear)
{
    free(linear->own_parts);
    free(linear->own_states);
    free(linear->own_solves);
}

palpa_status pal_build_linear(palpa_world *world)
{
    pal_linear *linear = &world->implicit.linear;
    PAL_TRY(pal_build_matrix(world));
    if (linear->is_built)
        return PALPA_OK;
    const size_t slots = pal_slot_count(world), slices = slots / SLICE;
    free_copies(linear);
    linear->own_parts = calloc(world->body_count, sizeof(solver_part));
    linear->own_states = calloc(world->body_count, sizeof(part_state));
    linear->own_solves = calloc(world->scene_count, sizeof(solve_state));
    cutting all = {.tiles = calloc(slices, sizeof(solver_tile)),
                   .bundles = calloc(slices, sizeof(solver_bundle)),
                   .members = calloc(slots, sizeof(uint32_t)),
                   .modes = calloc(slots, sizeof(uint32_t)),
                   .anchors = calloc(slots, sizeof(uint32_t)),
                   .sorted = calloc(slots, sizeof(member))};
    node_slice *some = calloc(slices < NODES_AT_ONCE ? slices : NODES_AT_ONCE, sizeof *some);
    const palpa_status status = linear->own_parts && linear->own_states && linear->own_solves &&
                                        all.tiles && all.bundles && all.members && all.modes &&
                                        all.anchors && all.sorted && some
                                    ? cut_bodies(world, &all, some)
                                    : PAL_NO_MEMORY(pal_error(world->context));
    void *owned[] = {all.tiles, all.bundles, all.members, all.modes, all.anchors, all.sorted, some};
    for (size_t i = 0; i < PAL_LENGTH(owned); i++)
        free(owned[i]);
    linear->is_built = status == PALPA_OK;
    return status;
}

void pal_free_linear(palpa_world *world)
{
    pal_linear *linear = &world->implicit.linear;
    pal_buffer *buffers[] = {&linear->tiles,      &linear->bundles,     &linear->members,
                             &linear->parts,      &linear->states,      &linear->solves,
                             &linear->couplings,  &linear->nodes,       &linear->places,
                             &linear->directions, &linear->products,    &linear->solution,
                             &linear->sums,       &linear->bundle_sums, &linear->coarse_sums,
                             &linear->coarse,     &linear->factors};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(world->context, buffers[i]);
    free_copies(linear);
}
