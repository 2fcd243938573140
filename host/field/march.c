/* Red and black tiles take turns. A clock holds back those that are not yet due, which orders the
 * work much as a heap would, so that few tiles are swept before their neighbours upwind are done.
 */
#include "field/march.h"

#include <math.h>
#include <stddef.h>

#include "field/field.h"
#include "runtime/float_mode.h"

#define TURNS_BETWEEN_WAITS 8

/* Cells by which the clock moves for each turn. While turns sweep few tiles, their launches cost
 * more than sweeps out of order would, and it keeps up with the front. */
#define TICK 1
#define QUICK_TICK PAL_BRICK
#define FEW_TILES 512

#define TILES_AN_ITEM                                                                              \
    2048 /* of the box, on a CPU, so that enough are due at once to fill its lanes */

extern const pal_text pal_sweep_program[], pal_march_program[];

static const pal_kernel sweep_kernel = {"sweep_tiles", pal_sweep_program, "suuuufffbbbb",
                                        PAL_IN_LANES, sizeof(pal_tiling)};
static const pal_kernel next_kernel = {"find_next_due", pal_march_program, "sbb", PAL_SCALAR,
                                       sizeof(pal_tiling)};
static const pal_kernel seed_kernel = {"seed_from_levels", pal_march_program, "sbuubbbb",
                                       PAL_SCALAR, sizeof(pal_tiling)};
static const pal_kernel sign_kernel = {"sign_by_levels", pal_march_program, "sbbuubuu", PAL_SCALAR,
                                       sizeof(pal_tiling)};

const pal_kernel *const pal_march_kernels[] = {&sweep_kernel, &next_kernel, &seed_kernel,
                                               &sign_kernel, NULL};

static palpa_status fill_anew(palpa_context *context, pal_buffer *buffer, size_t words, uint word)
{
    PAL_TRY(pal_reserve(context, buffer, words * sizeof word));
    return pal_fill(context, *buffer, 0, words * sizeof word, word);
}

palpa_status pal_start_march(palpa_context *context, pal_march *march, const pal_grid *grid)
{
    pal_tiling *tiling = &march->tiling;
    *tiling = (pal_tiling){.grid = *grid};
    size_t numbers = 1;
    for (int axis = 0; axis < 3; axis++) {
        tiling->high[axis] = tiling->tiles[axis] = (uint)pal_blocks(grid->shape[axis], PAL_BRICK);
        numbers *= tiling->tiles[axis] | 1;
    }
    tiling->slots = (uint)pal_padded(pal_blocks(numbers, 2));
    const size_t tile_bytes = PAL_BRICK_POINTS * sizeof(float),
                 outside = count_tiles(*tiling) * tile_bytes;
    PAL_TRY(pal_reserve(context, &march->times, outside + tile_bytes));
    PAL_TRY(pal_fill(context, march->times, outside, tile_bytes, as_uint(-PAL_FAR)));
    PAL_TRY(fill_anew(context, &march->due, 2 * (size_t)tiling->slots, as_uint(PAL_FAR)));
    PAL_TRY(fill_anew(context, &march->marks, 2 * (size_t)tiling->slots, 0));
    PAL_TRY(pal_reserve(context, &march->reported, sizeof march->report));
    return pal_clear_march_report(context, march);
}

void pal_release_march(palpa_context *context, pal_march *march)
{
    pal_release(context, &march->times);
    pal_release(context, &march->due);
    pal_release(context, &march->marks);
    pal_release(context, &march->reported);
}

size_t pal_tiles_in_box(const pal_tiling *tiling)
{
    size_t tiles = 1;
    for (int axis = 0; axis < 3; axis++)
        tiles *= tiling->high[axis] - tiling->low[axis];
    return tiles;
}

palpa_status pal_clear_march_report(palpa_context *context, pal_march *march)
{
    static const pal_march_report blank = {.low = {UINT32_MAX, UINT32_MAX, UINT32_MAX}};
    return pal_queue_write(context, march->reported, 0, sizeof blank, &blank);
}

palpa_status pal_read_march_report(palpa_context *context, pal_march *march)
{
    return pal_read(context, march->reported, 0, sizeof march->report, &march->report);
}

static palpa_status find_next_due(palpa_context *context, pal_march *march, float *next)
{
    const pal_tiling *tiling = &march->tiling;
    const size_t rows = pal_tiles_in_box(tiling) / (tiling->high[2] - tiling->low[2]);
    PAL_TRY(pal_fill(context, march->reported, offsetof(pal_march_report, next), sizeof(uint),
                     as_uint(PAL_FAR)));
    PAL_TRY(PAL_LAUNCH(context, &next_kernel, rows, PAL_STRUCT(*tiling), PAL_BUFFER(march->due),
                       PAL_BUFFER(march->reported)));
    PAL_TRY(pal_read_march_report(context, march));
    *next = as_float(march->report.next);
    return PALPA_OK;
}

/* Of each colour's slots, those of the box, and how many of them make an element. */
typedef struct slot_span {
    size_t start, end, run;
} slot_span;

static palpa_status find_span(palpa_context *context, const pal_tiling *tiling, slot_span *span)
{
    pal_parameters tuning;
    PAL_TRY(pal_get_parameters(context, &sweep_kernel, &tuning));
    const size_t layer = (size_t)(tiling->tiles[1] | 1) * (tiling->tiles[2] | 1);
    span->start = tiling->low[0] * layer / 2 / 16 * 16;
    span->end = pal_padded(pal_blocks(tiling->high[0] * layer, 2));
    const size_t items = pal_blocks(pal_tiles_in_box(tiling), TILES_AN_ITEM);
    const palpa_device_info *device = palpa_context_device(context);
    const bool shared =
        device->type == PALPA_CPU && tuning.lanes > 1 && items >= 2 * (size_t)device->compute_units;
    span->run = shared ? pal_blocks(span->end - span->start, items * tuning.lanes) : 1;
    return PALPA_OK;
}

palpa_status pal_run_march(palpa_context *context, pal_march *march, const pal_march_run *run)
{
    const pal_tiling *tiling = &march->tiling;
    const float rise = run->slack > 0 ? run->slack : PAL_FAR;
    const double usual = (double)pal_tiles_in_box(tiling);
    slot_span span;
    PAL_TRY(find_span(context, tiling, &span));
    double now = 0;
    for (bool begun = false;; begun = true) {
        const uint32_t before = march->report.sweeps;
        float next = 0;
        PAL_TRY(find_next_due(context, march, &next));
        const uint32_t sweeps = march->report.sweeps;
        if (next == PAL_FAR || (run->most_sweeps && sweeps > run->most_sweeps))
            return PALPA_OK;
        if (run->progress.report &&
            !run->progress.report(run->progress.user, sweeps / (sweeps + usual)))
            return PAL_FAIL(pal_error(context), PALPA_CANCELLED, "the field was cancelled");
        now = fmax(now, next);
        const bool few = begun && sweeps - before < FEW_TILES * TURNS_BETWEEN_WAITS;
        for (int turn = 0; turn < TURNS_BETWEEN_WAITS; turn++) {
            now += few ? QUICK_TICK : TICK;
            PAL_TRY(PAL_LAUNCH(context, &sweep_kernel, pal_blocks(span.end - span.start, span.run),
                               PAL_STRUCT(*tiling), PAL_UINT(turn % 2), PAL_UINT(span.start),
                               PAL_UINT(span.end), PAL_UINT(span.run), PAL_FLOAT(now),
                               PAL_FLOAT(run->slack), PAL_FLOAT(rise), PAL_MARCH(march)));
        }
    }
}

typedef struct redistancing {
    pal_march march;
    pal_view levels, distances;
} redistancing;

#define LOOSE_VIEW(view)                                                                           \
    PAL_BUFFER((view).buffer), PAL_UINT((view).spacing.offset), PAL_UINT((view).spacing.stride)

static palpa_status check_points(palpa_context *context, const pal_grid *grid, palpa_array array,
                                 const char *what)
{
    PAL_TRY(pal_check_array(context, array, 1, false, what));
    if (array.count != pal_grid_points(grid))
        return PAL_REFUSE(context, "there are %zu %s, but the grid has %zu points", array.count,
                          what, pal_grid_points(grid));
    return PALPA_OK;
}

static palpa_status redistance(palpa_context *context, redistancing *r, const palpa_grid *given,
                               palpa_array values, palpa_array distances)
{
    pal_march *march = &r->march;
    pal_grid grid;
    PAL_TRY(pal_check_grid(context, given, &grid));
    PAL_TRY(pal_check_dense(context, &grid, 2 * sizeof(float)));
    PAL_TRY(check_points(context, &grid, values, "values"));
    PAL_TRY(check_points(context, &grid, distances, "distances"));
    PAL_TRY(pal_view_input(context, &r->levels, values, 1));
    PAL_TRY(pal_start_march(context, march, &grid));
    PAL_TRY(PAL_LAUNCH(context, &seed_kernel, count_tiles(march->tiling), PAL_STRUCT(march->tiling),
                       LOOSE_VIEW(r->levels), PAL_MARCH(march)));
    PAL_TRY(pal_read_march_report(context, march));
    if (march->report.faulty)
        return PAL_REFUSE(context, "one of the values is NaN, infinite, or too large for float32");
    if (march->report.seeded == 0)
        return PAL_REFUSE(context, "the values are all above 0 or all below it, so there is no "
                                   "surface to measure from");
    PAL_TRY(pal_run_march(context, march, &(pal_march_run){0}));
    /* The copy of a host array serves for the answers too. */
    r->distances.staging = r->levels.staging;
    r->levels.staging = (pal_buffer){0};
    PAL_TRY(pal_view_output(context, &r->distances, distances, 1));
    PAL_TRY(PAL_LAUNCH(context, &sign_kernel, count_tiles(march->tiling), PAL_STRUCT(march->tiling),
                       PAL_BUFFER(march->times), LOOSE_VIEW(r->levels), LOOSE_VIEW(r->distances)));
    return pal_collect_output(context, &r->distances, distances, 1);
}

palpa_status palpa_redistance(palpa_context *context, const palpa_grid *grid, palpa_array values,
                              palpa_array distances)
{
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    redistancing r = {0};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status =
        pal_wait_after(context, redistance(context, &r, grid, values, distances));
    pal_release_march(context, &r.march);
    pal_release(context, &r.levels.staging);
    pal_release(context, &r.distances.staging);
    return pal_leave_default_mode(&callers, status);
}
