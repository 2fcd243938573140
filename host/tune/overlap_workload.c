/* Float64 boxes of mixed sizes in two clusters, which are so far apart that each is a crowd. */
#include <stdlib.h>

#include "collision/broad_phase.h"
#include "tune/workload.h"

static void scatter(double *boxes, uint32_t *masks, size_t count, double spread)
{
    for (size_t i = 0; i < count; i++) {
        const double size = pal_scattered(4 * i + 3);
        for (size_t axis = 0; axis < 3; axis++) {
            boxes[6 * i + axis] = (i % 8 ? 0 : 0x1p17) + spread * pal_scattered(4 * i + axis);
            boxes[6 * i + 3 + axis] = boxes[6 * i + axis] + 2 * size * size;
        }
        masks[2 * i] = 1U << i % 5;
        masks[2 * i + 1] = i % 3 == 0;
    }
}

static palpa_status run_overlap(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    const bool tiny = size == PAL_TINY;
    const size_t count = tiny ? 331 : 200003;
    double *boxes = malloc(6 * count * sizeof *boxes);
    uint32_t *masks = malloc(2 * count * sizeof *masks);
    palpa_broad_phase *phase = NULL;
    palpa_overlaps found = {0};
    palpa_status status = boxes && masks ? palpa_create_broad_phase(context, &phase)
                                         : PAL_NO_MEMORY(pal_error(context));
    if (status == PALPA_OK) {
        palpa_overlap_def def = palpa_default_overlap_def();
        def.masks = palpa_indices(masks, count);
        phase->thorough = true;
        scatter(boxes, masks, count, tiny ? 8 : 80);
        status = palpa_find_overlaps(phase, palpa_doubles(boxes, count), &def, &found);
        pal_hash_bytes(hash, found.pairs, found.count * sizeof *found.pairs);
    }
    palpa_free_overlaps(&found);
    palpa_destroy_broad_phase(phase);
    free(boxes);
    free(masks);
    return status;
}

const pal_workload pal_overlap_workload = {"overlap", run_overlap};
