/* A preconditioner for the stiffness matrix of a mesh of tets, on the host and in doubles.
 *
 * Each coarser level moves groups of neighbours as rigid bodies, and has two nodes for each: its
 * shift and its turn. Gauss-Seidel smooths on every level, and the last is solved directly. */
#ifndef PAL_DYNAMICS_ELEMENTS_MULTIGRID_H
#define PAL_DYNAMICS_ELEMENTS_MULTIGRID_H

#include "dynamics/elements/ordered_mesh.h"

#define REAL_IS_DOUBLE
#include "dynamics/singular.h"

typedef struct pal_multigrid pal_multigrid;

/* Lays out the levels. Free *grid even after a failure. */
palpa_status pal_plan_multigrid(const pal_ordered_mesh *mesh, pal_multigrid **grid);
void pal_free_multigrid(pal_multigrid *grid);

/* To give it a matrix, clear it, add to every block, and factor it. The matrix must be symmetric
 * and positive definite. The two vertices of a block are the same, or share a tet. */
void pal_clear_multigrid(pal_multigrid *grid);
mat3 *pal_multigrid_block(pal_multigrid *grid, uint32_t row, uint32_t column);
void pal_factor_multigrid(pal_multigrid *grid);

/* Roughly the shifts that these forces cause. As a map it is symmetric and positive definite. */
void pal_cycle_multigrid(pal_multigrid *grid, const vec3 *forces, vec3 *shifts);

#endif
