/* Filling surfaces with tets, in the suite's context, and checking all that is promised of them. */
#ifndef TESTS_FILLINGS_H
#define TESTS_FILLINGS_H

#include "support/worlds.h"

typedef struct filling {
    palpa_mesh mesh;
    palpa_meshing_report report;
} filling;

palpa_status try_filling(const palpa_mesh *surface, palpa_meshing_def def, filling *filled);

/* With a size of 0 for the default. Checks the tets' volumes and angles, and that their boundary is
 * a manifold that does not touch itself. */
filling fill_surface(const palpa_mesh *surface, double size);

/* The greatest distance from `to` of the vertices of `from`'s triangles, and of random points on
 * those. */
double farthest_from(const palpa_mesh *from, const palpa_mesh *to);

palpa_mesh_measures measures_of(const palpa_mesh *mesh);

/* That the tets have the volume of a clean, closed surface within 2%, and lie within half a cell of
 * it both ways. */
void check_follows(const filling *filled, const palpa_mesh *surface);

#endif
