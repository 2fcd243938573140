/* Checking an exact field against queries at each of its points. */
#ifndef TESTS_EXACT_FIELDS_H
#define TESTS_EXACT_FIELDS_H

#include "support/support.h"

/* All that a field holds, and where. */
typedef struct field_copy {
    size_t count;
    float *points, *values;
    uint32_t *triangles; /* NULL unless they were asked for */
} field_copy;

field_copy copy_field(palpa_context *context, palpa_field *field, bool triangles);
void free_field_copy(field_copy *copy);

palpa_hierarchy *tree_of_mesh(palpa_context *context, const palpa_mesh *mesh);

/* That every value and triangle has the bits that a query of a new hierarchy gives, within the
 * band. Returns how many values are negative. */
size_t check_against_queries(palpa_context *context, palpa_field *field, const palpa_field_def *def,
                             const palpa_mesh *mesh);

/* Moves the vertices within `radius` of one of them, by at most `depth` along an axis. */
void dent_round_vertex(palpa_mesh *mesh, size_t vertex, double radius, int axis, double depth);

#endif
