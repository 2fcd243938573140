/* Checking an adaptive field against queries of its mesh. */
#ifndef TESTS_ADAPTIVE_FIELDS_H
#define TESTS_ADAPTIVE_FIELDS_H

#include "support/exact_fields.h"

/* From malloc. Seeded points within the grid; every other one is within 2 cells of a triangle. */
float *scatter_in_field(const palpa_field *field, const palpa_mesh *mesh, size_t count);

/* The largest difference between the field's samples and the exact distances. Points within a cell
 * of a jump are left out. Without signs, a value below 0 is infinitely wrong. */
double worst_sample_error(palpa_context *context, palpa_field *field, const palpa_mesh *mesh,
                          bool signs, size_t count);

/* The same at every point of the grid, none of which may be -0. */
double worst_grid_error(palpa_context *context, palpa_field *field, const palpa_mesh *mesh,
                        bool signs);

#endif
