/* Where surfaces are near each other, as a solver needs it. */
#ifndef PALPA_CONTACT_H
#define PALPA_CONTACT_H

#include "palpa/collider.h"

#define PALPA_NO_VERTEX 0xffffffffU

/* Two sides, each a point that is a weighted sum of an object's vertices. Side 0 is the vertex or
 * the edge that faces a triangle; of two edges, it is that of the lower object, or in one object
 * the one with the lower vertices. */
typedef struct palpa_contact {
    uint32_t kind; /* palpa_features */
    uint32_t objects[2];
    uint32_t vertices[2][4]; /* an edge's rising, a face's in its order; then PALPA_NO_VERTEX */
    uint32_t triangle;       /* the face's number, or PALPA_NO_TRIANGLE for two edges */
    float weights[2][4];
    float points[2][3]; /* in the world */
    /* Of unit length, from side 1 towards side 0. Where they touch, it points out of side 1, as
     * its triangles are wound; it is zero if those have no area. */
    float normal[3];
    float gap;    /* the distance between the points */
    uint64_t key; /* the same from call to call for the same features of the same objects */
} palpa_contact;

/* Owns its array. A zeroed list is empty. */
typedef struct palpa_contacts {
    palpa_contact *contacts;
    size_t count;
    size_t needed; /* after PALPA_TOO_MANY, the one field that changes: how many there are */
} palpa_contacts;

/* Replaces `found` with a contact for each vertex and face, and each two edges, that are at most
 * `distance` apart, and for each edge that passes through a face. Two edges that are nearest at an
 * end of one are left out, since that vertex has its own contact. So are features of one object
 * that share a vertex. Pairs within float32 rounding beyond the distance may be included.
 * Sorted by the fields in their order. Waits. */
PALPA_API palpa_status palpa_find_contacts(palpa_collider *collider, const palpa_object *objects,
                                           size_t object_count, double distance,
                                           const palpa_query_def *def, palpa_contacts *found);

/* Frees the array and leaves the list empty. */
PALPA_API void palpa_free_contacts(palpa_contacts *list);

#endif
