/* The steps that builds and updates of exact fields share. */
#include "field/bricks.h"

#include <math.h>
#include <stdlib.h>

#include "palpa/inside.h"

extern const pal_text pal_brick_distances_program[], pal_brick_changes_program[];

const pal_kernel pal_measure_bricks_kernel = {"measure_bricks", pal_brick_distances_program,
                                              "uubbbbbsbububb", PAL_IN_LANES, sizeof(pal_grid)};
const pal_kernel pal_probe_cubes_kernel = {"probe_cubes", pal_brick_distances_program,
                                           "uubbbbbsbfbb", PAL_IN_LANES, sizeof(pal_grid)};
const pal_kernel pal_load_bricks_kernel = {"load_bricks", pal_brick_changes_program, "sbbbbubub",
                                           PAL_SCALAR, sizeof(pal_grid)};
const pal_kernel pal_store_bricks_kernel = {"store_bricks", pal_brick_changes_program, "sbbbbubub",
                                            PAL_SCALAR, sizeof(pal_grid)};
const pal_kernel pal_check_rim_kernel = {"check_rim", pal_brick_changes_program, "bbbb", PAL_SCALAR,
                                         0};
const pal_kernel pal_box_moves_kernel = {"box_moves", pal_brick_changes_program, "sbbbuub",
                                         PAL_SCALAR, sizeof(pal_tree_shape)};
const pal_kernel pal_find_stale_bricks_kernel = {"find_stale_bricks", pal_brick_changes_program,
                                                 "ubsbbfbubb", PAL_SCALAR, sizeof(pal_grid)};

const pal_kernel *const pal_brick_kernels[] = {
    &pal_measure_bricks_kernel,    &pal_probe_cubes_kernel,
    &pal_split_bricks_kernel,      &pal_judge_balls_kernel,
    &pal_sign_pieces_kernel,       &pal_list_pending_kernel,
    &pal_sign_points_kernel,       &pal_sum_cubes_kernel,
    &pal_load_bricks_kernel,       &pal_store_bricks_kernel,
    &pal_check_rim_kernel,         &pal_box_moves_kernel,
    &pal_find_stale_bricks_kernel, NULL};

static double longest_side(const double min[3], const double max[3])
{
    return fmax(fmax(max[0] - min[0], max[1] - min[1]), max[2] - min[2]);
}

/* A distance is off by a few roundings of its triangle's size, and a grid point by two of its
 * coordinates. */
static float slack_for(const palpa_field *field, const pal_grid *grid)
{
    double largest = 0;
    for (int axis = 0; axis < 3; axis++)
        largest = fmax(largest, fmaxf(fabsf(grid->origin[axis]),
                                      fabsf(grid_coordinate(*grid, axis, grid->shape[axis] - 1))));
    const double size = fmax(longest_side(field->tree->info.min, field->tree->info.max),
                             longest_side(field->min, field->max));
    return (float)(0x1p-17 * (size + grid->spacing) + 0x1p-21 * largest);
}

palpa_status pal_begin_bricks(palpa_field *field, const pal_grid *grid, pal_brick_job *job)
{
    *job = (pal_brick_job){.context = field->context, field, *grid, slack_for(field, grid)};
    if (field->def.signs)
        PAL_TRY(palpa_prepare_inside(field->tree));
    PAL_TRY(pal_reserve(job->context, &job->notes, PAL_NOTES * sizeof(uint32_t)));
    return pal_fill(job->context, job->notes, 0, PAL_NOTES * sizeof(uint32_t), 0);
}

palpa_status pal_end_bricks(pal_brick_job *job, palpa_status status)
{
    status = pal_wait_after(job->context, status);
    pal_buffer *const buffers[] = {&job->bricks,  &job->values,  &job->triangles,
                                   &job->notes,   &job->pieces,  &job->balls,
                                   &job->pending, &job->answers, &job->moves};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(job->context, buffers[i]);
    free(job->list.cubes);
    free(job->table.entries);
    return status;
}

palpa_status pal_read_brick_note(pal_brick_job *job, unsigned which, uint32_t *note)
{
    uint32_t notes[PAL_NOTES];
    PAL_TRY(pal_read(job->context, job->notes, 0, sizeof notes, notes));
    *note = notes[which];
    if (notes[PAL_NOTE_CUT_SHORT])
        return PAL_FAIL(pal_error(job->context), PALPA_DEVICE_ERROR,
                        "a field of this mesh takes more steps than this device's driver can loop "
                        "over");
    return PALPA_OK;
}

palpa_status pal_check_brick_loops(pal_brick_job *job)
{
    uint32_t cut_short;
    return pal_limits_loops(job->context) ? pal_read_brick_note(job, PAL_NOTE_CUT_SHORT, &cut_short)
                                          : PALPA_OK;
}

palpa_status pal_queue_cubes(pal_brick_job *job, const pal_cube *cubes, size_t count)
{
    PAL_TRY(pal_reserve(job->context, &job->bricks, count * sizeof *cubes));
    return pal_queue_write(job->context, job->bricks, 0, count * sizeof *cubes, cubes);
}

palpa_status pal_send_bricks(pal_brick_job *job, size_t start, size_t count)
{
    const size_t bytes = count * PAL_BRICK_POINTS * sizeof(float);
    PAL_TRY(pal_reserve(job->context, &job->values, bytes));
    PAL_TRY(pal_reserve(job->context, &job->triangles, job->field->def.triangles ? bytes : 0));
    return pal_queue_cubes(job, job->list.cubes + start, count);
}

palpa_status pal_measure_bricks(pal_brick_job *job, size_t start, size_t count)
{
    palpa_hierarchy *tree = job->field->tree;
    PAL_TRY(pal_orient_boxes(tree));
    pal_parameters tuning;
    PAL_TRY(pal_get_parameters(job->context, &pal_measure_bricks_kernel, &tuning));
    const size_t each = tuning.lanes > 1 ? tuning.lanes : PAL_BRICK_POINTS;
    PAL_TRY(PAL_LAUNCH(
        job->context, &pal_measure_bricks_kernel, count * each, PAL_UINT(tree->shape.first_leaf),
        PAL_UINT(tree->shape.count), PAL_BUFFER(tree->nodes), PAL_BUFFER(tree->corners),
        PAL_BUFFER(tree->names), PAL_BUFFER(tree->vertices), PAL_BUFFER(tree->oriented),
        PAL_STRUCT(job->grid), PAL_BUFFER(job->bricks), PAL_UINT(start), PAL_BUFFER(job->values),
        PAL_UINT(job->field->def.triangles), PAL_BUFFER(job->triangles), PAL_BUFFER(job->notes)));
    return pal_check_brick_loops(job);
}

static palpa_status move_bricks(pal_brick_job *job, const pal_kernel *kernel,
                                const pal_samples *samples, size_t start, size_t count)
{
    return PAL_LAUNCH(job->context, kernel, count, PAL_STRUCT(job->grid),
                      PAL_BUFFER(samples->table), PAL_BUFFER(samples->values),
                      PAL_BUFFER(samples->triangles), PAL_BUFFER(job->bricks), PAL_UINT(start),
                      PAL_BUFFER(job->values), PAL_UINT(job->field->def.triangles),
                      PAL_BUFFER(job->triangles));
}

palpa_status pal_load_bricks(pal_brick_job *job, const pal_samples *from, size_t start,
                             size_t count)
{
    return move_bricks(job, &pal_load_bricks_kernel, from, start, count);
}

palpa_status pal_store_bricks(pal_brick_job *job, const pal_samples *to, size_t start, size_t count)
{
    return move_bricks(job, &pal_store_bricks_kernel, to, start, count);
}
