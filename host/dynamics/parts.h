/* Each body has a part of every shared array. Parts can be copied or moved on the device. */
#ifndef PAL_DYNAMICS_PARTS_H
#define PAL_DYNAMICS_PARTS_H

#include "dynamics/world.h"

/* For `which` below PAL_SHARED_ARRAYS. */
pal_shared *pal_shared_array(pal_shared_arrays *shared, size_t which);

/* Gives the body what the shared arrays have gained since then, as its parts. */
void pal_note_parts(palpa_body *body, pal_shared_arrays *before);

/* Makes room for so many more items in each array, and for the present state of those vertices. */
palpa_status pal_make_room_for_parts(palpa_world *world, const size_t more[PAL_SHARED_ARRAYS]);

/* Where a body's parts were, and its index then. */
typedef struct pal_move {
    const palpa_body *body;
    uint32_t index;
    pal_part parts[PAL_SHARED_ARRAYS];
} pal_move;

/* On the host only: gives the body this index, and parts that start at `ends`, which it advances.
 */
pal_move pal_assign_parts(palpa_body *body, size_t index, size_t ends[PAL_SHARED_ARRAYS]);

/* Copies the parts and the present states to their new places, which follow each other. If they
 * overlap the old ones, they go by way of `spare`, which is otherwise NULL. */
palpa_status pal_move_parts(palpa_world *world, const pal_move *moves, size_t count,
                            const pal_buffer *spare);

/* The bytes that it needs, for all that follows the first gap. */
size_t pal_largest_tail(palpa_world *world);

/* The bytes of a body's parts, or for NULL of all. */
size_t pal_size_of_parts(palpa_world *world, const palpa_body *body);

#endif
