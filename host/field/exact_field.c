/* Building exact fields, and updating them in part. */
#include <math.h>
#include <stdlib.h>

#include "field/bricks.h"

/* An update that would measure more than this share of the stored points gives way to a build. */
#define MOST_STALE 0.75

static pal_grid_box whole_grid(const pal_grid *grid)
{
    return (pal_grid_box){{0, 0, 0}, {grid->shape[0], grid->shape[1], grid->shape[2]}};
}

/* Once the batches before the one at `start` are done. */
static palpa_status report_batch(const pal_brick_job *job, size_t start)
{
    if (start > 0)
        PAL_TRY(palpa_finish(job->context));
    return pal_report_field_progress(job->field, (double)start / (double)job->list.count);
}

static palpa_status build(pal_brick_job *job, const pal_grid_box *box, pal_samples *fresh)
{
    PAL_TRY(pal_list_bricks(job, box));
    PAL_TRY(pal_make_room_for_bricks(job, fresh));
    const size_t total = job->list.count;
    for (size_t start = 0; start < total; start += PAL_BRICKS_AT_ONCE) {
        const size_t count = pal_batch_of_bricks(start, total);
        PAL_TRY(report_batch(job, start));
        PAL_TRY(pal_send_bricks(job, start, count));
        PAL_TRY(pal_measure_bricks(job, 0, count));
        PAL_TRY(pal_sign_bricks(job, 0, count));
        PAL_TRY(pal_store_bricks(job, fresh, 0, count));
    }
    fresh->rim_stamp = job->field->tree->solid.made_stamp;
    fresh->place_stamp = job->field->tree->place_stamp;
    return PALPA_OK;
}

palpa_status pal_build_exact_within(palpa_field *field, const pal_grid_box *box, pal_samples *fresh)
{
    pal_brick_job job;
    const palpa_status status = pal_begin_bricks(field, &fresh->grid, &job);
    return pal_end_bricks(&job, status == PALPA_OK ? build(&job, box, fresh) : status);
}

palpa_status pal_build_exact(palpa_field *field, pal_samples *fresh)
{
    const pal_grid_box box = whole_grid(&fresh->grid);
    return pal_build_exact_within(field, &box, fresh);
}

/* What new vertices have done. */
typedef struct change {
    double min[3], max[3]; /* round both places of the triangles that moved */
    uint32_t rim_moved;
} change;

static palpa_status find_change(pal_brick_job *job, change *c)
{
    const palpa_field *field = job->field;
    const palpa_hierarchy *tree = field->tree;
    PAL_TRY(pal_reserve(job->context, &job->moves, tree->nodes.size));
    size_t count = pal_blocks(tree->shape.count, PAL_WIDTH);
    for (size_t first = tree->shape.first_leaf; first > 0; first = (first - 1) / PAL_WIDTH) {
        const size_t parents = pal_blocks(count, PAL_WIDTH);
        PAL_TRY(PAL_LAUNCH(job->context, &pal_box_moves_kernel, parents * PAL_WIDTH,
                           PAL_STRUCT(tree->shape), PAL_BUFFER(tree->corners),
                           PAL_BUFFER(field->vertices), PAL_BUFFER(tree->vertices), PAL_UINT(first),
                           PAL_UINT(count), PAL_BUFFER(job->moves)));
        count = parents;
    }
    PAL_TRY(PAL_LAUNCH(job->context, &pal_check_rim_kernel,
                       field->def.signs ? tree->solid.rim_length : 0, PAL_BUFFER(tree->solid.loops),
                       PAL_BUFFER(field->vertices), PAL_BUFFER(tree->vertices),
                       PAL_BUFFER(job->notes)));
    pal_node root;
    PAL_TRY(pal_queue_read(job->context, job->moves, 0, offsetof(pal_node, looseness), &root));
    PAL_TRY(
        pal_wait_after(job->context, pal_read_brick_note(job, PAL_NOTE_RIM_MOVED, &c->rim_moved)));
    for (int axis = 0; axis < 3; axis++) {
        c->min[axis] = INFINITY;
        c->max[axis] = -INFINITY;
        for (int k = 0; k < PAL_WIDTH; k++) {
            c->min[axis] = fmin(c->min[axis], root.min[axis][k]);
            c->max[axis] = fmax(c->max[axis], root.max[axis][k]);
        }
    }
    c->rim_moved |= field->def.signs && field->samples.rim_stamp != tree->solid.made_stamp;
    return PALPA_OK;
}

/* Where the field may change. A rim that has moved changes winding numbers everywhere. */
static pal_grid_box box_to_search(const pal_brick_job *job, const change *c)
{
    const pal_grid *grid = &job->grid;
    pal_grid_box box = whole_grid(grid);
    const double reach = grid->band * (1 + 0x1p-16) + 2 * job->slack;
    for (int axis = 0; axis < 3 && grid->band > 0 && !c->rim_moved; axis++) {
        const double first = ceil((c->min[axis] - reach - grid->origin[axis]) / grid->spacing);
        const double last = floor((c->max[axis] + reach - grid->origin[axis]) / grid->spacing);
        box.first[axis] = (uint32_t)fmin(fmax(first, 0), grid->shape[axis]);
        box.end[axis] = (uint32_t)fmin(fmax(last + 1, 0), grid->shape[axis]);
    }
    return box;
}

static palpa_status fetch_table(pal_brick_job *job, const pal_samples *samples)
{
    const size_t bytes = samples->table_length * sizeof(uint32_t);
    job->table = (pal_brick_table){.entries = malloc(bytes),
                                   samples->table_length,
                                   samples->values.size / sizeof(float) / PAL_BRICK_POINTS};
    if (!job->table.entries)
        return PAL_NO_MEMORY(pal_error(job->context));
    return pal_read(job->context, samples->table, 0, bytes, job->table.entries);
}

static palpa_status find_stale(pal_brick_job *job, uint32_t *states)
{
    const pal_samples *samples = &job->field->samples;
    const size_t total = job->list.count;
    PAL_TRY(pal_queue_cubes(job, job->list.cubes, total));
    PAL_TRY(pal_reserve(job->context, &job->answers, total * sizeof *states));
    for (size_t start = 0; start < total; start += PAL_BRICKS_AT_ONCE)
        PAL_TRY(PAL_LAUNCH(
            job->context, &pal_find_stale_bricks_kernel, pal_batch_of_bricks(start, total),
            PAL_UINT(job->field->tree->shape.first_leaf), PAL_BUFFER(job->moves),
            PAL_STRUCT(job->grid), PAL_BUFFER(samples->table), PAL_BUFFER(samples->values),
            PAL_FLOAT(job->slack), PAL_BUFFER(job->bricks), PAL_UINT(start),
            PAL_BUFFER(job->answers), PAL_BUFFER(job->notes)));
    PAL_TRY(pal_check_brick_loops(job));
    return pal_read(job->context, job->answers, 0, total * sizeof *states, states);
}

/* Leaves in the list the stale bricks, and after them the others that need signs. While the rim
 * stays, a winding number changes only where a triangle has swept past, and bricks there are stale.
 */
static palpa_status keep_changing(pal_brick_job *job, bool rim_moved, size_t *stale_count)
{
    const pal_cubes all = job->list;
    uint32_t *states = malloc((all.count + 1) * sizeof *states);
    pal_cubes kept = {.cubes = malloc((all.count + 1) * sizeof *kept.cubes)};
    const palpa_status status = states && kept.cubes
                                    ? pal_wait_after(job->context, find_stale(job, states))
                                    : PAL_NO_MEMORY(pal_error(job->context));
    for (size_t i = 0; i < all.count && status == PALPA_OK; i++)
        if (states[i] == PAL_STALE)
            kept.cubes[kept.count++] = all.cubes[i];
    *stale_count = kept.count;
    for (size_t i = 0; i < all.count && status == PALPA_OK; i++)
        if (states[i] == PAL_NOT_STORED || (states[i] == PAL_STILL_RIGHT && rim_moved))
            kept.cubes[kept.count++] = all.cubes[i];
    job->list = kept;
    free(all.cubes);
    free(states);
    return status;
}

/* The first `stale` bricks of the list are measured, and the others keep their distances. Nothing
 * is written to the field before all of them are done. */
static palpa_status patch(pal_brick_job *job, size_t stale)
{
    pal_samples *samples = &job->field->samples;
    const size_t total = job->list.count;
    PAL_TRY(pal_send_bricks(job, 0, total));
    for (size_t start = 0; start < total; start += PAL_BRICKS_AT_ONCE) {
        const size_t count = pal_batch_of_bricks(start, total);
        const size_t measured = start < stale ? pal_batch_of_bricks(start, stale) : 0;
        PAL_TRY(report_batch(job, start));
        PAL_TRY(pal_measure_bricks(job, start, measured));
        PAL_TRY(pal_load_bricks(job, samples, start + measured, count - measured));
        PAL_TRY(pal_sign_bricks(job, start, count));
    }
    PAL_TRY(pal_make_room_for_bricks(job, samples));
    samples->rim_stamp = job->field->tree->solid.made_stamp;
    samples->place_stamp = job->field->tree->place_stamp;
    return pal_store_bricks(job, samples, 0, total);
}

static palpa_status update(pal_brick_job *job, bool *too_much)
{
    palpa_field *field = job->field;
    change c;
    PAL_TRY(find_change(job, &c));
    if (c.min[0] > c.max[0] && !c.rim_moved) {
        field->info.change = PALPA_UNCHANGED;
        field->info.recomputed = 0;
        return PALPA_OK;
    }
    PAL_TRY(pal_orient_moved_boxes(field->tree, field->samples.place_stamp, job->moves));
    const pal_grid_box searched = box_to_search(job, &c);
    if (job->grid.band > 0)
        PAL_TRY(fetch_table(job, &field->samples));
    PAL_TRY(pal_list_bricks(job, &searched));
    size_t stale;
    PAL_TRY(keep_changing(job, c.rim_moved, &stale));
    const size_t points = stale * PAL_BRICK_POINTS;
    *too_much =
        (double)points > MOST_STALE * (double)field->samples.points ||
        job->list.count * PAL_BRICK_POINTS * sizeof(float) > pal_largest_buffer(job->context);
    if (*too_much)
        return PALPA_OK;
    PAL_TRY(patch(job, stale));
    field->samples.patched = searched;
    field->info.change = PALPA_PATCHED;
    field->info.recomputed = points;
    return PALPA_OK;
}

palpa_status pal_update_exact(palpa_field *field, bool *too_much)
{
    pal_brick_job job;
    const palpa_status status = pal_begin_bricks(field, &field->samples.grid, &job);
    return pal_end_bricks(&job, status == PALPA_OK ? update(&job, too_much) : status);
}
