/* Depths at the nodes of a tet mesh, which follow it as it deforms, and the contacts of the points
 * that get inside it.
 *
 * Coordinates are as in palpa/hierarchy.h, and tets keep the caller's numbers. Every call waits,
 * and one that is refused changes nothing. */
#ifndef PALPA_TET_FIELD_H
#define PALPA_TET_FIELD_H

#include "palpa/contact.h"

#define PALPA_MAX_TETS PALPA_MAX_TRIANGLES

/* The tet of a point that is in none. It is -1 in arrays of the other integer types. */
#define PALPA_NO_TET 0xffffffffU

typedef struct palpa_tet_field palpa_tet_field;

/* Copies both arrays. The vertices are the rest shape, in which the body does not overlap itself.
 * Corners may be in any order, vertices unused, and tets flat. On failure *field is NULL. */
PALPA_API palpa_status palpa_create_tet_field(palpa_context *context, palpa_array vertices,
                                              palpa_array tets, palpa_tet_field **field);

/* Accepts NULL. */
PALPA_API void palpa_destroy_tet_field(palpa_tet_field *field);

/* Takes new places for all the vertices, and recomputes the depths that can have changed. They get
 * the same bits as from a rebuild. */
PALPA_API palpa_status palpa_update_tet_field(palpa_tet_field *field, palpa_array vertices);

/* The same, but recomputes all of them. The rest shape stays. */
PALPA_API palpa_status palpa_rebuild_tet_field(palpa_tet_field *field, palpa_array vertices);

typedef struct palpa_tet_field_info {
    size_t vertex_count, tet_count;
    size_t inner_count; /* vertices that are in use, and not on the boundary */
    size_t recomputed;  /* of those, by the latest build or update */
} palpa_tet_field_info;

/* Lives as long as the field, and follows its changes. */
PALPA_API const palpa_tet_field_info *palpa_describe_tet_field(const palpa_tet_field *field);

/* For each vertex, its distance from the boundary; 0 if it is unused. */
PALPA_API palpa_status palpa_read_tet_field(palpa_tet_field *field, palpa_array depths);

/* For each point, the lowest tet that holds it, faces included. A tet that is inverted or nearly
 * flat is chosen only if no other holds the point, and one that is flat holds nothing. */
PALPA_API palpa_status palpa_find_tets(palpa_tet_field *field, palpa_array points,
                                       palpa_array tets);

/* Replaces `found` with a contact for each point that a tet holds, in the points' order. Side 0 is
 * object 0, with the point's number as its vertex, and side 1 is object 1. The normal is the way
 * out, and the gap is minus the depth.
 *
 * In a PALPA_VERTEX_TET contact both are interpolated. Side 1 is then the tet's own material at the
 * point, so the two points coincide, and `triangle` is the tet's number. Where the depths at a
 * tet's corners are no good guide, the contact is as from palpa_find_inside_contacts(), with
 * triangles numbered as by palpa_find_boundary(). */
PALPA_API palpa_status palpa_find_tet_contacts(palpa_tet_field *field, palpa_array points,
                                               palpa_contacts *found);

/* The same for the body's own boundary vertices, in tets that do not have them. Both sides are
 * object 0. Depths and nearest places are those of the rest shape, carried along by the tets, since
 * the deformed boundary is nearest to itself. */
PALPA_API palpa_status palpa_find_tet_self_contacts(palpa_tet_field *field, palpa_contacts *found);

#endif
