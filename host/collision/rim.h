/* The open edges of a mesh: what is left when each edge cancels one that runs the other way. */
#ifndef PAL_COLLISION_RIM_H
#define PAL_COLLISION_RIM_H

#include "collision/winding_layout.h"
#include "palpa/status.h"

/* Its arrays come from malloc. Zeroed is empty. */
typedef struct pal_rim {
    uint32_t *loops; /* vertices, loop after loop; each ends with the vertex that it began with */
    pal_stretch *stretches; /* the loops cut up; their boxes and areas are not set */
    size_t length, stretch_count;
    uint32_t *repeats; /* a bit for each triangle that is left out, or NULL if none is */
} pal_rim;

/* Of triangles that have the same three vertices, only the first counts, unless that would make
 * the rim longer. Time and memory are linear in the mesh. On failure the rim is empty. */
palpa_status pal_find_rim(const uint32_t *triangles, size_t triangle_count, size_t vertex_count,
                          pal_rim *rim, palpa_error *error);

void pal_free_rim(pal_rim *rim);

#endif
