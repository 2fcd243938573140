/* Where two surfaces are about to touch: the local minima of the distance between them. */
#ifndef PAL_HAPTICS_APPROACH_H
#define PAL_HAPTICS_APPROACH_H

#include "geometry/pose.h"

/* Any triangles, with two sides, in coordinates of their own. */
typedef struct pal_skin pal_skin;

/* Copies the arrays, which the caller has checked. On failure *skin is NULL. */
palpa_status pal_create_skin(const double *points, size_t point_count, const uint32_t *triangles,
                             size_t triangle_count, pal_skin **skin, palpa_error *error);

/* Accepts NULL. */
void pal_destroy_skin(pal_skin *skin);

/* The same triangles, with their points elsewhere. From then on it can only be a soft side 1. */
void pal_deform_skin(pal_skin *skin, const double *points);

/* One side of an approach: a weighted sum of up to three points. */
typedef struct pal_site {
    uint32_t vertex[3]; /* then PALPA_NO_VERTEX */
    double weight[3];
    dvec local; /* in the skin's coordinates */
} pal_site;

/* Side 0's point must stay on its side of the plane through side 1's. */
typedef struct pal_approach {
    pal_site side[2];
    dvec normal; /* in the world, of unit length, from side 1 towards side 0 */
    double gap;
} pal_approach;

typedef struct pal_approach_query {
    const pal_skin *skins[2];
    palpa_pose poses[2]; /* at which the surfaces do not cross, though they may all but touch */
    double range;        /* m: the widest gap that is wanted */
    /* rad: how far the two may turn against each other, or a soft one tilt. Features that are not
     * local minima, but would be after that, are wanted too. */
    double turn;
    bool is_soft; /* side 1, whose points then each close on their own, where it is flat too */
    /* m, in the world, and cut to the range: how side 0 is expected to move against side 1 while
     * the answer is in use. No plane stops it earlier than the surface would. */
    dvec travel;
} pal_approach_query;

/* Writes at most `room` approaches, the nearest first, and returns their number. Where there are
 * more, those are kept that span each region of contact and each direction of its normals; of
 * a soft side 1, the nearest. There are never more than 256.
 * Works in side 0's memory, so a skin is side 0 of one call at a time. */
size_t pal_find_approaches(const pal_approach_query *query, pal_approach *found, size_t room);

#endif
