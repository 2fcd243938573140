/* Integrals over a mesh's area, and over the volume that it encloses. */
#ifndef PAL_GEOMETRY_INTEGRALS_H
#define PAL_GEOMETRY_INTEGRALS_H

#include <stdint.h>

#include "geometry/vector.h"

/* Of 1, of x, and of x x' as xx, yy, zz, yz, zx, xy; about some point. */
typedef struct pal_integrals {
    double total;
    dvec first;
    double second[6];
} pal_integrals;

typedef struct pal_mesh_integrals {
    pal_integrals solid, shell; /* the solid's are negative if the mesh is inside out */
    dvec opening;               /* the sum of normals times areas */
} pal_mesh_integrals;

/* Adds to `sums`. They are about `origin`, which should be near the mesh. */
void pal_integrate_triangles(pal_mesh_integrals *sums, const double *vertices,
                             const uint32_t *triangles, size_t triangle_count, dvec origin);

void pal_integrate_point(pal_integrals *sums, dvec point, double mass);

void pal_add_integrals(pal_integrals *sums, const pal_integrals *more, double weight);

/* Whether a mesh of this size is closed enough, and thick enough, to hold a definite solid. */
bool pal_encloses_solid(const pal_mesh_integrals *sums, double size);

/* Returns the centre. `inertia` gets the tensor about it for this mass, in the order above. */
dvec pal_inertia_of(pal_integrals sums, double mass, double inertia[6]);

/* Whether it is the inertia of something real, which can be turned about every axis. */
bool pal_turns_every_way(const double inertia[6]);

/* Cholesky's upper factor of such a tensor with `added` on its diagonal, and that's inverse. */
void pal_factor_tensor(const double t[6], double added, double factor[3][3], double inverse[3][3]);

#endif
