/* Distances on a grid, as a VTI file or a picture of one layer. In libpalpa_io.
 *
 * Arrays are on the host, and in the order of palpa_grid. The grid may have a side of one point. */
#ifndef PALPA_GRID_FILE_H
#define PALPA_GRID_FILE_H

#include "palpa/field.h"
#include "palpa/render.h"

/* Writes VTK's image data, with the point data "distance" and, unless `triangles` is NULL,
 * "triangle", in which PALPA_NO_TRIANGLE is -1. A file that is already there is replaced only once
 * the new one is whole. */
PALPA_API palpa_status palpa_write_vti(const char *path, const palpa_grid *grid,
                                       const float *values, const uint32_t *triangles,
                                       palpa_error *error);

typedef struct palpa_slice_def {
    size_t size;
    const char *title; /* as for a plot; may be NULL */
    palpa_grid grid;
    const float *values;
    int axis;     /* that the picture looks along, from 0 to 2; default 2 */
    size_t layer; /* along that axis; it must be finite, and at least 2 by 2 points */
} palpa_slice_def;

PALPA_API palpa_slice_def palpa_default_slice_def(void);

/* Fills in a picture of at least 320 by 240: blue below 0 and orange above, with a black line at 0
 * and a contour at each tick of the legend. The earlier of the other axes points right, and the
 * later up. */
PALPA_API palpa_status palpa_draw_slice(const palpa_slice_def *def, palpa_picture picture,
                                        palpa_error *error);

#endif
