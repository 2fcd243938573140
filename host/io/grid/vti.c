#include <stdlib.h>

#include "io/grid/check.h"
#include "io/mesh/vtk_writer.h"
#include "io/text.h"
#include "palpa/grid_file.h"
#include "runtime/file.h"

enum {
    ITEM = 4,   /* bytes in a distance, and in a triangle */
    LAYERS = 16 /* that are turned at once: a cache line of the input */
};

static size_t layers_from(const size_t shape[3], size_t first)
{
    return shape[2] - first < LAYERS ? shape[2] - first : LAYERS;
}

/* In VTK x runs fastest, and in palpa z. */
static void write_turned(pal_vtk_writer *out, const char *type, const char *name,
                         const size_t shape[3], const void *items, char *turned)
{
    const size_t area = shape[0] * shape[1];
    pal_begin_vtk_array(out, type, name, 1, area * shape[2] * ITEM);
    for (size_t first = 0; first < shape[2] && !ferror(out->stream); first += LAYERS) {
        const size_t layers = layers_from(shape, first);
        for (size_t at = 0; at < area; at++) {
            const size_t column = at % shape[0] * shape[1] + at / shape[0];
            const char *from = (const char *)items + (column * shape[2] + first) * ITEM;
            for (size_t k = 0; k < layers; k++)
                memcpy(turned + (k * area + at) * ITEM, from + k * ITEM, ITEM);
        }
        pal_write_vtk_data(out, turned, layers * area * ITEM);
    }
    pal_end_vtk_array(out);
}

static palpa_status write_file(const char *path, const palpa_grid *grid, const float *values,
                               const uint32_t *triangles, char *turned, palpa_error *error)
{
    pal_output output;
    PAL_TRY(pal_begin_output(&output, path, error));
    pal_vtk_writer out;
    pal_begin_vtk(&out, output.stream, "ImageData");
    char extent[80];
    snprintf(extent, sizeof extent, "0 %zu 0 %zu 0 %zu", grid->shape[0] - 1, grid->shape[1] - 1,
             grid->shape[2] - 1);
    fprintf(output.stream,
            "<ImageData WholeExtent=\"%s\" Origin=\"%.17g %.17g %.17g\" "
            "Spacing=\"%.17g %.17g %.17g\">\n"
            "<Piece Extent=\"%s\">\n<PointData Scalars=\"distance\">\n",
            extent, grid->origin[0], grid->origin[1], grid->origin[2], grid->spacing, grid->spacing,
            grid->spacing, extent);
    write_turned(&out, "Float32", "distance", grid->shape, values, turned);
    if (triangles)
        write_turned(&out, "Int32", "triangle", grid->shape, triangles, turned);
    fputs("</PointData>\n</Piece>\n</ImageData>\n</VTKFile>\n", output.stream);
    return pal_end_output(&output, PALPA_OK, error);
}

palpa_status palpa_write_vti(const char *path, const palpa_grid *grid, const float *values,
                             const uint32_t *triangles, palpa_error *error)
{
    if (!path)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "palpa_write_vti: the path is NULL");
    PAL_TRY(pal_check_host_grid(path, grid, values, error));
    const locale_t callers = pal_enter_c_locale();
    if (!callers)
        return PAL_NO_MEMORY(error);
    char *turned = malloc(grid->shape[0] * grid->shape[1] * layers_from(grid->shape, 0) * ITEM);
    const palpa_status status =
        turned ? write_file(path, grid, values, triangles, turned, error) : PAL_NO_MEMORY(error);
    free(turned);
    pal_leave_c_locale(callers);
    return status;
}
