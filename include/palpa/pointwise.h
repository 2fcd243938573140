/* Pointwise depth: in each region where two solids overlap, the Hausdorff distance between the part
 * of each surface that lies inside the other body.
 *
 * Inside goes by winding numbers, as in palpa/inside.h. Where only one surface bounds a region, as
 * when a body is wholly inside the other, the depth is the one-sided distance from it to all of the
 * other surface. Meshes that are apart, or only touch, have no regions and a depth of 0. */
#ifndef PALPA_POINTWISE_H
#define PALPA_POINTWISE_H

#include "palpa/hausdorff.h"

/* Two meshes, and what is kept of them from one query to the next. */
typedef struct palpa_pointwise palpa_pointwise;

/* Borrows the hierarchies, which belong to one context and may be the same one. They may be
 * refitted or rebuilt between queries. Finds how their triangles connect. On failure *pointwise is
 * NULL. */
PALPA_API palpa_status palpa_create_pointwise(palpa_hierarchy *first, palpa_hierarchy *second,
                                              palpa_pointwise **pointwise);

/* Accepts NULL. */
PALPA_API void palpa_destroy_pointwise(palpa_pointwise *pointwise);

typedef struct palpa_pointwise_def {
    size_t size;
    /* The most by which a region's bounds may differ, as a length. The default, 0, stands for 1e-4
     * of the diagonal of the smaller mesh's own box. One that float32 cannot reach is raised. */
    double tolerance;
    /* Whether to start from the deepest points of the last query. That saves time if the meshes
     * have moved little, and changes a depth only within its bounds. The default is false. */
    bool track;
    palpa_progress progress;
} palpa_pointwise_def;

PALPA_API palpa_pointwise_def palpa_default_pointwise_def(void);

typedef struct palpa_pointwise_depth {
    double depth;        /* that of the deepest region, or 0 */
    double lower, upper; /* the true depth is between these */
    double tolerance;    /* that was used */
    /* The deepest first. They belong to the palpa_pointwise, and last until its next query. */
    const palpa_deviation *regions;
    size_t region_count;
} palpa_pointwise_depth;

/* Each pose is applied in float32, or is NULL. `def` may be NULL for the defaults. A failure leaves
 * `found`, and the last query's regions, as they were. Waits. */
PALPA_API palpa_status palpa_find_pointwise_depth(palpa_pointwise *pointwise,
                                                  const palpa_pose *first_pose,
                                                  const palpa_pose *second_pose,
                                                  const palpa_pointwise_def *def,
                                                  palpa_pointwise_depth *found);

#endif
