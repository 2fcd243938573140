/* Getting values out of a field: all of its grid, or at the caller's points. */
#include "collision/queries.h"
#include "field/field.h"
#include "field/sampling_layout.h"

enum {
    POINTS_AT_ONCE = 1 << 20 /* bounds the staging memory */
};

extern const pal_text pal_sampling_program[];

static const pal_kernel read_field = {"read_field", pal_sampling_program, "bubbbbsbs", PAL_SCALAR,
                                      sizeof(pal_spacing)};
static const pal_kernel sample_field = {"sample_field", pal_sampling_program, "bsbsbsbsbbb",
                                        PAL_SCALAR, sizeof(pal_spacing)};

const pal_kernel *const pal_sampling_kernels[] = {&read_field, &sample_field, NULL};

palpa_status pal_prepare_sampling(palpa_field *field)
{
    const palpa_hierarchy_info *mesh = &field->tree->info;
    pal_sampling sampling = {field->samples.grid, .exact = field->def.method == PALPA_EXACT,
                             field->info.leaves_grid, field->samples.levels};
    for (int axis = 0; axis < 3; axis++)
        sampling.min[axis] = (float)mesh->min[axis], sampling.max[axis] = (float)mesh->max[axis];
    return pal_upload(field->context, &field->sampling, sizeof sampling, &sampling);
}

static palpa_status check_output(const palpa_field *field, palpa_array array, bool integers,
                                 const char *what)
{
    const size_t points = pal_grid_points(&field->samples.grid);
    if (array.count && array.count != points)
        return PAL_REFUSE(field->context,
                          "%s: the array has %zu items, but the grid has %zu points", what,
                          array.count, points);
    return pal_check_array(field->context, array, 1, integers, what);
}

static palpa_status queue_rows(palpa_field *field, const palpa_array arrays[2], pal_view views[2])
{
    const pal_samples *samples = &field->samples;
    const size_t length = samples->grid.shape[2], all = pal_grid_points(&samples->grid) / length;
    for (size_t first = 0, rows = POINTS_AT_ONCE / length; first < all; first += rows) {
        rows = all - first < rows ? all - first : rows;
        palpa_array parts[2];
        for (int k = 0; k < 2; k++) {
            parts[k] = pal_slice(arrays[k], 1, first * length, rows * length);
            PAL_TRY(pal_view_output(field->context, views + k, parts[k], 1));
        }
        PAL_TRY(PAL_LAUNCH(field->context, &read_field, rows * pal_blocks(length, PAL_BRICK),
                           PAL_BUFFER(field->sampling), PAL_UINT(first), PAL_BUFFER(samples->table),
                           PAL_BUFFER(samples->values), PAL_BUFFER(samples->triangles),
                           PAL_VIEW(views[0]), PAL_VIEW(views[1])));
        for (int k = 0; k < 2; k++)
            PAL_TRY(pal_collect_output(field->context, views + k, parts[k], 1));
    }
    return PALPA_OK;
}

palpa_status palpa_read_field(palpa_field *field, palpa_array values, palpa_array triangles)
{
    if (!field)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(check_output(field, values, false, "values"));
    PAL_TRY(check_output(field, triangles, true, "triangles"));
    if (triangles.count && !field->def.triangles)
        return PAL_REFUSE(field->context,
                          "the field has kept no triangles; set `triangles` in its definition");
    if (values.count == 0 && triangles.count == 0)
        return PALPA_OK;
    pal_view views[2] = {0};
    const palpa_status status = pal_wait_after(
        field->context, queue_rows(field, (palpa_array[]){values, triangles}, views));
    pal_release(field->context, &views[0].staging);
    pal_release(field->context, &views[1].staging);
    return status;
}

palpa_status palpa_sample_field(palpa_field *field, palpa_array points, palpa_array values,
                                palpa_array gradients, palpa_array flags)
{
    if (!field)
        return PALPA_INVALID_ARGUMENT;
    pal_query q = {.kernel = &sample_field,
                   4,
                   {{.name = "points", points, 3, PAL_INPUT},
                    {.name = "values", values, 1, PAL_REALS},
                    {.name = "gradients", gradients, 3, PAL_REALS},
                    {.name = "flags", flags, 1, PAL_INDICES}},
                   .without_tree = true,
                   .extras = {PAL_BUFFER(field->sampling), PAL_BUFFER(field->samples.table),
                              PAL_BUFFER(field->samples.values)}};
    PAL_TRY(pal_check_columns(field->context, &q));
    PAL_TRY(pal_check_points(field->tree, points, "points"));
    return pal_wait_after(field->context, pal_run_query(field->tree, &q));
}
