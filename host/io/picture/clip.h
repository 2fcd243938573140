/* Cutting away what would hide the subject of a picture. */
#ifndef PAL_IO_CLIP_H
#define PAL_IO_CLIP_H

#include "geometry/vector.h"
#include "palpa/mesh.h"

/* The part of the triangles that is in the box, left open where it is cut. It begins with all the
 * mesh's vertices, so what is not cut stays joined. Free it with palpa_free_mesh(). */
palpa_status pal_clip_mesh(const palpa_mesh *mesh, dvec min, dvec max, palpa_mesh *kept,
                           palpa_error *error);

#endif
