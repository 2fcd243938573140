/* Tying points to the tets that carry them. */
#ifndef PAL_MESHING_EMBEDDING_H
#define PAL_MESHING_EMBEDDING_H

#include "palpa/context.h"
#include "palpa/mesh.h"

typedef struct pal_embedded {
    uint32_t tet;
    float gap;         /* from the tets; 0 inside them */
    double weights[4]; /* of its corners; they add up to 1, and outside it some are negative */
} pal_embedded;

/* Fills in one for each point. Some tet must have a volume, and the coordinates be fit for a
 * hierarchy. */
palpa_status pal_embed_points(palpa_context *context, const palpa_mesh *solid, const double *points,
                              size_t count, pal_embedded *embedded);

#endif
