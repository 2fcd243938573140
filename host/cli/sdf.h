/* What the files of the command `sdf` share. */
#ifndef PAL_CLI_SDF_H
#define PAL_CLI_SDF_H

#include "cli.h"

/* A layer of a grid. */
typedef struct cli_slice {
    int axis;   /* -1 for the one on which the grid is shortest */
    bool given; /* else it is the middle layer */
    double at;  /* in the files' coordinates */
    size_t layer;
} cli_slice;

/* Takes "z" or "z=0.5", or NULL for the default. */
cli_code cli_parse_slice(const char *text, cli_slice *slice);

/* Sets its axis and its layer. */
cli_code cli_place_slice(const palpa_grid *grid, const cli_origin *origin, cli_slice *slice);

/* Samples only that layer, so a band of any size can be drawn. `mesh` is a path, for the title. */
cli_code cli_draw_slice(const cli_call *call, palpa_field *field, const cli_origin *origin,
                        const cli_slice *slice, const char *mesh, const char *path);

static inline palpa_grid cli_grid_in_files(palpa_grid grid, const cli_origin *origin)
{
    for (int axis = 0; axis < 3; axis++)
        grid.origin[axis] += origin->at[axis];
    return grid;
}

#endif
