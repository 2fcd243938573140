/* The rows of the kernels in kernels/dynamics. */
#ifndef PAL_DYNAMICS_KERNELS_H
#define PAL_DYNAMICS_KERNELS_H

#include "runtime/kernel.h"

extern const pal_kernel pal_move_vertices, pal_move_viscous_vertices, pal_summarise_vertices,
    pal_summarise_tets, pal_shift_vertices, pal_aim_pins, pal_edit_words, pal_drop_anchors,
    pal_box_faces, pal_list_patches, pal_measure_candidates, pal_choose_features, pal_write_pairs,
    pal_flag_blocks, pal_write_blocks, pal_measure_contacts, pal_solve_contacts,
    pal_summarise_blocks;

extern const pal_kernel *const pal_dynamics_kernels[];

#endif
