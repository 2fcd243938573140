/* Continuous collision: what hits what as objects move from time 0 to time 1.
 *
 * A vertex and a face, or two edges, hit when they first come within the thickness. No hit is
 * missed, and its time is never late. Features of one object that share a vertex are not tested,
 * and nor is a vertex that no triangle has.
 *
 * With a thickness above 0, a pair that starts within it is resting. It hits only if it closes
 * further, to 7/8 of the distance at which it started. One that starts touching has no side to
 * keep to, and so hits at time 0 unless it stays in the plane that they share. Every call waits. */
#ifndef PALPA_IMPACT_H
#define PALPA_IMPACT_H

#include "palpa/collider.h"

typedef struct palpa_impact {
    uint32_t kind; /* PALPA_VERTEX_FACE or PALPA_EDGE_EDGE */
    /* Of the vertex and of the face; or of the two edges, the lower first. */
    uint32_t objects[2];
    /* The vertex, and the face's corners in their order. Or each edge's ends, rising; within one
     * object, the lower edge is first. */
    uint32_t vertices[4];
    uint32_t triangle; /* the face's number, or PALPA_NO_TRIANGLE for two edges */
    float time;        /* INFINITY for a resting pair that does not hit */
} palpa_impact;

/* Owns its arrays, which are sorted by the fields in their order. A zeroed list is empty. */
typedef struct palpa_impacts {
    palpa_impact *hits, *resting; /* a resting pair that hits is in both */
    size_t hit_count, resting_count;
    size_t needed;    /* after PALPA_TOO_MANY, the one field that changes: the two counts' sum */
    size_t tests;     /* pairs of features that were left after culling */
    float first_time; /* of the hits; INFINITY if there is none */
} palpa_impacts;

/* Replaces `found` with every pair that hits or rests, each once. */
PALPA_API palpa_status palpa_find_impacts(palpa_collider *collider, const palpa_object *objects,
                                          size_t object_count, const palpa_query_def *def,
                                          palpa_impacts *found);

/* Frees the arrays and leaves the list empty. */
PALPA_API void palpa_free_impacts(palpa_impacts *list);

/* The first of those hits that has the earliest time, found sooner than all of them. Its time is
 * INFINITY if there is none. */
PALPA_API palpa_status palpa_find_first_impact(palpa_collider *collider,
                                               const palpa_object *objects, size_t object_count,
                                               const palpa_query_def *def, palpa_impact *first);

/* For the caller's own pairs, of one kind. Each item of `pairs` is four numbers of vertices, which
 * go straight from `start` to `end`: a vertex and a face, or two edges. `times` gets a real for
 * each, INFINITY for no hit. `resting` gets an integer, 1 or 0, or is left out. */
PALPA_API palpa_status palpa_time_impacts(palpa_collider *collider, palpa_features kind,
                                          palpa_array start, palpa_array end, palpa_array pairs,
                                          const palpa_query_def *def, palpa_array times,
                                          palpa_array resting);

#endif
