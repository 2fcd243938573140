/* Putting the triangles in order, and fitting the boxes. */
#include <math.h>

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

static size_t parent_of(size_t node)
{
    return (node - 1) / PAL_WIDTH;
}

palpa_status pal_reserve_tree(palpa_hierarchy *tree)
{
    tree->shape = (pal_tree_shape){1, (uint)tree->info.triangle_count};
    for (size_t room = PAL_WIDTH; room < leaf_count(tree); room *= PAL_WIDTH)
        tree->shape.first_leaf += (uint)room;
    const size_t slots = pal_padded(tree->shape.count);
    const size_t nodes =
        parent_of(tree->shape.first_leaf) + pal_padded(lowest_count(tree) * PAL_WIDTH) / PAL_WIDTH;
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

static palpa_status fit(palpa_hierarchy *tree, bool alone, double *looseness)
{
    palpa_context *context = tree->context;
    size_t first = parent_of(tree->shape.first_leaf), count = lowest_count(tree);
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
            first = parent_of(first);
    }
    tree->place_stamp = pal_new_stamp(context);
    pal_node root;
    PAL_TRY(pal_read(context, tree->nodes, 0, sizeof root, &root));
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

/* Gives each run of equal keys a curve of its own, until no crowd is left or none will split. */
static palpa_status split_crowds(palpa_hierarchy *tree, pal_buffer *runs, pal_buffer *boxes,
                                 uint32_t *crowded)
{
    palpa_context *context = tree->context;
    const size_t count = tree->shape.count;
    PAL_TRY(pal_reserve(context, runs, (count + 1) * sizeof(uint32_t)));
    PAL_TRY(pal_reserve(context, boxes, count * 6 * sizeof(uint32_t)));
    for (uint32_t run_count = 0, before = 0; *crowded; before = run_count) {
        PAL_TRY(PAL_LAUNCH(context, &pal_mark_runs_kernel, count, PAL_BUFFER(tree->keys),
                           PAL_BUFFER(*runs), PAL_BUFFER(*boxes)));
        PAL_TRY(pal_scan(context, &tree->scratch, *runs, count));
        PAL_TRY(pal_read(context, *runs, count * sizeof(uint32_t), sizeof run_count, &run_count));
        if (run_count == before)
            break;
        const unsigned levels = (32 - pal_bits_for(run_count)) / 3;
        PAL_TRY(PAL_LAUNCH(context, &pal_bound_runs_kernel, count, PAL_BUFFER(tree->vertices),
                           PAL_BUFFER(tree->corners), PAL_BUFFER(*runs), PAL_BUFFER(*boxes)));
        PAL_TRY(PAL_LAUNCH(context, &pal_key_runs_kernel, count, PAL_UINT(levels),
                           PAL_BUFFER(tree->vertices), PAL_BUFFER(tree->corners), PAL_BUFFER(*runs),
                           PAL_BUFFER(*boxes), PAL_BUFFER(tree->keys)));
        PAL_TRY(pal_fill(context, tree->word, 0, sizeof *crowded, 0));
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
    uint32_t crowded = 0;
    tree->order_stamp = pal_new_stamp(tree->context);
    pal_buffer runs = {0}, boxes = {0};
    palpa_status status = build(tree, &crowded);
    if (status == PALPA_OK && crowded)
        status = split_crowds(tree, &runs, &boxes, &crowded);
    status = pal_wait_after(tree->context, status); /* a read of `crowded` may be queued */
    pal_release(tree->context, &runs);
    pal_release(tree->context, &boxes);
    tree->info.builds += status == PALPA_OK;
    return status;
}
