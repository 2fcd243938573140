#include "dynamics/implicit/kernels.h"

extern const pal_text pal_preconditioner_program[], pal_coarse_program[], pal_conjugate_program[],
    pal_newton_program[], pal_newton_contact_program[];

#define ROW(name, program, arguments, flags)                                                       \
    const pal_kernel pal_##name = {#name, pal_##program##_program, arguments, flags, 0}

#define IN_GROUPS (PAL_TUNE_GROUP | PAL_COUNTS_GROUPS)
#define SOLVER "bbbbbbbbbbbbbbbbbbb"

ROW(weigh_nodes, preconditioner, "bbbbbbbbbb", PAL_IN_LANES);
ROW(chain_ends, preconditioner, "bbb", IN_GROUPS);
ROW(load_nodes, preconditioner, "bbbbbb", PAL_IN_LANES);
ROW(coarsen_bundles, coarse, "bbbbbbbbbbbb", PAL_SCALAR);
ROW(factor_parts, coarse, "bbbbbbb", IN_GROUPS);
ROW(pull_couplings, conjugate, SOLVER, PAL_SCALAR);
ROW(multiply_tiles, conjugate, SOLVER, PAL_IN_LANES);
ROW(restrict_bundles, conjugate, SOLVER, PAL_SCALAR);
ROW(steer_scenes, conjugate, SOLVER, IN_GROUPS | PAL_TUNE_LANES);
ROW(advance_tiles, conjugate, SOLVER, PAL_IN_LANES);
ROW(iterate_scenes, conjugate, SOLVER "u", IN_GROUPS | PAL_TUNE_LANES);
ROW(place_vertices, newton, "bbbbbbbbbbu", PAL_IN_LANES);
ROW(balance_nodes, newton, "bbbbbbbbbbbbbbb", PAL_IN_LANES);
ROW(pose_systems, newton, "bbbb", PAL_IN_LANES);
ROW(place_rigids, newton_contact, "bbbbbbbbbbb", PAL_SCALAR);
ROW(survey_scenes, newton_contact, "bbbbbbbbbbu", IN_GROUPS);
ROW(grip_contacts, newton_contact, "bubbbbbbbb", PAL_SCALAR);
ROW(follow_contacts, newton_contact, "bbbbb", PAL_SCALAR);
ROW(search_lines, newton_contact, "bbb", IN_GROUPS);
ROW(update_contacts, newton_contact, "bbbb", PAL_SCALAR);

const pal_kernel *const pal_linear_kernels[] = {
    &pal_weigh_nodes,  &pal_chain_ends,     &pal_load_nodes,     &pal_coarsen_bundles,
    &pal_factor_parts, &pal_pull_couplings, &pal_multiply_tiles, &pal_restrict_bundles,
    &pal_steer_scenes, &pal_advance_tiles,  &pal_iterate_scenes, NULL};

const pal_kernel *const pal_newton_kernels[] = {&pal_place_vertices,  &pal_balance_nodes,
                                                &pal_pose_systems,    &pal_place_rigids,
                                                &pal_survey_scenes,   &pal_grip_contacts,
                                                &pal_follow_contacts, &pal_search_lines,
                                                &pal_update_contacts, NULL};
