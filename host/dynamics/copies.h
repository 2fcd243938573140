/* Many copies between two device buffers, in one launch. */
#ifndef PAL_DYNAMICS_COPIES_H
#define PAL_DYNAMICS_COPIES_H

#include "dynamics/world.h"

/* Zeroed, it is empty. */
typedef struct pal_copies {
    word_copy *list;
    size_t count, room;
    bool lacks_memory;
} pal_copies;

/* Of `count` items, whose size is a multiple of 4 bytes. Each item gets the MOST_PATCHES patches,
 * unless that is NULL. */
void pal_plan_copy(pal_copies *copies, size_t to, size_t from, size_t count, size_t item_size,
                   const word_patch *patches);

/* Queues the copies, and leaves the list empty even after a failure. The buffers may be one, if
 * nothing that is written is also read. */
palpa_status pal_queue_copies(palpa_world *world, pal_copies *copies, pal_buffer to,
                              pal_buffer from);

/* The same, to or from `size` bytes of host memory, in one transfer. These wait. */
palpa_status pal_gather(palpa_world *world, pal_copies *copies, void *to, size_t size,
                        pal_buffer from);
palpa_status pal_scatter(palpa_world *world, pal_copies *copies, pal_buffer to, const void *from,
                         size_t size);

#endif
