/* Hierarchies over subdivided meshes, whose collision goes from coarse to fine. Each level splits
 * every edge of the one before: triangle t becomes 4 t to 4 t + 3, and vertices keep their numbers.
 *
 * Such a hierarchy holds the finest level, and serves every call that takes one. Its vertices may
 * go anywhere. Every answer is that of an ordinary hierarchy over the same finest mesh. */
#ifndef PALPA_LEVELS_H
#define PALPA_LEVELS_H

#include "palpa/hierarchy.h"

/* The given mesh is level 0, and `finest` is at most 10. The new vertices start at the middles of
 * their edges, and are numbered as those of cloth with as many levels. Destroy it with
 * palpa_destroy_hierarchy(). On failure *hierarchy is NULL. */
PALPA_API palpa_status palpa_create_levels(palpa_context *context, palpa_array vertices,
                                           palpa_array triangles, uint32_t finest,
                                           palpa_hierarchy **hierarchy);

typedef struct palpa_level_info {
    size_t vertex_count, triangle_count;
} palpa_level_info;

/* NULL past the finest level, and for an ordinary hierarchy. Lives as long as the hierarchy. */
PALPA_API const palpa_level_info *palpa_describe_level(const palpa_hierarchy *hierarchy,
                                                       uint32_t level);

/* Its vertices, where they are now, and its triangles. Either may be left out. Waits. */
PALPA_API palpa_status palpa_read_level(palpa_hierarchy *hierarchy, uint32_t level,
                                        palpa_array vertices, palpa_array triangles);

/* As palpa_color_triangles(), for a level. */
PALPA_API palpa_status palpa_color_level(palpa_hierarchy *hierarchy, uint32_t level,
                                         palpa_array colors, size_t *count);

/* For each of the level's triangles, a distance (m) that no point of the finest mesh within it is
 * farther than from its own place on that triangle. It holds for the hierarchy's vertices, and
 * unless `end` is left out, all along their straight way to there. Waits. */
PALPA_API palpa_status palpa_bound_level(palpa_hierarchy *hierarchy, uint32_t level,
                                         palpa_array end, palpa_array bounds);

#endif
