/* What every field does, whatever its method. */
#include "field/field.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/float_mode.h"

#define LEAST_BAND 2 /* cells; so that every cell that the surface crosses is whole */

typedef struct method {
    palpa_status (*build)(palpa_field *field, pal_samples *fresh);
    palpa_status (*update)(palpa_field *field, bool *too_much); /* NULL if it always builds */
} method;

static const method methods[] = {
    [PALPA_EXACT] = {pal_build_exact, pal_update_exact},

    [PALPA_MARCHING] = {pal_build_marched, pal_update_marched},
};

static method method_of(const palpa_field *field)
{
    return field->def.tolerance > 0 ? (method){pal_build_adaptive, NULL}
                                    : methods[field->def.method];
}

palpa_field_def palpa_default_field_def(void)
{
    return (palpa_field_def){
        .size = sizeof(palpa_field_def), .resolution = 128, .signs = true, .blend = 3};
}

void pal_release_samples(palpa_context *context, pal_samples *samples)
{
    pal_release(context, &samples->values);
    pal_release(context, &samples->triangles);
    pal_release(context, &samples->table);
}

palpa_status pal_report_field_progress(const palpa_field *field, double fraction)
{
    const palpa_progress *progress = &field->def.progress;
    if (!progress->report || progress->report(progress->user, fraction))
        return PALPA_OK;
    return PAL_FAIL(pal_error(field->context), PALPA_CANCELLED, "the field was cancelled");
}

static palpa_status check_def(const palpa_hierarchy *tree, const palpa_field_def *def)
{
    palpa_context *context = tree->context;
    PAL_TRY(pal_check_size(pal_error(context), &def->size, sizeof *def,
                           "start from palpa_default_field_def()"));
    if ((size_t)def->method >= PAL_LENGTH(methods) || !methods[def->method].build)
        return PAL_REFUSE(context, "the method is %d, but must be PALPA_EXACT or PALPA_MARCHING",
                          (int)def->method);
    if (!(def->band == 0 || (def->band >= LEAST_BAND && def->band <= PALPA_MAX_GRID_SIDE)))
        return PAL_REFUSE(context, "the band is %g cells, but must be from %d to %d, or 0 for none",
                          def->band, LEAST_BAND, PALPA_MAX_GRID_SIDE);
    if (def->method != PALPA_EXACT && (def->band > 0 || def->triangles))
        return PAL_REFUSE(context, "only an exact field can have a band, or keep its triangles");
    if (!(def->tolerance >= 0 && isfinite(def->tolerance)))
        return PAL_REFUSE(context,
                          "the tolerance is %g, but must be a length above 0, or 0 for a field "
                          "that is not adaptive",
                          def->tolerance);
    if (def->tolerance > 0 && (def->method != PALPA_EXACT || def->band > 0 || def->triangles))
        return PAL_REFUSE(context,
                          "an adaptive field must be exact, with no band and no triangles");
    if (!(def->blend >= 0 && def->blend <= PALPA_MAX_GRID_SIDE))
        return PAL_REFUSE(context, "the blend is %g cells, but must be from 0 to %d", def->blend,
                          PALPA_MAX_GRID_SIDE);
    if (tree->info.triangle_count == 0)
        return PAL_REFUSE(context, "the mesh has no triangles, and so no distance field");
    return PALPA_OK;
}

palpa_status palpa_choose_field_grid(palpa_hierarchy *hierarchy, const palpa_field_def *def,
                                     palpa_grid *grid)
{
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    if (!def || !grid)
        return PAL_REFUSE(hierarchy->context, "the definition or the place for the grid is NULL");
    PAL_TRY(check_def(hierarchy, def));
    palpa_grid chosen = def->grid;
    if (chosen.spacing == 0)
        PAL_TRY(def->tolerance > 0 ? pal_choose_adaptive_grid(hierarchy, def, &chosen)
                                   : palpa_choose_grid(hierarchy, def->resolution, &chosen));
    *grid = chosen;
    return PALPA_OK;
}

bool pal_leaves_grid(const palpa_field *field)
{
    const palpa_hierarchy_info *mesh = &field->tree->info;
    const palpa_grid *grid = &field->info.grid;
    bool leaves = false;
    for (int axis = 0; axis < 3; axis++) {
        const double first = grid->origin[axis];
        const double last = first + grid->spacing * (double)(grid->shape[axis] - 1);
        const double rounding = 0x1p-22 * fmax(fabs(first), fabs(last));
        leaves |= mesh->min[axis] < first - rounding || mesh->max[axis] > last + rounding;
    }
    return leaves;
}

/* Notes the mesh that the samples are now for. */
static palpa_status adopt_mesh(palpa_field *field)
{
    const palpa_hierarchy *tree = field->tree;
    memcpy(field->min, tree->info.min, sizeof field->min);
    memcpy(field->max, tree->info.max, sizeof field->max);
    field->info.bytes = field->samples.bytes;
    field->info.error_bound = field->samples.levels.error;
    field->info.jumps = field->samples.jumps;
    field->info.leaves_grid = pal_leaves_grid(field);
    PAL_TRY(pal_prepare_sampling(field));
    return pal_copy(field->context, field->vertices, 0, tree->vertices, 0, tree->vertices.size);
}

static palpa_status build(palpa_field *field)
{
    pal_samples fresh = {.grid = field->samples.grid};
    const palpa_status status =
        pal_wait_after(field->context, method_of(field).build(field, &fresh));
    pal_release_samples(field->context, status == PALPA_OK ? &field->samples : &fresh);
    PAL_TRY(status);
    field->samples = fresh;
    field->info.change = PALPA_REBUILT;
    field->info.recomputed = fresh.points;
    return PALPA_OK;
}

static palpa_status follow_mesh(palpa_field *field, bool afresh)
{
    const method own = method_of(field);
    if (own.update && !afresh)
        PAL_TRY(own.update(field, &afresh));
    if (!own.update || afresh)
        PAL_TRY(build(field));
    return adopt_mesh(field);
}

static palpa_status start(palpa_field *field)
{
    const palpa_field_def *def = &field->def;
    pal_grid *grid = &field->samples.grid;
    PAL_TRY(palpa_choose_field_grid(field->tree, def, &field->info.grid));
    PAL_TRY(pal_check_grid(field->context, &field->info.grid, grid));
    grid->band = (float)(def->band * field->info.grid.spacing);
    const size_t arrays = def->triangles || def->method == PALPA_MARCHING ? 2 : 1;
    if (def->band == 0 && def->tolerance == 0)
        PAL_TRY(pal_check_dense(field->context, grid, arrays * sizeof(float)));
    PAL_TRY(pal_reserve(field->context, &field->vertices, field->tree->vertices.size));
    return follow_mesh(field, true);
}

palpa_status palpa_create_field(palpa_hierarchy *hierarchy, const palpa_field_def *def,
                                palpa_field **field)
{
    if (field)
        *field = NULL;
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = hierarchy->context;
    if (!field)
        return PAL_REFUSE(context, "the place for the new field is NULL");
    const palpa_field_def defaults = palpa_default_field_def();
    def = def ? def : &defaults;
    PAL_TRY(check_def(hierarchy, def));
    palpa_field *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(context));
    *made = (palpa_field){.context = context, hierarchy, *def};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status =
        pal_leave_default_mode(&callers, pal_wait_after(context, start(made)));
    if (status == PALPA_OK)
        *field = made;
    else
        palpa_destroy_field(made);
    return status;
}

void palpa_destroy_field(palpa_field *field)
{
    if (!field)
        return;
    pal_release_samples(field->context, &field->samples);
    pal_release_marched(field->context, &field->marched);
    pal_release(field->context, &field->vertices);
    pal_release(field->context, &field->sampling);
    free(field);
}

static palpa_status change(palpa_field *field, palpa_array vertices, bool afresh)
{
    if (!field)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(palpa_refit_hierarchy(field->tree, vertices));
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers,
                                  pal_wait_after(field->context, follow_mesh(field, afresh)));
}

palpa_status palpa_update_field(palpa_field *field, palpa_array vertices)
{
    return change(field, vertices, false);
}

palpa_status palpa_rebuild_field(palpa_field *field, palpa_array vertices)
{
    return change(field, vertices, true);
}

const palpa_field_info *palpa_describe_field(const palpa_field *field)
{
    return field ? &field->info : NULL;
}
