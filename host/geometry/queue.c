#include "geometry/queue.h"

#include "geometry/list.h"
#include "runtime/error.h"

palpa_status pal_enqueue(pal_queue *queue, uint32_t number, double key, palpa_error *error)
{
    struct pal_queued *items =
        pal_widen_list(queue->items, &queue->room, queue->count + 1, sizeof *items);
    if (!items)
        return PAL_NO_MEMORY(error);
    queue->items = items;
    size_t i = queue->count++;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a new list is empty. */
    for (; i > 0 && items[(i - 1) / 2].key > key; i = (i - 1) / 2)
        items[i] = items[(i - 1) / 2];
    items[i] = (struct pal_queued){key, number};
    return PALPA_OK;
}

uint32_t pal_dequeue(pal_queue *queue)
{
    struct pal_queued *items = queue->items;
    const uint32_t first = items[0].number;
    const struct pal_queued last = items[--queue->count];
    size_t i = 0;
    for (size_t child = 1; child < queue->count; child = 2 * i + 1) {
        child += child + 1 < queue->count && items[child + 1].key < items[child].key;
        if (items[child].key >= last.key)
            break;
        items[i] = items[child];
        i = child;
    }
    items[i] = last;
    return first;
}
