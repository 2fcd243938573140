/* The separation of two hierarchies, beyond palpa/separation.h. */
#ifndef PAL_COLLISION_SEPARATION_H
#define PAL_COLLISION_SEPARATION_H

#include "palpa/separation.h"
#include "runtime/kernel.h"

/* What the first hierarchy of a search keeps for the next one. Zeroed is empty. */
typedef struct pal_separation_memory {
    pal_buffer tally, branches, taken;
} pal_separation_memory;

void pal_release_separation(palpa_context *context, pal_separation_memory *memory);

/* How the search is cut into launches, which changes only its time. */
typedef struct pal_pace {
    uint32_t first_steps; /* for the first launch's one work-item */
    uint32_t steps;       /* for each work-item after that */
    uint32_t branches;    /* the most that a launch starts from */
} pal_pace;

/* palpa_find_separation(), for hierarchies of one context. */
palpa_status pal_find_separation(palpa_hierarchy *const trees[2], const palpa_pose *const poses[2],
                                 const palpa_separation *guess, pal_pace pace,
                                 palpa_separation *found);

extern const pal_kernel *const pal_separation_kernels[];

#endif
