/* The triangles that boxes meet: counted, listed, and then put in order. */
#include "collision/internal.h"

enum {
    FIRST_ROOM = 4096 /* pairs */
};

void pal_release_pairs(palpa_context *context, pal_pair_list *pairs)
{
    pal_release(context, &pairs->first);
    pal_release(context, &pairs->second);
    pal_release(context, &pairs->starts);
    pal_release(context, &pairs->stash);
    pal_release(context, &pairs->unsorted);
    pal_release_scratch(context, &pairs->scratch);
    pairs->count = pairs->room = 0;
}

palpa_status pal_prepare_overlap(palpa_context *context)
{
    static const pal_kernel *const table[] = {&pal_count_overlaps_kernel, &pal_list_overlaps_kernel,
                                              &pal_rank_overlaps_kernel, NULL};
    PAL_TRY(pal_prepare_kernels(context, pal_parallel_kernels));
    return pal_prepare_kernels(context, table);
}

/* What the device leaves after the starts. */
typedef struct outcome {
    uint32_t count, unsorted;
} outcome;

/* The list is sorted 8 at a time, so it has 8 to spare, and all of it holds something. */
static palpa_status make_room(palpa_context *context, pal_pair_list *pairs, size_t count)
{
    if (count <= pairs->room)
        return PALPA_OK;
    const size_t room = count + count / 4, size = (room + 8) * sizeof(uint32_t);
    PAL_TRY(pal_reserve(context, &pairs->first, size));
    PAL_TRY(pal_reserve(context, &pairs->second, size));
    PAL_TRY(pal_reserve(context, &pairs->unsorted, size));
    PAL_TRY(pal_fill(context, pairs->unsorted, 0, size, 0));
    pairs->room = room;
    return PALPA_OK;
}

/* Lists the pairs if there is room for them. */
static palpa_status list(palpa_hierarchy *tree, pal_buffer boxes, size_t count,
                         pal_pair_list *pairs, outcome *result)
{
    palpa_context *context = tree->context;
    PAL_TRY(PAL_LAUNCH(context, &pal_list_overlaps_kernel, count, PAL_TREE(tree),
                       PAL_UINT(pairs->room), PAL_BUFFER(boxes), PAL_BUFFER(pairs->starts),
                       PAL_BUFFER(pairs->stash), PAL_BUFFER(pairs->first),
                       PAL_BUFFER(pairs->unsorted)));
    PAL_TRY(PAL_LAUNCH(context, &pal_rank_overlaps_kernel, pairs->room, PAL_UINT(count),
                       PAL_BUFFER(pairs->starts), PAL_BUFFER(pairs->first),
                       PAL_BUFFER(pairs->unsorted), PAL_BUFFER(pairs->second)));
    return pal_read(context, pairs->starts, count * sizeof(uint32_t), sizeof *result, result);
}

palpa_status pal_overlap_boxes(palpa_hierarchy *tree, pal_buffer boxes, size_t count,
                               pal_pair_list *pairs)
{
    palpa_context *context = tree->context;
    pairs->count = 0;
    if (count == 0)
        return PALPA_OK;
    PAL_TRY(pal_reserve(context, &pairs->starts, count * sizeof(uint32_t) + sizeof(outcome)));
    PAL_TRY(pal_reserve(context, &pairs->stash, count * PAL_STASH * sizeof(uint32_t)));
    PAL_TRY(make_room(context, pairs, FIRST_ROOM));
    PAL_TRY(PAL_LAUNCH(context, &pal_count_overlaps_kernel, count, PAL_TREE(tree),
                       PAL_BUFFER(boxes), PAL_BUFFER(pairs->starts), PAL_BUFFER(pairs->stash)));
    PAL_TRY(pal_scan(context, &pairs->scratch, pairs->starts, count));

    outcome result = {0};
    PAL_TRY(list(tree, boxes, count, pairs, &result));
    if (result.count > PALPA_MAX_PAIRS)
        return PAL_REFUSE(context,
                          "more pairs of boxes overlap than the limit of %u, or on llvmpipe some "
                          "thousands for one box",
                          PALPA_MAX_PAIRS);
    if (result.count > pairs->room) {
        PAL_TRY(make_room(context, pairs, result.count));
        PAL_TRY(list(tree, boxes, count, pairs, &result));
    }
    if (result.unsorted) {
        PAL_TRY(pal_sort(context, &pairs->scratch, &pairs->second, &pairs->first, result.count,
                         pal_bits_for(tree->shape.count)));
        PAL_TRY(pal_sort(context, &pairs->scratch, &pairs->first, &pairs->second, result.count,
                         pal_bits_for(count)));
    }
    pairs->count = result.count;
    return PALPA_OK;
}
