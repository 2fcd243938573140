/* The first tets: a lattice, cut by the solid's boundary. */
#ifndef PAL_MESHING_STUFFING_H
#define PAL_MESHING_STUFFING_H

#include "meshing/mould.h"

/* Gives positive tets with a manifold boundary that does not touch itself, or none if no node is
 * inside. The cells are squeezed so that a whole number of them spans the mould's box, and then
 * moved by `shift` cells along each axis that has over 3. Free the mesh even if this fails. */
palpa_status pal_stuff_mould(const pal_mould *mould, const pal_spots *seeds, double size,
                             double shift, palpa_mesh *mesh);

#endif
