/* The turned boxes of a tree, fitted when a query first needs them after a build or a refit. */
#include "collision/internal.h"
#include "collision/oriented_layout.h"

static palpa_status orient(palpa_hierarchy *tree, unsigned levels, bool only_moved,
                           pal_buffer moves)
{
    tree->oriented_stamp = 0;
    size_t count = pal_blocks(tree->shape.count, PAL_WIDTH);
    const size_t node_count = pal_blocks(tree->shape.first_leaf + count - 1, PAL_WIDTH);
    PAL_TRY(pal_reserve(tree->context, &tree->oriented, node_count * sizeof(pal_oriented_node)));
    for (size_t first = tree->shape.first_leaf; first > 0 && levels-- > 0; first /= PAL_WIDTH) {
        count = pal_blocks(count, PAL_WIDTH);
        PAL_TRY(PAL_LAUNCH(tree->context, &pal_orient_boxes_kernel, count * PAL_WIDTH,
                           PAL_TREE(tree), PAL_UINT(first), PAL_BUFFER(tree->oriented),
                           PAL_UINT(only_moved), PAL_BUFFER(moves)));
    }
    return PALPA_OK;
}

palpa_status pal_orient_low_boxes(palpa_hierarchy *tree, unsigned levels)
{
    return orient(tree, levels, false, (pal_buffer){0});
}

palpa_status pal_orient_moved_boxes(palpa_hierarchy *tree, uint64_t since, pal_buffer moves)
{
    if (tree->oriented_stamp == tree->place_stamp)
        return PALPA_OK;
    const bool only_moved =
        moves.memory && tree->oriented_stamp == since && tree->oriented_order == tree->order_stamp;
    PAL_TRY(orient(tree, PAL_MAX_LEVELS, only_moved, moves));
    tree->oriented_stamp = tree->place_stamp;
    tree->oriented_order = tree->order_stamp;
    return PALPA_OK;
}

palpa_status pal_orient_boxes(palpa_hierarchy *tree)
{
    return pal_orient_moved_boxes(tree, 0, (pal_buffer){0});
}
