#include "dynamics/kernels.h"

extern const pal_text pal_motion_program[], pal_upkeep_program[], pal_contact_search_program[],
    pal_contact_sift_program[], pal_contact_pairs_program[], pal_contact_parting_program[],
    pal_rigid_motion_program[], pal_contact_measure_program[], pal_contact_solve_program[];

#define ROW(name, program, arguments, flags)                                                       \
    const pal_kernel pal_##name = {#name, pal_##program##_program, arguments, flags, 0}

ROW(move_vertices, motion, "bbbbbbbbbuuu", PAL_IN_LANES);
ROW(move_viscous_vertices, motion, "bbbbbbbbbuuu", PAL_IN_LANES);
ROW(summarise_vertices, upkeep, "bbb", PAL_SCALAR);
ROW(summarise_tets, upkeep, "bbbb", PAL_SCALAR);
ROW(shift_vertices, upkeep, "bufff", PAL_SCALAR);
ROW(aim_pins, upkeep, "bb", PAL_SCALAR);
ROW(edit_words, upkeep, "bb", PAL_SCALAR);
ROW(copy_words, upkeep, "bbb", PAL_TUNE_GROUP | PAL_COUNTS_GROUPS);
ROW(move_rigids, rigid_motion, "bbbbbbbuu", PAL_SCALAR);
ROW(aim_rigids, rigid_motion, "bb", PAL_SCALAR);
ROW(report_rigids, rigid_motion, "bbb", PAL_SCALAR);
ROW(rest_tracks, rigid_motion, "bbbbbbu", PAL_SCALAR);
ROW(drop_balls, contact_search, "bbb", PAL_SCALAR);
ROW(box_faces, contact_search, "bbbbbubbbb", PAL_SCALAR);
ROW(sift_meetings, contact_sift, "bbbbbbb", PAL_IN_LANES);
ROW(choose_features, contact_search, "bbbbbbbbbbubbuu", PAL_SCALAR);
ROW(write_pairs, contact_pairs, "bbbbbbbbbbb", PAL_SCALAR);
ROW(measure_candidates, contact_parting, "bbbbbb", PAL_SCALAR);
ROW(measure_contacts, contact_measure, "bbbbbbbbbuuu", PAL_SCALAR);
ROW(sum_impulses, contact_measure, "bbbb", PAL_SCALAR);
ROW(solve_contacts, contact_solve, "bbbbbbbbuu", PAL_TUNE_GROUP | PAL_COUNTS_GROUPS);

const pal_kernel *const pal_contact_kernels[] = {&pal_move_rigids,      &pal_aim_rigids,
                                                 &pal_report_rigids,    &pal_rest_tracks,
                                                 &pal_drop_balls,       &pal_box_faces,
                                                 &pal_sift_meetings,    &pal_choose_features,
                                                 &pal_write_pairs,      &pal_measure_candidates,
                                                 &pal_measure_contacts, &pal_sum_impulses,
                                                 &pal_solve_contacts,   NULL};

const pal_kernel *const pal_dynamics_kernels[] = {

    &pal_move_vertices,
    &pal_move_viscous_vertices,

    &pal_summarise_vertices,
    &pal_summarise_tets,
    &pal_shift_vertices,
    &pal_aim_pins,
    &pal_edit_words,
    &pal_copy_words,
    NULL};
