#include "dynamics/kernels.h"

#include "dynamics/contact_layout.h"

extern const pal_text pal_motion_program[], pal_upkeep_program[], pal_contact_search_program[],
    pal_contact_program[];

#define ROW(name, program, arguments, flags)                                                       \
    const pal_kernel pal_##name = {#name, pal_##program##_program, arguments, flags,               \
                                   sizeof(couple_search)}

ROW(move_vertices, motion, "bbbbbbbu", PAL_IN_LANES);
ROW(move_viscous_vertices, motion, "bbbbbbbu", PAL_IN_LANES);
ROW(summarise_vertices, upkeep, "bbb", PAL_SCALAR);
ROW(summarise_tets, upkeep, "buubb", PAL_SCALAR);
ROW(shift_vertices, upkeep, "bufff", PAL_SCALAR);
ROW(aim_pins, upkeep, "bb", PAL_SCALAR);
ROW(edit_words, upkeep, "bb", PAL_SCALAR);
ROW(drop_anchors, contact_search, "bb", PAL_SCALAR);
ROW(box_faces, contact_search, "sbbb", PAL_SCALAR);
ROW(list_patches, contact_search, "sbbbbbbu", PAL_SCALAR);
ROW(measure_candidates, contact_search, "sbbbbbbb", PAL_SCALAR);
ROW(choose_features, contact_search, "sbbbbbbbb", PAL_SCALAR);
ROW(write_pairs, contact_search, "sbbbbbbbb", PAL_SCALAR);
ROW(flag_blocks, contact_search, "ubb", PAL_SCALAR);
ROW(write_blocks, contact_search, "subbbbbbbbbb", PAL_SCALAR);
ROW(measure_contacts, contact, "bbbbbbbbbuf", PAL_SCALAR);
ROW(solve_contacts, contact, "bbbbbbbbuu", PAL_TUNE_GROUP | PAL_COUNTS_GROUPS);
ROW(summarise_blocks, contact, "buubu", PAL_SCALAR);

const pal_kernel *const pal_dynamics_kernels[] = {&pal_move_vertices,
                                                  &pal_move_viscous_vertices,
                                                  &pal_summarise_vertices,
                                                  &pal_summarise_tets,
                                                  &pal_shift_vertices,
                                                  &pal_aim_pins,
                                                  &pal_edit_words,
                                                  &pal_drop_anchors,
                                                  &pal_box_faces,
                                                  &pal_measure_candidates,
                                                  &pal_choose_features,
                                                  &pal_write_pairs,
                                                  &pal_flag_blocks,
                                                  &pal_write_blocks,
                                                  &pal_measure_contacts,
                                                  &pal_solve_contacts,
                                                  &pal_summarise_blocks,
                                                  &pal_list_patches,
                                                  NULL};
