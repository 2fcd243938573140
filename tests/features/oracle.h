/* Brute force in long double, which shares no code with the library. */
#ifndef TESTS_FEATURES_ORACLE_H
#define TESTS_FEATURES_ORACLE_H

#include "bodies.h"

typedef long double wide;

typedef struct point {
    wide x, y, z;
} point;

point plus(point a, wide factor, point b); /* a + factor b */
wide dot_of(point a, point b);
point cross_of(point a, point b);
wide distance_between(point a, point b);

/* A vertex, an edge or a face. */
typedef struct feature {
    const body *owner;
    uint32_t object, triangle;
    uint32_t count, vertices[3];
    double low[3], high[3]; /* of wherever it goes */
} feature;

/* In the world. */
void place_feature(const feature *f, wide time, point corners[3]);

/* The most by which the velocity of a vertex ever differs from `steady`. */
wide bound_velocity(const body *b, uint32_t v, point *steady);

/* Between a vertex and a face, or two edges. */
wide distance_at(const feature *a, const feature *b, wide time);

/* When they are first within `limit`, or INFINITY. For a pair that only grazes, it may be later. */
wide time_to_reach(const feature *a, const feature *b, wide limit);

/* How far within both edges their lines are nearest, as a fraction; negative if outside. For an
 * edge and a face, the same of where its line meets the plane. NAN if they are about parallel. */
wide depth_inside(const feature *a, const feature *b);

/* Visits each pair of that kind which the objects ask for and which may come within `reach`, with
 * the sides in the order of the public headers. */
void for_each_pair(const body *bodies, size_t count, palpa_features kind, double reach,
                   void (*visit)(const feature *a, const feature *b, void *data), void *data);

/* Finds the impacts, and fails if one is missed, late, made up or too early. Distances that differ
 * by less than `slack` may be taken for each other. */
palpa_impacts check_impacts(const body *bodies, size_t count, double thickness, double slack);

/* The rounding that is allowed for float32 coordinates of about 1. */
#define SLACK 4e-6

#endif
