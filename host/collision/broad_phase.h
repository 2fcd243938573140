/* The overlapping pairs of many boxes: a tree is built anew for each call, and searched against
 * itself. kernels/collision/broad_layout.h says how it lies on the device. */
#ifndef PAL_COLLISION_BROAD_PHASE_H
#define PAL_COLLISION_BROAD_PHASE_H

#include "collision/broad_layout.h"
#include "collision/crowds.h"
#include "palpa/overlap.h"
#include "parallel/parallel.h"
#include "runtime/array.h"

/* With only its context set, it is empty. */
struct palpa_broad_phase {
    palpa_context *context;
    bool thorough; /* treats a few boxes as many, so that a tiny workload launches every kernel */

    /* The latest call's. */
    size_t count;
    pal_broad_shape shape;
    bool is_masked, is_precise;
    pal_broad_notes noted;

    pal_view boxes, bits;
    pal_buffer precise; /* the boxes as float64, if they came so */
    pal_buffer keys, names, eights, masks, notes;
    pal_scratch scratch;
    pal_crowds crowds;
    pal_buffer anchors; /* only for crowds */

    pal_buffer firsts, seconds; /* of the pairs */
    size_t room;
    pal_scratch pair_scratch;
    pal_view output;
};

void pal_release_broad_phase(palpa_broad_phase *phase);

/* The functions below may fail with work queued that reads the caller's arrays: wait for it. */

/* Queues the tree of at most PALPA_MAX_BOXES. Their masks may be left out. */
palpa_status pal_build_broad_tree(palpa_broad_phase *phase, palpa_array boxes, palpa_array masks);

/* Refuses a box with a NaN, or with a min above its max. The build may leave that until a search
 * has read the notes. */
palpa_status pal_check_boxes(palpa_broad_phase *phase, palpa_array boxes);

/* For float64 boxes that float32 blurs: builds the tree again, on the ranks of their sides. */
palpa_status pal_rebuild_on_ranks(palpa_broad_phase *phase, palpa_array boxes);

/* Brings phase->noted up to date. Waits. */
palpa_status pal_read_notes(palpa_broad_phase *phase);

/* Each pair belongs to one slot of the tree, and no slot has as many as there are boxes. */
typedef struct pal_overlap_job {
    size_t first, end;   /* the slots */
    size_t most_listed;  /* more pairs are only counted */
    size_t most_counted; /* with more, phase->noted.pairs is just some number above this */
    size_t most_refuted; /* as pal_broad_notes has it; with more, the pairs mean nothing */
    palpa_progress progress;
} pal_overlap_job;

/* Lists the pairs in no order, and leaves their count in phase->noted. Waits. */
palpa_status pal_search_boxes(palpa_broad_phase *phase, const pal_overlap_job *job);

/* Sorts the pairs that were listed into an array of just their count. Waits. */
palpa_status pal_deliver_overlaps(palpa_broad_phase *phase, palpa_array pairs);

extern const pal_kernel pal_narrow_boxes_kernel, pal_sample_boxes_kernel, pal_key_boxes_kernel,
    pal_anchor_boxes_kernel, pal_weigh_crowds_kernel, pal_gather_boxes_kernel, pal_fit_boxes_kernel,
    pal_pair_boxes_kernel, pal_order_pairs_kernel;

extern const pal_kernel *const pal_broad_kernels[];

#endif
