/* The records of a body's elements. */
#ifndef PAL_DYNAMICS_SLICES_H
#define PAL_DYNAMICS_SLICES_H

#include "dynamics/elements/ordered_mesh.h"

/* Makes room for them in the shared arrays, and writes them. */
palpa_status pal_append_slices(const pal_ordered_mesh *mesh);

/* Writes them, from the body's material and with no preload. */
palpa_status pal_write_slices(const pal_ordered_mesh *mesh);

/* Of tet e, as a finite element: Lame's parameters over the body's shear modulus, times its volume.
 * Both are 0 if it is flat. */
void pal_tet_moduli(const pal_ordered_mesh *mesh, size_t e, double *mu, double *lambda);

#endif
