/* Contact records for points that are inside a solid. */
#ifndef PAL_COLLISION_DEPTHS_H
#define PAL_COLLISION_DEPTHS_H

#include "collision/depth_layout.h"
#include "collision/internal.h"
#include "palpa/contact.h"

/* Some of a query's points, for the hierarchy to answer. Zeroed is empty. */
typedef struct pal_subset {
    size_t count;
    uint32_t *indices; /* rising */
    float *points;
} pal_subset;

/* Takes the checked points for which marks[i] is `mark`. Free the subset after a failure too. */
palpa_status pal_take_subset(palpa_context *context, palpa_array points, const uint32_t *marks,
                             uint32_t mark, pal_subset *subset);
void pal_free_subset(pal_subset *subset);

/* Writes a record for each point of the subset. Waits. */
palpa_status pal_find_depths(palpa_hierarchy *tree, const pal_subset *subset, pal_depth *depths);

palpa_contact pal_contact_of_depth(uint32_t point, const pal_depth *depth);

/* The key that follows from the fields before the weights. */
uint64_t pal_contact_key(const palpa_contact *contact);

extern const pal_kernel pal_find_depths_kernel;

#endif
