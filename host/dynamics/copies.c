#include "dynamics/copies.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/kernels.h"

enum {
    WORD = sizeof(uint32_t),
    GROUP_WORDS = 4096, /* the most that one group copies */
    FEW_COPIES = 2      /* the driver makes these sooner than a kernel is told of them */
};

static void append(pal_copies *copies, word_copy copy)
{
    if (copies->count == copies->room && !copies->lacks_memory) {
        word_copy *grown = realloc(copies->list, (2 * copies->room + 16) * sizeof *grown);
        copies->lacks_memory = !grown;
        if (grown)
            *copies = (pal_copies){grown, copies->count, 2 * copies->room + 16, false};
    }
    if (copies->list && !copies->lacks_memory)
        copies->list[copies->count++] = copy;
}

void pal_plan_copy(pal_copies *copies, size_t to, size_t from, size_t count, size_t item_size,
                   const word_patch *patches)
{
    const size_t item = item_size / WORD;
    word_copy copy = {.to = (uint32_t)(to * item),
                      .from = (uint32_t)(from * item),
                      .count = (uint32_t)(count * item),
                      .item = patches ? (uint32_t)item : 0};
    if (patches)
        memcpy(copy.patches, patches, sizeof copy.patches);
    word_copy *last = copies->count ? copies->list + copies->count - 1 : NULL;
    if (last && !patches && !last->item && last->to + last->count == copy.to &&
        last->from + last->count == copy.from)
        last->count += copy.count;
    else if (count > 0)
        append(copies, copy);
}

static bool are_few(const pal_copies *copies)
{
    bool few = copies->count <= FEW_COPIES;
    for (size_t i = 0; i < copies->count && few; i++)
        few = copies->list[i].item == 0;
    return few;
}

static void cut_for_groups(pal_copies *copies)
{
    for (size_t i = 0; i < copies->count && !copies->lacks_memory; i++) {
        word_copy rest = copies->list[i];
        const uint32_t most = GROUP_WORDS - (rest.item ? GROUP_WORDS % rest.item : 0);
        if (rest.count <= most)
            continue;
        copies->list[i].count = most;
        rest.to += most, rest.from += most, rest.count -= most;
        append(copies, rest);
    }
}

static palpa_status queue(palpa_world *world, pal_copies *copies, pal_buffer to, pal_buffer from)
{
    palpa_context *context = world->context;
    const bool few = are_few(copies);
    if (!few)
        cut_for_groups(copies);
    if (copies->lacks_memory)
        return PAL_NO_MEMORY(pal_error(context));
    if (to.size / WORD > UINT32_MAX || from.size / WORD > UINT32_MAX)
        return PAL_FAIL(pal_error(context), PALPA_OUT_OF_MEMORY,
                        "one of the world's arrays is past the limit of 16 GB");
    for (size_t i = 0; few && i < copies->count; i++)
        PAL_TRY(pal_copy(context, to, (size_t)copies->list[i].to * WORD, from,
                         (size_t)copies->list[i].from * WORD,
                         (size_t)copies->list[i].count * WORD));
    if (few)
        return PALPA_OK;
    PAL_TRY(pal_upload(context, &world->copies, copies->count * sizeof(word_copy), copies->list));
    return PAL_LAUNCH(context, &pal_copy_words, copies->count, PAL_BUFFER(world->copies),
                      PAL_BUFFER(from), PAL_BUFFER(to));
}

static palpa_status discard(pal_copies *copies, palpa_status status)
{
    free(copies->list);
    *copies = (pal_copies){0};
    return status;
}

palpa_status pal_queue_copies(palpa_world *world, pal_copies *copies, pal_buffer to,
                              pal_buffer from)
{
    return discard(copies, queue(world, copies, to, from));
}

static bool is_one_piece(const pal_copies *copies, size_t size)
{
    return copies->count == 1 && are_few(copies) && (size_t)copies->list->count * WORD == size;
}

static palpa_status gather(palpa_world *world, pal_copies *copies, void *to, size_t size,
                           pal_buffer from)
{
    if (is_one_piece(copies, size))
        return pal_read(world->context, from, (size_t)copies->list->from * WORD, size, to);
    PAL_TRY(pal_reserve(world->context, &world->packed, size));
    PAL_TRY(queue(world, copies, world->packed, from));
    return pal_read(world->context, world->packed, 0, size, to);
}

palpa_status pal_gather(palpa_world *world, pal_copies *copies, void *to, size_t size,
                        pal_buffer from)
{
    return discard(copies, gather(world, copies, to, size, from));
}

static palpa_status scatter(palpa_world *world, pal_copies *copies, pal_buffer to, const void *from,
                            size_t size)
{
    if (is_one_piece(copies, size))
        return pal_write(world->context, to, (size_t)copies->list->to * WORD, size, from);
    PAL_TRY(pal_upload(world->context, &world->packed, size, from));
    return queue(world, copies, to, world->packed);
}

palpa_status pal_scatter(palpa_world *world, pal_copies *copies, pal_buffer to, const void *from,
                         size_t size)
{
    return discard(copies, scatter(world, copies, to, from, size));
}
