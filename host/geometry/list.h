/* Lists that grow. */
#ifndef PAL_GEOMETRY_LIST_H
#define PAL_GEOMETRY_LIST_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Returns a list that has room for `count` items; or NULL, and leaves it as it was. */
static inline void *pal_widen_list(void *items, size_t *room, size_t count, size_t size)
{
    if (items && count <= *room)
        return items;
    const size_t wanted = count + count / 2 + 64;
    void *widened = realloc(items, wanted * size);
    if (widened)
        *room = wanted;
    return widened;
}

/* A copy from malloc, or NULL for NULL. Clears *has_room if there is no memory. */
static inline void *pal_duplicate(const void *items, size_t size, bool *has_room)
{
    void *copy = items ? malloc(size + 1) : NULL;
    if (copy)
        memcpy(copy, items, size);
    *has_room &= copy || !items;
    return copy;
}

#endif
