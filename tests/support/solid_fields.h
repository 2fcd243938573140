/* Fields that tets carry, and checks of their answers in double precision. */
#ifndef TESTS_SOLID_FIELDS_H
#define TESTS_SOLID_FIELDS_H

#include "support/support.h"

/* A solid with so many cells along x, where a box has that length, and across it. */
palpa_mesh make_tets(palpa_shape shape, double length, uint32_t along, uint32_t across);

palpa_tet_field *field_of_arrays(const float *vertices, size_t vertex_count, const uint32_t *tets,
                                 size_t tet_count);

/* These two round the mesh's vertices to float32 first, as the field does. */
palpa_tet_field *field_of(palpa_mesh *mesh);
void update_field_to(palpa_tet_field *field, palpa_mesh *mesh);

/* Both from malloc. */
float *depths_of(palpa_tet_field *field);
float *distances_to_boundary(const palpa_mesh *mesh, const float *points, size_t count);

/* The least of the point's four barycentric coordinates; -INFINITY in a flat tet. */
double least_weight(const palpa_mesh *mesh, size_t tet, const float point[3]);

/* Checks that the weights make the record's points, and that its normal and gap fit its kind. */
void check_record(const palpa_mesh *mesh, const palpa_contact *contact, const float point[3]);

/* Checks tets and contacts against trying every tet, and against the distance to the boundary.
 * Returns how many contacts were interpolated. */
size_t check_against_every_tet(palpa_tet_field *field, const palpa_mesh *mesh, const float *points,
                               size_t count);

/* Updates, checks for the bits of measuring every node afresh, and returns how many nodes were
 * recomputed. */
size_t check_update(palpa_tet_field *field, palpa_mesh *mesh);

#endif
