/* Lists that grow. */
#ifndef PAL_GEOMETRY_LIST_H
#define PAL_GEOMETRY_LIST_H

#include <stdlib.h>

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

#endif
