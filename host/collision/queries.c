/* Queries over the caller's arrays, and rays as one of them. */
#include "collision/queries.h"

enum {
    MAX_ARGUMENTS = 5 + 2 * PAL_MAX_COLUMNS + 3 + PAL_MAX_EXTRAS, /* in the kernel's order */
    /* Batches bound the staging memory, and on a GPU with a display the time of a launch. */
    CPU_BATCH = 1 << 20,
    GPU_BATCH = 1 << 18,
    FEWEST_SORTED = 256 /* points for which a sort pays */
};

palpa_status pal_check_columns(palpa_context *context, const pal_query *q)
{
    const pal_column *first = &q->columns[0];
    for (const pal_column *c = first; c < first + q->column_count; c++) {
        if (c->array.count != first->array.count && (c->kind == PAL_INPUT || c->array.count))
            return PAL_REFUSE(context, "%s: the array has %zu items, but there are %zu %s", c->name,
                              c->array.count, first->array.count, first->name);
        PAL_TRY(pal_check_array(context, c->array, c->width, c->kind == PAL_INDICES, c->name));
    }
    return PALPA_OK;
}

/* Neighbours walk the same way through the tree, and find it in the cache. */
static palpa_status sort_points(palpa_hierarchy *tree, pal_query *q, size_t count)
{
    palpa_context *context = tree->context;
    PAL_TRY(pal_reserve(context, &q->keys, pal_padded(count) * sizeof(uint32_t)));
    PAL_TRY(pal_reserve(context, &q->order, pal_padded(count) * sizeof(uint32_t)));
    PAL_TRY(PAL_LAUNCH(context, &pal_key_points_kernel, count, PAL_BUFFER(tree->nodes),
                       PAL_VIEW(q->columns[0].view), PAL_BUFFER(q->keys), PAL_BUFFER(q->order)));
    return pal_sort(context, &q->scratch, &q->keys, &q->order, count, 3 * PAL_POINT_LEVELS);
}

static palpa_status run_batch(palpa_hierarchy *tree, pal_query *q, size_t start, size_t count)
{
    palpa_context *context = tree->context;
    pal_argument arguments[MAX_ARGUMENTS + 1] = {PAL_TREE(tree)}, *next = arguments;
    while (next->kind && !q->without_tree)
        next++;
    for (pal_column *c = q->columns; c < q->columns + q->column_count; c++) {
        const palpa_array part = pal_slice(c->array, c->width, start, count);
        PAL_TRY(c->kind == PAL_INPUT || c->kind == PAL_UPDATED
                    ? pal_view_input(context, &c->view, part, c->width)
                    : pal_view_output(context, &c->view, part, c->width));
        *next++ = PAL_BUFFER(c->view.buffer);
        *next++ = PAL_STRUCT(c->view.spacing);
    }
    const uint32_t ordered =
        q->takes_order && !q->in_order && count >= FEWEST_SORTED && tree->shape.count > PAL_WIDTH;
    if (ordered)
        PAL_TRY(sort_points(tree, q, count));
    if (q->takes_order) {
        *next++ = (pal_argument){'u', sizeof ordered, &ordered};
        *next++ = PAL_BUFFER(q->order);
    }
    if (q->takes_guard)
        *next++ = PAL_BUFFER(tree->word);
    for (size_t i = 0; i < PAL_MAX_EXTRAS; i++)
        *next++ = q->extras[i];
    PAL_TRY(pal_launch(context, q->kernel, count, arguments));
    for (const pal_column *c = q->columns; c < q->columns + q->column_count; c++)
        if (c->kind != PAL_INPUT)
            PAL_TRY(pal_collect_output(context, &c->view,
                                       pal_slice(c->array, c->width, start, count), c->width));
    return PALPA_OK;
}

static palpa_status run_batches(palpa_hierarchy *tree, pal_query *q)
{
    const size_t count = q->columns[0].array.count;
    const size_t batch =
        palpa_context_device(tree->context)->type == PALPA_CPU ? CPU_BATCH : GPU_BATCH;
    const bool guarded = q->takes_guard && pal_limits_loops(tree->context);
    uint32_t cut_short = 0;
    if (guarded)
        PAL_TRY(pal_fill(tree->context, tree->word, 0, sizeof cut_short, 0));
    for (size_t start = 0; start < count; start += batch)
        PAL_TRY(run_batch(tree, q, start, count - start < batch ? count - start : batch));
    if (guarded)
        PAL_TRY(pal_read(tree->context, tree->word, 0, sizeof cut_short, &cut_short));
    if (cut_short)
        return PAL_FAIL(pal_error(tree->context), PALPA_DEVICE_ERROR,
                        "a query on this mesh takes more steps than this device's driver can loop "
                        "over; use another device");
    return PALPA_OK;
}

palpa_status pal_run_query(palpa_hierarchy *tree, pal_query *q)
{
    palpa_status status = run_batches(tree, q);
    for (pal_column *c = q->columns; c < q->columns + q->column_count; c++) {
        if (c->array.data)
            status = pal_wait_after(tree->context, status);
        pal_release(tree->context, &c->view.staging);
    }
    pal_release(tree->context, &q->keys);
    pal_release(tree->context, &q->order);
    pal_release_scratch(tree->context, &q->scratch);
    return status;
}

palpa_status palpa_cast_rays(palpa_hierarchy *hierarchy, palpa_array origins,
                             palpa_array directions, palpa_array distances, palpa_array triangles,
                             palpa_array barycentrics)
{
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    pal_query q = {.kernel = &pal_cast_rays_kernel,
                   5,
                   {{.name = "origins", origins, 3, PAL_INPUT},
                    {.name = "directions", directions, 3, PAL_INPUT},
                    {.name = "distances", distances, 1, PAL_REALS},
                    {.name = "triangles", triangles, 1, PAL_INDICES},
                    {.name = "barycentrics", barycentrics, 2, PAL_REALS}},
                   .takes_guard = true};
    PAL_TRY(pal_check_columns(hierarchy->context, &q));
    return pal_run_query(hierarchy, &q);
}
