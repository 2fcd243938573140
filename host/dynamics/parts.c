#include "dynamics/parts.h"

#include "dynamics/copies.h"

/* The present state goes with the vertices, as one more array. */
enum {
    STATE = PAL_SHARED_ARRAYS
};

static const struct {
    size_t place, item_size;
} arrays[] = {[PAL_VERTICES] = {offsetof(pal_shared_arrays, vertices), sizeof(vertex_slice)},
              [PAL_SPRING_ROWS] = {offsetof(pal_shared_arrays, springs), sizeof(spring_row)},
              [PAL_SHARE_ROWS] = {offsetof(pal_shared_arrays, share_rows), sizeof(share_row)},
              [PAL_ELEMENTS] = {offsetof(pal_shared_arrays, elements), sizeof(element_slice)},
              [PAL_PRELOADS] = {offsetof(pal_shared_arrays, preloads), sizeof(preload_slice)},
              [PAL_CLUSTERS] = {offsetof(pal_shared_arrays, clusters), sizeof(cluster)},
              [PAL_SHARE_SLICES] = {offsetof(pal_shared_arrays, share_slices), sizeof(share_slice)},
              [PAL_CORNER_ROWS] = {offsetof(pal_shared_arrays, corner_rows), sizeof(corner_row)},
              [PAL_FACES] = {offsetof(pal_shared_arrays, faces), sizeof(face)},
              [PAL_RIGID_POINTS] = {offsetof(pal_shared_arrays, rigid_points), sizeof(float[4])},
              [STATE] = {0, sizeof(state_slice)}};

_Static_assert(sizeof(pal_shared_arrays) - offsetof(pal_shared_arrays, vertices) ==
                   PAL_SHARED_ARRAYS * sizeof(pal_shared),
               "every shared array is listed here");

pal_shared *pal_shared_array(pal_shared_arrays *shared, size_t which)
{
    return (pal_shared *)((char *)shared + arrays[which].place);
}

void pal_note_parts(palpa_body *body, pal_shared_arrays *before)
{
    for (size_t i = 0; i < PAL_SHARED_ARRAYS; i++) {
        const size_t first = pal_shared_array(before, i)->count;
        body->parts[i] = (pal_part){
            (uint32_t)first, (uint32_t)(pal_shared_array(&body->world->shared, i)->count - first)};
    }
}

palpa_status pal_make_room_for_parts(palpa_world *world, const size_t more[PAL_SHARED_ARRAYS])
{
    pal_shared_arrays *shared = &world->shared;
    for (size_t a = 0; a < PAL_SHARED_ARRAYS; a++)
        PAL_TRY(pal_make_room(world->context, pal_shared_array(shared, a), more[a],
                              arrays[a].item_size));
    PAL_TRY(pal_reserve(world->context, &world->shares,
                        (shared->share_slices.count + more[PAL_SHARE_SLICES]) * SLICE *
                            sizeof(float[2][4])));
    return pal_grow(world->context, &world->states[PAL_NOW],
                    (shared->vertices.count + more[PAL_VERTICES]) * sizeof(state_slice),
                    shared->vertices.count * sizeof(state_slice));
}

/* In items. It wraps round for a move down, and so does every sum with it. */
static uint32_t way_of(const pal_move *move, size_t which)
{
    return move->body->parts[which].first - move->parts[which].first;
}

pal_move pal_assign_parts(palpa_body *body, size_t index, size_t ends[PAL_SHARED_ARRAYS])
{
    pal_soft *soft = &body->soft;
    pal_move move = {.body = body, .index = soft->index};
    soft->index = (uint32_t)index;
    for (size_t a = 0; a < PAL_SHARED_ARRAYS; a++) {
        move.parts[a] = body->parts[a];
        body->parts[a].first = (uint32_t)ends[a];
        ends[a] += body->parts[a].count;
    }
    const uint32_t slots = way_of(&move, PAL_VERTICES) * SLICE;
    for (size_t v = 0; soft->slots && v < body->vertex_count; v++)
        soft->slots[v] += soft->slots[v] == PAL_NO_SLOT ? 0 : slots;
    soft->first_slot += slots;
    soft->first_face += way_of(&move, PAL_FACES);
    soft->elements.first = body->parts[PAL_ELEMENTS].first * SLICE;
    soft->elements.first_cluster = body->parts[PAL_CLUSTERS].first;
    soft->elements.first_preload = body->parts[PAL_PRELOADS].first;
    body->rigid.first_point = body->parts[PAL_RIGID_POINTS].first;
    body->rigid.field += body->rigid.field ? way_of(&move, PAL_RIGID_POINTS) : 0;
    return move;
}

#define PATCH(type, field, change)                                                                 \
    {                                                                                              \
        offsetof(type, field) / 4, (offsetof(type, field) + sizeof((type *)0)->field) / 4, change  \
    }

/* Plans the copy of one part, with every number in it that names a place in an array. */
static void plan_part(pal_copies *copies, const pal_move *move, size_t which, size_t skipped)
{
    const uint32_t body = move->body->soft.index - move->index;
    const uint32_t slots = way_of(move, PAL_VERTICES) * SLICE;
    const uint32_t addresses = way_of(move, PAL_VERTICES) * state_address(SLICE);
    const uint32_t shares = way_of(move, PAL_SHARE_SLICES) * SLICE;
    const uint32_t corners = pal_is_posed(move->body) ? way_of(move, PAL_RIGID_POINTS) : slots;
    const word_patch patches[STATE + 1][MOST_PATCHES] = {
        [PAL_VERTICES] = {PATCH(vertex_slice, body, body),
                          PATCH(vertex_slice, first_spring, way_of(move, PAL_SPRING_ROWS)),
                          PATCH(vertex_slice, first_share, way_of(move, PAL_SHARE_ROWS))},
        [PAL_SPRING_ROWS] = {PATCH(spring_row, other, addresses)},
        [PAL_SHARE_ROWS] = {PATCH(share_row, share, shares)},
        [PAL_ELEMENTS] = {PATCH(element_slice, corner, addresses)},
        [PAL_CLUSTERS] = {PATCH(cluster, body, body), PATCH(cluster, first_share, shares),
                          PATCH(cluster, first, way_of(move, PAL_ELEMENTS) * SLICE),
                          PATCH(cluster, first_preload, way_of(move, PAL_PRELOADS))},
        [PAL_SHARE_SLICES] = {PATCH(share_slice, first_row, way_of(move, PAL_CORNER_ROWS))},
        [PAL_FACES] = {PATCH(face, body, body), PATCH(face, corner, corners)}};
    const size_t a = which == STATE ? PAL_VERTICES : which;
    pal_plan_copy(copies, move->body->parts[a].first - skipped, move->parts[a].first,
                  move->parts[a].count, arrays[which].item_size,
                  patches[which]->end ? patches[which] : NULL);
}

static palpa_status move_array(palpa_world *world, const pal_move *moves, size_t count,
                               size_t which, const pal_buffer *spare)
{
    const size_t a = which == STATE ? PAL_VERTICES : which, item_size = arrays[which].item_size;
    const pal_buffer array =
        which == STATE ? world->states[PAL_NOW] : pal_shared_array(&world->shared, a)->buffer;
    const pal_part last = moves[count - 1].body->parts[a];
    const size_t first = moves->body->parts[a].first;
    const size_t size = (last.first + last.count - first) * item_size;
    pal_copies copies = {0};
    for (size_t i = 0; i < count; i++)
        plan_part(&copies, moves + i, which, spare ? first : 0);
    PAL_TRY(pal_queue_copies(world, &copies, spare ? *spare : array, array));
    return spare ? pal_copy(world->context, array, first * item_size, *spare, 0, size) : PALPA_OK;
}

palpa_status pal_move_parts(palpa_world *world, const pal_move *moves, size_t count,
                            const pal_buffer *spare)
{
    for (size_t which = 0; which <= STATE && count > 0; which++)
        PAL_TRY(move_array(world, moves, count, which, spare));
    return PALPA_OK;
}

size_t pal_largest_tail(palpa_world *world)
{
    size_t sizes[STATE + 1] = {0}, largest = 0;
    bool moves = false;
    for (size_t i = 0; i < world->body_count; i++) {
        const palpa_body *body = world->bodies[i];
        moves |= body->is_removed || body->is_displaced;
        for (size_t which = 0; which <= STATE && moves && !body->is_removed; which++) {
            sizes[which] +=
                body->parts[which == STATE ? PAL_VERTICES : which].count * arrays[which].item_size;
            largest = sizes[which] > largest ? sizes[which] : largest;
        }
    }
    return largest;
}

size_t pal_size_of_parts(palpa_world *world, const palpa_body *body)
{
    size_t size = 0;
    for (size_t a = 0; a < PAL_SHARED_ARRAYS; a++)
        size += arrays[a].item_size *
                (body ? body->parts[a].count : pal_shared_array(&world->shared, a)->count);
    return size;
}
