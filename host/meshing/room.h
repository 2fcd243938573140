/* Arrays that grow an item at a time. */
#ifndef PAL_MESHING_ROOM_H
#define PAL_MESHING_ROOM_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* `array` is the address of a pointer from malloc. If memory runs out, returns false and leaves it
 * as it was. */
static inline bool pal_find_room(void *array, size_t *room, size_t count, size_t item_size)
{
    if (count <= *room)
        return true;
    void *items = NULL;
    memcpy((void *)&items, array, sizeof items);
    const size_t more = count + count / 2 + 64;
    items = realloc(items, more * item_size);
    if (!items)
        return false;
    memcpy(array, (const void *)&items, sizeof items);
    *room = more;
    return true;
}

#define PAL_FIND_ROOM(items, room, count)                                                          \
    pal_find_room((void *)&(items), &(room), count, sizeof *(items))

#endif
