/* What two triangles have in common, by other means than the library's. In the first one's
 * barycentric coordinates, the second is a set of linear inequalities. Every two of them are solved
 * for a corner, in integers that are wide enough for any floats. */
#ifndef TESTS_COLLISION_CLIPPING_H
#define TESTS_COLLISION_CLIPPING_H

#include "collision/exact.h"

typedef struct clipped {
    bool meet; /* as pal_triangles_meet() defines it */
    bool area;
    int corner_count;       /* 0 if they do not touch; a corner may be listed several times */
    double corners[105][3]; /* each coordinate within 2^-49 of its size */
} clipped;

void clip_triangles(const pal_triangle *f, const pal_triangle *g, int shared, clipped *common);

/* Asserts that these are what pal_common_segment() must give. */
void check_segment(const pal_triangle *f, const pal_triangle *g, const float (*ends)[3], bool area);

/* Both triangles in hexadecimal, for a message. Valid until the next call. */
const char *describe_pair(const pal_triangle *f, const pal_triangle *g);

#endif
