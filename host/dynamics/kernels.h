/* The rows of the kernels in kernels/dynamics. */
#ifndef PAL_DYNAMICS_KERNELS_H
#define PAL_DYNAMICS_KERNELS_H

#include "runtime/kernel.h"

extern const pal_kernel pal_move_vertices, pal_move_viscous_vertices, pal_summarise_vertices,
    pal_summarise_tets, pal_shift_vertices, pal_aim_pins, pal_edit_words, pal_copy_words,
    pal_move_rigids, pal_aim_rigids, pal_report_rigids, pal_rest_tracks, pal_drop_balls,
    pal_box_faces, pal_sift_meetings, pal_choose_features, pal_write_pairs, pal_measure_candidates,
    pal_measure_contacts, pal_sum_impulses, pal_solve_contacts;

extern const pal_kernel *const pal_dynamics_kernels[], *const pal_contact_kernels[];

#endif
