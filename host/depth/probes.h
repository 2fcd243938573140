/* Probes of a rigid pair, on the device. */
#ifndef PAL_DEPTH_PROBES_H
#define PAL_DEPTH_PROBES_H

#include "depth/rigid.h"

enum {
    PAL_MOST_PROBES = 1024
};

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

/* Of a mesh in very many parts, probes then test only some for being inside the other. */
void pal_thin_seeds(pal_probes *probes);

/* Tests them all, at a place that probes have found free. If it is not, so do later probes. */
palpa_status pal_confirm_free(pal_probes *probes, const pal_rigid_pair *pair, pal_offset place,
                              bool *is_free);

void pal_release_probes(palpa_context *context, pal_probes *probes);

extern const pal_kernel *const pal_escape_kernels[];

#endif
