/* This folder's rows of the registry. Kernels in lanes have programs apart from the others, since
 * a program is compiled again for each width. */
#include "collision/internal.h"

extern const pal_text pal_fit_program[], pal_arrange_program[], pal_crowds_program[],
    pal_places_program[], pal_query_program[], pal_orient_program[], pal_order_program[];

_Static_assert(sizeof(pal_tree_shape) == sizeof(pal_spacing), "a row has one size of struct");

const pal_kernel pal_key_triangles_kernel = {"key_triangles", pal_fit_program, "ubbbbbb",
                                             PAL_IN_LANES, 0};
const pal_kernel pal_fit_leaves_kernel = {"fit_leaves", pal_fit_program, "uuubbb", PAL_IN_LANES, 0};
const pal_kernel pal_fill_slots_kernel = {"fill_slots", pal_arrange_program, "ubbbbb", PAL_SCALAR,
                                          0};
const pal_kernel pal_fit_nodes_kernel = {"fit_nodes", pal_arrange_program, "uub",
                                         PAL_TUNE_GROUP | PAL_COUNTS_GROUPS, 0};
const pal_kernel pal_check_points_kernel = {"check_points", pal_arrange_program, "fbsb", PAL_SCALAR,
                                            sizeof(pal_spacing)};
const pal_kernel pal_pack_points_kernel = {"pack_points", pal_arrange_program, "bsb", PAL_SCALAR,
                                           sizeof(pal_spacing)};
const pal_kernel pal_mark_runs_kernel = {"mark_runs", pal_crowds_program, "bb", PAL_SCALAR, 0};
const pal_kernel pal_bound_runs_kernel = {"bound_runs", pal_crowds_program, "ubbbb", PAL_SCALAR, 0};
const pal_kernel pal_key_runs_kernel = {"key_runs", pal_crowds_program, "uubbbbb", PAL_SCALAR, 0};
const pal_kernel pal_place_cells_kernel = {"place_cells", pal_places_program, "ubb", PAL_IN_LANES,
                                           0};
const pal_kernel pal_find_closest_kernel = {"find_closest", pal_query_program, "sbbbbbsbsbsbsubbub",
                                            PAL_IN_LANES, sizeof(pal_spacing)};
const pal_kernel pal_orient_boxes_kernel = {"orient_boxes", pal_orient_program, "sbbbbubub",
                                            PAL_IN_LANES, sizeof(pal_tree_shape)};
const pal_kernel pal_cast_rays_kernel = {"cast_rays", pal_query_program, "sbbbbbsbsbsbsbsb",
                                         PAL_IN_LANES, sizeof(pal_spacing)};
const pal_kernel pal_key_points_kernel = {"key_points", pal_order_program, "bbsbb", PAL_IN_LANES,
                                          sizeof(pal_spacing)};

extern const pal_text pal_crossings_program[], pal_stretches_program[], pal_moments_program[];

const pal_kernel pal_count_windings_kernel = {"count_windings", pal_crossings_program,
                                              "sbbbbbsbsubbsbffbubuf", PAL_IN_LANES,
                                              sizeof(pal_spacing)};
const pal_kernel pal_fit_stretches_kernel = {"fit_stretches", pal_stretches_program, "fbbb",
                                             PAL_SCALAR, 0};
const pal_kernel pal_fit_moments_kernel = {"fit_moments", pal_moments_program, "sbbbbsbfuub",
                                           PAL_IN_LANES, sizeof(pal_tree_shape)};
const pal_kernel pal_sum_windings_kernel = {"sum_windings", pal_moments_program,
                                            "sbbbbbsbsubbsbffb", PAL_IN_LANES, sizeof(pal_spacing)};

const pal_kernel *const pal_collision_kernels[] = {&pal_count_windings_kernel,
                                                   &pal_fit_stretches_kernel,
                                                   &pal_fit_moments_kernel,
                                                   &pal_sum_windings_kernel,
                                                   &pal_key_triangles_kernel,
                                                   &pal_fit_leaves_kernel,
                                                   &pal_fill_slots_kernel,
                                                   &pal_fit_nodes_kernel,
                                                   &pal_check_points_kernel,
                                                   &pal_pack_points_kernel,
                                                   &pal_mark_runs_kernel,
                                                   &pal_bound_runs_kernel,
                                                   &pal_key_runs_kernel,
                                                   &pal_place_cells_kernel,
                                                   &pal_find_closest_kernel,
                                                   &pal_cast_rays_kernel,
                                                   &pal_key_points_kernel,
                                                   &pal_orient_boxes_kernel,
                                                   NULL};
