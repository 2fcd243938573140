/* Which triangles touch. The answer is exact for the float32 vertices, once they are placed.
 *
 * Touching at one point counts, and a triangle of zero area is the segment or point that it is.
 * Within one object, triangles that share vertices count only if they meet beyond the vertex or the
 * edge that they share. Two that share all three do not count. Every call waits. */
#ifndef PALPA_INTERSECTION_H
#define PALPA_INTERSECTION_H

#include "palpa/collider.h"

typedef struct palpa_intersection {
    uint32_t objects[2];   /* places in the call's list, the lower first */
    uint32_t triangles[2]; /* one of each; within one object, the lower first */
} palpa_intersection;

/* Owns its array. A zeroed list is empty. */
typedef struct palpa_intersections {
    palpa_intersection *pairs;
    size_t count;
    size_t needed; /* after PALPA_TOO_MANY, the one field that changes: how many there are */
} palpa_intersections;

/* Replaces `found` with every pair that touches, sorted by objects and then by triangles. */
PALPA_API palpa_status palpa_find_intersections(palpa_collider *collider,
                                                const palpa_object *objects, size_t object_count,
                                                const palpa_query_def *def,
                                                palpa_intersections *found);

/* Frees the array and leaves the list empty. */
PALPA_API void palpa_free_intersections(palpa_intersections *list);

/* Whether there is any such pair. Stops soon after it meets one. */
PALPA_API palpa_status palpa_any_intersection(palpa_collider *collider, const palpa_object *objects,
                                              size_t object_count, const palpa_query_def *def,
                                              bool *touching);

typedef struct palpa_segment {
    palpa_intersection pair;
    /* What the two have in common, the lower end in x, then y, then z first. The ends are equal
     * for a point. For an area, they are the two of its corners that are farthest apart. */
    float ends[2][3];
    bool area; /* the triangles overlap in one plane */
} palpa_segment;

typedef struct palpa_segments {
    palpa_segment *segments;
    size_t count, needed;
} palpa_segments;

/* As palpa_find_intersections(), with a segment for each pair. */
PALPA_API palpa_status palpa_find_segments(palpa_collider *collider, const palpa_object *objects,
                                           size_t object_count, const palpa_query_def *def,
                                           palpa_segments *found);

PALPA_API void palpa_free_segments(palpa_segments *list);

#endif
