/* Triangles in double precision, measured by other methods than the library's. */
#ifndef TESTS_FACES_H
#define TESTS_FACES_H

#include "geometry/vector.h"

typedef struct face {
    dvec corner[3];
} face;

static inline double apart(dvec a, dvec b)
{
    return dvec_length(dvec_sub(a, b));
}

static inline dvec between(dvec a, dvec b, double t)
{
    return dvec_add(a, dvec_scale(dvec_sub(b, a), t));
}

static inline dvec normal_of(face f)
{
    return dvec_cross(dvec_sub(f.corner[1], f.corner[0]), dvec_sub(f.corner[2], f.corner[0]));
}

static inline double distance_to_face(dvec p, face f)
{
    const dvec normal = normal_of(f);
    double rim = INFINITY;
    int inside = 0;
    for (int k = 0; k < 3; k++) {
        const dvec a = f.corner[k], b = f.corner[(k + 1) % 3];
        const dvec edge = dvec_sub(b, a), to_p = dvec_sub(p, a);
        const double t = dvec_dot(to_p, edge) / (dvec_dot(edge, edge) + 1e-300);
        rim = fmin(rim, apart(p, between(a, b, fmin(fmax(t, 0), 1))));
        inside += dvec_dot(dvec_cross(edge, to_p), normal) > 0;
    }
    return inside < 3 ? rim
                      : fabs(dvec_dot(dvec_sub(p, f.corner[0]), normal)) / dvec_length(normal);
}

#endif
