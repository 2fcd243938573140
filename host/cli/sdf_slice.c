#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "palpa/grid_file.h"
#include "palpa/picture_file.h"
#include "sdf.h"

enum {
    WIDTH = 1200,
    HEIGHT = 900,
    MOST_STEPS = 1024 /* along a side; a finer grid is thinned */
};

/* Cells; keeps the outermost points within the grid once they are rounded. */
#define INSET (1.0 / 64)

cli_code cli_parse_slice(const char *text, cli_slice *slice)
{
    *slice = (cli_slice){.axis = -1};
    if (!text)
        return CLI_DONE;
    slice->axis = tolower((unsigned char)text[0]) - 'x';
    slice->given = text[0] && text[1];
    if (slice->axis < 0 || slice->axis > 2 ||
        (slice->given && (text[1] != '=' || !cli_parse_numbers(text + 2, 1, &slice->at))))
        return cli_report(CLI_BAD_USAGE,
                          "--slice is \"%s\", but must be x, y or z, and may go on to a place, as "
                          "in z=0.5",
                          text);
    return CLI_DONE;
}

static cli_number_text spell_layer(const palpa_grid *grid, const cli_origin *origin, int axis,
                                   size_t layer)
{
    return cli_spell_coordinate(origin, axis, grid->origin[axis] + grid->spacing * (double)layer,
                                5);
}

cli_code cli_place_slice(const palpa_grid *grid, const cli_origin *origin, cli_slice *slice)
{
    if (slice->axis < 0) {
        slice->axis = grid->shape[1] < grid->shape[2] ? 1 : 2;
        slice->axis = grid->shape[0] < grid->shape[slice->axis] ? 0 : slice->axis;
    }
    const int axis = slice->axis;
    const size_t last = grid->shape[axis] - 1;
    const double layer =
        round(slice->given ? (slice->at - origin->at[axis] - grid->origin[axis]) / grid->spacing
                           : (double)last / 2);
    if (layer < 0 || layer > (double)last)
        return cli_report(CLI_FAILED, "--slice is at %c = %.15g, but the grid runs from %s to %s",
                          'x' + axis, slice->at, spell_layer(grid, origin, axis, 0).digits,
                          spell_layer(grid, origin, axis, last).digits);
    slice->layer = (size_t)layer;
    return CLI_DONE;
}

/* Every so many points of the layer, but at least two along each side. */
static palpa_grid thin_layer(const palpa_grid *grid, const cli_slice *slice)
{
    const size_t a = grid->shape[(slice->axis + 1) % 3] - 1;
    const size_t b = grid->shape[(slice->axis + 2) % 3] - 1;
    const size_t shorter = a < b ? a : b, wanted = (a + b - shorter - 1) / MOST_STEPS + 1;
    const size_t step = wanted < shorter ? wanted : shorter;
    palpa_grid layer = *grid;
    layer.spacing *= (double)step;
    for (int axis = 0; axis < 3; axis++)
        layer.shape[axis] = axis == slice->axis ? 1 : (grid->shape[axis] - 1) / step + 1;
    layer.origin[slice->axis] += grid->spacing * (double)slice->layer;
    return layer;
}

static cli_code sample_layer(const cli_call *call, palpa_field *field, const palpa_grid *layer,
                             palpa_array values, double *points)
{
    const palpa_grid *grid = &palpa_describe_field(field)->grid;
    for (size_t i = 0; i < values.count; i++) {
        size_t rest = i;
        for (int axis = 2; axis >= 0; rest /= layer->shape[axis--]) {
            const double at =
                layer->origin[axis] + layer->spacing * (double)(rest % layer->shape[axis]);
            const double low = grid->origin[axis] + grid->spacing * INSET;
            const double high = low + grid->spacing * ((double)grid->shape[axis] - 1 - 2 * INSET);
            points[3 * i + (size_t)axis] = fmin(fmax(at, low), high);
        }
    }
    const palpa_array none = {0};
    return cli_check_in(
        call, palpa_sample_field(field, palpa_doubles(points, values.count), values, none, none));
}

cli_code cli_draw_slice(const cli_call *call, palpa_field *field, const cli_origin *origin,
                        const cli_slice *slice, const char *mesh, const char *path)
{
    const palpa_grid *grid = &palpa_describe_field(field)->grid, layer = thin_layer(grid, slice);
    const size_t count = layer.shape[0] * layer.shape[1] * layer.shape[2];
    const char *slash = strrchr(mesh, '/');
    char title[320];
    snprintf(title, sizeof title, "%.255s at %c = %s", slash ? slash + 1 : mesh, 'x' + slice->axis,
             spell_layer(grid, origin, slice->axis, slice->layer).digits);

    double *points = malloc(3 * count * sizeof *points);
    float *values = malloc(count * sizeof *values);
    const palpa_picture picture = {malloc((size_t)3 * WIDTH * HEIGHT), WIDTH, HEIGHT};
    palpa_slice_def def = palpa_default_slice_def();
    def.title = title;
    def.grid = cli_grid_in_files(layer, origin);
    def.values = values;
    def.axis = slice->axis;
    cli_code code = points && values && picture.pixels
                        ? sample_layer(call, field, &layer, palpa_floats(values, count), points)
                        : cli_report(CLI_FAILED, "out of host memory");
    palpa_error error;
    if (code == CLI_DONE && (palpa_draw_slice(&def, picture, &error) != PALPA_OK ||
                             palpa_write_png(path, picture, &error) != PALPA_OK))
        code = cli_report(CLI_FAILED, "%s", error.message);
    free(points);
    free(values);
    free(picture.pixels);
    return code;
}
