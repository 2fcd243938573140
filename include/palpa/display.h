/* A fine surface that moves with a soft body's tets, for drawing. It has no mass, and makes no
 * contact. */
#ifndef PALPA_DISPLAY_H
#define PALPA_DISPLAY_H

#include "palpa/body.h"

typedef struct palpa_display_def {
    size_t size;
    palpa_array vertices;  /* 3 numbers each */
    palpa_array triangles; /* 3 indices each; any soup, or none if no normals are wanted */
    /* These place the vertices on the body as it was when it was added, however it has moved since.
     * Give the body's own, if both meshes are in the same coordinates. */
    double scale; /* default 1 */
    palpa_pose pose;
    /* m: a mesh that reaches farther from the tets is refused, as being in another unit or place.
     * The default, 0, is half of the diagonal of the body's box. */
    double max_gap;
} palpa_display_def;

PALPA_API palpa_display_def palpa_default_display_def(void);

/* Ties each vertex to the tet that holds it, or else to a nearest one. Copies the arrays, and
 * replaces any display mesh that the body had; no vertices at all remove it. Cloth is refused. */
PALPA_API palpa_status palpa_attach_display(palpa_body *body, const palpa_display_def *def);

/* Both are 0 if the body has no display mesh. */
PALPA_API size_t palpa_display_vertex_count(const palpa_body *body);
PALPA_API size_t palpa_display_triangle_count(const palpa_body *body);

/* Each array has an item for each vertex, or is left out. Positions are in the world. A normal is
 * the mean of those of the vertex's triangles, by area, and is 1 long; or 0 if they cancel, or
 * there are none. Waits, unless every array is a device buffer. */
PALPA_API palpa_status palpa_read_display(palpa_body *body, palpa_array positions,
                                          palpa_array normals);

PALPA_API palpa_status palpa_read_display_triangles(palpa_body *body, palpa_array triangles);

#endif
