/* The broad phase's rows of the registry. */
#include "collision/broad_phase.h"

extern const pal_text pal_broad_keys_program[], pal_broad_fit_program[], pal_broad_search_program[];

_Static_assert(sizeof(pal_broad_shape) == sizeof(pal_spacing), "a row has one size of struct");

const pal_kernel pal_narrow_boxes_kernel = {"narrow_boxes", pal_broad_fit_program, "sbbb",
                                            PAL_SCALAR, sizeof(pal_broad_origin)};
const pal_kernel pal_sample_boxes_kernel = {"sample_boxes", pal_broad_fit_program, "ubsb", 0,
                                            sizeof(pal_spacing)};
const pal_kernel pal_key_boxes_kernel = {"key_boxes", pal_broad_keys_program, "ufbsbbb",
                                         PAL_IN_LANES, sizeof(pal_spacing)};
const pal_kernel pal_anchor_boxes_kernel = {"anchor_boxes", pal_broad_keys_program, "bsb",
                                            PAL_IN_LANES, sizeof(pal_spacing)};
const pal_kernel pal_weigh_crowds_kernel = {"weigh_crowds", pal_broad_fit_program, "bb", PAL_SCALAR,
                                            0};
const pal_kernel pal_gather_boxes_kernel = {"gather_boxes", pal_broad_fit_program, "subsbsbbb",
                                            PAL_SCALAR, sizeof(pal_spacing)};
const pal_kernel pal_fit_boxes_kernel = {"fit_boxes", pal_broad_fit_program, "uuubb", PAL_SCALAR,
                                         0};
const pal_kernel pal_pair_boxes_kernel = {"pair_boxes", pal_broad_search_program, "sbbbbbbb",
                                          PAL_IN_LANES, sizeof(pal_broad_pass)};
const pal_kernel pal_order_pairs_kernel = {"order_pairs", pal_broad_search_program, "ubbbsb",
                                           PAL_IN_LANES, sizeof(pal_spacing)};

const pal_kernel *const pal_broad_kernels[] = {&pal_narrow_boxes_kernel, &pal_sample_boxes_kernel,
                                               &pal_key_boxes_kernel,    &pal_anchor_boxes_kernel,
                                               &pal_weigh_crowds_kernel, &pal_gather_boxes_kernel,
                                               &pal_fit_boxes_kernel,    &pal_pair_boxes_kernel,
                                               &pal_order_pairs_kernel,  NULL};
