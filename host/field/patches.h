/* Building an adaptive field: see kernels/field/adaptive_layout.h.
 *
 * Exact values are measured in a tree of patches, finely enough to bound the distance everywhere.
 * Far fewer of those patches then get numbers. Values stay on the device, and the host keeps the
 * tree. */
#ifndef PAL_FIELD_PATCHES_H
#define PAL_FIELD_PATCHES_H

#include "field/bricks.h"

#define PAL_NO_PATCH UINT32_MAX

typedef struct pal_patch_links {
    uint32_t children[8]; /* 0 for none */
} pal_patch_links;

/* Everything that one build holds. A patch comes after its parent, and the top level is first. */
typedef struct pal_patch_job {
    palpa_context *context;
    palpa_field *field;
    pal_grid grid;
    pal_levels levels;
    pal_patch_limits limits;
    pal_patch *patches;
    pal_patch_links *links;
    size_t count, room, top_count;
    size_t surveyed; /* the patches from here on have no values yet */
    size_t jumps;
    double progress;
    pal_buffer rests, doubts; /* PAL_PATCH_ROOM for each patch: see kernels/field/patch_fit.cl */
    pal_buffer fits;          /* a pal_patch_fit for each */
} pal_patch_job;

extern const pal_kernel pal_survey_patches_kernel, pal_check_patches_kernel,
    pal_number_patches_kernel, pal_pack_patches_kernel;

/* Refuses more patches than a build has memory for. */
palpa_status pal_check_patch_room(const pal_patch_job *job, double count);

palpa_status pal_add_top_patches(pal_patch_job *job);

/* Does nothing if that eighth has its patch. */
palpa_status pal_add_child_patch(pal_patch_job *job, size_t parent, unsigned eighth);

/* The patch of that level that is or holds the one wanted; or PAL_NO_PATCH. */
uint32_t pal_find_patch(const pal_patch_job *job, pal_patch wanted, unsigned level);

/* Adds the patches that are wanted, and those that hold them. */
palpa_status pal_add_patches(pal_patch_job *job, const pal_patch *wanted, size_t count);

/* Queues a kernel that takes one patch at each turn. */
palpa_status pal_launch_on_patches(palpa_context *context, const pal_kernel *kernel, size_t count,
                                   const pal_argument *arguments);

#define PAL_LAUNCH_ON_PATCHES(context, kernel, count, ...)                                         \
    pal_launch_on_patches(context, kernel, count, (const pal_argument[]){__VA_ARGS__, {0}})

/* Measures the patches that are new, and those that they split into. */
palpa_status pal_survey_patches(pal_patch_job *job);

/* Surveys the patches, and leaves in job->rests numbers that meet the tolerance. Adds patches where
 * a point needs a number, and not all that share it have been measured. */
palpa_status pal_fit_patches(pal_patch_job *job);

#endif
