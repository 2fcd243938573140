/* The colouring behind palpa/chromatic.h. */
#ifndef PAL_GEOMETRY_COLOURING_H
#define PAL_GEOMETRY_COLOURING_H

#include "palpa/status.h"

/* Colours triangles from 0, leaving no colour out, so that no two of one colour share a vertex, and
 * no triangle shares a vertex with two of one colour. Time and memory are linear in the mesh. */
palpa_status pal_colour_far_apart(const uint32_t *triangles, size_t triangle_count,
                                  size_t vertex_count, uint32_t *colours, uint32_t *colour_count,
                                  palpa_error *error);

#endif
