/* Probes on the device: of any meshes, and of a rigid pair. */
#ifndef PAL_DEPTH_PROBES_H
#define PAL_DEPTH_PROBES_H

#include "depth/rigid.h"

enum {
    PAL_MOST_PROBES = 1024
};

/* The buffers of one mesh, or of many. */
typedef struct pal_probe_side {
    pal_buffer nodes, corners, names, vertices, boxes, signs;
} pal_probe_side;

/* One launch. It borrows everything. */
typedef struct pal_volley {
    pal_probe_plan plan; /* zeroed, if `plans` holds one for each probe */
    pal_probe_side sides[2];
    pal_buffer plans, seeds, sent, returned;
    size_t count;
    const pal_probe *probes;
    pal_probe_result *results;
} pal_volley;

/* Waits. */
palpa_status pal_run_volley(palpa_context *context, const pal_volley *volley);

/* With no pad yet, and with its seeds thinned. */
pal_probe_plan pal_plan_for(const pal_piece *first, const pal_piece *second);

/* Of a mesh in very many parts, probes then test only some for being inside the other. */
void pal_thin_seeds(pal_probe_plan *plan);

/* Zeroed is empty. */
typedef struct pal_probes {
    pal_probe_plan plan;
    pal_buffer signs[2], seeds, sent, returned;
    size_t count;
    pal_probe probes[PAL_MOST_PROBES];
    pal_probe_result results[PAL_MOST_PROBES];
} pal_probes;

/* For pieces that are new, and have triangles. */
palpa_status pal_plan_probes(pal_probes *probes, const pal_rigid_pair *pair);

/* Fills in the results of the first `count`. Waits. */
palpa_status pal_run_probes(pal_probes *probes, const pal_rigid_pair *pair);

/* Tests all seeds, at a place that probes have found free. If it is not, so do later probes. */
palpa_status pal_confirm_free(pal_probes *probes, const pal_rigid_pair *pair, pal_offset place,
                              bool *is_free);

void pal_release_probes(palpa_context *context, pal_probes *probes);

extern const pal_kernel *const pal_escape_kernels[];

#endif
