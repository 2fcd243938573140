/* The rows of the kernels of the implicit integrator and its linear solver. */
#ifndef PAL_DYNAMICS_IMPLICIT_KERNELS_H
#define PAL_DYNAMICS_IMPLICIT_KERNELS_H

#include "runtime/kernel.h"

extern const pal_kernel pal_weigh_nodes, pal_chain_ends, pal_load_nodes, pal_coarsen_bundles,
    pal_factor_parts, pal_pull_couplings, pal_multiply_tiles, pal_restrict_bundles,
    pal_steer_scenes, pal_advance_tiles, pal_iterate_scenes, pal_place_vertices, pal_balance_nodes,
    pal_pose_systems, pal_place_rigids, pal_survey_scenes, pal_grip_contacts, pal_follow_contacts,
    pal_search_lines, pal_update_contacts;

extern const pal_kernel *const pal_linear_kernels[], *const pal_newton_kernels[];

#endif
