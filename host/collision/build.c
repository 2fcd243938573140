/* Putting the triangles in order, and fitting the boxes. */
#include <math.h>

#include "collision/crowds.h"
#include "collision/internal.h"

/* Up to here, a CPU refits sooner on one core than it can move new vertices to the others. */
#define MOST_REFITTED_ALONE 100000

static size_t leaf_count(const palpa_hierarchy *tree)
{
    return pal_blocks(tree->shape.count, PAL_WIDTH);
}

/* The nodes right above the leaves. Even an empty tree has its root. */
static size_t lowest_count(const palpa_hierarchy *tree)
{
    return tree->shape.count ? pal_blocks(leaf_count(tree), PAL_WIDTH) : 1;
}

palpa_status pal_reserve_tree(palpa_hierarchy *tree)
{
    tree->shape = pal_shape_for(tree->info.triangle_count);
    const size_t slots = pal_padded(tree->shape.count);
    const size_t nodes = pal_parent_of(tree->shape.first_leaf) +
                         pal_padded(lowest_count(tree) * PAL_WIDTH) / PAL_WIDTH;
    PAL_TRY(pal_reserve(tree->context, &tree->nodes, nodes * sizeof(pal_node)));
    PAL_TRY(pal_reserve(tree->context, &tree->corners, slots * 3 * sizeof(uint32_t)));
    return pal_reserve(tree->context, &tree->names, slots * sizeof(uint32_t));
}

palpa_status pal_reserve_build(palpa_hierarchy *tree)
{
    PAL_TRY(pal_reserve(tree->context, &tree->box, sizeof(pal_summary)));
    PAL_TRY(pal_reserve(tree->context, &tree->keys, tree->names.size));
    PAL_TRY(pal_reserve(tree->context, &tree->scratch.keys, tree->names.size));
    return pal_reserve(tree->context, &tree->scratch.values, tree->names.size);
}

void pal_release_build(palpa_hierarchy *tree)
{
    pal_release(tree->context, &tree->box);
    pal_release(tree->context, &tree->keys);
    pal_release_scratch(tree->context, &tree->scratch);
}

static void note_box(palpa_hierarchy_info *info, const pal_node *root)
{
    for (int axis = 0; axis < 3 && info->triangle_count; axis++) {
        info->min[axis] = INFINITY;
        info->max[axis] = -INFINITY;
        for (int k = 0; k < PAL_WIDTH; k++) {
            info->min[axis] = fmin(info->min[axis], root->min[axis][k]);
            info->max[axis] = fmax(info->max[axis], root->max[axis][k]);
        }
    }
}

palpa_status pal_queue_fit(palpa_hierarchy *tree, bool alone)
{
    palpa_context *context = tree->context;
    size_t first = pal_parent_of(tree->shape.first_leaf), count = lowest_count(tree);
    PAL_TRY(PAL_LAUNCH(context, &pal_fit_leaves_kernel, alone ? 1 : count * PAL_WIDTH,
                       PAL_UINT(alone ? count * PAL_WIDTH : 0), PAL_UINT(leaf_count(tree)),
                       PAL_UINT(first), PAL_BUFFER(tree->vertices), PAL_BUFFER(tree->corners),
                       PAL_BUFFER(tree->nodes)));
    while (first > 0) {
        const size_t groups = pal_blocks(count, (size_t)1 << (3 * PAL_LEVELS_AT_ONCE));
        PAL_TRY(PAL_LAUNCH(context, &pal_fit_nodes_kernel, groups, PAL_UINT(first), PAL_UINT(count),
                           PAL_BUFFER(tree->nodes)));
        count = groups;
        for (int level = 0; level < PAL_LEVELS_AT_ONCE && first > 0; level++)
            first = pal_parent_of(first);
    }
    tree->place_stamp = pal_new_stamp(context);
    return PALPA_OK;
}

static palpa_status fit(palpa_hierarchy *tree, bool alone, double *looseness)
{
    pal_node root;
    PAL_TRY(pal_queue_fit(tree, alone));
    PAL_TRY(pal_read(tree->context, tree->nodes, 0, sizeof root, &root));
    note_box(&tree->info, &root);
    *looseness = 0;
    for (int k = 0; k < PAL_WIDTH; k++)
        *looseness += root.looseness[k];
    return PALPA_OK;
}

palpa_status pal_fit_tree(palpa_hierarchy *tree, double *looseness)
{
    const bool on_cpu = palpa_context_device(tree->context)->type == PALPA_CPU;
    return fit(tree, on_cpu && tree->shape.count <= MOST_REFITTED_ALONE, looseness);
}

/* Sorts the triangles by their keys, and fits the tree to that order. */
static palpa_status arrange(palpa_hierarchy *tree, unsigned bits, uint32_t *crowded)
{
    palpa_context *context = tree->context;
    PAL_TRY(pal_sort(context, &tree->scratch, &tree->keys, &tree->names, tree->shape.count, bits));
    PAL_TRY(PAL_LAUNCH(context, &pal_fill_slots_kernel, leaf_count(tree) * PAL_WIDTH,
                       PAL_UINT(tree->shape.count), PAL_BUFFER(tree->keys),
                       PAL_BUFFER(tree->triangles), PAL_BUFFER(tree->names),
                       PAL_BUFFER(tree->corners), PAL_BUFFER(tree->word)));
    if (tree->shape.count > PAL_CROWD)
        PAL_TRY(pal_queue_read(context, tree->word, 0, sizeof *crowded, crowded));
    return fit(tree, false, &tree->built_looseness);
}

/* Until no crowd is left, or none will split. */
static palpa_status split_crowds(palpa_hierarchy *tree, pal_crowds *crowds, uint32_t *crowded)
{
    while (*crowded) {
        PAL_TRY(pal_rekey_crowds(tree->context, crowds, &tree->scratch, tree->keys, tree->vertices,
                                 tree->corners));
        if (crowds->stuck)
            break;
        PAL_TRY(pal_fill(tree->context, tree->word, 0, sizeof *crowded, 0));
        PAL_TRY(arrange(tree, 32, crowded));
    }
    return PALPA_OK;
}

/* Enough for a few triangles in each cell that a surface crosses. */
static unsigned levels_for(size_t count)
{
    return count <= 1 << 19 ? 8 : count <= 1 << 21 ? 9 : PAL_CURVE_LEVELS;
}

static palpa_status build(palpa_hierarchy *tree, uint32_t *crowded)
{
    palpa_context *context = tree->context;
    const unsigned levels = levels_for(tree->shape.count);
    PAL_TRY(
        pal_reduce(context, &tree->scratch, tree->vertices, tree->info.vertex_count, 3, tree->box));
    PAL_TRY(PAL_LAUNCH(context, &pal_key_triangles_kernel, tree->shape.count, PAL_UINT(levels),
                       PAL_BUFFER(tree->box), PAL_BUFFER(tree->vertices),
                       PAL_BUFFER(tree->triangles), PAL_BUFFER(tree->keys), PAL_BUFFER(tree->names),
                       PAL_BUFFER(tree->word)));
    return arrange(tree, 3 * levels, crowded);
}

palpa_status pal_build_tree(palpa_hierarchy *tree)
{
    if (tree->finest) {
        PAL_TRY(pal_order_levels(tree));
        tree->info.builds++;
        return PALPA_OK;
    }
    uint32_t crowded = 0;
    tree->order_stamp = pal_new_stamp(tree->context);
    pal_crowds crowds = {.count = tree->shape.count, .corner_count = 3};
    palpa_status status = build(tree, &crowded);
    if (status == PALPA_OK)
        status = split_crowds(tree, &crowds, &crowded);
    status = pal_wait_after(tree->context, status); /* a read of `crowded` may be queued */
    pal_release_crowds(tree->context, &crowds);
    tree->info.builds += status == PALPA_OK;
    return status;
}
