/* How good a tet is for simulation. */
#ifndef PAL_MESHING_SHAPE_H
#define PAL_MESHING_SHAPE_H

#include "geometry/vector.h"

/* The sums that a tet's badness is made of. */
typedef struct pal_tet_sums {
    dvec normals[4]; /* of the face opposite each corner, towards it, twice as long as its area */
    double volume;   /* times 6 */
    double faces;    /* the normals' squares */
    double edges;    /* the edges' squares */
} pal_tet_sums;

static inline pal_tet_sums pal_sum_tet(const dvec p[4])
{
    const dvec a = dvec_sub(p[1], p[0]), b = dvec_sub(p[2], p[0]), c = dvec_sub(p[3], p[0]);
    const dvec bc = dvec_cross(b, c), ca = dvec_cross(c, a), ab = dvec_cross(a, b);
    const dvec far = dvec_scale(dvec_add(bc, dvec_add(ca, ab)), -1);
    const dvec all = dvec_add(a, dvec_add(b, c));
    return (pal_tet_sums){
        {far, bc, ca, ab},
        dvec_dot(a, bc),
        dvec_dot(far, far) + dvec_dot(bc, bc) + dvec_dot(ca, ca) + dvec_dot(ab, ab),
        4 * (dvec_dot(a, a) + dvec_dot(b, b) + dvec_dot(c, c)) - dvec_dot(all, all)};
}

/* The sum of 1 / height^2, which the square of a tet's highest frequency follows, times the edges'
 * squares. Those count as at least `least_edges`, so a small tet is as bad as a flat one. It is 1
 * if the tet is regular, and infinite if it is flat or inverted. */
static inline double pal_badness_of(const pal_tet_sums *sums, double least_edges)
{
    const double edges = sums->edges > least_edges ? sums->edges : least_edges;
    return sums->volume > 0 ? sums->faces * edges / (36 * sums->volume * sums->volume) : INFINITY;
}

static inline double pal_tet_badness(const dvec p[4], double least_edges)
{
    const pal_tet_sums sums = pal_sum_tet(p);
    return pal_badness_of(&sums, least_edges);
}

#endif
