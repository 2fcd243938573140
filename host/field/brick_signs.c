/* Which side of the surface bricks and cubes are on. The methods are in kernels/field/:
 * brick_signs.cl and rim_bounds.cl, or for a mesh with too long a rim, cube_sums.cl. */
#include <math.h>
#include <stdlib.h>

#include "field/bricks.h"

/* Of the winding number at a ball's centre, for each cell across the ball's cube. */
#define TOLERANCE 0x1p-8

enum {
    PIECES_A_BRICK = 16 /* for which there is room; the points of any more stay pending */
};

extern const pal_text pal_brick_signs_program[], pal_rim_bounds_program[], pal_cube_sums_program[];

const pal_kernel pal_split_bricks_kernel = {"split_bricks", pal_brick_signs_program, "sbubfububbb",
                                            PAL_SCALAR, sizeof(pal_grid)};
const pal_kernel pal_sign_pieces_kernel = {"sign_pieces", pal_brick_signs_program, "bbubbb",
                                           PAL_SCALAR, 0};
const pal_kernel pal_list_pending_kernel = {"list_pending", pal_brick_signs_program, "sbubbbb",
                                            PAL_SCALAR, sizeof(pal_grid)};
const pal_kernel pal_sign_points_kernel = {"sign_points", pal_brick_signs_program, "bbb",
                                           PAL_SCALAR, 0};
const pal_kernel pal_judge_balls_kernel = {"judge_balls", pal_rim_bounds_program, "bbffbbbub",
                                           PAL_IN_LANES, 0};
const pal_kernel pal_sum_cubes_kernel = {"sum_cubes", pal_cube_sums_program, "uubbbbubfsbufbubb",
                                         PAL_IN_LANES, sizeof(pal_grid)};

/* At the centres of job->balls, into job->answers. */
static palpa_status ask_at_centres(pal_brick_job *job, size_t count, pal_winding_answer answer,
                                   double tolerance)
{
    PAL_TRY(pal_reserve(job->context, &job->answers, count * sizeof(uint32_t)));
    const palpa_array centres = {.buffer = job->balls.memory,
                                 .count = count,
                                 .stride = sizeof(pal_ball),
                                 .type = PALPA_FLOAT32};
    return pal_queue_windings(job->field->tree, centres, answer, tolerance, job->answers);
}

/* Puts a verdict in job->answers for each of job->balls, which are round cubes of that side. */
static palpa_status judge_balls(pal_brick_job *job, size_t count, unsigned side)
{
    const palpa_hierarchy *tree = job->field->tree;
    const double tolerance = TOLERANCE * fmin(side, 2 * PAL_BRICK);
    /* This also fits the stretches. */
    PAL_TRY(ask_at_centres(job, count, PAL_WINDING_NUMBER, tolerance));
    return PAL_LAUNCH(job->context, &pal_judge_balls_kernel, count, PAL_BUFFER(job->balls),
                      PAL_BUFFER(job->answers), PAL_FLOAT(tolerance), PAL_FLOAT(pal_unit_of(tree)),
                      PAL_BUFFER(tree->vertices), PAL_BUFFER(tree->solid.loops),
                      PAL_BUFFER(tree->solid.stretches), PAL_UINT(tree->solid.stretch_count),
                      PAL_BUFFER(job->notes));
}

/* For some of job->bricks. */
static palpa_status sum_cubes(pal_brick_job *job, size_t start, size_t count, bool has_values)
{
    palpa_hierarchy *tree = job->field->tree;
    pal_parameters tuning;
    PAL_TRY(pal_get_parameters(job->context, &pal_sum_cubes_kernel, &tuning));
    PAL_TRY(pal_fit_moments(tree));
    PAL_TRY(pal_reserve(job->context, &job->answers, count * sizeof(uint32_t)));
    return PAL_LAUNCH(job->context, &pal_sum_cubes_kernel, count * tuning.lanes,
                      PAL_UINT(tree->shape.first_leaf), PAL_UINT(tree->shape.count),
                      PAL_BUFFER(tree->corners), PAL_BUFFER(tree->names),
                      PAL_BUFFER(tree->vertices), PAL_BUFFER(tree->solid.moments),
                      PAL_UINT(tree->solid.has_repeats), PAL_BUFFER(tree->solid.repeats),
                      PAL_FLOAT(pal_unit_of(tree)), PAL_STRUCT(job->grid), PAL_BUFFER(job->bricks),
                      PAL_UINT(start), PAL_FLOAT(job->slack), PAL_BUFFER(job->answers),
                      PAL_UINT(has_values), PAL_BUFFER(job->values), PAL_BUFFER(job->pending));
}

/* Reads a note, and clears it. */
static palpa_status take_note(pal_brick_job *job, unsigned which, uint32_t *note)
{
    PAL_TRY(pal_read_brick_note(job, which, note));
    return pal_fill(job->context, job->notes, which * sizeof *note, sizeof *note, 0);
}

/* Joins the pending points within cubes of that side, and signs the pieces that can be decided. */
static palpa_status sign_pieces(pal_brick_job *job, size_t start, size_t count, unsigned side)
{
    const size_t room = count * PIECES_A_BRICK;
    PAL_TRY(pal_reserve(job->context, &job->pieces, room * sizeof(pal_piece)));
    PAL_TRY(PAL_LAUNCH(job->context, &pal_split_bricks_kernel, count, PAL_STRUCT(job->grid),
                       PAL_BUFFER(job->bricks), PAL_UINT(start), PAL_BUFFER(job->values),
                       PAL_FLOAT(job->slack), PAL_UINT(side), PAL_BUFFER(job->pending),
                       PAL_UINT(room), PAL_BUFFER(job->pieces), PAL_BUFFER(job->balls),
                       PAL_BUFFER(job->notes)));
    uint32_t listed;
    PAL_TRY(take_note(job, PAL_NOTE_LISTED, &listed));
    const size_t pieces = listed < room ? listed : room;
    PAL_TRY(judge_balls(job, pieces, side));
    return PAL_LAUNCH(job->context, &pal_sign_pieces_kernel, pieces, PAL_BUFFER(job->pieces),
                      PAL_BUFFER(job->answers), PAL_UINT(start), PAL_BUFFER(job->values),
                      PAL_BUFFER(job->pending), PAL_BUFFER(job->notes));
}

static palpa_status sign_by_rim(pal_brick_job *job, size_t start, size_t count)
{
    PAL_TRY(pal_fill(job->context, job->pending, 0, count * sizeof(uint64_t), UINT32_MAX));
    uint32_t undecided = true;
    for (unsigned side = 2 * PAL_BRICK; side > 1 && undecided; side /= 2) {
        PAL_TRY(sign_pieces(job, start, count, side));
        if (job->field->tree->solid.stretch_count == 0)
            break;
        PAL_TRY(take_note(job, PAL_NOTE_UNDECIDED, &undecided));
    }
    return PALPA_OK;
}

static palpa_status sign_points(pal_brick_job *job, size_t start, size_t count)
{
    pal_buffer *places = &job->pieces;
    PAL_TRY(pal_reserve(job->context, places, count * PAL_BRICK_POINTS * sizeof(uint32_t)));
    PAL_TRY(PAL_LAUNCH(job->context, &pal_list_pending_kernel, count, PAL_STRUCT(job->grid),
                       PAL_BUFFER(job->bricks), PAL_UINT(start), PAL_BUFFER(job->pending),
                       PAL_BUFFER(job->balls), PAL_BUFFER(*places), PAL_BUFFER(job->notes)));
    uint32_t points;
    PAL_TRY(take_note(job, PAL_NOTE_LISTED, &points));
    PAL_TRY(ask_at_centres(job, points, PAL_INSIDE_FLAG, INFINITY));
    return PAL_LAUNCH(job->context, &pal_sign_points_kernel, points, PAL_BUFFER(*places),
                      PAL_BUFFER(job->answers), PAL_BUFFER(job->values));
}

palpa_status pal_sign_bricks(pal_brick_job *job, size_t start, size_t count)
{
    if (!job->field->def.signs)
        return PALPA_OK;
    PAL_TRY(pal_reserve(job->context, &job->pending, count * sizeof(uint64_t)));
    PAL_TRY(pal_reserve(job->context, &job->balls, count * PAL_BRICK_POINTS * sizeof(pal_ball)));
    PAL_TRY(pal_suits_rays(job->field->tree) ? sign_by_rim(job, start, count)
                                             : sum_cubes(job, start, count, true));
    return sign_points(job, start, count);
}

/* Round the cube of that side which holds this one. If that is twice as large, the centre is where
 * its halves meet, which is within a cell of each of them and so is within their bands. */
static pal_ball ball_holding(const pal_brick_job *job, pal_cube cube, unsigned side)
{
    const pal_grid *grid = &job->grid;
    pal_ball ball = {.radius = 0.87F * (float)(side - 1) * grid->spacing + job->slack};
    for (int axis = 0; axis < 3; axis++) {
        cube.first[axis] &= ~(side - 1);
        ball.centre[axis] = 0.5F * (coordinate_in_cube(*grid, cube, axis, side / 2 - 1) +
                                    coordinate_in_cube(*grid, cube, axis, side / 2));
    }
    return ball;
}

/* Room for as many as there are cubes. */
typedef struct questions {
    pal_ball *balls;
    uint32_t *answers;
    uint32_t *asked; /* for each cube, the number of its ball */
} questions;

/* For the cubes that are undecided. If `together`, the halves of one cube share a ball. */
static palpa_status judge_cubes(pal_brick_job *job, pal_cubes far, bool together, questions q,
                                uint32_t *verdicts)
{
    const unsigned side = far.cubes[0].side << together;
    uint32_t count = 0;
    for (size_t i = 0; i < far.count; i++) {
        const bool shares = together && i > 0 && are_halves_of_one(far.cubes[i - 1], far.cubes[i]);
        if (verdicts[i] == PAL_UNDECIDED && !shares)
            q.balls[count++] = ball_holding(job, far.cubes[i], side);
        q.asked[i] = count - 1;
    }
    if (count == 0)
        return PALPA_OK;
    PAL_TRY(pal_reserve(job->context, &job->balls, count * sizeof *q.balls));
    PAL_TRY(pal_queue_write(job->context, job->balls, 0, count * sizeof *q.balls, q.balls));
    PAL_TRY(judge_balls(job, count, side));
    PAL_TRY(pal_read(job->context, job->answers, 0, count * sizeof *q.answers, q.answers));
    for (size_t i = 0; i < far.count; i++)
        if (verdicts[i] == PAL_UNDECIDED)
            verdicts[i] = q.answers[q.asked[i]];
    return PALPA_OK;
}

palpa_status pal_sign_far_cubes(pal_brick_job *job, pal_cubes far, uint32_t *verdicts)
{
    const bool signs = job->field->def.signs;
    for (size_t i = 0; i < far.count; i++)
        verdicts[i] = signs ? PAL_UNDECIDED : PAL_OUTSIDE;
    if (!signs || far.count == 0)
        return PALPA_OK;
    if (!pal_suits_rays(job->field->tree)) {
        PAL_TRY(pal_queue_cubes(job, far.cubes, far.count));
        for (size_t start = 0; start < far.count; start += PAL_BRICKS_AT_ONCE) {
            const size_t count = pal_batch_of_bricks(start, far.count);
            PAL_TRY(sum_cubes(job, start, count, false));
            PAL_TRY(pal_read(job->context, job->answers, 0, count * sizeof *verdicts,
                             verdicts + start));
        }
        return PALPA_OK;
    }
    const questions q = {malloc(far.count * sizeof *q.balls), malloc(far.count * sizeof *q.answers),
                         malloc(far.count * sizeof *q.asked)};
    palpa_status status = q.balls && q.answers && q.asked ? judge_cubes(job, far, true, q, verdicts)
                                                          : PAL_NO_MEMORY(pal_error(job->context));
    if (status == PALPA_OK)
        status = judge_cubes(job, far, false, q, verdicts);
    status = pal_wait_after(job->context, status);
    free(q.balls);
    free(q.answers);
    free(q.asked);
    return status;
}
