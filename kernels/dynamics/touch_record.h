/* A contact of a layered body, for the host and for kernels. */
#ifndef PAL_DYNAMICS_TOUCH_RECORD_H
#define PAL_DYNAMICS_TOUCH_RECORD_H

#include "common/portable.h"

/* Asks that normal . (the sum of weights[k] times point k) stay at least `thickness`.
 *
 * PALPA_VERTEX_FACE: point 0 is the vertex, with weight 1, and points 1 to 3 are the face's.
 * PALPA_EDGE_EDGE: points 0 and 1 are one edge, and 2 and 3 the other.
 * Side 0's weights add up to 1, and side 1's to -1. Either side may be an obstacle's. */
typedef struct pal_touch_contact {
    uint kind;
    uint surfaces[2];
    uint vertices[4]; /* each numbered within its side's surface */
    uint triangle;    /* the face's number in its surface, or PALPA_NO_TRIANGLE */
    float weights[4];
    float normal[3];    /* of unit length, from side 1 towards side 0 */
    float thickness;    /* the query's, or less for parts of a skin that are that near at rest */
    float gap, end_gap; /* that sum along the normal, at the two ends of the move */
    float time;         /* in the move, from 0 to 1, at which the rest was measured */
    float distance;     /* between the two sides at that time */
    float point[3];     /* where side 1 was at that time */
    float unused;
    float carried[3]; /* how far the move takes the obstacle's point; zero between skins */
    float unused_too;
} pal_touch_contact;

#endif
