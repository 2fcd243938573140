/* The steps that builds and updates of exact fields share. */
#include "field/bricks.h"

#include <math.h>
#include <stdlib.h>

#include "palpa/inside.h"

/* Of the winding number at a piece's centre, and of what rounding adds to it. */
#define RAY_TOLERANCE 0x1p-5
#define SUM_TOLERANCE 0x1p-4
#define ROUNDING 0x1p-8

extern const pal_text pal_brick_distances_program[], pal_brick_signs_program[],
    pal_brick_changes_program[];

const pal_kernel pal_measure_bricks_kernel = {"measure_bricks", pal_brick_distances_program,
                                              "uubbbbbsbububb", PAL_IN_LANES, sizeof(pal_grid)};
const pal_kernel pal_probe_balls_kernel = {"probe_balls", pal_brick_distances_program, "sbbbbbbfbb",
                                           PAL_IN_LANES, sizeof(pal_tree_shape)};
const pal_kernel pal_split_bricks_kernel = {"split_bricks", pal_brick_signs_program, "sbubfbb",
                                            PAL_SCALAR, sizeof(pal_grid)};
const pal_kernel pal_judge_pieces_kernel = {"judge_pieces", pal_brick_signs_program, "bbffbbbuubb",
                                            PAL_SCALAR, 0};
const pal_kernel pal_sign_pieces_kernel = {"sign_pieces", pal_brick_signs_program, "sbbbbbb",
                                           PAL_SCALAR, sizeof(pal_grid)};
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

const pal_kernel *const pal_brick_kernels[] = {&pal_measure_bricks_kernel,
                                               &pal_probe_balls_kernel,
                                               &pal_split_bricks_kernel,
                                               &pal_judge_pieces_kernel,
                                               &pal_sign_pieces_kernel,
                                               &pal_load_bricks_kernel,
                                               &pal_store_bricks_kernel,
                                               &pal_check_rim_kernel,
                                               &pal_box_moves_kernel,
                                               &pal_find_stale_bricks_kernel,
                                               NULL};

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
    pal_buffer *const buffers[] = {&job->bricks, &job->values,  &job->triangles, &job->notes,
                                   &job->pieces, &job->singles, &job->answers,   &job->moves};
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

palpa_status pal_send_bricks(pal_brick_job *job, size_t start, size_t count)
{
    const size_t bytes = count * PAL_BRICK_POINTS * sizeof(float);
    PAL_TRY(pal_reserve(job->context, &job->values, bytes));
    PAL_TRY(pal_reserve(job->context, &job->triangles, job->field->def.triangles ? bytes : 0));
    return pal_upload(job->context, &job->bricks, count * sizeof(pal_cube),
                      job->list.cubes + start);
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
    uint32_t cut_short;
    return pal_read_brick_note(job, PAL_NOTE_CUT_SHORT, &cut_short);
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

static palpa_array centres_of(pal_buffer pieces, size_t count)
{
    return (palpa_array){.buffer = pieces.memory,
                         .count = count,
                         .stride = sizeof(pal_piece),
                         .type = PALPA_FLOAT32};
}

static palpa_array answers_as(const pal_brick_job *job, palpa_type type, size_t count)
{
    return (palpa_array){.buffer = job->answers.memory, .count = count, .type = type};
}

palpa_status pal_judge_pieces(pal_brick_job *job, size_t count)
{
    palpa_hierarchy *tree = job->field->tree;
    PAL_TRY(pal_reserve(job->context, &job->answers, count * sizeof(uint32_t)));
    const bool by_rim = pal_suits_rays(tree);
    const double tolerance = by_rim ? RAY_TOLERANCE : SUM_TOLERANCE;
    if (!by_rim)
        PAL_TRY(pal_fit_moments(tree));
    /* By the rim, this also fits the stretches. */
    PAL_TRY(palpa_find_winding_numbers(tree, centres_of(job->pieces, count), tolerance,
                                       answers_as(job, PALPA_FLOAT32, count)));
    return PAL_LAUNCH(job->context, &pal_judge_pieces_kernel, count, PAL_BUFFER(job->pieces),
                      PAL_BUFFER(job->answers), PAL_FLOAT(tolerance + ROUNDING),
                      PAL_FLOAT(pal_unit_for(longest_side(tree->info.min, tree->info.max))),
                      PAL_BUFFER(tree->vertices), PAL_BUFFER(tree->solid.loops),
                      PAL_BUFFER(tree->solid.stretches), PAL_UINT(tree->solid.stretch_count),
                      PAL_UINT(by_rim ? 0 : tree->shape.first_leaf),
                      PAL_BUFFER(tree->solid.moments), PAL_BUFFER(job->notes));
}

/* Reads how many pieces were listed, and starts the count again. */
static palpa_status take_count(pal_brick_job *job, uint32_t *count)
{
    PAL_TRY(pal_read_brick_note(job, PAL_NOTE_PIECES, count));
    return pal_fill(job->context, job->notes, PAL_NOTE_PIECES * sizeof *count, sizeof *count, 0);
}

static palpa_status apply_answers(pal_brick_job *job, pal_buffer pieces, size_t count)
{
    return PAL_LAUNCH(job->context, &pal_sign_pieces_kernel, count, PAL_STRUCT(job->grid),
                      PAL_BUFFER(job->bricks), PAL_BUFFER(pieces), PAL_BUFFER(job->answers),
                      PAL_BUFFER(job->values), PAL_BUFFER(job->singles), PAL_BUFFER(job->notes));
}

palpa_status pal_sign_bricks(pal_brick_job *job, size_t start, size_t count)
{
    if (!job->field->def.signs)
        return PALPA_OK;
    const size_t most = count * PAL_BRICK_POINTS * sizeof(pal_piece);
    PAL_TRY(pal_reserve(job->context, &job->pieces, most));
    PAL_TRY(pal_reserve(job->context, &job->singles, most));
    PAL_TRY(PAL_LAUNCH(job->context, &pal_split_bricks_kernel, count, PAL_STRUCT(job->grid),
                       PAL_BUFFER(job->bricks), PAL_UINT(start), PAL_BUFFER(job->values),
                       PAL_FLOAT(job->slack), PAL_BUFFER(job->pieces), PAL_BUFFER(job->notes)));
    uint32_t pieces, singles;
    PAL_TRY(take_count(job, &pieces));
    PAL_TRY(pal_judge_pieces(job, pieces));
    PAL_TRY(apply_answers(job, job->pieces, pieces));
    PAL_TRY(take_count(job, &singles));
    if (singles == 0)
        return PALPA_OK;
    PAL_TRY(pal_reserve(job->context, &job->answers, singles * sizeof(uint32_t)));
    PAL_TRY(palpa_find_inside(job->field->tree, centres_of(job->singles, singles),
                              answers_as(job, PALPA_UINT32, singles)));
    return apply_answers(job, job->singles, singles);
}
