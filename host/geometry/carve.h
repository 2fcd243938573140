/* Solids of well-shaped tets, from a function that is negative inside them. */
#ifndef PAL_GEOMETRY_CARVE_H
#define PAL_GEOMETRY_CARVE_H

#include "geometry/vector.h"
#include "palpa/mesh.h"

/* Smooth, and positive outside the cube from -1 to 1. */
typedef double (*pal_field)(dvec point);

/* Fills the field's inside with tets, from a lattice with that many cells across the cube. */
palpa_status pal_carve_solid(pal_field field, const uint32_t cells[3], palpa_mesh *mesh,
                             palpa_error *error);

/* Moves the vertices of a solid's worst tets to where those are better, and keeps the boundary on
 * the field's zero. Shapes are judged as if the cells were cubes. */
palpa_status pal_relax_solid(pal_field field, const uint32_t cells[3], palpa_mesh *mesh,
                             palpa_error *error);

/* How far from `from` to `to` the field, which has opposite signs there, is zero: 0 to 1. */
double pal_find_crossing(pal_field field, dvec from, dvec to);

/* The lesser of a and b, with the crease between them rounded where they differ by under `width`.
 */
static inline double pal_blend_min(double a, double b, double width)
{
    const double overlap = width - fabs(a - b), least = a < b ? a : b;
    return overlap > 0 ? least - overlap * overlap / (4 * width) : least;
}

#endif
