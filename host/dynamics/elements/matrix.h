/* The stiffness matrix K of all soft bodies and cloth: minus the derivative of the elastic part of
 * internal_force() by the shifts, in mass_unit / s^2.
 *
 * It is the sum of the elements' Hessians, each with its negative eigenvalues raised to zero, so it
 * is symmetric and positive semi-definite. Geometric stiffness is in it, but for that of hinges.
 * Pins are not: a pinned vertex has its row like any other. The viscous force is close to
 * -viscosity K v.
 *
 * Only the blocks off the diagonal are stored, since no element resists translation:
 *
 *     (K p)_i = sum over neighbours j of K_ij (p_j - p_i),   K_ii = -(sum of K_ij)
 *
 * world->matrix has them in the rows of kernels/dynamics/matrix_layout.h, and
 * kernels/dynamics/matrix.h multiplies by them. The slices of a body with no elements have no rows.
 */
#ifndef PAL_DYNAMICS_ELEMENTS_MATRIX_H
#define PAL_DYNAMICS_ELEMENTS_MATRIX_H

#include "dynamics/matrix_layout.h"
#include "dynamics/world.h"

/* Lays out the rows and compiles the kernels, unless world->matrix.is_built. Whatever adds, removes
 * or moves a body's slots clears that. It waits. */
palpa_status pal_build_matrix(palpa_world *world);

/* Builds the matrix if need be, and queues its blocks for any buffer of state_slice, after the
 * bodies' constants. Those of an idle body are left as they are. */
palpa_status pal_queue_blocks(palpa_world *world, pal_buffer state);

/* The same with other constants: a body_span for each body, of which `elastic`, `idle` and
 * `concavity` count. With the last, K may be indefinite. */
palpa_status pal_queue_blocks_for(palpa_world *world, pal_buffer state, pal_buffer spans);

void pal_free_matrix(palpa_world *world);

#endif
