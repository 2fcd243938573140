/* How far apart two meshes are, and where they are nearest.
 *
 * This is about surfaces: a mesh wholly inside another is at a distance from it. The answer is the
 * one that testing every pair of triangles would give, with ties going to the lowest triangle of
 * the first mesh and then of the second. Its distance is the same to the bit whichever mesh is
 * first, and in any order of the triangles. */
#ifndef PALPA_SEPARATION_H
#define PALPA_SEPARATION_H

#include "palpa/hierarchy.h"

typedef struct palpa_separation {
    /* 0 if and only if the meshes touch or cross, exactly for their placed float32 vertices.
     * INFINITY if either has no triangles. */
    double distance;
    double points[2][3];   /* on each mesh, once placed; one and the same if they touch */
    uint32_t triangles[2]; /* that hold those; PALPA_NO_TRIANGLE if the distance is INFINITY */
} palpa_separation;

/* Each pose is applied in float32, or is NULL. The hierarchies belong to one context, and may be
 * the same one. `guess` is NULL, or an earlier answer to start from, which may be `found` itself.
 * It changes only the time taken, whatever it holds. Waits. */
PALPA_API palpa_status palpa_find_separation(palpa_hierarchy *first, const palpa_pose *first_pose,
                                             palpa_hierarchy *second, const palpa_pose *second_pose,
                                             const palpa_separation *guess,
                                             palpa_separation *found);

#endif
