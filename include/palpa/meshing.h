/* Tets from a surface. */
#ifndef PALPA_MESHING_H
#define PALPA_MESHING_H

#include "palpa/array.h"
#include "palpa/context.h"
#include "palpa/mesh.h"

#define PALPA_MAX_MESHED_TETS 4000000
#define PALPA_MIN_DIHEDRAL_DEGREES 8

/* In cells. The boundary's vertices lie a little to either side of the surface, so boxes that pin
 * those of a body that was given as one are grown by this. */
#define PALPA_PIN_SLACK 0.1

typedef struct palpa_meshing_def {
    size_t size;
    /* The side of the lattice's cells, which is about the length of a tet. The default, 0,
     * takes the largest at which the tets follow the surface, starting from about 1,500 tets. */
    double tet_size;
    /* The default, 0, is 100,000 if the size is to be chosen, and otherwise the most that is
     * allowed, PALPA_MAX_MESHED_TETS. A size that would give more is refused at once. */
    size_t max_tets;
    palpa_progress progress;
} palpa_meshing_def;

PALPA_API palpa_meshing_def palpa_default_meshing_def(void);

/* How well tets fill a surface. Lengths are in the surface's unit. */
typedef struct palpa_meshing_report {
    size_t size;
    /* Whether the volume is within 2%, the distance within half of tet_size, and there is no hole
     * or loose piece. If not, `shortfall` is a sentence that says what is amiss, and where. */
    bool follows;
    char shortfall[256];
    double tet_size;
    double volume, solid_volume; /* of the tets, and of what the surface encloses */
    /* The farthest that the surface is from the tets' boundary, or that from the surface, and the
     * place. Triangles that lie inside the solid do not count. */
    double distance, farthest[3];
    double min_dihedral_degrees, max_dihedral_degrees;
    double shortest_edge;
    size_t pieces; /* that share no vertex */
    size_t holes;  /* through the tets, beyond those that the solid may have */
} palpa_meshing_report;

/* Fills the solid that the triangles enclose, by the rule of palpa/inside.h, once those that face
 * against their neighbours are turned round. So they may have holes and overlap.
 *
 * The tets have positive volumes and no dihedral angle under PALPA_MIN_DIHEDRAL_DEGREES. Their
 * boundary is a manifold that does not touch itself. Parts and gaps that are thin beside tet_size
 * are lost, and the call still succeeds: see report->follows. But if the size is to be chosen, and
 * the finest that max_tets allows tears the solid, it is refused.
 *
 * `def` and `report` may be NULL. Set report->size to sizeof *report first. Free the mesh with
 * palpa_free_mesh(). On failure it is empty. Waits. */
PALPA_API palpa_status palpa_tetrahedralize(palpa_context *context, palpa_array vertices,
                                            palpa_array triangles, const palpa_meshing_def *def,
                                            palpa_mesh *mesh, palpa_meshing_report *report);

#endif
