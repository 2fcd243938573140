/* Three-vectors in double precision, for the host's one-off work. */
#ifndef PAL_GEOMETRY_VECTOR_H
#define PAL_GEOMETRY_VECTOR_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct dvec {
    double x, y, z;
} dvec;

/* Point i of a packed array. */
static inline dvec dvec_at(const double *points, size_t i)
{
    return (dvec){points[3 * i], points[3 * i + 1], points[3 * i + 2]};
}

static inline void dvec_put(double *points, size_t i, dvec a)
{
    points[3 * i] = a.x;
    points[3 * i + 1] = a.y;
    points[3 * i + 2] = a.z;
}

static inline dvec dvec_add(dvec a, dvec b)
{
    return (dvec){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline dvec dvec_sub(dvec a, dvec b)
{
    return (dvec){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline dvec dvec_scale(dvec a, double s)
{
    return (dvec){a.x * s, a.y * s, a.z * s};
}

static inline double dvec_dot(dvec a, dvec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline dvec dvec_cross(dvec a, dvec b)
{
    return (dvec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double dvec_length(dvec a)
{
    return sqrt(dvec_dot(a, a));
}

static inline dvec dvec_min(dvec a, dvec b)
{
    return (dvec){a.x < b.x ? a.x : b.x, a.y < b.y ? a.y : b.y, a.z < b.z ? a.z : b.z};
}

static inline dvec dvec_max(dvec a, dvec b)
{
    return (dvec){a.x > b.x ? a.x : b.x, a.y > b.y ? a.y : b.y, a.z > b.z ? a.z : b.z};
}

/* The largest magnitude of the three. */
static inline double dvec_largest(dvec a)
{
    const double x = fabs(a.x), y = fabs(a.y), z = fabs(a.z), of_two = x > y ? x : y;
    return of_two > z ? of_two : z;
}

static inline bool dvec_is_finite(dvec a)
{
    return isfinite(a.x) && isfinite(a.y) && isfinite(a.z);
}

/* Of unit length, or zero. */
static inline dvec dvec_direction(dvec a)
{
    const double length = dvec_length(a);
    return dvec_scale(a, length > 1e-150 ? 1 / length : 0);
}

/* Two unit vectors that make a right-handed frame with this one. */
static inline void dvec_tangents(dvec unit, dvec tangents[2])
{
    const dvec across = dvec_cross(fabs(unit.x) < 0.7 ? (dvec){1, 0, 0} : (dvec){0, 1, 0}, unit);
    tangents[0] = dvec_scale(across, 1 / dvec_length(across));
    tangents[1] = dvec_cross(unit, tangents[0]);
}

/* Positive when d lies on the side from which a, b, c run anticlockwise. */
static inline double dvec_tet_volume(dvec a, dvec b, dvec c, dvec d)
{
    return dvec_dot(dvec_sub(d, a), dvec_cross(dvec_sub(b, a), dvec_sub(c, a))) / 6;
}

/* Solves m x = b for a symmetric m, by Cramer's rule. */
static inline dvec dvec_solve(const dvec m[3], dvec b)
{
    const dvec x = {dvec_dot(b, dvec_cross(m[1], m[2])), dvec_dot(b, dvec_cross(m[2], m[0])),
                    dvec_dot(b, dvec_cross(m[0], m[1]))};
    return dvec_scale(x, 1 / dvec_dot(m[0], dvec_cross(m[1], m[2])));
}

#endif
