/* The registry's rows for a search for pairs. A query compiles only the programs of its stages. */
#include "collision/collider.h"

extern const pal_text pal_arrange_program[], pal_fans_program[], pal_descend_program[],
    pal_leaves_program[], pal_intersect_program[], pal_proximity_program[], pal_features_program[],
    pal_impacts_program[], pal_contacts_program[];

/* The pass, the counts, two lists, and the five buffers of kernels/collision/pool.h. */
#define STAGE "sbbbbbbbb"

const pal_kernel pal_pool_slots_kernel = {"pool_slots", pal_arrange_program, "uuuubbbbbbb",
                                          PAL_SCALAR, 0};
const pal_kernel pal_check_fans_kernel = {"check_fans", pal_fans_program, "suubbbbbbu",
                                          PAL_IN_LANES, sizeof(pal_pass)};
const pal_kernel pal_table_leaves_kernel = {"table_leaves", pal_leaves_program, "suubbbbbbb",
                                            PAL_IN_LANES, sizeof(pal_pass)};
const pal_kernel pal_pair_nodes_kernel = {"pair_nodes", pal_descend_program, "sbbbbbb",
                                          PAL_IN_LANES, sizeof(pal_pass)};
const pal_kernel pal_pair_still_leaves_kernel = {"pair_still_leaves", pal_leaves_program, STAGE,
                                                 PAL_IN_LANES, sizeof(pal_pass)};
const pal_kernel pal_pair_moving_leaves_kernel = {"pair_moving_leaves", pal_leaves_program, STAGE,
                                                  PAL_IN_LANES, sizeof(pal_pass)};
const pal_kernel pal_intersect_triangles_kernel = {"intersect_triangles", pal_intersect_program,
                                                   STAGE, PAL_IN_LANES, sizeof(pal_pass)};
const pal_kernel pal_measure_pairs_kernel = {"measure_pairs", pal_proximity_program, STAGE,
                                             PAL_IN_LANES, sizeof(pal_pass)};
const pal_kernel pal_pair_features_kernel = {"pair_features", pal_features_program, STAGE,
                                             PAL_IN_LANES, sizeof(pal_pass)};
const pal_kernel pal_time_features_kernel = {"time_features", pal_impacts_program, STAGE,
                                             PAL_IN_LANES, sizeof(pal_pass)};
const pal_kernel pal_make_contacts_kernel = {"make_contacts", pal_contacts_program, STAGE,
                                             PAL_IN_LANES, sizeof(pal_pass)};

const pal_kernel *const pal_stage_kernels[] = {
    &pal_pool_slots_kernel,          &pal_check_fans_kernel,        &pal_table_leaves_kernel,
    &pal_pair_nodes_kernel,          &pal_pair_still_leaves_kernel, &pal_pair_moving_leaves_kernel,
    &pal_intersect_triangles_kernel, &pal_measure_pairs_kernel,     &pal_pair_features_kernel,
    &pal_time_features_kernel,       &pal_make_contacts_kernel,     NULL};
