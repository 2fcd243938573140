/* Lays out a body's vertices and their springs, if it has any, in the shared arrays. */
#ifndef PAL_DYNAMICS_SPRINGS_H
#define PAL_DYNAMICS_SPRINGS_H

#include "dynamics/elements/clusters.h"

/* The vertices get their masses later. */
palpa_status pal_append_springs(const pal_ordered_mesh *mesh, const pal_shares *shares);

#endif
