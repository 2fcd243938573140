/* The generated shapes that are drawn from a table, and not from a field. */
#ifndef PAL_GEOMETRY_INSTRUMENTS_H
#define PAL_GEOMETRY_INSTRUMENTS_H

#include "palpa/shapes.h"

enum {
    PAL_SHOVEL_PARTS = 4 /* along it: the edge, the blade, the neck and the shaft */
};

/* These take a definition and cells that have been checked. */
palpa_status pal_make_shovel(const palpa_shape_def *def, const uint32_t cells[3], palpa_mesh *mesh,
                             palpa_error *error);
palpa_status pal_make_socket(const palpa_shape_def *def, const uint32_t cells[3], palpa_mesh *mesh,
                             palpa_error *error);

#endif
