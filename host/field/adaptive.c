/* Building adaptive fields. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "field/patches.h"

enum {
    QUANTA = 16,          /* in the tolerance; so that most numbers fit in a byte */
    MOST_TOP_PATCHES = 4, /* along a side */
    LEAST_ROUNDINGS = 8   /* in the tolerance */
};

/* The share of the tolerance that a cell's exact corners may leave open. With less, more is
 * measured; with more, more is stored. */
#define DOUBT 0.7

/* Of a cell's side: how far a distance can be from the trilinear value of its exact corners. With
 * room for the rounding up of doubts. */
#define WIDEST_DOUBT 0.875

/* Of a field and of its mesh together. */
typedef struct extent {
    double diagonal;
    double rounding; /* more than that can add to a value */
} extent;

static extent extent_of(const palpa_hierarchy *tree, const palpa_grid *grid)
{
    double squared = 0, largest = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double first = grid->origin[axis];
        const double last = first + grid->spacing * (double)(grid->shape[axis] - 1);
        const double side = fmax(last, tree->info.max[axis]) - fmin(first, tree->info.min[axis]);
        squared += side * side;
        largest = fmax(largest, fmax(fabs(first), fabs(last)));
    }
    return (extent){sqrt(squared), 0x1p-20 * (sqrt(squared) + largest)};
}

static palpa_status check_tolerance(palpa_context *context, double tolerance, extent e)
{
    if (tolerance >= LEAST_ROUNDINGS * e.rounding)
        return PALPA_OK;
    return PAL_REFUSE(context,
                      "a tolerance of %g is too fine for float32 with a mesh and a grid of this "
                      "size and place; it must be at least %.3g",
                      tolerance, 1.01 * LEAST_ROUNDINGS * e.rounding);
}

palpa_status pal_choose_adaptive_grid(palpa_hierarchy *tree, const palpa_field_def *def,
                                      palpa_grid *grid)
{
    PAL_TRY(palpa_choose_grid(tree, def->resolution, grid));
    const extent e = extent_of(tree, grid);
    const double across = grid->spacing * (double)def->resolution * WIDEST_DOUBT / DOUBT;
    const double least = across / PALPA_MAX_GRID_SIDE + e.rounding;
    if (def->tolerance < least && least > LEAST_ROUNDINGS * e.rounding)
        return PAL_REFUSE(tree->context,
                          "a tolerance of %g needs more than the %d cells that a grid may have "
                          "across this mesh; it must be at least %.3g",
                          def->tolerance, PALPA_MAX_GRID_SIDE, 1.01 * least);
    PAL_TRY(check_tolerance(tree->context, def->tolerance, e));
    const double cells = fmin(ceil(across / (def->tolerance - e.rounding)), PALPA_MAX_GRID_SIDE);
    return cells > (double)def->resolution ? palpa_choose_grid(tree, (size_t)cells, grid)
                                           : PALPA_OK;
}

static palpa_status set_limits(pal_patch_job *job)
{
    const palpa_field *field = job->field;
    const extent e = extent_of(field->tree, &field->info.grid);
    PAL_TRY(check_tolerance(job->context, field->def.tolerance, e));
    const double wanted = fmin(field->def.tolerance, e.diagonal);
    job->levels.quantum = (float)(wanted / QUANTA);
    job->levels.least = field->def.signs ? -FLT_MAX : 0;
    const double quantum = job->levels.quantum, tolerance = (wanted - e.rounding) / quantum;
    /* Where the grid is too coarse to be sure of the tolerance, half of it is left for what the
     * finest cells hide. */
    const double widest = WIDEST_DOUBT * job->grid.spacing / quantum;
    const double finest = widest + 1 <= tolerance ? widest : tolerance / 2;
    /* One quantum is left for the rounding of a number. */
    job->limits =
        (pal_patch_limits){.tolerance = (float)(tolerance * (1 - 0x1p-20)),
                           .rounding = (float)(e.rounding / quantum),
                           .doubt = (float)(DOUBT * tolerance),
                           .finest_doubt = (float)finest,
                           .lean = (float)(tolerance - DOUBT * tolerance - 1),
                           .finest_lean = (float)(tolerance - fmax(finest, DOUBT * tolerance) - 1)};
    for (int axis = 0; axis < 3; axis++)
        while (patches_along(job->grid.shape[axis], job->levels.top) > MOST_TOP_PATCHES)
            job->levels.top++;
    return PALPA_OK;
}

/* The patches that stay, as the field holds them. */
typedef struct layout {
    pal_patch_fit *fits;
    uint32_t *places; /* of each patch's numbers */
    bool *stays;
    uint32_t *order; /* the patch at each entry of the table */
    pal_patch_entry *table;
    size_t entries, bytes;
} layout;

static uint32_t place_numbers(layout *l, pal_patch_fit fit)
{
    if (fit.count == 0)
        return 0;
    const uint32_t width = fit.largest <= INT8_MAX ? 1 : fit.largest <= INT16_MAX ? 2 : 3;
    const uint32_t place = (uint32_t)l->bytes + width;
    l->bytes += sizeof(pal_point_set) + 4 * pal_blocks(fit.count << (width - 1), 4);
    return place;
}

static void lay_out(const pal_patch_job *job, layout *l)
{
    for (size_t i = job->count; i-- > job->top_count;) {
        l->stays[i] |= l->fits[i].count > 0;
        l->stays[job->patches[i].parent] |= l->stays[i];
    }
    for (; l->entries < job->top_count; l->entries++)
        l->order[l->entries] = (uint32_t)l->entries;
    for (size_t n = 0; n < l->entries; n++) {
        const uint32_t i = l->order[n];
        l->places[i] = place_numbers(l, l->fits[i]);
        l->table[n] = (pal_patch_entry){l->places[i], (uint32_t)(256 * l->entries)};
        for (unsigned eighth = 0; eighth < 8; eighth++) {
            const uint32_t child = job->links[i].children[eighth];
            if (!child || !l->stays[child])
                continue;
            l->table[n].children |= 1U << eighth;
            l->order[l->entries++] = child;
        }
    }
}

static palpa_status pack(pal_patch_job *job, layout *l, pal_samples *fresh)
{
    palpa_context *context = job->context;
    PAL_TRY(pal_read(context, job->fits, 0, job->count * sizeof *l->fits, l->fits));
    lay_out(job, l);
    l->bytes += sizeof(uint32_t);
    if (l->bytes > UINT32_MAX)
        return PAL_FAIL(pal_error(context), PALPA_OUT_OF_MEMORY,
                        "this adaptive field needs %zu bytes, but one can have at most 4 GiB; "
                        "raise the tolerance",
                        l->bytes);
    float error = 0;
    for (size_t i = 0; i < job->count; i++)
        error = fmaxf(error, l->fits[i].error);
    fresh->levels = job->levels;
    fresh->levels.error = (error + job->limits.rounding) * job->levels.quantum;
    fresh->jumps = job->jumps;
    fresh->table_length = l->entries;
    fresh->points = job->count * PAL_BRICK_POINTS;
    fresh->bytes = l->bytes + l->entries * sizeof *l->table;

    PAL_TRY(pal_upload(context, &fresh->table, l->entries * sizeof *l->table, l->table));
    PAL_TRY(pal_reserve(context, &fresh->values, l->bytes));
    pal_buffer *places = &job->fits; /* which have been read */
    PAL_TRY(pal_upload(context, places, job->count * sizeof *l->places, l->places));
    return PAL_LAUNCH(context, &pal_pack_patches_kernel, job->count, PAL_BUFFER(*places),
                      PAL_BUFFER(job->rests), PAL_BUFFER(fresh->values));
}

static palpa_status store(pal_patch_job *job, pal_samples *fresh)
{
    const size_t count = job->count;
    layout l = {.fits = calloc(count, sizeof *l.fits),
                calloc(count, sizeof *l.places),
                calloc(count, sizeof *l.stays),
                calloc(count, sizeof *l.order),
                calloc(count, sizeof *l.table)};
    const palpa_status status = l.fits && l.places && l.stays && l.order && l.table
                                    ? pack(job, &l, fresh)
                                    : PAL_NO_MEMORY(pal_error(job->context));
    free(l.fits);
    free(l.places);
    free(l.stays);
    free(l.order);
    free(l.table);
    return status;
}

static palpa_status build(pal_patch_job *job, pal_samples *fresh)
{
    PAL_TRY(set_limits(job));
    PAL_TRY(pal_add_top_patches(job));
    PAL_TRY(pal_fit_patches(job));
    return store(job, fresh);
}

palpa_status pal_build_adaptive(palpa_field *field, pal_samples *fresh)
{
    pal_patch_job job = {.context = field->context, field, fresh->grid};
    const palpa_status status = pal_wait_after(job.context, build(&job, fresh));
    pal_buffer *const buffers[] = {&job.doubts, &job.rests, &job.fits};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(job.context, buffers[i]);
    free(job.patches);
    free(job.links);
    return status;
}
