/* What holds of every skin. */
#ifndef TESTS_SUPPORT_SKINS_H
#define TESTS_SUPPORT_SKINS_H

#include "geometry/vector.h"
#include "support/support.h"

/* Both in one mesh, with the second shifted. */
palpa_mesh join_meshes(const palpa_mesh *first, const palpa_mesh *second, dvec shift);

palpa_skin_def skin_def_of(const palpa_mesh *mesh);
palpa_skin *create_skin(const palpa_skin_def *def);

/* That its tets are positive and conform, and fill the space between its two surfaces; that its
 * weights sum to 1; and that its shares sum to the core. */
void check_skin(const palpa_skin *skin);

/* That a computed atlas keeps lengths to within the stated factor, and covers no texel twice. */
void check_atlas(const palpa_skin *skin);

/* Bakes the nodes' own positions. All three are the greatest distances, in texels. */
typedef struct seam_errors {
    double across;              /* between samples of the two sides of a seam */
    double on_seams, elsewhere; /* of a sample from its true place */
    size_t seam_count;
} seam_errors;

seam_errors measure_seams(const palpa_skin *skin);

/* Within one mesh. */
size_t count_self_crossings(const palpa_mesh *mesh);

#endif
