/* Groups a body's elements into clusters, in the shared arrays. */
#ifndef PAL_DYNAMICS_CLUSTERS_H
#define PAL_DYNAMICS_CLUSTERS_H

#include "dynamics/elements/ordered_mesh.h"

/* Which of the world's shares each vertex sums. */
typedef struct pal_shares {
    uint32_t first; /* the lists count from this one */
    pal_lists at;   /* for each vertex, and then one more list, of shares that are always zero */
} pal_shares;

/* Springs of Poisson's ratio 0.25 need no clusters, and the lists then stay NULL. The caller frees
 * them. */
palpa_status pal_append_clusters(const pal_ordered_mesh *mesh, pal_shares *shares);

#endif
