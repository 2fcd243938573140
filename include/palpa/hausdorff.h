/* How far one surface strays from another: the largest distance from any point of the one, anywhere
 * on its triangles, to the nearest point of the other.
 *
 * Any triangles will do, and one of zero area is the segment or the point that it is. */
#ifndef PALPA_HAUSDORFF_H
#define PALPA_HAUSDORFF_H

#include "palpa/hierarchy.h"

/* The farthest point that a search found, and what it proved. */
typedef struct palpa_deviation {
    double distance;       /* between the two points; 0 if that is within rounding */
    double lower, upper;   /* the true value is between these, rounding included */
    double points[2][3];   /* on the first mesh and on the second, once placed */
    uint32_t triangles[2]; /* that hold those; PALPA_NO_TRIANGLE if a mesh has none */
    uint32_t from;         /* points[from] is the farthest, and the other is nearest to it */
} palpa_deviation;

typedef struct palpa_hausdorff_def {
    size_t size;
    /* The most by which the bounds may differ, as a length. The default, 0, stands for 1e-4 of the
     * diagonal of the box round both meshes. One that float32 cannot reach is raised. */
    double tolerance;
    bool one_sided; /* measure from the first mesh only; the default is false */
    palpa_progress progress;
} palpa_hausdorff_def;

PALPA_API palpa_hausdorff_def palpa_default_hausdorff_def(void);

/* From a mesh without triangles the distance is 0, and from any other to such a mesh INFINITY. */
typedef struct palpa_hausdorff {
    palpa_deviation sides[2]; /* from the first mesh, and from the second unless `one_sided` */
    palpa_deviation larger;   /* the Hausdorff distance */
    double tolerance;         /* that was used */
} palpa_hausdorff;

/* Each pose is applied in float32, or is NULL. The hierarchies belong to one context, and may be
 * the same one. `def` may be NULL for the defaults. A failure leaves `found` as it was. Waits. */
PALPA_API palpa_status palpa_find_hausdorff(palpa_hierarchy *first, const palpa_pose *first_pose,
                                            palpa_hierarchy *second, const palpa_pose *second_pose,
                                            const palpa_hausdorff_def *def, palpa_hausdorff *found);

#endif
