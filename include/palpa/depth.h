/* The least motion that frees one rigid mesh from another.
 *
 * Any triangles will do, and a closed mesh is a solid. The motion always parts the two, by the
 * exact intersection query, and leaves neither inside the other. It is the least of many local
 * minima, and so an upper bound on the true depth. */
#ifndef PALPA_DEPTH_H
#define PALPA_DEPTH_H

#include "palpa/hierarchy.h"

typedef enum palpa_depth_kind {
    PALPA_TRANSLATIONAL, /* the length of a translation */
    /* Of any rigid motion, the root of the mean squared displacement over the second mesh's volume,
     * or over its area if it is open. Never more than the translational depth. */
    PALPA_GENERALIZED
} palpa_depth_kind;

/* For one pair of meshes. It keeps its last answers, and starts from them. */
typedef struct palpa_depth_finder palpa_depth_finder;

/* Borrows the hierarchies, which must outlive it. They belong to one context, and may be the same
 * one. Compiles the kernel and prepares the meshes, which a query does again after a refit.
 * On failure *finder is NULL. */
PALPA_API palpa_status palpa_create_depth_finder(palpa_hierarchy *first, palpa_hierarchy *second,
                                                 palpa_depth_finder **finder);

/* Accepts NULL. */
PALPA_API void palpa_destroy_depth_finder(palpa_depth_finder *finder);

/* Makes the next query a cold one, whose answer depends on no earlier one. */
PALPA_API void palpa_reset_depth_finder(palpa_depth_finder *finder);

typedef struct palpa_depth {
    double depth; /* 0 if the meshes are apart, or only touch */
    /* Takes a placed point of the second mesh to where it is free. It is longer than the depth by
     * a clearance, of at most 1e-5 of the scene's size where float32 allows. */
    palpa_pose motion;
    palpa_pose freed; /* the second mesh's pose after that */
    double center[3]; /* of its volume or area, as placed before the motion */
    bool was_tracked; /* the search went on from the last answer */
} palpa_depth;

/* Each pose may be NULL. A query goes on from the last one unless the poses have jumped since, by
 * a fifth of the smaller mesh's radius. Waits. */
PALPA_API palpa_status palpa_find_depth(palpa_depth_finder *finder, const palpa_pose *first_pose,
                                        const palpa_pose *second_pose, palpa_depth_kind kind,
                                        palpa_depth *found);

/* A connected region in which the meshes are in touch once the second has been freed. */
typedef struct palpa_local_depth {
    double depth;          /* of its point along the normal, before the motion; or 0 */
    double point[3];       /* where the two are nearest, on the first mesh as placed */
    double normal[3];      /* from the first towards the second */
    uint32_t triangles[2]; /* that hold the nearest points */
} palpa_local_depth;

/* Owns its array. A zeroed list is empty. */
typedef struct palpa_local_depths {
    palpa_local_depth *regions;
    size_t count;
} palpa_local_depths;

/* Replaces `found` with the regions of the finder's last answer, the deepest first; with none if
 * its depth is 0. Surfaces are in touch within `reach`, which may be 0. Waits. */
PALPA_API palpa_status palpa_find_local_depths(palpa_depth_finder *finder, double reach,
                                               palpa_local_depths *found);

/* Frees the array and leaves the list empty. */
PALPA_API void palpa_free_local_depths(palpa_local_depths *list);

#endif
